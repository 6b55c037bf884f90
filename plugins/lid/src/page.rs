//! Keeps answers within a size that a model can take in.

use std::ops::Range;

use packhost_plugin_api::text::{MAX_RESULT_BYTES, pretty_json_size, take_fitting};
use serde::Serialize;

/// Leaves room for the rest of a result, and for the note on what is left.
pub const PAGE_BYTES: usize = MAX_RESULT_BYTES - 2000;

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
    /// Makes the items of a page out of `total`, given each one's position and size. The `taken`
    /// bytes of what stands beside the list count too.
    pub fn cut_by<T>(
        self,
        total: usize,
        taken: usize,
        item: impl FnMut(usize) -> T,
        size: impl Fn(&T) -> usize,
    ) -> Page<T> {
        let start = self.offset.unwrap_or(0).min(total);
        let rest = (start..total).map(item);
        let items = match self.limit {
            Some(limit) => rest.take(limit).collect(),
            None => take_fitting(rest, PAGE_BYTES.saturating_sub(taken), size),
        };
        Page { range: start..start + items.len(), items, total }
    }

    /// A page of a list that stands at `depth` in the result.
    pub fn cut<T: Serialize>(
        self,
        total: usize,
        depth: usize,
        item: impl FnMut(usize) -> T,
    ) -> Page<T> {
        self.cut_by(total, 0, item, |item| pretty_json_size(item, depth))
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
