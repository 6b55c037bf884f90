//! The inverted index, built once and kept in the cache file.

use std::ops::Range;

use rkyv::{Archive, Deserialize, Serialize};
use text_rank::{Bm25, TermId, Vocabulary, fold};

use super::{Draft, Kind, Library, Reach, SymbolId};

pub const BM25: Bm25 = Bm25 { k1: 1.5, b: 0.6 };
const NAME: f32 = 5.0;
const SUMMARY: f32 = 2.0;
/// The names of the module or class that holds it, and of what gives that class.
const OWNER: f32 = 2.5;
/// The opening of its docstring, and its parameters' names.
const BODY: f32 = 0.6;
const MEMBERS: f32 = 0.8;
/// Notes and examples, which often have the words of a task where the opening has the jargon.
const REST: f32 = 0.2;
const WEIGHTS: [f32; 6] = [NAME, SUMMARY, OWNER, BODY, MEMBERS, REST];
/// Where a docstring's opening ends at the latest, and how much of it is read in all.
const BODY_BYTES: usize = 1200;
const DOC_BYTES: usize = 3000;
/// Counts are stored as whole numbers of this size.
pub const UNIT: f32 = 1.0 / 256.0;

#[derive(Default, Archive, Serialize, Deserialize)]
pub struct Index {
    /// Sorted.
    pub terms: Strings,
    /// Where each term's postings end.
    ends: Vec<u32>,
    postings: Vec<Posting>,
    /// The terms that occur in some name.
    pub name_terms: Vec<u32>,
    /// Each symbol's name, folded.
    pub names: Strings,
}

/// A term's weighted, length-normalised counts in one symbol.
#[derive(Clone, Copy, Default, Archive, Serialize, Deserialize)]
pub struct Posting {
    pub symbol: SymbolId,
    pub in_name: u16,
    pub elsewhere: u16,
}

/// Many short strings in one allocation.
#[derive(Default, Archive, Serialize, Deserialize)]
pub struct Strings {
    text: String,
    ends: Vec<u32>,
}

fn span(ends: &[u32], at: usize) -> Range<usize> {
    at.checked_sub(1).map_or(0, |before| ends[before] as usize)..ends[at] as usize
}

impl Strings {
    fn push(&mut self, item: &str) {
        self.text.push_str(item);
        self.ends.push(self.text.len() as u32);
    }

    pub fn get(&self, at: usize) -> &str {
        &self.text[span(&self.ends, at)]
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.ends.len()).map(|at| self.get(at))
    }
}

impl Index {
    pub fn term(&self, text: &str) -> Option<usize> {
        let (mut low, mut high) = (0, self.ends.len());
        while low < high {
            let middle = low.midpoint(high);
            match self.terms.get(middle).cmp(text) {
                std::cmp::Ordering::Less => low = middle + 1,
                std::cmp::Ordering::Equal => return Some(middle),
                std::cmp::Ordering::Greater => high = middle,
            }
        }
        None
    }

    pub fn postings(&self, term: usize) -> &[Posting] {
        &self.postings[span(&self.ends, term)]
    }

    pub fn build(library: &Library, drafts: &[Draft]) -> Self {
        let mut vocabulary = Vocabulary::default();
        let mut tokens: Vec<TermId> = Vec::new();
        // Where each field of each symbol ends in `tokens`.
        let mut field_ends = Vec::with_capacity(drafts.len() * WEIGHTS.len());
        let mut index = Self::default();
        for id in 0..drafts.len() as SymbolId {
            index.names.push(&fold(library.bare_name(id)));
            for field in fields(library, drafts, id) {
                field.iter().for_each(|text| vocabulary.tokenize(text, |term| tokens.push(term)));
                field_ends.push(tokens.len() as u32);
            }
        }
        let field = |symbol: usize, field: usize| {
            &tokens[span(&field_ends, symbol * WEIGHTS.len() + field)]
        };
        let averages: [f32; WEIGHTS.len()] = std::array::from_fn(|at| {
            let lengths = (0..drafts.len())
                .map(|symbol| field(symbol, at).len())
                .filter(|&length| length > 0);
            lengths.clone().sum::<usize>() as f32 / lengths.count().max(1) as f32
        });

        let mut lists = vec![Vec::<Posting>::new(); vocabulary.len()];
        for symbol in 0..drafts.len() {
            for (at, weight) in WEIGHTS.into_iter().enumerate() {
                let terms = field(symbol, at);
                let count = (weight * BM25.normalize(1.0, terms.len() as f32, averages[at]) / UNIT)
                    .ceil() as u16;
                for &term in terms {
                    let list = &mut lists[term as usize];
                    if list.last().is_none_or(|last| last.symbol != symbol as SymbolId) {
                        list.push(Posting { symbol: symbol as SymbolId, ..Posting::default() });
                    }
                    let last = list.len() - 1;

                    let sum =
                        if at == 0 { &mut list[last].in_name } else { &mut list[last].elsewhere };
                    *sum = sum.saturating_add(count);
                }
            }
        }
        let mut terms: Vec<_> = vocabulary.texts().zip(&lists).collect();
        terms.sort_unstable_by_key(|(text, _)| *text);
        for (at, (text, list)) in (0..).zip(terms) {
            index.terms.push(text);
            index.postings.extend(list);
            index.ends.push(index.postings.len() as u32);
            index.name_terms.extend(list.iter().any(|posting| posting.in_name > 0).then_some(at));
        }
        index
    }
}

/// A symbol's texts, by field.
fn fields<'a>(
    library: &'a Library,
    drafts: &'a [Draft],
    id: SymbolId,
) -> [Vec<&'a str>; WEIGHTS.len()] {
    let symbol = library.symbol(id);
    if symbol.parent.is_none() && symbol.kind != Kind::Module {
        return Default::default();
    }
    let detail = &drafts[symbol.target as usize].detail;
    let below_root = |name: &'a str| name.strip_prefix(&library.about.name).unwrap_or(name);
    let holders = symbol
        .parent
        .iter()
        .chain(symbol.heirs.iter().take(2))
        .map(|&holder| library.symbol(holder));
    let class = symbol.parent.map(|class| library.symbol(class));
    let whole = class.and_then(|class| library.symbol(class.instance?).parent);
    let via = whole.or(class.and_then(|class| class.via)).map(|giver| library.symbol(giver));
    let owners = holders.chain(via).map(|holder| below_root(&holder.name)).collect();

    let (is_documented, prose) = match &detail.sections {
        Some(sections) => (true, sections.description.as_str()),
        None => (!detail.doc.is_empty(), after_summary(&detail.doc)),
    };
    let (opening, rest) = split_opening(prose);
    let mut body = vec![opening];
    for parameter in detail.signatures.iter().take(1).flat_map(|first| &first.parameters) {
        body.push(&parameter.name);
    }
    // A class is the way in to whatever its members do.
    let members = library.target(id).entries.iter().filter(|_| symbol.kind == Kind::Class);
    let members = members
        .map(|entry| &*library.symbol(entry.symbol).name)
        .filter(|name| !name.starts_with('_'))
        .collect();
    [
        vec![library.bare_name(id)],
        Vec::from_iter(is_documented.then_some(&*symbol.summary)),
        owners,
        body,
        members,
        Vec::from_iter((symbol.reach < Reach::Private).then_some(rest)),
    ]
}

fn after_summary(doc: &str) -> &str {
    let doc = crate::docstring::without_call_forms(doc).trim_start();
    doc.split_once('\n').map_or("", |(_, rest)| rest)
}

/// Splits prose where its examples or cross-references begin.
fn split_opening(prose: &str) -> (&str, &str) {
    let opening = &prose[..prose.floor_char_boundary(BODY_BYTES)];
    let end = [">>>", "See Also"].iter().filter_map(|mark| opening.find(mark)).min();
    prose[..prose.floor_char_boundary(DOC_BYTES)].split_at(end.unwrap_or(opening.len()))
}
