//! Reads "do not touch X" and "touch only X". A wrong rule rejects the right patch, so a sentence
//! becomes one only if it has a known shape and X is nothing but paths.

use std::ops::Range;

use super::clauses::Word;
use super::project::Project;
use super::wording::is_order;
use crate::pattern::pattern;

/// No plain rule is longer, and each word may need a look at the project.
const MAX_WORDS: usize = 120;

/// The letter for each word that a rule may have. A path is `p`, and any other word is `.`.
#[rustfmt::skip]
const LETTERS: &[(char, &[&str])] = &[
    ('n', &["not", "don't", "dont", "never", "avoid", "mustn't", "shouldn't"]),
    ('w', &["without"]),
    ('t', &["touch", "touching", "touched", "modify", "modifying", "modified", "change", "changing",
        "changed", "edit", "editing", "edited", "alter", "altering"]),
    ('z', &["nothing", "no"]),
    ('x', &["except", "but", "outside", "besides", "beyond", "apart", "than"]),
    ('o', &["only"]),
    ('l', &["leave", "leaving", "keep"]),
    ('a', &["alone", "untouched", "unchanged"]),
    ('c', &["and", "or", "nor"]),
    ('_', &["the", "a", "any", "anything", "else", "other", "existing", "in", "inside", "under", "of", "for",
        "from", "file", "files", "folder", "directory", "code", "do", "must", "should", "may", "be",
        "stay", "stays", "remain", "remains", "you", "please", "also", ""]),
];

/// The files that the user has put in or out of bounds.
#[derive(Default)]
pub struct Limits {
    /// If there are any, nothing else may change.
    pub only: Vec<String>,
    pub forbidden: Vec<String>,
}

/// The part of a clause that speaks of what may be touched.
pub struct Restriction {
    /// The words that are no part of an order.
    pub words: Range<usize>,
    /// All of it became limits.
    pub is_understood: bool,
}

impl Limits {
    pub fn read(&mut self, words: &[Word], project: &Project) -> Option<Restriction> {
        let letter = |word: &Word| {
            let bare = word.bare();
            let class = LETTERS.iter().find(|(_, class)| class.contains(&bare.as_str()));
            class.map_or('.', |(letter, _)| *letter)
        };
        let mut shape: Vec<char> = words.iter().take(MAX_WORDS).map(letter).collect();
        if !shape.iter().any(|letter| matches!(letter, 't' | 'a')) {
            return None;
        }
        let paths: Vec<_> = (words.iter().zip(&mut shape))
            .map(|(word, letter)| {
                let path = (*letter == '.').then(|| project.path_in(word)).flatten();
                path.inspect(|_| *letter = 'p')
            })
            .collect();
        let shape = String::from_iter(shape);
        let follows_pause = |at: usize| at == 0 || words[at - 1].0.ends_with([',', ':']);
        // "Saving must not change a.json" has a subject, and is about what the program does.
        let start = (0..shape.len()).find(|&at| {
            let may_start = follows_pause(at)
                || shape[at..].starts_with('w')
                || words[at - 1].is_any(&["and", "but"]);
            may_start
                && pattern!(r"^_*(?:[nw]_*t|t_*[oz]|o_*t|t[_cp]*p_*o$|l.*a|[_cp]*p_*(?:n_*t|a)$)")
                    .is_match(&shape[at..])
        });
        let Some(start) = start else {
            let is_near = shape.contains('p') && pattern!(r"[nw]_*t|o_*t").is_match(&shape);
            return is_near.then_some(Restriction { words: 0..0, is_understood: false });
        };
        // "Without touching X, add Y" goes on with an order.
        let resumes = |at: &usize| {
            (follows_pause(*at) || words[*at].is_any(&["and", "but"])) && is_order(&words[*at..])
        };
        let end = (start + 2..shape.len()).find(resumes).unwrap_or(words.len());
        let rule = &shape[start..end.min(shape.len())];
        let named = |length: usize| paths[start..start + length].iter().flatten().cloned();

        let only = pattern!(r"^_*(?:(?:[nw]_*t|t_*z)_*x|o_*t|t_*o)_*p[_cp]*$|^_*t[_cp]*p_*o$");
        let ban = pattern!(r"^_*(?:[nw]_*t_*p[_cp]*|l_*p[_cp]*a|p[_cp]*(?:n_*t|a))$");
        let is_conditional =
            words[..start].iter().any(|word| word.is_any(&["if", "when", "unless"]));
        let is_plain = !is_conditional && end <= shape.len();
        if is_plain && only.is_match(rule) {
            self.only.extend(named(rule.len()));
        } else if is_plain && ban.is_match(rule) {
            self.forbidden.extend(named(rule.len()));
        } else {
            // In "do not touch a.py or the public API" the start is plain, if no exception follows.
            let listed = pattern!(r"^_*[nw]_*t_*p(?:[_cp]*p)?").find(rule).map(|found| found.end());
            let is_whole = |length: &usize| {
                follows_pause(start + length)
                    || rule[*length..].trim_start_matches('_').starts_with('c')
            };
            let has_proviso = rule.contains('x')
                || words[start..end].iter().any(|word| word.is_any(&["if", "unless", "until"]));
            let listed = listed.filter(|length| is_plain && !has_proviso && is_whole(length));
            self.forbidden.extend(named(listed.unwrap_or(0)));
            // "Change only a.py so that…" is an order too.
            let is_negative = pattern!(r"^_*(?:[nwl]|t_*z)").is_match(rule) && !is_conditional;
            let words = if is_negative { start..end } else { 0..0 };
            return Some(Restriction { words, is_understood: false });
        }
        Some(Restriction { words: start..end, is_understood: true })
    }
}
