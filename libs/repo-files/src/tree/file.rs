//! What a tree asks of its owner, and the file that it asks about.

use std::fs::Metadata;
use std::io::ErrorKind;
use std::path::Path;

use crate::error::PathError;
use crate::root::Root;

/// Decides what a [`Tree`](super::Tree) keeps. It is called from several threads at once.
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

    /// Like [`Self::skips_folder`] for a mere guess that a folder holds a build's output. A folder
    /// in which git tracks anything is kept all the same.
    fn is_output(&self, _root: &Path, _folder: &str) -> bool {
        false
    }

    /// Says whether a new file at this path can make some folder one to leave out.
    fn is_marker(&self, _path: &str) -> bool {
        false
    }
}

/// A new or changed file. It is opened only if its bytes are asked for.
pub struct File<'a> {
    path: &'a str,
    root: &'a Root,
    buffer: &'a mut Vec<u8>,
    seen: Option<Metadata>,
    /// Reading failed for a reason that can pass with no event, such as too many open files.
    pub(super) needs_retry: bool,
}

impl<'a> File<'a> {
    pub(super) fn new(path: &'a str, root: &'a Root, buffer: &'a mut Vec<u8>) -> Self {
        Self { path, root, buffer, seen: None, needs_retry: false }
    }

    /// Returns the path from the root.
    pub fn path(&self) -> &'a str {
        self.path
    }

    /// Returns the size in bytes.
    pub fn size(&mut self) -> Result<u64, PathError> {
        Ok(self.seen.insert(self.root.metadata(self.path)?).len())
    }

    /// Reads the file's raw bytes, to be parsed. Redact whatever is shown of them.
    pub fn bytes(&mut self, limit: u64) -> Result<&[u8], PathError> {
        if self.root.is_secret(self.path) {
            return Err(PathError::Secret);
        }
        let read = self.root.read(self.path, limit, self.buffer, &mut self.seen);
        self.needs_retry = matches!(&read, Err(PathError::Io(error)) if error.kind() != ErrorKind::PermissionDenied);
        read
    }

    pub(super) fn into_metadata(self) -> Option<Metadata> {
        self.seen.or_else(|| self.root.metadata(self.path).ok())
    }
}
