//! Edits Codex's TOML file, keeping its comments and layout.

use anyhow::Result;
use toml_edit::{Array, Item, TableLike, Value};

use super::{Edited, Entry, OtherServer, SERVER_KEY};
use crate::system::text_file::TextFile;
use crate::system::toml_edits::{self, set};

const SERVERS: &str = "mcp_servers";

pub fn edit(file: &TextFile, entry: Option<&Entry>) -> Result<Edited> {
    let mut document = file.toml()?;
    let Some(entry) = entry else {
        let text = toml_edits::without(document, SERVERS, SERVER_KEY);
        return Ok(Edited { text, other_servers: Vec::new() });
    };
    let servers = child(file, document.as_table_mut(), SERVERS)?;
    let ours = child(file, servers, SERVER_KEY)?;
    set(ours, "command", entry.command.as_str().into());
    set(ours, "args", Array::from_iter(&entry.args).into());
    let mut passed = strings(ours.get("env_vars"));
    let new: Vec<_> =
        entry.forwarded.iter().filter(|name| !passed.contains(name)).cloned().collect();
    if !new.is_empty() {
        passed.extend(new);
        set(ours, "env_vars", Array::from_iter(passed).into());
    }
    for (name, value) in &entry.literal {
        let env = child(file, ours, "env")?;
        if !env.contains_key(name) {
            set(env, name, value.into());
        }
    }
    let neighbour = |(key, server): (&str, &Item)| {
        let command = server.get("command").and_then(Item::as_str).map(String::from);
        OtherServer {
            key: key.into(),
            words: command.into_iter().chain(strings(server.get("args"))).collect(),
        }
    };
    let other_servers =
        servers.iter().filter(|(key, _)| *key != SERVER_KEY).map(neighbour).collect();
    Ok(Edited { text: document.to_string(), other_servers })
}

fn child<'a>(
    file: &TextFile,
    table: &'a mut dyn TableLike,
    key: &str,
) -> Result<&'a mut dyn TableLike> {
    toml_edits::child(table, key).ok_or_else(|| file.unparsable(&format!("`{key}` is not a table")))
}

fn strings(item: Option<&Item>) -> Vec<String> {
    let values = item.and_then(Item::as_array).into_iter().flatten();
    values.filter_map(Value::as_str).map(String::from).collect()
}
