//! What one file defines.

use serde::Serialize;

use super::entry::Entry;
use super::{Found, List, Page};
use crate::context::{Precision, Repo};
use crate::error::Result;

/// Deeper definitions are indented no further.
const MAX_INDENT: usize = 8;

#[derive(Serialize)]
pub struct Answer {
    path: String,
    lines: usize,
    precision: Precision,
    definitions: Vec<Entry>,
    total_definitions: usize,
    #[serde(skip)]
    depths: Vec<usize>,
}

pub fn of_file(repo: &Repo, path: &str, page: Page) -> Result<Found> {
    let source = repo.named_source("path", path)?;
    let parsed = repo.parse(&source);
    let all = &parsed.symbols.definitions;
    let entry = |one| Entry { path: None, approximate: false, ..Entry::new(&source, &parsed, one) };
    let depth = |one| parsed.symbols.lineage(one).skip(1).take(MAX_INDENT).count();
    let note = match parsed.precision {
        Precision::Exact => None,
        Precision::Partial => Some("Partial: the parser did not understand all of this file."),
        Precision::Approximate => {
            Some("Approximate: read by the shapes of its lines, with no parser.")
        }
    };
    let answer = Answer {
        path: source.path.to_string(),
        lines: source.line_count(),
        precision: parsed.precision,
        definitions: page.of(all).map(entry).collect(),
        total_definitions: all.len(),
        depths: page.of(all).map(depth).collect(),
    };
    let notes = note.into_iter().map(str::to_owned).collect();
    Ok(Found { list: List::Outline(answer), next_offset: page.next(all.len()), notes, page })
}

impl Answer {
    pub fn reading(&self, page: Page) -> Vec<String> {
        let heading = page.heading("definition", self.definitions.len(), self.total_definitions);
        let line = |(entry, depth): (&Entry, &usize)| {
            let end = if entry.end_line > entry.line {
                format!("-{}", entry.end_line)
            } else {
                String::new()
            };
            format!("{}{}{end} {}", "  ".repeat(*depth), entry.line, entry.signature)
        };
        let heading = format!("{} has {} lines. {heading}", self.path, self.lines);
        let mut lines: Vec<_> = self.definitions.iter().zip(&self.depths).map(line).collect();
        // `a, b = 1, 2` defines two names with one line.
        lines.dedup();
        [vec![heading], lines].concat()
    }
}
