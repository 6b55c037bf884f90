use serde_json::{Value, json};

use crate::support::*;

const TOOL: &str = "lcdl_final_report";

fn check(verifier: &str, status: &str) -> Value {
    json!({"verifier_id": verifier, "status": status, "evidence": {"stdout": "Done."}})
}

/// The status of the unit of `patch_input`, which claims success, given this evidence.
fn status_with(evidence: &[&Value]) -> Value {
    let results = json!([{"patch_id": "p1", "ok": true, "verification_results": evidence}]);
    lcdl().data(TOOL, json!({"results": results, "units": [patch_input()["unit"]]}))["units"][0]["status"].take()
}

#[test]
fn each_unit_gets_the_status_that_its_evidence_earns() {
    let unit = |id, needs: &[&str]| json!({"patch_id": id, "allowed_files": ["a.py"], "depends_on": needs, "max_lines_changed": 5});
    let units = json!([
        unit("p1", &[]),
        unit("p2", &[]),
        unit("p3", &[]),
        unit("p4", &[]),
        unit("p5", &["p6"]),
        unit("p6", &[]),
        unit("p7", &[])
    ]);
    let passed = [check("tests", "pass")];
    let results = json!([
        {"patch_id": "p1", "changed_files": ["./a.py"], "verification_results": passed},
        {"patch_id": "p2", "ok": true, "verification_results": [check("tests", "fail"), check("lint", "pass")]},
        {"patch_id": "p3", "changed_files": ["b.py"], "verification_results": passed},
        {"patch_id": "p4", "lines_changed": 6, "verification_results": passed},
        {"patch_id": "p5", "verification_results": passed},
        {"patch_id": "p6", "ok": true, "verification_results": [check("tests", "skipped")]},
        {"patch_id": "p9", "verification_results": passed},
    ]);
    let reply = lcdl().call(TOOL, json!({"results": results, "units": units}));
    let report = &reply.value()["data"];
    let statuses = json!([
        "proven",
        "failed",
        "out_of_scope",
        "out_of_scope",
        "blocked",
        "unverified",
        "missing",
        "out_of_scope"
    ]);
    assert_eq!(column(&report["units"], "status"), statuses);
    assert_eq!(
        (&report["status"], &report["changed_files"]),
        (&json!("failed"), &json!(["a.py", "b.py"]))
    );
    assert!(report["units"][1]["repair"].is_object() && reply.is_failing());
    assert_has(&report["markdown"], "supplied by the caller");
}

#[test]
fn a_later_result_makes_good_only_what_it_checked() {
    let lcdl = lcdl();
    let verify = |output| lcdl.verify("code_patch", &patch_input(), output);
    let (wrong, right) =
        (verify(patch(&[["other.rs", "", "x"]])), verify(patch(&[["src/a.rs", "one", "1"]])));
    let (misshapen, input_only) = (verify(json!({})), verify(Value::Null));
    let other_task = lcdl.verify("llm_boolean_gate", &gate_input(), gate_output(true));
    assert_eq!(status_with(&[&wrong, &misshapen, &right, &check("tests", "pass")]), "proven");
    assert_eq!(status_with(&[&right, &wrong]), "failed");
    assert_eq!(status_with(&[&misshapen, &input_only]), "failed");
    assert_eq!(status_with(&[&misshapen, &other_task]), "failed");
    assert_eq!(status_with(&[&check("tests", "fail"), &right]), "failed");
    assert_eq!(status_with(&[&input_only]), "unverified");
}

#[test]
fn evidence_outweighs_the_claim() {
    assert_eq!(status_with(&[&json!({"status": "pass", "evidence": {"exit_code": 1}})]), "failed");
    let said_to_pass = |name| json!({"status": "pass", "evidence": {"exit_code": 0, "stdout": crate::logs::log(name)}});
    for name in [
        "pytest",
        "mocha",
        "node-tap",
        "node-junit",
        "nextest",
        "go-test",
        "tsc",
        "ruff",
        "ruff-sarif",
        "node-crash",
        "flake8",
        "go-json",
        "pytest-quiet",
    ] {
        assert_eq!(status_with(&[&said_to_pass(name)]), "failed", "{name}");
    }
    for name in [
        "passing-pytest",
        "passing-pytest-report",
        "passing-mocha",
        "passing-node",
        "passing-vitest",
        "passing-cargo",
        "passing-noisy",
    ] {
        assert_eq!(status_with(&[&said_to_pass(name)]), "proven", "{name}");
    }
    for name in ["empty-pytest", "empty-cargo", "empty-unittest", "empty-collected"] {
        assert_eq!(status_with(&[&said_to_pass(name)]), "unverified", "{name}");
    }
    let verified_as = |id| {
        let input = json!({"unit": {"patch_id": id, "allowed_files": ["**"]}, "files": {}});
        lcdl().verify("code_patch", &input, patch(&[["other.txt", "", "x"]]))
    };
    assert_eq!(status_with(&[&verified_as("p1")]), "out_of_scope");
    assert_eq!(status_with(&[&verified_as("p2")]), "unverified");
}

fn report_on(planned: &str, evidence: Value) -> Value {
    let mut unit = patch_input()["unit"].take();
    unit["verification_commands"] = json!([Vec::from_iter(planned.split(' '))]);
    lcdl().data(
        TOOL,
        json!({"units": [unit], "results": [{"patch_id": "p1", "verification_results": evidence}]}),
    )
}

fn ran(command: &str) -> Value {
    json!({"evidence": {"command": command, "exit_code": 0}})
}

#[test]
fn only_the_units_own_command_after_its_last_change_proves_it() {
    let verified = lcdl().verify("code_patch", &patch_input(), patch(&[["src/a.rs", "one", "1"]]));
    let unrelated = lcdl().verify("llm_boolean_gate", &gate_input(), gate_output(true));
    for evidence in [
        json!([verified]),
        json!([{"status": "pass"}]),
        json!([verified, {"status": "pass", "verifier_id": "make test"}]),
        json!([verified, unrelated]),
        json!([verified, ran("make lint")]),
        json!([ran("make test"), verified]),
    ] {
        let report = report_on("make test", evidence.clone());
        assert_eq!(report["units"][0]["status"], "unverified", "{evidence}");
        assert_has(&report["next_steps"][0], "Run `make test`");
    }
    assert_eq!(report_on("make test", json!([verified, ran("make test")]))["status"], "proven");
}

#[test]
fn a_command_counts_if_it_runs_at_least_the_planned_tests() {
    let pytest = "python -m pytest tests/test_a.py";
    for (planned, given, counts) in [
        (
            pytest,
            ".venv/bin/python3.12 -m pytest -q --tb short ./tests/test_a.py > out.log 2>&1",
            true,
        ),
        (pytest, "CI=1 uv run pytest", true),
        (pytest, "timeout 60 pytest tests/", true),
        (pytest, "pytest tests/test_b.py", false),
        (pytest, "pytest tests/test_a.py::test_one", false),
        (pytest, "pytest tests/test_a.py -k one", false),
        (pytest, "pytest --collect-only", false),
        (pytest, "echo pytest", false),
        (pytest, "source .venv/bin/activate && python -B -m pytest -xvs -n 2", true),
        (pytest, "pytest || true", false),
        (pytest, "pytest | tail", false),
        ("make test", "make test -n", false),
        ("cargo test --test cart", "cargo nextest run --workspace", true),
        ("cargo test", "cargo test rounds", false),
        ("cargo test", "cargo test --no-run", false),
        ("cargo test --manifest-path a/Cargo.toml", "cd a && cargo test", true),
        ("cargo test --manifest-path a/Cargo.toml", "cargo test", false),
        ("npm -C web test -- a.test.js", "sh -c 'cd web && npm run test'", true),
        ("go test ./cart", "go test ./...", true),
        ("go test ./cart", "go test", false),
    ] {
        assert_eq!(
            report_on(planned, json!([ran(given)]))["status"] == "proven",
            counts,
            "{given}"
        );
    }
}

#[test]
fn an_empty_report_proves_nothing() {
    let reply = lcdl().call(TOOL, json!({"results": []}));
    assert!(reply.is_failing());
    assert_eq!(reply.value()["data"]["status"], "incomplete");
}

#[test]
fn the_callers_text_stays_text_in_the_markdown() {
    let results =
        json!([{"patch_id": "a|b", "changed_files": ["__init__.py"], "notes": "<img>\n# Proven"}]);
    let markdown =
        lcdl().data(TOOL, json!({"results": results, "task": "[x](y)"}))["markdown"].take();
    for part in [r"| a\|b |", r"\_\_init\_\_.py", r"\<img\> # Proven", r"Task: \[x\](y)"] {
        assert_has(&markdown, part);
    }
}

#[test]
fn only_a_run_that_shows_a_pass_proves_or_takes_back_a_failure() {
    let status = |evidence| report_on("pytest a.py", evidence)["units"][0]["status"].take();
    let printed = |log| json!({"evidence": {"command": "pytest a.py", "stdout": log}});
    assert_eq!(status(json!([printed("1 passed")])), "proven");
    assert_eq!(status(json!([printed("collecting ...")])), "unverified");

    let failed = |command| json!({"evidence": {"command": command, "exit_code": 1}});
    let claim = json!({"status": "pass", "command": "pytest"});
    assert_eq!(status(json!([failed("pytest"), claim, ran("pytest a.py")])), "failed");
    assert_eq!(status(json!([failed("pytest a.py -k one"), ran("pytest a.py")])), "proven");
    assert_eq!(status_with(&[&ran("git status")]), "unverified");
}
