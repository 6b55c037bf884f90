use packhost_plugin_api::Call;
use schemars::JsonSchema;
use serde::Deserialize;

use super::arguments::{Earlier, Object};
use super::context::check_task;
use crate::decompose::{DEFAULT_MAX_UNITS, MAX_UNITS, PackSummary, Plan, Project, decompose};
use crate::error::{Error, Result};
use crate::state::State;

/// Plan a task as small ordered patch units, each with allowed files, criteria and test commands.
/// Use it before editing.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// Steps, with any "must" and "do not touch".
    task_description: String,
    /// From lcdl_build_context_pack; {included_files} is enough.
    #[schemars(with = "Option<Object>")]
    context_pack: Option<Earlier<PackSummary>>,
    /// To find each unit's files. Default: the pack's.
    repo_path: Option<String>,
    /// Default 8.
    max_units: Option<usize>,
}

pub fn run(state: &State, args: Args, call: &Call) -> Result<Plan> {
    check_task("task_description", &args.task_description)?;
    let max_units = args.max_units.unwrap_or(DEFAULT_MAX_UNITS);
    if !MAX_UNITS.contains(&max_units) {
        let message =
            format!("max_units must be from {} to {}.", MAX_UNITS.start(), MAX_UNITS.end());
        return Err(Error::invalid_arguments(message));
    }
    let pack = args.context_pack.map(|pack| pack.0).unwrap_or_default();
    let root = match &args.repo_path {
        Some(given) => Some(state.repo_path(call, given)?),
        // A pack from another machine still has its own lists to go by.
        None => pack.repo_path.as_ref().and_then(|path| state.repo_path(call, path).ok()),
    };
    let plan = |project: Project| decompose(&args.task_description, max_units, &project);
    match root {
        Some(root) => state
            .repos
            .with(&root, &|| call.is_cancelled(), |repo| plan(Project::new(Some(repo), &pack))),
        None => plan(Project::new(None, &pack)),
    }
}
