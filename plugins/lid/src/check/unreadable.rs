//! Whatever could not be understood, so that nothing is passed over in silence.

use rustc_hash::FxHashSet;

use super::Report;
use crate::finding::Severity::{self, Error, Info, Warning};
use crate::format::Problem;
use crate::format::kind::Kind;
use crate::format::paths::{INDEX, JOURNAL, OLD_JOURNAL};
use crate::format::specs::{Form, Spec, Unread};
use crate::project::Project;
use crate::project::docs::Doc;
use crate::project::workspace::View;

pub(super) fn all(view: View, report: &mut Report) {
    let (project, layout) = (view.project, &view.project.layout);
    problems(report, Error, INDEX, &project.index.problems);
    let mut seen = FxHashSet::default();
    for Doc { path, content } in documents(project).filter(|doc| !doc.content.problems.is_empty()) {
        if seen.insert(&**path) {
            problems(report, Warning, path, &content.problems);
        }
    }
    for (path, Unread { why, line, .. }) in unread_lines(project) {
        report.add(Warning, path, *line, format!("not understood: {why}")).remedy(
            "Write a spec as `- [ ] **CART-001**: text`, and put an example in a code fence.",
        );
    }
    for doc @ Doc { path, .. } in &layout.strays {
        if let Some(Spec { id, line, .. }) = lost(project, doc).next() {
            let message = format!("{id} does not count, as {path} is no spec file");
            let remedy = "End the file's name in -specs.md, or list it under EARS in an arrow doc.";
            report.add(Warning, path, *line, message).spec(id).remedy(remedy);
        }
    }
    for (path, scan) in &project.files.scans {
        if let Some(fault) = scan.fault.as_ref().filter(|_| !seen.contains(&**path)) {
            let severity = if Kind::of(path).is_claim() { Warning } else { Info };
            let message = format!("{path} was not searched for citations: {fault}");
            report.add(severity, path, 1, message).remedy("Fix that, or list the file in .ignore.");
        }
    }
    for folder in view.tree.unreadable_folders() {
        let finding =
            report.add(Warning, folder, 1, format!("the directory {folder} cannot be listed"));
        finding.remedy("Allow reading it, or list it in .ignore.");
    }
    for path in [JOURNAL, OLD_JOURNAL] {
        if project.root.has(path) && project.files.past.is_none() {
            let message = "an edit of several files was cut short, and may be half done";
            let remedy = "The next edit takes it back if it safely can. Otherwise compare the files on its first line with version control, then delete it.";
            report.add(Error, path, 1, message.into()).remedy(remedy);
        }
    }
}

fn problems(report: &mut Report, severity: Severity, path: &str, problems: &[Problem]) {
    for Problem { value, line } in problems {
        let finding = report.add(severity, path, *line, format!("not understood: {value}"));
        finding.remedy("Fix it. Until then it is left out or misread.");
    }
}

/// The IDs of the specs that are written down somewhere, and reported for not being read. To call
/// them undefined would be wrong, and would bury that one finding under many.
pub(super) fn unread_ids(project: &Project) -> FxHashSet<&str> {
    let layout = &project.layout;
    let hidden = documents(project).flat_map(|doc| &doc.content.hidden_ids).map(|id| &**id);
    let strays = layout.strays.iter().flat_map(|doc| lost(project, doc));
    let in_designs = layout.design_docs.iter().flat_map(|doc| misplaced(project, doc));
    (unread_lines(project).filter_map(|(_, unread)| unread.id.as_deref()))
        .chain(hidden)
        .chain(strays.chain(in_designs).map(|spec| &*spec.id))
        .collect()
}

/// The specs that a design doc writes out. It may quote one in any form but a spec file's usual.
pub(super) fn misplaced<'a>(project: &'a Project, doc: &'a Doc) -> impl Iterator<Item = &'a Spec> {
    let is_spec_file = || project.layout.spec_files.position(&doc.path).is_some();
    doc.content.specs.iter().filter(move |spec| {
        ((spec.form == Form::Bullet && spec.has_status()) || is_lost(project, spec))
            && !is_spec_file()
    })
}

fn lost<'a>(project: &'a Project, doc: &'a Doc) -> impl Iterator<Item = &'a Spec> {
    doc.content.specs.iter().filter(|spec| is_lost(project, spec))
}

fn is_lost(project: &Project, spec: &Spec) -> bool {
    spec.shall_clauses > 0 && project.specs.find(&spec.id).is_none()
}

fn documents(project: &Project) -> impl Iterator<Item = &Doc> {
    let layout = &project.layout;
    let roles =
        [&layout.spec_files, &layout.design_docs, &layout.arrow_docs, &layout.decision_docs];
    roles.into_iter().flatten().chain(&layout.strays)
}

fn unread_lines(project: &Project) -> impl Iterator<Item = (&str, &Unread)> {
    let of_specs = project.layout.spec_files.iter().map(|doc| (doc, true));
    let docs = of_specs.chain(project.layout.strays.iter().map(|doc| (doc, false)));
    docs.flat_map(move |(doc, is_spec_file)| {
        // Any other file is free to have a list of tasks.
        let matters = move |unread: &&Unread| {
            let is_undefined = |id| project.specs.find(id).is_none();
            (is_spec_file || unread.id.as_deref().is_some_and(is_undefined))
                && unread.matters(|id| project.specs.find(id).is_some())
        };
        doc.content.unread.iter().filter(matters).map(|unread| (&*doc.path, unread))
    })
}
