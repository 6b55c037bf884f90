//! The `lid` pack: inspects and changes Linked-Intent Development projects.
//!
//! - `format` parses files, and `project` ties them into one picture that it keeps fresh.
//! - `check`, `context` and `mermaid` read that picture; `edit` plans and writes changes.
//! - `tools` turns arguments into calls of those, and their answers into results.

mod check;
mod context;
mod edit;
mod error;
mod format;
mod git;
mod mermaid;
mod page;
mod project;
mod tools;

use packhost_plugin_api::{NoConfig, Pack, Reply, Tool, export_pack};

pub use tools::State;
use tools::{inspect, read, write};

const INSTRUCTIONS: &str = "Linked-Intent Development traces design docs to one-sentence specs, \
    and those to tests and code that cite them as `@spec ID`. Call lid_discover first, or lid_init \
    where there is no project. Before changing code, read lid_context; then add or reword specs, \
    write tests and code, set the status and run lid_check. Every write takes dry_run for a diff \
    and reports the findings it adds or clears. Lists take limit and offset.";

pub fn pack() -> Pack<State> {
    Pack::new("lid", env!("CARGO_PKG_VERSION"), |_: NoConfig, _| Ok(State::new()))
        .instructions(INSTRUCTIONS)
        .ignore_unknown_arguments()
        .error_shape(|fault| Reply::text(format!("error: {}", fault.message)))
        .on_shutdown(State::abandon)
        .tool(Tool::new("lid_init", write::init).writes())
        .tool(Tool::new("lid_discover", inspect::discover).read_only())
        .tool(Tool::new("lid_status", inspect::status).read_only())
        .tool(Tool::new("lid_check", inspect::check).read_only())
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
                .description("Read a decision doc. Use it with a path from lid_list_decisions.")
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
