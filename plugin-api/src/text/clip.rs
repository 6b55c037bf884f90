//! Cuts texts and lists short, and shows that it did.

const MARK: &str = "…";

/// So that one long name cannot fill a message.
const MAX_ITEM_CHARS: usize = 400;

/// Cuts `text` to at most `chars` characters, the last of which marks the cut.
///
/// ```
/// assert_eq!(packhost_plugin_api::text::clip("abcdef", 4), "abc…");
/// ```
pub fn clip(text: &str, chars: usize) -> String {
    let mut starts = text.char_indices().skip(chars.saturating_sub(1));
    match (starts.next(), starts.next()) {
        (Some((end, _)), Some(_)) => [&text[..end], MARK].concat(),
        _ => text.into(),
    }
}

/// Cuts `text` to at most `bytes` bytes, of which the mark takes three.
pub fn clip_bytes(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.into();
    }
    [head(text, bytes.saturating_sub(MARK.len())), MARK].concat()
}

/// Returns the whole characters within the first `bytes` bytes, with no mark.
pub fn head(text: &str, bytes: usize) -> &str {
    let end = (0..=bytes.min(text.len())).rfind(|&end| text.is_char_boundary(end));
    &text[..end.unwrap_or(0)]
}

/// Cuts the middle out of a message that is longer than `chars` characters. That keeps the cause
/// at its start and the next step at its end.
pub fn abridge(text: &str, chars: usize) -> String {
    if text.chars().nth(chars).is_none() {
        return text.into();
    }
    let half = chars / 2;
    let mut starts = text.char_indices().map(|(start, _)| start);
    match (starts.nth(half), starts.nth_back(half.saturating_sub(2))) {
        (Some(end), Some(tail)) => [&text[..end], MARK, &text[tail..]].concat(),
        _ => clip(text, chars),
    }
}

/// Lists the first `most` items, and says how many are left.
///
/// ```
/// assert_eq!(packhost_plugin_api::text::listed(["a", "b", "c", "d"], 2), "a, b and 2 more");
/// ```
pub fn listed<T: AsRef<str>>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown = items.by_ref().take(most).map(|item| clip(item.as_ref(), MAX_ITEM_CHARS));
    let shown = shown.collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => shown,
        left => format!("{shown} and {left} more"),
    }
}
