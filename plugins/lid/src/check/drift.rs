//! Checks against git's history. What git cannot tell is a finding, never a pass.

use std::cell::LazyCell;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Report, some_of};
use crate::finding::Severity::{Info, Warning};
use crate::format::Located;
use crate::format::id::is_commit_hash;
use crate::format::kind::Kind;
use crate::format::paths::INDEX;
use crate::git::{self, DEEPEN, Git, History};
use crate::project::Project;
use crate::project::specs::SpecNo;

fn git_failed(project: &Project, report: &mut Report, cause: &str) {
    let finding =
        report.add(Warning, project.anchor(), 1, format!("drift is unknown: {cause:.300}"));
    finding.remedy("See that `git status` works in the project.");
}

pub(super) fn since_audit(project: &Project, git: &Git, report: &mut Report) {
    if let Err(cause) = compare_with_audits(project, git, report) {
        git_failed(project, report, &cause);
    }
}

fn compare_with_audits(project: &Project, git: &Git, report: &mut Report) -> git::Result<()> {
    let segments = project.index.segments.iter().enumerate();
    let audited: Vec<_> =
        segments.filter_map(|(at, segment)| Some((at, segment.audited_sha.as_ref()?))).collect();
    let Some((_, first)) = audited.first() else { return Ok(()) };
    let Some(history) = git.history()? else {
        let message =
            "drift since `audited_sha` is unknown, as the project is in no git repository";
        report.add(Info, INDEX, first.line, message.into()).remedy("Run the check in a clone.");
        return Ok(());
    };
    let uncommitted = history.uncommitted()?;
    let hashes: Vec<_> =
        audited.iter().map(|(_, sha)| &*sha.value).filter(|sha| is_commit_hash(sha)).collect();
    let since: FxHashMap<_, _> =
        hashes.iter().copied().zip(history.changed_since(&hashes)?).collect();
    for (at, Located { value: sha, line }) in audited {
        let id = &project.index.segments[at].id;
        let Some(Some(committed)) = since.get(&**sha) else {
            let message = format!("drift of {id} is unknown: this clone has no commit `{sha:.64}`");
            report
                .add(Warning, INDEX, *line, message)
                .segment(id)
                .remedy(format!("{DEEPEN}, or correct audited_sha."));
            continue;
        };
        let belongs = LazyCell::new(|| belongs_to(project, at));
        let changed: Vec<_> = committed.union(&uncommitted).filter(|path| belongs(path)).collect();
        if !changed.is_empty() {
            let message =
                format!("{id} has changed since its audit at {sha:.12}: {}", some_of(&changed));
            let remedy = "Compare its specs with the code, commit, and set audited_sha with lid_update_segment.";
            report.add(Warning, INDEX, *line, message).segment(id).remedy(remedy);
        }
    }
    Ok(())
}

/// A test for a segment's specs, design, code and tests. An audit itself changes the arrow doc.
fn belongs_to(project: &Project, segment: usize) -> impl Fn(&str) -> bool {
    let held = &project.holdings[segment];
    let sites =
        held.specs.iter().flat_map(|&no| project.sites(no)).filter(|site| site.kind.is_claim());
    let docs = held.spec_files.iter().chain(&held.design_docs).map(|doc| &*doc.path);
    let files: FxHashSet<_> = sites.map(|site| project.path(site)).chain(docs).collect();
    let matchers: Vec<_> = project.sources(segment).map(|reference| reference.matcher()).collect();
    move |path| files.contains(path) || matchers.iter().any(|matches| matches(path))
}

pub(super) fn reworded_specs(project: &Project, git: &Git, report: &mut Report) {
    if project.layout.spec_files.is_empty() {
        return;
    }
    let checked = git.history().and_then(|history| {
        let commit = history.and_then(|history| Some((history, history.head.commit.as_deref()?)));
        commit.map_or(Ok(()), |(history, head)| compare_with_tests(project, history, head, report))
    });
    if let Err(cause) = checked {
        git_failed(project, report, &cause);
    }
}

/// Reports each spec whose tests have not changed since before its text last did.
fn compare_with_tests(
    project: &Project,
    history: &History,
    head: &str,
    report: &mut Report,
) -> git::Result<()> {
    if history.head.is_shallow {
        let message = "spec changes before the start of this shallow clone are unknown";
        report.add(Info, project.anchor(), 1, message.into()).remedy(format!("{DEEPEN}."));
    }
    let files: Vec<_> = project.layout.spec_files.iter().map(|doc| &*doc.path).collect();
    if let Some(file) = history.first_in_submodule(&files)? {
        let message = "committed rewordings of specs inside a submodule are unknown";
        report.add(Info, file, 1, message.into()).remedy("Set audited_sha: audit-drift sees them.");
    }
    let committed = history.versions(head, &project.layout.spec_files)?;
    let rewordings = history.rewordings(&files)?;
    // Each tested spec that has been reworded, and the commit before that.
    let mut reworded = Vec::new();
    for (file, committed) in committed.iter().enumerate() {
        let is_as_committed = Arc::ptr_eq(committed, &project.layout.spec_files[file].content);
        let committed = (!is_as_committed).then(|| committed.spec_texts());
        for no in project.specs.in_file(file).filter(|&no| project.specs.first_definition(no) == no)
        {
            let spec = project.specs.get(no);
            let before = match committed.as_ref().map(|texts| texts.get(&spec.id)) {
                Some(None) => None,
                Some(Some(&text)) if *text != *spec.text => Some(head),
                _ => rewordings.get(&spec.id).map(String::as_str),
            };
            reworded.extend(before.filter(|_| project.is_tested(no)).map(|before| (no, before)));
        }
    }
    let (numbers, commits): (Vec<_>, Vec<_>) = reworded.into_iter().unzip();
    let mut suspects = Vec::new();
    for (no, changed) in numbers.into_iter().zip(history.changed_since(&commits)?) {
        let changed = changed.ok_or("this clone lacks a commit of its own history")?;
        let sites = project.sites(no).iter().filter(|site| site.kind == Kind::Test);
        let mut tests: Vec<_> = sites.map(|site| project.path(site)).collect();
        tests.dedup();
        if !tests.iter().any(|&test| changed.contains(test))
            && !was_audited_as_it_is(project, history, no)?
        {
            suspects.push((no, tests));
        }
    }
    if suspects.is_empty() {
        return Ok(());
    }
    let all_tests: Vec<_> = suspects.iter().flat_map(|(_, tests)| tests).copied().collect();
    let uncommitted = history.uncommitted_among(&all_tests)?;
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

fn was_audited_as_it_is(project: &Project, history: &History, no: SpecNo) -> git::Result<bool> {
    let spec = project.specs.get(no);
    let audit = project.owner(no).and_then(|at| project.index.segments[at].audited_sha.as_ref());
    let Some(sha) = audit.filter(|sha| is_commit_hash(&sha.value)) else { return Ok(false) };
    if history.changed_since(&[&sha.value])?[0].is_none() {
        return Ok(false);
    }
    let audited = history.versions(&sha.value, std::slice::from_ref(project.specs.file(no)))?;
    let then = audited.iter().flat_map(|version| &version.specs).find(|then| then.id == spec.id);
    Ok(then.is_some_and(|then| then.text == spec.text))
}
