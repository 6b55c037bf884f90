//! Loads packs and serves their tools.

pub mod callbacks;
pub mod host;
pub mod inventory;
pub mod library;
pub mod mcp;
pub mod mount;
pub mod runner;
