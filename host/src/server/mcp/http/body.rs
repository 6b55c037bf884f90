//! Takes a tool call's arguments out of a request's body, so that they reach the pack as on stdio.

use hyper::body::Bytes;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::server::mcp::request::{RawArguments, is_too_deep};

#[derive(Deserialize)]
struct Call<'a> {
    method: &'a str,
    params: Params<'a>,
}

#[derive(Deserialize)]
struct Params<'a> {
    #[serde(borrow)]
    arguments: &'a RawValue,
}

/// The arguments, and the body with an empty object in their place. Any other body, well-formed or
/// not, gives `None` and is left to rmcp.
pub fn split_arguments(body: &[u8]) -> Option<(RawArguments, Bytes)> {
    let Call { method, params } = serde_json::from_slice(body).ok()?;
    if method != "tools/call" || is_too_deep(body) {
        return None;
    }
    let arguments = RawArguments::read(Some(params.arguments));
    // The raw value is a slice of `body`.
    let text = params.arguments.get();
    let start = text.as_ptr().addr() - body.as_ptr().addr();
    Some((arguments, [&body[..start], b"{}", &body[start + text.len()..]].concat().into()))
}
