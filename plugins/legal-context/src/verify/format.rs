//! Whether an agent can read the terms. A hash proves nothing useful about terms that it cannot.

use crate::Response;
use crate::quote::untrusted;
use crate::spec::READABLE_FORMATS;

const UNREADABLE_TYPES: [&str; 3] = ["application/pdf", "text/html", "application/xhtml+xml"];
const MAX_TYPE_BYTES: usize = 80;

/// Returns the media type without its parameters. Anything else in the header is dropped, since
/// the seller wrote it and results repeat it.
pub fn content_type(response: &Response) -> Option<String> {
    let media_type = response.header("content-type")?.split(';').next()?.trim();
    let is_token = |byte: u8| byte.is_ascii_alphanumeric() || b"/+-._".contains(&byte);
    (media_type.len() <= MAX_TYPE_BYTES
        && media_type.contains('/')
        && media_type.bytes().all(is_token))
    .then(|| media_type.to_ascii_lowercase())
}

/// Says why the terms are not machine-readable. A declared format decides; without one, what was
/// served does.
pub fn unreadable(declared: Option<&str>, response: &Response) -> Option<String> {
    match declared {
        Some(format) if READABLE_FORMATS.contains(&format) => None,
        Some(format) => Some(format!("declared as {}", untrusted(format))),
        None => served_unreadable(response),
    }
}

/// Warns of terms that are declared readable and served as something else.
pub fn served_otherwise(declared: &str, response: &Response) -> Option<String> {
    let served = served_unreadable(response).filter(|_| READABLE_FORMATS.contains(&declared))?;
    Some(format!(
        "The terms are declared as {declared} but {served}. Check that the URL is the file itself."
    ))
}

fn served_unreadable(response: &Response) -> Option<String> {
    let media_type = content_type(response).unwrap_or_default();
    if UNREADABLE_TYPES.contains(&&*media_type) {
        return Some(format!("served as {media_type}"));
    }
    // Static hosts serve Markdown as application/octet-stream, so there the bytes have to tell.
    let is_text = || !response.body.starts_with(b"%PDF-") && str::from_utf8(&response.body).is_ok();
    (!media_type.starts_with("text/") && !is_text()).then(|| "served as binary data".into())
}
