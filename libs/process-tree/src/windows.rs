use std::io;
use std::os::windows::io::{AsRawHandle, RawHandle};
use std::process::{Child, Command};

use win32job::{ExtendedLimitInfo, Job};

/// A process joins its job after it is spawned, so there is nothing to prepare.
pub fn prepare(_: &mut Command) {}

/// Dropping it kills every process in it.
#[derive(Debug)]
pub struct ProcessTree {
    _job: Job,
}

impl ProcessTree {
    pub fn of(child: &Child) -> io::Result<Self> {
        Self::new(child.as_raw_handle())
    }

    /// The tree of the process with this handle. What it has started before this call is not in it.
    pub fn new(leader: RawHandle) -> io::Result<Self> {
        let job = Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())?;
        // It fails if the process has ended already, and then its exit status is what matters.
        let _ = job.assign_process(leader as isize);
        Ok(Self { _job: job })
    }

    /// Asks every process to end. Returns `false` where the system has no way to ask.
    pub fn terminate(&self) -> bool {
        false
    }
}
