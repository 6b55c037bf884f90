//! Finds the one JSON object in a model's raw text.

use std::ops::Range;

use serde_json::{Deserializer, Value};

use super::Findings;
use crate::verification::{Violation, rule};

/// The tags between which reasoning models think. Thoughts often hold drafts of the answer.
const THOUGHT_TAGS: [(&str, &str); 4] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("[THINK]", "[/THINK]"),
];

/// Returns the end of a reply that follows its thoughts, or `None` if they were cut off.
///
/// Many chat templates put the opening tag into the prompt, so a closing tag alone ends thoughts too.
pub fn without_thoughts(text: &str) -> Option<&str> {
    let mut answer = text;
    for (open, close) in THOUGHT_TAGS {
        // In a JSON string, a tag is part of the answer.
        let in_string = |at: usize, text: &str| {
            let line = text[..at].rsplit('\n').next().unwrap_or_default().replace("\\\"", "");
            line.matches('"').count() % 2 == 1 && line.contains("\":")
        };
        // Looking back along the line for each of very many tags would take quadratic time.
        let tags = |tag, text: &str| -> Vec<usize> {
            let found = text.match_indices(tag).map(|(at, _)| at).take(100);
            found.filter(|&at| !in_string(at, text)).collect()
        };
        if let Some(end) = tags(close, answer).last() {
            answer = &answer[end + close.len()..];
        }
        if !tags(open, answer).is_empty() {
            return None;
        }
    }
    Some(answer)
}

/// The value may be of another type, if that is all that the text or its fence holds.
pub(super) fn object_in(text: &str, found: &mut Findings) -> Option<Value> {
    let text = text.trim_start_matches('\u{feff}');
    let after_thoughts = || {
        let Some(answer) = without_thoughts(text) else {
            let message = "the reply ends inside its thoughts, before any answer";
            return (Err(Box::new(Violation::new("/output", rule::TRUNCATED, message))), None);
        };
        let start = text.len() - answer.len();
        match fenced(text, start) {
            Some(body) => (parse(text, body), Some("a code fence")),
            None => (among_prose(text, start), Some("prose")),
        }
    };
    let (parsed, removed) =
        parse(text, 0..text.len()).map_or_else(|_| after_thoughts(), |whole| (Ok(whole), None));
    match parsed {
        Ok(object) => {
            found
                .warnings
                .extend(removed.map(|what| format!("/output: removed {what} around the object")));
            Some(object)
        }
        Err(violation) => {
            found.violations.push(*violation);
            None
        }
    }
}

type Parsed = Result<Value, Box<Violation>>;

fn parse(text: &str, part: Range<usize>) -> Parsed {
    serde_json::from_str(text[part.clone()].trim_end())
        .map_err(|cause| unparsable(text, part.start, &cause))
}

/// Returns the body of the text's only code fence, if that looks like JSON. A JSON string holds
/// no raw line break, so a fence inside one is never at the start of a line.
fn fenced(text: &str, start: usize) -> Option<Range<usize>> {
    let mut fences = Vec::new();
    let mut at = start;
    for line in text[start..].split_inclusive('\n') {
        if line.trim_start().starts_with("```") {
            fences.push(at..at + line.len());
        }
        at += line.len();
    }
    let [open, close] = &fences[..] else { return None };
    let body = open.end..close.start;
    text[body.clone()].trim_start().starts_with(['{', '[']).then_some(body)
}

fn among_prose(text: &str, start: usize) -> Parsed {
    let (mut object, mut first_fault) = (None, None);
    let mut at = start;
    while let Some(open) = text[at..].find('{').map(|offset| at + offset) {
        let rest = text[open + 1..].trim_start();
        if !(rest.is_empty() || rest.starts_with(['"', '}'])) {
            // Braces in prose, or an object that is not JSON: nothing inside is the answer.
            at = end_of_braces(text, open);
            first_fault.get_or_insert(open..at);
            continue;
        }
        let mut values = Deserializer::from_str(text[open..].trim_end()).into_iter::<Value>();
        let value = values.next().transpose().map_err(|cause| unparsable(text, open, &cause))?;
        if text[..open].trim_end().ends_with('[') {
            return Err(invalid(text, open, "expected one JSON object, found a list of them"));
        } else if object.is_some() {
            return Err(invalid(text, open, "expected one JSON object, found a second"));
        }
        (object, at) = (value, open + values.byte_offset());
    }
    match (object, first_fault) {
        (Some(object), _) => Ok(object),
        (None, Some(part)) => parse(text, part),
        (None, None) => Err(invalid(text, start, "no JSON object was found in the text")),
    }
}

fn end_of_braces(text: &str, open: usize) -> usize {
    let mut depth = 0_usize;
    let close = text.bytes().skip(open).position(|byte| {
        depth = depth + usize::from(byte == b'{') - usize::from(byte == b'}');
        depth == 0
    });
    close.map_or(text.len(), |close| open + close + 1)
}

/// Describes a fault in the JSON that starts at byte `start`, placing it in the whole text.
fn unparsable(text: &str, start: usize, cause: &serde_json::Error) -> Box<Violation> {
    let lines_before = text[start..].split_inclusive('\n').take(cause.line().saturating_sub(1));
    let at = start + lines_before.map(str::len).sum::<usize>() + cause.column().saturating_sub(1);
    let at = text.floor_char_boundary(at);
    if cause.is_eof() {
        let mut violation = invalid(text, at, "the JSON ends early");
        violation.rule = rule::TRUNCATED.to_owned();
        return violation;
    }
    let cause = cause.to_string();
    invalid(
        text,
        at,
        &format!("invalid JSON: {}", cause.split(" at line ").next().unwrap_or_default()),
    )
}

fn invalid(text: &str, at: usize, what: &str) -> Box<Violation> {
    let line = text[..at].matches('\n').count() + 1;
    let column = text[..at].chars().rev().take_while(|&c| c != '\n').count() + 1;
    Box::new(Violation::new(
        "/output",
        rule::JSON,
        format!("{what} at line {line}, column {column}"),
    ))
}
