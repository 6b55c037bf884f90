//! Failures of cargo test, pytest, unittest, jest and go test.
//!
//! Each prints a heading for a failed test and the details under it. Most also name the test in a
//! summary, which may be all that the caller kept.

use rustc_hash::FxHashSet;

use super::{Fault, is_own, place, python_frame};

type Details = fn(&[&str]) -> (Option<(String, u64)>, String);

pub(super) fn failures(lines: &[&str]) -> Vec<Fault> {
    let headings: Vec<_> =
        lines.iter().enumerate().filter_map(|(n, line)| Some((n, heading(line)?))).collect();
    let ends = headings.iter().skip(1).map(|(n, _)| *n).chain([lines.len()]);
    let mut faults: Vec<_> = std::iter::zip(&headings, ends)
        .map(|((start, (test, details)), end)| {
            let (place, message) = match details(&lines[start + 1..end]) {
                (None, message) if message.is_empty() => go(logged_by(test, &lines[..*start])),
                found => found,
            };
            Fault { test: test.clone(), place, message }
        })
        .collect();
    faults.extend(lines.iter().filter_map(|line| summary_line(line)));
    let mut seen = FxHashSet::default();
    faults.retain(|fault| seen.insert(fault.test.clone()));
    // Go fails a test along with its subtest, and only the latter has details.
    faults.sort_by_key(|fault| fault.place.is_none() && fault.message.is_empty());

    if faults.is_empty() {
        let (place, message) = rust(lines);
        let test = lines.iter().find_map(|line| line.strip_prefix("thread '")?.split('\'').next());
        let total = lines.iter().find(|line| counts_failures(line));
        if place.is_some() || total.is_some() {
            let message = if place.is_some() {
                message
            } else {
                total.unwrap_or(&"").trim_matches(['=', ' ']).to_owned()
            };
            faults.push(Fault { test: test.unwrap_or_default().to_owned(), place, message });
        }
    }
    faults
}

fn heading(line: &str) -> Option<(String, Details)> {
    let text = line.trim_start();
    if let Some(test) =
        text.strip_prefix("---- ").and_then(|rest| rest.strip_suffix(" stdout ----"))
    {
        Some((test.to_owned(), rust))
    } else if let Some(rest) = text.strip_prefix("--- FAIL: ") {
        Some((rest.split(" (").next()?.to_owned(), go))
    } else if let Some(test) = text.strip_prefix("● ").filter(|test| *test != "Console") {
        Some((test.to_owned(), jest))
    } else if line.starts_with("__") && line.ends_with("__") {
        let test = line.trim_matches('_').strip_prefix(' ')?.strip_suffix(' ')?;
        let test = ["ERROR collecting ", "ERROR at setup of ", "ERROR at teardown of "]
            .iter()
            .fold(test, |test, phase| test.trim_start_matches(phase));
        Some((test.to_owned(), pytest))
    } else {
        let rest = line.strip_prefix("FAIL: ").or(line.strip_prefix("ERROR: "))?;
        let (test, _) = rest
            .split_once(" (")
            .filter(|(test, _)| test.starts_with("test") && !test.contains(' '))?;
        Some((test.to_owned(), unittest))
    }
}

fn summary_line(line: &str) -> Option<Fault> {
    let named = |test: &str| Fault { test: test.to_owned(), ..Fault::default() };
    if let Some(test) = line.strip_prefix("test ").and_then(|rest| rest.strip_suffix(" ... FAILED"))
    {
        return Some(named(test.trim_end_matches(" - should panic")));
    }
    let rest = line.strip_prefix("FAILED ").or(line.strip_prefix("ERROR "))?;
    // A parameter in brackets may hold ` - ` too.
    let end = rest
        .find("] - ")
        .map(|at| at + 1)
        .filter(|_| rest.split(' ').next().is_some_and(|id| id.contains('[')));
    let (id, message) = rest.split_at(end.or(rest.find(" - ")).unwrap_or(rest.len()));
    let (file, test) = id.split_once("::").unwrap_or((id, id));
    let message = message.trim_start_matches(" - ").to_owned();
    file.ends_with(".py").then(|| Fault { message, ..named(&test.replace("::", ".")) })
}

/// `2 failed`, or `test result: FAILED`.
fn counts_failures(line: &str) -> bool {
    let counted = line.split_once(" failed").and_then(|(before, _)| {
        let mut words = before.trim_end_matches(" tests").trim_end_matches(" test").rsplit(' ');
        let count = words.next()?.parse::<u32>().ok()?;
        // Not `attempt 2 failed`.
        Some(count > 0 && words.next().is_none_or(|word| !word.ends_with(char::is_alphabetic)))
    });
    counted == Some(true) || line.starts_with("test result: FAILED")
}

fn joined<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines.map(str::trim).filter(|line| !line.is_empty()).take(3).collect::<Vec<_>>().join("; ")
}

fn rust(lines: &[&str]) -> (Option<(String, u64)>, String) {
    let is_message = |line: &&str| {
        !(line.is_empty() || line.starts_with("note: run") || *line == "stack backtrace:")
    };
    let panic = lines
        .iter()
        .enumerate()
        .find_map(|(n, line)| Some((n, line.split_once("panicked at ")?.1)));
    match panic {
        Some((n, at)) => (
            place(at.trim_end_matches(':')),
            joined(lines[n + 1..].iter().copied().take_while(is_message)),
        ),
        None => (
            None,
            joined(lines.iter().copied().skip_while(|line| line.is_empty()).take_while(is_message)),
        ),
    }
}

/// With `-v`, go prints what a test logs before its heading, after `=== RUN name`.
fn logged_by<'a>(test: &str, before: &'a [&'a str]) -> &'a [&'a str] {
    let before = &before[before.len().saturating_sub(100)..];
    let is_start = |line: &&str| line.starts_with("=== ") && line.rsplit(' ').next() == Some(test);
    let logged = before.iter().rposition(is_start).map_or(&[][..], |start| &before[start + 1..]);
    logged.split(|line| line.starts_with("=== ")).next().unwrap_or_default()
}

fn go(lines: &[&str]) -> (Option<(String, u64)>, String) {
    let logged = lines.iter().find_map(|line| {
        let (head, message) = line.split_once(": ")?;
        Some((Some(place(head).filter(|(path, _)| path.ends_with(".go"))?), message.to_owned()))
    });
    logged.unwrap_or_else(|| {
        (None, joined(lines.iter().copied().filter(|line| line.starts_with("panic: "))))
    })
}

fn jest(lines: &[&str]) -> (Option<(String, u64)>, String) {
    let frame = |line: &&str| {
        let frame = line.trim_start().strip_prefix("at ")?;
        place(frame.rsplit('(').next()?.trim_end_matches(')')).filter(is_own)
    };
    let is_message = |line: &&str| !(line.contains(" |") || line.trim_start().starts_with("at "));
    (lines.iter().find_map(frame), joined(lines.iter().copied().take_while(is_message)))
}

/// The place is the innermost frame that is the user's own.
fn pytest(lines: &[&str]) -> (Option<(String, u64)>, String) {
    let traceback =
        lines.iter().take_while(|line| !line.starts_with("===") && !line.starts_with("---"));
    let frame = |line: &&str| {
        let head = line.split(": ").next()?.trim_end_matches(':');
        place(head).filter(|place| {
            place.0.ends_with(".py")
                && !line.starts_with([' ', '>'])
                && !line.starts_with("E ")
                && is_own(place)
        })
    };
    (
        traceback.clone().filter_map(frame).last(),
        joined(traceback.filter_map(|line| line.strip_prefix("E  "))),
    )
}

fn unittest(lines: &[&str]) -> (Option<(String, u64)>, String) {
    let mut traceback =
        lines.iter().copied().skip_while(|line| !line.starts_with("Traceback")).skip(1);
    let frames = traceback.clone().take_while(|line| line.starts_with(' '));
    let message = traceback.find(|line| !line.starts_with(' ')).unwrap_or_default();
    (frames.filter_map(python_frame).filter(is_own).last(), message.to_owned())
}
