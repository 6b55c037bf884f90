//! Argument types that keep the published schemas small and take earlier results unchanged.

use std::borrow::Cow;
use std::time::{Duration, Instant};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::Value;

use crate::contract::{DEFAULT_ATTEMPTS, MAX_ATTEMPTS};
use crate::error::{Error, Result};

/// The schema of a plain object, for an argument whose own would be long.
pub struct Object;

impl JsonSchema for Object {
    fn schema_name() -> Cow<'static, str> {
        "Object".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "object"})
    }
}

/// An earlier result or its id, as [`super::results::Results::resolve`] reads them.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct Earlier(pub Value);

impl JsonSchema for Earlier {
    fn schema_name() -> Cow<'static, str> {
        "Earlier".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [{"type": "string"}, {"type": "object"}]})
    }
}

/// The schema of an [`Earlier`] that may also be a list of them.
pub struct OneOrList;

impl JsonSchema for OneOrList {
    fn schema_name() -> Cow<'static, str> {
        "OneOrList".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let list = json_schema!({"type": "array", "items": Earlier::json_schema(generator)});
        json_schema!({"anyOf": [{"type": "string"}, {"type": "object"}, list]})
    }
}

/// Takes the field `key` of an earlier result if it has one, else all of it.
pub fn field_or_all(mut value: Value, key: &str) -> Value {
    value.get_mut(key).map(Value::take).unwrap_or(value)
}

pub fn max_attempts(given: Option<usize>) -> Result<usize> {
    match given.unwrap_or(DEFAULT_ATTEMPTS) {
        attempts @ 1..=MAX_ATTEMPTS => Ok(attempts),
        _ => {
            Err(Error::invalid_arguments(format!("max_attempts must be from 1 to {MAX_ATTEMPTS}.")))
        }
    }
}

/// Returns when to answer with `running`. Clients give up after 60 s and then call again, which
/// would start the work a second time.
pub fn deadline(wait_seconds: Option<f64>) -> Result<Instant> {
    const MOST: f64 = 50.0;
    let wait = Duration::try_from_secs_f64(wait_seconds.unwrap_or(MOST).min(MOST));
    Ok(Instant::now()
        + wait.map_err(|_| Error::invalid_arguments("wait_seconds must be from 0 to 50."))?)
}
