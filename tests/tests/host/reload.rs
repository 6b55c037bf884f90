//! Changes to files take effect in a running server.

use packhost_tests::{Client, Sandbox, Value, assert_has, eventually, json, library};

use crate::support::{Builds, await_file, files, replace, stateless, version};
use crate::{is_running, kill};

const CHANGED: &str = "notifications/tools/list_changed";
const OWN_BUILD: &str = "[packs.drill]\npath = 'drill.so'\nisolate = true\n";

/// A sandbox whose drill pack is the build of `version(100)`. `more` goes on with its table.
fn with_own_build(more: &str) -> (Sandbox, impl FnMut(u32) + use<>) {
    let sandbox = Sandbox::with_config(&format!("{OWN_BUILD}{more}"));
    let (mut builds, path) = (Builds::new(), sandbox.root().join("drill.so"));
    builds.put(100, &path);
    (sandbox, move |minor| builds.put(minor, &path))
}

fn about(client: &mut Client) -> Value {
    client.ok("drill_about", json!({}))
}

fn copies(sandbox: &Sandbox) -> std::path::PathBuf {
    sandbox.home().join(".cache/packhost/_libraries")
}

fn clear_cache(sandbox: &Sandbox) {
    std::fs::remove_dir_all(copies(sandbox)).unwrap();
}

#[test]
fn saving_the_file_adds_filters_and_removes_packs_and_others_keep_their_state() {
    let sandbox = Sandbox::with_config("[packs.drill]\nisolate = true");
    let save = |text: &str| {
        sandbox.write(sandbox.config(), format!("[packs.drill]\nisolate = true\n{text}"))
    };
    let mut client = sandbox.serve();
    assert_eq!(client.info["capabilities"]["tools"]["listChanged"], true);
    let pid = about(&mut client)["pid"].as_u64().unwrap();

    save("# a comment\n[packs.greeter]");
    client.expect(CHANGED);
    client.ok("greeter_hello", json!({"name": "Ada"}));

    save("deny = ['drill_link', 'drill_plan', 'secret']");
    for kind in ["tools", "prompts", "resources"] {
        client.expect(&format!("notifications/{kind}/list_changed"));
    }
    assert!(!client.tools().iter().any(|tool| tool == "drill_link" || tool == "greeter_hello"));
    assert_eq!(about(&mut client)["calls"], 2);

    save("config.unlock = true");
    eventually("it has restarted", || client.tools().contains(&"drill_locked".into()));
    assert_eq!(about(&mut client)["calls"], 1);
    eventually("the old process ends", || !is_running(pid));
    client.await_log("shut down");

    save("enabled = false");
    eventually("it is off", || client.tools().is_empty());
}

#[test]
fn an_install_reaches_a_running_server() {
    let sandbox = Sandbox::with_packs(&["greeter"]);
    let mut client = sandbox.serve();
    sandbox.run(&["install", library("drill").to_str().unwrap()]).ok();
    client.expect(CHANGED);
    assert_eq!(about(&mut client)["version"], version(100));
}

#[test]
fn a_projects_file_applies_once_it_is_trusted() {
    let sandbox = Sandbox::default();
    sandbox.write(sandbox.home().join(".config/packhost/plugins.toml"), "[packs.greeter]");
    let mut client = sandbox.serve();
    sandbox.write(".packhost/plugins.toml", "[packs.drill]");
    client.await_log("packhost trust");
    assert_eq!(client.tools(), ["greeter_hello"]);
    sandbox.run(&["trust", "--yes"]).ok();
    client.expect(CHANGED);
    about(&mut client);
}

#[test]
fn a_call_in_flight_finishes_on_the_old_build() {
    let (sandbox, mut rebuild) = with_own_build("");
    let mut client = sandbox.serve();
    let pid = about(&mut client)["pid"].as_u64().unwrap();
    let slow = client.start_call("drill_wait", files());
    await_file(&sandbox, "begun");
    rebuild(101);
    client.expect(CHANGED);
    assert_eq!(about(&mut client)["version"], version(101));
    sandbox.write("end", "");
    assert_eq!(client.finish_call(slow).text(), version(100));
    eventually("the old process ends", || !is_running(pid));
}

#[test]
fn whatever_is_broken_is_reported_and_the_last_good_build_serves() {
    let (sandbox, mut rebuild) = with_own_build("");
    let mut client = sandbox.serve();
    replace(&sandbox.config(), "[packs.drill");
    client.await_log("the configuration was not reloaded");
    assert_eq!(about(&mut client)["calls"], 1);

    // A restriction applies even though the pack cannot start with its new settings.
    replace(&sandbox.config(), format!("{OWN_BUILD}read_only = true\nconfig.unlok = true"));
    client.await_log("did you mean `unlock`?");
    assert!(!client.tools().contains(&"drill_write".into()));

    replace(&sandbox.config(), OWN_BUILD);
    replace(&sandbox.root().join("drill.so"), "junk");
    client.await_log("pack drill was not reloaded: cannot open the library");
    assert_eq!(about(&mut client)["calls"], 2);

    rebuild(102);
    eventually("the mended build serves", || about(&mut client)["version"] == version(102));
}

#[test]
fn a_crash_does_not_let_in_a_build_that_the_settings_rule_out() {
    let (sandbox, mut rebuild) = with_own_build("version = '=71.100.0'");
    let mut client = sandbox.serve();
    let pid = about(&mut client)["pid"].as_u64().unwrap();
    rebuild(101);
    client.await_log("pack drill was not reloaded");
    kill(pid as u32);
    client.await_log("pack drill is down");
    let restarted = about(&mut client);
    assert_eq!(restarted["version"], version(100));

    kill(restarted["pid"].as_u64().unwrap() as u32);
    eventually("it is down again", || client.log().matches("pack drill is down").count() == 2);
    clear_cache(&sandbox);
    assert_has(
        &client.error("drill_about", json!({})),
        &["library has changed", "it is version 71.101.0"],
    );
    rebuild(100);
    assert_eq!(about(&mut client)["version"], version(100));
}

#[test]
fn a_library_that_is_overwritten_in_place_does_not_disturb_the_build_that_serves() {
    let (sandbox, _) = with_own_build("");
    let (path, next) = (sandbox.root().join("drill.so"), sandbox.root().join("next.so"));
    let mut client = sandbox.serve();
    let slow = client.start_call("drill_wait", files());
    await_file(&sandbox, "begun");
    std::fs::write(&path, "junk").unwrap();
    client.await_log(&format!("was not reloaded: cannot open the library ({}", path.display()));
    assert_eq!(about(&mut client)["version"], version(100));

    let mut builds = Builds::new();
    for minor in 101..=106 {
        builds.put(minor, &next);
        std::fs::copy(&next, &path).unwrap();
        eventually("the new build serves", || about(&mut client)["version"] == version(minor));
    }
    sandbox.write("end", "");
    assert_eq!(client.finish_call(slow).text(), version(100));
    // Windows cannot delete the copy that the slow call was still using.
    let kept = if cfg!(windows) { 5 } else { 4 };
    assert_eq!(copies(&sandbox).join("drill").read_dir().unwrap().count(), kept);
}

#[test]
fn a_crashed_pack_comes_back_after_the_cache_was_cleared() {
    let (sandbox, _) = with_own_build("");
    let mut client = sandbox.serve();
    kill(about(&mut client)["pid"].as_u64().unwrap() as u32);
    client.await_log("pack drill is down");
    clear_cache(&sandbox);
    assert_eq!(about(&mut client)["calls"], 1);
}

#[test]
fn a_library_in_the_hosts_process_is_said_to_need_a_restart() {
    let (sandbox, mut rebuild) = with_own_build("");
    replace(&sandbox.config(), OWN_BUILD.replace("true", "false"));
    let mut client = sandbox.serve();
    rebuild(101);
    client.await_log("restart packhost, or set `isolate = true`");
    assert_eq!(about(&mut client)["version"], version(100));
}

#[test]
fn a_stateless_client_hears_of_changes_on_its_subscription() {
    let sandbox = Sandbox::with_packs(&["greeter"]);
    let mut client = Client::spawn(sandbox.command(&["serve"]));
    let wanted = json!({"notifications": {"toolsListChanged": true}});
    let id = client.send("subscriptions/listen", stateless(wanted));
    client.expect("notifications/subscriptions/acknowledged");
    replace(&sandbox.config(), "[packs.drill]");
    let notice = client.expect(CHANGED);
    assert_eq!(notice["params"]["_meta"]["io.modelcontextprotocol/subscriptionId"], id);
    assert!(client.close().success());
    assert!(client.response(id)["result"].is_object());
    assert!(client.backlog.iter().all(|other| other["method"] == CHANGED), "{:?}", client.backlog);
}

#[cfg(unix)] // SIGHUP spares waiting for the watcher 200 times.
#[test]
fn two_hundred_reloads_under_load_lose_no_call_and_leak_nothing() {
    let (sandbox, mut rebuild) = with_own_build("[packs.probe]\nisolate = true");
    let mut client = sandbox.serve();
    let host = client.pid();
    client.ok("probe_setup", json!({}));
    let descriptors = || std::fs::read_dir(format!("/proc/{host}/fd")).map(Iterator::count).ok();
    // The least of several, since the watcher opens a folder now and then.
    let before = (0..20).map(|_| descriptors()).min().unwrap();
    let mut pids = std::collections::BTreeSet::new();
    for minor in 101..=300 {
        // This call spans the reload, so both builds run side by side.
        let arguments = json!({"begun": format!("{minor}.begun"), "end": format!("{minor}.end")});
        let spanning = client.start_call("drill_wait", arguments);
        await_file(&sandbox, &format!("{minor}.begun"));
        rebuild(minor);
        crate::signal("HUP", host);
        eventually("the new build serves", || {
            let calls: Vec<_> =
                (0..8).map(|_| client.start_call("drill_about", json!({}))).collect();
            let results: Vec<_> = calls.into_iter().map(|id| client.finish_call(id)).collect();
            assert!(results.iter().all(|result| !result.is_error()), "{results:?}");
            pids.extend(results.iter().map(|result| result.value()["pid"].as_u64().unwrap()));
            results.iter().all(|result| result.value()["version"] == version(minor))
        });
        sandbox.write(format!("{minor}.end"), "");
        assert_eq!(client.finish_call(spanning).text(), version(minor - 1));
        client.backlog.clear();
    }
    assert_eq!(client.ok("probe_setup", json!({}))["calls"], 2);
    assert!(pids.len() >= 200);
    eventually("the host has two children, and no zombie", || {
        let ps = std::process::Command::new("ps").args(["-A", "-o", "ppid="]).output().unwrap();
        let parents = String::from_utf8(ps.stdout).unwrap();
        parents.split_whitespace().filter(|parent| *parent == host.to_string()).count() == 2
    });
    eventually("it has no more descriptors than at first", || descriptors() <= before);
    assert!(!client.log().contains("WARN"), "{}", client.log());
}
