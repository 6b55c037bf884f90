//! Writes under one directory, and never through a link.
//!
//! Each step starts at that directory's handle. So a subdirectory that is swapped for a link after
//! the caller has checked a path leads nowhere.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::fd::OwnedFd;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use rustix::fs::{AtFlags, Mode, OFlags, linkat, mkdirat, openat, renameat, statat, unlinkat};
use rustix::io::Errno;

use crate::{STAGING_PREFIX, check_replaceable, fill, first_mode};

/// Opening a pipe must not wait for its other end.
const PLAIN: OFlags = OFlags::CLOEXEC.union(OFlags::NOFOLLOW).union(OFlags::NONBLOCK);

/// A directory to write in. Paths are relative to it, with `/`.
#[derive(Debug)]
pub struct Confined(OwnedFd);

/// Like [`Staged`](crate::Staged). It holds no descriptor, so that thousands can wait at once.
#[derive(Debug)]
pub struct Pending<'a> {
    root: &'a Confined,
    path: &'a str,
    /// The name of the staged file, beside the target.
    staged: String,
}

impl Confined {
    pub fn open(directory: &Path) -> io::Result<Self> {
        Ok(Self(File::open(directory)?.into()))
    }

    /// Like [`stage`](crate::stage), or with `is_private` like [`stage_private`](crate::stage_private).
    pub fn stage<'a>(
        &'a self,
        path: &'a str,
        bytes: &[u8],
        is_private: bool,
    ) -> io::Result<Pending<'a>> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let (directory, name) = self.parent(path, true)?;
        let open =
            |name: &str, flags, mode| openat(&directory, name, flags | PLAIN, mode).map(File::from);
        let old = match open(name, OFlags::RDONLY, Mode::empty()) {
            Err(Errno::NOENT) => None,
            old => Some(old?.metadata()?),
        };
        if let Some(old) = &old {
            check_replaceable(old, || Ok(open(name, OFlags::WRONLY, Mode::empty())?))?;
        }
        let mode = Mode::from_raw_mode(first_mode(old.as_ref(), is_private) as _);
        loop {
            let number = COUNT.fetch_add(1, Ordering::Relaxed);
            let staged = format!("{STAGING_PREFIX}{}-{number}", std::process::id());
            let mut file = match open(&staged, OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL, mode)
            {
                Err(Errno::EXIST) => continue,
                file => file?,
            };
            let pending = Pending { root: self, path, staged };
            return fill(&mut file, bytes, old, is_private).map(|()| pending);
        }
    }

    pub fn remove(&self, path: &str) -> io::Result<()> {
        let (directory, name) = self.parent(path, false)?;
        Ok(unlinkat(directory, name, AtFlags::empty())?)
    }

    /// Opens the directory that holds `path`, and gives the file's name.
    fn parent<'p>(&self, path: &'p str, creates: bool) -> io::Result<(OwnedFd, &'p str)> {
        if path.split('/').any(|name| matches!(name, "" | "..")) {
            return Err(ErrorKind::InvalidInput.into());
        }
        let (way, name) = path.rsplit_once('/').unwrap_or(("", path));
        let mut directory = self.0.try_clone()?;
        for step in way.split_terminator('/') {
            let open = || openat(&directory, step, OFlags::DIRECTORY | PLAIN, Mode::empty());
            directory = match open() {
                Err(Errno::NOENT) if creates => {
                    match mkdirat(&directory, step, Mode::from_raw_mode(0o777)) {
                        Ok(()) | Err(Errno::EXIST) => open()?,
                        Err(error) => return Err(error.into()),
                    }
                }
                opened => opened?,
            };
        }
        Ok((directory, name))
    }
}

impl Pending<'_> {
    /// Puts the content in place, over any file that is there.
    pub fn replace(mut self) -> io::Result<()> {
        let (directory, name) = self.root.parent(self.path, false)?;
        renameat(&directory, &self.staged, &directory, name)?;
        self.staged.clear();
        Ok(())
    }

    /// Puts the content in place, or fails with `AlreadyExists` if a file is there.
    pub fn create(self) -> io::Result<()> {
        let (directory, name) = self.root.parent(self.path, false)?;
        match linkat(&directory, &self.staged, &directory, name, AtFlags::empty()) {
            Ok(()) => Ok(()),
            Err(_) if statat(&directory, name, AtFlags::SYMLINK_NOFOLLOW).is_ok() => {
                Err(ErrorKind::AlreadyExists.into())
            }
            // The file system has no hard links.
            Err(_) => self.replace(),
        }
    }
}

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        if !self.staged.is_empty()
            && let Ok((directory, _)) = self.root.parent(self.path, false)
        {
            let _ = unlinkat(directory, &self.staged, AtFlags::empty());
        }
    }
}
