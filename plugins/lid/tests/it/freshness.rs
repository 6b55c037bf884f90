use std::fs;

use crate::support::*;

#[test]
fn an_outside_edit_shows_in_the_next_call() {
    let project = Fixture::numbered(&["001"]);
    for round in 0..40 {
        let path = format!("src/new{round}/deep/a.rs");
        project.write(&path, "// @spec CART-001");
        assert_eq!(project.references("CART-001"), [format!("{path}:1 code")]);
        fs::rename(project.root.join("src"), project.root.join("tests")).unwrap();
        assert_eq!(
            project.references("CART-001"),
            [format!("{}:1 test", path.replace("src", "tests"))]
        );
        fs::remove_dir_all(project.root.join("tests")).unwrap();
        project.write(SPECS, format!("- [ ] **CART-001**: round {round}\n"));
        assert_eq!(project.references("CART-001"), NONE);
        assert_eq!(project.specs(), [format!("CART-001 open round {round}")]);
    }
}

#[test]
fn a_branch_switch_shows_in_the_next_call() {
    let project = Fixture::numbered(&["001"]);
    project.commit();
    project.git(&["switch", "-qc", "more"]);
    project.ok("lid_add_segment", json!({"segment_id": "pay"}));
    project.commit();
    for (branch, segments) in [("main", 1), ("more", 2), ("main", 1)] {
        project.git(&["switch", "-q", branch]);
        assert_eq!(project.ok("lid_status", json!({}))["total_segments"], segments);
    }
}

#[test]
fn a_file_that_only_the_index_names_is_kept_fresh() {
    let project = Fixture::with(&[(INDEX, "arrows:\n  a: {specs: notes/a.md}\n")]);
    assert_eq!(project.owned("a"), NONE);
    for ignored in ["", "notes/\n"] {
        project.write(".ignore", ignored);
        for id in ["A-001", "A-002"] {
            project.write("notes/a.md", format!("- [ ] {id}: text\n"));
            assert_eq!(project.owned("a"), [id]);
        }
    }
}

#[test]
fn the_root_last_discovered_is_the_default_and_many_can_be_open() {
    let projects: Vec<_> = (1..=10).map(|n| Fixture::numbered(&[&format!("{n:03}")])).collect();
    let harness = &projects[0].harness;
    for (n, project) in projects.iter().enumerate().cycle().take(20) {
        let found = harness.ok("lid_discover", json!({"path": project.root.join(SPECS)}));
        assert_eq!(found, json!({"root": project.root, "schema_version": 2, "segment_count": 1}));
        assert_eq!(harness.ok("lid_list_specs", json!({}))[0]["id"], format!("CART-{:03}", n + 1));
    }
}

#[test]
fn specs_and_citations_that_only_change_places_are_seen_to() {
    let project = Fixture::cart("- [x] CART-001: a\n- [x] CART-002: b\n");
    project.write("tests/a.py", "# @spec CART-001\n");
    let untested = |line: u32| [format!("warning {SPECS}:{line}")];
    assert_eq!(project.findings("coverage"), untested(2));
    project.write(SPECS, "- [x] CART-002: b\n- [x] CART-001: a\n");
    assert_eq!(project.findings("coverage"), untested(1));
    project.write("tests/a.py", "# @spec CART-002\n");
    assert_eq!(project.findings("coverage"), untested(2));
    std::fs::rename(project.root.join("tests/a.py"), project.root.join("pay.py")).unwrap();
    assert_eq!(project.findings("coverage").len(), 2);
}

#[test]
fn citations_stay_whole_and_in_order_as_files_come_change_and_go() {
    let project = Fixture::numbered(&["001"]);
    let cite = |path: &str| project.write(path, "# @spec CART-001, CART-404\n");
    let files = || {
        let undefined = project.findings("reverse-orphan");
        let citing = project.references("CART-001");
        assert_eq!(undefined.len(), citing.len());
        citing.iter().map(|place| &place[place.find(".py").unwrap() - 1..][..1]).collect::<String>()
    };
    ["b.py", "m.py", "y.py"].into_iter().for_each(cite);
    assert_eq!(files(), "bmy");
    ["a.py", "m.py", "z.py"].into_iter().for_each(cite);
    assert_eq!(files(), "abmyz");
    std::fs::remove_file(project.root.join("b.py")).unwrap();
    project.write("y.py", "");
    assert_eq!(files(), "amz");
}
