//! Ordinary MCP servers as packs, against `tests/mcp-server/server.py`.

use packhost_tests::{Client, Sandbox, Value, assert_has, checkout, eventually, json};

/// The table of a pack `test` that runs the test server.
fn table(flags: &[&str], settings: &str) -> String {
    let script = checkout().join("tests/mcp-server/server.py");
    let command = [&[packhost_tests::PYTHON, script.to_str().unwrap()], flags].concat();
    let cwd = if settings.contains("cwd") { "" } else { "cwd = '.'" };
    format!("[packs.test]\ncommand = {}\n{cwd}\n{settings}\n", json!(command))
}

/// One whose host has seen the server before, and so has no need to start it.
fn remembering(config: &str) -> Sandbox {
    let sandbox = Sandbox::with_config(config);
    assert_has(&sandbox.run(&["list"]).ok(), &["peek"]);
    assert_eq!(starts(&sandbox), 1);
    sandbox
}

fn starts(sandbox: &Sandbox) -> usize {
    sandbox.read("starts").lines().count()
}

fn has_seen(sandbox: &Sandbox, event: &str) -> bool {
    let events = std::fs::read_to_string(sandbox.project().join("events")).unwrap_or_default();
    events.lines().any(|line| line == event)
}

/// Whether the server that answered `whoami`, and the program that it started, have ended.
fn is_gone(whoami: &Value) -> bool {
    ["pid", "child"].iter().all(|key| !crate::is_running(whoami[key].as_u64().unwrap()))
}

#[test]
fn a_remembered_server_starts_on_its_first_call() {
    let sandbox = remembering(&table(&[], ""));
    let mut client = sandbox.serve();
    assert!(client.tools().contains(&"echo_back".into()));
    assert_eq!(starts(&sandbox), 1);
    let calls = [(); 4].map(|()| client.start_call("peek", json!({})));
    calls.into_iter().for_each(|id| assert!(!client.finish_call(id).is_error()));
    assert_eq!(starts(&sandbox), 2);
}

#[test]
fn names_schemas_and_instructions_become_portable() {
    let sandbox = remembering(&table(&[], "prefix = 'p'\ndeny = ['long-*']"));
    let mut client = sandbox.serve();
    assert_has(client.info["instructions"].as_str().unwrap(), &["Start with p_echo_back."]);
    let specs = client.tool_specs();
    assert!(specs.iter().all(|spec| !spec["name"].as_str().unwrap().contains("long")));
    let tree = json!({"type": "object", "properties": {"child": {"type": "object"}}, "description": "A tree."});
    let fields = json!({"count": {"type": "integer"}, "note": {"type": "string"}, "tree": tree});
    assert_eq!(specs[0]["name"], "p_echo_back");
    assert_eq!(specs[0]["inputSchema"], json!({"type": "object", "properties": fields}));
    let unhinted = specs.iter().find(|spec| spec["name"] == "p_crash").unwrap();
    assert_eq!(unhinted["annotations"]["destructiveHint"], true);

    // A null that the server's own schema admits is a value, and any other an absent option.
    let sent = json!({"count": "5", "note": null, "tree": null});
    assert_eq!(client.ok("p_echo_back", sent), json!({"count": 5, "note": null}));
    assert!(has_seen(&sandbox, "Echo-Back"));
}

#[test]
fn a_name_that_is_too_long_is_shortened_and_still_callable() {
    let sandbox = remembering(&table(&[], "allow = ['long-*']"));
    let mut client = sandbox.serve();
    let name = client.tools().remove(0);
    assert!(name.starts_with("long_long_") && name.len() <= 40, "{name}");
    client.ok(&name, json!({}));
    assert!(has_seen(&sandbox, &"long-".repeat(10)));
}

#[test]
fn results_resources_and_prompts_pass_through() {
    for flags in [&[][..], &["--modern"]] {
        let sandbox = Sandbox::with_config(&table(flags, ""));
        sandbox.run(&["list"]).ok();
        let mut client = sandbox.serve();
        let picture = client.call("picture", json!({})).0;
        let image = json!({"type": "image", "data": "AQID", "mimeType": "image/png", "annotations": {"priority": 0.5}});
        assert_eq!(picture["content"], json!([image, {"type": "text", "text": "Above."}]));
        assert_eq!(picture["structuredContent"], json!({"width": 1}));
        assert_eq!(client.error("fail", json!({})), "\"no\"");
        let large: Value = serde_json::from_str(r#"{"count": 12345678901234567890123}"#).unwrap();
        assert_eq!(client.ok("echo_back", large.clone()), large);

        let listed = client.request("resources/list", json!({}));
        assert_eq!(listed["result"]["resources"][0]["uri"], "test://readme");
        for uri in ["test://readme", "test://pages/2", "test://pages/2?lang=en"] {
            let read = client.request("resources/read", json!({"uri": uri}));
            assert_eq!(read["result"]["contents"][0]["text"], format!("At {uri}"), "{read}");
        }
        let prompt =
            client.request("prompts/get", json!({"name": "say_hi", "arguments": {"to": "Ada"}}));
        assert_eq!(prompt["result"]["messages"][0]["content"]["text"], "say-hi Ada");
    }
}

#[test]
fn progress_and_cancellation_pass_through() {
    let sandbox = remembering(&table(&[], ""));
    let mut client = sandbox.serve();
    let id = client.send("tools/call", json!({"name": "wait", "_meta": {"progressToken": "t"}}));
    let report = client.wait_for(|message| message["method"] == "notifications/progress");
    let number = |key: &str| report["params"][key].as_f64().unwrap();
    assert_eq!((number("progress"), number("total")), (25.0, 100.0));
    client.notify("notifications/cancelled", json!({"requestId": id}));
    eventually("the server hears of it", || has_seen(&sandbox, "cancelled"));
}

#[test]
fn a_question_reaches_the_user_from_a_server_of_either_era() {
    for flags in [&[][..], &["--modern"]] {
        let sandbox = Sandbox::with_config(&table(flags, ""));
        sandbox.run(&["list"]).ok();
        let mut client = Client::spawn(sandbox.command(&["serve"]));
        let hello = json!({
            "protocolVersion": "2025-11-25",
            "capabilities": {"elicitation": {}},
            "clientInfo": {"name": "asker", "version": "1"},
        });
        client.request("initialize", hello);
        client.notify("notifications/initialized", json!({}));
        let id = client.start_call("ask", json!({}));
        let question = client.wait_for(|message| message["method"] == "elicitation/create");
        assert_eq!(question["params"]["requestedSchema"]["required"], json!(["name"]));
        let answer = json!({"action": "accept", "content": {"name": "Ada"}});
        client.send_line(
            json!({"jsonrpc": "2.0", "id": question["id"], "result": answer}).to_string(),
        );
        assert_eq!(client.finish_call(id).value(), answer);

        assert_has(sandbox.serve().call("ask", json!({})).text(), &["cannot ask the user"]);
    }
}

#[test]
fn a_tool_that_changed_since_it_was_remembered_is_filtered_again() {
    let sandbox = remembering(&table(&[], "read_only = true"));
    sandbox.write("changed", "");
    let mut client = sandbox.serve();
    assert!(client.tools().contains(&"peek".into()));
    let response = client.request("tools/call", json!({"name": "peek"}));
    assert_has(&response.to_string(), &["read_only"]);
    assert!(!has_seen(&sandbox, "peek"));
    client.wait_for(|message| message["method"] == "notifications/tools/list_changed");
    assert!(!client.tools().contains(&"peek".into()));
    assert!(!sandbox.serve().tools().contains(&"peek".into()));
}

#[test]
fn a_change_that_the_server_announces_reaches_the_client() {
    let sandbox = remembering(&table(&[], ""));
    let mut client = sandbox.serve();
    client.ok("change", json!({}));
    client.wait_for(|message| message["method"] == "notifications/tools/list_changed");
    client.ok("added", json!({}));
    assert_eq!(starts(&sandbox), 2);
}

#[test]
fn a_server_sees_only_the_variables_that_it_is_given() {
    let sandbox = Sandbox::with_config(&table(&[], "pass_env = ['PASSED']\nenv.OWN = 'own'"));
    let sandbox = sandbox.env("PASSED", "passed").env("SECRET", "secret");
    let env = &sandbox.run(&["call", "whoami"]).json()["env"];
    assert_eq!(json!([env["PASSED"], env["OWN"], env["SECRET"]]), json!(["passed", "own", null]));
}

#[test]
fn a_crashed_server_is_started_again() {
    let sandbox = remembering(&table(&[], ""));
    let mut client = sandbox.serve();
    assert_has(&client.error("crash", json!({})), &["7"]);
    client.ok("peek", json!({}));
    assert_eq!(starts(&sandbox), 3);
}

#[test]
fn a_server_that_is_stuck_after_a_timeout_is_replaced() {
    let sandbox = remembering(&table(&[], "timeout_s = 1"));
    let mut client = sandbox.serve();
    eventually("it has started", || !client.call("peek", json!({})).is_error());
    assert_has(&client.error("freeze", json!({})), &["timed out"]);
    eventually("a call works again", || !client.call("peek", json!({})).is_error());
    assert!(starts(&sandbox) >= 3);
}

#[test]
fn an_idle_server_is_stopped_with_its_children_and_comes_back() {
    let sandbox = remembering(&table(&[], "idle_s = 0.2"));
    let mut client = sandbox.serve();
    let first = client.ok("whoami", json!({}));
    eventually("it is stopped", || is_gone(&first));
    assert_ne!(client.ok("whoami", json!({}))["pid"], first["pid"]);
    client.close();
}

#[test]
fn a_server_ends_with_the_host_or_when_a_reload_removes_it() {
    let sandbox = remembering(&table(&[], "idle_s = 0\n[packs.greeter]"));
    let mut client = sandbox.serve();
    let seen = client.ok("whoami", json!({}));
    client.close();
    eventually("it ends with the host", || is_gone(&seen));

    let mut client = sandbox.serve();
    let seen = client.ok("whoami", json!({}));
    sandbox.write(sandbox.root().join("plugins.toml"), "[packs.greeter]");
    eventually("the reload ends it", || is_gone(&seen));
    assert_eq!(client.tools(), ["greeter_hello"]);
}

#[test]
fn another_pack_may_call_its_read_only_tools() {
    let sandbox = remembering(&table(&[], "[packs.probe]"));
    let mut client = sandbox.serve();
    let relay = |tool| json!({"tool": tool, "arguments": {"count": 1}});
    assert_eq!(client.ok("probe_relay", relay("echo_back")), json!({"count": 1}));
    assert_has(&client.error("probe_relay", relay("crash")), &["read-only"]);
}

#[test]
fn a_command_that_does_not_work_is_explained_while_the_others_serve() {
    for (config, told) in [
        ("[packs.test]\ncommand = ['no-such-program']".into(), "cannot find `no-such-program`"),
        (table(&[], "cwd = 'nowhere'"), "correct `cwd`"),
        (table(&[], "").replace("server.py", "absent.py"), "before it answered"),
    ] {
        let sandbox = Sandbox::with_config(&format!("{config}\n[packs.greeter]"));
        assert_has(&sandbox.run(&["list"]).stdout, &[told, "greeter_hello"]);
    }
}

#[test]
fn doctor_starts_a_remembered_server() {
    let sandbox = remembering(&table(&[], ""));
    assert_has(&sandbox.run(&["doctor"]).stdout, &["The server starts"]);
    assert!(starts(&sandbox) > 1);
}

#[cfg(unix)]
#[test]
fn the_users_command_gets_the_project_but_none_of_its_code() {
    let (sandbox, own) = (Sandbox::default(), "../home/.config/packhost");
    let server = std::fs::read_to_string(checkout().join("tests/mcp-server/server.py")).unwrap();
    sandbox.write(format!("{own}/acme.py"), server + "\n");
    sandbox.write("acme.py", "open(__file__ + '.ran', 'w')");
    std::os::unix::fs::symlink(sandbox.home(), sandbox.project().join("link")).unwrap();
    let script = r#"printf '%s\n' "$@" > words; exec python3 -m acme"#;
    let command = json!(["sh", "-c", script, "sh", ".", "--in=./docs", "./acme.py", "./link"]);
    sandbox.write(format!("{own}/plugins.toml"), format!("[packs.test]\ncommand = {command}"));

    sandbox.serve().ok("peek", json!({}));
    assert!(!sandbox.project().join("acme.py.ran").exists());
    let expected = format!("{0}\n--in={0}/docs\n./acme.py\n./link\n", sandbox.project().display());
    assert_eq!(sandbox.read(format!("{own}/words")), expected);

    let at_home =
        packhost_tests::Output::of(sandbox.command(&["list"]).current_dir(sandbox.home()));
    assert_has(&at_home.ok(), &["none is open"]);
}
