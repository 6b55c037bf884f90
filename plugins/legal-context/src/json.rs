//! JSON as it was written. `serde_json::Value` respells some numbers and keeps only the last of
//! two equal keys; neither will do for a document that is about to be signed or trusted.

use std::borrow::Cow;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::RawValue;

use crate::quote::untrusted;

const MAX_BYTES: usize = 4 << 20;
const MAX_DEPTH: usize = 64;

#[derive(Clone, Debug)]
pub enum Json<'a> {
    /// A number, `true`, `false`, `null`, or a string with a lone surrogate, which Rust cannot hold.
    Literal(&'a RawValue),
    String(Cow<'a, str>),
    Array(Vec<Json<'a>>),
    Object(Object<'a>),
}

/// Members in their order, repeated keys included.
#[derive(Clone, Debug, Default)]
pub struct Object<'a>(pub Vec<(Cow<'a, str>, Json<'a>)>);

#[derive(Debug, thiserror::Error)]
pub enum JsonError {
    #[error("is not JSON ({0})")]
    Syntax(#[from] serde_json::Error),
    #[error("is larger than the limit of {MAX_BYTES} bytes")]
    TooLarge,
    #[error("is nested deeper than the limit of {MAX_DEPTH} levels")]
    TooDeep,
    #[error("has a key with a lone surrogate")]
    BadKey,
}

impl<'a> Json<'a> {
    pub fn parse(text: &'a str) -> Result<Self, JsonError> {
        Self::from_raw(serde_json::from_str(text)?)
    }

    pub fn from_raw(raw: &'a RawValue) -> Result<Self, JsonError> {
        if raw.get().len() > MAX_BYTES {
            return Err(JsonError::TooLarge);
        }
        Reader { rest: raw.get() }.value(MAX_DEPTH)
    }

    pub fn object(members: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Self::Object(Object(members.into_iter().map(|(key, value)| (key.into(), value)).collect()))
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    pub fn as_literal(&self) -> Option<&str> {
        if let Self::Literal(raw) = self { Some(raw.get()) } else { None }
    }

    pub fn as_bool(&self) -> Option<bool> {
        self.as_literal()?.parse().ok()
    }

    /// Returns no members unless this is an object.
    pub fn members(&self) -> &[(Cow<'a, str>, Self)] {
        if let Self::Object(object) = self { &object.0 } else { &[] }
    }

    /// Returns no items unless this is an array.
    pub fn items(&self) -> &[Self] {
        if let Self::Array(items) = self { items } else { &[] }
    }

    /// Returns the value of each member called `key`.
    pub fn get_all<'s>(&'s self, key: &str) -> impl Iterator<Item = &'s Self> {
        self.members().iter().filter(move |(name, _)| name == key).map(|(_, value)| value)
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.get_all(key).next()
    }

    /// Says whether `key` stands more than once. Parsers disagree on which one then counts.
    pub fn repeats(&self, key: &str) -> bool {
        self.get_all(key).nth(1).is_some()
    }

    /// Describes the value for a message, in bounded space.
    pub fn describe(&self) -> String {
        match self {
            Self::Literal(raw) if matches!(raw.get(), "null" | "true" | "false") => {
                raw.get().into()
            }
            Self::Literal(raw) if raw.get().starts_with('"') => {
                "a string with a lone surrogate".into()
            }
            Self::Literal(_) => "a number".into(),
            Self::String(text) => untrusted(text),
            Self::Array(_) => "an array".into(),
            Self::Object(_) => "an object".into(),
        }
    }
}

impl<'a> Object<'a> {
    /// Returns the first member whose key `matches`, after adding `key` at the end if none does.
    pub fn entry(&mut self, key: &'a str, matches: impl Fn(&str) -> bool) -> &mut Json<'a> {
        let index = self.0.iter().position(|(name, _)| matches(name)).unwrap_or_else(|| {
            self.0.push((key.into(), Json::object([])));
            self.0.len() - 1
        });
        &mut self.0[index].1
    }

    /// An existing member keeps its position; a new one goes last.
    pub fn set(&mut self, key: &'a str, value: Json<'a>) {
        *self.entry(key, |name| name == key) = value;
    }
}

impl<'a> From<&'a str> for Json<'a> {
    fn from(text: &'a str) -> Self {
        Self::String(text.into())
    }
}

impl From<String> for Json<'_> {
    fn from(text: String) -> Self {
        Self::String(text.into())
    }
}

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Literal(raw) => raw.serialize(serializer),
            Self::String(text) => serializer.serialize_str(text),
            Self::Array(items) => serializer.collect_seq(items),
            Self::Object(Object(members)) => {
                serializer.collect_map(members.iter().map(|(key, value)| (key, value)))
            }
        }
    }
}

/// Walks the brackets of text that serde has already found valid, and leaves the scalars to serde.
/// A serde visitor would not do: it sees a number's own text only by asking for a raw value, before
/// it knows that a number is coming.
struct Reader<'a> {
    rest: &'a str,
}

impl<'a> Reader<'a> {
    fn value(&mut self, levels_left: usize) -> Result<Json<'a>, JsonError> {
        match self.peek() {
            Some(b'{' | b'[') if levels_left == 0 => Err(JsonError::TooDeep),
            Some(b'{') => {
                let member =
                    |reader: &mut Self| Ok((reader.key()?, reader.value(levels_left - 1)?));
                Ok(Json::Object(Object(self.sequence(member)?)))
            }
            Some(b'[') => Ok(Json::Array(self.sequence(|reader| reader.value(levels_left - 1))?)),
            _ => self.scalar(),
        }
    }

    /// Reads from an opening bracket to its closing one.
    fn sequence<T>(
        &mut self,
        read: impl Fn(&mut Self) -> Result<T, JsonError>,
    ) -> Result<Vec<T>, JsonError> {
        let mut items = Vec::new();
        self.rest = &self.rest[1..];
        while !matches!(self.peek(), Some(b'}' | b']')) {
            items.push(read(self)?);
        }
        self.rest = &self.rest[1..];
        Ok(items)
    }

    fn key(&mut self) -> Result<Cow<'a, str>, JsonError> {
        if let Json::String(key) = self.scalar()? { Ok(key) } else { Err(JsonError::BadKey) }
    }

    fn scalar(&mut self) -> Result<Json<'a>, JsonError> {
        // Most strings have no escapes, and are simply borrowed.
        if let Some(inside) = self.rest.strip_prefix('"')
            && let Some(end) = memchr::memchr2(b'"', b'\\', inside.as_bytes())
            && let Some(rest) = inside[end..].strip_prefix('"')
        {
            self.rest = rest;
            return Ok(inside[..end].into());
        }
        let raw = <&RawValue>::deserialize(&mut serde_json::Deserializer::from_str(self.rest))?;
        self.rest = &self.rest[raw.get().len()..];
        let unescaped =
            raw.get().starts_with('"').then(|| serde_json::from_str::<String>(raw.get()).ok());
        Ok(unescaped.flatten().map_or(Json::Literal(raw), Json::from))
    }

    /// Moves to the next value or bracket. In valid JSON, commas and colons say nothing more.
    fn peek(&mut self) -> Option<u8> {
        let is_filler = |byte: &u8| matches!(byte, b',' | b':') || byte.is_ascii_whitespace();
        self.rest = &self.rest[self.rest.bytes().take_while(is_filler).count()..];
        self.rest.bytes().next()
    }
}
