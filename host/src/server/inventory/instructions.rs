//! Fits the packs' instructions into the budget that they share.

const SEPARATOR: &str = "\n\n";

/// Joins `texts` within `budget` characters. Only those longer than a fair share are cut, so a
/// wordy pack cannot push out a brief one.
pub fn merge(texts: &[&str], budget: usize) -> String {
    let texts: Vec<_> = texts.iter().filter(|text| !text.is_empty()).collect();
    let mut lengths: Vec<_> = texts.iter().map(|text| text.chars().count()).collect();
    lengths.sort_unstable();
    let mut left = budget.saturating_sub(SEPARATOR.len() * texts.len().saturating_sub(1));
    let mut share = usize::MAX;
    for (done, length) in lengths.iter().enumerate() {
        let fair = left / (lengths.len() - done);
        if *length > fair {
            share = fair;
            break;
        }
        left -= length;
    }
    texts.iter().map(|text| cut(text, share)).collect::<Vec<_>>().join(SEPARATOR)
}

fn cut(text: &str, limit: usize) -> String {
    if text.chars().count() <= limit {
        return text.into();
    }
    let head: String = text.chars().take(limit.saturating_sub(1)).collect();
    format!("{}…", head.rsplit_once(' ').map_or(&*head, |(words, _)| words))
}
