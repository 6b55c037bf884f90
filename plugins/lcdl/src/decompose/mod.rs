//! Splits a task into small patch units in dependency order, with no model.
//!
//! The text becomes `clauses` and then `steps`. Each step gets a `scope` of files from the
//! `project`, and a place in the `order`.

mod clauses;
mod order;
mod project;
mod scope;
mod steps;
mod wording;

use std::ops::RangeInclusive;

use serde::Serialize;
use serde_json::{Map, Value, json};

pub use project::{PackSummary, Project};

use crate::dag::Dag;
use crate::error::Result;
use crate::unit::{FileRule, PatchUnit, UnitKind};
use scope::Scope;
use steps::{Step, Steps};

pub const DEFAULT_MAX_UNITS: usize = 8;
pub const MAX_UNITS: RangeInclusive<usize> = 1..=50;
const MAX_LINES_CHANGED: usize = 200;

#[derive(Debug, Serialize)]
pub struct Plan {
    pub units: Vec<PatchUnit>,
    /// Units that can be worked on side by side, once the waves before them are done.
    pub waves: Vec<Vec<String>>,
    pub decision_pack: Value,
    pub warnings: Vec<String>,
}

pub fn decompose(task: &str, max_units: usize, project: &Project) -> Result<Plan> {
    let mut read = Steps::read(task)?;
    let mut warnings = Vec::new();
    if read.steps.len() > max_units {
        warnings.push(format!(
            "{} steps were merged into {max_units} units. Raise max_units to keep them apart.",
            read.steps.len()
        ));
        read.merge_down_to(max_units);
    }
    let steps = &read.steps;
    let banned = scope::banned(&read.bans, project);
    let code_of: Vec<_> = (0..steps.len()).map(|unit| order::code_of(steps, unit)).collect();
    let scopes = scopes(task, steps, &code_of, &banned, project);
    let graph = Dag::new(order::dependencies(steps, &scopes, &code_of, project));
    let waves = graph.waves().expect("a dependency that would close a cycle is never added");
    let sequence = order::sequence(&graph, steps.len());
    let ids = |units: &[usize]| -> Vec<String> {
        (sequence.iter().zip(1..))
            .filter(|(unit, _)| units.contains(unit))
            .map(|(_, number)| format!("p{number}"))
            .collect()
    };

    let mut units = Vec::new();
    for &unit in &sequence {
        let (step, scope, patch_id) = (&steps[unit], &scopes[unit], ids(&[unit]).concat());
        warnings.extend(
            scope
                .refusals
                .iter()
                .map(|refusal| format!("{patch_id}: {refusal}, so it is not allowed.")),
        );
        if scope.allowed.is_empty() {
            let advice = if project.repo.is_some() {
                "Name one in the task"
            } else {
                "Name one in the task, pass repo_path"
            };
            warnings.push(format!("{patch_id} has no file. {advice} or fill in allowed_files."));
        }
        let verification_commands = project.test_commands(&scope.allowed);
        let mut acceptance_criteria = step.criteria.clone();
        if matches!(step.kind, UnitKind::Code | UnitKind::Contract) || code_of[unit].is_empty() {
            acceptance_criteria.extend(read.criteria.iter().cloned());
        }
        acceptance_criteria.extend(read.bans.iter().map(|ban| ban.sentence.clone()));
        acceptance_criteria.extend(checkable_criteria(step, scope, &verification_commands));
        let is_open_ended = |path: &String| {
            path.contains('*')
                || !repo_files::roles::names_file(path)
                    && !project.repo.is_some_and(|repo| repo.contains(path))
        };
        units.push(PatchUnit {
            patch_id,
            kind: step.kind,
            goal: goal(step, &code_of[unit], steps),
            depends_on: ids(graph.needs(unit)),
            allowed_files: scope.allowed.clone(),
            new_files: scope.new.clone(),
            forbidden_files: forbidden(scope, &banned),
            acceptance_criteria,
            verification_commands,
            max_files_changed: Some(scope.allowed.len())
                .filter(|count| *count > 0 && !scope.allowed.iter().any(is_open_ended)),
            max_lines_changed: Some(MAX_LINES_CHANGED),
        });
    }
    Ok(Plan {
        decision_pack: decision_pack(&units),
        units,
        waves: waves.iter().map(|wave| ids(wave)).collect(),
        warnings,
    })
}

/// A unit is read on its own, so a bare "add tests" is told what for.
fn goal(step: &Step, code: &[usize], steps: &[Step]) -> String {
    let goal = step.goal.trim_end();
    let orders: Vec<&str> =
        code.iter().map(|unit| steps[*unit].order.trim_end_matches('.')).collect();
    if orders.is_empty() || goal.split_whitespace().count() > 4 {
        return goal.to_owned();
    }
    format!("{}, for: {}", goal.trim_end_matches('.'), orders.join("; "))
}

/// Finds the code's files first, since its tests and docs are looked for by their names.
fn scopes(
    task: &str,
    steps: &[Step],
    code_of: &[Vec<usize>],
    banned: &[String],
    project: &Project,
) -> Vec<Scope> {
    let mut scopes: Vec<Scope> = steps.iter().map(|_| Scope::default()).collect();
    let mut units: Vec<usize> = (0..steps.len()).collect();
    units.sort_by_key(|unit| steps[*unit].kind);
    for unit in units {
        let code: Vec<String> =
            code_of[unit].iter().flat_map(|other| scopes[*other].allowed.clone()).collect();
        scopes[unit] = Scope::of(&steps[unit], task, &code, banned, project);
    }
    scopes
}

/// Adds the secret names to the task's own bans, but none that covers an allowed file such as `secrets.py`.
fn forbidden(scope: &Scope, banned: &[String]) -> Vec<String> {
    let defaults =
        repo_files::secrets::GLOBS.into_iter().chain(["*secret*"]).map(String::from).filter(
            |glob| {
                let rule = FileRule::new(&[], std::slice::from_ref(glob));
                !banned.contains(glob)
                    && scope.allowed.iter().all(|path| rule.forbidding(path).is_none())
            },
        );
    banned.iter().cloned().chain(defaults).collect()
}

fn checkable_criteria(step: &Step, scope: &Scope, commands: &[Vec<String>]) -> Vec<String> {
    let mut criteria: Vec<String> = scope.new.iter().map(|path| format!("{path} exists")).collect();
    match step.kind {
        UnitKind::Tests => criteria
            .push("A new or changed test fails without the change that it covers".to_owned()),
        UnitKind::Docs => {
            criteria.push("Each name and example in the new text matches the code".to_owned())
        }
        UnitKind::Code | UnitKind::Contract => {}
    }
    criteria.extend(commands.iter().map(|command| format!("`{}` exits with 0", command.join(" "))));
    if commands.is_empty() {
        criteria
            .push("The project's tests still pass, and only allowed files have changed".to_owned());
    }
    criteria
}

fn decision_pack(units: &[PatchUnit]) -> Value {
    let node = |unit: &PatchUnit| {
        (unit.patch_id.clone(), json!({"type": "kernel", "depends_on": unit.depends_on}))
    };
    let mut nodes: Map<String, Value> = units.iter().map(node).collect();
    let last: Vec<_> = units
        .iter()
        .map(|unit| &unit.patch_id)
        .filter(|id| units.iter().all(|unit| !unit.depends_on.contains(id)))
        .collect();
    nodes.insert("done".to_owned(), json!({"type": "terminal", "depends_on": last}));
    json!({"schema_version": 2, "metadata": {"default_task_id": "code_patch"}, "nodes": nodes})
}
