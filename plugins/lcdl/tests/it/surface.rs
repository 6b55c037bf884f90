//! What a client sees of the pack as a whole.

use packhost_plugin_api::Harness;
use serde_json::json;

use crate::support::*;

#[test]
fn the_default_tools_are_portable_and_within_their_budget() {
    let lcdl = lcdl();
    lcdl.assert_portable();
    let listed = lcdl.manifest().tools.iter().filter(|tool| tool.gate.is_none());
    let listed = listed.map(|tool| json!({"name": tool.name, "description": tool.description, "inputSchema": tool.input_schema}));
    let bytes = json!(Vec::from_iter(listed)).to_string().len();
    assert!(bytes <= 7500, "{bytes}");
    assert!(lcdl.manifest().instructions.len() <= 480);
}

#[test]
fn bad_arguments_come_in_the_envelope_and_name_the_nearest() {
    let error = lcdl().refusal("lcdl.create_contract", json!({"taskid": "x"}), "invalid_arguments");
    assert_has(&error["message"], "did you mean `task_id`");
}

#[test]
fn the_text_block_is_the_structured_content() {
    for arguments in [json!({}), json!({"task_id": "nothing"})] {
        let reply = lcdl().call("lcdl_create_contract", arguments);
        assert_eq!(reply.structured_json(), Some(reply.first_text()));
    }
}

#[test]
fn doctor_finds_each_wrong_setting() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "broken/v1/contract.json", "{}");
    let lcdl = Harness::with(lcdl::pack())
        .env("FORGE_LCDL_CONTRACT_DIRS", folder.path().to_str().unwrap())
        .env("FORGE_LCDL_MCP_FLOW_ALLOWLIST", folder.path().join("absent").to_str().unwrap())
        .env("FORGE_LCDL_TASK_PACKS", "generic,rga")
        .env("FORGE_FLEET_NODES", r#"{"a": "hunter2-token"}"#)
        .start();
    let faults: Vec<_> = lcdl.checks().into_iter().filter(|check| check.remedy.is_some()).collect();
    assert_eq!(faults.len(), 4, "{faults:?}");
    assert!(!format!("{faults:?}").contains("hunter2"));
}

#[test]
fn an_error_keeps_its_cause_and_next_step_but_not_a_huge_argument() {
    let (folder, huge) = (tempfile::tempdir().unwrap(), "é\u{1}".repeat(50_000));
    let lcdl = Harness::with(lcdl::pack()).project(folder.path()).start();
    let refuse = |arguments, code| {
        let error = lcdl.refusal("lcdl_build_context_pack", arguments, code);
        assert!(error.to_string().len() < 10_000);
        error
    };
    let error = refuse(json!({"task": "a", "repo_path": huge}), "io_error");
    assert_has(&error["message"], "Cannot open");
    assert_has(&error["message"], "Check the path");
    refuse(json!({"task": "a", "include": [format!("[{huge}")]}), "invalid_arguments");
}
