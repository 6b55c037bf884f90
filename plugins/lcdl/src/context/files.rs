//! Opens the files of a repository, by the paths that the index or a caller gives.

use std::sync::Arc;

use repo_files::roles::FileType;
use repo_files::{Redacted, Root, paths};

use super::Repo;
use super::index::{self, DocumentId, Excluded, Exclusion};
use super::segment::{name_term, term_key};
use super::source::{Parsed, Source};
use crate::error::{Code, Error, Result};

impl Repo {
    /// Spells a path from the root, also if it is given in full.
    pub fn relative(&self, path: &str) -> String {
        let inside = self.open().ok().and_then(|root| root.relative(path.trim()).ok());
        inside.unwrap_or_else(|| paths::tidy(path))
    }

    /// Finds the file that a caller's argument names, or the reason why it is not indexed.
    pub(super) fn locate(
        &self,
        root: &Root,
        argument: &str,
        written: &str,
    ) -> Result<std::result::Result<DocumentId, Excluded>> {
        let path = self.relative(written);
        let mut namesakes = Vec::new();
        self.index.find(term_key(&name_term(&path)), |id, document, _| {
            namesakes.push((id, &*document.path))
        });
        if let Some((id, _)) = namesakes.iter().find(|(_, other)| *other == path) {
            Ok(Ok(*id))
        } else if let Some((reason, path)) =
            self.index.excluded.iter().find(|(_, other)| **other == *path)
        {
            Ok(Err((path.clone(), *reason)))
        } else if root.is_secret(&path) {
            Ok(Err((path.into(), Exclusion::SecretName)))
        } else {
            let advice = match namesakes.iter().map(|(_, path)| path).min() {
                Some(other) => format!("Did you mean {other}?"),
                None => "Give a file's path from repo_path; for a folder, use include.".to_owned(),
            };
            let written = packhost_plugin_api::text::clip(written, 300);
            let message = format!(
                "{argument}: {written} is no file of the repository, or is ignored or a link. {advice}"
            );
            Err(Error::new(Code::PathNotFound, message))
        }
    }

    /// Reads the file that a caller's argument names.
    pub fn named_source(&self, argument: &str, written: &str) -> Result<Source> {
        let (path, reason) = match self.locate(&self.open()?, argument, written)? {
            Ok(id) => {
                let path = &self.index.document(id).path;
                match self.source(path) {
                    Some(source) => return Ok(source),
                    None => (path.clone(), Exclusion::Unreadable),
                }
            }
            Err(excluded) => excluded,
        };
        let (code, cause) = match reason {
            Exclusion::TooLarge => {
                (Code::InvalidArguments, "is larger than 1 MiB. Search it with grep")
            }
            Exclusion::NotUtf8 => {
                (Code::InvalidArguments, "is not UTF-8. Save it as UTF-8, or search it with grep")
            }
            Exclusion::Binary => (Code::InvalidArguments, "is not text. Give a source file"),
            Exclusion::Unreadable => (Code::IoError, "cannot be read. Check its permissions"),
            _ => (Code::PathNotAllowed, "may hold secrets, so it is never opened"),
        };
        Err(Error::new(code, format!("{argument}: {path} {cause}.")))
    }

    /// Reads an indexed file.
    pub fn source(&self, path: &Arc<str>) -> Option<Source> {
        self.source_with(path, "")
    }

    /// Reads an indexed file, if it holds a text. Looking first spares the others their redaction.
    pub fn source_with(&self, path: &Arc<str>, part: &str) -> Option<Source> {
        let mut buffer = Vec::new();
        let raw = index::read(self.handle.as_ref()?, path, &mut buffer).ok()?;
        memchr::memmem::find(raw.as_bytes(), part.as_bytes())?;
        Some(Source::new(path.clone(), Redacted::file(path, raw)))
    }

    pub fn parse(&self, source: &Source) -> Arc<Parsed> {
        self.symbols.parse(source)
    }

    /// Returns the source files that could not be indexed.
    pub fn unindexed_code(&self) -> Vec<&str> {
        let is_failure = |reason| {
            matches!(reason, Exclusion::Unreadable | Exclusion::TooLarge | Exclusion::NotUtf8)
        };
        let failed = self.index.excluded.iter().filter(|(reason, _)| is_failure(*reason));
        failed
            .map(|(_, path)| &**path)
            .filter(|path| FileType::of(path) == FileType::Code)
            .collect()
    }
}
