use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::*;

/// Each violation as `pointer rule`.
fn broken(result: &Value) -> Vec<String> {
    let line =
        |v: &Value| format!("{} {}", v["pointer"].as_str().unwrap(), v["rule"].as_str().unwrap());
    result["evidence"]["violations"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn every_violation_is_reported_with_its_pointer() {
    let arguments = json!({"task_id": "llm_boolean_gate", "input": gate_input(), "output": {"yes": "true", "confidence": 1}});
    let reply = lcdl().call("lcdl_verify", arguments);
    assert!(reply.is_failing() && !reply.is_error());
    let expected = json!({
        "status": "fail",
        "verifier_id": "contract.schema",
        "summary": "2 violations in the output of llm_boolean_gate v1",
        "errors": ["/output/reason: required string is missing", "/output/yes: expected boolean, got \"true\""],
        "warnings": [],
        "evidence": {
            "task_id": "llm_boolean_gate",
            "version": "v1",
            "checks": {"json.object": "pass", "contract.schema": "fail", "contract.rules": "skipped"},
            "violations": [
                {"pointer": "/output/reason", "rule": "required", "expected": "string"},
                {"pointer": "/output/yes", "rule": "type", "expected": "boolean", "actual": "true"},
            ],
        },
    });
    assert_eq!(without_id(&reply.value()["data"]), expected);
}

#[test]
fn rules_are_checked_beside_the_schema_and_pointers_are_escaped() {
    let output = json!({"label": "spam", "confidence": 2, "reason": "r", "a/b~": 1});
    let result = lcdl().verify("llm_enum_route", &json!({"text": "t", "labels": ["bug"]}), output);
    assert_eq!(
        broken(&result),
        [
            "/output/a~1b~0 additionalProperties",
            "/output/confidence maximum",
            "/output/label member_of"
        ]
    );
}

#[test]
fn violations_are_in_order_and_capped() {
    let output = json!({"needs_retrieval": true, "reason": "r", "queries": Vec::from_iter(0..130)});
    let result = lcdl().verify("rag_query_plan", &json!({"question": "q"}), output);
    assert_eq!(
        broken(&result),
        Vec::from_iter((0..100).map(|n| format!("/output/queries/{n} type")))
    );
    assert_eq!(result["evidence"]["omitted"], 30);
}

#[test]
fn an_output_past_the_limit_is_refused_whole() {
    let result = lcdl().verify(
        "rag_query_plan",
        &json!({"question": "q"}),
        json!({"queries": vec![true; 200_000]}),
    );
    assert_eq!(broken(&result), ["/output size"]);
}

#[test]
fn without_an_output_only_the_input_is_checked() {
    let result = lcdl().verify("llm_boolean_gate", &gate_input(), Value::Null);
    assert_eq!(result["status"], "pass");
    assert_has(&result["summary"], "no output");
    assert_eq!(
        broken(&lcdl().verify("llm_boolean_gate", &json!({"facts": "f"}), Value::Null)),
        ["/input/question required"]
    );
}

#[test]
fn a_low_confidence_warns() {
    let result = lcdl().verify(
        "llm_boolean_gate",
        &gate_input(),
        json!({"yes": true, "confidence": 0.1, "reason": "r"}),
    );
    assert_eq!(
        (&result["status"], &result["evidence"]["checks"]["contract.rules"]),
        (&json!("warn"), &json!("warn"))
    );
}

#[test]
fn raw_text_is_unwrapped_or_refused_with_its_place() {
    let (lcdl, object) = (lcdl(), gate_output(true));
    let cases = [
        (format!("\u{feff} {object}\r\n"), "pass", ""),
        (
            format!("Use {{}} here:\r\n```json\r\n{object:#}\r\n```\r\nDone."),
            "warn",
            "a code fence",
        ),
        (format!("For {{x}}, I say {object}. Bye."), "warn", "prose"),
        (format!("<think>{{\"yes\": 1}}</think>{object}"), "warn", "prose"),
        (format!("{object}\n{object}"), "fail", "a second at line 2, column 1"),
        (format!("Here: [{object}]"), "fail", "a list"),
        (format!("[{object}]"), "fail", "expected a JSON object"),
        (format!("Here:\n{{\"é\": {object},}}"), "fail", "trailing comma at line 2, column 62"),
        (format!("{{answer: {object}}}"), "fail", "key must be a string at line 1, column 2"),
        (format!("```json\n{{\"a\": {object}, \"b\": \"cut"), "fail", "ends early at line 2"),
        ("Yes.".to_owned(), "fail", "no JSON object"),
    ];
    for (text, status, says) in cases {
        let result = lcdl.verify("llm_boolean_gate", &gate_input(), json!(text));
        assert_eq!(result["status"], status, "{text}: {result}");
        assert_has(&json!([result["errors"], result["warnings"]]), says);
    }
}

#[test]
fn each_bundled_rule_catches_its_fault() {
    let step = |id, needs| json!({"id": id, "goal": "g", "depends_on": [needs]});
    let chunk =
        |id| json!({"chunk_id": id, "is_question_block": true, "confidence": 1, "reason": "r"});
    let cases = [
        (
            "decompose_problem",
            json!({"problem": "p"}),
            json!({"steps": [step("a", "b"), step("b", "a"), step("c", "z"), step("c", "a")]}),
            vec![
                "/output/steps/0/depends_on acyclic",
                "/output/steps/2/depends_on/0 member_of",
                "/output/steps/3/id unique",
            ],
        ),
        (
            "pw_chunk_classify",
            json!({"url": "u", "chunks": [{"chunk_id": 1, "text_snippet": ""}, {"chunk_id": 2, "text_snippet": ""}]}),
            json!({"chunk_results": [chunk(1), chunk(3)]}),
            vec!["/output/chunk_results covers", "/output/chunk_results/1/chunk_id member_of"],
        ),
        (
            "pw_mechanics_repair",
            json!({"url": "u", "previous_mechanics": {}, "validation_failure": "f"}),
            json!({"repaired_mechanics": {"a": [{"kind": "eval"}, {"b": {"script": ""}}]}, "patch_summary": "s", "confidence": 1, "issues": []}),
            vec![
                "/output/repaired_mechanics/a/0/kind not",
                "/output/repaired_mechanics/a/1/b/script forbidden_key",
            ],
        ),
        (
            "answer_from_evidence",
            json!({"question": "q", "evidence": [{"id": "a", "text": "one\r\ntwo"}, {"id": "b", "text": "six"}]}),
            json!({"answer": "a", "confidence": 1, "citations": [{"id": "a", "quote": "one\ntwo"}, {"id": "a", "quote": "six"}, {"id": "c", "quote": "six"}]}),
            vec!["/output/citations/1/quote quoted_from", "/output/citations/2/id member_of"],
        ),
        (
            "code_review",
            json!({"diff": "+ a b"}),
            json!({"approve": true, "findings": [{"path": "p", "quote": " ", "severity": "info", "message": "m"}]}),
            vec!["/output/findings/0/quote quoted_from"],
        ),
        (
            "extract_schema_from_text",
            json!({"text": "t", "schema_description": "d", "schema": {"required": ["n"], "additionalProperties": false}}),
            json!({"data": {"m": 1, "k": 2}, "confidence": 1, "missing": []}),
            vec![
                "/output/data/k conforms_to",
                "/output/data/m conforms_to",
                "/output/data/n conforms_to",
            ],
        ),
        (
            "extract_schema_from_text",
            json!({"text": "t", "schema_description": "d", "schema": {"type": 5}}),
            Value::Null,
            vec!["/input/schema/type conforms_to"],
        ),
        (
            "plan_decision_pack",
            json!({"goal": "g", "available_tasks": ["a"]}),
            json!({"draft_pack": {"schema_version": 2, "nodes": {"x": {"type": "kernel", "task_id": "b", "depends_on": ["x"]}}}}),
            vec![
                "/output/draft_pack/nodes/x/depends_on decision_pack",
                "/output/draft_pack/nodes/x/task_id member_of",
            ],
        ),
        (
            "commit_message",
            json!({"diff": "d"}),
            json!({"subject": "x".repeat(73), "body": ""}),
            vec!["/output/subject maxLength"],
        ),
    ];
    let lcdl = lcdl();
    for (task, input, output, expected) in cases {
        assert_eq!(broken(&lcdl.verify(task, &input, output)), expected, "{task}");
    }
}

#[test]
fn a_patch_keeps_to_its_files_and_limits_and_must_apply() {
    let lcdl = lcdl();
    let cases: [(&[[&str; 3]], &[&str]); 12] = [
        (&[["./src/a.rs", "two", "six"], ["src/a.rs", "six", "ten"], ["new.txt", "", "hi"]], &[]),
        (&[["pages/[id].tsx", "x", "y"]], &[]),
        (&[["srcs/a.rs", "", "x"]], &["/0/path path_allowed"]),
        (
            &[["src/../a.rs", "", "x"], ["/src/a.rs", "one", "x"]],
            &["/0/path path_allowed", "/1/path path_allowed"],
        ),
        (
            &[["src/deep/.ENV", "", "x"], ["src\\gen\\a.rs", "", "x"]],
            &["/0/path path_allowed", "/1/path path_allowed"],
        ),
        (&[["src/a.rs", "six", "x"]], &["/0/search search_found"]),
        (&[["src/unseen.rs", "one", "x"]], &["/0/search search_found"]),
        (&[["src/a.rs", "aa", "x"]], &["/0/search search_unique"]),
        (&[["src/a.rs", "", "x"]], &["/0/search search_unique"]),
        (&[["src/a.rs", "one", "x"], ["src/a.rs", "one", "y"]], &["/1/search search_found"]),
        (&[["new.txt", "", "1\n2\n3\n4\n5\n6\n7\n"]], &[" max_lines_changed"]),
        (
            &[["src/a.rs", "one", "1"], ["src/b.rs", "one", "1"], ["new.txt", "", "1"]],
            &[" max_files_changed"],
        ),
    ];
    for (edits, expected) in cases {
        let expected: Vec<_> = expected.iter().map(|rest| format!("/output/edits{rest}")).collect();
        assert_eq!(
            broken(&lcdl.verify("code_patch", &patch_input(), patch(edits))),
            expected,
            "{edits:?}"
        );
    }
}

#[test]
fn a_glob_that_cannot_be_compiled_allows_nothing() {
    let input =
        json!({"unit": {"allowed_files": ["{".repeat(500) + "a" + &"}".repeat(500)]}, "files": {}});
    assert_eq!(lcdl().verify("code_patch", &input, patch(&[["a", "", "x"]]))["status"], "fail");
}

#[test]
fn a_patch_is_measured_and_its_doubts_are_warnings() {
    let edits = patch(&[["src/b.rs", "one\ntwo", "one\nsix"], ["src/unseen.rs", "", "// x"]]);
    let result = lcdl().verify("code_patch", &patch_input(), edits);
    assert_eq!(result["status"], "warn");
    assert_has(&result["warnings"][0], "line ends");
    assert_has(&result["warnings"][1], "may exist");
    let size =
        ["patch_id", "changed_files", "lines_changed"].map(|key| &result["evidence"]["patch"][key]);
    assert_eq!(json!(size), json!(["p1", ["src/b.rs", "src/unseen.rs"], 3]));
}

#[test]
fn extreme_numbers_and_schemas_get_an_answer() {
    let lcdl = lcdl();
    let output = r#"{"yes": true, "confidence": 1e999999999, "reason": "r"}"#;
    assert_eq!(lcdl.verify("llm_boolean_gate", &gate_input(), json!(output))["status"], "fail");
    for schema in [json!({"$ref": "#"}), json!({"properties": {"a": {"pattern": "^(a+)+\\1$"}}})] {
        let input = json!({"text": "t", "schema_description": "d", "schema": schema});
        let output = json!({"data": {"a": "a".repeat(12) + "b"}, "confidence": 1, "missing": []});
        assert!(lcdl.verify("extract_schema_from_text", &input, output)["status"].is_string());
    }
}

#[test]
fn a_schema_that_doubles_its_work_at_each_level_still_gets_a_verdict() {
    let level = |n| {
        (format!("d{n}"), json!({"anyOf": vec![json!({"$ref": format!("#/$defs/d{}", n + 1)}); 2]}))
    };
    let levels: Value =
        (0..40).map(level).chain([("d40".to_owned(), json!({"type": "array"}))]).collect();
    let input = json!({"text": "t", "schema_description": "d", "schema": {"$defs": levels, "$ref": "#/$defs/d0"}});
    let verify = |data| {
        lcdl().verify(
            "extract_schema_from_text",
            &input,
            json!({"data": data, "confidence": 1, "missing": []}),
        )
    };
    assert_eq!(verify(json!([]))["status"], "pass");
    assert_has(&verify(json!({}))["errors"], "too many nested alternatives");
}

#[test]
fn an_object_survives_any_wrapping_and_no_cut_of_it_passes() {
    let lcdl = lcdl();
    proptest!(seeded(), |(reason in "[a-zé{}`\"\n\\\\ ]{1,20}", prose in "[a-zé .\n]{0,20}", is_fenced: bool, cut in 1..40_usize)| {
        let object = json!({"reason": reason, "yes": true, "confidence": 1}).to_string();
        let text = if is_fenced { format!("{prose}\n```json\n{object}\n```\n{prose}") } else { format!("{prose}{object}{prose}") };
        prop_assert_ne!(&lcdl.verify("llm_boolean_gate", &gate_input(), json!(text))["status"], "fail");
        let start: String = object.chars().take(cut).collect();
        prop_assert_eq!(broken(&lcdl.verify("llm_boolean_gate", &gate_input(), json!(prose + &start))), ["/output json_truncated"]);
    });
}
