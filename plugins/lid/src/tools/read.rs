//! Tools that look up segments, specs and files.

use packhost_plugin_api::text::{head, pretty_json_size};
use packhost_plugin_api::{Call, Reply, Result, json};
use repo_files::Redacted;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::answer::Answer;
use super::{State, reading};
use crate::context;
use crate::error::Error;
use crate::format::index::Segment;
use crate::format::specs::Status;
use crate::page::{PAGE_BYTES, Page, Window};
use crate::project::Project;
use crate::project::docs::Doc;
use crate::project::specs::{Site, SpecNo};

const CONTEXT_BYTES: usize = 12_000;
const MIN_CONTEXT_BYTES: usize = 500;

fn segment_row(project: &Project, segment: &Segment) -> Value {
    let mut row = json!({"id": segment.id, "status": segment.status});
    for (key, text) in [
        ("next", segment.next.as_deref()),
        ("drift", segment.drift.as_deref()),
        ("parent", segment.parent_id()),
    ] {
        if let Some(text) = text {
            row[key] = text.into();
        }
    }
    for (key, links) in [
        ("blocks", &segment.blocks),
        ("blocked_by", &segment.blocked_by),
        ("children", &segment.children),
    ] {
        row[key] = links.ids().collect();
    }
    row["detail"] = segment.detail.as_ref().map_or("", |detail| &detail.written).into();
    if project.index.is_inferred {
        row["inferred"] = true.into();
    }
    row
}

#[derive(Serialize)]
struct SpecRow<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<&'a str>,
    id: &'a str,
    status: Status,
    text: Redacted,
    file: String,
    line: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    prefix: Option<&'a str>,
}

fn spec_row(project: &Project, no: SpecNo) -> SpecRow<'_> {
    let (spec, doc) = (project.specs.get(no), project.specs.file(no));
    let (file, prefix) =
        (project.root.show(&doc.path), doc.content.prefix.as_ref().map(|prefix| &*prefix.value));
    SpecRow {
        kind: None,
        id: &spec.id,
        status: spec.status,
        text: Redacted::message(&*spec.text),
        file,
        line: spec.line,
        prefix,
    }
}

fn list(page: &Page<impl Serialize>, noun: &str, reading: impl FnOnce(&Value) -> String) -> Answer {
    let rows = json!(page.items);
    Answer::new(&rows, reading(&rows)).note(page.note(noun))
}

fn decision_row(project: &Project, doc: &Doc) -> Value {
    let title = Redacted::message(doc.content.title.as_deref().unwrap_or(""));
    json!({"path": project.root.show(&doc.path), "title": title})
}

/// List feature areas (segments) with their dependencies, next steps and known gaps. Use it to
/// choose what to work on.
#[derive(Deserialize, JsonSchema)]
pub struct ListSegments {
    project_root: Option<String>,
    limit: Option<usize>,
    offset: Option<usize>,
}

pub fn list_segments(state: &State, args: ListSegments, call: &Call) -> Result<Reply> {
    state.read(args.project_root.as_deref(), call, |view| {
        let segments = &view.project.index.segments;
        let window = Window { limit: args.limit, offset: args.offset };
        let page = window.cut(segments.len(), 1, |at| segment_row(view.project, &segments[at]));
        Ok(list(&page, "segments", |rows| reading::segments(&view.project.root, rows)))
    })
}

/// Get one feature area (segment) with its requirements and documents. Use it before working on
/// that area.
#[derive(Deserialize, JsonSchema)]
pub struct GetSegment {
    segment_id: String,
    project_root: Option<String>,
    limit: Option<usize>,
    offset: Option<usize>,
}

pub fn get_segment(state: &State, args: GetSegment, call: &Call) -> Result<Reply> {
    state.read(args.project_root.as_deref(), call, |view| {
        let project = view.project;
        let at = project.segment(&args.segment_id)?;
        let (segment, held) = (&project.index.segments[at], &project.holdings[at]);
        let mut result = segment_row(project, segment);
        if let Some(prefix) = project.prefix(at) {
            result["prefix"] = prefix.into();
        }
        for (key, docs) in [("spec_files", &held.spec_files), ("design_docs", &held.design_docs)] {
            result[key] = docs.iter().map(|doc| project.root.show(&doc.path)).collect();
        }
        let decisions = project
            .layout
            .decision_docs
            .iter()
            .filter(|doc| project.decision_node(doc) == Some(&segment.id));
        let decisions: Vec<_> = decisions.map(|doc| decision_row(project, doc)).collect();
        if !decisions.is_empty() {
            result["decision_docs"] = decisions.into();
        }
        let row = |at: usize| {
            let spec = project.specs.get(held.specs[at]);
            json!({"id": spec.id, "status": spec.status, "text": Redacted::message(&*spec.text)})
        };
        let taken = pretty_json_size(&result, 0);
        let window = Window { limit: args.limit, offset: args.offset };
        let page = window.cut_by(held.specs.len(), taken, row, |row| pretty_json_size(row, 2));
        let note = page.note("specs");
        result["specs"] = page.items.into();
        Ok(Answer::new(&result, reading::segment(&project.root, &result)).with_paths().note(note))
    })
}

/// List requirements (specs) with their status and text. Use it to review them.
#[derive(Deserialize, JsonSchema)]
pub struct ListSpecs {
    /// A segment, or the start of a spec ID.
    segment_id: Option<String>,
    project_root: Option<String>,
    limit: Option<usize>,
    offset: Option<usize>,
}

pub fn list_specs(state: &State, args: ListSpecs, call: &Call) -> Result<Reply> {
    state.read(args.project_root.as_deref(), call, |view| {
        let (project, filter) = (view.project, args.segment_id.as_deref().unwrap_or("").trim());
        let owned = project.segment(filter).map_or(&[][..], |at| &project.holdings[at].specs);
        let start = filter.to_ascii_uppercase();
        let matches = |no: &SpecNo| {
            project.specs.get(*no).id.starts_with(&start) || owned.binary_search(no).is_ok()
        };
        let specs: Vec<_> = project.specs.all().filter(matches).collect();
        let window = Window { limit: args.limit, offset: args.offset };
        let page = window.cut(specs.len(), 1, |at| spec_row(project, specs[at]));
        Ok(list(&page, "specs", |rows| reading::specs(&project.root, rows, "No specs."))
            .with_paths())
    })
}

/// List the lines that cite a requirement (spec). Use it to find its code and tests.
#[derive(Deserialize, JsonSchema)]
pub struct FindReferences {
    spec_id: String,
    project_root: Option<String>,
    limit: Option<usize>,
    offset: Option<usize>,
}

pub fn find_references(state: &State, args: FindReferences, call: &Call) -> Result<Reply> {
    state.read(args.project_root.as_deref(), call, |view| {
        let (project, id) = (view.project, args.spec_id.trim());
        let undefined = project.citations.undefined.iter().filter(|(cited, _)| cited.eq_ignore_ascii_case(id));
        let defined = project.specs.find_loosely(id).map_or(&[][..], |no| project.sites(no));
        let sites: Vec<_> = defined.iter().chain(undefined.map(|(_, site)| site)).collect();
        let row = |site: &Site| json!({"file": project.root.show(project.path(site)), "line": site.line, "kind": site.kind});
        let page = Window { limit: args.limit, offset: args.offset }.cut(sites.len(), 1, |at| row(sites[at]));
        Ok(list(&page, "references", |rows| reading::references(&project.root, rows)).with_paths())
    })
}

/// Search requirements (specs) and feature areas for a substring of their ID or text. Use it when
/// you lack an ID.
#[derive(Deserialize, JsonSchema)]
pub struct Search {
    query: String,
    project_root: Option<String>,
    limit: Option<usize>,
    offset: Option<usize>,
}

pub fn search(state: &State, args: Search, call: &Call) -> Result<Reply> {
    if args.query.len() > 1000 {
        return Err(
            Error::Argument("`query` is longer than 1000 bytes. Give a few words".into()).into()
        );
    }
    let query =
        regex::RegexBuilder::new(&regex::escape(&args.query)).case_insensitive(true).build()?;
    state.read(args.project_root.as_deref(), call, |view| {
        let (project, specs) = (view.project, &view.project.specs);
        let segments: Vec<_> =
            project.index.segments.iter().filter(|segment| query.is_match(&segment.id)).collect();
        // A match in a withheld secret would let it be guessed letter by letter.
        let is_in = |text: &str| query.is_match(text) && query.is_match(&Redacted::message(text));
        let matches =
            |&no: &SpecNo| query.is_match(&specs.get(no).id) || is_in(&specs.get(no).text);
        let found: Vec<_> = specs.all().filter(matches).collect();
        let row = |at: usize| match segments.get(at) {
            Some(segment) => json!({"kind": "Segment", "id": segment.id, "status": segment.status}),
            None => json!(SpecRow {
                kind: Some("Spec"),
                prefix: None,
                ..spec_row(project, found[at - segments.len()])
            }),
        };
        let page = Window { limit: args.limit, offset: args.offset }.cut(
            segments.len() + found.len(),
            1,
            row,
        );
        Ok(list(&page, "matches", |rows| reading::specs(&project.root, rows, "No matches."))
            .with_paths())
    })
}

/// Get the requirements (specs) behind a source file or spec ID, with their design and excerpts of
/// the code and tests that cite them. Use it before changing either.
#[derive(Deserialize, JsonSchema)]
pub struct GetContext {
    spec_id: Option<String>,
    /// A file, in place of spec_id.
    path: Option<String>,
    /// Default 12000.
    max_bytes: Option<usize>,
    project_root: Option<String>,
}

pub fn context(state: &State, args: GetContext, call: &Call) -> Result<Reply> {
    let max_bytes = args.max_bytes.unwrap_or(CONTEXT_BYTES);
    if max_bytes < MIN_CONTEXT_BYTES {
        return Err(Error::Argument(format!(
            "`max_bytes` is too small. Give {MIN_CONTEXT_BYTES} or more"
        ))
        .into());
    }
    state.read(args.project_root.as_deref(), call, |view| {
        let project = view.project;
        let specs = match (&args.spec_id, &args.path) {
            (Some(id), None) => {
                vec![project.specs.find_loosely(id).map_or_else(|| project.spec(id), Ok)?]
            }
            (None, Some(path)) => {
                let path = project.root.relative(path)?;
                project.root.read_to_show(&path)?;
                context::specs_of_file(project, &project.root.follow(&path)?)
            }
            _ => return Err(Error::Argument("give either `spec_id` or `path`".into()).into()),
        };
        const CUT: &str = "See `omitted`. Raise max_bytes for more.";
        let context = context::gather(project, &specs, max_bytes - CUT.len());
        let note = match specs.is_empty() {
            true => Some("The file cites no spec and no segment lists it. Try lid_search."),
            false => (!context.omitted.is_nothing()).then_some(CUT),
        };
        let result = json!(context);
        Ok(Answer::new(&result, reading::context(&project.root, &result))
            .with_paths()
            .note(note.map(Into::into)))
    })
}

/// Read a design doc or another file of a project with traced requirements, paged by lines.
#[derive(Deserialize, JsonSchema)]
pub struct ReadFile {
    path: String,
    project_root: Option<String>,
    limit: Option<usize>,
    offset: Option<usize>,
}

pub fn read_file(state: &State, args: ReadFile, call: &Call) -> Result<Reply> {
    let open = state.open_to_read(args.project_root.as_deref(), call)?;
    let text = open.root.read_to_show(&open.root.relative(&args.path)?)?;
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let page = Window { limit: args.limit, offset: args.offset }.cut_by(
        lines.len(),
        0,
        |at| lines[at],
        |line| line.len(),
    );
    let (mut shown, mut notes) = (page.items.concat(), Vec::from_iter(page.note("lines")));
    if args.limit.is_none() && shown.len() > PAGE_BYTES {
        notes.push(format!(
            "The line is cut from {} bytes. For all of it, give limit: 1.",
            shown.len()
        ));
        shown.truncate(head(&shown, PAGE_BYTES).len());
    }
    Ok(open.reply(notes.into_iter().map(Some).fold(Answer::text(shown), Answer::note)))
}

/// List the project's records of design decisions. Use it to learn why things are as they are.
#[derive(Deserialize, JsonSchema)]
pub struct ListDecisions {
    /// project or node.
    scope_filter: Option<String>,
    project_root: Option<String>,
    limit: Option<usize>,
    offset: Option<usize>,
}

pub fn list_decisions(state: &State, args: ListDecisions, call: &Call) -> Result<Reply> {
    let filter = args.scope_filter.as_deref().unwrap_or("").trim().to_ascii_lowercase();
    if !["", "project", "node"].contains(&&*filter) {
        return Err(Error::Argument(format!(
            "`scope_filter` is `{filter:.80}`. Use project or node"
        ))
        .into());
    }
    state.read(args.project_root.as_deref(), call, |view| {
        let project = view.project;
        let mut docs: Vec<_> = project
            .layout
            .decision_docs
            .iter()
            .map(|doc| (doc, project.decision_node(doc)))
            .collect();
        docs.retain(|(_, node)| filter.is_empty() || node.is_some() == (filter == "node"));
        let row = |at: usize| {
            let mut row = decision_row(project, docs[at].0);
            row["scope"] = docs[at].1.map_or(
                json!({"kind": "project"}),
                |segment| json!({"kind": "node", "segment": segment}),
            );
            row
        };
        let page = Window { limit: args.limit, offset: args.offset }.cut(docs.len(), 1, row);
        Ok(list(&page, "decision docs", |rows| reading::decisions(&project.root, rows))
            .with_paths())
    })
}
