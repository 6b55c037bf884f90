//! The audit log: one JSON line for each call, without its arguments or its result.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use packhost_plugin_api::host::encode;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Ok,
    ToolError,
    BadArguments,
    /// The host did not pass the call on: its tool is unknown, or withheld by a setting or a gate.
    Refused,
    Timeout,
    Cancelled,
    Crash,
}

/// One line of the log.
#[derive(Serialize, Deserialize)]
pub struct Record {
    /// When the call began, in RFC 3339 and UTC.
    pub time: String,
    /// `stdio`, `http`, `cli` or `embedded`.
    pub interface: String,
    /// What the client calls itself.
    pub client: Option<String>,
    /// The packs through which the call came, if a pack made it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub via: Vec<String>,
    pub pack: Option<String>,
    /// `tool`, `prompt` or `resource`.
    pub kind: String,
    /// Its listed name. A resource is named by its template, since its address holds arguments.
    pub tool: String,
    pub duration_ms: f64,
    pub argument_bytes: usize,
    pub result_bytes: usize,
    pub outcome: Outcome,
}

pub struct AuditLog {
    path: PathBuf,
    file: File,
}

impl AuditLog {
    pub fn open(path: PathBuf) -> Result<Self> {
        let mut options = File::options();
        options.create(true).append(true);
        // The configuration has resolved the links that the user agreed to.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NOFOLLOW);
        let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
        let file = folder.and_then(|()| options.open(&path)).with_context(|| {
            format!("correct `audit_log`, as {} cannot be written", path.display())
        })?;
        Ok(Self { path, file })
    }

    /// One write in append mode, so that the lines of hosts that share the file never mix.
    pub fn append(&self, record: &Record) {
        if let Err(error) = (&self.file).write_all((encode(record) + "\n").as_bytes()) {
            tracing::error!("a call is missing from {}: {error}", self.path.display());
        }
    }
}
