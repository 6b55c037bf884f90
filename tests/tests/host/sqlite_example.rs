//! The SQLite example, through the real host: each ability of the pack API on one pack.

use packhost_tests::{Client, Sandbox, assert_has, json};

#[test]
fn a_user_fills_a_database_and_a_model_explores_it() {
    let sandbox = Sandbox::with_config(
        "[packs.sqlite]\nisolate = true\nconfig = { database = 'project/shop.db', allow_writes = true }",
    );
    sandbox.write("shop.db", "");
    let mut client = Client::spawn(sandbox.command(&["serve"]));
    client.initialize_with("2025-11-25", json!({"elicitation": {}}));
    let mut write = |sql: &str, action: &str| {
        let id = client.start_call("sqlite_write", json!({"sql": sql}));
        let question = client.expect("elicitation/create");
        assert_has(question["params"]["message"].as_str().unwrap(), &[sql]);
        client.respond(&question, json!({"action": action}));
        !client.finish_call(id).is_error()
    };
    assert!(write("CREATE TABLE photos AS SELECT x'89504E470D0A1A0A' AS png", "accept"));
    assert!(!write("DELETE FROM photos", "decline"));

    let id =
        client.send("tools/call", json!({"name": "sqlite_tables", "_meta": {"progressToken": 1}}));
    assert_eq!(client.expect("notifications/progress")["params"]["message"], "counted photos");
    let tables = client.finish_call(id);
    assert_eq!(tables.value(), json!({"photos": 1}));
    let schema = client.request("resources/read", json!({"uri": tables.0["content"][1]["uri"]}));
    assert_has(schema["result"]["contents"][0]["text"].as_str().unwrap(), &["CREATE TABLE photos"]);
    let image = client.call("sqlite_image", json!({"sql": "SELECT png FROM photos"})).0;
    assert_eq!(
        image["content"][1],
        json!({"type": "image", "data": "iVBORw0KGgo=", "mimeType": "image/png"})
    );

    // The endless query holds a read lock, so the write commits only once it has really stopped.
    let endless = "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM photos, n";
    let id = client.start_call("sqlite_query", json!({"sql": endless}));
    assert_eq!(
        client.ok("sqlite_query", json!({"sql": "SELECT ?", "params": [2]}))["rows"],
        json!([[2]])
    );
    client.notify("notifications/cancelled", json!({"requestId": id}));
    let id = client.start_call("sqlite_write", json!({"sql": "DELETE FROM photos"}));
    let question = client.expect("elicitation/create");
    client.respond(&question, json!({"action": "accept"}));
    assert_has(client.finish_call(id).text(), &["1 changed row"]);
}
