//! Where a spec's text ends: which lines go on with it, and which are notes under it.

use std::ops::Range;

use super::EMPHASIS;
use super::head::split_marker;
use crate::format::id;
use crate::format::text::{Line, after_bullet, has_word, inside_bold, split_label, words};

/// Labels that start a note even in the middle of a sentence.
const NOTE_LABELS: [&str; 9] =
    ["code", "note", "notes", "rationale", "source", "status", "test", "tests", "verified"];

/// A text that may take several lines.
pub struct Text {
    /// Joined with one space.
    pub words: String,
    pub span: Range<usize>,
    /// How many lines it takes after its first.
    pub wrapped: usize,
}

impl Text {
    /// Reads from `first`, an end of the first line, on. The text of a bullet goes on in lines that
    /// are indented under it, and any other in the rest of its paragraph.
    pub fn read(lines: &[Line], first: &str, is_bullet: bool) -> Self {
        let wrapped = wrapped_lines(lines, first, is_bullet);
        let first = first.trim_end();
        let mut text = Self { words: first.into(), span: lines[0].span_of(first), wrapped };
        for line in lines[1..=wrapped].iter().filter(|line| !line.is_blank()) {
            let span = line.span_of(line.text.trim());
            match text.words.is_empty() {
                true => text.span.start = span.start,
                false => text.words.push(' '),
            }
            text.words.push_str(line.text.trim());
            text.span.end = span.end;
        }
        text
    }

    /// Leaves out the `**` around a text that is bold as a whole, and says whether it was.
    pub fn unwrap_bold(&mut self) -> bool {
        let Some(inner) = inside_bold(&self.words) else { return false };
        (self.words, self.span) = (inner.into(), self.span.start + 2..self.span.end - 2);
        true
    }
}

fn wrapped_lines<'a>(lines: &[Line<'a>], mut text: &'a str, is_bullet: bool) -> usize {
    // In `shall:` and a list, the list is the rest of the sentence. Other bullets are notes.
    let mut takes_list = false;
    let goes_on = |&at: &usize| {
        let next = &lines[at];
        // Formatters put a blank line before that list.
        if !is_bullet && next.is_blank() && text.trim_end().ends_with(':') {
            let item = lines.get(at + 1).and_then(|line| after_bullet(line.text));
            return item.is_some_and(|body| !opens_as_spec(body) && !is_note(body, ""));
        }
        let above = std::mem::replace(&mut text, next.text.trim()).trim_end();
        takes_list |= above.ends_with(':');
        if text.is_empty() || ends_paragraph(next) || is_note(text, above) {
            return false;
        }
        match (after_bullet(text), !is_bullet || next.indent > lines[0].indent) {
            (Some(body), true) => {
                // As in Markdown, `404.` starts no list in the middle of a paragraph.
                let is_number = text.starts_with(char::is_numeric) && !text.starts_with("1.");
                (takes_list || is_number) && !opens_as_spec(body)
            }
            (Some(_), false) => false,
            (None, true) => is_bullet || !(opens_as_spec(text) && is_set_off(text, above)),
            // Markdown lets a paragraph go on with no indent, but so starts a label under the list.
            (None, false) => {
                let is_mid_sentence = !ends_sentence(above)
                    && text.starts_with(|c: char| c.is_alphanumeric() || c == '`')
                    && !text.contains(':');
                text.starts_with(char::is_lowercase) || (is_mid_sentence && !opens_as_spec(text))
            }
        }
    };
    (1..lines.len()).take_while(goes_on).count()
}

/// Whether a line starts a table, a quote, a comment or a heading, or is a rule.
pub fn ends_paragraph(line: &Line) -> bool {
    let text = line.text.trim_start();
    text.starts_with(['|', '>'])
        || text.starts_with("<!--")
        || line.is_rule()
        || line.heading().is_some()
}

fn ends_sentence(text: &str) -> bool {
    text.trim_end_matches(['*', '_', ')', '"', '\\', ' ']).ends_with(['.', '!', '?'])
}

/// Whether a line is about the sentence `above` it, as `*Tests:* …` is, and no part of it.
pub fn is_note(text: &str, above: &str) -> bool {
    match split_label(text) {
        Some((label, _)) if label.starts_with(char::is_uppercase) => {
            let is_known = has_word(words(label).next().unwrap_or(""), &NOTE_LABELS);
            // `When empty: the system shall …` is the spec itself, if nothing stands above.
            let is_emphasised = text.starts_with(EMPHASIS) && !above.is_empty();
            let is_set_off = ends_sentence(above) || (is_emphasised && !above.ends_with(':'));
            is_known || (is_set_off && !has_word(text, &["shall"]))
        }
        Some((label, _)) => ends_sentence(above) && has_word(label, &NOTE_LABELS),
        None => {
            let is_italic = |mark| text.starts_with(mark) && !text[1..].starts_with([mark, ' ']);
            let is_aside = text.starts_with('→') || text.starts_with("->");
            ends_sentence(above) && (is_aside || is_italic('*') || is_italic('_'))
        }
    }
}

fn opens_as_spec(text: &str) -> bool {
    split_marker(text).is_some()
        || id::spec_id_at(text.trim_start_matches(EMPHASIS).as_bytes()).is_some()
}

/// Whether a line that opens with an ID is the next spec, and not a sentence that wraps there.
fn is_set_off(text: &str, above: &str) -> bool {
    let after_id = text.split_once(' ').map_or("", |(_, rest)| rest);
    split_marker(text).or(split_marker(after_id)).is_some()
        || (ends_sentence(above) && !after_id.starts_with(char::is_lowercase))
        || text.split(' ').next().is_some_and(|word| word.contains(':'))
}
