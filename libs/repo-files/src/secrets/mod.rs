//! Says which files are never opened, and finds the secrets in all others.
//!
//! Each finder searches for a few fixed words with SIMD and looks closer only around those. No
//! regular expression has to be compiled on a first call, and time is linear in the text.

mod arguments;
mod blocks;
mod colours;
mod entries;
mod keys;
mod literal;
mod names;
mod settings;
mod tokens;
mod urls;

use std::borrow::Cow;
use std::ops::Range;

use aho_corasick::{AhoCorasick, MatchKind};

pub use names::{GLOBS, is_secret};

/// Returns the byte ranges of the secrets in a text, in order and apart. `path` is empty for text
/// that is no file's.
pub(crate) fn find(path: &str, text: &str) -> Vec<Range<usize>> {
    through_colours(text, |text, found| {
        keys::find(text, found);
        tokens::find(text, found);
        find_passwords(path, text, found);
    })
}

/// Blanks out a file's passwords before it is indexed, so that a search cannot confirm a guess at
/// one. Their keys can still be searched for, and every line keeps its number.
///
/// The result is not for showing. It keeps the private keys and tokens that are known only by their
/// shape: nobody can guess those, and finding them would take twice as long again.
pub fn without_passwords<'a>(path: &str, text: &'a str) -> Cow<'a, str> {
    let mut blanked = Cow::from(text);
    for password in through_colours(text, |text, found| find_passwords(path, text, found)) {
        let blank = |byte| if byte == b'\n' { '\n' } else { ' ' };
        let blanks: String = text[password.clone()].bytes().map(blank).collect();
        blanked.to_mut().replace_range(password, &blanks);
    }
    blanked
}

/// Finds the secrets that are known by where they stand, and so may be ordinary words.
fn find_passwords(path: &str, text: &str, found: &mut Vec<Range<usize>>) {
    urls::find(text, found);
    arguments::find(path, text, found);
    settings::find(path, text, found);
}

/// Searches a text as it is written, and again without its colour codes if it has any.
fn through_colours(text: &str, find: impl Fn(&str, &mut Vec<Range<usize>>)) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    find(text, &mut found);
    if let Some(plain) = colours::Plain::of(text) {
        let mut hidden = Vec::new();
        find(&plain.text, &mut hidden);
        found.extend(merge(hidden).into_iter().map(|secret| plain.coloured(secret)));
    }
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
