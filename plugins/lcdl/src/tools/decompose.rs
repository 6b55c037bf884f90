use packhost_plugin_api::Call;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::arguments::Earlier;
use super::context::check_task;
use super::results::Results;
use super::working_tree;
use crate::decompose::{DEFAULT_MAX_UNITS, MAX_UNITS, PackSummary, Project, Request, decompose};
use crate::error::{Error, Result};
use crate::state::State;

/// Plan a coding task as small steps (units), each with an id, its files and its test commands.
/// Call it before you edit: it records the files' state, so that your change can be checked.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// In plain words. Optional with steps.
    task_description: Option<String>,
    /// The id from lcdl_build_context_pack.
    context_pack: Option<Earlier>,
    /// One unit each, in order.
    steps: Option<Vec<String>>,
    /// The only paths or globs that may change.
    only: Option<Vec<String>>,
    /// Paths or globs that must not change.
    forbidden: Option<Vec<String>>,
    /// Default: the pack's, else the project.
    repo_path: Option<String>,
    /// Default 8.
    max_units: Option<usize>,
}

pub fn run(state: &State, args: Args, call: &Call) -> Result<Value> {
    let results = Results::of(call);
    let given = args.context_pack.map(|pack| results.resolve(pack.0)).transpose()?;
    let pack = given.as_ref().map(PackSummary::deserialize).transpose().map_err(|cause| {
        Error::invalid_arguments(format!(
            "context_pack: {:.200}. Pass the pack's id.",
            cause.to_string()
        ))
    })?;
    let root = match (&args.repo_path, &pack) {
        (Some(given), _) => Some(state.repo_path(call, given)?),
        // A pack from another machine still has its own lists to go by.
        (None, Some(pack)) => {
            pack.repo_path.as_ref().and_then(|path| state.repo_path(call, path).ok())
        }
        (None, None) => {
            state.repo_path(call, ".").ok().filter(|root| repo_files::Root::open(root).is_ok())
        }
    };
    let [steps, only, forbidden] =
        [args.steps, args.only, args.forbidden].map(Option::unwrap_or_default);
    let task = args.task_description.unwrap_or_default();
    check_task("task_description", &format!("{task}{}", steps.concat()))?;
    let max_units =
        args.max_units.unwrap_or(steps.len().clamp(DEFAULT_MAX_UNITS, *MAX_UNITS.end()));
    if !MAX_UNITS.contains(&max_units) {
        let message =
            format!("max_units must be from {} to {}.", MAX_UNITS.start(), MAX_UNITS.end());
        return Err(Error::invalid_arguments(message));
    }
    let request =
        Request { task: &task, steps: &steps, only: &only, forbidden: &forbidden, max_units };
    let pack = pack.unwrap_or_default();
    let Some(root) = root else {
        let plan = decompose(&request, &Project::new(None, &pack, &task))?;
        return Ok(Value::clone(&results.keep(json!(plan), None)));
    };
    let plan = state.repos.with(&root, &|| call.is_cancelled(), |repo| {
        decompose(&request, &Project::new(Some(repo), &pack, &task))
    })?;
    let allowed: Vec<_> = plan.units.iter().flat_map(|unit| &unit.allowed_files).collect();
    let snapshot = working_tree::snapshot(state, call, &root, &allowed)?;
    Ok(Value::clone(&results.keep(json!(plan), Some(snapshot))))
}
