//! Applies `.gitignore`, `.ignore` and `.git/info/exclude`.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// A folder's ignore files, the stronger one last.
pub(crate) const IGNORE_FILES: [&str; 2] = [".gitignore", ".ignore"];

/// The rules that hold in a folder: its own, then those of the folders above.
#[derive(Clone, Default)]
pub(crate) struct Ignores(Option<Arc<Layer>>);

struct Layer {
    source: Source,
    matcher: Arc<Gitignore>,
    outer: Ignores,
}

/// Patterns, and the folder that they are relative to.
#[derive(Clone, PartialEq)]
pub(crate) struct Source {
    folder: PathBuf,
    patterns: Vec<String>,
}

impl Source {
    pub(crate) fn read(folder: &Path, names: &[&str]) -> Self {
        let mut patterns = Vec::new();
        for path in names.iter().map(|name| folder.join(name)) {
            // Git follows no link here either.
            if fs::symlink_metadata(&path).is_ok_and(|metadata| metadata.is_file()) {
                let bytes = fs::read(path).unwrap_or_default();
                let text = String::from_utf8_lossy(&bytes);
                patterns.extend(text.trim_start_matches('\u{feff}').lines().map(String::from));
            }
        }
        Self { folder: folder.to_owned(), patterns }
    }

    /// Reads the rules that reach `root` from the git work tree around it, the weakest first.
    pub(crate) fn around(root: &Path) -> Vec<Self> {
        let Some(depth) = root.ancestors().position(|folder| folder.join(".git").exists()) else {
            return Vec::new();
        };
        let folders: Vec<_> = root.ancestors().take(depth + 1).collect();
        let above = folders[1..].iter().rev().map(|folder| Self::read(folder, &IGNORE_FILES));
        [Self::read(folders[depth], &[".git/info/exclude"])].into_iter().chain(above).collect()
    }

    fn compile(&self) -> Gitignore {
        let mut builder = GitignoreBuilder::new(&self.folder);
        for pattern in &self.patterns {
            // As in git, a malformed pattern matches nothing and the others still hold.
            let _ = builder.add_line(None, pattern);
        }
        builder.build().unwrap_or_else(|_| Gitignore::empty())
    }
}

impl Ignores {
    /// Combines the rules from [`Source::around`]. If they ignore the root itself they are dropped,
    /// since whoever names an ignored folder wants what is in it.
    pub(crate) fn around(root: &Path, sources: &[Source]) -> Self {
        let rules =
            sources.iter().fold(Self::default(), |outer, source| outer.with(source.clone(), None));
        if root.ancestors().any(|folder| rules.ignores(folder, true)) {
            Self::default()
        } else {
            rules
        }
    }

    /// Adds a folder's own rules, compiling them unless they are as in `earlier`.
    pub(crate) fn with(&self, source: Source, earlier: Option<&Self>) -> Self {
        if source.patterns.is_empty() {
            return self.clone();
        }
        let matcher = match earlier.and_then(|rules| rules.0.as_deref()) {
            Some(layer) if layer.source == source => layer.matcher.clone(),
            _ => Arc::new(source.compile()),
        };
        Self(Some(Arc::new(Layer { source, matcher, outer: self.clone() })))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// Judges an absolute path.
    pub(crate) fn ignores(&self, path: &Path, is_folder: bool) -> bool {
        std::iter::successors(self.0.as_deref(), |layer| layer.outer.0.as_deref())
            .filter(|layer| path.as_os_str().len() > layer.source.folder.as_os_str().len())
            .map(|layer| layer.matcher.matched(path, is_folder))
            .find(|verdict| !verdict.is_none())
            .is_some_and(|verdict| verdict.is_ignore())
    }
}
