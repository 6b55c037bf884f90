//! `${ ... }` expressions in a flow's JSON. A flow is parsed before it runs, so text that comes
//! from inputs or replies is never evaluated.

mod evaluate;
mod syntax;

use serde_json::Value;

pub use evaluate::{MAX_DEPTH, Scope, is_true};

use self::syntax::Expression;
use crate::document::Problems;
use crate::json::child;

/// A JSON value whose strings may hold expressions.
pub enum Template {
    Literal(Value),
    /// A string that is one expression, whose value keeps its type.
    Whole(Expression),
    Text(Vec<Template>),
    Array(Vec<Template>),
    Object(Vec<(String, Template)>),
}

impl Template {
    pub fn parse(value: &Value, at: &str, problems: &mut Problems) -> Self {
        match value {
            Value::String(text) => Self::parse_text(text).unwrap_or_else(|fault| {
                problems.add(at, format!("bad expression: {fault}"));
                Self::Whole(Expression::Literal(Value::Null))
            }),
            Value::Array(items) => Self::Array(
                items
                    .iter()
                    .enumerate()
                    .map(|(n, item)| Self::parse(item, &child(at, n), problems))
                    .collect(),
            ),
            Value::Object(members) => {
                let parse = |(key, member): (&String, _)| {
                    (key.clone(), Self::parse(member, &child(at, key), problems))
                };
                Self::Object(members.iter().map(parse).collect())
            }
            _ => Self::Literal(value.clone()),
        }
    }

    fn parse_text(mut text: &str) -> Result<Self, String> {
        let is_bare = text.trim_start().starts_with("${");
        let mut parts = Vec::new();
        while let Some((before, rest)) = text.split_once("${") {
            let (expression, rest) = syntax::parse(rest)?;
            if is_bare && parts.is_empty() && rest.trim().is_empty() {
                return Ok(Self::Whole(expression));
            }
            parts.extend([Self::Literal(before.into()), Self::Whole(expression)]);
            text = rest;
        }
        if parts.is_empty() {
            return Ok(Self::Literal(text.into()));
        }
        parts.push(Self::Literal(text.into()));
        Ok(Self::Text(parts))
    }

    /// Returns the keys, if they are known before the flow runs.
    pub fn keys(&self) -> Option<Vec<String>> {
        let Self::Object(members) = self else { return None };
        Some(members.iter().map(|(key, _)| key.clone()).collect())
    }
}
