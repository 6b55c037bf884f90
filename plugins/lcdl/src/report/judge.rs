//! Judges one unit on its own, without its dependencies.

use std::collections::BTreeSet;

use packhost_plugin_api::text::{clip, listed};
use repo_files::paths;
use repo_files::roles::Role;

use super::UnitStatus::{Failed, Missing, OutOfScope, Proven, Unverified};
use super::evidence::{self, Assessment, Gap, OnDisk};
use super::{UnitReport, UnitResult};
use crate::context::is_runnable_test;
use crate::json::quote_text;
use crate::repair::{self, Reduction};
use crate::unit::{FileRule, PatchUnit, Refusal, UnitKind};
use crate::verification::{PatchSize, verifier};

const HOW_TO_GIVE: &str = "add {evidence: {command, exit_code, log_path}} to verification_results";

pub(super) fn judge(
    unit: Option<&PatchUnit>,
    result: Option<UnitResult>,
    on_disk: Option<OnDisk>,
    has_plan: bool,
) -> UnitReport {
    let mut report = UnitReport {
        patch_id: unit.map(|unit| unit.patch_id.clone()).unwrap_or_default(),
        status: Missing,
        reasons: vec!["no result was given".to_owned()],
        changed_files: BTreeSet::new(),
        repair: None,
        goal: unit.map(|unit| unit.goal.clone()).unwrap_or_default(),
        notes: Vec::new(),
        next_step: Some("Do the unit, and pass its result.".to_owned()),
    };
    let Some(mut result) = result else { return report };
    result
        .verification_results
        .retain(|given| given.is_about(&result.patch_id) || given.shows_failure());
    let commands = unit.map_or(&[][..], |unit| &unit.verification_commands);
    let evidence = Assessment::of(commands, &result.verification_results, on_disk.as_ref());

    // A claim may add to what was measured, and never take from it.
    let measured = evidence.patch.iter().flat_map(|patch| &patch.changed_files);
    let spelt =
        |path: &String| if paths::is_absolute(path) { path.clone() } else { paths::tidy(path) };
    report.changed_files = result.changed_files.iter().chain(measured).map(spelt).collect();
    // The working tree's lines were judged already, against the limits of all units that share them.
    let measured = evidence.patch.filter(|patch| !patch.is_of_working_tree);
    let lines = result.lines_changed.max(measured.map(|patch| patch.lines_changed));
    let (mut breaches, unplanned) = match unit {
        Some(unit) => breaches(unit, &report.changed_files, lines.unwrap_or_default()),
        None if has_plan => (vec!["it is not among the planned units".to_owned()], Vec::new()),
        None => Default::default(),
    };

    let (mut failures, mut again) = (Vec::new(), None);
    for &failed in &evidence.failures {
        let Reduction { failure, repair, .. } = repair::reduce(failed, &[], usize::MAX);
        let cause = evidence::cause(failed).unwrap_or_else(|| failure.kind.name());
        let is_of_tree =
            failed.evidence.patch.as_ref().is_some_and(|patch| patch.is_of_working_tree);
        if is_of_tree && failed.verifier_id == verifier::PATCH_SCOPE {
            breaches
                .extend((breaches.is_empty() && !report.changed_files.is_empty()).then_some(cause));
            continue;
        }
        let name = if failed.name().is_empty() { "a check" } else { failed.name() };
        failures.push(format!("{} failed: {}", clip(name, 80), clip(&cause, 200)));
        report.repair = Some(repair);
        again = Some(&failed.evidence.command).filter(|command| !command.is_empty());
    }
    if result.ok == Some(false) {
        failures.push("its result says ok: false".to_owned());
    }
    let gaps: Vec<_> =
        evidence.commands.iter().filter_map(|(command, gap)| Some((command, (*gap)?))).collect();
    let is_off_disk = on_disk.as_ref().is_some_and(|disk| disk.verdict.is_none());

    (report.status, report.reasons, report.next_step) = if !failures.is_empty() {
        let step = report
            .repair
            .as_ref()
            .map_or("Do the unit again, and verify it.", |repair| &repair.prompt_suffix);
        // The failure may be mended already, and only a new run can show that.
        let again = again.map(|command| {
            let command = repo_files::Redacted::message(command.as_str());
            format!(" Then run `{}` again, and add its result.", clip(&command, 200))
        });
        (Failed, [failures, breaches].concat(), Some(step.to_owned() + &again.unwrap_or_default()))
    } else if !breaches.is_empty() {
        (
            OutOfScope,
            breaches,
            Some("Undo what lies outside the unit, or plan a unit for it.".to_owned()),
        )
    } else if is_off_disk && evidence.patch.is_none_or(|patch| patch.is_of_working_tree) {
        let commands = listed(evidence.commands.iter().map(|(command, _)| command), 5);
        let step = format!("Make the change, run {commands}, and {HOW_TO_GIVE}.");
        (
            Unverified,
            vec!["none of its files has changed since the plan was made".to_owned()],
            Some(step),
        )
    } else if unit.zip(evidence.patch).is_some_and(changes_only_tests) {
        let step =
            "Change the code too. If the task is only about tests, plan it with those as only.";
        let reason = "it is a unit of code, and only its tests have changed";
        (Unverified, vec![reason.to_owned()], Some(step.to_owned()))
    } else if let Some(&(_, first)) = gaps.first() {
        let before = match first {
            Gap::NoTests => "Add a test, then run",
            Gap::NotApplied => "Apply the patch, then run",
            Gap::Undated => "Verify the unit, then run",
            Gap::Stale | Gap::Unclear | Gap::OnlyClaimed | Gap::NotRun => "Run",
        };
        let commands = listed(gaps.iter().map(|(command, _)| command), 5);
        let reasons = gaps.iter().map(|(command, gap)| gap.describe(command)).collect();
        (Unverified, reasons, Some(format!("{before} {commands}, and {HOW_TO_GIVE}.")))
    } else {
        let passed = evidence.commands.iter().map(|(command, _)| match command.as_str() {
            evidence::ANY_COMMAND => "a check of the caller's choice, as it has no commands",
            command => command,
        });
        let mut reasons = vec![format!("passed {}", listed(passed, 10))];
        if !unplanned.is_empty() {
            reasons.push(format!(
                "it also changed {}, which the plan did not expect",
                listed(unplanned, 5)
            ));
        }
        (Proven, reasons, None)
    };
    report.reasons.truncate(20);
    UnitReport { patch_id: result.patch_id.clone(), notes: result.notes.clone(), ..report }
}

/// Tests that pass on the old code show nothing about a fix, and may have been weakened to pass.
fn changes_only_tests((unit, patch): (&PatchUnit, &PatchSize)) -> bool {
    unit.kind == UnitKind::Code
        && unit.files_are_guessed
        && unit.allowed_files.iter().any(|path| Role::of(path) == Role::Source)
        && patch.changed_files.iter().all(|path| is_runnable_test(path))
}

/// Returns how a unit broke its limits, and the files that it may change but was not expected to.
fn breaches(
    unit: &PatchUnit,
    files: &BTreeSet<String>,
    lines: usize,
) -> (Vec<String>, Vec<String>) {
    let exceeded = unit.exceeded_limits(files.len(), lines);
    let mut breaches: Vec<_> = exceeded
        .map(|(_, noun, count, limit)| format!("changed {count} {noun}, and the limit is {limit}"))
        .collect();
    let (rule, mut unplanned) = (FileRule::of(unit), Vec::new());
    for path in files {
        match rule.check(path) {
            Ok(()) => {}
            Err(Refusal::Unplanned) => unplanned.push(path.clone()),
            Err(refusal) => breaches.push(format!("{} {refusal}", quote_text(path))),
        }
    }
    (breaches, unplanned)
}
