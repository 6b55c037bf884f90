//! Checks of specs and their citations.

use std::cell::LazyCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Report;
use super::unreadable::{misplaced, unread_ids};
use crate::finding::Severity::{Error, Info, Warning};
use crate::finding::{Finding, Severity};
use crate::format::kind::Kind;
use crate::format::mentions::Mention;
use crate::format::paths::{self, INTENT};
use crate::format::specs::{Spec, Status};
use crate::format::{Located, id};
use crate::project::Project;
use crate::project::docs::Doc;
use crate::project::specs::SpecNo;

impl Report {
    pub(super) fn at_spec(
        &mut self,
        severity: Severity,
        project: &Project,
        no: SpecNo,
        message: String,
    ) -> &mut Finding {
        let spec = project.specs.get(no);
        self.add(severity, &project.specs.file(no).path, spec.line, message).spec(&spec.id)
    }
}

fn definitions(project: &Project) -> impl Iterator<Item = (SpecNo, &Spec)> {
    project.specs.definitions().map(|no| (no, project.specs.get(no)))
}

fn namespaces(project: &Project) -> FxHashSet<&str> {
    project.specs.ids().map(id::namespace).collect()
}

pub(super) fn reverse_orphans(project: &Project, report: &mut Report) {
    let unread = LazyCell::new(|| unread_ids(project));
    let namespaces = LazyCell::new(|| namespaces(project));
    for (id, site) in project.citations.undefined.iter().filter(|(_, site)| site.kind.is_claim()) {
        // `"cite one like this: @spec DEMO-001"` is an example, as no spec here is called so.
        let is_example = || {
            let citations = &project.files.scans[site.file as usize].1.citations;
            citations[citations.partition_point(|citation| citation.line < site.line)].is_quoted
                && !namespaces.contains(id::namespace(id))
        };
        if unread.contains(&**id) || is_example() {
            continue;
        }
        let upper = id.to_ascii_uppercase();
        let remedy = match project.specs.find(&upper) {
            Some(_) => format!("Write it as {upper}."),
            None => "Correct or remove the citation, or define the spec with lid_add_spec.".into(),
        };
        let message = format!("{id} is cited, but no spec file defines it");
        report.add(Error, project.path(site), site.line, message).spec(id).remedy(remedy);
    }
}

pub(super) fn id_format(project: &Project, report: &mut Report) {
    let specs = &project.specs;
    for no in specs.all() {
        let (id, first) = (&specs.get(no).id, specs.first_definition(no));
        if let Some(Located { value: prefix, .. }) = &specs.file(no).content.prefix
            && !id::has_prefix(id, prefix)
        {
            let finding = report.at_spec(
                Warning,
                project,
                no,
                format!("{id} does not start with its file's prefix, {prefix}"),
            );
            finding.remedy("Rename it with lid_rename_spec, or move it to the right file.");
        }
        if first != no {
            let remedy = format!(
                "Give this one a new ID. The first is at {}:{}.",
                specs.file(first).path,
                specs.get(first).line
            );
            report.at_spec(Error, project, no, format!("{id} is defined again")).remedy(remedy);
        }
    }
}

pub(super) fn coverage(project: &Project, report: &mut Report) {
    for (no, Spec { id, status, .. }) in definitions(project) {
        if *status == Status::Implemented && !project.is_tested(no) {
            let finding = report.at_spec(
                Warning,
                project,
                no,
                format!("{id} is implemented, but no test cites it"),
            );
            finding.remedy(format!("Put `@spec {id}` on a test of it, or set it to open."));
        }
    }
}

pub(super) fn status_counts(project: &Project, report: &mut Report) {
    // A spec whose file gives no status is open for want of one, which is no claim about the code.
    for (no, Spec { id, status, .. }) in definitions(project).filter(|(_, spec)| spec.has_status())
    {
        // Tests come before code, so they may cite an open spec.
        let is_early = |kind: Kind| match status {
            Status::Open => kind == Kind::Code,
            Status::Deferred => kind.is_claim(),
            Status::Implemented => false,
        };
        if let Some(site) = project.sites(no).iter().find(|site| is_early(site.kind)) {
            let message = format!("{id} is {}, but {} cites it", status.name(), project.path(site));
            let remedy = format!(
                "Set it to implemented with lid_update_spec_status, or remove the citation in line {}.",
                site.line
            );
            report.at_spec(Warning, project, no, message).remedy(remedy);
        }
    }
}

pub(super) fn path_prefix(project: &Project, report: &mut Report) {
    let owners = LazyCell::new(|| {
        // From the back, so that a file's first owner stays.
        let owners = project.holdings.iter().zip(&project.index.segments).rev();
        owners
            .flat_map(|owner| owner.0.spec_files.iter().map(move |doc| (&doc.path, owner)))
            .collect::<FxHashMap<_, _>>()
    });
    let declared = LazyCell::new(|| {
        (project.layout.design_docs.iter())
            .filter_map(|doc| Some((paths::folder(&doc.path), &doc.content.prefix.as_ref()?.value)))
            .collect::<FxHashSet<_>>()
    });
    for Doc { path, content } in &project.layout.spec_files {
        let folder = paths::folder(path);
        let (Some(Located { value: prefix, line }), Some(folders)) =
            (&content.prefix, paths::below(folder, INTENT))
        else {
            continue;
        };
        let by_path = folders.replace('/', "-").to_ascii_uppercase();
        if *prefix == by_path || prefix.split_once('-').is_some_and(|(_, rest)| rest == by_path) {
            continue;
        }
        let owner = owners.get(path);
        let mut designs = owner.iter().flat_map(|(held, _)| &held.design_docs);
        let is_by_design = declared.contains(&(folder, prefix))
            || designs
                .any(|doc| doc.content.prefix.as_ref().is_some_and(|own| own.value == *prefix));
        let is_by_parent = owner.is_some_and(|(_, segment)| {
            segment.parent.is_some()
                && project.infer_prefix(&segment.id, segment.parent_id()) == *prefix
        });
        if !is_by_design && !is_by_parent {
            let finding = report.add(
                Warning,
                path,
                *line,
                format!("the prefix {prefix} does not follow the path, which gives {by_path}"),
            );
            finding.remedy("Rename it with lid_rename_spec, or declare it in the design doc's front matter too.");
            finding.segment = owner.map(|(_, segment)| segment.id.clone());
        }
    }
}

pub(super) fn arrow_ids(project: &Project, report: &mut Report) {
    let (layout, specs) = (&project.layout, &project.specs);
    // Only an ID like the project's own is taken for one: `SHA-256` and `JIRA-1234` are not.
    let namespaces = LazyCell::new(|| namespaces(project));
    let unread = LazyCell::new(|| unread_ids(project));
    for Doc { path, content } in &layout.arrow_docs {
        let retired = content.mentions.iter().filter(|mention| mention.is_retired);
        let retired: FxHashSet<_> = retired.flat_map(|mention| mention.target.ends()).collect();
        for Mention { target, line, .. } in &content.mentions {
            // `CART-00X` stands for any.
            let is_numbered = |id: &str| id::number(id).is_some() && !id.ends_with(['X', 'x', 'N']);
            let undefined = target.ends().filter(|id| specs.find(id).is_none() && is_numbered(id));
            let undefined = undefined.filter(|id| !retired.contains(id) && !unread.contains(id));
            for id in undefined.filter(|id| namespaces.contains(id::namespace(id))) {
                let finding = report.add(
                    Warning,
                    path,
                    *line,
                    format!("the arrow doc names {id}, which no spec file defines"),
                );
                finding.spec(id).remedy("Correct or remove the ID.");
            }
        }
    }
}

pub(super) fn in_design(project: &Project, report: &mut Report) {
    for doc @ Doc { path, .. } in &project.layout.design_docs {
        for spec in misplaced(project, doc) {
            let message = format!(
                "{} is written as a spec in a design doc, where it does not count",
                spec.id
            );
            report
                .add(Warning, path, spec.line, message)
                .spec(&spec.id)
                .remedy("Keep it in the segment's spec file alone.");
        }
    }
}

pub(super) fn compound(project: &Project, report: &mut Report) {
    for (no, spec) in definitions(project).filter(|(_, spec)| spec.shall_clauses > 1) {
        let message = format!("{} has {} `shall` clauses", spec.id, spec.shall_clauses);
        report
            .at_spec(Info, project, no, message)
            .remedy("Split it, so that each can be tested alone.");
    }
}
