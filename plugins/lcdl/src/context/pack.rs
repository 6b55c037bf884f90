//! Fills a budget with the blocks that are worth most for their size.

use std::ops::RangeInclusive;
use std::sync::Arc;

use repo_files::{Redacted, Root, paths, secrets};
use serde::Serialize;

use super::excerpts::{Block, Excerpts};
use super::index::{self, DocumentId, Exclusion};
use super::rank::{self, RankedFile};
use super::segment::{name_term, term_key};
use super::{Filter, Query, Repo, Role, Suite};
use crate::error::{Code, Error, Result};

pub const DEFAULT_BUDGET: usize = 24_000;
pub const BUDGETS: RangeInclusive<usize> = 256..=2_000_000;

const MAX_RANKED: usize = 20;
const MAX_EXCLUDED: usize = 50;
const MAX_FOCUS_FILES: usize = 200;

/// A file's chance of being needed goes with this power of its score.
const SHARPNESS: f32 = 5.0;
/// Files are opened until there is one for each this many bytes of budget.
const BYTES_PER_FILE: usize = 2_400;
/// What an item costs its reader besides its content, in bytes. It keeps scraps out.
const BLOCK_OVERHEAD: usize = 100;
/// A file that scores under this share of the best is noise, even if the budget has room.
const MIN_SCORE: f32 = 0.2;

/// A file, and why it is left out.
type Excluded = (Arc<str>, Exclusion);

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
}

#[derive(Debug, Serialize)]
pub struct Item {
    pub path: Arc<str>,
    pub kind: ItemKind,
    pub start_line: usize,
    pub end_line: usize,
    pub content: Redacted,
    pub reason: String,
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
        let ranking = rank::rank(&self.index, &query, &request.filter, &focus);

        let (mut buffer, mut withheld) = (Vec::new(), Vec::new());
        let opened: Vec<(&RankedFile, Redacted)> = (ranking.files.iter())
            .take_while(|file| file.score >= MIN_SCORE)
            .take(focus.len() + (request.budget / BYTES_PER_FILE).max(3))
            .filter_map(|file| {
                let path = &file.document.path;
                let raw = index::read(&root, path, &mut buffer).ok()?;
                let text = Redacted::file(path, raw);
                if !text.withheld().is_empty() {
                    let reason = match secrets::has_private_key(raw) {
                        true => Exclusion::PrivateKey,
                        false => Exclusion::SecretValue,
                    };
                    withheld.push((path.clone(), reason));
                }
                Some((file, text))
            })
            .collect();
        let cut: Vec<Excerpts> = opened
            .iter()
            .map(|(file, text)| Excerpts::new(file, text, &ranking.weights, request.budget / 4))
            .collect();
        let files: Vec<_> = opened
            .iter()
            .zip(&cut)
            .map(|((file, _), excerpts)| (*file, &excerpts.blocks[..]))
            .collect();

        let mut items = Vec::new();
        for (((file, text), excerpts), chosen) in
            opened.iter().zip(&cut).zip(choose(&files, request.budget))
        {
            let path = &file.document.path;
            let blocks: Vec<&Block> = excerpts
                .blocks
                .iter()
                .zip(chosen)
                .filter_map(|(block, is_chosen)| is_chosen.then_some(block))
                .collect();
            for run in blocks.chunk_by(|a, b| a.lines.end == b.lines.start) {
                let (first, last) = (run[0], run[run.len() - 1]);
                let content = text.excerpt(first.bytes.start..last.bytes.end);
                items.push(Item {
                    path: path.clone(),
                    kind: if content.len() == text.len() {
                        ItemKind::File
                    } else {
                        ItemKind::Excerpt
                    },
                    start_line: first.lines.start + 1,
                    end_line: last.lines.end,
                    content,
                    reason: excerpts.reason(
                        file,
                        &query,
                        &ranking.weights,
                        &(first.lines.start..last.lines.end),
                    ),
                });
            }
        }
        excluded_files.append(&mut withheld);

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
            task: request.task.to_owned(),
            repo_path: self.root().display().to_string(),
            token_or_char_budget: request.budget,
            actual_content_utf8_bytes: items.iter().map(|item| item.content.len()).sum(),
            items,
            included_files,
            excluded_files,
            ranked_files: ranking.files.iter().take(MAX_RANKED).map(ranked).collect(),
            project: Project { test_commands: suites.iter().map(Suite::command).collect() },
            stats: Stats {
                files_scanned: self.index.live_files + self.index.excluded.len(),
                files_excluded: self.index.excluded.len(),
            },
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
            let path = self.relative(written);
            let mut namesakes = Vec::new();
            self.index.find(term_key(&name_term(&path)), |id, document, _| {
                namesakes.push((id, &*document.path))
            });
            if let Some((id, _)) = namesakes.iter().find(|(_, other)| *other == path) {
                focus.extend((!focus.contains(id)).then_some(*id));
            } else if let Some((reason, path)) =
                self.index.excluded.iter().find(|(_, other)| **other == *path)
            {
                excluded.push((path.clone(), *reason));
            } else if root.is_secret(&path) {
                excluded.push((path.into(), Exclusion::SecretName));
            } else {
                let advice = match namesakes.iter().map(|(_, path)| path).min() {
                    Some(other) => format!("Did you mean {other}?"),
                    None => {
                        "Give a file's path from repo_path; for a folder, use include.".to_owned()
                    }
                };
                let message = format!(
                    "focus_files: {written} is no file of the repository, or is ignored or a link. {advice}"
                );
                return Err(Error::new(Code::PathNotFound, message));
            }
        }
        Ok((focus, excluded))
    }

    /// Spells a path from the root, also if it is given in full.
    pub fn relative(&self, path: &str) -> String {
        let inside = self.open().ok().and_then(|root| root.relative(path.trim()).ok());
        inside.unwrap_or_else(|| paths::tidy(path))
    }
}

/// Says for each block of each file whether it is packed.
fn choose(files: &[(&RankedFile, &[Block])], budget: usize) -> Vec<Vec<bool>> {
    let mut offers = Vec::new();
    for (number, (file, blocks)) in files.iter().enumerate() {
        let chance = file.score.powf(SHARPNESS);
        let offer = |(at, block): (usize, &Block)| {
            (
                file.is_focus,
                chance * block.worth / (block.bytes.len() + BLOCK_OVERHEAD) as f32,
                number,
                at,
            )
        };
        offers.extend(blocks.iter().enumerate().map(offer));
    }
    offers.sort_unstable_by(|a, b| {
        b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)).then((a.2, a.3).cmp(&(b.2, b.3)))
    });
    let mut chosen: Vec<Vec<bool>> =
        files.iter().map(|(_, blocks)| vec![false; blocks.len()]).collect();
    let mut left = budget;
    let mut is_full = false;
    for (_, _, number, at) in offers {
        let (blocks, chosen) = (files[number].1, &mut chosen[number]);
        // What room remains once a block has not fitted goes to rounding off, not to new scraps.
        let is_adjoining = at > 0 && chosen[at - 1] || chosen.get(at + 1) == Some(&true);
        if is_full && !is_adjoining {
            continue;
        }
        if blocks[at].bytes.len() > left {
            is_full |= left < budget / 4;
            continue;
        }
        left -= blocks[at].bytes.len();
        chosen[at] = true;
    }
    chosen
}
