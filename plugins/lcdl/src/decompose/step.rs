//! One step of a task, before it has files or a place in the order.

use crate::unit::UnitKind;

#[derive(Debug, Default)]
pub struct Step {
    pub kind: UnitKind,
    /// The order itself, or the first line of a report.
    pub order: String,
    /// The order with the sentences and code around it.
    pub goal: String,
    pub criteria: Vec<String>,
    /// The steps that the text puts before this one.
    pub after: Vec<usize>,
    /// It tells what is wrong and not what to do, so a file that it names may be a bystander.
    pub is_report: bool,
}
