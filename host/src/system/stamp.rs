//! Notices that a file has changed, without reading it.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// The state of a path at one moment. Stamps differ once the file is written, replaced, created or
/// removed.
#[derive(Clone, Debug, PartialEq)]
pub struct Stamp {
    pub path: PathBuf,
    state: Option<(u64, Option<SystemTime>, u64)>,
}

impl Stamp {
    pub fn of(path: impl AsRef<Path>) -> Self {
        let metadata = std::fs::metadata(&path).ok();
        let state = metadata.map(|file| (file.len(), file.modified().ok(), inode(&file)));
        Self { path: path.as_ref().into(), state }
    }

    pub fn is_current(&self) -> bool {
        *self == Self::of(&self.path)
    }
}

/// Tells a replacement from the original when an archive or a store gave both the same time.
#[cfg(unix)]
fn inode(file: &Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::ino(file)
}

#[cfg(not(unix))]
fn inode(_: &Metadata) -> u64 {
    0
}
