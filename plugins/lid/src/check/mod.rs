//! The checks, and the findings that they give.

mod documents;
mod drift;
pub mod graph;
mod specs;

use serde::Serialize;

use crate::error::{Error, Result, suggest};
use crate::project::workspace::View;

/// In order of gravity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Info,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub check: &'static str,
    pub severity: Severity,
    pub category: &'static str,
    /// It holds no line number, so that a finding stays the same when an edit moves it.
    pub message: String,
    pub remedy: String,
    pub path: String,
    pub line: u32,
    /// The file that `line` is in, if `path` is one that is missing.
    pub declared_in: Option<&'static str>,
    pub spec: Option<String>,
    pub segment: Option<String>,
}

impl Finding {
    fn remedy(&mut self, remedy: impl Into<String>) -> &mut Self {
        self.remedy = remedy.into();
        self
    }

    fn spec(&mut self, id: &str) -> &mut Self {
        self.spec = Some(id.into());
        self
    }

    fn segment(&mut self, id: &str) -> &mut Self {
        self.segment = Some(id.into());
        self
    }
}

/// Collects the findings of one check.
struct Report {
    check: &'static Check,
    findings: Vec<Finding>,
}

impl Report {
    fn add(&mut self, severity: Severity, path: &str, line: u32, message: String) -> &mut Finding {
        self.findings.push_mut(Finding {
            check: self.check.id,
            severity,
            category: self.check.category,
            message,
            remedy: String::new(),
            path: path.into(),
            line,
            declared_in: None,
            spec: None,
            segment: None,
        })
    }
}

pub struct Check {
    pub id: &'static str,
    category: &'static str,
    run: fn(View, &mut Report),
}

const fn check(id: &'static str, category: &'static str, run: fn(View, &mut Report)) -> Check {
    Check { id, category, run }
}

/// lid-mcp's thirteen in its order, then those that it lacks.
pub static CHECKS: [Check; 21] = [
    check("schema", "schema", graph::schema),
    check("arrow-doc-structure", "references", documents::arrow_structure),
    check("reference-coherence", "references", documents::references),
    check("orphan", "orphans", documents::orphans),
    check("reverse-orphan", "orphans", specs::reverse_orphans),
    check("spec-id-format", "schema", specs::id_format),
    check("coverage", "coverage", specs::coverage),
    check("spec-status-counts", "coverage", specs::status_counts),
    check("lld-decisions", "lint", documents::design_decisions),
    check("dag", "dag", graph::dag),
    check("implementing-artifacts", "references", documents::artifacts),
    check("decisions-structure", "lint", documents::decision_docs),
    check("path-coherent-prefix", "schema", specs::path_prefix),
    check("unreadable", "schema", documents::unreadable),
    check("index-references", "references", documents::index_references),
    check("link-symmetry", "dag", graph::symmetry),
    check("arrow-spec-ids", "references", specs::arrow_ids),
    check("spec-in-design", "lint", specs::in_design),
    check("compound-spec", "lint", specs::compound),
    check("audit-drift", "drift", drift::since_audit),
    check("spec-drift", "drift", drift::reworded_specs),
];

impl Check {
    pub fn asks_git(&self) -> bool {
        self.category == "drift"
    }
}

/// The checks with these names, or all for none.
pub fn select(names: &[String]) -> Result<Vec<&'static Check>> {
    let names: Vec<_> = names.iter().flat_map(|name| name.split(',')).map(str::trim).collect();
    let ids = || CHECKS.iter().map(|check| check.id);
    if let Some(unknown) = names.iter().find(|name| !ids().any(|id| id.eq_ignore_ascii_case(name)))
    {
        let all = format!("The checks are {}", ids().collect::<Vec<_>>().join(", "));
        return Err(Error::Argument(format!(
            "no check is called `{unknown:.80}`. {}",
            suggest(unknown, ids(), &all)
        )));
    }
    let is_named = |check: &&Check| {
        names.is_empty() || names.iter().any(|name| check.id.eq_ignore_ascii_case(name))
    };
    Ok(CHECKS.iter().filter(is_named).collect())
}

/// The findings, gravest first, so that the first page holds what matters most.
pub fn run(view: View, checks: &[&'static Check]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for &check in checks {
        let mut report = Report { check, findings };
        (check.run)(view, &mut report);
        findings = report.findings;
    }
    findings.sort_by_key(|finding| finding.severity);
    findings
}

/// The first few names, and how many more there are.
fn some_of<T: AsRef<str>>(names: &[T]) -> String {
    const SHOWN: usize = 8;
    let shown = names.iter().take(SHOWN).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    match names.len().saturating_sub(SHOWN) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
