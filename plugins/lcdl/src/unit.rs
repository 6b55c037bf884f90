//! A patch unit, and the rule for which files it may touch.

use globset::GlobSet;
use repo_files::roles::Role;
use repo_files::{paths, secrets};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// As long as a file system allows.
const MAX_PATH_BYTES: usize = 4096;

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
    /// Names it in the session that planned it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub id: String,
    pub patch_id: String,
    pub kind: UnitKind,
    pub goal: String,
    pub depends_on: Vec<String>,
    pub allowed_files: Vec<String>,
    /// The allowed files come from a ranking and not from the user, so a change to other source or
    /// test files earns only a warning.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub files_are_guessed: bool,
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

impl PatchUnit {
    /// Yields each limit that a change exceeds: its field, what it counts, the count and the limit.
    pub fn exceeded_limits(
        &self,
        files: usize,
        lines: usize,
    ) -> impl Iterator<Item = (&'static str, &'static str, usize, usize)> {
        let limits = [
            (
                "max_files_changed",
                "files",
                files,
                self.max_files_changed.filter(|_| !self.files_are_guessed),
            ),
            ("max_lines_changed", "lines", lines, self.max_lines_changed),
        ];
        limits.into_iter().filter_map(|(field, noun, count, limit)| {
            Some((field, noun, count, limit.filter(|&limit| count > limit)?))
        })
    }
}

fn secret_names() -> impl Iterator<Item = &'static str> {
    secrets::GLOBS.into_iter().chain(["*secret*"])
}

/// Adds the secret names to a task's own bans, but none that covers an allowed file such as `secrets.py`.
pub fn with_secret_names(banned: &[String], allowed: &[String]) -> Vec<String> {
    let defaults = secret_names().map(String::from).filter(|glob| {
        let rule = FileRule::new(&[], std::slice::from_ref(glob));
        !banned.contains(glob) && allowed.iter().all(|path| rule.forbidding(path).is_none())
    });
    banned.iter().cloned().chain(defaults).collect()
}

pub fn without_secret_names<'a>(
    forbidden: impl Iterator<Item = &'a str>,
) -> impl Iterator<Item = &'a str> {
    forbidden.filter(|entry| secret_names().all(|name| name != *entry))
}

/// Why a unit may not touch a path.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Refusal {
    /// The path is absolute, has a `..` or could name no file.
    Escapes,
    /// The path matches this entry of `forbidden_files`.
    Forbidden(String),
    NotAllowed,
    /// It is a source or test file that the plan did not guess, which is worth only a warning.
    Unplanned,
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Escapes => f.write_str("must be a path relative to the repository, without .."),
            Self::Forbidden(entry) => write!(f, "is forbidden by {entry}"),
            Self::NotAllowed => f.write_str("is not among the unit's allowed files"),
            Self::Unplanned => f.write_str("is not among the files that the plan expected"),
        }
    }
}

/// Decides which paths a unit may touch.
///
/// An entry is a path, a folder (with all below it) or a glob in which only `**` crosses folders.
/// Doubt goes against the patch: a forbidden entry ignores letter case and, when it has no `/`,
/// matches a name at any depth, while an allowed one is exact and starts at the root.
pub struct FileRule {
    allowed: Entries,
    /// In lower case, like the next.
    forbidden_paths: Entries,
    forbidden_names: Entries,
    is_guess: bool,
}

impl FileRule {
    pub fn new(allowed: &[String], forbidden: &[String]) -> Self {
        let is_name = |entry: &&String| !entry.trim_end_matches('/').contains(['/', '\\']);
        Self {
            allowed: Entries::new(allowed.iter(), paths::tidy),
            forbidden_paths: Entries::new(forbidden.iter().filter(|entry| !is_name(entry)), folded),
            forbidden_names: Entries::new(forbidden.iter().filter(is_name), folded),
            is_guess: false,
        }
    }

    pub fn of(unit: &PatchUnit) -> Self {
        Self {
            is_guess: unit.files_are_guessed,
            ..Self::new(&unit.allowed_files, &unit.forbidden_files)
        }
    }

    pub fn check(&self, path: &str) -> Result<(), Refusal> {
        let absolute = paths::is_absolute(path.trim_start());
        let path = paths::tidy(path);
        if absolute || path.len() > MAX_PATH_BYTES || path.split('/').any(|name| name == "..") {
            Err(Refusal::Escapes)
        } else if let Some(entry) = self.forbidding(&path) {
            Err(Refusal::Forbidden(entry.to_owned()))
        } else if self.allowed.matching(&path).is_some()
            || folders(&path).any(|folder| self.allowed.literal.contains_key(folder))
        {
            Ok(())
        } else if self.is_guess && matches!(Role::of(&path), Role::Source | Role::Test) {
            Err(Refusal::Unplanned)
        } else {
            Err(Refusal::NotAllowed)
        }
    }

    /// Returns the forbidden entry that covers `path`, if one does.
    pub fn forbidding(&self, path: &str) -> Option<&str> {
        let path = folded(path);
        let by_path =
            || folders(&path).chain([&*path]).find_map(|part| self.forbidden_paths.matching(part));
        path.split('/').find_map(|name| self.forbidden_names.matching(name)).or_else(by_path)
    }
}

fn folded(path: &str) -> String {
    paths::tidy(path).to_lowercase()
}

fn folders(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}

/// Patterns, each with the entry as it was written.
#[derive(Default)]
struct Entries {
    literal: FxHashMap<String, String>,
    globs: Vec<(GlobSet, String)>,
}

impl Entries {
    fn new<'a>(written: impl Iterator<Item = &'a String>, spell: fn(&str) -> String) -> Self {
        let mut entries = Self::default();
        for (path, entry) in
            written.map(|entry| (spell(entry), entry)).filter(|(path, _)| !path.is_empty())
        {
            // Brackets alone make no glob: `pages/[id].tsx` is an ordinary file name.
            // A set reports a pattern that is too large to compile, where a lone matcher panics.
            if path.contains(['*', '?', '{'])
                && let Ok(glob) = paths::glob(&path)
                && let Ok(glob) = GlobSet::new([glob])
            {
                entries.globs.push((glob, entry.clone()));
            }
            entries.literal.insert(path, entry.clone());
        }
        entries
    }

    fn matching(&self, path: &str) -> Option<&str> {
        let by_glob =
            || self.globs.iter().find(|(glob, _)| glob.is_match(path)).map(|(_, entry)| entry);
        self.literal.get(path).or_else(by_glob).map(String::as_str)
    }
}
