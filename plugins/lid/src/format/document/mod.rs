//! Reads a Markdown file for all that the method may keep in it. Where the file lies, and what
//! points at it, decides later which parts count.

pub mod blocks;

use std::hash::BuildHasher;
use std::sync::Arc;

use repo_files::Redacted;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::id::Target;
use super::mentions::{self, Mention};
use super::references::{Reference, Section, leading_paths};
use super::specs::{self, Form, Spec, Unread, table};
use super::text::{self, Line, after_bullet, has_word, split_label};
use super::{Located, Problem, paths, yaml};

const ARTIFACTS_LABEL: &str = "implementing artifacts";

#[derive(Default)]
pub struct Document {
    /// Of the source, to know the same version again without parsing it.
    digest: u64,
    pub title: Option<String>,
    /// From the front matter.
    pub prefix: Option<Located<String>>,
    pub specs: Vec<Spec>,
    /// Lines that look like specs and are none.
    pub unread: Vec<Unread>,
    /// The specs that one of the `problems` keeps from being read.
    pub hidden_ids: Vec<Arc<str>>,
    pub problems: Vec<Problem>,
    pub artifacts: Vec<Reference>,
    pub references: Vec<(Section, Reference)>,
    /// The design docs and spec files that labelled lines outside the References point at.
    pub links: Vec<(Section, Reference)>,
    /// The specs that the EARS list names beside its paths.
    pub listed_specs: Vec<Target>,
    pub unknown_headings: Vec<Located<String>>,
    pub decisions: Decisions,
    /// The IDs in the prose of a file that is no list of specs.
    pub mentions: Vec<Mention>,
}

#[derive(Default)]
pub struct Decisions {
    pub heading_line: Option<u32>,
    pub rows: usize,
    pub inferred: usize,
}

impl Document {
    pub fn parse(path: &str, source: &str) -> Self {
        let mut document = Self { digest: FxBuildHasher.hash_one(source), ..Self::default() };
        let mut lines = text::lines(source);
        let skipped = document.read_front_matter(source, &lines);
        let body = lines.get(skipped).map_or(source.len(), |line| line.start);
        let home = paths::folder(path);
        let (mut document, mut hidden) = blocks::read(document, source, &lines, home, body);
        hidden.push(0..body);
        for range in hidden {
            let first = lines.partition_point(|line| line.next <= range.start);
            let inside = lines[first..].iter_mut().take_while(|line| line.start < range.end);
            inside.for_each(|line| line.text = "");
        }

        let title = lines.iter().find_map(|line| line.text.strip_prefix("# "));
        document.title = title.map(|title| title.trim().into()).or(document.title);
        (document.specs, document.unread) = specs::parse(&lines);
        document.read_artifacts(&lines, home);
        document.read_links(&lines, home);
        let lists_specs = document.specs.iter().any(|spec| spec.form == Form::Bullet);
        if !lists_specs || !document.references.is_empty() {
            document.mentions = mentions::read(&lines);
        }
        document
    }

    /// Like [`Self::parse`], for a file that may not be UTF-8.
    pub fn decode(path: &str, bytes: &[u8]) -> Self {
        let source = String::from_utf8_lossy(bytes);
        if bytes.contains(&0) {
            // Less its zeros, UTF-16 still shows the IDs, whose citations are then no errors.
            let specs = Self::parse(path, &source.replace(['\0', '\u{fffd}'], "")).specs;
            let hidden_ids = specs.into_iter().map(|spec| spec.id).collect();
            let cause = "a file that is binary or saved as UTF-16, not UTF-8";
            return Self { hidden_ids, ..Self::unreadable(cause.into()) };
        }
        let mut document = Self::parse(path, &source);
        document.problems.extend(text::not_utf8(bytes));
        document
    }

    /// Stands for a file that could not be read.
    pub fn unreadable(cause: String) -> Self {
        Self { problems: vec![Problem::new(cause, 1)], ..Self::default() }
    }

    pub fn is_parsed_from(&self, bytes: &[u8]) -> bool {
        self.digest == FxBuildHasher.hash_one(&*String::from_utf8_lossy(bytes))
    }

    /// The text of each ID's first definition.
    pub fn spec_texts(&self) -> FxHashMap<&Arc<str>, &str> {
        self.specs.iter().rev().map(|spec| (&spec.id, &*spec.text)).collect()
    }

    pub fn section(&self, wanted: Section) -> impl Iterator<Item = &Reference> {
        let all = self.references.iter().chain(&self.links);
        all.filter(move |(section, _)| *section == wanted).map(|(_, reference)| reference)
    }

    /// Reads `- **LLD:** [totals](../lld/cart.md)`, `| Specs | … |` and ``Traces to `cart.md` ``.
    fn read_links(&mut self, lines: &[Line], home: &str) {
        const TRACES: &str = "traces to";
        for line in lines.iter().filter(|line| line.text.contains(".md")) {
            let text = line.text.trim_start_matches(['>', ' ']);
            let text = after_bullet(text).unwrap_or(text);
            let traced = || {
                let (label, rest) =
                    text.trim_start_matches(['*', '_']).split_at_checked(TRACES.len())?;
                label.eq_ignore_ascii_case(TRACES).then_some((label, rest))
            };
            let row = || match table::cells(text, None)[..] {
                [label, rest] => Some((label, rest)),
                _ => None,
            };
            let Some((label, rest)) = split_label(text).or_else(traced).or_else(row) else {
                continue;
            };
            let section = match Section::named(label) {
                Some(section @ (Section::Lld | Section::Ears)) => section,
                _ if has_word(label, &["high", "hld"]) => continue,
                _ if has_word(label, &["design", "lld", "traces"]) => Section::Lld,
                _ => continue,
            };
            let is_markdown = |link: &Reference| paths::markdown_stem(&link.written).is_some();
            let links = leading_paths(rest, line.number, home).into_iter().filter(is_markdown);
            self.links.extend(links.map(|link| (section, link)));
        }
    }

    /// Gives the number of lines that the front matter takes.
    fn read_front_matter(&mut self, source: &str, lines: &[Line]) -> usize {
        let is_rule = |line: &Line| line.text.trim_end() == "---";
        let Some((_, rest)) = lines.split_first().filter(|(first, _)| is_rule(first)) else {
            return 0;
        };
        let Some(length) = rest.iter().position(is_rule) else { return 0 };
        // A rule at the top and another further down can also frame plain Markdown.
        if !specs::parse(&rest[..length]).0.is_empty() {
            return 0;
        }
        let parsed = yaml::parse_leniently(&source[rest[0].start..rest[length].start]);
        let (root, problems) = parsed.unwrap_or_else(|problem| (Default::default(), vec![problem]));
        self.problems.extend(problems.into_iter().map(|p| Problem::new(p.value, p.line + 1)));
        self.prefix = root.get("prefix").and_then(|node| {
            let prefix = Redacted::message(node.text()?.trim().trim_end_matches(['-', '*']));
            Some(Located::new(prefix.into_string(), node.line + 1))
        });
        length + 2
    }

    fn read_artifacts(&mut self, lines: &[Line], home: &str) {
        let mut lines = lines.iter();
        let Some((label, rest)) = lines.find_map(|line| {
            let text = line.text.trim_start_matches(['*', '_', '#', ' ']);
            let (label, rest) = text.split_at_checked(ARTIFACTS_LABEL.len())?;
            label.eq_ignore_ascii_case(ARTIFACTS_LABEL).then_some((line, rest))
        }) else {
            return;
        };
        let inline = rest.trim_start_matches(['*', '_', ':', ' ']);
        self.artifacts = leading_paths(inline, label.number, home);
        let spec_line = self.specs.iter().map(|spec| spec.line).find(|&line| line > label.number);
        for line in lines.filter(|line| !line.is_blank()) {
            match after_bullet(line.text).filter(|_| Some(line.number) != spec_line) {
                Some(entry) => self.artifacts.extend(leading_paths(entry, line.number, home)),
                None => break,
            }
        }
    }
}
