//! All specs of a project, and who cites them.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::docs::Doc;
use super::files::Files;
use crate::format::id::{self, Target};
use crate::format::kind::Kind;
use crate::format::specs::Spec;

/// A spec's place in the project's order: by file, then by line.
pub type SpecNo = usize;

pub struct Specs {
    files: Vec<Doc>,
    numbers: Arc<Numbers>,
}

/// What follows from the IDs and their order alone, and so outlasts most edits.
#[derive(Default)]
struct Numbers {
    /// For each file, the number of its first spec.
    starts: Vec<SpecNo>,
    /// For each spec, its file.
    homes: Vec<u32>,
    /// For each spec, the first definition of its ID.
    firsts: Vec<u32>,
    by_id: FxHashMap<Arc<str>, u32>,
    /// First definitions in order of stem and number. Only ranges and wildcards need it.
    sorted: OnceLock<Vec<SpecNo>>,
}

impl Specs {
    pub fn new(files: &[Doc]) -> Self {
        let mut numbers = Numbers::default();
        let Numbers { starts, homes, firsts, by_id, .. } = &mut numbers;
        by_id.reserve(files.iter().map(|file| file.content.specs.len()).sum());
        for (home, file) in files.iter().enumerate() {
            starts.push(homes.len());
            for spec in &file.content.specs {
                firsts.push(*by_id.entry(spec.id.clone()).or_insert(homes.len() as u32));
                homes.push(home as u32);
            }
        }
        Self { files: files.to_vec(), numbers: Arc::new(numbers) }
    }

    /// The specs of these files, if they define the same IDs in the same places as ours.
    pub fn carried_to(&self, files: &[Doc]) -> Option<Self> {
        fn ids(doc: &Doc) -> impl Iterator<Item = &str> {
            doc.content.specs.iter().map(|spec| &*spec.id)
        }
        let is_alike = |(old, new): (&Doc, &Doc)| {
            Arc::ptr_eq(&old.content, &new.content) || ids(old).eq(ids(new))
        };
        (self.files.len() == files.len() && self.files.iter().zip(files).all(is_alike))
            .then(|| Self { files: files.to_vec(), numbers: self.numbers.clone() })
    }

    pub fn all(&self) -> Range<SpecNo> {
        0..self.numbers.homes.len()
    }

    /// The specs of the spec file at this position.
    pub fn in_file(&self, file: usize) -> Range<SpecNo> {
        self.numbers.starts[file]..self.numbers.starts[file] + self.files[file].content.specs.len()
    }

    pub fn get(&self, no: SpecNo) -> &Spec {
        let home = self.numbers.homes[no] as usize;
        &self.files[home].content.specs[no - self.numbers.starts[home]]
    }

    pub fn file(&self, no: SpecNo) -> &Doc {
        &self.files[self.numbers.homes[no] as usize]
    }

    pub fn find(&self, id: &str) -> Option<SpecNo> {
        self.numbers.by_id.get(id).map(|&no| no as usize)
    }

    /// Finds an ID that was typed in any case.
    pub fn find_loosely(&self, id: &str) -> Option<SpecNo> {
        let id = id.trim();
        self.find(id).or_else(|| self.all().find(|&no| self.get(no).id.eq_ignore_ascii_case(id)))
    }

    pub fn first_definition(&self, no: SpecNo) -> SpecNo {
        self.numbers.firsts[no] as usize
    }

    /// The first definition of each ID. Later ones are a fault of their own.
    pub fn definitions(&self) -> impl Iterator<Item = SpecNo> {
        self.all().filter(|&no| self.first_definition(no) == no)
    }

    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.all().map(|no| &*self.get(no).id)
    }

    /// The defined specs that a target names.
    pub fn named_by(&self, target: &Target) -> Vec<SpecNo> {
        fn key(id: &str) -> (&str, Option<u64>, &str) {
            (id::stem(id), id::number(id), id)
        }
        let sorted = || {
            self.numbers.sorted.get_or_init(|| {
                let mut firsts: Vec<_> =
                    self.numbers.by_id.values().map(|&no| no as usize).collect();
                firsts.sort_by_cached_key(|&no| key(&self.get(no).id));
                firsts
            })
        };
        let from = |start| {
            let first = sorted().partition_point(|&no| key(&self.get(no).id) < start);
            sorted()[first..].iter().map(|&no| (no, &*self.get(no).id))
        };
        match target {
            Target::Id(id) => self.find(id).into_iter().collect(),
            Target::Range(first, last) => from(key(first))
                .take_while(|(_, id)| key(id) <= key(last))
                .map(|(no, _)| no)
                .collect(),
            Target::Prefix(prefix) => from((prefix, None, ""))
                .take_while(|(_, id)| id::stem(id).starts_with(&**prefix))
                .filter_map(|(no, id)| id::has_prefix(id, prefix).then_some(no))
                .collect(),
        }
    }
}

/// Where a citation stands. `file` is a position in [`Files::scans`].
#[derive(Clone, Copy, PartialEq)]
pub struct Site {
    pub file: u32,
    pub line: u32,
    pub kind: Kind,
}

pub struct Citations {
    /// In order of spec, file and line.
    sites: Vec<Site>,
    /// For each spec and one more, where its sites start.
    starts: Vec<u32>,
    /// Citations of IDs that no spec file defines.
    pub undefined: Vec<(Box<str>, Site)>,
}

impl Citations {
    pub fn new(files: &Files, specs: &Specs) -> Self {
        Self::completed(Vec::new(), Vec::new(), 0..files.scans.len(), files, specs)
    }

    /// The citations of `files`, where ours are those of `earlier` ones and the specs have kept
    /// their numbers. Only the IDs in changed files are looked up.
    pub fn carried_to(&self, earlier: &Files, files: &Files, specs: &Specs) -> Self {
        let positions = earlier.positions_in(files);
        let moved = |site: &Site| Some(Site { file: positions[site.file as usize]?, ..*site });
        let mut found = Vec::with_capacity(self.sites.len());
        for no in specs.all() {
            found.extend(self.of(no).iter().filter_map(|site| Some((no as u32, moved(site)?))));
        }
        let undefined =
            self.undefined.iter().filter_map(|(id, site)| Some((id.clone(), moved(site)?)));
        let mut kept = positions.iter().flatten().peekable();
        let changed = (0..files.scans.len()).filter(|&at| kept.next_if_eq(&&(at as u32)).is_none());
        Self::completed(found, undefined.collect(), changed, files, specs)
    }

    /// Adds the citations of the `remaining` files to those found in the others.
    fn completed(
        mut found: Vec<(u32, Site)>,
        mut undefined: Vec<(Box<str>, Site)>,
        remaining: impl Iterator<Item = usize>,
        files: &Files,
        specs: &Specs,
    ) -> Self {
        // One line can name an ID twice, yet is one citation.
        let mut latest = vec![None; specs.all().len()];
        for file in remaining {
            for citation in &files.scans[file].1.citations {
                let site = Site { file: file as u32, line: citation.line, kind: citation.kind };
                let mut cite = |no: SpecNo| {
                    if latest[no].replace(site) != Some(site) {
                        found.push((no as u32, site));
                    }
                };
                if let Target::Range(..) = citation.target {
                    specs.named_by(&citation.target).into_iter().for_each(&mut cite);
                }
                for id in citation.target.ends() {
                    match specs.find(id) {
                        Some(no) => cite(no),
                        None if citation.listed => undefined.push((id.into(), site)),
                        None => {}
                    }
                }
            }
        }
        undefined.sort_by(|(a, at), (b, bt)| (at.file, at.line, a).cmp(&(bt.file, bt.line, b)));
        undefined.dedup();
        // A counting sort: counts become ends, and filling from the back leaves the starts.
        let mut starts = vec![0; specs.all().len() + 1];
        found.iter().for_each(|&(no, _)| starts[no as usize] += 1);
        for no in 1..starts.len() {
            starts[no] += starts[no - 1];
        }
        let mut sites: Vec<_> = found.iter().map(|&(_, site)| site).collect();
        for (no, site) in found.into_iter().rev() {
            starts[no as usize] -= 1;
            sites[starts[no as usize] as usize] = site;
        }
        for ends in starts.windows(2) {
            sites[ends[0] as usize..ends[1] as usize].sort_by_key(|site| site.file);
        }
        Self { sites, starts, undefined }
    }

    /// The citations of a first definition.
    pub fn of(&self, no: SpecNo) -> &[Site] {
        &self.sites[self.starts[no] as usize..self.starts[no + 1] as usize]
    }
}
