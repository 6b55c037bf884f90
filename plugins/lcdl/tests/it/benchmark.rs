use serde_json::json;

use crate::support::*;

const TOOL: &str = "lcdl_benchmark";

#[test]
fn the_bundled_suites_pass() {
    for (suite, cases) in
        [("cheap_model_baseline", 5), ("lcdl_dogfood_alpha", 6), ("repair_loop", 8)]
    {
        let report = lcdl().data(TOOL, json!({"suite": suite, "mode": "run_offline"}));
        assert_eq!([&report["passed"], &report["failed"]], [cases, 0], "{report}");
    }
}

#[test]
fn the_repair_suite_meets_each_kind_that_a_reply_can_cause() {
    let report = lcdl().data(TOOL, json!({"suite": "repair_loop", "mode": "run_offline"}));
    let kinds = json!({"output_truncated": 1, "json_invalid": 1, "schema_invalid": 2, "scope_violation": 1, "ungrounded": 3, "rule_violated": 1});
    assert_eq!(report["by_failure_kind"], kinds);
    assert_eq!([&report["first_try_passed"], &report["repaired"]], [0, 7]);
    assert_eq!(column(&report["case_results"], "attempts"), json!([2, 2, 2, 1, 2, 2, 2, 2]));
}

#[test]
fn the_callers_cases_fail_for_their_own_reasons() {
    let case = |id, replies, expect| json!({"case_id": id, "task_id": "llm_boolean_gate", "input": gate_input(), "replies": replies, "expect": expect});
    let cases = json!([
        case("right", json!([gate_output(true)]), json!({"/yes": true})),
        case("wrong", json!([gate_output(false)]), json!({"/yes": true})),
        case("short", json!(["No."]), json!({})),
        {"case_id": "right", "task_id": "llm_boolean_gate", "input": {"facts": ""}},
    ]);
    let reply = lcdl().call(TOOL, json!({"cases": cases, "mode": "run_offline"}));
    assert!(reply.is_failing());
    let errors = column(&reply.value()["data"]["case_results"], "error");
    assert_eq!(reply.value()["data"]["failed_cases"], json!(["wrong", "short", "right"]));
    assert_has(&errors[1], "/yes: expected true, got false");
    assert_has(&errors[2], "ran out");
    assert_has(&errors[3], "input_invalid");
    let problems = column(&lcdl().data(TOOL, json!({"cases": cases}))["cases"], "problems");
    assert_eq!(problems[3].as_array().unwrap().len(), 3, "{problems}");
}

#[test]
fn live_runs_and_unknown_suites_are_refused() {
    lcdl().refusal(TOOL, json!({"live": true}), "live_not_allowed");
    assert_has(
        &lcdl().refusal(TOOL, json!({"suite": "repair"}), "unknown_suite")["message"],
        "repair_loop",
    );
}
