//! Dispatch, against a loopback mock of Fleet's job API.

use std::sync::atomic::{AtomicUsize, Ordering};

use http_test_server::{Reply, Request, Server};
use packhost_plugin_api::{Harness, HarnessBuilder};
use serde_json::{Value, json};

use crate::support::*;

const TOOL: &str = "lcdl_dispatch_fleet_job";
const TOKEN: &str = "fleet-token-1234";
const ID: &str = "0123456789abcdef0123456789abcdef";

fn answer(status: u16, body: Value) -> Reply {
    Reply::status(status).body(body.to_string())
}

/// Accepts a job, and answers the nth poll with `poll`.
fn fleet(poll: impl Fn(usize) -> Reply + Send + Sync + 'static) -> Server {
    let polls = AtomicUsize::new(0);
    Server::start(move |request| match (&*request.method, &*request.path) {
        ("POST", "/v1/jobs") => answer(201, json!({"ok": true, "id": ID, "status": "queued"})),
        ("GET", path) if path == format!("/v1/jobs/{ID}") => {
            poll(polls.fetch_add(1, Ordering::Relaxed))
        }
        _ => answer(404, json!({"ok": false, "error": "not_found"})),
    })
}

fn gated() -> HarnessBuilder {
    Harness::with(lcdl::pack())
        .env("FORGE_LCDL_MCP_FLOW_ALLOWLIST", "flows")
        .env("FORGE_LCDL_MCP_ALLOW_DISPATCH", "1")
        .env("FORGE_FLEET_BEARER_TOKEN", TOKEN)
}

fn using(fleet: &Server) -> Harness {
    gated().env("FORGE_FLEET_BASE_URL", fleet.url("/")).start()
}

#[test]
fn a_job_is_posted_on_fleets_wire() {
    let fleet = fleet(|_| Reply::hang_up());
    let job = using(&fleet)
        .data(TOOL, json!({"argv": ["docker", "ps"], "meta": {"a": 1}, "session_id": "s"}));
    assert_eq!([&job["job_id"], &job["status"]], [ID, "queued"]);
    let [post]: [Request; 1] = fleet.requests().try_into().unwrap();
    assert_eq!(post.header("authorization").unwrap(), format!("Bearer {TOKEN}"));
    let body = json!({"kind": "docker_argv", "argv": ["docker", "ps"], "meta": {"a": 1}, "session_id": "s"});
    assert_eq!(serde_json::from_slice::<Value>(&post.body).unwrap(), body);
}

#[test]
fn waiting_gives_the_end_of_the_output_without_the_token() {
    let fleet = fleet(|poll| match poll {
        0 => {
            answer(200, json!({"ok": true, "status": "running", "exit_code": null, "created": 1.5}))
        }
        _ => answer(
            200,
            json!({"ok": true, "status": "failed", "exit_code": 3, "stdout": "é".repeat(5000) + ".", "stderr": TOKEN}),
        ),
    });
    let reply = using(&fleet).call(TOOL, json!({"argv": ["x"], "wait_seconds": 500}));
    let expected = json!({
        "job_id": ID, "status": "failed", "node_id": null, "exit_code": 3,
        "stdout": "é".repeat(4095) + ".", "stderr": "[redacted]", "truncated": true,
    });
    assert_eq!(without_id(&reply.value()["data"]), expected);
    assert!(reply.is_failing());
}

#[test]
fn a_job_that_is_still_going_answers_with_its_id_and_can_be_looked_up() {
    let fleet = fleet(|_| answer(200, json!({"ok": true, "status": "running"})));
    let lcdl = using(&fleet);
    for arguments in [json!({"argv": ["x"], "wait_seconds": 0.2}), json!({"job_id": ID})] {
        let job = lcdl.data(TOOL, arguments);
        assert_eq!([&job["job_id"], &job["status"]], [ID, "running"]);
    }
    assert_eq!(
        lcdl.refusal(TOOL, json!({"job_id": "f".repeat(32)}), "fleet_rejected")["details"]["code"],
        "not_found"
    );
}

#[test]
fn a_failed_poll_still_gives_the_id() {
    let fleet = fleet(|_| Reply::hang_up());
    let job = using(&fleet).data(TOOL, json!({"argv": ["x"], "wait_seconds": 5}));
    assert_eq!([&job["job_id"], &job["poll_error"]["code"]], [ID, "fleet_unreachable"]);
    assert_has(&job["poll_error"]["message"], "The job may still be running");
}

#[test]
fn the_post_is_never_repeated_and_no_error_holds_the_token() {
    let refusal = |status, code| {
        answer(status, json!({"ok": false, "error": code, "detail": {"got": TOKEN}}))
    };
    let cases = [
        (refusal(401, "unauthorized"), "fleet_unauthorized"),
        (refusal(403, "forbidden"), "fleet_unauthorized"),
        (refusal(400, "template_resolve_failed"), "fleet_rejected"),
        (refusal(429, "rate_limited"), "fleet_rejected"),
        (Reply::status(307).header("location", "/v1/jobs"), "fleet_rejected"),
        (refusal(500, "internal"), "fleet_rejected"),
        (Reply::status(504), "fleet_outcome_unknown"),
        (Reply::status(201).body("<html>"), "fleet_outcome_unknown"),
        (Reply::hang_up(), "fleet_outcome_unknown"),
    ];
    for (reply, code) in cases {
        let fleet = Server::start(move |_| reply.clone());
        let error = using(&fleet).refusal(TOOL, json!({"argv": ["x"]}), code);
        assert_eq!(fleet.requests().len(), 1);
        assert!(!error.to_string().contains(TOKEN), "{error}");
    }
}

#[test]
fn a_connection_that_fails_before_sending_is_unreachable() {
    // The mock speaks no TLS, so the handshake fails with none of the request sent.
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let lcdl = gated()
        .env("FORGE_FLEET_BASE_URL", format!("https://{}", listener.local_addr().unwrap()))
        .start();
    std::thread::spawn(move || drop(listener.accept()));
    lcdl.refusal(TOOL, json!({"argv": ["x"]}), "fleet_unreachable");
}

#[test]
fn bad_jobs_are_refused_before_anything_is_sent() {
    let fleet = fleet(|_| Reply::hang_up());
    let lcdl = using(&fleet);
    let cases = [
        json!({}),
        json!({"argv": []}),
        json!({"argv": ["x"], "job_id": ID}),
        json!({"argv": ["x"], "meta": {"workspace_upload_required": true}}),
        json!({"argv": ["x".repeat(4_000_000)]}),
        json!({"argv": ["x"], "wait_seconds": -1}),
        json!({"argv": ["x"], "base_url": fleet.url("")}),
        json!({"job_id": "../admin"}),
    ];
    for arguments in cases {
        lcdl.refusal(TOOL, arguments, "invalid_arguments");
    }
    assert!(fleet.requests().is_empty());
}

#[test]
fn a_node_gets_only_its_own_token() {
    let fleet = fleet(|_| Reply::hang_up());
    let node = |token_env: Option<&str>| json!({"base_url": fleet.url(""), "token_env": token_env});
    let nodes =
        json!({"gpu": node(Some("GPU_TOKEN")), "open": node(None), "unset": node(Some("ABSENT"))});
    let lcdl =
        gated().env("FORGE_FLEET_NODES", nodes.to_string()).env("GPU_TOKEN", "gpu-token").start();
    let on = |node: Option<&str>| json!({"argv": ["x"], "node_id": node});
    assert_eq!(lcdl.data(TOOL, on(Some("gpu")))["node_id"], "gpu");
    lcdl.data(TOOL, on(Some("open")));
    lcdl.refusal(TOOL, on(Some("unset")), "fleet_not_configured");
    lcdl.refusal(TOOL, on(Some("cpu")), "unknown_node");
    lcdl.refusal(TOOL, on(None), "fleet_not_configured");
    let requests = fleet.requests();
    assert_eq!(
        Vec::from_iter(requests.iter().map(|request| request.header("authorization"))),
        [Some("Bearer gpu-token"), None]
    );
}
