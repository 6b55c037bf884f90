//! One writer at a time, among threads and processes alike.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(30);
const PAUSES: (Duration, Duration) = (Duration::from_millis(1), Duration::from_millis(100));

/// The right to write in a directory, until it is dropped. The system takes it back from a
/// process that dies. It binds only those who ask for it, so editors do not wait for it.
///
/// The lock is on the directory because a file's own lock would be lost when it is replaced. So do
/// not take a second one for the same directory while you hold the first.
#[derive(Debug)]
pub struct Lock(File);

impl Lock {
    /// Waits for the right to change the file at `path`, which need not exist. Its directory is
    /// created.
    pub fn for_file(path: impl AsRef<Path>) -> io::Result<Self> {
        let target = crate::follow_links(path.as_ref())?;
        let directory = target.parent().ok_or(ErrorKind::IsADirectory)?;
        fs::create_dir_all(directory)?;
        Self::for_directory(directory, &|| false)
    }

    /// Fails with `TimedOut` after 30 s, or with `Interrupted` once `is_cancelled` says so.
    pub fn for_directory(
        directory: impl AsRef<Path>,
        is_cancelled: &dyn Fn() -> bool,
    ) -> io::Result<Self> {
        let (file, started) = (lock_file(directory.as_ref())?, Instant::now());
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Self(file)),
                Err(TryLockError::Error(error)) => return Err(error),
                Err(_) if is_cancelled() => return Err(ErrorKind::Interrupted.into()),
                Err(_) if started.elapsed() > PATIENCE => {
                    let cause = "another packhost process has been writing there for 30 s";
                    return Err(io::Error::new(ErrorKind::TimedOut, cause));
                }
                // Ever more rarely, so that many who wait do not slow down the one who writes.
                Err(_) => std::thread::sleep((started.elapsed() / 16).clamp(PAUSES.0, PAUSES.1)),
            }
        }
    }
}

impl Drop for Lock {
    /// Closing is not enough: a child that is being started holds a copy of the descriptor.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

/// Locking the directory itself leaves no file in it.
#[cfg(unix)]
fn lock_file(directory: &Path) -> io::Result<File> {
    File::open(directory)
}

/// Windows locks no directory, so a file in the user's temporary directory stands for it.
#[cfg(not(unix))]
fn lock_file(directory: &Path) -> io::Result<File> {
    // FNV-1a, as every build of packhost must arrive at the same name.
    let path = fs::canonicalize(directory)?.into_os_string().into_encoded_bytes();
    let hash = path.iter().fold(0xcbf2_9ce4_8422_2325_u64, |hash, &byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    });
    let path = std::env::temp_dir().join(format!("packhost-{hash:016x}.lock"));
    File::options().write(true).create(true).truncate(false).open(path)
}
