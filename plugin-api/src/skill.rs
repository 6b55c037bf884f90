//! Declaring a skill.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// A folder of instructions in the Agent Skills format, which tells an agent when and how to use
/// a pack's tools. Many clients show tools only after a search, so a skill is often what makes a
/// model look for them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Skill {
    /// The folder's name.
    pub name: String,
    /// The text of each file, by its path within the folder.
    pub files: BTreeMap<String, String>,
}

impl Skill {
    /// The file that every skill has.
    pub const MAIN_FILE: &str = "SKILL.md";

    /// A skill whose `SKILL.md` is `markdown`, usually from `include_str!`. It must start with
    /// front matter that gives the same `name`, and a `description`.
    pub fn new(name: &str, markdown: impl Into<String>) -> Self {
        Self { name: name.into(), files: BTreeMap::new() }.file(Self::MAIN_FILE, markdown)
    }

    /// Adds a file that `SKILL.md` refers to, such as `references/api.md`.
    pub fn file(mut self, path: &str, text: impl Into<String>) -> Self {
        self.files.insert(path.into(), text.into());
        self
    }

    /// Says why it cannot be installed, if it cannot. A skill without a problem has a name and
    /// paths that stay inside its folder on every system.
    pub fn problem(&self) -> Option<String> {
        let is_word = |word: &str| {
            !word.is_empty() && word.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit())
        };
        if self.name.len() > 64 || !self.name.split('-').all(is_word) {
            return Some("a name must be 1 to 64 of a-z, 0-9 and single hyphens".into());
        }
        let is_plain = |part: &str| {
            !part.is_empty()
                && !part.starts_with('.')
                && part.bytes().all(|b| b.is_ascii_alphanumeric() || b"._-".contains(&b))
        };
        if let Some(path) = self.files.keys().find(|path| !path.split('/').all(is_plain)) {
            return Some(format!("`{path:.80}` must be a plain relative path, such as notes/a.md"));
        }
        let mut lines = self.files.get(Self::MAIN_FILE).map_or("", String::as_str).lines();
        let opens = lines.next() == Some("---");
        let front: Vec<_> = lines.take_while(|line| *line != "---").collect();
        let value = |key| front.iter().find_map(|line| line.strip_prefix(key));
        let name = value("name:").map(|name| name.trim().trim_matches(['"', '\'']));
        (!opens || name != Some(&self.name) || value("description:").is_none()).then(|| {
            format!("SKILL.md must start with `---`, `name: {}` and `description:`", self.name)
        })
    }
}
