//! Errors as agents see them: a code, the cause and a way forward.

use serde::Serialize;
use serde_json::{Map, Value};

#[derive(Clone, Debug, Serialize)]
pub struct Failure {
    pub code: &'static str,
    pub message: String,
    pub hint: String,
    #[serde(flatten)]
    pub extra: Box<Map<String, Value>>,
}

impl Failure {
    pub fn new(code: &'static str, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { code, message: message.into(), hint: hint.into(), extra: Box::default() }
    }

    pub fn unresolved(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new("resolve_failed", message, hint)
    }

    /// Tells whether the library is certainly not in the environment.
    pub fn is_not_installed(&self) -> bool {
        self.extra.get("installed") == Some(&Value::Bool(false))
    }

    pub fn arguments(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new("invalid_arguments", message, hint)
    }

    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.extra.insert(key.into(), value.into());
        self
    }
}
