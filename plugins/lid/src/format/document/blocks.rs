//! Follows a document's block structure: what is code or comment, the References section in its
//! forms of lists, labels and tables, and the table of decisions.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag};

use super::Document;
use crate::format::id::{self, Target};
use crate::format::references::{Section, is_file_or_folder, leading_paths};
use crate::format::text::{self, Line, after_bullet, has_word, line_at, words};
use crate::format::{Located, Problem, paths, specs};

/// Adds what the blocks from the offset `body` on hold to a document in the folder `home`. Also
/// gives the ranges of fenced code and comments.
pub fn read(
    document: Document,
    source: &str,
    lines: &[Line],
    home: &str,
    body: usize,
) -> (Document, Vec<Range<usize>>) {
    let mut reader = Reader { document, source, lines, home, ..Reader::default() };
    reader.read(body);
    (reader.document, reader.hidden)
}

/// The IDs in a text or, if it has none, its prefixes: `CART-UI`, `CART-UI-NNN`.
fn named_specs(text: &str) -> Vec<Target> {
    let ids: Vec<_> = id::groups(text.as_bytes()).flat_map(|group| group.targets).collect();
    if !ids.is_empty() {
        return ids;
    }
    let words = text.split(|c: char| !c.is_alphanumeric() && !"-/".contains(c));
    let stems = words.map(|word| {
        ["-NNN", "-XXX", "-xxx", "-"].iter().find_map(|end| word.strip_suffix(end)).unwrap_or(word)
    });
    stems.filter(|stem| id::is_prefix(stem)).map(|stem| Target::Prefix(stem.into())).collect()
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
        let inside = if is_closed { "" } else { &self.source[range.clone()] };
        let (specs, _) = specs::parse(&text::lines(inside));
        if !specs.is_empty() {
            let problem = "a code fence or comment that is never closed, and hides specs";
            self.document.problems.push(Problem::new(problem, line_at(self.lines, range.start)));
            self.document.hidden_ids.extend(specs.into_iter().map(|spec| spec.id));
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
        if list == Section::Ears {
            self.document.listed_specs.extend(named_specs(text));
        }
        let mut found = leading_paths(text, line, self.home);
        let outer = self.items.last().and_then(|item| item.path.as_deref());
        for reference in &mut found {
            // Under a path, a bullet is a remark on it or a file in it.
            reference
                .candidates
                .extend(outer.and_then(|o| paths::normalize(o, &reference.written)));
            // Outside the five lists, `owner/repository` is as likely as a folder.
            let is_meant =
                list != Section::Other || (is_listed && is_file_or_folder(&reference.written));
            reference.certain &= outer.is_none() && is_meant;
        }
        let first = found
            .first()
            .filter(|reference| reference.certain)
            .and_then(|reference| reference.candidates.first().cloned());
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
            if path.is_none() {
                self.entry(cells.next().unwrap_or("").trim(), line, section, true);
            }
        }
    }
}
