//! Scores symbols by a query's words, each of which may be met in several forms.

use text_rank::{fold, identifiers, idf, is_stop_word, stem, words};

use super::names::{MAX_NAME_WORDS, allowed_edits, letter_set, near};
use super::thesaurus;
use crate::library::index::{BM25, Index, UNIT};
use crate::library::{Library, SymbolId};

/// Enough for a paragraph.
const MAX_WORDS: usize = 64;
/// What each form of a word is worth beside the word itself.
const SYNONYM: f32 = 0.7;
const ABBREVIATION: f32 = 0.7;
const PART_OF_NAME: f32 = 0.8;
const MISSPELLING: f32 = 0.7;
/// Shorter parts of names match by chance.
const MIN_PART_BYTES: usize = 3;
/// In one library's docs a rare word is often just an odd choice, so rarity is damped by a power.
const RARITY_POWER: f32 = 0.75;
/// A word that the library never uses weighs as if one symbol in this many had it.
const UNKNOWN_WORD_IN: usize = 100;
/// What a name gains when the query accounts for all of it.
const WHOLE_NAME: f32 = 0.15;
/// The share of a class's name that a query must have to be about that class.
const NAMES_CLASS: f32 = 0.9;

pub struct Words<'a> {
    library: &'a Library,
    words: Vec<Word>,
}

struct Word {
    stem: String,
    forms: Vec<Form>,
}

struct Form {
    term: usize,
    worth: f32,
    /// Whether it counts only in a name.
    is_name_only: bool,
}

impl<'a> Words<'a> {
    pub fn new(library: &'a Library, query: &str) -> Self {
        let index = &library.index;
        let all: Vec<_> =
            identifiers(query).flat_map(words).map(fold).take(MAX_WORDS * 3).collect();
        let own_name = fold(&library.about.name);
        let mut found: Vec<Word> = Vec::new();
        for (at, text) in all.iter().enumerate() {
            // The library's name says where to look, not what for.
            if is_stop_word(text) || *text == own_name && all.len() > 1 && at == 0 {
                continue;
            }
            // In a sentence, a word that the library lacks is more often plain English than a slip.
            let mut word = Word::new(index, text, all.len() <= 2 * MAX_NAME_WORDS);
            // Names join their words: "data frame" for `DataFrame`, "is finite" for `isfinite`.
            let pairs = [at.checked_sub(1).map(|before| &all[before..=at]), all.get(at..=at + 1)];
            for pair in pairs.into_iter().flatten() {
                word.add(index, &stem(&pair.concat()), 1.0);
                thesaurus::related(&pair.join("_"))
                    .for_each(|other| word.add(index, &stem(other), SYNONYM));
            }
            if found.len() < MAX_WORDS && found.iter().all(|known| known.stem != word.stem) {
                found.push(word);
            }
        }
        Self { library, words: found }
    }

    pub fn count(&self) -> usize {
        self.words.len()
    }

    /// Scores every symbol. A word counts once, in its best form.
    pub fn score(&self) -> Vec<f32> {
        let (index, count) = (&self.library.index, self.library.symbols.len());
        let mut totals = vec![0.0f32; count];
        let mut best = vec![0.0f32; count];
        for word in &self.words {
            let rarity_among = |matching| idf(count, matching).powf(RARITY_POWER);
            let rarity = |term| rarity_among(index.postings(term).len());
            // A rare synonym of a common word must not outweigh the word.
            let weight =
                index.term(&word.stem).map_or(rarity_among(count / UNKNOWN_WORD_IN), rarity);
            for form in &word.forms {
                let worth = form.worth * rarity(form.term).min(weight);
                for posting in index.postings(form.term) {
                    let units = f32::from(posting.in_name)
                        + if form.is_name_only { 0.0 } else { f32::from(posting.elsewhere) };
                    let slot = &mut best[posting.symbol as usize];
                    *slot = slot.max(worth * BM25.saturate(units * UNIT));
                }
            }
            for (total, best) in totals.iter_mut().zip(&mut best) {
                *total += std::mem::take(best);
            }
        }
        totals
    }

    /// Favours a name that has no words besides those of the query.
    pub fn name_bonus(&self, symbol: SymbolId) -> f32 {
        1.0 + WHOLE_NAME * self.share_met(self.library.bare_name(symbol)).powi(2)
    }

    fn share_met(&self, name: &str) -> f32 {
        let worth = |word: &str| {
            let term = self.library.index.term(&stem(word));
            let in_word = |word: &Word| {
                word.forms
                    .iter()
                    .filter(|form| Some(form.term) == term)
                    .map(|form| form.worth.sqrt())
                    .fold(0.0, f32::max)
            };
            // Two words may each account for a part of it.
            self.words.iter().map(in_word).sum::<f32>().min(1.0)
        };
        let parts: Vec<_> = words(name).map(fold).filter(|part| !is_stop_word(part)).collect();
        parts.iter().map(|part| worth(part)).sum::<f32>() / parts.len().max(1) as f32
    }

    /// Picks, among the classes that share a member, the one that the query names.
    pub fn named_holder(&self, member: SymbolId) -> Option<SymbolId> {
        let symbol = self.library.symbol(member);
        let share = |class: SymbolId| self.share_met(&self.library.symbol(class).name);
        let usual = symbol.parent.filter(|_| !symbol.heirs.is_empty()).map(share)?;
        symbol.heirs.iter().copied().find(|&heir| share(heir) > usual.max(NAMES_CLASS))
    }
}

impl Word {
    fn new(index: &Index, text: &str, may_be_slip: bool) -> Self {
        let mut word = Self { stem: stem(text).into(), forms: Vec::new() };
        let stemmed = word.stem.clone();
        word.add(index, &stemmed, 1.0);
        thesaurus::related(text).for_each(|other| word.add(index, &stem(other), SYNONYM));
        if may_be_slip && word.forms.is_empty() {
            let (letters, edits) = (letter_set(&stemmed), allowed_edits(&stemmed));
            let close =
                index.terms.iter().enumerate().filter_map(|(term, other)| {
                    Some((term, near(&stemmed, letters, other, edits)?))
                });
            word.forms.extend(close.map(|(term, distance)| Form {
                term,
                worth: MISSPELLING / distance as f32,
                is_name_only: false,
            }));
        }
        // Names shorten words, and run them together.
        let known: Vec<_> =
            word.forms.iter().map(|form| (index.terms.get(form.term), form.worth)).collect();
        for &term in &index.name_terms {
            let name = index.terms.get(term as usize);
            let holds = |part: &str| {
                part.len() >= MIN_PART_BYTES
                    && name.len() > part.len()
                    && (name.starts_with(part) || name.ends_with(part))
            };
            let as_part =
                known.iter().copied().chain([(text, 1.0)]).filter(|(part, _)| holds(part));
            let as_part = as_part.map(|(part, worth)| {
                worth * PART_OF_NAME * (part.len() as f32 / name.len() as f32).sqrt()
            });
            let shortens = name.len() >= MIN_PART_BYTES
                && name.len() + 2 <= text.len()
                && text.starts_with(name);
            let worth = as_part.fold(if shortens { ABBREVIATION } else { 0.0 }, f32::max);
            word.forms.extend((worth > 0.0).then_some(Form {
                term: term as usize,
                worth,
                is_name_only: true,
            }));
        }
        word
    }

    fn add(&mut self, index: &Index, term: &str, worth: f32) {
        self.forms.extend(index.term(term).map(|term| Form { term, worth, is_name_only: false }));
    }
}
