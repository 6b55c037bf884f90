//! Checks of documents: what they point at, who points at them, and what they must hold.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use super::Report;
use crate::finding::Finding;
use crate::finding::Severity::{Error, Info, Warning};
use crate::format::Located;
use crate::format::paths::{self, INDEX};
use crate::format::references::Reference;
use crate::project::Project;
use crate::project::docs::Doc;
use crate::project::workspace::View;

pub(super) fn arrow_structure(project: &Project, report: &mut Report) {
    for Doc { path, content } in &project.layout.arrow_docs {
        for Located { value, line } in &content.unknown_headings {
            let message = format!(
                "`{value:.100}` under References is no known list, so its paths are not checked"
            );
            let remedy = "Start the heading with HLD, LLD, EARS, Tests or Code, or move it out of References.";
            report.add(Info, path, *line, message).remedy(remedy);
        }
    }
}

fn dangling<'r>(
    view: View,
    report: &'r mut Report,
    path: &str,
    reference: &Reference,
) -> Option<&'r mut Finding> {
    if !reference.certain || view.exists(reference) {
        return None;
    }
    let (severity, fault, remedy) = match reference.candidates.is_empty() {
        true => (
            Warning,
            "leads out of the project, so it is not checked",
            "Give a path inside the project, or a URL.",
        ),
        false => (
            Error,
            "does not exist",
            "Correct the path, which starts at the root, or remove the entry.",
        ),
    };
    let message = format!("`{:.200}` {fault}", reference.shown());
    Some(report.add(severity, path, reference.line, message).remedy(remedy))
}

pub(super) fn references(view: View, report: &mut Report) {
    // A file's name with no folder does not say where the file is.
    let names = LazyCell::new(|| view.paths().map(paths::name).collect::<FxHashSet<_>>());
    let is_somewhere = |reference: &Reference| {
        !reference.written.contains('/')
            && (view.exists(reference) || names.contains(&*reference.written))
    };
    for Doc { path, content } in &view.project.layout.arrow_docs {
        for (_, reference) in &content.references {
            if reference.certain && !is_somewhere(reference) {
                dangling(view, report, path, reference);
            }
        }
    }
}

pub(super) fn artifacts(view: View, report: &mut Report) {
    for Doc { path, content } in &view.project.layout.spec_files {
        for reference in &content.artifacts {
            dangling(view, report, path, reference);
        }
    }
}

pub(super) fn index_references(view: View, report: &mut Report) {
    for segment in &view.project.index.segments {
        for reference in
            segment.spec_files.iter().chain(&segment.design_docs).chain(&segment.sources)
        {
            if let Some(finding) = dangling(view, report, INDEX, reference) {
                finding.segment(&segment.id);
            }
        }
    }
}

pub(super) fn orphans(project: &Project, report: &mut Report) {
    let layout = &project.layout;
    let owned =
        project.holdings.iter().flat_map(|held| held.spec_files.iter().chain(&held.design_docs));
    let listed =
        layout.listed.iter().flat_map(|named| named.spec_files.iter().chain(&named.design_docs));
    let mut known: FxHashSet<&str> =
        owned.chain(listed).chain(layout.details.iter().flatten()).map(|doc| &*doc.path).collect();
    for held in project.holdings.iter().filter(|held| held.spec_files.is_empty()) {
        known.extend(held.specs.iter().map(|&no| &*project.specs.file(no).path));
    }
    let unmapped = &project.index.unmapped;
    let globs: Vec<_> = unmapped
        .iter()
        .filter(|entry| paths::is_glob(entry))
        .filter_map(|entry| paths::glob(entry))
        .collect();
    let is_unmapped = |path: &str| {
        let parts = path.match_indices('/').flat_map(|(at, _)| [&path[..at], &path[at + 1..]]);
        parts.chain([path]).any(|part| unmapped.contains(part))
            || globs.iter().any(|glob| glob.is_match(path))
    };
    for (docs, what, list) in
        [(&layout.design_docs, "design doc", "LLD"), (&layout.spec_files, "spec file", "EARS")]
    {
        for Doc { path, .. } in
            docs.iter().filter(|doc| !known.contains(&*doc.path) && !is_unmapped(&doc.path))
        {
            let remedy =
                format!("List it under {list} in an arrow doc, or under `unmapped` in the index.");
            report
                .add(Warning, path, 1, format!("the {what} {path} belongs to no segment"))
                .remedy(remedy);
        }
    }
}

pub(super) fn design_decisions(project: &Project, report: &mut Report) {
    for Doc { path, content } in project.layout.design_docs.iter() {
        let decisions = &content.decisions;
        let line = decisions.heading_line.unwrap_or(1);
        if decisions.rows == 0 {
            report.add(Warning, path, line, "the design doc has no row in a decisions table".into()).remedy(
                "Add a table under `## Decisions & Alternatives`, with the columns Decision, Chosen, Alternatives and Rationale.",
            );
        } else if decisions.inferred * 2 > decisions.rows {
            let message =
                format!("{} of {} decisions are [inferred]", decisions.inferred, decisions.rows);
            report
                .add(Info, path, line, message)
                .remedy("Confirm each with its author, and drop the mark.");
        }
    }
}

pub(super) fn decision_docs(project: &Project, report: &mut Report) {
    for doc @ Doc { path, content } in &project.layout.decision_docs {
        if content.title.is_none() {
            report
                .add(Warning, path, 1, "the decision doc has no title".into())
                .remedy("Open it with a line that starts with `# `.");
        }
        if let Some(node) =
            project.decision_node(doc).filter(|node| project.index.get(node).is_none())
        {
            let finding = report.add(
                Warning,
                path,
                1,
                format!("the decision doc is filed under `{node}`, which is no segment"),
            );
            finding
                .remedy("Move it under a segment or to docs/decisions/, or add that segment.")
                .category = "orphans";
        }
        for citation in project.files.get(path).iter().flat_map(|scan| &scan.citations) {
            for id in citation
                .target
                .ends()
                .filter(|id| citation.listed || project.specs.find(id).is_some())
            {
                let finding = report.add(
                    Warning,
                    path,
                    citation.line,
                    format!("the decision doc cites {id}"),
                );
                finding.spec(id).remedy("Drop the keyword: only code and tests cite specs.");
            }
        }
    }
}
