//! Measures results, and fits lists into a budget of bytes.

use std::io;

use serde::Serialize;

/// A size that clients show to a model whole. Give longer results in pages.
pub const MAX_RESULT_BYTES: usize = 25_000;

/// Counts the bytes of `value` as compact JSON, without building the text.
pub fn json_size(value: &impl Serialize) -> usize {
    let mut counter = Counter { bytes: 0, indent: 0 };
    serde_json::to_writer(&mut counter, value).map_or(usize::MAX, |()| counter.bytes)
}

/// Counts the bytes that `item` adds to a list in indented JSON, where the item stands `depth`
/// levels deep. Its comma and line end count too.
pub fn pretty_json_size(item: &impl Serialize, depth: usize) -> usize {
    let indent = 2 * depth;
    let mut counter = Counter { bytes: indent + ",\n".len(), indent };
    serde_json::to_writer_pretty(&mut counter, item).map_or(usize::MAX, |()| counter.bytes)
}

struct Counter {
    bytes: usize,
    /// What each line after the first adds.
    indent: usize,
}

impl io::Write for Counter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes += bytes.len();
        if self.indent > 0 {
            self.bytes += self.indent * bytes.iter().filter(|&&byte| byte == b'\n').count();
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Takes one page: the items whose sizes fit in `budget`. The first is always taken, so that
/// paging advances.
///
/// ```
/// use packhost_plugin_api::text::{json_size, take_fitting};
///
/// let (names, offset) = (["ada", "grace", "edsger"], 1);
/// let page = take_fitting(names.iter().skip(offset), 10, |name| json_size(name) + 1);
/// assert_eq!(page, [&"grace"]);
/// ```
pub fn take_fitting<T>(
    items: impl IntoIterator<Item = T>,
    budget: usize,
    mut size: impl FnMut(&T) -> usize,
) -> Vec<T> {
    let (mut taken, mut used) = (Vec::new(), 0_usize);
    for item in items {
        used = used.saturating_add(size(&item));
        if used > budget && !taken.is_empty() {
            break;
        }
        taken.push(item);
    }
    taken
}

/// Finds the largest count in `low..=high` that `fits`, or else `low`, by halving the range.
pub fn largest_fitting(
    mut low: usize,
    mut high: usize,
    mut fits: impl FnMut(usize) -> bool,
) -> usize {
    if high <= low || fits(high) {
        return high;
    }
    while high - low > 1 {
        let middle = low.midpoint(high);
        if fits(middle) {
            low = middle;
        } else {
            high = middle;
        }
    }
    low
}
