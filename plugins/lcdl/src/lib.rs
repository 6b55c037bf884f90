//! Contracts, context packs and verification that keep a cheap model on rails.
//!
//! Only `tools` and `state` know of the host. The other modules follow a task's steps: `contract`,
//! `context`, `decompose`, `verify`, `repair` and `report`. `task` is the loop around a model,
//! which `benchmark` and `flow` both run.

mod benchmark;
mod context;
mod contract;
mod dag;
mod decompose;
mod document;
mod error;
mod flow;
mod graph;
mod json;
mod logs;
mod pattern;
mod remote;
mod repair;
mod report;
mod roots;
mod state;
mod task;
mod tools;
mod unit;
mod verify;
mod words;

use std::sync::Arc;

use packhost_plugin_api::{NoConfig, Pack, export_pack};

pub use state::State;

const INSTRUCTIONS: &str = "For a coding task: lcdl_build_context_pack finds the lines that \
    matter; lcdl_decompose plans patch units; lcdl_verify (task_id code_patch) checks each patch \
    before you apply it; run the unit's test commands yourself; lcdl_reduce_failure turns any \
    failure into a minimal repair; lcdl_final_report proves the work. Pass each result to the \
    next tool unchanged. ok means the tool ran: the verdict is in data.";

pub fn pack() -> Pack<Arc<State>> {
    let pack = Pack::new("lcdl", env!("CARGO_PKG_VERSION"), |_: NoConfig, setup| {
        Ok(Arc::new(State::new(setup)))
    })
    .instructions(INSTRUCTIONS)
    .error_shape(tools::shape_fault)
    .on_shutdown(|state| state.repos.abandon())
    .checks(|state| state.checks());
    tools::register(
        state::VARIABLES.into_iter().chain(remote::VARIABLES).fold(pack, Pack::reads_env),
    )
}

export_pack!(pack);
