//! A place in a document, and the form that a reference takes there.

use super::path::Path;
use crate::json::Json;
use crate::reference::{Reference, ReferenceError, ReferenceType};

pub struct Slot {
    pub path: Path,
    pub encoding: Encoding,
    /// Whether placing fills it. Most aliases are only read.
    pub written: bool,
    /// The protocol's own link to the terms, which locates them if no slot for their URL does.
    pub link: Option<Path>,
}

#[derive(Clone, Copy)]
pub enum Encoding {
    /// `"lcp:TYPE:VALUE"`
    LcpString,
    /// `{"type": …, "value": …}`
    Object,
    /// The value alone; the slot fixes the type.
    Bare(ReferenceType),
}

impl Encoding {
    pub fn name(self) -> &'static str {
        match self {
            Self::LcpString => "lcp-string",
            Self::Object => "reference-object",
            Self::Bare(_) => "bare-value",
        }
    }

    pub fn fixed_type(self) -> Option<ReferenceType> {
        if let Self::Bare(kind) = self { Some(kind) } else { None }
    }

    pub fn encode(self, reference: Reference) -> Json {
        let value = Json::String(reference.written_value());
        match self {
            Self::LcpString => reference.to_string().into(),
            Self::Object => {
                Json::object([("type", reference.kind.name().into()), ("value", value)])
            }
            Self::Bare(_) => value,
        }
    }

    pub fn decode<'a>(self, value: &'a Json) -> Result<Reference<'a>, ReferenceError> {
        let text = value.as_str().ok_or(ReferenceError::WrongShape("a string"));
        let member = |key| {
            let text = value.get(key).and_then(Json::as_str).filter(|_| !value.repeats(key));
            text.ok_or(ReferenceError::WrongShape(
                "an object with one `type` and one `value` string",
            ))
        };
        match self {
            Self::LcpString => Reference::parse(text?),
            Self::Object => Reference::new(member("type")?, member("value")?),
            Self::Bare(kind) => Reference::new(kind.name(), text?),
        }
    }
}
