//! Stands in for the watcher on systems whose events may arrive after the query that needs them.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

pub(super) type WatchId = i32;

pub(super) enum Watcher {}

impl Watcher {
    pub(super) fn new(_root: &Path) -> Option<Self> {
        None
    }

    pub(super) fn watch(&self, _folder: &Arc<str>) -> Option<WatchId> {
        match *self {}
    }

    pub(super) fn file_budget(&self) -> usize {
        match *self {}
    }

    pub(super) fn watch_links(&mut self, _file: &Arc<str>) {
        match *self {}
    }

    pub(super) fn release(&self, _id: WatchId, _folder: &str) {
        match *self {}
    }

    pub(super) fn is_exhausted(&self) -> bool {
        match *self {}
    }

    pub(super) fn blind_spots(&self) -> std::iter::Empty<&Arc<str>> {
        match *self {}
    }

    pub(super) fn take_changed(&mut self) -> FxHashSet<Arc<str>> {
        match *self {}
    }
}
