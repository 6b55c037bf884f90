//! Adds and changes specs, and adds to design docs, by splicing bytes.

use super::scaffold::{Scaffold, check_prefix};
use super::segments::known;
use super::spec_file::SpecFile;
use super::{MAX_TEXT_BYTES, Plan, check_text, read_text};
use crate::error::{Error, Result};
use crate::format::id::{self, Target};
use crate::format::specs::{Spec, Status};
use crate::format::text::{line_end, lines, missing_line_ends};
use crate::project::Project;

const MAX_CONTENT_BYTES: usize = 1 << 20;

/// How the new spec is to be called.
pub enum Naming<'a> {
    Id(&'a str),
    /// The next number after this prefix, or after the segment's own, that is not in `history`.
    Next {
        prefix: Option<&'a str>,
        history: &'a str,
    },
}

/// The files whose history can tell of numbers that a segment has used.
pub fn files_of<'a>(project: &'a Project, segment_id: &str) -> Vec<&'a str> {
    let held = project.segment(segment_id).map(|at| &project.holdings[at]).into_iter();
    let docs = held.flat_map(|held| {
        held.specs.iter().map(|&no| project.specs.file(no)).chain(&held.spec_files)
    });
    let mut files: Vec<_> = docs.map(|doc| &*doc.path).collect();
    files.dedup();
    files
}

/// Gives the plan and the new spec's ID.
pub fn add(
    project: &Project,
    segment_id: &str,
    naming: Naming,
    text: &str,
) -> Result<(Plan, String)> {
    let segment_id = known(project, segment_id)?;
    let at = project.segment(&segment_id)?;
    let text = one_line("text", text)?;
    let stem = match naming {
        Naming::Id(id) => check_new_id(project, id).map(|()| id::stem(id).into())?,
        Naming::Next { prefix: Some(prefix), .. } => {
            check_prefix(prefix).map(|()| prefix.into())?
        }
        Naming::Next { prefix: None, .. } => usual_stem(project, at),
    };
    let held = &project.holdings[at];
    let sibling = held.specs.iter().rfind(|&&no| id::stem(&project.specs.get(no).id) == stem);
    let existing = sibling.map(|&no| project.specs.file(no)).or(held.spec_files.first());
    let scaffold = Scaffold::within(project, &segment_id, None, stem.clone());
    let path = existing.map_or(&*scaffold.specs_path, |doc| &doc.path);
    let before = project.root.has(path).then(|| read_text(&project.root, path)).transpose()?;
    let file = SpecFile::new(path, before.clone().unwrap_or_else(|| scaffold.specs()));

    let id = match naming {
        Naming::Id(id) => id.into(),
        Naming::Next { history, .. } => next_id(project, history, &file, &stem),
    };
    check_new_id(project, &id)?;
    if file.document.specs.iter().any(|spec| *spec.id == id) {
        return Err(Error::SpecExists(id));
    }
    if let Some(prefix) =
        file.document.prefix.as_ref().filter(|prefix| !id::has_prefix(&id, &prefix.value))
    {
        let prefix = &prefix.value;
        return Err(Error::SpecId(format!(
            "spec ID {id} does not start with declared prefix {prefix}. Leave spec_id out to take the next number"
        )));
    }
    let after = file.with_new_spec(&id, &text)?;
    let mut plan = Plan::new(format!("added spec {id} to {}", project.root.show(path)));
    match before {
        Some(before) => plan.replace(path, before, after),
        None => plan.create(path, after),
    }
    Ok((plan, id))
}

pub fn set_status(project: &Project, id: &str, status: &str) -> Result<Plan> {
    let names = Status::ALL.map(Status::name);
    let status =
        (Status::ALL.into_iter().find(|known| known.name().eq_ignore_ascii_case(status.trim())))
            .ok_or_else(|| Error::Status(status.into(), names.join(", ")))?;
    let (file, spec) = defining(project, id)?;
    let after = file.with_status(&spec, status)?;
    let mut plan = Plan::new(format!("updated {id} to {}", status.name()));
    plan.replace(file.path, file.source, after);
    Ok(plan)
}

pub fn set_text(project: &Project, id: &str, text: &str) -> Result<Plan> {
    let text = one_line("new_text", text)?;
    let (file, spec) = defining(project, id)?;
    let mut plan = Plan {
        action: format!("updated text of {id}"),
        drift_checks: &["spec-drift"],
        ..Plan::default()
    };
    if *spec.text != text {
        let after = file.with_text(&spec, &text)?;
        plan.replace(file.path, file.source, after);
    }
    Ok(plan)
}

pub fn append_to_design(project: &Project, segment_id: &str, content: &str) -> Result<Plan> {
    let id = known(project, segment_id)?;
    let at = project.segment(&id)?;
    check_text("content", content, MAX_CONTENT_BYTES)?;
    if content.trim().is_empty() {
        return Err(Error::Argument("`content` is empty. Give the Markdown to add".into()));
    }
    let mut scaffold = Scaffold::within(project, &id, None, own_prefix(project, at));
    scaffold.keep(None, project.holdings[at].design_docs.first());
    let path = &scaffold.design_path;
    let appended = |source: &str| {
        let end = line_end(source);
        let content = lines(content.trim_matches(['\n', '\r']))
            .iter()
            .flat_map(|line| [line.text, end])
            .collect::<String>();
        format!("{source}{}{content}", end.repeat(missing_line_ends(source)))
    };
    let mut plan = Plan::new(format!("appended to {}", project.root.show(path)));
    match project.root.has(path).then(|| read_text(&project.root, path)).transpose()? {
        Some(before) => plan.replace(path, before.as_str(), appended(&before)),
        None => plan.create(path, appended(&scaffold.design())),
    }
    Ok(plan)
}

/// A spec is one sentence, so line breaks become spaces and can forge no further spec.
fn one_line(name: &str, text: &str) -> Result<String> {
    check_text(name, text, MAX_TEXT_BYTES)?;
    let parts = text.split(['\n', '\r', '\u{2028}', '\u{2029}']).map(str::trim);
    let line = parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ");
    match line.is_empty() {
        true => {
            Err(Error::Argument(format!("`{name}` is empty. Give the requirement as one sentence")))
        }
        false => Ok(line),
    }
}

fn check_id(id: &str) -> Result<()> {
    match id::is_spec_id(id) {
        true => Ok(()),
        false => Err(Error::SpecId(format!(
            "{id:.120}. Use upper-case parts and a number, as in CART-001"
        ))),
    }
}

pub(super) fn check_new_id(project: &Project, id: &str) -> Result<()> {
    check_id(id)?;
    project.specs.find(id).map_or(Ok(()), |_| Err(Error::SpecExists(id.into())))
}

fn own_prefix(project: &Project, at: usize) -> String {
    let segment = &project.index.segments[at];
    project.prefix(at).unwrap_or_else(|| project.infer_prefix(&segment.id, segment.parent_id()))
}

/// The stem that all the segment's specs share, or else its prefix.
fn usual_stem(project: &Project, at: usize) -> String {
    let held = &project.holdings[at];
    let stems: Vec<_> = held.specs.iter().map(|&no| id::stem(&project.specs.get(no).id)).collect();
    match stems.first().filter(|first| stems.iter().all(|stem| stem == *first)) {
        Some(stem) => (*stem).into(),
        None => own_prefix(project, at),
    }
}

/// The method never gives out an ID twice, so the traces of deleted specs count too: citations,
/// arrow docs, the file's own prose, and its history.
fn next_id(project: &Project, history: &str, file: &SpecFile, stem: &str) -> String {
    let past = [history, &file.source].map(|text| id::groups(text.as_bytes()));
    let past: Vec<_> = past.into_iter().flatten().flat_map(|group| group.targets).collect();
    let mentions = project.layout.arrow_docs.iter().flat_map(|doc| &doc.content.mentions);
    let traces = past.iter().chain(mentions.map(|mention| &mention.target)).flat_map(Target::ends);
    let cited = project.citations.undefined.iter().map(|(id, _)| &**id);
    let taken = project
        .specs
        .ids()
        .chain(traces)
        .chain(cited)
        .filter(|id| id.starts_with(stem) && id::stem(id) == stem);
    let last = taken.filter_map(|id| Some((id::number(id)?, id::digits(id).len()))).max();
    let (last, width) = last.unwrap_or((0, 3));
    format!("{stem}-{:0width$}", last.saturating_add(1))
}

/// The file with the first definition of `id` as it is on disk now, and that spec.
fn defining<'a>(project: &'a Project, id: &str) -> Result<(SpecFile<'a>, Spec)> {
    check_id(id)?;
    let path = &project.specs.file(project.spec(id)?).path;
    let file = SpecFile::new(path, read_text(&project.root, path)?);
    let spec = file.document.specs.iter().find(|spec| *spec.id == *id).cloned();
    Ok((file, spec.ok_or_else(|| Error::Conflict(path.to_string()))?))
}
