//! Small tools for JSON values and pointers.

use std::cmp::Ordering;

use packhost_plugin_api::text::clip;
use serde_json::Value;

/// How much of a value a message quotes.
const QUOTED_CHARS: usize = 120;

/// Extends a pointer by one key or index, escaped as RFC 6901 says.
pub fn child(pointer: &str, key: impl ToString) -> String {
    format!("{pointer}/{}", key.to_string().replace('~', "~0").replace('/', "~1"))
}

/// Returns the last key of a pointer, unescaped.
pub fn last_key(pointer: &str) -> String {
    unescape(pointer.rsplit('/').next().unwrap_or_default())
}

fn unescape(key: &str) -> String {
    key.replace("~1", "/").replace("~0", "~")
}

/// Finds each value that `pattern` names below `value`, whose own pointer is `at`. A `*` in the
/// pattern is every member.
pub fn select<'a>(value: &'a Value, at: &str, pattern: &str) -> Vec<(String, &'a Value)> {
    let mut found = vec![(at.to_owned(), value)];
    for key in pattern.split('/').skip(1) {
        let step = format!("/{key}");
        let mut next = Vec::new();
        for (at, value) in found {
            match value {
                Value::Array(items) if key == "*" => {
                    next.extend(
                        items.iter().enumerate().map(|(n, item)| (format!("{at}/{n}"), item)),
                    );
                }
                Value::Object(members) if key == "*" => {
                    next.extend(members.iter().map(|(name, member)| (child(&at, name), member)));
                }
                _ => next.extend(value.pointer(&step).map(|member| (at + &step, member))),
            }
        }
        found = next;
    }
    found
}

/// Orders pointers as a reader would, with `/2` before `/10`.
pub fn pointer_order(a: &str, b: &str) -> Ordering {
    fn keys(pointer: &str) -> impl Iterator<Item = (Option<u64>, &str)> {
        pointer.split('/').map(|key| (key.parse().ok(), key))
    }
    keys(a).cmp(keys(b))
}

/// Spells a value so that equal values are spelt alike, whatever their key order or number form.
pub fn canonical(value: &Value) -> String {
    match value {
        Value::Number(number) if number.as_str().contains(['.', 'e', 'E']) => {
            number.as_f64().map_or_else(|| number.to_string(), |float| (float + 0.0).to_string())
        }
        Value::Array(items) => {
            format!("[{}]", items.iter().map(canonical).collect::<Vec<_>>().join(","))
        }
        Value::Object(members) => {
            let spell = |(name, member)| format!("{name:?}:{}", canonical(member));
            let mut members: Vec<_> = members.iter().map(spell).collect();
            members.sort_unstable();
            format!("{{{}}}", members.join(","))
        }
        _ => value.to_string(),
    }
}

/// Returns a small value as it is, and the start of a large one as text.
pub fn sample(value: &Value) -> Value {
    match value {
        Value::String(text) => clip(text, QUOTED_CHARS).into(),
        _ if weigh(value).bytes <= 2 * QUOTED_CHARS => value.clone(),
        _ => quote(value).into(),
    }
}

/// Writes a value for a message: as JSON on one line, cut if it is long.
pub fn quote(value: &Value) -> String {
    match value {
        Value::String(text) => quote_text(text),
        _ => {
            // A full buffer stops the writer, so a huge value costs no more than a small one.
            let mut buffer = [0; 4 * QUOTED_CHARS + 4];
            let mut cursor = std::io::Cursor::new(&mut buffer[..]);
            let _ = serde_json::to_writer(&mut cursor, value);
            let written = cursor.position() as usize;
            clip(&String::from_utf8_lossy(&buffer[..written]), QUOTED_CHARS)
        }
    }
}

pub fn quote_text(text: &str) -> String {
    Value::from(clip(text, QUOTED_CHARS)).to_string()
}

/// Names a value's type as JSON Schema does.
pub fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// Returns the items of an array, and none for any other value.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Returns the strings in an array.
pub fn strings(value: &Value) -> impl Iterator<Item = &str> {
    items(value).iter().filter_map(Value::as_str)
}

pub struct Weight {
    /// About its length as compact JSON.
    pub bytes: usize,
    pub depth: usize,
    /// It and all the values in it.
    pub values: usize,
    /// About the length of the longest pointer into it.
    pub pointer_bytes: usize,
}

pub fn weigh(value: &Value) -> Weight {
    let add = |total: Weight, (key, member): (usize, &Value)| {
        let member = weigh(member);
        Weight {
            bytes: total.bytes + key + member.bytes + 1,
            depth: total.depth.max(member.depth + 1),
            values: total.values + member.values,
            pointer_bytes: total.pointer_bytes.max(key + member.pointer_bytes),
        }
    };
    let empty = Weight { bytes: 2, depth: 1, values: 1, pointer_bytes: 0 };
    let scalar = |bytes| Weight { bytes, depth: 0, values: 1, pointer_bytes: 0 };
    match value {
        Value::Array(items) => items.iter().map(|item| (0, item)).fold(empty, add),
        Value::Object(members) => {
            members.iter().map(|(key, member)| (key.len() + 3, member)).fold(empty, add)
        }
        Value::String(text) => scalar(text.len() + 2),
        Value::Number(number) => scalar(number.as_str().len()),
        _ => scalar(5),
    }
}

/// Returns a string as it is, and any other value as compact JSON.
pub fn into_text(value: Value) -> String {
    match value {
        Value::String(text) => text,
        other => other.to_string(),
    }
}

/// Reads a whole number of 0 or more, which some writers spell as `3.0`.
pub fn whole(value: &Value) -> Option<u64> {
    value
        .as_f64()
        .filter(|number| *number >= 0.0 && number.fract() == 0.0)
        .map(|number| number as u64)
}
