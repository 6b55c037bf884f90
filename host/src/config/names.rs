//! The spellings of pack names and keys.

use packhost_plugin_api::nearest;

/// A pack's name, however it was typed.
pub fn pack_key(name: &str) -> String {
    name.trim().to_lowercase().replace('_', "-")
}

/// A pack's name becomes part of file names.
pub fn check_pack_name(name: &str) -> Result<(), String> {
    let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    if name.starts_with(|c: char| c.is_ascii_lowercase()) && name.chars().all(allowed) {
        return Ok(());
    }
    Err(format!("`{name}` is no pack name; start with a letter, and use a-z, 0-9 and hyphens"))
}

/// What spellings of one key have in common: `timeout_s`, `timeout-s` and `TimeoutS` are one.
pub(super) fn setting_key(key: &str) -> String {
    key.to_lowercase().replace(['_', '-'], "")
}

pub(super) fn unknown_key<'a>(key: &str, known: impl Iterator<Item = &'a str> + Clone) -> String {
    match (nearest(key, known.clone()), known.collect::<Vec<_>>().join(", ")) {
        (Some(nearest), _) => format!("unknown key `{key}`; did you mean `{nearest}`?"),
        (None, all) if all.is_empty() => format!("unknown key `{key}`; there are none here"),
        (None, all) => format!("unknown key `{key}`; the keys here are {all}"),
    }
}
