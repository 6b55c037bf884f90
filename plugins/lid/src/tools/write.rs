//! Tools that change a project.

use std::borrow::Cow;

use packhost_plugin_api::text::{head, pretty_json_size};
use packhost_plugin_api::{Call, Reply, Result, json};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::answer::{Answer, FindingRow};
use super::{Open, State, reading};
use crate::edit::segments::{self, Fields};
use crate::edit::specs::{self, Naming};
use crate::edit::{Effect, Plan, rename, scaffold};
use crate::error::{self, Error};
use crate::finding::{Finding, counts};
use crate::page::Window;
use crate::project::infer;
use crate::project::root::Root;
use crate::project::workspace::View;
use crate::report::{tally, text};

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

impl Options {
    fn is_dry(&self) -> bool {
        self.dry_run == Some(true)
    }
}

/// An edit that has been made, or in a dry run planned.
struct Done {
    plan: Plan,
    effect: Effect,
    /// What became of an earlier edit that was cut short.
    recovery: Option<String>,
}

/// Plans an edit under the lock and, unless it is a dry run, writes it.
fn apply(
    open: &Open,
    is_dry: bool,
    plan: impl FnOnce(View) -> error::Result<Plan>,
) -> Result<Done> {
    let writer = open.writer()?;
    let recovery = if is_dry { None } else { writer.recover()? };
    let make = || {
        let (plan, effect) = open.with(|view| {
            let plan = plan(view)?;
            let effect = plan.effect(view)?;
            Ok((plan, effect))
        })?;
        if !is_dry {
            writer.commit(&plan.changes)?;
        }
        Ok((plan, effect))
    };
    let (plan, mut effect) =
        make().map_err(|error: packhost_plugin_api::Error| match &recovery {
            Some(recovery) => packhost_plugin_api::Error::new(format!("{error}. {recovery}")),
            None => error,
        })?;
    drop(writer);
    effect.add_drift(&open.git());
    Ok(Done { plan, effect, recovery })
}

/// Makes an edit and reports it. `plan` may add to the result.
fn edit(
    state: &State,
    options: Options,
    call: &Call,
    plan: impl FnOnce(View, &mut Value) -> error::Result<Plan>,
) -> Result<Reply> {
    let open = state.open(options.project_root.as_deref(), call)?;
    let mut result = json!({"action": null, "rediscover_error": null});
    let Done { plan, effect, recovery } =
        apply(&open, options.is_dry(), |view| plan(view, &mut result))?;
    result["action"] = plan.action.as_str().into();
    let answer = report(&open.root, result, &plan, [&effect.added(), &effect.cleared()], &options);
    Ok(open.reply(answer.note(recovery)))
}

fn report(
    root: &Root,
    mut result: Value,
    plan: &Plan,
    [added, cleared]: [&[Finding]; 2],
    options: &Options,
) -> Answer {
    let mut cuts = Vec::new();
    for (key, findings) in [("findings_added", added), ("findings_cleared", cleared)] {
        let rows = findings.iter().take(SHOWN).map(|finding| json!(FindingRow::new(root, finding)));
        result[key] = rows.collect();
        if findings.len() > SHOWN {
            let count = findings.len();
            cuts.push(format!("{key} shows {SHOWN} of {count}. lid_check lists all that stand."));
        }
    }
    let mut note = None;
    if options.is_dry() {
        let diff = plan.diff();
        let lines: Vec<_> = diff.split_inclusive('\n').map(shorten).collect();
        let (window, taken) =
            (Window { limit: None, offset: options.offset }, pretty_json_size(&result, 0));
        let page =
            window.cut_by(lines.len(), taken, |at| &*lines[at], |line| pretty_json_size(line, 0));
        let (end, all) = (page.range.end, lines.len());
        note = match options.offset {
            Some(_) => page.note("lines of the diff"),
            None => (end < all).then(|| {
                format!(
                    "The diff is cut after {end} of {all} lines. Try the edit in smaller steps."
                )
            }),
        };
        result["dry_run"] = true.into();
        result["diff"] = page.items.concat().into();
    }
    let mut reading = reading::edit(root, &result) + "\n";
    if !added.is_empty() {
        reading += &format!("Findings added: {}\n{}", tally(added), text::findings(added, false));
    }
    if !cleared.is_empty() {
        reading += &format!("Findings cleared: {}\n", tally(cleared));
        reading.extend(cleared.iter().take(SHOWN).map(|finding| text::line(finding) + "\n"));
    }
    reading += result["diff"].as_str().unwrap_or("");
    Answer::new(&result, reading).json_note((!cuts.is_empty()).then(|| cuts.join(" "))).note(note)
}

/// A minified file can put megabytes on one line.
fn shorten(line: &str) -> Cow<'_, str> {
    const MAX_BYTES: usize = 10_500;
    if line.len() > MAX_BYTES {
        format!("{}…\n", head(line, MAX_BYTES)).into()
    } else {
        line.into()
    }
}

/// Set up requirements tracing (Linked-Intent Development) at `path`, or index existing specs. Use
/// it only when the user asks.
#[derive(Deserialize, JsonSchema)]
pub struct Init {
    path: String,
    /// Default core, if there are no specs.
    segment: Option<String>,
    spec_prefix: Option<String>,
    #[serde(alias = "dryRun")]
    dry_run: Option<bool>,
}

pub fn init(state: &State, args: Init, call: &Call) -> Result<Reply> {
    let (asked, prefix) = (args.segment.as_deref(), args.spec_prefix.as_deref());
    let segment = asked.unwrap_or("core");
    scaffold::check_names(segment, prefix)?;
    let (path, options) = (call.resolve(&args.path)?, options(None, args.dry_run));
    let described = |root: &Root, plan: &Plan, link: Option<&str>| {
        let created: Vec<_> = plan.changes.iter().map(|change| &*change.path).chain(link).collect();
        json!({"root": root.path().to_string_lossy(), "segment": segment, "files_created": created})
    };
    if options.is_dry() && !path.exists() {
        let root = Root::at(&path);
        let plan = scaffold::init(&root, segment, prefix);
        let result = described(&root, &plan, scaffold::link_agent_notes(&root, true)?);
        return Ok(report(&root, result, &plan, [&[], &[]], &options).into_reply(None));
    }
    std::fs::create_dir_all(&path).map_err(Error::io(&args.path))?;
    let open = state.open_at(Root::at(&path), call);
    let (root, mut adopts) = (&open.root, false);
    scaffold::refuse_second_init(root)?;
    let Done { plan, effect, recovery } = apply(&open, options.is_dry(), |view| {
        adopts = infer::is_project(root) && !view.project.index.segments.is_empty();
        Ok(match adopts {
            true => scaffold::adopt(view.project, asked, prefix),
            false => scaffold::init(root, segment, prefix),
        })
    })?;
    if !options.is_dry() {
        open.make_current();
    }
    let (project, findings) = effect.outcome();
    let link = if adopts { None } else { scaffold::link_agent_notes(root, options.is_dry())? };
    let mut result = described(root, &plan, link);
    if !adopts {
        // Where there was no project, there were no findings.
        return Ok(
            open.reply(report(root, result, &plan, [findings, &[]], &options).note(recovery))
        );
    }
    let (segments, [errors, warnings, infos]) = (&project.index.segments, counts(findings));
    result["segment"] = asked.unwrap_or(&segments[0].id).into();
    result["adopted"] = true.into();
    result["segment_count"] = segments.len().into();
    result["findings"] = json!({"errors": errors, "warnings": warnings, "infos": infos});
    let standing = format!(
        "The index lists {} segments. Apart from drift, the project has {}; see lid_check.",
        segments.len(),
        tally(findings)
    );
    let answer = report(root, result, &plan, [&effect.added(), &effect.cleared()], &options);
    Ok(open.reply(answer.note(Some(standing)).note(recovery)))
}

/// Add a feature area (segment), with files for its overview, design and requirements.
#[derive(Deserialize, JsonSchema)]
pub struct AddSegment {
    segment_id: String,
    status: Option<String>,
    /// Overview doc, from docs/arrows/.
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

/// Change the status, dependencies or notes of a feature area (segment); "" or [] removes a field.
/// Use it after work or an audit.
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

/// Add a requirement (spec), worded as "When X, the system shall Y". Use it before writing its
/// tests and code.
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
    // git is asked before the lock is taken.
    let history = match args.spec_id {
        Some(_) => String::new(),
        None => past_lines(&state.open(args.project_root.as_deref(), call)?, &args.segment_id)?,
    };
    let next = Naming::Next { prefix: args.spec_prefix.as_deref(), history: &history };
    let naming = args.spec_id.as_deref().map_or(next, Naming::Id);
    edit(state, options(args.project_root, args.dry_run), call, |view, result| {
        let (plan, id) = specs::add(view.project, &args.segment_id, naming, &args.text)?;
        result["spec_id"] = id.into();
        Ok(plan)
    })
}

/// What has stood in a segment's spec files. If git cannot tell, the present files have to do.
fn past_lines(open: &Open, segment_id: &str) -> Result<String> {
    let git = open.git();
    let Ok(Some(history)) = git.history() else { return Ok(String::new()) };
    let project = open.with(|view| Ok(view.project.clone()))?;
    Ok(history.past_lines(&specs::files_of(&project, segment_id)).unwrap_or_default())
}

/// Mark a requirement (spec) as open, implemented or deferred.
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

/// Reword a requirement (spec), keeping its ID.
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

/// Rename a requirement's ID, or a whole prefix, in specs, docs and code comments, all or nothing.
/// Use it in place of search and replace.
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

/// Append Markdown to the design doc of a feature area (segment).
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
