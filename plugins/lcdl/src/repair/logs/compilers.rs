//! Errors of rustc, tsc, go, gcc and those like it, and Python's syntax errors.

use super::{Fault, place, python_frame};

pub(super) fn errors(lines: &[&str]) -> Vec<Fault> {
    let at = |n: usize| {
        rustc(&lines[n..]).or_else(|| one_line(lines[n])).or_else(|| python(&lines[..=n]))
    };
    (0..lines.len()).filter_map(at).collect()
}

fn fault(place: Option<(String, u64)>, message: &str) -> Fault {
    Fault { place, message: message.trim().to_owned(), ..Fault::default() }
}

/// `error[E0308]: mismatched types`, then ` --> path:5:5`, then a snippet whose label says more.
fn rustc(lines: &[&str]) -> Option<Fault> {
    let (code, message) = lines[0].strip_prefix("error")?.split_once(": ")?;
    let is_coded = code.starts_with("[E");
    let place = lines.get(1).and_then(|line| place(line.trim_start().strip_prefix("--> ")?));
    // Cargo's own `error: test failed` has neither a code nor a place.
    if !(is_coded || (code.is_empty() && place.is_some())) {
        return None;
    }
    let mut snippet = lines.iter().skip(2).take(30).take_while(|line| !line.is_empty());
    let label = snippet.find_map(|line| line.trim_start().strip_prefix('|')?.rsplit_once("^ "));
    let label = label.map(|(_, label)| format!(" ({})", label.trim())).unwrap_or_default();
    Some(fault(place, &format!("{} {message}{label}", code.trim_matches(['[', ']']))))
}

fn one_line(line: &str) -> Option<Fault> {
    if let Some(start) = line.find("error TS") {
        // `path(2,9): error TS…`, or with --pretty `path:2:9 - error TS…`.
        let head = line[..start].trim_end_matches([' ', '-', ':']);
        let bracketed = head.strip_suffix(')').and_then(|head| head.rsplit_once('('));
        let head = bracketed
            .map_or(head.to_owned(), |(path, at)| format!("{path}:{}", at.replace(',', ":")));
        return Some(fault(place(&head), &line[start + "error ".len()..]));
    }
    let (head, rest) = line.strip_prefix("vet: ").unwrap_or(line).split_once(": ")?;
    if rest.contains("undefined reference to ") {
        return Some(fault(place(head), rest));
    }
    // An indented line is a test's own output.
    let place = place(head).filter(|_| !line.starts_with([' ', '\t']))?;
    let message = match rest.trim_start_matches("fatal ").strip_prefix("error") {
        Some(message) if message.starts_with([':', '[']) => message.trim_start_matches(':'),
        // Go marks no errors as such, but only its compiler gives a column.
        _ if place.0.ends_with(".go") && head.rsplit_once(".go:")?.1.contains(':') => rest,
        _ => return None,
    };
    Some(fault(Some(place), message))
}

/// The last line is `SyntaxError: …`, a few lines under its frame. pytest puts `E` before each.
fn python(lines: &[&str]) -> Option<Fault> {
    let mut lines =
        lines.iter().rev().map(|line| line.strip_prefix("E  ").unwrap_or(line).trim_start());
    let message = lines.next()?;
    let is_syntax = ["SyntaxError: ", "IndentationError: ", "TabError: "]
        .iter()
        .any(|name| message.starts_with(name));
    // One from `eval` or `ast.parse` is in no file, and fails a test like any exception.
    let frame = lines.take(if is_syntax { 4 } else { 0 }).find_map(python_frame)?;
    (!frame.0.starts_with('<')).then(|| fault(Some(frame), message))
}
