//! Writes a plan: under a lock, over no outside edit, and wholly or not at all.
//!
//! One file needs only an atomic rename. Several are first recorded in a journal. If the process
//! dies among the renames, its caller never heard of success, so the next edit takes them back.

use std::io::ErrorKind;
use std::panic::resume_unwind;

use atomic_write::{Confined, Pending};
use repo_files::Cancel;
use rustc_hash::FxHashSet;

use super::Change;
use super::journal::{self, Journal, Proofs};
use crate::error::{Error, Result};
use crate::format::paths::{self, JOURNAL};
use crate::project::root::Root;

/// Each waits for the disk and not for a core, and the disk can sync several files in one go.
const WRITERS: usize = 8;

/// The right to write to a project, among threads and processes alike.
pub struct Writer<'a> {
    root: &'a Root,
    files: Confined,
    proofs: &'a Proofs,
    cancel: Cancel<'a>,
    _lock: atomic_write::Lock,
}

impl<'a> Writer<'a> {
    /// Waits for any other edit to end. That alone writes nothing.
    pub fn wait(root: &'a Root, proofs: &'a Proofs, cancel: Cancel<'a>) -> Result<Self> {
        let lock = atomic_write::Lock::for_directory(root.path(), cancel);
        let _lock = lock.map_err(|error| match error.kind() {
            ErrorKind::Interrupted => Error::Cancelled,
            ErrorKind::TimedOut => Error::Refused(
                "another edit of the project is still running. Call again later".into(),
            ),
            _ => Error::Io(".".into(), error),
        })?;
        let files = Confined::open(root.path()).map_err(Error::io("."))?;
        Ok(Self { root, files, proofs, cancel, _lock })
    }

    /// Takes back an edit of our own that was cut short, if nobody has built on it, and says so.
    pub fn recover(&self) -> Result<Option<String>> {
        let Some((journal, changes)) = Journal::find(self.root, self.proofs) else {
            return Ok(None);
        };
        self.sweep(&changes);
        let Some(made) = journal::progress(self.root, &changes) else { return Ok(None) };
        let is_complete = made == changes.len();
        if !is_complete {
            self.take_back(&changes[..made])?;
        }
        journal.end(&self.files)?;
        let outcome = match is_complete {
            true => "It was complete, and stays.".into(),
            false => {
                format!("It was taken back ({made} files). Make it again if you still want it.")
            }
        };
        Ok(Some(format!("An earlier edit of {} files was cut short. {outcome}", changes.len())))
    }

    pub fn commit(&self, planned: &[Change]) -> Result<()> {
        let (mut seen, mut changes) = (FxHashSet::default(), Vec::new());
        for change in planned {
            // Through links, two paths can be one file.
            let path = self.root.follow(&change.path)?;
            if seen.insert(path.clone()) {
                changes.push(Change { path, ..change.clone() });
            }
        }
        self.sweep(&changes);
        if changes.len() < 2 {
            return self.write(&changes)?;
        }
        let journal = Journal::begin(self.root, &self.files, self.proofs, &changes)?;
        let written = self.write(&changes)?;
        journal.end(&self.files)?;
        written
    }

    /// Stages every file before it replaces any, and takes back those replaced if one fails. The
    /// outer error means that they could not be taken back, so that the journal must stay.
    ///
    /// Cancelling ends the staging. The renames after it are quicker to finish than to take back.
    fn write(&self, changes: &[Change]) -> Result<Result<()>> {
        let staged = match self.stage(changes) {
            Ok(staged) => staged,
            Err(error) => return Ok(Err(error)),
        };
        for (done, (Change { path, before, .. }, staged)) in changes.iter().zip(staged).enumerate()
        {
            // An editor takes no lock, so the last look comes as late as it can.
            let placed = match self.root.read(path) {
                Ok(now) if now != *before => Err(Error::Conflict(path.clone())),
                Ok(Some(_)) => staged.replace().map_err(Error::io(path)),
                Ok(None) => staged.create().map_err(Error::io(path)),
                Err(error) => Err(error),
            };
            if placed.is_err() {
                self.take_back(&changes[..done])?;
                return Ok(placed);
            }
        }
        Ok(Ok(()))
    }

    fn stage<'c>(&'c self, changes: &'c [Change]) -> Result<Vec<Pending<'c>>> {
        let stage = |Change { path, after, .. }: &'c Change| match (self.cancel)() {
            true => Err(Error::Cancelled),
            false => self.files.stage(path, after, false).map_err(Error::io(path)),
        };
        let stage_all = |share: &'c [_]| share.iter().map(stage).collect::<Result<Vec<_>>>();
        let mut shares = changes.chunks(changes.len().div_ceil(WRITERS).max(1));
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

    /// Goes from the last to the first, so that if this is cut short too, the files are still as
    /// the journal expects. A file with any other content than ours is somebody's edit, and stays.
    fn take_back(&self, made: &[Change]) -> Result<()> {
        for Change { path, before, after } in made.iter().rev() {
            if self.root.read(path)?.as_ref() == Some(after) {
                let restore = |before: &Vec<u8>| self.files.stage(path, before, false)?.replace();
                let restored = before.as_ref().map_or_else(|| self.files.remove(path), restore);
                restored.map_err(Error::io(path))?;
            }
        }
        Ok(())
    }

    /// Removes what a killed writer had staged beside these files, or beside the journal.
    fn sweep(&self, changes: &[Change]) {
        let files = changes.iter().map(|change| &*change.path).chain([JOURNAL]);
        for folder in files.map(paths::folder).collect::<FxHashSet<_>>() {
            if let Ok(real) = self.root.follow(folder) {
                atomic_write::remove_leftovers(self.root.path().join(real));
            }
        }
    }
}
