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

    let instructions = client.info["instructions"].as_str().unwrap();
    assert!(instructions.chars().count() <= 2048);
    let packs: Vec<_> = instructions.split("\n\n").collect();
    assert!(packs.len() >= 4 && !packs.iter().any(|text| text.ends_with('…')), "{instructions}");
}

#[test]
fn nothing_is_unportable_or_collides() {
    let log = crate::with_gates_open().serve().log();
    assert!(!log.contains("WARN"), "{log}");
}
