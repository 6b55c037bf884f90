//! Helpers for the tests that use the drill pack.

use std::path::Path;

use packhost_tests::{Sandbox, Value, eventually, json, library};

/// How the system reports these ends of a process.
pub const SEGFAULT: &str = if cfg!(windows) { "0xc0000005" } else { "SIGSEGV" };
pub const ABORT: &str = if cfg!(windows) { "0xc0000409" } else { "SIGABRT" };

/// Runs a test on the drill pack, in the host's process and in a child. `more` goes on with its table.
pub fn drill_in_both_modes(more: &str, test: impl Fn(Sandbox)) {
    for mode in ["false", "true"] {
        println!("with isolate = {mode}");
        test(Sandbox::with_config(&format!("[packs.drill]\nisolate = {mode}\n{more}")));
    }
}

/// Makes builds of the drill pack that differ in their versions.
pub struct Builds {
    bytes: Vec<u8>,
    places: Vec<usize>,
}

impl Builds {
    pub fn new() -> Self {
        let bytes = std::fs::read(library("drill")).unwrap();
        let places = memchr::memmem::find_iter(&bytes, version(100).as_bytes()).collect();
        Self { bytes, places }
    }

    /// Puts the build of `version(minor)` at `path`, by renaming, as a linker or an installer does.
    pub fn put(&mut self, minor: u32, path: &Path) {
        let version = version(minor);
        for at in &self.places {
            self.bytes[*at..at + version.len()].copy_from_slice(version.as_bytes());
        }
        replace(path, &self.bytes);
    }
}

/// `minor` has three digits.
pub fn version(minor: u32) -> String {
    format!("71.{minor}.0")
}

pub fn replace(path: &Path, bytes: impl AsRef<[u8]>) {
    let next = path.with_extension("next");
    std::fs::write(&next, bytes).unwrap();
    // Windows lets a loaded library be renamed, but not replaced.
    let aside = |_| std::fs::rename(path, path.with_extension("old"));
    let rename = || std::fs::rename(&next, path);
    rename().or_else(|error| aside(error).and_then(|()| rename())).unwrap();
}

/// The arguments of a drill tool that works on two files.
pub fn files() -> Value {
    json!({"begun": "begun", "end": "end"})
}

#[track_caller]
pub fn await_file(sandbox: &Sandbox, name: &str) {
    eventually(&format!("{name} exists"), || sandbox.project().join(name).exists());
}

/// `params` as a request of 2026-07-28, from a client that can ask its user.
pub fn stateless(mut params: Value) -> Value {
    params["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {"elicitation": {}},
        "io.modelcontextprotocol/clientInfo": {"name": "stateless-tests", "version": "1"},
    });
    params
}
