//! Pieces of messages.

use packhost_plugin_api::text::did_you_mean;

/// Writes "1 step" or "2 steps".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Suggests the nearest name. It looks at few, since a large graph may ask for each of its nodes.
pub fn hint<'a>(word: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    did_you_mean(word, names.into_iter().take(200))
}
