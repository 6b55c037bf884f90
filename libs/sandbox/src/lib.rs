//! Confines a child process to the files and network that it was granted.
//!
//! ```no_run
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let mut command = std::process::Command::new("/usr/bin/ls");
//! sandbox::Sandbox::new().read("/srv/project").confine(&mut command)?;
//! command.arg("/srv/project").status()?;
//! # Ok(()) }
//! ```
//!
//! The limits are set between `fork` and `exec`, so they hold from the program's first
//! instruction. Its children inherit them, and none can lift them. Landlock guards files, and a
//! seccomp filter guards sockets and whatever else Landlock does not see.
//!
//! A confined program can still learn whether a path exists, and its size and times. It keeps the
//! descriptors and variables that it is given. Before Linux 6.12 it can send signals to the user's
//! other processes. Nothing limits its time or memory.

#[cfg(target_os = "linux")]
mod linux;

use std::path::PathBuf;
use std::process::Command;

#[cfg(target_os = "linux")]
use linux as system;

/// Why a program cannot be confined. It must then not be run at all.
#[derive(Clone, Debug, thiserror::Error)]
#[error("a sandbox cannot be enforced here: {0}")]
pub struct Unenforceable(String);

/// What a confined program may do. It may always read and run the system's programs and
/// libraries, and its own file if the command names that by an absolute path.
///
/// A grant covers a file, or a folder with all that is in it. A link inside a granted folder
/// gives no access to its target. A path that does not exist grants nothing.
#[derive(Clone, Debug, Default)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub struct Sandbox {
    read: Vec<PathBuf>,
    write: Vec<PathBuf>,
    scratch: Vec<PathBuf>,
    network: bool,
}

impl Sandbox {
    pub fn new() -> Self {
        Self::default()
    }

    /// Allows reading and running what is at `path`.
    pub fn read(mut self, path: impl Into<PathBuf>) -> Self {
        self.read.push(path.into());
        self
    }

    /// Allows reading, creating, changing and removing what is at `path`.
    ///
    /// Replacing a file means copying its mode, and the kernel cannot limit that by place. So a
    /// program with any such grant may also set the mode and times of files that it may open.
    pub fn write(mut self, path: impl Into<PathBuf>) -> Self {
        self.write.push(path.into());
        self
    }

    /// Like [`write`](Self::write), for temporary files: no file's mode or times can be set.
    pub fn scratch(mut self, path: impl Into<PathBuf>) -> Self {
        self.scratch.push(path.into());
        self
    }

    /// Allows sockets of every kind, and so the services of this machine too. Without it there is
    /// no TCP, no UDP and no Unix socket but a connected pair of the program's own.
    pub fn network(mut self, is_allowed: bool) -> Self {
        self.network = is_allowed;
        self
    }

    /// Makes every process that `command` starts a confined one. For tokio's `Command`, pass
    /// `as_std_mut()`. The granted paths are looked up now.
    pub fn confine(&self, command: &mut Command) -> Result<(), Unenforceable> {
        system::confine(self, command)
    }
}

/// Tells whether this system can confine programs.
pub fn available() -> Result<(), Unenforceable> {
    Sandbox::new().confine(&mut Command::new(""))
}

#[cfg(not(target_os = "linux"))]
mod system {
    use super::{Command, Sandbox, Unenforceable};

    pub fn confine(_: &Sandbox, _: &mut Command) -> Result<(), Unenforceable> {
        Err(Unenforceable(format!("it needs Linux, and this is {}", std::env::consts::OS)))
    }
}
