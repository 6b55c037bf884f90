//! Explains the lines that a reader would take for specs, and that are none.

use super::MODALS;
use super::head::{split_marker, status_of};
use crate::format::id;
use crate::format::text::{Line, after_bullet, has_word};

#[derive(Clone, Debug)]
pub struct Unread {
    pub line: u32,
    pub why: String,
    /// The ID that the line seems to define.
    pub id: Option<Box<str>>,
    /// Whether it may just as well be about a spec that is defined elsewhere.
    may_be_mention: bool,
}

impl Unread {
    /// A line that is a fault only if nothing else defines `id`.
    pub(super) fn of(line: &Line, id: &str, why: &str) -> Self {
        let why = format!("{id}, {why}");
        Self { line: line.number, why, id: Some(id.into()), may_be_mention: true }
    }

    pub(super) fn unless_defined(self) -> Self {
        Self { may_be_mention: true, ..self }
    }

    pub fn matters(&self, is_defined: impl Fn(&str) -> bool) -> bool {
        !(self.may_be_mention && self.id.as_deref().is_some_and(is_defined))
    }
}

pub(super) fn explain(line: &Line) -> Option<Unread> {
    let unquoted = line.text.trim_start_matches([' ', '\t', '>']);
    let body = after_bullet(unquoted);
    let rest = body.unwrap_or_else(|| unquoted.trim_start_matches(['|', '#', '-', ' ']));
    let (marker, head) = split_marker(rest).map_or((None, rest), |(m, head)| (Some(m), head));
    let named = head.trim_start_matches(['*', '_', '`', '~', '[', '|', ' ']);
    let word = named.split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c)).next()?;
    let word = word.trim_end_matches(['_', '.']);
    let is_id = id::is_spec_id(word);
    let after = named[word.len()..].trim_start_matches(['*', '_', '`', ' ']);
    let trailing = split_marker(after).map(|(marker, _)| marker).filter(|m| is_id && m.len() <= 1);
    let is_like_id = word.contains(['-', '_'])
        && (word.contains(|c: char| c.is_ascii_digit()) || !word.contains(char::is_lowercase));
    let fault = |why: String| {
        let id = Some(word.to_ascii_uppercase()).filter(|id| id::is_spec_id(id)).map(Into::into);
        Some(Unread { line: line.number, why, id, may_be_mention: false })
    };
    let states = || has_word(head, &MODALS[..2]) && is_headword(after);
    match marker.or(trailing) {
        Some(marker) if is_like_id && status_of(marker).is_none() => {
            fault(format!("the marker [{marker}] of {word:.100}, which is not [x], [ ] or [D]"))
        }
        Some(_) if is_id => {
            fault(format!("{word}, which is struck out, has no text or is in no form that is read"))
        }
        _ if is_like_id
            && !is_id
            && (marker.is_some() || (states() && has_word(head, &["shall"]))) =>
        {
            fault(format!("`{word:.100}`, which is no spec ID like CART-001"))
        }
        Some(_) if body.is_some() && has_word(head, &["shall"]) => {
            fault("a requirement with no spec ID".into())
        }
        _ if id::is_standard(word) => None,
        _ if is_id && states() => {
            Some(Unread::of(line, word, "which states a requirement in no form that is read"))
        }
        _ if is_id && unquoted.starts_with('#') && id::digits(word).len() >= 3 => {
            Some(Unread::of(line, word, "which is a heading with no requirement under it"))
        }
        _ if is_id => None,
        // `### Requirement CART-001`, or `| Totals | CART-001 | It shall add. |`.
        _ => {
            let is_heading = unquoted.starts_with('#');
            let first = id::groups(head.as_bytes()).next()?.span;
            let (id, after) =
                (&head[first.clone()], head[first.end..].trim_start_matches(['*', '`', ' ']));
            let is_stated = match is_heading {
                true => after.is_empty() || is_headword(after),
                false => {
                    is_headword(after)
                        && has_word(after, &["shall"])
                        && !has_word(&head[..first.start], &MODALS)
                }
            };
            (is_stated && id::is_spec_id(id) && id::digits(id).len() >= 3 && !id::is_standard(id))
                .then(|| Unread::of(line, id, "which does not come first in its line"))
        }
    }
}

/// Whether what follows an ID sets it off, as prose about that ID would not.
fn is_headword(rest: &str) -> bool {
    let rest = rest.trim_start_matches([']', ' ']);
    rest.starts_with([':', '|', '—', '–', '-', '(', '[']) || rest.starts_with(char::is_uppercase)
}
