//! Contracts, context packs and verification that keep a cheap model on rails.
//!
//! Only `tools` and `state` know of the host. The other modules follow a task's steps: `contract`,
//! `context`, `decompose`, `verify`, `repair` and `report`. `task` is the loop around a model,
//! which `benchmark` and `flow` both run.

#![warn(clippy::allow_attributes_without_reason)]

mod benchmark;
mod clock;
mod command;
mod context;
mod contract;
mod dag;
mod decompose;
mod document;
mod error;
mod find;
mod flow;
mod graph;
mod json;
mod logs;
mod pattern;
mod remote;
mod repair;
mod report;
mod roots;
mod snapshot;
mod state;
mod task;
mod tools;
mod unit;
mod verification;
mod verify;
mod words;

/// What the targets in `fuzz/` call.
#[cfg(fuzzing)]
pub mod fuzzing {
    pub use crate::document::Problems;
    pub use crate::flow::{Scope, Template};
    pub use crate::logs::*;
}

use std::sync::Arc;

use packhost_plugin_api::{NoConfig, Pack, Skill, export_pack};

pub use state::State;

const INSTRUCTIONS: &str = "Find code, plan a change and prove it with tests (lcdl_*). For a name \
    or a file's outline, call lcdl_find. For a coding task: lcdl_build_context_pack, \
    lcdl_decompose, edit, then lcdl_verify (task_id code_patch). Run the tests that it names, \
    saving their output to a file. If one fails, call lcdl_reduce_failure. End with \
    lcdl_final_report. Never copy a result or a log: pass its id or log_path. ok means only that \
    the tool ran; the verdict is in data.";

pub fn pack() -> Pack<Arc<State>> {
    let pack = Pack::new("lcdl", env!("CARGO_PKG_VERSION"), |_: NoConfig, setup| {
        Ok(Arc::new(State::new(setup)))
    })
    .instructions(INSTRUCTIONS)
    .skill(Skill::new("lcdl", include_str!("../SKILL.md")))
    .error_shape(tools::shape_fault)
    .on_shutdown(|state| state.repos.close())
    .checks(|state| state.checks());
    tools::register(
        state::VARIABLES.into_iter().chain(remote::VARIABLES).fold(pack, Pack::reads_env),
    )
}

export_pack!(pack);
