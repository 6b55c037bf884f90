//! No isolated pack can take the host down.

use packhost_tests::{Sandbox, assert_has, eventually, json, library};

use crate::is_running;
use crate::support::{ABORT, SEGFAULT};

fn isolated(more: &str) -> Sandbox {
    Sandbox::with_config(&format!("[packs.greeter]\n[packs.probe]\nisolate = true\n{more}"))
}

#[test]
fn each_fault_costs_only_that_packs_calls_in_flight() {
    survives(&[("segfault", SEGFAULT), ("abort", ABORT), ("exit", ": 7")]);
}

#[test]
fn a_stack_overflow_costs_only_that_packs_calls_in_flight() {
    survives(&[("stack_overflow", if cfg!(windows) { "0xc00000fd" } else { "overflow" })]);
}

/// Takes each fault with what the error must say of it.
fn survives(faults: &[(&str, &str)]) {
    let sandbox = isolated("");
    let mut client = sandbox.serve();
    for (kind, told) in faults {
        let pid = client.ok("probe_setup", json!({}))["pid"].as_u64().unwrap();
        let orphan = client.ok("probe_fault", json!({"kind": "leave_child"})).as_u64().unwrap();
        let bystander = client.start_call("probe_wait", json!({"until": "/no/such"}));
        let faulty = client.start_call("probe_fault", json!({"kind": kind}));
        client.ok("greeter_hello", json!({"name": "Ada"}));
        for id in [faulty, bystander] {
            let result = client.finish_call(id);
            assert!(result.is_error());
            assert_has(result.text(), &[told, "next call restarts"]);
        }
        eventually("its processes are gone", || !is_running(pid) && !is_running(orphan));
    }
    assert_eq!(client.ok("probe_setup", json!({}))["calls"], 1);
}

#[test]
fn an_endless_loop_is_killed_and_the_pack_restarts() {
    let sandbox = isolated("timeout_s = 2");
    let mut client = sandbox.serve();
    let pid = client.ok("probe_setup", json!({}))["pid"].as_u64().unwrap();
    let stuck = client.start_call("probe_fault", json!({"kind": "endless_loop"}));
    client.ok("greeter_hello", json!({"name": "Ada"}));
    assert_has(client.finish_call(stuck).text(), &["timed out"]);
    eventually("it is killed", || !is_running(pid));
    assert_ne!(client.ok("probe_setup", json!({}))["pid"], pid);
}

#[test]
fn a_stuck_call_does_not_take_another_call_with_it() {
    let sandbox = Sandbox::with_config("[packs.drill]\nisolate = true");
    let mut client = sandbox.serve();
    let pid = client.ok("drill_about", json!({}))["pid"].clone();
    let bystander = client.start_call("drill_wait", json!({"begun": "begun", "end": "end"}));
    assert_has(&client.error("drill_hasty", json!({"begun": "", "end": ""})), &["timed out"]);
    eventually("a new process serves", || client.ok("drill_about", json!({}))["pid"] != pid);
    sandbox.write("end", "");
    assert!(!client.finish_call(bystander).is_error());
    eventually("the old one is killed", || !is_running(pid.as_u64().unwrap()));
}

#[test]
fn a_pack_that_dies_at_start_is_skipped() {
    for (fault, told) in [("abort", ABORT), ("panic", "as asked")] {
        let sandbox = isolated(&format!("config.fault_at_start = '{fault}'"));
        let mut client = sandbox.serve();
        assert_eq!(client.tools(), ["greeter_hello"]);
        assert_has(&client.log(), &["probe is skipped", told]);
    }
}

#[test]
fn a_library_from_elsewhere_is_isolated_by_default_so_a_truncated_one_is_survived() {
    let sandbox = Sandbox::with_config(
        "[packs.probe]\npath = 'project/whole.so'\n[packs.cut]\npath = 'project/cut.so'\n# isolate",
    );
    let bytes = std::fs::read(library("probe")).unwrap();
    sandbox.write("whole.so", &bytes);
    sandbox.write("cut.so", &bytes[..bytes.len() / 8]);
    let mut client = sandbox.serve();
    assert_ne!(client.ok("probe_setup", json!({}))["pid"], client.pid());
    assert_has(&client.log(), &["cut is skipped", "install it again"]);

    // A restart that fails says so, and a later one can succeed.
    client.error("probe_fault", json!({"kind": "exit"}));
    sandbox.write("whole.so", "junk");
    std::fs::remove_dir_all(sandbox.home().join(".cache/packhost/_libraries")).unwrap();
    assert_has(
        &client.error("probe_setup", json!({})),
        &["library has changed", "cannot open the library"],
    );
    sandbox.write("whole.so", &bytes);
    client.ok("probe_setup", json!({}));
}

#[test]
fn a_child_sees_only_the_variables_meant_for_it() {
    let mut sandbox = isolated("pass_env = ['PASSED']\nenv.SET = 'x'");
    let given = ["PROBE_DECLARED", "PASSED", "HTTPS_PROXY", "OTHER_SECRET"];
    for name in given {
        sandbox = sandbox.env(name, "x");
    }
    let seen = sandbox.serve().ok("probe_setup", json!({}));
    // Windows needs some more, and puts some of its own into every process.
    let is_ours = |name: &&str| {
        !cfg!(windows) || ["HOME", "PATH", "SET"].contains(name) || given.contains(name)
    };
    let expected = ["HOME", "HTTPS_PROXY", "PASSED", "PATH", "PROBE_DECLARED", "SET"];
    let told = seen["setup"]["env"].as_object().unwrap().keys().map(String::as_str);
    assert!(told.filter(is_ours).eq(expected), "{seen}");
    let real = seen["process_env"].as_array().unwrap().iter().flat_map(|name| name.as_str());
    let mut real: Vec<_> = real.filter(is_ours).collect();
    real.sort_unstable();
    assert_eq!(real, expected);
}

#[test]
fn a_child_and_its_children_die_with_a_killed_host() {
    let mut client = isolated("").serve();
    client.start_call("probe_fault", json!({"kind": "endless_loop"}));
    let pid = client.ok("probe_setup", json!({}))["pid"].as_u64().unwrap();
    let grandchild = client.ok("probe_fault", json!({"kind": "leave_child"})).as_u64().unwrap();
    client.kill();
    eventually("they are gone", || !is_running(pid) && !is_running(grandchild));
}

#[test]
fn a_packs_own_variables_are_set_before_its_library_loads() {
    let config = "[packs.probe]\nisolate = true\nenv.PACKHOST_LOG = 'debug'";
    assert_has(&Sandbox::with_config(config).run(&["list"]).stderr, &["opening"]);
}

#[test]
fn a_back_off_longer_than_the_time_limit_is_named_as_the_cause() {
    let sandbox = isolated("timeout_s = 0.5");
    let mut client = sandbox.serve();
    let mut errors = (0..30).map(|_| client.error("probe_fault", json!({"kind": "exit"})));
    assert!(errors.any(|error| error.contains("keeps dying; try again in")));
}
