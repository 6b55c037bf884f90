use packhost_plugin_api::Reply;

use super::*;

#[test]
fn the_review_example_describes_only_an_approved_diff() {
    let examples = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/flows");
    let lcdl = Harness::with(lcdl::pack()).env("FORGE_LCDL_MCP_FLOW_ALLOWLIST", examples).start();
    let message = json!({"subject": "Add a", "body": ""});
    for approve in [true, false] {
        let replies =
            [json!({"approve": approve, "findings": []}).to_string(), message.to_string()];
        let run = lcdl.data(
            RUN,
            json!({"flow_path": "review-diff.lmeta", "inputs": {"diff": "+a"}, "replies": replies}),
        );
        assert_eq!(
            run["outputs"],
            json!({"approve": approve, "findings": [], "commit_message": approve.then_some(&message)})
        );
    }
}

#[test]
fn a_unit_runs_in_its_own_scope() {
    let site = Site::of(json!([
        give(json!("outer")),
        action(
            "forgeSubflow",
            json!({"unit": "greet", "input": {"name": "Ada"}, "as": "greeting"})
        ),
        action(
            "forgeConsumerHook",
            json!({"hook": "progress_report", "payload": "not the last output"})
        ),
        give(json!(["${ .outputs.greeting }", "${ .last_output.text }"])),
    ]));
    let mut unit = flow(json!([]));
    unit["params"] = json!({"word": {"type": "string", "default": "Hello"}});
    unit["outputs"] = json!({"text": "${ .word }, ${ .name }", "seen": "${ .last_output }"});
    site.write("units/greet.lmeta", unit);
    let run = site.run(json!([]));
    assert_eq!(run["outputs"], json!([{"text": "Hello, Ada", "seen": null}, "Hello, Ada"]));
    assert_eq!(run["events"][1], json!({"step": 3, "input": "not the last output"}));
}

#[test]
fn a_loop_tests_first_and_warns_at_its_cap() {
    let repeat = json!({"condition": "${ .last_output.yes | not }", "max_iterations": "${ .n | default(2) }", "body": [gate()]});
    let site = Site::of(json!([action("forgeLoopWhile", repeat)]));
    let run = site.run(json!([gate_output(false), gate_output(true)]));
    assert_eq!((&run["outputs"]["yes"], &run["warnings"]), (&json!(true), &json!([])));
    let run = site.run(json!([gate_output(false), gate_output(false), gate_output(true)]));
    assert_eq!(
        column(&run["steps"], "ref"),
        json!(["forgeLoopWhile", "forgeLcdlRun", "forgeLcdlRun"])
    );
    assert_has(&run["warnings"], "max_iterations of 2");
}

#[test]
fn a_branch_takes_one_slot_and_a_missing_slot_does_nothing() {
    let branch = |condition| {
        action(
            "forgeBranch",
            json!({"condition": condition, "else": [give(json!("${ .last_output } else"))]}),
        )
    };
    assert_eq!(
        Site::of(json!([give(json!("a")), branch("${ 1 }"), branch("${ null }")])).run(json!([]))["outputs"],
        "a else"
    );
}

#[test]
fn a_failure_ends_the_run_unless_it_is_caught() {
    let site = Site::of(json!([gate(), give(json!("unreached"))]));
    let reply = site
        .pack()
        .start()
        .call(RUN, json!({"flow_path": "main.lmeta", "replies": ["No.", "No."]}));
    let run = &reply.value()["data"];
    assert!(reply.is_failing());
    assert_eq!([&run["status"], &run["error"]["code"]], ["failed", "json_invalid"]);
    assert_eq!(column(&run["steps"], "attempts"), json!([2]));

    let guarded =
        json!({"try": {"task_id": "llm_boolean_gate"}, "catch": [give(json!("${ .error.code }"))]});
    assert_eq!(
        Site::of(json!([action("forgeTryCatch", guarded)])).run(json!([]))["outputs"],
        "input_invalid"
    );
}

#[test]
fn no_flow_runs_or_grows_without_end() {
    let endless = |body| {
        action(
            "forgeLoopWhile",
            json!({"condition": true, "max_iterations": 1_000_000, "body": body}),
        )
    };
    let caught = action("forgeTryCatch", json!({"try": [endless(json!([]))]}));
    assert_eq!(Site::of(json!([caught])).run(json!([]))["error"]["code"], "limit_exceeded");
    for growth in [json!(["${ .last_output }"]), json!("${ .last_output }".repeat(50))] {
        assert_eq!(
            Site::of(json!([endless(json!([give(growth)]))])).run(json!([]))["status"],
            "failed"
        );
    }
    let site = Site::of(json!([]));
    site.write(
        "main.lmeta",
        json!({"id": "spin", "states": [{"name": "A", "type": "operation", "transition": "A"}]}),
    );
    assert_eq!(site.run(json!([]))["error"]["code"], "limit_exceeded");
}

#[test]
fn the_caller_is_the_model_and_no_reply_is_taken_twice() {
    let site = Site::of(json!([gate()]));
    let lcdl = site.pack().start();
    let first = lcdl.data(RUN, main());
    assert_eq!([&first["status"], &first["waiting"]["kind"]], ["waiting", "model"]);
    assert_has(&first["waiting"]["messages"][0]["content"], "Example reply");
    assert_eq!(first["waiting"]["messages"][1]["content"], gate_input().to_string());

    let second = lcdl.data(RUN, answer(&first, json!({"yes": true, "confidence": 1})));
    assert_eq!(
        second["waiting"]["messages"][3]["content"],
        "Add /reason (string). Change nothing else."
    );
    lcdl.refusal(RUN, answer(&first, gate_output(false)), "run_not_waiting");

    let done = lcdl
        .data(RUN, answer(&second, json!(r#"{"yes": "true", "confidence": 1, "reason": "r"}"#)));
    assert_eq!((&done["outputs"]["yes"], &done["steps"][0]["attempts"]), (&json!(true), &json!(2)));
    lcdl.refusal(RUN, answer(&second, gate_output(false)), "run_not_waiting");
    assert_eq!(
        without_id(&lcdl.data(STATUS, json!({"run_id": done["run_id"]}))),
        without_id(&done)
    );
    assert_eq!(
        lcdl.data(STATUS, json!({"run_id": done["run_id"], "detail": true}))["steps"][0]["input"],
        gate_input()
    );
}

#[test]
fn the_caller_answers_or_fails_a_hook() {
    let guarded = json!({"try": [hook("approve", json!({"what": "deploy"}))], "catch": [give(json!("${ .error.message }"))]});
    let site = Site::of(json!([action("forgeTryCatch", guarded)]));
    let lcdl = site.pack().start();
    let run = lcdl.data(RUN, main());
    assert_eq!(
        run["waiting"],
        json!({"step": 2, "kind": "hook", "hook": "approve", "input": {"what": "deploy"}})
    );
    assert_eq!(
        lcdl.data(RUN, answer(&run, json!(r#"{"ok": true}"#)))["outputs"],
        json!({"ok": true})
    );
    let run = lcdl.data(RUN, main());
    assert_eq!(
        lcdl.data(RUN, json!({"run_id": run["run_id"], "step": 2, "fail": "Denied."}))["outputs"],
        "Denied."
    );
}

#[test]
fn hooks_call_this_packs_tools_and_other_packs_once_each() {
    let contract =
        hook("lcdl.create_contract", json!({"task_id": "code_patch", "version": "${ .absent }"}));
    let search =
        json!({"hook": "search", "input": {"query": "${ .last_output.source }"}, "as": "found"});
    let site = Site::of(json!([
        contract,
        search,
        hook("pause", json!("${ .outputs.found }")),
        hook("broken", json!({}))
    ]));
    let calls = std::sync::atomic::AtomicUsize::new(0);
    let count = move |arguments| {
        Reply::json(&json!([arguments, calls.fetch_add(1, std::sync::atomic::Ordering::Relaxed)]))
    };
    let lcdl = site
        .pack()
        .other_tool("search", count)
        .other_tool("broken", |_| Reply::text("No index.").into_error())
        .start();
    let run = lcdl.data(RUN, main());
    assert_eq!(run["waiting"]["input"], json!([{"query": "bundled"}, 0]));
    let run = lcdl.data(RUN, answer(&run, json!("go")));
    assert_eq!(run["error"], json!({"code": "hook_failed", "message": "broken failed: No index."}));
    assert_eq!(
        lcdl.data(STATUS, json!({"run_id": run["run_id"], "detail": true}))["steps"][1]["output"]
            [1],
        0
    );
}

#[test]
fn a_hook_gets_a_tools_whole_answer() {
    let nodes: Value = (0..400).map(|n| (format!("n{n}"), json!({"type": "terminal"}))).collect();
    let site = Site::of(json!([
        hook("lcdl.graph_status", json!({"decision_pack": {"schema_version": 2, "nodes": nodes}})),
        give(json!("${ .last_output.ready | length }")),
    ]));
    assert_eq!(site.run(json!([]))["outputs"], 400);
}

#[test]
fn a_hook_cannot_call_a_tool_that_the_operator_left_out() {
    let site = Site::of(json!([hook("lcdl.create_contract", json!({}))]));
    let error =
        site.pack().deny("lcdl_create_contract").start().refusal(RUN, main(), "invalid_flow");
    assert_has(&error["message"], "allow or deny");

    // A run that began before the tool was denied meets the same rule.
    let site = Site::of(json!([gate(), hook("lcdl.create_contract", json!({}))]));
    let run = site.pack_with_run_dir().start().data(RUN, main());
    let denying = site.pack_with_run_dir().deny("lcdl_create_contract").start();
    assert_has(
        &denying.data(RUN, answer(&run, gate_output(true)))["error"]["message"],
        "allow or deny",
    );
}

#[test]
fn a_model_that_is_asked_for_a_patch_is_shown_the_units_files() {
    let input = json!({"unit": {"allowed_files": ["a.py"]}});
    let site =
        Site::of(json!([action("forgeLcdlRun", json!({"task_id": "code_patch", "input": input}))]));
    write(site.0.path(), "a.py", "WAIT = 250\n");
    assert_has(
        &site.pack().start().data(RUN, main())["waiting"]["messages"][1]["content"],
        "WAIT = 250",
    );
}
