//! A context pack: the chosen lines, and what a reader should know about the choice.

use std::ops::RangeInclusive;
use std::sync::Arc;

use packhost_plugin_api::text::clip;
use repo_files::Root;
use serde::Serialize;

use super::index::{DocumentId, Excluded, Exclusion};
use super::items::{self, Item};
use super::rank::RankedFile;
use super::{Filter, Query, Repo, Role, Suite};
use crate::error::{Error, Result};

pub const DEFAULT_BUDGET: usize = 24_000;
pub const BUDGETS: RangeInclusive<usize> = 256..=2_000_000;

const MAX_RANKED: usize = 20;
const MAX_EXCLUDED: usize = 50;
const MAX_FOCUS_FILES: usize = 200;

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
        let mut ranking = self.rank(&query, &request.filter, &focus);
        let doubts = self.doubts(&query, &ranking);
        let budget =
            if focus.is_empty() { doubts.spendable(request.budget) } else { request.budget };

        ranking.files.retain(|file| file.is_focus || !doubts.is_hopeless);
        let items = items::gather(&root, &query, &ranking, budget, &mut excluded_files);
        let own_exclusions = excluded_files.len().min(MAX_EXCLUDED);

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
            ranked_files: ranking.files.iter().take(MAX_RANKED).map(ranked).collect(),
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
