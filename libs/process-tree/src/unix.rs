use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use rustix::process::{Pid, Signal, kill_process_group};

/// Makes the command's process lead a group of its own.
pub fn prepare(command: &mut Command) {
    command.process_group(0);
}

/// Dropping it kills every process in it.
#[derive(Debug)]
pub struct ProcessTree(Pid);

impl ProcessTree {
    pub fn of(child: &Child) -> io::Result<Self> {
        Self::new(child.id())
    }

    /// The tree of the process with this id.
    pub fn new(leader: u32) -> io::Result<Self> {
        let leader = i32::try_from(leader).ok().and_then(Pid::from_raw);
        leader.map(Self).ok_or(io::ErrorKind::InvalidInput.into())
    }

    /// Asks every process to end. Returns `false` where the system has no way to ask.
    pub fn terminate(&self) -> bool {
        kill_process_group(self.0, Signal::TERM).is_ok()
    }
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        // It fails only if all are gone already.
        let _ = kill_process_group(self.0, Signal::KILL);
    }
}
