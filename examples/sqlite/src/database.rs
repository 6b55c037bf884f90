//! Opens the database for one call, and stops SQLite when that call is cancelled.

use std::path::PathBuf;

use packhost_plugin_api::serde_json::Value;
use packhost_plugin_api::{Call, Result};
use rusqlite::limits::Limit;
use rusqlite::types::Value as Sql;
use rusqlite::{Connection, OpenFlags, Params, params_from_iter};

/// How many steps of SQLite's virtual machine pass between two looks at the call.
const STEPS_PER_CHECK: i32 = 10_000;

/// What the tools share.
pub struct Database {
    pub(crate) path: PathBuf,
}

impl Database {
    pub(crate) fn read(&self, call: &Call) -> Result<Connection> {
        self.open(OpenFlags::SQLITE_OPEN_READ_ONLY, call)
    }

    pub(crate) fn write(&self, call: &Call) -> Result<Connection> {
        self.open(OpenFlags::SQLITE_OPEN_READ_WRITE, call)
    }

    /// Each call has its own connection, so a slow query holds up no other.
    fn open(&self, flags: OpenFlags, call: &Call) -> Result<Connection> {
        let mut connection = Connection::open_with_flags(&self.path, flags)?;
        // Without this, ATTACH and VACUUM INTO would let a statement reach other files.
        connection.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
        // Nothing can stop a thread from outside, so the work itself has to ask.
        let call = call.clone();
        connection.progress_handler(STEPS_PER_CHECK, Some(move || call.is_cancelled()))?;
        Ok(connection)
    }
}

/// Turns JSON values into the values of a statement's `?` marks. Arrays and objects become JSON
/// text, which is what SQLite's JSON functions take.
pub fn bind(params: &[Value]) -> impl Params {
    params_from_iter(params.iter().map(|value| match value {
        Value::Null => Sql::Null,
        Value::Bool(flag) => Sql::from(*flag),
        Value::Number(number) => number.as_i64().map_or_else(|| number.as_f64().into(), Sql::from),
        Value::String(text) => Sql::Text(text.clone()),
        Value::Array(_) | Value::Object(_) => Sql::Text(value.to_string()),
    }))
}
