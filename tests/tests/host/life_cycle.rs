//! Starting, stopping, and what a careless client does to a server.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use packhost_tests::{Sandbox, assert_has, eventually, json};

use crate::support::{await_file, drill_in_both_modes, files, stateless};

#[test]
fn a_slow_pack_joins_late_and_a_call_waits_for_it() {
    let sandbox = Sandbox::with_config("[packs.greeter]\n[packs.drill]\nconfig.start_after = 'go'");
    let mut client = sandbox.serve();
    let early = client.start_call("drill_about", json!({}));
    assert_eq!(client.tools(), ["greeter_hello"]);
    sandbox.write("go", "");
    client.expect("notifications/tools/list_changed");
    assert!(client.tools().contains(&"drill_about".into()));
    assert_eq!(client.finish_call(early).value()["calls"], 1);
}

#[test]
fn a_log_that_nobody_reads_stops_nothing() {
    drill_in_both_modes("", |sandbox| {
        let mut command = sandbox.command(&["serve"]);
        command.env("PACKHOST_LOG", "debug");
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut server = piped.spawn().unwrap();
        let mut replies = BufReader::new(server.stdout.take().unwrap()).lines();
        let params = stateless(json!({"name": "drill_large"}));
        for id in 0..3000 {
            let request =
                json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params});
            server.stdin.as_ref().unwrap().write_all(format!("{request}\n").as_bytes()).unwrap();
            assert_has(&replies.next().unwrap().unwrap(), &["isError"]);
        }
        #[cfg(unix)]
        crate::signal("TERM", server.id());
        #[cfg(windows)]
        drop(server.stdin.take());
        eventually("it ends", || server.try_wait().unwrap().is_some());
        assert!(server.wait().unwrap().success());
    });
}

#[test]
fn a_client_that_reads_nothing_is_held_back_and_loses_nothing() {
    const REQUESTS: usize = 4000;
    let sandbox = Sandbox::with_packs(&["drill"]);
    let mut command = sandbox.command(&["serve"]);
    let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = server.stdin.take().unwrap();
    // The replies come to 200 MB, and the first of them stay unread until the writer is stuck.
    let params = stateless(json!({"name": "drill_large", "arguments": {"bytes": 50_000}}));
    let line = |id| {
        format!(
            "{}\n",
            json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params})
        )
    };
    let (sent, progress) = std::sync::mpsc::channel();
    std::thread::scope(|scope| {
        let _writer = scope.spawn(move || {
            for id in 0..REQUESTS {
                input.write_all(line(id).as_bytes()).unwrap();
                sent.send(id).unwrap();
            }
            // The end of input would give the replies that are left only a few seconds.
            input
        });
        let pause = std::time::Duration::from_secs(1);
        let taken = std::iter::from_fn(|| progress.recv_timeout(pause).ok()).count();
        let replies = BufReader::new(server.stdout.take().unwrap()).split(b'\n');
        assert_eq!(
            replies.take(REQUESTS).filter(|line| line.as_ref().unwrap().len() > 50_000).count(),
            REQUESTS
        );
        assert!(taken < REQUESTS);
    });
    server.kill().unwrap();
    server.wait().unwrap();
}

#[test]
fn calls_that_never_end_do_not_block_their_pack() {
    let sandbox = Sandbox::with_config("[packs.drill]\nisolate = false");
    let mut client = sandbox.serve();
    for _ in 0..2 {
        let stuck = |_| client.start_call("drill_hasty", json!({"begun": "", "end": ""}));
        for id in (0..200).map(stuck).collect::<Vec<_>>() {
            assert_has(client.finish_call(id).text(), &["timed out"]);
        }
    }
    assert_eq!(client.ok("drill_large", json!({"bytes": 1})), "x");
}

#[test]
fn a_pack_sees_the_others_in_a_quick_call_and_after_its_reply() {
    drill_in_both_modes("[packs.greeter]", |sandbox| {
        let mut client = sandbox.serve();
        assert_eq!(client.ok("drill_about", json!({}))["other_tools"], json!(["greeter_hello"]));
        client.ok("drill_later", files());
        sandbox.write("begun", "");
        await_file(&sandbox, "end");
        eventually("it is written", || !sandbox.read("end").is_empty());
        assert_has(&sandbox.read("end"), &["Hello, later!"]);
    });
}
