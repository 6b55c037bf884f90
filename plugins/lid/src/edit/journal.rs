//! The record of an edit of several files, which stands in the project while the edit is under way.
//!
//! Anything in a project may have come with a clone, so a journal alone is only ever reported. The
//! writer also leaves its digest in the user's cache. Only a journal with that proof is acted on.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use atomic_write::Confined;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Change;
use crate::error::{Error, Result};
use crate::format::paths::{self, JOURNAL, OLD_JOURNAL};
use crate::project::root::Root;

/// A folder outside the projects, with an empty file for each journal that this user has made.
pub struct Proofs(PathBuf);

/// The journal's first line. Each file's old and new bytes follow it.
#[derive(Serialize, Deserialize)]
struct Header {
    /// The path, and the old and new lengths, in the order in which the files are replaced.
    files: Vec<(String, Option<usize>, usize)>,
}

/// A journal that this user's packhost made for this folder.
pub struct Journal {
    /// From the root, with no link in it.
    path: String,
    proof: Option<PathBuf>,
}

impl Proofs {
    pub fn new(cache: &Path) -> Self {
        Self(cache.join("journals"))
    }

    /// `None` if the cache is in the project, where a clone could bring a proof along.
    fn place(&self, root: &Root, journal: &[u8]) -> Option<PathBuf> {
        let existing = self.0.ancestors().find_map(|folder| dunce::canonicalize(folder).ok())?;
        let name = root.path().as_os_str().as_encoded_bytes();
        let digest = Sha256::new().chain_update(name).chain_update([0]).chain_update(journal);
        (self.0.is_absolute() && !existing.starts_with(root.path()))
            .then(|| self.0.join(format!("{}-{}", hex::encode(digest.finalize()), journal.len())))
    }

    /// The size of the largest journal that has a proof. A larger file need not be read.
    fn largest(&self) -> Option<u64> {
        let size =
            |proof: fs::DirEntry| proof.file_name().to_str()?.split_once('-')?.1.parse().ok();
        fs::read_dir(&self.0).ok()?.flatten().filter_map(size).max()
    }
}

impl Journal {
    /// Records changes, whose paths must have no links left in them, before any is made.
    pub fn begin(
        root: &Root,
        files: &Confined,
        proofs: &Proofs,
        changes: &[Change],
    ) -> Result<Self> {
        let lengths = |Change { path, before, after }: &Change| {
            (path.clone(), before.as_ref().map(Vec::len), after.len())
        };
        let header = Header { files: changes.iter().map(lengths).collect() };
        let mut bytes = format!("{}\n", serde_json::json!(header)).into_bytes();
        for change in changes {
            bytes.extend(change.before.iter().flatten().chain(&change.after));
        }
        if root.has(JOURNAL) {
            return Err(Error::Refused(format!(
                "{JOURNAL} is left from an edit that was cut short. {REMEDY}"
            )));
        }
        let path = root.follow(JOURNAL)?;
        // With no cache to write to, the edit can still be made. If it is then cut short, it is
        // reported as any other journal is.
        let proof = proofs.place(root, &bytes);
        let create = |proof| fs::create_dir_all(&proofs.0).and_then(|()| fs::write(proof, ""));
        let proof = proof.filter(|proof| create(proof.clone()).is_ok());
        // It holds copies of files that may be private.
        let written = files.stage(&path, &bytes, true).and_then(|staged| staged.create());
        let journal = Self { path, proof };
        written.inspect_err(|_| journal.withdraw_proof()).map_err(Error::io(JOURNAL))?;
        Ok(journal)
    }

    /// The journal in the project and its changes, if it is one of our own.
    #[expect(clippy::disallowed_methods, reason = "it is only written back to files")]
    pub fn find(root: &Root, proofs: &Proofs) -> Option<(Self, Vec<Change>)> {
        let path = root.has(JOURNAL).then(|| root.follow(JOURNAL).ok())??;
        let bytes = root.open().ok()?.raw(&path, proofs.largest()?).ok()?.into_exposed();
        let proof = proofs.place(root, &bytes).filter(|proof| proof.exists())?;
        Some((Self { path, proof: Some(proof) }, decode(&bytes)?))
    }

    pub fn end(self, files: &Confined) -> Result<()> {
        match files.remove(&self.path) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                return Err(Error::Io(JOURNAL.into(), error));
            }
            _ => self.withdraw_proof(),
        }
        Ok(())
    }

    fn withdraw_proof(&self) {
        // A proof with no journal proves nothing.
        let _ = self.proof.as_ref().map(fs::remove_file);
    }
}

const REMEDY: &str =
    "Compare the files that its first line names with version control, then delete it";

/// What every call says while a journal stands in the project.
pub fn warning(root: &Root, proofs: &Proofs) -> Option<String> {
    let path = [JOURNAL, OLD_JOURNAL].into_iter().find(|path| root.has(path))?;
    let is_ours =
        Journal::find(root, proofs).is_some_and(|(_, changes)| progress(root, &changes).is_some());
    let remedy =
        if is_ours { "The next edit takes it back, unless it was complete" } else { REMEDY };
    Some(format!(
        "Warning: an edit of several files was cut short and may be half done, as {path} shows. {remedy}."
    ))
}

/// How many of the changes were made, if the files are as the writer left them: new up to some
/// point and old from there on. So are files that hold nothing of the edit, as after a reset.
pub fn progress(root: &Root, changes: &[Change]) -> Option<usize> {
    let now: Vec<_> = changes.iter().map(|change| root.read(&change.path).ok()).collect();
    let is_made = |(change, now): &(&Change, &Option<Option<Vec<u8>>>)| matches!(now, Some(Some(bytes)) if *bytes == change.after);
    let files = || changes.iter().zip(&now);
    let made = files().take_while(is_made).count();
    let is_as_left = files().skip(made).all(|(change, now)| now.as_ref() == Some(&change.before));
    (is_as_left || !files().any(|file| is_made(&file))).then_some(made)
}

fn decode(bytes: &[u8]) -> Option<Vec<Change>> {
    let (line, mut rest) = bytes.split_at(memchr::memchr(b'\n', bytes)? + 1);
    let header: Header = serde_json::from_slice(line).ok()?;
    let mut take = |length: usize| rest.split_off(..length).map(<[u8]>::to_vec);
    let change = |(path, before, after): (String, Option<usize>, usize)| {
        let before = before.map_or(Some(None), |length| take(length).map(Some))?;
        Some(Change { path: paths::normalize("", &path)?, before, after: take(after)? })
    };
    header.files.into_iter().map(change).collect()
}
