//! Remembers which files an answer rests on, to tell when it has gone stale.

use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use parking_lot::Mutex;

/// File times advance in ticks of up to this length, so two writes may share one.
const CLOCK_TICK: Duration = Duration::from_millis(12);

#[derive(Clone, Debug, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct Stamp {
    path: String,
    /// Size and time of the last change, or nothing for an absent file.
    state: Option<(u64, u64)>,
    /// For a folder, a hash of the names in it that bear on imports.
    listing: Option<u64>,
}

impl Stamp {
    pub fn is_current(&self) -> bool {
        let path = Path::new(&self.path);
        state(path) == self.state || self.listing.is_some_and(|known| known == listing(path))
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
        let state = state(path);
        let changed = state.map(|(_, nanos)| UNIX_EPOCH + Duration::from_nanos(nanos));
        if let Some(age) = changed.and_then(|at| SystemTime::now().duration_since(at).ok()) {
            // Once the tick has passed, any write that the coming read misses gets a later time.
            std::thread::sleep(CLOCK_TICK.saturating_sub(age));
        }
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

/// Reads a file as UTF-8 without its byte order mark.
pub fn read_text(path: &Path) -> std::io::Result<String> {
    let mut text = String::from_utf8(fs::read(path)?)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into());
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    Ok(text)
}

fn listing(folder: &Path) -> u64 {
    const SUFFIXES: [&str; 7] = ["py", "pyi", "so", "pyd", "pth", "dist-info", "egg-info"];
    let names = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name());
    let matters = |name: &OsString| match name.to_string_lossy().rsplit_once('.') {
        Some((_, suffix)) => SUFFIXES.contains(&suffix),
        None => name != "__pycache__",
    };
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    names.filter(matters).map(|name| hasher.hash_one(name)).fold(0, u64::wrapping_add)
}

fn state(path: &Path) -> Option<(u64, u64)> {
    fs::metadata(path).ok().map(|metadata| (metadata.len(), changed(&metadata)))
}

/// Installers set the modification time as they please, but not the change time.
#[cfg(unix)]
fn changed(metadata: &Metadata) -> u64 {
    use std::os::unix::fs::MetadataExt;
    let seconds = metadata.ctime().unsigned_abs();
    seconds.wrapping_mul(1_000_000_000).wrapping_add(metadata.ctime_nsec().unsigned_abs())
}

#[cfg(not(unix))]
fn changed(metadata: &Metadata) -> u64 {
    let since = metadata.modified().ok().and_then(|at| at.duration_since(UNIX_EPOCH).ok());
    since.map_or(0, |since| since.as_nanos() as u64)
}
