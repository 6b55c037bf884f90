//! This process's dealings with the operating system: its streams, signals, threads and children.

#[cfg(target_os = "linux")]
pub mod code_pages;
mod group;
mod outbox;
mod stdio;

use anyhow::Result;
pub use group::{die_with_parent, export_before_start, kill_group, kill_own_group};
pub use outbox::Outbox;
pub use stdio::Stdio;

/// Tokio's 2 MiB would overflow in a parser that is fine on a main thread. Unused pages are free.
const WORKER_STACK: usize = 16 << 20;

/// Runs `work` on one transport thread, with workers on demand.
pub fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .thread_stack_size(WORKER_STACK)
        // Idle workers take turns, and the allocator keeps a tool's peak once for each of them.
        .thread_keep_alive(std::time::Duration::from_millis(20))
        // Each pack has its own, lower limit.
        .max_blocking_threads(4096)
        .build()?;
    let outcome = runtime.block_on(work);
    // Dropping the runtime would wait for a stuck pack, and leave this process behind.
    runtime.shutdown_background();
    outcome
}

/// Starts listening at once, and ends when the process is told to stop.
pub fn stop_signal() -> Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    let (mut terminate, mut interrupt) = {
        use tokio::signal::unix::{SignalKind, signal};
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?)
    };
    #[cfg(windows)]
    let (mut terminate, mut interrupt) =
        (tokio::signal::windows::ctrl_close()?, tokio::signal::windows::ctrl_c()?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}
