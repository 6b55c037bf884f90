//! What a pack needs of a sandbox.

use serde::{Deserialize, Serialize};

/// The files and network that a pack needs. `packhost install` shows them and writes them as the
/// pack's `sandbox` table, which the operator may change.
///
/// ```
/// let needs = packhost_plugin_api::Needs::nothing().read(".").write("reports").network();
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Needs {
    /// The paths that it reads: within the project, or absolute.
    pub read: Vec<String>,
    /// The paths that it reads and writes.
    pub write: Vec<String>,
    /// Whether it opens connections.
    pub network: bool,
}

impl Needs {
    /// No files but the system's libraries, and no network.
    pub fn nothing() -> Self {
        Self::default()
    }

    /// It reads this file or folder.
    pub fn read(mut self, path: &str) -> Self {
        self.read.push(path.into());
        self
    }

    /// It reads and writes this file or folder.
    pub fn write(mut self, path: &str) -> Self {
        self.write.push(path.into());
        self
    }

    /// It opens connections.
    pub fn network(mut self) -> Self {
        self.network = true;
        self
    }
}
