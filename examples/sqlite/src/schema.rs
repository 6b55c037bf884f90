//! Resources: one at a fixed address, and one template.

use packhost_plugin_api::{Call, Error, Resource, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::database::Database;

/// The CREATE statements of the whole database.
#[derive(Deserialize, JsonSchema)]
struct Whole {}

pub fn whole() -> Resource<Database> {
    let read = |database: &Database, _: Whole, call: &Call| statements(database, None, call);
    Resource::new("sqlite_schema", "sqlite://schema", read).mime_type("application/sql")
}

/// The CREATE statements of one table, with its indexes and triggers.
#[derive(Deserialize, JsonSchema)]
struct OfTable {
    table: String,
}

pub fn of_table() -> Resource<Database> {
    let read = |database: &Database, OfTable { table }, call: &Call| {
        let found = statements(database, Some(&table), call)?;
        if found.is_empty() {
            return Err(Error::arguments(format!(
                "There is no table `{table}`. See sqlite://schema."
            )));
        }
        Ok(found)
    };
    Resource::new("sqlite_table", "sqlite://schema/{table}", read).mime_type("application/sql")
}

pub fn statements(database: &Database, table: Option<&str>, call: &Call) -> Result<String> {
    let sql = "SELECT coalesce(group_concat(sql || ';', char(10)), '') FROM sqlite_schema \
               WHERE ?1 IS NULL OR tbl_name = ?1 COLLATE NOCASE";
    Ok(database.read(call)?.query_row(sql, [table], |row| row.get(0))?)
}
