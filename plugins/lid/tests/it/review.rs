//! Checking a change against its base, and the forms of the report.

use crate::support::*;

const OLD: &str = "- [x] CART-001: It shall add.\n- [x] CART-002: It shall round.\n- [ ] CART-003: It shall stop.\n";

/// A branch of a project in a subfolder, whose base has findings of several kinds.
fn branch() -> Fixture {
    let project = Fixture::cart(OLD);
    project.write("src/cart.rs", "// @spec CART-001\n");
    project.write("src/old.rs", "// @spec CART-404\n");
    project.write("tests/cart.rs", "// @spec CART-001\n");
    project.write(DESIGN, "# Cart\n\nIt has no decisions.\n");
    project.write(ARROW, "## References\n### Code\n- src/lost.rs\n- lib/\n- assets/logo.png\n");
    project.write("lib/a.rs", "");
    project.write("assets/logo.png", "");
    project.git(&["init", "-q", "-b", "main", ".."]);
    project.commit();
    project.git(&["checkout", "-qb", "work"]);
    project
}

fn new_findings(project: &Fixture) -> Vec<String> {
    let report = project.ok("lid_check", json!({"base": "main"}));
    let describe = |finding: &Value| {
        format!("{} {}", text(&finding["check"]), project.relative(&finding["location"]))
    };
    report["findings"].as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn only_new_findings_are_reported_and_judged() {
    let project = branch();
    let fails =
        || project.call("lid_check", json!({"base": "main", "fail_on": "info"})).is_failing();
    assert!(!fails());
    project.write("src/new.rs", "// @spec CART-404\n");
    project.commit();
    std::fs::remove_dir_all(project.root.join("lib")).unwrap();
    for path in ["tests/cart.rs", "assets/logo.png"] {
        std::fs::remove_file(project.root.join(path)).unwrap();
    }
    let before = project.snapshot();
    let lost = format!("reference-coherence {ARROW}");
    assert_eq!(
        new_findings(&project),
        [&lost, &lost, "reverse-orphan src/new.rs", &format!("coverage {SPECS}")]
    );
    assert!(fails() && before == project.snapshot());
}

#[test]
fn a_finding_that_moved_is_not_new_but_one_in_another_file_is() {
    let project = branch();
    project.write(SPECS, "# Specs\n\n- [x] CART-001: It shall add.\n");
    project.write("docs/intent/cart/more-specs.md", OLD.split_once('\n').unwrap().1);
    project.write(
        ARROW,
        format!(
            "{}### EARS\n- docs/intent/cart/\n### LLD\n- docs/intent/cart/\n",
            project.read(ARROW)
        ),
    );
    project.git(&["mv", "src/old.rs", "src/older.rs"]);
    project.git(&["mv", DESIGN, "docs/intent/cart/bag-design.md"]);
    assert_eq!(new_findings(&project), NONE);
    project.write("docs/intent/cart/bag-design.md", "# Bag\n\nAll new.\n");
    assert_eq!(new_findings(&project), ["lld-decisions docs/intent/cart/bag-design.md"]);
}

#[test]
fn what_the_base_did_after_the_branch_began_plays_no_part() {
    let project = branch();
    project.git(&["checkout", "-q", "main"]);
    project.write("src/old.rs", "");
    project.commit();
    project.git(&["checkout", "-q", "work"]);
    assert_eq!(new_findings(&project), NONE);
}

#[test]
fn drift_is_new_only_if_the_change_brought_it() {
    let project = branch();
    project.write(SPECS, OLD.replace("add", "sum"));
    assert_eq!(new_findings(&project), [format!("spec-drift {SPECS}")]);
    project.commit();
    project.write("README.md", "");
    assert_eq!(project.ok("lid_check", json!({"base": "HEAD"}))["findings"], json!([]));
}

fn changed() -> Fixture {
    let project = branch();
    project.write(SPECS, "- [x] CART-001: It shall add.\n- [D] CART-002: It shall ping @all <b>[a](b)</b>.\n- [x] CART-004: It shall go.\n");
    project.write("src/cart.rs", "// @spec CART-001\nchanged\n");
    project
}

#[test]
fn the_change_is_summarised() {
    let report = changed().ok("lid_check", json!({"base": "main"}));
    assert_eq!(
        report["change"],
        json!({
            "added": [{"id": "CART-004", "status": "implemented", "text": "It shall go."}],
            "reworded": [{"id": "CART-002", "before": "It shall round.", "after": "It shall ping @all <b>[a](b)</b>."}],
            "removed": [{"id": "CART-003", "status": "open", "text": "It shall stop."}],
            "status_changed": [{"id": "CART-002", "before": "implemented", "after": "deferred"}],
            "code_changed": [{"id": "CART-001", "code": ["src/cart.rs"], "tests": ["tests/cart.rs"], "tests_changed": false}],
        })
    );
    assert_eq!(report["base"]["old_findings"], 3);
}

#[test]
fn a_project_that_the_change_starts_is_all_new_and_its_summary_stays_short() {
    let project = Fixture::with(&[("README.md", "")]);
    project.commit();
    let specs: String =
        (1..900).map(|n| format!("- [x] CART-{n:03}: It shall count to {n}.\n")).collect();
    project.write("docs/specs/cart.md", specs);
    for format in ["json", "text", "markdown"] {
        let reply = project.call("lid_check", json!({"base": "HEAD", "format": format}));
        assert!(
            reply.first_text().contains("899") && reply.texts().concat().len() <= 25_000,
            "{format}"
        );
    }
    let sarif = project.ok("lid_check", json!({"base": "HEAD", "format": "sarif"}));
    assert_eq!(sarif["runs"][0]["results"].as_array().unwrap().len(), 899);
}

#[test]
fn a_base_that_cannot_be_found_is_an_error_with_its_cause() {
    let project = branch();
    let opening = "invalid argument: cannot compare with `base`";
    for base in ["mian", "--output=x", "main\nHEAD", "main:src"] {
        project.refuses("lid_check", json!({"base": base}), opening);
    }
    assert!(
        Fixture::cart("")
            .refuses("lid_check", json!({"base": "main"}), opening)
            .contains("no git repository")
    );

    project.write("README.md", "");
    project.commit();
    let clone = Fixture::with(&[]);
    let origin = format!("file://{}", project.root.parent().unwrap().display());
    clone.git(&["clone", "-q", "--depth=1", "--no-single-branch", &origin, "."]);
    for base in ["origin/main", "HEAD~1"] {
        let arguments = json!({"project_root": clone.root.join("café shop"), "base": base});
        let error = clone.refuses("lid_check", arguments, opening);
        assert!(error.contains("shallow") && error.contains("--unshallow"), "{error}");
    }
}

#[test]
fn sarif_has_paths_from_the_top_of_the_repository() {
    let reply = changed()
        .call("lid_check", json!({"base": "main", "format": "SARIF", "fail_on": "warning"}));
    assert!(reply.is_failing() && reply.texts().len() == 1);
    let run = &reply.value()["runs"][0];
    let [result] = &run["results"].as_array().unwrap()[..] else { panic!("{run}") };
    let place = &result["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], format!("caf%C3%A9%20shop/{SPECS}"));
    assert_eq!([&result["ruleId"], &result["level"]], ["coverage", "warning"]);
    assert_eq!(place["region"]["startLine"], 3);
    assert_eq!(
        run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize]["id"],
        "coverage"
    );
}

#[test]
fn a_review_comment_keeps_the_pull_requests_text_as_text() {
    let reply = changed().call("lid_check", json!({"base": "main", "format": "markdown"}));
    let comment = reply.first_text();
    for part in [
        "**1 warning**",
        &format!("`café shop/{SPECS}:3`"),
        "Specs removed (1)",
        "implemented → deferred",
        "`café shop/tests/cart.rs`",
    ] {
        assert!(comment.contains(part), "{part} in {comment}");
    }
    assert!(!["@all", "<b>", "[a](b)"].iter().any(|markup| comment.contains(markup)), "{comment}");
}
