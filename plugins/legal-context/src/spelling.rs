//! Whether an unknown name was meant as a known one.

use packhost_plugin_api::text::is_slip;

/// Says whether `word` is `name` but for a slip, or with a part added or dropped at one end, as in
/// `expectedReference` and `ref`.
pub fn resembles(word: &str, name: &str) -> bool {
    let fold = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let (word, name) = (fold(word), fold(name));
    let extends = |long: &str, short: &str| long.starts_with(short) || long.ends_with(short);
    word.len() >= 3 && (extends(&word, &name) || extends(&name, &word) || is_slip(&word, &name))
}
