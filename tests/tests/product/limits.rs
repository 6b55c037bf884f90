//! Input past a stated limit is refused, by a server whose memory and processor time are capped.
//! The host's own limits are in `host::protocol`; those on fetches and counts of files, in the packs.

use packhost_tests::{Client, Sandbox, Value, binary, json};

/// Enough for a debug build and the address space that allocators reserve, and far too little to
/// expand or read any of these inputs.
const CAPS: &str = r#"ulimit -d 2500000 && ulimit -t 30 && exec "$0" serve"#;

fn capped(sandbox: &Sandbox) -> Client {
    Client::connect(sandbox.program("sh", &["-c", CAPS, binary().to_str().unwrap()]))
}

/// A sparse file of 8 GiB.
fn write_huge(sandbox: &Sandbox, path: &str, start: &str) {
    let file = std::fs::File::options().append(true).open(sandbox.write(path, start)).unwrap();
    file.set_len(8 << 30).unwrap();
}

fn nested(depth: usize) -> Value {
    (0..depth).fold(json!(1), |inner, _| json!({"a": inner}))
}

#[test]
fn oversized_arguments_are_refused_naming_the_limit() {
    let sandbox = crate::with_gates_open();
    let mut client = capped(&sandbox);
    client.ok("lid_init", json!({"path": "."}));
    let text = |bytes: usize| "word ".repeat(bytes / 5 + 1);
    for (tool, arguments, limit) in [
        ("lid_add_spec", json!({"segment_id": "core", "text": text(10_010)}), "10000"),
        ("lid_update_segment", json!({"segment_id": "core", "next": text(10_010)}), "10000"),
        (
            "lid_append_to_design_doc",
            json!({"segment_id": "core", "content": text(2 << 20)}),
            "1048576",
        ),
        ("lcdl_build_context_pack", json!({"task": text(200_010)}), "200000"),
        ("lcdl_decompose", json!({"task_description": text(200_010)}), "200000"),
        ("search", json!({"query": text(2_010), "library": "json"}), "2000"),
        ("get_symbol", json!({"ids": vec!["a"; 201], "library": "json"}), "200"),
        ("lcp_extract_reference", json!({"protocol": "acp", "document": nested(65)}), "64"),
        (
            "lcp_extract_reference",
            json!({"protocol": "acp", "document": {"a": text(5 << 20)}}),
            "4194304",
        ),
    ] {
        let error = client.error(tool, arguments);
        assert!(
            error.replace(',', "").contains(limit) && error.len() < 2000,
            "{tool}: {error:.500}"
        );
    }
    let huge = json!({"task_id": "llm_boolean_gate", "input": {"facts": vec![0; 200_001]}});
    assert!(client.call("lcdl_verify", huge).text().contains("more than 200000 values"));
}

#[test]
fn oversized_files_are_refused_or_passed_over_unread() {
    let sandbox = crate::with_gates_open();
    write_huge(&sandbox, "huge.lmeta", "{");
    write_huge(&sandbox, "src/huge.rs", "fn retry() {}\n");
    sandbox.write("src/small.rs", "fn retry() {}\n");
    let mut client = capped(&sandbox);
    assert!(client.error("lcdl_run_flow", json!({"flow_path": "huge.lmeta"})).contains("MiB"));
    let pack = client.ok("lcdl_build_context_pack", json!({"task": "retry"}));
    assert_eq!(pack["data"]["included_files"], json!(["src/small.rs"]));

    client.ok("lid_init", json!({"path": "."}));
    write_huge(&sandbox, "docs/intent/core/more-specs.md", "# specs\n");
    assert!(client.call("lid_check", json!({})).text().contains("more-specs.md"));
    assert!(client.error("lid_read_file", json!({"path": "src/huge.rs"})).contains("MiB"));
}

#[test]
fn a_yaml_bomb_is_a_finding() {
    let level =
        |n: usize| format!("l{n}: &l{n} [{}]\n", vec![format!("*l{}", n - 1); 10].join(", "));
    let aliases = format!("l0: &l0 word\n{}", (1..12).map(level).collect::<String>());
    for (index, told) in [(aliases, "16 MiB"), (format!("a: {}", "[".repeat(100_000)), "limit")] {
        let sandbox = Sandbox::default();
        sandbox.write("docs/arrows/index.yaml", format!("arrows: {{}}\n{index}"));
        let report = capped(&sandbox).ok("lid_check", json!({"project_root": "."}));
        assert!(report["findings"][0]["message"].as_str().unwrap().contains(told), "{report}");
    }
}
