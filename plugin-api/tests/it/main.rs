//! The API as an author meets it, through the harness.

mod arguments;
mod asking;
mod async_tools;
mod declarations;
mod life_cycle;
mod replies;
mod resources;
mod schemas;
mod sessions;
mod text;

use packhost_plugin_api::{NoConfig, Pack, Reply, Tool};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

fn empty() -> Pack<()> {
    Pack::new("test", "1.0.0", |_: NoConfig, _| Ok(()))
}

/// A pack whose tool `echo` gives back its parsed arguments.
fn echoing<A: DeserializeOwned + Serialize + JsonSchema + 'static>() -> Pack<()> {
    empty().tool(Tool::new("echo", |_, args: A, _| Ok(Reply::json(&args))).read_only())
}
