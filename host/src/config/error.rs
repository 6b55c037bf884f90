//! Why the configuration cannot be used, and where a setting stands.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::system::text_file::printable;

/// A line of a plugins.toml.
#[derive(Clone, Debug)]
pub struct Place {
    pub file: Arc<Path>,
    pub line: usize,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file.display(), self.line)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {} ({cause}); {remedy}", file.display())]
    Unreadable { file: PathBuf, cause: String, remedy: &'static str },
    /// The problem may quote a key from a hostile file.
    #[error("{place}: {}", printable(problem))]
    Invalid { place: Place, problem: String },
    #[error("no pack `{pack}` is configured; {advice}")]
    UnknownPack { pack: String, advice: String },
}

impl Error {
    pub(super) fn unreadable(file: &Path, error: &std::io::Error) -> Self {
        let remedy = match error.kind() {
            std::io::ErrorKind::InvalidData => "save it as UTF-8",
            _ => "name a plugins.toml that you can read",
        };
        Self::Unreadable { file: file.into(), cause: error.to_string(), remedy }
    }
}
