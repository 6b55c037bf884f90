//! A patch unit, and the rule for which files it may touch.

use globset::{GlobBuilder, GlobMatcher};
use serde::{Deserialize, Serialize};

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "snake_case")]
pub enum UnitKind {
    Contract,
    #[default]
    Code,
    Tests,
    Docs,
}

/// One small change with its own files, criteria and checks.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PatchUnit {
    pub patch_id: String,
    pub kind: UnitKind,
    pub goal: String,
    pub depends_on: Vec<String>,
    pub allowed_files: Vec<String>,
    /// Those of the allowed files that do not exist yet.
    pub new_files: Vec<String>,
    pub forbidden_files: Vec<String>,
    pub acceptance_criteria: Vec<String>,
    /// Argument lists for the caller to run.
    pub verification_commands: Vec<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_files_changed: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_lines_changed: Option<usize>,
}

/// Why a unit may not touch a path.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Refusal {
    /// The path is absolute or has a `..`.
    Escapes,
    /// The path matches this entry of `forbidden_files`.
    Forbidden(String),
    NotAllowed,
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Escapes => f.write_str("must be relative to the repository, without .."),
            Self::Forbidden(entry) => write!(f, "is forbidden by {entry}"),
            Self::NotAllowed => f.write_str("is not among the unit's allowed files"),
        }
    }
}

/// Decides which paths a unit may touch.
///
/// An entry is a path, a folder (with all below it) or a glob in which only `**` crosses folders.
/// Doubt goes against the patch: a forbidden entry ignores letter case and, when it has no `/`,
/// matches a name at any depth, while an allowed one is exact and starts at the root.
pub struct FileRule {
    allowed: Vec<Entry>,
    forbidden: Vec<Entry>,
}

impl FileRule {
    pub fn new(allowed: &[String], forbidden: &[String]) -> Self {
        let entries =
            |list: &[String], loose| list.iter().map(|text| Entry::new(text, loose)).collect();
        Self { allowed: entries(allowed, false), forbidden: entries(forbidden, true) }
    }

    pub fn of(unit: &PatchUnit) -> Self {
        Self::new(&unit.allowed_files, &unit.forbidden_files)
    }

    pub fn check(&self, path: &str) -> Result<(), Refusal> {
        let absolute = path.trim_start().starts_with(['/', '\\']) || path.get(1..2) == Some(":");
        let path = normalize(path);
        if absolute || path.split('/').any(|name| name == "..") {
            Err(Refusal::Escapes)
        } else if let Some(entry) = self.forbidding(&path) {
            Err(Refusal::Forbidden(entry.to_owned()))
        } else if self.allowed.iter().any(|entry| entry.covers(&path)) {
            Ok(())
        } else {
            Err(Refusal::NotAllowed)
        }
    }

    /// Returns the forbidden entry that covers `path`, if one does.
    pub fn forbidding(&self, path: &str) -> Option<&str> {
        let path = normalize(path).to_lowercase();
        let entry = self.forbidden.iter().find(|entry| entry.covers(&path))?;
        Some(&entry.written)
    }
}

/// Spells a relative path one way: with `/`, and without `.` or empty parts.
pub fn normalize(path: &str) -> String {
    let names = path.trim().split(['/', '\\']).filter(|name| !matches!(*name, "" | "."));
    names.collect::<Vec<_>>().join("/")
}

struct Entry {
    written: String,
    path: String,
    glob: Option<GlobMatcher>,
    any_depth: bool,
}

impl Entry {
    fn new(written: &str, loose: bool) -> Self {
        let path = normalize(&if loose { written.to_lowercase() } else { written.to_owned() });
        // Brackets alone make no glob: `pages/[id].tsx` is an ordinary file name.
        let glob = path
            .contains(['*', '?', '{'])
            .then(|| GlobBuilder::new(&path).literal_separator(true).build().ok())
            .flatten()
            .map(|glob| glob.compile_matcher());
        let any_depth = loose && !written.trim_end_matches('/').contains(['/', '\\']);
        Self { written: written.to_owned(), path, glob, any_depth }
    }

    fn covers(&self, path: &str) -> bool {
        let is = |text: &str| {
            text == self.path || self.glob.as_ref().is_some_and(|glob| glob.is_match(text))
        };
        if self.path.is_empty() {
            false
        } else if self.any_depth {
            path.split('/').any(is)
        } else {
            let is_inside = path.strip_prefix(&self.path).is_some_and(|rest| rest.starts_with('/'));
            is_inside || is(path)
        }
    }
}
