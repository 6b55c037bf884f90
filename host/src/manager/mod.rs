//! The package manager: it creates and installs packs, and connects clients to packhost.

pub mod clients;
pub mod connect;
pub mod dev;
pub mod import;
pub mod inspect;
pub mod install;
pub mod scaffold;
mod secrets;
