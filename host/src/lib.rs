//! Loads tool packs and serves their merged tools over MCP.
//!
//! A [`Mount`] says where a pack comes from. A [`Host`] starts one instance of each mount and
//! serves one connection, on any rmcp transport:
//!
//! ```no_run
//! # use packhost::{Host, Mount, Surroundings};
//! # async fn connection(socket: tokio::net::TcpStream) -> anyhow::Result<()> {
//! let mounts = vec![Mount::library("acme", "/opt/packs/libacme.so")];
//! let host = Host::start(mounts, &Surroundings::of_process()).await;
//! host.serve("acme", socket).await
//! # }
//! ```
//!
//! [`serve_stdio`] does the same on standard input and output, as `packhost serve` does.

pub mod cli;
mod clients;
mod config;
mod host;
mod install;
mod inventory;
mod library;
mod link;
mod logging;
mod mcp;
mod mount;
mod places;
mod process;
mod runner;
mod scaffold;
mod surroundings;
mod text_file;
mod toml_edits;

pub use config::PackSettings;
pub use host::Host;
pub use mcp::serve_stdio;
pub use mount::Mount;
pub use surroundings::Surroundings;

/// Compiles the manual's pack as a doctest.
#[cfg(doctest)]
#[doc = include_str!("../../docs/writing-a-pack.md")]
struct WritingAPack;
