//! Runs an async tool to its end on the worker thread that its call already has.
//!
//! The host's own runtime is of no use here: a library has its own copy of every crate, so its
//! futures would not find it.

use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::Duration;

use crate::{Call, Error, Result};

/// Cancellation is a flag that must be asked for, so a waiting tool wakes this often to look.
const CANCELLATION_POLL: Duration = Duration::from_millis(20);

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

/// Awaits the future that `start` makes, and drops it if the call is cancelled first.
pub(crate) fn block_on<T, F: Future<Output = Result<T>>>(
    call: &Call,
    start: impl FnOnce() -> F,
) -> Result<T> {
    #[cfg(feature = "tokio")]
    let _context = tokio_runtime()?.enter();
    let waker = Waker::from(Arc::new(Unpark(thread::current())));
    let mut context = Context::from_waker(&waker);
    let mut future = pin!(start());
    loop {
        if let Poll::Ready(outcome) = future.as_mut().poll(&mut context) {
            return outcome;
        }
        if call.is_cancelled() {
            return Err(Error::new("The call was cancelled. What it had done so far stands."));
        }
        thread::park_timeout(CANCELLATION_POLL);
    }
}

/// The library's tokio runtime. One thread, started by the first async call, drives its timers,
/// sockets and spawned tasks, and lives as long as the process because a library never unloads.
#[cfg(feature = "tokio")]
fn tokio_runtime() -> Result<tokio::runtime::Handle> {
    static HANDLE: std::sync::Mutex<Option<tokio::runtime::Handle>> = std::sync::Mutex::new(None);
    let mut slot = crate::sync::lock(&HANDLE);
    if let Some(handle) = &*slot {
        return Ok(handle.clone());
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let handle = runtime.handle().clone();
    let drive = move || runtime.block_on(std::future::pending::<()>());
    thread::Builder::new().name("pack-tokio".into()).spawn(drive)?;
    Ok(slot.insert(handle).clone())
}
