//! Checks a task's input and a model's output against the contract, in process.

mod changes;
mod citations;
mod patch;
mod reply;
mod working_tree;

use std::borrow::Cow;

use repo_files::Root;
use serde_json::Value;

pub use changes::{Change, Content};
pub use reply::without_thoughts;
pub use working_tree::{POINTER as WORKING_TREE, WorkingTree};

use crate::contract::Contract;
use crate::json::{pointer_order, quote, weigh};
use crate::verification::{
    Evidence, MAX_VIOLATIONS, MAX_WARNINGS, PatchSize, Status, Verification, Violation, rule,
    verifier,
};
use crate::words::counted;

/// Every violation is found before they are sorted and capped, and each value may have one.
const MAX_VALUES: usize = 200_000;
const MAX_POINTER_BYTES: usize = 2_000;

/// What one verifier found.
#[derive(Default)]
struct Findings {
    violations: Vec<Violation>,
    warnings: Vec<String>,
}

pub struct Verified<'a> {
    pub result: Verification,
    /// The output as an object, if it was one or held one.
    pub output: Option<Cow<'a, Value>>,
    /// For a patch, each file before and after it.
    pub changes: Vec<Change>,
}

/// Verifies `output`, which may be a model's raw text. A null output leaves only the input.
pub fn verify<'a>(contract: &Contract, input: &Value, output: &'a Value) -> Verified<'a> {
    verify_in(contract, input, output, None)
}

/// Like [`verify`], and reads the files of a patch from under `root`.
pub fn verify_in<'a>(
    contract: &Contract,
    input: &Value,
    output: &'a Value,
    root: Option<&Root>,
) -> Verified<'a> {
    let mut merged = Merged::default();
    merged.evidence.input_only = output.is_null();

    let mut found = Findings::default();
    let has_input = is_checkable("/input", input, &mut found);
    let output = match output {
        Value::Null => None,
        Value::String(text) => reply::object_in(text, &mut found).map(Cow::Owned),
        _ => Some(Cow::Borrowed(output)),
    };
    let output = output.filter(|output| is_checkable("/output", output, &mut found));
    merged.add(verifier::JSON_OBJECT, found, true);

    let mut found = Findings::default();
    if has_input {
        contract.input.check(input, "/input", &mut found.violations);
    }
    let input_fits = has_input && found.violations.is_empty();
    if let Some(output) = &output {
        contract.output.check(output, "/output", &mut found.violations);
    }
    let all_fits = merged.violations.is_empty() && found.violations.is_empty();
    let misshapen: rustc_hash::FxHashSet<_> =
        found.violations.iter().map(|v| v.pointer.clone()).collect();
    merged.add(verifier::SCHEMA, found, all_fits);

    // These run on a misshapen output too, so that one repair can fix everything. What the
    // schema already reported is not said twice, and a partial check is not called a pass.
    let judged = output.as_deref().filter(|_| input_fits);
    let mut run = |id, is_whole: bool, check: &mut dyn FnMut(&mut Findings)| {
        let mut found = Findings::default();
        if input_fits {
            check(&mut found);
        }
        found.violations.retain(|violation| !misshapen.contains(&violation.pointer));
        merged.add(id, found, all_fits && is_whole);
    };
    run(verifier::RULES, judged.is_some(), &mut |found| {
        contract.rules.iter().for_each(|rule| rule.check(input, judged, &mut found.violations));
        found.warnings.extend(judged.and_then(|output| low_confidence(contract, output)));
    });
    if contract.lists(verifier::CITATIONS) {
        run(verifier::CITATIONS, judged.is_some(), &mut |found| {
            judged.into_iter().for_each(|output| citations::check(input, output, found));
        });
    }
    let mut patch = None;
    if contract.is_of_patch() {
        run(verifier::PATCH_SCOPE, judged.is_some(), &mut |found| {
            patch = judged.and_then(|output| patch::check(input, output, root, found));
        });
    }
    if contract.lists(verifier::PYTEST) {
        merged.add(verifier::PYTEST, Findings::default(), false);
    }
    let (size, changes) = patch.unzip();
    let changes = changes.unwrap_or_default();
    if let Some(size) = size {
        merged.add_patch(size, &changes);
    }
    Verified { result: merged.finish(&contract.task_id, &contract.version), output, changes }
}

fn is_checkable(pointer: &str, value: &Value, found: &mut Findings) -> bool {
    let weight = weigh(value);
    let violation = if !value.is_object() {
        let message = format!("expected a JSON object, got {}", quote(value));
        Violation::new(pointer, rule::JSON, message).expected("object").actual(value)
    } else if weight.pointer_bytes > MAX_POINTER_BYTES {
        Violation::new(
            pointer,
            "size",
            format!("has a path of keys longer than {MAX_POINTER_BYTES} bytes; shorten them"),
        )
    } else if weight.values > MAX_VALUES {
        Violation::new(
            pointer,
            "size",
            format!("has more than {MAX_VALUES} values; split the task"),
        )
    } else {
        return true;
    };
    found.violations.push(violation);
    false
}

fn low_confidence(contract: &Contract, output: &Value) -> Option<String> {
    let (least, stated) = (contract.min_confidence()?, output["confidence"].as_f64()?);
    (stated < least)
        .then(|| format!("/output/confidence: {stated} is under the min_confidence of {least}"))
}

#[derive(Default)]
struct Merged {
    first_failure: Option<&'static str>,
    violations: Vec<Violation>,
    warnings: Vec<String>,
    evidence: Evidence,
}

impl Merged {
    fn add(&mut self, id: &'static str, found: Findings, ran_whole: bool) {
        let status = if !found.violations.is_empty() {
            self.first_failure.get_or_insert(id);
            Status::Fail
        } else if !ran_whole {
            Status::Skipped
        } else if found.warnings.is_empty() {
            Status::Pass
        } else {
            Status::Warn
        };
        self.evidence.checks.insert(id.to_owned(), status);
        self.violations.extend(found.violations);
        self.warnings.extend(found.warnings);
    }

    /// Records a patch, and checks its syntax unless some of its edits could not be made.
    fn add_patch(&mut self, size: PatchSize, changes: &[Change]) {
        let mut found = Findings::default();
        let is_whole = self.violations.is_empty() || size.is_of_working_tree;
        if is_whole && changes::check_syntax(changes, &mut found) {
            self.add(verifier::PATCH_SYNTAX, found, true);
        }
        self.evidence.patch = Some(size);
    }

    fn finish(self, task_id: &str, version: &str) -> Verification {
        let Self { first_failure, mut violations, mut warnings, mut evidence } = self;
        violations.sort_by(|a, b| {
            pointer_order(&a.pointer, &b.pointer).then_with(|| a.rule.cmp(&b.rule))
        });
        violations.dedup_by(|a, b| a.pointer == b.pointer && a.message == b.message);
        let (count, name) = (violations.len(), format!("{task_id} {version}"));
        let in_input = violations.iter().filter(|violation| violation.is_in_input()).count();
        let is_of_tree = evidence.patch.as_ref().is_some_and(|patch| patch.is_of_working_tree);
        let mut summary = match (count, in_input) {
            (0, _) if is_of_tree => "The changes on disk fit the unit".to_owned(),
            _ if is_of_tree => format!("{} in the changes on disk", counted(count, "violation")),
            (0, _) if evidence.input_only => format!("The input fits {name}"),
            (0, _) => format!("The output fits {name}"),
            (_, 0) => format!("{} in the output of {name}", counted(count, "violation")),
            _ if in_input == count => {
                format!("{} in the input of {name}", counted(count, "violation"))
            }
            _ => format!("{count} violations in the input and output of {name}"),
        };
        if evidence.input_only {
            summary += "; no output was given, so none was checked";
        } else if count == 0 && !warnings.is_empty() {
            summary += &format!(", with {}", counted(warnings.len(), "warning"));
        }
        let status = match (count, warnings.len()) {
            (0, 0) => Status::Pass,
            (0, _) => Status::Warn,
            _ => Status::Fail,
        };
        violations.truncate(MAX_VIOLATIONS);
        warnings.truncate(MAX_WARNINGS);
        let errors = violations.iter().map(|v| format!("{}: {}", v.pointer, v.message)).collect();
        evidence.task_id = Some(task_id.to_owned());
        evidence.version = Some(version.to_owned());
        evidence.omitted = Some(count - violations.len()).filter(|&omitted| omitted > 0);
        evidence.violations = violations;
        let verifier_id = first_failure
            .unwrap_or(if evidence.patch.is_some() {
                verifier::PATCH_SCOPE
            } else {
                verifier::SCHEMA
            })
            .to_owned();
        Verification { status, verifier_id, summary, errors, warnings, evidence }
    }
}
