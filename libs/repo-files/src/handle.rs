//! Opens what lies under a folder's handle without passing through any link.
//!
//! A path is checked and opened in one step, so a folder that is swapped for a link after some
//! earlier check leads nowhere.

use std::borrow::Cow;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;

use rustix::fs::{AtFlags, Dir, FileType, Mode, OFlags, openat, statat};

/// Opening a pipe must not wait for a writer.
const READ: OFlags = OFlags::RDONLY
    .union(OFlags::CLOEXEC)
    .union(OFlags::NOFOLLOW)
    .union(OFlags::NONBLOCK)
    .union(OFlags::NOCTTY);

#[derive(Debug)]
pub(crate) struct Handle(OwnedFd);

impl Handle {
    pub(crate) fn new(folder: &Path) -> io::Result<Self> {
        Ok(Self(rustix::fs::open(folder, READ | OFlags::DIRECTORY, Mode::empty())?))
    }

    pub(crate) fn open(&self, path: &str) -> io::Result<File> {
        Ok(self.open_with(path, READ)?.into())
    }

    pub(crate) fn open_folder(&self, folder: &str) -> io::Result<File> {
        let folder = if folder.is_empty() { "." } else { folder };
        Ok(self.open_with(folder, READ | OFlags::DIRECTORY)?.into())
    }

    /// Calls `each` with every entry's name, and whether it is a folder (`Some(true)`), a regular
    /// file (`Some(false)`) or anything else. Bytes that are not UTF-8 become U+FFFD.
    pub(crate) fn list(
        &self,
        folder: &str,
        mut each: impl FnMut(Cow<str>, Option<bool>),
    ) -> io::Result<()> {
        let mut entries = Dir::new(self.open_folder(folder)?)?;
        while let Some(entry) = entries.next().transpose()? {
            let name = entry.file_name();
            if matches!(name.to_bytes(), b"." | b"..") {
                continue;
            }
            let kind = match entry.file_type() {
                FileType::Unknown => statat(entries.fd()?, name, AtFlags::SYMLINK_NOFOLLOW)
                    .map_or(FileType::Unknown, |stat| FileType::from_raw_mode(stat.st_mode)),
                kind => kind,
            };
            each(name.to_string_lossy(), (kind.is_dir() || kind.is_file()).then(|| kind.is_dir()));
        }
        Ok(())
    }

    fn open_with(&self, path: &str, flags: OFlags) -> io::Result<OwnedFd> {
        #[cfg(target_os = "linux")]
        {
            use rustix::fs::{ResolveFlags, openat2};
            use rustix::io::Errno;
            let rules = ResolveFlags::BENEATH | ResolveFlags::NO_SYMLINKS;
            match openat2(&self.0, path, flags, Mode::empty(), rules) {
                // Kernels before 5.6 lack the call, and some containers forbid it.
                Err(Errno::NOSYS | Errno::PERM) => {}
                outcome => return Ok(outcome?),
            }
        }
        let mut opened: Option<OwnedFd> = None;
        let mut names = path.split('/').peekable();
        while let Some(name) = names.next() {
            if name == ".." {
                return Err(io::ErrorKind::InvalidInput.into());
            }
            let flags = if names.peek().is_some() { READ | OFlags::DIRECTORY } else { flags };
            let parent = opened.as_ref().unwrap_or(&self.0).as_fd();
            opened = Some(openat(parent, name, flags, Mode::empty())?);
        }
        opened.ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}
