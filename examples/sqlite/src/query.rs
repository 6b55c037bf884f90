//! A query: a typed result in pages, with a reading form and an example.

use packhost_plugin_api::serde_json::Value;
use packhost_plugin_api::text::{MAX_RESULT_BYTES, json_size, take_fitting};
use packhost_plugin_api::{Call, Error, Example, Reply, Result, Tool, json};
use rusqlite::types::ValueRef;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::database::{Database, bind};

/// Leaves room for the column names.
const PAGE_BYTES: usize = MAX_RESULT_BYTES - 2_000;

pub fn tool() -> Tool<Database, Query> {
    let sum = json!({"sql": "SELECT ? + ? AS sum", "params": [1, 2]});
    Tool::new("sqlite_query", query)
        .read_only()
        .output::<Rows>()
        .example(Example::new("Pass values as parameters", sum).gives(json!({"rows": [[3]]})))
}

/// Run one SELECT statement and get its rows.
#[derive(Deserialize, JsonSchema)]
pub struct Query {
    sql: String,
    /// A value for each `?` in the statement.
    #[serde(default)]
    params: Vec<Value>,
    /// How many rows to skip: the `next_offset` of the page before.
    #[serde(default)]
    offset: usize,
}

#[derive(Serialize, JsonSchema)]
struct Rows {
    columns: Vec<String>,
    rows: Vec<Vec<Value>>,
    /// Present if more rows follow.
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<usize>,
}

fn query(database: &Database, args: Query, call: &Call) -> Result<Reply> {
    let connection = database.read(call)?;
    let mut statement = connection.prepare(&args.sql)?;
    if !statement.readonly() {
        return Err(Error::arguments("This statement changes data, and sqlite_query only reads."));
    }
    let columns: Vec<_> = statement.column_names().map(String::from).collect();
    let found = statement.query_map(bind(&args.params), |row| {
        (0..columns.len()).map(|column| row.get_ref(column).map(cell)).collect()
    })?;

    // Rows are read only as far as the first one that does not fit. An error counts as nothing,
    // so that it is taken and reported.
    let mut seen = 0;
    let wanted = found.enumerate().filter(|(at, row)| *at >= args.offset || row.is_err());
    let page = take_fitting(wanted.map(|(_, row)| row).inspect(|_| seen += 1), PAGE_BYTES, |row| {
        row.as_ref().map_or(0, |row| json_size(row) + 1)
    });
    let rows = page.into_iter().collect::<Result<Vec<Vec<Value>>, _>>()?;
    let next_offset = (seen > rows.len()).then(|| args.offset + rows.len());
    let result = Rows { columns, rows, next_offset };
    Ok(Reply::structured(&result).with_reading(result.reading()))
}

fn cell(value: ValueRef) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) => number.into(),
        ValueRef::Text(text) => String::from_utf8_lossy(text).into(),
        ValueRef::Blob(bytes) => json!({"blob_bytes": bytes.len()}),
    }
}

impl Rows {
    /// A table with a line for each row. Text keeps its quotes, so a cell cannot pose as a row.
    fn reading(&self) -> String {
        let line = |row: &Vec<Value>| row.iter().map(Value::to_string).collect::<Vec<_>>();
        let mut lines = vec![self.columns.join("\t")];
        lines.extend(self.rows.iter().map(|row| line(row).join("\t")));
        lines.push(match self.next_offset {
            Some(offset) => format!("More rows follow. Call again with offset: {offset}."),
            None => format!("({} row(s))", self.rows.len()),
        });
        lines.join("\n")
    }
}
