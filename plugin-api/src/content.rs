//! The blocks that replies and prompts are made of.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// One block of text, an image, a sound, an embedded resource or a link to a resource.
///
/// It holds MCP's own JSON for the block, so a kind or field that is newer than this crate passes
/// through unchanged.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Content(Value);

impl Content {
    /// Plain text or Markdown.
    pub fn text(text: impl Into<String>) -> Self {
        let mut block = json!({"type": "text"});
        block["text"] = text.into().into();
        Self(block)
    }

    /// An image file's bytes. Models read `image/png`, `image/jpeg`, `image/gif` and `image/webp`.
    pub fn image(bytes: impl AsRef<[u8]>, mime_type: &str) -> Self {
        Self(json!({"type": "image", "data": BASE64_STANDARD.encode(bytes), "mimeType": mime_type}))
    }

    /// A sound file's bytes, such as `audio/wav`.
    pub fn audio(bytes: impl AsRef<[u8]>, mime_type: &str) -> Self {
        Self(json!({"type": "audio", "data": BASE64_STANDARD.encode(bytes), "mimeType": mime_type}))
    }

    /// A resource with its contents.
    pub fn resource(uri: &str, mime_type: &str, body: impl Into<Body>) -> Self {
        Self(json!({"type": "resource", "resource": body.into().contents(uri, Some(mime_type))}))
    }

    /// A link to a resource, which the client can read if it wants to.
    pub fn link(uri: &str, name: &str) -> Self {
        Self(json!({"type": "resource_link", "uri": uri, "name": name}))
    }

    /// MCP's name for the kind: `text`, `image`, `audio`, `resource` or `resource_link`.
    pub fn kind(&self) -> &str {
        self.0["type"].as_str().unwrap_or_default()
    }

    /// The text of a text block or of an embedded resource.
    pub fn as_text(&self) -> Option<&str> {
        self.field("text")
    }

    /// The bytes of an image, a sound or an embedded binary resource.
    pub fn bytes(&self) -> Option<Vec<u8>> {
        BASE64_STANDARD.decode(self.field("data").or(self.field("blob"))?).ok()
    }

    /// The media type, if the block names one.
    pub fn mime_type(&self) -> Option<&str> {
        self.field("mimeType")
    }

    /// The address of a resource or link.
    pub fn uri(&self) -> Option<&str> {
        self.field("uri")
    }

    fn field(&self, name: &str) -> Option<&str> {
        self.0.get("resource").unwrap_or(&self.0)[name].as_str()
    }

    /// The block as MCP writes it.
    pub fn into_json(self) -> Value {
        self.0
    }
}

impl From<String> for Content {
    fn from(text: String) -> Self {
        Self::text(text)
    }
}

impl From<&str> for Content {
    fn from(text: &str) -> Self {
        Self::text(text)
    }
}

/// What a resource holds. Strings and byte vectors convert into it.
#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    /// Text.
    Text(String),
    /// Anything else.
    Bytes(Vec<u8>),
}

impl Body {
    /// MCP's `ResourceContents`.
    pub(crate) fn contents(self, uri: &str, mime_type: Option<&str>) -> Value {
        let mut contents = json!({"uri": uri});
        if let Some(mime_type) = mime_type {
            contents["mimeType"] = mime_type.into();
        }
        match self {
            Self::Text(text) => contents["text"] = text.into(),
            Self::Bytes(bytes) => contents["blob"] = BASE64_STANDARD.encode(bytes).into(),
        }
        contents
    }

    pub(crate) fn from_contents(contents: &Value) -> Option<Self> {
        let block = Content(contents.clone());
        block.as_text().map(Self::from).or_else(|| block.bytes().map(Self::Bytes))
    }
}

impl From<String> for Body {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Body {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<Vec<u8>> for Body {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Bytes(bytes)
    }
}
