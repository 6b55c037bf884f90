//! Suggestions for misspelt names.

/// The candidate that `word` was most likely meant to be, if any is close. Case, `_`, `-` and `.`
/// do not count.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let fold = |name: &str| -> String {
        let letters = name.chars().take(200).filter(|c| !matches!(c, '_' | '-' | '.'));
        letters.flat_map(char::to_lowercase).collect()
    };
    let word = fold(word);
    let mut best = None;
    for candidate in candidates {
        let folded = fold(candidate);
        let edits = strsim::normalized_damerau_levenshtein(&word, &folded);
        let part =
            word.len().min(folded.len()) >= 3 && (folded.contains(&word) || word.contains(&folded));
        let score = if part { 0.5 + edits / 2.0 } else { edits };
        if score >= 0.5 && best.is_none_or(|(best, _)| score > best) {
            best = Some((score, candidate));
        }
    }
    best.map(|(_, candidate)| candidate)
}
