//! The proof report: what was planned, against what the evidence shows.

mod evidence;
mod judge;
mod markdown;

use std::collections::{BTreeMap, BTreeSet};

use packhost_plugin_api::text::listed;
use rustc_hash::FxHashMap;
use serde::Serialize;

pub use self::evidence::OnDisk;
use self::judge::judge;
use crate::dag::Dag;
use crate::error::{Error, Result};
use crate::repair::Repair;
use crate::unit::PatchUnit;
use crate::verification::Verification;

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
    #[serde(skip)]
    next_step: Option<String>,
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

/// `look` says what the disk shows of a unit, if that can be known.
pub fn assemble(
    task: Option<&str>,
    plan: Option<&[PatchUnit]>,
    results: Vec<UnitResult>,
    look: &dyn Fn(&PatchUnit, &UnitResult) -> Result<Option<OnDisk>>,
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
    let mut units = Vec::new();
    for (n, result) in merged.into_iter().enumerate() {
        let unit = planned.get(n);
        let on_disk = unit.zip(result.as_ref()).map(|(unit, result)| look(unit, result));
        units.push(judge(unit, result, on_disk.transpose()?.flatten(), !planned.is_empty()));
    }
    for n in waves.into_iter().flatten() {
        let is_unproven =
            |id: &&String| index.get(*id).is_none_or(|&needed| units[needed].status != Proven);
        let unproven: Vec<_> = planned[n].depends_on.iter().filter(is_unproven).collect();
        if !unproven.is_empty() && matches!(units[n].status, Proven | Unverified) {
            units[n].status = Blocked;
            units[n].next_step = None;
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
    let mut next_steps: Vec<_> = units
        .iter()
        .filter_map(|unit| Some(format!("{}: {}", unit.patch_id, unit.next_step.as_ref()?)))
        .collect();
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
