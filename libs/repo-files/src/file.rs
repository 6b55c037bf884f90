//! Reads files, and tells from their metadata whether they have changed since.

use std::fs::{self, Metadata};
use std::hash::BuildHasher;
use std::io::{self, Read};
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rustc_hash::FxBuildHasher;

/// File times are this coarse on FAT, and finer everywhere else.
const CLOCK_TICK: Duration = Duration::from_secs(2);

/// A digest of a file's identity, size and times.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Stamp(NonZeroU64);

impl Stamp {
    /// Returns `None` for a file so young that a further write could leave its times as they are.
    fn of(metadata: &Metadata, now: SystemTime) -> Option<Self> {
        let modified = metadata.modified().ok()?;
        #[cfg(unix)]
        let (touched, inode) = {
            use std::os::unix::fs::MetadataExt;
            let seconds = u64::try_from(metadata.ctime()).ok()?;
            let nanoseconds = u32::try_from(metadata.ctime_nsec()).ok()?;
            let touched =
                SystemTime::UNIX_EPOCH.checked_add(Duration::new(seconds, nanoseconds))?;
            (touched, metadata.ino())
        };
        #[cfg(not(unix))]
        let (touched, inode) = (modified, 0);
        if now.duration_since(touched).ok()? < CLOCK_TICK {
            return None;
        }
        NonZeroU64::new(FxBuildHasher.hash_one((modified, touched, inode, metadata.len())))
            .map(Self)
    }
}

/// Reads files under one root.
pub struct Opener {
    root: PathBuf,
    /// Opening relative to this spares the kernel the root's own path, once for each file.
    #[cfg(unix)]
    handle: fs::File,
    started: SystemTime,
}

impl Opener {
    /// Opens the root.
    pub fn new(root: &Path) -> io::Result<Self> {
        Ok(Self {
            root: root.to_owned(),
            #[cfg(unix)]
            handle: fs::File::open(root)?,
            started: SystemTime::now(),
        })
    }

    /// Returns the root.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Reads a regular file into `buffer`, which is worth using again. A link is refused, and a
    /// file of more than `limit` bytes is [`io::ErrorKind::FileTooLarge`].
    pub fn read<'b>(
        &self,
        path: &str,
        limit: u64,
        buffer: &'b mut Vec<u8>,
    ) -> io::Result<&'b [u8]> {
        let file = self.open(path)?;
        fill(&file, &file.metadata()?, limit, buffer)
    }

    pub(crate) fn stamp(&self, path: &str) -> Option<Stamp> {
        Stamp::of(&fs::symlink_metadata(self.root.join(path)).ok()?, self.started)
    }

    /// The file may have become a link or a pipe since it was listed.
    #[cfg(unix)]
    fn open(&self, path: &str) -> io::Result<fs::File> {
        use rustix::fs::{Mode, OFlags, openat};
        let flags = OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NOFOLLOW | OFlags::NONBLOCK;
        Ok(openat(&self.handle, path, flags, Mode::empty())?.into())
    }

    #[cfg(not(unix))]
    fn open(&self, path: &str) -> io::Result<fs::File> {
        fs::File::open(self.root.join(path))
    }
}

/// Trusts the size in `metadata`, which saves the call that would find the end of the file. A file
/// that grows meanwhile has changed, and is read again by the next refresh.
fn fill<'b>(
    mut file: &fs::File,
    metadata: &Metadata,
    limit: u64,
    buffer: &'b mut Vec<u8>,
) -> io::Result<&'b [u8]> {
    if !metadata.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    let size = usize::try_from(metadata.len())
        .ok()
        .filter(|_| metadata.len() <= limit)
        .ok_or(io::ErrorKind::FileTooLarge)?;
    if buffer.len() < size {
        buffer.resize(size, 0);
    }
    file.read_exact(&mut buffer[..size])?;
    Ok(&buffer[..size])
}

/// A new or changed file. It is opened only if its bytes are asked for.
pub struct File<'a> {
    path: &'a str,
    opener: &'a Opener,
    buffer: &'a mut Vec<u8>,
    opened: Option<Metadata>,
    /// Reading failed for a reason that can pass with no event, such as too many open files.
    pub(crate) needs_retry: bool,
}

impl<'a> File<'a> {
    pub(crate) fn new(path: &'a str, opener: &'a Opener, buffer: &'a mut Vec<u8>) -> Self {
        Self { path, opener, buffer, opened: None, needs_retry: false }
    }

    /// Returns the path from the root.
    pub fn path(&self) -> &'a str {
        self.path
    }

    /// Returns the size in bytes.
    pub fn size(&mut self) -> io::Result<u64> {
        let metadata = fs::symlink_metadata(self.opener.root.join(self.path))?;
        Ok(self.opened.insert(metadata).len())
    }

    /// Reads the file. One of more than `limit` bytes is [`io::ErrorKind::FileTooLarge`].
    pub fn bytes(&mut self, limit: u64) -> io::Result<&[u8]> {
        let read = self
            .opener
            .open(self.path)
            .and_then(|file| fill(&file, self.opened.insert(file.metadata()?), limit, self.buffer));
        let is_lasting = |error: &io::Error| {
            matches!(error.kind(), io::ErrorKind::FileTooLarge | io::ErrorKind::PermissionDenied)
        };
        self.needs_retry = read.as_ref().is_err_and(|error| !is_lasting(error));
        read
    }

    pub(crate) fn stamp(&self) -> Option<Stamp> {
        match &self.opened {
            Some(metadata) => Stamp::of(metadata, self.opener.started),
            None => self.opener.stamp(self.path),
        }
    }
}
