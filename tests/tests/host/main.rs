//! The host, through its real binary, with the test packs and the example.

mod audit;
mod calls;
mod command_line;
mod config;
mod connect;
mod content;
#[cfg(unix)] // A shell script stands in for cargo.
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
#[cfg(target_os = "linux")] // Only Linux has the sandbox.
mod sandbox;
mod servers;
#[cfg(unix)]
mod signals;
mod sqlite_example;
mod support;
mod team;
#[cfg(unix)] // It needs a pseudo-terminal.
mod terminal;
mod trust;

use std::process::Command;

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
    let pid = pid.to_string();
    if cfg!(windows) {
        // Not a pipe, which Wine's desktop process would inherit and hold open.
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut wmic = Command::new("wmic");
        wmic.args(["process", "get", "ProcessId"]).stdout(file.reopen().unwrap()).status().unwrap();
        let mut list = std::fs::read(file).unwrap();
        list.retain(|byte| *byte != 0);
        return String::from_utf8_lossy(&list).split_whitespace().any(|other| other == pid);
    }
    let ps = Command::new("ps").args(["-o", "stat=", "-p", &pid]).output();
    ps.unwrap().stdout.trim_ascii().first().is_some_and(|state| *state != b'Z')
}

fn kill(pid: u32) {
    #[cfg(unix)]
    signal("KILL", pid);
    #[cfg(windows)]
    assert!(
        Command::new("taskkill").args(["/F", "/PID", &pid.to_string()]).status().unwrap().success()
    );
}

#[cfg(unix)]
fn signal(name: &str, pid: u32) {
    let kill = format!("kill -{name} {pid}");
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}
