//! Finds the failed tests. Runners name each in a heading with the details under it, and most name
//! it again in a list, which may be all that the caller kept.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;

use super::details::Details;
use super::tally::{self, Tally};
use super::{Fault, MAX_FAULTS, indent, place};

#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// The details follow.
    Heading,
    /// A heading that also closes a group, when it is indented less than the one before.
    Nested,
    /// A heading that prose has too, so it counts only if the runner counted failures.
    Weak,
    /// Only the name, and perhaps the error on the same line.
    Listed,
}

use Form::{Heading, Listed, Nested, Weak};

use crate::pattern::{compile, pattern};

/// The lines that name a failed test. The first row that matches decides. A row without `name`
/// stands for a file of tests that could not be loaded.
#[rustfmt::skip]
const NAMING_LINES: &[(Form, &str)] = &[
    // cargo test and nextest
    (Heading, r"^\s*---- (?<name>.+) stdout ----$"),
    (Listed, r"^\s*test (?<name>.+?)(?: - should panic)? \.\.\. FAILED$"),
    (Heading, r"^\s*(?:FAIL|SIG[A-Z]+|TIMEOUT|ABORT) \[[^\]]*\] (?:\([^)]*\) )?\S+ (?<name>\S+)$"),
    // pytest and unittest
    (Heading, r"^_+ (?:ERROR collecting .+|\S+\.py) _+$"),
    (Heading, r"^_+ (?:ERROR at \w+ of )?(?<name>[^_ ].*?|_\w.*?) _+$"),
    (Listed, r"^(?:FAILED|ERROR) \S+\.py::(?<name>[^\s\[]+(?:\[.*?\])?)(?: - (?<error>.*))?$"),
    (Listed, r"^ERROR \S+\.py(?: - (?<error>.*))?$"),
    (Listed, r"^\S+\.py::(?<name>.+?) (?:FAILED|ERROR)(?: +\[ *\d+%\])?$"),
    (Heading, r"^ERROR: \S+ \(unittest\.loader\._FailedTest"),
    (Heading, r"^(?:FAIL|ERROR): (?<name>\w+) \(\w+\.[\w.]+\)"),
    // doctest and test-unit
    (Weak, r#"^File "[^"]+", line \d+, in (?<name>\S+)$"#),
    (Weak, r"^(?:Failure|Error): (?<name>test\w*)\([\w:]+\)"),
    // go test
    (Heading, r"^\s*--- FAIL: (?<name>\S+)"),
    // jest, vitest, node --test, ava and bun
    (Heading, r"^\s*● Test suite failed to run|^\s*FAIL +\S+ \[ \S+ \]$"),
    (Weak, r"^\s*● (?<name>.+)$"),
    (Heading, r"^\s*FAIL +(?:\S+ +)?\S+ > (?<name>.+)$"),
    (Heading, r"^\s*(?:✘ \[fail\]:|\(fail\)) (?<name>.+?)(?: \[[\d.]+m?s\])?$"),
    (Nested, r"^\s*[✖✕×✗] (?<name>.+?) \(?[\d.]+ ?m?s\)?$"),
    (Weak, r"^\s+[✖✕×✗] (?<name>.+)$"),
    // TAP
    (Nested, r"^\s*not ok\b(?: \d+)?(?: -)? ?(?<name>.*?)(?: # time=.*)?$"),
    // Maven, Gradle and sbt
    (Heading, r"^(?<name>[\w.$]+\S*?)(?: --)? +Time elapsed: .*<<< (?:FAILURE|ERROR)!"),
    (Heading, r"^(?<name>\S.* > .+) FAILED$"),
    (Heading, r"^\s*- (?<name>.+) \*\*\* FAILED \*\*\*"),
    // dotnet test, GoogleTest, CTest, XCTest and deno
    (Heading, r"^\s*Failed (?<name>\S.*) \[[^\]]*s\]$"),
    (Listed, r"^\[  FAILED  \] (?<name>[\w/]+\.[\w/]+)"),
    (Listed, r"^\s*\d+ - (?<name>\S+) \((?:Failed|SEGFAULT|Timeout|Subprocess aborted)\)"),
    (Listed, r"^\S+:\d+: error: (?<name>-\[.+\]|\w+\.test\w+) : (?<error>.*)$"),
    (Heading, r"^(?<name>\S.*) => \S+:\d+:\d+$"),
    // mocha, jasmine, Playwright, RSpec, minitest, PHPUnit, ExUnit and JUnit's console
    (Weak, r"^\s*\d+\) (?<name>.+?)[ ─]*$"),
    (Weak, r"^(?<name>Failure:|Error:)$"),
];

/// The lines that fit a row above and name no failed test.
const NOT_FAILURES: &str = concat!(
    r"(?i:# *(?:todo|skip))|● (?:Console$|Validation|Deprecation|process\.exit)",
    r"|^_+ (?:coverage:|summary )",
);

/// The lines that end a failure's details: a passed test, or the start of something else.
const ENDINGS: &str = concat!(
    r"^\s*(?:[✓✔√▶] |ok \d|# Subtest|--- (?:PASS|SKIP)|PASS\b|=== (?:RUN|CONT|NAME)|\[ +(?:RUN|OK) +\])",
    r"|^(?:={3,} .* ={3,}$|-{3,} Captured|failures:$|FAIL\b|Results:|Failed examples:|Finished in |Ran \d+ test)",
    r"|^\s*(?:❯ \S+ \(\d+ test|✖ failing tests:)|^error: test ",
);

/// The lines after which a test's own output stands, where that comes before the verdict.
const STARTS: &str =
    r"^(?:=== (?:RUN|CONT|NAME) +|\[ RUN +\] |\s*thread ')(?<name>[^\s']+)(?<panic>'.* panicked)?";

/// The output of tests that run side by side overlaps, so only its start is read for each.
const MAX_PRINTED_LINES: usize = 200;

static ROWS: LazyLock<Vec<Regex>> =
    LazyLock::new(|| NAMING_LINES.iter().map(|(_, source)| compile(source)).collect());

/// One line that names a failed test.
struct Naming {
    at: usize,
    row: usize,
    name: Option<String>,
    error: Option<String>,
}

/// All that a log says of one test, so far.
struct Test {
    name: Option<String>,
    /// The words of the name, whatever stands between them.
    words: Vec<String>,
    row: usize,
    details: Details,
}

pub(super) fn find(lines: &[&str], tally: &Tally) -> Vec<Fault> {
    let namings = namings(lines, tally);
    let starts = if namings.is_empty() { FxHashMap::default() } else { starts(lines) };
    let mut tests: Vec<Test> = Vec::new();
    for (n, naming) in namings.iter().enumerate() {
        let form = NAMING_LINES[naming.row].0;
        let closes_group = form == Nested
            && namings[..n].last().is_some_and(|before| {
                before.row == naming.row && indent(lines[before.at]) > indent(lines[naming.at])
            })
            && !lines[namings[n - 1].at..naming.at]
                .iter()
                .any(|line| line.contains("failing tests:"));
        if closes_group {
            continue;
        }
        // nextest quotes each test's whole run, with its list, under the heading.
        let is_next =
            |later: &&Naming| NAMING_LINES[later.row].0 != Listed || indent(lines[later.at]) == 0;
        let end = namings[n + 1..].iter().find(is_next).map_or(lines.len(), |next| next.at);
        let below = if form == Listed { &[] } else { section(&lines[naming.at + 1..end]) };
        let (name, below) = whole_name(naming, lines[naming.at], below);
        let name = name.map(|name| with_tap_comment(name, &lines[..=naming.at]));
        let mut details = Details::of(below);
        if details.place.is_none() {
            // minitest and deno give the place with the name.
            let heading = &lines[naming.at..lines.len().min(naming.at + 2)];
            let is_spread = naming.name.as_deref().is_some_and(|name| name.ends_with(':'));
            let heading = &heading[..if is_spread { heading.len() } else { 1 }];
            details.place = heading.iter().find_map(|line| place::own(line));
        }
        if let Some(error) = &naming.error {
            details.error.clone_from(error);
        }
        let own_output = name.as_deref().and_then(|name| starts.get(name));
        if let Some(&start) = own_output.filter(|_| details.place.is_none()) {
            let end = namings.iter().map(|naming| naming.at).find(|&at| at >= start);
            let end = end.unwrap_or(lines.len()).min(start + MAX_PRINTED_LINES);
            let printed = Details::of(section(&lines[start..end]));
            details = if printed.worth() > details.worth() { printed } else { details };
        }
        let words = name.iter().flat_map(|name| name.split(|c: char| !c.is_alphanumeric()));
        let words = words.filter(|word| !word.is_empty()).map(str::to_owned).collect();
        add(&mut tests, Test { name, words, row: naming.row, details });
    }
    into_faults(tests, lines)
}

fn namings(lines: &[&str], tally: &Tally) -> Vec<Naming> {
    // One pass with a cheap pattern spares most lines, and most logs, the whole table.
    let may_name = pattern!(
        r"FAIL|[Ff]ail|ERROR|Error:$|not ok|[✖✕×✗✘●]|^_+ |\d\) |stdout ----|SIG|TIMEOUT|Timeout|ABORT|abort|SEGF| => |: error: |^File |^Error: test"
    );
    let has_plan =
        lines.iter().any(|line| line.starts_with("1..") || line.starts_with("TAP version"));
    let naming = |(at, line): (usize, &&str)| {
        let (row, found) =
            ROWS.iter().enumerate().find_map(|(row, regex)| Some((row, regex.captures(line)?)))?;
        let text = |group: &str| found.name(group).map(|found| found.as_str().to_owned());
        // Without a number, `not ok` is TAP only where the log has a plan.
        let is_prose = !has_plan && pattern!(r"^\s*not ok(?:$| \D)").is_match(line);
        let counts = (tally.has_failures || NAMING_LINES[row].0 != Weak && !is_prose)
            && !pattern!(NOT_FAILURES).is_match(line);
        let name = text("name").filter(|name| !name.is_empty());
        counts.then(|| Naming { at, row, name, error: text("error") })
    };
    // `pytest -rA` gives passed tests the same headings as failed ones, under another banner.
    let mut is_among_passed = false;
    let candidates = lines.iter().enumerate().filter(|(_, line)| {
        if line.starts_with("===") {
            is_among_passed = pattern!(r"^=+ (?:X?PASSES|XFAILURES|RERUNS) =+$").is_match(line);
        }
        !is_among_passed && may_name.is_match(line)
    });
    candidates.filter_map(naming).take(3 * MAX_FAULTS).collect()
}

/// Returns, by a test's name, the line where its own output starts.
fn starts<'a>(lines: &[&'a str]) -> FxHashMap<&'a str, usize> {
    let start = |(at, line): (usize, &&'a str)| {
        let found = pattern!(STARTS).captures(line)?;
        Some((found.name("name")?.as_str(), at + usize::from(found.name("panic").is_none())))
    };
    lines.iter().enumerate().filter_map(start).collect()
}

fn section<'a, 'l>(lines: &'a [&'l str]) -> &'a [&'l str] {
    let is_end =
        |line: &&str| pattern!(ENDINGS).is_match(line) || indent(line) < 4 && tally::is_count(line);
    &lines[..lines.iter().position(is_end).unwrap_or(lines.len())]
}

/// Completes a name that goes on below its heading, and returns the lines that are left.
fn whole_name<'a, 'l>(
    naming: &Naming,
    heading: &str,
    below: &'a [&'l str],
) -> (Option<String>, &'a [&'l str]) {
    let Some(name) = naming.name.as_deref() else { return (None, below) };
    // minitest has `Failure:`, and the name on the next line.
    if let ("Failure:" | "Error:", [next, rest @ ..]) = (name, below) {
        let name = next.split(" [").next().unwrap_or_default().trim_end_matches(':');
        return (Some(name.trim().to_owned()), rest);
    }
    // mocha gives each group a line, two columns further in, and ends the last with a colon.
    let name_column = heading.find(name).unwrap_or_default();
    let nested = below.iter().zip(1..).take_while(|(line, n)| indent(line) == name_column + 2 * n);
    let last = nested.map(|(line, _)| line).position(|line| line.ends_with(':'));
    let taken = last.filter(|_| NAMING_LINES[naming.row].0 == Weak).map_or(0, |last| last + 1);
    let parts = [name].into_iter().chain(below[..taken].iter().map(|line| line.trim()));
    let name = parts.collect::<Vec<_>>().join(" > ");
    (Some(name.trim_end_matches(':').to_owned()), &below[taken..])
}

/// tape gives `not ok` the name of an assertion, such as "should be equal", and names the test in a
/// comment further up. `lines` end with the heading.
fn with_tap_comment(name: String, lines: &[&str]) -> String {
    let is_tap = lines.last().is_some_and(|heading| heading.starts_with("not ok"));
    let mut above = lines.iter().rev().take(if is_tap { 500 } else { 0 });
    match above.find_map(|line| line.strip_prefix("# ")) {
        Some(test)
            if !test.starts_with([' ', '\t']) && !test.starts_with("Subtest") && test != name =>
        {
            format!("{test} > {name}")
        }
        _ => name,
    }
}

/// Adds a test, or improves on the account of one that was named before, perhaps without its group.
fn add(tests: &mut Vec<Test>, new: Test) {
    let is_same = |old: &Test| {
        let (short, long) =
            if old.words.len() <= new.words.len() { (old, &new) } else { (&new, old) };
        let differ_in_place = old.details.place.is_some()
            && new.details.place.is_some()
            && old.details.place != new.details.place;
        let is_other_form = old.row != new.row || short.details.place.is_none();
        long.words.ends_with(&short.words)
            && short.words.is_empty() == long.words.is_empty()
            && !differ_in_place
            && (short.words.len() == long.words.len() || is_other_form)
    };
    match tests.iter().position(is_same) {
        Some(old) if new.details.worth() > tests[old].details.worth() => tests[old] = new,
        None if tests.len() < MAX_FAULTS => tests.push(new),
        _ => {}
    }
}

fn into_faults(mut tests: Vec<Test>, lines: &[&str]) -> Vec<Fault> {
    let has_named = tests.iter().any(|test| test.name.is_some());
    // Go fails a test along with its subtests.
    let parents: rustc_hash::FxHashSet<_> = (tests.iter())
        .filter_map(|test| Some(test.name.as_ref()?.rsplit_once('/')?.0.to_owned()))
        .collect();
    let is_group = |test: &Test| {
        test.details.place.is_none()
            && test.name.as_ref().map_or(has_named, |name| parents.contains(name))
    };
    // A line that only names a file or a group is a poor start for a repair.
    tests.sort_by_key(|test| test.details.place.is_none() && !test.details.is_recognised);
    let mut faults: Vec<_> = (tests.into_iter().filter(|test| !is_group(test)))
        .map(|Test { name, details, .. }| Fault {
            test: name,
            place: details.place,
            error: details.error,
        })
        .collect();
    // A test that takes the process down has its details on the other stream.
    if let [only] = &mut faults[..]
        && only.place.is_none()
        && let Some(crash) = super::details::crash(lines).filter(|crash| crash.place.is_some())
    {
        (only.place, only.error) = (crash.place, crash.error);
    }
    faults
}
