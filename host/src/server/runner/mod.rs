//! Where a pack's code runs. Every runner speaks the pack protocol, so gates, prefixes, time
//! limits, reloading and the audit log are written once, above them.

pub mod command;
pub mod confinement;
mod contract;
mod in_process;
pub mod isolated;
pub mod library;
pub mod library_copy;
pub mod spawn;

pub use contract::{Request, RunError, Runner};
pub use in_process::InProcess;
pub use isolated::Isolated;
