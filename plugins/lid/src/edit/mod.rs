//! Edits. Each is first a [`Plan`] of new bytes for some files, which can be shown, checked and
//! only then written.

pub mod commit;
mod flow_list;
mod index;
pub mod journal;
pub mod rename;
pub mod scaffold;
pub mod segments;
mod spec_file;
pub mod specs;

use std::sync::Arc;
use std::time::Duration;

use repo_files::{Redacted, adds_placeholder};
use similar::TextDiff;
#[cfg(fuzzing)]
pub use spec_file::SpecFile;

use crate::check::{self, CHECKS};
use crate::error::{Error, Result};
use crate::finding::{Finding, without};
use crate::git::Git;
use crate::project::Project;
use crate::project::root::{MAX_FILE_BYTES, Root};
use crate::project::scan::Scan;
use crate::project::workspace::View;

/// The longest spec text or note.
const MAX_TEXT_BYTES: usize = 10_000;

#[derive(Default)]
pub struct Plan {
    /// What the edit does, in lid-mcp's words.
    pub action: String,
    pub changes: Vec<Change>,
    /// For each change, what its new bytes hold.
    scans: Vec<Arc<Scan>>,
    /// The drift checks that it bears on. The others are spared the cost of asking git.
    drift_checks: &'static [&'static str],
}

#[derive(Clone)]
pub struct Change {
    pub path: String,
    /// What the file must still hold when it is replaced. `None` if it must not exist.
    pub before: Option<Vec<u8>>,
    pub after: Vec<u8>,
}

/// The project before and after an edit, each with its findings.
pub struct Effect {
    before: (Arc<Project>, Vec<Finding>),
    after: (Arc<Project>, Vec<Finding>),
    drift_checks: &'static [&'static str],
}

impl Effect {
    /// Asks git, so call it with no lock held.
    pub fn add_drift(&mut self, git: &Git) {
        let checks: Vec<_> =
            CHECKS.iter().filter(|check| self.drift_checks.contains(&check.id)).collect();
        for (project, findings) in [&mut self.before, &mut self.after] {
            check::add_drift(findings, project, git, &checks);
        }
    }

    pub fn outcome(&self) -> (&Project, &[Finding]) {
        (&self.after.0, &self.after.1)
    }

    pub fn added(&self) -> Vec<Finding> {
        without(&self.after.1, &self.before.1)
    }

    pub fn cleared(&self) -> Vec<Finding> {
        without(&self.before.1, &self.after.1)
    }
}

impl Plan {
    fn new(action: String) -> Self {
        Self { action, ..Self::default() }
    }

    fn replace(&mut self, path: &str, before: impl Into<Vec<u8>>, after: impl Into<Vec<u8>>) {
        let after = after.into();
        let scan = Scan::whole(path, &after);
        self.replace_scanned(path, before.into(), after, scan);
    }

    fn replace_scanned(&mut self, path: &str, before: Vec<u8>, after: Vec<u8>, scan: Scan) {
        if before != after {
            self.scans.push(Arc::new(scan));
            self.changes.push(Change { path: path.into(), before: Some(before), after });
        }
    }

    fn create(&mut self, path: &str, content: String) {
        self.scans.push(Arc::new(Scan::whole(path, content.as_bytes())));
        self.changes.push(Change { path: path.into(), before: None, after: content.into() });
    }

    fn create_if_absent(&mut self, root: &Root, path: &str, content: String) {
        if !root.has(path) && !self.changes.iter().any(|change| change.path == path) {
            self.create(path, content);
        }
    }

    /// The project as it will be.
    fn outcome(&self, project: &Project) -> Result<Project> {
        let mut files = project.files.clone();
        for (Change { path, before, after }, scan) in self.changes.iter().zip(&self.scans) {
            project.root.follow(path)?;
            let old = String::from_utf8_lossy(before.as_deref().unwrap_or_default());
            if adds_placeholder(&old, &String::from_utf8_lossy(after)) {
                return Err(Error::Refused(format!(
                    "it would write the mark of a withheld secret into {path}. Reword the text without it, or edit the file directly"
                )));
            }
            if after.len() as u64 > MAX_FILE_BYTES {
                return Err(Error::Refused(format!(
                    "{path} would pass the limit of 16 MiB. Split it"
                )));
            }
            files.insert(path, scan.clone());
        }
        Project::new(project.root.clone(), files, Some(project))
    }

    pub fn effect(&self, view: View) -> Result<Effect> {
        let (project, drift_checks) = (view.project.clone(), self.drift_checks);
        if self.changes.is_empty() {
            let same = (project, Vec::new());
            return Ok(Effect { before: same.clone(), after: same, drift_checks: &[] });
        }
        let (checks, mut before) = (Vec::from_iter(&CHECKS), Vec::new());
        let (after, outcome) = rayon::in_place_scope(|scope| {
            scope.spawn(|_| before = check::run(view, &checks));
            let outcome = Arc::new(self.outcome(view.project)?);
            Ok::<_, Error>((check::run(view.of(&outcome), &checks), outcome))
        })?;
        let written = self.changes.iter().map(|change| (&*change.path, &*change.after));
        view.forecast.expect(outcome.clone(), written);
        Ok(Effect { before: (project, before), after: (outcome, after), drift_checks })
    }

    /// A unified diff, which `git apply` takes unless a secret was withheld from it.
    pub fn diff(&self) -> String {
        let mut diff = String::new();
        for Change { path, before, after } in &self.changes {
            let old_name = if before.is_some() { format!("a/{path}") } else { "/dev/null".into() };
            let [old, new] = [before.as_deref().unwrap_or_default(), after]
                .map(|bytes| Redacted::file(path, String::from_utf8_lossy(bytes)));
            let lines =
                TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(&*old, &*new);
            diff += &lines
                .unified_diff()
                .context_radius(2)
                .header(&old_name, &format!("b/{path}"))
                .to_string();
        }
        diff
    }
}

/// Reads a file that is about to be edited. The index in memory is not trusted for that.
fn read_text(root: &Root, path: &str) -> Result<String> {
    let bytes = root.read(path)?.ok_or_else(|| Error::Conflict(path.into()))?;
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    text.ok_or_else(|| Error::Refused(format!("{path} is not UTF-8. Save it as UTF-8")))
}

/// Refuses text that is too long, or that has characters which no document should hold.
fn check_text(name: &str, text: &str, limit: usize) -> Result<()> {
    if text.len() > limit {
        return Err(Error::Argument(format!("`{name}` is longer than {limit} bytes. Shorten it")));
    }
    match text.chars().find(|c| c.is_control() && !matches!(c, '\t' | '\n' | '\r')) {
        Some(c) => {
            Err(Error::Argument(format!("`{name}` holds the control character {c:?}. Remove it")))
        }
        None => Ok(()),
    }
}
