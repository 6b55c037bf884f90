//! Sound projects, written loosely, that must give no finding.

use crate::support::*;

const DECIDED: &str = "## Decisions\n\n| Decision | Chosen |\n|---|---|\n| Store | A queue |\n";

#[test]
fn notes_among_specs_are_no_specs() {
    let project = Fixture::cart(
        "---\nprefix: CART-*\n---\n- [ ] **CART-001**: It shall add.\n\n## Notes\n\
         - **ISO-8601**: dates must use it\n- **TAX-001**: should be read first\n\
         - **CART-002**: Removed in favour of CART-001\n",
    );
    assert_eq!(project.specs(), ["CART-001 open It shall add."]);
    assert_eq!(project.findings("all"), NONE);
}

#[test]
fn paths_may_be_shortened_or_marked_up_and_names_are_no_paths() {
    let project = Fixture::numbered(&["001", "002"]);
    for path in
        ["core/src/lib.rs", "core/src/parse/mod.rs", "app/[id]/a.ts", "c/a.h", "c/a.c", "p/__a.py"]
    {
        project.write(path, "");
    }
    project.write(
        ARROW,
        "Specs are called CART-00X.\n\n## References\n\n| Upstream | `rust-lang/rust` |\n|-|-|\n| Fork | `some-one/rust` |\n\n\
         ### EARS\n- CART-001/002\n\n### Code\n- `core/src/lib.rs`, `parse/mod.rs`\n- `mod.rs` (tests inline)\n\
         - `app/[id]/*.ts`\n- c/a.h/.c\n- _c/a.h_\n- *c/a.c*\n- p/\\_\\_a.py\n- Next.js router\n- I/O-bound\n",
    );
    assert_eq!(project.findings("all"), NONE);

    let lost =
        "## References\n### Code\n- c/a.c lines 1–9, c/b.c\n- Server: c/d.c\n- `c/a.c` / `e.c`\n";
    project.write(ARROW, lost);
    let expected = [3, 4, 5].map(|line| format!("error {ARROW}:{line}"));
    assert_eq!(project.findings("reference-coherence"), expected);
}

#[test]
fn a_nested_segment_may_be_called_by_its_path() {
    let project = Fixture::with(&[
        (INDEX, "arrows:\n  web: {parent: none, blockedBy: None}\n  web-health: {parent: web}\n"),
        ("docs/intent/web/health/health-specs.md", "- [ ] WEB-HZ-001: It shall answer.\n"),
        ("docs/intent/web/health/health-design.md", DECIDED),
    ]);
    assert_eq!(project.owned("web-health"), ["WEB-HZ-001"]);
    assert_eq!(project.owned("web"), NONE);
    assert_eq!(project.findings("all"), NONE);
}

#[test]
fn an_arrow_doc_may_name_the_ids_that_it_calls_retired() {
    let project = Fixture::numbered(&["001"]);
    project.write(
        ARROW,
        "One spec; `CART-002` retired. See CART-101.\nCART-003 and CART-004 were removed, CART-102 stays.\n\
         Withdrawn: CART-005, CART-006\n~~CART-007~~ is superseded by CART-103.\nCART-104: an item is removed.\n\n\
         ## Retired specs\n- CART-008: too slow\n",
    );
    let report = project.ok("lid_check", json!({}));
    assert_eq!(
        column(&report["findings"], "spec"),
        ["CART-101", "CART-102", "CART-103", "CART-104"]
    );
}

#[test]
fn an_example_in_a_string_is_no_citation_and_terraform_has_tests() {
    let project = Fixture::cart("- [x] CART-001: It shall add.\n");
    project.write("cart.tftest.hcl", "# @spec CART-001\n");
    project.write(
        "a.js",
        "HELP = \"cite as: @spec DEMO-001\"\nit('adds @spec CART-404')\n// don't @spec DEMO-002\n",
    );
    assert_eq!(
        project.findings("all"),
        ["reverse-orphan error a.js:2", "reverse-orphan error a.js:3"]
    );
}
