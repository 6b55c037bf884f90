//! Says which files hold secrets, so that no tool returns their text.
//!
//! The rule goes by name, in any letter case, so such a file is never opened. A caller that follows
//! links asks about both the name it was given and the path that it resolves to.

/// Folders whose every file is secret.
const FOLDERS: [&str; 4] = [".git", ".aws", ".ssh", ".gnupg"];

const NAMES: [&str; 17] = [
    ".dev.vars",
    ".dockercfg",
    ".s3cfg",
    ".vault-token",
    "kubeconfig",
    "credentials.yaml",
    "credentials.yml",
    ".envrc",
    ".npmrc",
    ".pypirc",
    ".netrc",
    "_netrc",
    ".pgpass",
    ".htpasswd",
    ".git-credentials",
    "credentials.json",
    ".credentials.json",
];

/// MCP clients keep their servers' tokens in these, wherever they lie.
const CLIENT_CONFIGS: [&str; 8] = [
    "mcp.json",
    ".mcp.json",
    "mcp_config.json",
    "mcp-config.json",
    "mcp_settings.json",
    "cline_mcp_settings.json",
    "claude_desktop_config.json",
    ".claude.json",
];

/// Files that hold secrets only in a certain folder.
const IN_FOLDER: [(&str, &str); 8] = [
    (".codex", "config.toml"),
    (".gemini", "settings.json"),
    (".zed", "settings.json"),
    (".claude", "settings.local.json"),
    (".docker", "config.json"),
    (".kube", "config"),
    (".cargo", "credentials"),
    (".cargo", "credentials.toml"),
];

const EXTENSIONS: [&str; 11] =
    ["env", "pem", "key", "tfstate", "tfvars", "p8", "p12", "pfx", "ppk", "jks", "keystore"];

/// Endings that an editor or a careful user adds to a copy.
const COPY_ENDINGS: [&str; 9] =
    ["~", "#", " copy", ".bak", ".backup", ".old", ".orig", ".save", ".swp"];

/// Code about secrets, such as `secrets.py` or `id_generator.go`, is not itself one.
const SOURCE_EXTENSIONS: [&str; 40] = [
    "c", "cc", "cjs", "clj", "cpp", "cs", "cts", "cxx", "dart", "erl", "ex", "fs", "go", "groovy",
    "h", "hpp", "hs", "java", "jl", "js", "jsx", "kt", "lua", "m", "mjs", "ml", "mts", "php", "pl",
    "py", "pyi", "rb", "rs", "scala", "svelte", "swift", "ts", "tsx", "vue", "zig",
];

/// Nor are the requirements and the design of a component that handles secrets.
const DESIGN_FOLDERS: [&str; 5] =
    ["docs/arrows/", "docs/decisions/", "docs/intent/", "docs/llds/", "docs/specs/"];

const KEY_TYPES: [&str; 4] = ["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"];

/// What starts a key that has no end label: PuTTY's, age's, and PEM's label in base64 at each of
/// its three alignments, as Kubernetes files hold it. Each is in two parts, so that this file has none.
const KEY_MARKS: [&str; 5] = [
    concat!("Private-", "Lines:"),
    concat!("AGE-SECRET-", "KEY-1"),
    concat!("UFJJVkFU", "RSBLRVk"),
    concat!("BSSVZBVE", "UgS0VZ"),
    concat!("QUklWQVR", "FIEtFW"),
];

/// The commonest secret names as globs, for telling others what to leave alone.
pub const GLOBS: [&str; 6] = [".env", ".env.*", "*.env", "*.pem", "*.key", "credentials.json"];

/// Says whether the file or folder at this path is secret. A path in full also covers a project
/// that is itself a secret folder.
pub fn is_secret(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    // Windows takes either slash, and drops the dots and spaces that end a name.
    let mut parts = path
        .rsplit(['/', '\\'])
        .map(|part| part.trim_end_matches(['.', ' ']))
        .filter(|part| !part.is_empty());
    let Some(name) = parts.next() else { return false };
    let name = COPY_ENDINGS.iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name);
    let parent = parts.clone().next().unwrap_or("");
    // Two levels cover `secrets/prod/db.yaml`, and spare most projects that merely lie below such a folder.
    let is_among_secrets =
        parts.clone().take(2).any(|folder| matches!(folder, "secrets" | ".secrets"));
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_source = || SOURCE_EXTENSIONS.contains(&extension);
    let is_design_prose =
        || extension == "md" && DESIGN_FOLDERS.iter().any(|folder| path.starts_with(folder));
    FOLDERS.contains(&name)
        || parts.any(|folder| FOLDERS.contains(&folder))
        || NAMES.contains(&name)
        || CLIENT_CONFIGS.contains(&name)
        || IN_FOLDER.contains(&(parent, name))
        || EXTENSIONS.contains(&extension)
        || name.strip_prefix(".env").is_some_and(|rest| rest.starts_with(['.', '-', '_', ' ']))
        || (name.starts_with("id_") && extension.is_empty())
        || ((name.contains("secret") || KEY_TYPES.iter().any(|key| name.starts_with(key)))
            && !is_source()
            && !is_design_prose())
        || (is_among_secrets && !is_source() && extension != "md")
}

/// Returns the byte ranges of the private keys in a text, in no order. They may overlap.
pub fn private_keys(text: &str) -> Vec<std::ops::Range<usize>> {
    let mut keys = pem_blocks(text);
    for mark in KEY_MARKS {
        let mut end = 0;
        for at in memchr::memmem::find_iter(text.as_bytes(), mark) {
            if at >= end {
                let key = unended(text, at, text.len());
                end = key.end;
                keys.push(key);
            }
        }
    }
    keys
}

/// A block runs from `BEGIN` to the end of `END`'s label, or with no end as far as lines that could
/// be part of a key do.
fn pem_blocks(text: &str) -> Vec<std::ops::Range<usize>> {
    const LABEL: &str = "PRIVATE KEY";
    let mut blocks = Vec::new();
    let mut begun = None;
    for at in memchr::memmem::find_iter(text.as_bytes(), LABEL) {
        // The longest start is `BEGIN SSH2 ENCRYPTED `.
        let from = text.floor_char_boundary(at.saturating_sub(24));
        let (before, end) = (&text[from..at], at + LABEL.len());
        if let Some(start) = before.rfind("BEGIN ") {
            blocks.extend(begun.replace(from + start).map(|start| unended(text, start, from)));
        } else if before.contains("END ") {
            blocks.extend(begun.take().map(|start| start..end));
        }
    }
    blocks.extend(begun.map(|start| unended(text, start, text.len())));
    blocks
}

fn unended(text: &str, start: usize, limit: usize) -> std::ops::Range<usize> {
    let is_base64 = |c: char| c.is_ascii_alphanumeric() || matches!(c, '+' | '/' | '=');
    let could_be_key = |line: &&str| {
        line.trim().is_empty()
            || line.contains("Proc-Type:")
            || line.contains("DEK-Info:")
            || line.split(|c| !is_base64(c)).any(|run| run.len() >= 20)
    };
    let mut lines = text[start..limit.max(start)].split_inclusive('\n');
    let first = lines.next().map_or(0, str::len);
    start..start + first + lines.take_while(could_be_key).map(str::len).sum::<usize>()
}
