//! A counterparty's text may be written to steer the model that reads our messages, so it enters
//! them only through here: short, on one line, and marked.

use packhost_plugin_api::text::clip;
use url::Url;

const MAX_CHARS: usize = 100;

pub fn untrusted(text: &str) -> String {
    // `Debug` escapes quotes, line breaks and invisible characters.
    format!("[untrusted: {:?}]", clip(text, MAX_CHARS))
}

/// Keeps a URL usable, but spells one with spaces or line breaks as it was requested, so that it
/// cannot read as prose.
pub fn url(text: &str) -> String {
    if !text.contains(|c: char| c.is_whitespace() || c.is_control()) {
        return text.into();
    }
    Url::parse(text).map_or_else(|_| untrusted(text), String::from)
}
