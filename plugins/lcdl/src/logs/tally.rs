//! Reads a runner's own count, such as `1 failed, 2 passed` or `Tests run: 3, Failures: 1`.

use crate::pattern::pattern;

/// A line is a count only if it has no other words, so a test named "retries 3 failed jobs" is none.
#[rustfmt::skip]
const WORDS: &[&str] = &[
    "and", "assertions", "asserts", "cancelled", "checked", "deselected", "doctests", "duration",
    "elapsed", "error", "errored", "errors", "example", "examples", "executed", "expect", "fail",
    "failed", "failing", "failure", "failures", "file", "files", "filtered", "finished", "flaky",
    "found", "from", "ignored", "in", "leaky", "measured", "no", "of", "ok", "out", "pass", "passed",
    "passing", "pending", "problem", "problems", "ran", "rerun", "result", "run", "runs", "skipped",
    "skips", "slow", "source", "spec", "specs", "subtests", "succeeded", "suite", "suites",
    "summary", "test", "tests", "time", "todo", "total", "warning", "warnings", "with", "xfailed",
    "xpassed", "completed", "collected", "pendings", "omissions", "notifications",
];

#[derive(Default)]
pub(super) struct Tally {
    pub has_failures: bool,
    /// The last line which says that tests passed.
    pub last_pass: Option<usize>,
    /// Some line counts tests, if only to 0.
    pub is_counted: bool,
    pub objects_to_warnings: bool,
}

impl Tally {
    pub fn of(lines: &[&str]) -> Self {
        let failed = pattern!(concat!(
            r"^(?:FAIL\s+\S+(?:$|\s+[\[(\d])|FAILED \(|FAILURES!|BUILD FAIL|FAILURE: |Result: FAIL|Bail out!)",
            r"|^error: (?:test (?:run )?failed|could not compile)|^g?make(?:\[\d+\])?: \*\*\* ",
            r"|^npm (?:ERR!|error) (?:Test failed|Lifecycle script)|^\*\* TEST FAILED",
            r"|^!+ (?:KeyboardInterrupt|Interrupted)|^(?:\S+\.py )?[.sxX]*[FE][.sxXFE]* +\[ *\d+%\]$",
        ));
        let passed = pattern!(r"^(?:OK(?:$| \()|ok\s+\S|PASS$|BUILD SUCCESS|Result: PASS)");
        let stopped = pattern!(
            r"^(?:FAIL|Killed|Terminated|(?:Segmentation fault|Aborted)(?: \(core dumped\))?)$"
        );
        let empty = pattern!(
            r"no tests ran|^\d+ tests? collected|\[no tests? (?:files|to run)\]|^Ran 0 tests|^No tests? (?:files )?found"
        );
        let warned = pattern!(r"too many warnings|warnings being treated as errors");
        let mut tally = Self::default();
        let (mut follows_empty_run, mut all_skipped, mut last_doubt) = (false, String::new(), None);
        for (n, line) in lines.iter().enumerate().filter(|(_, line)| !line.is_empty()) {
            let count = count(line);
            let is_empty = empty.is_match(line) || *line == all_skipped;
            if let Some(ran) = line.strip_prefix("Ran ").and_then(|rest| rest.split(' ').next()) {
                all_skipped = format!("OK (skipped={ran})");
            }
            // A passing test may print a bare `FAIL` or `1 error`, so a later pass outweighs those.
            if stopped.is_match(line) || pattern!(r"^\d+ errors?$").is_match(line) {
                last_doubt = Some(n);
            } else {
                tally.has_failures |= count.failed > 0 || failed.is_match(line);
            }
            tally.is_counted |= count.is_of_tests || is_empty;
            tally.objects_to_warnings |= warned.is_match(line);
            // unittest says `OK` after `Ran 0 tests`.
            if count.passed > 0 || passed.is_match(line) && !is_empty && !follows_empty_run {
                tally.last_pass = Some(n);
            }
            follows_empty_run = is_empty;
        }
        tally.has_failures |= last_doubt > tally.last_pass;
        tally
    }
}

#[derive(Default)]
struct Count {
    failed: u64,
    passed: u64,
    is_of_tests: bool,
}

pub(super) fn is_count(line: &str) -> bool {
    let count = count(line);
    count.is_of_tests || count.failed > 0
}

fn count(line: &str) -> Count {
    let mut count = Count::default();
    let is_unit = |word: &str| matches!(word, "s" | "ms" | "m" | "sec" | "seconds");
    let is_known = |word: &str| {
        word.is_empty() || is_unit(word) || WORDS.iter().any(|own| own.eq_ignore_ascii_case(word))
    };
    // Quoted code, diffs and the names of tests start with these.
    let is_quoted = line.trim_start().starts_with(['>', '|', '+', '"', '\'', '✓', '✔', '√']);
    if is_quoted || !line.split(|c: char| !c.is_ascii_alphabetic()).all(is_known) {
        return count;
    }
    let line = line.to_ascii_lowercase();
    let (mut total, mut skipped) = (0, None);
    for part in line.split([',', ';', '|', '(', ')']) {
        let number_first = pattern!(r"(?:^|[^\d.])(?<n>\d+) (?:tests? )?(?<word>[a-z]+)");
        let word_first = pattern!(r"(?<word>[a-z]+)[:= ]+(?<n>\d+)\s*$");
        let Some(found) = word_first.captures(part).or_else(|| number_first.captures(part)) else {
            continue;
        };
        let number = found["n"].parse().unwrap_or(u64::MAX);
        match &found["word"] {
            word if word.starts_with("fail") || word.starts_with("error") => {
                count.failed = count.failed.max(number);
            }
            // Some runners count only all tests and the failed ones.
            "pass" | "passed" | "passing" | "succeeded" | "run" | "runs" | "example"
            | "examples" | "spec" | "specs" => {
                count.passed = count.passed.max(number);
                count.is_of_tests = true;
            }
            "skipped" | "deselected" => skipped = Some(number),
            "test" | "tests" => total = number,
            _ => {}
        }
    }
    if let Some(skipped) = skipped {
        count.passed = count.passed.max(total.saturating_sub(skipped));
        count.is_of_tests = true;
    }
    count
}
