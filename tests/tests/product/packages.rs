//! The executable finds its packs where a package manager puts them. `.ci/slow/packages` installs
//! the real packages.

use std::fs;
use std::path::{Path, PathBuf};

use packhost_tests::{Output, Sandbox, assert_has, binary, library};

/// Lays out the executable and one pack under `prefix`, as a wheel does.
fn install(sandbox: &Sandbox, prefix: &str) -> PathBuf {
    let prefix = sandbox.home().join(prefix);
    sandbox.write(prefix.join("lib/packhost/plugins.toml"), "[packs.legal-context]\n");
    let place = |file: &Path, directory: &str| {
        let copy = prefix.join(directory).join(file.file_name().unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        // A link, since running a file that this process has just written can fail on Linux.
        fs::hard_link(file, &copy).or_else(|_| fs::copy(file, &copy).map(drop)).unwrap();
        copy
    };
    place(&library("legal-context"), "lib/packhost");
    place(&binary(), "bin")
}

#[test]
fn packs_under_a_prefix_are_served_in_process() {
    let sandbox = Sandbox::default();
    let listing = Output::of(&mut sandbox.program(install(&sandbox, "venv"), &["list"])).ok();
    assert_has(&listing, &["legal-context", "(in process"]);
    assert!(!listing.contains("lcdl"), "{listing}");
}

#[test]
fn an_entry_does_not_rely_on_the_path_that_uvx_sets_for_one_run() {
    let sandbox = Sandbox::default();
    let executable = install(&sandbox, ".cache/uv/archive");
    let sandbox = sandbox.env("PATH", executable.parent().unwrap());
    let said = Output::of(&mut sandbox.program(executable, &["connect", "cursor"])).ok();
    assert_has(&said, &["in a cache", "uv tool install"]);
    assert_has(&sandbox.read(".cursor/mcp.json"), &["archive"]);
}
