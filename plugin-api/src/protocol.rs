//! The requests that cross the boundary as JSON.
//!
//! Readers ignore fields that they do not know, and new fields get defaults. That is how the
//! protocol grows while the binary interface stays frozen.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// JSON text, or a sentence that says why the request failed.
pub type Answer = Result<String, String>;

/// One instance of a pack, wherever it runs.
pub trait Endpoint: Send + Sync {
    /// Answers a request from [`method`]. `host` stays valid after the answer.
    fn request(&self, method: &str, json: &str, host: Arc<dyn HostLink>) -> Answer;
}

/// The host, as a pack sees it during one request.
pub trait HostLink: Send + Sync {
    /// Answers a request from [`method`].
    fn request(&self, method: &str, json: &str) -> Answer;
}

/// The names of requests.
pub mod method {
    /// To a pack, at any time. Gives its `Manifest`.
    pub const MANIFEST: &str = "manifest";
    /// To a pack, once, with a `Start`.
    pub const START: &str = "start";
    /// To a pack, followed by a tool's name, with the arguments as they came. Gives a `Reply`.
    pub const CALL: &str = "call/";
    /// As `CALL`, but gives `WOULD_BLOCK`, with nothing done, unless the tool will be quick.
    pub const TRY_CALL: &str = "try/";
    /// What `TRY_CALL` gives when the call needs a worker thread.
    pub const WOULD_BLOCK: &str = "null";
    /// To a pack, followed by a resource's name, with a `ReadResource`. Gives a `Reply` that is an
    /// error, or whose structured content is MCP's `ReadResourceResult`.
    pub const RESOURCE: &str = "resource/";
    /// To a pack, followed by a prompt's name, with its arguments. Gives a `Reply` that is an
    /// error, or whose structured content is MCP's `GetPromptResult`.
    pub const PROMPT: &str = "prompt/";
    /// To a started pack. Gives a list of `Check`.
    pub const CHECKS: &str = "checks";
    /// To a pack, with the id of a session whose client has left.
    pub const END_SESSION: &str = "end_session";
    /// To a pack, last.
    pub const SHUTDOWN: &str = "shutdown";

    /// To the host. Gives `true` or `false`.
    pub const CANCELLED: &str = "cancelled";
    /// To the host. Gives the id of the calling client's session, as a string.
    pub const SESSION: &str = "session";
    /// To the host, with the name of one of the pack's own tools. Gives `true` or `false`.
    pub const IS_LISTED: &str = "is_listed";
    /// To the host, with a `Progress`.
    pub const PROGRESS: &str = "progress";
    /// To the host, with a `Question`. Gives a `UserAnswer`, perhaps after minutes.
    pub const ASK: &str = "ask";
    /// To the host. Gives the most verbose level that it prints, as a string.
    pub const LOG_LEVEL: &str = "log_level";
    /// To the host, with a `LogRecord`.
    pub const LOG: &str = "log";
    /// To the host. Gives the names that `CALL_TOOL` takes.
    pub const OTHER_TOOLS: &str = "other_tools";
    /// To the host, with a `ToolCall`. Gives a `Reply`.
    pub const CALL_TOOL: &str = "call_tool";
}

/// What a pack is started with.
#[derive(Clone, Serialize, Deserialize)]
pub struct Start {
    /// The pack's own settings.
    pub config: serde_json::Map<String, serde_json::Value>,
    /// Its surroundings.
    pub setup: crate::Setup,
}

/// One `tracing` event of a pack.
#[derive(Serialize, Deserialize)]
pub struct LogRecord {
    /// `ERROR`, `WARN`, `INFO`, `DEBUG` or `TRACE`.
    pub level: String,
    /// The module that logged it.
    pub target: String,
    /// The message, then its fields.
    pub message: String,
}

/// A pack's call to a tool of another pack.
#[derive(Serialize, Deserialize)]
pub struct ToolCall {
    /// The tool's name.
    pub name: String,
    /// A JSON object.
    pub arguments: Box<RawValue>,
}

/// A request for a resource.
#[derive(Serialize, Deserialize)]
pub struct ReadResource {
    /// The address that the client gave.
    pub uri: String,
}

/// A tool's question to the user.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Question {
    /// What to show.
    pub message: String,
    /// The form to fill in, as MCP's `requestedSchema`. One without fields asks for a yes or no.
    pub schema: serde_json::Map<String, serde_json::Value>,
}

/// What came of a [`Question`]. MCP's `ElicitResult` parses as one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UserAnswer {
    /// What the user did.
    pub action: Action,
    /// The filled-in form, if they accepted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub content: Option<serde_json::Map<String, serde_json::Value>>,
}

impl UserAnswer {
    /// The answer when nobody can be asked.
    pub fn unavailable() -> Self {
        Self { action: Action::Unavailable, content: None }
    }

    /// The answer when the question is closed or withdrawn.
    pub fn cancel() -> Self {
        Self { action: Action::Cancel, content: None }
    }
}

/// What a user did with a question.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// Agreed, and filled in the form.
    Accept,
    /// Said no.
    Decline,
    /// Closed it.
    Cancel,
    /// Was not asked.
    #[serde(other)]
    Unavailable,
}

/// The spelling under which a tool is listed. Cursor rejects dots, so `a.b` is `a_b`.
pub fn published_name(name: &str) -> String {
    name.replace(['.', '-'], "_")
}

/// Serialises a message of this protocol.
pub fn encode(message: &impl Serialize) -> String {
    serde_json::to_string(message).expect("protocol messages have string keys")
}

/// Parses a message of this protocol.
pub fn decode<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, String> {
    serde_json::from_str(json).map_err(|error| format!("malformed pack message: {error}"))
}
