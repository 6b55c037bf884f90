//! Why a folder or a file was not read.

use std::io;
use std::path::PathBuf;

/// The most files and folders that a tree takes.
pub const MAX_ENTRIES: usize = 500_000;

/// Why a root could not be opened, or its tree refreshed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The root is gone, unreadable or no folder.
    #[error("cannot read the directory {}: {source}. Name a directory that exists and is readable", root.display())]
    Unreadable { root: PathBuf, source: io::Error },
    /// The root holds more than [`MAX_ENTRIES`] files and folders.
    #[error("{} holds more than {MAX_ENTRIES} files and directories. Name a directory below it, or list what is not needed in .ignore", root.display())]
    TooLarge { root: PathBuf },
    #[error("{} is a home directory or lies above one, and those hold logins and private files. Name a project's directory", root.display())]
    TooBroad { root: PathBuf },
    #[error("the call was cancelled")]
    Cancelled,
}

/// Why a path under a root was refused. Each message is meant to follow the path.
#[derive(Debug, thiserror::Error)]
pub enum PathError {
    /// A broken link gets the same answer, so that none tells whether a file exists outside.
    #[error("leads out of the project, or through a broken link. Name a file inside it")]
    Outside,
    #[error("must not contain '..'. Give it from the root")]
    Climbs,
    #[error("may hold secrets, so no tool opens it. Rename it if it holds none")]
    Secret,
    #[error("is binary or UTF-16. Name a UTF-8 text file")]
    NotText,
    #[error("has a name that is not UTF-8. Rename it")]
    NameNotUtf8,
    #[error("names a device, such as `aux`, or a data stream on Windows. Use another name")]
    Reserved,
    #[error("is larger than the limit of {}", size(*.0))]
    TooLarge(u64),
    #[error("cannot be read: {0}")]
    Io(#[from] io::Error),
}

impl PathError {
    pub fn is_not_found(&self) -> bool {
        matches!(self, Self::Io(error) if error.kind() == io::ErrorKind::NotFound)
    }
}

fn size(bytes: u64) -> String {
    match bytes % (1 << 20) {
        0 => format!("{} MiB", bytes >> 20),
        _ => format!("{bytes} bytes"),
    }
}
