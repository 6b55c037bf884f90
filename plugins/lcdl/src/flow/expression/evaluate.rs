//! What expressions see, and their values.

use std::borrow::Cow;
use std::cell::Cell;
use std::cmp::Ordering;

use serde_json::{Value, json};

use super::Template;
use super::syntax::{Expression, Key, Operator};
use crate::json::{canonical, type_name, weigh};

/// A loop can double a value each round, or wrap it once more.
const MAX_BYTES: usize = 16 << 20;
/// Leaves room to store the value in a record that a JSON parser reads back.
pub const MAX_DEPTH: usize = 100;

pub struct Scope {
    pub inputs: Value,
    /// By state name and by `as`.
    pub outputs: Value,
    pub last_output: Value,
    pub error: Value,
}

pub fn is_true(value: &Value) -> bool {
    !matches!(value, Value::Null | Value::Bool(false))
}

impl Scope {
    pub fn new(inputs: Value) -> Self {
        Self { inputs, outputs: json!({}), last_output: Value::Null, error: Value::Null }
    }

    pub fn evaluate(&self, template: &Template) -> Result<Value, String> {
        let value = self.fill(template, &Cell::new(MAX_BYTES))?;
        if weigh(&value).depth > MAX_DEPTH {
            return Err(format!("A value is nested more than {MAX_DEPTH} deep."));
        }
        Ok(value)
    }

    fn fill(&self, template: &Template, room: &Cell<usize>) -> Result<Value, String> {
        let fill = |part| self.fill(part, room);
        Ok(match template {
            Template::Literal(value) => value.clone(),
            Template::Whole(expression) => {
                let value = self.value_of(expression)?;
                room.set(
                    room.get()
                        .checked_sub(weigh(&value).bytes)
                        .ok_or("A value is larger than 16 MiB.")?,
                );
                value.into_owned()
            }
            Template::Text(parts) => {
                let text = |part| fill(part).map(crate::json::into_text);
                parts.iter().map(text).collect::<Result<String, _>>()?.into()
            }
            Template::Array(items) => items.iter().map(fill).collect::<Result<_, _>>()?,
            Template::Object(members) => members
                .iter()
                .map(|(key, member)| Ok((key, fill(member)?)))
                .collect::<Result<_, String>>()?,
        })
    }

    fn value_of<'a>(&'a self, expression: &'a Expression) -> Result<Cow<'a, Value>, String> {
        let holds = |expression| self.value_of(expression).map(|value| is_true(&value));
        let value = match expression {
            Expression::Literal(value) => return Ok(Cow::Borrowed(value)),
            Expression::Path(keys) => return Ok(Cow::Borrowed(self.find(keys))),
            Expression::Not(inner) => (!holds(inner)?).into(),
            Expression::Length(inner) => length(&*self.value_of(inner)?)?.into(),
            Expression::Binary(operator, left, right) => {
                let left = self.value_of(left)?;
                let order = || self.value_of(right).map(|right| compare(&left, &right));
                Value::from(match operator {
                    Operator::Default if left.is_null() => return self.value_of(right),
                    Operator::Default => return Ok(left),
                    Operator::Or => is_true(&left) || holds(right)?,
                    Operator::And => is_true(&left) && holds(right)?,
                    Operator::Equal => order()?.is_eq(),
                    Operator::Unequal => order()?.is_ne(),
                    Operator::AtMost => order()?.is_le(),
                    Operator::AtLeast => order()?.is_ge(),
                    Operator::Less => order()?.is_lt(),
                    Operator::Greater => order()?.is_gt(),
                })
            }
        };
        Ok(Cow::Owned(value))
    }

    fn find(&self, keys: &[Key]) -> &Value {
        let (root, keys) = match keys {
            [Key::Name(name), rest @ ..] if name == "inputs" => (&self.inputs, rest),
            [Key::Name(name), rest @ ..] if name == "outputs" => (&self.outputs, rest),
            [Key::Name(name), rest @ ..] if name == "last_output" => (&self.last_output, rest),
            [Key::Name(name), rest @ ..] if name == "error" => (&self.error, rest),
            _ => (&self.inputs, keys),
        };
        keys.iter().fold(root, |value, key| match *key {
            Key::Name(ref name) => &value[name],
            Key::Index(index) => {
                let from_start =
                    if index < 0 { index + crate::json::items(value).len() as i64 } else { index };
                usize::try_from(from_start).map_or(&Value::Null, |index| &value[index])
            }
        })
    }
}

fn length(value: &Value) -> Result<usize, String> {
    match value {
        Value::Null => Ok(0),
        Value::String(text) => Ok(text.chars().count()),
        Value::Array(items) => Ok(items.len()),
        Value::Object(members) => Ok(members.len()),
        _ => Err(format!("A {} has no length.", type_name(value))),
    }
}

/// Values of different types order as in jq, so a path that is still null is less than any number.
fn compare(a: &Value, b: &Value) -> Ordering {
    let rank = |value| {
        ["null", "boolean", "number", "string", "array"]
            .iter()
            .take_while(|name| **name != type_name(value))
            .count()
    };
    match (a, b) {
        (Value::String(a), Value::String(b)) => a.cmp(b),
        (Value::Number(a), Value::Number(b)) => match a.as_i128().zip(b.as_i128()) {
            Some((a, b)) => a.cmp(&b),
            None => a.as_f64().partial_cmp(&b.as_f64()).unwrap_or(Ordering::Equal),
        },
        _ => rank(a).cmp(&rank(b)).then_with(|| canonical(a).cmp(&canonical(b))),
    }
}
