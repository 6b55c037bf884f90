//! Parses one line from a client, within the limits.
//!
//! rmcp's own parser stays silent on malformed JSON, and builds each message several times over
//! while it tries the request types. So a tool call is taken apart here, and its arguments travel
//! to the pack as the text that the client sent.

use std::borrow::Cow;

use rmcp::ErrorData;
use rmcp::model::{
    CallToolRequest, CallToolRequestParams, ClientJsonRpcMessage, ClientRequest, InputResponses,
    RequestId, RequestMetaObject,
};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::server::mcp::request::{MAX_BYTES, MAX_DEPTH, RawArguments, is_too_deep};

/// A batch's replies are held until the last is ready.
const MAX_BATCH: usize = 256;

#[derive(Deserialize)]
struct PlainCall<'a> {
    jsonrpc: &'a str,
    id: RequestId,
    #[serde(borrow)]
    method: Cow<'a, str>,
    params: PlainParams<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PlainParams<'a> {
    name: String,
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
    input_responses: Option<InputResponses>,
    request_state: Option<String>,
    #[serde(rename = "_meta")]
    meta: Option<RequestMetaObject>,
}

/// A line without its byte-order mark and the white space around it.
pub fn trim(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii()
}

/// The messages of a JSON-RPC batch, which 2025-03-26 has servers accept, or `None` for any other
/// line.
pub fn split_batch(line: &[u8]) -> Option<Result<Vec<&RawValue>, ErrorData>> {
    let members: Vec<_> = serde_json::from_slice(line.starts_with(b"[").then_some(line)?).ok()?;
    let text = format!("a batch must have 1 to {MAX_BATCH} messages");
    let is_valid = (1..=MAX_BATCH).contains(&members.len());
    Some(is_valid.then_some(members).ok_or_else(|| ErrorData::invalid_request(text, None)))
}

pub fn parse(line: &[u8]) -> Result<ClientJsonRpcMessage, ErrorData> {
    if is_too_deep(line) {
        let text = format!("the message is nested more than {MAX_DEPTH} deep; flatten it");
        return Err(ErrorData::invalid_request(text, None));
    }
    if let Some(call) = parse_plain_call(line) {
        return Ok(call);
    }
    serde_json::from_slice(line).map_err(|_| {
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
    let arguments = RawArguments::read(params.arguments);
    let mut call = CallToolRequestParams::new(params.name);
    (call.input_responses, call.request_state) = (params.input_responses, params.request_state);
    let mut request = CallToolRequest::new(call);
    request.extensions.insert(arguments);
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
