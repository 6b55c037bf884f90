use packhost_plugin_api::Call;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::envelope::fitted;
use crate::{error::Result, state::State};

/// Look up the contract of a kind of task: its instructions, and the input and output that
/// lcdl_verify expects. Without task_id, lists the tasks. Creates nothing.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// Such as code_patch.
    task_id: Option<String>,
    /// Default v1.
    version: Option<String>,
    /// Never cut the answer.
    full: Option<bool>,
}

pub fn run(state: &State, args: Args, _: &Call) -> Result<Value> {
    let Some(task_id) = args.task_id.filter(|id| !id.trim().is_empty()) else {
        return Ok(fitted(
            json!({"contracts": state.catalog.list()}),
            &["contracts"],
            args.full == Some(true),
        ));
    };
    let contract = state.catalog.get(&task_id, args.version.as_deref())?;
    Ok(json!({
        "contract": contract.spec,
        "instructions": contract.instructions,
        "source": contract.source,
    }))
}
