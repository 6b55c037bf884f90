use packhost_plugin_api::Call;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::arguments::{Earlier, max_attempts};
use super::evidence;
use super::results::Results;
use crate::error::{Error, Result};
use crate::repair::reduce;
use crate::state::State;

/// Summarise a failed test run, build log or check: the first error, its file and line, the
/// smallest repair, and whether to retry. Use it in place of reading a long log.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// The id from lcdl_verify, or {evidence: {log_path}} with any tool's saved output.
    verification_result: Earlier,
    /// failure.signature of each earlier attempt.
    previous_signatures: Option<Vec<String>>,
    /// Default 3.
    max_attempts: Option<usize>,
}

pub fn run(state: &State, args: Args, call: &Call) -> Result<Value> {
    let result =
        evidence::verification(args.verification_result.0, Some("fail"), None, (state, call))?;
    if !result.shows_failure() {
        return Err(Error::invalid_arguments(
            "The status of verification_result is not fail, so there is nothing to repair. Go on \
             to the next step.",
        ));
    }
    let results = Results::of(call);
    let signature = |given: String| {
        let earlier = results.get(&given).unwrap_or_default();
        earlier["failure"]["signature"].as_str().map_or(given, str::to_owned)
    };
    let earlier: Vec<_> = args.previous_signatures.into_iter().flatten().map(signature).collect();
    Ok(json!(reduce(&result, &earlier, max_attempts(args.max_attempts)?)))
}
