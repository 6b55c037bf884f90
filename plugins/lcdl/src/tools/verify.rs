use packhost_plugin_api::Call;
use repo_files::Root;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::arguments::Earlier;
use super::results::Results;
use super::working_tree;
use crate::error::{Error, Result};
use crate::json::items;
use crate::state::State;
use crate::unit::PatchUnit;
use crate::verify::verify_in;

/// Check a code change for scope and syntax, or a model's answer against its task's rules. For
/// code, give task_id code_patch and input {unit: the step's id}; with no output, it checks what
/// changed on disk since lcdl_decompose.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    task_id: String,
    /// Default v1.
    version: Option<String>,
    input: Earlier,
    /// Also takes raw text. For code_patch: {edits: [{path, search, replace}], summary}.
    #[serde(default)]
    #[schemars(with = "Option<Earlier>")]
    output: Value,
}

pub fn run(state: &State, args: Args, call: &Call) -> Result<Value> {
    let contract = state.catalog.get(&args.task_id, args.version.as_deref())?;
    if !contract.is_of_patch() {
        let Earlier(input) = args.input;
        let parsed = input.as_str().and_then(|text| serde_json::from_str(text).ok());
        return Ok(json!(
            verify_in(&contract, &parsed.unwrap_or(input), &args.output, None).result
        ));
    }
    let results = Results::of(call);
    let input = with_unit(args.input.0, &results)?;
    let planned = input["unit"]["id"].as_str().and_then(|id| results.planned(id));
    let root = match &planned {
        Some(plan) => Some(Root::open(plan.snapshot.root())?),
        None => state.repo_path(call, ".").ok().and_then(|project| Root::open(&project).ok()),
    };
    let has_no_edits = args.output.is_null()
        || args.output.is_object()
            && items(&args.output["edits"]).is_empty()
            && args
                .output
                .as_object()
                .is_some_and(|output| output.keys().all(|key| key == "summary" || key == "edits"));
    let unit = PatchUnit::deserialize(&input["unit"]).ok();
    let mut verified = match (&planned, unit) {
        (Some(plan), Some(unit)) if has_no_edits && input.get("files").is_none() => {
            working_tree::with(state, call, plan, |tree| tree.verify(&unit))?
        }
        (None, Some(_)) if args.output.is_null() && input.get("files").is_none() => {
            return Err(Error::invalid_arguments(
                "The working tree cannot be checked, as this unit was not planned in a repository \
                 in this session. Give your change as output: {edits: [{path, search, replace}], \
                 summary}, or call lcdl_decompose with repo_path before you edit.",
            ));
        }
        _ => verify_in(&contract, &input, &args.output, root.as_ref()),
    };
    if let Some(plan) = &planned {
        working_tree::add_commands(state, call, plan.snapshot.root(), &mut verified)?;
    }
    if !verified.result.shows_failure() {
        verified.result.warn(working_tree::python_warnings(call, &verified.changes));
    }
    Ok(json!(verified.result))
}

/// Puts the unit in place of its id, which may be all of the input. A plan of one unit stands for it.
pub(super) fn with_unit(input: Value, results: &Results) -> Result<Value> {
    let mut input = results.resolve(input)?;
    if input.get("unit").is_none() && input.get("id").is_some() {
        input = json!({"unit": input});
    }
    if let Some(unit) = input.get_mut("unit").filter(|unit| unit.is_string() || unit.is_object()) {
        *unit = results.resolve(unit.take())?;
        match items(&unit["units"]) {
            [] => {}
            [only] => *unit = only.clone(),
            [first, ..] => {
                let message = format!(
                    "That is a plan of several units. Give one's id, such as {}.",
                    first["id"]
                );
                return Err(Error::invalid_arguments(message));
            }
        }
    }
    Ok(input)
}
