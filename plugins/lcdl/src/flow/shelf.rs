//! The folder of run records, which several processes may share.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use same_file::Handle;

use super::record::{FORMAT_VERSION, Record, Status};
use crate::error::{Code, Error, Result};

pub struct Shelf(pub PathBuf);

/// The sole right to advance a run. It is a file lock, so it ends with its process: a record that
/// says `running` and has no claim was interrupted.
pub struct Claim {
    path: PathBuf,
    _locked: Handle,
}

impl Drop for Claim {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

impl Shelf {
    fn path(&self, run_id: &str, extension: &str) -> PathBuf {
        assert!(Record::is_run_id(run_id), "only a run id becomes a file name");
        self.0.join(format!("{run_id}.{extension}"))
    }

    /// Returns `None` while another holds the claim.
    pub fn claim(&self, run_id: &str) -> Result<Option<Claim>> {
        let path = self.path(run_id, "lock");
        let lock = || loop {
            fs::create_dir_all(&self.0)?;
            let file = File::create(&path)?;
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => return Ok(None),
                locked => locked?,
            }
            // The last holder may have removed the file between our opening and locking it.
            let locked = Handle::from_file(file)?;
            if Handle::from_path(&path).is_ok_and(|named| named == locked) {
                return io::Result::Ok(Some(locked));
            }
        };
        let locked = lock().map_err(|cause| unwritable(&self.0, &cause))?;
        Ok(locked.map(|locked| Claim { path, _locked: locked }))
    }

    pub fn write(&self, record: &Record) -> Result<()> {
        let bytes = serde_json::to_vec(record).expect("a record is plain data");
        atomic_write::replace_private(self.path(&record.run_id, "json"), bytes)
            .map_err(|cause| unwritable(&self.0, &cause))
    }

    /// Reads a record as it was written.
    #[expect(clippy::disallowed_methods, reason = "our own record of a run")]
    pub fn read(&self, run_id: &str) -> Result<Option<Record>> {
        #[derive(serde::Deserialize)]
        struct Format {
            format_version: u64,
        }
        let path = self.path(run_id, "json");
        let bytes = match fs::read(&path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
            bytes => bytes.map_err(|cause| Error::io("read", &path, &cause))?,
        };
        let fault = match (serde_json::from_slice::<Record>(&bytes), || {
            serde_json::from_slice::<Format>(&bytes)
        }) {
            (Ok(record), _)
                if record.format_version == FORMAT_VERSION && record.run_id == run_id =>
            {
                return Ok(Some(record));
            }
            (_, format) if format().is_ok_and(|format| format.format_version > FORMAT_VERSION) => {
                "was written by a later version. Upgrade the lcdl pack".to_owned()
            }
            (Ok(_), _) => "is not the record of that run. Run the flow again".to_owned(),
            (Err(cause), _) => format!("is damaged ({cause}). Run the flow again"),
        };
        Err(Error::new(Code::IoError, format!("{} {fault}.", path.display())))
    }

    /// Reads a record as it stands now.
    #[expect(clippy::disallowed_methods, reason = "a lock, which is not read")]
    pub fn look_up(&self, run_id: &str) -> Result<Option<Record>> {
        let record = self.read(run_id)?;
        let is_claimed = || {
            File::open(self.path(run_id, "lock")).is_ok_and(|file| file.try_lock_shared().is_err())
        };
        if record.as_ref().is_none_or(|record| record.status != Status::Running) || is_claimed() {
            return Ok(record);
        }
        // Again, since the run may have ended between the read and the look at its lock.
        Ok(self.read(run_id)?.map(orphaned))
    }

    /// Returns the ids of the records that were written last.
    pub fn latest(&self, count: usize) -> Vec<String> {
        let entries = self.0.read_dir().into_iter().flatten().flatten();
        let mut records: Vec<_> = entries
            .filter_map(|entry| {
                let name = entry.file_name();
                let run_id =
                    name.to_str()?.strip_suffix(".json").filter(|id| Record::is_run_id(id))?;
                Some((entry.metadata().ok()?.modified().ok()?, run_id.to_owned()))
            })
            .collect();
        records.sort_unstable();
        records.into_iter().rev().take(count).map(|(_, run_id)| run_id).collect()
    }
}

/// Corrects a record that nobody is running.
pub fn orphaned(mut record: Record) -> Record {
    let statuses = record.steps.iter_mut().map(|step| &mut step.status).chain([&mut record.status]);
    statuses
        .filter(|status| **status == Status::Running)
        .for_each(|status| *status = Status::Interrupted);
    record
}

fn unwritable(folder: &Path, cause: &io::Error) -> Error {
    let message = format!(
        "Cannot keep run records in {}: {cause}. Check FORGE_LCDL_MCP_RUN_DIR.",
        folder.display()
    );
    Error::new(Code::IoError, message)
}
