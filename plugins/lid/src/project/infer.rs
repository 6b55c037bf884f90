//! Projects that have no index: how one is recognised, and the index that its files imply.
//!
//! That index is made as text. Reading parses it like any other, and `lid_init` writes it down, so
//! adopting a project cannot change what its segments own.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::docs::Doc;
use super::files::Files;
use super::layout::{Layout, holds_specs};
use super::root::Root;
use crate::error::{Error, Result};
use crate::format::Problem;
use crate::format::document::Document;
use crate::format::index::Index;
use crate::format::paths::{self, ARROWS, INDEX, INTENT, LLDS, SPECS, is_document};
use crate::format::yaml::scalar;

/// The nearest folder at or above `path` that holds an index. If there is none, or only beyond the
/// repository, it is the nearest that is a project without one.
pub fn find_root(path: &Path) -> Result<Root> {
    let refuse = |cause: &str| {
        Error::NotAProject(format!(
            "{:.300}: {cause}. Give a path inside a LID project. If the user wants one here, lid_init starts it",
            path.to_string_lossy()
        ))
    };
    let start = dunce::canonicalize(path).map_err(|error| refuse(&error.to_string()))?;
    let indexed = start.ancestors().position(|folder| folder.join(INDEX).is_file());
    let nearer: Vec<_> = start.ancestors().take(indexed.unwrap_or(usize::MAX)).collect();
    let reach = match indexed {
        Some(_) => {
            nearer.iter().rposition(|folder| folder.join(".git").exists()).map_or(0, |at| at + 1)
        }
        None => nearer.len(),
    };
    let candidates = nearer[..reach].iter().filter(|folder| folder.join("docs").is_dir());
    let unindexed = candidates.map(|folder| Root::at(folder)).find(is_project);
    unindexed.or_else(|| Some(Root::at(start.ancestors().nth(indexed?)?))).ok_or_else(|| {
        refuse(
            "no docs/arrows/index.yaml, and no specs in docs/specs or docs/intent, at or above it",
        )
    })
}

/// The index that the files imply. The `earlier` one is kept if it says the same.
pub(super) fn index(
    root: &Root,
    files: &mut Files,
    earlier: Option<&Arc<Index>>,
) -> Result<Arc<Index>, Problem> {
    let text = segments(&Layout::new(root, &Index::default(), files), None);
    if let Some(same) = earlier.filter(|index| index.is_inferred && index.source == text) {
        return Ok(same.clone());
    }
    let mut index = Index::parse(&text)?;
    index.is_inferred = true;
    Ok(Arc::new(index))
}

/// The `arrows:` with which a project that has no index is adopted.
pub fn adopted_segments(root: &Root, files: &Files) -> String {
    segments(&Layout::new(root, &Index::default(), &mut files.clone()), Some("MAPPED"))
}

/// Whether a folder keeps specs or designs where the method does. Other tools put unrelated prose
/// into `docs/specs`, so there a file must hold a spec or be named as spec files are.
pub fn is_project(root: &Root) -> bool {
    let documents = |folder| {
        let files =
            if root.has(folder) { root.list(folder).unwrap_or_default() } else { Vec::new() };
        files.into_iter().filter(|path| is_document(path))
    };
    let has_specs = |path: &String| {
        let bytes = root.read(path).ok().flatten().unwrap_or_default();
        let content = Document::decode(path, &bytes);
        !content.hidden_ids.is_empty()
            || holds_specs(&Doc { path: (**path).into(), content: content.into() })
    };
    documents(LLDS).next().is_some()
        || documents(INTENT).any(|path| path.ends_with("-design.md") || has_specs(&path))
        || documents(SPECS).any(|path| has_specs(&path))
}

#[derive(Default)]
struct Draft<'a> {
    id: String,
    spec_files: Vec<&'a str>,
    design_docs: Vec<&'a str>,
}

/// A folder, and the name that files in it give their segment.
type Home<'a> = (&'a str, &'a str);

fn home(path: &str) -> Home<'_> {
    (paths::folder(path), paths::segment_name(path))
}

/// The `arrows:` of an index with a segment for each spec file, and for each design doc that
/// belongs to none. `status` is what every segment gets.
fn segments(layout: &Layout, status: Option<&str>) -> String {
    let mut drafts = drafts(layout);
    name(&mut drafts);
    let mut text = String::from(if drafts.is_empty() { "arrows: {}\n" } else { "arrows:\n" });
    let arrows: FxHashMap<_, _> = layout
        .arrow_docs
        .iter()
        .rev()
        .map(|doc| (paths::segment_name(&doc.path), &*doc.path))
        .collect();
    for (&(folder, name), Draft { id, spec_files, design_docs }) in &drafts {
        text += &format!("  {}:\n", scalar(id));
        let mut field = |key: &str, value: &str| text += &format!("    {key}: {value}\n");
        status.inspect(|status| field("status", status));
        let above = std::iter::successors(Some(folder), |folder| Some(paths::folder(folder)));
        let nodes = above.take_while(|folder| paths::below(folder, INTENT).is_some());
        let mut homes =
            nodes.map(|node| (node, paths::name(node))).filter(|&at| at != (folder, name));
        homes.find_map(|at| drafts.get(&at)).inspect(|parent| field("parent", &scalar(&parent.id)));
        // A design doc elsewhere would be taken for an arrow doc.
        let is_in_place =
            |path: &&&str| [LLDS, INTENT].iter().any(|at| paths::below(path, at).is_some());
        let detail =
            arrows.get(name).or(design_docs.iter().find(is_in_place)).or(spec_files.first());
        detail.inspect(|path| field("detail", &scalar(&from_arrows(path))));
        for (key, files) in [("specs", spec_files), ("lld", design_docs)] {
            let pointers: Vec<_> = files.iter().map(|path| pointer(path)).collect();
            match &pointers[..] {
                [] => {}
                [only] => field(key, only),
                several => field(key, &format!("[{}]", several.join(", "))),
            }
        }
    }
    text
}

fn drafts(layout: &Layout) -> BTreeMap<Home<'_>, Draft<'_>> {
    let mut drafts: BTreeMap<_, Draft> = BTreeMap::new();
    let mut claimed = FxHashSet::default();
    for (doc, linked) in layout.spec_files.iter().zip(&layout.linked) {
        let draft = drafts.entry(home(&doc.path)).or_default();
        draft.spec_files.push(&doc.path);
        draft.design_docs.extend(linked.iter().map(|doc| &*doc.path));
        claimed.extend(linked.iter().map(|doc| &*doc.path));
    }
    let mut by_name: FxHashMap<_, Vec<_>> = FxHashMap::default();
    drafts.keys().for_each(|&at| by_name.entry(slug(at.1)).or_default().push(at));
    for Doc { path, .. } in &layout.design_docs {
        let own = home(path);
        // In the flat layout, a segment's two files are in two folders.
        let is_apart = |folder| paths::below(folder, INTENT).is_none();
        let namesake = match by_name.get(&slug(own.1)).map_or(&[][..], Vec::as_slice) {
            all if all.contains(&own) => Some(own),
            &[only] if is_apart(only.0) || is_apart(own.0) => Some(only),
            all => all.iter().copied().find(|at| paths::name(at.0) == paths::name(own.0)),
        };
        if let Some(at) = namesake.or((!claimed.contains(&**path)).then_some(own)) {
            drafts.entry(at).or_default().design_docs.push(path);
        }
    }
    for draft in drafts.values_mut() {
        let mut seen = FxHashSet::default();
        draft.design_docs.retain(|&path| seen.insert(path));
    }
    drafts
}

/// Gives each draft its name as its ID, or where two share one, its folders' names too.
fn name(drafts: &mut BTreeMap<Home, Draft>) {
    let mut counts: FxHashMap<_, usize> = FxHashMap::default();
    drafts.keys().for_each(|(_, name)| *counts.entry(slug(name)).or_default() += 1);
    let mut taken = FxHashSet::default();
    for (&(folder, name), draft) in drafts {
        let inner = [INTENT, SPECS, LLDS].iter().find_map(|top| paths::below(folder, top));
        let id = match inner.filter(|_| counts[&slug(name)] > 1) {
            Some(inner) if paths::name(inner) == name => slug(inner),
            Some(inner) => slug(&format!("{inner}-{name}")),
            None => slug(name),
        };
        let mut choices = std::iter::once(id.clone()).chain((2_u32..).map(|n| format!("{id}-{n}")));
        draft.id = choices.find(|id| taken.insert(id.clone())).unwrap_or_default();
    }
}

/// `01_Shopping Cart` as `shopping-cart`.
fn slug(name: &str) -> String {
    let name = name.to_lowercase();
    let start = name.trim_start_matches(|c: char| !c.is_alphabetic());
    let start = if start.is_empty() { &name } else { start };
    let words: Vec<_> =
        start.split(|c: char| !c.is_alphanumeric()).filter(|w| !w.is_empty()).collect();
    if words.is_empty() { "segment".into() } else { words.join("-") }
}

fn from_arrows(path: &str) -> String {
    match (paths::below(path, ARROWS), paths::below(path, "docs")) {
        (Some(inside), _) => inside.into(),
        (None, Some(beside)) => format!("../{beside}"),
        (None, None) => format!("../../{path}"),
    }
}

/// In a bare path, a blank or a bracket could be taken for the start of a remark.
fn pointer(path: &str) -> String {
    match scalar(path) {
        plain if plain == path => plain,
        _ => scalar(&format!("[{}]({})", paths::segment_name(path), from_arrows(path))),
    }
}
