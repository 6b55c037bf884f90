//! Finds private keys: PEM and PGP blocks, also cut short or encoded again, PuTTY files and JWKs.

use std::ops::Range;

use memchr::memmem;

use super::{line_end, run_end, window};

const LABEL: &str = "PRIVATE KEY";

/// PEM's label in base64 at each of its three alignments, as Kubernetes files hold it. Each is in
/// two parts, so that this file has none.
const ENCODED_LABELS: [&str; 3] =
    [concat!("UFJJVkFU", "RSBLRVk"), concat!("BSSVZBVE", "UgS0VZ"), concat!("QUklWQVR", "FIEtFW")];
const PUTTY_LABEL: &str = concat!("Private-", "Lines:");

/// Base64 of this length is hardly a word or a path.
const LONG_RUN: usize = 40;

pub(super) fn find(text: &str, found: &mut Vec<Range<usize>>) {
    find_blocks(text, found);
    for label in ENCODED_LABELS.into_iter().chain([PUTTY_LABEL]) {
        let mut end = 0;
        for at in memmem::find_iter(text.as_bytes(), label) {
            if at >= end {
                let before = text.as_bytes()[end..at].iter().rev();
                let start = at - before.take_while(|byte| is_base64(**byte)).count();
                end = body_end(text, at, text.len(), is_only_base64);
                found.push(start..end);
            }
        }
    }
    if memmem::find(text.as_bytes(), b"\"kty\"").is_some() {
        find_jwk_parts(text, found);
    }
}

/// A block runs from `BEGIN` to the end of `END`'s label. A log or a diff may hold only one of the
/// two, and then the block reaches as far as lines that could be part of a key.
fn find_blocks(text: &str, found: &mut Vec<Range<usize>>) {
    let unended = |label: Range<usize>, limit: usize| {
        let end = body_end(text, label.end, limit.max(label.end), could_be_key);
        holds_key(&text[label.end..end]).then_some(label.start..end)
    };
    let (mut begun, mut previous) = (None::<Range<usize>>, 0);
    for at in memmem::find_iter(text.as_bytes(), LABEL) {
        // The longest start is `BEGIN SSH2 ENCRYPTED `. It may be wrapped, with either line ending.
        let start = text[previous..at].rmatch_indices(|c| c != '\r').take(24).last();
        let from = start.map_or(at, |(start, _)| previous + start);
        let (before, end) = (&text[from..at], at + LABEL.len());
        if let Some(start) = before.rfind("BEGIN ").map(|start| from + start) {
            found.extend(begun.replace(start..end).and_then(|label| unended(label, start)));
        } else if let Some(closing) = before.rfind("END ").map(|start| from + start) {
            let start = match begun.take() {
                Some(label) => holds_key(&text[label.end..closing]).then_some(label.start),
                None => body_start(text, previous, closing),
            };
            found.extend(start.map(|start| start..end));
        }
        previous = end;
    }
    found.extend(begun.and_then(|label| unended(label, text.len())));
}

/// Code that reads or writes keys names both labels too, with no key between them.
fn holds_key(between: &str) -> bool {
    let is_material = |run: &str| run.len() >= LONG_RUN || super::literal::looks_random(run);
    let lines = between.lines().flat_map(|line| line.split("\\n"));
    runs(between).any(|run| run.len() >= 16 && is_material(run))
        || lines.skip(1).any(|line| line.len() > 3 && line.bytes().all(is_base64))
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

fn runs(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !u8::try_from(c).is_ok_and(is_base64))
}

/// Also inside the quotes of a string that goes on over several lines, or behind a comment sign.
fn is_only_base64(line: &str) -> bool {
    let is_wrapping = |c: char| c.is_whitespace() || "\"'`,#*>-".contains(c);
    let line = line.trim_start_matches(is_wrapping).trim_end_matches(is_wrapping);
    let line = line.split_once("\\n").map_or(line, |(line, _)| line);
    line.bytes().all(is_base64) && (line.len() >= 16 || line.len() > 3 && line.ends_with('='))
}

/// In a log, each line may follow a time or a name.
fn could_be_key(line: &str) -> bool {
    is_only_base64(line)
        || ["Proc-Type:", "DEK-Info:", "Version:", "Comment:"]
            .iter()
            .any(|name| line.contains(name))
        || runs(line).any(|run| run.len() >= LONG_RUN)
}

/// Returns the end of the line at `at`, or of the last line after it that belongs to the key.
fn body_end(text: &str, at: usize, limit: usize, belongs: fn(&str) -> bool) -> usize {
    let text = &text[..limit];
    let mut end = line_end(text, at);
    loop {
        let next = run_end(text, end, |byte| byte.is_ascii_whitespace());
        let next_end = line_end(text, next);
        if next == next_end || !belongs(&text[next..next_end]) {
            return end;
        }
        end = next_end;
    }
}

/// Returns where the key that ends at `closing` starts, if any of it is there.
fn body_start(text: &str, floor: usize, closing: usize) -> Option<usize> {
    let (mut at, mut start) = (closing, None);
    for (number, line) in text[floor..closing].split_inclusive('\n').rev().enumerate() {
        at -= line.len();
        // The label's own line and the key's last one may be short.
        if could_be_key(line) {
            start = Some(at);
        } else if number >= 2 || start.is_some() {
            break;
        }
    }
    start
}

fn find_jwk_parts(text: &str, found: &mut Vec<Range<usize>>) {
    for name in ["\"d\"", "\"p\"", "\"q\"", "\"dp\"", "\"dq\"", "\"qi\"", "\"k\""] {
        for at in memmem::find_iter(text.as_bytes(), name) {
            let start = run_end(text, at + name.len(), |byte| b" :".contains(&byte)) + 1;
            if window(text, start - 1, 1) == "\"" {
                let end = run_end(text, start, |byte| is_base64(byte) || b"-_".contains(&byte));
                found.extend((end - start >= 20).then_some(start..end));
            }
        }
    }
}
