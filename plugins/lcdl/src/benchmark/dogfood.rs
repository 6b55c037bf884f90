//! The suite that uses no chat: each case takes one of the pack's own steps and checks the result.

use serde::Deserialize;
use serde_json::{Value, json};

use super::CaseResult;
use crate::context::{DEFAULT_BUDGET, Filter, Repos, Request};
use crate::contract::{Catalog, DEFAULT_VERSION};
use crate::decompose::{DEFAULT_MAX_UNITS, PackSummary, Project, decompose};
use crate::verification::{Status, Verification};
use crate::verify::verify;
use crate::{repair, report};

type Checked = Result<String, Box<dyn std::error::Error>>;

pub struct Step {
    pub case_id: &'static str,
    pub task_id: &'static str,
    check: fn(&Catalog) -> Checked,
}

pub const STEPS: [Step; 6] = [
    Step { case_id: "contract_json", task_id: "lcdl.verify", check: examples_pass },
    Step { case_id: "spec_loading", task_id: "lcdl.create_contract", check: specs_load },
    Step { case_id: "context_pack", task_id: "lcdl.build_context_pack", check: pack_finds_code },
    Step { case_id: "planning", task_id: "lcdl.decompose", check: plan_is_ordered },
    Step {
        case_id: "failure_to_repair",
        task_id: "lcdl.reduce_failure",
        check: failure_is_repaired,
    },
    Step { case_id: "proof_report", task_id: "lcdl.final_report", check: claims_need_evidence },
];

impl Step {
    pub(super) fn run(&self, catalog: &Catalog) -> CaseResult {
        let checked = (self.check)(catalog);
        CaseResult {
            case_id: self.case_id.to_owned(),
            task_id: self.task_id.to_owned(),
            contract_version: DEFAULT_VERSION.to_owned(),
            attempts: 1,
            verification_status: Some(if checked.is_ok() { Status::Pass } else { Status::Fail }),
            error: checked.as_ref().err().map(ToString::to_string),
            output_summary: checked.unwrap_or_default(),
            ..CaseResult::default()
        }
    }
}

fn ensure(holds: bool, claim: &str) -> Checked {
    if holds { Ok(claim.to_owned()) } else { Err(format!("expected that {claim}").into()) }
}

fn examples_pass(catalog: &Catalog) -> Checked {
    for task_id in catalog.task_ids() {
        let contract = catalog.get(&task_id, None)?;
        let example = contract.example().ok_or(format!("{task_id} has no example"))?;
        let status = verify(&contract, &example["input"], &example["output"]).result.status;
        ensure(status == Status::Pass, &format!("the example of {task_id} passes"))?;
    }
    Ok("each bundled contract's example passes it".to_owned())
}

fn specs_load(catalog: &Catalog) -> Checked {
    for listing in catalog.list() {
        let contract = catalog.get(&listing.task_id, Some(&listing.version))?;
        let is_whole =
            contract.spec["title"] == *listing.title && !contract.instructions.is_empty();
        ensure(is_whole, &format!("{} has a title and instructions", listing.task_id))?;
    }
    Ok("each listed contract loads".to_owned())
}

fn pack_finds_code(_: &Catalog) -> Checked {
    let folder = tempfile::tempdir()?;
    let files = [
        ("retry.py", "def retry_delay():\n    return 1\n"),
        ("cart.py", "TOTAL = 0\n"),
        (".env", "RETRY_DELAY=2\n"),
    ];
    files.iter().try_for_each(|(name, text)| std::fs::write(folder.path().join(name), text))?;
    let request = Request {
        task: "Lengthen the retry delay",
        budget: DEFAULT_BUDGET,
        filter: Filter::default(),
        focus_files: &[],
    };
    let pack =
        Repos::default().with(&folder.path().canonicalize()?, repo_files::NEVER, |repo| {
            repo.context_pack(&request)
        })?;
    ensure(
        pack.included_files == ["retry.py".into()],
        "the pack holds the matching file and no secret",
    )
}

fn plan_is_ordered(_: &Catalog) -> Checked {
    let task = "Lengthen the delay in retry.py, then add tests in test_retry.py.";
    let request =
        crate::decompose::Request { task, max_units: DEFAULT_MAX_UNITS, ..Default::default() };
    let plan = decompose(&request, &Project::new(None, &PackSummary::default(), task))?;
    ensure(plan.waves == [["p1"], ["p2"]], "the tests are planned after the code")
}

fn failure_is_repaired(catalog: &Catalog) -> Checked {
    let contract = catalog.get("llm_boolean_gate", None)?;
    let input = json!({"facts": "2 is even.", "question": "Is 2 even?"});
    let mut output = json!({"yes": "true", "confidence": 1, "reason": "It is stated."});
    let reduction = repair::reduce(&verify(&contract, &input, &output).result, &[], 3);
    let applied =
        reduction.repair.json_patch.iter().try_for_each(|operation| operation.apply(&mut output));
    let passes = verify(&contract, &input, &output).result.status == Status::Pass;
    ensure(
        reduction.should_retry && applied.is_some() && passes,
        "json_patch mends a quoted boolean",
    )
}

fn claims_need_evidence(_: &Catalog) -> Checked {
    let status_with = |verification_results: Vec<Verification>| {
        let result = report::UnitResult {
            patch_id: "p1".to_owned(),
            ok: Some(true),
            verification_results,
            ..Default::default()
        };
        report::assemble(None, None, vec![result], &|_, _| Ok(None))
            .map(|report| Value::from(report.status))
    };
    let passed = Verification::deserialize(
        json!({"status": "pass", "evidence": {"command": "make test", "exit_code": 0}}),
    )?;
    let holds = status_with(Vec::new())? == "incomplete" && status_with(vec![passed])? == "proven";
    ensure(holds, "a unit is proven by evidence and not by a claim")
}
