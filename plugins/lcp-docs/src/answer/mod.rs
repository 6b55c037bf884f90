//! Shapes answers, and keeps each within the byte cap.

mod entry;
mod page;

pub use entry::Entry;
pub use page::{Part, page};
use serde::Serialize;
use serde_json::Value;

/// Counts the bytes of a value as compact JSON.
pub fn size(value: &impl Serialize) -> usize {
    struct Counter(usize);
    impl std::io::Write for Counter {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0 += bytes.len();
            Ok(bytes.len())
        }
        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let mut counter = Counter(0);
    serde_json::to_writer(&mut counter, value).map_or(usize::MAX, |()| counter.0)
}

/// Finds the largest count in `low..=high` that `fits`, or else `low`.
pub fn largest(mut low: usize, mut high: usize, mut fits: impl FnMut(usize) -> bool) -> usize {
    if high <= low || fits(high) {
        return high;
    }
    while high - low > 1 {
        let middle = low.midpoint(high);
        *(if fits(middle) { &mut low } else { &mut high }) = middle;
    }
    low
}

/// Takes items while they fit in `budget` bytes, and always the first, so that paging advances.
pub fn take_fitting(items: impl Iterator<Item = Value>, mut budget: usize) -> Vec<Value> {
    let mut taken = Vec::new();
    for item in items {
        let needed = size(&item) + 1;
        if needed > budget && !taken.is_empty() {
            break;
        }
        budget = budget.saturating_sub(needed);
        taken.push(item);
    }
    taken
}

/// Cuts text to at most `bytes`, marking the cut.
pub fn clip(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        text.into()
    } else {
        format!("{}…", &text[..text.floor_char_boundary(bytes.saturating_sub(3))])
    }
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
            Value::Array(items) if items.first().is_some_and(Value::is_string) => size(items),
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
    while size(answer) > cap {
        let mut best = None;
        longest(answer, "", &mut best);
        match best {
            Some((_, Value::String(text))) => *text = clip(text, text.len() * 3 / 4),
            Some((_, Value::Array(items))) => items.truncate(items.len() / 2),
            _ => return,
        }
    }
}
