//! Pieces of messages, and other small jobs on text.

use std::borrow::Cow;

use packhost_plugin_api::text::did_you_mean;

/// Writes "1 step" or "2 steps".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Suggests the nearest name. It looks at few, since a large graph may ask for each of its nodes.
pub fn hint<'a>(word: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    did_you_mean(word, names.into_iter().take(200))
}

pub fn with_lf(text: &str) -> Cow<'_, str> {
    if text.contains('\r') { text.replace("\r\n", "\n").into() } else { text.into() }
}
