//! A counterparty's text may be written to steer the model that reads our messages, so it enters
//! them only through here: short, on one line, and marked.

const MAX_CHARS: usize = 100;

pub fn untrusted(text: &str) -> String {
    let kept: String = text.chars().take(MAX_CHARS).collect();
    let cut = if kept.len() < text.len() { "…" } else { "" };
    // `Debug` escapes quotes, line breaks and invisible characters.
    format!("[untrusted: {kept:?}{cut}]")
}
