//! One change to a small crate, from the task in words to the proof. The crate's tests really run.

use std::process::Command;

use packhost_tests::{Sandbox, Value, assert_has, json};

use crate::data;

const TASK: &str = "Double the retry delay after each attempt. Do not touch Cargo.toml.";
const FILES: [(&str, &str); 7] = [
    (
        "Cargo.toml",
        "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[workspace]\n",
    ),
    ("README.md", "# Shop\n\nA client for the shop's API.\n"),
    (".env", "RETRY_TOKEN=hunter2\n"),
    ("src/lib.rs", "pub mod cart;\npub mod retry;\n"),
    ("src/cart.rs", "pub fn total(prices: &[u32]) -> u32 {\n    prices.iter().sum()\n}\n"),
    (
        "src/retry.rs",
        "/// The delay before a retry.\npub fn delay_ms(attempt: u32) -> u32 {\n    250\n}\n",
    ),
    (
        "tests/retry.rs",
        "#[test]\nfn grows() {\n    assert_eq!(shop::retry::delay_ms(3), 2000);\n}\n",
    ),
];

fn edit(path: &str, search: &str, replace: &str) -> Value {
    json!({"edits": [{"path": path, "search": search, "replace": replace}], "summary": "Doubled it."})
}

/// Does the caller's part: applies a verified patch to the original file, and runs the unit's command.
fn apply_and_test(sandbox: &Sandbox, unit: &Value, original: &str, patch: &Value) -> Value {
    let [path, search, replace] =
        ["path", "search", "replace"].map(|key| patch["edits"][0][key].as_str().unwrap());
    sandbox.write(path, original.replacen(search, replace, 1));
    let argv: Vec<String> =
        serde_json::from_value(unit["verification_commands"][0].clone()).unwrap();
    let mut command = Command::new(&argv[0]);
    command
        .args(&argv[1..])
        .current_dir(sandbox.project())
        .env("CARGO_TARGET_DIR", sandbox.root().join("target"));
    let output = command.env("CARGO_NET_OFFLINE", "true").output().unwrap();
    json!({
        "status": if output.status.success() { "pass" } else { "fail" },
        "verifier_id": argv.join(" "),
        "evidence": {"stdout": String::from_utf8_lossy(&output.stdout), "stderr": String::from_utf8_lossy(&output.stderr)},
    })
}

#[test]
fn a_task_goes_from_context_to_proof() {
    let sandbox = Sandbox::with_packs(&["lcdl"]);
    FILES.iter().for_each(|(path, text)| drop(sandbox.write(path, text)));
    let client = &mut sandbox.serve();

    // Each answer is passed on whole, envelope and all.
    let pack = client.ok("lcdl_build_context_pack", json!({"task": TASK, "repo_path": "."}));
    let mut items = pack["data"]["items"].as_array().unwrap().iter();
    let original =
        items.find(|item| item["path"] == "src/retry.rs").unwrap()["content"].as_str().unwrap();
    assert!(!pack.to_string().contains("hunter2"));
    let plan = client.ok("lcdl_decompose", json!({"task_description": TASK, "context_pack": pack}));
    assert_eq!(
        data(client, "lcdl_graph_status", json!({"decision_pack": plan}))["ready"],
        json!(["p1"])
    );

    let unit = &plan["data"]["units"][0];

    let input = json!({"unit": unit, "files": {"src/retry.rs": original}});
    let verify = |patch: &Value| json!({"task_id": "code_patch", "input": input, "output": patch});
    let report = |evidence: &[Value]| json!({"task": TASK, "units": plan, "results": [{"patch_id": "p1", "ok": true, "verification_results": evidence}]});

    // The first patch strays outside its unit.
    let stray = edit("Cargo.toml", "0.1.0", "0.2.0");
    let mut evidence = vec![client.ok("lcdl.verify", verify(&stray))];
    let reduced = data(client, "lcdl_reduce_failure", json!({"verification_result": evidence[0]}));
    assert_eq!(reduced["repair"]["action"], "narrow_patch");
    assert_has(
        reduced["repair"]["prompt_suffix"].as_str().unwrap(),
        &["Cargo.toml", "src/retry.rs"],
    );

    // The next two are in scope, but one does not compile and one fails the test.
    for (body, kind, path) in [
        ("250 << tries", "compile_error", "src/retry.rs"),
        ("250 * attempt", "test_failed", "tests/retry.rs"),
    ] {
        let patch = edit("src/retry.rs", "250", body);
        let tested = apply_and_test(&sandbox, unit, original, &patch);
        evidence.extend([client.ok("lcdl_verify", verify(&patch)), tested.clone()]);
        let failure =
            &data(client, "lcdl_reduce_failure", json!({"verification_result": tested}))["failure"];
        assert_eq!(
            (&failure["kind"], &failure["locations"][0]),
            (&json!(kind), &json!({"path": path, "line": 3}))
        );
    }
    assert_eq!(data(client, "lcdl_final_report", report(&evidence))["status"], "failed");
    let exit_code = |tool, arguments: Value| {
        sandbox.run_with_input(&["call", tool, "-"], arguments.to_string()).code
    };
    assert_eq!(
        [
            exit_code("lcdl_verify", verify(&stray)),
            exit_code("lcdl_final_report", report(&evidence))
        ],
        [1, 1]
    );

    let right = edit("src/retry.rs", "250", "250 << attempt");
    evidence.extend([
        client.ok("lcdl_verify", verify(&right)),
        apply_and_test(&sandbox, unit, original, &right),
    ]);
    let proof = data(client, "lcdl_final_report", report(&evidence));
    assert_eq!(
        (&proof["status"], &proof["changed_files"]),
        (&json!("proven"), &json!(["src/retry.rs"]))
    );
    assert_eq!(
        [
            exit_code("lcdl_verify", verify(&right)),
            exit_code("lcdl_final_report", report(&evidence))
        ],
        [0, 0]
    );
}
