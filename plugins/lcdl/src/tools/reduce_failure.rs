use packhost_plugin_api::Call;
use schemars::JsonSchema;
use serde::Deserialize;

use super::arguments::{Earlier, Object, max_attempts};
use crate::error::{Error, Result};
use crate::repair::{Reduction, reduce};
use crate::{state::State, verify::Verification};

/// After a failed verification, build or test run: classify it, get the smallest repair prompt, and
/// learn whether to retry.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// From lcdl_verify, or {status: "fail", evidence: {stdout, stderr}} with a compiler's or test
    /// runner's output.
    #[schemars(with = "Object")]
    verification_result: Earlier<Verification>,
    /// failure.signature of each earlier attempt.
    previous_signatures: Option<Vec<String>>,
    /// Default 3.
    max_attempts: Option<usize>,
}

pub fn run(_: &State, args: Args, _: &Call) -> Result<Reduction> {
    let Earlier(result) = args.verification_result;
    if result.status != crate::verify::Status::Fail {
        let advice = if result.shows_failure() {
            "but its errors or evidence show a failure. Call again with the status fail"
        } else {
            "so there is nothing to repair. Go on to the next step"
        };
        return Err(Error::invalid_arguments(format!(
            "The status of verification_result is not fail, {advice}."
        )));
    }
    Ok(reduce(
        &result,
        &args.previous_signatures.unwrap_or_default(),
        max_attempts(args.max_attempts)?,
    ))
}
