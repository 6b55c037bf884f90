//! Matches a short query against whole names: equal, begun, contained or mistyped.

use text_rank::{fold, identifiers};

use crate::library::Library;

/// Adds to the scores of words. The bonuses are set against the best of those, so that an equal
/// name outranks any mention.
pub fn add_scores(library: &Library, query: &str, scores: &mut [f32]) {
    let name = query.trim().trim_end_matches("()").rsplit(['.', ':', '#']).next().unwrap_or("");
    let word_count = identifiers(name).count();
    let wanted: String = identifiers(name).map(fold).collect();
    if wanted.is_empty() || word_count > 4 {
        return;
    }
    let best = scores.iter().copied().fold(1.0, f32::max);
    let letters = letter_set(&wanted);
    let edits = if word_count > 2 { 0 } else { allowed_edits(&wanted) };
    for (id, (score, folded)) in (0..).zip(scores.iter_mut().zip(library.index.names.iter())) {
        let share = wanted.len() as f32 / folded.len().max(1) as f32;
        let bonus = if folded == wanted {
            if library.bare_name(id) == name { 2.6 } else { 2.2 }
        } else if word_count > 2 {
            continue;
        } else if folded.starts_with(&wanted) {
            0.5 + 0.7 * share
        } else if let Some(distance) = near(&wanted, letters, folded, edits) {
            1.15 - 0.35 * (distance - 1) as f32
        } else if wanted.len() >= 3 && folded.len() > wanted.len() && folded.contains(&wanted) {
            0.5 * share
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
