//! Turns words into terms: folded, stemmed and numbered.

use std::borrow::Cow;

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::FxHashMap;

use crate::{identifiers, words};

/// Longer identifiers are hashes or encoded data, which nobody searches for.
const MAX_IDENTIFIER_BYTES: usize = 80;

/// A term's number in one [`Vocabulary`]. Numbers count up from zero.
pub type TermId = u32;

/// Lower-cases an identifier and drops its underscores, so that `read_csv` equals `ReadCSV`.
pub fn fold(identifier: &str) -> String {
    let mut folded = identifier.to_lowercase();
    folded.retain(|letter| letter != '_');
    folded
}

/// Returns the English Snowball stem of a lower-case word.
pub fn stem(word: &str) -> Cow<'_, str> {
    Stemmer::create(Algorithm::English).stem(word)
}

/// Tells whether a lower-case word is too common to search for. Words that often name
/// functions, such as `all`, `any`, `where` and `not`, are kept.
#[rustfmt::skip]
pub fn is_stop_word(word: &str) -> bool {
    matches!(word,
        "a" | "an" | "and" | "are" | "as" | "at" | "be" | "been" | "but" | "by" | "can" | "do"
        | "does" | "for" | "from" | "has" | "have" | "how" | "i" | "if" | "in" | "into" | "is"
        | "it" | "its" | "me" | "my" | "of" | "on" | "or" | "our" | "s" | "should" | "so"
        | "such" | "than" | "that" | "the" | "their" | "them" | "there" | "these" | "they"
        | "this" | "those" | "to" | "was" | "we" | "were" | "what" | "which" | "will" | "with"
        | "would" | "you" | "your")
}

/// Returns the term that stands for the whole of an identifier, if it has one.
pub fn whole_term(identifier: &str) -> Option<String> {
    let whole = fold(identifier);
    let is_term = !whole.is_empty() && !is_stop_word(&whole);
    // Every English suffix ends in an ASCII letter, so numbers and other scripts are their own stems.
    let may_have_suffix = whole.ends_with(|letter: char| letter.is_ascii_alphabetic());
    (is_term && identifier.len() <= MAX_IDENTIFIER_BYTES)
        .then(|| if may_have_suffix { stem(&whole).into_owned() } else { whole })
}

/// A text of up to 16 bytes as its first bytes, its last ones and its length. As a key it needs no
/// allocation, and is compared without following a pointer.
type Packed = (u64, u64, u8);

#[inline]
fn pack(text: &str) -> Option<Packed> {
    let bytes = text.as_bytes();
    let half = |half: &[u8; 4]| u64::from(u32::from_le_bytes(*half));
    let (first, last) = match bytes.len() {
        17.. => return None,
        8.. => {
            (u64::from_le_bytes(*bytes.first_chunk()?), u64::from_le_bytes(*bytes.last_chunk()?))
        }
        4.. => (half(bytes.first_chunk()?), half(bytes.last_chunk()?)),
        _ => (bytes.iter().fold(0, |packed, byte| packed << 8 | u64::from(*byte)), 0),
    };
    Some((first, last, bytes.len() as u8))
}

/// The terms seen so far. Each distinct identifier is split and stemmed once, after which it
/// costs one hash look-up and no allocation. Give each thread its own.
#[derive(Clone, Debug, Default)]
pub struct Vocabulary {
    texts: Vec<Box<str>>,
    ids: FxHashMap<Box<str>, TermId>,
    /// Each identifier's range in `expansions`.
    seen: FxHashMap<Box<str>, (u32, u32)>,
    /// The same for short identifiers, which are most.
    seen_short: FxHashMap<Packed, (u32, u32)>,
    expansions: Vec<TermId>,
}

impl Vocabulary {
    /// Calls `each` with the terms of every identifier in `text`, in order.
    #[inline]
    pub fn tokenize(&mut self, text: &str, mut each: impl FnMut(TermId)) {
        for identifier in identifiers(text) {
            self.terms(identifier).iter().copied().for_each(&mut each);
        }
    }

    /// Returns an identifier's terms: the stem of each word that is not a stop word and then,
    /// if there are several words, the stem of the whole.
    #[inline]
    pub fn terms(&mut self, identifier: &str) -> &[TermId] {
        let seen = match pack(identifier) {
            Some(packed) => self.seen_short.get(&packed),
            None => self.seen.get(identifier),
        };
        let (start, end) = match seen {
            Some(&range) => range,
            None if identifier.len() > MAX_IDENTIFIER_BYTES => (0, 0),
            None => self.learn(identifier),
        };
        &self.expansions[start as usize..end as usize]
    }

    #[cold]
    fn learn(&mut self, identifier: &str) -> (u32, u32) {
        let mut terms = Vec::new();
        let compound = words(identifier).nth(1).is_some();
        if compound {
            // Words recur across compounds, so they go through the memo too.
            for word in words(identifier) {
                terms.extend_from_slice(self.terms(word));
            }
        }
        terms.extend(whole_term(identifier).map(|whole| self.intern(&whole)));
        let start = self.expansions.len() as u32;
        self.expansions.extend(terms);
        let range = (start, self.expansions.len() as u32);
        match pack(identifier) {
            Some(packed) => self.seen_short.insert(packed, range),
            None => self.seen.insert(identifier.into(), range),
        };
        range
    }

    /// Numbers a finished term, as when merging in another vocabulary's.
    pub fn intern(&mut self, term: &str) -> TermId {
        self.id(term).unwrap_or_else(|| {
            let id = self.texts.len() as TermId;
            self.texts.push(term.into());
            self.ids.insert(term.into(), id);
            id
        })
    }

    /// Returns a finished term's number, if it has been seen.
    pub fn id(&self, term: &str) -> Option<TermId> {
        self.ids.get(term).copied()
    }

    /// Returns the text of a term that this vocabulary numbered.
    pub fn text(&self, term: TermId) -> &str {
        &self.texts[term as usize]
    }

    /// Yields every term's text, in the order of their numbers.
    pub fn texts(&self) -> impl ExactSizeIterator<Item = &str> {
        self.texts.iter().map(AsRef::as_ref)
    }

    /// Counts the terms.
    pub fn len(&self) -> usize {
        self.texts.len()
    }

    /// Tells whether no term has been seen.
    pub fn is_empty(&self) -> bool {
        self.texts.is_empty()
    }
}
