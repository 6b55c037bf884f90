//! The tools: their arguments, and the shapes of their results.

pub mod inspect;
pub mod read;
pub mod write;

use std::path::PathBuf;

use packhost_plugin_api::{Call, Reply, Result};
use parking_lot::Mutex;
use repo_files::Roots;
use serde::Serialize;

use crate::check::{Finding, Severity};
use crate::edit::commit;
use crate::error::Error;
use crate::project::root::Root;
use crate::project::workspace::{View, Workspace};

/// How many projects stay indexed and watched.
const OPEN_PROJECTS: usize = 8;

/// The projects that are open.
pub struct State {
    workspaces: Roots<Mutex<Workspace>>,
    /// The root last discovered or initialised.
    current: Mutex<Option<PathBuf>>,
}

impl State {
    pub(crate) fn new() -> Self {
        Self { workspaces: Roots::new(OPEN_PROJECTS), current: Mutex::default() }
    }

    /// Spares a process that is about to exit the cost of freeing its indexes.
    pub(crate) fn abandon(&self) {
        self.workspaces.abandon();
    }

    fn root(&self, project_root: Option<&str>, call: &Call) -> Result<Root> {
        let path = match project_root.filter(|path| !path.is_empty()) {
            Some(path) => call.resolve(path)?,
            None => self.current.lock().clone().ok_or(Error::NoProject)?,
        };
        Ok(Root::find(&path)?)
    }

    fn remember(&self, root: &Root) {
        *self.current.lock() = Some(root.path().into());
    }

    /// Runs `work` on a project that is up to date.
    fn with<T>(&self, root: &Root, call: &Call, work: impl FnOnce(View) -> Result<T>) -> Result<T> {
        let workspace =
            self.workspaces.open(root.path(), || Mutex::new(Workspace::new(root.clone())));
        let cancel = &|| call.is_cancelled();
        let workspace = repo_files::lock(&workspace, cancel);
        work(workspace.ok_or(Error::Tree(repo_files::Error::Cancelled))?.refresh(cancel)?)
    }

    fn read(
        &self,
        project_root: Option<&str>,
        call: &Call,
        work: impl FnOnce(View) -> Result<Reply>,
    ) -> Result<Reply> {
        self.with(&self.settled_root(project_root, call)?, call, work)
    }

    fn settled_root(&self, project_root: Option<&str>, call: &Call) -> Result<Root> {
        let root = self.root(project_root, call)?;
        commit::settle(&root, &|| call.is_cancelled())?;
        Ok(root)
    }
}

/// Indented JSON, as lid-mcp gives, and perhaps a note on what was left out.
fn reply(result: &impl Serialize, note: Option<String>) -> Result<Reply> {
    Ok(note.into_iter().fold(Reply::text(serde_json::to_string_pretty(result)?), Reply::and_text))
}

#[derive(Serialize)]
struct FindingRow<'a> {
    check: &'a str,
    severity: Severity,
    category: &'a str,
    message: &'a str,
    location: String,
    line: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    declared_in: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    spec: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    segment: Option<&'a str>,
    remediation: &'a str,
}

impl<'a> FindingRow<'a> {
    fn new(root: &Root, finding: &'a Finding) -> Self {
        Self {
            check: finding.check,
            severity: finding.severity,
            category: finding.category,
            message: &finding.message,
            location: root.show(&finding.path),
            line: finding.line,
            declared_in: finding.declared_in.map(|path| root.show(path)),
            spec: finding.spec.as_deref(),
            segment: finding.segment.as_deref(),
            remediation: &finding.remedy,
        }
    }
}
