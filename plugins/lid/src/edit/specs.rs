//! Adds and changes specs, and adds to design docs, by splicing bytes.

use std::ops::Range;

use super::scaffold::{Scaffold, check_prefix, intent_folder};
use super::segments::known;
use super::{MAX_TEXT_BYTES, Plan, check_text, read_text};
use crate::error::{Error, Result};
use crate::format::document::Document;
use crate::format::id::{self, Target};
use crate::format::specs::{Spec, Status};
use crate::format::text::{BOM, line_end, lines};
use crate::project::Project;
use crate::project::workspace::View;

const MAX_CONTENT_BYTES: usize = 1 << 20;

/// How the new spec is to be called.
pub enum Naming<'a> {
    Id(&'a str),
    /// The next number after this prefix, or after the segment's own.
    Next(Option<&'a str>),
}

/// Gives the plan and the new spec's ID.
pub fn add(view: View, segment_id: &str, naming: Naming, text: &str) -> Result<(Plan, String)> {
    let project = view.project;
    let segment_id = known(project, segment_id)?;
    let at = project.segment(&segment_id)?;
    let text = one_line("text", text)?;
    let stem = match naming {
        Naming::Id(id) => check_new_id(project, id).map(|()| id::stem(id).into())?,
        Naming::Next(Some(prefix)) => check_prefix(prefix).map(|()| prefix.into())?,
        Naming::Next(None) => usual_stem(project, at),
    };
    let held = &project.holdings[at];
    let sibling = held.specs.iter().rfind(|&&no| id::stem(&project.specs.get(no).id) == stem);
    let existing = sibling.map(|&no| project.specs.file(no)).or(held.spec_files.first());
    let scaffold =
        Scaffold::new(&segment_id, &intent_folder(project, &segment_id, None), stem.clone());
    let path = existing.map_or(&*scaffold.specs_path, |doc| &doc.path);
    let before = project.root.has(path).then(|| read_text(&project.root, path)).transpose()?;
    let file = SpecFile::new(path, before.clone().unwrap_or_else(|| scaffold.specs()));

    let id = match naming {
        Naming::Id(id) => id.into(),
        Naming::Next(_) => next_id(view, &file, &stem),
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
    let (file, at) = SpecFile::defining(project, id)?;
    let spec = &file.document.specs[at];
    let (span, marker) = match &spec.place.marker {
        _ if spec.status == status => (0..0, String::new()),
        Some(marker) => (marker.clone(), status.marker().into()),
        None => (spec.place.body..spec.place.body, format!("[{}] ", status.marker())),
    };
    let after = file.splice(span, &marker, (id, status, &spec.text), 0)?;
    let mut plan = Plan::new(format!("updated {id} to {}", status.name()));
    plan.replace(file.path, file.source, after);
    Ok(plan)
}

pub fn set_text(project: &Project, id: &str, text: &str) -> Result<Plan> {
    let text = one_line("new_text", text)?;
    let (file, at) = SpecFile::defining(project, id)?;
    let spec = &file.document.specs[at];
    let mut plan = Plan {
        action: format!("updated text of {id}"),
        drift_checks: &["spec-drift"],
        ..Plan::default()
    };
    if *spec.text != text {
        let after = file.splice(spec.place.text.clone(), &text, (id, spec.status, &text), 0)?;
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
    let mut scaffold =
        Scaffold::new(&id, &intent_folder(project, &id, None), own_prefix(project, at));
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

/// How many line ends must follow `source` for a blank line to come before more text.
fn missing_line_ends(source: &str) -> usize {
    let ends = source[source.trim_end().len()..].replace("\r\n", "\n");
    match source.trim_start_matches(BOM).is_empty() {
        true => 0,
        false => 2_usize
            .saturating_sub(ends.matches(['\n', '\r']).count())
            .max(usize::from(!source.ends_with(['\n', '\r']))),
    }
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
fn next_id(view: View, file: &SpecFile, stem: &str) -> String {
    let project = view.project;
    let history = view.git.is_repository().then(|| view.git.past_lines(file.path).ok()).flatten();
    let history = history.unwrap_or_default();
    let past = [&history, &file.source].map(|text| id::groups(text.as_bytes()));
    let past: Vec<_> = past.into_iter().flatten().flat_map(|group| group.targets).collect();
    let mentions = project.layout.arrow_docs.iter().flat_map(|doc| &doc.content.mentions);
    let traces = past.iter().chain(mentions.map(|mention| &mention.value)).flat_map(Target::ends);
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

/// A spec file as it is on disk now.
struct SpecFile<'a> {
    path: &'a str,
    source: String,
    document: Document,
}

impl<'a> SpecFile<'a> {
    fn new(path: &'a str, source: String) -> Self {
        Self { path, document: Document::parse(path, &source), source }
    }

    /// The file with the first definition of `id`, and that spec's position in it.
    fn defining(project: &'a Project, id: &str) -> Result<(Self, usize)> {
        check_id(id)?;
        let path = &project.specs.file(project.spec(id)?).path;
        let file = Self::new(path, read_text(&project.root, path)?);
        let at = file.document.specs.iter().position(|spec| *spec.id == *id);
        Ok((file, at.ok_or_else(|| Error::Conflict(path.to_string()))?))
    }

    /// Puts the spec after the last one with its stem, as that is under the right heading, or else
    /// at the end of the file.
    fn with_new_spec(&self, id: &str, text: &str) -> Result<String> {
        let (source, specs, end) = (&self.source, &self.document.specs, line_end(&self.source));
        let sibling = specs.iter().rfind(|spec| id::stem(&spec.id) == id::stem(id));
        let ends_file = |spec: &&Spec| source[spec.place.item.end..].trim().is_empty();
        let neighbour = sibling.or(specs.last().filter(ends_file));
        let head = sibling.or(specs.last()).and_then(|model| self.head_like(model, id));
        let head = head.unwrap_or_else(|| format!("- [ ] **{id}**: "));
        let (at, line_ends) = match neighbour.map(|spec| spec.place.item.end) {
            Some(at) => (at, usize::from(!source[..at].ends_with(['\n', '\r']))),
            None => (source.len(), missing_line_ends(source)),
        };
        let line = format!("{}{head}{text}{end}", end.repeat(line_ends));
        self.splice(at..at, &line, (id, Status::Open, text), 1)
    }

    /// The start of an open spec's line, spelt as `model` is.
    fn head_like(&self, model: &Spec, id: &str) -> Option<String> {
        let (source, place) = (&self.source, &model.place);
        let separator = &source[place.id + model.id.len()..place.text.start];
        let is_plain = separator.contains([':', '—', '–', '-'])
            && !separator.contains(|c: char| c.is_alphanumeric() || c == '\n' || c == '\r');
        let lead = match &place.marker {
            Some(marker) => format!(
                "{} {}",
                &source[place.item.start..marker.start],
                &source[marker.end..place.id]
            ),
            // With no marker, not every text would be read as a spec.
            None => format!(
                "{}[ ] {}",
                &source[place.item.start..place.body],
                &source[place.body..place.id]
            ),
        };
        is_plain.then(|| format!("{lead}{id}{separator}"))
    }

    /// Replaces `span`, and sees that the file then reads as holding `meant` and `more` new specs.
    fn splice(
        &self,
        span: Range<usize>,
        new: &str,
        meant: (&str, Status, &str),
        more: usize,
    ) -> Result<String> {
        let after = [&self.source[..span.start], new, &self.source[span.end..]].concat();
        let specs = Document::parse(self.path, &after).specs;
        let found = specs.iter().find(|spec| *spec.id == *meant.0);
        if found.map(|spec| (&*spec.id, spec.status, &*spec.text)) == Some(meant)
            && specs.len() == self.document.specs.len() + more
        {
            return Ok(after);
        }
        Err(Error::Refused(format!(
            "{} would not read back from {} as given. Look there for an unclosed code fence or comment, or reword the text",
            meant.0, self.path
        )))
    }
}
