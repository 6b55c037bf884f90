//! One plugins.toml as it was written: checked, but not yet layered or resolved.

use std::path::Path;

use super::error::Place;
use super::names::setting_key;
use crate::system::paths;

/// The keys that say where a pack's code comes from. They are replaced as a group.
pub const CODE_KEYS: [&str; 7] = ["path", "command", "source", "tag", "rev", "sha256", "libraries"];

#[derive(Clone, Default)]
pub struct ConfigFile {
    pub audit_log: Option<Setting>,
    pub packs: Vec<Table>,
}

/// A `[packs.NAME]` table.
#[derive(Clone)]
pub struct Table {
    pub name: String,
    pub place: Place,
    pub settings: Vec<Setting>,
}

/// A key and its value. Each member of `env` and `config` is a setting of its own, so that a
/// project can set one and leave the user's others.
#[derive(Clone)]
pub struct Setting {
    pub key: &'static str,
    pub member: Option<String>,
    pub value: toml::Value,
    pub place: Place,
}

impl ConfigFile {
    pub fn table(&self, pack: &str) -> Option<&Table> {
        self.packs.iter().find(|table| table.name == pack)
    }
}

impl Table {
    pub fn get(&self, key: &str) -> Option<&Setting> {
        self.settings.iter().rfind(|setting| setting.key == key)
    }
}

impl Setting {
    /// Such as `deny` or `env.NAME`.
    pub fn name(&self) -> String {
        self.member.as_ref().map_or(self.key.into(), |member| format!("{}.{member}", self.key))
    }

    /// Whether this one, in a trusted project's file, takes the place of the user's `other`.
    pub fn replaces(&self, other: &Self) -> bool {
        match self.key {
            "deny" => false,
            "config" => setting_key(&self.name()) == setting_key(&other.name()),
            key if CODE_KEYS.contains(&key) => CODE_KEYS.contains(&other.key),
            _ => self.name() == other.name(),
        }
    }

    /// Where its relative paths start. A project's command runs in the project, so its program and
    /// `cwd` start there, as its arguments do.
    pub fn folder(&self) -> &Path {
        let file = &*self.place.file;
        let project = paths::project_of(file).filter(|_| matches!(self.key, "command" | "cwd"));
        project.or(file.parent()).unwrap_or(file)
    }
}
