//! Regular expressions that are written in the source.

/// Compiles a pattern on first use, so that a call pays only for the patterns that it needs.
macro_rules! pattern {
    ($source:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| $crate::pattern::compile($source));
        &*PATTERN
    }};
}
pub(crate) use pattern;

/// Compiles a pattern with ASCII classes, which are many times cheaper to build than Unicode's.
pub fn compile(source: &str) -> regex::Regex {
    let classes = [
        (r"\w", "[[:word:]]"),
        (r"\d", "[[:digit:]]"),
        (r"\s", "[[:space:]]"),
        (r"\S", "[[:^space:]]"),
        (r"\b", r"(?-u:\b)"),
    ];
    let ascii = classes.iter().fold(source.to_owned(), |text, (from, to)| text.replace(from, to));
    regex::Regex::new(&ascii).expect("a tested pattern")
}
