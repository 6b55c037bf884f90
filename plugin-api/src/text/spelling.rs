//! Near misses among names. Letter case and punctuation never count.

/// Edit distance is quadratic, and no real name is longer.
const MAX_CHARS: usize = 200;

fn fold(name: &str) -> String {
    let letters = name.chars().take(MAX_CHARS).filter(|c| !matches!(c, '_' | '-' | '.' | ' '));
    letters.flat_map(char::to_lowercase).collect()
}

/// Returns the candidate that `word` was most likely meant to be, if any is close. It is
/// generous, so use it for a hint about a word that is known to be wrong.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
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

/// Writes the [`nearest`] candidate as a hint to put after the wrong word, or nothing.
///
/// ```
/// use packhost_plugin_api::text::did_you_mean;
///
/// assert_eq!(did_you_mean("pth", ["path", "limit"]), " (did you mean `path`?)");
/// assert_eq!(did_you_mean("colour", ["path", "limit"]), "");
/// ```
pub fn did_you_mean<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    nearest(word, candidates).map(|name| format!(" (did you mean `{name}`?)")).unwrap_or_default()
}

/// Tells whether `word` is `name` but for a typing slip: none in a name of up to three letters,
/// one in up to eight, and two beyond. It is strict, so use it where other words are allowed.
pub fn is_slip(word: &str, name: &str) -> bool {
    let (word, name) = (fold(word), fold(name));
    let length = name.chars().count();
    let slips = match length {
        0..=3 => 0,
        4..=8 => 1,
        _ => 2,
    };
    word.chars().count().abs_diff(length) <= slips
        && strsim::damerau_levenshtein(&word, &name) <= slips
}
