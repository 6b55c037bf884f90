//! The rules for Python's names.

/// Normalises a distribution's name as package indexes do: `Tea_Set` gives `tea-set`.
pub fn slug(name: &str) -> String {
    let parts = name.trim().split(['-', '_', '.']).filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join("-").to_lowercase()
}

pub fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_numeric())
        && name.chars().all(|letter| letter == '_' || letter.is_alphanumeric())
}

/// Tells whether `name` can stand in an import statement.
pub fn is_importable(name: &str) -> bool {
    const KEYWORDS: &str = "False None True and as assert async await break class continue def \
        del elif else except finally for from global if import in is lambda nonlocal not or pass \
        raise return try while with yield";
    is_identifier(name) && (name.len() > 8 || !KEYWORDS.split(' ').any(|keyword| keyword == name))
}

/// The special methods that callers rely on, without their underscores.
pub fn special_methods() -> impl Iterator<Item = &'static str> {
    "init call iter next enter exit getitem setitem delitem len contains str repr eq hash bool \
     add sub mul truediv floordiv mod pow and or xor lt le gt ge ne aenter aexit aiter anext \
     await matmul neg invert"
        .split(' ')
}

pub fn is_public_member(name: &str) -> bool {
    match name.strip_prefix("__").and_then(|rest| rest.strip_suffix("__")) {
        Some(special) => special_methods().any(|known| known == special),
        None => !name.starts_with('_'),
    }
}

/// Tells whether `module` is `package` or lies inside it.
pub fn is_within(module: &str, package: &str) -> bool {
    module.strip_prefix(package).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

pub fn top_level(dotted: &str) -> &str {
    dotted.split_once('.').map_or(dotted, |(first, _)| first)
}

pub fn last_part(dotted: &str) -> &str {
    dotted.rsplit_once('.').map_or(dotted, |(_, last)| last)
}

/// Orders versions by their numbers, so that 1.10 follows 1.9, and 2.0 follows 2.0rc1.
pub fn version_order(version: &str) -> (Vec<u64>, bool, String, u64) {
    let end = version.find(|c: char| c != '.' && !c.is_ascii_digit()).unwrap_or(version.len());
    let (release, suffix) = version.split_at(end);
    let mut numbers: Vec<u64> = release.split('.').filter_map(|n| n.parse().ok()).collect();
    while numbers.last() == Some(&0) {
        numbers.pop();
    }
    let is_final = suffix.is_empty() || suffix.starts_with("post") || suffix.starts_with('+');
    let label = suffix.trim_end_matches(|c: char| c.is_ascii_digit());
    (numbers, is_final, label.into(), suffix[label.len()..].parse().unwrap_or(0))
}

pub fn same_version(a: &str, b: &str) -> bool {
    version_order(a) == version_order(b)
}

/// Tells whether a name or a version can be used as it is in a path or a URL.
pub fn is_plain(text: &str) -> bool {
    let is_allowed =
        |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '-' | '.' | '+' | '!');
    (1..=200).contains(&text.len())
        && text.chars().all(is_allowed)
        && !text.starts_with('.')
        && !text.contains("..")
}

/// Writes an id such as `a.b:C#d` as Python would.
pub fn as_path(id: &str) -> String {
    id.trim().trim_end_matches(':').replace([':', '#'], ".")
}
