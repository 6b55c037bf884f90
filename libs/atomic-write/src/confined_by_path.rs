//! Stands in for `confined.rs` where files cannot be opened relative to a directory's handle. A
//! link on the way is followed, so the caller's own check of the path is the only one.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::Staged;

#[derive(Debug)]
pub struct Confined(PathBuf);

pub type Pending<'a> = Staged;

impl Confined {
    pub fn open(directory: &Path) -> io::Result<Self> {
        Ok(Self(directory.into()))
    }

    pub fn stage(&self, path: &str, bytes: &[u8], is_private: bool) -> io::Result<Staged> {
        Staged::new(&self.0.join(path), bytes, is_private)
    }

    pub fn remove(&self, path: &str) -> io::Result<()> {
        fs::remove_file(self.0.join(path))
    }
}
