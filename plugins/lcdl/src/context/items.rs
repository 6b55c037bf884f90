//! Opens the best files and those with named definitions, and turns their chosen blocks into items.

use std::sync::Arc;

use repo_files::{Redacted, Root, secrets};
use serde::Serialize;

use super::Query;
use super::budget::{self, Candidate};
use super::clues::{Prominence, Written};
use super::excerpts::{Block, Excerpts, Need};
use super::index::{self, Excluded, Exclusion};
use super::names::{Definer, precedence};
use super::rank::{RankedFile, Ranking};

/// Files are opened until there is one for each this many bytes of budget.
const BYTES_PER_FILE: usize = 2_400;
/// A file that scores under this share of the best is noise, even if the budget has room.
const MIN_SCORE: f32 = 0.2;

/// How many files are opened for the definitions of one name, and for names below the first line.
const MAX_DEFINERS: usize = 3;
const MAX_LOWER_NAMES: usize = 16;
/// So many lines at the top of a file may stay before a definition that is looked up.
const MAX_PREAMBLE_LINES: usize = 20;

#[derive(Debug, Serialize)]
pub struct Item {
    pub path: Arc<str>,
    pub kind: ItemKind,
    pub start_line: usize,
    pub end_line: usize,
    pub content: Redacted,
    pub reason: String,
    /// The signatures of the class and the function that it starts inside.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub within: Option<String>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ItemKind {
    File,
    Excerpt,
}

struct Opened<'a> {
    file: &'a RankedFile<'a>,
    text: Redacted,
    /// 0 if it is opened only for a definition.
    score: f32,
    /// The task's names that it defines, each with its lines.
    defines: Vec<(&'a Written, &'a [usize])>,
}

/// Fills a budget. Files with withheld lines are added to `excluded`.
pub fn gather(
    root: &Root,
    query: &Query,
    ranking: &Ranking,
    budget: usize,
    excluded: &mut Vec<Excluded>,
) -> Vec<Item> {
    let wanted = wanted(ranking);
    let mut unranked: Vec<RankedFile> = Vec::new();
    for (_, definer) in &wanted {
        if !ranking.files.iter().chain(&unranked).any(|file| file.id == definer.id) {
            unranked.push(RankedFile::unranked(definer.id, definer.document));
        }
    }
    let best = ranking.files.iter().filter(|file| file.is_focus).count()
        + (budget / BYTES_PER_FILE).max(3);
    let mut opened = Vec::new();
    for (place, file) in ranking.files.iter().chain(&unranked).enumerate() {
        let score = if place < best && file.score >= MIN_SCORE { file.score } else { 0.0 };
        let own = wanted.iter().filter(|(_, definer)| definer.id == file.id);
        let defines: Vec<_> =
            own.map(|(written, definer)| (*written, &definer.lines[..])).collect();
        if score > 0.0 || !defines.is_empty() {
            opened.extend(read(root, file, excluded).map(|text| Opened {
                file,
                text,
                score,
                defines,
            }));
        }
    }

    let cut: Vec<Excerpts> = (opened.iter())
        .map(|one| Excerpts::new(one.file, &one.text, &one.defines, &ranking.weights, budget / 4))
        .collect();
    let candidates: Vec<Candidate> = (opened.iter().zip(&cut))
        .map(|(one, cut)| Candidate {
            score: one.score,
            is_focus: one.file.is_focus,
            blocks: &cut.blocks,
        })
        .collect();
    let chosen = budget::choose(&candidates, budget);
    let mut items = Vec::new();
    for ((one, excerpts), chosen) in opened.iter().zip(&cut).zip(chosen) {
        items.extend(one.items(excerpts, &chosen, query, &ranking.weights));
    }
    items
}

impl Opened<'_> {
    /// Merges neighbouring blocks. They go by line, after the definition that is looked up.
    fn items(
        &self,
        excerpts: &Excerpts,
        chosen: &[bool],
        query: &Query,
        weights: &[f32],
    ) -> Vec<Item> {
        let blocks = excerpts.blocks.iter().zip(chosen).filter(|(_, is_chosen)| **is_chosen);
        let blocks: Vec<&Block> = blocks.map(|(block, _)| block).collect();
        // A definition that is looked up starts an item, or other code would come before it.
        let starts_item = |before: &Block, block: &Block| {
            !excerpts.looked_up.is_empty()
                && before.need == Need::None
                && block.need != Need::None
                && block.lines.start > MAX_PREAMBLE_LINES
        };
        let mut runs: Vec<_> =
            blocks.chunk_by(|a, b| a.lines.end == b.lines.start && !starts_item(a, b)).collect();
        let is_looked_up =
            |block: &&Block| excerpts.looked_up.iter().any(|line| block.lines.contains(line));
        runs.sort_by_key(|run| !run.iter().any(is_looked_up));
        let item = |run: &[&Block]| {
            let (first, last) = (run[0], run[run.len() - 1]);
            let lines = first.lines.start..last.lines.end;
            let content = self.text.excerpt(first.bytes.start..last.bytes.end);
            let is_whole = content.len() == self.text.len();
            Item {
                path: self.file.document.path.clone(),
                kind: if is_whole { ItemKind::File } else { ItemKind::Excerpt },
                start_line: lines.start + 1,
                end_line: lines.end,
                content,
                reason: excerpts.reason(self.file, query, weights, &lines),
                within: excerpts.within(first.bytes.start),
            }
        };
        runs.into_iter().map(item).collect()
    }
}

/// Chooses the files whose definitions of the task's names are packed: of several, the best ranked.
fn wanted<'a>(ranking: &'a Ranking) -> Vec<(&'a Written, &'a Definer<'a>)> {
    let place = |definer: &Definer| ranking.files.iter().position(|file| file.id == definer.id);
    let (mut wanted, mut lower_names) = (Vec::new(), 0);
    for named in &ranking.named {
        let mut definers: Vec<&Definer> = named.definers.iter().collect();
        definers.sort_by_cached_key(|definer| {
            (place(definer).unwrap_or(usize::MAX), precedence(definer.document))
        });
        let is_prominent = named.written.prominence <= Prominence::Title;
        // Of many definitions of a name such as `save`, one in a file that matches nothing is a guess.
        let is_meant = definers.len() <= MAX_DEFINERS || place(definers[0]).is_some();
        lower_names += usize::from(is_meant && !is_prominent);
        if is_meant && (is_prominent || lower_names <= MAX_LOWER_NAMES) {
            definers.truncate(if is_prominent { MAX_DEFINERS } else { 1 });
            wanted.extend(definers.into_iter().map(|definer| (named.written, definer)));
        }
    }
    wanted
}

/// Reads a file, and notes if some of its lines are withheld.
fn read(root: &Root, file: &RankedFile, excluded: &mut Vec<Excluded>) -> Option<Redacted> {
    let (path, mut buffer) = (&file.document.path, Vec::new());
    let raw = index::read(root, path, &mut buffer).ok()?;
    let text = Redacted::file(path, raw);
    if !text.withheld().is_empty() {
        let has_key = secrets::has_private_key(raw);
        excluded.push((
            path.clone(),
            if has_key { Exclusion::PrivateKey } else { Exclusion::SecretValue },
        ));
    }
    Some(text)
}
