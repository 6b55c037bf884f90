//! A pin says exactly which build of a pack to use, in words that hold on any machine.

use std::env::consts::{ARCH, OS};

use serde::{Deserialize, Serialize};

/// A built library on the web.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Download {
    /// Its HTTPS address.
    pub url: String,
    /// Its SHA-256, in hex.
    pub sha256: String,
}

impl Download {
    pub(super) fn is_valid(&self) -> bool {
        is_https(&self.url) && is_sha256(&self.sha256)
    }
}

/// How this machine gets a pinned pack.
#[derive(Clone, Debug, PartialEq)]
pub enum Pin {
    Download(Download),
    /// It was installed from a file or folder of this machine.
    Local {
        sha256: String,
    },
    Build {
        source: String,
        rev: String,
    },
}

impl Pin {
    /// What tells this build from the pack's others. It is hex, and so safe as a folder's name.
    pub fn id(&self) -> String {
        match self {
            Self::Download(download) => download.sha256.to_lowercase(),
            Self::Local { sha256 } => sha256.to_lowercase(),
            Self::Build { rev, .. } => rev.to_lowercase(),
        }
    }
}

/// This machine's key in `libraries`, such as `linux-x86_64`.
pub fn platform() -> String {
    format!("{OS}-{ARCH}")
}

pub fn is_https(url: &str) -> bool {
    url.get(..8).is_some_and(|scheme| scheme.eq_ignore_ascii_case("https://"))
}

pub fn is_sha256(text: &str) -> bool {
    is_hex(text, 64)
}

/// Whether it is a whole commit id. A branch, a tag or a short id may come to mean other code.
pub(super) fn is_commit(text: &str) -> bool {
    is_hex(text, 40) || is_hex(text, 64)
}

fn is_hex(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
