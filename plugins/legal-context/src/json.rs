//! JSON as it was written. `serde_json::Value` respells some numbers and keeps only the last of
//! two equal keys; neither will do for a document that is about to be signed or trusted.

use std::borrow::Cow;
use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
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
}

impl<'a> Json<'a> {
    pub fn parse(text: &'a str) -> Result<Self, JsonError> {
        Self::from_raw(serde_json::from_str(text)?)
    }

    pub fn from_raw(raw: &'a RawValue) -> Result<Self, JsonError> {
        if raw.get().len() > MAX_BYTES {
            return Err(JsonError::TooLarge);
        }
        Self::open(raw, MAX_DEPTH)
    }

    /// serde shows a number's own text only through `RawValue`, so each level is read as raw
    /// children in turn. The depth limit bounds how often a byte is passed over.
    fn open(raw: &'a RawValue, levels_left: usize) -> Result<Self, JsonError> {
        let text = raw.get();
        let child = |raw| Self::open(raw, levels_left - 1);
        Ok(match text.as_bytes()[0] {
            b'{' | b'[' if levels_left == 0 => return Err(JsonError::TooDeep),
            b'{' => {
                let RawMembers(members) = serde_json::from_str(text)?;
                let members = members.into_iter().map(|(Text(key), raw)| Ok((key, child(raw)?)));
                Self::Object(Object(members.collect::<Result<_, JsonError>>()?))
            }
            b'[' => {
                let items: Vec<&RawValue> = serde_json::from_str(text)?;
                Self::Array(items.into_iter().map(child).collect::<Result<_, _>>()?)
            }
            b'"' => {
                serde_json::from_str(text).map_or(Self::Literal(raw), |Text(s)| Self::String(s))
            }
            _ => Self::Literal(raw),
        })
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

/// A string that is copied only if it has escapes.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

struct RawMembers<'a>(Vec<(Text<'a>, &'a RawValue)>);

impl<'de> Deserialize<'de> for RawMembers<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for RawMembers<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
