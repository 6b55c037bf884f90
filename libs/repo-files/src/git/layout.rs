//! Finds the folders that a work tree's repository is kept in.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

const MAX_POINTER_BYTES: u64 = 1 << 20;

#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub(crate) top: PathBuf,
    /// Holds `HEAD` and the index.
    pub(crate) git_dir: PathBuf,
    /// Holds the config, the objects and `info/exclude`. Linked worktrees share it.
    pub(crate) common_dir: PathBuf,
}

/// Returns the nearest folder at or above this one that has a `.git`.
pub(crate) fn top_of(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".git").exists())
}

impl Layout {
    pub(crate) fn of(top: &Path) -> Self {
        let dot_git = top.join(".git");
        let git_dir = follow(&dot_git, "gitdir: ").or_else(|| dunce::canonicalize(&dot_git).ok());
        let git_dir = git_dir.unwrap_or(dot_git);
        let common_dir = follow(&git_dir.join("commondir"), "").unwrap_or_else(|| git_dir.clone());
        Self { top: top.into(), git_dir, common_dir }
    }

    /// Says whether the repository belongs to this work tree. An archive's `.git` can point at any
    /// other repository of the user's, but cannot make that one point back.
    pub(super) fn is_own(&self) -> bool {
        let Self { top, git_dir, common_dir } = self;
        let dot_git = top.join(".git");
        let is_named_by_config = || {
            let config = text(&git_dir.join("config")).unwrap_or_default();
            let mut named =
                config.lines().filter_map(|line| line.trim().strip_prefix("worktree = "));
            named.any(|path| {
                dunce::canonicalize(git_dir.join(path.trim_matches('"')))
                    .is_ok_and(|real| real == *top)
            })
        };
        let belongs = if git_dir == common_dir {
            git_dir.starts_with(top) || is_named_by_config()
        } else {
            git_dir.parent() == Some(&common_dir.join("worktrees"))
                && follow(&git_dir.join("gitdir"), "").is_some_and(|back| back == dot_git)
        };
        // Borrowed objects are out of reach without the refs that name them.
        let is_link = |name: &&str| common_dir.join(name).is_symlink();
        belongs && !["refs", "refs/heads", "packed-refs", "reftable"].iter().any(is_link)
    }

    /// Returns the commit of `HEAD`, if it or its branch is a plain file that holds one. Such a
    /// file outranks `packed-refs`, and a reftable's `HEAD` names a branch that has no file.
    pub(super) fn loose_head(&self) -> Option<String> {
        let unlinked = |file: PathBuf| {
            dunce::canonicalize(&file).ok().filter(|real| *real == file).and_then(|_| text(&file))
        };
        let head = unlinked(self.git_dir.join("HEAD"))?;
        let commit = match head.trim_end().strip_prefix("ref: refs/heads/") {
            Some(branch) => unlinked(self.common_dir.join("refs/heads").join(branch))
                .filter(|_| Path::new(branch).is_relative())?,
            None => head,
        };
        let commit = commit.trim_end();
        let is_hash =
            matches!(commit.len(), 40 | 64) && commit.bytes().all(|b| b.is_ascii_hexdigit());
        is_hash.then(|| commit.to_ascii_lowercase())
    }
}

/// Follows a file that holds a path, which may be relative to the file's folder.
fn follow(file: &Path, label: &str) -> Option<PathBuf> {
    let target =
        file.parent()?.join(text(file)?.strip_prefix(label)?.trim_end_matches(['\r', '\n']));
    dunce::canonicalize(target).ok()
}

fn text(file: &Path) -> Option<String> {
    read(file, MAX_POINTER_BYTES).ok().map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

/// Reads one of git's own files. It may be a link to a pipe or a device, which would never end.
pub(super) fn read(file: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    if metadata.len() > limit {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    File::open(file)?.take(metadata.len()).read_to_end(&mut bytes)?;
    Ok(bytes)
}
