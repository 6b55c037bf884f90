use http_test_server::{Reply, Server};
use packhost_tests::{Sandbox, json};

use crate::data;

const ALLOWLIST: &str = "FORGE_LCDL_MCP_FLOW_ALLOWLIST";
const DISPATCH: &str = "FORGE_LCDL_MCP_ALLOW_DISPATCH";
#[rustfmt::skip]
const TOOLS: [&str; 12] = [
    "create_contract", "build_context_pack", "find", "decompose", "verify", "reduce_failure",
    "benchmark", "graph_status", "final_report", "run_flow", "flow_status", "dispatch_fleet_job",
];

#[test]
fn exactly_9_11_or_12_tools_are_listed_and_callable() {
    for allowlist in [None, Some(""), Some(" "), Some("flows")] {
        for dispatch in [None, Some(""), Some("0"), Some("1")] {
            let mut sandbox = Sandbox::with_packs(&["lcdl"]);
            for (name, value) in [(ALLOWLIST, allowlist), (DISPATCH, dispatch)] {
                sandbox =
                    value.into_iter().fold(sandbox, |sandbox, value| sandbox.env(name, value));
            }
            let count = match (allowlist, dispatch) {
                (Some("flows"), Some("1")) => 12,
                (Some("flows"), _) => 11,
                _ => 9,
            };
            let mut client = sandbox.serve();
            assert_eq!(client.tools(), TOOLS.map(|tool| format!("lcdl_{tool}"))[..count]);
            for (n, tool) in TOOLS.iter().enumerate() {
                let response = client.request(
                    "tools/call",
                    json!({"name": format!("lcdl.{tool}"), "arguments": {}}),
                );
                let is_answered = response["result"]["structuredContent"]["ok"].is_boolean();
                assert_eq!(
                    (is_answered, response["error"]["code"] == -32602),
                    (n < count, n >= count),
                    "{response}"
                );
            }
        }
    }
}

#[test]
fn a_dot_env_file_opens_no_gate() {
    let sandbox = Sandbox::with_packs(&["lcdl"]);
    sandbox.write(".env", format!("{ALLOWLIST}=.\n{DISPATCH}=1\n"));
    assert_eq!(sandbox.serve().tools().len(), 9);
}

#[test]
fn a_job_is_dispatched_and_the_token_reaches_no_log() {
    let fleet = Server::start(|request| {
        let body = json!({"ok": true, "id": "a".repeat(32), "status": "queued"});
        Reply::status(if request.header("authorization") == Some("Bearer hunter2") {
            201
        } else {
            401
        })
        .body(body.to_string())
    });
    let sandbox = Sandbox::with_packs(&["lcdl"])
        .env(ALLOWLIST, "flows")
        .env(DISPATCH, "1")
        .env("PACKHOST_LOG", "trace")
        .env("FORGE_FLEET_BASE_URL", fleet.url(""))
        .env("FORGE_FLEET_BEARER_TOKEN", "hunter2");
    let client = &mut sandbox.serve();
    assert_eq!(
        data(client, "lcdl_dispatch_fleet_job", json!({"argv": ["true"]}))["job_id"],
        "a".repeat(32)
    );
    assert!(!client.log().contains("hunter2"));
}
