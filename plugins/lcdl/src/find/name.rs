//! The definitions of a name, and the references to it.
//!
//! Every file that may hold the name is read, which makes the totals exact. A file is parsed only
//! if it may define the name, if its references are on the page, or if they are filtered by usage.

use std::sync::Arc;

use packhost_plugin_api::text::{clip, listed};
use rayon::prelude::*;
use repo_files::Cancel;
use rustc_hash::FxHashSet;
use syntax::{Definition, Kind, Symbols, Usage};

use super::callees::Callees;
use super::census::{Census, Defined, Look, Question, Recent, Tally};
use super::entry::{Entry, name_of};
use super::usages::{Answer, Only, Reference};
use super::{Found, List, Page};
use crate::context::{
    Document, DocumentId, Filter, Name, Parsed, Precision, Repo, Shape, Sighting, Source,
    cancelled, precedence,
};
use crate::error::Result;

/// The most that one search parses, a few seconds' worth. Later files are read by their shapes.
const MAX_PARSED_BYTES: usize = 24 << 20;
/// The most source that one answer holds.
const MAX_SOURCE_BYTES: usize = 16_000;
const MAX_TEXT_CHARS: usize = 120;
/// Fewer files than this are not worth waking other threads for.
const MIN_PARALLEL_FILES: usize = 3;

pub struct Search<'a> {
    pub repo: &'a Repo,
    pub name: Name,
    pub filter: Filter,
    /// The globs that the filter was made from.
    pub include: Vec<String>,
    pub recent: &'a Recent,
    pub only: Option<Only>,
    pub with_source: bool,
    pub page: Page,
    pub cancel: Cancel<'a>,
}

/// The most telling use of the name on one line.
struct Use {
    offset: usize,
    usage: Usage,
    look: Look,
}

fn count(uses: &[Use]) -> [usize; 3] {
    let mut counts = [0; 3];
    uses.iter().for_each(|one| counts[one.look as usize] += 1);
    counts
}

impl Search<'_> {
    pub fn run(&self) -> Result<Found> {
        let question = Question {
            revision: self.repo.revision(),
            name: self.name.clone(),
            usage: self.usage(),
            include: self.include.clone(),
        };
        let census = self.recent.get_or(question, || self.take_census())?;
        let tallies = &census.tallies;
        let mut answer = Answer {
            name: self.name.to_string(),
            only: self.only,
            nearest: census.nearest.clone(),
            ..Answer::default()
        };
        let mut notes = Vec::new();
        if tallies.is_empty() && !self.filter.admits_all() {
            notes.push("Only `include` was searched.".to_owned());
        }

        let mut defined: Vec<_> = tallies.iter().flat_map(|tally| &tally.definitions).collect();
        if defined.iter().any(|one| one.is_owned) {
            defined.retain(|one| one.is_owned);
        } else if let (Some(owner), false) = (&self.name.owner, defined.is_empty()) {
            let last = &self.name.last;
            notes.push(format!(
                "No `{last}` is defined in `{owner}` itself. It may be one of these."
            ));
        }
        defined.sort_by_key(|one| one.is_minor);
        answer.total_definitions = defined.len();
        answer.total_references = tallies.iter().flat_map(|tally| tally.references).sum();
        let mut longest = 0;
        if matches!(self.only, None | Some(Only::Definitions)) {
            longest = answer.total_definitions;
            answer.definitions = self.page.of(defined).map(|one| one.entry.clone()).collect();
        }
        if self.only != Some(Only::Definitions) {
            longest = longest.max(answer.total_references);
            answer.references = self.references_on_page(tallies)?;
        }
        if self.with_source {
            notes.extend(self.add_sources(&mut answer.definitions));
        }
        notes.extend(self.caveats(&answer, &census));
        Ok(Found {
            list: List::Name(answer),
            next_offset: self.page.next(longest),
            notes,
            page: self.page,
        })
    }

    fn take_census(&self) -> Result<Census> {
        let name = &self.name.last;
        let mut tallies = self.each(self.repo.holders(name, &self.filter), |id| self.scan(id))?;
        let mut parsed_bytes = 0;
        for tally in &mut tallies {
            parsed_bytes += tally.bytes_to_parse;
            tally.is_past_limit = tally.bytes_to_parse > 0 && parsed_bytes > MAX_PARSED_BYTES;
        }
        let mut tallies = self.each(tallies, |tally| Some(self.refine(tally)))?;
        let unreadable = tallies.extract_if(.., |tally| tally.is_unreadable);
        let mut unsearched: Vec<_> = unreadable.map(|tally| self.path(&tally).clone()).collect();
        let is_lasting = unsearched.is_empty();
        unsearched.extend(self.repo.unindexed_holders(name, &self.filter));
        let nearest = tallies.is_empty().then(|| self.repo.nearest_names(name));
        Ok(Census { tallies, unsearched, nearest, is_lasting })
    }

    fn path(&self, tally: &Tally) -> &Arc<str> {
        &self.repo.document(tally.id).path
    }

    /// Does some work for each file, side by side, until the call is cancelled.
    fn each<T: Send, U: Send>(
        &self,
        files: Vec<T>,
        work: impl Fn(T) -> Option<U> + Sync,
    ) -> Result<Vec<U>> {
        let work = |file| if (self.cancel)() { None } else { work(file) };
        let done = match files.len() {
            ..MIN_PARALLEL_FILES => files.into_iter().filter_map(work).collect(),
            _ => repo_files::parallel(|| files.into_par_iter().filter_map(work).collect()),
        };
        if (self.cancel)() { Err(cancelled()) } else { Ok(done) }
    }

    fn usage(&self) -> Option<Usage> {
        match self.only? {
            Only::Calls => Some(Usage::Call),
            Only::Imports => Some(Usage::Import),
            Only::Definitions | Only::References => None,
        }
    }

    /// Counts the lines with the name, as if none of them defined it.
    fn scan(&self, id: DocumentId) -> Option<Tally> {
        let (document, tally) = (self.repo.document(id), Tally { id, ..Tally::default() });
        let (source, withheld) = match self.repo.sight(&document.path, &self.name.last) {
            Sighting::Seen { source, withheld } => (source, withheld),
            Sighting::Absent => return None,
            Sighting::Unreadable => return Some(Tally { is_unreadable: true, ..tally }),
        };
        let needs_symbols =
            self.usage().is_some() || !withheld.is_empty() || source.may_define(&self.name.last);
        Some(Tally {
            bytes_to_parse: if needs_symbols { source.text.len() } else { 0 },
            references: count(&self.uses(document, &source, &Symbols::default())),
            withheld,
            ..tally
        })
    }

    fn open(&self, tally: &Tally) -> Option<(Source, Arc<Parsed>)> {
        let source = self.repo.source(self.path(tally))?;
        let parsed =
            if tally.is_past_limit { Arc::new(source.sketch()) } else { self.repo.parse(&source) };
        Some((source, parsed))
    }

    /// Tells the definitions from the references, where that is needed.
    fn refine(&self, tally: Tally) -> Tally {
        if tally.bytes_to_parse == 0 {
            return tally;
        }
        let Some((source, parsed)) = self.open(&tally) else {
            return Tally { is_unreadable: true, ..tally };
        };
        let symbols = &parsed.symbols;
        let defined = |one: &Definition| Defined {
            is_owned: self.name.owns(&source.path, symbols, one),
            is_minor: matches!(one.kind, Kind::Field | Kind::Variant | Kind::Declaration)
                || one.parent.is_some_and(|parent| symbols.definitions[parent].kind.is_function()),
            entry: Entry::new(&source, &parsed, one),
        };
        let mut withheld = tally.withheld.clone();
        withheld.retain(|line| symbols.named(&self.name.last).all(|one| one.line != *line));
        Tally {
            withheld,
            definitions: symbols.named(&self.name.last).map(defined).collect(),
            references: count(&self.wanted_uses(&tally, &source, symbols)),
            is_partial: source.occurrences(&self.name.last).any(|at| symbols.is_unparsed(at)),
            ..tally
        }
    }

    /// Returns a use for each line. Definitions are no uses.
    fn uses(&self, document: &Document, source: &Source, symbols: &Symbols) -> Vec<Use> {
        let name = &self.name.last;
        let defining: FxHashSet<usize> = symbols.named(name).map(|one| one.offset).collect();
        let offsets: Vec<_> =
            source.occurrences(name).filter(|at| !defining.contains(at)).collect();
        let on_line = |offsets: &[usize]| {
            let (usage, offset) = offsets.iter().map(|at| (symbols.usage(*at), *at)).min()?;
            let look = if document.shapes.get(source.line_at(offset)) == Some(&Shape::Comment) {
                Look::Comment
            } else if offsets.iter().any(|at| source.text[at + name.len()..].starts_with('(')) {
                Look::Call
            } else {
                Look::Code
            };
            Some(Use { offset, usage, look })
        };
        offsets
            .chunk_by(|a, b| source.line_at(*a) == source.line_at(*b))
            .filter_map(on_line)
            .collect()
    }

    fn wanted_uses(&self, tally: &Tally, source: &Source, symbols: &Symbols) -> Vec<Use> {
        let mut uses = self.uses(self.repo.document(tally.id), source, symbols);
        uses.retain(|one| self.usage().is_none_or(|wanted| wanted == one.usage));
        uses
    }

    /// The order is: source before tests and docs, calls before other code, and comments last.
    fn references_on_page(&self, tallies: &[Tally]) -> Result<Vec<Reference>> {
        let looks = [Look::Call, Look::Code, Look::Comment];
        let mut groups: Vec<_> =
            tallies.iter().flat_map(|tally| looks.map(|look| (tally, look))).collect();
        groups.retain(|(tally, look)| tally.references[*look as usize] > 0);
        groups.sort_by_cached_key(|(tally, look)| {
            (*look == Look::Comment, precedence(self.repo.document(tally.id)).0, *look)
        });
        let (mut parts, mut rest) = (Vec::new(), self.page);
        for (tally, look) in groups {
            let count = tally.references[look as usize];
            let shown = count.saturating_sub(rest.offset).min(rest.limit);
            parts.extend((shown > 0).then_some((tally, look, rest)));
            rest = Page { offset: rest.offset.saturating_sub(count), limit: rest.limit - shown };
        }
        let lists = self.each(parts, |(tally, look, page)| {
            let (source, parsed) = self.open(tally)?;
            let reference = |Use { offset: at, usage, .. }| Reference {
                path: source.path.clone(),
                line: source.line_at(at) + 1,
                kind: usage.name(),
                enclosing: parsed.symbols.enclosing(at).map(name_of),
                text: line_around(&source, at..at + self.name.last.len()),
                approximate: parsed.precision == Precision::Approximate && usage != Usage::Mention
                    || parsed.symbols.is_unparsed(at),
            };
            let uses = self.wanted_uses(tally, &source, &parsed.symbols);
            Some(
                page.of(uses.into_iter().filter(|one| one.look == look))
                    .map(reference)
                    .collect::<Vec<_>>(),
            )
        })?;
        Ok(lists.into_iter().flatten().collect())
    }

    /// Gives the entries their source while there is room, and says what is left out.
    fn add_sources(&self, entries: &mut [Entry]) -> Option<String> {
        let (mut room, mut missing) = (MAX_SOURCE_BYTES, Vec::new());
        for entry in entries {
            let Some(source) = entry.path.as_ref().and_then(|path| self.repo.source(path)) else {
                continue;
            };
            let start = entry.start_line - 1;
            let fits = |end: &usize| source.bytes(start..*end).len() <= room;
            let end = (start..=entry.end_line).take_while(fits).last().unwrap_or(start);
            if end < entry.end_line {
                missing.push(format!("{}:{}-{}", source.path, end + 1, entry.end_line));
            }
            if end == start {
                continue;
            }
            let code = source.lines(start..end);
            // Once one is cut, scraps of the others would not help.
            room = if end < entry.end_line { 0 } else { room - code.len() };
            entry.source = Some(code);
            let parsed = self.repo.parse(&source);
            let definition =
                parsed.symbols.named(&self.name.last).find(|one| one.line == entry.line);
            let definition = definition.filter(|_| end == entry.end_line);
            entry.callees =
                definition.map(|one| Callees::of(self.repo, &source, &parsed.symbols, one));
        }
        (!missing.is_empty()).then(|| {
            format!(
                "Source left out for size: {}. Ask for one `Class.method`.",
                listed(&missing, 3)
            )
        })
    }

    fn caveats(&self, answer: &Answer, census: &Census) -> Vec<String> {
        let (tallies, mut notes) = (&census.tallies, Vec::new());
        if !tallies.is_empty() {
            notes.push("Matched by name, not by type.".to_owned());
        }
        if answer.definitions.iter().any(|one| one.approximate)
            || answer.references.iter().any(|one| one.approximate)
        {
            notes.push(
                "What is marked approximate was read by the shape of its line, with no parser."
                    .to_owned(),
            );
        }
        let partial: Vec<_> = tallies
            .iter()
            .filter(|tally| tally.is_partial)
            .map(|tally| &**self.path(tally))
            .collect();
        if !partial.is_empty() {
            notes.push(format!(
                "Partial: the parser did not understand all of {}.",
                listed(partial, 2)
            ));
        }
        let skipped = tallies.iter().filter(|tally| tally.is_past_limit).count();
        if skipped > 0 {
            notes.push(format!("Totals are approximate: {skipped} files were too many to parse. Narrow with include."));
        }
        let withheld = tallies.iter().flat_map(|tally| {
            tally.withheld.iter().map(move |line| format!("{}:{line}", self.path(tally)))
        });
        let withheld: Vec<_> = withheld.collect();
        if !withheld.is_empty() {
            let places = listed(&withheld, 3);
            notes.push(format!("Also on lines that may hold a secret, not counted: {places}."));
        }
        if !census.unsearched.is_empty() {
            let paths = listed(&census.unsearched, 2);
            notes.push(format!("Not searched (too large, unreadable or not UTF-8): {paths}."));
        }
        notes
    }
}

/// Returns the line of a name, or as much of it as is near the name.
fn line_around(source: &Source, name: std::ops::Range<usize>) -> String {
    let (before, after) = source.around(name.clone());
    let before = before.trim_start_matches('\u{feff}').trim_start();
    let kept = before.ceil_char_boundary(before.len().saturating_sub(MAX_TEXT_CHARS * 2 / 3));
    let mark = if kept > 0 { "…" } else { "" };
    clip(
        &format!("{mark}{}{}{}", &before[kept..], &source.text[name], after.trim_end()),
        MAX_TEXT_CHARS,
    )
}
