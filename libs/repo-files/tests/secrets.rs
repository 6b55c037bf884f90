use repo_files::secrets::{is_secret, private_keys};

#[test]
fn names_that_hold_secrets() {
    let secret = ".env app/.ENV prod.env .env.local .envrc .npmrc .pypirc .netrc .git/config a/.git .git-credentials
        .aws/credentials infra/terraform.tfstate terraform.tfstate.backup id_rsa keys/id_ed25519 id_deploy
        tls/server.PEM server.key server.key.bak .env~ credentials.json config/secrets.yaml client_secret.json
        .cursor/mcp.json .mcp.json .vscode\\mcp.json claude_desktop_config.json .codex/config.toml .env. secrets/db.txt
        docs/secrets.md docs/specs/secrets.yaml .env-prod .env_local #.env# .dev.vars prod.tfvars kubeconfig
        AuthKey.p8 config/credentials.yml secrets/prod/db.yaml";
    for path in secret.split_whitespace() {
        assert!(is_secret(path), "{path}");
    }
}

#[test]
fn names_that_only_look_alike() {
    let plain = "src/secrets.py lib/SecretBox.java id_generator.go env.rs environment.md .github/workflows/ci.yml
        .gitignore keyboard.c src/key.rs config.toml docs/mcp.md secrets/store.go docs/id_format.md .
        docs/intent/secrets/secrets-specs.md";
    for path in plain.split_whitespace() {
        assert!(!is_secret(path), "{path}");
    }
}

fn marker(word: &str) -> String {
    format!("-----{word} RSA PRIVATE KEY-----")
}

#[test]
fn key_blocks_are_found_whole() {
    let (begin, end) = (marker("BEGIN"), marker("END"));
    let text = format!(
        "é before\r\n{begin}\r\nAAAA\r\n{end}\r\nbetween\nkey = \"{begin}\\nBBBB\\n{end}\"\nafter"
    );
    let blocks: Vec<_> = private_keys(&text).into_iter().map(|range| &text[range]).collect();
    assert_eq!(blocks.len(), 2);
    assert!(blocks[0].contains("AAAA") && blocks[1].contains("BBBB"));
    assert!(!blocks.concat().contains("between"));
}

#[test]
fn a_block_with_no_end_stops_where_the_key_does() {
    let text = format!("{}\n{}\nfn next() {{}}\n", marker("BEGIN"), "Q".repeat(64));
    let block = &text[private_keys(&text).remove(0)];
    assert!(block.ends_with("QQ\n"));
    assert!(private_keys("Keep your PRIVATE KEY safe.").is_empty());
}

#[test]
fn keys_in_other_encodings_are_found() {
    let body = "Q".repeat(64);
    let starts = [
        ["Private-", "Lines: 1\n"],
        ["AGE-SECRET-", "KEY-1"],
        // The labels of plain, RSA, EC and OpenSSH keys.
        ["key-data: LS0tLS1CRUdJTiBQUklW", "QVRFIEtFWS0tLS0t"],
        ["key-data: LS0tLS1CRUdJTiBSU0EgUFJJ", "VkFURSBLRVktLS0tLQo"],
        ["key-data: LS0tLS1CRUdJTiBFQyBQUklW", "QVRFIEtFWS0tLS0t"],
        ["key-data: LS0tLS1CRUdJTiBPUEVOU1NIIFBSSVZB", "VEUgS0VZLS0tLS0K"],
    ];
    for start in starts.map(|parts| parts.concat()) {
        let text = format!("{start}{body}\nname: next\n");
        assert!(text[private_keys(&text).remove(0)].ends_with(&format!("{body}\n")), "{start}");
    }
}
