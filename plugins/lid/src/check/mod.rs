//! The checks, and the findings that they give.

mod documents;
mod drift;
pub mod graph;
mod specs;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde::Serialize;

use self::Run::{Alone, Around};
use crate::error::{Error, Result, suggest};
use crate::project::Project;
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
    run: Run,
}

/// What a check looks at.
enum Run {
    /// The project alone, so that its findings hold for as long as the project does.
    Alone(fn(&Project, &mut Report)),
    /// Also the disk or git, which are asked anew each time.
    Around(fn(View, &mut Report)),
}

/// For each check that has looked at a project alone, what it found.
#[derive(Default)]
pub struct Memo(Mutex<FxHashMap<&'static str, Vec<Finding>>>);

const fn check(id: &'static str, category: &'static str, run: Run) -> Check {
    Check { id, category, run }
}

/// lid-mcp's thirteen in its order, then those that it lacks.
pub static CHECKS: [Check; 21] = [
    check("schema", "schema", Around(graph::schema)),
    check("arrow-doc-structure", "references", Alone(documents::arrow_structure)),
    check("reference-coherence", "references", Around(documents::references)),
    check("orphan", "orphans", Alone(documents::orphans)),
    check("reverse-orphan", "orphans", Alone(specs::reverse_orphans)),
    check("spec-id-format", "schema", Alone(specs::id_format)),
    check("coverage", "coverage", Alone(specs::coverage)),
    check("spec-status-counts", "coverage", Alone(specs::status_counts)),
    check("lld-decisions", "lint", Alone(documents::design_decisions)),
    check("dag", "dag", Alone(graph::dag)),
    check("implementing-artifacts", "references", Around(documents::artifacts)),
    check("decisions-structure", "lint", Alone(documents::decision_docs)),
    check("path-coherent-prefix", "schema", Alone(specs::path_prefix)),
    check("unreadable", "schema", Around(documents::unreadable)),
    check("index-references", "references", Around(documents::index_references)),
    check("link-symmetry", "dag", Alone(graph::symmetry)),
    check("arrow-spec-ids", "references", Alone(specs::arrow_ids)),
    check("spec-in-design", "lint", Alone(specs::in_design)),
    check("compound-spec", "lint", Alone(specs::compound)),
    check("audit-drift", "drift", Around(drift::since_audit)),
    check("spec-drift", "drift", Around(drift::reworded_specs)),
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
        let mut report = Report { check, findings: Vec::new() };
        match check.run {
            Alone(run) => {
                let mut memo = view.project.findings.0.lock();
                findings.extend_from_slice(memo.entry(check.id).or_insert_with(|| {
                    run(view.project, &mut report);
                    report.findings
                }));
            }
            Around(run) => {
                run(view, &mut report);
                findings.append(&mut report.findings);
            }
        }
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
