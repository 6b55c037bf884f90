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

/// Suggests the nearest name as ` (did you mean x?)`, or nothing.
pub fn hint<'a>(word: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    // Bounded, since a large graph may ask once for each of its nodes.
    let near = nearest(word, names.into_iter().take(200));
    near.map(|name| format!(" (did you mean {name}?)")).unwrap_or_default()
}

/// Returns the present time in UTC, as ISO 8601.
pub fn now() -> String {
    humantime::format_rfc3339_micros(std::time::SystemTime::now()).to_string()
}

/// Returns the seconds since `start`, to the microsecond.
pub fn seconds_since(start: std::time::Instant) -> f64 {
    start.elapsed().as_micros() as f64 / 1e6
}
