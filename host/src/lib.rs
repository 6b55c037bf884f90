//! Loads tool packs and serves their merged tools over MCP.
//!
//! A [`Mount`] says where a pack comes from. A [`Host`] starts one instance of each mount and
//! serves connections, on any rmcp transport:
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
mod config;
mod manager;
mod server;
mod system;

pub use config::pin::Download;
pub use config::{PackSettings, SandboxSettings};
pub use server::host::{Host, serve_stdio};
#[cfg(fuzzing)]
pub use server::mcp::stdio::fuzzing;
pub use server::mount::Mount;
pub use system::surroundings::Surroundings;

/// Compiles the manual's pack as a doctest.
#[cfg(doctest)]
#[doc = include_str!("../../docs/writing-a-pack.md")]
struct WritingAPack;
