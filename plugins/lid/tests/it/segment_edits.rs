use crate::support::*;

fn add(project: &Fixture, arguments: Value) -> String {
    let action = project.ok("lid_add_segment", arguments)["action"].clone();
    text(&action).split("prefix: ").nth(1).unwrap().trim_end_matches(')').into()
}

/// The index after one update of the segment `a`.
#[track_caller]
fn updated(index: &str, mut fields: Value) -> String {
    let project = Fixture::with(&[(INDEX, index)]);
    fields["segment_id"] = "a".into();
    project.ok("lid_update_segment", fields);
    project.read(INDEX)
}

#[test]
fn a_fresh_scaffold_passes_every_check() {
    let project = Fixture::with(&[]);
    let before = project.snapshot();
    for path in [project.root.clone(), project.root.join("new")] {
        assert!(
            text(&project.ok("lid_init", json!({"path": path, "dry_run": true}))["diff"])
                .contains("+arrows:")
        );
    }
    project.refuses("lid_init", json!({"segment": "a-"}), "invalid segment id: a-");
    assert_eq!(before, project.snapshot());

    let made = project.ok("lid_init", json!({"segment": "auth"}));
    let files = [
        "docs/arrows/auth/overview.md",
        "docs/intent/auth/auth-specs.md",
        "docs/intent/auth/auth-design.md",
    ];
    assert_eq!(
        made["files_created"],
        json!([INDEX, files[0], files[1], files[2], "AGENTS.md", "CLAUDE.md"])
    );
    assert!(
        project
            .refuses("lid_init", json!({}), "not a LID repository")
            .contains("project already initialized")
    );
    assert_eq!(add(&project, json!({"segment_id": "pay", "blocks": ["auth"]})), "PAY");
    assert_eq!(add(&project, json!({"segment_id": "card", "parent": "pay"})), "PAY-CARD");
    assert_eq!(
        add(&project, json!({"segment_id": "no", "parent": "card", "spec_prefix": "NO"})),
        "NO"
    );
    add(
        &project,
        json!({"segment_id": "top", "children": ["auth"], "detail": "../intent/top/top-design.md"}),
    );
    assert!(project.root.join("docs/intent/pay/card/no/no-specs.md").exists());
    assert_eq!(project.segment("pay")["children"], json!(["card"]));
    assert_eq!(project.segment("auth")["blocked_by"], json!(["pay"]));
    assert_eq!(project.segment("auth")["parent"], "top");
    assert_eq!(project.harness.ok("lid_check", json!({}))["findings"], json!([]));
}

#[test]
fn scaffolding_keeps_the_files_that_are_there() {
    let kept = [
        (SPECS, "- [ ] **BAG-001**: mine\n"),
        (DESIGN, "mine"),
        ("AGENTS.md", "mine"),
        ("CLAUDE.md", "mine"),
    ];
    let (first, second) = (Fixture::with(&kept), Fixture::with(&kept));
    first.ok("lid_init", json!({"segment": "cart"}));
    second.write(INDEX, "arrows:\n  core:\n");
    assert_eq!(add(&second, json!({"segment_id": "cart"})), "BAG");
    for (path, content) in kept {
        assert_eq!([first.read(path), second.read(path)], [content; 2]);
    }
}

#[test]
fn the_prefix_follows_the_majority_or_the_parent() {
    for (existing, parent, expected) in [
        (&[][..], None, "RATE-LIMIT"),
        (&["CORE"], None, "RATE-LIMIT"),
        (&["USH-AUTH"], None, "USH-RATE-LIMIT"),
        (&["USH-AUTH", "USH-API", "OPS-LOG"], None, "USH-RATE-LIMIT"),
        (&["USH-AUTH", "OPS-LOG"], None, "RATE-LIMIT"),
        (&["USH-AUTH", "CORE"], None, "RATE-LIMIT"),
        (&["USH-AUTH", "USH-API"], Some("s1"), "USH-API-RATE-LIMIT"),
        (&["USH-AUTH"], Some("group"), "USH-GROUP-RATE-LIMIT"),
    ] {
        let project = Fixture::with(&[(INDEX, "arrows:\n  group:\n")]);
        for (n, prefix) in existing.iter().enumerate() {
            add(&project, json!({"segment_id": format!("s{n}"), "spec_prefix": prefix}));
        }
        assert_eq!(add(&project, json!({"segment_id": "rate-limit", "parent": parent})), expected);
        assert_eq!(project.findings("all"), NONE);
    }
}

#[test]
fn a_segment_is_added_in_the_shape_of_the_index() {
    let (map, fields) = ("arrows:\n  b:\n", "    status: UNMAPPED\n    detail: b/overview.md\n");
    for (before, after) in [
        (
            "arrows:\n  a: # one\n    x: 1\n\n# end\nunmapped: []\n",
            format!("arrows:\n  a: # one\n    x: 1\n  b:\n{fields}\n# end\nunmapped: []\n"),
        ),
        (
            "arrows:\n  - name: a\n    x: 1\n",
            format!("arrows:\n  - name: a\n    x: 1\n  - name: b\n{fields}"),
        ),
        (
            "segments:\n  - id: a\n    name: A",
            format!("segments:\n  - id: a\n    name: A\n  - id: b\n{fields}"),
        ),
        (
            "arrows:\n  a:\n    x: 1\n    # of a\n  # of all\n",
            format!("arrows:\n  a:\n    x: 1\n    # of a\n  b:\n{fields}  # of all\n"),
        ),
        ("schema_version: 2\n", format!("schema_version: 2\n{map}{fields}")),
        ("arrows:\n", format!("{map}{fields}")),
        ("arrows: {}\n", format!("{map}{fields}")),
    ] {
        let project = Fixture::with(&[(INDEX, before)]);
        add(&project, json!({"segment_id": "b"}));
        assert_eq!(project.read(INDEX).trim_end(), after.trim_end());
    }
}

#[test]
fn an_update_keeps_comments_indent_and_line_ends() {
    let index = "\u{feff}# top\r\narrows:\r\n    a:  # key\r\n        status: OK  # why\r\n        own: {x: 1}\r\n";
    assert_eq!(updated(index, json!({"status": "stale"})), index.replace("OK", "STALE"));
    let folded = "arrows:\n  a:\n    next: >\n      old\n      text\n\n  b:\n";
    assert_eq!(
        updated(folded, json!({"next": "@new"})),
        "arrows:\n  a:\n    next: \"@new\"\n\n  b:\n"
    );
    assert_eq!(
        updated("arrows:\n  a:\n    x: 1\n    next: old\n\n  b:\n", json!({"next": ""})),
        "arrows:\n  a:\n    x: 1\n\n  b:\n"
    );
}

#[test]
fn both_ends_of_a_link_change_together() {
    let index = "arrows:\n  a:\n    blocks:\n      - b  # stays\n      - c\n  b:\n    blockedby: [a]\n  c:\n    blockedBy: [a]\n  d:\n    blockedby: [b]\n";
    let expected = "arrows:\n  a:\n    blocks:\n      - b  # stays\n      - d\n  b:\n    blockedby: [a]\n  c:\n    blockedBy: []\n  d:\n    blockedby: [b, a]\n";
    assert_eq!(updated(index, json!({"blocks": ["b", "d"]})), expected);
    let index = "arrows:\n  a:\n  b:\n    blockedBy: none\n";
    assert!(updated(index, json!({"blocks": ["b"]})).ends_with("blockedBy: [a]\n"));
    let index = "arrows:\n  a:\n    parent: b\n  b:\n    children: [a]\n  c:\n    x: 1\n";
    let expected =
        "arrows:\n  a:\n    parent: c\n  b:\n    children: []\n  c:\n    x: 1\n    children: [a]\n";
    assert_eq!(updated(index, json!({"parent": "c"})), expected);
}

#[test]
fn a_bracketed_list_of_several_lines_keeps_its_comments_and_shape() {
    for (before, wanted, after) in [
        ("[ # why|b, # é|# more|c, # last|]", "b d", "[ # why|b, # é|# more|d,|]"),
        ("[|b, # one|c # two|]", "b c d", "[|b, # one|c, # two|d|]"),
        ("[|'b', # one|]", "c b", "[|c,|'b', # one|]"),
        ("[b, # one|c]", "b c d", "[b, # one|c, d]"),
        ("[b, c, # both|d]", "c d", "[c, # both|d]"),
        ("[b, c, # both|d]", "b d", "[b, # both|d]"),
        ("[ # none yet|]", "b c", "[b, c # none yet|]"),
    ] {
        for end in ["\n", "\r\n"] {
            let index = |list: &str| {
                let list = list.replace('|', "\n      ");
                format!("\u{feff}# é\narrows:\n  a:\n    blocks: {list} # end\n  b:")
                    .replace('\n', end)
            };
            let source = format!("{}{end}  c:{end}  d:{end}", index(before));
            let result = updated(&source, json!({"blocks": Vec::from_iter(wanted.split(' '))}));
            assert!(result.starts_with(&index(after)), "{before}: {result}");
        }
    }
}

#[test]
fn an_edit_that_would_break_the_index_is_refused() {
    let project = Fixture::with(&[(
        INDEX,
        "arrows:\n  a: {status: &s OK, blocks: [b]}\n  b: {status: *s}\n",
    )]);
    for (fields, opening) in [
        (json!({"segment_id": "b", "blocks": ["a"]}), "edit refused"),
        (json!({"segment_id": "a", "blocks": ["a"]}), "edit refused"),
        (json!({"segment_id": "a", "parent": "b"}), "edit refused"),
        (json!({"segment_id": "a", "next": "x", "blocks": ["ghost"]}), "segment not found: ghost"),
        (json!({"segment_id": "a", "parent": "x: y"}), "invalid segment id"),
        (json!({"segment_id": "a", "status": "fine"}), "invalid status: fine"),
        (json!({"segment_id": "a", "status": "stale"}), "yaml error"),
    ] {
        project.refuses("lid_update_segment", fields, opening);
    }
    project.refuses("lid_add_segment", json!({"segment_id": "a"}), "segment already exists: a");
    project.refuses(
        "lid_add_segment",
        json!({"segment_id": "c", "detail": "../../../x.md"}),
        "invalid argument: path",
    );
    project.write(INDEX, "arrows:\n  a:\n    next: a: b\n");
    let text = project.refuses(
        "lid_update_segment",
        json!({"segment_id": "a", "status": "ok"}),
        "yaml error",
    );
    assert!(text.contains("line 3"), "{text}");
}

#[test]
fn an_old_cycle_does_not_block_the_edit_that_mends_it() {
    let index = "arrows:\n  a:\n    x: 1\n    blocks: [b]\n  b:\n    blocks: [a]\n";
    assert!(updated(index, json!({"next": "x"})).contains("next: x"));
    assert_eq!(
        updated(index, json!({"blocks": []})),
        "arrows:\n  a:\n    x: 1\n  b:\n    blocks: [a]\n"
    );
}
