use crate::support::*;

#[test]
fn faults_of_the_index_are_found_at_their_lines() {
    let index = "taxonomy:\n  all: [a, ghost]\narrows:\n\
        \x20 a:\n    blocks: [b, ghost]\n    detail: lost.md\n\
        \x20 b:\n    blockedBy: [a]\n    blocks: [a]\n    status: MERGED\n\
        \x20 c:\n    merged_into: a\n    children: [d]\n    sources: [src/lost.rs]\n\
        \x20 d:\n    parent: e\n  e:\n    parent: d\n";
    let project = Fixture::with(&[(INDEX, index)]);
    let at = |severity: &str, line: u32| format!("{severity} {INDEX}:{line}");
    let missing = "error docs/arrows/lost.md:6".into();
    assert_eq!(
        project.findings("schema"),
        [at("error", 5), missing, at("error", 7), at("error", 2), at("warning", 12)]
    );
    assert_eq!(project.findings("dag"), [at("error", 4), at("error", 15)]);
    assert_eq!(project.findings("index-references"), [at("error", 14)]);
    assert_eq!(
        project.findings("link-symmetry"),
        [at("warning", 13), at("warning", 16), at("warning", 18), at("info", 9)]
    );
}

#[test]
fn faults_of_specs_and_documents_are_found_at_their_lines() {
    let project = Fixture::cart(
        "---\nprefix: BAG\n---\n**Implementing artifacts**:\n- src/a.rs\n- src/lost.rs\n\n\
         - [x] **BAG-001**: untested\n- [ ] **BAG-002**: in code\n- [ ] **BAG-003**: test first\n\
         - [D] **BAG-004**: in prose\n- [ ] **BAG-001**: again\n- [ ] **BOX-001**: It shall go and shall stop.\n",
    );
    project.write("src/a.rs", "// @spec BAG-001, BAG-002\n// @spec BAG-404\n");
    project.write("tests/a.rs", "// @spec BAG-003\n");
    project.write("README.md", "@spec BAG-004, BAG-405\n");
    project.write(
        ARROW,
        "BAG-406 and SHA-256\n\n## References\n### Gossip\n### Code\n- src/lost.rs\n",
    );
    project.write(DESIGN, "## 7. Key Design Decisions\n\n| A | B |\n|---|---|\n| x | [inferred] |\n\n- [x] **BAG-009**: here\n");
    project.write("docs/llds/stray.md", "# Stray\n");
    project.write("docs/intent/nowhere/decisions/a.md", "@spec BAG-001\n");
    let decision = "decisions-structure warning docs/intent/nowhere/decisions/a.md:1";
    assert_eq!(
        project.findings("all"),
        [
            &format!("reference-coherence error {ARROW}:6"),
            "reverse-orphan error src/a.rs:2",
            &format!("spec-id-format error {SPECS}:12"),
            &format!("implementing-artifacts error {SPECS}:6"),
            "orphan warning docs/llds/stray.md:1",
            &format!("spec-id-format warning {SPECS}:13"),
            &format!("coverage warning {SPECS}:8"),
            &format!("spec-status-counts warning {SPECS}:9"),
            "lld-decisions warning docs/llds/stray.md:1",
            decision,
            decision,
            decision,
            &format!("path-coherent-prefix warning {SPECS}:2"),
            &format!("arrow-spec-ids warning {ARROW}:1"),
            &format!("spec-in-design warning {DESIGN}:7"),
            &format!("arrow-doc-structure info {ARROW}:4"),
            &format!("lld-decisions info {DESIGN}:1"),
            &format!("compound-spec info {SPECS}:13"),
        ]
    );
    let report = project.ok("lid_check", json!({"limit": 1}));
    assert_eq!([&report["total"], &report["errors"], &report["warnings"]], [15, 4, 11]);
}

#[test]
fn unmapped_documents_are_no_orphans() {
    let index = "arrows: {}\nunmapped:\n  docs:\n    llds: [a.md]\n    specs:\n      - docs/specs/b-specs.md  # later\n";
    let project =
        Fixture::with(&[(INDEX, index), ("docs/llds/a.md", ""), ("docs/specs/b-specs.md", "")]);
    assert_eq!(project.findings("orphan"), NONE);
}

#[test]
fn fail_on_is_judged_on_all_findings() {
    let project = Fixture::cart("- [x] **CART-001**: untested\n");
    let fails = |level: &str| {
        project.call("lid_check", json!({"fail_on": level, "offset": 9})).is_failing()
    };
    assert_eq!(["error", "Warning", "info"].map(fails), [false, true, true]);
    assert!(!project.call("lid_check", json!({})).is_failing());
    project.refuses("lid_check", json!({"fail_on": "fatal"}), "invalid argument");
}

#[test]
fn a_misspelt_check_gives_no_clean_report() {
    let text =
        Fixture::cart("").refuses("lid_check", json!({"checks": ["coverag"]}), "invalid argument");
    assert!(text.contains("Did you mean coverage?"), "{text}");
}
