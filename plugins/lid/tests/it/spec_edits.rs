use crate::support::*;

fn add(project: &Fixture, mut arguments: Value) -> Value {
    arguments["segment_id"] = "Cart".into();
    arguments["text"] = "new".into();
    project.ok("lid_add_spec", arguments)
}

#[test]
fn a_new_spec_takes_the_next_number_beside_its_kin_and_in_their_spelling() {
    let project = Fixture::cart(
        "## UI\r\n* `[x]` **CART-UI-009** — a\r\n  - note\r\n  ```\r\n  x\r\n  ```\r\n\r\n## Tax\r\n- [D] CART-TAX-01: b\r\n\r\nThe end",
    );
    project.write("src/a.rs", "// @spec CART-TAX-04");
    let added = add(&project, json!({"spec_prefix": "CART-UI"}));
    assert_eq!(
        added["action"],
        format!("added spec CART-UI-010 to {}", repo_files::paths::show(&project.root, SPECS))
    );
    assert_eq!(added["rediscover_error"], Value::Null);
    add(&project, json!({"spec_prefix": "CART-TAX"}));
    add(&project, json!({}));
    assert_eq!(
        project.read(SPECS),
        "## UI\r\n* `[x]` **CART-UI-009** — a\r\n  - note\r\n  ```\r\n  x\r\n  ```\r\n* `[ ]` **CART-UI-010** — new\r\n\r\n\
         ## Tax\r\n- [D] CART-TAX-01: b\r\n- [ ] CART-TAX-05: new\r\n\r\nThe end\r\n\r\n- [ ] CART-001: new\r\n"
    );
}

#[test]
fn a_quoted_prefix_admits_its_ids_and_no_others() {
    let project = Fixture::cart("---\nprefix: \"CART\"\n---\n\n# cart specs\n");
    add(&project, json!({"spec_id": "CART-004"}));
    assert!(project.read(SPECS).ends_with("# cart specs\n\n- [ ] **CART-004**: new\n"));
    for (id, opening) in [
        ("BAG-001", "invalid spec id: spec ID BAG-001 does not start with declared prefix CART"),
        ("CART-004", "spec already exists: CART-004"),
        ("cart-005", "invalid spec id: cart-005"),
    ] {
        project.refuses(
            "lid_add_spec",
            json!({"segment_id": "cart", "spec_id": id, "text": "x"}),
            opening,
        );
    }
}

#[test]
fn missing_files_are_made_under_all_ancestors() {
    let project =
        Fixture::with(&[(INDEX, "arrows:\n  a:\n  b: {parent: a}\n  cart: {parent: b}\n")]);
    assert_eq!(add(&project, json!({}))["spec_id"], "A-B-CART-001");
    project.ok("lid_append_to_design_doc", json!({"segment_id": "cart", "content": "More."}));
    assert!(
        project
            .read("docs/intent/a/b/cart/cart-specs.md")
            .starts_with("---\nprefix: A-B-CART\n---\n")
    );
    assert!(project.read("docs/intent/a/b/cart/cart-design.md").ends_with("|\n\nMore.\n"));
    assert_eq!(project.findings("all"), NONE);
}

#[test]
fn new_text_replaces_the_wrapped_tail_and_forges_nothing() {
    let project =
        Fixture::cart("- [x] **CART-001**: old\n  tail\n  - note\n- **CART-002**: bare\n");
    let forged = "a\n- [x] **CART-009**: b";
    project.ok("lid_update_spec_text", json!({"spec_id": "CART-001", "new_text": forged}));
    let updated =
        project.ok("lid_update_spec_status", json!({"spec_id": "CART-002", "status": "DEFERRED"}));
    assert_eq!(updated["action"], "updated CART-002 to deferred");
    assert_eq!(
        project.read(SPECS),
        "- [x] **CART-001**: a - [x] **CART-009**: b\n  - note\n- [D] **CART-002**: bare\n"
    );
}

#[test]
fn bad_input_changes_nothing() {
    let project = Fixture::numbered(&["001"]);
    for (tool, arguments, opening) in [
        (
            "lid_update_spec_text",
            json!({"spec_id": "CART-001", "new_text": " \n"}),
            "invalid argument",
        ),
        (
            "lid_update_spec_text",
            json!({"spec_id": "CART-001", "new_text": "a\0"}),
            "invalid argument",
        ),
        (
            "lid_update_spec_text",
            json!({"spec_id": "CART-001", "new_text": "a".repeat(10_001)}),
            "invalid argument",
        ),
        (
            "lid_update_spec_text",
            json!({"spec_id": "CART-002", "new_text": "a"}),
            "spec not found: CART-002",
        ),
        (
            "lid_update_spec_status",
            json!({"spec_id": "CART-001", "status": "done"}),
            "invalid status: done",
        ),
        ("lid_add_spec", json!({"segment_id": "pay", "text": "a"}), "segment not found: pay"),
        ("lid_add_spec", json!({"segment_id": "../../x", "text": "a"}), "invalid segment id"),
        (
            "lid_append_to_design_doc",
            json!({"segment_id": "pay", "content": "a"}),
            "segment not found",
        ),
        (
            "lid_append_to_design_doc",
            json!({"segment_id": "../../x", "content": "a"}),
            "invalid segment id",
        ),
    ] {
        project.refuses(tool, arguments, opening);
    }
    for (content, cause) in [(&b"```\n"[..], "code fence"), (b"caf\xe9\n", "not UTF-8")] {
        project.write(SPECS, content);
        assert!(
            project
                .refuses("lid_add_spec", json!({"segment_id": "cart", "text": "a"}), "edit refused")
                .contains(cause)
        );
    }
}

#[test]
fn a_dry_run_gives_the_diff_and_the_findings_of_the_real_edit() {
    let project = Fixture::numbered(&["001"]);
    project.write("src/a.rs", "// @spec CART-001");
    let before = project.snapshot();
    let edit = |dry_run| {
        project.ok(
            "lid_update_spec_status",
            json!({"spec_id": "CART-001", "status": "implemented", "dry_run": dry_run}),
        )
    };
    let dry = edit(true);
    assert_eq!(before, project.snapshot());
    let line = "**CART-001**: The system shall do 001.";
    assert_eq!(
        dry["diff"],
        format!("--- a/{SPECS}\n+++ b/{SPECS}\n@@ -1 +1 @@\n-- [ ] {line}\n+- [x] {line}\n")
    );
    for result in [dry, edit(false)] {
        assert_eq!(column(&result["findings_added"], "check"), ["coverage"]);
        assert_eq!(column(&result["findings_cleared"], "check"), ["spec-status-counts"]);
    }
}

#[test]
fn the_design_doc_that_the_segment_has_is_appended_to_in_its_line_ends() {
    let project =
        Fixture::with(&[(INDEX, "arrows:\n  cart:\n"), ("docs/llds/cart.md", "# Cart\r\ntext")]);
    let arguments = json!({"segment_id": "cart", "content": "a\nb", "project_root": project.root.join("docs/llds")});
    project.ok("lid_append_to_design_doc", arguments);
    assert_eq!(project.read("docs/llds/cart.md"), "# Cart\r\ntext\r\n\r\na\r\nb\r\n");
}

#[test]
fn calls_sent_together_all_land() {
    let project = Fixture::numbered(&[]);
    std::thread::scope(|scope| {
        (0..20).for_each(|_| drop(scope.spawn(|| add(&project, json!({})))));
    });
    assert_eq!(project.owned("cart"), (1..=20).map(|n| format!("CART-{n:03}")).collect::<Vec<_>>());
}
