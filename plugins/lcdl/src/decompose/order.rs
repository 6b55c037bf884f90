//! Says which units wait for which.

use rustc_hash::FxHashSet;

use super::project::Project;
use super::step::Step;
use crate::dag::Dag;
use crate::unit::{FileRule, PatchUnit, UnitKind};

/// Returns each step's direct dependencies. `code_of` has the steps that its tests or docs are about.
pub fn dependencies(
    steps: &[Step],
    units: &[PatchUnit],
    code_of: &[Vec<usize>],
    project: &Project,
) -> Vec<Vec<usize>> {
    let files = |unit: usize| units[unit].allowed_files.iter();
    let imports = |unit| files(unit).map(|path| project.imports(path)).collect();
    let imports: Vec<Vec<_>> = (0..units.len()).map(imports).collect();
    let rules: Vec<_> = units.iter().map(FileRule::of).collect();
    let covers = |unit: usize, other| files(other).any(|path| rules[unit].check(path).is_ok());
    let shares_file = |unit, other| covers(unit, other) || covers(other, unit);
    let kind = |unit: usize| steps[unit].kind;
    // The strongest reason comes first, and one that would close a cycle is dropped.
    let reasons: [&dyn Fn(usize, usize) -> bool; 5] = [
        &|unit, first| steps[unit].after.contains(&first),
        &|unit, first| kind(unit) == UnitKind::Code && kind(first) == UnitKind::Contract,
        &|unit, first| code_of[unit].contains(&first),
        &|unit, first| {
            kind(unit).max(kind(first)) <= UnitKind::Code
                && units[unit].allowed_files.first() != units[first].allowed_files.first()
                && files(first).any(|path| imports[unit].iter().any(|imports| imports.names(path)))
        },
        &|unit, first| first < unit && shares_file(unit, first),
    ];
    let mut needs = vec![Vec::new(); steps.len()];
    let pairs =
        || (0..steps.len()).flat_map(|unit| (0..steps.len()).map(move |first| (unit, first)));
    for reason in reasons {
        for (unit, first) in pairs().filter(|&(unit, first)| unit != first && reason(unit, first)) {
            if !needs[unit].contains(&first) && !Dag::new(needs.clone()).needed_for([first])[unit] {
                needs[unit].push(first);
            }
        }
    }
    let graph = Dag::new(needs.clone());
    let direct = |firsts: &Vec<usize>| {
        let implied =
            graph.needed_for(firsts.iter().flat_map(|first| graph.needs(*first)).copied());
        firsts.iter().copied().filter(|first| !implied[*first]).collect()
    };
    needs.iter().map(direct).collect()
}

/// Returns the code steps that a step of tests or docs is about: those that share a telling word
/// with it, else all of them.
pub fn code_of(steps: &[Step], unit: usize) -> Vec<usize> {
    if steps[unit].kind <= UnitKind::Code {
        return Vec::new();
    }
    let mut vocabulary = text_rank::Vocabulary::default();
    let mut terms = |step: &Step| {
        let mut terms = FxHashSet::default();
        // The verb tells nothing.
        let object = step.order.split_once(' ').map_or("", |(_, rest)| rest);
        vocabulary.tokenize(object, |term| terms.extend([term]));
        terms
    };
    let own = terms(&steps[unit]);
    let code = || (0..steps.len()).filter(|other| steps[*other].kind <= UnitKind::Code);
    let related: Vec<_> = code().filter(|other| !terms(&steps[*other]).is_disjoint(&own)).collect();
    if related.is_empty() { code().collect() } else { related }
}
