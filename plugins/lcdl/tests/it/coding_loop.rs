//! The loop as an agent runs it: by ids, with files and logs on disk.

use std::fs;
use std::time::{Duration, SystemTime};

use packhost_plugin_api::{Harness, Reply};
use serde_json::{Value, json};

use crate::repo::Repo;
use crate::support::*;

const CART: &str = "shop/cart.py";
const FIXED: &str = "def total(items):\n    return round(sum(item.price for item in items))\n";
const COMMAND: &str = "python -m pytest tests/test_cart.py";

/// A repository with a plan of one unit.
struct Job {
    repo: Repo,
    unit: Value,
}

impl Job {
    fn new() -> Self {
        Self::planned(
            Repo::shop(),
            json!({"task_description": "The cart's total has too many digits"}),
        )
    }

    fn planned(repo: Repo, arguments: Value) -> Self {
        let unit = repo.harness.data("lcdl_decompose", arguments)["units"][0]["id"].take();
        Self { repo, unit }
    }

    fn verify(&self, output: Value) -> Value {
        self.repo.harness.verify("code_patch", &json!({"unit": self.unit}), output)
    }

    fn verify_tree(&self) -> Value {
        self.verify(Value::Null)
    }

    /// The evidence of a run that ends now.
    fn ran(&self, command: &str, log: &str) -> Value {
        self.repo.write("run.log", log);
        json!({"evidence": {"command": command, "exit_code": 0, "log_path": "run.log"}})
    }

    fn report(&self, evidence: Value) -> Value {
        let results = json!([{"patch_id": self.unit, "verification_results": evidence}]);
        self.repo.harness.data("lcdl_final_report", json!({"results": results}))
    }

    fn status(&self, evidence: Value) -> Value {
        self.report(evidence)["units"][0]["status"].take()
    }

    fn status_after_passing(&self) -> Value {
        self.status(json!([self.ran(COMMAND, "1 passed")]))
    }
}

#[test]
fn each_result_is_passed_on_by_its_id() {
    let repo = Repo::shop();
    let task = "The cart's total has too many digits";
    let pack = repo.pack(task)["id"].take();
    let plan = repo
        .harness
        .data("lcdl_decompose", json!({"task_description": task, "context_pack": pack}));
    let graph = repo.harness.data("lcdl_graph_status", json!({"decision_pack": plan["id"]}));
    assert_eq!(graph["ready"], json!(["p1"]));
    let job = Job { repo, unit: plan["units"][0]["id"].clone() };

    let missed = job.verify(patch(&[[CART, "return sum(prices)", "return 0"]]))["id"].take();
    let reduced = job.repo.harness.reduce(missed.clone());
    assert_has(&reduced["repair"]["prompt_suffix"], "lines are 2-2:\n    return sum(item.price");
    let again = json!({"verification_result": missed, "previous_signatures": [reduced["id"]]});
    assert_eq!(job.repo.harness.data("lcdl_reduce_failure", again)["should_retry"], false);

    job.repo.write(CART, FIXED);
    let verified = job.verify_tree();
    assert_eq!(
        (&verified["status"], &verified["verifier_id"]),
        (&json!("pass"), &json!("patch.scope"))
    );
    assert_eq!(verified["evidence"]["patch"]["lines_changed"], 2);
    let evidence = json!([missed, verified["id"], job.ran(COMMAND, "1 passed")]);
    for units in [&plan["id"], &json!([job.unit]), &plan] {
        let results = json!([{"patch_id": "p1", "verification_results": evidence}]);
        let report =
            job.repo.harness.data("lcdl_final_report", json!({"units": units, "results": results}));
        assert_eq!(
            (&report["status"], &report["changed_files"]),
            (&json!("proven"), &json!([CART]))
        );
    }
}

#[test]
fn an_id_holds_in_its_own_session_and_a_plan_outlasts_other_results() {
    let job = Job::new();
    let arguments = json!({"task_id": "code_patch", "input": {"unit": job.unit}});
    let stranger = job.repo.harness.new_session();
    assert_has(&stranger.refusal("lcdl_verify", arguments, "unknown_id")["message"], "session");

    let failed =
        || job.repo.harness.verify("llm_boolean_gate", &gate_input(), json!({}))["id"].take();
    let ids: Vec<_> = (0..201).map(|_| failed()).collect();
    job.repo.harness.refusal(
        "lcdl_reduce_failure",
        json!({"verification_result": ids[0]}),
        "unknown_id",
    );
    assert_eq!(job.repo.harness.reduce(ids[200].clone())["should_retry"], true);
    assert_has(&job.verify_tree()["errors"][0], "has changed since the plan");
}

#[test]
fn a_search_is_checked_against_the_whole_file_on_disk() {
    let repo = Repo::shop();
    repo.write(CART, "def total():\n    return 0\n\ndef tax():\n    return 0\n");
    let input =
        json!({"unit": {"allowed_files": [CART]}, "files": {CART: "def total():\n    return 0\n"}});
    let result =
        repo.harness.verify("code_patch", &input, patch(&[[CART, "return 0", "return 1"]]));
    assert_has(&result["errors"][0], "more than once in shop/cart.py, first at lines 2 and 5");
}

#[test]
fn an_edit_can_neither_find_out_nor_overwrite_a_secret() {
    let (repo, token) = (Repo::shop(), format!("ghp_{}", "Zq7Lm2Xw9Rt4".repeat(3)));
    repo.write(CART, format!("TOKEN = '{token}'\nWAIT = 1\n"));
    let input = json!({"unit": {"allowed_files": [CART]}});
    let verify = |search, replace| {
        repo.harness.verify("code_patch", &input, patch(&[[CART, search, replace]]))
    };
    for guess in ["TOKEN = 'ghp_Z", "TOKEN = 'ghp_A"] {
        let result = verify(guess, "TOKEN = '");
        assert_has(&result["errors"][0], "does not occur");
        assert!(!result.to_string().contains(&token));
    }
    assert_eq!(
        verify("WAIT = 1", repo_files::PLACEHOLDER)["evidence"]["violations"][0]["rule"],
        "no_placeholder"
    );
}

#[test]
fn a_secret_stays_withheld_after_an_edit_has_renamed_its_key() {
    let repo = Repo::shop();
    repo.write("a.yaml", "- name: DB_PASSWORD\n  value: swordfish\n");
    let edits = [["a.yaml", "DB_PASSWORD", "DB_LOGIN"], ["a.yaml", "value: other", "value: 1"]];
    let input = json!({"unit": {"allowed_files": ["a.yaml"]}});
    let result = repo.harness.verify("code_patch", &input, patch(&edits));
    assert_has(&result["errors"][0], "does not occur");
    assert!(!result.to_string().contains("swordfish"), "{result}");
}

#[test]
fn an_edit_that_removes_a_password_is_told_how_it_can_be_verified() {
    let repo = Repo::shop();
    repo.write("a.yaml", "password: swordfish\n");
    let input = json!({"unit": {"allowed_files": ["a.yaml"]}});
    let edits = patch(&[["a.yaml", "password: swordfish", "password: ${DB}"]]);
    let error = &repo.harness.verify("code_patch", &input, edits)["errors"][0];
    assert_has(error, "outside the lines that may hold a secret");
    assert_has(error, "verify with no output");
}

#[test]
fn a_guess_that_an_edit_writes_down_is_not_compared_with_a_secret() {
    let repo = Repo::shop();
    repo.write("a.yaml", "first: 1\npassword: |\n  swordfish\nlast: 2\n");
    let input = json!({"unit": {"allowed_files": ["a.yaml"]}});
    for guess in ["rdf", "rdx", "swordfish"] {
        let edits = [["a.yaml", "first", guess], ["a.yaml", guess, "a"], ["a.yaml", "last", "b"]];
        assert_eq!(repo.harness.verify("code_patch", &input, patch(&edits))["status"], "pass");
    }
}

#[test]
fn a_patch_to_given_texts_is_not_proven_until_it_is_applied() {
    let job = Job::new();
    let old = fs::read_to_string(job.repo.root.path().join(CART)).unwrap();
    let input = json!({"unit": job.unit, "files": {CART: old}});
    let verified = job.repo.harness.verify("code_patch", &input, patch(&[[CART, &old, FIXED]]));
    let evidence = json!([verified["id"], {"evidence": {"command": COMMAND, "exit_code": 0}}]);
    let report = job.report(evidence.clone());
    assert_eq!(report["units"][0]["status"], "unverified", "{report}");
    assert_has(&report["next_steps"], "Apply the patch");
    job.repo.write(CART, FIXED);
    assert_eq!(job.status(evidence), "proven");
}

#[test]
fn a_reports_escapes_hide_no_secret() {
    let repo = Repo::shop();
    let failure = r#"<failure message="refused password=&quot;swordfish&quot;"/>"#;
    repo.write("a.xml", format!("<testsuite><testcase name='a'>{failure}</testcase></testsuite>"));
    let arguments = json!({"verification_result": {"evidence": {"log_path": "a.xml"}}});
    let reduced = repo.harness.data("lcdl_reduce_failure", arguments).to_string();
    assert!(reduced.contains("refused") && !reduced.contains("swordfish"), "{reduced}");
}

#[test]
fn broken_syntax_fails_with_its_line_in_edits_and_on_disk() {
    let job = Job::new();
    let proposed = job.verify(patch(&[[CART, "in items)", "in items"]]));
    job.repo.write(CART, "import os\n\ndef total(items = = :\n    return 1\n");
    let on_disk = job.verify_tree();
    for result in [&proposed, &on_disk] {
        assert_eq!(
            (&result["status"], &result["verifier_id"]),
            (&json!("fail"), &json!("patch.syntax"))
        );
    }
    let failure = &job.repo.harness.reduce(on_disk)["failure"];
    assert_eq!(
        (&failure["kind"], &failure["locations"]),
        (&json!("compile_error"), &json!([{"path": CART, "line": 3}]))
    );
    assert_eq!(job.status_after_passing(), "failed");
}

#[test]
fn two_small_changes_far_apart_count_as_small() {
    let middle = "x = 1\n".repeat(300);
    let [before, after] = [1, 2].map(|n| format!("a = {n}\n{middle}b = {n}\n"));
    let input = json!({"unit": {"allowed_files": ["a.py"]}, "files": {"a.py": before}});
    let result = lcdl().verify("code_patch", &input, patch(&[["a.py", &before, &after]]));
    assert_eq!(result["evidence"]["patch"]["lines_changed"], 4);
}

#[test]
fn a_guessed_plan_only_warns_of_other_code_and_asks_for_its_tests() {
    let job = Job::new();
    job.repo.write("tests/test_cart.py", "def test_rounds():\n    pass\n");
    job.repo.write("tests/test_digits.py", "def test_digits():\n    pass\n");
    assert_eq!(job.verify_tree()["status"], "pass");
    job.repo.write("shop/retry.py", "WAIT = 2\n");
    assert_has(&job.verify_tree()["warnings"][0], "shop/retry.py");
    let report = job.report(json!([job.ran(COMMAND, "1 passed")]));
    assert_has(&report["next_steps"][0], "pytest tests/test_retry.py tests/test_digits.py");
    assert_eq!(job.status(json!([job.ran("pytest", "3 passed")])), "proven");

    job.repo.write("tests/conftest.py", "");
    assert_eq!(
        job.verify_tree()["evidence"]["patch"]["commands"],
        json!([["python", "-m", "pytest"]])
    );

    job.repo.write("pyproject.toml", "");
    assert_eq!(job.verify_tree()["status"], "fail");
    assert_eq!(job.status(json!([job.ran("pytest", "3 passed")])), "out_of_scope");
}

#[test]
fn the_users_own_limits_are_strict_whatever_the_caller_reports() {
    for limit in [json!({"only": [CART]}), json!({"forbidden": ["client.py"]})] {
        let mut arguments = limit;
        arguments["task_description"] = "Round the total".into();
        let job = Job::planned(Repo::shop(), arguments);
        job.repo.write(CART, FIXED);
        let verified = job.verify_tree()["id"].take();
        fs::remove_file(job.repo.root.path().join("shop/client.py")).unwrap();
        assert_eq!(job.status(json!([verified, job.ran(COMMAND, "1 passed")])), "out_of_scope");
    }
}

#[test]
fn what_is_the_same_as_at_planning_is_no_change() {
    let job = Job::new();
    let manifest = job.repo.root.path().join("pyproject.toml");
    job.repo.write("pyproject.toml", fs::read_to_string(manifest).unwrap().replace('\n', "\r\n"));
    job.repo.write("junit.xml", "<testsuite/>");
    assert_eq!(job.status_after_passing(), "unverified");
    job.repo.write(CART, FIXED);
    assert_eq!(job.status_after_passing(), "proven");
}

#[test]
fn a_result_from_before_the_last_change_proves_nothing() {
    let job = Job::new();
    job.repo.write(CART, FIXED);
    let (verified, logged) = (job.verify_tree()["id"].take(), job.ran(COMMAND, "1 passed"));
    let told = json!({"evidence": {"command": COMMAND, "exit_code": 0}});
    assert_eq!(
        [job.status(json!([logged, verified])), job.status(json!([told]))],
        ["proven", "proven"]
    );

    let log = fs::File::options().write(true).open(job.repo.root.path().join("run.log")).unwrap();
    log.set_modified(SystemTime::now() - Duration::from_secs(5)).unwrap();
    job.repo.write(CART, FIXED.replace("round", "int"));
    for evidence in [json!([verified, logged]), json!([verified, told]), json!([told])] {
        assert_eq!(job.status(evidence), "unverified");
    }
}

#[test]
fn a_patch_that_was_never_applied_is_not_proven_by_a_log() {
    let job = Job::new();
    let verified = job.verify(patch(&[[
        CART,
        "sum(item.price for item in items)",
        "round(sum(item.price for item in items))",
    ]]));
    assert_has(
        &job.report(json!([verified, job.ran(COMMAND, "1 passed")]))["next_steps"][0],
        "Apply the patch",
    );
    let told = json!({"evidence": {"command": COMMAND, "exit_code": 0}});
    assert_eq!(job.status(json!([verified, told])), "unverified");
    job.repo.write(CART, FIXED);
    assert_eq!(job.status(json!([verified, job.ran(COMMAND, "1 passed")])), "proven");
    let again = job.verify(patch(&[[CART, "return sum(", "return round(sum("]]));
    assert_has(&again["errors"][0], "verify with no output");
}

#[test]
fn each_unit_answers_for_its_own_files() {
    let repo = Repo::shop();
    let plan = repo
        .harness
        .data("lcdl_decompose", json!({"steps": ["Edit cart.py", "Update the README"]}));
    repo.write(CART, FIXED);
    repo.write("shop/schema.py", "");
    let docs = repo.harness.verify("code_patch", &plan["units"][1]["id"], Value::Null);
    assert_has(&docs["errors"][0], "none of the unit's files");
    repo.write("shop/schema.py", "class Order:\n    \"\"\"The schema of an order.\"\"\"\n");
    repo.write("README.md", "# Shop\n");
    for (unit, file) in plan["units"].as_array().unwrap().iter().zip([CART, "README.md"]) {
        let result = repo.harness.verify("code_patch", &unit["id"], Value::Null);
        assert_eq!(
            (&result["status"], &result["evidence"]["patch"]["changed_files"]),
            (&json!("pass"), &json!([file]))
        );
    }
}

#[test]
fn a_log_is_read_from_the_project_or_the_temporary_folder_without_its_secrets() {
    let (repo, elsewhere) = (Repo::shop(), tempfile::tempdir().unwrap());
    let token = format!("ghp_{}", "Zq7Lm2Xw9Rt4".repeat(3));
    let frame = dunce::canonicalize(repo.root.path()).unwrap().join("main.py");
    let log = format!(
        "Traceback (most recent call last):\n  File \"{}\", line 2\nKeyError: '{token}'\n",
        frame.display()
    );
    write(elsewhere.path(), "out.log", &log);
    repo.write("logs/out.txt", &log);
    repo.write(".env", &log);
    let naming = |path: Value| json!({"verification_result": {"evidence": {"log_path": path}}});
    for path in [json!("logs/out.txt"), json!(elsewhere.path().join("out.log"))] {
        let reduced = repo.harness.data("lcdl_reduce_failure", naming(path));
        assert_has(&reduced["repair"]["prompt_suffix"], "at main.py:2: KeyError");
        assert!(!reduced.to_string().contains(&token));
    }
    let outside = json!(concat!(env!("CARGO"), ".log"));
    for path in [json!(".env"), json!("../out.log"), outside] {
        repo.harness.refusal("lcdl_reduce_failure", naming(path), "path_not_allowed");
    }
    repo.harness.refusal("lcdl_reduce_failure", naming(json!("absent.log")), "path_not_found");
}

#[test]
fn only_new_findings_of_check_python_become_warnings() {
    let check = |arguments: Value| {
        let lines = arguments["code"].as_str().unwrap().lines().zip(1..);
        let finding = |(text, line)| json!({"line": line, "kind": "missing_name", "message": text, "suggestions": ["loads"]});
        let wrong = lines.filter(|(text, _): &(&str, u32)| text.starts_with("json."));
        Reply::structured(&json!({"findings": Vec::from_iter(wrong.map(finding))}))
    };
    let lcdl = Harness::with(lcdl::pack()).other_tool("check_python", check).start();
    let input = json!({"unit": {"allowed_files": ["a.py"]}, "files": {"a.py": "pass\njson.old\n"}});
    let result =
        lcdl.verify("code_patch", &input, patch(&[["a.py", "pass", "import json\njson.parse"]]));
    assert_eq!(
        (&result["status"], &result["warnings"]),
        (&json!("warn"), &json!(["a.py:2: json.parse (try loads)"]))
    );
}

#[test]
fn the_reading_forms_say_what_to_do_next_and_do_not_echo_the_task() {
    let repo = Repo::shop();
    let read = |tool, arguments| repo.harness.call(tool, arguments).reading().unwrap().to_owned();
    let plan =
        read("lcdl_decompose", json!({"task_description": "The cart's total has too many digits"}));
    assert!(plan.contains(&format!("Test: {COMMAND}")) && !plan.contains("digits"), "{plan}");
    let unit = plan.split("Unit ").nth(1).unwrap().split(' ').next().unwrap();
    repo.write(CART, FIXED);
    let verified = read("lcdl_verify", json!({"task_id": "code_patch", "input": {"unit": unit}}));
    assert!(verified.contains("Not proven yet") && verified.ends_with(COMMAND), "{verified}");
    let report = read("lcdl_final_report", json!({"results": [{"patch_id": unit}]}));
    assert!(report.contains("p1 unverified") && report.contains(COMMAND), "{report}");
    assert!(
        read("lcdl_create_contract", json!({"task_id": "code_patch"}))
            .contains("\noutput_schema: {")
    );
    assert!(
        read("lcdl_create_contract", json!({"task_id": "none"})).starts_with("unknown_contract: ")
    );
}

#[test]
fn undoing_part_of_a_change_makes_its_test_run_stale() {
    for (path, text) in [("pyproject.toml", "[project]\n"), ("shop/digits.py", "DIGITS = 2\n")] {
        let job = Job::new();
        let file = job.repo.root.path().join(path);
        let old = fs::read(&file).ok();
        job.repo.write(CART, FIXED);
        job.repo.write(path, text);
        let (verified, logged) = (job.verify_tree()["id"].take(), job.ran(COMMAND, "1 passed"));
        // The log's time must follow the edit's and precede the undoing's.
        repo_files::Stamp::settled(&job.repo.root.path().join("run.log"));
        old.map_or_else(|| fs::remove_file(&file), |old| fs::write(&file, old)).unwrap();
        let again = job.verify_tree()["id"].take();
        assert_eq!(job.status(json!([verified, again, logged])), "unverified", "{path}");
        assert_eq!(job.status_after_passing(), "proven", "{path}");
    }
}

#[test]
fn changing_only_the_test_proves_no_fix() {
    let job = Job::new();
    job.repo.write("tests/test_cart.py", "def test_total():\n    pass\n");
    assert_eq!(job.status_after_passing(), "unverified");
}

#[test]
fn a_bare_patch_id_does_not_escape_its_plan() {
    let job = Job { unit: json!("p1"), ..Job::new() };
    assert_eq!(job.status_after_passing(), "unverified");
    job.repo.write(CART, FIXED);
    assert_eq!(
        job.status(json!([job.ran("pytest tests/test_retry.py", "1 passed")])),
        "unverified"
    );
    assert_eq!(job.status_after_passing(), "proven");
}

#[test]
fn absolute_paths_and_a_log_of_any_name_fail_no_fix() {
    let job = Job::new();
    let root = dunce::canonicalize(job.repo.root.path()).unwrap();
    job.repo.write(CART, FIXED);
    job.repo.write("run.txt", "1 passed in 0.1s\n");
    let command = format!("cd '{}' && {COMMAND} | tee run.txt", root.display());
    let result = json!({
        "patch_id": job.unit,
        "changed_files": [root.join(CART)],
        "verification_results": [{"evidence": {"command": command, "log_path": "run.txt"}}],
    });
    let report = job.repo.harness.data("lcdl_final_report", json!({"results": [result]}));
    assert_eq!(report["status"], "proven", "{report}");
}

#[test]
fn broken_json_and_toml_fail_too() {
    for (path, text, status) in [
        ("package.json", "{\n\"a\": 1\n}", "fail"),
        ("Cargo.toml", "[package]\na = 1\n", "fail"),
        ("tsconfig.json", "{\n\"a\": 1\n}", "warn"),
    ] {
        let input = json!({"unit": {"allowed_files": [path]}, "files": {path: text}});
        let result = lcdl().verify("code_patch", &input, patch(&[[path, "1", ","]]));
        assert_eq!(result["status"], status);
        assert_has(&result, &format!("{path}:2"));
    }
}
