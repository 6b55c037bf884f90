mod confinement;
mod freshness;
mod git;
mod ignoring;
#[cfg(unix)]
mod programs;
mod redaction;
mod roles;
mod secrets;
mod support;
