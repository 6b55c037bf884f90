//! The open repositories, each with an index that is fresh on every use.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use repo_files::{Cancel, File, PathError, Reader, Redacted, Root, Roots, Tree};

use super::index::{self, Index};
use super::manifests::is_manifest;
use super::segment::MAX_FILE_BYTES;
use super::source::SymbolCache;
use crate::error::{Error, Result};

const MAX_OPEN_REPOS: usize = 8;
const MAX_INDEXED_GIB: u64 = 4;

pub struct Repos(Roots<Mutex<Repo>>);

impl Default for Repos {
    fn default() -> Self {
        Self(Roots::new(MAX_OPEN_REPOS))
    }
}

impl Repos {
    /// Runs `work` on the repository at a canonical path, as it stands now.
    pub fn with<T>(
        &self,
        root: &Path,
        cancel: Cancel,
        work: impl FnOnce(&Repo) -> Result<T>,
    ) -> Result<T> {
        let repo = self.0.open(root, || Mutex::new(Repo::new(root)));
        let mut repo = repo_files::lock(&repo, cancel).ok_or_else(cancelled)?;
        repo.refresh(cancel)?;
        repo.handle = Some(repo.open()?);
        let result = work(&repo);
        repo.handle = None;
        result
    }

    /// Frees the indexes in the background.
    pub fn close(&self) {
        self.0.close();
    }
}

pub struct Repo {
    tree: Tree<Sizes>,
    pub(super) index: Index,
    revision: u64,
    pub(super) symbols: SymbolCache,
    /// The folder, open for the length of a call.
    pub(super) handle: Option<Root>,
}

impl Repo {
    fn new(root: &Path) -> Self {
        Self {
            tree: Tree::new(root, Sizes),
            index: Index::default(),
            revision: next_revision(),
            symbols: SymbolCache::default(),
            handle: None,
        }
    }

    fn refresh(&mut self, cancel: Cancel) -> Result<()> {
        // Opened first: once the tree has reported its changes, nothing may keep them from the index.
        let root = self.open()?;
        let changes = self.tree.refresh(cancel).map_err(Error::from)?;
        let mut changed: Vec<_> = changes.into_iter().map(|change| change.path).collect();
        // A read can fail for a passing reason, such as too many open files.
        changed.extend(self.index.unreadable().cloned());
        changed.append(&mut self.index.postponed);
        changed.sort_unstable();
        changed.dedup();
        if changed.is_empty() {
            return Ok(());
        }
        self.revision = next_revision();
        let sizes = self.tree.iter().map(|(_, size)| *size).filter(|size| *size <= MAX_FILE_BYTES);
        if sizes.sum::<u64>() > MAX_INDEXED_GIB << 30 {
            *self = Self::new(self.root());
            let message = format!(
                "{} has more than {MAX_INDEXED_GIB} GiB to index. Give a directory below it as repo_path, \
                 or list what is not needed in .ignore.",
                self.root().display()
            );
            return Err(Error::invalid_arguments(message));
        }
        self.index.update(&root, changed, |path| self.tree.get(path).copied(), cancel);
        if self.index.postponed.is_empty() { Ok(()) } else { Err(cancelled()) }
    }

    pub fn open(&self) -> Result<Root> {
        Root::open(self.root()).map_err(Error::from)
    }

    /// Changes whenever a file does. No two repositories have the same.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn root(&self) -> &Path {
        self.tree.root()
    }

    /// Says whether the repository has this file, and does not ignore it.
    pub fn contains(&self, path: &str) -> bool {
        self.tree.contains(path)
    }

    /// Yields the files at or under a path, in order.
    pub fn paths_under(&self, path: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.tree.under(path).map(|(path, _)| &**path)
    }

    /// Returns a file's text, if a pack could hold it.
    pub fn text(&self, path: &str) -> Option<Redacted> {
        let root = self.open().ok().filter(|_| self.contains(path))?;
        index::read(&root, path, &mut Vec::new()).ok().map(|text| Redacted::file(path, text))
    }
}

fn next_revision() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

pub fn cancelled() -> Error {
    repo_files::Error::Cancelled.into()
}

/// Keeps sizes only, since the index reads the files in batches of its own.
struct Sizes;

impl Reader for Sizes {
    type Value = u64;

    fn read(&self, file: &mut File) -> Option<u64> {
        match file.size() {
            // Kept, so that packs list it as left out.
            Err(PathError::NameNotUtf8) => Some(0),
            size => size.ok(),
        }
    }

    fn is_output(&self, root: &Path, folder: &str) -> bool {
        let (parent, name) = repo_files::split(folder);
        match name {
            "__pycache__" | ".venv" | "venv" | "node_modules" | ".tox" | ".pytest_cache"
            | ".mypy_cache" | ".ruff_cache" => true,
            // Away from a manifest these are often real modules.
            "build" | "dist" | "target" => {
                let mut siblings = root.join(parent).read_dir().into_iter().flatten().flatten();
                parent.is_empty()
                    || siblings.any(|entry| entry.file_name().to_str().is_some_and(is_manifest))
            }
            _ => name.ends_with(".egg-info"),
        }
    }

    fn is_marker(&self, path: &str) -> bool {
        is_manifest(repo_files::split(path).1)
    }
}
