use packhost_plugin_api::Harness;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::repo::{Repo, column};

const TOOL: &str = "lcdl_decompose";

fn plan_with(arguments: Value) -> Value {
    Harness::start(lcdl::pack()).ok(TOOL, arguments)["data"].take()
}

fn plan(task: &str) -> Value {
    plan_with(json!({"task_description": task}))
}

fn plan_in(repo: &Repo, task: &str) -> Value {
    repo.harness.ok(TOOL, json!({"task_description": task, "repo_path": "."}))["data"].take()
}

fn has(list: &Value, entry: &str) -> bool {
    list.as_array().unwrap().contains(&json!(entry))
}

#[test]
fn text_is_split_at_lists_orders_then_and_semicolons() {
    let cases: [(&str, &[&str]); 9] = [
        ("Add a cap. Remove the jitter.", &["Add a cap.", "Remove the jitter."]),
        (
            "Add a cap, then remove the jitter; rename the flag",
            &["Add a cap", "Remove the jitter", "Rename the flag"],
        ),
        (
            "\u{feff}1. Add a cap\r\n   of 30 s\r\n2) [ ] A jitter\r\n",
            &["Add a cap of 30 s", "A jitter"],
        ),
        (
            "Print \"Wait. Retry; then stop\" and `a; b`",
            &["Print \"Wait. Retry; then stop\" and `a; b`"],
        ),
        (
            "Add this:\n```\nrun(); \n- Stop. Add x\n```",
            &["Add this:\n```\nrun(); \n- Stop. Add x\n```"],
        ),
        (
            "Retry once, and if that fails then give up",
            &["Retry once, and if that fails then give up"],
        ),
        (
            "Export fails; nothing is written. It used to work.",
            &["Export fails; nothing is written. It used to work."],
        ),
        ("The error has no status. Put it there.", &["The error has no status.\nPut it there."]),
        ("Round totals, then test it", &["Round totals", "Test it, for: Round totals"]),
    ];
    for (task, goals) in cases {
        assert_eq!(column(&plan(task)["units"], "goal"), goals, "{task}");
    }
}

#[test]
fn a_bug_report_is_one_unit() {
    let reports = [
        "Totals are wrong\n\n<!-- Fill in the form.\nRemove this comment. -->\n### Describe the bug\nThey are off.\n\n### Checklist\n- [x] I have searched the issues",
        "Totals are wrong\n\nSteps to reproduce:\n\nCreate a cart. Print it.\n\nVersions:\n- shop 1.2\n- Python 3.12",
        "Totals are wrong\n\nThis happens in two cases:\n- the cart is empty\n- a price is missing",
        "Totals are wrong\n\n__Steps__\n\n1. Add an item\n2. Open the cart\n\n- Browser: any\n\nUse the demo.",
        "Support coupons\n\n### Describe the feature\n\nAdd a field.\n\n- OS: any",
        "Fix the totals; only touch cart.py",
    ];
    for report in reports {
        assert_eq!(column(&plan(report)["units"], "kind"), ["code"], "{report}");
    }
    let with_orders =
        "Totals are wrong\n\n1. Add an item\n\n## Tasks\n- Fix the total\n- Add a test";
    assert_eq!(column(&plan(with_orders)["units"], "kind"), ["code", "tests"]);
}

#[test]
fn a_file_that_must_not_change_is_forbidden() {
    let repo = Repo::shop();
    for ban in ["shop/retry.py must not be changed.", "The file `retry.py` stays unchanged."] {
        let unit = &plan_in(&repo, &format!("Double the retry delay. {ban}"))["units"][0];
        assert!(has(&unit["forbidden_files"], "shop/retry.py"), "{ban}");
        assert!(!has(&unit["allowed_files"], "shop/retry.py"), "{ban}");
    }
    let plan = plan_in(&repo, "Tidy the retry delay. The output of retry.py must not change.");
    assert!(has(&plan["units"][0]["allowed_files"], "shop/retry.py"));
}

#[test]
fn the_next_best_file_stands_in_for_a_forbidden_one() {
    let plan = plan_in(&Repo::shop(), "Double the retry delay. Do not touch retry.py.");
    assert_eq!(plan["units"][0]["allowed_files"][0], "shop/client.py");
}

#[test]
fn an_exception_to_a_ban_names_the_only_files() {
    let repo = Repo::shop();
    for (limit, only) in [
        ("Do not touch anything except shop/cart.py.", "shop/cart.py"),
        ("Touch nothing but `cart.py`.", "shop/cart.py"),
        ("Don't modify any files other than cart.py", "shop/cart.py"),
        ("Change no file apart from cart.py!", "shop/cart.py"),
        ("You may only edit shop/cart.py.", "shop/cart.py"),
        ("Edit cart.py only.", "shop/cart.py"),
        ("Never change a file outside of shop/.", "shop"),
    ] {
        let plan = plan_in(&repo, &format!("Round the total. {limit}"));
        let unit = &plan["units"][0];
        assert_eq!(
            (&unit["allowed_files"], &plan["warnings"]),
            (&json!([only]), &json!([])),
            "{limit}"
        );
        assert!(
            unit["files_are_guessed"].is_null() && !has(&unit["forbidden_files"], only),
            "{limit}"
        );
    }
}

#[test]
fn a_sentence_that_is_not_plainly_a_rule_stays_a_criterion_with_a_warning() {
    let repo = Repo::shop();
    for task in [
        "Speed up shop/cart.py without changing the behaviour of shop/cart.py",
        "Round the total. Do not change the signatures in cart.py or retry.py.",
        "Round the total. Do not touch shop/, except cart.py.",
        "Round the total. Do not touch cart.py, unless you have to.",
        "Round the total. If the tests pass, do not touch cart.py.",
        "Round the total. Importing must not modify cart.py.",
        "Round the total. Do not change cart.py's public names.",
    ] {
        let plan = plan_in(&repo, task);
        let unit = &plan["units"][0];
        assert!(has(&unit["allowed_files"], "shop/cart.py"), "{task}: {plan}");
        assert!(!unit["forbidden_files"].to_string().contains("shop"), "{task}");
        assert!(plan["warnings"][0].as_str().unwrap_or("").contains("only a criterion"), "{task}");
    }
}

#[test]
fn the_caller_can_give_steps_and_limits_outright() {
    let arguments = json!({
        "steps": ["Round the total. Then stop; really.", "Cover rounding with tests"],
        "only": ["cart.py", "tests/**"],
        "forbidden": ["tests/test_retry.py"],
    });
    let plan = &Repo::shop().harness.ok(TOOL, arguments)["data"];
    assert_eq!(column(&plan["units"], "kind"), ["code", "tests"]);
    let unit = &plan["units"][0];
    assert_eq!(unit["goal"], "Round the total. Then stop; really.");
    assert_eq!(unit["allowed_files"], json!(["shop/cart.py", "tests/**"]));
    assert_eq!(unit["forbidden_files"][0], "tests/test_retry.py");
    assert_eq!(
        unit["verification_commands"],
        json!([["python", "-m", "pytest", "tests/test_cart.py"]])
    );
}

#[test]
fn a_file_that_a_report_mentions_does_not_replace_the_ranked_ones() {
    let repo = Repo::shop();
    repo.write(".vscode/settings.json", "{}");
    repo.write(
        "shop/settings.py",
        "def save_settings():\n    pass  # Saves them without comments.\n",
    );
    for task in [
        "Saving drops the comments in my settings.json",
        "Saving settings drops comments, see repro.py and README.md",
    ] {
        let unit = &plan_in(&repo, task)["units"][0];
        assert_eq!(
            (&unit["allowed_files"], &unit["new_files"]),
            (&json!(["shop/settings.py"]), &json!([]))
        );
    }
}

#[test]
fn commands_run_the_nearest_tests_from_the_packages_folder() {
    let repo = Repo::new(&[
        ("api/mix.exs", ""),
        ("api/lib/pay.ex", ""),
        ("api/test/pay_test.exs", ""),
        ("my tool/pyproject.toml", ""),
        ("my tool/core.py", "def shorten_title(title): ..."),
        ("my tool/tests/test_text.py", "def test_shorten_title(): ..."),
        ("my tool/tests/test_other.py", "def test_other(): ..."),
        ("web/package.json", r#"{"scripts": {"test": "mocha && tsc"}}"#),
        ("web/menu.ts", ""),
        ("web/menu.test.js", ""),
    ]);
    for (task, command) in [
        ("Fix api/lib/pay.ex", json!(["sh", "-c", "cd api && mix test test/pay_test.exs"])),
        (
            "shorten_title cuts too much",
            json!(["sh", "-c", "cd 'my tool' && python -m pytest tests/test_text.py"]),
        ),
        ("Fix web/menu.ts", json!(["npm", "-C", "web", "test"])),
    ] {
        assert_eq!(plan_in(&repo, task)["units"][0]["verification_commands"], json!([command]));
    }
}

#[test]
fn a_web_address_is_no_new_file() {
    let plan = plan_in(&Repo::shop(), "Round the total as in github.com/ada/round.js");
    assert_eq!(plan["units"][0]["new_files"], json!([]));
}

#[test]
fn kinds_go_by_whole_words() {
    let cases = [
        ("Use the latest docker image", "code"),
        ("Fix the crash in the test runner", "code"),
        ("Check the content type", "code"),
        ("Add retries with tests and docs", "code tests docs"),
        ("Update the README and add pytest coverage", "docs tests"),
        ("Write tests. Implement the cap. Add a column to the schema.", "contract code tests"),
        ("Add a test and fix the bug", "code tests"),
        ("Edit docs/guide.md", "docs"),
        ("Round totals. Test the result.", "code tests"),
        ("Add a cap. Halve the delay. In the end it waits less.", "code code"),
    ];
    for (task, kinds) in cases {
        assert_eq!(column(&plan(task)["units"], "kind").join(" "), kinds, "{task}");
    }
}

#[test]
fn a_pack_leads_to_files_commands_and_a_valid_graph() {
    let repo = Repo::shop();
    let task = "Double the retry delay on each attempt. It must never exceed 30 s. Add tests and update the README.";
    let pack = repo.harness.ok("lcdl_build_context_pack", json!({"task": task}));
    let plan =
        &repo.harness.ok(TOOL, json!({"task_description": task, "context_pack": pack}))["data"];
    let units = &plan["units"];
    assert_eq!(plan["waves"], json!([["p1"], ["p2", "p3"]]));
    assert_eq!(units[0]["allowed_files"][0], "shop/retry.py");
    assert!(has(&units[0]["acceptance_criteria"], "It must never exceed 30 s."));
    assert!(has(&units[0]["forbidden_files"], ".env"));
    assert_eq!(units[1]["allowed_files"], json!(["tests/test_retry.py"]));
    assert_eq!(
        units[1]["verification_commands"],
        json!([["python", "-m", "pytest", "tests/test_retry.py"]])
    );
    assert_eq!(units[2]["allowed_files"], json!(["README.md"]));
    assert_eq!(
        (&units[2]["max_files_changed"], &units[2]["max_lines_changed"]),
        (&json!(1), &json!(200))
    );
    let graph =
        repo.harness.ok("lcdl_graph_status", json!({"decision_pack": plan["decision_pack"]}));
    assert_eq!((&graph["data"]["problems"], &graph["data"]["ready"]), (&json!([]), &json!(["p1"])));
}

#[test]
fn a_stub_of_a_pack_seeds_the_files() {
    let pack = json!({"included_files": ["src/cart.rs", "tests/cart.rs"], "project": {"test_commands": [["cargo", "test"]]}});
    let plan = plan_with(
        json!({"task_description": "Round the totals and test it", "context_pack": pack}),
    );
    assert_eq!(plan["units"][0]["allowed_files"], json!(["src/cart.rs", "tests/cart.rs"]));
    assert_eq!(
        plan["units"][0]["verification_commands"],
        json!([["cargo", "test", "--test", "cart"]])
    );
    assert_eq!(plan["units"][1]["allowed_files"], json!(["tests/cart.rs"]));
}

#[test]
fn named_paths_are_allowed_and_missing_ones_are_new() {
    let plan = plan_in(
        &Repo::shop(),
        "Move total from `cart.py` to shop/money.py, using os.path and/or Node.js",
    );
    assert_eq!(
        plan["units"][0]["allowed_files"],
        json!(["shop/cart.py", "shop/money.py", "tests/test_cart.py"])
    );
    assert_eq!(plan["units"][0]["new_files"], json!(["shop/money.py"]));
}

#[test]
fn secret_and_outside_paths_are_refused_with_a_warning() {
    let plan =
        plan_in(&Repo::shop(), "Move the key from .env and ../other/a.py to shop/secrets.py");
    let unit = &plan["units"][0];
    assert!(
        has(&unit["allowed_files"], "shop/secrets.py")
            && !has(&unit["forbidden_files"], "*secret*")
    );
    assert!(!has(&unit["allowed_files"], ".env") && !has(&unit["allowed_files"], "../other/a.py"));
    assert_eq!(plan["warnings"].as_array().unwrap().len(), 2);
}

#[test]
fn a_ban_forbids_files_and_makes_no_unit() {
    let repo = Repo::shop();
    for task in [
        "Raise the retry delay. Do not touch client.py or the migrations.",
        "Raise the retry delay without changing shop/client.py, migrations or the public API",
        "Don’t edit `client.py` and migrations; raise the retry delay",
        "Raise the retry delay\n\nDo not touch:\n- shop/client.py\n- the migrations folder",
    ] {
        let units = &plan_in(&repo, task)["units"];
        assert_eq!(units.as_array().unwrap().len(), 1, "{task}");
        assert_eq!(
            units[0]["allowed_files"],
            json!(["shop/retry.py", "tests/test_retry.py"]),
            "{task}"
        );
        assert!(
            has(&units[0]["forbidden_files"], "shop/client.py")
                && has(&units[0]["forbidden_files"], "migrations"),
            "{task}"
        );
    }
}

#[test]
fn requirements_become_criteria() {
    let plan = plan(
        "## Plan\n- Add a cap, which must be 30 s\n\nAcceptance criteria:\n- Nothing waits for ever",
    );
    assert_eq!(column(&plan["units"], "kind"), ["code"]);
    let criteria = &plan["units"][0]["acceptance_criteria"];
    assert!(
        has(criteria, "which must be 30 s") && has(criteria, "Nothing waits for ever"),
        "{criteria}"
    );
    assert!(plan["warnings"][0].as_str().unwrap().starts_with("p1 has no file"));
}

#[test]
fn order_follows_the_text_then_imports_and_shared_files() {
    let repo = Repo::shop();
    let first_goals = |task: &str| {
        let plan = plan_in(&repo, task);
        (column(&plan["units"], "goal").remove(0), plan["waves"].as_array().unwrap().len())
    };
    assert_eq!(first_goals("Edit client.py; edit retry.py"), ("Edit retry.py".into(), 2));
    assert_eq!(first_goals("Edit client.py, then edit retry.py"), ("Edit client.py".into(), 2));
    assert_eq!(
        first_goals("Write tests, then fix cart.py"),
        ("Write tests, for: Fix cart.py".into(), 2)
    );
    assert_eq!(first_goals("Edit cart.py; edit retry.py"), ("Edit cart.py".into(), 1));
    assert_eq!(first_goals("Edit cart.py; sort cart.py"), ("Edit cart.py".into(), 2));
}

#[test]
fn steps_past_max_units_are_merged_and_none_is_lost() {
    let plan = plan_with(
        json!({"task_description": "Add a1; add b2; add c3; document d4", "max_units": 2}),
    );
    assert_eq!(
        column(&plan["units"], "goal"),
        ["Add a1\nAdd b2\nAdd c3", "Document d4, for: Add a1; Add b2; Add c3"]
    );
    assert!(plan["warnings"][0].as_str().unwrap().contains("Raise max_units"));
}

#[test]
fn bad_arguments_say_what_to_do() {
    let harness = Harness::start(lcdl::pack());
    let cases = [
        (json!({"task_description": ""}), "is empty"),
        (json!({"task_description": "Do not touch a.py"}), "asks for no change"),
        (json!({"task_description": "Add x. ".repeat(201)}), "a part at a time"),
        (json!({"task_description": "Add x", "max_units": 0}), "from 1 to 50"),
    ];
    for (arguments, expected) in cases {
        let error = harness.error(TOOL, arguments);
        assert!(error.contains(expected), "{error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_gives_ordered_units_whose_waves_share_no_file(
        task in "Add x ((add|fix|then|after|adding|that|and|with|tests|docs|schema|must|make|sure|do not touch|leave|alone|step 1|a\\.rs|b\\.md|\\PC)( | |, |\\. |; |:\n- |\n|`|\")){0,30}",
        max_units in 1_usize..6,
    ) {
        let reply = Harness::start(lcdl::pack()).call(TOOL, json!({"task_description": task, "max_units": max_units})).value();
        prop_assume!(!reply["error"]["message"].as_str().is_some_and(|message| message.contains("asks for no change")));
        let units = reply["data"]["units"].as_array().unwrap();
        prop_assert!((1..=max_units).contains(&units.len()));
        let wave = |id: &Value| reply["data"]["waves"].as_array().unwrap().iter().position(|wave| has(wave, id.as_str().unwrap()));
        for (at, unit) in units.iter().enumerate() {
            prop_assert_eq!(&unit["patch_id"], &json!(format!("p{}", at + 1)));
            prop_assert!(unit["depends_on"].as_array().unwrap().iter().all(|id| wave(id) < wave(&unit["patch_id"])));
            for path in unit["allowed_files"].as_array().unwrap().iter().map(|path| path.as_str().unwrap()) {
                prop_assert!(!has(&unit["forbidden_files"], path));
                let mut beside = units[..at].iter().filter(|other| wave(&other["patch_id"]) == wave(&unit["patch_id"]));
                prop_assert!(beside.all(|other| !has(&other["allowed_files"], path)));
            }
        }
    }
}

#[test]
fn no_wording_forbids_the_file_that_it_sets_apart() {
    let repo = Repo::shop();
    for limit in [
        "Do not touch anything else in shop/.",
        "Don't change the existing code in cart.py.",
        "Do not touch shop/, only cart.py.",
        "Do not touch shop/, aside from cart.py.",
        "Do not touch shop/. Except cart.py.",
        "Do not touch shop/; only edit shop/cart.py.",
        "Apart from cart.py, do not touch shop/.",
        "Everything but cart.py must stay unchanged.",
        "It cannot be fixed without changing cart.py.",
        "Cannot edit files in shop/.",
        "Do not finish without editing cart.py.",
        "\n\nDon't touch anything except:\n- shop/cart.py",
    ] {
        let plan = plan_in(&repo, &format!("Round the total in shop/cart.py. {limit}"));
        assert_eq!(column(&plan["units"], "kind"), ["code"], "{limit}");
        let unit = &plan["units"][0];
        assert!(has(&unit["allowed_files"], "shop/cart.py"), "{limit}: {plan}");
        assert!(!unit["forbidden_files"].to_string().contains("shop"), "{limit}");
    }
    let plan = plan_in(&repo, "Round the total.\n\nConstraints:\n- Do not touch client.py");
    assert!(has(&plan["units"][0]["forbidden_files"], "shop/client.py"));
    for limit in [
        "Edit anything but client.py.",
        "Do not touch shop/, but edit shop/cart.py.",
        "\n\nDo not touch:\n- client.py\n\nThese are fine\n- cart.py",
    ] {
        let plan = plan_in(&repo, &format!("Round the total in shop/cart.py. {limit}"));
        for unit in plan["units"].as_array().unwrap() {
            assert!(has(&unit["allowed_files"], "shop/cart.py"), "{limit}: {plan}");
        }
    }
    let plan = plan_in(&repo, "Round it, but do not touch client.py. Change nothing but cart.py.");
    assert!(has(&plan["units"][0]["forbidden_files"], "shop/client.py"));
    assert_eq!(plan["units"][0]["allowed_files"], json!(["shop/cart.py"]));
}
