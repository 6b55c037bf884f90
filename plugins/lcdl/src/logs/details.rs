//! Finds the error and its place in the lines that belong to one failure.

use super::{Fault, Place, indent, place, tally};
use crate::pattern::pattern;

/// The lines of an error's text that are kept. The first is often only "values differ".
const ERROR_LINES: usize = 3;

pub(super) struct Details {
    pub place: Option<Place>,
    pub error: String,
    /// The error has a known form, and is not just the first text that stood there.
    pub is_recognised: bool,
}

impl Details {
    pub fn of(lines: &[&str]) -> Self {
        let recognised = recognised_error(lines);
        let is_recognised = recognised.is_some();
        let error = recognised.map_or_else(|| first_words(lines), |(_, error)| error);
        Self { place: innermost_place(lines), error, is_recognised }
    }

    /// Orders the accounts that a log gives of one failure by how much they tell.
    pub fn worth(&self) -> (bool, bool, bool) {
        (self.place.is_some(), self.is_recognised, !self.error.is_empty())
    }
}

/// Returns the uncaught exception, panic or fatal signal of a log that names no failed test.
pub(super) fn crash(lines: &[&str]) -> Option<Fault> {
    // On the JVM the last cause is the first thing that went wrong.
    let cause = lines.iter().rposition(|line| line.starts_with("Caused by: "));
    let has_place = |at: &usize| lines[*at..].iter().any(|line| place::own(line).is_some());
    let lines = &lines[cause.filter(has_place).unwrap_or(0)..];
    let (at, error) = recognised_error(lines)?;
    // A program prints much before it dies, and only Python's frames stand above the error.
    let start = match lines[..at].iter().position(|line| is_python_frame(line)) {
        Some(first_frame) => first_frame,
        None if place::own(lines[at]).is_some() => at,
        None => (at..lines.len())
            .take(200)
            .find(|&n| place::own(lines[n]).is_some())
            // Node names the place of a syntax error above the quoted line.
            .map_or(at.saturating_sub(5), |_| at),
    };
    let place = innermost_place(&lines[start..]);
    // `error: something` alone is only a message, which is quoted like any other.
    let is_bare = place.is_none() && error.to_ascii_lowercase().starts_with("error");
    (!is_bare).then_some(Fault { test: None, place, error })
}

/// Tries the forms of an error from the most to the least telling. Returns its line and its text.
fn recognised_error(lines: &[&str]) -> Option<(usize, String)> {
    let forms = [marked_by_pytest, after_python_frames, rust_panic, tap_field, compared, exception];
    forms.into_iter().find_map(|form| form(lines))
}

/// Of chained exceptions, the last is the one that ended the test.
fn marked_by_pytest(lines: &[&str]) -> Option<(usize, String)> {
    let is_marked = |line: &&str| *line == "E" || line.starts_with("E  ");
    let end = lines.iter().rposition(is_marked)?;
    let start = lines[..end].iter().rposition(|line| !is_marked(line)).map_or(0, |n| n + 1);
    let marked: Vec<_> = lines[start..=end].iter().map(|line| line[1..].trim()).collect();
    // A syntax error starts with its frame and the quoted line.
    let skipped = if is_python_frame(marked[0]) { marked.len() - 1 } else { 0 };
    Some((end, joined(marked[skipped..].iter().copied())))
}

fn after_python_frames(lines: &[&str]) -> Option<(usize, String)> {
    let frame = lines.iter().rposition(|line| line.trim_start().starts_with("File \""))?;
    let at = (frame + 1..lines.len()).find(|&n| indent(lines[n]) < indent(lines[frame]))?;
    let is_exception = pattern!(r"^\s*[A-Za-z_][\w.]*(?::|$)").is_match(lines[at]);
    is_exception.then(|| (at, continued(&lines[at..])))
}

fn rust_panic(lines: &[&str]) -> Option<(usize, String)> {
    let at = lines.iter().position(|line| line.contains(" panicked at "))?;
    // Since Rust 1.73 the message follows on lines of its own.
    let start = at + usize::from(lines[at].ends_with(':'));
    Some((at, continued(&lines[start..])))
}

/// The YAML block under TAP's `not ok`.
fn tap_field(lines: &[&str]) -> Option<(usize, String)> {
    lines.first().filter(|line| line.trim() == "---")?;
    let field = |name: &str| {
        let at = lines.iter().position(|line| line.trim_start().starts_with(name))?;
        let value = lines[at].trim_start()[name.len()..].trim();
        let is_inside = |line: &&str| line.is_empty() || indent(line) > indent(lines[at]);
        Some(match value {
            "" | "|" | "|-" | ">" | ">-" => {
                joined(lines[at + 1..].iter().copied().take_while(is_inside))
            }
            _ => value.strip_prefix(['"', '\'']).map_or(value, without_last_char).to_owned(),
        })
    };
    let compared = || Some(format!("expected {}, got {}", field("expected:")?, field("actual:")?));
    Some((0, field("error:").or_else(|| field("message:")).or_else(compared)?))
}

/// What doctest, test-unit and jest's diffs say was expected and found. The line above is the same
/// for every such failure.
fn compared(lines: &[&str]) -> Option<(usize, String)> {
    let start = pattern!(r"^Expected:$|^<.*> expected but was$|^\s*- Expected +- \d+$");
    let at = lines.iter().position(|line| start.is_match(line))?;
    let below = lines[at + 1..].iter().map(|line| line.trim()).take_while(|line| {
        !is_quoted_code(line) && !line.starts_with("***") && !line.starts_with("===")
    });
    let said: Vec<_> = if lines[at].trim_start().starts_with('-') {
        let changed = below.skip(1).filter(|line| line.starts_with(['-', '+']));
        ["expected (-), received (+):"].into_iter().chain(changed).collect()
    } else {
        [lines[at]].into_iter().chain(below).collect()
    };
    Some((
        at,
        said.iter()
            .take(2 * ERROR_LINES)
            .flat_map(|line| line.split_whitespace())
            .collect::<Vec<_>>()
            .join(" "),
    ))
}

fn without_last_char(text: &str) -> &str {
    &text[..text.floor_char_boundary(text.len().saturating_sub(1))]
}

fn exception(lines: &[&str]) -> Option<(usize, String)> {
    let start = pattern!(concat!(
        r#"^\s*(?:Exception in thread "[^"]*" |Caused by: |Uncaught |Unhandled exception\. |(?:PHP )?Fatal error: +|\S+\.py [.sFEx]*)?"#,
        r"(?<error>[\w.$:\\]*(?:Error|Exception|Failure)(?: ?\[\w+\])?(?::|$| at )",
        r"|error(?:\[\w+\])?: |panic: |fatal error: |Fatal Python error: |Failure/Error: |\*\* \(\w",
        r"|Segmentation fault|.*ERROR: \w+Sanitizer|\S+:\d+:in .* \([A-Z][\w:]+\)$|.*Assertion .* failed\.$)",
    ));
    let is_heading = |line: &str| matches!(line.trim(), "Error:" | "Failure:");
    lines.iter().enumerate().filter(|(_, line)| !is_heading(line)).find_map(|(at, line)| {
        let first = &line[start.captures(line)?.name("error")?.start()..];
        let rest = lines[at + 1..].iter().copied().take_while(|line| !ends_message(line));
        Some((at, joined([first].into_iter().chain(rest))))
    })
}

/// The text under a heading, where it has no known form. A place before it is not repeated.
fn first_words(lines: &[&str]) -> String {
    let is_opening = |line: &&str| {
        !line.contains(char::is_alphanumeric)
            || is_quoted_code(line)
            || line.starts_with("[gw")
            || place::find(line).is_some_and(|found| found.span.len() + 1 >= line.trim().len())
    };
    let lines = lines.iter().copied().skip_while(is_opening).take_while(|line| !ends_message(line));
    joined(lines.map(|line| {
        let line = line.trim_start_matches([' ', '\t', '#', '→']);
        let placed = place::find(line).filter(|found| found.span.start == 0);
        placed.map_or(line, |found| line[found.span.end..].trim_start_matches(':'))
    }))
}

fn continued(lines: &[&str]) -> String {
    let rest = lines.iter().skip(1).take_while(|line| !ends_message(line));
    joined(lines.first().into_iter().chain(rest).copied())
}

fn joined<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    // Blank lines may stand within a message, but few do.
    let said = lines.take(3 * ERROR_LINES).map(str::trim).filter(|line| !line.is_empty());
    said.take(ERROR_LINES).collect::<Vec<_>>().join("; ").replace(":; ", ": ")
}

fn ends_message(line: &str) -> bool {
    let other = pattern!(concat!(
        r"^\s*(?:at |from \S+:\d|❯ |# \S+:\d|File \x22|stack backtrace:|note: run with|goroutine \d|stack:",
        r"|(?:Current t|T)hread 0x|Node\.js v|During handling|The above exception|[-+] [Ee]xpected\b",
        r"|failures:$|exit status \d|FAIL\b|[-=_─⎯]{4,}|\.\.\.$|\d+\.\.\d+$)",
    ));
    other.is_match(line) || is_quoted_code(line) || tally::is_count(line)
}

fn is_quoted_code(line: &str) -> bool {
    pattern!(r"^\s*(?:>? ?\d+ ?[|│]|[|│]\s|[|│]$|\^+$|\d+: )").is_match(line)
}

fn is_python_frame(line: &str) -> bool {
    pattern!(r#"^(?:E?\s*File "[^"]+", line \d|\S+\.py:\d+:(?: in |$| \w+$))"#).is_match(line)
}

/// Python lists its frames from the outside in, and every other runtime from the inside out.
fn innermost_place(lines: &[&str]) -> Option<Place> {
    // After a fatal signal Python, too, starts inside, and it lists every thread.
    if let Some(thread) = lines.iter().position(|line| line.starts_with("Current thread 0x")) {
        return lines[thread..].iter().find_map(|line| place::own(line));
    }
    let mut frames = lines.iter().filter(|line| is_python_frame(line));
    let in_python = frames.by_ref().rev().find_map(|line| place::own(line));
    // These say where the test starts, which is better than nothing.
    let is_start = |line: &str| pattern!(r"^\s*(?:location:|test at )").is_match(line);
    let first = |wants_start: bool| {
        let mut told = lines.iter().filter(|line| !is_quoted_code(line));
        told.find_map(|line| place::own(line).filter(|_| is_start(line) == wants_start))
    };
    in_python.or_else(|| first(false)).or_else(|| first(true))
}
