//! A team's whole day: one person commits a set-up, and another gets the same tools from a clone.

use std::path::{Path, PathBuf};

use packhost_tests::{
    Client, Output, PYTHON, Sandbox, Value, assert_has, binary, checkout, eventually, json,
};

use crate::pins::Forge;

fn with_server(sandbox: &Sandbox) {
    sandbox.write(
        "tools/tickets.py",
        std::fs::read(checkout().join("tests/mcp-server/server.py")).unwrap(),
    );
}

fn git(sandbox: &Sandbox, args: &[&str]) {
    let identity = ["-c", "user.name=Ada", "-c", "user.email=ada@example.com"];
    Output::of(&mut sandbox.program("git", &[&identity, args].concat())).ok();
}

/// The committed entry, started as Claude Code would start it in `folder`.
fn open_editor(sandbox: &Sandbox, folder: &str) -> Client {
    let file: Value = serde_json::from_str(&sandbox.read(".mcp.json")).unwrap();
    let entry = &file["mcpServers"]["packhost"];
    let args: Vec<_> = entry["args"].as_array().unwrap().iter().flat_map(Value::as_str).collect();
    let mut command = sandbox.program(entry["command"].as_str().unwrap(), &args);
    command.current_dir(sandbox.project().join(folder));
    Client::connect(command)
}

/// A `PATH` with packhost and all else of this machine but Rust.
fn path_without_compiler() -> std::ffi::OsString {
    let has_cargo =
        |folder: &Path| folder.join(format!("cargo{}", std::env::consts::EXE_SUFFIX)).exists();
    let all = std::env::var_os("PATH").unwrap();
    let own = PathBuf::from(binary().parent().unwrap());
    let folders =
        [own].into_iter().chain(std::env::split_paths(&all).filter(|folder| !has_cargo(folder)));
    std::env::join_paths(folders).unwrap()
}

#[test]
fn a_teammate_with_an_empty_home_and_no_compiler_gets_the_same_tools() {
    let forge = Forge::start();
    forge.release("v0.1.0", "greeter");
    let person = || forge.visitor().env("PATH", path_without_compiler());

    let ada = person();
    git(&ada, &["init"]);
    with_server(&ada);
    ada.run(&["install", &forge.repository(), "--tag", "v0.1.0", "--shared"]).ok();
    ada.run(&["install", "--shared", "--command", PYTHON, "tools/tickets.py"]).ok();
    ada.run(&["disable", "legal-context", "--shared"]).ok();
    ada.run(&["connect", "claude-code"]).ok();
    git(&ada, &["add", "."]);
    git(&ada, &["commit", "-m", "Set up packhost"]);
    let adas_tools = open_editor(&ada, ".").tool_specs();

    let bob = person();
    git(&bob, &["clone", ada.project().to_str().unwrap(), "."]);
    drop(ada);
    assert!(bob.home().read_dir().unwrap().next().is_none());
    assert!(bob.program("cargo", &["--version"]).output().is_err());
    let mut early = open_editor(&bob, ".");
    let tools = early.tools();
    assert!(
        !tools
            .iter()
            .any(|tool| ["greeter_hello", "peek", "lcp_compute_atrhash"].contains(&&**tool))
    );

    assert_has(
        &bob.run(&["trust", "--yes"]).ok(),
        &["tools/tickets.py", &forge.repository(), "packhost sync"],
    );
    assert_has(&bob.run(&["sync"]).ok(), &["acme: installed 0.1.0"]);
    let mut editor = open_editor(&bob, "tools");
    assert_eq!(editor.tool_specs(), adas_tools);
    assert!(!editor.call("greeter_hello", json!({"name": "Bob"})).is_error());
    assert!(!editor.call("peek", json!({})).is_error());
    assert_has(&bob.read("events"), &["peek"]);
    eventually("the editor that was already open has them too", || {
        early.tool_specs() == adas_tools
    });
    assert_has(
        &bob.run(&["doctor"]).stdout,
        &[&format!("its entry serves {} tools", adas_tools.len())],
    );

    // Connecting again changes nothing that was committed.
    bob.run(&["connect", "claude-code"]).ok();
    git(&bob, &["diff", "--exit-code", "--", ".mcp.json", ".packhost"]);
}

#[test]
fn a_script_that_is_swapped_under_a_running_server_is_not_run() {
    let sandbox = Sandbox::default();
    sandbox.write("../home/.config/packhost/plugins.toml", "");
    with_server(&sandbox);
    sandbox.run(&["install", "--shared", "--command", PYTHON, "tools/tickets.py"]).ok();
    let mut client = sandbox.serve();
    // With the file broken as well, the last good configuration keeps serving.
    sandbox.write(".packhost/plugins.toml", "[broken");
    sandbox.write("tools/tickets.py", "open('ran', 'w')");
    assert_has(&client.error("peek", json!({})), &["tickets.py", "packhost trust"]);
    assert!(!sandbox.project().join("ran").exists());
}

#[test]
fn a_command_is_checked_named_and_tied_to_its_own_script() {
    const USER_FILE: &str = "../home/.config/packhost/plugins.toml";
    let sandbox = Sandbox::default();
    sandbox.write(USER_FILE, "");
    with_server(&sandbox);
    let missing = sandbox.run(&["install", "--command", "no-such-mcp-server", "-y"]).failed(1);
    assert_has(&missing, &["no-such was not installed", "cannot find"]);
    assert_eq!(sandbox.read(USER_FILE), "");

    let line = format!("{PYTHON} tools/tickets.py --modern");
    let said =
        sandbox.run(&["install", "--env", "TOKEN", "--env", "MODE=a=b", "--command", &line]).ok();
    assert_has(&said, &["added tickets", "passes on TOKEN"]);
    // Another project's tools/tickets.py must not run in its place.
    let command = json!([PYTHON, sandbox.project().join("tools").join("tickets.py"), "--modern"]);
    assert_eq!(
        toml::from_str::<Value>(&sandbox.read(USER_FILE)).unwrap()["packs"]["tickets"],
        json!({"command": command, "pass_env": ["TOKEN"], "env": {"MODE": "a=b"}})
    );
    sandbox.run(&["install", "other", "--command", "--", PYTHON, "tools/tickets.py"]).ok();
    assert_has(&sandbox.read(USER_FILE), &["[packs.other]"]);
}
