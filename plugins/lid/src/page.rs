//! Keeps answers within a size that a model can take in.

use std::ops::Range;

use serde::Serialize;

/// With the rest of a result and the note on what is left, this stays under 25,000 bytes.
pub const PAGE_BYTES: usize = 23_000;

/// The bytes that an item takes in indented JSON, at this depth.
pub fn listed_size(item: &impl Serialize, depth: usize) -> usize {
    let json = serde_json::to_vec_pretty(item).unwrap_or_default();
    let lines = memchr::memchr_iter(b'\n', &json).count() + 1;
    json.len() + lines * 2 * depth + ",\n".len()
}

/// Which part of a list is asked for. With no `limit`, as much as fits.
#[derive(Clone, Copy, Default)]
pub struct Window {
    pub limit: Option<usize>,
    pub offset: Option<usize>,
}

pub struct Page<T> {
    pub items: Vec<T>,
    pub range: Range<usize>,
    total: usize,
}

impl Window {
    /// Makes the items of a page out of `total`, given each one's position and size.
    pub fn cut_by<T>(
        self,
        total: usize,
        mut item: impl FnMut(usize) -> T,
        size: impl Fn(&T) -> usize,
    ) -> Page<T> {
        let start = self.offset.unwrap_or(0).min(total);
        let (mut items, mut bytes) = (Vec::new(), 0);
        for at in (start..total).take(self.limit.unwrap_or(usize::MAX)) {
            let item = item(at);
            bytes += if self.limit.is_none() { size(&item) } else { 0 };
            if bytes > PAGE_BYTES && !items.is_empty() {
                break;
            }
            items.push(item);
        }
        Page { range: start..start + items.len(), items, total }
    }

    /// A page of a list that stands at `depth` in the result.
    pub fn cut<T: Serialize>(
        self,
        total: usize,
        depth: usize,
        item: impl FnMut(usize) -> T,
    ) -> Page<T> {
        self.cut_by(total, item, |item| listed_size(item, depth))
    }
}

impl<T> Page<T> {
    /// How much is left and how to get it, if anything is.
    pub fn note(&self, noun: &str) -> Option<String> {
        let (Range { start, end }, total) = (&self.range, self.total);
        if end < &total {
            let (shown, left) = (end - start, total - end);
            Some(format!(
                "Showing {shown} of {total} {noun}; {left} more follow. Call again with offset: {end}."
            ))
        } else {
            (total > 0 && *start == total)
                .then(|| format!("There are only {total} {noun}. Give a smaller offset."))
        }
    }
}
