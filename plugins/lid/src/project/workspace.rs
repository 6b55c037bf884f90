//! Keeps a project up to date between calls.

use std::collections::BTreeSet;
use std::sync::Arc;

use repo_files::{Cancel, Tree};

use super::Project;
use super::files::Files;
use super::forecast::Forecast;
use super::root::Root;
use super::scanner::Scanner;
use crate::error::{Error, Result};
use crate::format::paths;
use crate::format::references::Reference;

pub struct Workspace {
    root: Root,
    tree: Tree<Scanner>,
    project: Option<Arc<Project>>,
    forecast: Arc<Forecast>,
}

/// What checks look at: a project, and the disk around it.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub project: &'a Arc<Project>,
    pub tree: &'a Tree<Scanner>,
    pub forecast: &'a Forecast,
}

impl Workspace {
    pub fn new(root: Root) -> Self {
        let forecast = Arc::<Forecast>::default();
        let tree = Tree::new(root.path(), Scanner(forecast.clone()));
        Self { root, tree, project: None, forecast }
    }

    /// The project with every edit that was made before this call.
    pub fn refresh(&mut self, cancel: Cancel) -> Result<View<'_>> {
        let is_unchanged = self.tree.refresh(cancel).map_err(Error::Tree)?.is_empty();
        let foreseen = self.forecast.take_if_true(self.tree.iter().map(|(_, scan)| scan));
        let is_current = is_unchanged || foreseen.is_some();
        let is_whole = |project: &Project| {
            let Files { has_unwatched, absent, .. } = &project.files;
            !has_unwatched && !absent.iter().any(|path| self.root.has_exactly(path))
        };
        let project = match foreseen.or(self.project.take()) {
            Some(project) if is_current && is_whole(&project) => project,
            earlier => {
                let scans = self.tree.iter().map(|(path, scan)| (path.clone(), scan.clone()));
                let files = Files::new(&self.root, scans.collect());
                Arc::new(Project::new(self.root.clone(), files, earlier.as_deref())?)
            }
        };
        let Self { tree, forecast, .. } = self;
        Ok(View { project: self.project.insert(project), tree, forecast })
    }

    /// The project as it was last refreshed, unless that failed.
    pub fn latest(&self) -> Option<View<'_>> {
        Some(View { project: self.project.as_ref()?, tree: &self.tree, forecast: &self.forecast })
    }
}

impl View<'_> {
    /// The same disk around another version of the project.
    pub fn of<'a>(&'a self, project: &'a Arc<Project>) -> View<'a> {
        View { project, ..*self }
    }

    /// The path of every file that is not ignored.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        let files = &self.project.files;
        let deleted = files.past.iter().flat_map(|past| &past.deleted).map(String::as_str);
        self.tree.paths().map(|path| &**path).filter(|path| !files.predates(path)).chain(deleted)
    }

    /// Whether a reference leads to a file or a folder, or as a glob matches one.
    pub fn exists(&self, reference: &Reference) -> bool {
        let matches = |path: &str| paths::is_glob(path) && self.matches_any(path);
        reference.candidates.iter().any(|path| self.has(path) || matches(path))
    }

    fn has(&self, path: &str) -> bool {
        let Project { root, files, .. } = &**self.project;
        if let Some(past) = &files.past {
            let is_at = |file: &str| file == path || paths::below(file, path).is_some();
            let touches = |set: &BTreeSet<String>| {
                set.contains(path)
                    || set.range(format!("{path}/")..).next().is_some_and(|f| is_at(f))
            };
            if touches(&past.deleted) || touches(&past.added) {
                return touches(&past.deleted) || self.paths().any(is_at);
            }
        }
        self.tree.contains(path) || files.get(path).is_some() || root.has_exactly(path)
    }

    fn matches_any(&self, pattern: &str) -> bool {
        let Some(glob) = paths::glob(pattern) else { return false };
        let start = pattern.split(['*', '?', '[']).next().unwrap_or("");
        let is_match = |path: &str| {
            let mut folders = std::iter::successors(Some(path), |path| {
                path.rsplit_once('/').map(|(folder, _)| folder)
            });
            path.starts_with(start) && folders.any(|path| glob.is_match(path))
        };
        // The tree lacks ignored files, and a document may well point at what a build makes.
        let on_disk = || self.project.root.list(paths::folder(start)).unwrap_or_default();
        let is_match_on_disk = |path: &String| is_match(path) && !self.project.files.predates(path);
        self.paths().any(is_match)
            || (start.contains('/') && on_disk().iter().any(is_match_on_disk))
    }
}
