//! What changed in a pack's tools between two builds.

use packhost_plugin_api::{Manifest, ToolSpec};
use serde_json::{Map, Value};

/// A line for each tool that is new, gone or different.
pub fn between(old: &Manifest, new: &Manifest) -> Vec<String> {
    let find = |manifest: &Manifest, name: &str| {
        manifest.tools.iter().find(|tool| tool.name == name).cloned()
    };
    let mut lines = Vec::new();
    for tool in &new.tools {
        match find(old, &tool.name).map(|before| differences(&before, tool)) {
            None => lines.push(format!("+ {} ({})", tool.name, effect(tool))),
            Some(changes) if changes.is_empty() => {}
            Some(changes) => lines.push(format!("~ {}: {}", tool.name, changes.join("; "))),
        }
    }
    let gone = old.tools.iter().filter(|tool| find(new, &tool.name).is_none());
    lines.extend(gone.map(|tool| format!("- {}", tool.name)));
    if lines.is_empty() {
        lines.push("its tools are declared as before".into());
    }
    if old.instructions != new.instructions {
        lines.push("~ its instructions to the model".into());
    }
    lines
}

fn effect(tool: &ToolSpec) -> &'static str {
    match (tool.annotations.read_only, tool.annotations.destructive) {
        (true, _) => "read-only",
        (_, true) => "destructive",
        _ => "writes",
    }
}

fn differences(old: &ToolSpec, new: &ToolSpec) -> Vec<String> {
    let mut changes = Vec::new();
    if effect(old) != effect(new) {
        changes.push(format!("{}, was {}", effect(new), effect(old)));
    }
    let (before, after) = (arguments(old), arguments(new));
    for (name, argument) in &after {
        match before.get(name) {
            None if is_required(new, name) => {
                changes.push(format!("new required argument `{name}`"))
            }
            None => changes.push(format!("new argument `{name}`")),
            Some(was) if was != argument || is_required(old, name) != is_required(new, name) => {
                changes.push(format!("argument `{name}` changed"));
            }
            Some(_) => {}
        }
    }
    let gone = before.keys().filter(|name| !after.contains_key(*name));
    changes.extend(gone.map(|name| format!("argument `{name}` is gone")));
    let others = [
        (old.description != new.description, "new description"),
        (old.output_schema != new.output_schema, "new result schema"),
        (new.annotations.open_world && !old.annotations.open_world, "now uses the network"),
        (serde_json::json!(old.gate) != serde_json::json!(new.gate), "new gate"),
    ];
    changes.extend(others.into_iter().filter(|(differs, _)| *differs).map(|(_, what)| what.into()));
    changes
}

fn arguments(tool: &ToolSpec) -> Map<String, Value> {
    tool.input_schema.get("properties").and_then(Value::as_object).cloned().unwrap_or_default()
}

fn is_required(tool: &ToolSpec, argument: &str) -> bool {
    let required = tool.input_schema.get("required").and_then(Value::as_array);
    required.is_some_and(|names| names.iter().any(|name| name == argument))
}
