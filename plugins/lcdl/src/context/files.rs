//! Opens the files of a repository, by the paths that the index or a caller gives.

use std::sync::Arc;

use repo_files::roles::FileType;
use repo_files::{Root, paths};
use syntax::Language;

use super::index::{self, DocumentId, Excluded, Exclusion};
use super::segment::{name_term, term_key};
use super::source::{Parsed, Source};
use super::{Filter, Repo};
use crate::error::{Code, Error, Result};

/// How much of the files that are not indexed one search looks through.
const MAX_UNINDEXED_BYTES: u64 = 16 << 20;

/// Whether a file holds a name.
pub enum Sighting {
    /// `withheld` has the lines, counted from 1, that hold it and cannot be shown.
    Seen {
        source: Source,
        withheld: Vec<usize>,
    },
    Absent,
    Unreadable,
}

impl Repo {
    /// Spells a path from the root, also if it is given in full.
    pub fn relative(&self, path: &str) -> String {
        let inside = self.open().ok().and_then(|root| {
            let path = root.relative(path.trim()).ok()?;
            // Where the file system ignores case, it knows the true spelling.
            let is_same = |real: &String| real.to_lowercase() == path.to_lowercase();
            Some(root.resolve(&path).ok().filter(is_same).unwrap_or(path))
        });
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
                None => {
                    "Give a file's path from repo_path; for a directory, use include.".to_owned()
                }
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
        let mut buffer = Vec::new();
        let raw = index::read(self.handle.as_ref()?, path, &mut buffer).ok()?;
        Some(Source::new(path.clone(), raw))
    }

    /// Reads an indexed file, if it holds a name. Looking first spares the others their redaction.
    pub fn sight(&self, path: &Arc<str>, name: &str) -> Sighting {
        let mut buffer = Vec::new();
        let raw = self.handle.as_ref().and_then(|root| index::read(root, path, &mut buffer).ok());
        let Some(raw) = raw else { return Sighting::Unreadable };
        if syntax::occurrences(raw, name).next().is_none() {
            return Sighting::Absent;
        }
        let source = Source::new(path.clone(), raw);
        let mut withheld = Vec::new();
        if !source.text.withheld().is_empty() {
            let blanked = repo_files::secrets::without_passwords(path, raw);
            let lines =
                blanked.lines().enumerate().filter(|(row, _)| source.text.is_withheld(*row));
            let holds = |line: &str| leads(path, line, name) || calls(path, line, name);
            withheld.extend(lines.filter(|(_, line)| holds(line)).map(|(row, _)| row + 1));
        }
        match withheld.is_empty() && source.occurrences(name).next().is_none() {
            true => Sighting::Absent,
            false => Sighting::Seen { source, withheld },
        }
    }

    pub fn parse(&self, source: &Source) -> Arc<Parsed> {
        self.symbols.parse(source)
    }

    /// Returns the source files that could not be indexed, but for those seen not to hold a name.
    #[expect(clippy::disallowed_methods, reason = "only a name that may be shown is reported")]
    pub fn unindexed_holders(&self, name: &str, filter: &Filter) -> Vec<Arc<str>> {
        let is_failure = |reason| {
            matches!(reason, Exclusion::Unreadable | Exclusion::TooLarge | Exclusion::NotUtf8)
        };
        let (mut room, mut buffer) = (MAX_UNINDEXED_BYTES, Vec::new());
        let mut may_hold = |path: &str| {
            let read = self.handle.as_ref().map(|root| root.raw_listed(path, room, &mut buffer));
            let Some(Ok(bytes)) = read else { return true };
            room = room.saturating_sub(bytes.len() as u64);
            // In UTF-16 or a code page, the name may have other bytes.
            !name.is_ascii()
                || memchr::memchr(0, bytes).is_some()
                || memchr::memmem::find(bytes, name.as_bytes()).is_some()
                    && may_be_said_to_hold(path, &String::from_utf8_lossy(bytes), name)
        };
        let failed = self.index.excluded.iter().filter(|(reason, _)| is_failure(*reason));
        failed
            .map(|(_, path)| path)
            .filter(|path| FileType::of(path) == FileType::Code && filter.admits_path(path))
            .filter(|path| may_hold(path))
            .cloned()
            .collect()
    }
}

/// Says whether a file has a name anywhere but in what may be a secret.
fn may_be_said_to_hold(path: &str, raw: &str, name: &str) -> bool {
    repo_files::Redacted::file(path, raw).contains(name)
        || raw.lines().any(|line| leads(path, line, name))
}

/// Says whether a line of code, whose passwords are blanked out, calls a name.
fn calls(path: &str, line: &str, name: &str) -> bool {
    Language::of(path).is_some()
        && syntax::occurrences(line, name).any(|at| line[at + name.len()..].starts_with('('))
}

/// Says whether a name stands before any value on a line, as in `NAME = "…"` or `def name(key="…")`.
/// Any later word that is not called may be part of a secret, and to report it would confirm a guess.
fn leads(path: &str, line: &str, name: &str) -> bool {
    let head = line.find(['=', ':', '"', '\'', '`']).map_or("", |end| &line[..end]);
    syntax::occurrences(head, name).any(|at| {
        let after = line[at + name.len()..].trim_start();
        // In code, a value is quoted.
        Language::of(path).is_some() || after.starts_with(['=', ':', '('])
    })
}
