//! Loads packs and serves their tools. Each layer uses only those listed after it:
//!
//! - [`host`] is what embedders see, and [`mcp`] speaks the protocol.
//! - [`dispatch`] is the one path that every call takes, and writes the [`audit`] log.
//! - [`reload`] watches the files behind the [`registry`], which holds the packs that are serving.
//! - [`mount`] turns settings into a loaded [`pack`].
//! - A [`runner`] is where a pack's code runs.
//! - [`call`] is what a running pack can ask of the host.

pub mod audit;
pub mod call;
pub mod dispatch;
pub mod host;
pub mod mcp;
pub mod mount;
pub mod pack;
pub mod registry;
pub mod reload;
pub mod runner;
