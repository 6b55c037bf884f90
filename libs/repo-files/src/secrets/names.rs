//! Tells secret files by their names, in any letter case, so that they are never opened.

use crate::roles::FileType;

/// The commonest secret names as globs, for telling others what to leave alone.
pub const GLOBS: [&str; 6] = [".env", ".env.*", "*.env", "*.pem", "*.key", "credentials.json"];

/// Endings that an editor or a careful user adds to a copy.
#[rustfmt::skip]
const COPY_ENDINGS: [&str; 12] = [
    "~", "#", ".bak", ".backup", ".bk", ".copy", ".old", ".orig", ".save", ".swp", ".swo", ".tmp",
];

/// The requirements and the design of a component that handles secrets are no secrets.
const DESIGN_FOLDERS: [&str; 5] =
    ["docs/arrows/", "docs/decisions/", "docs/intent/", "docs/llds/", "docs/specs/"];

const KEY_TYPES: [&str; 4] = ["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"];

/// Says whether the file or folder at a path is secret. The path may be from the root or in full.
pub fn is_secret(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    // Windows takes either slash, and drops the dots and spaces that end a name.
    let mut parts = path
        .rsplit(['/', '\\'])
        .map(|part| part.trim_end_matches(['.', ' ']))
        .filter(|part| !part.is_empty());
    let Some(name) = parts.next() else { return false };
    let original = original_name(name);
    // A file named `env` is usually a script, and its copy the settings of one machine.
    let is_env_copy = original == "env" && name != "env";
    let name = &*original;
    let parent = parts.clone().next().unwrap_or("");
    // Two levels cover `secrets/prod/db.yaml`, and spare most projects that merely lie below such a folder.
    let is_among_secrets =
        parts.clone().take(2).any(|folder| matches!(folder, "secrets" | ".secrets"));
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    // Code about secrets, such as `secrets.py` or `id_generator.go`, is not itself one. Terraform
    // and SQL files by such names do hold them.
    let is_code = || {
        FileType::of_extension(extension) == FileType::Code
            && !matches!(extension, "tf" | "hcl" | "sql")
    };
    let is_design_prose = || {
        let path = path.replace('\\', "/");
        extension == "md" && DESIGN_FOLDERS.iter().any(|folder| path.contains(folder))
    };
    is_secret_folder(name)
        || parts.any(is_secret_folder)
        || is_secret_name(parent, name)
        || is_secret_extension(extension)
        || is_dotenv(name, stem, extension)
        || is_env_copy
        || name.starts_with('.') && name.ends_with("history")
        || name.starts_with("id_") && extension.is_empty()
        || (name.contains("secret")
            || name.contains(".tfstate.")
            || name.contains(".tfvars.")
            || KEY_TYPES.iter().any(|key| name.starts_with(key)))
            && !is_code()
            && !is_design_prose()
        || is_credentials(stem, extension)
        || is_among_secrets && !is_code() && extension != "md"
}

/// Returns the name of which this is a copy: `a.json` for `a (1).json`, `a copy.json` or
/// `a.json.bak~`. It also drops an NTFS stream, as in `.env::$DATA`.
fn original_name(name: &str) -> std::borrow::Cow<'_, str> {
    let mut name = name.split(':').next().unwrap_or(name).trim_start_matches('#');
    while let Some(rest) = COPY_ENDINGS.iter().find_map(|ending| name.strip_suffix(ending)) {
        name = rest;
    }
    let Some(start) = name.find(['(', ' ']) else { return name.into() };
    let end = name[start..].find('.').map_or(name.len(), |length| start + length);
    let is_count = |word: &str| word == "copy" || word.bytes().all(|byte| byte.is_ascii_digit());
    match name[start..end].split([' ', '(', ')', '-']).all(is_count) {
        true => [&name[..start], &name[end..]].concat().into(),
        false => name.into(),
    }
}

fn is_secret_folder(name: &str) -> bool {
    matches!(name, ".git" | ".aws" | ".azure" | ".ssh" | ".gnupg" | ".kube" | ".password-store")
}

#[rustfmt::skip]
fn is_secret_name(parent: &str, name: &str) -> bool {
    match name {
        ".authinfo" | ".boto" | ".databrickscfg" | ".dev.vars" | ".dockercfg" | ".dockerconfigjson"
        | ".envrc" | ".flaskenv" | ".htpasswd" | ".my.cnf" | ".mylogin.cnf" | ".netrc" | "_netrc"
        | ".npmrc" | ".pg_service.conf" | ".pgpass" | "pgpass.conf" | ".pypirc" | ".s3cfg"
        | ".terraformrc" | ".token" | ".vault-token" | ".vault_pass" | ".yarnrc.yml"
        | "fish_history" | "kaggle.json" | "kubeconfig" | "kubeconfig.yaml" | "kubeconfig.yml"
        | "local.settings.json" | "rclone.conf" | "service-account.json" | "service_account.json"
        | "serviceaccountkey.json" | "token.json" => true,
        // MCP clients keep their servers' tokens in these, wherever they lie.
        "mcp.json" | ".mcp.json" | "mcp_config.json" | "mcp-config.json" | "mcp_settings.json"
        | "cline_mcp_settings.json" | "claude_desktop_config.json" | ".claude.json" => true,
        _ => matches!(
            (parent.trim_start_matches('.'), name),
            ("gh" | "github cli", "hosts.yml") | ("glab-cli", "config.yml")
                | ("gcloud", "access_tokens.db") | ("huggingface", "token" | "stored_tokens")
                | ("packhost", "plugins.toml") | ("etc", "shadow" | "gshadow")
                | ("github-copilot", "hosts.json" | "apps.json")
                | ("composer" | "containers" | "pypoetry", "auth.json" | "auth.toml")
        ) || matches!(
            (parent, name),
            (".codex", "config.toml" | "auth.json") | (".gemini" | ".zed", "settings.json")
                | (".gemini", "oauth_creds.json") | (".claude", "settings.local.json")
                | (".docker", "config.json") | (".m2", "settings.xml")
        ),
    }
}

#[rustfmt::skip]
fn is_secret_extension(extension: &str) -> bool {
    matches!(
        extension,
        "env" | "jks" | "kdbx" | "key" | "keystore" | "keytab" | "kubeconfig" | "ovpn" | "p12"
            | "p8" | "pem" | "pfx" | "ppk" | "tfstate" | "tfvars"
    )
}

/// `.env.local`, `.env2` and `env.production` are; `.environment` and `env.py` are not.
fn is_dotenv(name: &str, stem: &str, extension: &str) -> bool {
    name.strip_prefix(".env").is_some_and(|rest| !rest.starts_with(char::is_alphabetic))
        || stem.split('.').next() == Some("env")
            && !extension.is_empty()
            && FileType::of_extension(extension) == FileType::Unknown
}

/// `credentials`, `.git-credentials` and `gcp_credentials.json` are; `credentials.go` is not.
fn is_credentials(stem: &str, extension: &str) -> bool {
    let is_data = matches!(extension, "" | "csv" | "db" | "ini" | "json" | "toml" | "yaml" | "yml");
    extension.ends_with("credentials")
        || is_data && (stem.ends_with("credentials") || stem == "credentials.tfrc")
}
