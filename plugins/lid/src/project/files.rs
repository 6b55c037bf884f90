//! What is known of each of a project's files.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::docs::{Doc, Docs};
use super::root::Root;
use super::scan::Scan;
use crate::format::paths::{self, DOC_FOLDERS, INDEX, is_document};
use crate::format::references::Reference;

/// How an earlier version of the project differs from the disk, apart from the content of files.
#[derive(Default)]
pub struct Past {
    /// Files that it did not have yet.
    pub added: BTreeSet<String>,
    /// Files that it still had.
    pub deleted: BTreeSet<String>,
}

/// The scanned files, in order of path.
#[derive(Clone)]
pub struct Files {
    pub scans: Vec<(Arc<str>, Arc<Scan>)>,
    /// Whether some were read past the tree, so that no event tells of their changes.
    pub has_unwatched: bool,
    /// Paths that were looked for in vain. They could appear where the tree does not see them.
    pub absent: Vec<String>,
    /// `None` for the files as they are now.
    pub past: Option<Arc<Past>>,
}

impl Files {
    /// Takes the tree's files, and the method's own folders even if they are ignored or links.
    pub fn new(root: &Root, scans: Vec<(Arc<str>, Arc<Scan>)>) -> Self {
        let mut files = Self { scans, has_unwatched: false, absent: Vec::new(), past: None };
        for folder in DOC_FOLDERS {
            if files.under(folder).next().is_none() && files.is_on_disk(root, folder) {
                // A folder that cannot be listed is reported where a document points into it.
                let listed = root.list(folder).unwrap_or_default();
                for path in listed.iter().filter(|path| paths::markdown_stem(path).is_some()) {
                    files.insert(path, Scan::from_disk(root, path).into());
                }
            }
        }
        if files.get(INDEX).is_none() && files.is_on_disk(root, INDEX) {
            files.insert(INDEX, Scan::from_disk(root, INDEX).into());
        }
        files
    }

    /// The files as they once were, given the earlier scans of those that differ.
    pub fn rewound(&self, past: Past, mut scans: Vec<(Arc<str>, Arc<Scan>)>) -> Self {
        scans.extend(self.scans.iter().filter(|(path, _)| !past.added.contains(&**path)).cloned());
        // The sort is stable, so of two scans of a file the earlier one stays.
        scans.sort_by(|(a, _), (b, _)| a.cmp(b));
        scans.dedup_by(|(a, _), (b, _)| a == b);
        Self { scans, has_unwatched: false, absent: Vec::new(), past: Some(Arc::new(past)) }
    }

    /// Whether a file on disk is one that these files did not have yet.
    pub fn predates(&self, path: &str) -> bool {
        self.past.as_ref().is_some_and(|past| past.added.contains(path))
    }

    fn is_on_disk(&mut self, root: &Root, path: &str) -> bool {
        let is_there = root.has_exactly(path) && !self.predates(path);
        self.has_unwatched |= is_there;
        self.absent.extend((!is_there).then(|| path.into()));
        is_there
    }

    pub fn position(&self, path: &str) -> Result<usize, usize> {
        self.scans.binary_search_by(|(other, _)| (**other).cmp(path))
    }

    pub fn get(&self, path: &str) -> Option<&Scan> {
        self.position(path).ok().map(|at| &*self.scans[at].1)
    }

    pub fn insert(&mut self, path: &str, scan: Arc<Scan>) {
        match self.position(path) {
            Ok(at) => self.scans[at].1 = scan,
            Err(at) => self.scans.insert(at, (path.into(), scan)),
        }
    }

    /// For each file, its position among `later` ones, if it has not been read again.
    pub fn positions_in(&self, later: &Self) -> Vec<Option<u32>> {
        let mut later = later.scans.iter().zip(0..).peekable();
        let position = |(path, scan): &(Arc<str>, Arc<Scan>)| {
            // Comparing pointers first spares fetching nearly every path.
            let is_ours = |other: &Arc<Scan>| Arc::ptr_eq(other, scan);
            while later.next_if(|((other, own), _)| !is_ours(own) && other <= path).is_some() {}
            later.next_if(|((_, own), _)| is_ours(own)).map(|(_, at)| at)
        };
        self.scans.iter().map(position).collect()
    }

    pub fn under(&self, folder: &str) -> impl Iterator<Item = &(Arc<str>, Arc<Scan>)> {
        let start = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let first = self.scans.partition_point(|(path, _)| **path < *start);
        self.scans[first..].iter().take_while(move |(path, _)| path.starts_with(&start))
    }

    /// The Markdown files that a reference names: one, or those of a folder or a glob. Most name
    /// one of the `known`, which spares a search.
    pub(super) fn named(&mut self, root: &Root, known: &Docs, reference: &Reference) -> Vec<Doc> {
        let doc = |(path, scan): &(Arc<str>, Arc<Scan>)| Doc {
            path: path.clone(),
            content: scan.document(root, path),
        };
        for path in &reference.candidates {
            if paths::is_glob(path) || paths::markdown_stem(path).is_none() {
                let glob = paths::is_glob(path).then(|| paths::glob(path)).flatten();
                let folder =
                    path.split_once(['*', '?']).map_or(&**path, |(start, _)| paths::folder(start));
                let matching = self.under(folder).filter(|(file, _)| {
                    is_document(file)
                        && glob.as_ref().map_or(!path.is_empty(), |glob| glob.is_match(&**file))
                });
                let docs: Vec<_> = matching.map(doc).collect();
                if !docs.is_empty() {
                    return docs;
                }
                continue;
            }
            if let Some(doc) = known.find(path) {
                return vec![doc.clone()];
            }
            if self.get(path).is_none() && self.is_on_disk(root, path) {
                self.insert(path, Scan::from_disk(root, path).into());
            }
            if let Ok(at) = self.position(path) {
                return vec![doc(&self.scans[at])];
            }
        }
        Vec::new()
    }
}
