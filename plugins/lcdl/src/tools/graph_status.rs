use packhost_plugin_api::Call;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::arguments::{Earlier, Object, field_or_all};
use super::envelope::fitted;
use crate::{error::Result, graph::Graph, state::State};

/// See which steps of a plan are ready, blocked or can run in parallel. Also validates any graph of
/// tasks (a decision pack).
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// The plan's id from lcdl_decompose, or a decision pack.
    decision_pack: Earlier,
    /// Node id to pending, running, ok, err, blocked or skipped.
    #[schemars(with = "Option<Object>")]
    statuses: Option<Map<String, Value>>,
    /// Also draw it.
    mermaid: Option<bool>,
    /// Never cut the answer.
    full: Option<bool>,
}

pub fn run(state: &State, args: Args, call: &Call) -> Result<Value> {
    let given = super::results::Results::of(call).resolve(args.decision_pack.0)?;
    let pack = field_or_all(field_or_all(given, "decision_pack"), "draft_pack");
    let tasks = state.catalog.task_ids();
    let graph = Graph::parse(&pack, &|task| tasks.contains(task));
    let status = graph.status(&args.statuses.unwrap_or_default(), args.mermaid == Some(true))?;
    let lists = ["problems", "roots", "terminals", "waves", "critical_path", "ready", "nodes"];
    Ok(fitted(status, &lists, args.full == Some(true)))
}
