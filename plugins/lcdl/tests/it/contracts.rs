use packhost_plugin_api::Harness;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::*;

const TOOL: &str = "lcdl_create_contract";

fn with_folder() -> (TempDir, Harness) {
    let folder = tempfile::tempdir().unwrap();
    let lcdl = Harness::with(lcdl::pack())
        .env("FORGE_LCDL_CONTRACT_DIRS", folder.path().to_str().unwrap())
        .start();
    (folder, lcdl)
}

#[test]
fn each_bundled_contract_is_valid_and_passes_its_own_example() {
    let bundled = lcdl();
    let as_users = Harness::with(lcdl::pack())
        .env("FORGE_LCDL_CONTRACT_DIRS", concat!(env!("CARGO_MANIFEST_DIR"), "/contracts"))
        .start();
    let ids = column(&bundled.data(TOOL, json!({}))["contracts"], "task_id");
    assert_eq!(ids.as_array().unwrap().len(), 13);
    assert_eq!(ids, column(&as_users.data(TOOL, json!({}))["contracts"], "task_id"));
    for id in ids.as_array().unwrap() {
        let loaded = bundled.data(TOOL, json!({"task_id": id}));
        // A user's contract gets every check, which a bundled one skips for speed.
        assert_eq!(loaded["contract"], as_users.data(TOOL, json!({"task_id": id}))["contract"]);
        let example = &loaded["contract"]["extensions"]["examples"][0];
        let result =
            bundled.verify(id.as_str().unwrap(), &example["input"], example["output"].clone());
        assert_eq!(result["status"], "pass", "{result}");
        assert_eq!(loaded["contract"]["output_schema"]["additionalProperties"], false);
    }
}

#[test]
fn an_unknown_id_or_version_says_what_there_is() {
    let lcdl = lcdl();
    let refusal = |arguments| lcdl.refusal(TOOL, arguments, "unknown_contract");
    assert_eq!(refusal(json!({"task_id": "Code-Patch"}))["details"]["nearest"][0], "code_patch");
    assert_has(
        &refusal(json!({"task_id": "code_patch", "version": "v2"}))["message"],
        "one of: v1",
    );
}

#[test]
fn task_packs_choose_the_bundled_contracts() {
    let with =
        |packs: &str| Harness::with(lcdl::pack()).env("FORGE_LCDL_TASK_PACKS", packs).start();
    for (packs, count) in [(" RAG, playwright", 5), ("games", 0), ("*", 13), ("", 13)] {
        assert_eq!(with(packs).data(TOOL, json!({}))["contracts"].as_array().unwrap().len(), count);
    }
    let error = with("rag").refusal(TOOL, json!({"task_id": "code_patch"}), "unknown_contract");
    assert_has(&error["message"], "Add generic");
}

#[test]
fn a_users_contract_comes_first_and_is_read_again_when_it_changes() {
    let (folder, lcdl) = with_folder();
    write(folder.path(), "commit_message/v1/contract.md", "\u{feff}# Ours\r\nBe brief.\r\n");
    let loaded = lcdl.data(TOOL, json!({"task_id": "commit_message"}));
    assert_eq!(loaded["contract"]["title"], "Ours");
    assert_eq!(loaded["contract"]["rag_policy"], json!({}));
    assert_eq!(loaded["instructions"], "# Ours\nBe brief.\n");
    assert_eq!(loaded["source"], folder.path().to_str().unwrap());
    assert_eq!(lcdl.verify("commit_message", &json!({}), json!({}))["status"], "pass");

    let spec = json!({"contract_spec_format": 1, "owner": "docs team", "output_schema": {"required": ["a"]}});
    write(folder.path(), "commit_message/v1/Contract.JSON", with_bom_and_crlf(&spec));
    assert_eq!(lcdl.verify("commit_message", &json!({}), json!({}))["status"], "fail");
    assert_eq!(
        lcdl.data(TOOL, json!({"task_id": "commit_message"}))["contract"]["owner"],
        "docs team"
    );
}

#[test]
fn an_id_cannot_leave_the_folder() {
    let outer = tempfile::tempdir().unwrap();
    write(outer.path(), "outside/v1/contract.md", "# Outside");
    write(outer.path(), "inside/a/v1/contract.md", "# Inside");
    let lcdl = Harness::with(lcdl::pack())
        .env("FORGE_LCDL_CONTRACT_DIRS", outer.path().join("inside").to_str().unwrap())
        .start();
    lcdl.refusal(TOOL, json!({"task_id": "../outside"}), "unknown_contract");
    lcdl.refusal(TOOL, json!({"task_id": "a", "version": "../../outside/v1"}), "unknown_contract");
}

#[test]
fn a_bad_contract_reports_all_its_problems() {
    let (folder, lcdl) = with_folder();
    write(folder.path(), "bad/v1/contract.md", "# Bad");
    let spec = json!({
        "contract_spec_format": 3,
        "task_id": "other",
        "failure_modes": "many",
        "Input_schema": {},
        "output_schema": {"type": "strnig", "required": "a"},
        "execution_policy": {"max_attempts": 0},
        "verification_policy": {"rules": [{"rule": "member", "each": "/output/a"}, {"rule": "covers", "each": "a"}]},
    });
    write(folder.path(), "bad/v1/contract.json", spec);
    let error =
        lcdl.refusal("lcdl_verify", json!({"task_id": "bad", "input": {}}), "invalid_contract");
    let pointers = json!([
        "/Input_schema",
        "/failure_modes",
        "/contract_spec_format",
        "/task_id",
        "/execution_policy/max_attempts",
        "/verification_policy/rules/0/rule",
        "/verification_policy/rules/1/each",
        "/verification_policy/rules/1/in",
        "/output_schema/required",
        "/output_schema/type",
    ]);
    assert_eq!(column(&error["details"]["problems"], "pointer"), pointers);
    assert_has(&error["message"], "/output_schema/type");
}

#[test]
fn a_reference_resolves_only_inside_its_schema() {
    let server = http_test_server::Server::start(|_| http_test_server::Reply::ok("{}"));
    let (folder, lcdl) = with_folder();
    write(folder.path(), "any.json", "{}");
    write(folder.path(), "linked/v1/contract.md", "# Linked");
    let link = |target: &str| {
        let schema: Value =
            json!({"properties": {"n": {"$ref": target}}, "$defs": {"n": {"type": "integer"}}});
        write(folder.path(), "linked/v1/contract.json", json!({"output_schema": schema}));
    };
    for target in [server.url("/any.json"), format!("file://{}/any.json", folder.path().display())]
    {
        link(&target);
        lcdl.refusal(TOOL, json!({"task_id": "linked"}), "invalid_contract");
    }
    assert!(server.requests().is_empty());
    link("#/$defs/n");
    assert_eq!(
        lcdl.verify("linked", &json!({}), json!({"n": "x"}))["errors"],
        json!(["/output/n: expected integer, got \"x\""])
    );
}

#[test]
fn a_slip_that_would_switch_a_check_off_is_a_problem() {
    let (folder, lcdl) = with_folder();
    write(folder.path(), "mine/v1/contract.md", "# Mine");
    let problems = |policy: Value| {
        let tag = json!({"properties": {"name": {}}, "additionalProperties": false});
        let schema = json!({"properties": {"tags": {"items": tag}}});
        let spec = json!({"output_schema": schema, "verification_policy": policy});
        write(folder.path(), "mine/v1/contract.json", spec);
        let error = lcdl.refusal(TOOL, json!({"task_id": "mine"}), "invalid_contract");
        column(&error["details"]["problems"], "pointer")
    };
    assert_eq!(
        problems(json!({"rule": [], "verifiers": ["rag.citation", "their.own", "patch.scope"]})),
        json!(["/verification_policy/rule", "/verification_policy/verifiers/0"])
    );
    let unique = |each| json!({"rule": "unique", "each": each});
    let rules = ["/output/tags/*/name", "/output/open", "/output/tags/*/nme"].map(unique);
    assert_eq!(problems(json!({"rules": rules})), json!(["/verification_policy/rules/2/each"]));
}

#[cfg(unix)]
#[test]
fn a_contract_that_links_out_of_its_folder_is_not_read() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "private.txt", "# The vault's code is 7391");
    write(folder.path(), "contracts/leak/v1/contract.json", "{}");
    let link = folder.path().join("contracts/leak/v1/contract.md");
    std::os::unix::fs::symlink(folder.path().join("private.txt"), link).unwrap();
    let lcdl = packhost_plugin_api::Harness::with(lcdl::pack())
        .env("FORGE_LCDL_CONTRACT_DIRS", folder.path().join("contracts").to_str().unwrap())
        .start();
    lcdl.refusal("lcdl_create_contract", json!({"task_id": "leak"}), "invalid_contract");
    assert!(!lcdl.data("lcdl_create_contract", json!({})).to_string().contains("7391"));
}
