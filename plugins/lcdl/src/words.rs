//! Pieces of messages.

use packhost_plugin_api::nearest;

/// Writes "1 step" or "2 steps".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Lists the first `most` items, and says how many are left.
pub fn listed<T: AsRef<str>>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown: Vec<_> =
        items.by_ref().take(most).map(|item| crate::json::clip(item.as_ref(), 400)).collect();
    match items.count() {
        0 => shown.join(", "),
        left => format!("{} and {left} more", shown.join(", ")),
    }
}

/// Cuts the middle out of a long message, which starts with its cause and ends with the next step.
pub fn abridged(text: &str, chars: usize) -> String {
    let half = chars / 2;
    let mut starts = text.char_indices().map(|(start, _)| start);
    match (starts.nth(half), starts.nth_back(half.saturating_sub(2))) {
        (Some(head), Some(tail)) if starts.next().is_some() => {
            format!("{}…{}", &text[..head], &text[tail..])
        }
        _ => text.to_owned(),
    }
}

/// Suggests the nearest name as ` (did you mean x?)`, or nothing.
pub fn hint<'a>(word: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    // Bounded, since a large graph may ask once for each of its nodes.
    let near = nearest(word, names.into_iter().take(200));
    near.map(|name| format!(" (did you mean {name}?)")).unwrap_or_default()
}

/// Tells whether `word` is `name`, which is in lower case, but for case or a slip of the hand.
pub fn is_slip(word: &str, name: &str) -> bool {
    word.len() <= 2 * name.len()
        && strsim::damerau_levenshtein(&word.to_lowercase(), name) <= 1 + name.len() / 8
}

/// Returns the present time in UTC, as ISO 8601.
pub fn now() -> String {
    humantime::format_rfc3339_micros(std::time::SystemTime::now()).to_string()
}

/// Returns the seconds since `start`, to the microsecond.
pub fn seconds_since(start: std::time::Instant) -> f64 {
    start.elapsed().as_micros() as f64 / 1e6
}
