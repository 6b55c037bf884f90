//! What a tool gives back.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::host;

/// What tools and `start` return.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A tool's answer: text blocks, and perhaps structured content.
#[derive(Clone, Debug)]
pub struct Reply(Content);

/// `Reply` itself is not `Serialize`, which lets [`IntoReply`] tell it from a typed result.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Content {
    texts: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    structured: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reading: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    error: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    failing: bool,
}

impl Reply {
    /// One block of plain text or Markdown.
    pub fn text(text: impl Into<String>) -> Self {
        Self(Content { texts: vec![text.into()], ..Content::default() })
    }

    /// One block of compact JSON.
    pub fn json(value: &impl Serialize) -> Self {
        Self::text(String::from(Box::<str>::from(to_json(value))))
    }

    /// An object, both as structured content and as one block of compact JSON.
    pub fn structured(value: &impl Serialize) -> Self {
        let json = to_json(value);
        let texts = vec![json.get().into()];
        Self(Content { texts, structured: Some(json), ..Content::default() })
    }

    /// Adds a text block.
    pub fn and_text(mut self, text: impl Into<String>) -> Self {
        self.0.texts.push(text.into());
        self
    }

    /// Sets the structured content, leaving the text as it is.
    pub fn with_structured(mut self, value: &impl Serialize) -> Self {
        self.0.structured = Some(to_json(value));
        self
    }

    /// Gives the same result as plain text for a model or a person to read. It takes the place of
    /// all the text blocks and the structured content under `packhost serve --results text` and on
    /// a terminal, so it must be complete, warnings included.
    pub fn with_reading(mut self, text: impl Into<String>) -> Self {
        self.0.reading = Some(text.into());
        self
    }

    /// Marks a verdict of "no" from a tool that did its job. To a client it is a success, but
    /// `packhost call` exits with 1, so that it fails a CI job.
    pub fn failing(self) -> Self {
        self.failing_if(true)
    }

    /// As [`failing`](Self::failing), when `failed`.
    pub fn failing_if(mut self, failed: bool) -> Self {
        self.0.failing = failed;
        self
    }

    /// Marks it `isError`. Some clients show only the text, so put the whole error there.
    pub fn into_error(mut self) -> Self {
        self.0.error = true;
        self
    }

    /// The text blocks.
    pub fn texts(&self) -> &[String] {
        &self.0.texts
    }

    /// The first text block.
    pub fn first_text(&self) -> &str {
        self.0.texts.first().map_or("", String::as_str)
    }

    /// The reading form, if the tool gave one.
    pub fn reading(&self) -> Option<&str> {
        self.0.reading.as_deref()
    }

    /// The structured content, as JSON text.
    pub fn structured_json(&self) -> Option<&str> {
        self.0.structured.as_deref().map(RawValue::get)
    }

    /// The structured content; else the first block, parsed if it is JSON.
    pub fn value(&self) -> Value {
        let text = self.structured_json().unwrap_or(self.first_text());
        serde_json::from_str(text).unwrap_or_else(|_| text.into())
    }

    /// Whether the tool failed.
    pub fn is_error(&self) -> bool {
        self.0.error
    }

    /// Whether it is a verdict of "no".
    pub fn is_failing(&self) -> bool {
        self.0.failing
    }

    /// The reply as it goes to a reader: text alone, in the reading form if there is one.
    #[doc(hidden)]
    pub fn into_reading_form(mut self) -> Self {
        let structured = self.0.structured.take();
        if let Some(reading) = self.0.reading.take() {
            self.0.texts = vec![reading];
        } else if self.0.texts.is_empty() {
            self.0.texts.extend(structured.map(|json| json.get().into()));
        }
        self
    }

    #[doc(hidden)]
    pub fn into_texts(self) -> Vec<String> {
        self.0.texts
    }

    #[doc(hidden)]
    pub fn encode(&self) -> String {
        host::encode(&self.0)
    }

    #[doc(hidden)]
    pub fn decode(json: &str) -> Result<Self, String> {
        host::decode(json).map(Self)
    }
}

/// A result that JSON cannot hold is a bug in the tool, and is reported like any other panic.
fn to_json(value: &impl Serialize) -> Box<RawValue> {
    serde_json::value::to_raw_value(value)
        .unwrap_or_else(|error| panic!("the result cannot be written as JSON: {error}"))
}

/// What a tool may return: a [`Reply`], or anything serialisable. A string becomes plain text and
/// any other value compact JSON, which is also the structured content if the tool has an
/// [`output`](crate::Tool::output) schema.
pub trait IntoReply {
    #[doc(hidden)]
    fn into_reply(self, structured: bool) -> Reply;
}

impl IntoReply for Reply {
    fn into_reply(self, _: bool) -> Reply {
        self
    }
}

impl<T: Serialize> IntoReply for T {
    fn into_reply(self, structured: bool) -> Reply {
        if structured {
            return Reply::structured(&self);
        }
        let reply = Reply::json(&self);
        serde_json::from_str::<String>(reply.first_text()).map_or(reply, Reply::text)
    }
}

/// Why a tool or a start failed. `?` converts any standard error, and a [`Reply`] converts into
/// an error that is sent as it is.
#[derive(Debug)]
pub struct Error(Repr);

#[derive(Debug)]
enum Repr {
    Fault(Fault),
    Reply(Reply),
}

impl Error {
    /// An error whose text should name the cause and the next step.
    pub fn new(message: impl Into<String>) -> Self {
        Self::fault(FaultKind::Failed, message)
    }

    /// An error that the caller can mend by changing the arguments.
    pub fn arguments(message: impl Into<String>) -> Self {
        Self::fault(FaultKind::Arguments, message)
    }

    pub(crate) fn fault(kind: FaultKind, message: impl Into<String>) -> Self {
        Self(Repr::Fault(Fault { kind, tool: String::new(), message: message.into() }))
    }

    pub(crate) fn shaped(self, tool: &str, shape: &dyn Fn(&Fault) -> Reply) -> Reply {
        let reply = match self.0 {
            Repr::Fault(fault) => shape(&Fault { tool: tool.into(), ..fault }),
            Repr::Reply(reply) => reply,
        };
        reply.into_error()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Repr::Fault(fault) => f.write_str(&fault.message),
            Repr::Reply(reply) => f.write_str(reply.first_text()),
        }
    }
}

impl From<Reply> for Error {
    fn from(reply: Reply) -> Self {
        Self(Repr::Reply(reply))
    }
}

impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        let mut message = error.to_string();
        for cause in std::iter::successors(error.source(), |cause| cause.source()) {
            let cause = cause.to_string();
            if !message.contains(&cause) {
                message = format!("{message}: {cause}");
            }
        }
        Self::new(message)
    }
}

/// An error on its way to [`Pack::error_shape`](crate::Pack::error_shape).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fault {
    /// What went wrong.
    pub kind: FaultKind,
    /// The tool that was called.
    pub tool: String,
    /// The cause and the next step.
    pub message: String,
}

/// The kinds of [`Fault`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FaultKind {
    /// The arguments do not fit, or a relative path has no project to start from.
    Arguments,
    /// The tool returned an error.
    Failed,
    /// The tool panicked.
    Panicked,
}
