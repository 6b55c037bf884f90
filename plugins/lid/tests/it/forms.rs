//! Specs as tables, headings and paragraphs, and what only looks like them.

use crate::support::*;

#[test]
fn rows_are_specs_where_a_column_holds_requirements() {
    let project = Fixture::cart(
        "| Marker | Meaning |\n|---|---|\n| `[x]` | Implemented |\n\n\
         | Pattern | Form |\n|---|---|\n| Event | WHEN x THE SYSTEM SHALL y |\n\n\
         | ID | Requirement | Status |\n|---|---|---|\n\
         | CART-001 | It SHALL add. | [x] → #4 |\n| CART-001a | Totals are `a|b`. | [ ] → #8 |\n\n\
         ## More\nStatus | ID | Requirement (EARS)\n:-:|--|--\n`[D]` | **CART-002** | **When** asked, it **shall** show a \\| b.\n\n\
         | ID | Priority | Requirement |\n|---|---|---|\n| <a id=\"c\"></a>CART-003 | P0 | It shall round. |\n\n\
         | # | ID | Description | State |\n|-|-|-|-|\n| 1 | CART-004 | It shall stop. | ✅ Done |\n| 2 | CART-005 | It shall go. | Draft |\n\n\
         ## Tests\n| Requirement | Test | Status |\n|---|---|---|\n| CART-001 | should add | [x] |\n| CART-003 | rounds | [ ] |\n",
    );
    project.write("tests/a.sql", "-- @spec CART-001, CART-004\n");
    project.write("src/a.sql", "-- @spec CART-003\n");
    assert_eq!(
        project.specs(),
        [
            "CART-001 implemented It SHALL add.",
            "CART-001a open Totals are `a|b`.",
            "CART-002 deferred **When** asked, it **shall** show a | b.",
            "CART-003 open It shall round.",
            "CART-004 implemented It shall stop.",
            "CART-005 open It shall go.",
        ]
    );
    assert_eq!(project.findings("all"), NONE);
}

#[test]
fn headings_and_paragraphs_are_specs_without_their_notes() {
    let project = Fixture::cart(
        "# Specs\n\n## Contents\n- [CART-001](#cart-001)\n- **CART-002**: Rounding\n\n\
         ### CART-001 [x]\n**It shall add.**\n\nSource: the shop.\n\n\
         ### CART-002: Rounding `[D]`\n\nIt shall\nround.\n**Rationale:** It must.\n\n\
         ### CART-003 — Stop\n**Status:** Implemented\n**Priority:** P0\n\nIt shall stop.\n\n\
         ### [ ] CART-004: It shall be a title.\n\nA remark.\n\n\
         ### CART-005: A section\n\nWhat it must do:\n\n- [ ] **CART-005**: It shall be listed.\n\n\
         ## Paragraphs\n**CART-006** `[x]`  \nIt shall go on\nfor two lines.\n**CART-007** `[ ]`\nIt shall follow\n**CART-006** closely.\n\n\
         **CART-008**: It shall be brief.\n\n**CART-006** is why it must be fast.\n",
    );
    project.write("tests/a.py", "# @spec CART-001, CART-003, CART-006\n");
    assert_eq!(
        project.specs(),
        [
            "CART-001 implemented It shall add.",
            "CART-002 deferred It shall round.",
            "CART-003 implemented It shall stop.",
            "CART-004 open It shall be a title.",
            "CART-005 open It shall be listed.",
            "CART-006 implemented It shall go on for two lines.",
            "CART-007 open It shall follow **CART-006** closely.",
            "CART-008 open It shall be brief.",
        ]
    );
    assert_eq!(project.findings("all"), NONE);
}

#[test]
fn an_id_that_is_defined_twice_in_one_form_is_an_error() {
    for specs in [
        "| ID | Requirement |\n|-|-|\n| CART-001 | It shall add. |\n| CART-001 | It shall go. |\n",
        "## CART-001 [ ]\nIt shall add.\n\n## CART-001 [ ]\nIt shall go.\n",
    ] {
        assert_eq!(
            Fixture::cart(specs).findings("all"),
            [format!("spec-id-format error {SPECS}:4")]
        );
    }
}

#[test]
fn a_spec_that_is_not_read_is_one_finding_and_its_citations_are_none() {
    let utf16: Vec<_> =
        "\u{feff}- [x] CART-002: It shall go.".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (path, content) in [
        (SPECS, &b"- [~] **CART-002**: It shall go."[..]),
        (SPECS, b"> **CART-002**: It shall go."),
        (SPECS, b"**CART-002** `[x]`\n\n- a list"),
        (SPECS, b"### CART-002 [?]\nIt shall go."),
        (SPECS, b"### CART-002: Going [x]\n- It shall go."),
        (SPECS, b"### Requirement CART-002\nIt shall go."),
        (SPECS, b"| ID | Requirement | Status |\n|-|-|-|\n| CART-002 | It shall go. | [~] |"),
        (SPECS, b"| Area | No. | Text |\n|-|-|-|\n| Sums | CART-002 | It shall go. |"),
        (SPECS, b"```\n- [x] CART-002: It shall go."),
        (SPECS, &utf16),
        ("docs/specs/other.md", b"### CART-002\n\n- It shall go."),
        ("docs/intent/cart/needs.md", b"## CART-002\nIt shall go."),
    ] {
        let project = Fixture::cart("");
        project.write(path, content);
        project.write("src/a.rs", "// @spec CART-002\n// @spec CART-404\n");
        let shown = String::from_utf8_lossy(content);
        assert_eq!(project.findings("reverse-orphan"), ["error src/a.rs:2"], "{shown}");
        let unread = project.findings("unreadable");
        assert!(unread.len() == 1 && unread[0].contains(path), "{shown}: {unread:?}");
    }
}

#[test]
fn a_file_that_is_not_utf8_is_reported_at_its_line() {
    let project = Fixture::cart("");
    project.write(SPECS, b"# Specs\n- [ ] CART-001: The caf\xe9 shall add.\n");
    assert_eq!(project.findings("all"), [format!("unreadable warning {SPECS}:2")]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_that_is_not_utf8_is_reported() {
    use std::os::unix::ffi::OsStrExt;
    let project = Fixture::cart("");
    let name = std::ffi::OsStr::from_bytes(b"caf\xe9.py");
    std::fs::write(project.root.join(name), "# @spec CART-404\n").unwrap();
    assert_eq!(project.findings("all"), ["unreadable warning caf\u{fffd}.py:1"]);
}

#[test]
fn rewording_keeps_the_notes_under_a_spec() {
    for notes in [
        "  *Tests:* `tests/a.py`.\n  *Code:* `a.py`,\n  `b.py`.\n",
        "  Tests: tests/a.py\n",
        "  **Owner**: Sales\n",
        "  _Checked by hand._\n",
        "  → tests/a.py\n",
    ] {
        let project =
            Fixture::cart(&format!("- [x] **CART-001** — It shall add\n  it up.\n{notes}"));
        project.ok(
            "lid_update_spec_text",
            json!({"spec_id": "CART-001", "new_text": "It shall sum."}),
        );
        assert_eq!(project.read(SPECS), format!("- [x] **CART-001** — It shall sum.\n{notes}"));
    }
}

#[test]
fn a_status_is_written_where_the_form_has_room() {
    let table = "| ID | Requirement | Status |\n|-|-|-|\n| CART-001 | It shall add. |";
    for (before, after) in [
        (
            "| ID | Text |\n|-|-|\n| CART-001 | It shall add. |",
            "| ID | Text |\n|-|-|\n| CART-001 | [D] It shall add. |",
        ),
        (&format!("{table} |"), &format!("{table} [D] |")),
        (&format!("{table} Done (#4) |"), &format!("{table} Deferred (#4) |")),
        ("## CART-001: Sums\nIt shall add.", "## CART-001 [D]: Sums\nIt shall add."),
        (
            "## CART-001\nStatus: open\n\nIt shall add.",
            "## CART-001\nStatus: deferred\n\nIt shall add.",
        ),
        ("**CART-001**\nIt shall add.", "**CART-001** `[D]`\nIt shall add."),
    ] {
        let project = Fixture::cart(before);
        project.ok("lid_update_spec_status", json!({"spec_id": "CART-001", "status": "deferred"}));
        assert_eq!(project.read(SPECS), after);
    }
}

#[test]
fn a_new_spec_takes_the_form_but_not_the_particulars_of_its_neighbour() {
    for (before, added, after) in [
        (
            "| ID | Pri | Text | Status |\n|-|-|-|-|\n| CART-001 | P0 | It shall `a|b`. | [x] → #4 |\n",
            "| CART-002 |  | It shall go. | [ ] |\n",
            "\nEnd.\n",
        ),
        (
            "## CART-001: Sums [x]\n**It shall add.**\n\nSource: a.\n",
            "\n## CART-002 [ ]\n**It shall go.**\n",
            "\n---\n\n## Notes\n",
        ),
        (
            "**CART-001** `[x]`  \nIt shall add.\n\n*Rationale:* a.\n",
            "\n**CART-002** `[ ]`  \nIt shall go.\n",
            "\nProse.\n",
        ),
    ] {
        let project = Fixture::cart(&format!("{before}{after}"));
        project.ok("lid_add_spec", json!({"segment_id": "cart", "text": "It shall go."}));
        assert_eq!(project.read(SPECS), format!("{before}{added}{after}"));
    }
}

#[test]
fn text_that_would_become_markup_is_refused() {
    let project = Fixture::cart("## CART-001 [ ]\nIt shall add.\n");
    for text in ["## CART-009 [x] It shall forge.", "- [x] CART-009: It shall forge.", "```"] {
        let arguments = json!({"spec_id": "CART-001", "new_text": text});
        project.refuses("lid_update_spec_text", arguments, "edit refused");
    }
}

#[test]
fn a_list_that_ends_the_sentence_may_follow_a_blank_line() {
    let project = Fixture::cart(
        "### CART-001 [ ]\n\nIt shall:\n\n- add\n- round\n\nSource: the shop.\n\n\
         **CART-002** `[ ]`\nIt shall show this:\n\n- Tests: none\n",
    );
    assert_eq!(
        project.specs(),
        ["CART-001 open It shall: - add - round", "CART-002 open It shall show this:"]
    );
}

#[test]
fn a_row_with_more_than_its_id_in_the_cell_is_reported_and_not_its_citation() {
    let project = Fixture::cart(
        "| ID | Requirement |\n|-|-|\n| CART-001 | It shall add. |\n| CART-002 (new) | Is fast. |\n",
    );
    project.write("tests/a.py", "# @spec CART-002\n");
    let findings = project.findings("all");
    assert!(matches!(&findings[..], [only] if only.contains("unreadable")), "{findings:?}");
}
