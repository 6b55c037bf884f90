//! Edits change only their own bytes, and no input makes a parser panic.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use crate::support::*;

fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() }
}

/// Text that is made of YAML's and Markdown's syntax.
fn awkward(most: usize) -> impl Strategy<Value = String> {
    let pieces = &[
        "a",
        "é",
        "𝄞",
        " ",
        "\n",
        "\r\n",
        "\t",
        ": ",
        " #",
        "- ",
        "@",
        "`",
        "```",
        "\"",
        "'",
        "\\",
        "null",
        "1:30",
        "{",
        "}",
        "[",
        "]",
        "*",
        "**",
        "&a",
        "|",
        ">",
        "---",
        "<!--",
        "\u{2028}",
        "\u{feff}",
        "\u{a0}",
        "- [x] ",
        "CART-001",
        "@spec ",
        ",",
        "/",
        "..",
        "(",
        ")",
        "\n## References\n",
        "\n### Code\n- ",
        "#[test]",
        "r#\"",
        "a.md",
        "\n|-|-|\n| CART-002 |",
        "\n## CART-003",
        "\n\n**CART-004**",
        "Status: ",
        "—",
    ];
    prop::collection::vec(select(&pieces[..]), 1..most).prop_map(|pieces| pieces.concat())
}

/// A BOM or none, and a line end.
fn saving() -> impl Strategy<Value = (&'static str, &'static str)> {
    (select(&["", "\u{feff}"][..]), select(&["\n", "\r\n"][..]))
}

fn saved((bom, end): (&str, &str), text: &str) -> String {
    format!("{bom}{}", text.replace('\n', end))
}

/// What stands above the specs, a spec, and what stands between two.
const OTHER_FORMS: [(&str, &str, &str); 9] = [
    ("| Id | Requirement | Status |\n|---|---|---|\n", "| ID | TEXT | [?] |", ""),
    ("Status | Id | Text\n-|-|-\n", "`[?]` | **ID** | TEXT", ""),
    ("|Id|Requirement|\n|-|-|\n", "|ID|[?] TEXT|", ""),
    ("", "### ID [?]\n**TEXT**", "\n"),
    ("", "## [?] ID\n\nTEXT", "\n"),
    ("", "### ID\n**Status:** `[?]`\n\nTEXT", "\n"),
    ("", "**ID** `[?]`\nTEXT", "\n"),
    ("", "**ID** `[?]`  \nTEXT", "\n"),
    ("", "[?] **ID**: TEXT", "\n"),
];

proptest! {
    #![proptest_config(config(96))]

    #[test]
    fn spec_edits_change_only_their_own_bytes(
        saving in saving(),
        head in select(&["- [?] **ID**: ", "* [?] ID: ", "- `[?]` **ID** — ", "  + [?] **ID:** "][..]),
        old in select(&["old", "old\n    wrapped"][..]),
        after in select(&["", "\n", "  \n\nProse.", "\n    *Tests:* a.py\n", "\n    - note\n\n```\n- [ ] CART-001: x\n```\n"][..]),
        new in awkward(8),
    ) {
        let line = |marker: &str, id: &str| head.replace('?', marker).replace("ID", id);
        let file = |marker: &str, text: &str| {
            saved(saving, &format!("# Specs\n\n{}first\n{}{text}{after}", line("x", "CART-000"), line(marker, "CART-001")))
        };
        let project = Fixture::cart(&file(" ", old));
        project.ok("lid_update_spec_status", json!({"spec_id": "CART-001", "status": "deferred"}));
        prop_assert_eq!(project.read(SPECS), file("D", old));

        let new = format!("{new}.");
        project.ok("lid_update_spec_text", json!({"spec_id": "CART-001", "new_text": new}));
        let read = project.ok("lid_list_specs", json!({}))[1]["text"].clone();
        prop_assert!(text(&read).split_whitespace().eq(new.split_whitespace()));
        let before = project.read(SPECS);
        prop_assert_eq!(&before, &file("D", text(&read)));

        project.ok("lid_add_spec", json!({"segment_id": "cart", "spec_id": "CART-002", "text": new}));
        let added = format!("{}{}{}", line(" ", "CART-002"), text(&read), saving.1);
        prop_assert_eq!(project.read(SPECS).replace(&added, "").trim_end().to_owned(), before.trim_end());
    }

    #[test]
    fn edits_of_rows_headings_and_paragraphs_change_only_their_own_bytes(
        saving in saving(),
        (top, form, gap) in select(&OTHER_FORMS[..]),
        after in select(&["", "\n", "\n\n## Notes\nProse.", "\n\n## Sample\n```\n- [ ] CART-001: x\n```\n"][..]),
        new in awkward(8),
    ) {
        let is_row = gap.is_empty();
        let spec = |marker: &str, id: &str, text: &str| {
            let text = if is_row { text.replace('|', "\\|") } else { text.into() };
            // A bold text that has bold parts of its own is written plain.
            let form = if text.contains("**") { form.replace("**TEXT**", "TEXT") } else { form.into() };
            form.replace('?', marker).replace("ID", id).replace("TEXT", &text)
        };
        let file = |marker: &str, text: &str, added: &str| {
            let specs = [spec("x", "CART-000", "It shall lead."), spec(marker, "CART-001", text)];
            saved(saving, &format!("# Specs\n\n{top}{}{added}{after}", specs.join(&format!("\n{gap}"))))
        };
        let old = if is_row { "It shall be old." } else { "It shall be\nold." };
        let project = Fixture::cart(&file(" ", old, ""));
        project.ok("lid_update_spec_status", json!({"spec_id": "CART-001", "status": "deferred"}));
        prop_assert_eq!(project.read(SPECS), file("D", old, ""));

        let new = format!("It shall {new}.");
        project.ok("lid_update_spec_text", json!({"spec_id": "CART-001", "new_text": new}));
        let read = project.ok("lid_list_specs", json!({}))[1]["text"].clone();
        prop_assert!(text(&read).split_whitespace().eq(new.split_whitespace()));
        prop_assert_eq!(project.read(SPECS), file("D", text(&read), ""));

        project.ok("lid_add_spec", json!({"segment_id": "cart", "spec_id": "CART-002", "text": new}));
        let added = format!("\n{gap}{}", spec(" ", "CART-002", text(&read)));
        let expected = file("D", text(&read), &added) + if after.is_empty() { saving.1 } else { "" };
        prop_assert_eq!(project.read(SPECS), expected);
    }

    #[test]
    fn index_edits_change_only_their_own_bytes(
        saving in saving(),
        entry in select(&["arrows:\n  a: # key\n", "segments:\n  - id: a\n", "arrows:\n  - name: a\n"][..]),
        old in select(&["old", "null", "\"quoted\"", "'a\n      b'", ">\n      folded\n      text", "|-\n      kept"][..]),
        after in select(&["\n", "\n    # own line\n    own: [1,  2]\n", "\n\n# section\n", "\n\n\n"][..]),
        new in awkward(8),
    ) {
        let other = entry.split_once('\n').unwrap().1.replace(" a", " b");
        let start = |status: &str| saved(saving, &format!("# top\n{entry}    status: {status}   # why\n    next: "));
        let end = saved(("", saving.1), &format!("{after}{other}    status: OK"));
        let project = Fixture::with(&[(INDEX, &format!("{}{}{end}", start("OK"), old.replace('\n', saving.1)))]);
        project.ok("lid_update_segment", json!({"segment_id": "a", "status": "STALE", "next": new}));
        let index = project.read(INDEX);
        let value = index.strip_prefix(&start("STALE")).and_then(|rest| rest.strip_suffix(&end));
        // YAML 1.1 parsers take U+2028 for a line end, and refuse a BOM.
        prop_assert!(value.is_some_and(|value| !value.contains(['\n', '\r', '\u{2028}', '\u{feff}'])), "{index:?}");
        prop_assert_eq!(&project.segment("a")["next"], &new);

        project.ok("lid_add_segment", json!({"segment_id": "c", "blocks": ["a"], "parent": "b"}));
        let grown = project.read(INDEX);
        let mut lines = grown.lines();
        prop_assert!(index.lines().all(|line| lines.any(|other| other == line)), "{grown:?}");
        prop_assert_eq!(grown.matches('\n').count(), grown.matches(saving.1).count());
        prop_assert_eq!(&project.segment("a")["blocked_by"], &json!(["c"]));
    }
}

proptest! {
    #![proptest_config(config(256))]

    #[test]
    fn no_file_makes_a_project_unreadable(noise in awkward(40)) {
        let project = Fixture::cart(&noise);
        for path in [ARROW, DESIGN, "src/a.rs", "docs/decisions/a.md"] {
            project.write(path, &noise);
        }
        project.write("docs/intent/a-specs.md", "- [ ] A-001: sound\n");
        project.findings("all");
        project.ok("lid_context", json!({"path": DESIGN}));
        project.ok("lid_rename_spec", json!({"from": "A", "to": "CART-A", "dry_run": true}));
        project.write(INDEX, format!("arrows:\n  cart:\n    specs: {noise}"));
        let reply = project.call("lid_check", json!({}));
        prop_assert!(!reply.is_error() || reply.first_text().starts_with("error: not a LID repository"), "{}", reply.first_text());
    }
}
