//! Reads one clause: whether it is an order or a requirement, and what kind of work it asks for.

use std::ops::Range;

use repo_files::roles::{Role, names_file};

use super::clauses::Word;
use crate::context::mentions;
use crate::unit::UnitKind;

/// Common verbs that change a repository. A caller who wants exact steps passes `steps`.
#[rustfmt::skip]
const VERBS: &[&str] = &[
    "add", "adjust", "allow", "bump", "change", "convert", "cover", "create", "define", "delete",
    "deprecate", "disable", "document", "drop", "edit", "enable", "explain", "expose",
    "extend", "extract", "fix", "handle", "implement", "improve", "introduce", "make", "mention",
    "migrate", "modify", "move", "refactor", "reject", "remove", "rename", "replace", "rewrite",
    "simplify", "sort", "speed", "split", "support", "test", "update", "upgrade", "use", "validate",
    "write",
];

/// The word after these makes a noun of the first: "Export fails", "Test is empty".
const PREDICATES: &[&str] =
    &["is", "are", "was", "has", "does", "doesn't", "fails", "crashes", "must", "should", "of"];

#[rustfmt::skip]
const PREPOSITIONS: &[&str] = &[
    "for", "in", "to", "of", "on", "that", "which", "so", "from", "about", "when", "with", "at", "by",
    "into", "under", "after", "before", "using", "since", "because", "unless", "while", "without", "see",
];

pub fn without_lead_in<'a, 'w>(words: &'a [Word<'w>]) -> &'a [Word<'w>] {
    let lead_ins = ["please", "also", "first", "second", "third", "now", "and", "but", "let's"];
    &words[words.iter().take_while(|word| word.is_any(&lead_ins)).count()..]
}

/// Says whether a clause opens with a verb: a known one, or a plain word before "the" or its like.
pub fn is_order(words: &[Word]) -> bool {
    let [verb, next, ..] = without_lead_in(words) else { return false };
    let bare = verb.bare();
    let could_be_verb = verb.0.chars().all(char::is_alphabetic)
        && !["s", "ed", "ing", "ly"].iter().any(|ending| bare.ends_with(ending))
        && !text_rank::is_stop_word(&bare)
        && !verb.is_any(PREPOSITIONS);
    verb.is_any(VERBS) && !next.is_any(PREDICATES) && !verb.0.ends_with(':')
        || could_be_verb && next.is_any(&["the", "a", "an", "each", "every", "it", "them"])
}

/// Returns where the part of a clause starts that says what must hold.
pub fn requirement(words: &[Word]) -> Option<usize> {
    if let [first, second, ..] = without_lead_in(words)
        && (first.is_any(&["ensure", "verify", "keep", "run", "don't", "never"])
            || second.is_any(&["sure", "not"]) && first.is_any(&["make", "do"]))
    {
        return Some(0);
    }
    let modal = words.iter().position(|word| word.is_any(&["must", "should", "shall"]))?;
    if !is_order(words) {
        return Some(0);
    }
    (1..=modal).rev().find(|&at| {
        words[at - 1].0.ends_with([',', ':']) || words[at - 1].is_any(&["and", "but", "that"])
    })
}

/// Returns the kind of work that a phrase names, going by its verb, its object and its paths.
pub fn kind(words: &[Word]) -> UnitKind {
    let bare: Vec<String> = without_lead_in(words).iter().map(Word::bare).collect();
    let named = |word: &String| match word.as_str() {
        "test" | "tests" | "pytest" | "cover" | "coverage" => Some(UnitKind::Tests),
        "document" | "docs" | "documentation" | "readme" | "changelog" => Some(UnitKind::Docs),
        "contract" | "schema" | "schemas" | "migration" | "migrations" | "types" => {
            Some(UnitKind::Contract)
        }
        _ => None,
    };
    // What is acted on ends at the first preposition: "fix the crash in the test runner" is code.
    let object =
        bare.split(|word| PREPOSITIONS.contains(&word.as_str())).next().unwrap_or_default();
    let is_noun = |word: &&String| {
        !matches!(word.as_str(), "case" | "cases" | "too" | "") && !names_file(word)
    };
    let by_word = object.first().and_then(named).or_else(|| named(object.iter().rfind(is_noun)?));
    let by_path = || {
        let paths = words.iter().flat_map(|word| mentions(word.0)).map(|mention| mention.path);
        // Of "move X from the README to a.py", the code decides.
        let kinds = paths.filter(|path| names_file(path)).map(|path| match Role::of(&path) {
            Role::Test => UnitKind::Tests,
            Role::Docs => UnitKind::Docs,
            _ => UnitKind::Code,
        });
        kinds.min()
    };
    // "Add a note to the README", "add a column to the schema".
    let is_place = bare.iter().rev().skip(1).take(2).any(|word| word == "in" || word == "to");
    by_word
        .or_else(by_path)
        .or_else(|| named(bare.last().filter(|_| is_place)?))
        .unwrap_or_default()
}

/// Cuts an order where "and", "with" or a comma leads on to another kind of work.
pub fn split_by_kind<'a, 'w>(words: &'a [Word<'w>]) -> Vec<(UnitKind, &'a [Word<'w>])> {
    const MAX_PARTS: usize = 8;
    let is_link = |word: &Word| word.is_any(&["and", "with", "plus", "including"]);
    let mut parts: Vec<(UnitKind, Range<usize>)> = Vec::new();
    let mut next = 0;
    for piece in words.split_inclusive(|word| is_link(word) || word.0.ends_with(',')) {
        let phrase = next..next + piece.len() - usize::from(piece.last().is_some_and(is_link));
        next += piece.len();
        let kind = kind(&words[phrase.clone()]);
        let stands_alone = parts.len() < MAX_PARTS
            && (is_order(&words[phrase.clone()]) || kind > UnitKind::Code && phrase.len() <= 4);
        match parts.last_mut() {
            _ if phrase.is_empty() => {}
            Some((last, range)) if *last == kind || !stands_alone => range.end = phrase.end,
            _ => parts.push((kind, phrase)),
        }
    }
    parts.into_iter().map(|(kind, range)| (kind, &words[range])).collect()
}
