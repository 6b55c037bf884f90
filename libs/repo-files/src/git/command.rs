//! Starts the system's git on one known repository.

use std::env;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::error::Error;
use super::layout::Layout;
use crate::concurrency::Cancel;
use crate::program::{self, Limits};
use crate::redacted::Redacted;
use crate::root::is_too_broad;

const TIMEOUT: Duration = Duration::from_secs(60);
const MAX_OUTPUT_BYTES: usize = 512 << 20;

pub(super) fn new(layout: &Layout) -> Result<Command, Error> {
    let missing = || io::Error::new(io::ErrorKind::NotFound, "it is not on PATH");
    let mut git = Command::new(find(&layout.top).ok_or_else(|| program::Error::Start(missing()))?);
    // A hook that calls us has these set for a repository that may be another.
    for (name, _) in env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"GIT_"))
    {
        git.env_remove(name);
    }
    // A partial clone would fetch what it lacks, through a program that its config names. Unlike
    // `protocol.allow`, the empty list of protocols outranks that config.
    git.envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", ""), ("GIT_ATTR_NOSYSTEM", "1")]);
    // Naming both folders overrules `core.worktree` and `core.bare`.
    git.env("GIT_DIR", &layout.git_dir).env("GIT_WORK_TREE", &layout.top).env("LC_ALL", "C");
    git.args(["--no-pager", "--no-optional-locks", "--literal-pathspecs"]).current_dir(&layout.top);
    Ok(git)
}

/// Passes over the entries of `PATH` that are relative or lie in the work tree, such as
/// `node_modules/.bin`, since the repository can put a `git` there.
fn find(top: &Path) -> Option<PathBuf> {
    let is_outside = |program: &PathBuf| {
        let folder = program.parent().and_then(|folder| dunce::canonicalize(folder).ok());
        folder.is_some_and(|folder| !folder.starts_with(top)) || is_too_broad(top)
    };
    env::split_paths(&env::var_os("PATH")?)
        .filter(|folder| folder.is_absolute())
        .map(|folder| folder.join("git").with_extension(env::consts::EXE_EXTENSION))
        .find(|program| program.is_file() && is_outside(program))
}

pub(super) fn output(git: &mut Command, input: &[u8], cancel: Cancel) -> Result<Vec<u8>, Error> {
    let limits = Limits { timeout: TIMEOUT, max_output_bytes: MAX_OUTPUT_BYTES, cancel };
    let output = program::run(git, limits, input)?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let said = String::from_utf8_lossy(&output.stderr);
    let message = Redacted::message(said.lines().next().unwrap_or("git failed"));
    Err(Error::Failed { code: output.status.code(), message })
}
