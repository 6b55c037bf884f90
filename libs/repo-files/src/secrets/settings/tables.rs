//! Finds the cells that a key heads in a table, in Markdown or as comma-separated values.

use std::ops::Range;

use crate::secrets::{line_end, window};

/// A key stands no further than this from the start of its row, which keeps the time linear.
const REACH: usize = 512;
/// What may stand around a cell's text.
const PADDING: [char; 5] = [' ', '`', '*', '"', '\u{feff}'];

pub(super) enum Cells {
    /// Those below a key in the header.
    Column(Vec<Range<usize>>),
    /// Those after a key in any other row. Most only describe it.
    Row(Vec<Range<usize>>),
}

/// Returns `None` unless the key ends a cell. `separator` is `|` for Markdown.
pub(super) fn headed_by(text: &str, key: &Range<usize>, separator: char) -> Option<Cells> {
    let after = window(text, key.end, REACH).trim_start_matches(PADDING);
    after.starts_with([separator, '\r', '\n']).then_some(())?;
    let from = text.floor_char_boundary(key.start.saturating_sub(REACH));
    let start = text[from..key.start].rfind('\n').map(|end| from + end + 1);
    let start = start.or((from == 0).then_some(0))?;
    let column = text[start..key.start].matches(separator).count();
    let is_markdown = separator == '|';
    if is_markdown && column == 0 && !after.starts_with('|') {
        return None;
    }
    let rest_of_row = key.end..line_end(text, key.end);
    let mut rows =
        text[rest_of_row.end..].split_inclusive('\n').scan(rest_of_row.end, |at, row| {
            *at += row.len();
            Some(*at - row.len()..*at)
        });
    rows.next();
    let is_rule = |row: &Range<usize>| {
        let row = &text[row.clone()];
        row.contains('-') && row.trim_matches(['|', '-', ':', ' ', '\r', '\n']).is_empty()
    };
    let is_header =
        if is_markdown { rows.next().is_some_and(|row| is_rule(&row)) } else { start == 0 };
    if is_header {
        let body = rows.take_while(|row| text[row.clone()].contains(separator) && !is_rule(row));
        Some(Cells::Column(
            body.filter_map(|row| cells(text, row, separator).nth(column)).collect(),
        ))
    } else {
        // Code has bars too, but its lines do not both start and end with one.
        let row = text[start..rest_of_row.end].trim();
        let is_row = !is_markdown || row.starts_with('|') && row.ends_with('|');
        is_row.then(|| Cells::Row(cells(text, rest_of_row, separator).skip(1).collect()))
    }
}

fn cells(text: &str, row: Range<usize>, separator: char) -> impl Iterator<Item = Range<usize>> {
    text[row.clone()].trim_end().split(separator).scan(row.start, |at, cell| {
        let start = *at + cell.len() - cell.trim_start_matches(PADDING).len();
        *at += cell.len() + 1;
        Some(start..start + cell.trim_matches(PADDING).len())
    })
}
