//! Turns a task into weighted terms and exact clues.

use rustc_hash::FxHashMap;
use text_rank::{TermId, Vocabulary, fold, identifiers, words};

use super::Role;
use super::clues::{self, Mention, Prominence, Written};
use super::form::without_boilerplate;
use super::segment::{TermKey, term_key};

pub const MAX_TASK_BYTES: usize = 200_000;

/// A pasted log can have thousands of terms. Only the heaviest are looked up.
const MAX_TERMS: usize = 160;
const MAX_CLUES: usize = 64;

/// What a word counts for outside the first line, which says what the task is about.
const BODY: f32 = 0.4;
/// The most that all those words count for together, so that a long report cannot drown its title.
/// Names from the code are exempt.
const BODY_TOTAL: f32 = 8.0;
/// A word may be abbreviated to this many letters, as `arg` is.
const MIN_ABBREVIATION: usize = 3;

/// How a term comes from the task's text, the most direct way last.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Derivation {
    /// The start of a word of the first line, as code has `concat` for "concatenated". It counts
    /// only if a path or a definition has it, since most starts of words mean nothing.
    #[default]
    Abbreviation,
    /// Two neighbouring words as the code may join them: `retryDelay` for "retry delay".
    Joined,
    /// A word of a name, which also counts as a whole.
    Part,
    Whole,
}

impl Derivation {
    fn weight(self) -> f32 {
        match self {
            Self::Abbreviation => 0.5,
            Self::Joined => 0.7,
            Self::Part => 0.6,
            Self::Whole => 1.0,
        }
    }

    fn is_written(self) -> bool {
        self >= Self::Part
    }
}

pub struct Term {
    pub key: TermKey,
    /// The word that the task has for it.
    pub word: String,
    pub weight: f32,
    pub derivation: Derivation,
    /// It is a word of the first line.
    pub is_main: bool,
}

pub struct Query {
    pub(super) terms: Vec<Term>,
    /// Terms that are neighbours in the task, as positions in `terms`.
    pub(super) pairs: Vec<(usize, usize)>,
    /// Those of a stack trace go from the innermost frame outwards.
    pub(super) mentions: Vec<Mention>,
    pub(super) title_mentions: Vec<Mention>,
    pub(super) names: Vec<Written>,
    /// Each as positions in `terms`.
    pub(super) messages: Vec<Vec<usize>>,
    /// The roles that the first line asks for, and whether it opens with the request.
    pub(super) asked_roles: Vec<(Role, bool)>,
}

/// How often a term occurs in the first line and after it.
#[derive(Clone, Default)]
struct Tally {
    word: String,
    title: f32,
    body: f32,
    derivation: Derivation,
    /// It is written as a name from the code, such as `retryDelay`.
    is_name: bool,
}

impl Query {
    pub fn new(task: &str) -> Self {
        let task = without_boilerplate(task.trim_start_matches('\u{feff}'));
        let task = task.trim();
        let (title, body) = task.split_once('\n').unwrap_or((task, ""));
        let names = clues::names(task);
        // In "where is Cart defined?" the other words say nothing about the code.
        let looked_up = names.first().filter(|first| first.prominence == Prominence::Lookup);
        let looked_up = looked_up.map(|written| written.name.to_string());
        let title = looked_up.as_deref().unwrap_or(title);
        let mut vocabulary = Vocabulary::default();
        let mut tallies = FxHashMap::default();
        tally(title, &mut vocabulary, &mut tallies, |tally| tally.title += 1.0);
        // The headings are the same in every report.
        for line in body.lines().filter(|line| !line.starts_with("##") && !is_version_line(line)) {
            tally(line, &mut vocabulary, &mut tallies, |tally| tally.body += 1.0);
        }
        if looked_up.is_none() {
            abbreviate(title, &mut vocabulary, &mut tallies);
        }

        let is_in_body = |tally: &&Tally| tally.title == 0.0 && tally.derivation.is_written();
        let in_body = tallies.values().filter(is_in_body).count();
        let body_weight = BODY.min(BODY_TOTAL / in_body.max(1) as f32);
        let weigh = |tally: &Tally| {
            let body_weight = if tally.is_name { BODY } else { body_weight };
            tally.derivation.weight()
                * (tally.title.sqrt() + body_weight * tally.body.sqrt().min(2.0))
        };
        let mut weighed: Vec<_> =
            tallies.into_iter().map(|(id, tally)| (weigh(&tally), id, tally)).collect();
        weighed.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));

        let mut messages: Vec<Vec<TermId>> = Vec::new();
        for message in clues::messages(task).into_iter().take(MAX_CLUES) {
            let mut ids = Vec::new();
            vocabulary.tokenize(message, |id| ids.push(id));
            ids.sort_unstable();
            ids.dedup();
            if (2..=24).contains(&ids.len()) && !messages.contains(&ids) {
                messages.push(ids);
            }
        }
        let rest = weighed.split_off(weighed.len().min(MAX_TERMS));
        weighed.extend(
            rest.into_iter()
                .filter(|(_, id, _)| messages.iter().any(|ids| ids.contains(id)))
                .take(MAX_TERMS),
        );
        let positions: FxHashMap<TermId, usize> =
            weighed.iter().enumerate().map(|(at, (_, id, _))| (*id, at)).collect();
        let position = |id: &TermId| positions.get(id).copied();
        let messages =
            messages.iter().map(|ids| ids.iter().filter_map(position).collect()).collect();

        let sequence: Vec<_> = identifiers(task)
            .filter_map(|word| vocabulary.terms(word).last().and_then(position))
            .collect();
        let neighbours = sequence.windows(2).filter(|pair| pair[0] != pair[1]).take(MAX_TERMS);
        let mut pairs: Vec<_> =
            neighbours.map(|pair| (pair[0].min(pair[1]), pair[0].max(pair[1]))).collect();
        pairs.sort_unstable();
        pairs.dedup();

        let mut mentions = clues::mentions(task);
        if task.contains("most recent call last") {
            mentions.reverse();
        }
        mentions.truncate(MAX_CLUES * 4);
        let term = |(weight, id, tally): (f32, TermId, Tally)| Term {
            key: term_key(vocabulary.text(id)),
            word: tally.word,
            weight,
            derivation: tally.derivation,
            is_main: tally.title > 0.0 && tally.derivation.is_written(),
        };
        Self {
            pairs,
            terms: weighed.into_iter().map(term).collect(),
            mentions,
            names,
            title_mentions: clues::mentions(title).into_iter().take(MAX_CLUES).collect(),
            messages,
            asked_roles: asked_roles(title),
        }
    }
}

fn tally(
    text: &str,
    vocabulary: &mut Vocabulary,
    tallies: &mut FxHashMap<TermId, Tally>,
    count: fn(&mut Tally),
) {
    let mut note = |word: &str, derivation: Derivation| {
        // The last term of an identifier is the whole of it.
        if let Some(&id) = vocabulary.terms(word).last() {
            let tally = tallies
                .entry(id)
                .or_insert_with(|| Tally { word: word.to_owned(), ..Tally::default() });
            tally.derivation = tally.derivation.max(derivation);
            tally.is_name |= derivation.is_written() && words(word).nth(1).is_some();
            count(tally);
        }
    };
    for line in text.lines() {
        let mut previous = None;
        for identifier in
            line.split_whitespace().filter(|piece| !piece.contains("://")).flat_map(identifiers)
        {
            if text_rank::is_stop_word(&fold(identifier)) {
                previous = None;
            } else if words(identifier).nth(1).is_some() {
                words(identifier).for_each(|word| note(word, Derivation::Part));
                note(identifier, Derivation::Whole);
                previous = None;
            } else {
                note(identifier, Derivation::Whole);
                if let Some(previous) = previous.replace(identifier) {
                    note(&format!("{previous}_{identifier}"), Derivation::Joined);
                }
            }
        }
    }
}

/// Adds the starts of a title's words that are at least two letters shorter.
fn abbreviate(title: &str, vocabulary: &mut Vocabulary, tallies: &mut FxHashMap<TermId, Tally>) {
    for word in identifiers(title).flat_map(words).take(MAX_CLUES).filter(|word| word.is_ascii()) {
        let full = vocabulary.terms(word).last().and_then(|id| tallies.get(id)).cloned();
        let Some(full) = full else { continue };
        for length in MIN_ABBREVIATION..word.len() - 1 {
            let word = word[..length].to_lowercase();
            if let Some(&id) = vocabulary.terms(&word).last() {
                let derivation = Derivation::Abbreviation;
                tallies.entry(id).or_insert(Tally { word, derivation, is_name: false, ..full });
            }
        }
    }
}

/// Tells a line of an environment report, such as `numpy: 1.26.4` or `- OS: None`. Together such
/// lines would lead to the code that prints them.
fn is_version_line(line: &str) -> bool {
    let Some((key, value)) = line.split_once(':').or_else(|| line.split_once("==")) else {
        return false;
    };
    let is_version = |word: &str| {
        word == "None"
            || word.trim_start_matches('v').split_once('.').is_some_and(|(major, rest)| {
                major.parse::<u16>().is_ok() && rest.starts_with(|c: char| c.is_ascii_digit())
            })
    };
    key.split_whitespace().count() <= 4
        && !key.contains('(')
        && value.split_whitespace().take(2).any(is_version)
}

#[rustfmt::skip]
fn asked_roles(title: &str) -> Vec<(Role, bool)> {
    const OPENING_WORDS: usize = 4;
    let title = title.to_lowercase();
    let words: Vec<&str> = identifiers(&title).collect();
    let role = |position: usize| match words[position] {
        "document" | "explain" | "describe" | "mention" if position == 0 => Some(Role::Docs),
        "doc" | "docs" | "documentation" | "readme" | "changelog" | "tutorial" | "guide" | "faq"
        | "manpage" => Some(Role::Docs),
        "test" | "tests" | "flaky" => Some(Role::Test),
        "bump" | "pin" | "upgrade" if position == 0 => Some(Role::Config),
        "update" | "raise" | "lower" if position == 0 && words.contains(&"version") => Some(Role::Config),
        "ci" | "workflow" | "workflows" | "dockerfile" | "makefile" | "dependabot" | "dependency"
        | "deps" | "packaging" | "msrv" | "maven" | "gradle" | "cmake" | "gemspec" | "pyproject"
        | "tsconfig" => Some(Role::Config),
        _ => None,
    };
    (0..words.len()).filter_map(|position| Some((role(position)?, position < OPENING_WORDS))).collect()
}
