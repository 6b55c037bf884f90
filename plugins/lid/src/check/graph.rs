//! Checks of the index: its links, and the graph that they make.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rustc_hash::FxHashSet;

use super::{Report, some_of};
use crate::finding::Severity::{Error, Info, Warning};
use crate::format::Located;
use crate::format::index::{Index, Segment};
use crate::format::paths::INDEX;
use crate::project::Project;
use crate::project::workspace::View;

/// From one position in the index to another.
pub type Edge = (usize, usize);

pub(super) fn schema(view: View, report: &mut Report) {
    let index = &view.project.index;
    let is_unknown = |link: &&Located<String>| index.position(&link.value).is_none();
    let remedy = "Correct or remove the entry, or add that segment with lid_add_segment.";
    for segment in &index.segments {
        let id = &segment.id;
        let parent = segment.parent.as_ref().filter(|parent| !names_the_project(&parent.value));
        let lists = [
            ("blocks", &segment.blocks.entries[..]),
            ("blockedBy", &segment.blocked_by.entries),
            ("children", &segment.children.entries),
            ("parent", parent.map_or(&[][..], std::slice::from_ref)),
        ];
        for (key, links) in lists {
            for Located { value, line } in links.iter().filter(is_unknown) {
                let message = format!("`{key}` of {id} names `{value:.100}`, which is no segment");
                report.add(Error, INDEX, *line, message).segment(id).remedy(remedy);
            }
        }
        merge_target(index, segment, report);
        if let Some(detail) = segment.detail.as_ref().filter(|detail| !view.exists(detail)) {
            let missing = detail.candidates.first();
            let fault =
                if missing.is_some() { "does not exist" } else { "leads out of the project" };
            let message = format!("`detail` of {id}, `{:.200}`, {fault}", detail.written);
            let finding =
                report.add(Error, missing.map_or(INDEX, |path| path), detail.line, message);
            finding.declared_in = missing.map(|_| INDEX);
            finding
                .segment(id)
                .remedy("Create the arrow doc, or correct `detail`, which starts at docs/arrows/.");
        }
    }
    for Located { value, line } in index.taxonomy.iter().filter(is_unknown) {
        let message = format!("the taxonomy names `{value:.100}`, which is no segment");
        report.add(Error, INDEX, *line, message).segment(value).remedy(remedy);
    }
}

/// Top segments may give the project, or its HLD, as their parent.
fn names_the_project(parent: &str) -> bool {
    parent == "high-level-design" || !parent.contains(char::is_lowercase)
}

fn merge_target(index: &Index, segment: &Segment, report: &mut Report) {
    let id = &segment.id;
    let (severity, message) = match (&segment.merged_into, segment.status == "MERGED") {
        (None, true) => (Error, format!("{id} is MERGED, with no `merged_into`")),
        (Some(target), true) if index.position(&target.value).is_none() => {
            (Error, format!("{id} is merged into `{:.100}`, which is no segment", target.value))
        }
        (Some(_), false) => (Warning, format!("{id} has `merged_into`, but is {}", segment.status)),
        _ => return,
    };
    let line = segment.merged_into.as_ref().map_or(segment.line, |target| target.line);
    let remedy =
        "With lid_update_segment, set status MERGED together with merged_into, or neither.";
    report.add(severity, INDEX, line, message).segment(id).remedy(remedy);
}

/// From each blocker to what it blocks, whichever end says so.
pub fn blocking_edges(index: &Index) -> Vec<Edge> {
    let mut edges = Vec::new();
    for (at, segment) in index.segments.iter().enumerate() {
        edges.extend(segment.blocks.ids().filter_map(|id| Some((at, index.position(id)?))));
        edges.extend(segment.blocked_by.ids().filter_map(|id| Some((index.position(id)?, at))));
    }
    sorted(edges)
}

/// From each parent to its child, whichever end says so.
pub fn family_edges(index: &Index) -> Vec<Edge> {
    let mut edges = Vec::new();
    for (at, segment) in index.segments.iter().enumerate() {
        edges.extend(segment.children.ids().filter_map(|id| Some((at, index.position(id)?))));
        edges.extend(segment.parent_id().and_then(|id| Some((index.position(id)?, at))));
    }
    sorted(edges)
}

pub fn all_edges(index: &Index) -> Vec<Edge> {
    [blocking_edges(index), family_edges(index)].concat()
}

fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort_unstable();
    items.dedup();
    items
}

/// The sets of segments that can all reach each other, and lone ones that reach themselves.
pub fn cycles(edges: &[Edge]) -> Vec<Vec<usize>> {
    let graph = DiGraph::<(), (), usize>::from_edges(edges);
    let cyclic = kosaraju_scc(&graph)
        .into_iter()
        .filter(|set| set.len() > 1 || graph.contains_edge(set[0], set[0]));
    sorted(cyclic.map(|set| sorted(set.into_iter().map(|node| node.index()).collect())).collect())
}

pub fn describe_cycle(index: &Index, cycle: &[usize]) -> String {
    match cycle.iter().map(|&at| &index.segments[at].id).collect::<Vec<_>>()[..] {
        [id] => format!("{id} blocks itself or is its own parent"),
        ref ids => {
            format!("{} form a cycle through `blocks`, `blockedBy` or `parent`", some_of(ids))
        }
    }
}

pub(super) fn dag(project: &Project, report: &mut Report) {
    let index = &project.index;
    // A parent can tie two cycles of blockers together. They stay two faults.
    let mut found = cycles(&blocking_edges(index));
    let reported: FxHashSet<_> = found.iter().flatten().copied().collect();
    let with_parents = cycles(&all_edges(index)).into_iter();
    found.extend(with_parents.filter(|cycle| !cycle.iter().any(|at| reported.contains(at))));
    for cycle in found {
        let first = &index.segments[cycle[0]];
        let finding = report.add(Error, INDEX, first.line, describe_cycle(index, &cycle));
        finding.segment(&first.id).remedy("Remove one link of the cycle with lid_update_segment.");
    }
}

pub(super) fn symmetry(project: &Project, report: &mut Report) {
    let index = &project.index;
    // Many projects write only `blockedBy`, or only `parent`.
    let has_blocks = index.segments.iter().any(|segment| segment.blocks.declared);
    let has_children = index.segments.iter().any(|segment| segment.children.declared);
    type Ends = fn(&Segment) -> &[Located<String>];
    let blocks: (&str, Ends) = ("blocks", |segment| &segment.blocks.entries);
    let blocked_by: (&str, Ends) = ("blockedBy", |segment| &segment.blocked_by.entries);
    let children: (&str, Ends) = ("children", |segment| &segment.children.entries);
    let parent: (&str, Ends) = ("parent", |segment| segment.parent.as_slice());
    let pairs = [
        (true, Info, blocks, blocked_by),
        (has_blocks, Info, blocked_by, blocks),
        (true, Warning, children, parent),
        (has_children, Warning, parent, children),
    ];
    for (_, severity, (key, ends), (back_key, back_ends)) in pairs.into_iter().filter(|pair| pair.0)
    {
        let back: FxHashSet<_> = (index.segments.iter())
            .flat_map(|segment| back_ends(segment).iter().map(|end| (&end.value, &segment.id)))
            .collect();
        for segment @ Segment { id, .. } in &index.segments {
            for Located { value: other, line } in ends(segment) {
                if !back.contains(&(id, other)) && index.position(other).is_some() {
                    let message =
                        format!("`{key}` of {id} names {other}, whose `{back_key}` lacks {id}");
                    let remedy =
                        "Set the link again with lid_update_segment, which writes both ends.";
                    report.add(severity, INDEX, *line, message).segment(id).remedy(remedy);
                }
            }
        }
    }
}
