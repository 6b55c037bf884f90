//! Prepares the limits in the parent, and applies them in the child.

mod files;
mod syscalls;

use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use rustix::thread::{CapabilitySet, capabilities, set_capabilities};

use crate::{Sandbox, Unenforceable};

#[allow(unsafe_code)]
pub fn confine(sandbox: &Sandbox, command: &mut Command) -> Result<(), Unenforceable> {
    let rules = files::rules(sandbox, Path::new(command.get_program())).map_err(|_| {
        Unenforceable("it needs Linux 6.2 or later, with Landlock switched on".into())
    })?;
    let filter = syscalls::filter(sandbox)
        .map_err(|error| Unenforceable(format!("no seccomp filter can be made ({error})")))?;
    let apply = move || {
        drop_capabilities()?;
        files::enforce(&rules)?;
        seccompiler::apply_filter(&filter).map_err(|_| io::Error::last_os_error())
    };
    // SAFETY: between fork and exec the closure only makes system calls, on data that was
    // prepared above. It takes no lock and allocates nothing.
    unsafe { command.pre_exec(apply) };
    Ok(())
}

/// Root's powers, such as loading a kernel module, would lead around the other limits. It keeps
/// only the one to open other users' files, which Landlock still confines to the grants.
fn drop_capabilities() -> io::Result<()> {
    let mut sets = capabilities(None)?;
    sets.effective &= CapabilitySet::DAC_OVERRIDE;
    sets.permitted &= CapabilitySet::DAC_OVERRIDE;
    sets.inheritable = CapabilitySet::empty();
    Ok(set_capabilities(None, sets)?)
}
