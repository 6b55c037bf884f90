//! Edits Codex's TOML file, keeping its comments and layout.

use anyhow::Result;
use toml_edit::{Array, Item, TableLike, Value};

use super::entry::{Entry, SERVER_KEY};
use crate::system::text_file::TextFile;
use crate::system::toml_edits::{self, set};

const SERVERS: &str = "mcp_servers";

pub fn read(file: &TextFile) -> Result<serde_json::Value> {
    Ok(toml_edits::to_json(file.toml()?.to_string().parse::<toml::Table>()?.into()))
}

pub fn edit(file: &TextFile, entry: Option<&Entry>) -> Result<String> {
    let mut document = file.toml()?;
    let Some(entry) = entry else {
        return Ok(toml_edits::without(document, SERVERS, SERVER_KEY));
    };
    let servers = child(file, document.as_table_mut(), SERVERS)?;
    let ours = child(file, servers, SERVER_KEY)?;
    set(ours, "command", entry.command.as_str().into());
    set(ours, "args", Array::from_iter(&entry.args).into());
    for name in &entry.forwarded {
        let passed = ours.entry("env_vars").or_insert(Array::new().into()).as_array_mut();
        let passed =
            passed.ok_or_else(|| file.unparsable("`env_vars` is not a list in [brackets]"))?;
        if !passed.iter().any(|variable| name_of(variable) == Some(name)) {
            passed.push(name);
        }
    }
    for (name, value) in &entry.obsolete {
        if let Some(env) = ours.get_mut("env").and_then(Item::as_table_like_mut)
            && env.get(name).and_then(Item::as_str) == Some(value)
        {
            env.remove(name);
        }
    }
    for (name, value) in &entry.literal {
        let env = child(file, ours, "env")?;
        if !env.contains_key(name) {
            set(env, name, value.into());
        }
    }
    Ok(document.to_string())
}

/// An item of `env_vars` is a name, or a table with one.
fn name_of(variable: &Value) -> Option<&str> {
    variable.as_str().or_else(|| variable.as_inline_table()?.get("name")?.as_str())
}

fn child<'a>(
    file: &TextFile,
    table: &'a mut dyn TableLike,
    key: &str,
) -> Result<&'a mut dyn TableLike> {
    toml_edits::child(table, key).ok_or_else(|| file.unparsable(&format!("`{key}` is not a table")))
}
