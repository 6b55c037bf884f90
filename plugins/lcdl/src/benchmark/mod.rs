//! Runs recorded replies through the task loop. The figures describe contracts and replies, never
//! a model's quality.

pub mod dogfood;

use std::collections::BTreeMap;
use std::time::Instant;

use packhost_plugin_api::text::clip;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::clock::{now, seconds_since};
use crate::contract::{Catalog, DEFAULT_VERSION};
use crate::error::{Code, Error, Result};
use crate::json::{canonical, into_text, quote, quote_text};
use crate::repair::Kind;
use crate::task::{self, Attempt, Ending};
use crate::verification::Status;
use crate::verify::verify;
use crate::words::hint;

pub const DEFAULT_SUITE: &str = "cheap_model_baseline";
const DOGFOOD: &str = "lcdl_dogfood_alpha";
const REPAIR_LOOP: &str = "repair_loop";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    case_id: String,
    task_id: String,
    version: Option<String>,
    input: Value,
    /// Raw texts; an object stands for its JSON.
    #[serde(default)]
    replies: Vec<Value>,
    /// Values that the output must have, by pointer.
    #[serde(default)]
    expect: Map<String, Value>,
    expect_failure: Option<Kind>,
}

pub struct Suite<'a> {
    id: &'static str,
    name: &'static str,
    cases: Vec<Case>,
    catalog: &'a Catalog,
}

#[derive(Default, Serialize)]
pub struct CaseResult {
    case_id: String,
    task_id: String,
    contract_version: String,
    ok: bool,
    error: Option<String>,
    attempts: usize,
    elapsed_seconds: f64,
    model_id: &'static str,
    verification_status: Option<Status>,
    output_summary: String,
    /// The last reply, for a case that failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    raw_output: Option<String>,
    trace: Vec<Attempt>,
}

impl<'a> Suite<'a> {
    /// `bundled` has the contracts that the suites were recorded for, whatever the user overrides.
    pub fn named(id: &str, bundled: &'a Catalog) -> Result<Self> {
        let (id, name, cases) = match id.trim() {
            DEFAULT_SUITE => (
                DEFAULT_SUITE,
                "Cheap model baseline",
                include_str!("../../suites/cheap_model_baseline.json"),
            ),
            REPAIR_LOOP => {
                (REPAIR_LOOP, "Repair loop", include_str!("../../suites/repair_loop.json"))
            }
            DOGFOOD => (DOGFOOD, "The pack's own steps", "[]"),
            _ => {
                let ids = [DEFAULT_SUITE, DOGFOOD, REPAIR_LOOP];
                let message = format!(
                    "There is no suite {}{}. Use one of {}, or pass your own cases.",
                    quote_text(id),
                    hint(id, ids),
                    ids.join(", ")
                );
                return Err(Error::new(Code::UnknownSuite, message));
            }
        };
        Ok(Self {
            id,
            name,
            cases: serde_json::from_str(cases).expect("a tested suite"),
            catalog: bundled,
        })
    }

    pub fn custom(cases: Vec<Case>, catalog: &'a Catalog) -> Self {
        Self { id: "custom", name: "The caller's cases", cases, catalog }
    }

    fn steps(&self) -> &'static [dogfood::Step] {
        if self.id == DOGFOOD { &dogfood::STEPS } else { &[] }
    }

    pub fn dry_run(&self) -> Value {
        let mut seen = rustc_hash::FxHashSet::default();
        let steps = self.steps().iter().map(|step| (step.case_id, step.task_id, Vec::new()));
        let cases = self.cases.iter().map(|case| {
            let mut problems = self.problems(case);
            if !seen.insert(&case.case_id) {
                problems.push("an earlier case has the same case_id".to_owned());
            }
            (&*case.case_id, &*case.task_id, problems)
        });
        let cases: Vec<_> = steps.chain(cases).collect();
        let failed: Vec<_> = cases
            .iter()
            .filter(|(.., problems)| !problems.is_empty())
            .map(|(case_id, ..)| *case_id)
            .collect();
        let entry =
            |(id, task, problems)| json!({"case_id": id, "task_id": task, "problems": problems});
        json!({
            "mode": "dry_run",
            "suite_id": self.id,
            "valid": failed.is_empty(),
            "failed_cases": failed,
            "cases": Vec::from_iter(cases.into_iter().map(entry)),
        })
    }

    fn problems(&self, case: &Case) -> Vec<String> {
        let wants_bad_input = case.expect_failure == Some(Kind::InputInvalid);
        let mut problems = match self.catalog.get(&case.task_id, case.version.as_deref()) {
            Ok(_) if wants_bad_input => Vec::new(),
            Ok(contract) => verify(&contract, &case.input, &Value::Null).result.errors,
            Err(error) => vec![error.message],
        };
        if case.replies.is_empty() && !wants_bad_input {
            problems.push("replies is empty".to_owned());
        }
        let stray =
            case.expect.keys().filter(|pointer| !(pointer.is_empty() || pointer.starts_with('/')));
        problems.extend(stray.map(|pointer| {
            format!("expect: {} is no pointer; start it with /", quote_text(pointer))
        }));
        problems
    }

    pub fn run(&self, max_attempts: usize, is_cancelled: &dyn Fn() -> bool) -> Value {
        let (started_at_utc, start) = (now(), Instant::now());
        let cases = self.cases.iter().take_while(|_| !is_cancelled());
        let mut results: Vec<_> =
            cases.map(|case| timed(|| self.run_case(case, max_attempts))).collect();
        results.extend(self.steps().iter().map(|step| timed(|| step.run(self.catalog))));

        let failed = results.iter().filter(|result| !result.ok);
        let passed = || results.iter().filter(|result| result.ok);
        let recovered =
            || passed().filter(|result| result.verification_status != Some(Status::Fail));
        let repaired = recovered()
            .filter(|result| result.trace.iter().any(|attempt| attempt.kind.is_some()))
            .count();
        let mut by_failure_kind = BTreeMap::<_, usize>::new();
        for kind in
            results.iter().flat_map(|result| &result.trace).filter_map(|attempt| attempt.kind)
        {
            *by_failure_kind.entry(kind).or_default() += 1;
        }
        json!({
            "mode": "run_offline",
            "suite_id": self.id,
            "suite_name": self.name,
            "started_at_utc": started_at_utc,
            "finished_at_utc": now(),
            "config_snapshot": {"mode": "run_offline", "live": false, "max_attempts": max_attempts},
            "passed": passed().count(),
            "failed": results.len() - passed().count(),
            "failed_cases": Vec::from_iter(failed.map(|result| &result.case_id)),
            "first_try_passed": recovered().count() - repaired,
            "repaired": repaired,
            "by_failure_kind": by_failure_kind,
            "total_elapsed_seconds": seconds_since(start),
            "case_results": results,
        })
    }

    fn run_case(&self, case: &Case, max_attempts: usize) -> CaseResult {
        let mut result = CaseResult {
            case_id: case.case_id.clone(),
            task_id: case.task_id.clone(),
            contract_version: case.version.as_deref().unwrap_or(DEFAULT_VERSION).to_owned(),
            ..CaseResult::default()
        };
        let contract = match self.catalog.get(&case.task_id, case.version.as_deref()) {
            Ok(contract) => contract,
            Err(error) => return CaseResult { error: Some(error.message), ..result },
        };
        let mut replies = case.replies.iter().cloned().map(into_text);
        let outcome = task::run(&contract, &case.input, max_attempts, &mut |_| {
            task::scripted(replies.next())
        });
        result.verification_status = Some(Status::Fail);
        result.error = match outcome.ending {
            Ending::Passed { output, verification } => {
                result.verification_status = Some(verification.status);
                result.output_summary = quote(&output);
                let unwanted = case
                    .expect_failure
                    .map(|kind| format!("passed, but was to fail as {}", kind.name()));
                unwanted.or_else(|| mismatch(&case.expect, &output))
            }
            Ending::Failed { kind, .. } if Some(kind) == case.expect_failure => None,
            Ending::Failed { kind, message } => Some(format!("{}: {message}", kind.name())),
            Ending::Unanswered(why) => Some(why),
            Ending::Waiting(_) => unreachable!("a script never makes the loop wait"),
        };
        result.attempts = outcome.trace.len();
        let last_reply = case.replies[..result.attempts].last().filter(|_| result.error.is_some());
        CaseResult {
            raw_output: last_reply.map(|reply| clip(&into_text(reply.clone()), 500)),
            trace: outcome.trace,
            ..result
        }
    }
}

fn timed(run: impl FnOnce() -> CaseResult) -> CaseResult {
    let start = Instant::now();
    let result = run();
    CaseResult {
        ok: result.error.is_none(),
        elapsed_seconds: seconds_since(start),
        model_id: "scripted",
        ..result
    }
}

fn mismatch(expect: &Map<String, Value>, output: &Value) -> Option<String> {
    expect.iter().find_map(|(pointer, expected)| {
        // Verification's own pointers start at /output, so that form is taken too.
        let found =
            output.pointer(pointer).or_else(|| output.pointer(pointer.strip_prefix("/output")?));
        let differs = found.is_none_or(|found| canonical(found) != canonical(expected));
        differs.then(|| {
            format!(
                "{pointer}: expected {}, got {}",
                quote(expected),
                found.map_or("nothing".to_owned(), quote)
            )
        })
    })
}
