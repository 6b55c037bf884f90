//! Matches a short query against whole names: equal, begun, contained or mistyped.

use text_rank::{fold, identifiers};

use crate::library::Library;

/// A query of more words describes a task. A part or a slip of a name has fewer still.
pub const MAX_NAME_WORDS: usize = 4;
const MAX_PARTIAL_WORDS: usize = 2;
/// What a name earns, in multiples of the best score for words.
const EQUAL: f32 = 2.6;
const EQUAL_BUT_FOR_CASE: f32 = 2.2;
const MISTYPED: f32 = 1.15;
const BEGUN: f32 = 0.5;
/// These grow with the share of the name that the query has.
const BEGUN_SHARE: f32 = 0.7;
const CONTAINED_SHARE: f32 = 0.5;

/// Adds to the scores of words. The bonuses are set against the best of those, so that an equal
/// name outranks any mention.
pub fn add_scores(library: &Library, query: &str, scores: &mut [f32]) {
    let query = query.trim().trim_end_matches("()");
    // A path ends in its name, but a sentence's last full stop sets no name apart.
    let is_path = !query.contains(char::is_whitespace);
    let name = query.rsplit(['.', ':', '#']).next().filter(|_| is_path).unwrap_or(query);
    let word_count = identifiers(name).count();
    let wanted: String = identifiers(name).map(fold).collect();
    if wanted.is_empty() || word_count > MAX_NAME_WORDS {
        return;
    }
    let best = scores.iter().copied().fold(1.0, f32::max);
    let letters = letter_set(&wanted);
    let edits = allowed_edits(&wanted);
    for (id, (score, folded)) in (0..).zip(scores.iter_mut().zip(library.index.names.iter())) {
        let share = wanted.len() as f32 / folded.len().max(1) as f32;
        let bonus = if folded == wanted {
            if library.bare_name(id) == name { EQUAL } else { EQUAL_BUT_FOR_CASE }
        } else if word_count > MAX_PARTIAL_WORDS {
            continue;
        } else if folded.starts_with(&wanted) {
            BEGUN + BEGUN_SHARE * share
        } else if let Some(distance) = near(&wanted, letters, folded, edits) {
            MISTYPED / (distance as f32).sqrt()
        } else if wanted.len() >= 3 && folded.len() > wanted.len() && folded.contains(&wanted) {
            CONTAINED_SHARE * share
        } else {
            continue;
        };
        *score += best * bonus;
    }
}

pub fn allowed_edits(word: &str) -> usize {
    match word.len() {
        0..=3 => 0,
        4..=6 => 1,
        _ => 2,
    }
}

pub fn letter_set(word: &str) -> u64 {
    word.bytes().fold(0, |set, byte| set | 1 << (byte % 64))
}

/// Counts the edits between two words, if there are at most `edits`. Lengths and letters rule out
/// nearly every word before any distance is computed.
pub fn near(word: &str, letters: u64, other: &str, edits: usize) -> Option<usize> {
    let may_be = edits > 0
        && word.len().abs_diff(other.len()) <= edits
        && (letters ^ letter_set(other)).count_ones() as usize <= 2 * edits;
    may_be
        .then(|| strsim::osa_distance(word, other))
        .filter(|&distance| (1..=edits).contains(&distance))
}
