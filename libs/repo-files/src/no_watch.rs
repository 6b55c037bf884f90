//! Stands in for the watcher on systems whose events may arrive after the query that needs them.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

pub(crate) type WatchId = i32;

pub(crate) enum Watcher {}

impl Watcher {
    pub(crate) fn new(_root: &Path) -> Option<Self> {
        None
    }

    pub(crate) fn watch(&self, _folder: &Arc<str>) -> Option<WatchId> {
        match *self {}
    }

    pub(crate) fn release(&self, _id: WatchId, _folder: &str) {
        match *self {}
    }

    pub(crate) fn is_exhausted(&self) -> bool {
        match *self {}
    }

    pub(crate) fn take_changed(&mut self) -> FxHashSet<Arc<str>> {
        match *self {}
    }
}
