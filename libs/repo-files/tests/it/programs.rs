//! A program never outlives its run.

use std::process::{Command, Output};
use std::time::Duration;

use repo_files::program::{self, Error, Limits};
use repo_files::{Cancel, NEVER};

use crate::support::Folder;

const LONG: Duration = Duration::from_secs(600);

fn shell(script: &str, timeout: Duration, cancel: Cancel, input: &[u8]) -> Result<Output, Error> {
    let limits = Limits { timeout, max_output_bytes: 1 << 20, cancel };
    program::run(Command::new("sh").args(["-c", script]), limits, input)
}

#[test]
fn more_input_and_output_than_a_pipe_holds_pass_through() {
    let input = vec![b'x'; 1 << 20];
    let output = shell("cat; echo oops >&2; exit 3", LONG, NEVER, &input).unwrap();
    assert_eq!((output.status.code(), &*output.stderr), (Some(3), &b"oops\n"[..]));
    assert!(output.stdout == input);
}

#[test]
fn a_run_ends_at_each_of_its_limits() {
    let short = Duration::from_millis(30);
    assert!(matches!(shell("sleep 900", short, NEVER, &[]), Err(Error::TimedOut(_))));
    assert!(matches!(shell("exec sleep 900 >&- 2>&-", short, NEVER, &[]), Err(Error::TimedOut(_))));
    assert!(matches!(shell("yes", LONG, NEVER, &[]), Err(Error::TooMuchOutput(_))));
    let folder = Folder::with(&[]);
    let started = folder.path.join("started");
    let script = format!("touch '{}'; sleep 900", started.display());
    assert!(matches!(shell(&script, LONG, &|| started.exists(), &[]), Err(Error::Cancelled)));
}

/// The pipes close, and the run returns, only once the `sleep` is gone.
#[test]
fn what_a_program_leaves_running_is_ended() {
    assert_eq!(shell("sleep 900 & echo done", LONG, NEVER, &[]).unwrap().stdout, b"done\n");
}
