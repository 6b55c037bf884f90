//! The legal-context library in the real host. Its rules are tested in its own crate.

use packhost_tests::{Client, Sandbox, Value, assert_has, json};

const REFERENCE: &str =
    "lcp:sha256:0x2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824";
const AMOUNTS: &str =
    r#""z":12345678901234567891,"2":[10.50,0.10],"1":1000000000000000000000,"__proto__":{}"#;
/// Structured content is parsed on its way out, so only the text block keeps these as they are.
const SPELLINGS: &str = r#""a":[-0,1e400,1E5],"b":1,"b":2"#;

fn sandbox() -> Sandbox {
    Sandbox::with_packs(&["legal-context"])
}

#[test]
fn a_seller_hashes_places_and_reads_back() {
    let mut client = sandbox().serve();
    let extension = &client.info["capabilities"]["extensions"]["com.integraledger/legal-context"];
    assert_eq!(*extension, json!({"specVersion": "1.0"}));
    assert_eq!(client.ok("lcp_compute_atrhash", json!({"terms": "hello"}))["reference"], REFERENCE);
    let placed = client.ok(
        "lcp_place_reference",
        json!({"protocol": "ap2", "reference": REFERENCE, "document": {}}),
    );
    let found = client
        .ok("lcp_extract_reference", json!({"protocol": "ap2", "document": placed["document"]}));
    assert_eq!(found["reference"], REFERENCE);
}

#[test]
fn digits_and_order_survive_from_the_request_line_to_the_response_line() {
    let sandbox = sandbox();
    let mut client = sandbox.serve();
    let members = format!("{AMOUNTS},{SPELLINGS}");
    let stringified = json!(format!("{{\n{members}\n}}")).to_string();
    for document in [format!("{{{members}}}"), stringified] {
        let arguments =
            format!(r#"{{"protocol":"a2a","reference":"{REFERENCE}","document":{document}}}"#);
        client.send_line(format!(
            r#"{{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{{"name":"lcp_place_reference","arguments":{arguments}}}}}"#
        ));
        let response = client.next_line();
        assert_has(&response, &[&format!(r#""document":{{{AMOUNTS},"a""#)]);
        let response: Value = serde_json::from_str(&response).unwrap();
        let text = response["result"]["content"][0]["text"].as_str().unwrap();
        assert_has(&text.split_whitespace().collect::<String>(), &[&members]);
        let printed = sandbox.run(&["call", "lcp_place_reference", &arguments]).ok();
        assert_has(&printed, &["12345678901234567891", "10.50", "-0,", "1e400", "1E5"]);
    }
}

#[test]
fn a_result_with_a_lone_surrogate_is_an_error_and_not_altered() {
    let mut client = sandbox().serve();
    client.send_line(format!(
        r#"{{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{{"name":"lcp_place_reference","arguments":{{"protocol":"a2a","reference":"{REFERENCE}","document":{{"a":"\ud83c"}}}}}}}}"#
    ));
    assert_has(client.finish_call(7).text(), &["cannot be sent", "hex escape"]);
}

#[test]
fn a_lone_surrogate_reaches_the_tool_and_is_refused() {
    let mut client = sandbox().serve();
    client.send_line(
        r#"{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"lcp_compute_atrhash","arguments":{"terms":"\ud83c"}}}"#,
    );
    assert_has(client.finish_call(7).text(), &["lone surrogate", "termsBase64"]);
}

#[test]
fn a_halt_or_an_invalid_file_fails_a_script() {
    let sandbox = sandbox();
    let halt =
        sandbox.run(&["call", "lcp_verify_before_pay", r#"{"protocol": "acp", "document": {}}"#]);
    assert_eq!(halt.code, 1);
    assert_has(&(halt.stdout + &halt.stderr), &["HALT", "acp/reference-absent"]);
    assert_eq!(sandbox.run(&["call", "lcp_lint_legal_context", r#"{"content": "{}"}"#]).code, 1);
}

#[test]
fn it_stands_in_for_the_server_that_it_replaces() {
    let sandbox = sandbox().env("LCP_MCP_REVERSE_DOMAIN", "example.tea");
    let mut client =
        Client::connect(sandbox.command(&["serve", "legal-context", "--name", "lcp-mcp"]));
    assert_eq!(client.info["serverInfo"]["name"], "lcp-mcp");
    let constraint = json!({"type": "example.tea.lcp_terms_hash", "value": REFERENCE.strip_prefix("lcp:sha256:")});
    let arguments = json!({"protocol": "mastercard-vi", "document": {"constraints": [constraint]}});
    assert_eq!(client.ok("lcp_extract_reference", arguments)["reference"], REFERENCE);
}

#[test]
fn connecting_points_out_the_entry_of_that_server() {
    for command in ["lcp-mcp", "npx -y @integraledger/lcp-mcp-server@0.10.0"] {
        let sandbox = sandbox();
        let words: Vec<_> = command.split(' ').collect();
        let old = json!({"command": words[0], "args": words[1..]});
        sandbox.write(".cursor/mcp.json", json!({"mcpServers": {"old": old}}).to_string());
        let printed = sandbox.run(&["connect", "cursor"]).ok();
        assert_has(&printed, &["legal-context replaces the entry `old`"]);
    }
}

#[test]
fn a_terms_file_is_hashed_with_its_bom_and_line_ends() {
    let (sandbox, terms) = (sandbox(), "\u{feff}The\u{301}\r\n");
    sandbox.write("terms.md", terms);
    let from_file = sandbox.run(&["call", "lcp_compute_atrhash", "--terms-file", "terms.md"]);
    assert_eq!(
        from_file.json(),
        sandbox.serve().ok("lcp_compute_atrhash", json!({"terms": terms}))
    );
}
