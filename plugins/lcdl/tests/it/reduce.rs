use serde_json::{Value, json};

use crate::support::*;

const TOOL: &str = "lcdl_reduce_failure";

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
        (json!({"status": "fail", "errors": "The request timed out"}), "timeout", "retry"),
        (
            json!({"status": "fail", "summary": "attempt 2 failed: HTTP 503"}),
            "transport_error",
            "retry",
        ),
        (ran("KeyError: 'timeout' in line 503"), "crashed", "fix_first_error"),
        (json!({"status": "fail", "evidence": {"exit_code": 124}}), "timeout", "retry"),
        (ran("the gateway gave status 503 after a timeout"), "unknown", "read_log"),
    ];
    for (result, kind, action) in cases {
        let reduced = lcdl.reduce(result);
        assert_eq!([&reduced["failure"]["kind"], &reduced["repair"]["action"]], [kind, action]);
        assert_eq!(reduced["should_retry"], kind != "input_invalid");
    }
}

#[test]
fn a_repeated_failure_or_the_last_attempt_escalates() {
    let (lcdl, result) = (lcdl(), ran("--- FAIL: TestTotal (0.00s)"));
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
fn a_pass_that_its_evidence_belies_is_a_failure() {
    let belied = json!({"status": "pass", "evidence": {"stdout": "--- FAIL: TestTotal (0.00s)"}});
    assert_eq!(lcdl().reduce(belied)["failure"]["kind"], "test_failed");
}
