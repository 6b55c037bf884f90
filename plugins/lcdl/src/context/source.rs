//! One file as it may be shown, and its symbols, parsed on demand and kept for a while.

use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use repo_files::{PLACEHOLDER, Redacted};
use rustc_hash::FxHashMap;
use serde::Serialize;
use syntax::{Definition, Language, Symbols};

use super::{outline, sketch};

/// The text whose symbols one generation of the cache holds. They take about half as much.
const GENERATION_BYTES: usize = 32 << 20;

/// How a file's symbols were found, the surest way first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Precision {
    Exact,
    /// The parser did not understand all of the file.
    Partial,
    /// By the shapes of its lines.
    Approximate,
}

pub struct Parsed {
    pub symbols: Symbols,
    pub precision: Precision,
}

pub struct Source {
    pub path: Arc<str>,
    pub text: Redacted,
    /// Where each line starts, and where the last one ends.
    starts: Vec<usize>,
    /// For the parser alone, and only if lines are withheld.
    raw: Option<Box<str>>,
}

impl Source {
    pub fn new(path: Arc<str>, raw: &str) -> Self {
        let text = Redacted::file(&path, raw);
        let raw = (!text.withheld().is_empty()).then(|| raw.into());
        Self { path, starts: line_starts(&text), text, raw }
    }

    pub fn line_count(&self) -> usize {
        self.starts.len() - 1
    }

    /// Returns the line of an offset, counted from 0 like the others here.
    pub fn line_at(&self, offset: usize) -> usize {
        self.starts.partition_point(|start| *start <= offset) - 1
    }

    pub fn bytes(&self, lines: Range<usize>) -> Range<usize> {
        let start = |line: usize| self.starts[line.min(self.line_count())];
        start(lines.start)..start(lines.end)
    }

    pub fn lines(&self, lines: Range<usize>) -> Redacted {
        self.text.excerpt(self.bytes(lines))
    }

    /// Returns what stands before and after a name on its line, as far as it matters.
    pub fn around(&self, name: Range<usize>) -> (&str, &str) {
        const REACH: usize = 200;
        let line = self.line_at(name.start);
        let line = self.bytes(line..line + 1);
        let start = self.text.ceil_char_boundary(line.start.max(name.start.saturating_sub(REACH)));
        let end = self.text.floor_char_boundary(line.end.min(name.end + REACH));
        (&self.text[start..name.start], &self.text[name.end..end.max(name.end)])
    }

    /// Yields the offsets of a name, but not in what stands for a withheld line.
    pub fn occurrences<'a>(&'a self, name: &'a str) -> impl Iterator<Item = usize> + 'a {
        let is_shown = |at: &usize| {
            self.text.withheld().is_empty() || !self.text.is_withheld(self.line_at(*at))
        };
        let has_dollar_names = Language::of(&self.path).is_some_and(Language::has_dollar_names);
        let is_whole = move |at: &usize| {
            !(has_dollar_names
                && (self.text[..*at].ends_with('$')
                    || self.text[at + name.len()..].starts_with('$')))
        };
        syntax::occurrences(&self.text, name).filter(is_whole).filter(is_shown)
    }

    /// False if the file at most uses the name. This is far quicker than parsing.
    pub fn may_define(&self, name: &str) -> bool {
        let Some(language) = Language::of(&self.path) else { return outline::is_code(&self.path) };
        self.occurrences(name).any(|at| {
            let (before, after) = self.around(at..at + name.len());
            language.may_define(before, after)
        })
    }

    pub fn sketch(&self) -> Parsed {
        let lines = outline::lines(&self.path, &self.text);
        let symbols = sketch::symbols(&self.text, lines, outline::is_code(&self.path));
        Parsed { symbols, precision: Precision::Approximate }
    }

    /// Parses the text with its withheld lines, since those may define a name, open a block or close
    /// a bracket, and moves the offsets to the text that is shown. Gives up unless every name is
    /// certainly code and no secret.
    fn parse_raw(&self, language: Language) -> Option<Symbols> {
        let raw = self.raw.as_deref()?;
        let mut symbols = Symbols::parse(language, raw).ok()?;
        let is_secret = |one: &Definition| {
            self.text.is_withheld(one.line - 1)
                && !Redacted::message(one.full_name()).withheld().is_empty()
        };
        if !symbols.unparsed.is_empty() || symbols.definitions.iter().any(is_secret) {
            return None;
        }
        let raw_starts = line_starts(raw);
        let line_at = |offset| raw_starts.partition_point(|start| *start <= offset) - 1;
        // What lies inside a withheld line goes to its start or its end.
        let moved = |offset: usize, is_end: bool| {
            let line = line_at(offset);
            let column = offset - raw_starts[line];
            self.starts[line]
                + match self.text.is_withheld(line) && column > 0 {
                    true => usize::from(is_end) * PLACEHOLDER.len(),
                    false => column,
                }
        };
        let shift =
            |range: &mut Range<usize>| *range = moved(range.start, false)..moved(range.end, true);
        symbols.calls.retain(|call| !self.text.is_withheld(line_at(call.start)));
        symbols.calls.iter_mut().chain(&mut symbols.imports).for_each(shift);
        for one in &mut symbols.definitions {
            one.offset = moved(one.offset, false);
            shift(&mut one.bytes);
            shift(&mut one.head);
        }
        Some(symbols)
    }
}

fn line_starts(text: &str) -> Vec<usize> {
    let ends = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
    let mut starts: Vec<usize> = std::iter::once(0).chain(ends).chain([text.len()]).collect();
    starts.dedup();
    starts
}

/// Symbols by the text that they were parsed from, so they are never stale. When the newer
/// generation is full, the older one is dropped.
#[derive(Default)]
pub struct SymbolCache {
    hasher: RandomState,
    generations: Mutex<Generations>,
}

#[derive(Default)]
struct Generations {
    newer: FxHashMap<u64, Arc<Parsed>>,
    newer_bytes: usize,
    older: FxHashMap<u64, Arc<Parsed>>,
}

impl SymbolCache {
    pub fn parse(&self, source: &Source) -> Arc<Parsed> {
        let Some(language) = Language::of(&source.path) else { return Arc::new(source.sketch()) };
        let key = self.hasher.hash_one((language, &*source.text, &source.raw));
        let mut kept = self.generations.lock();
        if let Some(parsed) = kept.newer.get(&key) {
            return parsed.clone();
        }
        let older = kept.older.remove(&key);
        drop(kept);
        let parsed = older.unwrap_or_else(|| Arc::new(parse(language, source)));
        let mut kept = self.generations.lock();
        if kept.newer_bytes > GENERATION_BYTES {
            (kept.older, kept.newer_bytes) = (std::mem::take(&mut kept.newer), 0);
        }
        kept.newer_bytes += source.text.len();
        kept.newer.insert(key, parsed.clone());
        parsed
    }
}

fn parse(language: Language, source: &Source) -> Parsed {
    if let Some(symbols) = source.parse_raw(language) {
        return Parsed { symbols, precision: Precision::Exact };
    }
    // What stands for a withheld line is no code. Spaces keep every offset.
    let code = source.text.replace(PLACEHOLDER, &" ".repeat(PLACEHOLDER.len()));
    let Ok(mut symbols) = Symbols::parse(language, &code) else { return source.sketch() };
    if symbols.unparsed.is_empty() {
        return Parsed { symbols, precision: Precision::Exact };
    }
    // Where macros, a dialect or an unfinished edit confused the parser, the shapes fill the gaps.
    let sketched = source.sketch().symbols;
    let lines: rustc_hash::FxHashSet<usize> =
        symbols.definitions.iter().map(|one| one.line).collect();
    let is_missed =
        |one: &Definition| !lines.contains(&one.line) && symbols.is_unparsed(one.offset);
    let missed: Vec<_> = sketched.definitions.into_iter().filter(is_missed).collect();
    let calls: Vec<_> =
        sketched.calls.into_iter().filter(|call| symbols.is_unparsed(call.start)).collect();
    symbols.definitions.extend(missed);
    symbols.calls.extend(calls);
    symbols.calls.sort_unstable_by_key(|call| call.start);
    symbols.calls.dedup();
    symbols.nest();
    Parsed { symbols, precision: Precision::Partial }
}
