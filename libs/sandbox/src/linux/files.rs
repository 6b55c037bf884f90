//! The Landlock rules: which files can be opened.

use std::io;
use std::path::Path;

use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, RulesetError, RulesetStatus, Scope, path_beneath_rules,
};

use crate::Sandbox;

/// Before this version a program could empty any file that it may read.
const REQUIRED: ABI = ABI::V3;
/// This one adds limits on devices and signals, which are used where the kernel has them.
const WANTED: ABI = ABI::V6;

/// What ordinary programs need to start. It is not all of `/usr` and `/etc`, because containers
/// keep projects in `/usr/src`, and both hold settings with passwords.
const SYSTEM: &str = "/bin /sbin /lib /lib32 /lib64 /nix/store \
    /usr/bin /usr/sbin /usr/lib /usr/lib32 /usr/lib64 /usr/libexec /usr/share \
    /usr/local/bin /usr/local/lib /usr/local/lib64 /usr/local/libexec /usr/local/share \
    /etc/ld.so.cache /etc/localtime /etc/timezone /etc/os-release /etc/mime.types /etc/fonts \
    /etc/passwd /etc/group /etc/nsswitch.conf /etc/ssl/certs /etc/ssl/cert.pem \
    /etc/ssl/openssl.cnf /etc/pki/ca-trust /etc/pki/tls/certs /etc/pki/tls/openssl.cnf \
    /etc/ca-certificates /etc/crypto-policies /dev/random /dev/urandom /dev/zero \
    /proc/cpuinfo /proc/meminfo /proc/stat /proc/sys/vm/overcommit_memory \
    /sys/devices/system/cpu /sys/fs/cgroup /sys/kernel/mm/transparent_hugepage";
const NAME_LOOKUP: &str =
    "/etc/hosts /etc/host.conf /etc/resolv.conf /etc/gai.conf /etc/services /etc/protocols";

pub fn rules(sandbox: &Sandbox, program: &Path) -> Result<RulesetCreated, RulesetError> {
    let implied = SYSTEM.split(' ').chain(NAME_LOOKUP.split(' ').filter(|_| sandbox.network));
    let readable = implied
        .map(Path::new)
        .chain(Some(program).filter(|program| program.is_absolute() && program.is_file()))
        .chain(sandbox.read.iter().map(AsRef::as_ref));
    let writable = sandbox.write.iter().chain(&sandbox.scratch).map(AsRef::as_ref);
    let writing = AccessFs::from_all(WANTED) & !(AccessFs::MakeChar | AccessFs::MakeBlock);
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(REQUIRED))?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(AccessFs::from_all(WANTED))?
        .scope(Scope::Signal)?
        .create()?
        .add_rules(path_beneath_rules(readable, AccessFs::from_read(WANTED)))?
        .add_rules(path_beneath_rules(writable.chain([Path::new("/dev/null")]), writing))
}

/// Runs in the child, which alone can name its own folder in `/proc`.
pub fn enforce(rules: &RulesetCreated) -> io::Result<()> {
    let own = path_beneath_rules(["/proc/self"], AccessFs::ReadFile | AccessFs::ReadDir);
    match rules.try_clone()?.add_rules(own).and_then(RulesetCreated::restrict_self) {
        Ok(status) if status.ruleset != RulesetStatus::NotEnforced => Ok(()),
        _ => Err(io::ErrorKind::PermissionDenied.into()),
    }
}
