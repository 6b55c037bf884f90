//! Splits a task into small patch units in dependency order, with no model.
//!
//! The text becomes `clauses`, and those become a `task` of steps and `limits`. Each `step` gets a
//! `scope` of files from the `project`, and a place in the `order`.

mod clauses;
mod limits;
mod order;
mod project;
mod scope;
mod step;
mod task;
mod wording;

use std::ops::RangeInclusive;

use serde::Serialize;
use serde_json::Value;

pub use project::{PackSummary, Project};

use crate::dag::Dag;
use crate::error::Result;
use crate::unit::{FileRule, PatchUnit, UnitKind};
use limits::Limits;
use scope::Scope;
use step::Step;
use task::Task;

pub const DEFAULT_MAX_UNITS: usize = 8;
pub const MAX_UNITS: RangeInclusive<usize> = 1..=50;
const MAX_LINES_CHANGED: usize = 200;

/// What the caller says outright is taken as it is, beside what the task's text says.
#[derive(Default)]
pub struct Request<'a> {
    pub task: &'a str,
    pub steps: &'a [String],
    pub only: &'a [String],
    pub forbidden: &'a [String],
    pub max_units: usize,
}

#[derive(Debug, Serialize)]
pub struct Plan {
    pub units: Vec<PatchUnit>,
    /// Units that can be worked on side by side, once the waves before them are done.
    pub waves: Vec<Vec<String>>,
    pub decision_pack: Value,
    pub warnings: Vec<String>,
}

pub fn decompose(request: &Request, project: &Project) -> Result<Plan> {
    let mut task = Task::read(request, project)?;
    let resolved = |path: &String| project.find(path).unwrap_or_else(|| project.relative(path));
    if !request.only.is_empty() {
        task.limits.only = request.only.iter().map(resolved).collect();
    }
    // In "do not touch shop/; only edit shop/cart.py", the exception is what was meant.
    let bans = FileRule::new(&[], &task.limits.forbidden);
    let lifted: Vec<_> = task.limits.only.iter().filter_map(|path| bans.forbidding(path)).collect();
    task.limits.forbidden.retain(|ban| !lifted.contains(&ban.as_str()));
    task.limits.forbidden.extend(request.forbidden.iter().map(|path| project.relative(path)));
    if task.steps.len() > request.max_units {
        let (count, most) = (task.steps.len(), request.max_units);
        task.warnings.push(format!(
            "{count} steps were merged into {most} units. Raise max_units to keep them apart."
        ));
        task.merge_down_to(most);
    }
    let steps = &task.steps;
    let code_of: Vec<_> = (0..steps.len()).map(|unit| order::code_of(steps, unit)).collect();
    let scopes = scopes(&task, &code_of, project);
    let mut units: Vec<_> =
        (0..steps.len()).map(|n| unit(&task, n, &code_of[n], &scopes[n], project)).collect();
    let graph = Dag::new(order::dependencies(steps, &units, &code_of, project));
    let waves = graph.waves().expect("a dependency that would close a cycle is never added");
    let sequence = graph.sequence();
    let ids = |units: &[usize]| -> Vec<String> {
        let numbered = sequence.iter().zip(1..).filter(|(unit, _)| units.contains(unit));
        numbered.map(|(_, number)| format!("p{number}")).collect()
    };

    let mut warnings = task.warnings;
    let mut planned = Vec::new();
    for &n in &sequence {
        let patch_id = ids(&[n]).concat();
        warnings.extend(
            scopes[n]
                .refusals
                .iter()
                .map(|why| format!("{patch_id}: {why}, so it is not allowed.")),
        );
        if units[n].allowed_files.is_empty() {
            warnings.push(format!(
                "{patch_id} has no file. Name one in the task, or pass only or repo_path."
            ));
        }
        planned.push(PatchUnit {
            patch_id,
            depends_on: ids(graph.needs(n)),
            ..std::mem::take(&mut units[n])
        });
    }
    let waves = waves.iter().map(|wave| ids(wave)).collect();
    Ok(Plan {
        decision_pack: crate::graph::decision_pack(&planned),
        units: planned,
        waves,
        warnings,
    })
}

/// Finds the code's files first, since its tests and docs are looked for by their names.
fn scopes(task: &Task, code_of: &[Vec<usize>], project: &Project) -> Vec<Scope> {
    let mut scopes: Vec<Scope> = task.steps.iter().map(|_| Scope::default()).collect();
    let mut units: Vec<usize> = (0..scopes.len()).collect();
    units.sort_by_key(|unit| task.steps[*unit].kind);
    for unit in units {
        let code: Vec<_> =
            code_of[unit].iter().flat_map(|other| scopes[*other].files.clone()).collect();
        scopes[unit] = Scope::of(&task.steps[unit], &code, &task.limits, project);
    }
    scopes
}

/// Makes the unit for one step, without its id and dependencies.
fn unit(task: &Task, n: usize, code: &[usize], scope: &Scope, project: &Project) -> PatchUnit {
    let (step, Limits { only, forbidden, .. }) = (&task.steps[n], &task.limits);
    let rule = FileRule::new(&[], forbidden);
    let mut allowed_files =
        if only.is_empty() { [&scope.files[..], &scope.tests].concat() } else { only.clone() };
    let mut seen = rustc_hash::FxHashSet::default();
    allowed_files.retain(|path| rule.forbidding(path).is_none() && seen.insert(path.clone()));
    let verification_commands = project.tests.commands(&scope.files, &scope.tests);

    let mut criteria = step.criteria.clone();
    criteria.extend(task.criteria.iter().filter(|stated| !step.criteria.contains(stated)).cloned());
    criteria.dedup();
    criteria.extend(scope.new.iter().map(|path| format!("{path} exists")));
    criteria.extend(match step.kind {
        UnitKind::Tests => {
            Some("A new or changed test fails without the change that it covers".to_owned())
        }
        UnitKind::Docs => Some("Each name and example in the new text matches the code".to_owned()),
        UnitKind::Code | UnitKind::Contract => None,
    });
    let passes =
        |command: &Vec<String>| format!("`{}` exits with 0", crate::command::line(command));
    criteria.extend(verification_commands.iter().map(passes));
    if verification_commands.is_empty() {
        criteria.push("The project's tests still pass".to_owned());
    }
    PatchUnit {
        kind: step.kind,
        goal: goal(step, code, &task.steps),
        new_files: scope.new.clone(),
        forbidden_files: crate::unit::with_secret_names(forbidden, &allowed_files),
        files_are_guessed: only.is_empty(),
        acceptance_criteria: criteria,
        verification_commands,
        max_files_changed: Some(allowed_files.len()).filter(|n| *n > 0 && only.is_empty()),
        max_lines_changed: Some(MAX_LINES_CHANGED),
        allowed_files,
        ..PatchUnit::default()
    }
}

/// A unit is read on its own, so a bare "add tests" is told what for.
fn goal(step: &Step, code: &[usize], steps: &[Step]) -> String {
    let goal = step.goal.trim_end();
    let orders: Vec<_> = code.iter().map(|unit| steps[*unit].order.trim_end_matches('.')).collect();
    if orders.is_empty() || goal.split_whitespace().count() > 4 {
        return goal.to_owned();
    }
    format!("{}, for: {}", goal.trim_end_matches('.'), orders.join("; "))
}
