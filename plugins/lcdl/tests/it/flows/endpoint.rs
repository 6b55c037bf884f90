//! Flows whose model is a loopback mock of a chat endpoint.

use std::sync::{Mutex, mpsc};

use http_test_server::{Reply, Server};

use super::*;

const KEY: &str = "sk-test-0123456789";

fn completion(content: impl ToString, finish_reason: &str) -> Reply {
    Reply::ok(json!({"choices": [{"message": {"content": content.to_string()}, "finish_reason": finish_reason}]}).to_string())
}

fn endpoint(replies: impl IntoIterator<Item = Reply, IntoIter: Send + 'static>) -> Server {
    let replies = Mutex::new(replies.into_iter());
    Server::start(move |_| replies.lock().unwrap().next().unwrap_or_else(Reply::hang_up))
}

fn using(site: &Site, endpoint: &Server) -> HarnessBuilder {
    site.pack_with_run_dir()
        .env("FORGE_LCDL_LLM_BASE_URL", endpoint.url("/v1/"))
        .env("FORGE_LCDL_LLM_MODEL", "small")
        .env("FORGE_LCDL_LLM_API_KEY", KEY)
}

#[test]
fn json_mode_is_dropped_on_400_and_failures_are_retried() {
    let busy = Reply::status(503).header("retry-after", "0");
    let endpoint = endpoint([
        Reply::status(400),
        completion(gate_output(false), "length"),
        busy,
        completion(gate_output(true), "stop"),
    ]);
    let site = Site::of(json!([gate()]));
    let run = using(&site, &endpoint).start().data(RUN, main());
    assert_eq!((&run["outputs"], &run["steps"][0]["attempts"]), (&gate_output(true), &json!(2)));
    let requests = endpoint.requests();
    assert_eq!(requests[0].path, "/v1/chat/completions");
    assert_eq!(requests[0].header("authorization").unwrap(), format!("Bearer {KEY}"));
    let bodies: Value = requests
        .iter()
        .map(|request| serde_json::from_slice::<Value>(&request.body).unwrap())
        .collect();
    assert_eq!(
        column(&bodies, "response_format"),
        json!([{"type": "json_object"}, null, null, null])
    );
    assert_eq!(json!([bodies[0]["model"], bodies[0]["temperature"]]), json!(["small", 0]));
    assert_has(&bodies[3]["messages"][3]["content"], "cut off");
}

#[test]
fn the_key_reaches_no_result_and_no_record() {
    let echo = completion(json!({"yes": true, "confidence": 1, "reason": KEY}), "stop");
    let endpoint = endpoint([
        echo,
        Reply::status(401)
            .body(json!({"error": {"message": format!("Bad key {KEY}")}}).to_string()),
    ]);
    let site = Site::of(json!([gate(), gate()]));
    let run = using(&site, &endpoint).start().data(RUN, main());
    assert_has(&run["error"]["message"], "HTTP 401: Bad key [redacted]");
    let record = std::fs::read_to_string(
        site.path(&format!("runs/{}.json", run["run_id"].as_str().unwrap())),
    )
    .unwrap();
    assert!(record.contains("[redacted]") && !record.contains(KEY));
}

#[test]
fn a_silent_endpoint_times_out() {
    let (site, endpoint) = (Site::of(json!([gate()])), Server::start(|_| Reply::stall()));
    let run =
        using(&site, &endpoint).env("FORGE_LCDL_LLM_TIMEOUT_SEC", "0.1").start().data(RUN, main());
    assert_eq!(run["error"]["code"], "timeout");
}

#[test]
fn a_slow_run_answers_running_and_goes_on() {
    let (replies, later) = mpsc::channel();
    let (site, endpoint) = (Site::of(json!([gate()])), endpoint(later));
    let (lcdl, other_process) = (using(&site, &endpoint).start(), using(&site, &endpoint).start());
    let run = lcdl.data(RUN, json!({"flow_path": "main.lmeta", "wait_seconds": 0}));
    let id = json!({"run_id": run["run_id"]});
    assert_eq!(
        [&run["status"], &other_process.data(STATUS, id.clone())["status"]],
        ["running", "running"]
    );
    replies.send(completion(gate_output(true), "stop")).unwrap();
    assert_eq!(other_process.data(RUN, id.clone())["status"], "completed");
    assert_eq!(lcdl.data(RUN, id)["outputs"], gate_output(true));
    assert_eq!(endpoint.requests().len(), 1);
}

#[test]
fn a_cancelled_call_interrupts_its_run_which_can_be_resumed() {
    let (site, silent) = (Site::of(json!([gate()])), Server::start(|_| Reply::stall()));
    let lcdl = using(&site, &silent).start();
    lcdl.set_cancelled(true);
    let run = lcdl.data(RUN, main());
    assert_eq!(run["status"], "interrupted");
    let endpoint = endpoint([completion(gate_output(true), "stop")]);
    assert_eq!(
        using(&site, &endpoint).start().data(RUN, json!({"run_id": run["run_id"]}))["status"],
        "completed"
    );
}

#[test]
fn a_key_that_a_reply_escapes_is_hidden_too() {
    let echo = r#"{"yes": true, "confidence": 1, "reason": "base64\/key=="}"#;
    let (site, endpoint) = (Site::of(json!([gate()])), endpoint([completion(echo, "stop")]));
    let lcdl = using(&site, &endpoint).env("FORGE_LCDL_LLM_API_KEY", "base64/key==").start();
    assert_eq!(lcdl.data(RUN, main())["outputs"]["reason"], "[redacted]");
}

#[test]
fn a_whole_url_is_used_as_given_and_a_busy_endpoint_is_quoted() {
    let busy = Reply::status(429)
        .header("retry-after", "0")
        .body(json!({"error": {"message": "No credit is left."}}).to_string());
    let (site, endpoint) = (Site::of(json!([gate()])), Server::start(move |_| busy.clone()));
    let path = "/v4/openai/chat/completions";
    let lcdl = using(&site, &endpoint).env("FORGE_LCDL_LLM_BASE_URL", endpoint.url(path)).start();
    let error = &lcdl.data(RUN, main())["error"];
    assert_eq!(error["code"], "transport_error");
    assert_has(&error["message"], "No credit is left");
    assert_eq!(endpoint.requests()[0].path, path);
}

fn run_against(replies: Vec<Reply>) -> (Value, Vec<Value>) {
    let (site, endpoint) = (Site::of(json!([gate()])), endpoint(replies));
    let run = using(&site, &endpoint).start().data(RUN, main());
    let requests = endpoint.requests();
    (run, requests.iter().map(|sent| serde_json::from_slice(&sent.body).unwrap()).collect())
}

fn answered(message: Value, finish_reason: &str) -> Reply {
    Reply::ok(
        json!({"choices": [{"message": message, "finish_reason": finish_reason}]}).to_string(),
    )
}

#[test]
fn a_refused_temperature_is_dropped_for_good_and_json_mode_stays() {
    let error =
        json!({"error": {"message": "Only the default is supported.", "param": "temperature"}});
    let good = completion(gate_output(true), "stop");
    let endpoint = endpoint([Reply::status(400).body(error.to_string()), good.clone(), good]);
    let site = Site::of(json!([gate(), gate()]));
    assert_eq!(using(&site, &endpoint).start().data(RUN, main())["status"], "completed");
    let sent = |request: &http_test_server::Request| {
        let body: Value = serde_json::from_slice(&request.body).unwrap();
        ["temperature", "response_format"].map(|key| body.get(key).is_some())
    };
    let sent: Vec<_> = endpoint.requests().iter().map(sent).collect();
    assert_eq!(sent, [[true, true], [false, true], [false, true]]);
}

#[test]
fn each_providers_address_is_completed_and_gets_its_kind_of_key() {
    let azure = "/openai/deployments/d/chat/completions?api-version=2024-10-21";
    for (given, asked, header) in [
        ("", "/v1/chat/completions", "authorization"),
        ("/api/", "/api/v1/chat/completions", "authorization"),
        ("/v1beta/openai/", "/v1beta/openai/chat/completions", "authorization"),
        ("/api/paas/v4", "/api/paas/v4/chat/completions", "authorization"),
        ("/openai/deployments/d?api-version=2024-10-21", azure, "api-key"),
        (azure, azure, "api-key"),
    ] {
        let site = Site::of(json!([gate()]));
        let endpoint = endpoint([completion(gate_output(true), "stop")]);
        let lcdl = using(&site, &endpoint).env("FORGE_LCDL_LLM_BASE_URL", endpoint.url(given));
        assert_eq!(lcdl.start().data(RUN, main())["status"], "completed");
        let request = &endpoint.requests()[0];
        assert_eq!(request.path, asked);
        assert!(request.header(header).unwrap().ends_with(KEY), "{given}");
    }
}

#[test]
fn a_busy_endpoint_costs_no_attempt_and_gets_the_wait_that_it_asks_for() {
    let started = std::time::Instant::now();
    let (run, sent) = run_against(vec![
        Reply::status(429).header("retry-after-ms", "700"),
        Reply::status(429).header("retry-after", "0.1"),
        Reply::status(503).header("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT"),
        Reply::status(408).header("retry-after", "0"),
        Reply::ok(json!({"error": {"code": 502}}).to_string()).header("retry-after", "0"),
        completion(gate_output(true), "stop"),
    ]);
    assert_eq!((&run["steps"][0]["attempts"], sent.len()), (&json!(1), 6));
    assert!(started.elapsed().as_millis() >= 800);
    let (run, sent) = run_against(vec![Reply::status(429).header("retry-after", "86400")]);
    assert_eq!((&run["error"]["code"], sent.len()), (&json!("transport_error"), 1));
}

#[test]
fn the_answer_is_what_follows_the_thoughts() {
    let (draft, answer) = (gate_output(false), gate_output(true));
    let thinking =
        json!({"type": "thinking", "thinking": [{"type": "text", "text": draft.to_string()}]});
    for content in [
        json!([thinking, {"type": "text", "text": answer.to_string()}]),
        json!(format!("Maybe\n```json\n{draft}\n```\n</think>\n{answer}")),
        json!(format!("Maybe {draft}?</think>```json\n{answer}\n```")),
        json!(format!("[THINK]{draft}[/THINK]{answer}")),
    ] {
        let (run, _) = run_against(vec![answered(json!({"content": content}), "stop")]);
        assert_eq!(run["outputs"], answer, "{content}");
    }
    let cut_off = completion(format!("<think>Maybe {draft}, but"), "stop");
    let (run, sent) = run_against(vec![cut_off, completion(&answer, "stop")]);
    assert_eq!(run["outputs"], answer);
    assert_eq!(sent[1]["messages"][2]["content"], "(no answer)");

    let quoting = json!({"yes": true, "confidence": 1, "reason": "It has </think> and <think>."});
    let (run, _) = run_against(vec![completion(format!("Here: {quoting}"), "stop")]);
    assert_eq!(run["outputs"], quoting);
}

#[test]
fn a_refusal_or_an_error_keeps_its_reason() {
    let error = json!({"message": "Unknown model."});
    let spent = json!({"error": {"code": "insufficient_quota", "message": "Pay first."}});
    for (reply, reason) in [
        (answered(json!({"content": null, "refusal": "Not that."}), "stop"), "refused: Not that"),
        (answered(json!({"content": null}), "content_filter"), "content filter"),
        (Reply::status(404).body(json!([{"error": error}]).to_string()), "Unknown model"),
        (Reply::status(404).body(error.to_string()), "Unknown model"),
        (Reply::ok(json!({"error": error}).to_string()), "Unknown model"),
        (Reply::status(429).body(spent.to_string()), "Pay first"),
    ] {
        let (run, sent) = run_against(vec![reply]);
        assert_has(&run["error"]["message"], reason);
        assert_eq!(sent.len(), 1);
    }
}
