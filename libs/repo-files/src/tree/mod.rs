//! An index of a folder that is fresh on every query.

mod file;
mod ignores;
mod patterns;
mod repository;
mod roots;
mod stale;
mod walk;
mod watch;

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::io;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

pub use self::file::{File, Reader};
use self::ignores::Ignores;
use self::repository::Repository;
pub use self::roots::Roots;
use self::walk::{Folder, Listing, State, Walk};
use self::watch::Watcher;
use crate::concurrency::{Cancel, parallel};
use crate::error::Error;
use crate::paths::ancestors;
use crate::root::Root;
use crate::stamp::Stamp;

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

struct Read<T> {
    path: Arc<str>,
    entry: Entry<T>,
    is_linked: bool,
    /// The stamp even of a young file.
    seen: Option<Stamp>,
}

/// The files under a root, each with the value that a [`Reader`] made of it.
///
/// ```
/// use repo_files::{File, NEVER, Reader, Tree};
///
/// struct LineCounts;
///
/// impl Reader for LineCounts {
///     type Value = usize;
///
///     fn read(&self, file: &mut File) -> Option<usize> {
///         Some(str::from_utf8(file.bytes(1 << 20).ok()?).ok()?.lines().count())
///     }
/// }
///
/// let root = tempfile::tempdir()?;
/// let mut tree = Tree::new(root.path(), LineCounts);
/// tree.refresh(NEVER)?;
/// std::fs::write(root.path().join("a.txt"), "one\ntwo\n")?;
/// assert_eq!(&*tree.refresh(NEVER)?[0].path, "a.txt");
/// assert_eq!(tree.get("a.txt"), Some(&2));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// A tree holds the files that git would list, tracked or not, and those of submodules. Links,
/// other repositories inside this one and whatever an `.ignore` file names are left out. A name
/// that is not UTF-8 is listed with U+FFFD in it, and reading the file says why that fails.
///
/// On a local disk the system reports what changed, so a refresh costs next to nothing. Files with
/// hard links and mounted files, of which it does not, are checked by their stamps. Elsewhere, or
/// when the system's reports fail, each refresh compares every stamp.
pub struct Tree<R: Reader> {
    root: PathBuf,
    reader: R,
    files: BTreeMap<Arc<str>, Entry<R::Value>>,
    /// The keys of `files`. In a large tree, each step of an ordered search misses the CPU's cache.
    hashed: FxHashSet<Arc<str>>,
    folders: BTreeMap<Arc<str>, Folder>,
    /// The work tree at or above the root, by its top, and the rules that reach the root from it.
    around: Option<(PathBuf, Arc<Repository>)>,
    outer: Ignores,
    /// The submodules and clones below the root.
    repositories: BTreeMap<Arc<str>, Arc<Repository>>,
    /// The files that have more than one name.
    linked: FxHashSet<Arc<str>>,
    /// The files that the last refresh read, as it saw them.
    just_read: Vec<(Arc<str>, Stamp)>,
    clock: Box<dyn Fn() -> SystemTime + Send + Sync>,
    /// When every stamp was last compared.
    swept: SystemTime,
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
            around: None,
            repositories: BTreeMap::new(),
            linked: FxHashSet::default(),
            just_read: Vec::new(),
            clock: Box::new(SystemTime::now),
            swept: SystemTime::UNIX_EPOCH,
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

    /// Takes the time from `clock`, so that a test can age its files without waiting.
    pub fn with_clock(mut self, clock: impl Fn() -> SystemTime + Send + Sync + 'static) -> Self {
        self.clock = Box::new(clock);
        self
    }

    /// Returns the root.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Says whether the system reports changes, so that a refresh need not look at every file.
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
        let is_unreadable = |folder: &Folder| matches!(folder.state, State::Unreadable(_));
        self.folders.iter().filter(move |(_, folder)| is_unreadable(folder)).map(|(path, _)| path)
    }

    /// Says whether a file at this path would be left out, as far as the folders that exist tell.
    /// The file need not exist.
    pub fn leaves_out(&self, path: &str) -> bool {
        let nearest = ancestors(path).find_map(|folder| Some((folder, self.folders.get(folder)?)));
        let Some((folder, Some(ignores))) = nearest.map(|(path, folder)| (path, folder.ignores()))
        else {
            return true;
        };
        let mut missing = ancestors(path).take_while(|other| *other != folder);
        !ignores.admits(path, false) || missing.any(|folder| !ignores.admits(folder, true))
    }

    /// Takes in every edit made before this call. Returns the files that had or now have a value
    /// and were added, read again or removed. After an error the values are as they were.
    pub fn refresh(&mut self, cancel: Cancel) -> Result<Vec<Change<R::Value>>, Error> {
        let outcome = Root::open(&self.root).and_then(|root| self.update(&root, cancel));
        if outcome.is_err() {
            // Events were taken and not acted on, so the next refresh must look at everything.
            self.folders.clear();
            self.repositories.clear();
            (self.watcher, self.around, self.outer) = (None, None, Ignores::default());
        }
        outcome
    }

    fn update(&mut self, root: &Root, cancel: Cancel) -> Result<Vec<Change<R::Value>>, Error> {
        let now = (self.clock)();
        let mut edited = self.take_edited();
        edited.extend(self.watch_for_links(root));
        let mut stale = self.stale_paths(root, &edited, now, cancel);
        let mut files = self.list(root, &stale, cancel)?;
        let is_whole = |stale: &[Arc<str>]| stale.first().is_some_and(|path| path.is_empty());
        let is_new_marker = |path: &Arc<str>| self.reader.is_marker(path) && !self.contains(path);
        // No event tells which file a new hard link doubles, and that one needs checking too.
        let is_new_link = |path: &Arc<str>| {
            !self.linked.contains(path) && root.metadata(path).is_ok_and(|file| is_linked(&file))
        };
        if !is_whole(&stale) && files.iter().any(|path| is_new_marker(path) || is_new_link(path)) {
            stale = vec!["".into()];
            files = self.list(root, &stale, cancel)?;
        }
        if is_whole(&stale) {
            self.swept = now;
        }
        edited.extend(self.retries.get_mut().drain(..));
        let entries = self.read(root, &files, &edited, now, cancel)?;
        let mut changes = self.remove_missing(&stale, &files);
        self.store(entries, &mut changes);
        Ok(changes)
    }

    /// Walks the stale paths, notes their folders and returns their files in order.
    fn list(
        &mut self,
        root: &Root,
        stale: &[Arc<str>],
        cancel: Cancel,
    ) -> Result<Vec<Arc<str>>, Error> {
        let walk = Walk {
            root,
            reader: &self.reader,
            watcher: self.watcher.as_ref(),
            outer: &self.outer,
            known: &self.folders,
            cancel,
            found: Default::default(),
        };
        let listing = walk.run(stale);
        if !stale.is_empty() && cancel() {
            return Err(Error::Cancelled);
        }
        listing.check(root)?;
        let Listing { mut files, folders, repositories, .. } = listing;
        // Old watches go after the new ones are set, so that a folder that stays is never unwatched.
        for path in keys_under(&self.folders, stale) {
            self.repositories.remove(&path);
            let watch = self.folders.remove(&path).and_then(|folder| folder.watch);
            if let (Some(watcher), Some(watch)) = (&self.watcher, watch) {
                watcher.release(watch, &path);
            }
        }
        self.folders.extend(folders);
        self.repositories.extend(repositories);
        if let Some(Folder { state: State::Unreadable(cause), .. }) = self.folders.get("") {
            let source = io::Error::other(cause.clone());
            return Err(Error::Unreadable { root: self.root.clone(), source });
        }
        if self.watcher.take_if(|watcher| watcher.is_exhausted()).is_some() {
            self.wants_watcher = false;
        }
        match files.len() {
            ..FEW_FILES => files.sort_unstable(),
            _ => parallel(|| files.par_sort_unstable()),
        }
        // Two names that are not UTF-8 can be spelled alike.
        files.dedup();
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
            self.linked.remove(path);
        }
        let remove = |path| Some(Change { before: Some(self.files.remove(&path)?.value?), path });
        missing.into_iter().filter_map(remove).collect()
    }

    fn is_unchanged(&self, root: &Root, path: &str, now: SystemTime) -> bool {
        self.files.get(path).and_then(|entry| entry.stamp).is_some_and(|known| {
            root.metadata(path).is_ok_and(|metadata| Stamp::of(&metadata, now) == Some(known))
        })
    }

    /// Reads those of the files that are new or have changed.
    fn read(
        &self,
        root: &Root,
        files: &[Arc<str>],
        edited: &FxHashSet<Arc<str>>,
        now: SystemTime,
        cancel: Cancel,
    ) -> Result<Vec<Read<R::Value>>, Error> {
        let read = |buffer: &mut Vec<u8>, path: &Arc<str>| {
            // An event for the file itself outranks its stamp.
            if !edited.contains(path) && self.is_unchanged(root, path, now) {
                return None;
            }
            let mut file = File::new(path, root, buffer);
            let value = self.reader.read(&mut file);
            if file.needs_retry {
                self.retries.lock().push(path.clone());
            }
            let metadata = if file.needs_retry { None } else { file.into_metadata() };
            let stamp = metadata.as_ref().and_then(|metadata| Stamp::of(metadata, now));
            let is_linked = metadata.as_ref().is_some_and(is_linked);
            let seen = metadata.as_ref().map(Stamp::digest);
            Some(Read { path: path.clone(), entry: Entry { stamp, value }, is_linked, seen })
        };
        let read_batch = |buffer: &mut Vec<u8>, batch: &[Arc<str>]| match cancel() {
            true => Err(Error::Cancelled),
            false => Ok(batch.iter().filter_map(|path| read(buffer, path)).collect::<Vec<_>>()),
        };
        match files.len() {
            0 => Ok(Vec::new()),
            1..FEW_FILES => read_batch(&mut Vec::new(), files),
            _ => parallel(|| {
                let batches = files.par_chunks(FEW_FILES / 2).map_init(Vec::new, read_batch);
                Ok(batches.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
            }),
        }
    }

    fn store(&mut self, read: Vec<Read<R::Value>>, changes: &mut Vec<Change<R::Value>>) {
        self.hashed.extend(read.iter().map(|read| read.path.clone()));
        for Read { path, is_linked, .. } in &read {
            match is_linked {
                true => self.linked.insert(path.clone()),
                // Removing from an empty set would still hash every path.
                false => !self.linked.is_empty() && self.linked.remove(path),
            };
        }
        if self.watcher.as_ref().is_some_and(|watcher| self.hashed.len() <= watcher.file_budget()) {
            let single = read.iter().filter(|read| !read.is_linked);
            self.just_read.extend(single.filter_map(|read| Some((read.path.clone(), read.seen?))));
        }
        let entries = read.into_iter().map(|read| (read.path, read.entry));
        if self.files.is_empty() {
            // Building the map at once is faster, and fills its nodes where inserting half fills them.
            self.files = entries.collect();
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

/// Says whether a file has another name, through which a write brings no event here.
fn is_linked(metadata: &Metadata) -> bool {
    #[cfg(unix)]
    let names = std::os::unix::fs::MetadataExt::nlink(metadata);
    #[cfg(not(unix))]
    let names = 1;
    metadata.is_file() && names > 1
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
