//! Reads a Markdown file for all that the method may keep in it. Where the file lies, and what
//! points at it, decides later which parts count.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag};

use super::id::{self, Target};
use super::references::{Reference, Section, leading_paths};
use super::specs::{self, Spec};
use super::text::{self, Line, after_bullet, has_word, line_at, words};
use super::{Located, Problem, paths, yaml};

const ARTIFACTS_LABEL: &str = "implementing artifacts";

#[derive(Default)]
pub struct Document {
    pub title: Option<String>,
    /// From the front matter.
    pub prefix: Option<Located<String>>,
    pub specs: Vec<Spec>,
    /// Lines that look like specs and are none.
    pub near_specs: Vec<Problem>,
    pub problems: Vec<Problem>,
    pub artifacts: Vec<Reference>,
    pub references: Vec<(Section, Reference)>,
    pub unknown_headings: Vec<Located<String>>,
    pub decisions: Decisions,
    /// The IDs in the prose of a file that defines none.
    pub mentions: Vec<Located<Target>>,
}

#[derive(Default)]
pub struct Decisions {
    pub heading_line: Option<u32>,
    pub rows: usize,
    pub inferred: usize,
}

impl Document {
    pub fn parse(path: &str, source: &str) -> Self {
        let mut document = Self::default();
        let mut lines = text::lines(source);
        let skipped = document.read_front_matter(source, &lines);
        let body = lines.get(skipped).map_or(source.len(), |line| line.start);
        let home = paths::folder(path);
        let mut reader = Reader { document, source, lines: &lines, home, ..Reader::default() };
        reader.read(body);
        let Reader { mut document, hidden, .. } = reader;
        for range in hidden.into_iter().chain([0..body]) {
            let first = lines.partition_point(|line| line.next <= range.start);
            let inside = lines[first..].iter_mut().take_while(|line| line.start < range.end);
            inside.for_each(|line| line.text = "");
        }

        let title = lines.iter().find_map(|line| line.text.strip_prefix("# "));
        document.title = title.map(|title| title.trim().into()).or(document.title);
        (document.specs, document.near_specs) = specs::parse(&lines);
        document.read_artifacts(&lines, home);
        if document.specs.is_empty() || !document.references.is_empty() {
            for line in lines.iter().filter(|line| line.text.contains('-')) {
                let targets = id::groups(line.text.as_bytes()).flat_map(|group| group.targets);
                document.mentions.extend(targets.map(|value| Located { value, line: line.number }));
            }
        }
        document
    }

    /// Stands for a file that could not be read.
    pub fn unreadable(cause: String) -> Self {
        Self { problems: vec![Problem::new(cause, 1)], ..Self::default() }
    }

    pub fn section(&self, wanted: Section) -> impl Iterator<Item = &Reference> {
        self.references.iter().filter(move |(section, _)| *section == wanted).map(|(_, r)| r)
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
            Some(Located::new(node.text()?.trim().trim_end_matches('-'), node.line + 1))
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

/// Where each heading starts.
pub fn heading_starts(source: &str) -> Vec<usize> {
    let options = Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    let events = Parser::new_ext(source, options).into_offset_iter();
    let headings = events.filter(|(event, _)| matches!(event, Event::Start(Tag::Heading { .. })));
    headings.map(|(_, range)| range.start).collect()
}

fn heading_text(source: &str) -> &str {
    source.lines().next().unwrap_or("").trim_matches(['#', ' ', '\t', '\r'])
}

/// Follows the block structure: what is code or comment, the References, the decisions table.
#[derive(Default)]
struct Reader<'a> {
    document: Document,
    source: &'a str,
    lines: &'a [Line<'a>],
    home: &'a str,
    /// Fenced code and comments.
    hidden: Vec<Range<usize>>,
    references_level: Option<HeadingLevel>,
    decisions_level: Option<HeadingLevel>,
    /// The list that entries go to. `None` under an unknown heading.
    section: Option<Section>,
    /// The list items that are open, outermost first.
    items: Vec<Item>,
    is_decisions_table: bool,
}

struct Item {
    end: usize,
    section: Option<Section>,
    /// The first path in it, which nested bullets may go on from.
    path: Option<String>,
}

impl Reader<'_> {
    fn read(&mut self, body: usize) {
        let parser = Parser::new_ext(&self.source[body..], Options::ENABLE_TABLES);
        for (event, range) in parser.into_offset_iter() {
            let Event::Start(tag) = event else { continue };
            let range = range.start + body..range.end + body;
            let source = &self.source[range.clone()];
            let line = || line_at(self.lines, range.start);
            while self.items.pop_if(|item| item.end <= range.start).is_some() {}
            let in_references = self.references_level.is_some();
            match tag {
                Tag::CodeBlock(CodeBlockKind::Fenced(_)) => {
                    let last = source.trim_end().lines().skip(1).last().unwrap_or("");
                    self.hide(range, last.contains("```") || last.contains("~~~"));
                }
                Tag::HtmlBlock if source.trim_start().starts_with("<!--") => {
                    self.hide(range, source.contains("-->"));
                }
                Tag::Heading { level, .. } => self.heading(level, heading_text(source), line()),
                Tag::Item if in_references => self.item(source, line(), range.end),
                Tag::Paragraph if in_references && self.items.is_empty() => {
                    for (text, line) in source.lines().zip(line()..) {
                        self.section = self.entry(text, line, self.section, false).0;
                    }
                }
                Tag::TableHead => {
                    let first = words(source).next().unwrap_or("");
                    self.is_decisions_table =
                        self.decisions_level.is_some() || first.eq_ignore_ascii_case("decision");
                }
                Tag::TableRow => self.row(source, line()),
                _ => {}
            }
        }
    }

    fn hide(&mut self, range: Range<usize>, is_closed: bool) {
        if !is_closed && !specs::parse(&text::lines(&self.source[range.clone()])).0.is_empty() {
            let problem = "a code fence or comment that is never closed, and hides specs";
            self.document.problems.push(Problem::new(problem, line_at(self.lines, range.start)));
        }
        self.hidden.push(range);
    }

    fn heading(&mut self, level: HeadingLevel, text: &str, line: u32) {
        self.references_level.take_if(|open| level <= *open);
        self.decisions_level.take_if(|open| level <= *open);
        let first = words(text).next().unwrap_or("");
        match self.references_level {
            Some(open) if level as u8 == open as u8 + 1 => {
                self.section = Section::named(text);
                if self.section.is_none() {
                    self.document.unknown_headings.push(Located::new(text, line));
                }
            }
            Some(_) => {}
            None if level == HeadingLevel::H1 => {
                self.document.title.get_or_insert_with(|| text.into());
            }
            None if has_word(first, &["references", "artifacts"]) => {
                (self.references_level, self.section) = (Some(level), Some(Section::Other));
            }
            None if has_word(text, &["decisions", "decision"]) => {
                self.decisions_level.get_or_insert(level);
                self.document.decisions.heading_line.get_or_insert(line);
            }
            None => {}
        }
    }

    fn item(&mut self, source: &str, line: u32, end: usize) {
        let mut lines = source.lines();
        let first = lines.next().and_then(after_bullet).unwrap_or("");
        let wrapped =
            lines.map(str::trim).take_while(|l| !l.is_empty() && after_bullet(l).is_none());
        let text = [first].into_iter().chain(wrapped).collect::<Vec<_>>().join(" ");
        let outer = self.items.last().map_or(self.section, |item| item.section);
        let (section, path) = self.entry(&text, line, outer, true);
        self.items.push(Item { end, section, path });
    }

    /// Reads `paths` or `Label: paths`. Gives the list that they went to, and the first of them.
    fn entry(
        &mut self,
        text: &str,
        line: u32,
        section: Option<Section>,
        is_listed: bool,
    ) -> (Option<Section>, Option<String>) {
        let (label, rest) = text.split_once(':').unwrap_or((text, ""));
        let is_label = !label.contains(['`', '.', '['])
            && !label.replace(" / ", "").contains('/')
            && words(label).count() <= 3;
        let (section, text) = match Section::named(label).filter(|_| is_label) {
            Some(labelled) => (Some(labelled), rest.trim_start_matches(['*', '_'])),
            None => (section, text),
        };
        let Some(list) = section else { return (None, None) };
        let mut found = leading_paths(text, line, self.home);
        let outer = self.items.last().and_then(|item| item.path.as_deref());
        for reference in &mut found {
            // Under a path, a bullet is a remark on it or a file in it.
            reference
                .candidates
                .extend(outer.and_then(|o| paths::normalize(o, &reference.written)));
            reference.certain &= outer.is_none() && (is_listed || list != Section::Other);
        }
        let first = found.first().and_then(|reference| reference.candidates.first().cloned());
        self.document.references.extend(found.into_iter().map(|reference| (list, reference)));
        (section, first)
    }

    fn row(&mut self, source: &str, line: u32) {
        if self.is_decisions_table && source.contains(char::is_alphanumeric) {
            let decisions = &mut self.document.decisions;
            decisions.rows += 1;
            decisions.inferred += usize::from(source.to_ascii_lowercase().contains("[inferred"));
        }
        if self.references_level.is_some() {
            let mut cells = source.trim().trim_start_matches('|').split('|');
            let first = cells.next().unwrap_or("").trim();
            let (section, path) = self.entry(first, line, self.section, true);
            if path.is_none() || !first.contains(['/', '.']) || first.contains(" / ") {
                self.entry(cells.next().unwrap_or("").trim(), line, section, true);
            }
        }
    }
}
