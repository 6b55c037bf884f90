//! Works out which documents and specs belong to each segment.
//!
//! A spec's ID does not tell: real prefixes are short, such as `BOOT` for `bootstrap`. So a segment
//! owns files, and the specs in them.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::docs::{Doc, Docs};
use super::layout::{Layout, Named};
use super::specs::{SpecNo, Specs};
use crate::format::id;
use crate::format::index::{Index, Segment};
use crate::format::paths;

#[derive(Default)]
pub struct Holdings {
    pub arrow_doc: Option<Doc>,
    pub spec_files: Vec<Doc>,
    pub design_docs: Vec<Doc>,
    pub specs: Vec<SpecNo>,
    /// Whether a spec file was found by its name, so that no other segment has a better claim.
    is_namesake: bool,
}

/// The holdings of each segment of the index, in its order.
pub fn assign(index: &Index, layout: &Layout, specs: &Specs) -> Vec<Holdings> {
    let arrows = ByName::new(&layout.arrow_docs);
    let spec_files = ByName::new(&layout.spec_files);
    let designs = ByName::new(&layout.design_docs);
    let nothing = Named::default();
    let mut all = Vec::with_capacity(index.segments.len());
    for (at, segment) in index.segments.iter().enumerate() {
        let detail = layout.details[at].as_ref();
        let detail_in = |docs: &Docs| docs.find(&detail?.path).cloned();
        let arrow_doc = detail_in(&layout.arrow_docs).or_else(|| arrows.find(index, segment));
        let arrow = arrow_doc.as_ref().and_then(|doc| layout.arrow_docs.position(&doc.path));
        let (indexed, listed) =
            (&layout.indexed[at], arrow.map_or(&nothing, |at| &layout.listed[at]));

        let design = detail_in(&layout.design_docs).or_else(|| designs.find(index, segment));
        let beside_design = || {
            let path = format!("{}-specs.md", design.as_ref()?.path.strip_suffix("-design.md")?);
            layout.spec_files.find(&path).cloned()
        };
        let namesake = spec_files
            .find(index, segment)
            .or_else(|| detail_in(&layout.spec_files))
            .or_else(beside_design);
        let spec_files = first_of(&indexed.spec_files, namesake.as_slice(), &listed.spec_files);
        let is_namesake =
            namesake.is_some_and(|doc| spec_files.iter().any(|file| file.path == doc.path));
        let mut design_docs =
            first_of(&indexed.design_docs, design.as_slice(), &listed.design_docs);
        if design_docs.is_empty() {
            let files = spec_files.iter().filter_map(|doc| layout.spec_files.position(&doc.path));
            let linked: Vec<_> = files.flat_map(|at| layout.linked[at].iter().cloned()).collect();
            design_docs = first_of(&linked, &[], &[]);
        }
        all.push(Holdings { arrow_doc, spec_files, design_docs, specs: Vec::new(), is_namesake });
    }
    assign_specs(index, layout, specs, &mut all);
    all
}

/// The first list that has any documents, each once.
fn first_of(indexed: &[Doc], namesake: &[Doc], listed: &[Doc]) -> Vec<Doc> {
    let docs = [indexed, namesake, listed].into_iter().find(|docs| !docs.is_empty());
    let mut seen = FxHashSet::default();
    docs.unwrap_or(&[]).iter().filter(|doc| seen.insert(&doc.path)).cloned().collect()
}

fn assign_specs(index: &Index, layout: &Layout, specs: &Specs, all: &mut [Holdings]) {
    let mut owners = vec![Vec::new(); layout.spec_files.len()];
    for (at, holdings) in all.iter().enumerate() {
        let files =
            holdings.spec_files.iter().filter_map(|doc| layout.spec_files.position(&doc.path));
        files.for_each(|file| owners[file].push(at));
    }
    for (file, owners) in owners.iter().enumerate() {
        let inside = specs.in_file(file);
        if let [only] = owners[..] {
            all[only].specs.extend(inside);
            continue;
        }
        let claim = |&at: &usize| {
            let mut claimed = claimed(&index.segments[at], &all[at], specs, &inside);
            claimed.sort_unstable();
            claimed.dedup();
            claimed
        };
        let claims: Vec<_> = owners.iter().map(claim).collect();
        let taken: FxHashSet<_> = claims.iter().flatten().collect();
        // A spec that nobody names, as a new one is, goes with its stem if one segment has that.
        let mut by_stem: FxHashMap<&str, Option<usize>> = FxHashMap::default();
        for (&at, claimed) in owners.iter().zip(&claims) {
            for &no in claimed {
                let owner = by_stem.entry(id::stem(&specs.get(no).id)).or_insert(Some(at));
                owner.take_if(|owner| *owner != at);
            }
        }
        for (&at, claimed) in owners.iter().zip(&claims) {
            let follows = |no: &SpecNo| {
                !taken.contains(no) && by_stem.get(id::stem(&specs.get(*no).id)) == Some(&Some(at))
            };
            match claimed.is_empty() {
                true => all[at].specs.extend(inside.clone()),
                false => all[at]
                    .specs
                    .extend(claimed.iter().copied().chain(inside.clone().filter(follows))),
            }
        }
    }
    let parents: FxHashSet<_> = index.segments.iter().filter_map(Segment::parent_id).collect();
    for (segment, holdings) in index.segments.iter().zip(all) {
        // A group's children have prefixes that start as its own would, yet keep their specs.
        if holdings.spec_files.is_empty() {
            let is_unowned = |no: &SpecNo| {
                (segment.children.entries.is_empty() && !parents.contains(&*segment.id))
                    || layout
                        .spec_files
                        .position(&specs.file(*no).path)
                        .is_some_and(|file| owners[file].is_empty())
            };
            holdings.specs = specs.named_by(&own_prefix(segment));
            holdings.specs.retain(is_unowned);
        }
        holdings.specs.sort_unstable();
    }
}

fn own_prefix(segment: &Segment) -> id::Target {
    let declared = segment.prefix.as_ref().map(|prefix| prefix.value.clone());
    id::Target::Prefix(declared.unwrap_or_else(|| segment.id.to_ascii_uppercase()).into())
}

/// The specs of a shared file that a segment names: beside the file's path, else anywhere in its
/// arrow doc, else by its prefix. None, if the file is named for the segment.
fn claimed(
    segment: &Segment,
    holdings: &Holdings,
    specs: &Specs,
    inside: &std::ops::Range<SpecNo>,
) -> Vec<SpecNo> {
    if holdings.is_namesake {
        return Vec::new();
    }
    let arrow = holdings.arrow_doc.as_ref().map(|doc| Arc::clone(&doc.content)).unwrap_or_default();
    let prefix = own_prefix(segment);
    let tiers: [Vec<_>; 3] = [
        arrow.listed_specs.iter().collect(),
        arrow.mentions.iter().map(|mention| &mention.target).collect(),
        vec![&prefix],
    ];
    let named = |targets: Vec<&id::Target>| -> Vec<SpecNo> {
        targets
            .into_iter()
            .flat_map(|target| specs.named_by(target))
            .filter(|no| inside.contains(no))
            .collect()
    };
    tiers.into_iter().map(named).find(|named| !named.is_empty()).unwrap_or_default()
}

/// Documents by the segment that their names point to.
struct ByName<'a>(FxHashMap<&'a str, Vec<&'a Doc>>);

impl<'a> ByName<'a> {
    fn new(docs: &'a [Doc]) -> Self {
        let mut by_name: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for doc in docs {
            by_name.entry(paths::segment_name(&doc.path)).or_default().push(doc);
        }
        Self(by_name)
    }

    /// Two parents may each have a `health`, so an ID can be the path: `web-health`, `web/health`.
    fn by_path(&self, id: &str) -> Option<Doc> {
        let names = id.match_indices(['-', '/', '.']).map(|(at, _)| &id[at + 1..]);
        let mut docs = names.filter_map(|name| self.0.get(name)).flatten();
        let is_at_path = |doc: &&&Doc| {
            let folders = paths::below(paths::folder(&doc.path), paths::INTENT).unwrap_or("");
            folders.split(['-', '/']).eq(id.split(['-', '/', '.']))
        };
        docs.find(is_at_path).map(|&doc| doc.clone())
    }

    /// Of several, takes the one whose folders match the segment's ancestors best.
    fn find(&self, index: &Index, segment: &Segment) -> Option<Doc> {
        let Some(docs) = self.0.get(segment.id.as_str()) else { return self.by_path(&segment.id) };
        if let [only] = docs[..] {
            return Some(only.clone());
        }
        let lineage = index.lineage(&segment.id);
        let misfit = |doc: &&&Doc| {
            let folders: Vec<_> = paths::folder(&doc.path).split('/').collect();
            let missing =
                lineage.iter().filter(|node| !folders.contains(&node.id.as_str())).count();
            (missing, folders.len())
        };
        docs.iter().min_by_key(misfit).map(|&doc| doc.clone())
    }
}
