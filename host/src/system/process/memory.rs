//! Gives memory back to the system after a burst of work.
//!
//! glibc keeps what is freed below the top of a heap, so one large message would set the size of a
//! server that then runs for days.

use std::time::Duration;

use tokio::sync::Notify;

const IDLE: Duration = Duration::from_secs(1);

static ACTIVITY: Notify = Notify::const_new();

/// Says that a message was handled.
pub fn note_activity() {
    ACTIVITY.notify_one();
}

pub(super) async fn release_when_idle() {
    loop {
        ACTIVITY.notified().await;
        // Sleeping first, so that a busy server wakes this task once a second, not once a message.
        loop {
            tokio::time::sleep(IDLE).await;
            if futures::FutureExt::now_or_never(ACTIVITY.notified()).is_none() {
                break;
            }
        }
        tokio::task::spawn_blocking(release);
    }
}

#[allow(unsafe_code)]
fn release() {
    // SAFETY: it takes the allocator's own locks, and touches only memory that is free.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::malloc_trim(0);
    }
}
