//! Streamable HTTP, against a server that the test starts on loopback.

use std::io::{BufRead, BufReader};

use packhost_tests::{Client, Sandbox, Value, assert_has, json};
use ureq::Body;
use ureq::http::{Request, Response};

use crate::support::{drill_in_both_modes, replace, stateless};

const TOKEN: &str = "test-token";

struct Server {
    process: Client,
    url: String,
    token: String,
}

impl Server {
    fn start(sandbox: &Sandbox, flags: &[&str]) -> Self {
        let mut command = sandbox.command(&[&["serve", "--http", "0"], flags].concat());
        command.env("PACKHOST_HTTP_TOKEN", TOKEN);
        Self::of(Client::spawn(command))
    }

    fn of(process: Client) -> Self {
        process.await_log("/mcp with the token");
        let url = process.log().split(' ').find(|word| word.starts_with("http://")).unwrap().into();
        Self { process, url, token: TOKEN.into() }
    }

    /// `headers` replace the usual ones.
    fn send(&self, method: &str, headers: &[(&str, &str)], body: &Value) -> Response<Body> {
        let bearer = format!("Bearer {}", self.token);
        let usual = [
            ("authorization", &*bearer),
            ("content-type", "application/json"),
            ("accept", "application/json, text/event-stream"),
        ];
        let kept = usual.iter().filter(|(name, _)| !headers.iter().any(|(own, _)| own == name));
        let request = Request::builder().method(method).uri(&self.url);
        let request =
            kept.chain(headers).fold(request, |all, (name, value)| all.header(*name, *value));
        let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false);
        let agent =
            config.timeout_global(Some(std::time::Duration::from_secs(90))).build().new_agent();
        match body {
            Value::Null => agent.run(request.body(()).unwrap()),
            body => agent.run(request.body(body.to_string()).unwrap()),
        }
        .unwrap()
    }

    fn greet(&self, headers: &[(&str, &str)]) -> Response<Body> {
        let client = json!({"name": "http-tests", "version": "1"});
        let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {"elicitation": {}}, "clientInfo": client});
        self.send("POST", headers, &request("initialize", hello))
    }

    fn open_session(&self) -> String {
        let id = self.greet(&[]).headers()["mcp-session-id"].to_str().unwrap().to_string();
        self.post(&id, json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        id
    }

    fn post(&self, session: &str, message: Value) -> Response<Body> {
        self.send("POST", &[("mcp-session-id", session)], &message)
    }

    fn call(&self, session: &str, tool: &str, arguments: Value) -> Value {
        let call = request("tools/call", json!({"name": tool, "arguments": arguments}));
        messages(self.post(session, call)).next().unwrap()["result"].take()
    }

    fn about(&self, session: &str) -> Value {
        self.call(session, "drill_about", json!({}))["structuredContent"].take()
    }

    fn call_statelessly(&self, params: Value) -> Value {
        let name = params["name"].as_str().unwrap().to_string();
        let headers = [
            ("mcp-protocol-version", "2026-07-28"),
            ("mcp-method", "tools/call"),
            ("mcp-name", &name),
        ];
        let response = self.send("POST", &headers, &request("tools/call", stateless(params)));
        messages(response).next().unwrap()["result"].take()
    }
}

fn request(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
}

/// The messages of a JSON body, or of an event stream as they come.
fn messages(response: Response<Body>) -> impl Iterator<Item = Value> {
    let lines = BufReader::new(response.into_body().into_reader()).lines().map(Result::unwrap);
    lines.filter_map(|line| serde_json::from_str(line.trim_start_matches("data:")).ok())
}

#[test]
fn the_token_the_host_and_the_origin_are_checked() {
    let sandbox = Sandbox::with_packs(&["greeter"]);
    let server = Server::start(&sandbox, &["--allow-host", "tools.test"]);
    assert!(server.url.starts_with("http://127.0.0.1:"));
    for (header, status) in [
        (("authorization", "Bearer wrong"), 401),
        (("authorization", "Bearer "), 401),
        (("authorization", TOKEN), 401),
        (("authorization", "bearer test-token"), 200),
        (("host", "other.test"), 403),
        (("host", "tools.test:443"), 200),
        (("origin", "https://other.test"), 403),
        (("origin", "null"), 403),
        (("origin", "http://localhost:3000"), 200),
    ] {
        assert_eq!(server.greet(&[header]).status(), status, "{header:?}");
    }
    let session = server.open_session();
    let stolen = [("mcp-session-id", &*session), ("authorization", "")];
    for method in ["GET", "DELETE"] {
        assert_eq!(server.send(method, &stolen, &Value::Null).status(), 401);
    }
    assert!(!server.process.log().contains(TOKEN));
}

#[test]
fn without_the_variable_a_token_is_kept_in_a_private_file() {
    let sandbox = Sandbox::with_packs(&["greeter"]).env("PACKHOST_HTTP_TOKEN", " ");
    let start = || Server::of(Client::spawn(sandbox.command(&["serve", "--http", "127.0.0.1:0"])));
    let first = start();
    let file = sandbox.data("http-token");
    assert_has(&first.process.log(), &[file.to_str().unwrap()]);
    assert_eq!(first.greet(&[]).status(), 401);
    let token = sandbox.read(&file).trim().into();
    assert_eq!(Server { token, ..start() }.greet(&[]).status(), 200);

    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        std::fs::set_permissions(&file, PermissionsExt::from_mode(0o644)).unwrap();
        assert_has(&sandbox.run(&["serve", "--http", "0"]).failed(1), &["other users can read it"]);
    }
}

#[test]
fn clients_share_a_pack_but_not_what_each_has_opened() {
    drill_in_both_modes("", |sandbox| {
        let mut server = Server::start(&sandbox, &[]);
        let (first, second) = (server.open_session(), server.open_session());
        let counts = |about: Value| json!([about["calls"], about["calls_in_session"]]);
        let seen = [&first, &first, &second, &first].map(|session| counts(server.about(session)));
        assert_eq!(json!(seen), json!([[1, 1], [2, 2], [3, 1], [4, 3]]));
        assert_eq!(
            server.send("DELETE", &[("mcp-session-id", &first)], &Value::Null).status(),
            204
        );
        server.process.await_log("forgot a session of 3 calls");

        let base = server.url.clone();
        let mut visit = |query: &str| {
            server.url = format!("{base}{query}");
            server.call_statelessly(json!({"name": "drill_about"}))["structuredContent"]["calls_in_session"].take()
        };
        let seen = ["", "", "?session=a", "?session=b", "?session=a"].map(&mut visit);
        assert_eq!(json!(seen), json!([1, 1, 1, 1, 2]));
        assert_eq!(json!(["?session=", "?session="].map(&mut visit)), json!([1, 1]));

        server.url = format!("{base}?session=a");
        assert_eq!(server.about(&server.open_session())["calls_in_session"], 1);
    });
}

#[test]
fn of_too_many_sessions_the_longest_unused_ends() {
    let sandbox = Sandbox::with_packs(&["drill"]);
    let server = Server::start(&sandbox, &[]);
    let (busy, idle) = (server.open_session(), server.open_session());
    server.about(&idle);
    server.about(&busy);
    (0..1023).for_each(|_| assert_eq!(server.greet(&[]).status(), 200));
    assert_eq!(server.post(&idle, request("ping", json!({}))).status(), 404);
    assert_eq!(server.about(&busy)["calls_in_session"], 2);
    server.process.await_log("forgot a session of 1 calls");
}

#[test]
fn the_project_that_one_client_opens_in_lid_is_not_anothers() {
    let sandbox = Sandbox::with_packs(&["lid"]);
    sandbox.write("shop/docs/arrows/index.yaml", "schema_version: 2\narrows: {}\n");
    let server = Server::start(&sandbox, &[]);
    let (first, second) = (server.open_session(), server.open_session());
    assert_ne!(server.call(&first, "lid_discover", json!({"path": "shop"}))["isError"], true);
    assert_eq!(server.call(&second, "lid_list_segments", json!({}))["isError"], true);
    assert_ne!(server.call(&first, "lid_list_segments", json!({}))["isError"], true);
}

#[test]
fn questions_and_changes_reach_a_client() {
    let sandbox = Sandbox::with_packs(&["drill"]);
    let server = Server::start(&sandbox, &[]);
    let session = server.open_session();
    let mut stream =
        messages(server.post(&session, request("tools/call", json!({"name": "drill_confirm"}))));
    let id = stream.next().unwrap()["id"].take();
    server.post(&session, json!({"jsonrpc": "2.0", "id": id, "result": {"action": "decline"}}));
    assert_eq!(stream.next().unwrap()["result"]["content"][0]["text"], "Declined");

    let asked = server.call_statelessly(json!({"name": "drill_confirm"}));
    let key = asked["inputRequests"].as_object().unwrap().keys().next().unwrap();
    let retry = json!({"name": "drill_confirm", "requestState": asked["requestState"], "inputResponses": {key: {"action": "accept"}}});
    assert_eq!(server.call_statelessly(retry)["content"][0]["text"], "Accepted(())");

    let mut news = messages(server.send("GET", &[("mcp-session-id", &session)], &Value::Null));
    replace(&sandbox.config(), "[packs.greeter]");
    assert_eq!(news.next().unwrap()["method"], "notifications/tools/list_changed");
}

#[test]
fn amounts_keep_their_digits() {
    let sandbox = Sandbox::with_packs(&["probe"]);
    let amounts = r#"{"z":10.50,"a":12345678901234567890123}"#;
    let arguments = json!({"document": amounts.parse::<Value>().unwrap()});
    let result = Server::start(&sandbox, &[])
        .call_statelessly(json!({"name": "probe_echo", "arguments": arguments}));
    assert_eq!(result["structuredContent"]["document"].to_string(), amounts);
}

#[test]
fn arguments_reach_the_pack_as_on_stdio() {
    let sandbox = Sandbox::with_config("[packs.pinned]\nenv.PINNED = 1");
    let server = Server::start(&sandbox, &[]);
    let repeated = r#"{"amount":1E2, "amount":7}"#;
    for (arguments, seen) in [(Value::Null, "{}"), (json!(repeated), repeated)] {
        let result =
            server.call_statelessly(json!({"name": "pinned_echo", "arguments": arguments}));
        assert_eq!(result["content"][0]["text"], seen);
    }
}

#[cfg(unix)] // It sends a signal.
#[test]
fn a_stop_waits_for_running_calls() {
    use crate::support::{await_file, files};

    let sandbox = Sandbox::with_packs(&["drill"]);
    let mut server = Server::start(&sandbox, &[]);
    let call = request("tools/call", json!({"name": "drill_write", "arguments": files()}));
    let _stream = server.post(&server.open_session(), call);
    await_file(&sandbox, "begun");
    crate::signal("TERM", server.process.pid());
    assert!(server.process.wait().success() && sandbox.project().join("end").exists());
}
