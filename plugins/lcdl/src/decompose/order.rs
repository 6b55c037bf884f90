//! Says which units wait for which.

use super::project::Project;
use super::scope::Scope;
use super::steps::Step;
use super::wording;
use crate::context::Imports;
use crate::dag::Dag;
use crate::unit::{FileRule, UnitKind};

/// Dependencies that stay free of cycles: one that contradicts an earlier one is dropped.
struct Needs(Vec<Vec<usize>>);

impl Needs {
    fn reaches(&self, from: impl IntoIterator<Item = usize>, to: usize) -> bool {
        Dag::new(self.0.clone()).needed_for(from)[to]
    }

    fn add(&mut self, unit: usize, first: usize) {
        if !self.0[unit].contains(&first) && !self.reaches([first], unit) {
            self.0[unit].push(first);
        }
    }
}

/// Returns each step's direct dependencies. `code_of` has the steps that its tests or docs are about.
pub fn dependencies(
    steps: &[Step],
    scopes: &[Scope],
    code_of: &[Vec<usize>],
    project: &Project,
) -> Vec<Vec<usize>> {
    let imports: Vec<Vec<Imports>> = scopes
        .iter()
        .map(|scope| scope.allowed.iter().map(|path| project.imports(path)).collect())
        .collect();
    let rules: Vec<FileRule> =
        scopes.iter().map(|scope| FileRule::new(&scope.allowed, &[])).collect();
    let covers = |unit: usize, other: usize| {
        scopes[other].allowed.iter().any(|path| rules[unit].check(path).is_ok())
    };
    let is_code = |unit: usize| matches!(steps[unit].kind, UnitKind::Code | UnitKind::Contract);
    let shares_file = |unit, other| covers(unit, other) || covers(other, unit);
    // The strongest reason comes first.
    let reasons: [&dyn Fn(usize, usize) -> bool; 5] = [
        &|unit, first| steps[unit].after.contains(&first),
        &|unit, first| {
            steps[unit].kind == UnitKind::Code && steps[first].kind == UnitKind::Contract
        },
        &|unit, first| code_of[unit].contains(&first),
        &|unit, first| {
            let is_imported =
                |path: &String| imports[unit].iter().any(|imports| imports.names(path));
            is_code(unit)
                && is_code(first)
                && !shares_file(unit, first)
                && scopes[first].allowed.iter().any(is_imported)
        },
        &|unit, first| first < unit && shares_file(unit, first),
    ];
    let mut needs = Needs(vec![Vec::new(); steps.len()]);
    for reason in reasons {
        for (unit, first) in
            (0..steps.len()).flat_map(|unit| (0..steps.len()).map(move |first| (unit, first)))
        {
            if unit != first && reason(unit, first) {
                needs.add(unit, first);
            }
        }
    }
    let graph = Dag::new(needs.0.clone());
    let direct = |firsts: &Vec<usize>| {
        let implied =
            graph.needed_for(firsts.iter().flat_map(|first| graph.needs(*first)).copied());
        firsts.iter().copied().filter(|first| !implied[*first]).collect()
    };
    needs.0.iter().map(direct).collect()
}

/// Orders the units so that each follows what it needs, and otherwise stays where the text has it.
pub fn sequence(graph: &Dag, units: usize) -> Vec<usize> {
    let mut sequence = Vec::new();
    while let Some(next) = (0..units).find(|unit| {
        !sequence.contains(unit) && graph.needs(*unit).iter().all(|first| sequence.contains(first))
    }) {
        sequence.push(next);
    }
    sequence
}

/// Returns the code steps that a step of tests or docs is about: those that share a telling word
/// with it, else all of them.
pub fn code_of(steps: &[Step], unit: usize) -> Vec<usize> {
    let is_code = |step: &Step| matches!(step.kind, UnitKind::Code | UnitKind::Contract);
    if is_code(&steps[unit]) {
        return Vec::new();
    }
    let mut vocabulary = text_rank::Vocabulary::default();
    // The verb tells nothing.
    let mut terms = |step: &Step| {
        wording::terms(step.order.split_once(' ').map_or("", |(_, rest)| rest), &mut vocabulary)
    };
    let own = terms(&steps[unit]);
    let code = || (0..steps.len()).filter(|other| is_code(&steps[*other]));
    let related: Vec<usize> =
        code().filter(|other| !terms(&steps[*other]).is_disjoint(&own)).collect();
    if related.is_empty() { code().collect() } else { related }
}
