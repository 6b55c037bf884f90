//! Knows what is mounted under a root, since inotify tells of neither a new mount nor of a write
//! to a file that is mounted from elsewhere.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;
use std::sync::Arc;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

pub(super) struct Mounts {
    /// The kernel marks this file whenever anything is mounted or unmounted.
    table: File,
    /// Each mount point, from the root, with its line of the table.
    points: BTreeMap<Arc<str>, String>,
}

impl Mounts {
    pub(super) fn new(root: &Path) -> Option<Self> {
        let table = File::open("/proc/self/mountinfo").ok()?;
        let mut mounts = Self { table, points: BTreeMap::new() };
        mounts.points = mounts.read(root)?;
        Some(mounts)
    }

    pub(super) fn points(&self) -> impl Iterator<Item = &Arc<str>> {
        self.points.keys()
    }

    /// Says whether the mounts under the root have changed since the last call.
    pub(super) fn take_changed(&mut self, root: &Path) -> bool {
        let mut table = [PollFd::new(&self.table, PollFlags::PRI)];
        if poll(&mut table, Some(&Timespec::default())) == Ok(0) {
            return false;
        }
        let Some(points) = self.read(root) else { return true };
        std::mem::replace(&mut self.points, points) != self.points
    }

    fn read(&mut self, root: &Path) -> Option<BTreeMap<Arc<str>, String>> {
        let mut table = Vec::with_capacity(16 << 10);
        self.table.rewind().and_then(|()| self.table.read_to_end(&mut table)).ok()?;
        let point = |line: &str| {
            let escapes = [("\\040", " "), ("\\011", "\t"), ("\\012", "\n"), ("\\134", "\\")];
            let unescape = |path: String, (escape, byte)| path.replace(escape, byte);
            let path = escapes.into_iter().fold(line.split(' ').nth(4)?.to_owned(), unescape);
            Some((Path::new(&path).strip_prefix(root).ok()?.to_str()?.into(), line.into()))
        };
        Some(String::from_utf8_lossy(&table).lines().filter_map(point).collect())
    }
}
