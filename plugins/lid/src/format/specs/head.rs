//! What a spec starts with in every form: its ID, and perhaps a status before or after it.

use std::ops::Range;

use super::{EMPHASIS, Marker, Status};
use crate::format::id;
use crate::format::text::Line;

const STATUS_WORDS: [(Status, &[&str]); 3] = [
    (Status::Open, &["open", "todo", "planned", "pending", "not implemented", "⬜", "☐"]),
    (Status::Implemented, &["implemented", "done", "completed", "complete", "✅", "✓", "✔", "☑"]),
    (Status::Deferred, &["deferred"]),
];

pub struct Head<'a> {
    pub id: &'a str,
    pub status: Option<(Status, Marker)>,
    pub is_bold: bool,
    /// The offset in the file where the ID and its emphasis end.
    pub end: usize,
    /// Whether a colon or a dash sets `rest` off.
    pub is_separated: bool,
    pub rest: &'a str,
}

impl<'a> Head<'a> {
    /// Reads the start of `text`, which is a part of `line`. A marker that is no status gives `None`.
    pub fn read(line: &Line, text: &'a str) -> Option<Self> {
        let (mut status, wrapped) = match split_marker(text) {
            Some((marker, rest)) => (Some(boxed(line, marker)?), rest),
            None => (None, text),
        };
        let named = wrapped.trim_start_matches(EMPHASIS);
        let id = id::spec_id_at(named.as_bytes())?;
        let wrapper = &wrapped[..wrapped.len() - named.len()];
        let closer: String = wrapper.chars().rev().collect();
        // Emphasis can take in a colon or a title: `**CART-001:**`, `**CART-001 (Totals)**`.
        let (inside, after) = named[id.len()..].split_once(closer.as_str())?;
        let tail = if inside.is_empty() { after } else { inside };
        if !tail.is_empty()
            && !tail.starts_with([' ', '\t', '\u{a0}', ':', '—', '–'])
            && !tail.starts_with(". ")
            && inside != "."
        {
            return None;
        }
        let mut rest = after.trim_start();
        if status.is_none()
            && let Some((marker, behind)) = split_marker(rest)
            && marker.chars().count() <= 1
        {
            (status, rest) = (Some(boxed(line, marker)?), behind);
        }
        let separated = match inside.trim_end().ends_with([':', '.']) {
            true => Some(rest),
            false => [":", "—", "–", "-- ", "- ", ". "].iter().find_map(|s| rest.strip_prefix(s)),
        };
        Some(Self {
            id,
            status,
            is_bold: wrapper.starts_with("**") || wrapper.starts_with("__"),
            end: line.span_of(after).start,
            is_separated: separated.is_some(),
            rest: separated.unwrap_or(rest).trim_start(),
        })
    }
}

/// Gives what is between the brackets that a text starts with, and what follows them.
pub fn split_marker(text: &str) -> Option<(&str, &str)> {
    let (marker, rest) = text.trim_start_matches(EMPHASIS).strip_prefix('[')?.split_once(']')?;
    let wrapper = &text[..text.find('[')?];
    let is_marker = marker.chars().count() <= 2 && !rest.starts_with('(');
    is_marker.then(|| (marker, rest.strip_prefix(wrapper).unwrap_or(rest).trim_start()))
}

pub fn status_of(marker: &str) -> Option<Status> {
    Status::ALL
        .into_iter()
        .find(|status| status.marker().trim().eq_ignore_ascii_case(marker.trim()))
}

/// The status that `marker`, a part of `line` between brackets, stands for.
pub fn boxed(line: &Line, marker: &str) -> Option<(Status, Marker)> {
    Some((status_of(marker)?, Marker::Box(line.span_of(marker))))
}

/// Reads what stands in a status column or behind `Status:`. Gives `None` for a marker that is no
/// status. Words of the project's own, such as `Draft`, say nothing of the code, so are no status.
pub fn stated_status(line: &Line, value: &str) -> Option<(Status, Marker)> {
    if let Some((marker, _)) = split_marker(value) {
        return boxed(line, marker);
    }
    let plain = value.trim_start_matches(EMPHASIS);
    let span_of = |word: &&str| -> Option<Range<usize>> {
        let (start, rest) = plain.split_at_checked(word.len())?;
        let is_word = start.eq_ignore_ascii_case(word) && !rest.starts_with(char::is_alphanumeric);
        is_word.then(|| line.span_of(start))
    };
    let known = STATUS_WORDS
        .iter()
        .find_map(|(status, words)| Some((*status, Marker::Word(words.iter().find_map(span_of)?))));
    Some(known.unwrap_or((Status::Open, Marker::Missing(line.span_of(value).start))))
}
