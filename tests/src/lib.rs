//! Runs the real `packhost` binary with the real pack libraries, as a user would.
//!
//! `cargo test` at the root builds both. `-p packhost-tests` does not rebuild the binary.
//! `PACKHOST_TEST_ISOLATE=1` runs the packs of [`Sandbox::with_packs`] in child processes.

mod client;
mod sandbox;

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use client::{Client, ToolResult};
pub use sandbox::{Output, Sandbox};
pub use serde_json::{Value, json};

/// The name of Python on `PATH`.
pub const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };

/// Only ends a test that would otherwise hang; no test asserts on time.
const PATIENCE: Duration = Duration::from_secs(90);

/// The folder of this build's profile.
fn build_dir() -> PathBuf {
    std::env::current_exe().unwrap().ancestors().nth(2).unwrap().into()
}

/// The `packhost` binary.
pub fn binary() -> PathBuf {
    let binary = build_dir().join(format!("packhost{EXE_SUFFIX}"));
    assert!(binary.is_file(), "{} is missing; run `cargo build`", binary.display());
    binary
}

/// The built library of a pack.
pub fn library(pack: &str) -> PathBuf {
    build_dir().join("deps").join(format!("{DLL_PREFIX}{}{DLL_SUFFIX}", pack.replace('-', "_")))
}

/// The root of this checkout.
pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Waits until `condition` holds.
#[track_caller]
pub fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Asserts that `text` holds each of `parts`.
#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "expected {part:?} in:\n{text}");
    }
}
