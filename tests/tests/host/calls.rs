//! What happens during a call. Each test runs in process and isolated.

use packhost_tests::{Client, assert_has, eventually, json, library};

use crate::{in_both_modes, is_running};

#[test]
fn a_gated_tool_is_neither_listed_nor_callable() {
    in_both_modes("env.PROBE_TOKEN = 'set here'", |sandbox| {
        let mut client = sandbox.serve();
        assert!(!client.tools().contains(&"probe_gated".into()));
        let refusal = client.request("tools/call", json!({"name": "probe_gated"}))["error"].take();
        assert_eq!(refusal["code"], -32602);
        assert_has(refusal["message"].as_str().unwrap(), &["PROBE_ALLOW=1"]);
        assert_eq!(sandbox.env("PROBE_ALLOW", "1").serve().ok("probe_gated", json!({})), "open");
    });
    in_both_modes("env.PROBE_ALLOW = 1", |sandbox| {
        let unexpanded = sandbox.env("PROBE_TOKEN", "${env:PROBE_TOKEN}");
        assert!(!unexpanded.serve().tools().contains(&"probe_gated".into()));
    });
}

#[test]
fn a_panic_is_an_error_and_the_state_survives() {
    in_both_modes("", |sandbox| {
        let mut client = sandbox.serve();
        client.ok("probe_setup", json!({}));
        assert_has(&client.error("probe_fault", json!({"kind": "panic"})), &["as asked"]);
        assert_eq!(client.ok("probe_setup", json!({}))["calls"], 2);
    });
}

#[test]
fn a_pack_cannot_touch_the_protocol_stream() {
    in_both_modes("", |sandbox| {
        let mut client = sandbox.serve();
        assert_eq!(client.ok("probe_fault", json!({"kind": "use_stdio"}))["read"], 0);
        assert_has(&client.log(), &["noise from the pack", "noise from its child"]);
    });
}

#[test]
fn errors_are_logged_without_arguments_or_secrets() {
    in_both_modes("", |sandbox| {
        sandbox.write(".env", "PROBE_DECLARED=from-dotenv");
        let mut client = sandbox.env("PACKHOST_LOG", "trace").env("PROBE_TOKEN", "hunter2").serve();
        assert_has(&client.error("probe_echo", json!({"count": "hunter2"})), &["`count`"]);
        assert!(client.ok("probe_setup", json!({}))["setup"]["env"]["PROBE_DECLARED"].is_null());
        client.close();
        assert_has(&client.log(), &["probe_echo: BadArguments", "probe: shut down"]);
        assert!(!client.log().contains("hunter2"), "{}", client.log());
    });
}

#[test]
fn a_slow_call_reports_progress_and_delays_no_other() {
    in_both_modes("", |sandbox| {
        let mut client = sandbox.serve();
        let arguments = json!({"until": sandbox.project().join("go")});
        let params =
            json!({"name": "probe_wait", "arguments": arguments, "_meta": {"progressToken": "p"}});
        let slow = client.send("tools/call", params);
        let mut report =
            || client.wait_for(|m| m["method"] == "notifications/progress")["params"].take();
        let (first, second) = (report(), report());
        assert_eq!((&first["progressToken"], &first["message"]), (&json!("p"), &json!("waiting")));
        assert!(first["progress"].as_f64() < second["progress"].as_f64());
        assert_eq!(client.ok("probe_setup", json!({}))["calls"], 1);
        sandbox.write("go", "");
        assert_eq!(client.finish_call(slow).text(), "done");
    });
}

#[test]
fn cancellation_reaches_the_pack_through_another_pack() {
    let twin =
        format!("[packs.twin]\nisolate = ISOLATE\nprefix = 'twin'\npath = {:?}", library("probe"));
    in_both_modes(&twin, |sandbox| {
        let mut client = sandbox.serve();
        let id = client.start_call(
            "probe_relay",
            json!({"tool": "twin_probe_wait", "arguments": {"until": "/no/such"}}),
        );
        client.ok("probe_relay", json!({"tool": "twin_probe_setup", "arguments": {}}));
        client.notify("notifications/cancelled", json!({"requestId": id}));
        eventually("the pack sees it", || client.log().contains("saw cancellation"));
        client.ok("probe_echo", json!({}));
        assert!(client.backlog.is_empty(), "{:?}", client.backlog);
    });
}

#[test]
fn a_time_limit_answers_and_cancels() {
    in_both_modes("timeout_s = 0.5", |sandbox| {
        let mut client = sandbox.serve();
        assert_has(
            &client.error("probe_wait", json!({"until": "/no/such"})),
            &["timed out", "may still finish", "timeout_s"],
        );
        eventually("the pack sees it", || client.log().contains("saw cancellation"));
    });
}

#[test]
fn packs_call_only_listed_read_only_tools_of_others_to_a_bounded_depth() {
    let twin = format!(
        "[packs.twin]\nisolate = ISOLATE\nprefix = 'twin'\ndeny = ['*wait']\npath = {:?}",
        library("probe")
    );
    in_both_modes(&twin, |sandbox| {
        let mut client = sandbox.serve();
        let relay = |tool: &str, arguments| json!({"tool": tool, "arguments": arguments});
        assert_eq!(
            client.ok("probe_relay", relay("twin.probe.echo", json!({"count": 2})))["count"],
            2
        );
        let others = json!(["twin_probe_echo", "twin_probe_setup", "twin_probe_relay"]);
        assert_eq!(client.ok("probe_setup", json!({}))["other_tools"], others);
        for (tool, why) in [
            ("twin_probe_fault", "read-only"),
            ("probe_echo", "another pack"),
            ("twin_probe_wait", "`deny`"),
        ] {
            assert_has(&client.error("probe_relay", relay(tool, json!({}))), &[why]);
        }
        let cycle = (0..3)
            .fold(json!({}), |inner, _| relay("twin_probe_relay", relay("probe_relay", inner)));
        assert_has(&client.error("probe_relay", cycle), &["nested more than 4 deep"]);
    });
}

#[test]
fn relative_paths_start_at_the_project_if_there_is_one() {
    in_both_modes("", |sandbox| {
        let path = json!({"path": "a/b"});
        let resolve = |args: &[&str], folder: &std::path::Path| {
            let mut command = sandbox.command(args);
            command.current_dir(folder);
            Client::connect(command).call("probe_setup", path.clone())
        };
        let (project, expected) = (sandbox.project(), json!(sandbox.project().join("a").join("b")));
        assert_eq!(resolve(&["serve"], &project).value()["path"], expected);
        assert_eq!(
            resolve(&["serve", "--project", project.to_str().unwrap()], "/".as_ref()).value()["path"],
            expected
        );
        for result in [
            resolve(&["serve"], "/".as_ref()),
            resolve(&["serve"], &sandbox.home()),
            resolve(&["serve", "--project", "${workspaceFolder}"], &project),
        ] {
            assert_has(result.text(), &["absolute path"]);
        }
    });
}

#[test]
fn eof_and_sigterm_leave_no_process_even_with_a_stuck_call() {
    in_both_modes("", |sandbox| {
        // Windows has no SIGTERM.
        for hang_up in [cfg!(windows), true] {
            let mut client = sandbox.serve();
            client.start_call("probe_fault", json!({"kind": "endless_loop"}));
            let pid = client.ok("probe_setup", json!({}))["pid"].as_u64().unwrap();
            let status = if hang_up {
                client.close()
            } else {
                #[cfg(unix)]
                crate::signal("TERM", client.pid());
                client.wait()
            };
            assert!(status.success() && !is_running(pid));
            assert_has(&client.log(), &["shut down"]);
        }
    });
}
