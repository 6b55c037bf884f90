//! Checks a value's shape against a portable schema: types, members, items and `enum`.
//!
//! That is all that Rust types put in one. A full validator would add minutes to the first build
//! of every pack.

use serde_json::Value;

use super::keywords::{Object, list, properties, required};

/// Each place where `value`, which is at `path`, does not fit.
pub fn violations(value: &Value, schema: &Object, path: &str) -> Vec<String> {
    let within = |value: &Value, schema: &Value, path: &str| match schema {
        Value::Object(schema) => violations(value, schema, path),
        Value::Bool(false) => vec![format!("{path} is not allowed")],
        _ => Vec::new(),
    };
    if let Some(kind) = schema.get("type").and_then(Value::as_str) {
        if !has_type(value, kind) {
            return vec![format!("{path} must be of type {kind}")];
        }
    }
    let options = list(schema, "enum");
    if !options.is_empty() && !options.contains(value) {
        return vec![format!("{path} must be one of {}", Value::from(options))];
    }
    let variants = list(schema, "anyOf");
    if !variants.is_empty() && variants.iter().all(|one| !within(value, one, path).is_empty()) {
        return vec![format!("{path} fits none of its alternatives")];
    }
    let mut found = Vec::new();
    if let Value::Object(members) = value {
        let missing = required(schema).filter(|name| !members.contains_key(*name));
        found.extend(missing.map(|name| format!("{path}.{name} is missing")));
        for (name, member) in members {
            let declared = properties(schema).and_then(|known| known.get(name));
            if let Some(schema) = declared.or(schema.get("additionalProperties")) {
                found.extend(within(member, schema, &format!("{path}.{name}")));
            }
        }
    }
    if let (Value::Array(items), Some(schema)) = (value, schema.get("items")) {
        for (index, item) in items.iter().enumerate() {
            found.extend(within(item, schema, &format!("{path}[{index}]")));
        }
    }
    found
}

fn has_type(value: &Value, kind: &str) -> bool {
    match value {
        Value::Null => kind == "null",
        Value::Bool(_) => kind == "boolean",
        Value::Number(number) => {
            kind == "number"
                || kind == "integer" && number.as_f64().is_some_and(|number| number.fract() == 0.0)
        }
        Value::String(_) => kind == "string",
        Value::Array(_) => kind == "array",
        Value::Object(_) => kind == "object",
    }
}
