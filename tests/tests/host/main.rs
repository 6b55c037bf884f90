//! The host, through its real binary, with the test packs and the example.

#![cfg(unix)]

mod audit;
mod calls;
mod command_line;
mod config;
mod connect;
mod content;
mod dev;
mod http;
mod import;
mod install;
mod isolation;
mod life_cycle;
mod loading;
mod pins;
mod protocol;
mod questions;
mod reload;
mod sandbox;
mod servers;
mod sqlite_example;
mod support;
mod team;
mod trust;

use packhost_tests::Sandbox;

/// Runs a test on the probe pack, in the host's process and in a child: they must behave alike.
/// `more` goes on with the probe's table, and its `ISOLATE` stands for the mode.
fn in_both_modes(more: &str, test: impl Fn(Sandbox)) {
    for mode in ["false", "true"] {
        println!("with isolate = {mode}");
        let config = format!("[packs.probe]\nisolate = ISOLATE\n{more}");
        test(Sandbox::with_config(&config.replace("ISOLATE", mode)));
    }
}

/// Whether the process exists and is more than a zombie.
fn is_running(pid: u64) -> bool {
    let ps =
        std::process::Command::new("ps").args(["-o", "stat=", "-p", &pid.to_string()]).output();
    ps.unwrap().stdout.trim_ascii().first().is_some_and(|state| *state != b'Z')
}

fn signal(name: &str, pid: u32) {
    let kill = format!("kill -{name} {pid}");
    assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}
