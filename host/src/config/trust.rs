//! Remembers, outside the project, which project files the user has trusted.
//!
//! A file's text is not all that it means. A later commit can leave the text alone and swap what
//! its relative paths name. So a [`Fingerprint`] also covers the libraries and scripts in the
//! project that the file names, and where any path in it leaves the project through a link.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use packhost_plugin_api::Env;
use serde::{Deserialize, Serialize};

use super::file::{ConfigFile, Setting, Table};
use super::resolve::anchor;
use crate::system::{digest, paths};

/// The SHA-256 of each file, or for a path that leaves the project, where it leads.
#[derive(Default, PartialEq, Deserialize, Serialize)]
pub struct Fingerprint {
    pub files: BTreeMap<PathBuf, String>,
    pub links: BTreeMap<PathBuf, PathBuf>,
}

impl Fingerprint {
    /// `text` is what was parsed, so that the file cannot change between reading and hashing.
    pub(super) fn of(root: &Path, text: &str, parsed: &ConfigFile, env: &Env) -> Self {
        let mut fingerprint = Self::default();
        if let Some(log) = &parsed.audit_log {
            fingerprint.add(root, &anchor(log, log.value.as_str().unwrap_or_default(), env), false);
        }
        for table in &parsed.packs {
            for setting in &table.settings {
                fingerprint.add_setting(root, table, setting, env);
            }
        }
        fingerprint.files.insert(paths::project_config(root), digest::of_bytes(text));
        fingerprint
    }

    /// Which texts are paths is known only to the pack, so each is tried as one, from every folder
    /// at which it might start.
    fn add_setting(&mut self, root: &Path, table: &Table, setting: &Setting, env: &Env) {
        let cwd = table.get("cwd").and_then(|cwd| Some(anchor(cwd, cwd.value.as_str()?, env)));
        for (index, text) in texts(&setting.value).into_iter().enumerate() {
            // A path may be part of a text, as in `--plugin=a.js` or after `sh -c`.
            let parts: BTreeSet<_> = text.split(['=', ' ']).chain([text]).collect();
            let is_program = setting.key == "path" || setting.key == "command" && index == 0;
            for part in parts {
                for folder in [root, setting.folder()].into_iter().chain(cwd.as_deref()) {
                    let path = folder.join(env.expand_home(part.as_ref()));
                    let is_code =
                        is_program || paths::is_script(&path) || paths::is_executable(&path);
                    self.add(root, &path, is_code);
                }
            }
        }
    }

    fn add(&mut self, root: &Path, path: &Path, is_code: bool) {
        let (written, real) = (paths::without_dots(path), paths::destination(path));
        if real.starts_with(root) {
            if is_code && real.is_file() {
                self.files.insert(written, digest::of_file(&real).unwrap_or_default());
            }
        } else if real != written && (path.starts_with(root) || written.starts_with(root)) {
            self.links.insert(written, real);
        }
    }

    /// The paths at which the two differ.
    pub(super) fn changes(&self, other: &Self) -> Vec<PathBuf> {
        let all: BTreeSet<_> = self.paths().chain(other.paths()).collect();
        let differs = |path: &&PathBuf| {
            self.files.get(*path) != other.files.get(*path)
                || self.links.get(*path) != other.links.get(*path)
        };
        all.into_iter().filter(differs).cloned().collect()
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.keys().chain(self.links.keys())
    }

    /// The one that the user trusted for this project. A damaged record is none.
    pub(super) fn recorded(root: &Path) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(record_file(root).ok()?).ok()?).ok()
    }

    pub fn record(&self, root: &Path) -> io::Result<()> {
        atomic_write::replace_private(record_file(root)?, serde_json::to_vec_pretty(self)?)
    }
}

/// Takes the trust back, and says whether there was any.
pub fn revoke(root: &Path) -> io::Result<bool> {
    match std::fs::remove_file(record_file(root)?) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        removed => removed.map(|()| true),
    }
}

/// One for each project folder: the same text in another clone may name other files.
pub(super) fn record_file(root: &Path) -> io::Result<PathBuf> {
    let name = digest::of_bytes(root.as_os_str().as_encoded_bytes());
    Ok(paths::data_dir().map_err(io::Error::other)?.join("trust").join(name + ".json"))
}

fn texts(value: &toml::Value) -> Vec<&str> {
    match value {
        toml::Value::String(text) => vec![text],
        toml::Value::Array(items) => items.iter().flat_map(texts).collect(),
        toml::Value::Table(table) => table.values().flat_map(texts).collect(),
        _ => Vec::new(),
    }
}
