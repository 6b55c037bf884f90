use packhost_plugin_api::Call;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::context::{BUDGETS, ContextPack, DEFAULT_BUDGET, Filter, MAX_TASK_BYTES, Request};
use crate::error::{Error, Result};
use crate::state::State;

/// Find the code for a bug report or feature request: ranked excerpts of source, tests, docs and
/// config, within a size budget. Use it first. For one name or file, use lcdl_find.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// In plain words, summary first. Add any error or stack trace.
    task: String,
    /// Default: the project.
    repo_path: Option<String>,
    /// UTF-8 bytes of content. Default 24000.
    budget_chars: Option<usize>,
    /// Globs, such as src/**.
    include: Option<Vec<String>>,
    exclude: Option<Vec<String>>,
    /// Packed first.
    focus_files: Option<Vec<String>>,
}

pub fn run(state: &State, args: Args, call: &Call) -> Result<ContextPack> {
    check_task("task", &args.task)?;
    let budget = args.budget_chars.unwrap_or(DEFAULT_BUDGET);
    if !BUDGETS.contains(&budget) {
        let message =
            format!("budget_chars must be from {} to {}.", BUDGETS.start(), BUDGETS.end());
        return Err(Error::invalid_arguments(message));
    }
    let request = Request {
        task: &args.task,
        budget,
        filter: Filter::new(&args.include.unwrap_or_default(), &args.exclude.unwrap_or_default())?,
        focus_files: &args.focus_files.unwrap_or_default(),
    };
    let root = state.repo_path(call, args.repo_path.as_deref().unwrap_or("."))?;
    state.repos.with(&root, &|| call.is_cancelled(), |repo| repo.context_pack(&request))
}

pub(super) fn check_task(argument: &str, task: &str) -> Result<()> {
    let fault = match task.len() {
        _ if task.trim().is_empty() => "is empty. Say in plain words what is to be done".to_owned(),
        ..=MAX_TASK_BYTES => return Ok(()),
        length => format!(
            "has {length} bytes. Shorten it to {MAX_TASK_BYTES}, keeping the summary and the error"
        ),
    };
    Err(Error::invalid_arguments(format!("{argument} {fault}.")))
}
