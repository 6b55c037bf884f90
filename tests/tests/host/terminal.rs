//! A tool asks the user on a terminal.

use std::fs::File;
use std::io::{Read, Write};

use packhost_tests::{Sandbox, assert_has};
use rustix::pty::{self, OpenptFlags};

/// All that a terminal shows of `packhost ARGS` when `typed` is typed into it.
fn on_terminal(sandbox: &Sandbox, args: &[&str], typed: &str) -> String {
    let mut screen = File::from(pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap());
    pty::grantpt(&screen).and_then(|()| pty::unlockpt(&screen)).unwrap();
    let name = pty::ptsname(&screen, Vec::new()).unwrap().into_string().unwrap();
    let side = || File::options().read(true).write(true).open(&name).unwrap();
    let mut process =
        sandbox.command(args).stdin(side()).stdout(side()).stderr(side()).spawn().unwrap();
    screen.write_all(typed.as_bytes()).unwrap();
    let mut shown = Vec::new();
    // Linux reports the other side's closing as an error.
    let _ = screen.read_to_end(&mut shown);
    process.wait().unwrap();
    String::from_utf8(shown).unwrap()
}

#[test]
fn a_person_at_a_terminal_is_asked_and_reads_the_reading_form() {
    let sandbox = Sandbox::with_packs(&["drill"]);
    let shown = on_terminal(&sandbox, &["call", "drill_form"], "many\n2\n\nlarge\ny\n\ny\n");
    let order = r#"{"count":2,"size":"Large","gift":true}"#;
    assert_has(
        &shown,
        &["What do you order?", "not of type integer", "is required", "Pay now?", order],
    );
    assert_has(&on_terminal(&sandbox, &["call", "drill_confirm"], "\n"), &["Declined"]);
    assert_has(&on_terminal(&sandbox, &["call", "drill_confirm"], "\x04"), &["Cancelled"]);
    assert!(on_terminal(&sandbox, &["call", "drill_about"], "").starts_with("drill 71.100.0"));
    assert_eq!(sandbox.run(&["call", "drill_about"]).json()["version"], "71.100.0");
}
