//! Why a tool could not do its job. A failed verification or run is a verdict, not an error.

use std::{fmt, io, path::Path};

use packhost_plugin_api::text::abridge;
use repo_files::PathError;
use serde::Serialize;
use serde_json::Value;

pub const MAX_MESSAGE_CHARS: usize = 1500;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    InvalidArguments,
    UnknownContract,
    InvalidContract,
    PathNotFound,
    PathNotAllowed,
    LiveNotAllowed,
    UnknownId,
    UnknownSuite,
    InvalidFlow,
    UnknownRun,
    RunNotWaiting,
    FleetNotConfigured,
    UnknownNode,
    FleetUnreachable,
    FleetUnauthorized,
    FleetRejected,
    FleetOutcomeUnknown,
    IoError,
    /// A fault in the pack itself, such as a panic.
    InternalError,
}

/// The `error` of the envelope. `message` alone gives the cause and the next step.
#[derive(Debug, Clone, Serialize)]
pub struct Error {
    pub code: Code,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub details: Option<Box<Value>>,
}

impl Error {
    /// Abridges the message, so it may quote an argument of any length.
    pub fn new(code: Code, message: impl AsRef<str>) -> Self {
        Self { code, message: abridge(message.as_ref(), MAX_MESSAGE_CHARS), details: None }
    }

    pub fn invalid_arguments(message: impl AsRef<str>) -> Self {
        Self::new(Code::InvalidArguments, message)
    }

    /// Describes a failed file operation; `action` is a verb such as "read".
    pub fn io(action: &str, path: &Path, cause: &io::Error) -> Self {
        let (code, advice) = match cause.kind() {
            io::ErrorKind::NotFound => (Code::PathNotFound, "Check the path"),
            io::ErrorKind::InvalidData => (Code::IoError, "Save it as UTF-8"),
            _ => (Code::IoError, "Check the path and its permissions"),
        };
        Self::new(code, format!("Cannot {action} {}: {cause}. {advice}.", path.display()))
    }

    /// Describes a path that was refused under a root.
    pub fn of_path(named: &str, error: &PathError) -> Self {
        let code = match error {
            _ if error.is_not_found() => Code::PathNotFound,
            PathError::Outside | PathError::Climbs | PathError::Secret => Code::PathNotAllowed,
            _ => Code::IoError,
        };
        Self::new(code, format!("{named} {error}."))
    }

    pub fn with_details(mut self, details: Value) -> Self {
        self.details = Some(Box::new(details));
        self
    }
}

impl From<repo_files::Error> for Error {
    fn from(error: repo_files::Error) -> Self {
        let code = match error {
            repo_files::Error::Unreadable { .. } | repo_files::Error::Cancelled => Code::IoError,
            repo_files::Error::TooLarge { .. } => Code::InvalidArguments,
            repo_files::Error::TooBroad { .. } => Code::PathNotAllowed,
        };
        Self::new(code, format!("Cannot index the repository: {error}."))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
