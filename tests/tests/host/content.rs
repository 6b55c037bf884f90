//! What pack API 1.1 adds, as clients and the command line see it.

use packhost_tests::{Client, Sandbox, Value, assert_has, json, library};

use crate::support::{drill_in_both_modes, files};

fn read(client: &mut Client, uri: &str) -> Value {
    client.request("resources/read", json!({"uri": uri}))
}

#[test]
fn blocks_arrive_in_order_in_the_kinds_that_the_revision_has() {
    drill_in_both_modes("", |sandbox| {
        for (revision, last) in [("2025-06-18", "resource_link"), ("2025-03-26", "text")] {
            let mut client = Client::spawn(sandbox.command(&["serve"]));
            client.initialize(revision);
            let blocks = client.call("drill_link", json!({})).0["content"].take();
            assert_eq!(
                blocks[1],
                json!({"type": "image", "data": "AQID", "mimeType": "image/png"})
            );
            assert_eq!(blocks[2]["type"], last);
            assert_has(&blocks[2].to_string(), &["drill://notes/a"]);
        }
        let plain = sandbox.run(&["call", "drill_link"]);
        assert_has(&plain.stderr, &["2 block(s)", "--json"]);
        assert_eq!(
            sandbox.run(&["call", "drill_link", "--json"]).json()["content"][1]["data"],
            "AQID"
        );
    });
}

#[test]
fn resources_and_prompts_are_listed_and_served() {
    drill_in_both_modes("", |sandbox| {
        let mut client = sandbox.serve();
        let mut list = |method: &str| client.request(method, json!({}))["result"].take();
        assert_eq!(list("resources/list")["resources"][0]["uri"], "drill://notes/secret");
        assert_eq!(
            list("resources/templates/list")["resourceTemplates"][0]["uriTemplate"],
            "drill://notes/{note}"
        );
        assert_eq!(list("prompts/list")["prompts"][0]["name"], "drill_plan");
        assert_eq!(
            read(&mut client, "drill://notes/secret")["result"]["contents"][0]["text"],
            "hidden"
        );
        assert_eq!(
            read(&mut client, "drill://notes/a%20b")["result"]["contents"][0]["text"],
            "a b"
        );
        assert_eq!(read(&mut client, "other://a")["error"]["code"], -32002);
        let prompt = client.request("prompts/get", json!({"name": "drill_plan"}));
        assert_eq!(prompt["result"]["messages"][0]["content"]["text"], "Plan it.");
        let mistyped = client.request("prompts/get", json!({"name": "drill_plam"}));
        assert_has(&mistyped["error"].to_string(), &["-32602", "`drill_plan`"]);
    });
}

#[test]
fn a_denied_resource_is_not_served_through_a_template() {
    let sandbox = Sandbox::with_config("[packs.drill]\ndeny = ['secret']");
    let refusal = read(&mut sandbox.serve(), "drill://notes/secret");
    assert_has(refusal["error"]["message"].as_str().unwrap(), &["`deny`"]);
    assert_has(
        &sandbox.run(&["list"]).ok(),
        &["resource drill://notes/secret  absent", "prompt drill_plan"],
    );
}

#[test]
fn text_results_have_no_json_beside_them() {
    let sandbox = Sandbox::with_packs(&["drill"]);
    assert!(sandbox.serve().tool_specs()[0]["outputSchema"].is_object());
    for args in
        [&["serve", "--results", "text"][..], &["serve", "drill", "--unlock", "--results=text"]]
    {
        let mut client = Client::connect(sandbox.command(args));
        assert!(client.tool_specs()[0]["outputSchema"].is_null());
        let result = client.call("drill_about", json!({})).0;
        assert_eq!(result, json!({"content": [{"type": "text", "text": "drill 71.100.0"}]}));
    }
}

#[test]
fn a_pipe_gets_json_unless_the_call_asks_for_text() {
    let sandbox = Sandbox::with_packs(&["drill"]);
    assert!(sandbox.run(&["call", "drill_about"]).json().is_object());
    assert_eq!(sandbox.run(&["call", "--results", "text", "drill_about"]).ok(), "drill 71.100.0\n");
    assert_eq!(sandbox.run(&["call", "drill_about", "--results", "text"]).ok(), "drill 71.100.0\n");
}

#[test]
fn a_tools_own_time_limit_applies_unless_the_operator_sets_one() {
    let sandbox = Sandbox::with_packs(&["drill"]);
    assert_has(&sandbox.serve().error("drill_hasty", files()), &["after 0.1 s"]);
    let sandbox = Sandbox::with_config("[packs.drill]\ntimeout_s = 0.3");
    assert_has(&sandbox.serve().error("drill_hasty", files()), &["after 0.3 s"]);
}

#[test]
fn a_result_over_the_cap_is_replaced_even_if_the_pack_knows_no_cap() {
    let sandbox = Sandbox::with_config("[packs.pinned]\nenv.PINNED = 1");
    let error = sandbox.serve().error("pinned_echo", json!({"a": "x".repeat(9 << 20)}));
    assert_has(&error, &["pinned_echo ran", "over the limit"]);
}

#[test]
fn a_prefix_reaches_instructions_and_errors() {
    let table =
        |name| format!("[packs.{name}]\npath = {:?}\nprefix = '{name}'\n", library("drill"));
    let sandbox = Sandbox::with_config(&(table("staging") + &table("prod")));
    let mut client = sandbox.serve();
    let instructions = client.info["instructions"].as_str().unwrap();
    assert_has(instructions, &["Start with staging_drill_about", "Start with prod_drill_about"]);
    assert_has(&client.error("staging_drill_large", json!({})), &["staging_drill_large"]);
    let unknown = client.request("tools/call", json!({"name": "drill_about"}))["error"].take();
    assert_has(&unknown.to_string(), &["`staging_drill_about` or `prod_drill_about`"]);
}

#[test]
fn cut_instructions_are_reported() {
    let twin =
        format!("[packs.probe]\n[packs.twin]\npath = {:?}\nprefix = 'twin'", library("probe"));
    let sandbox = Sandbox::with_config(&twin);
    for text in [sandbox.run(&["list"]).ok(), sandbox.run(&["doctor"]).ok(), sandbox.serve().log()]
    {
        assert_has(&text, &["the instructions of probe, twin are cut"]);
    }
}

#[cfg(unix)] // It runs `sh`.
#[test]
fn an_example_in_the_help_can_be_pasted_into_a_shell() {
    let sandbox = Sandbox::with_packs(&["drill"]);
    let help = sandbox.run(&["call", "drill_about", "--help"]).ok();
    let (_, example) = help.split_once("# Add a note\n").unwrap();
    let line = example.lines().next().unwrap().replacen("packhost", r#""$0""#, 1);
    let binary = packhost_tests::binary();
    let mut shell = sandbox.program("sh", &["-c", &line, binary.to_str().unwrap()]);
    assert_eq!(packhost_tests::Output::of(&mut shell).json()["note"], "it's");
}

#[test]
fn the_json_flag_can_be_a_value() {
    let sandbox = Sandbox::with_packs(&["drill"]);
    assert_eq!(sandbox.run(&["call", "drill_about", "--note", "--json"]).json()["note"], "--json");
}
