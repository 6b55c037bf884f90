//! Signals, limits and shared descriptors, which only Unix has.

use packhost_tests::{Client, Output, Sandbox, assert_has, binary, json};

use crate::signal;
use crate::support::{await_file, drill_in_both_modes, files};

#[test]
fn a_shutdown_waits_for_running_calls_and_then_runs_the_hook() {
    drill_in_both_modes("", |sandbox| {
        let mut client = sandbox.serve();
        client.start_call("drill_write", files());
        await_file(&sandbox, "begun");
        signal("TERM", client.pid());
        assert!(client.wait().success() && sandbox.project().join("end").exists());
        let log = client.log();
        assert!(log.find("tidied up").unwrap() < log.find("shut down").unwrap(), "{log}");
    });
}

#[test]
fn an_interrupted_call_gets_to_tidy_up() {
    drill_in_both_modes("", |sandbox| {
        let mut call =
            Client::spawn(sandbox.command(&["call", "drill_write", &files().to_string()]));
        await_file(&sandbox, "begun");
        signal("INT", call.pid());
        assert_eq!(call.wait().code(), Some(130));
        assert!(sandbox.project().join("end").exists());
    });
}

#[test]
fn shared_pipes_are_blocking_again_afterwards() {
    let ((input, _), (_replies, output)) = (std::io::pipe().unwrap(), std::io::pipe().unwrap());
    let sandbox = Sandbox::with_packs(&["greeter"]);
    let mut command = sandbox.command(&["serve"]);
    command.stdin(input.try_clone().unwrap()).stdout(output.try_clone().unwrap());
    assert!(command.status().unwrap().success());
    for flags in [rustix::fs::fcntl_getfl(input), rustix::fs::fcntl_getfl(output)] {
        assert!(!flags.unwrap().contains(rustix::fs::OFlags::NONBLOCK));
    }
}

#[test]
fn input_that_cannot_be_read_is_no_clean_end() {
    let sandbox = Sandbox::with_packs(&["greeter"]);
    let folder = std::fs::File::open(sandbox.project()).unwrap();
    let error = Output::of(sandbox.command(&["serve"]).stdin(folder)).failed(1);
    assert_has(&error, &["cannot read standard input"]);
}

#[test]
fn a_write_beyond_the_file_size_limit_is_an_error() {
    drill_in_both_modes("[packs.greeter]", |sandbox| {
        let script = r#"ulimit -f 0; exec "$0" serve 2>/dev/null"#;
        let shell = sandbox.program("sh", &["-c", script, binary().to_str().unwrap()]);
        let mut client = Client::connect(shell);
        let pid = client.ok("drill_about", json!({}))["pid"].clone();
        sandbox.write("begun", "");
        client.ok("drill_later", files());
        await_file(&sandbox, "end");
        // Its thread has opened the file, and writes to it next.
        (0..50).for_each(|_| assert_eq!(client.ok("drill_about", json!({}))["pid"], pid));
        assert_eq!(sandbox.read("end"), "");
    });
}
