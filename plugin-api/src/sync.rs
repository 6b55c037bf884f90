//! Locking that outlives a tool's panic.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic ends one call, not the pack, so a poisoned lock must go on working.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
