//! Parsed Markdown files, to be gone through in order or found by path.

use std::ops::Deref;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::format::document::Document;

#[derive(Clone)]
pub struct Doc {
    pub path: Arc<str>,
    pub content: Arc<Document>,
}

/// Documents, each once.
#[derive(Default)]
pub struct Docs {
    docs: Vec<Doc>,
    positions: FxHashMap<Arc<str>, usize>,
}

impl Docs {
    pub fn position(&self, path: &str) -> Option<usize> {
        self.positions.get(path).copied()
    }

    pub fn find(&self, path: &str) -> Option<&Doc> {
        self.position(path).map(|at| &self.docs[at])
    }

    pub(super) fn add(&mut self, doc: &Doc) {
        if self.position(&doc.path).is_none() {
            self.positions.insert(doc.path.clone(), self.docs.len());
            self.docs.push(doc.clone());
        }
    }

    /// Puts them in order of path.
    pub(super) fn sort(&mut self) {
        if !self.docs.is_sorted_by_key(|doc| &doc.path) {
            self.docs.sort_by(|a, b| a.path.cmp(&b.path));
            self.positions.extend(self.docs.iter().map(|doc| doc.path.clone()).zip(0..));
        }
    }
}

impl Deref for Docs {
    type Target = [Doc];

    fn deref(&self) -> &[Doc] {
        &self.docs
    }
}

impl<'a> IntoIterator for &'a Docs {
    type Item = &'a Doc;
    type IntoIter = std::slice::Iter<'a, Doc>;

    fn into_iter(self) -> Self::IntoIter {
        self.docs.iter()
    }
}
