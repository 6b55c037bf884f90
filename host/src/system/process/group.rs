//! Keeps a pack's process, and the programs that it starts, from outliving the host. On Windows
//! the host's job object does that.

/// Kills this process and its children, if it leads a group as a pack's process does.
pub fn kill_own_group() {
    #[cfg(unix)]
    drop(process_tree::ProcessTree::new(std::process::id()));
}

/// The end of its input tells a child that the host is gone, but not while a pack holds its
/// reading thread. Polling works on every Unix, unlike Linux's parent-death signal, and can take
/// the grandchildren along.
pub fn die_with_parent() {
    #[cfg(unix)]
    {
        use std::os::unix::process::parent_id;

        let parent = parent_id();
        std::thread::spawn(move || {
            while parent_id() == parent {
                std::thread::sleep(std::time::Duration::from_millis(250));
            }
            kill_own_group();
        });
    }
}
