//! Compares the working tree with the commit that it branched from.
//!
//! The project of that commit is the present one with the changed files swapped for their earlier
//! content. So nothing is checked out, and the cost follows the size of the change.

pub mod change;
mod novelty;

use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use self::novelty::new_findings;
use crate::error::{Error, Result};
use crate::format::paths;
use crate::git::{Git, Paths};
use crate::project::Project;
use crate::project::files::Past;
use crate::project::scan::{Scan, is_searched};
use crate::project::workspace::View;

/// The merge base, and how the working tree differs from it.
pub struct Base {
    pub commit: String,
    /// The files that may differ. One that was changed and changed back is among them.
    changed: Paths,
    /// What those of them that the commit has held there.
    contents: FxHashMap<String, Vec<u8>>,
}

impl Base {
    pub fn find(git: &Git, revision: &str) -> Result<Self> {
        let refuse = |cause: String| Error::Base(revision.into(), cause);
        if revision.contains(char::is_control) {
            return Err(refuse("it is no revision. Give a branch, a tag or a hash".into()));
        }
        let outside =
            "the project is in no git repository. Run the check in a clone, or without it";
        let history = git.history().map_err(refuse)?.ok_or_else(|| refuse(outside.into()))?;
        // `git status` is the slowest question, and needs no answer of the others.
        let (commit, committed) = std::thread::scope(|scope| {
            scope.spawn(|| history.uncommitted());
            let commit = history.merge_base(revision)?;
            history.changed_since(&[&commit]).map(|committed| (commit, committed))
        })
        .map_err(refuse)?;
        let mut changed = (*history.uncommitted().map_err(refuse)?).clone();
        changed.extend(committed.iter().flatten().flat_map(|paths| paths.iter().cloned()));
        let files: Vec<_> = changed.iter().map(String::as_str).collect();
        let contents = history.files_at(&commit, &files, &is_searched).map_err(refuse)?;
        Ok(Self { commit, changed, contents })
    }

    /// The project as it was. It fails if its index could not be read then.
    pub fn project(&self, view: View) -> Result<Project> {
        let (now, mut past) = (view.project, Past::default());
        let mut scans = Vec::new();
        for path in &self.changed {
            let Some(bytes) = self.contents.get(path) else {
                past.added.insert(path.clone());
                continue;
            };
            let is_counted = match view.tree.contains(path) || now.root.has(path) {
                true => view.tree.contains(path) || now.files.get(path).is_some(),
                false => {
                    past.deleted.insert(path.clone())
                        && (!view.tree.leaves_out(path) || paths::is_in_doc_folder(path))
                }
            };
            if is_counted && is_searched(path) {
                scans.push((Arc::from(&**path), Arc::new(Scan::whole(path, bytes))));
            }
        }
        Project::new(now.root.clone(), now.files.rewound(past, scans), Some(now))
    }

    /// Whether a file differs in more than its line ends, which git may have converted.
    fn has_changed(&self, now: &Project, path: &str) -> bool {
        let differs = |then: &Vec<u8>| {
            let plain =
                |bytes: &[u8]| bytes.iter().copied().filter(|&b| b != b'\r').collect::<Vec<_>>();
            now.root.read(path).ok().flatten().is_none_or(|bytes| plain(&bytes) != plain(then))
        };
        self.changed.contains(path) && self.contents.get(path).is_none_or(differs)
    }
}
