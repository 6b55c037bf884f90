//! Keeps a project up to date between calls.

use std::sync::Arc;

use repo_files::{Cancel, Tree};

use super::Project;
use super::forecast::Forecast;
use super::layout::Files;
use super::root::Root;
use super::scan::Scanner;
use crate::error::{Error, Result};
use crate::format::paths;
use crate::format::references::Reference;
use crate::git::Git;

pub struct Workspace {
    root: Root,
    tree: Tree<Scanner>,
    project: Option<Project>,
    git: Git,
    forecast: Arc<Forecast>,
}

/// What checks look at: a project, and the disk around it.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub project: &'a Project,
    pub tree: &'a Tree<Scanner>,
    pub git: &'a Git,
    pub forecast: &'a Forecast,
}

impl Workspace {
    pub fn new(root: Root) -> Self {
        let forecast = Arc::<Forecast>::default();
        let tree = Tree::new(root.path(), Scanner(forecast.clone()));
        Self { git: Git::new(root.path()), root, tree, project: None, forecast }
    }

    /// The project with every edit that was made before this call.
    pub fn refresh(&mut self, cancel: Cancel) -> Result<View<'_>> {
        self.git.refresh();
        let is_unchanged = self.tree.refresh(cancel).map_err(Error::Tree)?.is_empty();
        let foreseen = self.forecast.take_if_true(self.tree.iter().map(|(_, scan)| scan));
        let is_current = is_unchanged || foreseen.is_some();
        let is_whole = |project: &Project| {
            let Files { has_unwatched, absent, .. } = &project.files;
            !has_unwatched && !absent.iter().any(|path| self.root.has(path))
        };
        let project = match foreseen.or(self.project.take()) {
            Some(project) if is_current && is_whole(&project) => project,
            earlier => {
                let scans = self.tree.iter().map(|(path, scan)| (path.clone(), scan.clone()));
                let files = Files::new(&self.root, scans.collect());
                Project::new(self.root.clone(), files, earlier.as_ref())?
            }
        };
        let Self { tree, git, forecast, .. } = self;
        Ok(View { project: self.project.insert(project), tree, git, forecast })
    }
}

impl View<'_> {
    /// Whether a reference leads to a file or a folder, or as a glob matches one.
    pub fn exists(&self, reference: &Reference) -> bool {
        reference.candidates.iter().any(|path| {
            self.tree.contains(path)
                || self.project.files.get(path).is_some()
                || self.project.root.has(path)
                || (paths::is_glob(path) && self.matches_any(path))
        })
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
        self.tree.paths().any(|path| is_match(path))
            || (start.contains('/') && on_disk().iter().any(|path| is_match(path)))
    }
}
