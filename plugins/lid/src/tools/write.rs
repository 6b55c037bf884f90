//! Tools that change a project.

use std::borrow::Cow;

use packhost_plugin_api::{Call, Reply, Result, json};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{FindingRow, State, reply};
use crate::edit::commit::Lock;
use crate::edit::segments::{self, Fields};
use crate::edit::specs::{self, Naming};
use crate::edit::{Effect, Plan, rename, scaffold};
use crate::error::{self, Error};
use crate::format::text::clip;
use crate::page::{Window, listed_size};
use crate::project::root::Root;
use crate::project::workspace::View;

/// How many findings or places one list of a result shows.
const SHOWN: usize = 8;

/// What every write takes.
struct Options {
    project_root: Option<String>,
    dry_run: Option<bool>,
    /// The line of the diff to start at, for a tool whose diff is paged.
    offset: Option<usize>,
}

fn options(project_root: Option<String>, dry_run: Option<bool>) -> Options {
    Options { project_root, dry_run, offset: None }
}

/// Plans an edit under the lock and, unless it is a dry run, writes it. `plan` may add to the result.
fn edit(
    state: &State,
    options: Options,
    call: &Call,
    plan: impl FnOnce(View, &mut Value) -> error::Result<Plan>,
) -> Result<Reply> {
    let root = state.root(options.project_root.as_deref(), call)?;
    let lock = Lock::take(&root, &|| call.is_cancelled())?;
    let mut result = json!({"action": null, "rediscover_error": null});
    let (plan, effect) = state.with(&root, call, |view| {
        let plan = plan(view, &mut result)?;
        let effect = plan.effect(view)?;
        Ok((plan, effect))
    })?;
    if options.dry_run != Some(true) {
        commit(&lock, &plan, call)?;
    }
    result["action"] = plan.action.as_str().into();
    report(&root, result, &plan, &effect, &options)
}

fn commit(lock: &Lock, plan: &Plan, call: &Call) -> error::Result<()> {
    match call.is_cancelled() {
        true => Err(Error::Refused("the call was cancelled".into())),
        false => lock.commit(&plan.changes),
    }
}

fn report(
    root: &Root,
    mut result: Value,
    plan: &Plan,
    effect: &Effect,
    options: &Options,
) -> Result<Reply> {
    let mut notes = Vec::new();
    for (key, findings) in
        [("findings_added", &effect.added), ("findings_cleared", &effect.cleared)]
    {
        result[key] = findings
            .iter()
            .take(SHOWN)
            .map(|finding| json!(FindingRow::new(root, finding)))
            .collect();
        if findings.len() > SHOWN {
            notes.push(format!(
                "{key} shows {SHOWN} of {}. lid_check lists all that stand.",
                findings.len()
            ));
        }
    }
    if options.dry_run == Some(true) {
        let diff = plan.diff();
        let lines: Vec<_> = diff.split_inclusive('\n').map(shorten).collect();
        let beside = std::cell::Cell::new(listed_size(&result, 0));
        let window = Window { limit: None, offset: options.offset };
        let page = window.cut_by(
            lines.len(),
            |at| &*lines[at],
            |line| listed_size(line, 0) + beside.take(),
        );
        notes.extend(match options.offset {
            Some(_) => page.note("lines of the diff"),
            None => (page.range.end < lines.len()).then(|| {
                format!(
                    "The diff is cut after {} of {} lines. Try the edit in smaller steps.",
                    page.range.end,
                    lines.len()
                )
            }),
        });
        result["dry_run"] = true.into();
        result["diff"] = page.items.concat().into();
    }
    reply(&result, (!notes.is_empty()).then(|| notes.join(" ")))
}

/// A minified file can put megabytes on one line.
fn shorten(line: &str) -> Cow<'_, str> {
    const MAX_BYTES: usize = 10_500;
    if line.len() > MAX_BYTES {
        format!("{}…\n", clip(line, MAX_BYTES)).into()
    } else {
        line.into()
    }
}

/// Start a LID project at `path`. Use it where there is none; existing files are kept.
#[derive(Deserialize, JsonSchema)]
pub struct Init {
    path: String,
    /// Default core.
    segment: Option<String>,
    spec_prefix: Option<String>,
    #[serde(alias = "dryRun")]
    dry_run: Option<bool>,
}

pub fn init(state: &State, args: Init, call: &Call) -> Result<Reply> {
    let (segment, prefix) =
        (args.segment.as_deref().unwrap_or("core"), args.spec_prefix.as_deref());
    scaffold::check_names(segment, prefix)?;
    let (path, dry_run) = (call.resolve(&args.path)?, args.dry_run == Some(true));
    if !dry_run {
        std::fs::create_dir_all(&path).map_err(Error::io(&args.path))?;
    }
    let root = Root::at(&path);
    let lock = path.exists().then(|| Lock::take(&root, &|| call.is_cancelled())).transpose()?;
    let plan = scaffold::init(&root, segment, prefix)?;
    let mut effect = Effect::default();
    if let Some(lock) = &lock {
        effect.added = state.with(&root, call, |view| Ok(plan.effect(view)?))?.added;
        if !dry_run {
            commit(lock, &plan, call)?;
            state.remember(&root);
        }
    }
    let created = plan.changes.iter().map(|change| change.path.as_str());
    let created: Vec<_> = created.chain(scaffold::link_agent_notes(&root, dry_run)?).collect();
    let result = json!({"root": root.path().to_string_lossy(), "segment": segment, "files_created": created});
    report(&root, result, &plan, &effect, &options(None, args.dry_run))
}

/// Add a segment with its arrow, design and spec files. Use it for a new concern.
#[derive(Deserialize, JsonSchema)]
pub struct AddSegment {
    segment_id: String,
    status: Option<String>,
    /// Arrow doc, from docs/arrows/.
    detail: Option<String>,
    blocks: Option<Vec<String>>,
    children: Option<Vec<String>>,
    parent: Option<String>,
    /// Default: inferred.
    spec_prefix: Option<String>,
    project_root: Option<String>,
    #[serde(alias = "dryRun")]
    dry_run: Option<bool>,
}

pub fn add_segment(state: &State, args: AddSegment, call: &Call) -> Result<Reply> {
    let AddSegment { segment_id, status, detail, blocks, children, parent, spec_prefix, .. } = args;
    let fields = Fields { status, blocks, children, parent, ..Fields::default() };
    edit(state, options(args.project_root, args.dry_run), call, |view, _| {
        segments::add(view.project, &segment_id, detail.as_deref(), spec_prefix.as_deref(), fields)
    })
}

/// Change a segment's fields; "" or [] removes one. Use it after work or an audit.
#[derive(Deserialize, JsonSchema)]
pub struct UpdateSegment {
    segment_id: String,
    /// UNMAPPED, MAPPED, AUDITED, OK, PARTIAL, BROKEN, STALE, OBSOLETE or MERGED.
    status: Option<String>,
    next: Option<String>,
    drift: Option<String>,
    blocks: Option<Vec<String>>,
    children: Option<Vec<String>>,
    parent: Option<String>,
    merged_into: Option<String>,
    audited_sha: Option<String>,
    project_root: Option<String>,
    #[serde(alias = "dryRun")]
    dry_run: Option<bool>,
}

pub fn update_segment(state: &State, args: UpdateSegment, call: &Call) -> Result<Reply> {
    let UpdateSegment {
        status,
        next,
        drift,
        blocks,
        children,
        parent,
        merged_into,
        audited_sha,
        ..
    } = args;
    let fields = Fields { status, next, drift, blocks, children, parent, merged_into, audited_sha };
    edit(state, options(args.project_root, args.dry_run), call, |view, _| {
        segments::update(view.project, &args.segment_id, &fields)
    })
}

/// Add an open spec ("When X, the system shall Y"). Use it before tests and code.
#[derive(Deserialize, JsonSchema)]
pub struct AddSpec {
    segment_id: String,
    text: String,
    /// Default: the next number.
    spec_id: Option<String>,
    /// What to number under, like CART-UI.
    spec_prefix: Option<String>,
    project_root: Option<String>,
    #[serde(alias = "dryRun")]
    dry_run: Option<bool>,
}

pub fn add_spec(state: &State, args: AddSpec, call: &Call) -> Result<Reply> {
    let naming =
        args.spec_id.as_deref().map_or(Naming::Next(args.spec_prefix.as_deref()), Naming::Id);
    edit(state, options(args.project_root, args.dry_run), call, |view, result| {
        let (plan, id) = specs::add(view, &args.segment_id, naming, &args.text)?;
        result["spec_id"] = id.into();
        Ok(plan)
    })
}

/// Set a spec to open, implemented or deferred. Use it when its state changes.
#[derive(Deserialize, JsonSchema)]
pub struct UpdateSpecStatus {
    spec_id: String,
    status: String,
    project_root: Option<String>,
    #[serde(alias = "dryRun")]
    dry_run: Option<bool>,
}

pub fn update_spec_status(state: &State, args: UpdateSpecStatus, call: &Call) -> Result<Reply> {
    edit(state, options(args.project_root, args.dry_run), call, |view, _| {
        specs::set_status(view.project, &args.spec_id, &args.status)
    })
}

/// Reword a spec, keeping its ID. Use it when a requirement changes.
#[derive(Deserialize, JsonSchema)]
pub struct UpdateSpecText {
    spec_id: String,
    new_text: String,
    project_root: Option<String>,
    #[serde(alias = "dryRun")]
    dry_run: Option<bool>,
}

pub fn update_spec_text(state: &State, args: UpdateSpecText, call: &Call) -> Result<Reply> {
    edit(state, options(args.project_root, args.dry_run), call, |view, _| {
        specs::set_text(view.project, &args.spec_id, &args.new_text)
    })
}

/// Rename a spec ID or a whole prefix in specs, docs and citations, all or nothing. Use it in place of search and replace.
#[derive(Deserialize, JsonSchema)]
pub struct RenameSpec {
    from: String,
    to: String,
    project_root: Option<String>,
    #[serde(alias = "dryRun")]
    dry_run: Option<bool>,
    offset: Option<usize>,
}

pub fn rename_spec(state: &State, args: RenameSpec, call: &Call) -> Result<Reply> {
    let options =
        Options { offset: args.offset.or(Some(0)), ..options(args.project_root, args.dry_run) };
    edit(state, options, call, |view, result| {
        let (plan, left) = rename::rename(view, &args.from, &args.to)?;
        if !left.is_empty() {
            result["uncited_mentions_kept"] =
                json!({"count": left.len(), "first": left[..left.len().min(SHOWN)]});
        }
        Ok(plan)
    })
}

/// Append Markdown to a segment's design doc. Use it to record design.
#[derive(Deserialize, JsonSchema)]
pub struct AppendToDesign {
    segment_id: String,
    content: String,
    project_root: Option<String>,
    #[serde(alias = "dryRun")]
    dry_run: Option<bool>,
}

pub fn append_to_design(state: &State, args: AppendToDesign, call: &Call) -> Result<Reply> {
    edit(state, options(args.project_root, args.dry_run), call, |view, _| {
        specs::append_to_design(view.project, &args.segment_id, &args.content)
    })
}
