//! Checks against git's history. What git cannot tell is a finding, never a pass.

use std::cell::LazyCell;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Severity::{Info, Warning};
use super::{Report, some_of};
use crate::format::Located;
use crate::format::id::is_commit_hash;
use crate::format::kind::Kind;
use crate::format::paths::INDEX;
use crate::git::{self, Head};
use crate::project::specs::SpecNo;
use crate::project::workspace::View;

const DEEPEN: &str =
    "Fetch the whole history (git fetch --unshallow; in GitHub Actions, fetch-depth: 0)";

fn git_failed(report: &mut Report, cause: &str) {
    let finding = report.add(Warning, INDEX, 1, format!("drift is unknown: {cause:.300}"));
    finding.remedy("See that `git status` works in the project.");
}

pub(super) fn since_audit(view: View, report: &mut Report) {
    let segments = view.project.index.segments.iter().enumerate();
    let audited: Vec<_> =
        segments.filter_map(|(at, segment)| Some((at, segment.audited_sha.as_ref()?))).collect();
    let Some((_, first)) = audited.first() else { return };
    if !view.git.is_repository() {
        let message =
            "drift since `audited_sha` is unknown, as the project is in no git repository";
        report.add(Info, INDEX, first.line, message.into()).remedy("Run the check in a clone.");
        return;
    }
    let uncommitted = match view.git.head().and_then(|_| view.git.uncommitted(&["."])) {
        Ok(uncommitted) => uncommitted,
        Err(cause) => return git_failed(report, &cause),
    };
    let mut lacking = FxHashSet::default();
    for (at, Located { value: sha, line }) in audited {
        let id = &view.project.index.segments[at].id;
        let is_askable = is_commit_hash(sha) && !lacking.contains(sha);
        let Some(committed) = is_askable.then(|| view.git.changed_since(sha).ok()).flatten() else {
            lacking.insert(sha);
            let message = format!("drift of {id} is unknown: this clone has no commit `{sha:.64}`");
            report
                .add(Warning, INDEX, *line, message)
                .segment(id)
                .remedy(format!("{DEEPEN}, or correct audited_sha."));
            continue;
        };
        let belongs = LazyCell::new(|| belongs_to(view, at));
        let changed: Vec<_> = committed.union(&uncommitted).filter(|path| belongs(path)).collect();
        if !changed.is_empty() {
            let message =
                format!("{id} has changed since its audit at {sha:.12}: {}", some_of(&changed));
            let remedy = "Compare its specs with the code, commit, and set audited_sha with lid_update_segment.";
            report.add(Warning, INDEX, *line, message).segment(id).remedy(remedy);
        }
    }
}

/// A test for a segment's specs, design, code and tests. An audit itself changes the arrow doc.
fn belongs_to(view: View<'_>, segment: usize) -> impl Fn(&str) -> bool {
    let (project, held) = (view.project, &view.project.holdings[segment]);
    let sites =
        held.specs.iter().flat_map(|&no| project.sites(no)).filter(|site| site.kind.is_claim());
    let docs = held.spec_files.iter().chain(&held.design_docs).map(|doc| &*doc.path);
    let files: FxHashSet<_> = sites.map(|site| project.path(site)).chain(docs).collect();
    let matchers: Vec<_> = project.sources(segment).map(|reference| reference.matcher()).collect();
    move |path| files.contains(path) || matchers.iter().any(|matches| matches(path))
}

pub(super) fn reworded_specs(view: View, report: &mut Report) {
    if !view.git.is_repository() || view.project.layout.spec_files.is_empty() {
        return;
    }
    let checked =
        view.git.head().and_then(|head| head.map_or(Ok(()), |head| compare(view, &head, report)));
    if let Err(cause) = checked {
        git_failed(report, &cause);
    }
}

/// Reports each spec whose tests have not changed since before its text last did.
fn compare(view: View, head: &Head, report: &mut Report) -> git::Result<()> {
    let (project, git) = (view.project, view.git);
    if head.is_shallow {
        let message = "spec changes before the start of this shallow clone are unknown";
        report.add(Info, INDEX, 1, message.into()).remedy(format!("{DEEPEN}."));
    }
    let files: Vec<_> = project.layout.spec_files.iter().map(|doc| &*doc.path).collect();
    let committed = git.versions(&head.commit, &project.layout.spec_files)?;
    let rewordings = git.rewordings(&files)?;
    let mut suspects = Vec::new();
    for (file, committed) in committed.iter().enumerate() {
        let is_as_committed = Arc::ptr_eq(committed, &project.layout.spec_files[file].content);
        let committed = (!is_as_committed).then(|| committed.spec_texts());
        for no in project.specs.in_file(file).filter(|&no| project.specs.first_definition(no) == no)
        {
            let spec = project.specs.get(no);
            let before = match committed.as_ref().map(|texts| texts.get(&spec.id)) {
                Some(None) => None,
                Some(Some(&text)) if *text != *spec.text => Some(&head.commit),
                _ => rewordings.get(&spec.id),
            };
            let Some(before) = before.filter(|_| project.is_tested(no)) else { continue };
            let sites = project.sites(no).iter().filter(|site| site.kind == Kind::Test);
            let mut tests: Vec<_> = sites.map(|site| project.path(site)).collect();
            tests.dedup();
            let changed = git.changed_since(before)?;
            if !tests.iter().any(|&test| changed.contains(test)) && !was_audited_as_it_is(view, no)?
            {
                suspects.push((no, tests));
            }
        }
    }
    if suspects.is_empty() {
        return Ok(());
    }
    let all_tests: Vec<_> = suspects.iter().flat_map(|(_, tests)| tests).copied().collect();
    let uncommitted = git.uncommitted(&all_tests)?;
    suspects.retain(|(_, tests)| !tests.iter().any(|&test| uncommitted.contains(test)));
    for (no, tests) in suspects {
        let id = &project.specs.get(no).id;
        let message =
            format!("the text of {id} has changed, but its tests have not: {}", some_of(&tests));
        let remedy =
            "Bring the tests in line. If they still fit, commit and set the segment's audited_sha.";
        report.at_spec(Warning, project, no, message).remedy(remedy);
    }
    Ok(())
}

fn was_audited_as_it_is(view: View, no: SpecNo) -> git::Result<bool> {
    let (project, spec) = (view.project, view.project.specs.get(no));
    let audit = project.owner(no).and_then(|at| project.index.segments[at].audited_sha.as_ref());
    let Some(sha) = audit.filter(|sha| is_commit_hash(&sha.value)) else { return Ok(false) };
    let audited = view.git.versions(&sha.value, std::slice::from_ref(project.specs.file(no)))?;
    let then = audited.iter().flat_map(|version| &version.specs).find(|then| then.id == spec.id);
    Ok(then.is_some_and(|then| then.text == spec.text))
}
