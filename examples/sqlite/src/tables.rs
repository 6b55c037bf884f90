//! Long work that reports its progress, with a timeout to suit it.

use std::collections::BTreeMap;
use std::time::Duration;

use packhost_plugin_api::{Call, Content, Reply, Result, Tool};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::database::Database;

const NAMES: &str =
    "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*'";

pub fn tool() -> Tool<Database, Tables> {
    // SQLite keeps no count, so this reads through every table.
    Tool::new("sqlite_tables", tables).read_only().timeout(Duration::from_secs(600))
}

/// List the tables, and count the rows of each.
#[derive(Deserialize, JsonSchema)]
pub struct Tables {}

fn tables(database: &Database, _: Tables, call: &Call) -> Result<Reply> {
    let connection = database.read(call)?;
    let names: Vec<String> =
        connection.prepare(NAMES)?.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
    let total = Some(names.len() as u64);
    let mut counts = BTreeMap::new();
    for (done, name) in (1..).zip(names) {
        let count = format!("SELECT count(*) FROM \"{}\"", name.replace('"', "\"\""));
        let rows: i64 = connection.query_row(&count, [], |row| row.get(0))?;
        call.progress(done, total, &format!("counted {name}"));
        counts.insert(name, rows);
    }
    Ok(Reply::json(&counts).and(Content::link("sqlite://schema", "schema")))
}
