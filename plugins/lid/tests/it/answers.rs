//! The size and shape of results.

use crate::support::*;

#[test]
fn the_tools_fit_their_budget() {
    let project = Fixture::with(&[]);
    project.harness.assert_portable();
    let manifest = project.harness.manifest();
    let listed = manifest.tools.iter().map(|tool| json!({"name": tool.name, "description": tool.description, "inputSchema": tool.input_schema}));
    let bytes = Value::from_iter(listed).to_string().len();
    assert!(bytes <= 8950 && manifest.instructions.len() <= 480, "{bytes}");
}

#[test]
fn long_lists_come_in_pages_that_add_up() {
    let numbers: Vec<_> = (1..=600).map(|n| format!("{n:03}")).collect();
    let project = Fixture::numbered(&numbers.iter().map(String::as_str).collect::<Vec<_>>());
    project.write("src/a.rs", "// @spec CART-001, GHOST-001\n".repeat(600));
    let segments = (1..600).map(|n| format!("  part-{n}: {{blockedBy: [cart]}}\n"));
    project.write(INDEX, format!("arrows:\n  cart:\n{}", segments.collect::<String>()));
    for (tool, mut arguments, list) in [
        ("lid_list_specs", json!({}), ""),
        ("lid_list_segments", json!({}), ""),
        ("lid_search", json!({"query": "SHALL"}), ""),
        ("lid_find_spec_references", json!({"spec_id": "CART-001"}), ""),
        ("lid_get_segment", json!({"segment_id": "cart"}), "/specs"),
        ("lid_status", json!({"mermaid": true}), "/segments"),
        ("lid_check", json!({"checks": ["reverse-orphan"]}), "/findings"),
    ] {
        let mut seen = 0;
        while seen < 600 {
            arguments["offset"] = seen.into();
            let reply = project.call(tool, arguments.clone());
            assert!(reply.texts().concat().len() <= 25_000, "{tool}");
            seen += reply.value().pointer(list).unwrap().as_array().unwrap().len();
            let note = reply.texts().get(1);
            assert_eq!(
                note.is_some_and(|note| note.contains(&format!("offset: {seen}"))),
                seen < 600,
                "{tool}"
            );
        }
        assert_eq!(seen, 600);
    }
    let first = project.call("lid_read_file", json!({"path": SPECS}));
    let rest = project.call(
        "lid_read_file",
        json!({"path": SPECS, "offset": first.first_text().lines().count()}),
    );
    assert_eq!([first.first_text(), rest.first_text()].concat(), project.read(SPECS));
    let dry =
        project.call("lid_rename_spec", json!({"from": "CART", "to": "BAG", "dry_run": true}));
    assert!(dry.texts().concat().len() <= 25_000 && dry.texts()[1].contains("offset"));
}

#[test]
fn the_graph_is_drawn_with_coverage_and_labels_stay_text() {
    let project = Fixture::cart("- [x] CART-001: a\n- [ ] CART-002: b\n");
    project.write(
        INDEX,
        "arrows:\n  cart: {status: OK, blocks: [end]}\n  end: {status: '\"]<b>', parent: cart}\n",
    );
    project.write("tests/a.rs", "// @spec CART-001");
    let status = project.ok("lid_status", json!({"mermaid": true}));
    let graph = "  s0[\"cart<br/>OK<br/>1/2 implemented, 1 tested\"]:::sound\n  s0 -.- s1\n  s0 -->|blocks| s1\n  s1[\"end<br/>#34;#93;#60;B#62;\"]\n";
    assert!(text(&status["mermaid"]).ends_with(graph), "{status}");
    assert_eq!(
        [&status["total_specs"], &status["open_specs"], &status["implemented_specs"]],
        [2, 1, 1]
    );
}

#[test]
fn a_name_is_no_mermaid_statement() {
    let project = Fixture::with(&[(INDEX, "arrows:\n  direction TB:\n")]);
    let status = project.ok("lid_status", json!({"mermaid": true}));
    assert!(text(&status["mermaid"]).contains("s0[\"direction#32;TB<br/>"), "{status}");
}

fn shop() -> Fixture {
    let project = Fixture::cart(
        "- [x] CART-001: The system shall round totals to cents.\n- [x] CART-002: The system shall expire coupons.\n",
    );
    let filler = "Nothing of note. ".repeat(200);
    project.write(DESIGN, format!("# Cart\n\n## Storage\n{filler}\n\n## Rounding\nA total is rounded.\n\n## Time\nSee CART-002.\n"));
    project.write("src/a.py", "import x\n\n# @spec CART-001\ndef total():\n    a = 1\n\n    return a\n\ndef other():\n    pass\n");
    project.write("tests/a.py", "# @spec CART-001, CART-002\ndef test_total(): ...\n");
    project
}

#[test]
fn context_holds_the_spec_its_design_and_its_code() {
    let project = shop();
    let context = project.ok("lid_context", json!({"spec_id": "cart-001"}));
    assert_eq!(column(&context["specs"], "segment"), ["cart"]);
    assert_eq!(column(&context["design"], "text"), ["## Rounding\nA total is rounded."]);
    assert_eq!(column(&context["citations"], "kind"), ["code", "test"]);
    assert_eq!(
        context["citations"][0]["excerpt"],
        "# @spec CART-001\ndef total():\n    a = 1\n\n    return a"
    );

    let context = project.ok("lid_context", json!({"path": "tests/a.py"}));
    assert_eq!(column(&context["specs"], "id"), ["CART-001", "CART-002"]);
    assert_eq!(context["design"][0]["text"], "## Time\nSee CART-002.");

    project.write("lib/new.py", "");
    project.write(ARROW, "## References\n### Code\n- lib/\n");
    assert_eq!(
        column(&project.ok("lid_context", json!({"path": "lib/new.py"}))["specs"], "id").len(),
        2
    );
}

#[test]
fn context_keeps_to_its_budget() {
    let project = shop();
    project.write(DESIGN, format!("## Rounding\n{}", "A \"total\" is rounded.\n".repeat(2000)));
    project.write("src/many.py", "# @spec CART-001\ndef f():\n    return 'é'\n\n".repeat(300));
    for max_bytes in [500, 900, 2000, 5000, 12_000, 40_000] {
        let reply =
            project.call("lid_context", json!({"spec_id": "CART-001", "max_bytes": max_bytes}));
        let bytes = reply.texts().concat().len();
        assert!(max_bytes / 2 < bytes && bytes <= max_bytes, "{bytes} of {max_bytes}");
        assert!(reply.texts()[1].contains("max_bytes"));
        assert_eq!(column(&reply.value()["specs"], "id"), ["CART-001"]);
    }
}

#[test]
fn each_client_has_its_own_current_project() {
    let (one, other) = (Fixture::numbered(&["001"]), Fixture::numbered(&["001", "002"]));
    let second = one.harness.new_session();
    one.ok("lid_discover", json!({}));
    assert!(second.error("lid_status", json!({})).contains("no project is open"));
    second.ok("lid_discover", json!({"path": other.root}));
    assert_eq!(
        [&one.harness, &second]
            .map(|client| client.ok("lid_status", json!({}))["total_specs"].clone()),
        [1, 2]
    );
}

#[test]
fn every_result_can_be_read_as_plain_text() {
    let project = shop();
    project.write("docs/decisions/a.md", "# One ledger\n");
    let spec = "CART-002 [implemented] The system shall expire coupons.";
    let listed = format!("{SPECS}\n2: {spec}");
    for (tool, arguments, part) in [
        ("lid_discover", json!({}), ": 1 segment."),
        ("lid_status", json!({}), "2 specs (0 open, 2 implemented, 0 deferred)\nMAPPED: cart"),
        ("lid_list_segments", json!({}), "cart MAPPED\n  detail: cart.md"),
        ("lid_get_segment", json!({"segment_id": "cart"}), spec),
        ("lid_list_specs", json!({"offset": 1}), &listed),
        ("lid_search", json!({"query": "coupons"}), &listed),
        ("lid_search", json!({"query": "tea"}), "No matches."),
        (
            "lid_find_spec_references",
            json!({"spec_id": "CART-001"}),
            "src/a.py:3: code\ntests/a.py:1: test",
        ),
        ("lid_list_decisions", json!({}), "docs/decisions/a.md: One ledger"),
        (
            "lid_context",
            json!({"spec_id": "CART-001"}),
            "src/a.py:3 (CART-001)\n# @spec CART-001\ndef total():\n",
        ),
        (
            "lid_rename_spec",
            json!({"from": "CART-002", "to": "CART-005", "dry_run": true}),
            "\n+# @spec CART-001, CART-005\n",
        ),
        (
            "lid_update_spec_status",
            json!({"spec_id": "CART-001", "status": "open"}),
            &format!("Findings added: 1 warning\n{SPECS}:1: warning: CART-001 is open"),
        ),
    ] {
        let reply = project.call(tool, arguments);
        let reading = reply.reading().unwrap();
        assert!(
            reading.contains(part) && reading.len() < reply.first_text().len() + 99,
            "{tool}: {reading}"
        );
    }
}

#[test]
fn eighty_findings_of_a_kind_read_as_a_few_lines_and_all_can_be_had() {
    let specs: String = (1..=80).map(|n| format!("- [x] CART-{n:03}: It shall add.\n")).collect();
    let project = Fixture::cart(&specs);
    project.write("src/a.rs", "\n// @spec CART-404\n");
    let reply = project.call("lid_check", json!({"fail_on": "error"}));
    let reading = reply.reading().unwrap();
    assert!(
        reading.starts_with("src/a.rs:2: error: CART-404 is cited") && reading.lines().count() < 10,
        "{reading}"
    );
    assert!(
        reading.contains("and 77 more")
            && reading.contains("1 error, 80 warnings. The check fails.")
    );
    let all =
        project.call("lid_check", json!({"checks": ["coverage"], "limit": 80, "format": "text"}));
    assert_eq!(all.first_text().matches(": warning: ").count(), 80);
}
