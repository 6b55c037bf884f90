//! Reads spec lines in every spelling, keeping the place of each part for edits.

use std::cell::LazyCell;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::text::{Line, after_bullet, has_word, words};
use super::{Problem, id};

const MODALS: [&str; 3] = ["shall", "must", "should"];
/// How a note on a deleted spec opens.
const EPITAPHS: [&str; 6] = ["deleted", "moved", "removed", "retired", "superseded", "withdrawn"];
const EMPHASIS: [char; 3] = ['*', '_', '`'];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Open,
    Implemented,
    Deferred,
}

impl Status {
    pub const ALL: [Self; 3] = [Self::Open, Self::Implemented, Self::Deferred];

    pub fn name(self) -> &'static str {
        ["open", "implemented", "deferred"][self as usize]
    }

    /// What stands between the brackets.
    pub fn marker(self) -> &'static str {
        [" ", "x", "D"][self as usize]
    }
}

#[derive(Clone, Debug)]
pub struct Spec {
    pub id: Arc<str>,
    pub status: Status,
    /// Wrapped lines are joined with one space.
    pub text: Box<str>,
    pub line: u32,
    pub shall_clauses: u32,
    pub place: Place,
}

/// Byte offsets in the file.
#[derive(Clone, Debug)]
pub struct Place {
    /// From the start of the line to the end of all that is indented under it.
    pub item: Range<usize>,
    /// Just after the bullet.
    pub body: usize,
    /// Between the brackets.
    pub marker: Option<Range<usize>>,
    pub id: usize,
    pub text: Range<usize>,
}

/// The specs of a file, and the lines that look like specs and are none.
pub fn parse(lines: &[Line]) -> (Vec<Spec>, Vec<Problem>) {
    let (mut specs, mut others) = (Vec::new(), Vec::new());
    let mut at = 0;
    while let Some(line) = lines.get(at) {
        at += 1;
        match read(line, &lines[at..]) {
            Some((spec, wrapped)) => {
                specs.push(spec);
                at += wrapped;
            }
            None => others.push(line),
        }
    }
    drop_mentions(&mut specs);
    specs.shrink_to_fit();
    let defined = LazyCell::new(|| specs.iter().map(|spec| &*spec.id).collect::<FxHashSet<_>>());
    let explain = |line: &Line| {
        Some(Problem::new(why_not_a_spec(line.text, |id| defined.contains(id))?, line.number))
    };
    let problems = others.into_iter().filter_map(explain).collect();
    drop(defined);
    (specs, problems)
}

/// A bullet with no marker can also be a note on a spec, or on `SHA-256`.
fn drop_mentions(specs: &mut Vec<Spec>) {
    let is_marked = |spec: &&Spec| spec.place.marker.is_some();
    if specs.iter().all(|spec| is_marked(&spec)) {
        return;
    }
    let marked: FxHashSet<_> = specs.iter().filter(is_marked).map(|s| s.id.clone()).collect();
    let stems: FxHashSet<_> = marked.iter().map(|id| id::stem(id)).collect();
    specs.retain(|spec| {
        let fits_in = || match marked.is_empty() {
            true => id::digits(&spec.id).len() >= 3 || has_word(&spec.text, &MODALS),
            false => stems.contains(id::stem(&spec.id)),
        };
        let is_note = || {
            id::is_standard(&spec.id) || has_word(words(&spec.text).next().unwrap_or(""), &EPITAPHS)
        };
        is_marked(&spec)
            || (!marked.contains(&spec.id) && (spec.shall_clauses > 0 || (fits_in() && !is_note())))
    });
}

/// Gives what is between the brackets, and what follows them.
fn split_marker(body: &str) -> Option<(&str, &str)> {
    let (marker, rest) = body.trim_start_matches(EMPHASIS).strip_prefix('[')?.split_once(']')?;
    let wrapper = &body[..body.find('[')?];
    let rest = rest.strip_prefix(wrapper).unwrap_or(rest);
    (marker.chars().count() <= 2).then(|| (marker, rest.trim_start()))
}

fn status_of(marker: &str) -> Option<Status> {
    Status::ALL
        .into_iter()
        .find(|status| status.marker().trim().eq_ignore_ascii_case(marker.trim()))
}

/// Reads the spec on `line`, and says how many of the `following` lines its text wraps on to.
fn read(line: &Line, following: &[Line]) -> Option<(Spec, usize)> {
    let body = after_bullet(line.text)?;
    let (status, marker, head) = match split_marker(body) {
        Some((marker, head)) => {
            let start = line.offset_of(body) + body.find('[')? + 1;
            (status_of(marker)?, Some(start..start + marker.len()), head)
        }
        None => (Status::Open, None, body),
    };
    let named = head.trim_start_matches(EMPHASIS);
    let id = id::spec_id_at(named.as_bytes())?;
    let wrapper = &head[..head.len() - named.len()];
    let (first, is_separated) = after_id(&named[id.len()..], wrapper)?;

    let wrapped = wrapped_lines(line, first, following);
    let mut text = first.trim_end().to_owned();
    let mut span = line.offset_of(first)..line.offset_of(first) + text.len();
    for next in &following[..wrapped] {
        if text.is_empty() {
            span.start = next.offset_of(next.text.trim_start());
        } else {
            text.push(' ');
        }
        text.push_str(next.text.trim());
        span.end = next.start + next.text.trim_end().len();
    }
    let is_plausible = marker.is_some()
        || (is_separated && (wrapper.starts_with("**") || has_word(&text, &MODALS)));
    if text.is_empty() || !is_plausible {
        return None;
    }

    let under = following[wrapped..]
        .iter()
        .take_while(|next| next.indent.is_none() || next.indent > line.indent);
    let last = under.filter(|next| next.indent.is_some()).last().or(following[..wrapped].last());
    let place = Place {
        item: line.start..last.unwrap_or(line).next,
        body: line.offset_of(body),
        marker,
        id: line.offset_of(named),
        text: span,
    };
    let shall_clauses =
        words(&text).filter(|word| word.eq_ignore_ascii_case("shall")).count() as u32;
    let spec =
        Spec { id: id.into(), status, text: text.into(), line: line.number, shall_clauses, place };
    Some((spec, wrapped))
}

/// Skips the end of the ID's emphasis and the separator. Says whether there was a separator.
fn after_id<'a>(rest: &'a str, wrapper: &str) -> Option<(&'a str, bool)> {
    let closer: String = wrapper.chars().rev().collect();
    // Emphasis can take in a colon or a title: `**CART-001:**`, `**CART-001 (Totals)**`.
    let (inside, rest) = rest.split_once(closer.as_str())?;
    let tail = if inside.is_empty() { rest } else { inside };
    if !tail.is_empty()
        && !tail.starts_with([' ', '\t', '\u{a0}', ':', '—', '–'])
        && !tail.starts_with(". ")
        && inside != "."
    {
        return None;
    }
    let rest = rest.trim_start();
    if inside.trim_end().ends_with([':', '.']) {
        return Some((rest, true));
    }
    let separated =
        [":", "—", "–", "-- ", "- ", ". "].iter().find_map(|mark| rest.strip_prefix(mark));
    Some((separated.unwrap_or(rest).trim_start(), separated.is_some()))
}

/// How many of the `following` lines go on with the `text` that starts on the line `first`.
fn wrapped_lines<'a>(first: &Line, mut text: &'a str, following: &[Line<'a>]) -> usize {
    // In `shall:` and a list, the list is the rest of the sentence. Other bullets are notes.
    let mut takes_list = false;
    let goes_on = |next: &&Line<'a>| {
        let above = std::mem::replace(&mut text, next.text.trim()).trim_end();
        takes_list |= above.ends_with(':');
        if text.is_empty() || text.starts_with(['|', '>']) || text.starts_with("<!--") {
            return false;
        }
        match (after_bullet(text), next.indent > first.indent) {
            (Some(body), true) => {
                // As in Markdown, `404.` starts no list in the middle of a paragraph.
                let is_number = text.starts_with(char::is_numeric) && !text.starts_with("1.");
                (takes_list || is_number) && !opens_as_spec(body)
            }
            (Some(_), false) => false,
            (None, true) => true,
            // Markdown lets a paragraph go on with no indent, but so starts a label under the list.
            (None, false) => {
                let is_mid_sentence = !above.ends_with(['.', '!', '?'])
                    && text.starts_with(|c: char| c.is_alphanumeric() || c == '`')
                    && !text.contains(':');
                text.starts_with(char::is_lowercase) || (is_mid_sentence && !opens_as_spec(text))
            }
        }
    };
    following.iter().take_while(goes_on).count()
}

fn opens_as_spec(text: &str) -> bool {
    split_marker(text).is_some()
        || id::spec_id_at(text.trim_start_matches(EMPHASIS).as_bytes()).is_some()
}

/// Explains a line that a reader would take for a spec.
fn why_not_a_spec(line: &str, is_defined: impl Fn(&str) -> bool) -> Option<String> {
    let unquoted = line.trim_start_matches([' ', '\t', '>']);
    let body = after_bullet(unquoted);
    let rest = body.unwrap_or_else(|| unquoted.trim_start_matches(['|', '#', '-', ' ']));
    let (marker, head) = split_marker(rest).map_or((None, rest), |(m, head)| (Some(m), head));
    let named = head.trim_start_matches(['*', '_', '`', '~', '[', '|', ' ']);
    let word = named.split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c)).next()?;
    let word = word.trim_end_matches(['_', '.']);
    let is_id = id::is_spec_id(word);
    let is_like_id = word.contains(['-', '_'])
        && (word.contains(|c: char| c.is_ascii_digit()) || !word.contains(char::is_lowercase));
    let states = || has_word(head, &MODALS[..2]);
    let why = match marker {
        Some(marker) if is_like_id && status_of(marker).is_none() => {
            format!("the marker [{marker}] of {word:.100}, which is not [x], [ ] or [D]")
        }
        Some(_) if is_like_id && !is_id => {
            format!("`{word:.100}`, which is no spec ID like CART-001")
        }
        Some(_) if is_id => {
            format!("{word}, which is struck out, has no text or is no bullet of the usual form")
        }
        Some(_) if body.is_some() && has_word(head, &["shall"]) => {
            "a requirement with no spec ID".into()
        }
        None if !is_id || id::is_standard(word) => return None,
        None if states() && is_headword(&named[word.len()..]) && !is_defined(word) => {
            format!("{word}, which states a requirement outside a list of specs")
        }
        None if unquoted.starts_with('#') && id::digits(word).len() >= 3 && !is_defined(word) => {
            format!("{word}, which is a heading and no bullet")
        }
        _ => return None,
    };
    Some(why)
}

/// Whether what follows an ID sets it off, as prose about that ID would not.
fn is_headword(rest: &str) -> bool {
    let rest = rest.trim_start_matches(['*', '_', '`', ']', ' ']);
    rest.starts_with([':', '|', '—', '–', '-', '(', '['])
}
