//! The proof report: what was planned, against what the evidence shows.

mod evidence;
mod markdown;

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use serde::Serialize;

use self::evidence::Standing;
use crate::dag::Dag;
use crate::error::{Error, Result};
use crate::json::{clip, quote_text};
use crate::repair::{self, Reduction, Repair};
use crate::unit::{FileRule, PatchUnit, normalize};
use crate::verify::Verification;
use crate::words::listed;

/// What the caller says of one unit.
#[derive(Default)]
pub struct UnitResult {
    pub patch_id: String,
    pub ok: Option<bool>,
    pub changed_files: Vec<String>,
    pub lines_changed: Option<usize>,
    /// Oldest first.
    pub verification_results: Vec<Verification>,
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
enum UnitStatus {
    Proven,
    Failed,
    OutOfScope,
    Blocked,
    Unverified,
    Missing,
}

use UnitStatus::{Blocked, Failed, Missing, OutOfScope, Proven, Unverified};

#[derive(Serialize)]
struct UnitReport {
    patch_id: String,
    status: UnitStatus,
    reasons: Vec<String>,
    changed_files: BTreeSet<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    repair: Option<Repair>,
    #[serde(skip)]
    goal: String,
    #[serde(skip)]
    notes: Vec<String>,
}

#[derive(Serialize)]
pub struct Report {
    pub status: &'static str,
    counts: BTreeMap<UnitStatus, usize>,
    units: Vec<UnitReport>,
    changed_files: BTreeSet<String>,
    next_steps: Vec<String>,
    markdown: String,
}

pub fn assemble(
    task: Option<&str>,
    plan: Option<&[PatchUnit]>,
    results: Vec<UnitResult>,
) -> Result<Report> {
    let planned = plan.unwrap_or_default();
    let mut index = FxHashMap::default();
    for (n, unit) in planned.iter().enumerate() {
        if unit.patch_id.is_empty() || index.insert(unit.patch_id.clone(), n).is_some() {
            let message = format!(
                "units[{n}] has a repeated or empty patch_id. Pass the units as lcdl_decompose \
                 gave them."
            );
            return Err(Error::invalid_arguments(message));
        }
    }
    let needs =
        |unit: &PatchUnit| unit.depends_on.iter().filter_map(|id| index.get(id).copied()).collect();
    let waves = Dag::new(planned.iter().map(needs).collect()).waves().ok_or_else(|| {
        Error::invalid_arguments(
            "The units' depends_on form a cycle. Pass the units as lcdl_decompose gave them.",
        )
    })?;

    // The planned units come first, then those that only the results name.
    let mut merged: Vec<Option<UnitResult>> = planned.iter().map(|_| None).collect();
    for result in results {
        let n = *index.entry(result.patch_id.clone()).or_insert(merged.len());
        merged.resize_with(merged.len().max(n + 1), || None);
        merged[n] = Some(match merged[n].take() {
            Some(earlier) => earlier.followed_by(result),
            None => result,
        });
    }
    let judged = merged
        .into_iter()
        .enumerate()
        .map(|(n, result)| judge(planned.get(n), result, !planned.is_empty()));
    let mut units: Vec<_> = judged.collect();
    for n in waves.into_iter().flatten() {
        let is_unproven =
            |id: &&String| index.get(*id).is_none_or(|&needed| units[needed].status != Proven);
        let unproven: Vec<_> = planned[n].depends_on.iter().filter(is_unproven).collect();
        if !unproven.is_empty() && matches!(units[n].status, Proven | Unverified) {
            units[n].status = Blocked;
            units[n].reasons = vec![format!("depends on {}, not yet proven", listed(unproven, 10))];
        }
    }

    let count = |status| (status, units.iter().filter(|unit| unit.status == status).count());
    let counts =
        BTreeMap::from([Proven, Failed, OutOfScope, Blocked, Unverified, Missing].map(count));
    let status = if counts[&Failed] + counts[&OutOfScope] > 0 {
        "failed"
    } else if !units.is_empty() && counts[&Proven] == units.len() {
        "proven"
    } else {
        "incomplete"
    };
    let mut next_steps: Vec<_> =
        units.iter().enumerate().filter_map(|(n, unit)| next_step(unit, planned.get(n))).collect();
    if units.is_empty() {
        next_steps.push("Pass a result for each patch unit.".to_owned());
    }
    let changed_files = units.iter().flat_map(|unit| &unit.changed_files).cloned().collect();
    let mut report =
        Report { status, counts, units, changed_files, next_steps, markdown: String::new() };
    report.markdown = report.to_markdown(task);
    Ok(report)
}

impl UnitResult {
    /// Joins two attempts at one unit.
    fn followed_by(mut self, later: Self) -> Self {
        self.changed_files.extend(later.changed_files);
        self.verification_results.extend(later.verification_results);
        self.notes.extend(later.notes);
        Self { ok: later.ok, lines_changed: later.lines_changed.or(self.lines_changed), ..self }
    }
}

/// Judges a unit on its own, without its dependencies.
fn judge(unit: Option<&PatchUnit>, result: Option<UnitResult>, has_plan: bool) -> UnitReport {
    let mut report = UnitReport {
        patch_id: unit.map(|unit| unit.patch_id.clone()).unwrap_or_default(),
        status: Missing,
        reasons: vec!["no result was given".to_owned()],
        changed_files: BTreeSet::new(),
        repair: None,
        goal: unit.map(|unit| unit.goal.clone()).unwrap_or_default(),
        notes: Vec::new(),
    };
    let Some(result) = result else { return report };
    let standing = Standing::of(&result.patch_id, &result.verification_results);

    // A claim may add to what was measured, and never take from it.
    let measured = standing.patch.iter().flat_map(|patch| &patch.changed_files);
    let files: BTreeSet<_> = result.changed_files.iter().chain(measured).collect();
    let lines = result
        .lines_changed
        .max(standing.patch.map(|patch| patch.lines_changed))
        .unwrap_or_default();
    report.changed_files = files
        .iter()
        .map(|path| if path.starts_with('/') { (*path).clone() } else { normalize(path) })
        .collect();
    let breaches = match unit {
        Some(unit) => breaches(unit, &files, report.changed_files.len(), lines),
        None if has_plan => vec!["it is not among the planned units".to_owned()],
        None => Vec::new(),
    };

    let mut failures = Vec::new();
    for failed in &standing.failures {
        let Reduction { failure, repair, .. } = repair::reduce(failed, &[], usize::MAX);
        let cause = evidence::cause(failed).unwrap_or_else(|| failure.kind.name());
        let name = if failed.verifier_id.is_empty() { "a check" } else { &failed.verifier_id };
        failures.push(format!("{} failed: {}", clip(name, 80), clip(&cause, 200)));
        report.repair = Some(repair);
    }
    if result.ok == Some(false) {
        failures.push("its result says ok: false".to_owned());
    }
    (report.status, report.reasons) = if !failures.is_empty() {
        (Failed, [failures, breaches].concat())
    } else if !breaches.is_empty() {
        (OutOfScope, breaches)
    } else if standing.passed.is_empty() {
        (Unverified, vec!["no verification of its output passed".to_owned()])
    } else {
        let is_untested =
            !standing.was_run && unit.is_some_and(|unit| !unit.verification_commands.is_empty());
        let caveat = if is_untested { "; no result of its commands was given" } else { "" };
        (Proven, vec![format!("passed {}{caveat}", listed(&standing.passed, 10))])
    };
    report.reasons.truncate(20);
    UnitReport { patch_id: result.patch_id.clone(), notes: result.notes.clone(), ..report }
}

fn breaches(
    unit: &PatchUnit,
    files: &BTreeSet<&String>,
    file_count: usize,
    lines: usize,
) -> Vec<String> {
    let rule = FileRule::of(unit);
    let refused = files
        .iter()
        .filter_map(|path| Some(format!("{} {}", quote_text(path), rule.check(path).err()?)));
    let limits =
        [("files", file_count, unit.max_files_changed), ("lines", lines, unit.max_lines_changed)];
    let exceeded = limits.into_iter().filter_map(|(noun, count, limit)| {
        limit
            .filter(|&limit| count > limit)
            .map(|limit| format!("changed {count} {noun}, and the limit is {limit}"))
    });
    exceeded.chain(refused).collect()
}

fn next_step(report: &UnitReport, unit: Option<&PatchUnit>) -> Option<String> {
    let command = unit.and_then(|unit| unit.verification_commands.first());
    let step = match (report.status, &report.repair, command) {
        (Proven | Blocked, ..) => return None,
        (Failed, Some(repair), _) => repair.prompt_suffix.clone(),
        (Failed, None, _) => "Do the unit again, and verify it.".to_owned(),
        (OutOfScope, ..) => "Undo what lies outside the unit, or plan a unit for it.".to_owned(),
        (Unverified, _, Some(command)) => {
            format!("Run {}, and pass its result in verification_results.", command.join(" "))
        }
        (Unverified, _, None) => {
            "Verify it, and pass the result in verification_results.".to_owned()
        }
        (Missing, ..) => "Do the unit, and pass its result.".to_owned(),
    };
    Some(format!("{}: {step}", report.patch_id))
}
