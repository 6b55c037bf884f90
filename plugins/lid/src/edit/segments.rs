//! Adds and changes segments, keeping both ends of each link in step.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::index::IndexEdit;
use super::scaffold::{Scaffold, check_names};
use super::{MAX_TEXT_BYTES, Plan, check_text};
use crate::check::graph;
use crate::error::{Error, Result};
use crate::format::id;
use crate::format::index::{Index, STATUSES, Segment};
use crate::format::paths::{self, ARROWS};
use crate::project::Project;

/// The fields to change. An empty text or list removes its key.
#[derive(Default)]
pub struct Fields {
    pub status: Option<String>,
    pub next: Option<String>,
    pub drift: Option<String>,
    pub blocks: Option<Vec<String>>,
    pub children: Option<Vec<String>>,
    pub parent: Option<String>,
    pub merged_into: Option<String>,
    pub audited_sha: Option<String>,
}

pub fn add(
    project: &Project,
    id: &str,
    detail: Option<&str>,
    prefix: Option<&str>,
    mut fields: Fields,
) -> Result<Plan> {
    check_names(id, prefix)?;
    if project.segment(id).is_ok() {
        return Err(Error::SegmentExists(id.into()));
    }
    if project.index.is_inferred {
        return add_files(project, id, detail, prefix, fields);
    }
    let status =
        status(&project.index, &fields.status.take().unwrap_or_else(|| "UNMAPPED".into()))?;
    let detail = detail.map_or_else(|| format!("{id}/overview.md"), Into::into);
    check_text("detail", &detail, 1000)?;
    let arrow_doc = paths::normalize(ARROWS, &detail)
        .filter(|path| paths::markdown_stem(path).is_some() && !path.contains(['#', '\n', '\r']));
    let arrow_doc = arrow_doc.ok_or_else(|| {
        Error::Path(
            detail.clone(),
            "must be a .md file inside the project, given from docs/arrows/",
        )
    })?;
    project.root.follow(&arrow_doc)?;

    let mut edit = IndexEdit::open(project)?;
    edit.add_segment(id, &[("status", &status), ("detail", &detail)])?;
    let mut plan = Plan::default();
    let index = apply(project, edit, id, &fields, &mut plan)?;
    let parent = index.get(id).and_then(Segment::parent_id);
    let prefix = prefix.map_or_else(|| project.infer_prefix(id, parent), Into::into);
    let mut scaffold = Scaffold::within(project, id, parent, prefix);

    // Files may have been written before the segment was entered.
    if project.root.has(&arrow_doc)
        || project.files.under("docs").any(|(path, _)| path.contains(id))
    {
        let outcome = plan.outcome(project)?;
        let at = outcome.segment(id)?;
        let held = &outcome.holdings[at];
        scaffold.keep(held.spec_files.first(), held.design_docs.first());
        let has_files = !(held.spec_files.is_empty() && held.design_docs.is_empty());
        scaffold.prefix = outcome.prefix(at).filter(|_| has_files).unwrap_or(scaffold.prefix);
    }
    scaffold.add_to(&mut plan, &project.root, &arrow_doc);
    plan.action = format!("added segment {id} (prefix: {})", scaffold.prefix);
    Ok(plan)
}

/// With no index, a segment is its files, so nothing else can be recorded about it.
fn add_files(
    project: &Project,
    id: &str,
    detail: Option<&str>,
    prefix: Option<&str>,
    fields: Fields,
) -> Result<Plan> {
    let has_links = [fields.blocks, fields.children].iter().flatten().any(|ids| !ids.is_empty());
    let has_status = fields.status.is_some_and(|status| !status.eq_ignore_ascii_case("UNMAPPED"));
    let parent = fields.parent.filter(|parent| !parent.is_empty());
    let parent = parent.map(|parent| known(project, &parent)).transpose()?;
    let prefix = prefix.map_or_else(|| project.infer_prefix(id, parent.as_deref()), Into::into);
    let scaffold = Scaffold::within(project, id, parent.as_deref(), prefix);
    let mut plan = Plan::new(format!("added segment {id} (prefix: {})", scaffold.prefix));
    scaffold.add_to(&mut plan, &project.root, &scaffold.design_path);
    let outcome = plan.outcome(project)?;
    let is_as_asked = outcome.index.get(id).is_some_and(|new| new.parent_id() == parent.as_deref());
    match has_links || has_status || detail.is_some() || !is_as_asked {
        true => Err(Error::NoIndex),
        false => Ok(plan),
    }
}

pub fn update(project: &Project, id: &str, fields: &Fields) -> Result<Plan> {
    let id = known(project, id)?;
    let drift_checks: &[_] =
        if fields.audited_sha.is_some() { &["audit-drift", "spec-drift"] } else { &[] };
    let mut plan =
        Plan { action: format!("updated segment {id}"), drift_checks, ..Plan::default() };
    apply(project, IndexEdit::open(project)?, &id, fields, &mut plan)?;
    Ok(plan)
}

/// The ID, as the index spells it, of a segment that must exist.
pub(super) fn known(project: &Project, id: &str) -> Result<String> {
    match project.segment(id) {
        Ok(at) => Ok(project.index.segments[at].id.clone()),
        Err(_) if !id::is_segment_id(id) => Err(Error::SegmentId(id.into())),
        Err(error) => Err(error),
    }
}

/// One of the method's statuses, or one that the project already uses.
fn status(index: &Index, given: &str) -> Result<String> {
    let status = given.trim().to_uppercase();
    let is_known = STATUSES.contains(&&*status)
        || index.segments.iter().any(|segment| segment.status == status);
    if is_known { Ok(status) } else { Err(Error::Status(given.into(), STATUSES.join(", "))) }
}

/// Adds the new index to the plan, and gives it.
fn apply(
    project: &Project,
    edit: IndexEdit,
    id: &str,
    fields: &Fields,
    plan: &mut Plan,
) -> Result<Arc<Index>> {
    let mut editor = Editor { project, edit, id };
    if let Some(given) = &fields.status {
        editor.edit.set_text(id, "status", &status(&project.index, given)?)?;
    }
    if fields.audited_sha.as_deref().is_some_and(|sha| !sha.is_empty() && !id::is_commit_hash(sha))
    {
        return Err(Error::Argument(
            "`audited_sha` is no commit hash. Give what `git rev-parse HEAD` prints".into(),
        ));
    }
    let merged_into =
        fields.merged_into.as_deref().map(|other| editor.other_or_none(other)).transpose()?;
    let texts = [
        ("next", &fields.next),
        ("drift", &fields.drift),
        ("audited_sha", &fields.audited_sha),
        ("merged_into", &merged_into),
    ];
    for (key, text) in texts {
        match text.as_deref() {
            Some("") => editor.edit.remove(id, key)?,
            Some(text) => check_text(key, text, MAX_TEXT_BYTES)
                .and_then(|()| editor.edit.set_text(id, key, text))?,
            None => {}
        }
    }
    if let Some(parent) = &fields.parent {
        let parent = editor.other_or_none(parent)?;
        editor.set_parent(id, &parent)?;
    }
    if let Some(children) = &fields.children {
        editor.set_children(children)?;
    }
    if let Some(blocks) = &fields.blocks {
        editor.set_blocks(blocks)?;
    }
    let index = editor.edit.finish(plan)?;
    refuse_new_cycle(&project.index, &index)?;
    Ok(index)
}

/// A cycle that was there before stands in the way of no edit, least of all the one that mends it.
fn refuse_new_cycle(before: &Index, after: &Index) -> Result<()> {
    fn named(index: &Index, (from, to): graph::Edge) -> (&str, &str) {
        (&index.segments[from].id, &index.segments[to].id)
    }
    let edges = graph::all_edges(after);
    let cycles = graph::cycles(&edges);
    let cycle_of: FxHashMap<_, _> =
        cycles.iter().flat_map(|cycle| cycle.iter().map(move |&at| (at, cycle))).collect();
    let old: FxHashSet<_> =
        graph::all_edges(before).into_iter().map(|edge| named(before, edge)).collect();
    let mut new = edges.into_iter().filter(|&edge| !old.contains(&named(after, edge)));
    match new
        .find_map(|(from, to)| cycle_of.get(&from).filter(|cycle| cycle.binary_search(&to).is_ok()))
    {
        Some(cycle) => Err(Error::Refused(format!(
            "it would make a cycle: {}. Remove another of its links first",
            graph::describe_cycle(after, cycle)
        ))),
        None => Ok(()),
    }
}

struct Editor<'a> {
    project: &'a Project,
    edit: IndexEdit,
    id: &'a str,
}

impl Editor<'_> {
    fn other(&self, id: &str) -> Result<String> {
        match id.trim().eq_ignore_ascii_case(self.id) {
            true => Err(Error::Refused(format!(
                "a link from {id} to itself is a cycle. Name another segment"
            ))),
            false => known(self.project, id),
        }
    }

    fn other_or_none(&self, id: &str) -> Result<String> {
        if id.is_empty() { Ok(String::new()) } else { self.other(id) }
    }

    /// Replaces one of the segment's lists. Gives the new list, and the segments that left it.
    fn replace(&mut self, key: &str, given: &[String]) -> Result<(Vec<String>, Vec<String>)> {
        let mut wanted = given.iter().map(|id| self.other(id)).collect::<Result<Vec<_>>>()?;
        let mut seen = FxHashSet::default();
        wanted.retain(|id| seen.insert(id.clone()));
        let mut dropped = self.edit.list(self.id, key)?;
        dropped.retain(|id| !seen.contains(id) && self.project.index.get(id).is_some());
        match wanted.is_empty() {
            true => self.edit.remove(self.id, key)?,
            false => self.edit.set_list(self.id, key, &wanted)?,
        }
        Ok((wanted, dropped))
    }

    /// Puts `member` into or takes it out of a list of `owner`.
    fn set_member(&mut self, owner: &str, key: &str, member: &str, is_member: bool) -> Result<()> {
        let mut list = self.edit.list(owner, key)?;
        if list.iter().any(|id| id == member) == is_member {
            return Ok(());
        }
        // A placeholder makes way.
        let is_placeholder =
            |id: &str| id.eq_ignore_ascii_case("none") && self.project.index.get(id).is_none();
        list.retain(|id| id != member && !is_placeholder(id));
        list.extend(is_member.then(|| member.into()));
        self.edit.set_list(owner, key, &list)
    }

    fn set_blocks(&mut self, given: &[String]) -> Result<()> {
        let (wanted, dropped) = self.replace("blocks", given)?;
        wanted.iter().try_for_each(|other| self.set_member(other, "blockedBy", self.id, true))?;
        dropped.iter().try_for_each(|other| self.set_member(other, "blockedBy", self.id, false))
    }

    fn set_children(&mut self, given: &[String]) -> Result<()> {
        let (wanted, dropped) = self.replace("children", given)?;
        wanted.iter().try_for_each(|child| self.set_parent(child, self.id))?;
        for child in dropped {
            if self.edit.list(&child, "parent")? == [self.id] {
                self.edit.remove(&child, "parent")?;
            }
        }
        Ok(())
    }

    /// An empty `parent` is none.
    fn set_parent(&mut self, child: &str, parent: &str) -> Result<()> {
        let former = self
            .project
            .index
            .segments
            .iter()
            .filter(|other| other.children.ids().any(|id| id == child));
        for other in former.filter(|other| other.id != parent) {
            self.set_member(&other.id, "children", child, false)?;
        }
        if parent.is_empty() {
            return self.edit.remove(child, "parent");
        }
        self.edit.set_text(child, "parent", parent)?;
        self.set_member(parent, "children", child, true)
    }
}
