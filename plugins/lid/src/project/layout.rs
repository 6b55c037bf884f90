//! Sorts a project's Markdown into spec files, design docs, arrow docs and decision docs.
//!
//! `schema_version` plays no part: projects mix the layouts of both versions, and keep files
//! elsewhere that only the index or an arrow doc names.

use std::sync::Arc;

use super::docs::{Doc, Docs};
use super::root::Root;
use super::scan::Scan;
use crate::format::index::Index;
use crate::format::paths::{
    self, ARROWS, DECISIONS, DOC_FOLDERS, INDEX, INTENT, LLDS, SPECS, below,
};
use crate::format::references::{Reference, Section};
use crate::format::specs::Spec;

/// The scanned files, in order of path.
#[derive(Clone)]
pub struct Files {
    pub scans: Vec<(Arc<str>, Arc<Scan>)>,
    /// Whether some were read past the tree, so that no event tells of their changes.
    pub has_unwatched: bool,
    /// Paths that were looked for in vain. They could appear where the tree does not see them.
    pub absent: Vec<String>,
}

impl Files {
    /// Takes the tree's files, and the method's own folders even if they are ignored or links.
    pub fn new(root: &Root, scans: Vec<(Arc<str>, Arc<Scan>)>) -> Self {
        let mut files = Self { scans, has_unwatched: false, absent: Vec::new() };
        for folder in DOC_FOLDERS {
            if files.under(folder).next().is_none() && files.is_on_disk(root, folder) {
                // A folder that cannot be listed is reported where a document points into it.
                let listed = root.list(folder).unwrap_or_default();
                for path in listed.iter().filter(|path| paths::markdown_stem(path).is_some()) {
                    files.insert(path, Scan::from_disk(root, path).into());
                }
            }
        }
        if files.get(INDEX).is_none() {
            files.has_unwatched = true;
            files.insert(INDEX, Scan::from_disk(root, INDEX).into());
        }
        files
    }

    fn is_on_disk(&mut self, root: &Root, path: &str) -> bool {
        let is_there = root.has(path);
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
    fn named(&mut self, root: &Root, known: &Docs, reference: &Reference) -> Vec<Doc> {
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

/// The documents of each role, in order of path.
#[derive(Default)]
pub struct Layout {
    pub spec_files: Docs,
    pub design_docs: Docs,
    pub arrow_docs: Docs,
    pub decision_docs: Docs,
    /// Documents in the method's folders that hold spec lines, and have no role by their place.
    pub strays: Vec<Doc>,
    /// For each segment, the document that its `detail` names.
    pub details: Vec<Option<Doc>>,
    /// For each segment, what its `specs` and `lld` keys name.
    pub indexed: Vec<Named>,
    /// For each arrow doc, what its EARS and LLD lists name.
    pub listed: Vec<Named>,
}

#[derive(Default)]
pub struct Named {
    pub spec_files: Vec<Doc>,
    pub design_docs: Vec<Doc>,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Specs,
    Design,
    Arrow,
    Decision,
}

impl Layout {
    pub fn new(root: &Root, index: &Index, files: &mut Files) -> Self {
        let mut layout = Self::default();
        let (mut known, mut found) = (Docs::default(), <[Docs; 4]>::default());
        let candidates = DOC_FOLDERS.iter().flat_map(|folder| files.under(folder));
        for (path, scan) in candidates.filter(|(path, _)| is_document(path)) {
            let doc = Doc { path: path.clone(), content: scan.document(root, path) };
            known.add(&doc);
            match role_by_place(&doc, index) {
                Some(role) => found[role as usize].add(&doc),
                None if below(path, INTENT).is_some() && holds_specs(&doc) => {
                    layout.strays.push(doc)
                }
                None => {}
            }
        }
        let [mut specs, mut designs, mut arrows, mut decisions] = found;

        for segment in &index.segments {
            let file = segment.detail.iter().filter(|detail| {
                detail.candidates.iter().any(|path| paths::markdown_stem(path).is_some())
            });
            let detail = file.flat_map(|detail| files.named(root, &known, detail)).next();
            if let Some(doc) = &detail
                && specs.find(&doc.path).is_none()
                && designs.find(&doc.path).is_none()
            {
                let is_design =
                    below(&doc.path, INTENT).is_some() && doc.content.references.is_empty();
                (if is_design { &mut designs } else { &mut arrows }).add(doc);
            }
            layout.details.push(detail);
            layout.indexed.push(Named::new(
                root,
                files,
                &known,
                &segment.spec_files,
                &segment.design_docs,
            ));
        }
        arrows.sort();
        for Doc { content, .. } in &arrows {
            let (ears, lld) = (content.section(Section::Ears), content.section(Section::Lld));
            layout.listed.push(Named::new(root, files, &known, ears, lld));
        }
        for named in layout.indexed.iter().chain(&layout.listed) {
            named.spec_files.iter().for_each(|doc| specs.add(doc));
            named.design_docs.iter().for_each(|doc| designs.add(doc));
        }
        specs.sort();
        designs.sort();
        decisions.sort();
        [layout.spec_files, layout.design_docs, layout.arrow_docs, layout.decision_docs] =
            [specs, designs, arrows, decisions];
        layout
    }
}

impl Named {
    fn new<'a>(
        root: &Root,
        files: &mut Files,
        known: &Docs,
        specs: impl IntoIterator<Item = &'a Reference>,
        designs: impl IntoIterator<Item = &'a Reference>,
    ) -> Self {
        // A folder holds files of several roles; a file that is named outright has the one given.
        let is_outright = |reference: &Reference, doc: &Doc| {
            reference.candidates.iter().any(|path| **path == *doc.path)
        };
        let mut named = Self::default();
        for reference in specs {
            let docs = files.named(root, known, reference).into_iter();
            named
                .spec_files
                .extend(docs.filter(|doc| is_outright(reference, doc) || holds_specs(doc)));
        }
        for reference in designs {
            let docs = files.named(root, known, reference).into_iter().filter(|doc| {
                let is_other =
                    holds_specs(doc) || paths::name(paths::folder(&doc.path)) == "decisions";
                !doc.path.ends_with("high-level-design.md")
                    && (is_outright(reference, doc) || !is_other)
            });
            named.design_docs.extend(docs);
        }
        named
    }
}

fn is_document(path: &str) -> bool {
    paths::markdown_stem(path)
        .is_some_and(|stem| !stem.starts_with('_') && !stem.eq_ignore_ascii_case("readme"))
}

fn stem_ends_with(path: &str, end: &str) -> bool {
    let stem = paths::markdown_stem(path).unwrap_or("").as_bytes();
    stem.len() >= end.len() && stem[stem.len() - end.len()..].eq_ignore_ascii_case(end.as_bytes())
}

fn holds_specs(doc: &Doc) -> bool {
    let is_design = stem_ends_with(&doc.path, "-design") || stem_ends_with(&doc.path, ".lld");
    let is_surely_one = |spec: &Spec| spec.place.marker.is_some() || spec.shall_clauses > 0;
    stem_ends_with(&doc.path, "-specs")
        || (!is_design && doc.content.specs.iter().any(is_surely_one))
}

fn role_by_place(doc: &Doc, index: &Index) -> Option<Role> {
    let path = &*doc.path;
    let is_named_for_segment =
        || paths::markdown_stem(path).and_then(|stem| index.get(stem)).is_some();
    if let Some(rest) = below(path, ARROWS) {
        return (!rest.split('/').any(|part| part.starts_with('_'))).then_some(Role::Arrow);
    }
    if below(path, SPECS).is_some() {
        return (holds_specs(doc) || is_named_for_segment()).then_some(Role::Specs);
    }
    if let Some(rest) = below(path, DECISIONS) {
        return (!rest.contains('/')).then_some(Role::Decision);
    }
    let is_decision = paths::name(paths::folder(path)) == "decisions";
    let is_of_segment_decisions = paths::name(path).starts_with("decisions-");
    if is_decision && !is_of_segment_decisions && below(path, INTENT).is_some() {
        Some(Role::Decision)
    } else if stem_ends_with(path, "-specs") {
        Some(Role::Specs)
    } else if below(path, LLDS).is_some()
        || stem_ends_with(path, "-design")
        || stem_ends_with(path, ".lld")
        || is_named_for_segment()
    {
        Some(Role::Design)
    } else {
        // `specs.md` and `cart-spec.md` would otherwise be passed over in silence.
        (paths::name(path).contains("spec") && holds_specs(doc)).then_some(Role::Specs)
    }
}
