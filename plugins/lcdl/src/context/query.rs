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
/// What two neighbouring words count for when the code joins them, as `retry delay` in `retryDelay`.
const JOINED: f32 = 0.7;

pub struct Term {
    pub key: TermKey,
    /// The word that the task has for it.
    pub word: String,
    pub weight: f32,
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
#[derive(Default)]
struct Tally {
    word: String,
    title: f32,
    body: f32,
    /// 1 for an ordinary word.
    factor: f32,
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

        let in_body =
            tallies.values().filter(|tally| tally.title == 0.0 && tally.factor == 1.0).count();
        let body_weight = BODY.min(BODY_TOTAL / in_body.max(1) as f32);
        let weigh = |tally: &Tally| {
            let body_weight = if tally.is_name { BODY } else { body_weight };
            tally.factor * (tally.title.sqrt().min(1.5) + body_weight * tally.body.sqrt().min(2.0))
        };
        let is_main = |(id, tally): (&TermId, &Tally)| {
            (tally.title > 0.0 && tally.factor == 1.0).then_some(*id)
        };
        let main: rustc_hash::FxHashSet<TermId> = tallies.iter().filter_map(is_main).collect();
        let mut weighed: Vec<_> =
            tallies.into_iter().map(|(id, tally)| (weigh(&tally), id, tally.word)).collect();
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
        let term = |(weight, id, word)| Term {
            key: term_key(vocabulary.text(id)),
            word,
            weight,
            is_main: main.contains(&id),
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
    let mut note = |word: &str, factor: f32| {
        // The last term of an identifier is the whole of it.
        if let Some(&id) = vocabulary.terms(word).last() {
            let tally = tallies
                .entry(id)
                .or_insert_with(|| Tally { word: word.to_owned(), ..Tally::default() });
            tally.factor = tally.factor.max(factor);
            tally.is_name |= factor == 1.0 && words(word).nth(1).is_some();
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
                words(identifier).chain([identifier]).for_each(|word| note(word, 1.0));
                previous = None;
            } else {
                note(identifier, 1.0);
                if let Some(previous) = previous.replace(identifier) {
                    note(&format!("{previous}_{identifier}"), JOINED);
                }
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
