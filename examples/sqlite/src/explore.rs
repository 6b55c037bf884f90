//! A prompt, which clients offer to the user as a slash command.

use packhost_plugin_api::{Call, Content, Message, Prompt, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::database::Database;
use crate::schema;

pub fn prompt() -> Prompt<Database> {
    Prompt::new("sqlite_explore", explore).title("Ask the database")
}

/// Ask a question of the database, with its schema attached.
#[derive(Deserialize, JsonSchema)]
struct Explore {
    /// What you want to know.
    question: String,
}

fn explore(database: &Database, args: Explore, call: &Call) -> Result<Vec<Message>> {
    let schema = schema::statements(database, None, call)?;
    Ok(vec![
        Message::user(Content::resource("sqlite://schema", "application/sql", schema)),
        Message::user(format!("Answer from this database, and show your SQL: {}", args.question)),
    ])
}
