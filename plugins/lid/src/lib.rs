//! The `lid` pack: inspects and changes Linked-Intent Development projects.
//!
//! - `format` parses files, and `project` ties them into one picture that it keeps fresh.
//! - `check`, `context` and `mermaid` read that picture; `edit` plans and writes changes.
//! - `git` knows its history, and `review` compares it with an earlier commit.
//! - `report` and `tools` turn arguments into calls of those, and their answers into results.

#![warn(clippy::allow_attributes_without_reason)]

mod check;
mod context;
mod edit;
mod error;
mod finding;
mod format;
mod git;
mod mermaid;
mod page;
mod project;
mod report;
mod review;
mod tools;

/// What the targets in `fuzz/` call.
#[cfg(fuzzing)]
pub mod fuzzing {
    pub use crate::edit::SpecFile;
    pub use crate::format::*;
}

use packhost_plugin_api::{NoConfig, Pack, Reply, Setup, Skill, Tool, export_pack};
use repo_files::Redacted;

pub use tools::State;
use tools::{inspect, read, write};

const INSTRUCTIONS: &str = "Trace requirements to their tests and code (lid_*). Use these only \
    where code cites requirements (specs) as `@spec ID`, and lid_init only if the user asks. Call \
    lid_discover, then lid_context before changing code. Update the spec, its tests and code, and \
    its status. End with lid_check, base HEAD. A segment is one feature area. Writes take dry_run \
    to show a diff. Lists take limit and offset.";

pub fn pack() -> Pack<State> {
    let start = |_: NoConfig, setup: &Setup| Ok(State::new(&setup.cache_dir));
    Pack::new("lid", env!("CARGO_PKG_VERSION"), start)
        .instructions(INSTRUCTIONS)
        .skill(Skill::new("lid", include_str!("../skill/SKILL.md")))
        .ignore_unknown_arguments()
        // An error may quote a line of a file, or of git's output.
        .error_shape(|fault| Reply::text(format!("error: {}", Redacted::message(&fault.message))))
        .on_shutdown(State::close)
        .tool(Tool::new("lid_init", write::init).writes())
        .tool(Tool::new("lid_discover", inspect::discover).read_only())
        .tool(Tool::new("lid_status", inspect::status).read_only())
        .tool(Tool::new("lid_check", tools::check::check).read_only())
        .tool(Tool::new("lid_context", read::context).read_only())
        .tool(Tool::new("lid_list_segments", read::list_segments).read_only())
        .tool(Tool::new("lid_get_segment", read::get_segment).read_only())
        .tool(Tool::new("lid_list_specs", read::list_specs).read_only())
        .tool(Tool::new("lid_find_spec_references", read::find_references).read_only())
        .tool(Tool::new("lid_search", read::search).read_only())
        .tool(Tool::new("lid_read_file", read::read_file).read_only())
        .tool(Tool::new("lid_list_decisions", read::list_decisions).read_only())
        .tool(
            Tool::new("lid_get_decision", read::read_file)
                .description(
                    "Read the record of a design decision, by its path from lid_list_decisions.",
                )
                .read_only(),
        )
        .tool(Tool::new("lid_add_segment", write::add_segment).writes())
        .tool(Tool::new("lid_update_segment", write::update_segment).destructive().idempotent())
        .tool(Tool::new("lid_add_spec", write::add_spec).writes())
        .tool(
            Tool::new("lid_update_spec_status", write::update_spec_status)
                .destructive()
                .idempotent(),
        )
        .tool(Tool::new("lid_update_spec_text", write::update_spec_text).destructive().idempotent())
        .tool(Tool::new("lid_rename_spec", write::rename_spec).destructive())
        .tool(Tool::new("lid_append_to_design_doc", write::append_to_design).writes())
}

export_pack!(pack);
