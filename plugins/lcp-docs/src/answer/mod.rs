//! Shapes answers, and keeps each within the byte cap.

mod batch;
mod entry;
mod page;
mod reading;

pub use batch::share;
pub use entry::Entry;
use packhost_plugin_api::text::{clip_bytes, json_size, take_fitting};
pub use page::{Part, page};
use serde_json::Value;

/// Takes rows while they fit in `budget` bytes, and always the first, so that paging advances.
pub fn take_rows(rows: impl Iterator<Item = Value>, budget: usize) -> Vec<Value> {
    take_fitting(rows, budget, |row| json_size(row) + 1)
}

/// The last resort for an answer that is still too large, as under a tiny cap: it halves the
/// longest prose or list of names until the whole fits.
pub fn squeeze(answer: &mut Value, cap: usize) {
    fn longest<'a>(value: &'a mut Value, key: &str, best: &mut Option<(usize, &'a mut Value)>) {
        let is_exact = matches!(key, "id" | "import" | "code" | "text");
        let weight = match &*value {
            Value::String(text) if text.len() > 16 => {
                if is_exact {
                    1
                } else {
                    text.len()
                }
            }
            Value::Array(items) if items.first().is_some_and(Value::is_string) => json_size(items),
            _ => 0,
        };
        if weight > 0 {
            if best.as_ref().is_none_or(|(heaviest, _)| weight > *heaviest) {
                *best = Some((weight, value));
            }
            return;
        }
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| longest(item, key, best)),
            Value::Object(members) => {
                members.iter_mut().for_each(|(key, member)| longest(member, key, best))
            }
            _ => {}
        }
    }
    while json_size(answer) > cap {
        let mut best = None;
        longest(answer, "", &mut best);
        match best {
            Some((_, Value::String(text))) => *text = clip_bytes(text, text.len() * 3 / 4),
            Some((_, Value::Array(items))) => items.truncate(items.len() / 2),
            _ => return,
        }
    }
}
