//! The watcher for Windows and macOS, on `notify`.
//!
//! These systems deliver events late and on another thread. So before it answers, the watcher
//! makes a file of its own, a cookie, and waits for that file's event, by when the earlier ones
//! have come. Cookies go into a temporary folder, since reading a project must not write to it.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{fs, mem};

use notify::event::{EventKind, ModifyKind};
use notify::{Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use parking_lot::{Condvar, Mutex};
use rustc_hash::{FxHashMap, FxHashSet};
use tempfile::TempDir;

use crate::paths::{ancestors, split};

/// If a cookie takes longer, the whole tree is looked at instead.
const PATIENCE: Duration = Duration::from_secs(1);
/// Past this many changed paths, as during a build, the whole tree is looked at instead.
const MAX_PATHS: usize = 10_000;

/// One watch covers the whole root, so a folder has none of its own.
pub type WatchId = ();

pub struct Watcher {
    /// Comes first, so that it stops before the cookies' folder is removed.
    events: RecommendedWatcher,
    inbox: Arc<(Mutex<Inbox>, Condvar)>,
    root: PathBuf,
    identity: same_file::Handle,
    /// The folders whose entries matter, each with the number of times that it is watched.
    folders: Mutex<FxHashMap<Arc<str>, usize>>,
    cookies: TempDir,
    last_cookie: u64,
}

/// What has been reported since the last look.
#[derive(Default)]
struct Inbox {
    /// Each path, and whether it was made, removed or renamed rather than just written to.
    paths: FxHashMap<PathBuf, bool>,
    has_lost_events: bool,
    /// On Windows, `notify` ends a watch after an error, so the silence that follows means nothing.
    has_failed: bool,
    last_cookie: u64,
}

impl Inbox {
    fn add(&mut self, event: notify::Result<Event>, cookies: &Path) {
        self.has_failed |= event.is_err();
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
            self.has_lost_events = true;
            return;
        };
        let is_move = match event.kind {
            EventKind::Modify(kind) => matches!(kind, ModifyKind::Name(_)),
            _ => true,
        };
        for path in event.paths {
            let name = path.strip_prefix(cookies).ok().and_then(Path::to_str);
            if let Some(number) = name.and_then(|name| name.parse().ok()) {
                self.last_cookie = self.last_cookie.max(number);
            } else if self.paths.len() < MAX_PATHS {
                *self.paths.entry(path).or_default() |= is_move;
            } else {
                self.has_lost_events = true;
            }
        }
    }
}

/// macOS keeps events in order only within a volume. This also rules out network volumes.
#[cfg(unix)]
fn is_in_step(root: &Path, cookies: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let volume = |path: &Path| path.metadata().ok().map(|metadata| metadata.dev());
    volume(root) == volume(cookies)
}

/// Windows queues a local disk's event before the write returns. A mapped drive's canonical path
/// names its server.
#[cfg(windows)]
fn is_in_step(root: &Path, _cookies: &Path) -> bool {
    use std::path::{Component, Prefix};
    matches!(root.components().next(), Some(Component::Prefix(prefix))
        if matches!(prefix.kind(), Prefix::Disk(_) | Prefix::VerbatimDisk(_)))
}

impl Watcher {
    /// Returns `None` where events cannot be had or trusted.
    pub fn new(root: &Path) -> Option<Self> {
        let parent = dunce::canonicalize(std::env::temp_dir()).ok()?;
        if parent.starts_with(root) || !is_in_step(root, &parent) {
            return None;
        }
        let cookies = TempDir::with_prefix_in("packhost-watch-", parent).ok()?;
        let inbox = Arc::new((Mutex::new(Inbox::default()), Condvar::new()));
        let (shared, folder) = (inbox.clone(), cookies.path().to_owned());
        let receive = move |event| {
            shared.0.lock().add(event, &folder);
            shared.1.notify_one();
        };
        let config = notify::Config::default()
            .with_follow_symlinks(false)
            .with_event_kinds(EventKindMask::CORE);
        let mut watcher = Self {
            events: RecommendedWatcher::new(receive, config).ok()?,
            inbox,
            root: root.to_owned(),
            identity: same_file::Handle::from_path(root).ok()?,
            folders: Mutex::default(),
            cookies,
            last_cookie: 0,
        };
        watcher.sees_subfolders()?.then_some(())?;
        watcher.events.watch(root, RecursiveMode::Recursive).ok()?;
        Some(watcher)
    }

    /// Starts to watch the cookies, and tries whether that covers subfolders. Under Wine it does not.
    fn sees_subfolders(&mut self) -> Option<bool> {
        let probe = self.cookies.path().join("subfolder").join("probe");
        fs::create_dir(probe.parent()?).ok()?;
        self.events.watch(self.cookies.path(), RecursiveMode::Recursive).ok()?;
        fs::write(&probe, "").ok()?;
        Some(self.await_cookie() && self.inbox.0.lock().paths.contains_key(&probe))
    }

    /// Asks to be told of changes to a folder's own entries.
    pub fn watch(&self, folder: &Arc<str>) -> Option<WatchId> {
        *self.folders.lock().entry(folder.clone()).or_default() += 1;
        Some(())
    }

    /// Undoes one call of [`Self::watch`].
    pub fn release(&self, (): WatchId, folder: &str) {
        let mut folders = self.folders.lock();
        match folders.get_mut(folder) {
            Some(count @ 2..) => *count -= 1,
            _ => drop(folders.remove(folder)),
        }
    }

    /// Single files cannot be watched for new hard links here.
    pub fn file_budget(&self) -> usize {
        0
    }

    pub fn watch_links(&mut self, _file: &Arc<str>) {}

    pub fn blind_spots(&self) -> impl Iterator<Item = &Arc<str>> {
        std::iter::empty()
    }

    /// Says whether the watch is of no more use: it failed, or another folder took the root's place.
    pub fn is_exhausted(&self) -> bool {
        let has_failed = self.inbox.0.lock().has_failed;
        has_failed || !same_file::Handle::from_path(&self.root).is_ok_and(|now| now == self.identity)
    }

    /// Returns the paths at or under which something has changed since the last call.
    pub fn take_changed(&mut self) -> FxHashSet<Arc<str>> {
        // Windows holds events back while an earlier batch is handled, so the first cookie can
        // overtake them. By the time that it has come they are on their way, ahead of the second.
        let is_complete = !self.is_exhausted() && self.await_cookie() && self.await_cookie();
        let (paths, has_lost_events) = {
            let mut inbox = self.inbox.0.lock();
            (mem::take(&mut inbox.paths), mem::take(&mut inbox.has_lost_events))
        };
        if !is_complete || has_lost_events {
            return FxHashSet::from_iter(["".into()]);
        }
        paths.iter().filter_map(|(path, is_move)| self.affected(path, *is_move)).collect()
    }

    fn await_cookie(&mut self) -> bool {
        self.last_cookie += 1;
        let cookie = self.cookies.path().join(self.last_cookie.to_string());
        let is_due = |inbox: &mut Inbox| inbox.last_cookie < self.last_cookie;
        let (inbox, arrival) = &*self.inbox;
        let has_come = fs::write(&cookie, "").is_ok()
            && !arrival.wait_while_for(&mut inbox.lock(), is_due, PATIENCE).timed_out();
        // What is left goes with the folder.
        let _ = fs::remove_file(cookie);
        has_come
    }

    /// Returns the path in the tree that an event bears on, if any.
    fn affected(&self, reported: &Path, is_move: bool) -> Option<Arc<str>> {
        let path =
            reported.strip_prefix(&self.root).ok()?.to_string_lossy().replace(MAIN_SEPARATOR, "/");
        let folders = self.folders.lock();
        // The path itself, or else the ignored or new folder that it lies in.
        let entry = ancestors(&path).take_while(|folder| !folders.contains_key(*folder)).last();
        let entry = entry.unwrap_or(&path);
        let full = self.root.join(entry);
        // An event may spell a name in another case, or by its short form. Listing the folder
        // finds the true name.
        if !dunce::canonicalize(&full).is_ok_and(|real| real == full) && !full.is_symlink() {
            return Some(split(entry).0.into());
        }
        // A folder counts as written to whenever its entries change, which have their own events.
        (entry == path && (is_move || !full.is_dir())).then(|| entry.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// No test can make the system fail a watch, so this one hands in the error itself.
    #[test]
    fn a_watch_that_has_failed_is_never_trusted_again() {
        let root = tempfile::tempdir().unwrap();
        let mut watcher = Watcher::new(&dunce::canonicalize(root.path()).unwrap()).unwrap();
        watcher.inbox.0.lock().add(Err(notify::Error::generic("failed")), watcher.cookies.path());
        for _ in 0..2 {
            assert!(watcher.take_changed().contains("") && watcher.is_exhausted());
        }
    }
}
