//! Works out which parts of a tree a refresh must look at again.

use std::sync::Arc;
use std::time::SystemTime;

use rustc_hash::FxHashSet;

use super::ignores::{GITIGNORE, IGNORE, Ignores};
use super::walk::{self, Folder, State};
use super::watch::Watcher;
use super::{Reader, Tree, is_linked};
use crate::concurrency::Cancel;
use crate::git;
use crate::paths::{ancestors, join, split};
use crate::root::Root;
use crate::stamp::Stamp;

/// Nothing reports a write through `mmap`, or a new hard link to a file that has no watch of its
/// own. So every stamp is compared again once a millisecond for each file has passed, within these
/// bounds. That costs about a thousandth of the time, whatever the tree's size.
const SWEEP_MILLISECONDS: (usize, usize) = (1_000, 60_000);

impl<R: Reader> Tree<R> {
    /// Returns the paths that the watcher has reported, or the root if there is none yet.
    pub(super) fn take_edited(&mut self) -> FxHashSet<Arc<str>> {
        if let Some(watcher) = &mut self.watcher {
            return watcher.take_changed();
        }
        self.watcher = self.wants_watcher.then(|| Watcher::new(&self.root)).flatten();
        FxHashSet::from_iter(["".into()])
    }

    /// Watches the files that were last read for new hard links, and returns those that have changed
    /// since. Leaving this to the next refresh spares a tree that is used once.
    pub(super) fn watch_for_links(&mut self, root: &Root) -> Vec<Arc<str>> {
        let mut files = std::mem::take(&mut self.just_read);
        let Some(watcher) = &mut self.watcher else { return Vec::new() };
        files.retain(|(path, seen)| {
            watcher.watch_links(path);
            root.metadata(path).is_ok_and(|now| is_linked(&now) || Stamp::digest(&now) != *seen)
        });
        files.into_iter().map(|(path, _)| path).collect()
    }

    /// Returns, in order, the paths at or under which to look again. None lies under another.
    pub(super) fn stale_paths(
        &mut self,
        root: &Root,
        edited: &FxHashSet<Arc<str>>,
        now: SystemTime,
        cancel: Cancel,
    ) -> Vec<Arc<str>> {
        let mut changed = edited.clone();
        changed.extend(self.changed_by_git(cancel));
        changed.extend(self.retries.get_mut().iter().cloned());
        let interval = self.files.len().clamp(SWEEP_MILLISECONDS.0, SWEEP_MILLISECONDS.1);
        if !now.duration_since(self.swept).is_ok_and(|age| age.as_millis() < interval as u128) {
            changed.insert("".into());
        }
        let blind_spots = self.watcher.iter().flat_map(|watcher| watcher.blind_spots());
        let has_changed = |path: &&Arc<str>| !self.is_unchanged(root, path, now);
        let unseen: Vec<_> = blind_spots.chain(&self.linked).filter(has_changed).cloned().collect();
        changed.extend(unseen);
        let with_new_rules: Vec<Arc<str>> = (changed.iter().map(|path| split(path)))
            .filter(|(_, name)| [GITIGNORE, IGNORE, ".git"].contains(name))
            .map(|(folder, _)| folder.into())
            .collect();
        changed.extend(with_new_rules);
        let worth_another_look = self.folders.iter().filter(|(path, folder)| match folder.state {
            State::Listed(_) | State::Foreign => false,
            State::Skipped => (self.folders.get(split(path).0).and_then(Folder::ignores))
                .is_some_and(|outer| !walk::skips(&self.reader, root, path, outer)),
            State::Unreadable(_) => true,
        });
        changed.extend(worth_another_look.map(|(path, _)| path.clone()));
        let mut stale: Vec<_> = changed
            .iter()
            .filter(|path| !ancestors(path).any(|folder| changed.contains(folder)))
            .cloned()
            .collect();
        stale.sort_unstable();
        stale
    }

    /// Returns the paths that a change to git's settings or to an index bears on.
    fn changed_by_git(&mut self, cancel: Cancel) -> Vec<Arc<str>> {
        let top = git::top_of(&self.root);
        let is_current = self.around.as_ref().map(|(top, _)| &**top) == top
            && self.around.iter().all(|(_, repository)| repository.inputs.are_current());
        if !is_current {
            (self.outer, self.around) = top.map_or_else(Default::default, |top| {
                let (outer, repository) = Ignores::around(&self.root, top, cancel);
                (outer, Some((top.into(), repository)))
            });
            return vec!["".into()];
        }
        let around = self.around.iter().flat_map(|(_, repository)| repository.take_changed());
        let mut paths: Vec<_> =
            around.filter_map(|path| self.outer.relative(&path).map(Arc::from)).collect();
        for (top, repository) in &self.repositories {
            match repository.inputs.are_current() {
                true => paths.extend(repository.take_changed().iter().map(|path| join(top, path))),
                false => paths.push(top.clone()),
            }
        }
        // A newly tracked file may lie deep in a folder that was left out.
        let is_listed = |folder: &str| self.folders.get(folder).and_then(Folder::ignores).is_some();
        let outermost = |path: &Arc<str>| {
            ancestors(path)
                .take_while(|folder| !is_listed(folder))
                .last()
                .map_or(path.clone(), Arc::from)
        };
        // An index is the repository's to write, and may name any path.
        let is_inside =
            |path: &&Arc<str>| !path.split('/').any(|name| matches!(name, "" | "." | ".."));
        paths.iter().filter(is_inside).map(outermost).collect()
    }
}
