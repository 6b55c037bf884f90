//! The limits of a request, and what transports attach to one.

use std::sync::Arc;

use hyper::http::request::Parts;
use rmcp::RoleServer;
use rmcp::service::RequestContext;

pub const MAX_BYTES: usize = 16 << 20;
pub const MAX_DEPTH: usize = 128;

/// A tool call's arguments, as the client wrote them.
#[derive(Clone)]
pub struct RawArguments(pub Arc<str>);

/// The session that an HTTP request's address names.
#[derive(Clone)]
pub struct SessionName(pub String);

impl SessionName {
    pub fn of(context: &RequestContext<RoleServer>) -> Option<&Self> {
        context.extensions.get::<Parts>()?.extensions.get()
    }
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
