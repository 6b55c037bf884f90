//! The MCP clients that packhost knows: where their files are, and how they spell an entry.

mod client;
mod entry;
mod json;
mod toml;

use anyhow::Result;
pub use client::Client;
pub use entry::{Entry, SERVER_KEY, Server};
use serde_json::Value;

use crate::system::text_file::TextFile;

/// The file's text with `entry` merged in, or with `None` ours taken out. What the user added to
/// our entry stays.
pub fn edit(client: Client, file: &TextFile, entry: Option<&Entry>) -> Result<String> {
    match client {
        Client::Codex => toml::edit(file, entry),
        _ => json::edit(client, file, entry),
    }
}

/// The whole file as JSON; `null` if it is empty.
pub fn read(client: Client, file: &TextFile) -> Result<Value> {
    match client {
        Client::Codex => toml::read(file),
        _ => json::read(client, file),
    }
}

/// The servers in what [`read`] gave, ours included.
pub fn servers(client: Client, document: &Value) -> Vec<Server> {
    let servers = client.servers_path(document).iter().fold(document, |parent, key| &parent[key]);
    let servers = servers.as_object().into_iter().flatten();
    servers.map(|(key, fields)| Server::new(client, key, fields)).collect()
}

/// Our entry in the file, if it has one.
pub fn ours(client: Client, file: &TextFile) -> Result<Option<Server>> {
    Ok(servers(client, &read(client, file)?).into_iter().find(Server::is_ours))
}
