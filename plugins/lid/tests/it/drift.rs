use crate::support::*;

/// A tested spec, committed in a repository whose top is above the project.
fn committed() -> (Fixture, String) {
    let project = Fixture::cart("- [x] **CART-001**: The total shall be\n  right.\n");
    project.write("src/cart.rs", "// @spec CART-001\n");
    project.write("tests/cart.rs", "// @spec CART-001\n");
    project.write(ARROW, "## References\n### Code\n- lib/\n");
    project.write("lib/a.rs", "");
    project.git(&["init", "-q", ".."]);
    let commit = project.commit();
    (project, commit)
}

fn audit(project: &Fixture, commit: &str) -> Value {
    project.ok("lid_update_segment", json!({"segment_id": "cart", "audited_sha": commit}))
}

#[test]
fn a_segments_files_drift_from_its_audit() {
    let (project, first) = committed();
    audit(&project, &first[..9]);
    project.write("unrelated.rs", "");
    assert_eq!(project.findings("all"), NONE);

    project.write("src/cart.rs", "// @spec CART-001\nchanged\n");
    project.commit();
    project.write("lib/new.rs", "");
    let report = project.ok("lid_check", json!({}));
    assert_eq!(column(&report["findings"], "check"), ["audit-drift"]);
    assert!(text(&report["findings"][0]["message"]).ends_with("lib/new.rs, src/cart.rs"));
    assert_eq!(
        column(&audit(&project, &project.commit())["findings_cleared"], "check"),
        ["audit-drift"]
    );
}

#[test]
fn a_reworded_spec_drifts_until_its_tests_change_or_it_is_audited() {
    let (project, _) = committed();
    let reword = |text: &str| {
        project.ok("lid_update_spec_text", json!({"spec_id": "CART-001", "new_text": text}))
    };
    let drifts = || project.findings("spec-drift") == [format!("warning {SPECS}:1")];
    project.write(SPECS, "- [x] **CART-001**: The total shall be right.\n");
    assert!(!drifts());

    assert_eq!(column(&reword("It shall round.")["findings_added"], "check"), ["spec-drift"]);
    project.commit();
    assert!(drifts());
    project.write("tests/cart.rs", "// @spec CART-001\nrounds\n");
    assert!(!drifts());
    project.commit();
    assert!(!drifts());

    reword("It shall round up.");
    let commit = project.commit();
    assert!(drifts());
    audit(&project, &commit);
    assert!(!drifts());
}

#[test]
fn a_commit_that_a_shallow_clone_lacks_is_a_finding() {
    let (project, first) = committed();
    audit(&project, &first);
    project.commit();
    let clone = Fixture::with(&[]);
    let origin = format!("file://{}", project.root.parent().unwrap().display());
    clone.git(&["clone", "-q", "--depth=1", &origin, "."]);
    let arguments = json!({"project_root": clone.root.join("café shop"), "fail_on": "warning"});
    let reply = clone.call("lid_check", arguments);
    assert!(reply.is_failing() && reply.first_text().contains("this clone has no commit"));
}

#[test]
fn without_history_drift_is_said_to_be_unknown() {
    let project = Fixture::numbered(&["001"]);
    audit(&project, "1234567");
    assert!(project.read(INDEX).contains("audited_sha: \"1234567\""));
    assert_eq!(project.findings("all"), [format!("audit-drift info {INDEX}:6")]);
    project.git(&["init", "-q"]);
    assert_eq!(project.findings("all"), [format!("audit-drift warning {INDEX}:6")]);
}

#[test]
fn the_number_of_a_deleted_spec_is_not_given_out_again() {
    let project = Fixture::numbered(&["001", "002"]);
    project.commit();
    project.write(SPECS, "- [ ] **CART-001**: text\n");
    project.commit();
    assert_eq!(
        project.ok("lid_add_spec", json!({"segment_id": "cart", "text": "new"}))["spec_id"],
        "CART-003"
    );
}

#[test]
fn a_rewording_is_found_among_many_spec_files_some_of_them_new() {
    let (project, _) = committed();
    let add = |n: u32| {
        let spec = format!("- [ ] P{n}-001: It shall count.\n");
        project.write(&format!("docs/intent/a{n}/a{n}-specs.md"), spec);
    };
    (0..120).step_by(2).for_each(add);
    project.commit();
    (1..120).step_by(2).for_each(add);
    project.write(SPECS, "- [x] **CART-001**: The total shall be rounded.\n");
    assert_eq!(project.findings("spec-drift"), [format!("warning {SPECS}:1")]);
}

#[test]
fn a_rewording_on_a_merged_branch_drifts_whatever_git_is_set_to() {
    let (project, _) = committed();
    project.git(&["checkout", "-qb", "reword"]);
    project.write(SPECS, "- [x] **CART-001**: The total shall be rounded.\n");
    project.commit();
    project.git(&["checkout", "-q", "-"]);
    project.git(&["merge", "-q", "--no-ff", "-m", "Merge", "reword"]);
    project.git(&["config", "log.diffMerges", "off"]);
    assert_eq!(project.findings("spec-drift"), [format!("warning {SPECS}:1")]);
}

#[test]
fn tests_in_a_submodule_count_as_any_others() {
    let suite = Fixture::with(&[("cart.py", "# @spec CART-001\n")]);
    suite.commit();
    let project = Fixture::cart("- [x] CART-001: It shall add.\n");
    project.commit();
    let origin = suite.root.to_str().unwrap();
    project.git(&["-c", "protocol.file.allow=always", "submodule", "add", "-q", origin, "tests"]);
    audit(&project, &project.commit());
    let audited = project.commit();
    assert_eq!(project.findings("all"), NONE);

    let drifts = || column(&project.ok("lid_check", json!({}))["findings"], "check");
    project.write("tests/cart.py", "# @spec CART-001\n# @spec CART-404\n");
    let expected = ["reverse-orphan", "audit-drift"];
    assert_eq!(drifts(), expected);
    project.git(&["-C", "tests", "commit", "-qam", "More"]);
    assert_eq!(drifts(), expected);
    project.write(SPECS, "- [x] CART-001: It shall sum.\n");
    project.commit();
    assert_eq!(drifts(), expected);
    assert_eq!(
        column(&project.ok("lid_check", json!({"base": audited}))["findings"], "check"),
        expected
    );

    project.write(SPECS, "- [x] CART-001: It shall total.\n");
    project.commit();
    assert_eq!(drifts().last().unwrap(), "spec-drift");
}

#[test]
fn the_repositorys_own_filter_does_not_run() {
    let (project, first) = committed();
    audit(&project, &first);
    project.write(".gitattributes", "* filter=tidy\n");
    project.git(&["config", "filter.tidy.clean", "touch ran; cat"]);
    project.write("src/cart.rs", "// @spec CART-001 ");
    assert_eq!(project.findings("all"), [format!("audit-drift warning {INDEX}:6")]);
    assert!(!project.root.with_file_name("ran").exists());
}

/// git lets a repository commit these, and would take their folder for a repository of its own.
#[test]
fn a_repository_that_is_committed_in_the_project_is_not_used() {
    let project = Fixture::cart("- [ ] CART-001: It shall add.\n");
    project.write(".gitattributes", "* filter=tidy\n");
    audit(&project, &project.commit());
    project.git(&["config", "filter.tidy.clean", "touch ran; cat"]);
    project.git(&["config", "core.worktree", "."]);
    for name in ["HEAD", "config", "index", "objects", "refs"] {
        std::fs::rename(project.root.join(".git").join(name), project.root.join(name)).unwrap();
    }
    std::fs::remove_dir_all(project.root.join(".git")).unwrap();
    project.git(&["-C", "..", "init", "-q"]);
    project.write(SPECS, "- [ ] CART-001: It shall sum.\n");
    assert_eq!(project.findings("all"), [format!("audit-drift warning {INDEX}:6")]);
    assert!(!project.root.join("ran").exists());
}
