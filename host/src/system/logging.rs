//! Logs go to stderr; `PACKHOST_LOG` sets the level.
//!
//! Logging never blocks. Some clients give a server a pipe for stderr and never read it, so lines
//! go through a bounded queue to a thread of their own, and are dropped when the queue is full.

use std::fs::File;
use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{OnceLock, mpsc};
use std::time::{Duration, Instant};

use packhost_plugin_api::host::LogRecord;
use tracing::Level;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::writer::BoxMakeWriter;
use tracing_subscriber::prelude::*;

pub const VARIABLE: &str = "PACKHOST_LOG";

const QUEUE_LINES: usize = 1024;
/// How long an ending process waits for somebody to read its last lines.
const FLUSH_LIMIT: Duration = Duration::from_millis(200);

static UNWRITTEN: AtomicUsize = AtomicUsize::new(0);
static DROPPED: AtomicUsize = AtomicUsize::new(0);

/// Installs the logger, unless the program already has one.
pub fn init() {
    let wanted = std::env::var(VARIABLE).ok().filter(|level| !level.trim().is_empty());
    let level = wanted.map(|level| level.trim().parse::<LevelFilter>());
    let chosen = level.clone().and_then(Result::ok).unwrap_or(LevelFilter::INFO);
    // Below `error`, rmcp logs whole messages, arguments included.
    let filter =
        Targets::new().with_default(chosen).with_target("rmcp", chosen.min(LevelFilter::ERROR));
    // A file cannot fill up as a pipe does, and a direct write keeps the last line before a crash.
    let writer = match stderr().and_then(|stream| stream.metadata()) {
        Ok(stream) if stream.is_file() => BoxMakeWriter::new(io::stderr),
        _ => BoxMakeWriter::new(|| Queue),
    };
    // A failed write must not be reported on the stream that just failed: that would panic.
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(writer)
        .with_target(false)
        .log_internal_errors(false);
    let _ = tracing_subscriber::registry().with(lines).with(filter).try_init();
    if let Some(Err(_)) = level {
        tracing::warn!("{VARIABLE} must be off, error, warn, info, debug or trace; using info");
    }
}

/// Gives the queued lines a moment to be written.
pub fn flush() {
    let start = Instant::now();
    while UNWRITTEN.load(Ordering::Acquire) > 0 && start.elapsed() < FLUSH_LIMIT {
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Prints an event of a pack.
pub fn relay(LogRecord { level, target, message }: LogRecord) {
    match level.parse().unwrap_or(Level::INFO) {
        Level::ERROR => tracing::error!("{target}: {message}"),
        Level::WARN => tracing::warn!("{target}: {message}"),
        Level::INFO => tracing::info!("{target}: {message}"),
        Level::DEBUG => tracing::debug!("{target}: {message}"),
        _ => tracing::trace!("{target}: {message}"),
    }
}

/// A handle of our own, so that a blocked write does not hold the standard library's lock.
fn stderr() -> io::Result<File> {
    #[cfg(unix)]
    let handle = std::os::fd::AsFd::as_fd(&io::stderr()).try_clone_to_owned();
    #[cfg(windows)]
    let handle = std::os::windows::io::AsHandle::as_handle(&io::stderr()).try_clone_to_owned();
    handle.map(File::from)
}

struct Queue;

impl Write for Queue {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        static LINES: OnceLock<mpsc::SyncSender<Vec<u8>>> = OnceLock::new();
        let lines = LINES.get_or_init(|| {
            let (sender, receiver) = mpsc::sync_channel(QUEUE_LINES);
            std::thread::spawn(move || stderr().map(|stream| write_lines(&receiver, stream)));
            sender
        });
        UNWRITTEN.fetch_add(1, Ordering::Release);
        if lines.try_send(line.into()).is_err() {
            UNWRITTEN.fetch_sub(1, Ordering::Release);
            DROPPED.fetch_add(1, Ordering::Relaxed);
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn write_lines(lines: &mpsc::Receiver<Vec<u8>>, mut stream: File) {
    for line in lines {
        let _ = stream.write_all(&line);
        if let dropped @ 1.. = DROPPED.swap(0, Ordering::Relaxed) {
            let _ = writeln!(stream, "{dropped} log lines were dropped, as stderr was not read");
        }
        UNWRITTEN.fetch_sub(1, Ordering::Release);
    }
}
