//! The seccomp filter: system calls that reach outside without opening a file.

use std::collections::BTreeMap;

use seccompiler::SeccompCmpOp::{Eq, MaskedEq, Ne};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule,
};

use crate::Sandbox;

/// Calls that are newer than the `libc` crate's lists. They have one number on every processor.
const FCHMODAT2: libc::c_long = 452;
const SETXATTRAT: libc::c_long = 463;
const REMOVEXATTRAT: libc::c_long = 466;
const FILE_SETATTR: libc::c_long = 469;

const ALWAYS_REFUSED: &[libc::c_long] = &[
    // io_uring opens sockets without the calls that this filter sees.
    libc::SYS_io_uring_setup,
    // The user's keyrings, and the memory and queues of other processes.
    libc::SYS_keyctl,
    libc::SYS_add_key,
    libc::SYS_request_key,
    libc::SYS_shmat,
    libc::SYS_shmctl,
    libc::SYS_msgsnd,
    libc::SYS_msgrcv,
    libc::SYS_msgctl,
    libc::SYS_mq_open,
    libc::SYS_mq_unlink,
    libc::SYS_bpf,
    libc::SYS_perf_event_open,
    // Landlock does not guard a file's mode, owner or attributes, and these take any path.
    libc::SYS_fchmodat,
    FCHMODAT2,
    libc::SYS_fchownat,
    libc::SYS_setxattr,
    libc::SYS_lsetxattr,
    libc::SYS_fsetxattr,
    SETXATTRAT,
    libc::SYS_removexattr,
    libc::SYS_lremovexattr,
    libc::SYS_fremovexattr,
    REMOVEXATTRAT,
    FILE_SETATTR,
];

/// Older forms of the same, which newer processors never had.
#[cfg(target_arch = "x86_64")]
const LEGACY: &[libc::c_long] = &[
    libc::SYS_chmod,
    libc::SYS_chown,
    libc::SYS_lchown,
    libc::SYS_utime,
    libc::SYS_utimes,
    libc::SYS_futimesat,
];
#[cfg(not(target_arch = "x86_64"))]
const LEGACY: &[libc::c_long] = &[];

/// A call is refused if any of its rules matches, or if it has none.
// The types of libc's constants differ between systems.
#[allow(clippy::unnecessary_cast)]
pub fn filter(sandbox: &Sandbox) -> Result<BpfProgram, BackendError> {
    let mut refused: BTreeMap<_, _> =
        ALWAYS_REFUSED.iter().chain(LEGACY).map(|&call| (call, Vec::new())).collect();
    // Typing into the user's terminal, and `chattr`.
    let requests = [libc::TIOCSTI, libc::TIOCLINUX, libc::FS_IOC_SETFLAGS];
    let requests = requests.iter().map(|&request| when(1, Eq, request as u64));
    refused.insert(libc::SYS_ioctl, requests.collect::<Result<_, _>>()?);

    if sandbox.write.is_empty() {
        let calls = [libc::SYS_fchmod, libc::SYS_fchown, libc::SYS_utimensat];
        refused.extend(calls.map(|call| (call, Vec::new())));
    } else {
        let has_bit = |bit| when(1, MaskedEq(u64::from(bit)), u64::from(bit));
        refused.insert(libc::SYS_fchmod, vec![has_bit(libc::S_ISUID)?, has_bit(libc::S_ISGID)?]);
        // Without a path it acts on an open file.
        let has_path = SeccompCondition::new(1, SeccompCmpArgLen::Qword, Ne, 0)?;
        refused.insert(libc::SYS_utimensat, vec![SeccompRule::new(vec![has_path])?]);
    }
    if !sandbox.network {
        refused.insert(libc::SYS_socket, Vec::new());
        // Runtimes use a connected pair as a pipe. One for datagrams could send to any address.
        let of_type = |kind| when(1, MaskedEq(0xf), kind as u64);
        let other_family = when(0, Ne, libc::AF_UNIX as u64)?;
        let pairs = vec![other_family, of_type(libc::SOCK_DGRAM)?, of_type(libc::SOCK_RAW)?];
        refused.insert(libc::SYS_socketpair, pairs);
    }

    let mut refused: BTreeMap<i64, _> =
        refused.into_iter().map(|(call, rules)| (call as i64, rules)).collect();
    if cfg!(target_arch = "x86_64") {
        // The x32 interface offers the same calls under other numbers.
        const X32: i64 = 0x4000_0000;
        const X32_IOCTL: i64 = 514;
        let calls: Vec<_> = refused.keys().copied().chain([X32_IOCTL]).collect();
        refused.extend(calls.into_iter().map(|call| (call | X32, Vec::new())));
    }
    let refusal = SeccompAction::Errno(libc::EPERM as u32);
    let processor = std::env::consts::ARCH.try_into()?;
    SeccompFilter::new(refused, SeccompAction::Allow, refusal, processor)?.try_into()
}

fn when(argument: u8, test: SeccompCmpOp, value: u64) -> Result<SeccompRule, BackendError> {
    SeccompRule::new(vec![SeccompCondition::new(argument, SeccompCmpArgLen::Dword, test, value)?])
}
