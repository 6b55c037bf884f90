//! Installs, pins, updates and removes packs.
//!
//! A [`Source`] yields candidates: each is a library's bytes, and the keys that name that very
//! build in plugins.toml (`keys`). The [`Installer`] checks them, puts them into the `store` beside
//! the pack's other builds, and only then changes the file.

pub mod cargo;
mod changes;
pub mod command;
mod download;
mod git;
mod installer;
mod keys;
mod release;
mod remove;
mod source;
mod store;
mod sync;
mod update;

pub use installer::Installer;
pub use remove::remove;
pub use source::{Reference, Source};
pub use sync::sync;
pub use update::{Goal, rollback, update};
