//! Sorts a project's Markdown into spec files, design docs, arrow docs and decision docs.
//!
//! `schema_version` plays no part: projects mix the layouts of both versions, and keep files
//! elsewhere that only the index or an arrow doc names.

use super::docs::{Doc, Docs};
use super::files::Files;
use super::root::Root;
use crate::format::index::Index;
use crate::format::paths::{
    self, ARROWS, DECISIONS, DOC_FOLDERS, INTENT, LLDS, SPECS, below, is_document,
};
use crate::format::references::{Reference, Section};
use crate::format::specs::Spec;

/// The documents of each role, in order of path.
#[derive(Default)]
pub struct Layout {
    pub spec_files: Docs,
    pub design_docs: Docs,
    pub arrow_docs: Docs,
    pub decision_docs: Docs,
    /// Documents in the method's folders that have no role, yet hold what looks like specs.
    pub strays: Vec<Doc>,
    /// For each segment, the document that its `detail` names.
    pub details: Vec<Option<Doc>>,
    /// For each segment, what its `specs` and `lld` keys name.
    pub indexed: Vec<Named>,
    /// For each arrow doc, what its EARS and LLD lists name.
    pub listed: Vec<Named>,
    /// For each spec file, the design docs that it links to.
    pub linked: Vec<Vec<Doc>>,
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
                None if may_hide_specs(&doc) => layout.strays.push(doc),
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
        for Doc { content, .. } in &specs {
            let mut linked =
                Named::new(root, files, &known, [], content.section(Section::Lld)).design_docs;
            let has_other_role = |doc: &Doc| {
                [&specs, &arrows, &decisions].iter().any(|docs| docs.find(&doc.path).is_some())
            };
            linked.retain(|doc| !has_other_role(doc));
            linked.iter().for_each(|doc| designs.add(doc));
            layout.linked.push(linked);
        }
        layout.strays.retain(|doc| specs.find(&doc.path).is_none());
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

fn stem_ends_with(path: &str, end: &str) -> bool {
    let stem = paths::markdown_stem(path).unwrap_or("").as_bytes();
    stem.len() >= end.len() && stem[stem.len() - end.len()..].eq_ignore_ascii_case(end.as_bytes())
}

pub(super) fn holds_specs(doc: &Doc) -> bool {
    let is_design = stem_ends_with(&doc.path, "-design") || stem_ends_with(&doc.path, ".lld");
    stem_ends_with(&doc.path, "-specs")
        || (!is_design && doc.content.specs.iter().any(Spec::is_unmistakable))
}

fn may_hide_specs(doc: &Doc) -> bool {
    let content = &doc.content;
    [INTENT, SPECS].iter().any(|folder| below(&doc.path, folder).is_some())
        && !(content.specs.is_empty() && content.unread.is_empty() && content.problems.is_empty())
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
