//! Names from the code as people write them, and where the index has them.

use std::collections::BTreeSet;

use packhost_plugin_api::text;
use rustc_hash::FxHashSet;
use syntax::{Definition, Symbols, is_name_char};
use text_rank::{fold, identifiers, words};

use super::index::{DocumentId, Index};
use super::role::{is_declarations, subject};
use super::segment::{Document, Field, TermKey, term_key};
use super::{Filter, Repo, Role};
use repo_files::roles::Origin;

const MAX_NAME_BYTES: usize = 200;

/// `total`, `Cart.total`, `cart::total` or `Cart#total`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Name {
    pub last: String,
    /// The part before the last: a class or a module.
    pub owner: Option<String>,
}

impl Name {
    /// Also takes `` `total` ``, `total()`, `@total`, `total!` and `Cart<T>::total`.
    pub fn parse(written: &str) -> Option<Self> {
        let written =
            written.trim_matches(|c: char| c.is_whitespace() || "\u{feff}`'\"@".contains(c));
        let written = written.split('(').next()?.trim_end().trim_end_matches(['!', '?']);
        let written = written.replace("->", ".");
        let mut parts = (written.split(['.', ':', '#', '\\']))
            .map(|part| part.split('<').next().unwrap_or(part).trim())
            .filter(|part| !matches!(*part, "" | "prototype" | "self" | "this"))
            .rev();
        let (last, owner) = (parts.next().unwrap_or(&written), parts.next());
        // Outside ASCII, names also have marks, such as accents and the virama, that are no letters.
        let is_part =
            |c: char| is_name_char(c) || "$-".contains(c) || !c.is_ascii() && !c.is_whitespace();
        let is_name =
            |part: &str| (1..=MAX_NAME_BYTES).contains(&part.len()) && part.chars().all(is_part);
        (is_name(last) && owner.is_none_or(is_name))
            .then(|| Self { last: last.to_owned(), owner: owner.map(str::to_owned) })
    }

    /// Says whether a definition of the last part belongs to the owner: it is in that class, or
    /// in that module or package.
    pub fn owns(&self, path: &str, symbols: &Symbols, definition: &Definition) -> bool {
        let Some(owner) = self.owner.as_deref() else { return true };
        let folder = repo_files::paths::split(repo_files::paths::split(path).0).1;
        symbols.lineage(definition).any(|around| around.owner.as_deref() == Some(owner))
            || definition.owner.is_none() && (subject(path) == fold(owner) || folder == owner)
    }

    /// Says whether no word of prose is spelled like this, as with `retry_delay` or `retryDelay`.
    pub fn is_compound(&self) -> bool {
        words(&self.last)
            .filter(|word| word.len() > 1 && word.starts_with(char::is_alphabetic))
            .count()
            > 1
    }
}

impl std::fmt::Display for Name {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.owner.iter().try_for_each(|owner| write!(out, "{owner}."))?;
        out.write_str(&self.last)
    }
}

/// Returns the term that every line with a name has. Words such as `from` are not indexed.
fn key_of(name: &str) -> Option<TermKey> {
    let longest = identifiers(name).max_by_key(|part| part.len())?;
    Some(term_key(&text_rank::whole_term(longest)?))
}

/// Orders files for a reader: the project's own source first, then by path.
pub fn precedence(document: &Document) -> (u8, &str) {
    let rank = match (document.origin, document.role) {
        (Origin::MachineMade, _) => 5,
        (Origin::Maintained, Role::Source) => u8::from(is_declarations(&document.path)),
        (_, Role::Test) => 2,
        (_, Role::Source) => 3,
        _ => 4,
    };
    (rank, &document.path)
}

pub struct Definer<'a> {
    pub id: DocumentId,
    pub document: &'a Document,
    pub lines: Vec<usize>,
}

impl Index {
    /// Returns every file that may hold a name. The index ignores case and endings, so some do not.
    pub fn holders(&self, name: &str) -> Vec<(DocumentId, &Document)> {
        let Some(key) = key_of(name) else { return self.documents().collect() };
        let mut holders = Vec::new();
        self.find(key, |id, document, posting| {
            holders.extend((posting.count() > 0).then_some((id, document)))
        });
        holders
    }

    /// Says whether any file may hold a name, in its text or in its path.
    pub fn knows(&self, name: &str) -> bool {
        key_of(name).is_none_or(|key| self.has(key))
    }

    /// Returns, in order of id, the files with a line in the shape of this name's definition.
    pub(super) fn definers(&self, name: &str) -> Vec<Definer<'_>> {
        let mut definers: Vec<Definer> = Vec::new();
        self.find_definitions(name, |id, line| match definers.last_mut() {
            Some(last) if last.id == id => last.lines.push(line),
            _ => definers.push(Definer { id, document: self.document(id), lines: vec![line] }),
        });
        definers
    }
}

impl Repo {
    /// Returns the admitted files that may hold a name, in the order for a reader.
    pub fn holders(&self, name: &str, filter: &Filter) -> Vec<DocumentId> {
        let mut holders = self.index.holders(name);
        holders.retain(|(_, document)| filter.admits(document));
        holders.sort_unstable_by_key(|(_, document)| precedence(document));
        holders.into_iter().map(|(id, _)| id).collect()
    }

    /// An id holds as long as the [`revision`](Self::revision) does.
    pub fn document(&self, id: DocumentId) -> &Document {
        self.index.document(id)
    }

    /// Returns up to three names of the repository that are like one which it lacks.
    ///
    /// The index keeps hashes and no spellings. So this looks up the name, its slips of one letter
    /// and its words, and reads the identifiers on the most promising lines.
    pub fn nearest_names(&self, name: &str) -> Vec<String> {
        const FILES: usize = 12;
        const SHOWN: usize = 3;
        let parts: FxHashSet<TermKey> = words(name).filter_map(key_of).collect();
        let spellings: FxHashSet<TermKey> =
            slips(&fold(name)).iter().filter_map(|slip| key_of(slip)).collect();
        let mut merits = vec![0.0_f32; self.index.id_limit()];
        let keys: Vec<TermKey> = spellings.union(&parts).copied().collect();
        for key in &keys {
            let mut found = Vec::new();
            self.index
                .find(*key, |id, _, posting| found.push((id, posting.is_in(Field::Definition))));
            let weight = text_rank::idf(self.index.live_files, found.len())
                * if spellings.contains(key) { 4.0 } else { 1.0 };
            for (id, is_defined) in found {
                merits[id] += if is_defined { weight } else { weight / 2.0 };
            }
        }
        let mut best: Vec<_> = self.index.documents().filter(|(id, _)| merits[*id] > 0.0).collect();
        best.sort_unstable_by(|a, b| {
            merits[b.0].total_cmp(&merits[a.0]).then(a.1.path.cmp(&b.1.path))
        });

        // Comparing spellings is slow, so only names that share half their letter pairs are compared.
        let pairs = |word: &str| -> Vec<[u8; 2]> {
            word.as_bytes().windows(2).map(|pair| [pair[0] | 0x20, pair[1] | 0x20]).collect()
        };
        let own = pairs(name);
        let is_like = |other: &&str| {
            let shared = || pairs(other).iter().filter(|pair| own.contains(pair)).count();
            *other != name
                && other.len().abs_diff(name.len()) <= name.len()
                && 2 * (shared() + 2) >= other.len().max(name.len())
        };
        let mut candidates = BTreeSet::new();
        for (_, document) in best.into_iter().take(FILES) {
            let Some(source) = self.source(&document.path) else { continue };
            let distinct: FxHashSet<&str> = identifiers(&source.text).collect();
            candidates.extend(distinct.into_iter().filter(is_like).map(str::to_owned));
        }
        let take_nearest = || {
            let nearest = text::nearest(name, candidates.iter().map(String::as_str))?.to_owned();
            candidates.take(&nearest)
        };
        std::iter::from_fn(take_nearest).take(SHOWN).collect()
    }
}

/// Returns a lower-case word as it is, and with one letter dropped, added, changed or swapped.
fn slips(word: &str) -> Vec<String> {
    let mut slips = vec![word.to_owned()];
    if !word.is_ascii() || word.len() > 40 {
        return slips;
    }
    for at in 0..=word.len() {
        let (head, tail) = word.split_at(at);
        let rest = tail.get(1..).unwrap_or_default();
        slips.push(format!("{head}{rest}"));
        slips.extend(tail.get(2..).map(|end| format!("{head}{}{}{end}", &tail[1..2], &tail[..1])));
        for letter in 'a'..='z' {
            slips.extend([format!("{head}{letter}{tail}"), format!("{head}{letter}{rest}")]);
        }
    }
    slips
}
