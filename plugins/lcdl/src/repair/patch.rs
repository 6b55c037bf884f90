//! The fixes that invent nothing, as an RFC 6902 patch against the output.

use rustc_hash::FxHashSet;
use serde::Serialize;
use serde_json::{Number, Value};

use crate::json::{child, items, last_key};
use crate::verification::{Violation, differs_in_case, rule};

#[derive(Debug, Serialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum Operation {
    Replace { path: String, value: Value },
    Move { from: String, path: String },
    Remove { path: String },
}

impl Operation {
    /// Returns the fix for one violation, if there is one beyond doubt.
    pub(super) fn fixing(violation: &Violation) -> Option<Self> {
        let path = violation
            .pointer
            .strip_prefix("/output")
            .filter(|path| path.starts_with('/'))?
            .to_owned();
        let values = violation.expected.as_ref().zip(violation.actual.as_ref());
        let value = match (violation.keyword(), values) {
            ("additionalProperties" | "unevaluatedProperties" | rule::FORBIDDEN_KEY, _) => {
                return Some(match &violation.rename_to {
                    Some(key) => Self::Move { path: child(parent(&path), key), from: path },
                    None => Self::Remove { path },
                });
            }
            ("type", Some((expected, actual))) => unquoted(actual.as_str()?, expected.as_str()?)?,
            ("const", Some((expected, actual))) => respelt(actual, std::slice::from_ref(expected))?,
            ("enum" | rule::MEMBER_OF, Some((options, actual))) => respelt(actual, items(options))?,
            _ => return None,
        };
        Some(Self::Replace { path, value })
    }

    pub fn apply(&self, output: &mut Value) -> Option<()> {
        let mut take = |path: &str| {
            output.pointer_mut(parent(path))?.as_object_mut()?.shift_remove(&last_key(path))
        };
        match self {
            Self::Replace { path, value } => *output.pointer_mut(path)? = value.clone(),
            Self::Remove { path } => drop(take(path)?),
            Self::Move { from, path } => {
                let value = take(from)?;
                output.pointer_mut(parent(path))?.as_object_mut()?.insert(last_key(path), value);
            }
        }
        Some(())
    }
}

/// Deeper places come first and none is touched twice, so that every operation finds its target.
pub(super) fn for_violations(violations: &[Violation]) -> Vec<Operation> {
    let mut violations: Vec<_> = violations.iter().collect();
    violations.sort_by_key(|violation| std::cmp::Reverse(violation.pointer.matches('/').count()));
    let mut touched = FxHashSet::default();
    let is_first = |operation: &Operation| match operation {
        Operation::Replace { path, .. } | Operation::Remove { path } => {
            touched.insert(path.clone())
        }
        Operation::Move { from, path } => {
            touched.insert(from.clone()) && touched.insert(path.clone())
        }
    };
    violations.into_iter().filter_map(Operation::fixing).filter(is_first).collect()
}

fn parent(pointer: &str) -> &str {
    pointer.rsplit_once('/').unwrap_or_default().0
}

fn unquoted(text: &str, types: &str) -> Option<Value> {
    let text = text.trim();
    types.split(" or ").find_map(|wanted| match wanted {
        "boolean" => text.to_lowercase().parse::<bool>().ok().map(Value::from),
        "number" => text.parse::<Number>().ok().map(Value::from),
        "integer" if !text.contains(['.', 'e', 'E']) => {
            text.parse::<Number>().ok().map(Value::from)
        }
        _ => None,
    })
}

/// Returns the only option that `actual` is another spelling of.
fn respelt(actual: &Value, options: &[Value]) -> Option<Value> {
    let is_quoted = |option: &Value| {
        (option.is_number() || option.is_boolean()) && actual.as_str() == Some(&option.to_string())
    };
    let mut alike =
        options.iter().filter(|option| differs_in_case(option, actual) || is_quoted(option));
    alike.next().filter(|option| *option != actual && alike.next().is_none()).cloned()
}
