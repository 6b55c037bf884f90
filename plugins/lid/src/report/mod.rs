//! Findings in the forms that people and code hosts read.

pub mod markdown;
pub mod sarif;
pub mod text;

use crate::finding::{Finding, Severity, counts};
use crate::review::change::Change;

/// The outcome of a check.
pub struct Outcome<'a> {
    /// Gravest first.
    pub findings: &'a [Finding],
    pub review: Option<&'a Review>,
    /// The project's root from the top of the repository, as in `apps/shop/`.
    pub prefix: &'a str,
}

/// What a check against a base adds.
pub struct Review {
    pub commit: String,
    /// How many findings are left out because the base had them too.
    pub old_findings: usize,
    pub change: Change,
}

/// `2 errors, 1 warning`, or `no findings`.
pub fn tally(findings: &[Finding]) -> String {
    let counted = Severity::ALL.into_iter().zip(counts(findings)).filter(|(_, count)| *count > 0);
    let part = |(severity, count): (Severity, usize)| {
        format!("{count} {}{}", severity.name(), if count == 1 { "" } else { "s" })
    };
    let parts: Vec<_> = counted.map(part).collect();
    if parts.is_empty() { "no findings".into() } else { parts.join(", ") }
}

/// The runs of findings that share their check and severity.
fn groups(findings: &[Finding]) -> impl Iterator<Item = &[Finding]> {
    findings.chunk_by(|a, b| (a.check, a.severity) == (b.check, b.severity))
}

/// A file's name or an index's value can hold line breaks, with which it could forge a finding.
fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}
