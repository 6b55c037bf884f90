//! This process's dealings with the operating system: its streams, signals, threads and children.

mod group;
pub mod memory;
mod outbox;
mod signals;
mod stdio;

use anyhow::Result;
pub use group::{die_with_parent, kill_own_group};
pub use outbox::Outbox;
pub use signals::{ReloadSignal, stop_signal};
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
        .max_blocking_threads(8192)
        .build()?;
    let outcome = runtime.block_on(async {
        signals::survive_file_size_limit()?;
        tokio::spawn(memory::release_when_idle());
        work.await
    });
    // Dropping the runtime would wait for a stuck pack, and leave this process behind.
    runtime.shutdown_background();
    outcome
}
