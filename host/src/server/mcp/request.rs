//! The limits of a request, and what transports attach to one.

use std::sync::Arc;

use hyper::http::request::Parts;
use rmcp::RoleServer;
use rmcp::service::RequestContext;
use serde_json::value::RawValue;

pub const MAX_BYTES: usize = 16 << 20;
pub const MAX_DEPTH: usize = 128;

/// A tool call's arguments, as the client wrote them. rmcp would parse them into a map, and so hide
/// a repeated key from a pack that must refuse an ambiguous document.
#[derive(Clone)]
pub enum RawArguments {
    Object(Arc<str>),
    Malformed,
}

impl RawArguments {
    /// Some clients send `null` for no arguments, or the whole object as a string.
    pub fn read(json: Option<&RawValue>) -> Self {
        let text = json.map_or("{}", RawValue::get);
        if text.starts_with('{') {
            return Self::Object(text.into());
        }
        let Ok(inner) = serde_json::from_str::<Option<String>>(text) else {
            return Self::Malformed;
        };
        let inner = inner.unwrap_or("{}".into());
        let is_object = inner.trim_start().starts_with('{') && !is_too_deep(inner.as_bytes());
        if is_object { Self::Object(inner.into()) } else { Self::Malformed }
    }
}

/// The session that an HTTP request's address names.
#[derive(Clone)]
pub struct SessionName(pub String);

/// What either transport has attached to a request.
pub fn attached<T: Send + Sync + 'static>(context: &RequestContext<RoleServer>) -> Option<&T> {
    context.extensions.get().or_else(|| context.extensions.get::<Parts>()?.extensions.get())
}

pub fn is_too_deep(json: &[u8]) -> bool {
    // Most messages have too few brackets to matter, and that is quick to see.
    if memchr::memchr2_iter(b'[', b'{', json).nth(MAX_DEPTH).is_none() {
        return false;
    }
    let (mut depth, mut at) = (0usize, 0);
    while let Some(byte) = json.get(at) {
        match byte {
            b'[' | b'{' if depth == MAX_DEPTH => return true,
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            b'"' => at = string_end(json, at + 1),
            _ => {}
        }
        at += 1;
    }
    false
}

/// The position of the quote that closes the string whose text begins at `start`.
fn string_end(json: &[u8], start: usize) -> usize {
    let unescaped = |quote: &usize| {
        json[start..*quote].iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 0
    };
    let mut quotes = memchr::memchr_iter(b'"', &json[start..]).map(|offset| start + offset);
    quotes.find(unescaped).unwrap_or(json.len())
}
