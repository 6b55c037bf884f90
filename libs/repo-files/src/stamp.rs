//! Tells from a file's metadata whether it has changed.

use std::fs::{self, Metadata};
use std::hash::BuildHasher;
use std::num::NonZeroU64;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rustc_hash::FxBuildHasher;

/// File times advance with the kernel's timer, which ticks at least every 16 ms.
const FINE_TICK: Duration = Duration::from_millis(20);
/// FAT keeps even seconds, and HFS+ and some network file systems whole ones.
const COARSE_TICK: Duration = Duration::from_secs(2);

/// A digest of a file's identity, size and times.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stamp(NonZeroU64);

impl Stamp {
    /// Returns `None` for a file so young at `now` that a further write could keep its times. Take
    /// `now` before the file is read.
    pub fn of(metadata: &Metadata, now: SystemTime) -> Option<Self> {
        (settles_at(metadata) <= now).then(|| Self::digest(metadata))
    }

    /// Waits until any further write would change the stamp, and returns it. Call it before the
    /// file is read. Returns `None` if nothing is there.
    pub fn settled(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok()?;
        let wait = settles_at(&metadata).duration_since(SystemTime::now()).unwrap_or_default();
        // A longer wait means a time in the future, which no write made now will be given.
        if wait <= COARSE_TICK {
            std::thread::sleep(wait);
        }
        Some(Self::digest(&metadata))
    }

    /// Returns the stamp to compare a settled one with, or `None` if nothing is there.
    pub fn current(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().map(|metadata| Self::digest(&metadata))
    }

    /// Returns the stamp as a number, which is never 0, for storing it in a cache.
    pub fn bits(self) -> u64 {
        self.0.get()
    }

    pub(crate) fn digest(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let identity = std::os::unix::fs::MetadataExt::ino(metadata);
        #[cfg(not(unix))]
        let identity = metadata.created().ok();
        let state = (metadata.modified().ok(), changed_at(metadata), identity, metadata.len());
        Self(NonZeroU64::new(FxBuildHasher.hash_one(state)).unwrap_or(NonZeroU64::MIN))
    }
}

fn settles_at(metadata: &Metadata) -> SystemTime {
    let changed = changed_at(metadata);
    let tick = if changed.subsec_nanos() == 0 { COARSE_TICK } else { FINE_TICK };
    UNIX_EPOCH.checked_add(changed.saturating_add(tick)).unwrap_or(UNIX_EPOCH)
}

/// Programs set the modification time as they please, but not the change time.
#[cfg(unix)]
fn changed_at(metadata: &Metadata) -> Duration {
    use std::os::unix::fs::MetadataExt;
    let seconds = metadata.ctime().try_into().unwrap_or(0);
    Duration::new(seconds, metadata.ctime_nsec().try_into().unwrap_or(0))
}

#[cfg(not(unix))]
fn changed_at(metadata: &Metadata) -> Duration {
    metadata.modified().ok().and_then(|at| at.duration_since(UNIX_EPOCH).ok()).unwrap_or_default()
}
