//! Revisions, framing and limits.

use packhost_tests::{Client, Sandbox, Value, assert_has, json};

fn probe() -> Sandbox {
    Sandbox::with_packs(&["probe", "greeter"])
}

#[test]
fn every_handshake_revision_lists_and_calls() {
    let sandbox = probe();
    for revision in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let mut client = Client::spawn(sandbox.command(&["serve"]));
        client.initialize(revision);
        assert_eq!(client.info["protocolVersion"], revision);
        assert_eq!(
            client.info["capabilities"]["extensions"],
            json!({"com.example/probe": {"level": 1}})
        );
        let expected = [
            "probe_echo",
            "probe_setup",
            "probe_wait",
            "probe_relay",
            "probe_fault",
            "greeter_hello",
        ];
        assert_eq!(client.tools(), expected);
        assert_eq!(client.ok("greeter.hello", json!({"name": "Ada"}))["text"], "Hello, Ada!");
        assert!(client.close().success());
    }
}

#[test]
fn the_stateless_revision_needs_no_handshake() {
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let sandbox = probe();
    let mut looker = Client::spawn(sandbox.command(&["serve"]));
    let found = looker.request("server/discover", json!({"_meta": meta}));
    assert_eq!(found["result"]["capabilities"]["extensions"]["com.example/probe"]["level"], 1);
    assert!(looker.close().success());

    let call = json!({"name": "greeter_hello", "arguments": {"name": "Ada"}, "_meta": meta});
    let result =
        Client::spawn(sandbox.command(&["serve"])).request("tools/call", call)["result"].take();
    assert_eq!(result["structuredContent"]["text"], "Hello, Ada!");
    assert_eq!(result["resultType"], "complete");
}

#[test]
fn annotations_are_stated_in_full() {
    let tools = probe().serve().tool_specs();
    let hints = |read: bool| json!({"readOnlyHint": read, "destructiveHint": !read, "idempotentHint": read, "openWorldHint": false});
    assert_eq!((&tools[0]["annotations"], &tools[4]["annotations"]), (&hints(true), &hints(false)));
}

#[test]
fn instructions_share_their_budget() {
    let library = packhost_tests::library("probe");
    let config = format!(
        "[packs.probe]\n[packs.twin]\npath = {library:?}\nprefix = 'twin'\n[packs.pinned]\nenv.PINNED = 1"
    );
    let info = Sandbox::with_config(&config).serve().info.take();
    let text = info["instructions"].as_str().unwrap();
    assert!((2000..=2048).contains(&text.chars().count()), "{}", text.len());
    let opening =
        "Probes the host.\nTools named twin_*: Probes the host.\nPinned.\n\nprobe: Probes";
    assert!(text.starts_with(opening), "{text}");
    assert_eq!(text.matches("Probes the host. …").count(), 2, "not cut between sentences: {text}");
}

#[test]
fn digits_and_key_order_pass_through() {
    let document = r#"{"z":10.50,"1":12345678901234567890123,"a":-0,"e":1e+400,"t":0.0000001}"#;
    crate::in_both_modes("", |sandbox| {
        let mut client = sandbox.serve();
        let params =
            format!(r#"{{"name":"probe_echo","arguments":{{"count":"1","document":{document}}}}}"#);
        client.send_line(format!(
            r#"{{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{params}}}"#
        ));
        assert_has(&client.next_line(), &[document, &document.replace('"', "\\\"")]);
    });
}

#[test]
fn bad_lines_are_answered_and_serving_goes_on() {
    let mut client = probe().serve();
    let call = |id: u32, arguments: &str| {
        let params = format!(r#"{{"name":"probe_echo","arguments":{arguments}}}"#);
        format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"tools/call","params":{params}}}"#)
    };
    let nested =
        |depth: usize| format!(r#"{{"document":{}{}}}"#, "[".repeat(depth), "]".repeat(depth));
    let huge = format!(r#"{{"someText":"{}"}}"#, "x".repeat(17 << 20));
    let id_last = format!(r#"{{"method":"tools/call","params":{huge},"jsonrpc":"2.0","id":75}}"#);
    for (line, code, id) in [
        (b"not json".to_vec(), -32700, Value::Null),
        (b"\"\xff\"".to_vec(), -32700, Value::Null),
        (call(71, "{oops}").into(), -32700, json!(71)),
        (b"[]".to_vec(), -32600, Value::Null),
        (call(72, &nested(126)).into(), -32600, json!(72)),
        (call(73, &nested(1_000_000)).into(), -32600, json!(73)),
        (call(74, &huge).into(), -32600, json!(74)),
        (id_last.into(), -32600, json!(75)),
        (call(76, "\"text\"").into(), -32602, json!(76)),
    ] {
        client.send_line(line);
        let reply = client.wait_for(|_| true);
        assert_eq!((&reply["error"]["code"], &reply["id"]), (&json!(code), &id), "{reply}");
    }
    client.send_line(format!("\n\u{feff}{}\r", call(77, &nested(120))));
    assert!(client.response(77)["result"]["structuredContent"].is_object());
    let brackets = "[\\\"{".repeat(500);
    assert_eq!(client.ok("probe_echo", json!({"someText": brackets}))["someText"], brackets);
}

#[test]
fn a_batch_is_answered_as_one_line() {
    let sandbox = probe();
    let mut client = Client::spawn(sandbox.command(&["serve"]));
    client.initialize("2025-03-26");
    let call = |id: u32, name: &str, arguments: Value| json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": name, "arguments": arguments}});
    let cancel =
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 13}});
    let batch = json!([
        call(11, "probe_echo", json!({"count": 1})),
        7,
        call(12, "probe_nothing", json!({})),
        call(13, "probe_wait", json!({"until": "/no/such"})),
        cancel,
    ]);
    client.send_line(batch.to_string());
    let replies = client.wait_for(|_| true);
    let of = |id: Value| {
        replies.as_array().unwrap().iter().find(|one| one.get("id") == Some(&id)).unwrap()
    };
    assert_eq!(of(json!(11))["result"]["structuredContent"]["count"], 1);
    assert_eq!(of(json!(12))["error"]["code"], -32602);
    assert_eq!(of(Value::Null)["error"]["code"], -32600);
    assert_eq!(replies.as_array().unwrap().len(), 3);

    // Notifications alone get no reply.
    client.send_line(json!([cancel]).to_string());
    client.ok("probe_echo", json!({}));
    assert!(client.backlog.is_empty(), "{:?}", client.backlog);
}

#[test]
fn an_error_for_no_known_request_has_the_id_that_its_revision_wants() {
    let sandbox = probe();
    for (revision, id) in [("2025-06-18", Some(&Value::Null)), ("2025-11-25", None)] {
        let mut client = Client::spawn(sandbox.command(&["serve"]));
        client.initialize(revision);
        client.send_line("{bad");
        assert_eq!(client.wait_for(|_| true).get("id"), id);
    }
}

#[test]
fn one_connection_serves_both_eras_and_stateless_results_name_the_server() {
    let sandbox = probe();
    let mut client = Client::spawn(sandbox.command(&["serve", "--name", "shop"]));
    assert_eq!(client.request("tools/list", json!({}))["error"]["code"], -32602);
    for (method, params) in
        [("tools/list", json!({})), ("tools/call", json!({"name": "probe_echo"}))]
    {
        let reply = client.request(method, crate::support::stateless(params));
        assert_eq!(reply["result"]["_meta"]["io.modelcontextprotocol/serverInfo"]["name"], "shop");
    }
    client.initialize("2025-06-18");
    let listing = client.request("tools/list", json!({}))["result"].take();
    assert!(listing["tools"].is_array() && listing["_meta"].is_null(), "{listing}");
}

#[test]
fn further_members_of_a_call_do_not_change_how_its_arguments_are_read() {
    let sandbox = probe();
    let call =
        json!({"name": "probe_echo", "arguments": r#"{"count": 2}"#, "inputResponses": {}, "x": 1});
    let reply = sandbox.serve().request("tools/call", call);
    assert_eq!(reply["result"]["structuredContent"]["count"], 2, "{reply}");
}

#[test]
fn damaged_requests_never_stop_the_server() {
    let mut random = fastrand::Rng::with_seed(2);
    let sandbox = probe();
    let mut client = sandbox.serve();
    let whole = r#"{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{"name":"probe_echo","arguments":{"tags":["\\","é"]}}}"#;
    for sent in 1..=500 {
        let mut line = if random.bool() { whole.into() } else { format!("[{whole}]") }.into_bytes();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..line.len());
            match random.u8(..3) {
                0 => drop(line.remove(at)),
                1 => line[at] = random.choice(*b"{}[]\",:\\\xff0").unwrap(),
                _ => line.truncate(at.max(4)),
            }
        }
        client.send_line(&line);
        client.ok("probe_echo", json!({}));
        assert!(client.backlog.len() <= sent, "{}", String::from_utf8_lossy(&line));
    }
}

#[test]
fn arguments_may_be_null_or_one_string() {
    let mut client = probe().serve();
    assert_eq!(client.ok("probe_echo", Value::Null)["failing"], false);
    assert_eq!(client.ok("probe_echo", json!(r#"{"count": 2}"#))["count"], 2);
}

#[test]
fn pipelined_lines_of_any_length_are_each_answered_once() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut client = probe().serve();
    let texts: Vec<String> = (0..300)
        .map(|_| {
            let length =
                if random.u8(..20) == 0 { random.usize(..200_000) } else { random.usize(..200) };
            (0..length)
                .map(|_| random.choice(['a', '"', '\\', '\n', '{', '[', 'é']).unwrap())
                .collect()
        })
        .collect();
    let ids: Vec<_> = texts
        .iter()
        .map(|text| client.start_call("probe_echo", json!({"someText": text})))
        .collect();
    for (id, text) in ids.into_iter().zip(texts) {
        assert_eq!(client.finish_call(id).value()["someText"], text);
    }
    assert!(client.backlog.is_empty());
}

#[test]
fn requests_from_a_file_are_answered_before_exit() {
    let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    let first = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello});
    let last = json!({"jsonrpc": "2.0", "id": 2, "method": "tools/list"});
    let output = probe().run_with_input(&["serve"], format!("{first}\n{last}")).ok();
    assert_has(output.lines().nth(1).unwrap(), &["greeter_hello"]);
}
