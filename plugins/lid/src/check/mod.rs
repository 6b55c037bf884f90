//! The checks, and the findings that they give.

mod documents;
mod drift;
pub mod graph;
mod specs;
mod unreadable;

use packhost_plugin_api::text::listed;

use self::Run::{Alone, Around, InHistory};
use crate::error::{Error, Result, suggest};
use crate::finding::{Finding, Severity};
use crate::git::Git;
use crate::project::Project;
use crate::project::workspace::View;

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
    /// What it finds.
    pub summary: &'static str,
    needs_index: bool,
    run: Run,
}

/// What a check looks at.
enum Run {
    /// The project alone, so that its findings hold for as long as the project does.
    Alone(fn(&Project, &mut Report)),
    /// Also the disk, which is asked anew each time.
    Around(fn(View, &mut Report)),
    /// Also git, which can be slow. So these get no view, as that holds the project's lock.
    InHistory(fn(&Project, &Git, &mut Report)),
}

const fn check(id: &'static str, category: &'static str, run: Run, summary: &'static str) -> Check {
    Check { id, category, summary, needs_index: false, run }
}

/// lid-mcp's thirteen in its order, then those that it lacks.
#[rustfmt::skip]
pub static CHECKS: [Check; 21] = [
    check("schema", "schema", Around(graph::schema), "A link to no segment, or a missing detail").of_index(),
    check("arrow-doc-structure", "references", Alone(documents::arrow_structure), "An unknown heading under References"),
    check("reference-coherence", "references", Around(documents::references), "A missing path in an arrow doc"),
    check("orphan", "orphans", Alone(documents::orphans), "A design doc or spec file that belongs to no segment").of_index(),
    check("reverse-orphan", "orphans", Alone(specs::reverse_orphans), "Code or a test that cites an undefined spec"),
    check("spec-id-format", "schema", Alone(specs::id_format), "An ID that is defined twice, or lacks its prefix"),
    check("coverage", "coverage", Alone(specs::coverage), "An implemented spec that no test cites"),
    check("spec-status-counts", "coverage", Alone(specs::status_counts), "An open or deferred spec that is cited"),
    check("lld-decisions", "lint", Alone(documents::design_decisions), "A design doc that records no decisions"),
    check("dag", "dag", Alone(graph::dag), "A cycle of blockers or parents").of_index(),
    check("implementing-artifacts", "references", Around(documents::artifacts), "A missing path in a spec file"),
    check("decisions-structure", "lint", Alone(documents::decision_docs), "A malformed decision doc"),
    check("path-coherent-prefix", "schema", Alone(specs::path_prefix), "A prefix that does not follow its path"),
    check("unreadable", "schema", Around(unreadable::all), "A line or file that could not be understood"),
    check("index-references", "references", Around(documents::index_references), "A missing path in the index").of_index(),
    check("link-symmetry", "dag", Alone(graph::symmetry), "A link that only one of its segments has").of_index(),
    check("arrow-spec-ids", "references", Alone(specs::arrow_ids), "An undefined ID in an arrow doc"),
    check("spec-in-design", "lint", Alone(specs::in_design), "A spec in a design doc"),
    check("compound-spec", "lint", Alone(specs::compound), "Several shall clauses in one spec"),
    check("audit-drift", "drift", InHistory(drift::since_audit), "A segment that has changed since its audit").of_index(),
    check("spec-drift", "drift", InHistory(drift::reworded_specs), "A spec that was reworded after its tests last changed"),
];

impl Check {
    const fn of_index(self) -> Self {
        Self { needs_index: true, ..self }
    }

    pub fn applies_to(&self, project: &Project) -> bool {
        !(self.needs_index && project.index.is_inferred)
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

/// The findings of those checks that ask no git. They come gravest first, so that the first page
/// holds what matters most.
pub fn run(view: View, checks: &[&'static Check]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for &check in checks.iter().filter(|check| check.applies_to(view.project)) {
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
            InHistory(_) => {}
        }
    }
    findings.sort_by_key(|finding| finding.severity);
    findings
}

/// Adds the findings of the checks that [`run`] leaves out.
pub fn add_drift(
    findings: &mut Vec<Finding>,
    project: &Project,
    git: &Git,
    checks: &[&'static Check],
) {
    for &check in checks.iter().filter(|check| check.applies_to(project)) {
        if let InHistory(run) = check.run {
            let mut report = Report { check, findings: Vec::new() };
            run(project, git, &mut report);
            findings.append(&mut report.findings);
        }
    }
    findings.sort_by_key(|finding| finding.severity);
}

/// The first few names, and how many more there are.
fn some_of<T: AsRef<str>>(names: &[T]) -> String {
    listed(names, 8)
}
