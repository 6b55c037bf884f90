//! Where the method keeps its files, and arithmetic on paths from the root, written with `/`.

pub const INDEX: &str = "docs/arrows/index.yaml";
pub const ARROWS: &str = "docs/arrows";
pub const INTENT: &str = "docs/intent";
pub const SPECS: &str = "docs/specs";
pub const LLDS: &str = "docs/llds";
pub const DECISIONS: &str = "docs/decisions";
pub const DOC_FOLDERS: [&str; 5] = [ARROWS, DECISIONS, INTENT, LLDS, SPECS];

/// Follows `path` from the folder `base`. Gives `None` if it is absolute or leaves the root.
pub fn normalize(base: &str, path: &str) -> Option<String> {
    let has_drive = matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
    if path.starts_with(['/', '\\']) || has_drive {
        return None;
    }
    let mut parts = Vec::new();
    for part in base.split('/').chain(path.split(['/', '\\'])) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

/// What follows `folder/` in `path`.
pub fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    path.strip_prefix(folder)?.strip_prefix('/')
}

pub fn folder(path: &str) -> &str {
    repo_files::split(path).0
}

pub fn name(path: &str) -> &str {
    repo_files::split(path).1
}

pub fn extension(path: &str) -> &str {
    name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// The name of a Markdown file, less `.md`.
pub fn markdown_stem(path: &str) -> Option<&str> {
    let (stem, extension) = name(path).rsplit_once('.')?;
    extension.eq_ignore_ascii_case("md").then_some(stem)
}

pub fn is_glob(path: &str) -> bool {
    path.contains(['*', '?'])
}

/// Matches paths against a pattern in which `*` stays within one folder.
pub fn glob(pattern: &str) -> Option<globset::GlobMatcher> {
    // `app/[id]/` is the name of a folder.
    let pattern = pattern.replace("/[", "/[[]");
    let glob = globset::GlobBuilder::new(&pattern).literal_separator(true).build();
    Some(glob.ok()?.compile_matcher())
}
