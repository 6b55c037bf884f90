//! Arithmetic on paths from a root, written with `/`. Nothing here touches the disk.

use std::path::{MAIN_SEPARATOR_STR, Path};
use std::sync::Arc;

use globset::{Glob, GlobBuilder};

const MAX_GLOB_BYTES: usize = 4096;
const MAX_GLOB_BRACES: usize = 32;

/// Splits a path into its folder, which is empty for the root, and its name.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

pub fn join(folder: &str, name: &str) -> Arc<str> {
    match folder {
        "" => name.into(),
        _ => [folder, "/", name].concat().into(),
    }
}

/// Returns the absolute path as results show it, with the system's own slashes throughout.
pub fn show(root: &Path, path: &str) -> String {
    root.join(path.replace('/', MAIN_SEPARATOR_STR)).to_string_lossy().into_owned()
}

/// Returns the folders above a path, the nearest first and the root last.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| (!path.is_empty()).then(|| split(path).0)).skip(1)
}

/// Splits a path's last part at its last dot. A leading dot starts no extension.
pub fn stem_and_extension(path: &str) -> (&str, &str) {
    let name = split(path).1;
    name.rsplit_once('.').filter(|(stem, _)| !stem.is_empty()).unwrap_or((name, ""))
}

/// Returns what follows the last dot of a path's last part, even if that dot leads it.
pub fn extension(path: &str) -> &str {
    split(path).1.rsplit_once('.').map_or("", |(_, extension)| extension)
}

fn names(path: &str) -> impl Iterator<Item = &str> {
    path.split(['/', '\\']).filter(|name| !matches!(*name, "" | "."))
}

/// Spells a path or a glob one way: with `/`, and without `.` or empty parts. `..` stays.
pub fn tidy(path: &str) -> String {
    names(path.trim()).collect::<Vec<_>>().join("/")
}

/// Says whether a path is absolute on any system.
pub fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\'])
        || matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic())
}

/// Says whether Windows takes some part of a path for a device (`aux`, `NUL.txt`) or for a hidden
/// stream of a file (`a.txt:notes`).
pub fn is_reserved_on_windows(path: &str) -> bool {
    names(path).any(|name| {
        let stem = name.split('.').next().unwrap_or(name).trim_end().to_ascii_lowercase();
        let port = stem.strip_prefix("com").or(stem.strip_prefix("lpt"));
        name.contains(':')
            || matches!(&*stem, "aux" | "con" | "conin$" | "conout$" | "nul" | "prn")
            || port.is_some_and(|port| matches!(port.as_bytes(), [b'1'..=b'9']))
    })
}

/// Follows `path` from the folder `base`. Returns `None` if it is absolute or leaves the root.
pub fn normalize(base: &str, path: &str) -> Option<String> {
    if is_absolute(path) {
        return None;
    }
    let mut parts = Vec::new();
    for name in names(base).chain(names(path)) {
        match name {
            ".." => drop(parts.pop()?),
            _ => parts.push(name),
        }
    }
    Some(parts.join("/"))
}

/// Parses a glob in which `*` stays within one folder.
///
/// globset recurses once for each level of braces, and a stack overflow ends the process. So every
/// glob that a caller or a file supplies comes through here.
pub fn glob(pattern: &str) -> Result<Glob, String> {
    if pattern.len() > MAX_GLOB_BYTES {
        return Err(format!("a glob is longer than {MAX_GLOB_BYTES} bytes"));
    }
    if pattern.matches('{').count() > MAX_GLOB_BRACES {
        return Err(format!("a glob has more than {MAX_GLOB_BRACES} pairs of braces"));
    }
    GlobBuilder::new(pattern).literal_separator(true).build().map_err(|error| error.to_string())
}
