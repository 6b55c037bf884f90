//! Whether an agent can read the terms. A hash proves nothing useful about terms that it cannot.

use crate::Response;
use crate::quote::untrusted;
use crate::spec::READABLE_FORMATS;

/// How files begin that are not terms for a machine, whatever type they are served under.
const SIGNATURES: [(&str, &str); 4] = [
    ("%PDF-", "a PDF"),
    ("PK\x03\x04", "a ZIP file"),
    ("<!doctype html", "a web page"),
    ("<html", "a web page"),
];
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
    // Static hosts say this of any file that they do not know, Markdown included.
    let is_untyped = media_type.is_empty() || media_type.ends_with("/octet-stream");
    if !is_untyped && !is_readable_type(&media_type) {
        return Some(format!("served as {media_type}"));
    }
    let body = &response.body[..];
    let start = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body).trim_ascii_start();
    let opens_with = |sign: &str| {
        start.get(..sign.len()).is_some_and(|it| it.eq_ignore_ascii_case(sign.as_bytes()))
    };
    let sign = SIGNATURES.into_iter().find_map(|(sign, what)| opens_with(sign).then_some(what));
    let what =
        sign.or_else(|| (is_untyped && str::from_utf8(body).is_err()).then_some("binary data"))?;
    Some(format!("served as {what}"))
}

fn is_readable_type(media_type: &str) -> bool {
    match media_type.split_once('/') {
        Some(("text", subtype)) => !["html", "rtf"].contains(&subtype),
        Some(("application", subtype)) => {
            subtype.ends_with("json") || subtype.ends_with("markdown")
        }
        _ => false,
    }
}
