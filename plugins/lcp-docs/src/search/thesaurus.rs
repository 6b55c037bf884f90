//! Words that programmers use for one another.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use text_rank::stem;

/// One group a line. After a colon come words that the others may mean, but not the reverse.
const GROUPS: &str = include_str!("thesaurus.txt");

static RELATED: LazyLock<FxHashMap<String, Vec<&str>>> = LazyLock::new(|| {
    let mut related = FxHashMap::<_, Vec<_>>::default();
    for line in GROUPS.lines() {
        let (mutual, broader) = line.split_once(':').unwrap_or((line, ""));
        for word in mutual.split_whitespace() {
            let others = mutual.split_whitespace().chain(broader.split_whitespace());
            related
                .entry(stem(word).into())
                .or_default()
                .extend(others.filter(|other| *other != word));
        }
    }
    related
});

/// Yields the words that may stand for a lower-case word, or for two joined by `_`.
pub fn related(word: &str) -> impl Iterator<Item = &'static str> {
    RELATED.get(&*stem(word)).into_iter().flatten().copied()
}
