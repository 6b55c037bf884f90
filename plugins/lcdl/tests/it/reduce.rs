use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::*;

const TOOL: &str = "lcdl_reduce_failure";

/// Real output, of the tool that the file is named for.
fn log(name: &str) -> String {
    std::fs::read_to_string(format!("{}/tests/logs/{name}.txt", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
}

fn ran(output: &str) -> Value {
    json!({"status": "fail", "evidence": {"stdout": output}})
}

#[test]
fn a_schema_failure_gets_one_order_for_each_fault() {
    let lcdl = lcdl();
    let result =
        lcdl.verify("llm_boolean_gate", &gate_input(), json!({"yes": "true", "confidence": 1}));
    let reduced = lcdl.reduce(json!({"ok": true, "data": result}));
    assert_eq!(
        reduced["repair"]["prompt_suffix"],
        "Set /yes to true, without quotes. Add /reason (string). Change nothing else."
    );
    assert_eq!(
        reduced["repair"]["json_patch"],
        json!([{"op": "replace", "path": "/yes", "value": true}])
    );
    assert_eq!(
        reduced["failure"]["locations"],
        json!([{"pointer": "/output/reason"}, {"pointer": "/output/yes"}])
    );
    assert_eq!(reduced["should_retry"], true);
}

#[test]
fn the_patch_holds_only_fixes_that_invent_nothing() {
    let lcdl = lcdl();
    let fixes = |labels: Value, output| {
        lcdl.reduce(lcdl.verify("llm_enum_route", &json!({"text": "t", "labels": labels}), output))
            ["repair"]["json_patch"]
            .take()
    };
    let expected = json!([
        {"op": "replace", "path": "/confidence", "value": 0.5},
        {"op": "replace", "path": "/label", "value": "bug"},
        {"op": "remove", "path": "/note"},
        {"op": "move", "from": "/reasn", "path": "/reason"},
    ]);
    assert_eq!(
        fixes(
            json!(["bug"]),
            json!({"label": "Bug", "confidence": "0.5", "reasn": "r", "note": 1})
        ),
        expected
    );
    assert_eq!(
        fixes(json!(["bug", "BUG"]), json!({"label": "Bug", "confidence": "high", "reason": 5})),
        Value::Null
    );
}

#[test]
fn each_verification_failure_has_its_kind_and_action() {
    let lcdl = lcdl();
    let gate = |input, output| lcdl.verify("llm_boolean_gate", &input, output);
    let edit = |edit| lcdl.verify("code_patch", &patch_input(), patch(&[edit]));
    let cases = [
        (gate(json!({}), json!("{")), "input_invalid", "fix_input"),
        (gate(gate_input(), json!("{\"yes\": tr")), "output_truncated", "shorten_output"),
        (gate(gate_input(), json!("Yes")), "json_invalid", "resend_json"),
        (gate(gate_input(), json!({})), "schema_invalid", "fix_fields"),
        (edit(["other.rs", "", "x"]), "scope_violation", "narrow_patch"),
        (edit(["src/a.rs", "six", "x"]), "ungrounded", "use_given_values"),
        (edit(["src/a.rs", "a", "x"]), "rule_violated", "fix_fields"),
        (
            json!({"status": "FAILED", "verifier_id": "contract.schema", "errors": "yes is missing"}),
            "schema_invalid",
            "fix_fields",
        ),
        (ran("The request timed out after 30 s"), "timeout", "retry"),
        (ran("attempt 2 failed: HTTP 503"), "transport_error", "retry"),
        (ran("KeyError: 'timeout' in line 503"), "unknown", "escalate"),
    ];
    for (result, kind, action) in cases {
        let reduced = lcdl.reduce(result);
        assert_eq!([&reduced["failure"]["kind"], &reduced["repair"]["action"]], [kind, action]);
        assert_eq!(reduced["should_retry"], !matches!(kind, "input_invalid" | "unknown"));
    }
}

#[test]
fn real_logs_give_the_first_faults_place_and_message() {
    let lcdl = lcdl();
    let cases = [
        (
            "rustc",
            "compile_error",
            "src/lib.rs",
            4,
            "E0425 cannot find value `shipping` in this scope (not found in this scope)",
        ),
        ("tsc", "compile_error", "src/cart.ts", 2, "TS2322: Type 'number' is not assignable"),
        (
            "tsc-pretty",
            "compile_error",
            "src/cart.ts",
            2,
            "TS2322: Type 'number' is not assignable",
        ),
        ("gcc", "compile_error", "cart.c", 2, "undeclared"),
        ("go-build", "compile_error", "cart.go", 4, "undefined: shipping"),
        ("python-syntax", "compile_error", "/shop/cart.py", 1, "SyntaxError: expected ':'"),
        ("pytest-syntax", "compile_error", "/shop/cart.py", 1, "SyntaxError: expected ':'"),
        (
            "cargo-test",
            "test_failed",
            "src/lib.rs",
            9,
            "failed; left: 6; right: 5. 1 other test failed",
        ),
        (
            "pytest",
            "test_failed",
            "tests/test_cart.py",
            8,
            "assert 6 == 5; +  where 6 = total([2, 3]). 1 other test",
        ),
        (
            "pytest-short-color",
            "test_failed",
            "tests/test_cart.py",
            8,
            "Make test_total[two items] pass",
        ),
        ("unittest", "test_failed", "/shop/test_plain.py", 8, "AssertionError: 6 != 5"),
        ("jest", "test_failed", "cart.test.js", 3, "Expected: 5; Received: 6"),
        ("go-test-verbose", "test_failed", "cart_test.go", 7, "got 6, want 5"),
        ("go-test", "test_failed", "cart_test.go", 7, "got 6, want 5"),
    ];
    for (name, kind, path, line, says) in cases {
        let reduced = lcdl.reduce(ran(&log(name)));
        assert_eq!(reduced["failure"]["kind"], kind, "{name}");
        assert_eq!(
            reduced["failure"]["locations"][0],
            json!({"path": path, "line": line}),
            "{name}"
        );
        assert_has(&reduced["repair"]["prompt_suffix"], &format!("{path}:{line}"));
        assert_has(&reduced["repair"]["prompt_suffix"], says);
        let crlf = log(name).replace('\n', "\r\n");
        assert_eq!(lcdl.reduce(json!({"status": "fail", "errors": [crlf]})), reduced, "{name}");
    }
}

#[test]
fn a_signature_ignores_lines_and_times_but_not_which_test_failed() {
    let lcdl = lcdl();
    let signature = |output: &str| lcdl.reduce(ran(output))["failure"]["signature"].take();
    let cargo = log("cargo-test");
    assert_eq!(
        signature(&cargo),
        signature(&cargo.replace("lib.rs:9", "lib.rs:19").replace("0.08s", "1.5s"))
    );
    assert_ne!(signature(&cargo), signature(&cargo.replace("adds_prices", "adds_tax")));
    assert_eq!(signature(&log("tsc")), signature(&log("tsc-pretty")));
    let pytest = log("pytest");
    assert_eq!(signature(&pytest), signature(&pytest[pytest.find("FAILED tests").unwrap()..]));
}

#[test]
fn a_repeated_failure_or_the_last_attempt_escalates() {
    let (lcdl, result) = (lcdl(), ran(&log("jest")));
    let signature = lcdl.reduce(result.clone())["failure"]["signature"].take();
    for (previous, should_retry) in
        [(json!(["a"]), true), (json!([signature]), false), (json!(["a", "b"]), false)]
    {
        let reduced = lcdl
            .data(TOOL, json!({"verification_result": result, "previous_signatures": previous}));
        assert_eq!(reduced["should_retry"], should_retry);
        assert_eq!(reduced["repair"]["action"] == "escalate", !should_retry);
    }
    lcdl.refusal(TOOL, json!({"verification_result": {"status": "warn"}}), "invalid_arguments");
}

#[test]
fn many_faults_still_fit_the_suffix() {
    let lcdl = lcdl();
    let output = json!({"needs_retrieval": true, "reason": "r", "queries": Vec::from_iter(0..90)});
    let suffix = lcdl.reduce(lcdl.verify("rag_query_plan", &json!({"question": "q"}), output))["repair"]["prompt_suffix"].take();
    assert!(suffix.as_str().unwrap().len() <= 600);
    assert_has(&suffix, "other faults.");
}

#[test]
fn any_mix_of_log_lines_is_reduced_to_a_short_suffix() {
    let lcdl = lcdl();
    let logs = [
        "rustc",
        "cargo-test",
        "pytest",
        "pytest-syntax",
        "tsc-pretty",
        "jest",
        "go-test",
        "unittest",
        "gcc",
    ]
    .map(log);
    let lines: Vec<_> = logs.iter().flat_map(|log| log.lines()).map(str::to_owned).collect();
    proptest!(seeded(), |(picked in prop::collection::vec((prop::sample::select(lines), 0..120_usize), 0..30))| {
        let text: String = picked.iter().flat_map(|(line, cut)| line.chars().take(*cut).chain(['\n'])).collect();
        let suffix = lcdl.reduce(ran(&text))["repair"]["prompt_suffix"].take();
        prop_assert!((1..=600).contains(&suffix.as_str().unwrap().chars().count()));
    });
}

#[test]
fn a_pass_that_its_evidence_belies_is_not_waved_on() {
    let result = json!({"verification_result": {"status": "pass", "evidence": {"exit_code": 1}}});
    let error = lcdl().refusal("lcdl_reduce_failure", result, "invalid_arguments");
    assert_has(&error["message"], "show a failure");
}

#[test]
fn an_unknown_log_is_quoted_by_its_error_and_not_its_banner() {
    let log = "Traceback (most recent call last):\n  File \"a.py\", line 1\nKeyError: 'id'\n";
    let reduced = lcdl().reduce(json!({"status": "fail", "evidence": {"stderr": log}}));
    assert_eq!(reduced["repair"]["prompt_suffix"], "The last attempt failed: KeyError: 'id'");
}
