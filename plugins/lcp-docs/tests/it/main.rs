//! The pack through its tools, on Python environments that each test lays out.

#![allow(clippy::disallowed_methods, reason = "tests read their own files")]

mod answers;
mod cache;
mod check;
mod child;
mod docstrings;
mod environments;
mod linking;
mod manifests;
mod properties;
#[cfg(unix)] // Its traps are shell scripts and symlinks.
mod safety;
mod search;
mod support;
mod truth;
