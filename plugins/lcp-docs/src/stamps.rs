//! Remembers which files an answer rests on, to tell when it has gone stale.

use std::ffi::OsString;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;

use parking_lot::Mutex;

use crate::text::read_text;

#[derive(Clone, Debug, Hash, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct Stamp {
    path: String,
    /// Nothing for an absent file.
    state: Option<u64>,
    /// For a folder, a hash of the names in it that bear on imports.
    listing: Option<u64>,
}

impl Stamp {
    pub fn is_current(&self) -> bool {
        let path = Path::new(&self.path);
        repo_files::Stamp::current(path).map(|stamp| stamp.bits()) == self.state
            || self.listing.is_some_and(|known| known == listing(path))
    }
}

/// Collects stamps from any thread.
#[derive(Default)]
pub struct Stamps(Mutex<Vec<Stamp>>);

impl Stamps {
    /// Records a file or folder. Call it before reading, so that a write in between is noticed.
    pub fn watch(&self, path: &Path) {
        self.record(path, false);
    }

    /// Records a folder that is searched for modules. An editable project's folder changes with
    /// every save, which must not cost a scan of each library.
    pub fn watch_modules_in(&self, folder: &Path) {
        self.record(folder, true);
    }

    fn record(&self, path: &Path, is_listed: bool) {
        let state = repo_files::Stamp::settled(path).map(|stamp| stamp.bits());
        let listing = is_listed.then(|| listing(path));
        self.0.lock().push(Stamp { path: path.to_string_lossy().into(), state, listing });
    }

    pub fn read(&self, path: &Path) -> std::io::Result<String> {
        self.watch(path);
        read_text(path)
    }

    pub fn take(&self) -> Vec<Stamp> {
        let mut stamps = std::mem::take(&mut *self.0.lock());
        stamps.sort_by(|a, b| a.path.cmp(&b.path));
        stamps.dedup_by(|a, b| a.path == b.path && (a.state, a.listing) == (b.state, b.listing));
        stamps
    }
}

fn listing(folder: &Path) -> u64 {
    const SUFFIXES: [&str; 7] = ["py", "pyi", "so", "pyd", "pth", "dist-info", "egg-info"];
    let names = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
    let matters = |name: &OsString| match name.to_string_lossy().rsplit_once('.') {
        Some((_, suffix)) => SUFFIXES.contains(&suffix),
        None => name != "__pycache__",
    };
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    names.filter(matters).map(|name| hasher.hash_one(name)).fold(0, u64::wrapping_add)
}
