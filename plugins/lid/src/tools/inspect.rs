//! Tools that look at a project as a whole.

use packhost_plugin_api::{Call, Reply, Result, json};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{FindingRow, State, reply};
use crate::check::{self, Severity};
use crate::error::Error;
use crate::format::specs::Status;
use crate::mermaid::Diagram;
use crate::page::{Window, listed_size};

/// Open the LID project at or above `path`. Call it first; other tools then need no project_root.
#[derive(Deserialize, JsonSchema)]
pub struct Discover {
    path: String,
}

pub fn discover(state: &State, args: Discover, call: &Call) -> Result<Reply> {
    let path = if args.path.is_empty() { "." } else { &args.path };
    state.read(Some(path), call, |view| {
        let (root, index) = (&view.project.root, &view.project.index);
        state.remember(root);
        let result = json!({
            "root": root.path().to_string_lossy(),
            "schema_version": index.schema_version,
            "segment_count": index.segments.len(),
        });
        reply(&result, None)
    })
}

/// Segment statuses and spec counts. Use it to see where a project stands.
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
            listed_size(&row(at), 2) + drawn.map_or(0, |lines| listed_size(&lines, 0))
        };
        let page =
            Window { limit: args.limit, offset: args.offset }.cut_by(segments.len(), |at| at, size);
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
        reply(&result, page.note("segments"))
    })
}

/// Find broken links, untested specs, dead citations and drift, gravest first. Use it after changes and in CI.
#[derive(Deserialize, JsonSchema)]
pub struct RunChecks {
    /// Default: all.
    checks: Option<Vec<String>>,
    /// error, warning or info: fail at or above it.
    fail_on: Option<String>,
    project_root: Option<String>,
    limit: Option<usize>,
    offset: Option<usize>,
}

pub fn check(state: &State, args: RunChecks, call: &Call) -> Result<Reply> {
    let checks = check::select(args.checks.as_deref().unwrap_or_default())?;
    let fail_on = args.fail_on.as_deref().map(severity).transpose()?;
    state.read(args.project_root.as_deref(), call, |view| {
        let (root, findings) = (&view.project.root, check::run(view, &checks));
        let count =
            |severity| findings.iter().filter(|finding| finding.severity == severity).count();
        let (errors, warnings) = (count(Severity::Error), count(Severity::Warning));
        let window = Window { limit: args.limit, offset: args.offset };
        let page = window.cut(findings.len(), 2, |at| FindingRow::new(root, &findings[at]));
        let failed = fail_on.map(|bar| findings.iter().any(|finding| finding.severity <= bar));
        let mut result = json!({
            "root": args.project_root.as_deref().map_or(root.path().to_string_lossy(), Into::into),
            "total": errors + warnings,
            "errors": errors,
            "warnings": warnings,
            "infos": count(Severity::Info),
            "findings": page.items,
        });
        if let Some(failed) = failed {
            result["failed"] = failed.into();
        }
        Ok(reply(&result, page.note("findings"))?.failing_if(failed == Some(true)))
    })
}

fn severity(name: &str) -> Result<Severity, Error> {
    match name.trim().to_ascii_lowercase().as_str() {
        "error" => Ok(Severity::Error),
        "warning" => Ok(Severity::Warning),
        "info" => Ok(Severity::Info),
        _ => Err(Error::Argument(format!("`fail_on` is `{name:.80}`. Use error, warning or info"))),
    }
}
