//! Edits a `[…]` list of several lines as text, since yaml-edit loses its comments or its commas.
//!
//! It knows only lists of names. The caller parses the result, and refuses any other meaning.

use std::ops::Range;

use crate::format::text::line_end;

pub struct FlowList {
    /// The whole file.
    source: String,
    /// Just after the opening bracket.
    start: usize,
}

impl FlowList {
    /// The first list at or after the offset `from`.
    pub fn new(source: String, from: usize) -> Self {
        let start = source[from..].find('[').map_or(source.len(), |at| from + at + 1);
        Self { source, start }
    }

    pub fn into_source(self) -> String {
        self.source
    }

    /// Makes `item` the one at position `at`, on a line of its own if its neighbour has one.
    pub fn insert(&mut self, at: usize, item: &str) {
        let Some(neighbour) = self.items().nth(at.saturating_sub(1)) else {
            return self.source.insert_str(self.start, item);
        };
        let line = self.own_line(&neighbour);
        let indent = line.as_ref().map(|line| &self.source[line.start..neighbour.start]);
        let gap = indent.map_or(" ".into(), |indent| [line_end(&self.source), indent].concat());
        match line {
            _ if at == 0 => self.source.insert_str(neighbour.start, &format!("{item},{gap}")),
            None => self.source.insert_str(neighbour.end, &format!(", {item}")),
            Some(line) if self.with_comma(&neighbour) != neighbour => {
                self.source.insert_str(line.end, &format!("{gap}{item},"));
            }
            Some(line) => {
                self.source.insert_str(line.end, &format!("{gap}{item}"));
                self.source.insert(neighbour.end, ',');
            }
        }
    }

    /// An item on a line of its own takes that line's comment with it.
    pub fn remove(&mut self, at: usize) {
        let Some(item) = self.items().nth(at) else { return };
        let span = match self.own_line(&item) {
            Some(line) => {
                let above = &self.source[..line.start - 1];
                above.strip_suffix('\r').unwrap_or(above).len()..line.end
            }
            None => {
                let span = self.with_comma(&item);
                let before = self.source[..span.start].trim_end_matches(' ');
                let after = self.source[span.end..].trim_start_matches(' ');
                match before.ends_with(',') {
                    true => before.len()..span.end,
                    false if after.starts_with('#') => span,
                    false => span.start..self.source.len() - after.len(),
                }
            }
        };
        self.source.replace_range(span, "");
    }

    fn items(&self) -> impl Iterator<Item = Range<usize>> {
        let mut rest = &self.source[self.start..];
        std::iter::from_fn(move || {
            loop {
                rest = rest.trim_start_matches([' ', '\t', '\r', '\n', ',']);
                let Some(comment) = rest.strip_prefix('#') else { break };
                rest = &comment[comment.find('\n')?..];
            }
            let start = self.source.len() - rest.len();
            let item = rest[..rest.find([',', ']', '#', '\n'])?].trim_end();
            rest = &rest[item.len()..];
            (!item.is_empty()).then(|| start..start + item.len())
        })
    }

    fn with_comma(&self, item: &Range<usize>) -> Range<usize> {
        let rest = self.source[item.end..].trim_start_matches(' ').strip_prefix(',');
        item.start..rest.map_or(item.end, |rest| self.source.len() - rest.len())
    }

    /// The item's line, less its line end, if that holds no more than it, a comma and a comment.
    fn own_line(&self, item: &Range<usize>) -> Option<Range<usize>> {
        let before = self.source[..item.start].trim_end_matches([' ', '\t']);
        let end = item.end + self.source[item.end..].find(['\r', '\n'])?;
        let after = self.source[self.with_comma(item).end..end].trim_start();
        (before.ends_with('\n') && (after.is_empty() || after.starts_with('#')))
            .then_some(before.len()..end)
    }
}
