//! A write that the user, not the model, confirms. It is listed only when a setting allows it.

use packhost_plugin_api::serde_json::Value;
use packhost_plugin_api::{Call, Error, Gate, Result, Tool, json};
use rusqlite::Connection;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::database::{Database, bind};

pub fn tool() -> Tool<Database, Write> {
    Tool::new("sqlite_write", write).destructive().gate(Gate::setting("allow_writes"))
}

/// Run one statement that changes the database. The user is asked first.
#[derive(Deserialize, JsonSchema)]
pub struct Write {
    sql: String,
    /// A value for each `?` in the statement.
    #[serde(default)]
    params: Vec<Value>,
}

fn write(database: &Database, args: Write, call: &Call) -> Result<String> {
    let mut connection = database.write(call)?;
    // A trial run tells the user how much would change. It is rolled back before the question,
    // since a user may take minutes and the database would be locked meanwhile.
    let trial = connection.transaction()?;
    let expected = execute(&trial, &args)?;
    trial.rollback()?;

    let (sql, values) = (&args.sql, json!(args.params));
    let question = format!(
        "Run this statement?\n{sql}\nValues: {values}\nIt changes {expected} row(s), not counting \
         the effects of triggers, DROP or ALTER."
    );
    call.confirm(&question)?.accepted()?;

    let transaction = connection.transaction()?;
    if execute(&transaction, &args)? != expected {
        return Err(Error::new("The data changed meanwhile, so nothing was written. Call again."));
    }
    transaction.commit()?;
    Ok(format!("Done. SQLite counted {expected} changed row(s)."))
}

fn execute(connection: &Connection, args: &Write) -> Result<usize> {
    let mut statement = connection.prepare(&args.sql)?;
    // SQLite counts COMMIT as read-only, so this also keeps a statement inside its transaction.
    if statement.readonly() {
        return Err(Error::arguments("This statement changes nothing. Use sqlite_query."));
    }
    Ok(statement.execute(bind(&args.params))?)
}
