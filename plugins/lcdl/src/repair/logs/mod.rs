//! Reads the output of compilers and test runners that the caller ran.

mod compilers;
mod test_runners;

use super::{Diagnosis, Kind, Location};
use crate::json::clip;
use crate::verify::Verification;
use crate::words::counted;

const TERMINAL_CODES: &str = r"\x1b(?:\[[0-9;?]*[A-Za-z]|\(B|\]8;[^\x07\x1b]*(?:\x07|\x1b\\))";
const ERROR_LINE: &str = r"(?i-u)(?:error|exception|fatal): |^not ok ";
const TIMEOUT: &str =
    r"(?im-u)timed[ -]?out|timeout(?:error|expired|exception|[ :.]|$)|deadline exceeded";
const TRANSPORT: &str = concat!(
    r"(?i-u)\b(?:http(?:/[0-9.]+)?|status|code|error)[ :=_]*(?:429|5[0-9][0-9])\b",
    r"|too many requests|rate[ _-]?limit|bad gateway|service unavailable|internal server error",
    r"|connection (?:refused|reset|failed|lost)|econn(?:refused|reset)",
);

/// Compiles a pattern on first use, so that a log pays only for the patterns that it needs.
macro_rules! pattern {
    ($source:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("a tested pattern"));
        &*PATTERN
    }};
}

/// One compile error or failed test.
#[derive(Default)]
struct Fault {
    /// The test's name; empty for a compile error.
    test: String,
    place: Option<(String, u64)>,
    message: String,
}

pub(super) fn diagnose(result: &Verification) -> Diagnosis {
    let parts = [&result.errors, &result.evidence.stdout, &result.evidence.stderr];
    let parts = parts.into_iter().flatten().chain([&result.summary]);
    let mut log = parts.map(String::as_str).collect::<Vec<_>>().join("\n");
    if log.contains('\x1b') {
        log = pattern!(TERMINAL_CODES).replace_all(&log, "").into_owned();
    }
    let lines: Vec<_> = log.lines().map(str::trim_end).collect();

    let errors = compilers::errors(&lines);
    if let Some(first) = errors.first() {
        let rest = if errors.len() > 1 { " Later errors may follow from it." } else { "" };
        let prompt_suffix =
            format!("Fix this compile error{}{rest} Change nothing else.", first.detail());
        let mark = |fault: &Fault| {
            format!(
                "{} {}",
                fault.place.as_ref().map_or("", |(path, _)| path),
                without_numbers(&fault.message)
            )
        };
        return from_faults(Kind::CompileError, &errors, mark, prompt_suffix);
    }
    let failures = test_runners::failures(&lines);
    if let Some(first) = failures.first() {
        let rest = match failures.len() - 1 {
            0 => String::new(),
            others => format!(" {} failed too.", counted(others, "other test")),
        };
        let prompt_suffix = format!(
            "Make {} pass. It failed{}{rest} Do not weaken the test.",
            if first.test.is_empty() { "the test".to_owned() } else { clip(&first.test, 100) },
            first.detail()
        );
        return from_faults(Kind::TestFailed, &failures, |fault| fault.test.clone(), prompt_suffix);
    }

    // 124 is how timeout(1) exits.
    let has_timed_out = result.evidence.exit_code == Some(124) || pattern!(TIMEOUT).is_match(&log);
    let (kind, marks, prompt_suffix) = if has_timed_out {
        (Kind::Timeout, Vec::new(), "No answer came in time. Answer again, briefly.".to_owned())
    } else if pattern!(TRANSPORT).is_match(&log) {
        (Kind::TransportError, Vec::new(), "The request was lost. Answer again.".to_owned())
    } else {
        let marks = lines.iter().map(|line| without_numbers(line)).collect();
        (Kind::Unknown, marks, format!("The last attempt failed: {}", clip(gist(&lines), 400)))
    };
    Diagnosis { kind, marks, locations: Vec::new(), prompt_suffix }
}

/// Picks the line that says most in a log of unknown form, which often opens with a banner.
fn gist<'a>(lines: &[&'a str]) -> &'a str {
    let mut said = lines.iter().map(|line| line.trim()).filter(|line| !line.is_empty());
    let error = said.clone().find(|line| pattern!(ERROR_LINE).is_match(line));
    error.or_else(|| said.next()).unwrap_or("no reason was given")
}

fn from_faults(
    kind: Kind,
    faults: &[Fault],
    mark: impl Fn(&Fault) -> String,
    prompt_suffix: String,
) -> Diagnosis {
    let places = faults.iter().filter_map(|fault| fault.place.clone());
    let locations = places.map(|(path, line)| Location::Line { path, line }).collect();
    Diagnosis { kind, marks: faults.iter().map(mark).collect(), locations, prompt_suffix }
}

fn without_numbers(text: &str) -> String {
    text.replace(|c: char| c.is_ascii_digit(), "")
}

/// Reads `path:line` or `path:line:column`, with nothing after it.
fn place(text: &str) -> Option<(String, u64)> {
    fn split(text: &str) -> Option<(&str, u64)> {
        let (head, number) = text.rsplit_once(':')?;
        Some((head, number.parse().ok()?))
    }
    let last = split(text.trim())?;
    let (path, line) = split(last.0).unwrap_or(last);
    let path = path.strip_prefix("./").unwrap_or(path);
    (path.contains(['.', '/']) && path.len() <= 500).then(|| (path.to_owned(), line))
}

/// Reads a frame of a Python traceback: `File "path", line 3`.
fn python_frame(line: &str) -> Option<(String, u64)> {
    let (path, rest) = line.trim_start().strip_prefix("File \"")?.split_once("\", line ")?;
    Some((path.to_owned(), rest.split(',').next()?.parse().ok()?))
}

/// Tells whether a path is the user's to change, and not a library's.
fn is_own((path, _): &(String, u64)) -> bool {
    let libraries =
        ["site-packages", "node_modules", "/lib/python", "/.cargo/registry/", "/rustc/", "node:"];
    !path.starts_with('<') && !libraries.iter().any(|library| path.contains(library))
}

impl Fault {
    /// Writes ` at path:line: message.`, leaving out what is unknown.
    fn detail(&self) -> String {
        let place =
            self.place.as_ref().map(|(path, line)| format!(" at {}:{line}", clip(path, 150)));
        let message = clip(self.message.trim_end_matches('.'), 250);
        format!(
            "{}{}{message}.",
            place.unwrap_or_default(),
            if message.is_empty() { "" } else { ": " }
        )
    }
}
