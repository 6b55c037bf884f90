//! Decides which paths count: those that `git ls-files --cached --others --exclude-standard` lists,
//! with the files of submodules, less whatever an `.ignore` file names.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use super::patterns::Patterns;
use super::repository::Repository;
use crate::concurrency::Cancel;
use crate::git::Tracked;

pub(super) const GITIGNORE: &str = ".gitignore";
/// It outranks git: it can hide a tracked file, and bring back an ignored one.
pub(super) const IGNORE: &str = ".ignore";

/// Ignore files, the strongest first.
#[derive(Clone, Default)]
struct Layers(Option<Arc<Layer>>);

struct Layer {
    patterns: Arc<Patterns>,
    /// How much of a full path is the ignore file's folder.
    start: usize,
    weaker: Layers,
}

impl Layers {
    fn push(&mut self, patterns: Arc<Patterns>, start: usize) {
        if !patterns.is_empty() {
            *self = Self(Some(Arc::new(Layer { patterns, start, weaker: self.clone() })));
        }
    }

    fn ignores(&self, full: &str, is_folder: bool) -> Option<bool> {
        std::iter::successors(self.0.as_deref(), |layer| layer.weaker.0.as_deref())
            .find_map(|layer| layer.patterns.ignores(&full[layer.start..], is_folder))
    }
}

/// The rules that hold in a folder. Its methods take paths from the tree's root.
#[derive(Clone, Default)]
pub(super) struct Ignores {
    /// The way from the top of the work tree to the root, with a closing `/`. A *full* path starts
    /// with it.
    prefix: Option<Arc<str>>,
    gitignores: Layers,
    overrides: Layers,
    /// The nearest repository, and how much of a full path is its top.
    repository: Option<(Arc<Repository>, usize)>,
    /// git ignores this folder, so only its tracked files count.
    only_tracked: bool,
}

/// What a `.git` makes of a folder.
pub(super) enum Nesting {
    /// The outer repository tracks files in it, and so takes no notice.
    Ordinary,
    /// A submodule, or a clone in a folder that is no work tree. It has rules of its own.
    Entered,
    /// Another project, or another worktree of this one.
    Foreign,
}

impl Ignores {
    /// Returns the rules that reach `root` from the work tree at `top`. If they ignore the root
    /// itself there are none, since whoever names an ignored folder wants what is in it.
    pub(super) fn around(root: &Path, top: &Path, cancel: Cancel) -> (Self, Arc<Repository>) {
        let mut repository = Repository::open(top, cancel);
        let names = root.strip_prefix(top).into_iter().flatten();
        let (mut folder, mut path, mut above) = (top.to_owned(), String::new(), Vec::new());
        for name in names {
            let files = [GITIGNORE, IGNORE].map(|file| {
                // git follows no link here either.
                let file = Some(folder.join(file)).filter(|file| !file.is_symlink());
                file.and_then(|file| Some(repository.inputs.read(file).ok()?.to_owned()))
            });
            let parent = path.clone();
            path = crate::paths::join(&parent, &name.to_string_lossy()).to_string();
            above.push((parent, files, path.clone()));
            folder.push(name);
        }
        let repository = Arc::new(repository);
        let mut rules = Self::default();
        rules.enter_repository("", repository.clone());
        for (parent, files, child) in above {
            for (name, bytes) in [GITIGNORE, IGNORE].into_iter().zip(files) {
                rules.add_file(&parent, name, &bytes.unwrap_or_default());
            }
            if rules.matches(&child, true) {
                return (Self::default(), repository);
            }
        }
        rules.prefix = (!path.is_empty()).then(|| format!("{path}/").into());
        (rules, repository)
    }

    fn full<'p>(&self, path: &'p str) -> Cow<'p, str> {
        self.prefix.as_ref().map_or(path.into(), |prefix| [prefix, path].concat().into())
    }

    fn start_below(&self, folder: &str) -> usize {
        self.full(folder).len() + usize::from(!folder.is_empty())
    }

    /// Spells a path from the top of the work tree around the root as one from the root.
    pub(super) fn relative<'p>(&self, full: &'p str) -> Option<&'p str> {
        full.strip_prefix(self.prefix.as_deref().unwrap_or(""))
    }

    pub(super) fn add_file(&mut self, folder: &str, name: &str, bytes: &[u8]) {
        let ignores_case = self.repository.as_ref().is_some_and(|(git, _)| git.ignores_case());
        let start = self.start_below(folder);
        let layers = if name == IGNORE { &mut self.overrides } else { &mut self.gitignores };
        layers.push(Patterns::parse(bytes, ignores_case).into(), start);
    }

    /// The outer repository's patterns do not reach into another.
    pub(super) fn enter_repository(&mut self, folder: &str, repository: Arc<Repository>) {
        let start = self.start_below(folder);
        (self.gitignores, self.only_tracked) = (Layers::default(), false);
        for patterns in &repository.excludes {
            self.gitignores.push(patterns.clone(), start);
        }
        self.repository = Some((repository, start));
    }

    /// Returns the rules for what is in a folder, before the folder's own files add to them.
    pub(super) fn inside(&self, folder: &str) -> Self {
        Self { only_tracked: !folder.is_empty() && self.matches(folder, true), ..self.clone() }
    }

    pub(super) fn nesting(&self, folder: &str) -> Nesting {
        if self.repository.is_none() || self.ask_index(folder, Tracked::has) {
            Nesting::Entered
        } else if self.ask_index(folder, Tracked::has_below) {
            Nesting::Ordinary
        } else {
            Nesting::Foreign
        }
    }

    pub(super) fn admits(&self, path: &str, is_folder: bool) -> bool {
        !self.matches(path, is_folder)
            || self.overrides.ignores(&self.full(path), is_folder).is_none()
                && self.tracks(path, is_folder)
    }

    /// Says whether git tracks this file or submodule, or anything in this folder.
    pub(super) fn tracks(&self, path: &str, is_folder: bool) -> bool {
        self.ask_index(path, Tracked::has) || is_folder && self.ask_index(path, Tracked::has_below)
    }

    /// Says whether the patterns ignore a path, tracked or not.
    fn matches(&self, path: &str, is_folder: bool) -> bool {
        let full = self.full(path);
        self.overrides.ignores(&full, is_folder).unwrap_or_else(|| {
            self.only_tracked || self.gitignores.ignores(&full, is_folder) == Some(true)
        })
    }

    fn ask_index(&self, path: &str, question: fn(&Tracked, &str) -> bool) -> bool {
        (self.repository.as_ref())
            .is_some_and(|(git, start)| question(&git.tracked(), &self.full(path)[*start..]))
    }
}
