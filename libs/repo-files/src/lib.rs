//! An index of a folder that is fresh on every query.
//!
//! A [`Tree`] keeps one value for each file under a root. A [`Reader`] says what that value is.
//! [`Tree::refresh`] takes in every edit that was made before it was called, and says what changed.
//!
//! ```
//! use repo_files::{File, Reader, Tree};
//!
//! struct LineCounts;
//!
//! impl Reader for LineCounts {
//!     type Value = usize;
//!
//!     fn read(&self, file: &mut File) -> Option<usize> {
//!         Some(str::from_utf8(file.bytes(1 << 20).ok()?).ok()?.lines().count())
//!     }
//! }
//!
//! let root = tempfile::tempdir()?;
//! let mut tree = Tree::new(root.path(), LineCounts);
//! tree.refresh()?;
//! std::fs::write(root.path().join("a.txt"), "one\ntwo\n")?;
//! assert_eq!(&*tree.refresh()?[0].path, "a.txt");
//! assert_eq!(tree.get("a.txt"), Some(&2));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Paths are relative to the root, with `/`. Hidden files count; links, version control's own
//! folders, names that are not UTF-8, and whatever `.gitignore`, `.ignore` or `.git/info/exclude`
//! names do not.
//!
//! On a local Linux file system the kernel reports what changed, so a refresh costs next to
//! nothing. It does not report writes through `mmap` or through a hard link in another folder.
//! Elsewhere, or when the kernel runs out of watches, each refresh compares every file's times.

mod file;
mod ignores;
mod roots;
pub mod secrets;
mod tree;
mod walk;
#[cfg_attr(not(target_os = "linux"), path = "no_watch.rs")]
mod watch;

use std::io;
use std::path::{Path, PathBuf};

pub use file::{File, Opener};
pub use roots::Roots;
pub use tree::{Change, Tree};

/// The most files and folders that a tree takes.
pub const MAX_ENTRIES: usize = 500_000;

/// Decides what a [`Tree`] keeps. It is called from several threads at once.
pub trait Reader: Sync {
    /// What is kept for a file.
    type Value: Send + Sync;

    /// Returns what to keep for a new or changed file, if anything.
    fn read(&self, file: &mut File) -> Option<Self::Value>;

    /// Says whether to leave out a folder and all below it. It is never asked about the root.
    ///
    /// The answer may depend on whether [marker](Self::is_marker) files exist. Each refresh asks
    /// again about the folders that were left out.
    fn skips_folder(&self, _root: &Path, _folder: &str) -> bool {
        false
    }

    /// Says whether a new file at this path can turn [`Self::skips_folder`] true for some folder.
    fn is_marker(&self, _path: &str) -> bool {
        false
    }
}

/// Why a tree could not be refreshed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The root is gone, unreadable or no folder.
    #[error("cannot read the folder {}: {source}. Name a folder that exists and is readable", root.display())]
    Unreadable { root: PathBuf, source: io::Error },
    /// The root holds more than [`MAX_ENTRIES`] files and folders.
    #[error("{} holds more than {MAX_ENTRIES} files and folders. Name a folder below it, or list what is not needed in .ignore", root.display())]
    TooLarge { root: PathBuf },
}

/// Splits a path into its folder, which is empty for the root, and its name.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

fn join(folder: &str, name: &str) -> std::sync::Arc<str> {
    match folder {
        "" => name.into(),
        _ => [folder, "/", name].concat().into(),
    }
}
