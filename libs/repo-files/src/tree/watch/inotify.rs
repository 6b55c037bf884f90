//! Learns from inotify which paths have changed.
//!
//! The kernel queues an event before the call that caused it returns. Emptying the queue on the
//! querying thread therefore sees every earlier edit, with no thread of our own and no waiting.

use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;

use super::mounts::Mounts;
use crate::paths::join;

/// File systems that others can change behind this kernel's back, by their `statfs` magic: NFS,
/// SMB, CIFS, SMB2, FUSE (with virtiofs), 9p, Ceph, AFS and VirtualBox shares.
const SHARED: [u32; 9] = [
    0x6969,
    0x517b,
    0xff53_4d42,
    0xfe53_4d42,
    0x6573_5546,
    0x0102_1997,
    0x00c3_6400,
    0x5346_414f,
    0x786f_4256,
];

/// One folder's watch.
pub type WatchId = i32;

pub struct Watcher {
    queue: OwnedFd,
    root: PathBuf,
    identity: (u64, u64),
    /// A folder that is moved during a walk is met under two paths, with one watch.
    folders: Mutex<FxHashMap<WatchId, Vec<Arc<str>>>>,
    /// The files that are watched for new hard links.
    files: FxHashMap<WatchId, Arc<str>>,
    exhausted: AtomicBool,
    mounts: Mounts,
}

fn identity(root: &Path) -> Option<(u64, u64)> {
    use std::os::unix::fs::MetadataExt;
    root.metadata().ok().map(|metadata| (metadata.dev(), metadata.ino()))
}

fn is_shared(path: &Path) -> bool {
    rustix::fs::statfs(path).is_ok_and(|system| SHARED.contains(&(system.f_type as u32)))
}

impl Watcher {
    /// Returns `None` where events cannot be had or trusted.
    pub fn new(root: &Path) -> Option<Self> {
        if is_shared(root) {
            return None;
        }
        Some(Self {
            queue: inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?,
            root: root.to_owned(),
            identity: identity(root)?,
            folders: Mutex::default(),
            files: FxHashMap::default(),
            exhausted: AtomicBool::new(false),
            mounts: Mounts::new(root)?,
        })
    }

    /// Watches a folder's own entries. Call it before listing them, so that no edit falls between.
    pub fn watch(&self, folder: &Arc<str>) -> Option<WatchId> {
        let events = WatchFlags::CREATE
            | WatchFlags::DELETE
            | WatchFlags::MODIFY
            | WatchFlags::ATTRIB
            | WatchFlags::MOVE
            | WatchFlags::ONLYDIR
            | WatchFlags::DONT_FOLLOW
            | WatchFlags::EXCL_UNLINK;
        match inotify::add_watch(&self.queue, self.root.join(&**folder), events) {
            Ok(id) => {
                self.folders.lock().entry(id).or_default().push(folder.clone());
                Some(id)
            }
            // The folder cannot be listed either, and its parent reports when that changes.
            Err(Errno::NOENT | Errno::NOTDIR | Errno::ACCESS | Errno::NAMETOOLONG) => None,
            Err(_) => {
                self.exhausted.store(true, Ordering::Relaxed);
                None
            }
        }
    }

    /// Returns how many files may each have a watch. The user's editor draws on the same supply.
    pub fn file_budget(&self) -> usize {
        static BUDGET: LazyLock<usize> = LazyLock::new(|| {
            let supply = std::fs::read_to_string("/proc/sys/fs/inotify/max_user_watches");
            let supply = supply.ok().and_then(|number| number.trim().parse().ok());
            (supply.unwrap_or(8192) / 32).min(5_000)
        });
        *BUDGET
    }

    /// Watches a file until its next change. Only its own watch tells that it has got another name.
    pub fn watch_links(&mut self, file: &Arc<str>) {
        let events = WatchFlags::ATTRIB | WatchFlags::MOVE_SELF | WatchFlags::ONESHOT;
        // A folder may have taken its place, whose watch must stay as it is.
        let events = events | WatchFlags::DONT_FOLLOW | WatchFlags::MASK_CREATE;
        if self.files.len() < self.file_budget()
            && let Ok(id) = inotify::add_watch(&self.queue, self.root.join(&**file), events)
        {
            self.files.insert(id, file.clone());
        }
    }

    /// Undoes one call of [`Self::watch`].
    pub fn release(&self, id: WatchId, folder: &str) {
        let mut folders = self.folders.lock();
        let Some(paths) = folders.get_mut(&id) else { return };
        if let Some(position) = paths.iter().position(|path| **path == *folder) {
            paths.swap_remove(position);
        }
        if paths.is_empty() {
            folders.remove(&id);
            // This fails if the folder is gone, as the kernel has then dropped the watch itself.
            let _ = inotify::remove_watch(&self.queue, id);
        }
    }

    /// Says whether some folder went unwatched because the user's watches are used up.
    pub fn is_exhausted(&self) -> bool {
        self.exhausted.load(Ordering::Relaxed)
    }

    /// Returns the mount points at or under which a change may bring no event: single files, and
    /// folders on a shared file system.
    pub fn blind_spots(&self) -> impl Iterator<Item = &Arc<str>> {
        self.mounts.points().filter(|point| !point.is_empty()).filter(|point| {
            let path = self.root.join(&***point);
            is_shared(&path) || path.is_file()
        })
    }

    /// Returns the paths at or under which something has changed since the last call.
    pub fn take_changed(&mut self) -> FxHashSet<Arc<str>> {
        let mut changed = FxHashSet::default();
        // No event tells that a folder above the root was moved and another put in its place.
        if let Some(now) = identity(&self.root).filter(|now| *now != self.identity) {
            self.identity = now;
            changed.insert("".into());
        }
        if self.mounts.take_changed(&self.root) {
            changed.insert("".into());
        }
        let mut buffer = [MaybeUninit::uninit(); 16 * 1024];
        let mut events = inotify::Reader::new(&self.queue, &mut buffer);
        loop {
            match events.next() {
                Ok(event) if event.events().contains(ReadFlags::QUEUE_OVERFLOW) => {
                    changed.insert("".into());
                }
                Ok(event) => {
                    changed.extend(self.files.remove(&event.wd()));
                    for folder in self.folders.get_mut().get(&event.wd()).into_iter().flatten() {
                        // A name that is not UTF-8 is found again only by listing its folder.
                        let name = event.file_name().and_then(|name| name.to_str().ok());
                        changed.insert(name.map_or(folder.clone(), |name| join(folder, name)));
                    }
                }
                Err(Errno::INTR) => {}
                Err(Errno::AGAIN) => return changed,
                Err(_) => return ["".into()].into_iter().collect(),
            }
        }
    }
}
