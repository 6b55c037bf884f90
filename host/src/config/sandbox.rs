//! The `sandbox` table of a pack.

use std::fmt;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

/// What a confined pack may touch. A relative path starts at the project.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
#[non_exhaustive]
pub struct SandboxSettings {
    /// The files and folders that it may read.
    pub read: Vec<PathBuf>,
    /// Those that it may also change.
    pub write: Vec<PathBuf>,
    /// Whether it may open sockets.
    pub network: bool,
}

impl SandboxSettings {
    pub(super) const KEYS: [&str; 3] = ["read", "write", "network"];

    /// Without `..`, a reader can tell from a path whether it is in the project.
    pub(crate) fn is_valid(&self) -> bool {
        let is_plain = |path: &Path| {
            path != Path::new("") && path.components().all(|part| part != Component::ParentDir)
        };
        self.read.iter().chain(&self.write).all(|path| is_plain(path))
    }
}

impl fmt::Display for SandboxSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "read = {:?}, write = {:?}, network = {}", self.read, self.write, self.network)
    }
}
