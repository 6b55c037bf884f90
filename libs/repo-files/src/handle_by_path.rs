//! Stands in for a folder's handle on Windows, where the standard library opens only by path.
//!
//! A file is opened first and checked afterwards: its path must hold no link, and must still lead
//! to the file that is open.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::paths;

#[derive(Debug)]
pub(crate) struct Handle(PathBuf);

impl Handle {
    pub(crate) fn new(folder: &Path) -> io::Result<Self> {
        fs::read_dir(folder).map(|_| Self(folder.into()))
    }

    pub(crate) fn open(&self, path: &str) -> io::Result<File> {
        let file = File::open(self.0.join(path))?;
        let checked = same_file::Handle::from_path(self.without_links(path)?)?;
        match same_file::Handle::from_file(file.try_clone()?)? == checked {
            true => Ok(file),
            false => Err(io::Error::other("it was replaced while it was opened")),
        }
    }

    pub(crate) fn list(
        &self,
        folder: &str,
        mut each: impl FnMut(Cow<str>, Option<bool>),
    ) -> io::Result<()> {
        for entry in fs::read_dir(self.without_links(folder)?)? {
            let entry = entry?;
            let kind = entry.file_type()?;
            let is_folder = (kind.is_dir() || kind.is_file()).then(|| kind.is_dir());
            each(entry.file_name().to_string_lossy(), is_folder);
        }
        Ok(())
    }

    fn without_links(&self, path: &str) -> io::Result<PathBuf> {
        let path = paths::normalize("", path).ok_or(io::ErrorKind::InvalidInput)?;
        let mut full = self.0.clone();
        for name in path.split_terminator('/') {
            full.push(name);
            if full.is_symlink() {
                return Err(io::Error::other("it lies behind a link"));
            }
        }
        Ok(full)
    }
}
