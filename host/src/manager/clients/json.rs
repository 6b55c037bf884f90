//! Edits a client's JSON file, keeping its comments and layout.

use anyhow::Result;
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;

use super::client::Client;
use super::entry::{Entry, SERVER_KEY};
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

fn parse(client: Client, file: &TextFile) -> Result<CstRootNode> {
    let syntax = ParseOptions { allow_trailing_commas: client != Client::Gemini, ..SYNTAX };
    CstRootNode::parse(&file.text(), &syntax).map_err(|error| file.unparsable(&error.to_string()))
}

pub fn read(client: Client, file: &TextFile) -> Result<Value> {
    Ok(parse(client, file)?.to_serde_value().unwrap_or_default())
}

pub fn edit(client: Client, file: &TextFile, entry: Option<&Entry>) -> Result<String> {
    let root = parse(client, file)?;
    let path = client.servers_path(&root.to_serde_value().unwrap_or_default());
    let Some(entry) = entry else {
        let servers = root
            .object_value()
            .and_then(|top| path.iter().try_fold(top, |parent, key| parent.object_value(key)));
        let members = servers.iter().flat_map(CstObject::properties);
        let is_ours = |name: String| name.eq_ignore_ascii_case(SERVER_KEY);
        members
            .filter(|member| member.decoded_name().is_some_and(is_ours))
            .for_each(|ours| ours.remove());
        return Ok(root.to_string());
    };
    let top =
        root.object_value_or_create().ok_or_else(|| file.unparsable("it is not an object"))?;
    let ours = (path.iter().chain([&SERVER_KEY]))
        .try_fold(top, |parent, key| child(file, &parent, key))?;
    let list =
        |words: &[String]| CstInputValue::Array(words.iter().map(|w| w.as_str().into()).collect());
    if client == Client::Opencode {
        set(&ours, "type", "local".into());
        set(&ours, "command", list(&[std::slice::from_ref(&entry.command), &entry.args].concat()));
    } else {
        if client == Client::Vscode {
            set(&ours, "type", "stdio".into());
        }
        set(&ours, "command", entry.command.as_str().into());
        set(&ours, "args", list(&entry.args));
    }
    for (name, value) in &entry.obsolete {
        let member = ours.object_value(client.env_key()).and_then(|env| env.get(name));
        if let Some(member) =
            member.filter(|old| old.to_serde_value().is_some_and(|old| old == **value))
        {
            member.remove();
        }
    }
    let references =
        entry.forwarded.iter().filter_map(|name| Some((name.clone(), client.reference(name)?)));
    for (name, value) in entry.literal.iter().cloned().chain(references) {
        let env = child(file, &ours, client.env_key())?;
        if env.get(&name).is_none() {
            env.append(&name, CstInputValue::String(value));
        }
    }
    Ok(root.to_string())
}

/// The object under `key`, created if it is missing.
fn child(file: &TextFile, parent: &CstObject, key: &str) -> Result<CstObject> {
    let twins = parent.properties().into_iter().filter_map(|member| member.decoded_name());
    let twins: Vec<_> = twins.filter(|name| name.eq_ignore_ascii_case(key)).collect();
    if twins.len() > 1 || twins.first().is_some_and(|name| name != key && key != SERVER_KEY) {
        return Err(file.unparsable(&format!("`{key}` must be there once, spelt exactly so")));
    }
    let object = parent.object_value_or_create(twins.first().map_or(key, |name| name));
    object.ok_or_else(|| file.unparsable(&format!("`{key}` is not an object")))
}

fn set(object: &CstObject, key: &str, value: CstInputValue) {
    match object.get(key) {
        Some(member) => member.set_value(value),
        None => drop(object.append(key, value)),
    }
}
