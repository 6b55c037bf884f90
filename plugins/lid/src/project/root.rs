//! A project's folder. `repo_files` decides where a path may lead and what text may be shown.

use std::path::{Path, PathBuf};

use repo_files::{PathError, Raw, Redacted};

use crate::error::{Error, Result};

pub const MAX_FILE_BYTES: u64 = 16 << 20;

/// A canonical folder. It is opened anew for each use, since a project outlives a call and its
/// folder may be replaced in between.
#[derive(Clone)]
pub struct Root(PathBuf);

impl Root {
    /// A folder that need not be a project yet, or even exist.
    pub fn at(path: &Path) -> Self {
        Self(dunce::canonicalize(path).unwrap_or_else(|_| path.into()))
    }

    pub fn open(&self) -> Result<repo_files::Root> {
        repo_files::Root::open(&self.0).map_err(Error::Tree)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// The absolute path, as results show it.
    pub fn show(&self, path: &str) -> String {
        repo_files::paths::show(&self.0, path)
    }

    /// A caller's path as one from the root. It may be absolute, as the paths in results are.
    pub fn relative(&self, given: &str) -> Result<String> {
        self.open()?.relative(given).map_err(refusal(given))
    }

    /// Where `path` really is, from the root, once links are followed. It need not exist.
    pub fn follow(&self, path: &str) -> Result<String> {
        self.open()?.resolve(path).map_err(refusal(path))
    }

    /// Whether anything has this name. A link counts wherever it points, and is not followed.
    pub fn has(&self, path: &str) -> bool {
        // Most paths that are asked about are absent, which one system call tells.
        self.0.join(path).symlink_metadata().is_ok() && self.open().is_ok_and(|root| root.has(path))
    }

    /// Like [`Self::has`], but letter case counts on every system, as it will for those on Linux.
    pub fn has_exactly(&self, path: &str) -> bool {
        let is_respelt = |real: String| real != path && real.to_lowercase() == path.to_lowercase();
        self.has(path) && !self.follow(path).is_ok_and(is_respelt)
    }

    /// A file's raw bytes, or `None` if there is no such file.
    #[expect(clippy::disallowed_methods, reason = "for parsing and editing; see `read_to_show`")]
    pub fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        match self.open()?.raw(path, MAX_FILE_BYTES) {
            Err(error) if error.is_not_found() => Ok(None),
            read => read.map(Raw::into_exposed).map(Some).map_err(refusal(path)),
        }
    }

    /// A file's text, to be shown. Lines keep their numbers.
    pub fn read_to_show(&self, path: &str) -> Result<Redacted> {
        self.open()?.text(path, MAX_FILE_BYTES).map_err(refusal(path))
    }

    /// The files at any depth in `folder`, whatever the ignore files say. Links to folders within
    /// it are not entered.
    pub fn list(&self, folder: &str) -> Result<Vec<String>> {
        self.open()?.list(folder).map_err(refusal(folder))
    }
}

fn refusal(path: &str) -> impl FnOnce(PathError) -> Error {
    move |error| match error {
        PathError::Io(error) => Error::Io(path.into(), error),
        error => Error::Unread(path.into(), error),
    }
}
