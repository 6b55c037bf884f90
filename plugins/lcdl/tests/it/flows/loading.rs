use super::*;

#[test]
fn a_flow_must_lie_under_a_root() {
    let site = Site::of(json!([]));
    site.write("../flows-old/main.lmeta", flow(json!([])));
    site.write("notes.txt", "private");
    let lcdl = site.pack().start();
    let refuse = |path: &str, code| lcdl.refusal(RUN, json!({"flow_path": path}), code);
    for path in [
        "../flows-old/main.lmeta",
        "../flows-old/absent.lmeta",
        "absent/../../x.lmeta",
        &site.path("flows-old/main.lmeta"),
    ] {
        refuse(path, "path_not_allowed");
    }
    refuse("absent.lmeta", "path_not_found");
    refuse("notes.txt", "invalid_flow");
    assert_eq!(
        lcdl.data(RUN, json!({"flow_path": site.path("flows/main.lmeta")}))["status"],
        "completed"
    );
}

#[cfg(unix)]
#[test]
fn links_are_resolved_before_the_check() {
    let site = Site::of(json!([{"unit": "linked"}]));
    site.write("../outside.lmeta", flow(json!([])));
    for (target, link) in [
        ("outside.lmeta", "flows/linked.lmeta"),
        ("absent.lmeta", "flows/dangling.lmeta"),
        ("flows", "alias"),
    ] {
        std::os::unix::fs::symlink(site.path(target), site.path(link)).unwrap();
    }
    let lcdl = site
        .pack()
        .env(
            "FORGE_LCDL_MCP_FLOW_ALLOWLIST",
            format!("{}:{}", site.path("absent"), site.path("alias")),
        )
        .start();
    lcdl.refusal(RUN, json!({"flow_path": site.path("flows/dangling.lmeta")}), "path_not_allowed");
    lcdl.refusal(RUN, json!({"flow_path": site.path("flows/linked.lmeta")}), "path_not_allowed");
    assert_has(&lcdl.refusal(RUN, main(), "invalid_flow")["message"], "is not under a directory");
}

#[cfg(unix)]
#[test]
fn empty_entries_allow_nothing() {
    let site = Site::of(json!([]));
    let lcdl = site
        .pack()
        .env("FORGE_LCDL_MCP_FLOW_ALLOWLIST", ": :")
        .env("FORGE_LCDL_REPO_ROOTS", ":")
        .start();
    lcdl.refusal(RUN, json!({"flow_path": "flows/main.lmeta"}), "path_not_allowed");
    lcdl.refusal(RUN, json!({"flow_path": site.path("flows/main.lmeta")}), "path_not_allowed");
    lcdl.refusal(
        "lcdl_build_context_pack",
        json!({"task": "t", "repo_path": "."}),
        "path_not_allowed",
    );
}

#[test]
fn all_problems_are_listed_before_anything_runs() {
    let site = Site::of(json!([]));
    let mut bad = flow(json!([
        gate(),
        action("forgeShell", json!({})),
        action("forgeBranch", json!({"condition": ".a == 1", "els": [], "then": {"task_id": "infra_approval_gate"}})),
        {"unit": "absent"},
        {"unit": "a"},
        {"hook": "lcdl.dispatch_fleet_job"},
        {"hook": "lcdl.verify", "input": {"task": "x"}},
        {"hook": "${ .chosen }"},
        {"task_id": "commit_message"},
    ]));
    bad["start"] = json!("only");
    bad["params"] = json!({"n": {"type": "integer"}, "must": {"required": true}});
    site.write("main.lmeta", bad);
    site.write("units/a.lmeta", flow(json!([{"unit": "b"}])));
    site.write("units/b.lmeta", flow(json!([{"unit": "a"}, give(json!("${"))])));
    let lcdl = site.pack().start();
    let error =
        lcdl.refusal(RUN, json!({"flow_path": "main.lmeta", "inputs": {"n": "1"}}), "invalid_flow");
    let pointers = column(&error["details"]["problems"], "pointer")
        .to_string()
        .replace("/states/0/actions", "")
        .replace("/functionRef", "");
    let expected = json!([
        "/include",
        "/inputs/n",
        "/inputs/must",
        "/start",
        "/1/refName",
        "/2/arguments/els",
        "/2/arguments/condition",
        "/7/hook",
        "/2/arguments/then/task_id",
        "/3/unit",
        "/5/hook",
        "/6/hook",
        "/8/input/diff",
        "/1/arguments/input",
    ]);
    assert_eq!(pointers, expected.to_string());
    assert_has(&error["message"], "a -> b -> a");
    assert_has(&error["details"]["problems"][13]["file"], "b.lmeta");
    assert_eq!(lcdl.data(STATUS, json!({}))["runs"], json!([]));
}

#[test]
fn a_dry_run_lists_what_the_flow_uses_however_it_was_saved() {
    let site = Site::of(json!([]));
    let mut saved = flow(json!([
        gate(),
        hook("approve", json!({})),
        action("ForgeConsumerHook", json!({"hook": "lcdl.benchmark"}))
    ]));
    saved["states"][0]["type"] = json!("Operation");
    site.write("Mon flux é.LMETA", with_bom_and_crlf(&saved));
    let plan =
        site.pack().start().data(RUN, json!({"flow_path": "Mon flux é.LMETA", "dry_run": true}));
    let expected = json!({"valid": true, "states": ["Only"], "tasks": ["llm_boolean_gate"], "hooks": ["approve", "lcdl.benchmark"], "caller_hooks": ["approve"]});
    assert_eq!(without_id(&plan), expected);
}

#[test]
fn units_nest_to_a_limit() {
    let site = Site::of(json!([{"unit": "u1"}]));
    (1..16).for_each(|n| {
        site.write(&format!("u{n}.lmeta"), flow(json!([{"unit": format!("u{}", n + 1)}])))
    });
    site.write("u16.lmeta", flow(json!([give(json!("deep"))])));
    assert_eq!(site.run(json!([]))["outputs"], "deep");
    site.write("u16.lmeta", flow(json!([{"unit": "u17"}])));
    site.write("u17.lmeta", flow(json!([])));
    site.pack().start().refusal(RUN, main(), "invalid_flow");
}

#[test]
fn a_path_may_start_at_the_project_and_a_wrong_one_lists_the_flows() {
    let site = Site::of(json!([]));
    site.write("../outside.lmeta", flow(json!([])));
    let lcdl = site.pack().start();
    assert_eq!(lcdl.data(RUN, json!({"flow_path": "flows/main.lmeta"}))["status"], "completed");
    let error = lcdl.refusal(RUN, json!({"flow_path": "outside.lmeta"}), "path_not_found");
    assert_has(&error["message"], "The flows there are main.lmeta.");
}

#[test]
fn a_field_that_would_be_passed_over_is_a_problem() {
    let mut guarded = hook("deploy", json!({}));
    guarded["condition"] = json!("${ false }");
    let mut bad = flow(json!([guarded]));
    bad["output"] = json!({});
    bad["params"] = json!({"n": {"requierd": true}});
    let idle = json!({"name": "Idle", "type": "operation", "action": [gate()], "end": true});
    bad["states"].as_array_mut().unwrap().push(idle);
    let site = Site::of(json!([]));
    site.write("main.lmeta", bad);
    let error = site.pack().start().refusal(RUN, main(), "invalid_flow");
    assert_eq!(
        column(&error["details"]["problems"], "pointer"),
        json!([
            "/output",
            "/params/n/requierd",
            "/states/0/actions/0/condition",
            "/states/1/action"
        ])
    );
}

#[test]
fn a_list_of_problems_stays_readable() {
    let input: Value = (0..500).map(|n| (format!("{n}{}", "k".repeat(2000)), "${")).collect();
    let error = Site::of(json!([give(input)])).pack().start().refusal(RUN, main(), "invalid_flow");
    assert!(error.to_string().len() < 25_000);
    assert_has(&error["message"], "has 500 problems");
    assert_has(&error["message"], "Fix these to see the rest");
}

#[test]
fn a_root_that_does_not_exist_is_named_and_hides_no_other() {
    let site = Site::of(json!([]));
    let refuse = |roots: &[&str], code| {
        let roots = std::env::join_paths(roots).unwrap();
        let lcdl = site.pack().env("FORGE_LCDL_MCP_FLOW_ALLOWLIST", roots.to_str().unwrap());
        lcdl.start().refusal(RUN, json!({"flow_path": "absent.lmeta"}), code)
    };
    assert_has(&refuse(&["flws"], "path_not_allowed")["message"], "flws is not a directory");
    refuse(&["flws", "flows"], "path_not_found");
}
