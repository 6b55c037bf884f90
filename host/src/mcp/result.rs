//! Turns a pack's reply into MCP's result.
//!
//! rmcp holds structured content as a `Value`, and a trip through one respells exponents and
//! drops repeated keys. Where we do the writing, the content rides through rmcp as text in a
//! wrapper, and goes out as the pack wrote it.

use packhost_plugin_api::Reply;
use rmcp::model::{CallToolResult, ContentBlock};
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

const WRAPPER: &str = "text";

/// A result for any transport.
pub fn parsed(reply: Reply) -> CallToolResult {
    match reply.structured_json().map(serde_json::from_str).transpose() {
        Ok(structured) => with_content(reply, structured),
        Err(error) => CallToolResult::error(vec![ContentBlock::text(format!(
            "This transport cannot carry the result ({error}). Send a plainer document."
        ))]),
    }
}

/// A result that must be written through [`Verbatim`].
pub fn wrapped(reply: Reply) -> CallToolResult {
    // rmcp rewrites anything but an object for the revisions that allow only objects.
    let Some(json) = reply.structured_json().filter(|json| json.starts_with('{')) else {
        return parsed(reply);
    };
    // In JSON a line end is only ever white space, and on the wire it ends the message.
    let wrapper = Map::from_iter([(WRAPPER.into(), json.replace(['\n', '\r'], " ").into())]);
    with_content(reply, Some(wrapper.into()))
}

fn with_content(reply: Reply, structured: Option<Value>) -> CallToolResult {
    let is_error = reply.is_error().then_some(true);
    let blocks = reply.into_texts().into_iter().map(ContentBlock::text);
    let mut result = CallToolResult::success(blocks.collect());
    (result.structured_content, result.is_error) = (structured, is_error);
    result
}

/// A [`wrapped`] result, ready to write.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Verbatim {
    #[serde(flatten)]
    rest: CallToolResult,
    #[serde(skip_serializing_if = "Option::is_none")]
    structured_content: Option<Box<RawValue>>,
}

impl From<CallToolResult> for Verbatim {
    fn from(mut rest: CallToolResult) -> Self {
        let wrapper = rest.structured_content.take_if(|content| content.is_object());
        let structured_content = match wrapper.map(|mut wrapper| wrapper[WRAPPER].take()) {
            Some(Value::String(json)) => RawValue::from_string(json).ok(),
            _ => None,
        };
        Self { rest, structured_content }
    }
}
