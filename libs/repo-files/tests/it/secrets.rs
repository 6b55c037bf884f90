use repo_files::secrets::is_secret;

#[test]
fn names_that_hold_secrets() {
    let secret = ".env app/.ENV prod.env .env.local .envrc .npmrc .pypirc .netrc .git/config a/.git .git-credentials
        .aws/credentials infra/terraform.tfstate terraform.tfstate.backup id_rsa keys/id_ed25519 id_deploy
        tls/server.PEM server.key server.key.bak .env~ credentials.json config/secrets.yaml client_secret.json
        .cursor/mcp.json .mcp.json .vscode\\mcp.json claude_desktop_config.json .codex/config.toml .env. secrets/db.txt
        docs/secrets.md docs/specs/secrets.yaml .env-prod .env_local #.env# .dev.vars prod.tfvars kubeconfig
        AuthKey.p8 config/credentials.yml secrets/prod/db.yaml env.local env.bak .env2 .flaskenv credentials
        credentials(1).json gcp-credentials.json.old~ prod.kubeconfig terraform.tfvars.json
        terraform.tfstate.17.backup .yarnrc.yml .my.cnf local.settings.json .bash_history .config/gh/hosts.yml
        gcloud/application_default_credentials.json .config/packhost/plugins.toml .env::$DATA";
    for path in secret.split_whitespace() {
        assert!(is_secret(path), "{path}");
    }
}

#[test]
fn names_that_only_look_alike() {
    let plain = "src/secrets.py lib/SecretBox.java id_generator.go env.rs environment.md .github/workflows/ci.yml
        .gitignore keyboard.c src/key.rs config.toml docs/mcp.md secrets/store.go docs/id_format.md .
        docs/intent/secrets/secrets-specs.md /work/shop/docs/intent/secrets-design.md env.py bin/env
        credentials.go docs/credentials.md HISTORY.md inventory/hosts.yml plugins.toml .environment";
    for path in plain.split_whitespace() {
        assert!(!is_secret(path), "{path}");
    }
}
