//! Bounds how many roots are kept open.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

/// What is kept for each of the most recently used roots.
///
/// `T` brings its own lock, so that calls on different roots do not wait for each other.
pub struct Roots<T> {
    capacity: usize,
    /// The most recently used is last.
    open: Mutex<Vec<(PathBuf, Arc<T>)>>,
}

impl<T> Roots<T> {
    /// Returns an empty set that keeps at most `capacity` idle roots.
    pub fn new(capacity: usize) -> Self {
        Self { capacity, open: Mutex::default() }
    }

    /// Returns what is kept for a canonical root, made by `create`, which must be quick, if there
    /// is nothing. The least recently used roots make room, but never one that a caller still holds.
    pub fn open(&self, root: &Path, create: impl FnOnce() -> T) -> Arc<T> {
        let mut open = self.open.lock();
        let entry = match open.iter().position(|(path, _)| path == root) {
            Some(position) => open.remove(position),
            None => (root.to_owned(), Arc::new(create())),
        };
        let value = entry.1.clone();
        open.push(entry);
        let excess = open.len().saturating_sub(self.capacity);
        let evicted: Vec<_> =
            open.extract_if(.., |(_, value)| Arc::strong_count(value) == 1).take(excess).collect();
        // Freeing an index and closing its watcher takes milliseconds, which others need not wait.
        drop(open);
        drop(evicted);
        value
    }

    /// Returns the open roots, the most recently used first.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.open.lock().iter().rev().map(|(path, _)| path.clone()).collect()
    }

    /// Frees everything on another thread, so that a process that is about to exit need not wait.
    pub fn close(&self)
    where
        T: Send + Sync + 'static,
    {
        let open = std::mem::take(&mut *self.open.lock());
        if !open.is_empty() {
            // A thread that cannot start drops its closure here.
            let _ = std::thread::Builder::new().spawn(move || drop(open));
        }
    }
}
