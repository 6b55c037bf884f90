//! The tools: their arguments, and the shapes of their results.

mod answer;
pub mod check;
pub mod inspect;
pub mod read;
mod reading;
pub mod write;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use packhost_plugin_api::{Call, Reply, Result};
use parking_lot::Mutex;
use repo_files::Roots;

use self::answer::Answer;
use crate::edit::commit::Writer;
use crate::edit::journal::{self, Proofs};
use crate::error::{self, Error};
use crate::format::paths::JOURNAL;
use crate::git::{Git, Memory};
use crate::project::infer::find_root;
use crate::project::root::Root;
use crate::project::workspace::{View, Workspace};

/// How many projects stay indexed and watched.
const OPEN_PROJECTS: usize = 8;

/// What all clients share.
pub struct State {
    projects: Roots<Kept>,
    proofs: Proofs,
}

/// What is kept of a project between calls.
struct Kept {
    workspace: Mutex<Workspace>,
    git: Memory,
}

/// The root that one client last discovered or initialised.
#[derive(Default)]
struct Current(Mutex<Option<PathBuf>>);

impl State {
    pub(crate) fn new(cache: &Path) -> Self {
        Self { projects: Roots::new(OPEN_PROJECTS), proofs: Proofs::new(cache) }
    }

    /// Frees the indexes in the background.
    pub(crate) fn close(&self) {
        self.projects.close();
    }

    /// The project at or above `project_root`, or else the client's current one.
    fn open<'a>(&'a self, project_root: Option<&str>, call: &'a Call) -> Result<Open<'a>> {
        let path = match project_root.filter(|path| !path.is_empty()) {
            Some(path) => call.resolve(path)?,
            None => call.session().state::<Current>().0.lock().clone().ok_or(Error::NoProject)?,
        };
        Ok(self.open_at(find_root(&path)?, call))
    }

    fn open_at<'a>(&'a self, root: Root, call: &'a Call) -> Open<'a> {
        let new =
            || Kept { workspace: Workspace::new(root.clone()).into(), git: Memory::default() };
        let kept = self.projects.open(root.path(), new);
        Open { root, kept, proofs: &self.proofs, call, cancel: Box::new(|| call.is_cancelled()) }
    }

    /// Like [`Self::open`], but it waits for an edit of several files that is under way.
    fn open_to_read<'a>(&'a self, project_root: Option<&str>, call: &'a Call) -> Result<Open<'a>> {
        let open = self.open(project_root, call)?;
        if open.root.has(JOURNAL) {
            open.writer()?;
        }
        Ok(open)
    }

    fn read(
        &self,
        project_root: Option<&str>,
        call: &Call,
        work: impl FnOnce(View) -> Result<Answer>,
    ) -> Result<Reply> {
        let open = self.open_to_read(project_root, call)?;
        Ok(open.reply(open.with(work)?))
    }
}

/// A project during one call.
struct Open<'a> {
    root: Root,
    kept: Arc<Kept>,
    proofs: &'a Proofs,
    call: &'a Call,
    cancel: Box<dyn Fn() -> bool + Sync + 'a>,
}

impl Open<'_> {
    /// Runs `work` on the project once it is up to date. Other calls on it wait meanwhile, so
    /// `work` must not run git.
    fn with<T>(&self, work: impl FnOnce(View) -> Result<T>) -> Result<T> {
        let workspace = repo_files::lock(&self.kept.workspace, &self.cancel);
        work(workspace.ok_or(Error::Cancelled)?.refresh(&self.cancel)?)
    }

    /// For a call that has looked already: with no watcher, a refresh walks the whole tree again.
    fn with_latest<T>(&self, work: impl FnOnce(View) -> Result<T>) -> Result<T> {
        let workspace = repo_files::lock(&self.kept.workspace, &self.cancel);
        let mut workspace = workspace.ok_or(Error::Cancelled)?;
        if let Some(view) = workspace.latest() {
            return work(view);
        }
        work(workspace.refresh(&self.cancel)?)
    }

    fn git(&self) -> Git<'_> {
        Git::new(self.root.path(), &self.kept.git, &self.cancel)
    }

    fn writer(&self) -> error::Result<Writer<'_>> {
        Writer::wait(&self.root, self.proofs, &self.cancel)
    }

    fn make_current(&self) {
        *self.call.session().state::<Current>().0.lock() = Some(self.root.path().into());
    }

    fn reply(&self, answer: Answer) -> Reply {
        let is_elsewhere = self.call.project() != Some(self.root.path());
        let answer = answer.note(journal::warning(&self.root, self.proofs));
        answer.into_reply(is_elsewhere.then_some(self.root.path()))
    }
}
