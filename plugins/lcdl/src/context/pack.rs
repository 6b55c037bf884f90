//! Puts a context pack together: ranks the files, opens the best, and packs their chosen blocks.

use std::ops::RangeInclusive;
use std::sync::Arc;

use packhost_plugin_api::text::clip;
use repo_files::{Redacted, Root, secrets};
use serde::Serialize;

use super::budget::{self, Candidate};
use super::clues::{Prominence, Written};
use super::excerpts::{Block, Excerpts};
use super::index::{self, DocumentId, Excluded, Exclusion};
use super::named::Definer;
use super::names::precedence;
use super::rank::{RankedFile, Ranking};
use super::{Filter, Query, Repo, Role, Suite};
use crate::error::{Error, Result};

pub const DEFAULT_BUDGET: usize = 24_000;
pub const BUDGETS: RangeInclusive<usize> = 256..=2_000_000;

const MAX_RANKED: usize = 20;
const MAX_EXCLUDED: usize = 50;
const MAX_FOCUS_FILES: usize = 200;

/// Files are opened until there is one for each this many bytes of budget.
const BYTES_PER_FILE: usize = 2_400;
/// A file that scores under this share of the best is noise, even if the budget has room.
const MIN_SCORE: f32 = 0.2;

/// How many files are opened for the definitions of one name, and for names below the first line.
const MAX_DEFINERS: usize = 3;
const MAX_LOWER_NAMES: usize = 16;
/// The task comes back only so far, since its writer has it.
const MAX_ECHO_CHARS: usize = 300;

pub struct Request<'a> {
    pub task: &'a str,
    pub budget: usize,
    pub filter: Filter,
    pub focus_files: &'a [String],
}

#[derive(Debug, Serialize)]
pub struct ContextPack {
    pub task: String,
    pub repo_path: String,
    pub token_or_char_budget: usize,
    pub actual_content_utf8_bytes: usize,
    pub items: Vec<Item>,
    pub included_files: Vec<Arc<str>>,
    pub excluded_files: Vec<Excluded>,
    pub ranked_files: Vec<Ranked>,
    pub project: Project,
    pub stats: Stats,
    /// Those of the task's identifiers that occur nowhere.
    pub unknown_identifiers: Vec<String>,
    pub weak_evidence: bool,
    pub warnings: Vec<String>,
    /// How many of `excluded_files`, from the first, would otherwise be packed.
    #[serde(skip)]
    pub(super) own_exclusions: usize,
}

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

#[derive(Debug, Serialize)]
pub struct Ranked {
    pub path: Arc<str>,
    pub score: f64,
    pub role: Role,
}

#[derive(Debug, Serialize)]
pub struct Project {
    pub test_commands: Vec<Vec<String>>,
}

#[derive(Debug, Serialize)]
pub struct Stats {
    pub files_scanned: usize,
    pub files_excluded: usize,
}

impl Repo {
    pub fn context_pack(&self, request: &Request) -> Result<ContextPack> {
        let (query, root) = (Query::new(request.task), self.open()?);
        let (focus, mut excluded_files) = self.find_focus(&root, request.focus_files)?;
        let ranking = self.rank(&query, &request.filter, &focus);
        let doubts = self.doubts(&query, &ranking);
        let budget =
            if focus.is_empty() { doubts.spendable(request.budget) } else { request.budget };

        let wanted = wanted(&ranking);
        let best =
            focus.len() + if doubts.is_hopeless { 0 } else { (budget / BYTES_PER_FILE).max(3) };
        let is_wanted = |file: &RankedFile| wanted.iter().any(|(_, definer)| definer.id == file.id);
        let mut unranked: Vec<RankedFile> = Vec::new();
        for (_, definer) in &wanted {
            if !ranking.files.iter().chain(&unranked).any(|file| file.id == definer.id) {
                unranked.push(RankedFile::unranked(definer.id, definer.document));
            }
        }
        let mut opened = Vec::new();
        for (place, file) in ranking.files.iter().chain(&unranked).enumerate() {
            let is_among_best = place < best && file.score >= MIN_SCORE;
            if is_among_best || is_wanted(file) {
                let text = read(&root, file, &mut excluded_files);
                opened.extend(
                    text.map(|text| (file, if is_among_best { file.score } else { 0.0 }, text)),
                );
            }
        }
        let own_exclusions = excluded_files.len().min(MAX_EXCLUDED);
        let mut cut = Vec::new();
        for (file, _, text) in &opened {
            let defined = wanted.iter().filter(|(_, definer)| definer.id == file.id);
            let defined: Vec<_> =
                defined.map(|(written, definer)| (*written, &definer.lines[..])).collect();
            cut.push(Excerpts::new(file, text, &defined, &ranking.weights, budget / 4));
        }
        let candidates: Vec<_> = (opened.iter().zip(&cut))
            .map(|((file, score, _), cut)| Candidate {
                score: *score,
                is_focus: file.is_focus,
                blocks: &cut.blocks,
            })
            .collect();

        let mut items = Vec::new();
        for (((file, _, text), excerpts), chosen) in
            opened.iter().zip(&cut).zip(budget::choose(&candidates, budget))
        {
            let blocks = excerpts.blocks.iter().zip(chosen);
            let blocks: Vec<&Block> =
                blocks.filter_map(|(block, is_chosen)| is_chosen.then_some(block)).collect();
            let mut runs: Vec<_> = blocks.chunk_by(|a, b| a.lines.end == b.lines.start).collect();
            let is_looked_up =
                |block: &&Block| excerpts.looked_up.iter().any(|line| block.lines.contains(line));
            runs.sort_by_key(|run| !run.iter().any(is_looked_up));
            for run in runs {
                let (first, last) = (run[0], run[run.len() - 1]);
                let (lines, content) = (
                    first.lines.start..last.lines.end,
                    text.excerpt(first.bytes.start..last.bytes.end),
                );
                items.push(Item {
                    path: file.document.path.clone(),
                    kind: if content.len() == text.len() {
                        ItemKind::File
                    } else {
                        ItemKind::Excerpt
                    },
                    start_line: lines.start + 1,
                    end_line: lines.end,
                    content,
                    reason: excerpts.reason(file, &query, &ranking.weights, &lines),
                    within: excerpts.within(first.bytes.start),
                });
            }
        }

        // Nobody wonders why an image is missing.
        let notable =
            self.index.excluded.iter().take_while(|(reason, _)| *reason != Exclusion::Binary);
        for entry in notable.take(MAX_EXCLUDED).map(|(reason, path)| (path.clone(), *reason)) {
            excluded_files.extend((!excluded_files.contains(&entry)).then_some(entry));
        }
        excluded_files.truncate(MAX_EXCLUDED);
        let mut included_files: Vec<_> = items.iter().map(|item| item.path.clone()).collect();
        included_files.dedup();
        let ranked = |file: &RankedFile| Ranked {
            path: file.document.path.clone(),
            score: (f64::from(file.score) * 1000.0).round() / 1000.0,
            role: file.document.role,
        };
        let suites = Suite::of_project(self, included_files.first().map(|path| &**path));
        Ok(ContextPack {
            task: clip(request.task, MAX_ECHO_CHARS),
            repo_path: self.root().display().to_string(),
            token_or_char_budget: request.budget,
            actual_content_utf8_bytes: items.iter().map(|item| item.content.len()).sum(),
            items,
            included_files,
            excluded_files,
            ranked_files: ranking
                .files
                .iter()
                .filter(|file| file.is_focus || !doubts.is_hopeless)
                .take(MAX_RANKED)
                .map(ranked)
                .collect(),
            project: Project { test_commands: suites.iter().map(Suite::command).collect() },
            stats: Stats {
                files_scanned: self.index.live_files + self.index.excluded.len(),
                files_excluded: self.index.excluded.len(),
            },
            warnings: doubts.warnings(),
            weak_evidence: doubts.is_weak,
            unknown_identifiers: doubts.unknown,
            own_exclusions,
        })
    }

    /// Returns the focus files that can be packed, and the reasons why the others cannot.
    fn find_focus(
        &self,
        root: &Root,
        paths: &[String],
    ) -> Result<(Vec<DocumentId>, Vec<Excluded>)> {
        if paths.len() > MAX_FOCUS_FILES {
            let message = format!(
                "focus_files has {} paths. Give at most {MAX_FOCUS_FILES}, or use include.",
                paths.len()
            );
            return Err(Error::invalid_arguments(message));
        }
        let (mut focus, mut excluded) = (Vec::new(), Vec::new());
        for written in paths {
            match self.locate(root, "focus_files", written)? {
                Ok(id) => focus.extend((!focus.contains(&id)).then_some(id)),
                Err(left_out) => excluded.push(left_out),
            }
        }
        Ok((focus, excluded))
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
