//! Tools that look at a project as a whole.

use packhost_plugin_api::text::pretty_json_size;
use packhost_plugin_api::{Call, Reply, Result, json};
use schemars::JsonSchema;
use serde::Deserialize;

use super::answer::Answer;
use super::{State, reading};
use crate::format::specs::Status;
use crate::mermaid::Diagram;
use crate::page::Window;

/// Open the project at or above `path` whose code cites requirements as `@spec ID` (Linked-Intent
/// Development). Call it first; other lid tools then need no project_root.
#[derive(Deserialize, JsonSchema)]
pub struct Discover {
    path: String,
}

pub fn discover(state: &State, args: Discover, call: &Call) -> Result<Reply> {
    let path = if args.path.is_empty() { "." } else { &args.path };
    let open = state.open_to_read(Some(path), call)?;
    let index = open.with(|view| Ok(view.project.index.clone()))?;
    open.make_current();
    let mut result = json!({
        "root": open.root.path().to_string_lossy(),
        "schema_version": index.schema_version,
        "segment_count": index.segments.len(),
    });
    if index.is_inferred {
        result["inferred"] = true.into();
    }
    Ok(open.reply(Answer::new(&result, reading::discovery(&result))))
}

/// Count a project's requirements (specs) and feature areas (segments) by status. Use it to see
/// where the project stands.
#[derive(Deserialize, JsonSchema)]
pub struct GetStatus {
    /// Also draw the graph, with coverage.
    mermaid: Option<bool>,
    project_root: Option<String>,
    limit: Option<usize>,
    offset: Option<usize>,
}

pub fn status(state: &State, args: GetStatus, call: &Call) -> Result<Reply> {
    state.read(args.project_root.as_deref(), call, |view| {
        let (project, segments) = (view.project, &view.project.index.segments);
        let diagram = (args.mermaid == Some(true)).then(|| Diagram::new(project));
        let row = |at: usize| json!({"id": segments[at].id, "status": segments[at].status});
        let size = |&at: &usize| {
            let drawn = diagram.as_ref().map(|diagram| diagram.lines(at, &(0..0)));
            pretty_json_size(&row(at), 2) + drawn.map_or(0, |lines| pretty_json_size(&lines, 0))
        };
        let page = Window { limit: args.limit, offset: args.offset }.cut_by(
            segments.len(),
            0,
            |at| at,
            size,
        );
        let count = |status| {
            project.specs.all().filter(|&no| project.specs.get(no).status == status).count()
        };
        let mut result = json!({
            "root": project.root.path().to_string_lossy(),
            "schema_version": project.index.schema_version,
            "total_segments": segments.len(),
            "segments": page.range.clone().map(row).collect::<Vec<_>>(),
            "total_specs": project.specs.all().len(),
            "open_specs": count(Status::Open),
            "implemented_specs": count(Status::Implemented),
            "deferred_specs": count(Status::Deferred),
        });
        if let Some(diagram) = &diagram {
            result["mermaid"] = diagram.draw(page.range.clone()).into();
        }
        if project.index.is_inferred {
            result["inferred"] = true.into();
        }
        Ok(Answer::new(&result, reading::status(&result)).note(page.note("segments")))
    })
}
