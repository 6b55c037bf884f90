//! What a tool gives back.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::{Content, protocol};

/// The most that one reply may hold, with all its forms and with images in base64. A larger one
/// becomes an error, since the TypeScript client drops the connection at 10 MiB.
pub const MAX_REPLY_BYTES: usize = 8 << 20;

/// The error that takes the place of an encoded reply of `bytes`, if that is too large to send.
pub fn oversized(name: &str, bytes: usize) -> Option<Reply> {
    (bytes > MAX_REPLY_BYTES).then(|| {
        Reply::text(format!(
            "{name} ran, but its result of {bytes} bytes is over the limit of {MAX_REPLY_BYTES} \
             and was not sent. Anything that it changed stays changed. Ask for less at a time."
        ))
        .into_error()
    })
}

/// A tool's answer: blocks of text or other [`Content`], and perhaps structured content.
#[derive(Clone, Debug)]
pub struct Reply(Parts);

/// `Reply` itself is not `Serialize`, which lets [`IntoReply`] tell it from a typed result.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Parts {
    texts: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    attachments: Vec<Attachment>,
    #[serde(skip_serializing_if = "Option::is_none")]
    structured: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reading: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    error: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    failing: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    bad_arguments: bool,
}

/// A block that is not text.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Attachment {
    /// How many text blocks come before it.
    after: usize,
    block: Content,
}

impl Reply {
    /// One block of plain text or Markdown.
    pub fn text(text: impl Into<String>) -> Self {
        Self(Parts { texts: vec![text.into()], ..Parts::default() })
    }

    /// One block of compact JSON.
    pub fn json(value: &impl Serialize) -> Self {
        Self::text(String::from(Box::<str>::from(to_json(value))))
    }

    /// An object, both as structured content and as one block of compact JSON.
    pub fn structured(value: &impl Serialize) -> Self {
        let json = to_json(value);
        let texts = vec![json.get().into()];
        Self(Parts { texts, structured: Some(json), ..Parts::default() })
    }

    /// These blocks, in this order.
    pub fn content(blocks: impl IntoIterator<Item = Content>) -> Self {
        blocks.into_iter().fold(Self(Parts::default()), Self::and)
    }

    /// Structured content alone, as a resource or prompt is answered.
    #[doc(hidden)]
    pub fn bare(value: &impl Serialize) -> Self {
        Self::content([]).with_structured(value)
    }

    /// Adds a block, such as an image.
    ///
    /// ```
    /// # use packhost_plugin_api::{Content, Reply};
    /// # let png = [0u8];
    /// let reply = Reply::text("Sales by month.").and(Content::image(png, "image/png"));
    /// ```
    pub fn and(mut self, block: Content) -> Self {
        match block.as_text().filter(|_| block.kind() == "text") {
            Some(text) => self.0.texts.push(text.into()),
            None => self.0.attachments.push(Attachment { after: self.0.texts.len(), block }),
        }
        self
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

    /// The blocks that are not text: images, sounds, resources and links.
    pub fn attachments(&self) -> impl Iterator<Item = &Content> {
        self.0.attachments.iter().map(|attachment| &attachment.block)
    }

    /// Every block, in order.
    pub fn into_content(self) -> Vec<Content> {
        let mut attachments = self.0.attachments.into_iter().peekable();
        let mut blocks = Vec::new();
        for (index, text) in self.0.texts.into_iter().enumerate() {
            while let Some(earlier) = attachments.next_if(|next| next.after <= index) {
                blocks.push(earlier.block);
            }
            blocks.push(Content::text(text));
        }
        blocks.extend(attachments.map(|attachment| attachment.block));
        blocks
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

    /// Whether it is an error that the caller can mend by changing the arguments.
    pub fn is_bad_arguments(&self) -> bool {
        self.0.bad_arguments
    }

    /// Marks an error of the pack's own shape as the fault of the arguments, for the audit log.
    pub fn bad_arguments_if(mut self, bad: bool) -> Self {
        self.0.bad_arguments = bad;
        self
    }

    /// Rewrites the text of every form. What `rewrite` does to JSON must leave it JSON.
    #[doc(hidden)]
    pub fn map_texts(mut self, rewrite: impl Fn(&str) -> String) -> Self {
        for text in self.0.texts.iter_mut().chain(&mut self.0.reading) {
            *text = rewrite(text);
        }
        self.0.structured = (self.0.structured)
            .map(|json| RawValue::from_string(rewrite(json.get())).unwrap_or(json));
        self
    }

    /// The reply as it goes to a reader: no structured content, and the reading form if there is one.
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
        protocol::encode(&self.0)
    }

    #[doc(hidden)]
    pub fn decode(json: &str) -> Result<Self, String> {
        protocol::decode(json).map(Self)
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
