use packhost_plugin_api::Call;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::arguments::{Earlier, Object, field_or_all};
use super::envelope::fitted;
use crate::error::{Error, Result};
use crate::report::{self, UnitResult};
use crate::{state::State, unit::PatchUnit, verify::Verification};

/// Finish a task with a proof report. A unit is proven by passing verification results within its
/// scope, never by a claim.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// {patch_id, ok?, changed_files?, lines_changed?, notes?, verification_results: oldest first,
    /// from lcdl_verify or {status: pass|fail, verifier_id}}.
    #[schemars(with = "Vec<Object>")]
    results: Vec<Given>,
    /// From lcdl_decompose.
    #[schemars(with = "Option<Vec<Object>>")]
    units: Option<Value>,
    task: Option<String>,
    /// Never cut the answer.
    full: Option<bool>,
}

/// Strict, because evidence under a misspelt name would go unread.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Given {
    patch_id: String,
    ok: Option<bool>,
    changed_files: Option<Vec<String>>,
    lines_changed: Option<usize>,
    verification_results: Option<Vec<Earlier<Verification>>>,
    #[serde(default, deserialize_with = "crate::verify::lines")]
    notes: Vec<String>,
}

pub fn run(_: &State, args: Args, _: &Call) -> Result<Value> {
    let units = args
        .units
        .map(|units| serde_json::from_value::<Vec<PatchUnit>>(field_or_all(units, "units")));
    let units = units.transpose().map_err(|cause| {
        Error::invalid_arguments(format!(
            "units: {:.200}. Pass them as lcdl_decompose gave them.",
            cause.to_string()
        ))
    })?;
    let results = args.results.into_iter().map(|given| UnitResult {
        patch_id: given.patch_id,
        ok: given.ok,
        changed_files: given.changed_files.unwrap_or_default(),
        lines_changed: given.lines_changed,
        verification_results: given
            .verification_results
            .into_iter()
            .flatten()
            .map(|Earlier(result)| result)
            .collect(),
        notes: given.notes,
    });
    let report = report::assemble(args.task.as_deref(), units.as_deref(), results.collect())?;
    Ok(fitted(
        report,
        &["units", "changed_files", "next_steps", "markdown"],
        args.full == Some(true),
    ))
}
