//! Ends a child process together with the programs that it starts.
//!
//! Call [`prepare`] on the command, spawn it, and keep a [`ProcessTree`] for as long as it may run.
//! The tree is a process group on Unix. On Windows it is a job object, which also ends when this
//! process does, even if this process is killed.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub use system::{ProcessTree, prepare};
