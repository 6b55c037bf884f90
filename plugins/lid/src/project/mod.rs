//! A project as it stands at one moment: its index, documents, specs and citations, tied together.

pub mod docs;
pub mod files;
mod forecast;
pub mod infer;
pub mod layout;
mod ownership;
mod prefix;
pub mod root;
pub mod scan;
mod scanner;
pub mod specs;
pub mod workspace;

use std::sync::Arc;

use self::docs::Doc;
use self::files::Files;
use self::layout::Layout;
use self::ownership::Holdings;
use self::root::Root;
use self::specs::{Citations, Site, SpecNo, Specs};
use crate::error::{Error, Result, suggest};
use crate::finding::Memo;
use crate::format::index::Index;
use crate::format::kind::Kind;
use crate::format::paths::{self, INDEX};
use crate::format::references::{Reference, Section};

const NEWEST_SCHEMA: u64 = 2;

pub struct Project {
    pub root: Root,
    pub files: Files,
    pub index: Arc<Index>,
    pub layout: Layout,
    pub specs: Specs,
    pub citations: Citations,
    /// For each segment of the index.
    pub holdings: Vec<Holdings>,
    pub findings: Memo,
}

impl Project {
    /// Ties scanned files together. It parses nothing again, so it is quick enough to do for every
    /// change, and for an edit before it is written. What still holds of `earlier` is shared.
    pub fn new(root: Root, mut files: Files, earlier: Option<&Self>) -> Result<Self> {
        let broken = |cause: String| {
            Error::NotAProject(format!("{}{cause}. Fix it and call again", root.show(INDEX)))
        };
        let index = match files.get(INDEX).map(|scan| (scan.index.clone(), &scan.fault)) {
            Some((Some(index), _)) => index,
            Some((None, fault)) => {
                return Err(broken(format!(": {}", fault.as_deref().unwrap_or("unreadable"))));
            }
            None => infer::index(&root, &mut files, earlier.map(|earlier| &earlier.index)),
        };
        let index =
            index.map_err(|problem| broken(format!(":{}: {}", problem.line, problem.value)))?;
        if let Some(version) = index.schema_version.filter(|&version| version > NEWEST_SCHEMA) {
            return Err(Error::Version(version));
        }
        let layout = Layout::new(&root, &index, &mut files);
        let carried = earlier.and_then(|earlier| earlier.specs.carried_to(&layout.spec_files));
        let earlier = earlier.filter(|_| carried.is_some());
        let specs = carried.unwrap_or_else(|| Specs::new(&layout.spec_files));
        let citations = match earlier {
            Some(earlier) => earlier.citations.carried_to(&earlier.files, &files, &specs),
            None => Citations::new(&files, &specs),
        };
        let holdings = ownership::assign(&index, &layout, &specs);
        Ok(Self {
            root,
            files,
            index,
            layout,
            specs,
            citations,
            holdings,
            findings: Memo::default(),
        })
    }

    /// The file at which to report what concerns the whole project.
    pub fn anchor(&self) -> &str {
        let first = self.layout.spec_files.first().filter(|_| self.index.is_inferred);
        first.map_or(INDEX, |doc| &doc.path)
    }

    /// The position of a segment whose ID was typed in any case.
    pub fn segment(&self, id: &str) -> Result<usize> {
        let ids = || self.index.segments.iter().map(|segment| segment.id.as_str());
        let found = self
            .index
            .position(id)
            .or_else(|| ids().position(|own| own.eq_ignore_ascii_case(id.trim())));
        found.ok_or_else(|| {
            let next = "lid_list_segments lists them, and lid_add_segment adds one";
            Error::SegmentNotFound(id.into(), suggest(id, ids(), next))
        })
    }

    /// The first definition of an exact ID.
    pub fn spec(&self, id: &str) -> Result<SpecNo> {
        self.specs.find(id).ok_or_else(|| {
            Error::SpecNotFound(
                id.into(),
                suggest(id, self.specs.ids(), "lid_search finds specs by ID or text"),
            )
        })
    }

    /// The segment that a spec belongs to most closely.
    pub fn owner(&self, no: SpecNo) -> Option<usize> {
        let owners = self
            .holdings
            .iter()
            .enumerate()
            .filter(|(_, held)| held.specs.binary_search(&no).is_ok());
        owners.min_by_key(|(_, held)| held.specs.len()).map(|(at, _)| at)
    }

    pub fn path(&self, site: &Site) -> &str {
        &self.files.scans[site.file as usize].0
    }

    pub fn sites(&self, no: SpecNo) -> &[Site] {
        self.citations.of(self.specs.first_definition(no))
    }

    pub fn is_tested(&self, no: SpecNo) -> bool {
        self.sites(no).iter().any(|site| site.kind == Kind::Test)
    }

    /// The code and tests that the documents of the segment at this position point at.
    pub fn sources(&self, segment: usize) -> impl Iterator<Item = &Reference> {
        let holdings = &self.holdings[segment];
        let listed = holdings.arrow_doc.iter().flat_map(|Doc { content, .. }| {
            content.section(Section::Code).chain(content.section(Section::Tests))
        });
        let artifacts = holdings.spec_files.iter().flat_map(|doc| &doc.content.artifacts);
        self.index.segments[segment].sources.iter().chain(listed).chain(artifacts)
    }

    /// The segment that a decision doc is filed under, or the folder's name if it is none's. `None`
    /// for a decision of the whole project.
    pub fn decision_node<'a>(&'a self, decision: &'a Doc) -> Option<&'a str> {
        let folder = paths::folder(paths::folder(&decision.path));
        let name = paths::name(paths::below(folder, paths::INTENT)?);
        let keeps_files_there = |held: &Holdings| {
            held.design_docs
                .iter()
                .chain(&held.spec_files)
                .any(|doc| paths::folder(&doc.path) == folder)
        };
        let at =
            self.index.position(name).or_else(|| self.holdings.iter().position(keeps_files_there));
        Some(at.map_or(name, |at| &self.index.segments[at].id))
    }
}
