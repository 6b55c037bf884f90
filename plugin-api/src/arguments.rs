//! Turns the JSON that a client sent into a typed value, forgiving what clients are known to do:
//! `"5"`, `"true"` or JSON text for a declared number, boolean, array or object; `5.0` for an
//! integer; `null` for an absent option.
//!
//! It works on the text, because a trip through `Value` would respell numbers.

use std::fmt;

use serde::de::{DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::Error;
use crate::schema::{is_required, properties};
use crate::text::did_you_mean;

/// What to do with a top-level member that the schema lacks.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Unknown {
    Refuse,
    Ignore,
}

/// What is wrong, naming the field.
pub(crate) struct Problem(String);

impl Problem {
    pub fn into_error(self, subject: &str, schema: &Map<String, Value>) -> Error {
        Error::arguments(self.message(subject, schema))
    }

    pub fn message(self, subject: &str, schema: &Map<String, Value>) -> String {
        let field = |name: &String| match is_required(schema, name) {
            true => format!("{name} (required)"),
            false => name.clone(),
        };
        let fields: Vec<_> =
            properties(schema).into_iter().flat_map(Map::keys).map(field).collect();
        let takes = if fields.is_empty() { "nothing".into() } else { fields.join(", ") };
        format!("Invalid {subject}: {}. It takes: {takes}.", self.0)
    }
}

pub(crate) fn parse<T: DeserializeOwned>(
    json: &str,
    schema: &Map<String, Value>,
    unknown: Unknown,
) -> Result<T, Problem> {
    let Ok(Members(members)) = serde_json::from_str(json) else {
        return Err(Problem("expected a JSON object".into()));
    };
    if unknown == Unknown::Refuse {
        refuse_unknown(&members, schema)?;
    }
    let coerced = coerce_members(&members, schema);
    let json = coerced.as_deref().unwrap_or(json);
    // Tracking the path costs time, so it is done only once something is known to be wrong.
    serde_json::from_str(json).or_else(|_| {
        serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(json))
            .map_err(|error| describe(&error))
    })
}

/// Applies the same forgiveness to arguments that are passed on as JSON.
pub fn coerce_arguments(json: &str, schema: &Map<String, Value>) -> String {
    let members = serde_json::from_str::<Members>(json).ok();
    members
        .and_then(|Members(members)| coerce_members(&members, schema))
        .unwrap_or_else(|| json.into())
}

fn refuse_unknown(members: &[Member], schema: &Map<String, Value>) -> Result<(), Problem> {
    let Some(known) = properties(schema) else { return Ok(()) };
    let takes_any = schema.get("additionalProperties").is_some_and(|extra| *extra != false);
    let Some((name, _)) = members.iter().find(|(name, _)| !takes_any && !known.contains_key(name))
    else {
        return Ok(());
    };
    let hint = did_you_mean(name, known.keys().map(String::as_str));
    Err(Problem(format!("unknown field `{name:.80}`{hint}")))
}

fn describe(error: &serde_path_to_error::Error<serde_json::Error>) -> Problem {
    let text = error.inner().to_string();
    // A position in text that the caller never saw would only mislead.
    let text = text.rsplit_once(" at line ").map_or(&*text, |(text, _)| text);
    // serde quotes the offending value whole, between the fault and what it expected.
    let text = match text.rsplit_once(", expected ") {
        Some((found, expected)) => format!("{found:.120}, expected {}", plain_words(expected)),
        None => format!("{text:.300}"),
    };
    match error.path().to_string() {
        path if path == "." => Problem(text),
        path => Problem(format!("`{path:.120}`: {text}")),
    }
}

/// Callers know JSON's types, not Rust's.
fn plain_words(expected: &str) -> &str {
    match expected {
        "u8" => "an integer from 0 to 255",
        "u16" => "an integer from 0 to 65535",
        "u32" | "u64" | "usize" => "an integer, 0 or more",
        "i32" | "i64" | "isize" => "an integer",
        "f32" | "f64" => "a number",
        "a sequence" => "an array",
        "a map" => "an object",
        _ if expected.starts_with("struct ") => "an object",
        _ => expected,
    }
}

/// Gives the coerced text, or `None` if `json` needs nothing.
fn coerce(json: &str, schema: &Value) -> Option<String> {
    let schema = schema.as_object()?;
    match (json.as_bytes().first()?, schema.get("type")?.as_str()?) {
        (_, "string") => None,
        (b'"', kind) => unquote(json, kind, schema),
        (b'{', "object") if properties(schema).is_some() || map_values(schema).is_some() => {
            coerce_members(&serde_json::from_str::<Members>(json).ok()?.0, schema)
        }
        (b'[', "array") => coerce_items(json, schema.get("items")?),
        (b'0'..=b'9' | b'-', "integer") => {
            let (whole, fraction) = json.split_once('.')?;
            fraction.bytes().all(|digit| digit == b'0').then(|| whole.into())
        }
        _ => None,
    }
}

fn unquote(json: &str, kind: &str, schema: &Map<String, Value>) -> Option<String> {
    let mut text: String = serde_json::from_str(json).ok()?;
    if kind == "boolean" {
        text.make_ascii_lowercase();
    }
    let inner = serde_json::from_str::<&RawValue>(&text).ok()?.get();
    let fits = matches!(
        (inner.as_bytes()[0], kind),
        (b'{', "object")
            | (b'[', "array")
            | (b't' | b'f', "boolean")
            | (b'0'..=b'9' | b'-', "integer" | "number")
    );
    fits.then(|| coerce(inner, &Value::Object(schema.clone())).unwrap_or_else(|| inner.into()))
}

fn coerce_items(json: &str, schema: &Value) -> Option<String> {
    if schema["type"] == "string" {
        return None;
    }
    let items: Vec<&RawValue> = serde_json::from_str(json).ok()?;
    let coerced: Vec<_> = items.iter().map(|item| coerce(item.get(), schema)).collect();
    coerced.iter().any(Option::is_some).then(|| {
        let texts =
            coerced.iter().zip(&items).map(|(new, old)| new.as_deref().unwrap_or(old.get()));
        format!("[{}]", texts.collect::<Vec<_>>().join(","))
    })
}

fn coerce_members(members: &[Member], schema: &Map<String, Value>) -> Option<String> {
    let declared = |name: &str| properties(schema)?.get(name);
    let absent = |(name, value): &Member| {
        value.get() == "null"
            && !is_required(schema, name)
            && declared(name).is_some_and(|field| !admits_null(field))
    };
    let coerce_member = |(name, value): &Member| {
        coerce(value.get(), declared(name).or_else(|| map_values(schema))?)
    };
    let coerced: Vec<_> = members.iter().map(coerce_member).collect();
    (coerced.iter().any(Option::is_some) || members.iter().any(absent)).then(|| {
        let kept = members.iter().zip(&coerced).filter(|(member, _)| !absent(member));
        let texts = kept.map(|((name, old), new)| {
            format!("{}:{}", Value::from(&**name), new.as_deref().unwrap_or(old.get()))
        });
        format!("{{{}}}", texts.collect::<Vec<_>>().join(","))
    })
}

/// The schema of a map's values.
fn map_values(schema: &Map<String, Value>) -> Option<&Value> {
    schema.get("additionalProperties").filter(|values| values.is_object())
}

/// Whether `null` is a value of its own here. A pack's schemas never say so; a server's may.
fn admits_null(schema: &Value) -> bool {
    let options = |keyword: &str| schema[keyword].as_array().into_iter().flatten();
    schema["type"] == "null"
        || schema["nullable"] == true
        || options("type").any(|kind| kind == "null")
        || options("anyOf").chain(options("oneOf")).any(admits_null)
}

type Member<'a> = (String, &'a RawValue);

/// An object's members in order, duplicates kept, values unparsed.
struct Members<'a>(Vec<Member<'a>>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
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
