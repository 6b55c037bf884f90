//! Gathers what an agent needs to work on a spec or a file, within a budget.

use std::collections::BTreeMap;

use packhost_plugin_api::text::{head, pretty_json_size};
use repo_files::Redacted;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use text_rank::{Bm25, Vocabulary, idf};

use crate::format::document::blocks::heading_starts;
use crate::format::id;
use crate::format::kind::Kind;
use crate::format::mentions::Mention;
use crate::format::specs::Status;
use crate::format::text::{self, line_at};
use crate::project::Project;
use crate::project::specs::{Site, SpecNo};

const EXCERPT_LINES: usize = 24;
const EXCERPT_BYTES: usize = 1200;
/// A section that matches less well than this share of the best one is left out.
const RELEVANCE: f32 = 0.5;
/// Room for the result's own keys.
const FRAME_BYTES: usize = 160;

#[derive(Default, Serialize)]
pub struct Context<'a> {
    specs: Vec<SpecEntry<'a>>,
    design: Vec<Passage>,
    citations: Vec<Excerpt<'a>>,
    #[serde(skip_serializing_if = "Omitted::is_nothing")]
    pub omitted: Omitted,
}

#[derive(Default, Serialize)]
pub struct Omitted {
    specs: usize,
    design: usize,
    citations: usize,
    excerpts: usize,
}

impl Omitted {
    pub fn is_nothing(&self) -> bool {
        self.specs + self.design + self.citations + self.excerpts == 0
    }
}

#[derive(Serialize)]
struct SpecEntry<'a> {
    id: &'a str,
    status: Status,
    text: Redacted,
    file: String,
    line: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    segment: Option<&'a str>,
}

#[derive(Serialize)]
struct Passage {
    file: String,
    line: u32,
    text: String,
}

#[derive(Serialize)]
struct Excerpt<'a> {
    file: String,
    line: u32,
    kind: Kind,
    specs: Vec<&'a str>,
    #[serde(skip_serializing_if = "String::is_empty")]
    excerpt: String,
}

/// The specs that a file cites or defines, or else those of the segments that list it.
pub fn specs_of_file(project: &Project, path: &str) -> Vec<SpecNo> {
    if let Some(file) = project.layout.spec_files.position(path) {
        return project.specs.in_file(file).collect();
    }
    let file = project.files.position(path).ok();
    let is_cited =
        |&no: &SpecNo| project.citations.of(no).iter().any(|site| Some(site.file as usize) == file);
    let mut specs: Vec<_> = project.specs.all().filter(is_cited).collect();
    if specs.is_empty() {
        for (at, held) in project.holdings.iter().enumerate() {
            let is_doc =
                held.design_docs.iter().chain(&held.arrow_doc).any(|doc| *doc.path == *path);
            if is_doc || project.sources(at).any(|reference| reference.matcher()(path)) {
                specs.extend(&held.specs);
            }
        }
        specs.sort_unstable();
        specs.dedup();
    }
    specs
}

/// The bytes that are left for a result.
struct Budget(usize);

impl Budget {
    /// Pays for an item of one of the result's lists, unless that leaves less than `reserve`.
    fn pays(&mut self, item: &impl Serialize, reserve: usize) -> bool {
        self.pays_bytes(pretty_json_size(item, 2), reserve)
    }

    fn pays_bytes(&mut self, bytes: usize, reserve: usize) -> bool {
        let fits = bytes + reserve <= self.0;
        self.0 -= if fits { bytes } else { 0 };
        fits
    }
}

/// Spends the budget on the specs, then on where they are cited, then on design and excerpts alike.
pub fn gather<'a>(project: &'a Project, specs: &[SpecNo], max_bytes: usize) -> Context<'a> {
    let mut context = Context::default();
    let mut budget = Budget(max_bytes.saturating_sub(FRAME_BYTES));
    let mut owners = Vec::new();
    for &no in specs {
        let (spec, owner) = (project.specs.get(no), project.owner(no));
        let segment = owner.map(|at| &*project.index.segments[at].id);
        let file = project.root.show(&project.specs.file(no).path);
        let entry = SpecEntry {
            id: &spec.id,
            status: spec.status,
            text: Redacted::message(&*spec.text),
            file,
            line: spec.line,
            segment,
        };
        if !budget.pays(&entry, if context.specs.is_empty() { 0 } else { max_bytes / 2 }) {
            break;
        }
        context.specs.push(entry);
        owners.extend(owner.filter(|at| !owners.contains(at)));
    }
    context.omitted.specs = specs.len() - context.specs.len();
    let specs = &specs[..context.specs.len()];

    let (sites, reserve) = (sites(project, specs), budget.0 / 2);
    for (site, specs) in &sites {
        let file = project.root.show(project.path(site));
        let entry = Excerpt {
            file,
            line: site.line,
            kind: site.kind,
            specs: specs.clone(),
            excerpt: String::new(),
        };
        if !budget.pays(&entry, reserve) {
            break;
        }
        context.citations.push(entry);
    }
    context.omitted.citations = sites.len() - context.citations.len();

    let reserve = (budget.0 / 2).min(context.citations.len() * EXCERPT_BYTES);
    for mut passage in passages(project, &owners, specs) {
        // The best passage is worth having in part.
        while context.design.is_empty() && pretty_json_size(&passage, 2) + reserve > budget.0 {
            let Some((start, _)) = head(&passage.text, budget.0.min(passage.text.len() * 9 / 10))
                .rsplit_once(['\n', ' '])
            else {
                break;
            };
            passage.text.truncate(start.len());
            context.omitted.design = 1;
        }
        match budget.pays(&passage, reserve) {
            true => context.design.push(passage),
            false => context.omitted.design += 1,
        }
    }

    let mut sources = FxHashMap::default();
    let mut waiting = context.citations.len();
    for (entry, (site, _)) in context.citations.iter_mut().zip(&sites) {
        let source = sources
            .entry(site.file)
            .or_insert_with(|| project.root.read_to_show(project.path(site)).unwrap_or_default());
        let excerpt =
            excerpt(source, site.line, (budget.0 / waiting * 3 / 4).clamp(200, EXCERPT_BYTES));
        match budget.pays_bytes(pretty_json_size(&excerpt, 3) + "\"excerpt\": ".len(), 0) {
            true => entry.excerpt = excerpt,
            false => context.omitted.excerpts += 1,
        }
        waiting -= 1;
    }
    context
}

/// The lines that cite the specs, with code and tests in turn, so that a cut leaves some of each.
fn sites<'a>(project: &'a Project, specs: &[SpecNo]) -> Vec<(Site, Vec<&'a str>)> {
    let mut by_line: BTreeMap<_, (Site, Vec<&str>)> = BTreeMap::new();
    for &no in specs {
        for site in project.sites(no) {
            by_line
                .entry((site.file, site.line))
                .or_insert((*site, Vec::new()))
                .1
                .push(&project.specs.get(no).id);
        }
    }
    let mut turns = [0; 4];
    let mut sites: Vec<_> = by_line
        .into_values()
        .map(|entry| {
            turns[entry.0.kind as usize] += 1;
            ((!entry.0.kind.is_claim(), turns[entry.0.kind as usize]), entry)
        })
        .collect();
    sites.sort_by_key(|(order, _)| *order);
    sites.into_iter().map(|(_, entry)| entry).collect()
}

/// The citing line and what it is written on: up to a blank line after which the indent is back.
fn excerpt(source: &str, line: u32, max_bytes: usize) -> String {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut lines = source.lines().skip(line as usize - 1).take(EXCERPT_LINES);
    let first = lines.next().unwrap_or("");
    let (mut excerpt, mut after_blank, mut has_body) =
        (head(first, max_bytes).to_owned(), false, false);
    for next in lines {
        let is_blank = next.trim().is_empty();
        let is_over = !is_blank && has_body && after_blank && indent(next) <= indent(first);
        if is_over || excerpt.len() + next.len() >= max_bytes {
            break;
        }
        excerpt.extend(["\n", next]);
        (after_blank, has_body) = (is_blank, has_body || !is_blank);
    }
    excerpt.trim_end().into()
}

/// The sections of the segments' design docs that bear on the specs, best first: those that name
/// one, then by the words that they share.
fn passages(project: &Project, segments: &[usize], specs: &[SpecNo]) -> Vec<Passage> {
    let mut seen = FxHashSet::default();
    let mut docs: Vec<_> =
        segments.iter().flat_map(|&at| &project.holdings[at].design_docs).collect();
    if docs.is_empty() {
        // Nothing links the specs to a design, but a design may name them.
        let names = |mention: &Mention| {
            project.specs.named_by(&mention.target).iter().any(|no| specs.contains(no))
        };
        docs.extend(
            project.layout.design_docs.iter().filter(|doc| doc.content.mentions.iter().any(names)),
        );
    }
    let mut sections = Vec::new();
    for doc in docs.into_iter().filter(|doc| seen.insert(&doc.path)) {
        let source = project.root.read_to_show(&doc.path).unwrap_or_default();
        let source = source.trim_start_matches(text::BOM);
        let lines = text::lines(source);
        let mut starts = heading_starts(source);
        starts.extend([0, source.len()]);
        starts.sort_unstable();
        for pair in starts.windows(2) {
            let text = source[pair[0]..pair[1]].trim().replace("\r\n", "\n");
            let is_bare_heading = text.starts_with('#') && !text.contains('\n');
            let is_front_matter = pair[0] == 0 && text.ends_with("---");
            if !(text.is_empty() || is_bare_heading || is_front_matter) {
                sections.push(Passage {
                    file: project.root.show(&doc.path),
                    line: line_at(&lines, pair[0]),
                    text,
                });
            }
        }
    }
    let scores = scores(project, &sections, specs);
    let best = scores.iter().map(|score| score.1).fold(0.0, f32::max);
    let mut ranked: Vec<_> = scores.into_iter().zip(sections).collect();
    ranked.sort_by(|(a, _), (b, _)| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
    let is_relevant = |rank: usize, (names, score): (bool, f32)| {
        rank == 0 || names || (score > 0.0 && score >= best * RELEVANCE)
    };
    ranked
        .into_iter()
        .enumerate()
        .filter(|(rank, (score, _))| is_relevant(*rank, *score))
        .map(|(_, (_, passage))| passage)
        .collect()
}

/// For each section, whether it names one of the specs, and its BM25 score against their text.
fn scores(project: &Project, sections: &[Passage], specs: &[SpecNo]) -> Vec<(bool, f32)> {
    let mut vocabulary = Vocabulary::default();
    let mut query = FxHashSet::default();
    for &no in specs {
        vocabulary.tokenize(&project.specs.get(no).text, |term| {
            query.insert(term);
        });
    }
    // Every requirement says these.
    vocabulary.tokenize("system shall", |term| {
        query.remove(&term);
    });
    let mut matching: FxHashMap<_, usize> = FxHashMap::default();
    let count = |section: &Passage| {
        let (mut counts, mut length) = (FxHashMap::<_, f32>::default(), 0.0);
        vocabulary.tokenize(&section.text, |term| {
            length += 1.0;
            if query.contains(&term) {
                *counts.entry(term).or_default() += 1.0;
            }
        });
        counts.keys().for_each(|&term| *matching.entry(term).or_default() += 1);
        (counts, length)
    };
    let counted: Vec<_> = sections.iter().map(count).collect();
    let average = counted.iter().map(|(_, length)| length).sum::<f32>() / sections.len() as f32;
    let score = |(section, (counts, length)): (&Passage, &(FxHashMap<_, f32>, f32))| {
        let mut targets = id::groups(section.text.as_bytes()).flat_map(|group| group.targets);
        let names = targets
            .any(|target| project.specs.named_by(&target).iter().any(|no| specs.contains(no)));
        let weigh = |(term, &count)| {
            idf(sections.len(), matching[term]) * Bm25::default().score(count, *length, average)
        };
        (names, counts.iter().map(weigh).sum())
    };
    sections.iter().zip(&counted).map(score).collect()
}
