//! Words that programmers use for one another.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use text_rank::stem;

/// One group a line, whose words all stand for each other.
const GROUPS: &str = include_str!("thesaurus.txt");

static RELATED: LazyLock<FxHashMap<String, Vec<&str>>> = LazyLock::new(|| {
    let mut related = FxHashMap::<_, Vec<_>>::default();
    for line in GROUPS.lines() {
        for word in line.split_whitespace() {
            let others = line.split_whitespace().filter(|other| *other != word);
            related.entry(stem(word).into()).or_default().extend(others);
        }
    }
    related
});

/// Yields the words that may stand for a lower-case word, or for two joined by `_`.
pub fn related(word: &str) -> impl Iterator<Item = &'static str> {
    RELATED.get(&*stem(word)).into_iter().flatten().copied()
}
