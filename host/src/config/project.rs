//! A project's `.packhost/plugins.toml`: finding it, reading it with care, and its trust.

use std::path::{Path, PathBuf};

use packhost_plugin_api::Env;
use packhost_plugin_api::text::listed;

use super::error::Error;
use super::file::ConfigFile;
use super::layer::{self, Request};
use super::parse::parse;
use super::trust::Fingerprint;
use super::trusted_code::TrustedCode;
use crate::system::text_file::printable;
use crate::system::{digest, paths};

/// Far above any real file. It bounds what a hostile one can cost at each start.
const MAX_BYTES: u64 = 128 << 10;

pub struct ProjectFile {
    /// The folder that holds `.packhost`, without links.
    pub root: PathBuf,
    pub trust: Trust,
    pub requests: Vec<Request>,
    pub(super) parsed: ConfigFile,
    text: String,
    /// Empty unless the trust holds.
    trusted: Fingerprint,
}

#[derive(PartialEq)]
pub enum Trust {
    Given,
    NeverGiven,
    /// These files have changed since.
    Lapsed(Vec<PathBuf>),
}

/// The folders whose file would apply, nearest first: `project` and those above it, up to the top
/// of its repository.
pub(super) fn candidates(project: &Path) -> Vec<&Path> {
    let mut folders = Vec::new();
    for folder in project.ancestors().take_while(|folder| paths::can_be_project(folder)) {
        folders.push(folder);
        if has_file(folder) || folder.join(".git").exists() {
            break;
        }
    }
    folders
}

fn has_file(root: &Path) -> bool {
    paths::project_config(root).symlink_metadata().is_ok()
}

/// The folder whose file applies to `project`.
pub fn find_root(project: &Path) -> Option<PathBuf> {
    candidates(project).pop().filter(|root| has_file(root)).map(paths::destination)
}

/// The folder that has the project's file, or should get it: the top of the repository.
pub(super) fn root_to_write(project: &Path) -> PathBuf {
    let top = candidates(project).pop().filter(|top| has_file(top) || top.join(".git").exists());
    paths::destination(top.unwrap_or(project))
}

/// Refuses a file that leads out of the project: an error would quote the keys of its target, and
/// an edit would change it.
pub(super) fn check_is_inside(root: &Path) -> Result<(), Error> {
    let file = paths::project_config(root);
    let real = paths::destination(&file);
    if real.starts_with(root) {
        return Ok(());
    }
    let cause = printable(&format!("it links to {}, outside the project", real.display()));
    Err(Error::Unreadable { file, cause, remedy: "replace the link with a file" })
}

impl ProjectFile {
    pub(super) fn read(root: PathBuf, base: &ConfigFile, env: &Env) -> Result<Self, Error> {
        check_is_inside(&root)?;
        let file = paths::project_config(&root);
        let metadata = file.metadata().map_err(|error| Error::unreadable(&file, &error))?;
        if !metadata.is_file() || metadata.len() > MAX_BYTES {
            let cause = format!("it is no plain file of at most {} KiB", MAX_BYTES >> 10);
            return Err(Error::Unreadable { file, cause, remedy: "replace or delete it" });
        }
        let text =
            std::fs::read_to_string(&file).map_err(|error| Error::unreadable(&file, &error))?;
        let parsed = parse(&text, &file)?;
        // Nothing that the file names is opened unless the user trusted this very text.
        let recorded = Fingerprint::recorded(&root);
        let trust = match &recorded {
            None => Trust::NeverGiven,
            Some(recorded) if recorded.files.get(&file) != Some(&digest::of_bytes(&text)) => {
                Trust::Lapsed(vec![file])
            }
            Some(recorded) => match Fingerprint::of(&root, &text, &parsed, env).changes(recorded) {
                changes if changes.is_empty() => Trust::Given,
                changes => Trust::Lapsed(changes),
            },
        };
        let trusted = recorded.filter(|_| trust == Trust::Given).unwrap_or_default();
        Ok(Self { requests: layer::requests(base, &parsed), root, trust, parsed, text, trusted })
    }

    /// What the trust covers besides the file itself, if the file has a table for `pack`.
    pub(super) fn trusted_code(&self, pack: &str) -> TrustedCode {
        let files = self.trusted.files.iter().filter(|(file, _)| **file != self.file());
        let files = files.filter(|_| self.parsed.table(pack).is_some());
        TrustedCode(files.map(|(file, hash)| (file.clone(), hash.clone())).collect())
    }

    pub fn file(&self) -> PathBuf {
        paths::project_config(&self.root)
    }

    pub fn fingerprint(&self, env: &Env) -> Fingerprint {
        Fingerprint::of(&self.root, &self.text, &self.parsed, env)
    }

    /// What does not apply for lack of trust.
    pub fn waiting(&self) -> impl Iterator<Item = &Request> {
        self.requests.iter().filter(|request| request.has_effect && self.trust != Trust::Given)
    }

    /// A path of the project, short and safe to print.
    pub fn show(&self, path: &Path) -> String {
        printable(&path.strip_prefix(&self.root).unwrap_or(path).to_string_lossy())
    }

    /// Such as "trusted".
    pub fn state(&self) -> String {
        match &self.trust {
            Trust::Given => "trusted".into(),
            _ if self.waiting().next().is_none() => "it only restricts, so needs no trust".into(),
            Trust::NeverGiven => "not trusted".into(),
            Trust::Lapsed(changes) if *changes == [self.file()] => {
                "not trusted since it changed".into()
            }
            Trust::Lapsed(changes) => {
                let changes = listed(changes.iter().map(|path| self.show(path)), 5);
                format!("not trusted since {changes} changed")
            }
        }
    }

    /// Says so if something is waiting.
    pub fn notice(&self) -> Option<String> {
        self.waiting().next()?;
        Some(format!(
            "{} is {}, so only its restrictions apply; review the rest with `packhost trust`",
            self.file().display(),
            self.state()
        ))
    }
}
