//! Allowlists of folders, and the rule for what lies under them.

use std::{
    io,
    path::{Component, Path, PathBuf},
};

use crate::error::{Code, Error, Result, shown};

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
        match path.canonicalize() {
            Ok(real) if self.contains(&real) => Ok(real),
            Err(cause) if self.would_contain(path) => Err(Error::io("open", path, &cause)),
            _ => Err(self.refusal(path)),
        }
    }

    /// Admits an absolute path, or the first match of a relative one under each root in turn.
    pub fn find(&self, path: &Path) -> Result<PathBuf> {
        let mut first_error = None;
        for folder in &self.folders {
            match self.admit(&folder.join(path)) {
                Ok(real) => return Ok(real),
                Err(error) => first_error.get_or_insert(error),
            };
        }
        Err(first_error.unwrap_or_else(|| self.refusal(path)))
    }

    fn contains(&self, real: &Path) -> bool {
        let mut roots = self.folders.iter().filter_map(|folder| folder.canonicalize().ok());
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
                && existing.canonicalize().is_ok_and(|real| self.contains(&real))
        })
    }

    fn refusal(&self, path: &Path) -> Error {
        let listed: Vec<_> =
            self.folders.iter().map(|folder| folder.display().to_string()).collect();
        let message = format!(
            "{} is not under a folder of {} ({}), once links are resolved. \
             Use a path under one, or ask the user to add its folder.",
            shown(path),
            self.variable,
            if listed.is_empty() { "it lists none".to_owned() } else { listed.join(", ") },
        );
        Error::new(Code::PathNotAllowed, message)
    }
}
