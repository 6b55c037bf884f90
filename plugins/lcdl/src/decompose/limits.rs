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
    ('x', &["except", "but", "outside", "besides", "beyond", "apart", "aside", "than", "excluding", "exception"]),
    ('i', &["if", "when", "unless", "until", "cannot", "can't", "impossible"]),
    ('o', &["only"]),
    ('l', &["leave", "leaving", "keep"]),
    ('a', &["alone", "untouched", "unchanged"]),
    ('c', &["and", "or", "nor"]),
    // These speak of a part of what follows: "the other files in shop/" are not all of it.
    ('e', &["else", "other", "existing", "everything"]),
    ('_', &["the", "a", "any", "anything", "in", "inside", "under", "of", "for", "from", "file", "files", "folder",
        "directory", "code", "do", "must", "should", "may", "be", "stay", "stays", "remain", "remains", "you", "please", "also", ""]),
];

/// How a rule starts, in those letters.
const OPENING: &str = r"^_*(?:[nw]_*t|t[_e]*[ozx]|o_*t|t[_cp]*p_*o$|l.*a|[_cp]*p_*(?:n_*t|a)$)";

/// The files that the user has put in or out of bounds.
#[derive(Default)]
pub struct Limits {
    /// If there are any, nothing else may change.
    pub only: Vec<String>,
    pub forbidden: Vec<String>,
    /// How many bans there were before the last clause.
    settled: usize,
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
        // "Do not touch shop/. Except cart.py." takes the ban back.
        let settled = std::mem::replace(&mut self.settled, self.forbidden.len());
        let excepts = |word: &Word| word.is_any(&["except", "exception", "apart", "aside"]);
        if settled < self.settled && words.iter().take(2).any(excepts) {
            self.forbidden.truncate(settled);
            return Some(Restriction { words: 0..words.len(), is_understood: false });
        }
        let letter = |word: &Word| {
            let bare = word.bare();
            LETTERS.iter().find(|(_, class)| class.contains(&&*bare)).map_or('.', |class| class.0)
        };
        let mut shape: Vec<char> = words.iter().take(MAX_WORDS).map(letter).collect();
        shape.iter().find(|letter| matches!(letter, 't' | 'a'))?;
        let path = |(word, letter): (&Word, &mut char)| {
            (*letter == '.').then(|| project.path_in(word)).flatten().inspect(|_| *letter = 'p')
        };
        let paths: Vec<_> = words.iter().zip(&mut shape).map(path).collect();
        let shape = String::from_iter(shape);
        let follows_pause = |at: usize| at == 0 || words[at - 1].0.ends_with([',', ':']);
        // "Saving must not change a.json" has a subject, and is about what the program does.
        let start = (0..shape.len()).find(|&at| {
            let may_start = follows_pause(at)
                || shape[at..].starts_with('w')
                || words[at - 1].is_any(&["and", "but"]);
            may_start && pattern!(OPENING).is_match(&shape[at..])
        });
        let Some(start) = start else {
            let is_near = shape.contains('p') && pattern!(r"[nwo][_p]*t|x.*[ta]").is_match(&shape);
            return is_near.then_some(Restriction { words: 0..0, is_understood: false });
        };
        // "Without touching X, add Y" goes on with an order.
        let resumes = |at: &usize| {
            (follows_pause(*at) || words[*at].is_any(&["and", "but"])) && is_order(&words[*at..])
        };
        let end = (start + 2..shape.len()).find(resumes).unwrap_or(words.len());
        let rule = &shape[start..end.min(shape.len())];
        let named = |length: usize| paths[start..start + length].iter().flatten().cloned();

        let only = pattern!(r"^_*(?:(?:[nw]_*t|t_*z)[_e]*x|o_*t|t_*o)_*p[_cp]*$|^_*t[_cp]*p_*o$");
        let ban = pattern!(r"^_*(?:[nw]_*t_*p[_cp]*|l_*p[_cp]*a|p[_cp]*(?:n_*t|a))$");
        // "Apart from a.py, …", "all but a.py stays" and "never finish without…" turn a rule round.
        let (lead, passive) = (&shape[..start], pattern!(r"^_*p"));
        let lead = lead.strip_suffix('x').filter(|_| !passive.is_match(rule)).unwrap_or(lead);
        let is_turned = lead.contains(['x', 'i'])
            || lead.contains('n') && !rule.contains('n')
            || rule.starts_with('w') && start > 0 && !is_order(words);
        let is_plain = !is_turned && shape.get(end..).is_some_and(|rest| !rest.starts_with("xtp"));
        if is_plain && only.is_match(rule) {
            self.only.extend(named(rule.len()));
        } else if is_plain && ban.is_match(rule) {
            self.forbidden.extend(named(rule.len()));
        } else {
            // In "do not touch a.py or the public API" the start is plain.
            let listed = pattern!(r"^(_*[nw]_*t_*p[_cp]*)c[_.e]*$").captures(rule);
            self.forbidden.extend(named(listed.filter(|_| is_plain).map_or(0, |it| it[1].len())));
            // "Change only a.py so that…" is an order too.
            let is_negative = pattern!(r"^_*(?:[nwl]|t[_e]*[zx])").is_match(rule);
            let words = if is_negative && !is_turned { start..end } else { 0..0 };
            return Some(Restriction { words, is_understood: false });
        }
        Some(Restriction { words: start..end, is_understood: true })
    }
}
