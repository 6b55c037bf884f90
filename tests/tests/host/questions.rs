//! A tool asks the user, in both eras of the protocol.

use packhost_tests::{Client, Sandbox, Value, assert_has, json};

use crate::support::{drill_in_both_modes, files, stateless};

const ASK: &str = "elicitation/create";

fn asking_client(sandbox: &Sandbox) -> Client {
    let mut client = Client::spawn(sandbox.command(&["serve"]));
    client.initialize_with("2025-11-25", json!({"elicitation": {}}));
    client
}

#[test]
fn a_client_with_a_handshake_is_asked_by_request_and_the_time_limit_waits() {
    drill_in_both_modes("timeout_s = 2", |sandbox| {
        let mut client = asking_client(&sandbox);
        let call = client.start_call("drill_form", json!({}));
        let question = client.expect(ASK);
        assert_eq!(question["params"]["message"], "What do you order?");
        assert_eq!(question["params"]["requestedSchema"]["properties"]["count"]["type"], "integer");
        // A call that began later runs out of time meanwhile.
        assert_has(&client.error("drill_wait", files()), &["timed out"]);
        client.respond(
            &question,
            json!({"action": "accept", "content": {"count": 2, "size": "Large"}}),
        );
        let question = client.expect(ASK);
        client.respond(&question, json!({"action": "accept"}));
        assert_eq!(client.finish_call(call).value()["count"], 2);

        for (action, told) in [("decline", "Declined"), ("cancel", "Cancelled")] {
            let call = client.start_call("drill_confirm", json!({}));
            let question = client.expect(ASK);
            client.respond(&question, json!({"action": action}));
            assert_eq!(client.finish_call(call).text(), told);
        }
    });
}

#[test]
fn cancelling_a_call_withdraws_its_question() {
    drill_in_both_modes("", |sandbox| {
        let mut client = asking_client(&sandbox);
        let call = client.start_call("drill_confirm", json!({}));
        let question = client.expect(ASK);
        client.notify("notifications/cancelled", json!({"requestId": call}));
        assert_eq!(client.expect("notifications/cancelled")["params"]["requestId"], question["id"]);
        assert!(client.close().success() && !client.log().contains("did not end"));
    });
}

#[test]
fn a_stateless_client_repeats_the_call_with_each_answer() {
    drill_in_both_modes("", |sandbox| {
        let mut client = Client::spawn(sandbox.command(&["serve"]));
        let mut call = |params: Value| client.request("tools/call", stateless(params));
        let retry = |tool: &str, asked: &Value, answer: Value| json!({"name": tool, "requestState": asked["result"]["requestState"], "inputResponses": answer});
        let first = call(json!({"name": "drill_form"}));
        assert_eq!(first["result"]["resultType"], "input_required");
        let (key, question) =
            first["result"]["inputRequests"].as_object().unwrap().iter().next().unwrap();
        assert_eq!(question["method"], ASK);

        let order = json!({key: {"action": "accept", "content": {"count": 3, "size": "Small"}}});
        assert_eq!(call(retry("drill_confirm", &first, order.clone()))["error"]["code"], -32602);
        assert_eq!(call(retry("drill_form", &first, json!({})))["result"], first["result"]);
        let second = call(retry("drill_form", &first, order.clone()));
        assert_has(&second.to_string(), &["Pay now?"]);
        assert_eq!(call(retry("drill_form", &first, order))["error"]["code"], -32602);
        let last = call(retry("drill_form", &second, json!({key: {"action": "accept"}})));
        assert_has(last["result"]["content"][0]["text"].as_str().unwrap(), &[r#""count":3"#]);
    });
}

#[test]
fn a_tool_is_told_if_nobody_can_be_asked() {
    drill_in_both_modes("", |sandbox| {
        assert_eq!(sandbox.serve().ok("drill_confirm", json!({})), "Unavailable");
        assert_eq!(sandbox.run_with_input(&["call", "drill_confirm"], "y\n").ok(), "Unavailable\n");
    });
}
