//! Specs as bullets, headings and paragraphs.

use super::head::{Head, boxed, split_marker, stated_status, status_of};
use super::wrapping::{Text, ends_paragraph, is_note};
use super::{EMPHASIS, Form, MODALS, Marker, Place, Spec, Status};
use crate::format::text::{Line, after_bullet, has_word, split_label};

/// Labels behind which a heading's text stands, and not a note on it.
const TEXT_LABELS: [&str; 5] = ["description", "ears", "requirement", "spec", "statement"];

/// Reads the spec that the first line starts, and says how many lines it takes to its text's end.
/// `opens_block` is false in the middle of a paragraph.
pub fn read(lines: &[Line], opens_block: bool) -> Option<(Spec, usize)> {
    if let Some(body) = after_bullet(lines[0].text) {
        bullet(lines, body)
    } else if let Some((level, title)) = lines[0].heading() {
        heading(lines, level, title)
    } else {
        paragraph(lines, opens_block)
    }
}

fn bullet(lines: &[Line], body: &str) -> Option<(Spec, usize)> {
    let line = &lines[0];
    let head = Head::read(line, body)?;
    let text = Text::read(lines, head.rest, true);
    let is_plausible = head.status.is_some()
        || (head.is_separated && (head.is_bold || has_word(&text.words, &MODALS)));
    let under = lines[1 + text.wrapped..]
        .iter()
        .take_while(|next| next.indent.is_none() || next.indent > line.indent);
    let last = under.filter(|next| next.indent.is_some()).last().unwrap_or(&lines[text.wrapped]);
    let (taken, vacancy) = (1 + text.wrapped, line.span_of(body).start);
    let spec = is_plausible.then(|| assemble(Form::Bullet, [line, last], head, vacancy, text))?;
    Some((spec?, taken))
}

fn paragraph(lines: &[Line], opens_block: bool) -> Option<(Spec, usize)> {
    let line = lines.first().filter(|line| line.indent < Some(4))?;
    let mut head = Head::read(line, line.text.trim_start())?;
    // A backslash at the end of a line is a line break.
    head.rest = if head.rest.trim_end() == "\\" { &head.rest[..0] } else { head.rest };
    let is_title = take_last_marker(line, &mut head);
    if !(opens_block || (head.status.is_some() && head.is_bold)) {
        return None;
    }
    let (first, text) = match is_title || head.rest.is_empty() {
        true => text_below(lines, lines.len().min(3))?,
        false => (0, Text::read(lines, head.rest, false)),
    };
    let is_set_off = head.is_separated || first > 0 || head.rest.starts_with(char::is_uppercase);
    let is_plausible = head.status.is_some()
        || (is_set_off && (head.is_bold || has_word(&text.words, &MODALS[..2])));
    let taken = first + 1 + text.wrapped;
    let (ends, vacancy) = ([line, &lines[end_of_notes(lines, taken) - 1]], head.end);
    let spec = is_plausible.then(|| assemble(Form::Paragraph, ends, head, vacancy, text))?;
    Some((spec?, taken))
}

fn heading(lines: &[Line], level: usize, title: &str) -> Option<(Spec, usize)> {
    let line = &lines[0];
    let mut head = Head::read(line, title)?;
    take_last_marker(line, &mut head);
    let ends_section = |next: &Line| {
        next.heading().is_some_and(|(own, title)| own <= level || Head::read(next, title).is_some())
    };
    let section = &lines[..lines[1..].iter().position(ends_section).map_or(lines.len(), |n| n + 1)];
    let own = section[1..].iter().take_while(|next| next.heading().is_none()).count() + 1;
    if head.status.is_none() {
        let stated = section[1..own].iter().find_map(|next| {
            let (label, value) = split_label(after_bullet(next.text).unwrap_or(next.text))?;
            label.eq_ignore_ascii_case("status").then(|| stated_status(next, value))
        });
        head.status = stated.map_or(Some(None), |status| status.map(Some))?;
    }
    // A heading can also be the whole spec, with a remark or nothing below it.
    let title = Text::read(&lines[..1], head.rest, false);
    let below = text_below(section, own).filter(|(_, text)| {
        has_word(&text.words, &MODALS[..2]) || !has_word(&title.words, &MODALS[..2])
    });
    let is_stated_below = || section[1..own].iter().any(|next| has_word(next.text, &MODALS[..2]));
    let is_whole = has_word(&title.words, &MODALS) || (head.status.is_some() && !is_stated_below());
    let (first, text) = below.or(is_whole.then_some((0, title)))?;
    let last = section.iter().rfind(|line| line.indent.is_some() && !line.is_rule())?;
    let (taken, vacancy) = (first + 1 + text.wrapped, head.end);
    Some((assemble(Form::Heading, [line, last], head, vacancy, text)?, taken))
}

/// Takes the marker of `CART-001: Totals [x]` from the end of the title, and says if there is one.
fn take_last_marker(line: &Line, head: &mut Head) -> bool {
    let Some(open) = head.rest.rfind('[').filter(|_| head.status.is_none()) else { return false };
    let title = head.rest[..open].trim_end_matches(EMPHASIS);
    let Some((marker, "")) = split_marker(&head.rest[title.len()..]) else { return false };
    if status_of(marker).is_none() {
        return false;
    }
    (head.status, head.rest) = (boxed(line, marker), title.trim_end());
    // In a paragraph, a title is short of a requirement, which then follows it.
    !has_word(title, &MODALS)
}

/// The first paragraph under the first line that is no note, and the position of its first line.
/// It must start before the position `end`.
fn text_below(lines: &[Line], end: usize) -> Option<(usize, Text)> {
    let mut at = 1;
    while at < end {
        let (line, text) = (&lines[at], lines[at].text.trim_start());
        let label = split_label(after_bullet(text).unwrap_or(text));
        match label {
            _ if line.is_blank() => at += 1,
            Some((label, rest)) if has_word(label, &TEXT_LABELS) && !rest.is_empty() => {
                return Some((at, Text::read(&lines[at..], rest, after_bullet(text).is_some())));
            }
            Some((_, rest)) if is_field(rest) => at += 1,
            Some(_) if is_note(text, "") => at += 1 + Text::read(&lines[at..], text, false).wrapped,
            _ if after_bullet(text).is_some() || ends_paragraph(line) => return None,
            _ if Head::read(line, text).is_some_and(|h| h.status.is_some() || h.is_bold) => {
                return None;
            }
            _ => return Some((at, Text::read(&lines[at..], text, false))),
        }
    }
    None
}

/// Whether what follows a label is a short value, as in `Priority: P0`, and not a sentence.
fn is_field(value: &str) -> bool {
    !value.is_empty() && value.split_whitespace().count() <= 3 && !value.trim_end().ends_with('.')
}

/// The position after the notes that follow a paragraph's text, which ends before `end`.
fn end_of_notes(lines: &[Line], mut end: usize) -> usize {
    for (at, line) in lines.iter().enumerate().skip(end).filter(|(_, line)| line.indent.is_some()) {
        let text = after_bullet(line.text).unwrap_or(line.text.trim_start());
        let is_next =
            Head::read(line, text).is_some() || line.is_rule() || line.heading().is_some();
        let belongs = at == end || is_note(text, ".") || after_bullet(line.text).is_some();
        if is_next || !belongs {
            break;
        }
        end = at + 1;
    }
    end
}

/// `vacancy` is where a marker would go. A spec with no text is none.
fn assemble(
    form: Form,
    [first, last]: [&Line; 2],
    head: Head,
    vacancy: usize,
    mut text: Text,
) -> Option<Spec> {
    let is_bold = form != Form::Bullet && text.unwrap_bold();
    let (status, marker) = head.status.unwrap_or((Status::Open, Marker::Missing(vacancy)));
    let (item, id) = (first.start..last.next, first.span_of(head.id).start);
    let place = Place { item, marker, id, text: text.span, is_bold };
    (!text.words.is_empty())
        .then(|| Spec::new(head.id, status, text.words, first.number, form, place))
}
