//! Turns a pack's reply into MCP's result.
//!
//! rmcp holds structured content as a `Value`, and a trip through one respells exponents, drops
//! repeated keys and takes as long as a quick tool. So where we do the writing, the content rides
//! through rmcp as text in a wrapper, and goes out as the pack wrote it.

use packhost_plugin_api::Reply;
use rmcp::model::{CallToolResult, ContentBlock};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

const WRAPPER: &str = "members";

/// A result for any transport, from an encoded [`Reply`].
pub fn parsed(reply: &str) -> CallToolResult {
    let convert = || {
        let reply = Reply::decode(reply)?;
        let structured = reply.structured_json().map(serde_json::from_str).transpose();
        let is_error = reply.is_error().then_some(true);
        let blocks = reply.into_texts().into_iter().map(ContentBlock::text);
        let mut result = CallToolResult::success(blocks.collect());
        result.structured_content = structured.map_err(|error| error.to_string())?;
        result.is_error = is_error;
        Ok(result)
    };
    convert().unwrap_or_else(|problem: String| {
        let text = format!("The result cannot be sent ({problem}). Try plainer arguments.");
        CallToolResult::error(vec![ContentBlock::text(text)])
    })
}

/// An encoded [`Reply`], with its texts still escaped.
#[derive(Default, Deserialize)]
#[serde(default)]
struct RawReply<'a> {
    #[serde(borrow)]
    texts: Vec<&'a RawValue>,
    structured: Option<&'a RawValue>,
    error: bool,
}

/// A result that must go through [`unwrap`] and [`write`].
pub fn wrapped(reply: &str) -> CallToolResult {
    // rmcp rewrites anything but an object for the revisions that allow only objects.
    let is_plain = |raw: &RawReply| raw.structured.is_none_or(|json| json.get().starts_with('{'));
    let Some(raw) = serde_json::from_str(reply).ok().filter(is_plain) else { return parsed(reply) };

    let mut members = String::with_capacity(reply.len() + 64);
    members.push_str(r#""content":["#);
    for (index, text) in raw.texts.iter().enumerate() {
        let comma = if index == 0 { "" } else { "," };
        members.extend([comma, r#"{"type":"text","text":"#, text.get(), "}"]);
    }
    members.push(']');
    members.extend(raw.structured.iter().flat_map(|json| [r#","structuredContent":"#, json.get()]));
    // In JSON a line end is only ever white space, and on the wire it ends the message.
    if memchr::memchr2(b'\n', b'\r', members.as_bytes()).is_some() {
        members = members.replace(['\n', '\r'], " ");
    }
    let mut result = CallToolResult::success(Vec::new());
    result.structured_content = Some(Map::from_iter([(WRAPPER.into(), members.into())]).into());
    result.is_error = raw.error.then_some(true);
    result
}

/// Takes out what [`wrapped`] put in.
pub fn unwrap(result: &mut CallToolResult) -> Option<String> {
    match result.structured_content.take_if(|content| content.is_object())?[WRAPPER].take() {
        Value::String(members) => Some(members),
        _ => None,
    }
}

/// Writes `message` as a line, with `members` in the place of its result's empty content.
pub fn write(message: &impl Serialize, members: Option<String>) -> serde_json::Result<String> {
    let json = serde_json::to_string(message)?;
    Ok(match members.and_then(|members| Some((members, json.split_once(r#""content":[]"#)?))) {
        Some((members, (before, after))) => [before, &members, after, "\n"].concat(),
        None => json + "\n",
    })
}
