use proptest::prelude::*;

use super::*;

#[test]
fn expressions_follow_the_grammar() {
    let cases = [
        ("${ .n }", json!(2)),
        ("${.inputs.list[1].a-b}", json!("x")),
        (r#"${ .list[-1]["a-b"] == .list[1]."a-b" }"#, json!(true)),
        ("${ .absent.deeper[3] }", json!(null)),
        ("${ .last_output }", json!(null)),
        ("${ .inputs.last_output }", json!("shadowed")),
        ("n=${ .n }, ${ .list } ${ .text }", json!(r#"n=2, [0,{"a-b":"x"}] ${ .n }"#)),
        ("${ .absent | default(50) }", json!(50)),
        ("${ .no | default(true) }", json!(false)),
        ("${ .n < .absent | default(3) and .list | length >= 2 }", json!(true)),
        ("${ .n == 2.0 | not }", json!(false)),
        ("${ true or false and false }", json!(true)),
        ("${ (true or false) and false }", json!(false)),
        (r#"${ 0 and "" and [] }"#, json!(true)),
        (r#"${ {"a": "}", "b": 1} != {"b": 1.0, "a": "}"} }"#, json!(false)),
        (r#"${ .absent < -1e3 and "a" <= "b" and 10 > 9 }"#, json!(true)),
        (r#"${ "é" | length }"#, json!(1)),
    ];
    let (templates, expected): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    let inputs = json!({"n": 2, "no": false, "list": [0, {"a-b": "x"}], "text": "${ .n }", "last_output": "shadowed"});
    let run = Site::of(json!([give(json!(templates))]))
        .pack()
        .start()
        .data(RUN, json!({"flow_path": "main.lmeta", "inputs": inputs}));
    assert_eq!(run["outputs"], json!(expected));
}

#[test]
fn bad_expressions_are_found_before_the_run() {
    let deep = format!("${{ {}1{} }}", "(".repeat(9000), ")".repeat(9000));
    let bad = [
        "${ .a",
        "${ }",
        "${ .a + 1 }",
        "${ 'a' }",
        "${ .a | upper }",
        "${ .a. }",
        "${ .a[1.5] }",
        "${ .a = 1 }",
        &deep,
    ];
    let error =
        Site::of(json!([give(json!(bad))])).pack().start().refusal(RUN, main(), "invalid_flow");
    assert_eq!(error["details"]["problems"].as_array().unwrap().len(), bad.len(), "{error}");
}

#[test]
fn any_run_of_tokens_is_evaluated_or_refused() {
    let tokens = vec![
        ".a", ".", "[", "]", "0", "\"é\"", "\"", "(", ")", "|", "not", "length", "default(", "==",
        "<", " and ", " or ", "{", "}", "${", " ", "null",
    ];
    let site = Site::of(json!([]));
    let lcdl = site.pack().start();
    proptest!(seeded(), |(picked in prop::collection::vec(prop::sample::select(tokens), 0..6))| {
        site.write("main.lmeta", flow(json!([give(json!(format!("${{ .a{} }}", picked.concat())))])));
        let envelope = lcdl.call(RUN, main()).value();
        let is_sound = envelope["error"]["code"] == "invalid_flow" || envelope["data"]["status"] == "completed";
        prop_assert!(is_sound || envelope["data"]["error"]["code"] == "bad_expression", "{envelope}");
    });
}

#[test]
fn any_text_can_be_written_as_a_literal_and_passed_as_an_input() {
    let site = Site::of(json!([]));
    let lcdl = site.pack().start();
    proptest!(seeded(), |(text in "[a$.{}\"\\\\\n é]{0,12}")| {
        site.write("main.lmeta", flow(json!([give(json!(format!("${{ {} }}|${{ .text }}", json!(text))))])));
        let run = lcdl.data(RUN, json!({"flow_path": "main.lmeta", "inputs": {"text": text}}));
        prop_assert_eq!(&run["outputs"], &json!(format!("{text}|{text}")));
    });
}
