//! A pack for one SQLite database. Each file shows one ability of the pack API:
//!
//! | File | Shows |
//! |---|---|
//! | `query.rs` | A typed result, a reading form, paging and an example |
//! | `write.rs` | Asking the user, and a gate on a setting |
//! | `image.rs` | Returning an image |
//! | `tables.rs` | Progress, and a timeout of its own |
//! | `database.rs` | Cancellation |
//! | `schema.rs` | A fixed resource and a template |
//! | `explore.rs` | A prompt |

mod database;
mod explore;
mod image;
mod query;
mod schema;
mod tables;
mod write;

use packhost_plugin_api::{ConfigPath, Error, Needs, Pack, Result, Setup, Skill, export_pack};

use database::Database;

/// The settings under `[packs.sqlite.config]`.
#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Config {
    /// The database file.
    database: ConfigPath,
    /// List sqlite_write, which asks the user before each change. A sandbox must also grant
    /// `write` on the database's folder.
    #[serde(default)]
    #[expect(dead_code, reason = "only the tool's gate reads it")]
    allow_writes: bool,
}

/// Builds the pack.
pub fn pack() -> Pack<Database> {
    Pack::new("sqlite", env!("CARGO_PKG_VERSION"), start)
        .instructions("Answers questions from a SQLite database. Start with sqlite_tables.")
        .needs(Needs::nothing().read("."))
        .skill(Skill::new("sqlite-questions", include_str!("../SKILL.md")))
        .tool(tables::tool())
        .tool(query::tool())
        .tool(image::tool())
        .tool(write::tool())
        .resource(schema::whole())
        .resource(schema::of_table())
        .prompt(explore::prompt())
}

export_pack!(pack);

fn start(Config { database, .. }: Config, _: &Setup) -> Result<Database> {
    if !database.is_file() {
        return Err(Error::new(format!(
            "{} is not a file; correct `database`",
            database.display()
        )));
    }
    Ok(Database { path: database.0 })
}
