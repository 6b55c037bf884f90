//! What a git repository adds to the ignore files in its work tree.

use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;

use super::patterns::Patterns;
use crate::concurrency::Cancel;
use crate::git::{Config, Inputs, Layout, Tracked};
use crate::stamp::Stamp;

pub(super) struct Repository {
    layout: Layout,
    config: Config,
    /// The user's global ignore file, then `info/exclude`.
    pub(super) excludes: Vec<Arc<Patterns>>,
    pub(super) inputs: Inputs,
    /// Read when first needed, since a tree with nothing ignored in it never asks.
    index: Mutex<Option<Index>>,
}

struct Index {
    /// `None` for a missing index, and `Some(None)` for one too young to have a stamp.
    stamp: Option<Option<Stamp>>,
    tracked: Arc<Tracked>,
}

impl Repository {
    pub(super) fn open(top: &Path, cancel: Cancel) -> Self {
        let (layout, mut inputs) = (Layout::of(top), Inputs::default());
        let _ = inputs.read(top.join(".git"));
        // Without git, or with a config that git rejects, the files can still be listed.
        let config = Config::for_ignoring(&layout, &mut inputs, cancel).unwrap_or_default();
        let files = config.excludes_file.clone().into_iter();
        let excludes = (files.chain([layout.common_dir.join("info/exclude")]))
            .filter_map(|file| Some(Patterns::parse(inputs.read(file).ok()?, config.ignores_case)))
            .map(Arc::new)
            .collect();
        Self { layout, config, excludes, inputs, index: Mutex::default() }
    }

    pub(super) fn ignores_case(&self) -> bool {
        self.config.ignores_case
    }

    pub(super) fn tracked(&self) -> Arc<Tracked> {
        self.index.lock().get_or_insert_with(|| self.read_index()).tracked.clone()
    }

    /// Returns the paths, from the top, that git has begun or ceased to track since the last look.
    pub(super) fn take_changed(&self) -> Vec<String> {
        let is_stale =
            |index: &&mut Index| index.stamp == Some(None) || index.stamp != self.stamp();
        let mut index = self.index.lock();
        let Some(index) = index.as_mut().filter(is_stale) else { return Vec::new() };
        let earlier = std::mem::replace(index, self.read_index());
        earlier.tracked.difference(&index.tracked)
    }

    fn read_index(&self) -> Index {
        let stamp = self.stamp();
        Index { stamp, tracked: Tracked::read(&self.layout.git_dir, self.config.hash_bytes).into() }
    }

    fn stamp(&self) -> Option<Option<Stamp>> {
        let now = SystemTime::now();
        Some(Stamp::of(&self.layout.git_dir.join("index").metadata().ok()?, now))
    }
}
