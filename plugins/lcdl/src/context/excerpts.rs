//! Cuts a file into blocks, and says how likely each is to hold the lines that a task needs.
//!
//! A *section* is a definition with its comments, up to the next one. A *block* is a few lines of
//! one section. A block is judged by the words around it and by those of its whole section, so a
//! doc comment that matches the task brings in the code that it describes.

use std::ops::Range;

use packhost_plugin_api::text::clip;
use repo_files::Redacted;
use syntax::{Definition, Kind, Symbols};
use text_rank::Bm25;

use super::clues::{Prominence, Written};
use super::named::prefer;
use super::outline::{self, Line};
use super::proximity::Match;
use super::rank::RankedFile;
use super::{Query, Role, sketch};

/// A block ends at a blank line once it has the least of these, and at the most in any case.
const BLOCK_LINES: Range<usize> = 10..20;
/// Words this many lines from a block count towards it.
const MARGIN: usize = 6;

/// How many times likelier, as a power of e, the best block is than one that matches nothing.
const CONTRAST: f32 = 4.0;
/// What a line of comment is worth beside one of code.
const COMMENT: f32 = 0.35;
/// What a line of a class or struct is worth above its first method.
const CLASS_HEAD: f32 = 0.35;
/// A function that is twice as long is not changed twice as often, so its lines are worth less by
/// this power of its length.
const LENGTH: f32 = 0.25;

/// A function up to this size is packed whole or not at all.
const WHOLE_FUNCTION_BYTES: usize = 1_500;
/// How many definitions of one name in one file are wanted, as with overloads.
const MAX_NAMESAKES: usize = 3;

/// Why a block is packed whatever it is worth, the most urgent reason first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// It starts a definition that the first line names.
    Head,
    /// It is the line that defines a name from further down in the task.
    Signature,
    /// It is the rest of a function that the first line names, or of a name that is looked up.
    Body,
    None,
}

pub struct Block {
    /// Counted from 0.
    pub lines: Range<usize>,
    pub bytes: Range<usize>,
    /// What it is worth, if the file is needed at all.
    pub worth: f32,
    pub need: Need,
    /// It belongs to the same small function as the block before it.
    pub is_joined: bool,
}

struct Section<'a> {
    lines: Range<usize>,
    /// The line of its definition, and the name.
    definition: Option<(usize, &'a str)>,
}

impl Section<'_> {
    /// Says how likely each of its lines is to matter, before their words are looked at.
    fn prior(&self, kinds: &[Line]) -> f32 {
        let by_kind = match self.definition.map(|(line, _)| kinds[line]) {
            Some(Line::Definition(Kind::Class | Kind::Struct, _)) => CLASS_HEAD,
            _ => 1.0,
        };
        by_kind / (self.lines.len() as f32).powf(LENGTH)
    }
}

/// A file in blocks, which leave out its withheld lines.
pub struct Excerpts<'a> {
    pub blocks: Vec<Block>,
    /// The lines that define the name which the task looks up.
    pub looked_up: Vec<usize>,
    sections: Vec<Section<'a>>,
    symbols: Symbols,
    text: &'a str,
}

impl<'a> Excerpts<'a> {
    /// No block of several lines is longer than `max_bytes`. `wanted` has the names that the file
    /// defines, each with its lines.
    pub fn new(
        file: &RankedFile,
        text: &'a Redacted,
        wanted: &[(&Written, &[usize])],
        weights: &[f32],
        max_bytes: usize,
    ) -> Self {
        let (mut kinds, mut offsets) = (Vec::new(), vec![0]);
        for (line, kind) in outline::lines(&file.document.path, text) {
            offsets.push(offsets[kinds.len()] + line.len());
            kinds.push(kind);
        }
        let mut is_withheld = vec![false; kinds.len()];
        for lines in text.withheld() {
            is_withheld[lines.clone()].fill(true);
            kinds[lines.clone()].fill(Line::Other);
        }
        let sections = sections(&kinds);
        let lines = offsets.windows(2).map(|line| &text[line[0]..line[1]]);
        let symbols = sketch::symbols(text, lines.zip(kinds.iter().copied()), false);
        let (mut needs, mut looked_up) = (vec![Need::None; kinds.len()], Vec::new());
        for (written, lines) in wanted {
            for (line, need, extent) in needed(&file.document.path, &symbols, written, lines) {
                let body = needs.iter_mut().take(extent.end).skip(extent.start);
                body.for_each(|other| *other = Need::Body.min(*other));
                needs.get_mut(line).into_iter().for_each(|other| *other = need.min(*other));
                looked_up.extend((written.prominence == Prominence::Lookup).then_some(line));
            }
        }
        let (mut blocks, mut section_of) = (Vec::new(), Vec::new());
        for (number, section) in sections.iter().enumerate() {
            let mut start = section.lines.start;
            for end in section.lines.start + 1..=section.lines.end {
                let is_cut = end == section.lines.end
                    || is_withheld[end - 1]
                    || is_withheld[end]
                    || needs[end - 1] != needs[end]
                    || end - start >= BLOCK_LINES.end
                    || offsets[end + 1] - offsets[start] > max_bytes
                    || end - start >= BLOCK_LINES.start && is_seam(kinds[end - 1], kinds[end]);
                if is_cut && !is_withheld[start] {
                    blocks.push(Block {
                        lines: start..end,
                        bytes: offsets[start]..offsets[end],
                        worth: 0.0,
                        need: needs[start],
                        is_joined: false,
                    });
                    section_of.push(number);
                }
                start = if is_cut { end } else { start };
            }
        }
        let mut excerpts = Self { blocks, looked_up, sections, symbols, text };
        excerpts.join(max_bytes.min(WHOLE_FUNCTION_BYTES));
        excerpts.weigh(file, weights, &kinds, &section_of);
        excerpts
    }

    /// Joins the blocks of each function that is no larger than `max_bytes`.
    fn join(&mut self, max_bytes: usize) {
        let is_small = |one: &&Definition| one.kind.is_function() && one.bytes.len() <= max_bytes;
        for function in self.symbols.definitions.iter().filter(is_small) {
            let second =
                self.blocks.partition_point(|block| block.bytes.start <= function.bytes.start);
            let inside = self.blocks[second..]
                .iter_mut()
                .take_while(|block| block.bytes.start < function.bytes.end);
            inside.for_each(|block| block.is_joined = true);
        }
    }

    /// Returns the signatures of the definitions that an offset is inside, from the outside in.
    pub fn within(&self, offset: usize) -> Option<String> {
        let around = self.symbols.lineage(self.symbols.enclosing(offset)?);
        let above = around.filter(|one| one.head.start < offset).take(2);
        let mut signatures: Vec<String> =
            above.map(|one| clip(&one.signature(self.text), 80)).collect();
        signatures.reverse();
        (!signatures.is_empty()).then(|| signatures.join(" > "))
    }

    fn weigh(&mut self, file: &RankedFile, weights: &[f32], kinds: &[Line], section_of: &[usize]) {
        let bm25 = Bm25::default();
        let average_section = kinds.len() as f32 / self.sections.len() as f32;
        let mut near = vec![0.0; self.blocks.len()];
        let mut within = vec![0.0; self.sections.len()];
        for Match { term, lines, .. } in &file.matches {
            let surroundings = self
                .blocks
                .iter()
                .map(|block| block.lines.start.saturating_sub(MARGIN)..block.lines.end + MARGIN);
            let counts = count_in(lines, surroundings);
            // A word that runs through the whole file does not say where in it to look.
            let spread = counts.iter().filter(|count| **count > 0.0).count();
            let weight = weights[*term] * text_rank::idf(counts.len(), spread).sqrt();
            for (score, count) in near.iter_mut().zip(counts) {
                *score += weight * bm25.saturate(count);
            }
            let counts = count_in(lines, self.sections.iter().map(|section| section.lines.clone()));
            for (number, count) in counts.into_iter().enumerate().filter(|(_, count)| *count > 0.0)
            {
                let section = &self.sections[number];
                within[number] += weight
                    * Bm25 { b: 1.0, ..bm25 }.score(
                        count,
                        section.lines.len() as f32,
                        average_section,
                    );
            }
        }
        scale_to_best(&mut near);
        scale_to_best(&mut within);
        let own: Vec<f32> =
            near.iter().zip(section_of).map(|(near, &section)| near + within[section]).collect();
        // Code reads better in runs, and changes spill over.
        let with_neighbours =
            |at: usize| own[at.saturating_sub(1)] + own[at] + own[(at + 1).min(own.len() - 1)];
        let mut scores: Vec<f32> = (0..own.len()).map(with_neighbours).collect();
        scale_to_best(&mut scores);

        for ((block, score), &section) in self.blocks.iter_mut().zip(scores).zip(section_of) {
            let section = &self.sections[section];
            let pinned = file.pins.iter().filter_map(|pin| match pin.line? {
                line if block.lines.start <= line + MARGIN && line < block.lines.end + MARGIN => {
                    Some(1.0 + pin.strength / 2.0)
                }
                line => section.lines.contains(&line).then_some(0.5 + pin.strength / 2.0),
            });
            let per_line = |kind: &Line| if *kind == Line::Comment { COMMENT } else { 1.0 };
            block.worth = (CONTRAST * pinned.fold(score, f32::max)).exp()
                * section.prior(kinds)
                * kinds[block.lines.clone()].iter().map(per_line).sum::<f32>();
        }
        let total: f32 = self.blocks.iter().map(|block| block.worth).sum();
        self.blocks.iter_mut().for_each(|block| block.worth /= total);
    }

    /// Says why some lines of the file are in the pack.
    pub fn reason(
        &self,
        file: &RankedFile,
        query: &Query,
        weights: &[f32],
        lines: &Range<usize>,
    ) -> String {
        const SHOWN: usize = 3;
        let mut reasons: Vec<String> =
            file.is_focus.then(|| "focus file".to_owned()).into_iter().collect();
        let pin = file.pins.iter().find(|pin| pin.line.is_none_or(|line| lines.contains(&line)));
        reasons.extend(pin.map(|pin| pin.reason.to_owned()));
        let mut matched: Vec<_> = file
            .matches
            .iter()
            .filter(|found| count_in(&found.lines, std::iter::once(lines.clone()))[0] > 0.0)
            .collect();
        matched.sort_by(|a, b| weights[b.term].total_cmp(&weights[a.term]));
        matched.truncate(SHOWN);

        let overlapping = self
            .sections
            .iter()
            .filter(|section| section.lines.start < lines.end && lines.start < section.lines.end);
        let definitions: Vec<_> = overlapping.filter_map(|section| section.definition).collect();
        let telling = matched.iter().find_map(|found| {
            found
                .lines
                .iter()
                .find_map(|line| definitions.binary_search_by_key(line, |(at, _)| *at).ok())
        });
        if let Some((line, name)) =
            definitions.get(telling.unwrap_or(0)).filter(|(_, name)| !name.is_empty())
        {
            let name = clip(name.trim_matches(|c| !syntax::is_name_char(c)), 60);
            let relation = match file.document.role {
                Role::Docs | Role::Config => "section",
                _ if lines.contains(line) => "defines",
                _ => "part of",
            };
            reasons.push(format!("{relation} {name}"));
        }
        if !matched.is_empty() {
            let words: Vec<_> =
                matched.iter().map(|found| query.terms[found.term].word.as_str()).collect();
            reasons.push(format!("matches {}", words.join(", ")));
        }
        if reasons.is_empty() { "in a file that matches".to_owned() } else { reasons.join("; ") }
    }
}

/// Returns the lines that define a name, each with how it is needed and the lines of its body.
fn needed(
    path: &str,
    symbols: &Symbols,
    written: &Written,
    lines: &[usize],
) -> Vec<(usize, Need, Range<usize>)> {
    let at =
        |line: &usize| (*line, symbols.named(&written.name.last).find(|one| one.line == line + 1));
    let mut found: Vec<_> = lines.iter().take(100).map(at).collect();
    prefer(&mut found, |(_, one)| one.is_some_and(|one| written.name.owns(path, symbols, one)));
    let need = if written.prominence <= Prominence::Title { Need::Head } else { Need::Signature };
    // The methods of a class compete on their own merits.
    let has_body = |one: &&Definition| match written.prominence {
        Prominence::Lookup => true,
        Prominence::Title => one.kind.is_function(),
        Prominence::Prose | Prominence::Sample => false,
    };
    let body = |one: Option<&Definition>| {
        one.filter(has_body).map_or(0..0, |one| one.start_line - 1..one.end_line)
    };
    found.into_iter().take(MAX_NAMESAKES).map(|(line, one)| (line, need, body(one))).collect()
}

fn sections<'a>(kinds: &[Line<'a>]) -> Vec<Section<'a>> {
    let mut sections = Vec::new();
    let mut open = Section { lines: 0..kinds.len(), definition: None };
    for (line, kind) in kinds.iter().enumerate() {
        let Line::Definition(_, name) = kind else { continue };
        let preamble = kinds[..line]
            .iter()
            .rev()
            .take_while(|kind| matches!(kind, Line::Comment | Line::Annotation));
        let start = line - preamble.count();
        open.lines.end = start;
        sections.push(std::mem::replace(
            &mut open,
            Section { lines: start..kinds.len(), definition: Some((line, *name)) },
        ));
    }
    sections.push(open);
    sections
}

/// Says whether a block may well end between two lines.
fn is_seam(before: Line, after: Line) -> bool {
    after != Line::Blank
        && (before == Line::Blank || (before == Line::Comment) != (after == Line::Comment))
}

/// Counts the lines in each range. Both are in order.
fn count_in(lines: &[usize], ranges: impl Iterator<Item = Range<usize>>) -> Vec<f32> {
    let (mut first, mut end) = (0, 0);
    let count = |range: Range<usize>| {
        first += lines[first..].iter().take_while(|line| **line < range.start).count();
        end += lines[end..].iter().take_while(|line| **line < range.end).count();
        (end - first) as f32
    };
    ranges.map(count).collect()
}

fn scale_to_best(scores: &mut [f32]) {
    let best = scores.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    scores.iter_mut().for_each(|score| *score /= best);
}
