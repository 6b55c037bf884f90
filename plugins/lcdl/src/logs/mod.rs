//! Reads the output of any test runner, compiler, linter or crashed program.
//!
//! Tools differ in their decoration and hardly in what they print, so there is one reader and no
//! parser for each tool. `clean` removes colours and CI prefixes. Then the log is searched for
//! `failed_tests`, else for `diagnostics`, else for a crash, and `details` finds the error and its
//! `place` under each. `tally` reads the runner's own count. JUnit XML and SARIF are `reports`.
//! To support another tool, add a row to the table of the module that misses it.

mod clean;
mod details;
mod diagnostics;
mod failed_tests;
mod place;
mod reports;
mod tally;

pub use clean::without_noise;
pub use place::Place;

use repo_files::Redacted;

use crate::pattern::pattern;
use tally::Tally;

/// Far more than a repair can use. It bounds the search for tests that are named twice.
const MAX_FAULTS: usize = 1000;

/// One failed test, diagnostic or crash.
#[derive(Debug, Clone, Default)]
pub struct Fault {
    /// `None` if no one test failed, as when a file of tests cannot be loaded.
    pub test: Option<String>,
    /// The innermost place that is the project's own.
    pub place: Option<Place>,
    pub error: String,
}

/// What went wrong, as far as the log tells.
#[derive(Debug, Clone)]
pub enum Finding {
    /// Never empty, like the next.
    FailedTests(Vec<Fault>),
    Diagnostics(Vec<Fault>),
    Crash(Fault),
    /// The line which says that the program to run is not installed.
    MissingProgram(String),
    NotUnderstood {
        /// The few lines that are most likely to name the cause.
        telling: Vec<String>,
        /// All of the log that does not change from run to run.
        stable: String,
    },
}

/// What a log shows by itself, whatever the caller says of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Failed,
    Passed,
    /// The runner counted its tests, and none had run.
    NoTests,
    Unknown,
}

#[derive(Debug, Clone)]
pub struct Reading {
    pub finding: Finding,
    pub outcome: Outcome,
}

/// The reading holds none of the log's secrets.
pub fn read(log: &str) -> Reading {
    // Events are unwrapped first, since a secret may be spread over several.
    let log = Redacted::message(clean::without_terminal_codes(&clean::without_events(log)));
    if let Some(reading) = reports::read(&log) {
        return reading;
    }
    let lines = clean::lines(&log);
    // A report that a CI job printed has the job's prefix on each line.
    let may_hold_report = log.contains("<testsuite") || log.contains("\"runs\"");
    if let Some(reading) = may_hold_report.then(|| reports::read(&lines.join("\n"))).flatten() {
        return reading;
    }
    let tally = Tally::of(&lines);
    let tests = failed_tests::find(&lines, &tally);
    let diagnostics = diagnostics::find(&lines);

    // Passing tests print errors and tracebacks too, so only what follows their count is a fault.
    let has_failed = |finding: &Finding| match finding {
        _ if tally.has_failures => true,
        Finding::FailedTests(_) => true,
        _ if diagnostics.last_error > tally.last_pass => true,
        Finding::Crash(fault) => tally.last_pass.is_none() && fault.place.is_some(),
        Finding::Diagnostics(_) | Finding::MissingProgram(_) => tally.last_pass.is_none(),
        _ => false,
    };
    let finding = if !tests.is_empty() {
        Finding::FailedTests(tests)
    } else if !diagnostics.errors.is_empty() {
        Finding::Diagnostics(diagnostics.errors)
    } else if let Some(line) = lines.iter().find(|line| names_missing_program(line)) {
        Finding::MissingProgram(line.trim().to_owned())
    } else if let Some(crash) = details::crash(&lines) {
        Finding::Crash(crash)
    } else if !diagnostics.warnings.is_empty() && tally.objects_to_warnings {
        Finding::Diagnostics(diagnostics.warnings)
    } else {
        not_understood(&log, &lines)
    };
    let outcome = match () {
        () if has_failed(&finding) => Outcome::Failed,
        () if tally.last_pass.is_some() => Outcome::Passed,
        () if tally.is_counted => Outcome::NoTests,
        () => Outcome::Unknown,
    };
    Reading { finding, outcome }
}

fn names_missing_program(line: &str) -> bool {
    pattern!(concat!(
        r"^\S*sh(?:\.exe)?: .*(?:not found|No such file or directory)|: command not found",
        r"|is not recognized as (?:an internal|the name|a name)|^\S*python[\d.]*(?:\.exe)?: No module named",
        r"|^error: no such command|^npm (?:ERR!|error) Missing script",
    ))
    .is_match(line)
}

/// Quotes the first lines that speak of trouble, else the last ones: logs open with banners.
fn not_understood(log: &str, lines: &[&str]) -> Finding {
    const QUOTED: usize = 4;
    let trouble = pattern!(
        r"(?i)error|fail|fatal|panic|exception|abort|denied|cannot|can't|could not|unable|invalid|missing|not found|expected|killed|timed out"
    );
    // The level that `clean` removed from a line may be all that marks it.
    let said = || {
        let both = log.lines().zip(lines).map(|(raw, line)| {
            (raw, if line.is_empty() && raw.starts_with("[warn] ") { raw } else { line.trim() })
        });
        both.filter(|(_, line)| line.contains(char::is_alphanumeric))
    };
    let mut telling: Vec<_> =
        said().filter(|(raw, _)| trouble.is_match(raw)).take(QUOTED).collect();
    if telling.is_empty() {
        telling = said().skip(said().count().saturating_sub(QUOTED)).collect();
    }
    Finding::NotUnderstood {
        telling: telling.into_iter().map(|(_, line)| line.to_owned()).collect(),
        stable: without_noise(&said().map(|(_, line)| line).collect::<Vec<_>>().join("\n")),
    }
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}
