use std::sync::{Mutex, mpsc};

use http_test_server::{Reply, Server};
use packhost_tests::{Client, Sandbox, Value, checkout, eventually, json};

use crate::data;

const RUN: &str = "lcdl_run_flow";
const ALLOWLIST: &str = "FORGE_LCDL_MCP_FLOW_ALLOWLIST";

fn with_examples(packs: &[&str]) -> Sandbox {
    Sandbox::with_packs(packs)
        .env(ALLOWLIST, checkout().join("examples/flows"))
        .env("FORGE_LCDL_MCP_RUN_DIR", "runs")
}

fn review() -> Value {
    json!({"flow_path": "review-diff.lmeta", "inputs": {"diff": "+a"}})
}

fn answer(run: &Value, reply: Value) -> Value {
    json!({"run_id": run["run_id"], "step": run["waiting"]["step"], "reply": reply})
}

fn completion(content: Value) -> Reply {
    Reply::ok(json!({"choices": [{"message": {"content": content.to_string()}}]}).to_string())
}

/// One with a project whose spec is CART-001, and this flow as `main.lmeta`.
fn lid_project(actions: Value) -> Sandbox {
    let sandbox = Sandbox::with_packs(&["lcdl", "lid"]).env(ALLOWLIST, ".");
    let state = json!({"name": "Only", "type": "operation", "actions": actions, "end": true});
    sandbox.write("main.lmeta", json!({"id": "test", "states": [state]}).to_string());
    start_lid(&mut sandbox.serve());
    sandbox
}

fn start_lid(client: &mut Client) {
    client.ok("lid_init", json!({"path": "."}));
    client.ok("lid_add_segment", json!({"project_root": ".", "segment_id": "cart"}));
    client.ok("lid_add_spec", json!({"project_root": ".", "segment_id": "cart", "text": "The cart shall add up its prices."}));
}

#[test]
fn the_example_that_crosses_packs_plans_a_requirement() {
    let sandbox = with_examples(&["lcdl", "lid"]);
    sandbox.write("shop/cart.py", "def total(prices):\n    return 0\n");

    sandbox.write("tests/test_cart.py", "def test_total():\n    assert total(prices=[]) == 0\n");
    let client = &mut sandbox.serve();
    start_lid(client);
    sandbox.write("shop/login.py", "# @spec CART-009\ndef login():\n    pass\n");
    let run = data(
        client,
        RUN,
        json!({"flow_path": "plan-spec.lmeta", "inputs": {"spec_id": "CART-001"}}),
    );
    let outputs = &run["outputs"];
    assert_eq!(outputs["errors_before_the_change"], 1, "{run}");
    assert_eq!(outputs["units"][0]["allowed_files"][0], "shop/cart.py");
    assert_eq!(outputs["units"][0]["acceptance_criteria"][0], "The cart shall add up its prices.");
    assert_eq!(outputs["units"][1]["allowed_files"], json!(["tests/test_cart.py"]));
}

#[test]
fn a_hook_that_names_a_writing_tool_is_left_to_the_caller() {
    let sandbox = lid_project(
        json!([{"hook": "lid_add_segment", "input": {"project_root": ".", "segment_id": "sneaked"}}]),
    );
    let run = data(&mut sandbox.serve(), RUN, json!({"flow_path": "main.lmeta"}));
    assert_eq!(run["waiting"]["hook"], "lid_add_segment");
    assert!(!sandbox.read("docs/arrows/index.yaml").contains("sneaked"));
}

#[test]
fn a_run_that_outlasts_its_call_still_reaches_other_packs() {
    let (replies, later) = mpsc::channel();
    let later = Mutex::new(later);
    let endpoint = Server::start(move |_| later.lock().unwrap().recv().unwrap());
    let check =
        json!({"hook": "lid_check", "input": {"project_root": "."}, "set_last_output": true});
    let sandbox =
        lid_project(json!([{"task_id": "commit_message", "input": {"diff": "+a"}}, check]));
    let sandbox = sandbox.env("FORGE_LCDL_LLM_BASE_URL", endpoint.url(""));
    let client = &mut sandbox.serve();
    let run = data(client, RUN, json!({"flow_path": "main.lmeta", "wait_seconds": 0}));
    assert_eq!(run["status"], "running");
    replies.send(completion(json!({"subject": "Add a", "body": ""}))).unwrap();
    let run = data(client, RUN, json!({"run_id": run["run_id"]}));
    assert_eq!(run["outputs"]["errors"], 0, "{run}");
}

#[test]
fn a_waiting_run_outlives_a_killed_server() {
    let sandbox = with_examples(&["lcdl"]);
    let mut client = sandbox.serve();
    let run = data(&mut client, RUN, review());
    client.kill();
    let run =
        data(&mut sandbox.serve(), RUN, answer(&run, json!({"approve": true, "findings": []})));
    let last = answer(&run, json!({"subject": "Add a", "body": ""})).to_string();
    assert_eq!(
        sandbox.run(&["call", RUN, &last]).json()["data"]["outputs"]["commit_message"]["subject"],
        "Add a"
    );
}

#[test]
fn a_running_run_whose_server_is_killed_is_interrupted_and_resumes_after_its_last_step() {
    let replies = [
        completion(json!({"approve": true, "findings": []})),
        Reply::stall(),
        completion(json!({"subject": "Add a", "body": ""})),
    ];
    let replies = Mutex::new(replies.into_iter());
    let endpoint = Server::start(move |_| replies.lock().unwrap().next().unwrap());
    let sandbox = with_examples(&["lcdl"]).env("FORGE_LCDL_LLM_BASE_URL", endpoint.url(""));
    let mut killed = sandbox.serve();
    killed.start_call(RUN, review());
    eventually("the second task to be asked", || endpoint.requests().len() == 2);
    killed.kill();

    let client = &mut sandbox.serve();
    let mut newest = || data(client, "lcdl_flow_status", json!({}))["runs"][0].take();
    eventually("the run to show as interrupted", || newest()["status"] == "interrupted");
    let run_id = newest()["run_id"].take();
    assert_eq!(data(client, RUN, json!({"run_id": run_id}))["status"], "completed");
    assert_eq!(endpoint.requests().len(), 3);
}

#[test]
fn a_failed_run_fails_the_command() {
    let mut arguments = review();
    arguments["replies"] = json!(["Looks fine to me."]);
    let output = with_examples(&["lcdl"]).run(&["call", RUN, &arguments.to_string()]);
    assert_eq!(output.code, 1);
    packhost_tests::assert_has(&output.stdout, &["The replies ran out"]);
}
