//! Projects that have specs and no index.

use crate::support::*;

const DECIDED: &str = "## Decisions\n\n| Decision | Chosen |\n|---|---|\n| Sums | In cents |\n";

fn flat() -> Fixture {
    Fixture::with(&[
        ("docs/high-level-design.md", "# Shop\n"),
        ("docs/llds/cart.md", DECIDED),
        ("docs/llds/money.md", DECIDED),
        ("docs/llds/search.md", DECIDED),
        ("docs/specs/cart-specs.md", "- [x] **CART-001**: It shall add sums.\n"),
        (
            "docs/specs/02 Paying (v2).md",
            "Traces to `docs/llds/money.md`.\n\n- [x] PAY-001: It shall pay.\n- [ ] TAX-001: It shall tax.\n",
        ),
        ("docs/specs/glossary.md", "# Words\n"),
        ("tests/a.py", "# @spec CART-001\n"),
    ])
}

fn segments(project: &Fixture) -> Vec<String> {
    let describe = |id: &String| {
        let segment = project.segment(id);
        let designs =
            segment["design_docs"].as_array().unwrap().iter().map(|doc| project.relative(doc));
        let parent = segment["parent"].as_str().map(|parent| format!("in {parent}"));
        [id.clone()]
            .into_iter()
            .chain(parent)
            .chain(project.owned(id))
            .chain(designs)
            .collect::<Vec<_>>()
            .join(" ")
    };
    column(&project.ok("lid_list_segments", json!({})), "id").iter().map(describe).collect()
}

#[test]
fn a_flat_project_is_read_as_it_is() {
    let project = flat();
    let before = project.snapshot();
    let found = project.ok("lid_discover", json!({"path": project.root.join("tests")}));
    assert_eq!([&found["root"], &found["inferred"]], [&json!(project.root), &json!(true)]);
    assert_eq!(
        segments(&project),
        [
            "cart CART-001 docs/llds/cart.md",
            "paying-v2 PAY-001 TAX-001 docs/llds/money.md",
            "search docs/llds/search.md"
        ]
    );
    assert_eq!(project.findings("all"), ["coverage warning docs/specs/02 Paying (v2).md:3"]);
    assert_eq!(
        column(&project.ok("lid_context", json!({"spec_id": "CART-001"}))["design"], "text").len(),
        1
    );
    assert_eq!(before, project.snapshot());
}

#[test]
fn folders_give_parents_and_tell_namesakes_apart() {
    let project = Fixture::with(&[
        ("docs/intent/web/web-design.md", DECIDED),
        ("docs/intent/web/health/health-specs.md", "- [ ] WEB-HZ-001: It shall answer.\n"),
        ("docs/intent/api/health/health-specs.md", "- [ ] API-HZ-001: It shall answer.\n"),
        ("docs/intent/api/health/health-design.md", DECIDED),
    ]);
    let expected = [
        "api-health API-HZ-001 docs/intent/api/health/health-design.md",
        "web docs/intent/web/web-design.md",
        "web-health in web WEB-HZ-001",
    ];
    assert_eq!(segments(&project), expected);
    assert_eq!(project.findings("all"), NONE);
    project.ok("lid_init", json!({}));
    assert_eq!(segments(&project), expected);
    assert_eq!(project.findings("all"), NONE);
}

#[test]
fn other_prose_in_a_specs_folder_makes_no_project() {
    let project = Fixture::with(&[("docs/specs/api.md", "# API\n\n- It should be fast.\n")]);
    project.refuses("lid_status", json!({}), "not a LID repository");
}

#[test]
fn edits_keep_to_the_layout_and_write_no_index() {
    let project = flat();
    let add = |segment: &str| {
        project.ok("lid_add_spec", json!({"segment_id": segment, "text": "It shall go."}))
    };
    assert_eq!(add("cart")["spec_id"], "CART-002");
    assert_eq!(add("search")["spec_id"], "SEARCH-001");
    project.ok("lid_rename_spec", json!({"from": "CART", "to": "BAG"}));
    project.ok("lid_append_to_design_doc", json!({"segment_id": "paying-v2", "content": "More."}));
    project.ok("lid_add_segment", json!({"segment_id": "gifts"}));
    assert!(project.read("docs/llds/money.md").ends_with("\nMore.\n"));
    assert!(project.read("docs/specs/search-specs.md").contains("SEARCH-001"));
    assert_eq!(
        segments(&project)[..2],
        ["cart BAG-001 BAG-002 docs/llds/cart.md", "gifts docs/llds/gifts.md"]
    );
    assert!(
        !project.root.join("docs/arrows").exists() && !project.root.join("docs/intent").exists()
    );

    let refusal = "edit refused: the project has no index";
    project.refuses("lid_update_segment", json!({"segment_id": "cart", "status": "OK"}), refusal);
    project.refuses("lid_add_segment", json!({"segment_id": "x", "blocks": ["cart"]}), refusal);
}

#[test]
fn init_adopts_what_is_there_and_adds_nothing_else() {
    let project = flat();
    let (inferred, findings, files) =
        (segments(&project), project.findings("all"), project.snapshot().len());
    let adopted = project.ok("lid_init", json!({}));
    assert_eq!(adopted["files_created"], json!([INDEX]));
    assert_eq!(adopted["findings"], json!({"errors": 0, "warnings": 1, "infos": 0}));
    assert_eq!(project.snapshot().len(), files + 1);
    assert_eq!((segments(&project), project.findings("all")), (inferred, findings));
    assert_eq!(project.ok("lid_status", json!({})).get("inferred"), None);
    project.ok("lid_update_segment", json!({"segment_id": "cart", "status": "OK"}));
}

#[test]
fn init_adds_a_segment_that_is_asked_for_and_reports_what_a_new_project_has() {
    let project = flat();
    project.ok("lid_init", json!({"segment": "gifts"}));
    assert_eq!(segments(&project)[1], "gifts docs/llds/gifts.md");

    let new = Fixture::with(&[("src/a.py", "# @spec CART-404\n")]);
    assert_eq!(
        column(&new.ok("lid_init", json!({}))["findings_added"], "check"),
        ["reverse-orphan"]
    );
}

#[test]
fn a_design_doc_is_found_by_the_link_to_it() {
    let spec = "- [ ] CART-001: It shall add.\n";
    for (arrow, specs) in [
        ("## Boundary\n\n- **LLD:** [totals](../lld/ui.md#totals).\n", spec.into()),
        ("| Design | `docs/lld/ui.md` |\n|-|-|\n", spec.into()),
        ("", format!("**LLD**: docs/lld/ui.md\n\n{spec}")),
    ] {
        let index = "arrows:\n  cart:\n    prefix: CART-*\n    detail: cart.md\n";
        let project = Fixture::with(&[
            (INDEX, index),
            (ARROW, arrow),
            (SPECS, &specs),
            ("docs/lld/ui.md", DECIDED),
        ]);
        project.ok("lid_append_to_design_doc", json!({"segment_id": "cart", "content": "More."}));
        assert_eq!(project.read("docs/lld/ui.md"), format!("{DECIDED}\nMore.\n"));
        assert_eq!(project.segment("cart")["prefix"], "CART");
    }
}
