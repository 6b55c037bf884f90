//! Reads one clause: whether it is an order, a ban or a requirement, and what kind of work it asks for.

use repo_files::roles::names_file;
use rustc_hash::FxHashSet;
use text_rank::{TermId, Vocabulary};

use super::clauses::Word;
use crate::context::{Role, mentions};
use crate::unit::UnitKind;

/// Verbs that change a repository.
#[rustfmt::skip]
const VERBS: &[&str] = &[
    "accept", "add", "adjust", "allow", "apply", "avoid", "build", "bump", "cache", "call", "catch",
    "change", "check", "clean", "configure", "convert", "correct", "cover", "create", "declare",
    "define", "delete", "deprecate", "describe", "detect", "disable", "display", "document", "drop",
    "edit", "emit", "enable", "enforce", "explain", "export", "expose", "extend", "extract", "fix",
    "generate", "give", "guard", "handle", "hide", "hook", "implement", "improve", "include",
    "increase", "inline", "introduce", "let", "limit", "load", "log", "make", "mention", "merge",
    "migrate", "modify", "move", "optimise", "optimize", "parse", "pass", "pin", "port", "prevent",
    "print", "provide", "put", "raise", "read", "record", "reduce", "refactor", "refuse", "register",
    "reject", "remove", "rename", "repair", "replace", "report", "require", "retry", "return",
    "revert", "rewrite", "save", "send", "set", "show", "simplify", "skip", "sort", "speed", "split",
    "stop", "store", "support", "switch", "teach", "test", "throw", "turn", "update", "upgrade", "use",
    "validate", "wait", "warn", "wire", "wrap", "write",
];

const TOUCH: &[&str] =
    &["touch", "touching", "modify", "modifying", "change", "changing", "edit", "editing", "alter"];

const LEAD_INS: &[&str] =
    &["please", "also", "first", "second", "third", "now", "and", "but", "let's"];

/// The word after these makes a noun of the first: "Export fails", "Log is empty".
const PREDICATES: &[&str] = &[
    "is", "are", "was", "were", "has", "does", "doesn't", "fails", "crashes", "must", "should",
    "of",
];

const DETERMINERS: &[&str] =
    &["the", "a", "an", "all", "each", "every", "any", "its", "it", "them", "this", "these", "our"];

#[rustfmt::skip]
const CONNECTIVES: &[&str] = &[
    "although", "because", "even", "however", "no", "not", "note", "once", "otherwise", "see", "since", "today",
    "unless", "until", "where", "while", "without", "yet",
];

#[rustfmt::skip]
const PREPOSITIONS: &[&str] = &[
    "for", "in", "to", "of", "on", "that", "which", "so", "from", "about", "when", "with", "at", "by",
    "into", "under", "after", "before", "covering", "describing", "using",
];

pub fn terms(text: &str, vocabulary: &mut Vocabulary) -> FxHashSet<TermId> {
    let mut terms = FxHashSet::default();
    vocabulary.tokenize(text, |term| terms.extend([term]));
    terms
}

pub fn without_lead_in<'a, 'w>(words: &'a [Word<'w>]) -> &'a [Word<'w>] {
    &words[words.iter().take_while(|word| word.is_any(LEAD_INS)).count()..]
}

/// Returns where the main part of a clause starts, after a place or a condition and its comma.
pub fn after_preface(words: &[Word]) -> usize {
    let has_preface = words
        .first()
        .is_some_and(|word| word.is_any(&["in", "for", "on", "if", "when", "after", "once"]));
    words
        .iter()
        .position(|word| word.0.ends_with(','))
        .filter(|_| has_preface)
        .map_or(0, |comma| comma + 1)
}

/// Says whether a clause opens with a verb: a known one, or any word that takes an object as one does.
pub fn is_order(words: &[Word]) -> bool {
    let words = without_lead_in(&words[after_preface(words)..]);
    let [verb, next, ..] = words else { return false };
    verb.is_any(VERBS) && !next.is_any(PREDICATES) && !verb.0.ends_with(':')
        || next.is_any(DETERMINERS) && could_be_order(words)
}

/// Says whether a clause has the shape of an order, whatever its first word means.
pub fn could_be_order(words: &[Word]) -> bool {
    let [first, rest @ ..] = without_lead_in(words) else { return false };
    let bare = first.bare();
    let is_inflected = ["s", "ed", "ing", "ly"].iter().any(|ending| bare.ends_with(ending))
        && !bare.ends_with("ss");
    let mut main_clause = rest
        .iter()
        .take_while(|word| !word.is_any(&["that", "which", "so", "when", "if", "because"]));
    first.0.chars().all(char::is_alphabetic)
        && !is_inflected
        && !text_rank::is_stop_word(&bare)
        && ![PREPOSITIONS, DETERMINERS, CONNECTIVES]
            .iter()
            .any(|class| class.contains(&bare.as_str()))
        && !main_clause.any(|word| word.is_any(PREDICATES) && !word.is_any(&["of"]))
}

/// Returns the verb of which a word such as "adding" is a form.
pub fn verb_of_gerund(word: &Word) -> Option<&'static str> {
    let word = word.bare();
    let stem = word.ends_with("ing").then(|| text_rank::stem(&word))?;
    VERBS
        .iter()
        .copied()
        .find(|verb| text_rank::stem(verb) == stem || word.strip_suffix("ing") == Some(verb))
}

/// Returns where the part of a clause starts that says what must hold.
pub fn requirement(words: &[Word]) -> Option<usize> {
    if let [first, second, ..] = without_lead_in(words)
        && (first.is_any(&["ensure", "verify", "keep", "run", "don't", "never"])
            || first.is_any(&["only"]) && second.is_any(TOUCH)
            || second.is_any(&["sure", "not"]) && first.is_any(&["make", "do"]))
    {
        return Some(0);
    }
    let modal = words
        .iter()
        .position(|word| word.is_any(&["must", "should", "shouldn't", "mustn't", "shall"]))?;
    let is_start = |at: &usize| {
        words[at - 1].0.ends_with([',', ':'])
            || words[at - 1].is_any(&["and", "but", "that"])
            || words[*at].is_any(&["which"])
    };
    Some(if is_order(words) { (1..=modal).rev().find(is_start).unwrap_or(0) } else { 0 })
}

/// Finds "do not touch X" and its like. Returns the whole ban, and X.
pub fn ban(words: &[Word]) -> Option<(std::ops::Range<usize>, std::ops::Range<usize>)> {
    (0..words.len()).find_map(|at| {
        if words[at].is_any(&["leave", "leaving"]) {
            let end = at
                + words[at..]
                    .iter()
                    .take(12)
                    .position(|word| word.is_any(&["alone", "untouched", "unchanged"]))?;
            return Some((at..end + 1, at + 1..end));
        }
        let negation = match &words[at..] {
            [first, not, ..] if first.is_any(&["do", "must", "should"]) && not.is_any(&["not"]) => {
                2
            }
            [first, ..] if first.is_any(&["don't", "dont", "never", "without", "avoid"]) => 1,
            _ => return None,
        };
        let object = at + negation + 1;
        words.get(object - 1).filter(|verb| verb.is_any(TOUCH))?;
        // "Without touching X, add Y" goes on with an order.
        let resumes = |next: &usize| {
            (words[next - 1].0.ends_with(',') || words[*next].is_any(&["and", "but"]))
                && is_order(&words[*next..])
        };
        let end = (object + 1..words.len()).find(resumes).unwrap_or(words.len());
        Some((at..end, object..end))
    })
}

/// Finds "X must not be changed" and "X stays unchanged", where X has a path. Returns as [`ban`] does.
pub fn passive_ban(words: &[Word]) -> Option<(std::ops::Range<usize>, std::ops::Range<usize>)> {
    let verb = words.iter().position(|word| {
        word.is_any(&["must", "should", "mustn't", "shouldn't", "stays", "remains"])
    })?;
    let (last, between) = words[verb..].split_last().filter(|(_, between)| between.len() <= 3)?;
    let is_negated =
        between.iter().any(|word| word.is_any(&["not", "never", "mustn't", "shouldn't"]));
    let is_ban = last.is_any(&["unchanged", "untouched"])
        || is_negated && last.is_any(&["change", "changed", "modified", "touched", "edited"]);
    let is_path = |word: &Word| {
        mentions(word.0)
            .iter()
            .any(|mention| names_file(&mention.path) || mention.path.ends_with('/'))
    };
    // "The output of a.py must not change" is about behaviour, and bans no file.
    let is_part = |word: &&Word| is_path(word) || word.is_any(&["and", "the", "file", "files"]);
    let start = verb - words[..verb].iter().rev().take_while(is_part).count();
    let opens_clause =
        start == 0 || words[start - 1].is_any(&["but"]) || words[start - 1].0.ends_with(',');
    (is_ban && opens_clause && words[start..verb].iter().any(is_path))
        .then_some((start..words.len(), start..verb))
}

/// Returns the kind of work that a phrase names, going by its verb, its object and its paths.
pub fn kind(words: &[Word]) -> UnitKind {
    let words = without_lead_in(words);
    let bare: Vec<String> = words.iter().map(Word::bare).collect();
    let bare: Vec<&str> = bare.iter().map(String::as_str).collect();
    // What is acted on ends at the first preposition: "fix the crash in the test runner" is code.
    let object = &bare[..bare
        .iter()
        .skip(1)
        .position(|word| PREPOSITIONS.contains(word))
        .map_or(bare.len(), |at| at + 1)];
    let is_qualifier = |word: &&str| {
        matches!(
            *word,
            "case"
                | "cases"
                | "coverage"
                | "suite"
                | "file"
                | "page"
                | "section"
                | "entry"
                | "too"
                | "accordingly"
                | ""
        )
    };
    let noun =
        object.iter().rev().find(|word| !is_qualifier(word) && !names_file(word.trim_matches('`')));
    let named = |word: &str| match word {
        "test" | "tests" | "pytest" | "unittest" | "testcase" => Some(UnitKind::Tests),
        "doc" | "docs" | "documentation" | "readme" | "changelog" | "guide" | "tutorial" => {
            Some(UnitKind::Docs)
        }
        "contract" | "contracts" | "schema" | "schemas" | "migration" | "migrations" | "types" => {
            Some(UnitKind::Contract)
        }
        "type" | "interface"
            if matches!(bare[0], "define" | "add" | "create" | "declare" | "introduce") =>
        {
            Some(UnitKind::Contract)
        }
        _ => None,
    };
    let by_verb = match bare.first() {
        Some(&("test" | "cover")) => Some(UnitKind::Tests),
        Some(&("document" | "describe" | "explain" | "mention")) => Some(UnitKind::Docs),
        _ => None,
    };
    // "Add a note to the README", "add a column to the schema".
    let by_place = || {
        let is_place = bare.iter().rev().skip(1).take(3).any(|word| matches!(*word, "in" | "to"));
        bare.last().filter(|_| is_place).and_then(|word| named(word))
    };
    let by_path = || {
        let mut paths = words
            .iter()
            .flat_map(|word| mentions(word.0))
            .filter(|mention| names_file(&mention.path));
        paths.next().map(|mention| match Role::of(&mention.path) {
            Role::Test => UnitKind::Tests,
            Role::Docs => UnitKind::Docs,
            _ if [".proto", ".sql", ".graphql", "schema.json"]
                .iter()
                .any(|ending| mention.path.ends_with(ending)) =>
            {
                UnitKind::Contract
            }
            _ => UnitKind::Code,
        })
    };
    by_verb.or_else(|| named(noun?)).or_else(by_path).or_else(by_place).unwrap_or_default()
}
