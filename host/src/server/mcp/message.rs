//! Parses one line from a client, within the limits.
//!
//! rmcp's own parser stays silent on malformed JSON, and builds each message several times over
//! while it tries the request types. So a tool call is taken apart here, and its arguments travel
//! to the pack as the text that the client sent.

use std::borrow::Cow;

use rmcp::ErrorData;
use rmcp::model::{
    CallToolRequest, CallToolRequestParams, ClientJsonRpcMessage, ClientRequest, RequestId,
    RequestMetaObject,
};
use serde::Deserialize;
use serde_json::value::RawValue;

pub const MAX_BYTES: usize = 16 << 20;
pub const MAX_DEPTH: usize = 128;

/// A tool call's arguments, in the request's extensions.
#[derive(Clone)]
pub struct RawArguments(pub String);

#[derive(Deserialize)]
struct PlainCall<'a> {
    jsonrpc: &'a str,
    id: RequestId,
    #[serde(borrow)]
    method: Cow<'a, str>,
    params: PlainParams<'a>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PlainParams<'a> {
    name: String,
    #[serde(borrow)]
    arguments: &'a RawValue,
    #[serde(rename = "_meta")]
    meta: Option<RequestMetaObject>,
}

/// Gives `None` for a blank line.
pub fn parse(line: &[u8]) -> Result<Option<ClientJsonRpcMessage>, ErrorData> {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
    if line.is_empty() {
        return Ok(None);
    }
    if is_too_deep(line) {
        let text = format!("the message is nested more than {MAX_DEPTH} deep; flatten it");
        return Err(ErrorData::invalid_request(text, None));
    }
    if let Some(call) = parse_plain_call(line) {
        return Ok(Some(call));
    }
    serde_json::from_slice(line).map(Some).map_err(|_| {
        match serde_json::from_slice::<serde_json::Value>(line) {
            Err(error) => {
                let text = format!("not valid JSON: {error}; send one JSON object on each line");
                ErrorData::parse_error(text, None)
            }
            Ok(_) => {
                let text = "not a JSON-RPC 2.0 message; send one request object on each line";
                ErrorData::invalid_request(text, None)
            }
        }
    })
}

pub fn too_long() -> ErrorData {
    let text = format!("the message is over {} MiB; send less at once", MAX_BYTES >> 20);
    ErrorData::invalid_request(text, None)
}

fn parse_plain_call(line: &[u8]) -> Option<ClientJsonRpcMessage> {
    let PlainCall { jsonrpc, id, method, params } = serde_json::from_slice(line).ok()?;
    if jsonrpc != "2.0" || method != "tools/call" {
        return None;
    }
    // Some clients send `null` for no arguments, or the whole object as a string.
    let arguments = match params.arguments.get() {
        "null" => "{}".into(),
        object if object.starts_with('{') => object.into(),
        other => serde_json::from_str::<String>(other)
            .ok()
            .filter(|text| text.trim_start().starts_with('{') && !is_too_deep(text.as_bytes()))?,
    };
    let mut request = CallToolRequest::new(CallToolRequestParams::new(params.name));
    request.extensions.insert(RawArguments(arguments));
    if let Some(meta) = params.meta {
        request.extensions.insert(meta);
    }
    Some(ClientJsonRpcMessage::request(ClientRequest::CallToolRequest(request), id))
}

/// Reads as far as the top-level `id`, whatever follows it.
pub fn find_id(line: &[u8]) -> Option<RequestId> {
    use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};

    struct Finder<'a>(&'a mut Option<RequestId>);

    impl<'de> Visitor<'de> for Finder<'_> {
        type Value = ();

        fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
            while members.next_key::<String>()?.is_some_and(|name| name != "id") {
                members.next_value::<IgnoredAny>()?;
            }
            *self.0 = Some(members.next_value()?);
            Ok(())
        }
    }

    let mut id = None;
    let _ = serde_json::Deserializer::from_slice(line).deserialize_map(Finder(&mut id));
    id
}

/// The id of a message whose last member it is, as the TypeScript clients write it, from the
/// message's last bytes.
pub fn find_trailing_id(end: &[u8]) -> Option<RequestId> {
    let start = memchr::memmem::rfind(end, br#","id":"#)?;
    let member: serde_json::Map<_, _> =
        serde_json::from_slice(&[b"{", &end[start + 1..]].concat()).ok()?;
    RequestId::deserialize(member.get("id")?).ok()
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
