//! Examples of a tool's use.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// One call of a tool. `packhost call TOOL --help` shows it, and
/// [`Harness::assert_examples`](crate::Harness::assert_examples) runs it, so it cannot go stale.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Example {
    /// What the call does.
    pub description: String,
    /// The arguments, as an object.
    pub arguments: Value,
    /// What the result must hold.
    pub result: Option<Value>,
}

impl Example {
    /// A call that must succeed.
    pub fn new(description: &str, arguments: Value) -> Self {
        Self { description: description.into(), arguments, result: None }
    }

    /// States the result. An object need name only the members that matter.
    pub fn gives(mut self, result: impl Into<Value>) -> Self {
        self.result = Some(result.into());
        self
    }

    /// Whether `actual` holds all that the example states.
    pub(crate) fn admits(&self, actual: &Value) -> bool {
        self.result.as_ref().is_none_or(|expected| holds(actual, expected))
    }
}

fn holds(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::Object(actual), Value::Object(expected)) => expected
            .iter()
            .all(|(name, expected)| actual.get(name).is_some_and(|actual| holds(actual, expected))),
        (Value::Array(actual), Value::Array(expected)) => {
            actual.len() == expected.len() && actual.iter().zip(expected).all(|(a, e)| holds(a, e))
        }
        _ => actual == expected,
    }
}
