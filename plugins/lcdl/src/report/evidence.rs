//! What a unit's verification results show, once later ones have replaced earlier ones.

use std::time::SystemTime;

use crate::command::{self, Run};
use crate::logs::Outcome;
use crate::pattern::pattern;
use crate::verification::{PatchSize, Status, Verification, verifier};

/// What the disk says of a unit that was planned in this session.
pub struct OnDisk {
    /// The verdict on the working tree, unless none of the unit's files has changed.
    pub verdict: Option<Verification>,
    pub last_change: Option<SystemTime>,
    /// Whether the files are as the unit's last verification saw or made them, if it had one.
    pub is_as_verified: Option<bool>,
}

pub(super) struct Assessment<'a> {
    /// The failures that nothing later made good, oldest first.
    pub failures: Vec<&'a Verification>,
    /// The change that is judged: the working tree's, else the last patch that was verified.
    pub patch: Option<&'a PatchSize>,
    /// Each command that is needed, with the reason why it has not been shown to pass, if any.
    pub commands: Vec<(String, Option<Gap>)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Gap {
    NoTests,
    NotApplied,
    /// Nothing tells whether it ran before or after the last change.
    Undated,
    Stale,
    /// No exit code of its own came with it, and its log does not count passed tests.
    Unclear,
    OnlyClaimed,
    NotRun,
}

impl Gap {
    pub fn describe(self, command: &str) -> String {
        match self {
            Self::NoTests => format!("{command} ran no test"),
            Self::NotApplied => {
                format!("{command} ran, but the verified patch is not in the working tree")
            }
            Self::Undated => {
                format!("the result of {command} is not known to follow the last change")
            }
            Self::Stale => format!("the result of {command} is from before the last change"),
            Self::Unclear => format!(
                "{command} has neither its own exit_code (a pipe hides it) nor a log that shows a pass"
            ),
            Self::OnlyClaimed => format!("{command} is said to pass, with no exit_code or log"),
            Self::NotRun => format!("no result of {command} was given"),
        }
    }
}

/// What stands for the commands of a unit that has none.
pub(super) const ANY_COMMAND: &str = "the project's tests";

impl<'a> Assessment<'a> {
    /// `results` are oldest first, and hold no patch that proves another unit.
    pub fn of(
        planned: &[Vec<String>],
        results: &'a [Verification],
        disk: Option<&'a OnDisk>,
    ) -> Self {
        let verdict = disk.and_then(|disk| disk.verdict.as_ref());
        let last_patch = results.iter().rposition(|result| result.evidence.patch.is_some());
        let patch_of = |result: &'a Verification| result.evidence.patch.as_ref();
        let verified = last_patch.and_then(|n| patch_of(&results[n]));
        let patch = verdict.and_then(patch_of).or(verified);

        let gap = |n: usize, result: &Verification, run: &Run| {
            let follows_patch = last_patch.is_none_or(|last| n > last);
            let has_exit_code = result.evidence.exit_code.is_some() && !run.hides_exit_code;
            let is_judged = disk.is_some() || !planned.is_empty();
            match (disk, result.evidence.log_time) {
                _ if !result.evidence.is_of_command() => Some(Gap::OnlyClaimed),
                _ if result.read_log().outcome == Outcome::NoTests => Some(Gap::NoTests),
                _ if is_judged
                    && !has_exit_code
                    && result.read_log().outcome != Outcome::Passed =>
                {
                    Some(Gap::Unclear)
                }
                // The run may have been in another checkout, but it may as well be of the old code.
                (Some(OnDisk { verdict: None, .. }), _) => Some(Gap::NotApplied),
                (None, _) => (!follows_patch).then_some(Gap::Stale),
                (Some(disk), Some(logged)) => {
                    let has_changed = disk.is_as_verified == Some(false);
                    let is_pending =
                        has_changed && verified.is_some_and(|patch| !patch.is_of_working_tree);
                    // File times move in steps, so a change just after a run can share its time.
                    let is_older = Some(logged) < disk.last_change
                        || has_changed && Some(logged) == disk.last_change;
                    (is_older || is_pending && !follows_patch).then_some(Gap::Stale)
                }
                (Some(_), None) if !follows_patch => Some(Gap::Stale),
                (Some(disk), None) => (disk.is_as_verified != Some(true)).then_some(Gap::Undated),
            }
        };
        let passes: Vec<_> = (results.iter().enumerate())
            .filter(|(_, result)| has_passed(result) && !is_of_contract(result))
            .map(|(n, result)| {
                let run = Run::parse(result.name());
                (gap(n, result, &run), run, result)
            })
            .collect();
        let least_gap = |needed: Option<Run>| {
            let covering = passes.iter().filter(|(_, run, result)| match &needed {
                Some(needed) => run.covers(needed),
                None => is_test_run(result),
            });
            covering.map(|(gap, ..)| *gap).min().unwrap_or(Some(Gap::NotRun))
        };
        let measured = patch.iter().flat_map(|patch| &patch.commands);
        let mut needed: Vec<String> = Vec::new();
        for line in measured.chain(planned).map(|argv| command::line(argv)) {
            if !needed
                .iter()
                .any(|wider| *wider == line || Run::parse(wider).covers(&Run::parse(&line)))
            {
                needed.push(line);
            }
        }
        let mut commands: Vec<_> = needed
            .iter()
            .map(|line| (format!("`{line}`"), least_gap(Some(Run::parse(line)))))
            .collect();
        if commands.is_empty() {
            commands.push((ANY_COMMAND.to_owned(), least_gap(None)));
        }

        let all: Vec<_> = results.iter().chain(verdict).collect();
        let is_open = |n: &usize| {
            all[*n].shows_failure() && !all[n + 1..].iter().any(|later| makes_good(later, all[*n]))
        };
        Self { failures: (0..all.len()).filter(is_open).map(|n| all[n]).collect(), patch, commands }
    }
}

fn has_passed(result: &Verification) -> bool {
    matches!(result.status, Status::Pass | Status::Warn)
        && !result.evidence.input_only
        && !result.shows_failure()
}

/// Where a unit names no command, this tells a check of the code from `ls` or `git status`.
fn is_test_run(result: &Verification) -> bool {
    let names = pattern!(r"(?i)test|spec|check|verif|lint|build|jest|mocha|tox|nox");
    names.is_match(result.name()) || result.read_log().outcome == Outcome::Passed
}

/// Tells the results of `lcdl_verify` from those of the caller's own checks.
fn is_of_contract(result: &Verification) -> bool {
    result.evidence.task_id.is_some() || verifier::ALL.contains(&result.verifier_id.as_str())
}

/// Tells whether a later result settles a failure. A review that passes says nothing of a patch
/// that failed, nor one command of another.
fn makes_good(later: &Verification, failure: &Verification) -> bool {
    // The later verdict on a patch stands, whichever way it goes.
    if later.evidence.patch.is_some() && failure.evidence.patch.is_some() {
        return true;
    }
    let is_same_check = match (is_of_contract(later), is_of_contract(failure)) {
        (true, true) => {
            let tasks = later.evidence.task_id.as_ref().zip(failure.evidence.task_id.as_ref());
            tasks.is_none_or(|(later, failed)| later == failed)
        }
        (false, false) => {
            (failure.name().is_empty() || later.name() == failure.name())
                || !failure.verifier_id.is_empty() && later.verifier_id == failure.verifier_id
                || Run::parse(later.name()).covers(&Run::parse(failure.name()))
        }
        _ => false,
    };
    // What a run showed, only a newer run can take back, wherever it stands in the list.
    let times = later.evidence.log_time.zip(failure.evidence.log_time);
    let outweighs = !failure.evidence.is_of_command()
        || later.evidence.is_of_command()
            && later.read_log().outcome != Outcome::NoTests
            && times.is_none_or(|(later, failed)| later >= failed);
    is_same_check && has_passed(later) && outweighs
}

/// Says in one line why a result counts as failed.
pub(super) fn cause(result: &Verification) -> Option<String> {
    let texts = result
        .errors
        .iter()
        .chain([&result.summary])
        .map(|text| repo_files::Redacted::message(text.as_str()));
    let stated = texts
        .filter_map(|text| Some(text.lines().find(|line| !line.trim().is_empty())?.to_owned()))
        .next();
    let exit =
        result.evidence.exit_code.filter(|&code| code != 0).map(|code| format!("exit code {code}"));
    match result.status {
        Status::Fail => stated.or(exit),
        _ if result.errors.is_empty() => {
            exit.or(Some("it is said to pass, but its log shows failures".to_owned()))
        }
        _ => exit.or(stated),
    }
}
