//! Finds what real clients refuse in names, schemas and instructions.

use serde_json::Value;

use super::keywords::{Object, list, properties};
use crate::{Manifest, ToolSpec};

/// Cursor drops a tool when its name and the server's together reach 60.
pub const MAX_NAME_LENGTH: usize = 40;

/// Claude Code silently cuts instructions, and each description, here.
pub const MAX_TEXT_CHARS: usize = 2048;

/// Every problem of a pack, each with its remedy.
pub fn pack(manifest: &Manifest) -> Vec<String> {
    let mut problems = Vec::new();
    if manifest.instructions.chars().count() > MAX_TEXT_CHARS {
        problems.push(format!("shorten the instructions to {MAX_TEXT_CHARS} characters"));
    }
    for (identifier, settings) in &manifest.extensions {
        if !identifier.contains('/') || !settings.is_object() {
            problems.push(format!(
                "extension {identifier}: name it like com.example/name and give it an object"
            ));
        }
    }
    for skill in &manifest.skills {
        problems.extend(skill.problem().map(|problem| format!("skill {}: {problem}", skill.name)));
    }
    let resources = manifest.resources.iter().map(|spec| (&spec.name, &spec.description));
    let prompts = manifest.prompts.iter().map(|spec| (&spec.name, &spec.description));
    problems.extend(named("resource", resources.collect()));
    problems.extend(named("prompt", prompts.collect()));
    for spec in manifest.resources.iter().filter(|spec| !spec.uri.contains(':')) {
        problems.push(format!("resource {}: start its address with a scheme", spec.name));
    }
    for (index, spec) in manifest.tools.iter().enumerate() {
        let mut found: Vec<_> = fatal(&spec.name, spec).into_iter().chain(tool(spec)).collect();
        if manifest.tools[..index].iter().any(|earlier| earlier.name == spec.name) {
            found.push("two tools have this name; rename one".into());
        }
        problems.extend(found.iter().map(|problem| format!("{}: {problem}", spec.name)));
    }
    problems
}

/// The problems of resources or prompts, given each one's name and description.
fn named(kind: &str, items: Vec<(&String, &String)>) -> Vec<String> {
    let mut problems = Vec::new();
    for (index, (name, description)) in items.iter().enumerate() {
        if description.is_empty() {
            problems.push(format!("{kind} {name}: describe it in a doc comment on its struct"));
        }
        if items[..index].iter().any(|(earlier, _)| earlier == name) {
            problems.push(format!("{kind} {name}: two have this name; rename one"));
        }
    }
    problems
}

/// Why listing this tool as `name` would break a client's whole list, if it would.
pub fn fatal(name: &str, spec: &ToolSpec) -> Option<String> {
    let allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'_';
    if name.is_empty()
        || name.len() > MAX_NAME_LENGTH
        || name.contains("__")
        || !name.bytes().all(allowed)
    {
        return Some(format!(
            "a name must be 1 to {MAX_NAME_LENGTH} of a-z, 0-9 and single underscores"
        ));
    }
    let is_object = |schema: &Object| schema.get("type").is_some_and(|kind| kind == "object");
    (!is_object(&spec.input_schema) || !spec.output_schema.as_ref().is_none_or(is_object))
        .then(|| "the argument and output types must be structs with named fields".into())
}

fn tool(spec: &ToolSpec) -> Vec<String> {
    let mut problems = Vec::new();
    match spec.description.chars().count() {
        0 => problems.push("describe the tool in a doc comment on its argument struct".into()),
        1..=MAX_TEXT_CHARS => {}
        _ => problems.push(format!("shorten the description to {MAX_TEXT_CHARS} characters")),
    }
    if !spec.annotations.stated {
        problems.push("state its effect with .read_only(), .writes() or .destructive()".into());
    }
    if spec.annotations.read_only && spec.annotations.destructive {
        problems.push("it cannot be both read-only and destructive".into());
    }
    schema(&spec.input_schema, "input", &mut problems);
    if let Some(output) = &spec.output_schema {
        schema(output, "output", &mut problems);
    }
    problems
}

fn schema(node: &Object, path: &str, problems: &mut Vec<String>) {
    let mut report = |problem: &str| problems.push(format!("{path}: {problem}"));
    if node.contains_key("$ref") {
        report("a recursive type needs $ref, which clients mishandle; use a plain object there");
    }
    if !list(node, "type").is_empty() {
        report("some clients refuse a list of types; declare one");
    }
    // A choice among plain types is the one way to say "any value"; one among shapes is trouble.
    let combined = ["oneOf", "allOf"].iter().any(|keyword| node.contains_key(*keyword))
        || list(node, "anyOf").iter().any(|variant| variant.get("properties").is_some());
    if combined && path.starts_with("input") {
        report("alternatives travel badly; declare one type with #[schemars(with = \"…\")]");
    }
    let members = properties(node).into_iter().flatten().map(|(name, member)| (&**name, member));
    let others = ["items", "additionalProperties"].map(|key| Some((key, node.get(key)?)));
    let variants = list(node, "anyOf").iter().map(|variant| ("anyOf", variant));
    for (name, child) in members.chain(others.into_iter().flatten()).chain(variants) {
        if let Value::Object(child) = child {
            schema(child, &format!("{path}.{name}"), problems);
        }
    }
}
