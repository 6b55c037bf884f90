//! A repository's files as they stood at one moment, so that what changed since can be told.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::SystemTime;

use parking_lot::Mutex;
use rayon::prelude::*;
use repo_files::{Cancel, Root, Roots, Stamp};

use crate::error::{Error, Result};

/// A larger file is compared by its size and time alone.
pub const MAX_FILE_BYTES: u64 = 16 << 20;
/// Old texts are kept to count changed lines and to tell new syntax errors from old ones. Past this
/// size, which all repositories share, only those of a plan's own files are.
const MAX_KEPT_BYTES: usize = 32 << 20;
const MAX_KEPT_FILE_BYTES: usize = 256 << 10;
const MAX_REPOSITORIES: usize = 8;

static KEPT_BYTES: AtomicUsize = AtomicUsize::new(0);

/// The latest snapshot of each repository. The next one reads only the files whose stamps differ.
pub struct Snapshots(Roots<Mutex<Option<Arc<Snapshot>>>>);

pub struct Snapshot {
    root: PathBuf,
    files: BTreeMap<Arc<str>, Arc<File>>,
}

pub struct File {
    stamp: Option<Stamp>,
    pub hash: u64,
    pub changed_at: SystemTime,
    /// Exact, secrets and all, so it is never shown.
    text: Option<String>,
}

impl Default for Snapshots {
    fn default() -> Self {
        Self(Roots::new(MAX_REPOSITORIES))
    }
}

impl Snapshots {
    /// Records the files at `paths`. The text of those that are `wanted` is kept in any case.
    #[expect(clippy::disallowed_methods, reason = "texts are only hashed and compared")]
    pub fn take(
        &self,
        root: &Root,
        paths: Vec<Arc<str>>,
        wanted: &[&String],
        cancel: Cancel,
    ) -> Result<Arc<Snapshot>> {
        let latest = self.0.open(root.path(), Mutex::default);
        let (earlier, now) = (latest.lock().clone(), SystemTime::now());
        let record = |buffer: &mut Vec<u8>, path: &Arc<str>| {
            let metadata = root.path().join(&**path).symlink_metadata().ok()?;
            let stamp = Stamp::of(&metadata, now);
            let is_wanted = wanted.iter().any(|wanted| **wanted == **path);
            let known = earlier.as_ref().and_then(|earlier| earlier.files.get(path));
            let known = known.filter(|known| {
                stamp.is_some() && known.stamp == stamp && (known.text.is_some() || !is_wanted)
            });
            let read = || {
                let bytes = root.raw_listed(path, MAX_FILE_BYTES, buffer).ok();
                Arc::new(File::new(bytes, &metadata, stamp, is_wanted))
            };
            Some((path.clone(), known.cloned().unwrap_or_else(read)))
        };
        let files: Vec<_> = repo_files::parallel(|| {
            let batches = paths.par_chunks(256).filter(|_| !cancel());
            let recorded = |batch: &[Arc<str>]| {
                let mut buffer = Vec::new();
                batch.iter().filter_map(|path| record(&mut buffer, path)).collect::<Vec<_>>()
            };
            batches.flat_map_iter(recorded).collect()
        });
        if cancel() {
            return Err(Error::from(repo_files::Error::Cancelled));
        }
        let snapshot =
            Arc::new(Snapshot { root: root.path().into(), files: files.into_iter().collect() });
        *latest.lock() = Some(snapshot.clone());
        Ok(snapshot)
    }
}

impl Snapshot {
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn get(&self, path: &str) -> Option<&File> {
        self.files.get(path).map(Arc::as_ref)
    }

    /// Returns the files that were written since an earlier snapshot, and have the same content.
    pub fn restored_since<'a>(&'a self, earlier: &'a Self) -> impl Iterator<Item = &'a str> {
        let restored = self.files.iter().filter(|(path, now)| {
            earlier
                .get(path)
                .is_some_and(|old| old.hash == now.hash && old.changed_at != now.changed_at)
        });
        restored.map(|(path, _)| &**path)
    }

    /// Returns the files that were added, changed or removed since an earlier snapshot, in order.
    pub fn changed_since<'a>(&'a self, earlier: &'a Self) -> Vec<&'a str> {
        let hash = |snapshot: &Self, path: &str| snapshot.get(path).map(|file| file.hash);
        let removed = earlier.files.keys().filter(|path| !self.files.contains_key(*path));
        let changed = self.files.keys().filter(|path| hash(self, path) != hash(earlier, path));
        let mut paths: Vec<_> = changed.chain(removed).map(|path| &**path).collect();
        paths.sort_unstable();
        paths
    }
}

impl File {
    /// `bytes` is `None` for a file that is secret, too large or unreadable.
    fn new(
        bytes: Option<&[u8]>,
        metadata: &Metadata,
        stamp: Option<Stamp>,
        is_wanted: bool,
    ) -> Self {
        let fits = |bytes: &&[u8]| {
            is_wanted
                || bytes.len() <= MAX_KEPT_FILE_BYTES
                    && KEPT_BYTES.load(Ordering::Relaxed) + bytes.len() <= MAX_KEPT_BYTES
        };
        let text =
            bytes.filter(fits).and_then(|bytes| str::from_utf8(bytes).ok()).map(String::from);
        KEPT_BYTES.fetch_add(text.as_ref().map_or(0, String::len), Ordering::Relaxed);
        let by_metadata =
            || hash(format!("{} {:?}", metadata.len(), metadata.modified().ok()).as_bytes());
        Self {
            stamp,
            hash: bytes.map_or_else(by_metadata, hash),
            changed_at: changed_at(metadata),
            text,
        }
    }

    pub fn text(&self) -> Option<&str> {
        self.text.as_deref()
    }
}

impl Drop for File {
    fn drop(&mut self) {
        KEPT_BYTES.fetch_sub(self.text.as_ref().map_or(0, String::len), Ordering::Relaxed);
    }
}

/// Hashes a file's content without regard to its line ends, which editors and git change.
pub fn hash(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    let mut start = 0;
    for at in memchr::memmem::find_iter(bytes, b"\r\n") {
        hasher.write(&bytes[start..at]);
        start = at + 1;
    }
    hasher.write(&bytes[start..]);
    hasher.finish()
}

/// A file that is moved into place keeps its old modification time, but not its change time.
fn changed_at(metadata: &Metadata) -> SystemTime {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let since = std::time::Duration::new(metadata.ctime() as u64, metadata.ctime_nsec() as u32);
        SystemTime::UNIX_EPOCH.checked_add(since).unwrap_or(SystemTime::UNIX_EPOCH)
    }
    #[cfg(not(unix))]
    metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH)
}
