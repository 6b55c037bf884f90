use crate::support::*;

const NUMBERS: [&str; 4] = ["001", "002", "003", "009"];

#[test]
fn one_id_is_renamed_and_every_citation_keeps_its_meaning() {
    let project = Fixture::numbered(&NUMBERS);
    let source = b"// @spec CART-002, CART-0021 \xe9\r\n// @spec CART-001/002\n// @spec CART-001 through CART-003\n\
                   // @spec CART-003..CART-009\n// @spec CART-001/003\nsku = \"CART-002\"\n";
    project.write("src/a.c", source);
    project.write("README.md", "See CART-002, not X-CART-002.");
    let renamed = project.ok("lid_rename_spec", json!({"from": "CART-002", "to": "CART-005"}));
    let expected = b"// @spec CART-005, CART-0021 \xe9\r\n// @spec CART-001, CART-005\n// @spec CART-001, CART-005, CART-003\n\
                     // @spec CART-003, CART-009\n// @spec CART-001/003\nsku = \"CART-002\"\n";
    assert_eq!(std::fs::read(project.root.join("src/a.c")).unwrap(), expected);
    assert_eq!(project.read("README.md"), "See CART-005, not X-CART-002.");
    assert_eq!(project.owned("cart"), ["CART-001", "CART-005", "CART-003", "CART-009"]);
    assert_eq!(renamed["uncited_mentions_kept"], json!({"count": 1, "first": ["src/a.c:6"]}));
}

#[test]
fn a_prefix_is_renamed_with_its_declarations() {
    let before = [
        (INDEX, "arrows:\n  cart:\n    prefix: CART # short\n    next: finish CART-UI-001\n"),
        (
            SPECS,
            "---\nprefix: \"CART\"\n---\n- [ ] CART-001: a\n- [ ] CART-002: b\n- [ ] CART-UI-001: c\n",
        ),
        (ARROW, "ID prefix: `CART`. All of CART-*, and CART-001–CART-002.\n"),
        ("tests/a.py", "# @spec CART-001/002, CART-UI-001\n"),
    ];
    let project = Fixture::with(&before);
    project.write(
        "docs/specs/other-specs.md",
        "---\nprefix: CARTON\n---\n- [ ] CARTON-001: The CART shall stay.\n",
    );
    let untouched = project.read("docs/specs/other-specs.md");
    let snapshot = project.snapshot();
    let dry =
        project.ok("lid_rename_spec", json!({"from": "CART", "to": "SHOP-CART", "dry_run": true}));
    assert_eq!(text(&dry["diff"]).matches("+++ ").count(), 4);
    assert_eq!(snapshot, project.snapshot());

    let renamed = project.ok("lid_rename_spec", json!({"from": "CART", "to": "SHOP-CART"}));
    assert_eq!(renamed["findings_added"], json!([]));
    for (path, content) in before {
        assert_eq!(project.read(path), content.replace("CART", "SHOP-CART"));
    }
    assert_eq!(project.read("docs/specs/other-specs.md"), untouched);
    assert_eq!(snapshot.len(), project.snapshot().len());
}

#[test]
fn a_scaffold_is_renamed_whole_and_lookalikes_are_spared() {
    let project = Fixture::with(&[("README.md", "HTTP-2")]);
    project.ok("lid_init", json!({"segment": "http"}));
    project.ok("lid_rename_spec", json!({"from": "HTTP", "to": "WEB"}));
    assert!(!project.read("docs/intent/http/http-design.md").contains("HTTP"));
    assert_eq!(project.read("README.md"), "HTTP-2");
    assert_eq!(project.findings("all"), NONE);
}

#[test]
fn a_rename_that_cannot_be_whole_changes_nothing() {
    let project = Fixture::cart("- [ ] CART-001: a\n- [ ] CART-002: b\n- [ ] BAG-002: c\n");
    for (from, to, opening) in [
        ("CART-001", "CART-002", "spec already exists: CART-002"),
        ("CART", "BAG", "spec already exists: BAG-002"),
        ("CART-001", "BAG", "invalid spec id"),
        ("CART", "bag", "invalid spec id"),
        ("CAR", "BOX", "spec not found: CAR"),
    ] {
        project.refuses("lid_rename_spec", json!({"from": from, "to": to}), opening);
    }
}

#[test]
fn a_mention_is_listed_in_a_file_that_cites_nothing_and_was_just_changed() {
    let project = Fixture::numbered(&NUMBERS);
    project.write("src/data.py", "");
    assert_eq!(project.references("CART-002"), NONE);
    for (from, to, id) in [("CART-002", "BAG-002", "CART-002"), ("CART", "BOX", "CART-*")] {
        project.write("src/data.py", format!("sku = 'no-{id}'\n"));
        let renamed = project.ok("lid_rename_spec", json!({"from": from, "to": to}));
        assert_eq!(renamed["uncited_mentions_kept"]["first"], json!(["src/data.py:1"]));
    }
}
