//! Writes a plan: under a lock, over no outside edit, and wholly or not at all.
//!
//! One file needs only an atomic rename. Several are first recorded in a journal. If the process
//! dies among the renames, the next call from any host finds the journal and finishes the edit.

use std::fs::{self, File, TryLockError};
use std::io;
use std::panic::resume_unwind;
use std::time::{Duration, Instant};

use atomic_write::Staged;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::Change;
use crate::error::{Error, Result};
use crate::format::paths::{self, ARROWS};
use crate::project::root::Root;
use crate::project::scan::JOURNAL;

const LOCK_PATIENCE: Duration = Duration::from_secs(30);
/// Each waits for the disk and not for a core, and the disk can sync several files in one go.
const WRITERS: usize = 8;

/// The right to write to a project, among threads and processes alike. The system takes it back
/// from a process that dies.
pub struct Lock<'a> {
    root: &'a Root,
    _file: File,
}

impl<'a> Lock<'a> {
    /// Waits for the lock, then finishes any edit that was cut short.
    pub fn take(root: &'a Root, is_cancelled: &dyn Fn() -> bool) -> Result<Self> {
        let file = lock_file(root).map_err(Error::io(ARROWS))?;
        let started = Instant::now();
        loop {
            match file.try_lock() {
                Ok(()) => break,
                Err(TryLockError::Error(error)) => return Err(Error::Io(ARROWS.into(), error)),
                Err(_) if is_cancelled() || started.elapsed() > LOCK_PATIENCE => {
                    return Err(Error::Refused(
                        "another edit of the project is still running. Call again later".into(),
                    ));
                }
                Err(_) => std::thread::sleep(Duration::from_millis(1)),
            }
        }
        let lock = Self { root, _file: file };
        lock.recover()?;
        Ok(lock)
    }

    pub fn commit(&self, changes: &[Change]) -> Result<()> {
        let mut seen = FxHashSet::default();
        let mut targets = Vec::new();
        for change in changes {
            // Through links, two paths can be one file.
            let real = self.root.follow(&change.path)?;
            targets.extend(seen.insert(real.clone()).then_some((real, change)));
        }
        self.sweep(targets.iter().map(|(real, _)| real.as_str()));
        if targets.len() < 2 {
            return self.write(&targets)?;
        }
        let journal = self.root.path().join(self.root.follow(JOURNAL)?);
        let recorded = atomic_write::stage(&journal, encode(self.root, &targets))
            .and_then(|staged| staged.create());
        recorded.map_err(|error| match error.kind() {
            io::ErrorKind::AlreadyExists => Error::Refused(format!(
                "{JOURNAL} is left from another copy of the project. See lid_check"
            )),
            _ => Error::Io(JOURNAL.into(), error),
        })?;
        let written = self.write(&targets)?;
        fs::remove_file(journal).map_err(Error::io(JOURNAL))?;
        written
    }

    /// Stages every file before it replaces any, and takes back those replaced if one fails. The
    /// outer error means that they could not be taken back, so that the journal must stay.
    fn write(&self, targets: &[(String, &Change)]) -> Result<Result<()>> {
        let staged = match self.stage(targets) {
            Ok(staged) => staged,
            Err(error) => return Ok(Err(error)),
        };
        for (done, ((real, change), staged)) in targets.iter().zip(staged).enumerate() {
            // An editor takes no lock, so the last look comes as late as it can.
            let placed = match self.root.read(real) {
                Ok(now) if now != change.before => Err(Error::Conflict(real.clone())),
                Ok(Some(_)) => staged.replace().map_err(Error::io(real)),
                Ok(None) => staged.create().map_err(Error::io(real)),
                Err(error) => Err(error),
            };
            if placed.is_err() {
                for (real, Change { before, after, .. }) in &targets[..done] {
                    self.swap(real, Some(after), before.as_deref())?;
                }
                return Ok(placed);
            }
        }
        Ok(Ok(()))
    }

    fn stage(&self, targets: &[(String, &Change)]) -> Result<Vec<Staged>> {
        let stage = |(real, change): &(String, &Change)| {
            atomic_write::stage(self.root.path().join(real), &change.after).map_err(Error::io(real))
        };
        let stage_all = |share: &[_]| share.iter().map(stage).collect::<Result<Vec<_>>>();
        let mut shares = targets.chunks(targets.len().div_ceil(WRITERS).max(1));
        let own = shares.next().unwrap_or_default();
        std::thread::scope(|scope| {
            let writers: Vec<_> = shares.map(|share| scope.spawn(|| stage_all(share))).collect();
            let mut staged = stage_all(own)?;
            for writer in writers {
                staged.extend(writer.join().unwrap_or_else(|panic| resume_unwind(panic))?);
            }
            Ok(staged)
        })
    }

    /// Gives a file the content `to` if it holds `from`. Any other content is somebody's edit.
    fn swap(&self, path: &str, from: Option<&[u8]>, to: Option<&[u8]>) -> Result<()> {
        if self.root.read(path)?.as_deref() != from {
            return Ok(());
        }
        let full = self.root.path().join(path);
        to.map_or_else(|| fs::remove_file(&full), |to| atomic_write::replace(&full, to))
            .map_err(Error::io(path))
    }

    fn recover(&self) -> Result<()> {
        if !self.root.has(JOURNAL) {
            return Ok(());
        }
        let journal = self.root.path().join(self.root.follow(JOURNAL)?);
        let bytes = fs::read(&journal).map_err(Error::io(JOURNAL))?;
        let Some(changes) = decode(self.root, &bytes) else { return Ok(()) };
        self.sweep(changes.iter().map(|change| change.path.as_str()));
        for Change { path, before, after } in &changes {
            self.swap(path, before.as_deref(), Some(after))?;
        }
        fs::remove_file(journal).map_err(Error::io(JOURNAL))
    }

    /// Removes what a killed writer had staged beside these files, or beside the journal.
    fn sweep<'p>(&self, files: impl Iterator<Item = &'p str>) {
        let folders: FxHashSet<_> = files.map(paths::folder).chain([ARROWS]).collect();
        for folder in folders.into_iter().filter(|folder| self.root.follow(folder).is_ok()) {
            for entry in fs::read_dir(self.root.path().join(folder)).into_iter().flatten().flatten()
            {
                if entry.file_name().to_string_lossy().starts_with(atomic_write::STAGING_PREFIX) {
                    // Litter that cannot be removed harms nothing.
                    let _ = fs::remove_file(entry.path());
                }
            }
        }
    }
}

/// Lets a reader see no edit half done: waits for one that is under way, or finishes it.
pub fn settle(root: &Root, is_cancelled: &dyn Fn() -> bool) -> Result<()> {
    if root.has(JOURNAL) {
        Lock::take(root, is_cancelled)?;
    }
    Ok(())
}

/// Locking the folder leaves no file in the project.
#[cfg(unix)]
fn lock_file(root: &Root) -> io::Result<File> {
    File::open(root.path())
}

#[cfg(not(unix))]
fn lock_file(root: &Root) -> io::Result<File> {
    use std::hash::BuildHasher;
    let name = format!("packhost-lid-{:x}.lock", rustc_hash::FxBuildHasher.hash_one(root.path()));
    File::options().write(true).create(true).truncate(false).open(std::env::temp_dir().join(name))
}

/// The journal's first line. Each file's old and new bytes follow it.
#[derive(Serialize, Deserialize)]
struct Header {
    /// A journal that came with a clone or a copy is not ours to carry out.
    root: String,
    /// The path, and the old and new lengths.
    files: Vec<(String, Option<usize>, usize)>,
}

fn encode(root: &Root, targets: &[(String, &Change)]) -> Vec<u8> {
    let lengths = |(real, change): &(String, &Change)| {
        (real.clone(), change.before.as_ref().map(Vec::len), change.after.len())
    };
    let header = Header { root: root.show(""), files: targets.iter().map(lengths).collect() };
    let mut bytes = format!("{}\n", serde_json::json!(header)).into_bytes();
    for (_, change) in targets {
        bytes.extend(change.before.iter().flatten().chain(&change.after));
    }
    bytes
}

fn decode(root: &Root, bytes: &[u8]) -> Option<Vec<Change>> {
    let (line, mut rest) = bytes.split_at(memchr::memchr(b'\n', bytes)? + 1);
    let header = serde_json::from_slice::<Header>(line)
        .ok()
        .filter(|header| header.root == root.show(""))?;
    let mut take = |length: usize| rest.split_off(..length).map(<[u8]>::to_vec);
    let change = |(path, before, after): (String, Option<usize>, usize)| {
        let before = before.map_or(Some(None), |length| take(length).map(Some))?;
        Some(Change { path: paths::normalize("", &path)?, before, after: take(after)? })
    };
    header.files.into_iter().map(change).collect()
}
