//! Allowlists of folders, and the rule for what lies under them.

use std::{
    io,
    path::{Component, Path, PathBuf},
};

use crate::error::{Code, Error, Result};

/// The folders that a variable allows. With no folder, nothing is allowed.
#[derive(Debug, Clone)]
pub struct Roots {
    variable: &'static str,
    folders: Vec<PathBuf>,
}

impl Roots {
    pub fn new(variable: &'static str, folders: Vec<PathBuf>) -> Self {
        Self { variable, folders }
    }

    pub fn folders(&self) -> &[PathBuf] {
        &self.folders
    }

    /// Resolves the links in an absolute path and returns it if it lies under a root.
    ///
    /// A path outside gets the same answer whether or not it exists.
    pub fn admit(&self, path: &Path) -> Result<PathBuf> {
        match dunce::canonicalize(path) {
            Ok(real) if self.contains(&real) => Ok(real),
            Err(cause) if self.would_contain(path) => Err(Error::io("open", path, &cause)),
            _ => Err(self.refusal(path)),
        }
    }

    /// Admits an absolute path, or the first match of a relative one under each root in turn.
    pub fn find(&self, path: &Path) -> Result<PathBuf> {
        let answers = self.folders.iter().map(|folder| self.admit(&folder.join(path)));
        // "Not found" under one root says more than "not allowed" under another.
        let best = answers.min_by_key(|answer| match answer {
            Ok(_) => 0,
            Err(error) => 1 + u8::from(error.code == Code::PathNotAllowed),
        });
        best.unwrap_or_else(|| Err(self.refusal(path)))
    }

    fn contains(&self, real: &Path) -> bool {
        let mut roots = self.folders.iter().filter_map(|folder| dunce::canonicalize(folder).ok());
        roots.any(|root| real.starts_with(root))
    }

    /// Tells whether a path that does not resolve names a place under a root.
    fn would_contain(&self, path: &Path) -> bool {
        let exists = |part: &&Path| {
            !part.symlink_metadata().is_err_and(|cause| cause.kind() == io::ErrorKind::NotFound)
        };
        path.ancestors().find(exists).is_some_and(|existing| {
            let mut missing = path.components().skip(existing.components().count());
            missing.all(|part| part != Component::ParentDir)
                && dunce::canonicalize(existing).is_ok_and(|real| self.contains(&real))
        })
    }

    fn refusal(&self, path: &Path) -> Error {
        let describe = |folder: &PathBuf| {
            format!(
                "{}{}",
                folder.display(),
                if folder.is_dir() { "" } else { " is not a directory" }
            )
        };
        let listed: Vec<_> = self.folders.iter().map(describe).collect();
        let message = format!(
            "{} is not under a directory of {} ({}), once links are resolved. \
             Use a path under one, or ask the user to add its directory.",
            path.display(),
            self.variable,
            if listed.is_empty() { "it lists none".to_owned() } else { listed.join(", ") },
        );
        Error::new(Code::PathNotAllowed, message)
    }
}
