//! The audit log, and `packhost log`.

use packhost_tests::{Sandbox, Value, assert_has, json};

use crate::support::{await_file, files};

fn audited(packs: &str) -> Sandbox {
    Sandbox::with_config(&format!("audit_log = 'project/logs/audit.jsonl'\n{packs}"))
}

fn records(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.read("logs/audit.jsonl").lines().map(|line| line.parse().unwrap()).collect()
}

#[test]
fn every_outcome_is_recorded_without_arguments_or_results() {
    let sandbox = audited("[packs.probe]\nisolate = true\n[packs.drill]\ndeny = ['drill_link']");
    let mut client = sandbox.serve();
    client.ok("probe_relay", json!({"tool": "drill_about", "arguments": {"note": "hunter2"}}));
    client.error("probe_fault", json!({"kind": "error"}));
    client.error("probe_echo", json!({"count": "hunter2"}));
    client.request("tools/call", json!({"name": "drill_link"}));
    client.error("drill_hasty", json!({"begun": "other", "end": "end"}));
    client.error("probe_fault", json!({"kind": "exit"}));
    client.request("resources/read", json!({"uri": "drill://notes/hunter2"}));
    client.request("resources/read", json!({"uri": "other://hunter2"}));
    let slow = client.start_call("drill_wait", files());
    await_file(&sandbox, "begun");
    client.notify("notifications/cancelled", json!({"requestId": slow}));
    client.close();
    sandbox.run(&["call", "drill.about"]).ok();
    sandbox.run(&["call", "drill_about", "--hunter2"]).failed(2);
    sandbox.run(&["call", "nothing"]).failed(2);

    let all = records(&sandbox);
    let gist = |one: &Value| {
        ["interface", "pack", "tool", "outcome"]
            .map(|key| one[key].as_str().unwrap_or("-"))
            .join(" ")
    };
    let expected = [
        "stdio drill drill_about ok",
        "stdio probe probe_relay ok",
        "stdio probe probe_fault tool_error",
        "stdio probe probe_echo bad_arguments",
        "stdio drill drill_link refused",
        "stdio drill drill_hasty timeout",
        "stdio probe probe_fault crash",
        "stdio drill drill://notes/{note} ok",
        "stdio -  refused",
        "stdio drill drill_wait cancelled",
        "cli drill drill_about ok",
        "cli drill drill_about bad_arguments",
        "cli - nothing refused",
    ];
    assert_eq!(all.iter().map(gist).collect::<Vec<_>>(), expected);
    assert_eq!((&all[0]["client"], &all[0]["via"]), (&json!("packhost-tests"), &json!(["probe"])));
    assert_eq!(all[0]["argument_bytes"], r#"{"note":"hunter2"}"#.len());
    assert!(
        all[0]["result_bytes"].as_u64() > Some(0) && all[5]["duration_ms"].as_f64() >= Some(100.0)
    );
    assert!(!sandbox.read("logs/audit.jsonl").contains("hunter2"));
}

#[test]
fn calls_that_never_reach_their_pack_are_recorded_too() {
    let sandbox = audited("[packs.drill]");
    let mut client = sandbox.serve();
    let refusal = client.request("tools/call", json!({"name": "drill_about", "arguments": [1]}));
    assert_eq!(refusal["error"]["code"], -32602);
    let params = json!({"name": "drill_wait", "arguments": files()});
    let call = json!({"jsonrpc": "2.0", "id": "a", "method": "tools/call", "params": params});
    let cancel = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": "a"}});
    client.send_line(format!("{call}\n{cancel}"));
    client.close();
    let seen: Vec<_> =
        records(&sandbox).iter().map(|one| json!([one["tool"], one["outcome"]])).collect();
    assert_eq!(json!(seen), json!([["drill_about", "bad_arguments"], ["drill_wait", "cancelled"]]));
}

#[test]
fn hosts_share_the_file_and_a_summary_counts_them_all() {
    let sandbox = audited("[packs.greeter]");
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                let mut client = sandbox.serve();
                (0..200).for_each(|_| drop(client.ok("greeter_hello", json!({"name": "Ada"}))));
                client.error("greeter_hello", json!({}));
            });
        }
    });
    let mut old = records(&sandbox).remove(0);
    (old["time"], old["tool"]) = (json!("2001-02-03T04:05:06Z"), json!("old\u{1b}[2J"));
    sandbox
        .write("logs/audit.jsonl", format!("{old}\r\n{{cut\n{}", sandbox.read("logs/audit.jsonl")));

    let text = sandbox.run(&["log"]).ok();
    assert_has(
        &text,
        &[
            "604 call(s) from 2001-02-03T04:05:06Z",
            "packhost-tests 604",
            "600 ok, 3 bad arguments",
            "1 line(s)",
        ],
    );
    assert!(!text.contains('\u{1b}'));
    for since in ["7d", "2h", "2002-01-01"] {
        let summary = sandbox.run(&["log", "--json", "--since", since, "logs/audit.jsonl"]).json();
        assert_eq!(
            (&summary["calls"], &summary["tools"][0]["tool"]),
            (&json!(603), &json!("greeter_hello"))
        );
    }
    assert_has(&sandbox.run(&["log", "--since", "lately"]).failed(2), &["such as 2h"]);
}

#[test]
fn nothing_is_served_if_the_log_cannot_be_written() {
    let sandbox = audited("[packs.greeter]");
    sandbox.write("logs", "a file");
    for args in [&["serve"][..], &["call", "greeter_hello", "--name", "Ada"]] {
        assert_has(&sandbox.run(args).failed(1), &["`audit_log`", "audit.jsonl"]);
    }
    assert_has(&Sandbox::with_packs(&["greeter"]).run(&["log"]).failed(1), &["audit_log = "]);
}
