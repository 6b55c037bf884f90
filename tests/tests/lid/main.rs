//! The lid pack in the real host: on the wire, in CI, beside another host, and under `kill -9`.

use std::collections::BTreeSet;
use std::fs;

use packhost_tests::{Client, Sandbox, Value, assert_has, json};

const SPECS: &str = "docs/intent/cart/cart-specs.md";
const JOURNAL: &str = "docs/.lid-journal";

/// A project with the segment `cart`.
fn project() -> Sandbox {
    let sandbox = Sandbox::with_packs(&["lid"]);
    sandbox.run(&["call", "lid_init", "--path", ".", "--segment", "cart"]).ok();
    sandbox
}

fn open(sandbox: &Sandbox) -> Client {
    let mut client = sandbox.serve();
    client.ok("lid_discover", json!({"path": "."}));
    client
}

fn new_spec(text: &str) -> Value {
    json!({"segment_id": "cart", "text": text})
}

fn spec_column(client: &mut Client, key: &str) -> BTreeSet<String> {
    let specs = client.ok("lid_list_specs", json!({"limit": 10_000}));
    specs.as_array().unwrap().iter().map(|spec| spec[key].as_str().unwrap().into()).collect()
}

#[test]
fn a_requirement_is_traced_to_its_test_over_stdio() {
    let sandbox = project();
    let mut client = open(&sandbox);
    assert_eq!(client.tools().iter().filter(|name| name.starts_with("lid_")).count(), 20);
    client.ok("lid_add_spec", new_spec("The system shall add up the total."));
    let done = client
        .ok("lid_update_spec_status", json!({"spec_id": "CART-001", "status": "implemented"}));
    assert_eq!(done["findings_added"][0]["check"], "coverage");

    sandbox.write("tests/total.py", "# @spec CART-001\ndef test_total(): ...\n");
    assert_eq!(client.ok("lid_check", json!({}))["findings"], json!([]));
    assert_has(
        client.call("lid_context", json!({"spec_id": "CART-001"})).text(),
        &["add up", "test_total"],
    );
    assert!(
        client
            .error("lid_get_segment", json!({"segment_id": "x"}))
            .starts_with("error: segment not found: x")
    );
}

#[test]
fn the_check_fails_a_ci_job() {
    let sandbox = project();
    let check = || {
        sandbox.run(&[
            "call",
            "lid_check",
            "--project-root",
            ".",
            "--fail-on",
            "error",
            "--limit",
            "0",
        ])
    };
    assert_eq!(check().code, 0);
    sandbox.write("src/a.rs", "// @spec CART-404\n");
    assert_eq!(check().code, 1);
}

#[test]
fn two_hosts_that_add_forty_specs_each_leave_eighty() {
    let sandbox = project();
    let mut hosts = [open(&sandbox), open(&sandbox)];
    let calls: Vec<_> = (0..80)
        .map(|n| hosts[n % 2].start_call("lid_add_spec", new_spec(&format!("Text {n}."))))
        .collect();
    for (n, call) in calls.into_iter().enumerate() {
        let result = hosts[n % 2].finish_call(call);
        assert!(!result.is_error(), "{}", result.text());
    }
    assert_eq!(
        spec_column(&mut hosts[0], "id"),
        (1..=80).map(|n| format!("CART-{n:03}")).collect()
    );
    assert_eq!(spec_column(&mut hosts[1], "text").len(), 80);
}

#[test]
fn killing_the_host_among_writes_loses_none_that_it_confirmed() {
    let sandbox = project();
    let mut confirmed = BTreeSet::new();
    for round in 0..8 {
        let mut host = open(&sandbox);
        let texts = (0..16).map(|n| format!("Round {round}, text {n}."));
        let calls: Vec<_> =
            texts.map(|text| (host.start_call("lid_add_spec", new_spec(&text)), text)).collect();
        for (call, text) in calls.into_iter().take(round) {
            assert!(!host.finish_call(call).is_error());
            confirmed.insert(text);
        }
        host.kill();
    }
    let mut host = open(&sandbox);
    host.ok("lid_add_spec", new_spec("Last."));
    assert!(spec_column(&mut host, "text").is_superset(&confirmed));
    assert_eq!(host.ok("lid_check", json!({}))["findings"], json!([]));
    assert_eq!(fs::read_dir(sandbox.project().join("docs/intent/cart")).unwrap().count(), 2);
}

#[test]
fn a_killed_rename_is_left_by_reads_and_made_whole_or_undone_by_the_next_edit() {
    const FILES: usize = 200;
    let sandbox = project();
    let path = |n: usize| format!("tests/t{n:03}.rs");
    let source = |n: usize, id: &str| format!("// @spec {id}\nfn test_{n}() {{}}\n");
    open(&sandbox).ok("lid_add_spec", new_spec("Text."));
    (0..FILES).for_each(|n| drop(sandbox.write(path(n), source(n, "CART-001"))));

    // Once while the files are staged, and once while they take their places.
    for (from, to, is_late) in [("CART-001", "CART-002", false), ("CART-002", "CART-003", true)] {
        let mut host = open(&sandbox);
        host.start_call("lid_rename_spec", json!({"from": from, "to": to}));
        let has_begun = || !is_late && sandbox.project().join(JOURNAL).exists();
        let started = std::time::Instant::now();
        while !has_begun() && !sandbox.read(SPECS).contains(to) {
            assert!(started.elapsed().as_secs() < 90, "the rename never began");
            // On Windows a file that is always open cannot be replaced.
            std::thread::sleep(std::time::Duration::from_millis(if cfg!(windows) {
                20
            } else {
                0
            }));
        }
        host.kill();

        let tests = || (0..FILES).map(|n| sandbox.read(path(n))).collect::<Vec<_>>();
        let (left, mut host) = (tests(), open(&sandbox));
        let errors = host.ok("lid_check", json!({}))["errors"].clone();
        assert_eq!(errors != 0, sandbox.project().join(JOURNAL).exists());
        assert_eq!(tests(), left);

        host.ok("lid_update_segment", json!({"segment_id": "cart", "next": to}));
        if !sandbox.read(SPECS).contains(to) {
            (0..FILES).for_each(|n| assert_eq!(sandbox.read(path(n)), source(n, from)));
            host.ok("lid_rename_spec", json!({"from": from, "to": to}));
        }
        assert_eq!(host.ok("lid_check", json!({}))["findings"], json!([]));
        (0..FILES).for_each(|n| assert_eq!(sandbox.read(path(n)), source(n, to)));
        assert_eq!(fs::read_dir(sandbox.project().join("tests")).unwrap().count(), FILES);
    }
}

/// The stand-in for git is a shell script.
#[cfg(unix)]
#[test]
fn a_git_that_hangs_holds_up_no_other_call_and_ends_with_its_own() {
    use std::os::unix::fs::PermissionsExt;

    let sandbox = project();
    packhost_tests::Output::of(&mut sandbox.program("git", &["init", "-q"])).ok();
    let (bin, pid) = (sandbox.root().join("bin"), sandbox.root().join("pid"));
    fs::create_dir_all(&bin).unwrap();
    let script = format!("#!/bin/sh\necho $$ > '{}'\nexec sleep 600\n", pid.display());
    fs::write(bin.join("git"), script).unwrap();
    fs::set_permissions(bin.join("git"), fs::Permissions::from_mode(0o755)).unwrap();
    let sandbox = sandbox.env("PATH", format!("{}:/usr/bin:/bin", bin.display()));
    let mut host = open(&sandbox);

    let check = host.start_call("lid_check", json!({}));
    let pid = || fs::read_to_string(&pid).unwrap_or_default();
    packhost_tests::eventually("git starts", || pid().ends_with('\n'));
    let is_running = || {
        let probe = format!("kill -0 {}", pid());
        sandbox.program("sh", &["-c", &probe]).output().unwrap().status.success()
    };
    host.ok("lid_add_spec", json!({"segment_id": "cart", "spec_id": "CART-001", "text": "Text."}));
    assert_eq!(host.ok("lid_status", json!({}))["total_specs"], 1);
    assert!(is_running());
    host.notify("notifications/cancelled", json!({"requestId": check}));
    packhost_tests::eventually("git ends", || !is_running());
}
