//! Keeps a value for each file, and brings the values up to date.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::file::{File, Opener, Stamp};
use crate::ignores::{IGNORE_FILES, Ignores, Source};
use crate::walk::{Folder, Listing, Walk};
use crate::watch::Watcher;
use crate::{Error, Reader, split};

/// Fewer files than this are read sooner than other threads wake up.
const FEW_FILES: usize = 16;

/// A file that was added, read again or removed. [`Tree::get`] has its present value.
#[derive(Debug)]
pub struct Change<T> {
    pub path: Arc<str>,
    /// What was kept for it until now.
    pub before: Option<T>,
}

struct Entry<T> {
    stamp: Option<Stamp>,
    value: Option<T>,
}

/// The files under a root, each with the value that a [`Reader`] made of it.
pub struct Tree<R: Reader> {
    root: PathBuf,
    reader: R,
    files: BTreeMap<Arc<str>, Entry<R::Value>>,
    /// The keys of `files`. In a large tree, each step of an ordered search misses the CPU's cache.
    hashed: FxHashSet<Arc<str>>,
    folders: BTreeMap<Arc<str>, Folder>,
    outer_sources: Vec<Source>,
    outer: Ignores,
    /// Files to read again whether or not they change.
    retries: Mutex<Vec<Arc<str>>>,
    wants_watcher: bool,
    watcher: Option<Watcher>,
}

impl<R: Reader> Tree<R> {
    /// Returns an empty tree, which the first [`Self::refresh`] fills. `root` is canonical.
    pub fn new(root: impl Into<PathBuf>, reader: R) -> Self {
        Self {
            root: root.into(),
            reader,
            files: BTreeMap::new(),
            hashed: FxHashSet::default(),
            folders: BTreeMap::new(),
            outer_sources: Vec::new(),
            outer: Ignores::default(),
            retries: Mutex::default(),
            wants_watcher: true,
            watcher: None,
        }
    }

    /// Does without the watcher, so that each refresh compares every file's times. That suits a
    /// tree that is used once.
    pub fn unwatched(mut self) -> Self {
        self.wants_watcher = false;
        self
    }

    /// Returns the root.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Says whether the kernel reports changes, so that a refresh need not look at every file.
    pub fn is_watched(&self) -> bool {
        self.watcher.is_some()
    }

    /// Returns a file's value.
    pub fn get(&self, path: &str) -> Option<&R::Value> {
        self.files.get(path)?.value.as_ref()
    }

    /// Says whether the file is in the tree, with a value or without.
    pub fn contains(&self, path: &str) -> bool {
        self.hashed.contains(path)
    }

    /// Returns the files that have a value, in order of path.
    pub fn iter(&self) -> impl Iterator<Item = (&Arc<str>, &R::Value)> {
        self.under("")
    }

    /// Returns the files at or under a path that have a value, in order of path.
    pub fn under<'a>(
        &'a self,
        path: &str,
    ) -> impl Iterator<Item = (&'a Arc<str>, &'a R::Value)> + use<'a, R> {
        at_or_under(&self.files, path)
            .filter_map(|(path, entry)| Some((path, entry.value.as_ref()?)))
    }

    /// Returns all files, with a value or without, in order of path.
    pub fn paths(&self) -> impl ExactSizeIterator<Item = &Arc<str>> {
        self.files.keys()
    }

    /// Returns the folders that could not be listed.
    pub fn unreadable_folders(&self) -> impl Iterator<Item = &Arc<str>> {
        let unreadable =
            self.folders.iter().filter(|(_, folder)| matches!(folder, Folder::Unreadable { .. }));
        unreadable.map(|(path, _)| path)
    }

    /// Takes in every edit made before this call. Returns the files that had or now have a value
    /// and were added, read again or removed. After an error the values are as they were.
    pub fn refresh(&mut self) -> Result<Vec<Change<R::Value>>, Error> {
        let opener =
            fs::read_dir(&self.root).and_then(|_| Opener::new(&self.root)).map_err(|source| {
                self.forget_folders();
                Error::Unreadable { root: self.root.clone(), source }
            })?;
        let mut stale = self.stale_paths();
        let mut files = self.list(&stale)?;
        let is_new_marker = |path: &Arc<str>| self.reader.is_marker(path) && !self.contains(path);
        if stale.first().is_some_and(|path| !path.is_empty()) && files.iter().any(is_new_marker) {
            stale = vec!["".into()];
            files = self.list(&stale)?;
        }
        let mut changes = self.remove_missing(&stale, &files);
        self.read(&opener, &stale, files, &mut changes);
        Ok(changes)
    }

    fn forget_folders(&mut self) {
        self.folders.clear();
        self.watcher = None;
    }

    /// Returns, in order, the paths at or under which to look again. None lies under another.
    fn stale_paths(&mut self) -> Vec<Arc<str>> {
        let mut changed = match &mut self.watcher {
            Some(watcher) => watcher.take_changed(),
            None => {
                self.watcher = self.wants_watcher.then(|| Watcher::new(&self.root)).flatten();
                FxHashSet::from_iter(["".into()])
            }
        };
        let outer_sources = Source::around(&self.root);
        if outer_sources != self.outer_sources {
            self.outer = Ignores::around(&self.root, &outer_sources);
            self.outer_sources = outer_sources;
            changed.insert("".into());
        }
        let with_new_rules =
            changed.iter().map(|path| split(path)).filter(|(_, name)| IGNORE_FILES.contains(name));
        let worth_another_look = self.folders.iter().filter(|(path, folder)| match folder {
            Folder::Listed { .. } => false,
            Folder::Skipped => !self.reader.skips_folder(&self.root, path),
            Folder::Unreadable { .. } => true,
        });
        let folders: Vec<Arc<str>> = with_new_rules
            .map(|(folder, _)| folder.into())
            .chain(worth_another_look.map(|(path, _)| path.clone()))
            .collect();
        changed.extend(folders);
        changed.extend(self.retries.get_mut().drain(..));
        let mut stale: Vec<_> = changed
            .iter()
            .filter(|path| !ancestors(path).any(|folder| changed.contains(folder)))
            .cloned()
            .collect();
        stale.sort_unstable();
        stale
    }

    /// Walks the stale paths, notes their folders and returns their files in order.
    fn list(&mut self, stale: &[Arc<str>]) -> Result<Vec<Arc<str>>, Error> {
        let walk = Walk {
            root: &self.root,
            reader: &self.reader,
            watcher: self.watcher.as_ref(),
            outer: &self.outer,
            known: &self.folders,
            found: Default::default(),
        };
        let listing = walk.run(stale);
        if listing.is_too_large() {
            self.forget_folders();
            return Err(Error::TooLarge { root: self.root.clone() });
        }
        let Listing { mut files, folders } = listing;
        // Old watches go after the new ones are set, so that a folder that stays is never unwatched.
        for path in keys_under(&self.folders, stale) {
            let watch = self.folders.remove(&path).and_then(|folder| folder.watch());
            if let (Some(watcher), Some(watch)) = (&self.watcher, watch) {
                watcher.release(watch, &path);
            }
        }
        self.folders.extend(folders);
        if self.watcher.take_if(|watcher| watcher.is_exhausted()).is_some() {
            self.wants_watcher = false;
        }
        files.par_sort_unstable();
        Ok(files)
    }

    fn remove_missing(&mut self, stale: &[Arc<str>], found: &[Arc<str>]) -> Vec<Change<R::Value>> {
        let mut missing = keys_under(&self.files, stale);
        missing.sort_unstable();
        let mut found = found.iter().peekable();
        missing.retain(|path| {
            while found.next_if(|other| *other < path).is_some() {}
            found.peek() != Some(&path)
        });
        for path in &missing {
            self.hashed.remove(path);
        }
        let remove = |path| Some(Change { before: Some(self.files.remove(&path)?.value?), path });
        missing.into_iter().filter_map(remove).collect()
    }

    fn read(
        &mut self,
        opener: &Opener,
        stale: &[Arc<str>],
        files: Vec<Arc<str>>,
        changes: &mut Vec<Change<R::Value>>,
    ) {
        let read = |buffer: &mut Vec<u8>, path: Arc<str>| {
            let known = self.files.get(&path).and_then(|entry| entry.stamp);
            // An event for the file itself outranks its stamp.
            if known.is_some()
                && stale.binary_search(&path).is_err()
                && known == opener.stamp(&path)
            {
                return None;
            }
            let mut file = File::new(&path, opener, buffer);
            let value = self.reader.read(&mut file);
            if file.needs_retry {
                self.retries.lock().push(path.clone());
            }
            let stamp = file.stamp().filter(|_| !file.needs_retry);
            Some((path, Entry { stamp, value }))
        };
        let entries: Vec<_> = if files.len() < FEW_FILES {
            let mut buffer = Vec::new();
            files.into_iter().filter_map(|path| read(&mut buffer, path)).collect()
        } else {
            files.into_par_iter().map_init(Vec::new, read).flatten_iter().collect()
        };
        self.hashed.extend(entries.iter().map(|(path, _)| path.clone()));
        if self.files.is_empty() {
            // Building the map at once is faster, and fills its nodes where inserting half fills them.
            self.files = entries.into_iter().collect();
            changes
                .extend(self.iter().map(|(path, _)| Change { path: path.clone(), before: None }));
            return;
        }
        for (path, entry) in entries {
            let has_value = entry.value.is_some();
            let before = self.files.insert(path.clone(), entry).and_then(|entry| entry.value);
            if has_value || before.is_some() {
                changes.push(Change { path, before });
            }
        }
    }
}

/// Returns the folders above a path, ending with the root.
fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| (!path.is_empty()).then(|| split(path).0)).skip(1)
}

fn at_or_under<'a, T>(
    map: &'a BTreeMap<Arc<str>, T>,
    path: &str,
) -> impl Iterator<Item = (&'a Arc<str>, &'a T)> + use<'a, T> {
    // `0` is the character after `/`.
    let (first, end) = (format!("{path}/"), format!("{path}0"));
    let below = match path {
        "" => (Bound::Excluded(""), Bound::Unbounded),
        _ => (Bound::Included(first.as_str()), Bound::Excluded(end.as_str())),
    };
    map.get_key_value(path).into_iter().chain(map.range::<str, _>(below))
}

fn keys_under<T>(map: &BTreeMap<Arc<str>, T>, paths: &[Arc<str>]) -> Vec<Arc<str>> {
    paths.iter().flat_map(|path| at_or_under(map, path)).map(|(path, _)| path.clone()).collect()
}
