//! Findings as compilers print them: `path:line: severity: message`.

use packhost_plugin_api::text::listed;
use repo_files::Redacted;

use super::{Review, groups, one_line, tally};
use crate::finding::{Finding, Severity};

/// How many IDs stand for the findings of a group that are not spelt out.
const NAMED: usize = 12;

pub fn line(finding: &Finding) -> String {
    let Finding { line, severity, check, .. } = finding;
    let message = Redacted::message(&finding.message);
    one_line(&format!("{}:{line}: {}: {message} [{check}]", finding.file(), severity.name()))
}

/// Each group of findings in a few lines, with one remedy. With `is_whole`, none is left out.
pub fn findings(findings: &[Finding], is_whole: bool) -> String {
    let mut text = String::new();
    for group in groups(findings) {
        let most = if group[0].severity == Severity::Error { 5 } else { 3 };
        // A line that stands for one finding saves nothing.
        let count = if is_whole || group.len() <= most + 1 { group.len() } else { most };
        let (shown, rest) = group.split_at(count);
        text.extend(shown.iter().map(|finding| line(finding) + "\n"));
        if !rest.is_empty() {
            let mut names: Vec<_> =
                rest.iter().map(|one| one.spec.as_deref().unwrap_or(one.file())).collect();
            names.dedup();
            let (more, check, all) = (rest.len(), group[0].check, group.len());
            let names = one_line(&listed(names, NAMED));
            text += &format!(
                "  and {more} more: {names}. For all: checks: [\"{check}\"], limit: {all}\n"
            );
        }
        let is_shared = group.iter().all(|finding| finding.remedy == group[0].remedy);
        let label = if is_shared { "fix" } else { "fix for the first" };
        text += &format!("  {label}: {}\n", one_line(&group[0].remedy));
    }
    text
}

/// The last lines of a check: the change, if there is a base, and the totals.
pub fn summary(findings: &[Finding], review: Option<&Review>) -> String {
    let Some(Review { commit, old_findings, change }) = review else {
        return format!("Total: {}.", tally(findings));
    };
    let mut lines = Vec::new();
    let added = change.added.iter();
    lines.extend(
        added.map(|spec| format!("added {} [{}] {}", spec.id, spec.status.name(), spec.text)),
    );
    let reworded = change.reworded.iter();
    lines.extend(
        reworded
            .map(|spec| format!("reworded {}: {}\n  was: {}", spec.id, spec.after, spec.before)),
    );
    lines.extend(change.removed.iter().map(|spec| format!("removed {}: {}", spec.id, spec.text)));
    for spec in &change.status_changed {
        lines.push(format!(
            "status of {}: {}, was {}",
            spec.id,
            spec.after.name(),
            spec.before.name()
        ));
    }
    for spec in &change.code_changed {
        let tests = match (spec.tests.is_empty(), spec.tests_changed) {
            (true, _) => "no tests".into(),
            (false, true) => format!("tests, also changed: {}", listed(&spec.tests, NAMED)),
            (false, false) => format!("tests, unchanged: {}", listed(&spec.tests, NAMED)),
        };
        lines.push(one_line(&format!(
            "code of {} changed: {}; {tests}",
            spec.id,
            listed(&spec.code, NAMED)
        )));
    }
    if change.omitted > 0 {
        lines.push(format!(
            "and {} more changes. Give a limit to see that many of each kind.",
            change.omitted
        ));
    }
    lines.push(format!(
        "New since {commit:.12}: {}. Older ones, not shown: {old_findings}.",
        tally(findings)
    ));
    lines.join("\n")
}
