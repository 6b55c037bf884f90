//! What the tools of the loop need from the repository: its snapshots, and the checks that go
//! beyond a patch's own text.

use std::path::Path;
use std::sync::Arc;

use packhost_plugin_api::Call;
use repo_files::{Root, paths};
use serde_json::{Value, json};

use super::results::Planned;
use crate::context::TestFiles;
use crate::error::Result;
use crate::json::items;
use crate::snapshot::Snapshot;
use crate::state::State;
use crate::verify::{Change, Content, Verified, WorkingTree};

/// Each is two calls of another pack.
const MAX_PYTHON_FILES: usize = 10;

pub fn snapshot(
    state: &State,
    call: &Call,
    root: &Path,
    wanted: &[&String],
) -> Result<Arc<Snapshot>> {
    let cancel = || call.is_cancelled();
    let paths = state
        .repos
        .with(root, &cancel, |repo| Ok(repo.paths_under("").map(Arc::from).collect()))?;
    state.snapshots.take(&Root::open(root)?, paths, wanted, &cancel)
}

/// Runs `work` on the working tree of a plan, as it stands now.
pub fn with<T>(
    state: &State,
    call: &Call,
    plan: &Planned,
    work: impl FnOnce(&WorkingTree) -> T,
) -> Result<T> {
    let root = Root::open(plan.snapshot.root())?;
    let now = snapshot(state, call, root.path(), &[])?;
    Ok(work(&WorkingTree { root: &root, planned: &plan.snapshot, now: &now, units: &plan.units }))
}

/// A plan's commands test the files that it guessed. This adds those for the files that really changed.
pub fn add_commands(
    state: &State,
    call: &Call,
    root: &Path,
    verified: &mut Verified,
) -> Result<()> {
    let Some(patch) = &mut verified.result.evidence.patch else { return Ok(()) };
    let kept = verified.changes.iter().filter(|change| !matches!(change.after, Content::Absent));
    let changed: Vec<_> = kept.map(|change| change.path.as_str()).collect();
    let cancel = || call.is_cancelled();
    patch.commands = state.repos.with(root, &cancel, |repo| {
        Ok(TestFiles::new(Some(repo), &[], &[]).widened(patch.commands.clone(), &changed))
    })?;
    Ok(())
}

/// Returns what lcp-docs' `check_python` finds in the changed Python files and did not find before.
pub fn python_warnings(call: &Call, changes: &[Change]) -> Vec<String> {
    let python: Vec<_> =
        changes.iter().filter(|change| paths::extension(&change.path) == "py").collect();
    let listed = if python.is_empty() { Vec::new() } else { call.other_tools() };
    // The operator may have given that pack a prefix.
    let Some(tool) = listed.iter().find(|name| name.ends_with("check_python")) else {
        return Vec::new();
    };
    let findings = |code: &str| {
        let reply =
            call.call_tool(tool, &json!({"code": code})).ok().filter(|reply| !reply.is_error())?;
        Some(items(&reply.value()["findings"]).to_vec())
    };
    let mut warnings = Vec::new();
    for change in python.into_iter().take(MAX_PYTHON_FILES) {
        let Some(now) = change.after.text().and_then(findings).filter(|now| !now.is_empty()) else {
            continue;
        };
        let mut before = change.before.text().and_then(findings).unwrap_or_default();
        for finding in now {
            // Lines move, so a finding is known by what it says.
            let is_same = |old: &Value| {
                old["kind"] == finding["kind"] && old["message"] == finding["message"]
            };
            match before.iter().position(is_same) {
                Some(old) => drop(before.swap_remove(old)),
                None => warnings.push(describe(&change.path, &finding)),
            }
        }
    }
    warnings
}

fn describe(path: &str, finding: &Value) -> String {
    let message = finding["message"].as_str().unwrap_or_default();
    let mut said =
        format!("{path}:{}: {}", finding["line"], packhost_plugin_api::text::clip(message, 300));
    let suggestions: Vec<_> = crate::json::strings(&finding["suggestions"]).take(3).collect();
    if !suggestions.is_empty() {
        said += &format!(" (try {})", suggestions.join(", "));
    }
    said
}
