//! Specs as the rows of a table.
//!
//! Tables also list specs beside their tests, or explain the markers. One defines specs only if a
//! column holds requirements, which its words or its header show.

use super::head::{Head, boxed, split_marker, stated_status};
use super::unread::{self, Unread};
use super::wrapping::Text;
use super::{Form, MODALS, Marker, Place, Spec, Status};
use crate::format::id;
use crate::format::text::{Line, has_word};

/// Each column is weighed over all rows. The rows of a wider table are reported as unread.
const MAX_COLUMNS: usize = 64;
const REQUIREMENT_HEADERS: [&str; 6] =
    ["criteria", "ears", "requirement", "spec", "specification", "statement"];
/// These head requirements only in a table that also has markers.
const TEXT_HEADERS: [&str; 4] = ["behavior", "behaviour", "description", "text"];
const STATUS_HEADERS: [&str; 4] = ["done", "implemented", "state", "status"];

#[derive(Default)]
pub(super) struct Table {
    pub specs: Vec<Spec>,
    pub unread: Vec<Unread>,
    pub lines: usize,
}

/// A row that is about one ID.
struct Row<'a> {
    line: &'a Line<'a>,
    cells: Vec<&'a str>,
    id_column: usize,
    head: Head<'a>,
}

/// Reads the table whose header is the first line, if it is one.
pub(super) fn read(lines: &[Line]) -> Option<Table> {
    let [header, delimiter, body @ ..] = lines else { return None };
    let is_delimiter = delimiter.text.bytes().all(|byte| b"|-: \t".contains(&byte))
        && ['|', '-'].iter().all(|&mark| delimiter.text.contains(mark));
    if !is_delimiter || !header.text.contains('|') {
        return None;
    }
    let headers = cells(header.text, None);
    if headers.len() > MAX_COLUMNS {
        return None;
    }
    let body = &body[..body.iter().take_while(|line| line.text.contains('|')).count()];
    let mut table = Table { lines: 2 + body.len(), ..Table::default() };
    table.unread.extend(unread::explain(header));
    let (mut rows, mut strays) = (Vec::new(), Vec::new());
    for line in body {
        match Row::read(line, &headers) {
            Some(row) => rows.push(row),
            None => match unread::explain(line) {
                Some(unread) => table.unread.push(unread),
                None => strays.push(line),
            },
        }
    }
    let text_column = text_column(&headers, &rows);
    if text_column.is_some() {
        table.unread.extend(strays.into_iter().filter_map(|line| stray(line, &headers)));
    }
    let status_column =
        (0..headers.len()).filter(|&at| Some(at) != text_column).max_by_key(|&at| {
            (rows.iter().filter(|row| row.is_marked_in(at)).count(), is_status_header(headers[at]))
        });
    let status_column = status_column
        .filter(|&at| is_status_header(headers[at]) || rows.iter().any(|row| row.is_marked_in(at)));
    for row in &rows {
        match text_column.and_then(|column| row.spec(headers.len(), column, status_column)) {
            Some(spec) => table.specs.push(spec),
            None if text_column.is_some() => {
                let why = "whose row has no text, more cells than the header, or a marker that is not [x], [ ] or [D]";
                table.unread.push(Unread::of(row.line, row.head.id, why));
            }
            None if status_column.is_some_and(|at| row.is_marked_in(at)) => {
                let why = "whose table has no column of requirements";
                table.unread.push(Unread::of(row.line, row.head.id, why));
            }
            None => {}
        }
    }
    Some(table)
}

/// Among rows of specs, one that has an ID where they have is meant as a spec, whatever it says.
fn stray(line: &Line, headers: &[&str]) -> Option<Unread> {
    let column = headers.iter().position(|header| has_word(header, &["id"])).unwrap_or(0);
    let cell = *cells(line.text, Some(headers.len())).get(column)?;
    let id = &cell[id::groups(cell.as_bytes()).next()?.span];
    (id::is_spec_id(id) && !id::is_standard(id))
        .then(|| Unread::of(line, id, "which is not alone in its cell"))
}

fn is_status_header(header: &str) -> bool {
    has_word(header, &STATUS_HEADERS)
}

/// The column that says `shall` most often, or else that is headed as requirements.
fn text_column(headers: &[&str], rows: &[Row]) -> Option<usize> {
    let is_marked = rows.iter().any(|row| (0..headers.len()).any(|at| row.is_marked_in(at)));
    let evidence = |at: usize| {
        let saying = |verbs| rows.iter().filter(|row| has_word(row.cell(at), verbs)).count();
        let is_headed = (has_word(headers[at], &REQUIREMENT_HEADERS)
            || (is_marked && has_word(headers[at], &TEXT_HEADERS)))
            && !has_word(headers[at], &["id", "ids", "file", "test", "tests"]);
        // A stray `should` in a column of notes or test names makes no requirements of them.
        let is_usual = saying(&MODALS[..2]) * 2 > rows.len();
        (saying(&MODALS[..1]), is_headed, is_usual)
    };
    let columns = (0..headers.len()).filter(|&at| rows.iter().any(|row| row.id_column != at));
    // Of equals, `max_by_key` takes the last.
    let best = columns.rev().map(|at| (at, evidence(at))).max_by_key(|(_, evidence)| *evidence);
    best.filter(|(_, evidence)| *evidence != (0, false, false)).map(|(at, _)| at)
}

impl<'a> Row<'a> {
    fn read(line: &'a Line<'a>, headers: &[&str]) -> Option<Self> {
        let cells = cells(line.text, Some(headers.len()));
        let headed = headers.iter().position(|header| has_word(header, &["id"]));
        let is_filled = |cell: &&str| {
            cell.contains(char::is_alphabetic) && !matches!(split_marker(cell), Some((_, "")))
        };
        [cells.iter().position(is_filled), headed].into_iter().flatten().find_map(|id_column| {
            let head = Head::read(line, without_anchor(cells.get(id_column)?))?;
            (head.rest.is_empty() && !id::is_standard(head.id)).then(|| Self {
                line,
                cells: cells.clone(),
                id_column,
                head,
            })
        })
    }

    fn cell(&self, column: usize) -> &'a str {
        self.cells.get(column).copied().unwrap_or("")
    }

    fn is_marked_in(&self, column: usize) -> bool {
        column != self.id_column && split_marker(self.cell(column)).is_some()
    }

    fn spec(&self, width: usize, text_column: usize, status_column: Option<usize>) -> Option<Spec> {
        let (line, mut cell) = (self.line, *self.cells.get(text_column)?);
        let stated = status_column.and_then(|column| self.cells.get(column));
        let (status, marker) = match (self.head.status.clone(), stated, split_marker(cell)) {
            (Some(status), ..) => status,
            (None, Some(stated), _) => stated_status(line, stated)?,
            // A table with no column for it keeps the marker before the text.
            (None, None, Some((marker, rest))) => {
                cell = rest;
                boxed(line, marker)?
            }
            (None, None, None) => (Status::Open, Marker::Missing(line.span_of(cell).start)),
        };
        let mut text = Text::read(std::slice::from_ref(line), cell, false);
        let is_bold = text.unwrap_bold();
        let (item, id) = (line.start..line.next, line.span_of(self.head.id).start);
        let place = Place { item, marker, id, text: text.span, is_bold };
        let text = text.words.replace("\\|", "|");
        (!text.is_empty() && self.cells.len() <= width && text_column != self.id_column)
            .then(|| Spec::new(self.head.id, status, text, line.number, Form::Row, place))
    }
}

/// Skips the `<a id="cart-001"></a>` that lets a link lead to a row.
fn without_anchor(cell: &str) -> &str {
    let anchored = cell.strip_prefix("<a ").and_then(|rest| rest.split_once("</a>"));
    anchored.map_or(cell, |(_, rest)| rest.trim_start())
}

/// The cells of a row, trimmed. Markdown splits at a `|` even in a code span, but where that gives
/// more cells than the table's `width`, the author did not mean it to.
pub fn cells(row: &str, width: Option<usize>) -> Vec<&str> {
    let split = |spares_code: bool| {
        let (mut previous, mut in_code) = (' ', false);
        let is_border = move |c: char| {
            in_code ^= spares_code && c == '`';
            std::mem::replace(&mut previous, c) != '\\' && c == '|' && !in_code
        };
        let mut cells: Vec<_> = row.trim().split(is_border).collect();
        cells.pop_if(|last| last.is_empty());
        let skipped = usize::from(cells.first() == Some(&""));
        // An empty cell lies after its first blank, where its content would go.
        let trim = |cell: &'_ str| match cell.trim().is_empty() {
            true => (usize::from(cell.starts_with(' ')), 0),
            false => (cell.len() - cell.trim_start().len(), cell.trim().len()),
        };
        let trimmed = cells.into_iter().skip(skipped).map(|cell| {
            let (start, length) = trim(cell);
            &cell[start..start + length]
        });
        trimmed.collect::<Vec<_>>()
    };
    let cells = split(false);
    if width.is_some_and(|width| cells.len() > width) { split(true) } else { cells }
}
