//! Edits a client's JSON file, keeping its comments and layout.

use anyhow::Result;
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;

use super::{Client, Edited, Entry, OtherServer, SERVER_KEY};
use crate::system::text_file::TextFile;

/// JSON with comments and trailing commas. A looser file is one that the client cannot read.
const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub fn edit(client: Client, file: &TextFile, entry: Option<&Entry>) -> Result<Edited> {
    let root =
        CstRootNode::parse(&file.text(), &SYNTAX).map_err(|e| file.unparsable(&e.to_string()))?;
    let key = if client == Client::Vscode { "servers" } else { "mcpServers" };
    let object = |parent: &CstObject, key: &str| {
        let twins = parent.properties().into_iter().filter_map(|member| member.decoded_name());
        let twins: Vec<_> = twins.filter(|name| name.eq_ignore_ascii_case(key)).collect();
        if twins.len() > 1 || twins.first().is_some_and(|name| name != key && key != SERVER_KEY) {
            return Err(file.unparsable(&format!("`{key}` must be there once, spelt exactly so")));
        }
        let object = parent.object_value_or_create(twins.first().map_or(key, |name| name));
        object.ok_or_else(|| file.unparsable(&format!("`{key}` is not an object")))
    };
    let Some(entry) = entry else {
        let servers = root.object_value().and_then(|top| top.object_value(key));
        let members = servers.iter().flat_map(CstObject::properties);
        members
            .filter(|member| member.decoded_name().is_some_and(|name| is_ours(&name)))
            .for_each(|ours| ours.remove());
        return Ok(Edited { text: root.to_string(), other_servers: Vec::new() });
    };
    let top =
        root.object_value_or_create().ok_or_else(|| file.unparsable("it is not an object"))?;
    let servers = object(&top, key)?;
    let ours = object(&servers, SERVER_KEY)?;
    if client == Client::Vscode {
        set(&ours, "type", "stdio".into());
    }
    set(&ours, "command", entry.command.as_str().into());
    set(
        &ours,
        "args",
        CstInputValue::Array(entry.args.iter().map(|arg| arg.as_str().into()).collect()),
    );
    let references =
        entry.forwarded.iter().filter_map(|name| Some((name.clone(), client.reference(name)?)));
    for (name, value) in entry.literal.iter().cloned().chain(references) {
        let env = object(&ours, "env")?;
        if env.get(&name).is_none() {
            env.append(&name, CstInputValue::String(value));
        }
    }
    Ok(Edited { text: root.to_string(), other_servers: other_servers(&servers) })
}

fn is_ours(key: &str) -> bool {
    key.eq_ignore_ascii_case(SERVER_KEY)
}

fn set(object: &CstObject, key: &str, value: CstInputValue) {
    match object.get(key) {
        Some(member) => member.set_value(value),
        None => drop(object.append(key, value)),
    }
}

fn other_servers(servers: &CstObject) -> Vec<OtherServer> {
    let Some(Value::Object(servers)) = servers.to_serde_value() else { return Vec::new() };
    let neighbour = |(key, server): (String, Value)| {
        let words =
            [&server["command"]].into_iter().chain(server["args"].as_array().into_iter().flatten());
        OtherServer { key, words: words.filter_map(Value::as_str).map(String::from).collect() }
    };
    servers.into_iter().filter(|(key, _)| !is_ours(key)).map(neighbour).collect()
}
