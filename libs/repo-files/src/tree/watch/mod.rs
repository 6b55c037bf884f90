//! Learns from the system which paths have changed.

cfg_select! {
    all(target_os = "linux", not(feature = "portable-watcher")) => {
        mod inotify;
        mod mounts;
        pub(super) use inotify::{WatchId, Watcher};
    }
    _ => {
        mod portable;
        pub(super) use portable::{WatchId, Watcher};
    }
}
