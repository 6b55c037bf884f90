//! The forms that projects really write.

use crate::support::*;

#[test]
fn every_spelling_of_a_spec_is_read() {
    let project = Fixture::cart(
        "\u{feff}---\r\nprefix: \"CART\"\r\n---\r\n\
         Legend:\r\n- `[x]` Implemented\r\n- [ ] — active gap\r\n- [D] **Deferred**: later\r\n\r\n\
         - [x] **CART-001**: one\r\n\
         - [X] CART-002: two\r\n\
         - `[D]` **CART-003**: three\r\n\
         * [ ] **CART-004** — four\r\n\
         + [x] **CART-005:** five\r\n  wraps\r\n\tand wraps\r\n\
         \x20 - [ ] `CART-UI-011a`: six\r\n\
         - **CART-007**: seven\r\n\
         1. [x] **CART-K8S-008**:\r\n   eight\r\n\r\n\
         ```\r\n- [x] **CART-900**: fenced\r\n```\r\n\r\n\
         <!--\r\n- [x] **CART-901**: commented\r\n-->\r\n\r\n\
         ## Notes\r\n- **CART-001**: was hard\r\n- **SHA-256**: a hash\r\n",
    );
    assert_eq!(
        project.specs(),
        [
            "CART-001 implemented one",
            "CART-002 implemented two",
            "CART-003 deferred three",
            "CART-004 open four",
            "CART-005 implemented five wraps and wraps",
            "CART-UI-011a open six",
            "CART-007 open seven",
            "CART-K8S-008 implemented eight",
        ]
    );
    assert_eq!(project.ok("lid_list_specs", json!({}))[0]["prefix"], "CART");
    assert_eq!(project.findings("unreadable"), NONE);
}

#[test]
fn a_line_that_only_looks_like_a_spec_is_reported() {
    let project = Fixture::cart(
        "- [x] **CART-ABC**: no digit\n- [~] **CART-002**: odd marker\n- [x] **CART-003**:\n\
         - [x] **cart-004**: lower case\n- [ ] The system shall have no ID.\n\n\
         > **CART-006**: The system shall be quoted.\n\n| CART-007 | The system shall be a row. |\n\n\
         - [x] **CART-008**: sound\n\n```\n- [x] **CART-009**: in a fence that stays open\n",
    );
    assert_eq!(project.specs(), ["CART-008 implemented sound"]);
    let lines = [13, 1, 2, 3, 4, 5, 7, 9].map(|line| format!("warning {SPECS}:{line}"));
    assert_eq!(project.findings("unreadable"), lines);
}

#[test]
fn a_sentence_is_read_to_its_end_and_replaced_whole() {
    let project = Fixture::cart(
        "- [ ] CART-001: It shall:\n  - add;\n  - round.\n  - [ ] CART-002: It shall answer\n    404.\n\
         - [ ] CART-003: It shall call the\nGateway.\n  - A note.\n- [ ] CART-004: It shall stop\nOwner: Sales\n",
    );
    assert_eq!(
        project.specs(),
        [
            "CART-001 open It shall: - add; - round.",
            "CART-002 open It shall answer 404.",
            "CART-003 open It shall call the Gateway.",
            "CART-004 open It shall stop",
        ]
    );
    project.ok("lid_update_spec_text", json!({"spec_id": "CART-001", "new_text": "It shall add."}));
    assert!(project.read(SPECS).starts_with("- [ ] CART-001: It shall add.\n  - [ ] CART-002"));
}

#[test]
fn no_requirement_is_passed_over_in_silence() {
    let project = Fixture::cart("### CART-001: Totals\n\n- **CART-002** [~]: It shall add.\n");
    project.write("docs/specs/plain.md", "- **PLAIN-001**: It shall count.\n");
    project.write("docs/intent/cart/needs.md", "- [ ] CART-003: It shall be found.\n");
    project
        .write("docs/intent/cart/plan.md", "- [ ] PLAIN-001: It shall count.\n- [ ] STEP-1: Ask\n");
    assert_eq!(project.specs(), ["PLAIN-001 open It shall count."]);
    let at = |line| format!("warning {SPECS}:{line}");
    let stray = "warning docs/intent/cart/needs.md:1".into();
    assert_eq!(project.findings("unreadable"), [at(1), at(3), stray]);
}

#[test]
fn every_shape_of_index_is_read() {
    for index in [
        "schema_version: 1\narrows:\n  a: {status: ok, blockedby: [b]}\n  b:\nunmapped: []\n",
        "arrows:\n  - id: a\n    status: OK\n    blockedBy:\n      - b\n  - id: b\nunmapped: {}\n",
        "arrows:\n- name: a\n  status: OK\n  blocked_by: b\n- name: b\n  status: GROUP\nunmapped:\n  # none\n",
        "segments:\n  - {id: a, name: Title, status: OK, blockedBy: [b], parent: SHOP}\n  - id: b\n",
        "\u{feff}# Note\r\n---\r\nbase: &base {status: OK}\r\narrows:\r\n  a:\r\n    <<: *base\r\n    blockedBy: [b]\r\n  b: {}\r\n",
    ] {
        let taxonomy =
            "taxonomy:\n  x: standalone\n  y: a\n  z: {label: Z, description: All of it}\n";
        let project = Fixture::with(&[(INDEX, &format!("{index}{taxonomy}"))]);
        assert_eq!(project.ok("lid_discover", json!({}))["segment_count"], 2, "{index}");
        let segment = project.segment("a");
        assert_eq!((&segment["status"], &segment["blocked_by"]), (&json!("OK"), &json!(["b"])));
        assert_eq!(project.findings("all"), NONE, "{index}");
    }
}

#[test]
fn an_odd_line_in_the_index_is_a_finding_and_the_rest_is_read() {
    for odd in [
        "next: fix: this",
        "next: @later",
        "blocks: [b",
        "next: \"open",
        "status: BROKEN",
        "parent: {a: b}",
    ] {
        let index = format!(
            "arrows:\n  a:\n    status: OK\n    {odd}\n    drift: some\n  b:\n    status: OK\n"
        );
        let project = Fixture::with(&[(INDEX, &index)]);
        assert_eq!(project.findings("all"), [format!("unreadable error {INDEX}:4")], "{odd}");
        assert_eq!(project.segment("a")["drift"], "some");
        assert_eq!(project.segment("b")["status"], "OK");
    }
}

#[test]
fn what_is_no_project_is_refused_with_its_cause() {
    Fixture::with(&[]).refuses("lid_discover", json!({}), "not a LID repository: ");
    Fixture::with(&[(INDEX, "arrows: [\n")]).refuses(
        "lid_discover",
        json!({}),
        "not a LID repository: ",
    );
    let project = Fixture::with(&[(INDEX, "schema_version: 3\narrows: {}\n")]);
    project.refuses("lid_discover", json!({}), "schema_version 3 is not supported");
    assert!(project.harness.error("lid_status", json!({})).contains("lid_discover"));

    let levels = (1..12).map(|n| format!("k{n}: &k{n} [{}]\n", format!("*k{},", n - 1).repeat(9)));
    let bomb = format!("k0: &k0 x\n{}", levels.collect::<String>());
    let text = Fixture::with(&[(INDEX, &bomb)]).refuses("lid_discover", json!({}), "not a LID");
    assert!(text.contains("aliases"), "{text}");
}

#[test]
fn references_are_read_in_every_form() {
    let project = Fixture::cart("");
    project.write(
        ARROW,
        "## References\n\n### HLD\n- docs/hld.md §4 Pricing\n\n\
         ### LLD\n- [the design](../llds/my%20cart.md#top)\n\n\
         ### EARS\n- docs/intent/cart/cart-specs.md (12 specs)\n\n\
         ### Tests / Evals\n- None yet.\n- N/A\n- `out/{segment}/x.md`\n- Run with `cargo test -p a/b`\n- tests/*.rs\n\n\
         ### Code (site)\n- src/cart.h, src/cart.c lines 10–80, see `other/thing.c`\n\
         - `data/rates.{csv,xml}` — read by `a/b.rs`\n- `src/__init__.py:12`\n- `app/[id]/page.tsx`\n\
         - https://example.com/a.md\n\n## Notes\n- `not/a/reference.rs`\n",
    );
    let table = "## References\n\n| Artifact | Location |\n|---|---|\n| Source | `t/a.rs`, `t/b.rs` (new) |\n| Tests | (none) |\n";
    project.write("docs/arrows/table.md", table);
    project.write(
        "docs/arrows/labels.md",
        "## Artifacts\n\n- **LLD**: l/a.md\n- **Code**:\n  - `l/b.rs`\n",
    );
    project.write("docs/arrows/_drafts/x.md", "## References\n### Code\n- `lost.rs`\n");
    let expected = [
        "docs/hld.md",
        "docs/llds/my cart.md",
        "tests/*.rs",
        "src/cart.h",
        "src/cart.c",
        "data/rates.csv",
        "data/rates.xml",
        "src/__init__.py",
        "app/[id]/page.tsx",
        "l/a.md",
        "l/b.rs",
        "t/a.rs",
        "t/b.rs",
    ];
    let checks = json!({"checks": ["reference-coherence", "arrow-doc-structure"]});
    let missing = column(&project.ok("lid_check", checks.clone())["findings"], "message");
    assert_eq!(missing, expected.map(|path| format!("`{path}` does not exist")));

    expected.iter().for_each(|path| project.write(&path.replace('*', "any"), ""));
    assert_eq!(project.ok("lid_check", checks)["findings"], json!([]));
}

#[test]
fn segments_own_files_and_not_prefixes() {
    let spec = |id: &str| format!("- [ ] **{id}**: text\n");
    let ears = |entry: &str| format!("## References\n### EARS\n- {entry}\n");
    let project = Fixture::with(&[
        (
            INDEX,
            "arrows:\n  auth:\n  author:\n  billing: {specs: docs/shop/specs/money.md}\n  api:\n  health: {parent: api}\n  \
             left: {detail: left.md}\n  right: {detail: right/overview.md}\n  loose:\n  old:\n",
        ),
        ("docs/intent/auth/auth-specs.md", &spec("USH-AUTH-001")),
        ("docs/intent/author/author-specs.md", &spec("AUTHOR-001")),
        ("docs/shop/specs/money.md", &spec("PAY-001")),
        ("docs/other/specs/prose.md", &spec("NOT-001")),
        ("docs/intent/a/health/health-specs.md", &spec("STRAY-001")),
        ("docs/intent/api/health/health-specs.md", &spec("HZ-001")),
        ("docs/specs/old.md", &spec("O-001")),
        (
            "docs/specs/all-specs.md",
            &["L-001", "L-002", "L-009", "R-001", "LOOSE-001"].map(spec).concat(),
        ),
        ("docs/arrows/left.md", &ears("docs/specs/all-specs.md (L-001 through L-002)")),
        (
            "docs/arrows/right/overview.md",
            &ears("`docs/specs/all-specs.md` \n  under the prefix `R`"),
        ),
    ]);
    for (segment, specs) in [
        ("auth", &["USH-AUTH-001"][..]),
        ("billing", &["PAY-001"]),
        ("health", &["HZ-001"]),
        ("old", &["O-001"]),
        ("left", &["L-001", "L-002", "L-009"]),
        ("right", &["R-001"]),
        ("loose", &["LOOSE-001"]),
        ("api", &[]),
    ] {
        assert_eq!(project.owned(segment), specs, "{segment}");
    }
    let listed =
        |filter: &str| column(&project.ok("lid_list_specs", json!({"segment_id": filter})), "id");
    assert_eq!(listed("billing"), ["PAY-001"]);
    assert_eq!(listed("ush-auth"), ["USH-AUTH-001"]);
    assert_eq!(listed("not"), NONE);
    assert_eq!(project.findings("orphan"), ["warning docs/intent/a/health/health-specs.md:1"]);
}

#[test]
fn documents_count_even_where_git_ignores_them() {
    let project = Fixture::numbered(&["001"]);
    project.write(".ignore", "docs/\n");
    assert_eq!(project.owned("cart"), ["CART-001"]);
    project.write(SPECS, "- [ ] **CART-002**: text\n");
    assert_eq!(project.owned("cart"), ["CART-002"]);
}

#[test]
fn a_segment_may_be_about_secrets() {
    let project = Fixture::cart("");
    project.ok("lid_add_segment", json!({"segment_id": "secrets"}));
    project.ok("lid_add_spec", json!({"segment_id": "secrets", "text": "Keys shall rotate."}));
    assert_eq!(project.owned("secrets"), ["SECRETS-001"]);
}

#[test]
fn decision_docs_are_listed_by_scope() {
    let project = Fixture::cart("");
    project.write("docs/decisions/one.md", "Intro\n\n# One ledger\n");
    project.write("docs/decisions/README.md", "# Not one\n");
    project.write("docs/intent/cart/decisions/queue.md", "# A queue\n");
    let all = project.ok("lid_list_decisions", json!({}));
    assert_eq!(column(&all, "title"), ["One ledger", "A queue"]);
    assert_eq!(all[0]["scope"], json!({"kind": "project"}));
    let nodes = project.ok("lid_list_decisions", json!({"scope_filter": "node"}));
    assert_eq!(nodes[0]["scope"], json!({"kind": "node", "segment": "cart"}));
    assert_eq!(project.ok("lid_get_decision", json!({"path": nodes[0]["path"]})), "# A queue\n");
    assert_eq!(column(&project.segment("cart")["decision_docs"], "title"), ["A queue"]);
}
