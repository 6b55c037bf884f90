//! Short, exact answers about code: where a `name` is defined and used, a file's `outline`, and
//! the best `places` for some words.
//!
//! The index says which files to open, and only those are parsed.

mod callees;
mod census;
mod entry;
mod name;
mod outline;
mod places;
mod usages;

use serde::Serialize;

pub use census::Recent;
pub use name::Search;
pub use outline::of_file;
pub use places::for_words;
pub use usages::Only;

/// The part of each list that is asked for.
#[derive(Clone, Copy)]
pub struct Page {
    pub offset: usize,
    pub limit: usize,
}

impl Page {
    fn of<T>(self, all: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
        all.into_iter().skip(self.offset).take(self.limit)
    }

    /// Returns where the next page starts, if the longest list has more.
    fn next(self, total: usize) -> Option<usize> {
        Some(self.offset.saturating_add(self.limit)).filter(|next| *next < total)
    }

    /// Heads a list: "3 references:" or "References 11-20 of 31:".
    fn heading(self, noun: &str, shown: usize, total: usize) -> String {
        match (shown, total) {
            (_, 0) => format!("No {noun}s."),
            (1, 1) => format!("1 {noun}:"),
            (0, _) => format!("{total} {noun}s, none on this page."),
            _ if shown == total => format!("{total} {noun}s:"),
            _ => format!("{total} {noun}s, showing {}-{}:", self.offset + 1, self.offset + shown),
        }
    }
}

#[derive(Serialize)]
#[serde(untagged)]
enum List {
    Name(usages::Answer),
    Outline(outline::Answer),
    Places(places::Answer),
}

#[derive(Serialize)]
pub struct Found {
    #[serde(flatten)]
    list: List,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<usize>,
    /// What the answer may lack, and why.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
    #[serde(skip)]
    page: Page,
}

impl Found {
    pub fn reading(&self) -> String {
        let mut lines = match &self.list {
            List::Name(answer) => answer.reading(self.page),
            List::Outline(answer) => answer.reading(self.page),
            List::Places(answer) => answer.reading(self.page),
        };
        lines.extend(self.next_offset.map(|offset| format!("More: offset {offset}.")));
        lines.extend(self.notes.iter().cloned());
        lines.join("\n")
    }
}
