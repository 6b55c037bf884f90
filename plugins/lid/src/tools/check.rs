//! `lid_check`, of a whole project or of a change to it.

use std::panic::resume_unwind;

use packhost_plugin_api::text::pretty_json_size;
use packhost_plugin_api::{Call, Reply, Result, json};
use schemars::JsonSchema;
use serde::Deserialize;

use super::answer::{Answer, FindingRow};
use super::{Open, State};
use crate::check::{self, Check};
use crate::error::Error;
use crate::finding::{Finding, Severity, counts};
use crate::git::Git;
use crate::page::{PAGE_BYTES, Window};
use crate::report::{Outcome, Review, markdown, sarif, text};
use crate::review::change::Change;
use crate::review::{Base, new_findings};

/// Check that requirements, tests and code agree: finds untested specs, citations of undefined IDs,
/// broken links and unreviewed changes, worst first. Use it after changes and in CI.
#[derive(Deserialize, JsonSchema)]
pub struct RunChecks {
    /// Default: all.
    checks: Option<Vec<String>>,
    /// A git revision: report only what is new since, and what changed.
    base: Option<String>,
    /// error, warning or info: fail at or above it.
    fail_on: Option<String>,
    /// json, text, markdown or sarif.
    format: Option<String>,
    project_root: Option<String>,
    limit: Option<usize>,
    offset: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Json,
    Text,
    Markdown,
    Sarif,
}

const FORMATS: [(&str, Format); 4] = [
    ("json", Format::Json),
    ("text", Format::Text),
    ("markdown", Format::Markdown),
    ("sarif", Format::Sarif),
];

pub fn check(state: &State, args: RunChecks, call: &Call) -> Result<Reply> {
    let checks = check::select(args.checks.as_deref().unwrap_or_default())?;
    let severities = Severity::ALL.map(|severity| (severity.name(), severity));
    let fail_on = choice("fail_on", args.fail_on.as_deref(), &severities)?;
    let format = choice("format", args.format.as_deref(), &FORMATS)?.unwrap_or(Format::Json);
    let open = state.open_to_read(args.project_root.as_deref(), call)?;
    let git = open.git();
    let (findings, review) = match args.base.as_deref().map(str::trim).filter(|b| !b.is_empty()) {
        Some(revision) => {
            against(&open, &git, &checks, revision).map(|(new, review)| (new, Some(review)))?
        }
        None => {
            let (project, mut findings) =
                open.with(|view| Ok((view.project.clone(), check::run(view, &checks))))?;
            check::add_drift(&mut findings, &project, &git, &checks);
            (findings, None)
        }
    };
    if call.is_cancelled() {
        return Err(Error::Cancelled.into());
    }
    let failed = fail_on.map(|bar| findings.iter().any(|finding| finding.severity <= bar));
    let outcome = Outcome { findings: &findings, review: review.as_ref(), prefix: &git.prefix() };
    let answer = match format {
        Format::Sarif => Answer::text(sarif::log(&outcome, &checks).to_string()),
        Format::Markdown => Answer::text(markdown::comment(&outcome)),
        _ => paged(&open, &args, format, &findings, review, failed),
    };
    Ok(open.reply(answer).failing_if(failed == Some(true)))
}

/// The findings that the merge base with `revision` did not have.
fn against(
    open: &Open,
    git: &Git,
    checks: &[&'static Check],
    revision: &str,
) -> Result<(Vec<Finding>, Review)> {
    // git compares the files with the base while they are scanned and checked.
    let (base, project, now) = std::thread::scope(|scope| {
        let base = scope.spawn(|| Base::find(git, revision));
        let (project, mut now) =
            open.with(|view| Ok((view.project.clone(), check::run(view, checks))))?;
        check::add_drift(&mut now, &project, git, checks);
        let base = base.join().unwrap_or_else(|panic| resume_unwind(panic))?;
        Ok::<_, packhost_plugin_api::Error>((base, project, now))
    })?;
    // A check that finds nothing now need not look back.
    let mut at_fault = checks.to_vec();
    at_fault.retain(|check| now.iter().any(|finding| finding.check == check.id));
    let (earlier, mut then) = open.with_latest(|view| {
        let earlier = std::sync::Arc::new(base.project(view).map_err(|_| {
            let cause = "the index there cannot be read. Check without it, or give another";
            Error::Base(revision.into(), cause.into())
        })?);
        let then = check::run(view.of(&earlier), &at_fault);
        Ok((earlier, then))
    })?;
    check::add_drift(&mut then, &earlier, &git.at(&base.commit), &at_fault);
    let new = new_findings(&base, &project, &now, &then);
    let change = Change::between(&base, &earlier, &project);
    let old_findings = now.len() - new.len();
    Ok((new, Review { commit: base.commit, old_findings, change }))
}

fn paged(
    open: &Open,
    args: &RunChecks,
    format: Format,
    findings: &[Finding],
    mut review: Option<Review>,
    failed: Option<bool>,
) -> Answer {
    let root = &open.root;
    if let Some(Review { change, .. }) = &mut review {
        let mut most = args.limit.unwrap_or_else(|| change.counts().into_iter().max().unwrap_or(0));
        change.truncate(most);
        while args.limit.is_none() && most > 0 && pretty_json_size(change, 1) > PAGE_BYTES / 2 {
            most = most * 3 / 4;
            change.truncate(most);
        }
    }
    let taken = review.as_ref().map_or(0, |review| pretty_json_size(&review.change, 1));
    let row = |at: usize| FindingRow::new(root, &findings[at]);
    let window = Window { limit: args.limit, offset: args.offset };
    let page = window.cut_by(findings.len(), taken, row, |row| pretty_json_size(row, 2));
    let note = page.note("findings");
    // Whoever asks for a page gets it line by line. Otherwise groups stand for all the findings.
    let is_paged = args.limit.is_some() || args.offset.is_some();
    let shown = if is_paged { &findings[page.range.clone()] } else { findings };
    let mut reading = text::findings(shown, is_paged) + &text::summary(findings, review.as_ref());
    reading +=
        failed.map_or("", |failed| if failed { " The check fails." } else { " The check passes." });
    reading.extend(note.as_ref().filter(|_| is_paged).map(|note| format!("\n{note}")));
    if format == Format::Text {
        return Answer::text(reading);
    }
    let [errors, warnings, infos] = counts(findings);
    let mut result = json!({
        "root": args.project_root.as_deref().map_or(root.path().to_string_lossy(), Into::into),
        "total": errors + warnings,
        "errors": errors,
        "warnings": warnings,
        "infos": infos,
        "findings": page.items,
    });
    if let Some(Review { commit, old_findings, change }) = review {
        result["base"] = json!({"commit": commit, "old_findings": old_findings});
        result["change"] = json!(change);
    }
    if let Some(failed) = failed {
        result["failed"] = failed.into();
    }
    Answer::new(&result, reading).with_paths().json_note(note)
}

/// Reads an argument that is one of a few words, in any case.
fn choice<T: Copy>(
    name: &str,
    given: Option<&str>,
    choices: &[(&str, T)],
) -> Result<Option<T>, Error> {
    let Some(given) = given else { return Ok(None) };
    let chosen = choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(given.trim()));
    chosen.map(|(_, value)| Some(*value)).ok_or_else(|| {
        let words = choices.iter().map(|(word, _)| *word).collect::<Vec<_>>().join(", ");
        Error::Argument(format!("`{name}` is `{given:.80}`. Use one of {words}"))
    })
}
