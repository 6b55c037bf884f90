//! Asks the `git` program about a repository, without letting the repository run anything.
//!
//! A repository's own configuration can name programs in many places, and in an unpacked archive
//! its author wrote that configuration. So only a few reading commands are allowed, each with the
//! settings that could start a program turned off. Settings that change the output are pinned, and
//! the user's and the system's are not read.

mod command;
mod config;
mod error;
mod index;
mod layout;

use std::path::{Path, PathBuf};

pub(crate) use config::{Config, Inputs};
pub use error::Error;
pub(crate) use index::Tracked;
pub(crate) use layout::{Layout, top_of};

use crate::concurrency::Cancel;

#[rustfmt::skip]
const SETTINGS: [&str; 25] = [
    // These can start a program.
    "core.fsmonitor=", "core.hooksPath=/dev/null", "diff.submodule=short", "format.pretty=medium",
    "log.showSignature=false", "status.submoduleSummary=false", "submodule.recurse=false",
    // A user on Windows has this in a file that is not read. With it, line endings are no change.
    "core.autocrlf=input",
    // These change what is found, or how it is printed.
    "core.attributesFile=/dev/null", "core.quotePath=false", "core.untrackedCache=false",
    "diff.algorithm=myers", "diff.interHunkContext=0", "diff.mnemonicPrefix=false",
    "diff.noprefix=false", "diff.orderFile=/dev/null", "diff.relative=false", "diff.renames=false",
    "i18n.logOutputEncoding=UTF-8", "log.diffMerges=separate", "log.follow=false",
    "log.mailmap=false", "log.showRoot=true", "status.branch=false", "status.renames=false",
];

const PLAIN_DIFFS: [&str; 4] =
    ["--no-ext-diff", "--no-textconv", "--no-color", "--ignore-submodules=none"];

/// A work tree, seen from one of its folders.
#[derive(Clone, Debug)]
pub struct Git {
    folder: PathBuf,
    layout: Layout,
}

impl Git {
    /// Finds the work tree at or above a canonical folder, without starting a process.
    ///
    /// Only a `.git` counts. git itself would also take a folder that merely holds `HEAD`,
    /// `objects` and `refs`, which a clone can bring along.
    pub fn open(folder: &Path) -> Result<Option<Self>, Error> {
        let Some(top) = top_of(folder) else { return Ok(None) };
        let layout = Layout::of(top);
        match layout.is_own() {
            true => Ok(Some(Self { folder: folder.into(), layout })),
            false => Err(Error::Foreign(top.join(".git"))),
        }
    }

    pub fn top(&self) -> &Path {
        &self.layout.top
    }

    /// Says whether the folder is the top or git tracks a file in it, without starting a process.
    pub fn tracks_any_file(&self) -> bool {
        let folder = self.folder.strip_prefix(self.top()).unwrap_or(&self.folder);
        let folder = folder.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        // Only git could tell the length of the hashes, and at the wrong one no path is found.
        let mut readings =
            [20, 32].into_iter().map(|hash| Tracked::read(&self.layout.git_dir, hash));
        folder.is_empty() || readings.any(|tracked| tracked.has_below(&folder))
    }

    /// Returns the commit of `HEAD` and whether the clone is shallow, without starting a process.
    /// If it takes git to tell, as for a branch that was packed or has no commit, it returns `None`.
    pub fn plain_head(&self) -> Option<(String, bool)> {
        Some((self.layout.loose_head()?, self.layout.common_dir.join("shallow").exists()))
    }

    /// Runs a reading command in the folder and returns its output, which is raw: redact what is
    /// shown of it. Paths among the arguments are literal.
    ///
    /// `status` does not look inside submodules, whose own filters would run. Open each by itself.
    pub fn run(&self, arguments: &[&str], input: &[u8], cancel: Cancel) -> Result<Vec<u8>, Error> {
        let (&name, arguments) = arguments.split_first().unwrap_or((&"", &[]));
        let mut git = command::new(&self.layout)?;
        git.current_dir(&self.folder).args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        git.envs([("GIT_CONFIG_GLOBAL", "/dev/null"), ("GIT_CONFIG_NOSYSTEM", "1")]);
        if matches!(name, "status" | "ls-files") {
            // These two can read the work tree, and pass each file through its filter.
            let config = Config::with_filters(&self.layout, cancel)?;
            let mut excludes = std::ffi::OsString::from("core.excludesFile=");
            excludes.push(config.excludes_file.as_deref().unwrap_or(Path::new("/dev/null")));
            git.arg("-c").arg(excludes);
            for key in config.filter_keys {
                // `-c` could not spell this key, so the filter would stay on.
                if key.contains(['=', char::REPLACEMENT_CHARACTER]) {
                    return Err(Error::Filter);
                }
                git.args(["-c", &format!("{key}=")]);
            }
        }
        git.arg(name).args(match name {
            "cat-file" | "ls-files" | "ls-tree" | "merge-base" | "rev-list" | "rev-parse" => {
                &[][..]
            }
            "diff-tree" | "log" => &PLAIN_DIFFS,
            "status" => &["--ignore-submodules=dirty"],
            _ => return Err(Error::NotAllowed(name.into())),
        });
        command::output(git.args(arguments), input, cancel)
    }
}
