//! Reads `docs/arrows/index.yaml`, in each shape that projects give it.

use repo_files::Redacted;
use rustc_hash::{FxHashMap, FxHashSet};

use super::paths::{ARROWS, normalize};
use super::references::{Reference, leading_paths};
use super::yaml::{self, Node, Value};
use super::{Located, Problem, id};

/// The statuses that the method defines. Projects add their own.
pub const STATUSES: [&str; 9] =
    ["UNMAPPED", "MAPPED", "AUDITED", "OK", "PARTIAL", "BROKEN", "STALE", "OBSOLETE", "MERGED"];
/// Stands for the status of a segment that has none.
const NO_STATUS: &str = "UNSPECIFIED";
/// The keys that can hold the segments.
pub const SECTIONS: [&str; 2] = ["arrows", "segments"];
/// The keys that can hold a listed segment's ID. Beside `id`, `name` is a title.
pub const ID_KEYS: [&str; 2] = ["id", "name"];

#[derive(Default)]
pub struct Index {
    /// Whether the project has none, so that this one was made from the names of its files.
    pub is_inferred: bool,
    pub schema_version: Option<u64>,
    /// In order of ID.
    pub segments: Vec<Segment>,
    positions: FxHashMap<String, usize>,
    pub taxonomy: Vec<Located<String>>,
    /// Paths and bare file names that are known to belong to no segment.
    pub unmapped: FxHashSet<String>,
    pub problems: Vec<Problem>,
    /// What an edit starts from.
    pub source: String,
    pub tree: Node,
    /// The first of the problems that make `source` invalid as YAML.
    pub yaml_fault: Option<Problem>,
}

#[derive(Default)]
pub struct Segment {
    pub id: String,
    pub line: u32,
    pub status: String,
    pub parent: Option<Located<String>>,
    pub children: Links,
    pub blocks: Links,
    pub blocked_by: Links,
    pub merged_into: Option<Located<String>>,
    pub detail: Option<Reference>,
    pub next: Option<String>,
    pub drift: Option<String>,
    pub audited_sha: Option<Located<String>>,
    pub prefix: Option<Located<String>>,
    pub spec_files: Vec<Reference>,
    pub design_docs: Vec<Reference>,
    pub sources: Vec<Reference>,
}

/// A list of segment IDs.
#[derive(Default)]
pub struct Links {
    /// Whether the key is there, even if the list is empty.
    pub declared: bool,
    pub entries: Vec<Located<String>>,
}

impl Links {
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|entry| entry.value.as_str())
    }
}

impl Segment {
    pub fn parent_id(&self) -> Option<&str> {
        self.parent.as_ref().map(|parent| parent.value.as_str())
    }

    /// People write `none` where YAML wants `null`.
    fn drop_links_to_none(&mut self) {
        let is_none = |link: &Located<String>| link.value.eq_ignore_ascii_case("none");
        self.parent.take_if(|link| is_none(link));
        self.merged_into.take_if(|link| is_none(link));
        for links in [&mut self.children, &mut self.blocks, &mut self.blocked_by] {
            links.entries.retain(|link| !is_none(link));
        }
    }
}

impl Index {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let (root, problems) = yaml::parse_leniently(text)?;
        let sections: Vec<_> = SECTIONS.iter().filter_map(|key| root.get(key)).collect();
        let has_segments = sections.iter().any(|section| !section.items().is_empty());
        if let Some(problem) = problems.first().filter(|_| !has_segments) {
            return Err(problem.clone());
        }
        if !matches!(root.value, Value::Map(_) | Value::Null) {
            return Err(Problem::new("a list or text where a map with `arrows:` belongs", 1));
        }
        let yaml_fault = problems.first().cloned();
        let mut index = Self { problems, source: text.into(), ..Self::default() };
        if sections.is_empty() {
            index.problems.push(Problem::new("an index with no `arrows:` key", 1));
        }
        if let Some(version) = index.scalar(&root, "schema_version") {
            index.schema_version = version.value.split('.').next().and_then(|n| n.parse().ok());
            if index.schema_version.is_none() {
                index.misshapen("schema_version", "a number", version.line);
            }
        }
        sections.into_iter().for_each(|section| index.read_section(section));
        index.segments.sort_by(|a, b| a.id.cmp(&b.id));
        index.segments.dedup_by(|later, first| {
            if later.id == first.id {
                let problem = format!("a second segment `{}`", later.id);
                index.problems.push(Problem::new(problem, later.line));
            }
            later.id == first.id
        });
        index.positions =
            index.segments.iter().map(|segment| segment.id.clone()).zip(0..).collect();
        if index.position("none").is_none() {
            index.segments.iter_mut().for_each(Segment::drop_links_to_none);
        }
        for (_, cluster) in root.get("taxonomy").map_or(&[][..], Node::entries) {
            index.read_cluster(cluster);
        }
        root.get("unmapped").into_iter().for_each(|node| index.read_unmapped(node));
        Ok(Self { tree: root, yaml_fault, ..index })
    }

    pub fn position(&self, id: &str) -> Option<usize> {
        self.positions.get(id).copied()
    }

    pub fn get(&self, id: &str) -> Option<&Segment> {
        self.position(id).map(|at| &self.segments[at])
    }

    /// The segment called `id`, its parent, and so on. A loop of parents ends it.
    pub fn lineage(&self, id: &str) -> Vec<&Segment> {
        let mut seen = FxHashSet::default();
        std::iter::successors(self.get(id), |segment| self.get(segment.parent_id()?))
            .take_while(|segment| seen.insert(&segment.id))
            .collect()
    }

    fn read_section(&mut self, section: &Node) {
        if let Value::Map(entries) = &section.value {
            for (key, body) in entries {
                self.read_segment(key.text(), key.line, body);
            }
            return;
        }
        for item in section.items() {
            self.read_segment(listed_id(item), item.line, item);
        }
    }

    fn read_segment(&mut self, id: Option<&str>, line: u32, body: &Node) {
        let Some(id) = id else {
            return self.problems.push(Problem::new("a segment with no ID", line));
        };
        if !matches!(body.value, Value::Map(_) | Value::Null) {
            self.misshapen(id, "a map of fields", line);
        }
        let status = self.scalar(body, "status").map(|status| status.value.to_uppercase());
        let segment = Segment {
            id: shown(id, line).value,
            line,
            status: status.unwrap_or_else(|| NO_STATUS.into()),
            parent: self.scalar(body, "parent"),
            children: self.links(body, "children"),
            blocks: self.links(body, "blocks"),
            blocked_by: self.links(body, "blockedBy"),
            merged_into: self.scalar(body, "merged_into"),
            detail: self.detail(body),
            next: self.note(body, "next"),
            drift: self.note(body, "drift"),
            audited_sha: self.scalar(body, "audited_sha"),
            prefix: (self.scalar(body, "prefix")).map(|Located { value, line }| {
                Located::new(value.trim_end_matches(['-', '*']), line)
            }),
            spec_files: pointers(body, &["specs"]),
            design_docs: pointers(body, &["lld", "path"]),
            sources: pointers(body, &["sources", "source_dirs"]),
        };
        self.segments.push(segment);
    }

    fn misshapen(&mut self, key: &str, wanted: &str, line: u32) {
        self.problems.push(Problem::new(format!("a `{key:.80}` that is not {wanted}"), line));
    }

    fn scalar(&mut self, map: &Node, key: &str) -> Option<Located<String>> {
        let node = map.get(key).filter(|node| node.value != Value::Null)?;
        if node.text().is_none() {
            self.misshapen(key, "a single value", node.line);
        }
        let text = node.text()?.trim();
        (!text.is_empty()).then(|| shown(text, node.line))
    }

    fn links(&mut self, map: &Node, key: &str) -> Links {
        let Some(node) = map.get(key) else { return Links::default() };
        let mut entries = Vec::new();
        for item in node.items() {
            match item.text() {
                Some(text) => entries.push(shown(text, item.line)),
                None => self.misshapen(key, "text or a list of texts", item.line),
            }
        }
        Links { declared: true, entries }
    }

    fn note(&mut self, map: &Node, key: &str) -> Option<String> {
        let note = self.links(map, key).ids().collect::<Vec<_>>().join("; ");
        (!note.is_empty()).then_some(note)
    }

    fn detail(&mut self, body: &Node) -> Option<Reference> {
        let (written, bases) = match self.scalar(body, "detail") {
            Some(detail) => (detail, [ARROWS, ""]),
            None => (self.scalar(body, "arrow").or(self.scalar(body, "arrow_doc"))?, ["", ARROWS]),
        };
        let path = written.value.split('#').next().unwrap_or_default();
        // A path that leaves the root from its proper base gets no second chance.
        let candidates = bases.iter().map_while(|base| normalize(base, path)).collect();
        Some(Reference { candidates, line: written.line, written: written.value, certain: true })
    }

    fn read_cluster(&mut self, cluster: &Node) {
        let members = ["segments", "arrows", "members"].iter().find_map(|key| cluster.get(key));
        for member in members.unwrap_or(cluster).items() {
            let is_listed = !std::ptr::eq(member, cluster);
            if let Some(name) = member.text()
                && name != "standalone"
                && (is_listed || id::is_segment_id(name))
            {
                self.taxonomy.push(shown(name, member.line));
            }
        }
    }

    fn read_unmapped(&mut self, node: &Node) {
        match &node.value {
            Value::Null => {}
            Value::Text(text) => {
                let paths = leading_paths(text, node.line, "").into_iter();
                self.unmapped.extend(paths.flat_map(|path| path.candidates));
            }
            Value::List(items) => items.iter().for_each(|item| self.read_unmapped(item)),
            Value::Map(entries) => entries.iter().for_each(|(_, value)| self.read_unmapped(value)),
        }
    }
}

/// Any value can end up in a result, perhaps in capitals or cut short, where a secret would no
/// longer be recognised. Edits start from `source` and `tree`, which stay as they are.
fn shown(text: &str, line: u32) -> Located<String> {
    Located::new(Redacted::message(text).into_string(), line)
}

/// The ID of a segment that is an item of a list.
pub fn listed_id(item: &Node) -> Option<&str> {
    ID_KEYS.iter().find_map(|key| item.get(key)?.text())
}

fn pointers(body: &Node, keys: &[&str]) -> Vec<Reference> {
    let items = keys.iter().filter_map(|key| body.get(key)).flat_map(Node::items);
    items.flat_map(|item| leading_paths(item.text().unwrap_or(""), item.line, ARROWS)).collect()
}
