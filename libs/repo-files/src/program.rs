//! Runs a program under a deadline, and ends whatever it started.

use std::io::{self, Read, Write};
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use process_tree::ProcessTree;

use crate::concurrency::{Cancel, POLL};

#[derive(Clone, Copy)]
pub struct Limits<'a> {
    pub timeout: Duration,
    /// For each of the two streams.
    pub max_output_bytes: usize,
    pub cancel: Cancel<'a>,
}

/// Why a program gave no output. Each message is meant to follow the program's name.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("could not be started: {0}")]
    Start(io::Error),
    #[error("timed out after {} s", .0.as_secs_f64())]
    TimedOut(Duration),
    #[error("was stopped, since the call was cancelled")]
    Cancelled,
    #[error("printed more than {0} bytes")]
    TooMuchOutput(usize),
    #[error("was lost: {0}")]
    Lost(io::Error),
}

/// Runs a command with `input` on its standard input, and returns what it printed, whatever its
/// exit status. When this returns the program has ended, and so has all that it started.
pub fn run(command: &mut Command, limits: Limits, input: &[u8]) -> Result<Output, Error> {
    if (limits.cancel)() {
        return Err(Error::Cancelled);
    }
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    process_tree::prepare(command);
    let mut child = command.spawn().map_err(Error::Start)?;
    let outcome = collect(&mut child, limits, input);
    let _ = child.kill();
    let _ = child.wait();
    outcome
}

/// The threads are never joined: a process that has left the group can hold a pipe open for good.
fn collect(child: &mut Child, limits: Limits, input: &[u8]) -> Result<Output, Error> {
    let started = Instant::now();
    let mut tree = Some(ProcessTree::of(child).map_err(Error::Start)?);
    if let Some(mut stdin) = child.stdin.take().filter(|_| !input.is_empty()) {
        let input = input.to_owned();
        // If the program stops reading, its exit status tells why.
        thread::Builder::new().spawn(move || stdin.write_all(&input)).map_err(Error::Start)?;
    }
    let (sender, finished) = mpsc::channel();
    drain(child.stdout.take(), 0, limits.max_output_bytes, sender.clone())?;
    drain(child.stderr.take(), 1, limits.max_output_bytes, sender)?;
    let (mut streams, mut pause) = ([Vec::new(), Vec::new()], Duration::from_micros(20));
    loop {
        match finished.recv_timeout(POLL) {
            Ok((number, bytes)) => streams[number] = bytes?,
            // What the program left running would keep the pipes open.
            Err(RecvTimeoutError::Timeout) => {
                if child.try_wait().map_err(Error::Lost)?.is_some() {
                    drop(tree.take());
                }
            }
            Err(RecvTimeoutError::Disconnected) => {
                if let Some(status) = child.try_wait().map_err(Error::Lost)? {
                    let [stdout, stderr] = streams;
                    return Ok(Output { status, stdout, stderr });
                }
                // The pipes usually close microseconds before the status is there.
                thread::sleep(pause);
                pause = POLL.min(pause * 2);
            }
        }
        if (limits.cancel)() {
            return Err(Error::Cancelled);
        }
        if started.elapsed() >= limits.timeout {
            return Err(Error::TimedOut(limits.timeout));
        }
    }
}

fn drain(
    pipe: Option<impl Read + Send + 'static>,
    number: usize,
    limit: usize,
    finished: Sender<(usize, Result<Vec<u8>, Error>)>,
) -> Result<(), Error> {
    let Some(pipe) = pipe else { return Ok(()) };
    let read = move || {
        let mut bytes = Vec::new();
        match pipe.take((limit as u64).saturating_add(1)).read_to_end(&mut bytes) {
            Ok(length) if length > limit => Err(Error::TooMuchOutput(limit)),
            Ok(_) => Ok(bytes),
            Err(error) => Err(Error::Lost(error)),
        }
    };
    let report = move || drop(finished.send((number, read())));
    thread::Builder::new().spawn(report).map(drop).map_err(Error::Start)
}
