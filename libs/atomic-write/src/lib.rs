//! Replaces a file whole or not at all.
//!
//! The new bytes go to a uniquely named file beside the target, are synced, and take the target's
//! place in one rename. A reader, or a crash, meets the old file or the new one and never a mix.
//! Missing parent directories are created.
//!
//! A rename needs only the right to write to the directory, and makes a new file. So that it acts
//! as a write in place would, a read-only file is refused, and the owner and mode are kept.
//!
//! To change a file without losing another process's change, hold a [`Lock`] from reading it to
//! replacing it. To write in a project that may be hostile, use [`Confined`].

#[cfg_attr(not(unix), path = "confined_by_path.rs")]
mod confined;
mod lock;

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::{PathPersistError, TempPath};

pub use confined::{Confined, Pending};
pub use lock::Lock;

/// How the name of a file that is still being written starts. Only a killed process leaves one.
pub const STAGING_PREFIX: &str = ".packhost-staged-";

/// As many links as Linux follows in one path.
const MAX_LINKS: usize = 40;

/// The pauses between tries at a file that another program holds open. They add up to 2.5 s.
const RETRY_PAUSES_MS: [u64; 9] = [5, 10, 20, 40, 80, 160, 320, 640, 1280];

/// Writes `path`, keeping the owner and mode of an existing file. A symbolic link stays a link:
/// the file that it names is the one replaced.
pub fn replace(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> io::Result<()> {
    stage(path, bytes)?.replace()
}

/// Like [`replace`], but on Unix only the owner can read the file, from its first byte on.
pub fn replace_private(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> io::Result<()> {
    stage_private(path, bytes)?.replace()
}

/// Does the slow, fallible part of [`replace`] and leaves the target as it is, so that a caller
/// can prepare several files, or take a last look at the target, before anything changes.
pub fn stage(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> io::Result<Staged> {
    Staged::new(path.as_ref(), bytes.as_ref(), false)
}

/// Like [`stage`], with the mode of [`replace_private`].
pub fn stage_private(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> io::Result<Staged> {
    Staged::new(path.as_ref(), bytes.as_ref(), true)
}

/// Removes what killed writers had staged in a directory. Call it only under the [`Lock`] that
/// all who write there take, or it removes their work too.
pub fn remove_leftovers(directory: impl AsRef<Path>) {
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(STAGING_PREFIX.as_bytes()) {
            // One that cannot be removed harms nothing.
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// New content that is on disk but not yet in place. Dropping it discards the content.
#[derive(Debug)]
pub struct Staged {
    /// Closed, so that thousands can wait at once.
    file: TempPath,
    target: PathBuf,
}

impl Staged {
    fn new(path: &Path, bytes: &[u8], is_private: bool) -> io::Result<Self> {
        let target = follow_links(path)?;
        let old = match fs::metadata(&target) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            old => Some(old?),
        };
        if let Some(old) = &old {
            check_replaceable(old, || File::options().write(true).open(&target))?;
        }
        let directory = target.parent().ok_or(ErrorKind::IsADirectory)?;
        fs::create_dir_all(directory)?;
        let mut builder = tempfile::Builder::new();
        builder.prefix(STAGING_PREFIX);
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(first_mode(
            old.as_ref(),
            is_private,
        )));
        let mut file = builder.tempfile_in(directory)?;
        fill(file.as_file_mut(), bytes, old, is_private)?;
        Ok(Self { file: file.into_temp_path(), target })
    }

    /// Puts the content in place, over any file that is there.
    pub fn replace(self) -> io::Result<()> {
        self.place(|file, target| file.persist(target))
    }

    /// Puts the content in place, or fails with `AlreadyExists` if a file is there.
    pub fn create(self) -> io::Result<()> {
        self.place(|file, target| file.persist_noclobber(target))
    }

    fn place(self, rename: fn(TempPath, &Path) -> Result<(), PathPersistError>) -> io::Result<()> {
        let Self { mut file, target } = self;
        for pause in RETRY_PAUSES_MS {
            match rename(file, &target) {
                Err(failure) if is_held_open(&failure.error) => file = failure.path,
                outcome => return Ok(outcome?),
            }
            std::thread::sleep(Duration::from_millis(pause));
        }
        Ok(rename(file, &target)?)
    }
}

/// Windows renames no file, and over none, that a virus scanner or an indexer has open. It then
/// gives ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION or ERROR_LOCK_VIOLATION.
fn is_held_open(error: &io::Error) -> bool {
    cfg!(windows) && matches!(error.raw_os_error(), Some(5 | 32 | 33))
}

/// Refuses to replace a file that this user may not write to.
fn check_replaceable(
    old: &Metadata,
    open_to_write: impl FnOnce() -> io::Result<File>,
) -> io::Result<()> {
    if !old.is_file() {
        return Err(io::Error::new(ErrorKind::InvalidInput, "it is not a regular file"));
    }
    // The mode speaks for root, who can open anything. Opening speaks for owners and ACLs.
    let is_denied = |error: io::Error| error.kind() == ErrorKind::PermissionDenied;
    match old.permissions().readonly() || open_to_write().is_err_and(is_denied) {
        true => Err(io::Error::new(ErrorKind::PermissionDenied, "the file is read-only")),
        false => Ok(()),
    }
}

/// The mode of a staged file, less the umask. The `old` file may be private, so its successor is
/// too until it gets the old mode.
#[cfg(unix)]
fn first_mode(old: Option<&Metadata>, is_private: bool) -> u32 {
    if is_private || old.is_some() { 0o600 } else { 0o666 }
}

/// Makes a staged file ready to take the place of the `old` one.
fn fill(file: &mut File, bytes: &[u8], old: Option<Metadata>, is_private: bool) -> io::Result<()> {
    file.write_all(bytes)?;
    if let Some(old) = old {
        // The owner comes first, as changing it clears the set-user-ID bit.
        #[cfg(unix)]
        keep_owner(file, &old)?;
        if !is_private {
            file.set_permissions(old.permissions())?;
        }
    }
    file.sync_all()
}

#[cfg(unix)]
fn keep_owner(file: &File, old: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};

    let new = file.metadata()?;
    let owner = (new.uid() != old.uid()).then_some(old.uid());
    let group = (new.gid() != old.gid()).then_some(old.gid());
    if owner.or(group).is_none() || fchown(file, owner, group).is_ok() {
        return Ok(());
    }
    // A user may own a file of a group that they are not in. Nobody gains or loses by another
    // group if the group has just the rights that everyone has.
    if owner.is_none() && (old.mode() >> 3) & 0o7 == old.mode() & 0o7 {
        return Ok(());
    }
    let cause = "the file belongs to another user or group, and replacing it would change that";
    Err(io::Error::new(ErrorKind::PermissionDenied, cause))
}

/// The file that `path` names in the end. Unlike `canonicalize`, it need not exist.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else {
            return Ok(path);
        };
        path.pop();
        path.push(target);
    }
    Err(io::Error::other("too many levels of symbolic links"))
}
