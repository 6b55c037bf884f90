use std::path::Path;

use packhost_plugin_api::Call;
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::arguments::{Earlier, Object, field_or_all};
use super::envelope::fitted;
use super::results::{Planned, Results};
use super::{evidence, working_tree};
use crate::error::{Error, Result};
use crate::json::items;
use crate::report::{self, OnDisk, UnitResult};
use crate::state::State;
use crate::unit::PatchUnit;
use crate::verification::{PatchSize, Verification};

/// Check that a coding task is done, before you say so. A step (unit) is proven only if its change
/// is in scope and its test commands passed after it. Otherwise this says what to do next.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// {patch_id: the unit's id, verification_results: oldest first, each an id from lcdl_verify or
    /// {evidence: {command, exit_code, log_path}}, notes?}.
    #[schemars(with = "Vec<Object>")]
    results: Vec<Given>,
    /// The plan's id, or its units.
    #[schemars(with = "Option<super::arguments::OneOrList>")]
    units: Option<Earlier>,
    task: Option<String>,
    /// Never cut the answer.
    full: Option<bool>,
}

/// Strict, because evidence under a misspelt name would go unread.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Given {
    #[serde(alias = "unit", alias = "id")]
    patch_id: String,
    ok: Option<bool>,
    changed_files: Option<Vec<String>>,
    lines_changed: Option<usize>,
    verification_results: Option<Vec<Value>>,
    #[serde(default, deserialize_with = "crate::verification::lines")]
    notes: Vec<String>,
}

pub fn run(state: &State, args: Args, call: &Call) -> Result<Value> {
    let kept = Results::of(call);
    let units = match args.units {
        Some(Earlier(given)) => Some(given_units(given, &kept)?),
        None => implied_units(&args.results, &kept)?,
    };
    let mut results = Vec::new();
    let names = units.iter().flatten().flat_map(|unit| [(&unit.id, unit), (&unit.patch_id, unit)]);
    let by_name: FxHashMap<_, _> = names.filter(|(name, _)| !name.is_empty()).collect();
    for given in args.results {
        let unit = by_name.get(&given.patch_id);
        if unit.is_none() && Results::is_unit_id(&given.patch_id) {
            kept.get(&given.patch_id)?;
            return Err(Error::invalid_arguments(format!(
                "{} is a unit of another plan. Report on one plan at a time, with its own units.",
                given.patch_id
            )));
        }
        let planned = unit.and_then(|unit| kept.planned(&unit.id));
        let root = planned.as_ref().map(|plan| plan.snapshot.root());
        let from_root = |path: String| {
            let within = root.and_then(|root| Path::new(&path).strip_prefix(root).ok());
            within.map_or(path.clone(), |within| within.to_string_lossy().into_owned())
        };
        let verifications = given.verification_results.into_iter().flatten();
        let verifications =
            verifications.map(|given| evidence::verification(given, None, root, (state, call)));
        results.push(UnitResult {
            patch_id: unit.map_or(given.patch_id, |unit| unit.patch_id.clone()),
            ok: given.ok,
            changed_files: given.changed_files.into_iter().flatten().map(from_root).collect(),
            lines_changed: given.lines_changed,
            verification_results: verifications.collect::<Result<_>>()?,
            notes: given.notes,
        });
    }
    let look = |unit: &PatchUnit, result: &UnitResult| {
        let Some(plan) = kept.planned(&unit.id) else { return Ok(None) };
        let own =
            result.verification_results.iter().rev().filter(|given| given.is_about(&unit.patch_id));
        let given = own.filter_map(|given| given.evidence.patch.clone()).next();
        let remembered =
            || Verification::deserialize(&*kept.last_verification(&unit.id)?).ok()?.evidence.patch;
        on_disk(state, call, &plan, unit, given.or_else(remembered)).map(Some)
    };
    let report = report::assemble(args.task.as_deref(), units.as_deref(), results, &look)?;
    Ok(fitted(
        report,
        &["units", "changed_files", "next_steps", "markdown"],
        args.full == Some(true),
    ))
}

/// Reads a plan, one unit or a list of units, each whole or by its id.
fn given_units(given: Value, kept: &Results) -> Result<Vec<PatchUnit>> {
    let listed = |value: Value| match field_or_all(value, "units") {
        Value::Array(units) => units,
        unit => vec![unit],
    };
    let entries = listed(kept.resolve(given)?).into_iter().map(|entry| kept.resolve(entry));
    let units: Value = entries.collect::<Result<Vec<_>>>()?.into_iter().flat_map(listed).collect();
    serde_json::from_value(units).map_err(|cause| {
        Error::invalid_arguments(format!("units: {:.200}. Pass the plan's id.", cause.to_string()))
    })
}

/// Finds the plan that the results speak of, so that leaving it out does not escape its commands.
fn implied_units(results: &[Given], kept: &Results) -> Result<Option<Vec<PatchUnit>>> {
    let given = results.iter().flat_map(|given| given.verification_results.iter().flatten());
    let patches: Vec<_> = given
        .filter_map(|result| {
            Some(kept.resolve(result.clone()).ok()?.pointer("/evidence/patch")?.clone())
        })
        .collect();
    let verified = patches.iter().filter_map(|patch| patch["unit_id"].as_str());
    let mut ids = results.iter().map(|given| given.patch_id.as_str()).chain(verified);
    // A bare `p1` means the newest plan's, unless its patch was verified for a unit of the caller's own.
    let newest = || {
        kept.newest_plan().filter(|plan| {
            let is_planned = |given: &Given| {
                items(&plan["units"]).iter().any(|unit| unit["patch_id"] == *given.patch_id)
            };
            patches.is_empty() && results.iter().any(is_planned)
        })
    };
    let plan = ids.find_map(|id| kept.plan_of(id)).or_else(newest);
    plan.map(|plan| given_units(items(&plan["units"]).into(), kept)).transpose()
}

/// Looks at the working tree again, since it may have changed after the caller's last verification.
fn on_disk(
    state: &State,
    call: &Call,
    plan: &Planned,
    unit: &PatchUnit,
    verified: Option<PatchSize>,
) -> Result<OnDisk> {
    let (mut judged, last_change, is_as_verified) =
        working_tree::with(state, call, plan, |tree| {
            let judged = tree.verify(unit);
            let files: Vec<_> = judged.changes.iter().map(|change| change.path.clone()).collect();
            let is_as_verified = verified.map(|patch| {
                tree.digest(if patch.is_of_working_tree { &files } else { &patch.changed_files })
                    == patch.digest
            });
            let once_changed = Results::of(call).files_seen_changed(&unit.id);
            (judged, tree.last_change(&files, &once_changed), is_as_verified)
        })?;
    working_tree::add_commands(state, call, plan.snapshot.root(), &mut judged)?;
    let verdict = (!judged.changes.is_empty()).then_some(judged.result);
    Ok(OnDisk { verdict, last_change, is_as_verified })
}
