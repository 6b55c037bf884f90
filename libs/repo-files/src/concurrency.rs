//! Keeps one call from holding up another.

use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Says whether the caller has given up. Once true, it stays true.
pub type Cancel<'a> = &'a (dyn Fn() -> bool + Sync);

/// For work that nobody can cancel.
pub const NEVER: Cancel<'static> = &|| false;

/// How often a wait looks whether it was cancelled.
pub(crate) const POLL: Duration = Duration::from_millis(20);

const MAX_IDLE_POOLS: usize = 2;

/// Waits for a lock, or returns `None` once the call is cancelled.
pub fn lock<'m, T>(mutex: &'m Mutex<T>, cancel: Cancel) -> Option<MutexGuard<'m, T>> {
    loop {
        match mutex.try_lock_for(POLL) {
            None if !cancel() => {}
            outcome => return outcome,
        }
    }
}

/// Runs long work that uses rayon on threads of its own.
///
/// A rayon pool takes up a new job only when it runs out of old ones. In one shared pool, a small
/// repository would therefore wait until a large one is indexed. Between pools, the system's
/// scheduler shares out the cores.
pub fn parallel<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    static IDLE: Mutex<Vec<ThreadPool>> = Mutex::new(Vec::new());
    let idle = IDLE.lock().pop();
    let Some(pool) = idle.or_else(|| ThreadPoolBuilder::new().build().ok()) else { return work() };
    let result = pool.install(work);
    let mut idle = IDLE.lock();
    if idle.len() < MAX_IDLE_POOLS {
        idle.push(pool);
    }
    result
}
