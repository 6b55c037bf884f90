//! Argument types that keep the published schemas small and take earlier results unchanged.

use std::borrow::Cow;
use std::time::{Duration, Instant};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::contract::{DEFAULT_ATTEMPTS, MAX_ATTEMPTS};
use crate::error::{Error, Result};

/// Any JSON value, published as a plain object.
#[derive(Debug, Default, Deserialize)]
#[serde(transparent)]
pub struct Object(pub Value);

impl JsonSchema for Object {
    fn schema_name() -> Cow<'static, str> {
        "Object".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "object"})
    }
}

/// Takes a tool's whole answer, `{ok, data}`, for its data.
fn unwrapped(mut value: Value) -> Value {
    let is_envelope = value["ok"] == true
        && value.get("data").is_some()
        && value.as_object().is_some_and(|all| all.len() == 2);
    if is_envelope { value["data"].take() } else { value }
}

/// Takes the field `key` of an earlier result if it has one, else all of it.
pub fn field_or_all(value: Value, key: &str) -> Value {
    let mut value = unwrapped(value);
    value.get_mut(key).map(Value::take).unwrap_or(value)
}

/// An earlier tool's data, alone or in its envelope.
pub struct Earlier<T>(pub T);

impl<'de, T: DeserializeOwned> Deserialize<'de> for Earlier<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        serde_json::from_value(unwrapped(Value::deserialize(deserializer)?))
            .map(Self)
            .map_err(D::Error::custom)
    }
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
