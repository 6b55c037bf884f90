use std::sync::Arc;
use std::time::Duration;

use packhost_plugin_api::Call;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::arguments::{Object, deadline};
use crate::error::{Error, Result};
use crate::remote::{Fleet, Job, Submission};
use crate::state::State;

/// Run a command on a remote job server (Forge Fleet), or with job_id look at an earlier job. Each
/// call with argv starts a new job, so never repeat one to wait.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// The whole command line, such as ["docker", "run", "--rm", "alpine", "true"].
    argv: Option<Vec<String>>,
    #[schemars(with = "Option<Object>")]
    meta: Option<Map<String, Value>>,
    /// An entry of FORGE_FLEET_NODES.
    node_id: Option<String>,
    session_id: Option<String>,
    job_id: Option<String>,
    /// How long to wait for the end: 0 (default) to 50.
    wait_seconds: Option<f64>,
}

pub fn run(state: &Arc<State>, args: Args, call: &Call) -> Result<Job> {
    let (deadline, is_cancelled) =
        (deadline(args.wait_seconds.or(Some(0.0)))?, || call.is_cancelled());
    let fleet = || Fleet::choose(&state.env, &state.secrets, args.node_id.clone());
    let job = match (args.argv, args.job_id) {
        (Some(argv), None) => {
            let submission = Submission {
                argv,
                meta: args.meta.unwrap_or_default(),
                session_id: args.session_id,
            };
            fleet()?.submit(submission, &is_cancelled)?
        }
        (None, Some(job_id)) => {
            fleet()?.look_up(job_id.trim(), Duration::from_secs(30), &is_cancelled)?
        }
        _ => {
            return Err(Error::invalid_arguments(
                "Give either argv, to start a job, or job_id, to look at one.",
            ));
        }
    };
    Ok(fleet()?.follow(job, deadline, &is_cancelled))
}
