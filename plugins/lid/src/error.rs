//! Why a call failed. The openings are lid-mcp's, which agents may match on.

use std::io;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "no project is open. Call lid_discover with a path in the project, or pass project_root"
    )]
    NoProject,
    #[error("not a LID repository: {0}")]
    NotAProject(String),
    #[error(
        "schema_version {0} is not supported (supported: [1, 2]). Upgrade packhost, or correct docs/arrows/index.yaml"
    )]
    Version(u64),
    #[error("segment not found: {0:.120}. {1}")]
    SegmentNotFound(String, String),
    #[error("segment already exists: {0}. Change it with lid_update_segment, or choose another ID")]
    SegmentExists(String),
    #[error("spec not found: {0:.120}. {1}")]
    SpecNotFound(String, String),
    #[error(
        "spec already exists: {0}. Choose another ID; lid_add_spec without spec_id takes the next number"
    )]
    SpecExists(String),
    #[error(
        "invalid segment id: {0:.120}. Use up to 100 lower-case letters, digits and inner hyphens, starting with a letter, as in rate-limit"
    )]
    SegmentId(String),
    #[error("invalid status: {0:.120}. Use one of {1}")]
    Status(String, String),
    #[error("invalid spec id: {0:.400}")]
    SpecId(String),
    #[error("invalid argument: path '{0:.200}' {1}")]
    Path(String, &'static str),
    #[error("invalid argument: path '{0:.200}' {1}")]
    Unread(String, repo_files::PathError),
    #[error("invalid argument: {0}")]
    Argument(String),
    #[error("invalid argument: cannot compare with `base` {0:.200}: {1}")]
    Base(String, String),
    #[error(
        "edit refused: the project has no index to record this in. If the user wants one, lid_init writes it for the existing files. Nothing was changed"
    )]
    NoIndex,
    #[error("the call was cancelled. Nothing was changed")]
    Cancelled,
    #[error("edit refused: {0}. Nothing was changed")]
    Refused(String),
    #[error("{0} was changed by another program during the edit. Nothing was changed; call again")]
    Conflict(String),
    #[error(
        "io error: {0:.200}: {1}. Check that the path exists and that its permissions allow this"
    )]
    Io(String, io::Error),
    #[error("yaml error: docs/arrows/index.yaml: {0}. Nothing was changed; edit the file directly")]
    Yaml(String),
    #[error("io error: {0}")]
    Tree(repo_files::Error),
}

impl Error {
    /// For `map_err`.
    pub fn io(path: &str) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::Io(path.into(), error)
    }
}

/// A question that names the candidate nearest to a mistyped `word`, or else `otherwise`.
pub fn suggest<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
    otherwise: &str,
) -> String {
    match packhost_plugin_api::text::nearest(word, candidates) {
        Some(nearest) => format!("Did you mean {nearest}? {otherwise}"),
        None => otherwise.into(),
    }
}
