//! Why git gave no answer.

use std::path::PathBuf;

use crate::program;
use crate::redacted::Redacted;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// git ran and failed. The message is the first line that it printed.
    #[error("{message}")]
    Failed { code: Option<i32>, message: Redacted },
    #[error("git {0}")]
    Run(#[from] program::Error),
    #[error(
        "{} does not lead to this directory's own repository. If the directory was moved, run `git worktree repair`; if its repository is kept apart, set core.worktree there",
        .0.display()
    )]
    Foreign(PathBuf),
    #[error(
        "git was not run, since its config has a filter that cannot be turned off. Rename the filter to a plain word"
    )]
    Filter,
    #[error("git {0} is not among the reading commands that may be run")]
    NotAllowed(String),
}

impl Error {
    pub fn is_cancelled(&self) -> bool {
        matches!(self, Self::Run(program::Error::Cancelled))
    }
}
