//! The tools: each reads its arguments, calls the domain and gives its `data`.

mod arguments;
mod benchmark;
mod context;
mod core;
mod create_contract;
mod decompose;
mod dispatch_fleet_job;
mod envelope;
mod evidence;
mod final_report;
mod find;
mod flows;
mod graph_status;
mod hooks;
mod reading;
mod reduce_failure;
mod results;
mod verify;
mod working_tree;

use std::sync::{Arc, LazyLock};

use packhost_plugin_api::{Gate, Pack, Tool};
use serde_json::{Value, json};

pub use envelope::shape_fault;

use self::core::Core;
use crate::context::ContextPack;
use crate::find::Found;
use crate::state::{ALLOW_DISPATCH, FLOW_ALLOWLIST, State};

/// The tools that only read, and which a flow may therefore use as hooks.
static CORE: LazyLock<Vec<Core>> = LazyLock::new(|| {
    let never = |_: &Value| false;
    vec![
        Core::new("lcdl_create_contract", create_contract::run, reading::contract, never),
        Core::new("lcdl_build_context_pack", context::run, ContextPack::reading, never),
        Core::new("lcdl_find", find::run, Found::reading, never),
        Core::new("lcdl_decompose", decompose::run, reading::plan, never),
        Core::new("lcdl_verify", verify::run, reading::verification, |data| {
            data["status"] == "fail"
        }),
        Core::new("lcdl_reduce_failure", reduce_failure::run, reading::reduction, never),
        Core::new("lcdl_benchmark", benchmark::run, reading::fields, |data| {
            data["valid"] == false || data["failed"].as_u64() > Some(0)
        }),
        Core::new("lcdl_graph_status", graph_status::run, reading::fields, |data| {
            data["valid"] == false
        }),
        Core::new("lcdl_final_report", final_report::run, reading::report, |data| {
            data["status"] != "proven"
        }),
    ]
});

pub fn register(pack: Pack<Arc<State>>) -> Pack<Arc<State>> {
    let run_flow = Tool::new("lcdl_run_flow", |state, args, call| {
        envelope::reply(flows::run(state, args, call), reading::fields, flows::fails_command, call)
    });
    let flow_status = Tool::new("lcdl_flow_status", |state, args, call| {
        envelope::reply(flows::status(state, args, call), reading::fields, flows::has_failed, call)
    });
    let dispatch = Tool::new("lcdl_dispatch_fleet_job", |state, args, call| {
        let job = dispatch_fleet_job::run(state, args, call);
        let has_failed = job.as_ref().is_ok_and(crate::remote::Job::has_failed);
        let reply = envelope::reply(job.map(|job| json!(job)), reading::fields, |_| false, call)?;
        Ok(reply.failing_if(has_failed))
    });
    let flows_allowed = || Gate::set(FLOW_ALLOWLIST);
    (CORE.iter().fold(pack, |pack, core| core.register(pack)))
        .tool(run_flow.writes().open_world().gate(flows_allowed()))
        .tool(flow_status.read_only().gate(flows_allowed()))
        .tool(
            dispatch
                .destructive()
                .open_world()
                .gate(flows_allowed())
                .gate(Gate::equals(ALLOW_DISPATCH, "1")),
        )
}
