//! The best place for some words in each of the best files.

use std::sync::Arc;

use packhost_plugin_api::text::clip;
use serde::Serialize;

use super::entry::name_of;
use super::{Found, List, Page};
use crate::context::{Filter, Query, RankedFile, Repo, listing};

const LINES: usize = 4;
const MAX_LINE_CHARS: usize = 200;

#[derive(Serialize)]
pub struct Answer {
    places: Vec<Place>,
    /// The files that hold any of the words.
    total_places: usize,
}

#[derive(Serialize)]
struct Place {
    path: Arc<str>,
    line: usize,
    end_line: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    enclosing: Option<String>,
    text: String,
}

pub fn for_words(repo: &Repo, words: &str, filter: &Filter, page: Page) -> Found {
    let query = Query::new(words);
    let ranking = repo.rank(&query, filter, &[]);
    let place = |file: &RankedFile| {
        let source = repo.source(&file.document.path)?;
        // A file that matches only by its path shows its top.
        let start = file.best_start(&source.text, &ranking.weights, LINES).unwrap_or(0);
        let lines = start..start + LINES;
        let shown = source.lines(lines.clone());
        let parsed = repo.parse(&source);
        let middle = source.bytes(lines.start..lines.start + 1).end.saturating_sub(2);
        let text: Vec<String> =
            shown.trim_end().lines().map(|line| clip(line, MAX_LINE_CHARS)).collect();
        Some(Place {
            path: source.path.clone(),
            line: lines.start + 1,
            end_line: lines.start + text.len().max(1),
            enclosing: parsed.symbols.enclosing(middle).map(name_of),
            text: text.join("\n"),
        })
    };
    let places = page.of(&ranking.files).filter_map(place).collect();
    let next_offset = page.next(ranking.files.len());
    let mut notes = repo.doubts(&query, &ranking).warnings();
    if next_offset.is_none() && ranking.matching > ranking.files.len() {
        let ranked = ranking.files.len();
        notes
            .push(format!("Only the best {ranked} are ranked. Add words, or narrow with include."));
    }
    let list = List::Places(Answer { places, total_places: ranking.matching });
    Found { list, next_offset, notes, page }
}

impl Answer {
    pub fn reading(&self, page: Page) -> Vec<String> {
        let mut text = page.heading("matching file", self.places.len(), self.total_places) + "\n";
        for place in &self.places {
            let remark =
                place.enclosing.as_ref().map_or(String::new(), |name| format!(" in {name}"));
            listing::write(&mut text, &place.path, place.line, &remark, &place.text);
        }
        vec![text.trim_end().to_owned()]
    }
}
