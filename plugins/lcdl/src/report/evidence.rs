//! What a unit's verification results show, once later ones have replaced earlier ones.

use std::collections::{BTreeMap, BTreeSet};

use crate::verify::{PatchSize, Status, Verification};

#[derive(Default)]
pub(super) struct Standing<'a> {
    /// The failures that nothing later made good, oldest first.
    pub failures: Vec<&'a Verification>,
    /// The verifiers that passed an output.
    pub passed: BTreeSet<&'a str>,
    /// Something that the caller ran passed, and not only a contract.
    pub was_run: bool,
    /// The last patch that was verified.
    pub patch: Option<&'a PatchSize>,
}

impl<'a> Standing<'a> {
    pub fn of(patch_id: &str, results: &'a [Verification]) -> Self {
        let mut standing = Self::default();
        // By verifier, then by task: a review that passes says nothing of a patch that failed.
        let mut open: BTreeMap<&str, BTreeMap<Option<&str>, usize>> = BTreeMap::new();
        for (n, result) in results.iter().enumerate() {
            let patch = result.evidence.patch.as_ref();
            if patch.is_some_and(|patch| !patch.patch_id.is_empty() && patch.patch_id != patch_id)
                && !result.shows_failure()
            {
                continue; // It proves another unit.
            }
            standing.patch = patch.or(standing.patch);
            let task = result.evidence.task_id.as_deref();
            for (verifier, status) in verdicts(result) {
                let tasks = open.entry(verifier).or_default();
                match status {
                    Status::Fail => drop(tasks.insert(task, n)),
                    Status::Pass | Status::Warn if !result.evidence.input_only => {
                        // A result that names no task stands for any.
                        match task {
                            Some(_) => drop((tasks.remove(&task), tasks.remove(&None))),
                            None => tasks.clear(),
                        }
                        if !result.shows_failure() {
                            standing.was_run |= task.is_none();
                            standing.passed.insert(if verifier.is_empty() {
                                "an unnamed check"
                            } else {
                                verifier
                            });
                        }
                    }
                    _ => {}
                }
            }
        }
        let failed: BTreeSet<_> = open.values().flat_map(BTreeMap::values).collect();
        standing.failures = failed.into_iter().map(|&n| &results[n]).collect();
        standing
    }
}

/// A merged result carries only its first failure's name, so each of its checks counts too.
fn verdicts(result: &Verification) -> BTreeMap<&str, Status> {
    let mut verdicts: BTreeMap<_, _> =
        result.evidence.checks.iter().map(|(id, status)| (id.as_str(), *status)).collect();
    verdicts.insert(
        &result.verifier_id,
        if result.shows_failure() { Status::Fail } else { result.status },
    );
    verdicts
}

/// Says in one line why a result counts as failed.
pub(super) fn cause(result: &Verification) -> Option<String> {
    let stated = result
        .errors
        .iter()
        .chain([&result.summary])
        .flat_map(|text| text.lines())
        .find(|line| !line.trim().is_empty());
    let exit =
        result.evidence.exit_code.filter(|&code| code != 0).map(|code| format!("exit code {code}"));
    match (result.status, stated, exit) {
        (Status::Fail, Some(line), _) | (_, Some(line), None) => Some(line.to_owned()),
        (_, _, exit) => exit,
    }
}
