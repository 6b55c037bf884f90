//! Keeps a pack's process, and the programs that it starts, from outliving the host.

#![allow(unsafe_code)]

/// Kills every process in the group that `leader` leads.
pub fn kill_group(leader: u32) {
    signal_group(leader, true);
}

/// Asks every process in the group that `leader` leads to end.
pub fn terminate_group(leader: u32) {
    signal_group(leader, false);
}

fn signal_group(leader: u32, force: bool) {
    #[cfg(unix)]
    if let Ok(leader) = libc::pid_t::try_from(leader) {
        // SAFETY: a system call on plain integers.
        unsafe { libc::killpg(leader, if force { libc::SIGKILL } else { libc::SIGTERM }) };
    }
    #[cfg(not(unix))]
    let _ = (leader, force);
}

/// Kills this process and its children, if it leads a group as a pack's process does.
pub fn kill_own_group() {
    kill_group(std::process::id());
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
