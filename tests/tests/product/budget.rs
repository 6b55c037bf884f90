//! What a model pays for the tool list, on every prompt.

use packhost_tests::{Sandbox, json};

#[test]
fn the_default_tool_list_fits_its_budget() {
    let mut client = Sandbox::default().serve();
    let tools = client.tool_specs();
    let paid: Vec<_> = (tools.iter())
        .map(|t| json!({"name": t["name"], "description": t["description"], "inputSchema": t["inputSchema"]}))
        .collect();
    let bytes = json!(paid).to_string().len();
    println!("{} tools, {bytes} bytes", tools.len());
    assert!(
        (30..=42).contains(&tools.len()) && bytes <= 22_000,
        "{} tools, {bytes} bytes",
        tools.len()
    );
}

/// Codex shows some models only the first 250 characters, and no tools until they search.
#[test]
fn the_opening_of_the_instructions_says_what_every_pack_is_for() {
    let client = Sandbox::default().serve();
    let instructions = client.info["instructions"].as_str().unwrap();
    let (opening, _) = instructions.split_once("\n\n").unwrap();
    assert!(opening.chars().count() <= 250, "{opening}");
    let lines: Vec<_> = opening.lines().collect();
    assert_eq!(lines.len(), 4, "{opening}");
    for (line, tools) in lines.iter().zip(["lcdl_", "get_symbol", "lid_", "lcp_"]) {
        assert!(line.contains(tools) && line.ends_with('.'), "{line}");
    }
    // Nothing is cut, and a fifth pack has room.
    assert!(instructions.chars().count() <= 1650 && !instructions.contains('…'), "{instructions}");
}

/// A model finds a tool by searching, so it reads a description without the others around it.
#[test]
fn each_description_stands_alone() {
    let jargon = [
        ("spec", "requirement"),
        ("segment", "feature area"),
        ("unit", "step"),
        ("flow", "workflow"),
        ("contract", "task"),
        ("atrHash", "SHA-256"),
        ("LID", "Linked-Intent Development"),
        ("LCP", "Legal Context Protocol"),
    ];
    for tool in crate::with_gates_open().serve().tool_specs() {
        let text = tool["description"].as_str().unwrap();
        assert!(text.chars().count() <= 250 && text.ends_with('.'), "{text}");
        let purpose = text.split(". ").next().unwrap();
        assert!(purpose.split(' ').count() >= 6 && !purpose.starts_with("Use "), "{text}");
        let words: Vec<_> = text.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
        for (term, plain) in jargon {
            let is_used = words.iter().any(|word| word.trim_end_matches('s') == term);
            assert!(!is_used || text.contains(plain), "explain `{term}`: {text}");
        }
    }
}

#[test]
fn nothing_is_unportable_or_collides() {
    let log = crate::with_gates_open().serve().log();
    assert!(!log.contains("WARN"), "{log}");
}
