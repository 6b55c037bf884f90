use std::path::Path;
use std::sync::Arc;

use packhost_plugin_api::Call;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::arguments::{Object, deadline};
use super::envelope::fitted;
use super::hooks::{self, Hosted};
use crate::error::{Code, Error, Result};
use crate::flow::{self, Record, Response, Surroundings};
use crate::json::into_text;
use crate::state::State;

/// Outputs and what a run waits for are meant for the next call, so they are never cut.
const CUTTABLE: [&str; 4] = ["inputs", "events", "warnings", "steps"];

/// Run a workflow (a .lmeta file) of checked tasks and tool calls. If its status is waiting, do
/// what it asks and call again with run_id, step and reply. If running or interrupted, call again
/// with only run_id.
#[derive(Deserialize, JsonSchema)]
pub struct RunArgs {
    /// Under an allowed directory.
    flow_path: Option<String>,
    #[schemars(with = "Option<Object>")]
    inputs: Option<Map<String, Value>>,
    /// Only check the flow and inputs.
    dry_run: Option<bool>,
    /// Scripted model replies, for testing a flow.
    #[schemars(with = "Option<Vec<super::arguments::Earlier>>")]
    replies: Option<Vec<Value>>,
    run_id: Option<String>,
    step: Option<usize>,
    /// Also takes raw text.
    #[schemars(with = "Option<super::arguments::Earlier>")]
    reply: Option<Value>,
    /// Instead of reply: why the step cannot be done.
    fail: Option<String>,
    /// At most and by default 50.
    wait_seconds: Option<f64>,
}

pub fn run(state: &Arc<State>, args: RunArgs, call: &Call) -> Result<Value> {
    let deadline = deadline(args.wait_seconds)?;
    let world = Hosted { state: state.clone(), call: call.clone() };
    let response = match (args.step, args.reply, args.fail) {
        (None, None, None) => None,
        (Some(step), Some(reply), None) => Some(Response { step, reply: Ok(reply) }),
        (Some(step), None, Some(why)) => Some(Response { step, reply: Err(why) }),
        _ => {
            return Err(Error::invalid_arguments(
                "To answer a waiting run, give run_id, step, and either reply or fail.",
            ));
        }
    };
    let is_dry = args.dry_run == Some(true);
    let run = match (args.flow_path, args.run_id) {
        (Some(path), None) if response.is_none() => {
            let surroundings = Surroundings {
                roots: &state.flow_roots,
                project: call.project(),
                catalog: &state.catalog,
                check_hook: &|hook, keys| hooks::check(hook, keys, call),
            };
            let loaded = flow::load(
                &state.env.expand_home(Path::new(&path)),
                args.inputs.unwrap_or_default(),
                &surroundings,
            )?;
            if is_dry {
                return Ok(json!({
                    "valid": true,
                    "states": loaded.states,
                    "tasks": loaded.tasks,
                    "hooks": loaded.hooks,
                    "caller_hooks": world.left_to_caller(&loaded.hooks),
                }));
            }
            let script = args.replies.map(|replies| replies.into_iter().map(into_text).collect());
            state.runs.start(Record::new(loaded, script)?, world)?
        }
        (_, Some(run_id)) if !is_dry && args.replies.is_none() => {
            // The record holds the flow, so its file may be gone, but its folder must still be
            // allowed.
            let admit = |record: &Record| match state.flow_roots.admit(Path::new(&record.flow_path))
            {
                Err(error) if error.code == Code::PathNotAllowed => Err(error),
                _ => Ok(()),
            };
            state.runs.resume(run_id.trim(), response, &admit, world)?
        }
        _ => {
            return Err(Error::invalid_arguments(
                "Give flow_path to start a run, or run_id to go on with one. dry_run and replies \
                 are for a start; step and reply need run_id.",
            ));
        }
    };
    let mut record =
        fitted(state.runs.wait(run, deadline, &|| call.is_cancelled())?, &CUTTABLE, false);
    if let Some(notice) = record.get_mut("truncated") {
        *notice = "Lists and long texts are cut. lcdl_flow_status with full: true has all.".into();
    }
    Ok(record)
}

/// See the progress of a workflow that lcdl_run_flow started. Without run_id, lists the newest
/// runs.
#[derive(Deserialize, JsonSchema)]
pub struct StatusArgs {
    run_id: Option<String>,
    /// Add each step's input and output.
    detail: Option<bool>,
    /// Never cut the answer.
    full: Option<bool>,
}

pub fn status(state: &Arc<State>, args: StatusArgs, _: &Call) -> Result<Value> {
    let Some(run_id) = args.run_id else { return Ok(json!({"runs": state.runs.newest()})) };
    Ok(fitted(
        state.runs.view(run_id.trim(), args.detail == Some(true))?,
        &CUTTABLE,
        args.full == Some(true),
    ))
}

/// A command's process ends with its call, and a run that is still going ends with it.
pub fn fails_command(record: &Value) -> bool {
    has_failed(record) || record["status"] == "running"
}

pub fn has_failed(record: &Value) -> bool {
    record["status"] == "failed" || record["status"] == "interrupted"
}
