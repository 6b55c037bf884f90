use packhost_plugin_api::Call;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::arguments::{Object, max_attempts};
use super::envelope::fitted;
use crate::benchmark::{Case, DEFAULT_SUITE, Suite};
use crate::error::{Code, Error, Result};
use crate::state::State;

/// Test task contracts by replaying recorded model answers through verification and repair. Only
/// for authors of contracts. Calls no model.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// dry_run (default) only checks the cases.
    mode: Option<Mode>,
    /// cheap_model_baseline (default), repair_loop or lcdl_dogfood_alpha.
    suite: Option<String>,
    /// Instead of suite: {case_id, task_id, input, replies: [text], expect?: {pointer: value},
    /// expect_failure?}.
    #[schemars(with = "Option<Vec<Object>>")]
    cases: Option<Vec<Case>>,
    /// Default 3.
    max_attempts: Option<usize>,
    /// Must be false.
    live: Option<bool>,
    /// Never cut the answer.
    full: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Mode {
    DryRun,
    RunOffline,
}

pub fn run(state: &State, args: Args, call: &Call) -> Result<Value> {
    if args.live == Some(true) {
        let message = "lcdl_benchmark never calls a model. Drop live, and pass recorded replies \
            in cases with mode run_offline.";
        return Err(Error::new(Code::LiveNotAllowed, message));
    }
    let max_attempts = max_attempts(args.max_attempts)?;
    let suite = match (args.suite, args.cases) {
        (suite, None) => Suite::named(suite.as_deref().unwrap_or(DEFAULT_SUITE), &state.bundled)?,
        (None, Some(cases)) if !cases.is_empty() => Suite::custom(cases, &state.catalog),
        _ => {
            return Err(Error::invalid_arguments(
                "Give either suite or cases, with at least one case.",
            ));
        }
    };
    let data = match args.mode {
        None | Some(Mode::DryRun) => suite.dry_run(),
        Some(Mode::RunOffline) => suite.run(max_attempts, &|| call.is_cancelled()),
    };
    Ok(fitted(data, &["failed_cases", "cases", "case_results"], args.full == Some(true)))
}
