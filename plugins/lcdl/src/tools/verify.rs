use packhost_plugin_api::Call;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::arguments::Object;
use crate::verify::{Verification, verify};
use crate::{error::Result, state::State};

/// Check a model's output against its contract before using it. Reports every violation. For
/// code_patch, input is {unit, files: {path: text}}, and scope and edits are checked.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    task_id: String,
    /// Default v1.
    version: Option<String>,
    input: Object,
    /// Also takes the model's raw text. Omit to check only the input.
    #[serde(default)]
    #[schemars(with = "Option<Object>")]
    output: Value,
}

pub fn run(state: &State, args: Args, _: &Call) -> Result<Verification> {
    let contract = state.catalog.get(&args.task_id, args.version.as_deref())?;
    Ok(verify(&contract, &args.input.0, &args.output).result)
}
