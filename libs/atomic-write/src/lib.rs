//! Replaces a file whole or not at all.
//!
//! The new bytes go to a uniquely named file beside the target, are synced, and take the target's
//! place in one rename. A reader, or a crash, meets the old file or the new one and never a mix.
//! Missing parent directories are created.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

/// How the name of a file that is still being written starts. Only a killed process leaves one.
pub const STAGING_PREFIX: &str = ".packhost-staged-";

/// As many links as Linux follows in one path.
const MAX_LINKS: usize = 40;

/// Writes `path`, keeping the mode of an existing file. A symbolic link stays a link: the file
/// that it names is the one replaced.
pub fn replace(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> io::Result<()> {
    stage(path, bytes)?.replace()
}

/// Like [`replace`], but on Unix only the owner can read the file, from its first byte on.
pub fn replace_private(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> io::Result<()> {
    let target = follow_links(path.as_ref())?;
    Staged::new(target, bytes.as_ref(), 0o600, None)?.replace()
}

/// Does the slow, fallible part of [`replace`] and leaves the target as it is, so that a caller
/// can prepare several files, or take a last look at the target, before anything changes.
pub fn stage(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> io::Result<Staged> {
    let target = follow_links(path.as_ref())?;
    match fs::metadata(&target) {
        Ok(old) => Staged::new(target, bytes.as_ref(), 0o600, Some(old.permissions())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            Staged::new(target, bytes.as_ref(), 0o666, None)
        }
        Err(error) => Err(error),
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
    /// Creates the file with `mode` less the umask, then gives it the `kept` permissions exactly.
    fn new(
        target: PathBuf,
        bytes: &[u8],
        #[cfg_attr(not(unix), allow(unused_variables))] mode: u32,
        kept: Option<Permissions>,
    ) -> io::Result<Self> {
        let directory = target.parent().ok_or(io::ErrorKind::IsADirectory)?;
        fs::create_dir_all(directory)?;
        let mut builder = tempfile::Builder::new();
        builder.prefix(STAGING_PREFIX);
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
        let mut file = builder.tempfile_in(directory)?;
        file.write_all(bytes)?;
        if let Some(permissions) = kept {
            file.as_file().set_permissions(permissions)?;
        }
        file.as_file().sync_all()?;
        let file = file.into_temp_path();
        Ok(Self { file, target })
    }

    /// Puts the content in place, over any file that is there.
    pub fn replace(self) -> io::Result<()> {
        self.file.persist(&self.target)?;
        Ok(())
    }

    /// Puts the content in place, or fails with `AlreadyExists` if a file is there.
    pub fn create(self) -> io::Result<()> {
        self.file.persist_noclobber(&self.target)?;
        Ok(())
    }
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
