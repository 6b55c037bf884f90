//! Tells which files a file imports, by the names in its import lines.

use rustc_hash::FxHashSet;
use text_rank::fold;

use super::outline::{self, Line};
use super::role::subject;

/// Imports stand at the top, so a long file is not read to its end.
const HEAD_LINES: usize = 200;

pub struct Imports(FxHashSet<String>);

impl Imports {
    pub fn of(path: &str, text: &str) -> Self {
        let mut names = FxHashSet::default();
        let mut is_open = false;
        for (line, kind) in outline::lines(path, text).take(HEAD_LINES) {
            if kind == Line::Import || is_open {
                names.extend(
                    line.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-')
                        .map(|name| fold(name).replace('-', "")),
                );
                is_open = (is_open || line.contains(['(', '{'])) && !line.contains([')', '}']);
            }
        }
        names.remove("");
        Self(names)
    }

    pub fn names(&self, path: &str) -> bool {
        // Go imports folders.
        let package = path.ends_with(".go").then(|| repo_files::split(repo_files::split(path).0).1);
        self.0.contains(&package.map_or_else(|| subject(path), fold))
    }
}
