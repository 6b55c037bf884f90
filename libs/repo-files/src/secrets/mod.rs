//! Says which files are never opened, and finds the secrets in all others.
//!
//! Each finder searches for a few fixed words with SIMD and looks closer only around those. No
//! regular expression has to be compiled on a first call, and time is linear in the text.

mod blocks;
mod keys;
mod literal;
mod names;
mod settings;
mod tokens;
mod urls;

use std::ops::Range;

use aho_corasick::{AhoCorasick, MatchKind};

pub use names::{GLOBS, is_secret};

/// Returns the byte ranges of the secrets in a text, in order and apart. `path` is empty for text
/// that is no file's.
pub(crate) fn find(path: &str, text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    keys::find(text, &mut found);
    tokens::find(text, &mut found);
    urls::find(text, &mut found);
    settings::find(path, text, &mut found);
    merge(found)
}

/// Says whether a private key is among a text's secrets.
pub fn has_private_key(text: &str) -> bool {
    let mut found = Vec::new();
    keys::find(text, &mut found);
    !found.is_empty()
}

/// Sorts ranges, and joins those that touch.
pub(crate) fn merge(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.retain(|range| !range.is_empty());
    ranges.sort_unstable_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    ranges
}

/// Only a search for the leftmost match can use SIMD, and only for up to 64 words.
fn searcher(words: impl IntoIterator<Item = &'static str>) -> AhoCorasick {
    let searcher = AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(words);
    searcher.expect("the tables of words are small")
}

/// Returns where a run of bytes that pass a test ends.
fn run_end(text: &str, start: usize, belongs: impl Fn(u8) -> bool) -> usize {
    start + text.as_bytes()[start..].iter().take_while(|byte| belongs(**byte)).count()
}

/// Returns where the line that holds an offset ends, before its line ending.
fn line_end(text: &str, at: usize) -> usize {
    memchr::memchr2(b'\n', b'\r', &text.as_bytes()[at..]).map_or(text.len(), |length| at + length)
}

/// Returns at most `length` bytes from an offset, cut between characters.
fn window(text: &str, at: usize, length: usize) -> &str {
    &text[at..text.floor_char_boundary(at + length)]
}
