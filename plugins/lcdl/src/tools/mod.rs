//! The tools: each reads its arguments, calls the domain and gives its `data`.

mod arguments;
mod benchmark;
mod context;
mod create_contract;
mod decompose;
mod dispatch_fleet_job;
mod envelope;
mod final_report;
mod flows;
mod graph_status;
mod hooks;
mod reduce_failure;
mod verify;

use std::sync::Arc;

use packhost_plugin_api::{Call, Gate, Pack, Tool};
use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};

pub use envelope::shape_fault;

use crate::error::Result;
use crate::remote::Job;
use crate::state::{ALLOW_DISPATCH, FLOW_ALLOWLIST, State};
use crate::verify::Status;

/// A tool that only reads, and which a flow may therefore use as a hook.
struct Core<A, T> {
    name: &'static str,
    run: fn(&State, A, &Call) -> Result<T>,
    /// Tells a verdict of "no".
    fails: fn(&T) -> bool,
    is_quick: bool,
}

impl<A, T> Core<A, T> {
    fn new(name: &'static str, run: fn(&State, A, &Call) -> Result<T>) -> Self {
        Self { name, run, fails: |_| false, is_quick: false }
    }

    fn fails_if(self, fails: fn(&T) -> bool) -> Self {
        Self { fails, ..self }
    }

    fn quick(self) -> Self {
        Self { is_quick: true, ..self }
    }
}

trait Registry: Sized {
    fn add<A: DeserializeOwned + JsonSchema + 'static, T: Serialize + 'static>(
        self,
        tool: Core<A, T>,
    ) -> Self;
}

fn core_tools<R: Registry>(registry: R) -> R {
    registry
        .add(Core::new("lcdl_create_contract", create_contract::run))
        .add(Core::new("lcdl_build_context_pack", context::run))
        .add(Core::new("lcdl_decompose", decompose::run))
        .add(Core::new("lcdl_verify", verify::run).fails_if(|result| result.status == Status::Fail))
        .add(Core::new("lcdl_reduce_failure", reduce_failure::run).quick())
        .add(
            Core::new("lcdl_benchmark", benchmark::run)
                .fails_if(|data| data["valid"] == false || data["failed"].as_u64() > Some(0)),
        )
        .add(
            Core::new("lcdl_graph_status", graph_status::run)
                .fails_if(|data| data["valid"] == false),
        )
        .add(
            Core::new("lcdl_final_report", final_report::run)
                .fails_if(|data| data["status"] != "proven")
                .quick(),
        )
}

impl Registry for Pack<Arc<State>> {
    fn add<A: DeserializeOwned + JsonSchema + 'static, T: Serialize + 'static>(
        self,
        core: Core<A, T>,
    ) -> Self {
        let Core { name, run, fails, is_quick } = core;
        let tool = Tool::new(name, move |state: &Arc<State>, args, call| {
            envelope::reply(run(state, args, call), fails)
        });
        self.tool(if is_quick { tool.read_only().quick_if(|_| true) } else { tool.read_only() })
    }
}

pub fn register(pack: Pack<Arc<State>>) -> Pack<Arc<State>> {
    let run_flow = Tool::new("lcdl_run_flow", |state, args, call| {
        envelope::reply(flows::run(state, args, call), flows::fails_command)
    });
    let flow_status = Tool::new("lcdl_flow_status", |state, args, call| {
        envelope::reply(flows::status(state, args, call), flows::has_failed)
    });
    let dispatch = Tool::new("lcdl_dispatch_fleet_job", |state, args, call| {
        envelope::reply(dispatch_fleet_job::run(state, args, call), Job::has_failed)
    });
    let flows_allowed = || Gate::set(FLOW_ALLOWLIST);
    core_tools(pack)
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
