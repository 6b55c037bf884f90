//! The project's programs and scripts, as they were when its file was trusted.

use std::io;
use std::path::PathBuf;

use crate::system::digest;

/// Each file, with its SHA-256. A command starts long after the configuration was read, and a
/// broken configuration is not read again at all, so they are checked before each start.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TrustedCode(pub(super) Vec<(PathBuf, String)>);

impl TrustedCode {
    pub fn check(&self) -> io::Result<()> {
        let is_same = |(file, hash): &&(PathBuf, String)| {
            file.is_file() && digest::of_file(file).is_ok_and(|found| found == *hash)
        };
        match self.0.iter().find(|file| !is_same(file)) {
            Some((file, _)) => {
                Err(io::Error::other(format!("{file:?} has changed; run `packhost trust`")))
            }
            None => Ok(()),
        }
    }
}
