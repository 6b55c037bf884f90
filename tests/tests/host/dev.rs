//! `packhost dev`, with a stand-in for cargo that copies a prepared library. `.ci/slow/ship`
//! runs it with the real one.

use std::os::unix::fs::PermissionsExt;

use packhost_tests::{Client, Sandbox, assert_has, eventually, json, library};

use crate::signal;

/// A sandbox with the crate `pack`, whose `src/lib.rs` names the library that it builds to.
fn author() -> Sandbox {
    let sandbox = Sandbox::with_config("[packs.greeter]\n");
    let (manifest, built) =
        (sandbox.write("pack/Cargo.toml", ""), sandbox.project().join("pack/target"));
    let built = built.join(library("probe").file_name().unwrap());
    let target = json!({"name": "probe", "crate_types": ["cdylib"]});
    let package = json!({"id": "p", "name": "probe", "version": "1.0.0", "manifest_path": manifest, "targets": [target]});
    let (metadata, artifact) =
        (json!({"packages": [package]}), json!({"package_id": "p", "filenames": [built]}));
    let script = format!(
        "#!/bin/sh\n[ $1 = metadata ] && echo '{metadata}' && exit\n\
         mkdir -p target && cp \"$(cat src/lib.rs)\" '{}' && echo '{artifact}'\n",
        built.display()
    );
    let cargo = sandbox.write(sandbox.root().join("bin/cargo"), script);
    std::fs::set_permissions(&cargo, PermissionsExt::from_mode(0o755)).unwrap();
    sandbox.write("pack/src/lib.rs", library("probe").to_str().unwrap());
    let path = format!("{}:{}", cargo.parent().unwrap().display(), std::env::var("PATH").unwrap());
    sandbox.env("PATH", path)
}

fn await_line(dev: &mut Client, text: &str) {
    while !dev.next_line().contains(text) {}
}

#[test]
fn a_running_server_gets_each_build_and_the_author_sees_its_log() {
    let sandbox = author();
    let mut client = sandbox.serve();
    let mut dev = Client::spawn(sandbox.command(&["dev", "pack"]));
    await_line(&mut dev, "probe 1.2.3 is enabled, with probe_echo");
    client.expect("notifications/tools/list_changed");
    let pid = client.ok("probe_setup", json!({}))["pid"].take();

    client.error("probe_fault", json!({"kind": "panic"}));
    await_line(&mut dev, "panic at");
    await_line(&mut dev, "probe::commit");

    sandbox.write("pack/src/lib.rs", "a mistake");
    await_line(&mut dev, "The last good build still serves");
    assert_eq!(client.ok("probe_setup", json!({}))["pid"], pid);

    sandbox.write("pack/src/lib.rs", library("probe").to_str().unwrap());
    eventually("the new build serves", || client.ok("probe_setup", json!({}))["pid"] != pid);

    signal("INT", dev.pid());
    assert!(dev.wait().success());
    eventually("the pack is gone", || client.tools() == ["greeter_hello"]);
    assert_eq!(sandbox.read(sandbox.config()).lines().next(), Some("[packs.greeter]"));
    assert!(!sandbox.read(sandbox.config()).contains("probe"));
}

#[test]
fn a_build_serves_only_its_own_configuration_and_only_while_dev_runs() {
    let sandbox = author();
    let mut dev = Client::spawn(sandbox.command(&["dev", "pack"]));
    await_line(&mut dev, "watching");
    sandbox.run(&["call", "probe_echo"]).ok();
    sandbox.write("other.toml", "[packs.greeter]");
    sandbox.run(&["--config", "other.toml", "call", "probe_echo"]).failed(2);

    let mut second = Client::spawn(sandbox.command(&["dev", "pack"]));
    await_line(&mut second, "another `packhost dev` serves probe");
    dev.kill();
    assert_has(&sandbox.run(&["call", "probe_echo"]).failed(2), &["unknown tool"]);
}
