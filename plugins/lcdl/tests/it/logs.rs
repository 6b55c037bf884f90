//! The log reader, on real output of the tool that each file of `tests/logs` is named for.

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::*;

const TEST: &str = "test_failed";
const BUILD: &str = "compile_error";
const CRASH: &str = "crashed";

/// A log's name, its kind, its first place, and what its repair prompt must say.
#[rustfmt::skip]
const FAILURES: &[(&str, &str, &str, &[&str])] = &[
    ("rustc", BUILD, "src/lib.rs:4", &["E0425 cannot find value `shipping` in this scope (not found"]),
    ("tsc", BUILD, "src/cart.ts:2", &["TS2322: Type 'number' is not assignable"]),
    ("tsc-pretty", BUILD, "src/cart.ts:2", &["TS2322: Type 'number' is not assignable"]),
    ("gcc", BUILD, "cart.c:2", &["undeclared"]),
    ("gcc-link", BUILD, "/depot/m.c:2", &["undefined reference to `shelve'"]),
    ("go-build", BUILD, "cart.go:4", &["undefined: shipping"]),
    ("javac", BUILD, "Bins.java:2", &["cannot find symbol: variable capacity"]),
    ("python-syntax", BUILD, "/shop/cart.py:1", &["SyntaxError: expected ':'"]),
    ("pytest-syntax", BUILD, "/shop/cart.py:1", &["SyntaxError: expected ':'"]),
    ("node-syntax", BUILD, "/depot/bad.js:1", &["SyntaxError: Unexpected token"]),
    ("eslint", BUILD, "/depot/lib/lint.js:2", &["'shelve' is not defined"]),
    ("ruff", BUILD, "stock/lint.py:1", &["F401", "`sys`"]),
    ("ruff-sarif", BUILD, "/depot/stock/lint.py:1", &["F401", "`sys`"]),
    ("flake8", BUILD, "stock/lint.py:1", &["F401"]),
    ("mypy", BUILD, "stock/lint.py:5", &["Incompatible return value"]),
    ("cargo-test", TEST, "src/lib.rs:9", &["failed; left: 6; right: 5. 1 other test failed"]),
    ("cargo-nocapture", TEST, "src/lib.rs:3", &["Make has_room_left pass", "left: 3; right: 2. Do"]),
    ("nextest", TEST, "src/lib.rs:3", &["Make has_room_left pass", "left: 3; right: 2. Do"]),
    ("pytest", TEST, "tests/test_cart.py:8", &["assert 6 == 5; +  where 6 = total([2, 3]). 1 other test"]),
    ("pytest-short-color", TEST, "tests/test_cart.py:8", &["Make test_total[two items] pass"]),
    ("pytest-class", TEST, "stock/bins.py:2", &["test_unsized", "KeyError: 'size'. 1 other test"]),
    ("pytest-verbose", TEST, "stock/bins.py:2", &["test_unsized", "KeyError: 'size'. 1 other test"]),
    ("pytest-native", TEST, "/depot/stock/bins.py:2", &["test_unsized", "KeyError: 'size'. Do"]),
    ("pytest-junit", TEST, "stock/bins.py:2", &["test_unsized", "KeyError: 'size'. 1 other test"]),
    ("pytest-xdist", TEST, "/depot/broken_test.py:4", &["Make test_scan pass", "Aborted. Do"]),
    ("unittest", TEST, "/shop/test_plain.py:8", &["AssertionError: 6 != 5"]),
    ("jest", TEST, "cart.test.js:3", &["Expected: 5; Received: 6"]),
    ("jest-load", TEST, "spec/load.test.js:1", &["could not run", "Cannot find module './scanner'"]),
    ("vitest", TEST, "spec/bins.test.mjs:5", &["has room left", "3 !== 2", "1 other test"]),
    ("mocha", TEST, "/depot/spec/mocha.mjs:5", &["bins > has room left", "3 !== 2", "1 other test"]),
    ("mocha-tap", TEST, "/depot/spec/mocha.mjs:5", &["has room left", "3 !== 2", "1 other test"]),
    ("mocha-xunit", TEST, "/depot/spec/mocha.mjs:5", &["has room left", "3 !== 2", "1 other test"]),
    ("node-spec", TEST, "/depot/spec/node.mjs:5", &["has room left", "3 !== 2", "1 other test"]),
    ("node-tap", TEST, "/depot/spec/node.mjs:5", &["has room left", "3 !== 2", "1 other test"]),
    ("node-junit", TEST, "/depot/spec/node.mjs:5", &["has room left", "3 !== 2", "1 other test"]),
    ("ava", TEST, "spec/ava.mjs:3", &["has room left"]),
    ("tape", TEST, "/depot/spec/tape.js:3", &["bins > has room left", "expected 2, got 3"]),
    ("maven-test", TEST, "BinsTest.java:5", &["hasRoomLeft", "expected:<2> but was:<3>. Do"]),
    ("maven-compile", BUILD, "/depot/mv/src/test/java/BinsTest.java:5", &["symbol: variable room. Change"]),
    ("rspec", TEST, "spec/bins_spec.rb:3", &["Make bins has a timeout of 30 pass", "expected: 30"]),
    ("perl-tap", TEST, "bins.t:3", &["has room left", "got: '3'"]),
    ("minitest", TEST, "bins_test.rb:4", &["test_has_room_left", "Expected: 2; Actual: 3"]),
    ("go-test", TEST, "cart_test.go:7", &["TestTotal", "got 6, want 5"]),
    ("go-test-verbose", TEST, "cart_test.go:7", &["TestTotal", "got 6, want 5"]),
    ("go-json", TEST, "/depot/g/a_test.go:3", &["Make TestA", "nil map"]),
    ("jest-diff", TEST, "f.test.js:1", &[r#"- "a": 2, + "a": 1"#]),
    ("doctest", TEST, "/depot/m.py:3", &["Make m.f pass", "Expected: 3 Got: 2"]),
    ("test-unit", TEST, "tu.rb:4", &["Make test_room pass", "<2> expected but was <3>"]),
    ("ruff-github", BUILD, "/depot/l.py:1", &["I001"]),
    ("ruff-grouped", BUILD, "l.py:1", &["I001"]),
    ("ruff-pylint", BUILD, "l.py:1", &["I001"]),
    ("bash", BUILD, "b.sh:3", &["unexpected token"]),
    ("perl-syntax", BUILD, "p.pl:1", &["syntax error, near"]),
    ("python-group", CRASH, "/depot/eg.py:2", &["ExceptionGroup: x"]),
    ("java-cause", CRASH, "A.java:3", &["NullPointerException"]),
    ("pytest-conftest", CRASH, "broken/conftest.py:1", &["No module named 'barcode_reader'"]),
    ("pytest-abort", CRASH, "/depot/broken_test.py:4", &["Aborted"]),
    ("python-chained", CRASH, "/depot/stock/bins.py:2", &["KeyError: 'size'"]),
    ("node-crash", CRASH, "/depot/lib/bins.mjs:2", &["TypeError: Cannot read"]),
    ("java-crash", CRASH, "Scan.java:2", &["NumberFormatException"]),
    ("ruby-crash", CRASH, "bins.rb:2", &["undefined method"]),
    ("go-panic", CRASH, "/depot/go/main.go:5", &["index out of range"]),
];

pub fn log(name: &str) -> String {
    let path = format!("{}/tests/logs/{name}.txt", env!("CARGO_MANIFEST_DIR"));
    std::fs::read_to_string(path).unwrap()
}

fn reduced(log: &str) -> Value {
    let mut reduced = lcdl().reduce(json!({"status": "fail", "evidence": {"stdout": log}}));
    json!({"failure": reduced["failure"].take(), "repair": reduced["repair"].take(), "should_retry": reduced["should_retry"]})
}

fn signature(log: &str) -> Value {
    reduced(log)["failure"]["signature"].take()
}

#[test]
fn each_log_gives_its_first_test_error_and_place() {
    let mut misread = Vec::new();
    for (name, kind, place, words) in FAILURES {
        let reduced = reduced(&log(name));
        let prompt = reduced["repair"]["prompt_suffix"].as_str().unwrap();
        let first = &reduced["failure"]["locations"][0];
        let is_right = reduced["failure"]["kind"] == *kind
            && reduced["should_retry"] == true
            && format!("{}:{}", first["path"].as_str().unwrap_or(""), first["line"]) == *place
            && words.iter().chain([place]).all(|word| prompt.contains(word));
        if !is_right {
            misread.push(format!("{name}: {} {prompt}", reduced["failure"]["kind"]));
        }
    }
    assert!(misread.is_empty(), "{misread:#?}");
}

#[test]
fn line_ends_colours_and_ci_prefixes_change_nothing() {
    let prefixes = [
        "",
        "2031-05-06T07:08:09.1234567Z ",
        "test\tRun tests\t2031-05-06T07:08:09.1234567Z ",
        "\u{1b}[36m@depot/web:test: \u{1b}[0m",
        "#14 3.217 ",
        "api-1  | ",
        "[unit] ",
        "packages/web test: ",
    ];
    let mut changed = Vec::new();
    for (name, ..) in
        FAILURES.iter().filter(|(name, ..)| !name.ends_with("unit") && !name.ends_with("sarif"))
    {
        let log = log(name);
        let plain = reduced(&log);
        // A bare label is known by being repeated.
        for prefix in &prefixes[..if log.lines().count() < 3 { 5 } else { prefixes.len() }] {
            let dressed: String = log.lines().map(|line| format!("{prefix}{line}\r\n")).collect();
            if reduced(&dressed) != plain {
                changed.push(format!("{name} with {prefix:?}"));
            }
        }
    }
    assert!(changed.is_empty(), "{changed:#?}");
}

#[test]
fn a_signature_ignores_lines_and_times_but_not_the_test_or_its_error() {
    let cargo = log("cargo-test");
    let moved = cargo.replace("lib.rs:9", "lib.rs:19").replace("0.08s", "1.5s");
    assert_eq!(signature(&cargo), signature(&moved));
    assert_ne!(signature(&cargo), signature(&cargo.replace("adds_prices", "adds_tax")));
    assert_ne!(signature(&cargo), signature(&cargo.replace("left: 6", "left: 7")));
    assert_eq!(signature(&log("tsc")), signature(&log("tsc-pretty")));
    let odd = |text: &str| signature(&format!("deploy.cfg:3 took 1.5s at 10:11:12\n{text}"));
    assert_eq!(odd("no shelf"), signature("deploy.cfg:9 took 20ms at 11:00:00\nno shelf"));
    assert_ne!(odd("no shelf 1"), odd("no shelf 2"));
}

#[test]
fn a_program_that_is_not_installed_is_no_fault_of_the_code() {
    for (name, word) in [("python-no-module", "pytest"), ("shell-not-found", "yarnn")] {
        let reduced = reduced(&log(name));
        assert_eq!(reduced["failure"]["kind"], "missing_program");
        assert_has(&reduced["repair"]["prompt_suffix"], word);
    }
}

#[test]
fn a_log_that_is_not_understood_is_quoted_and_not_escalated() {
    let reduced = reduced("Shelver 2.1\nloading\nshelf 7 could not be reached (status 500)\nbye\n");
    assert_eq!(
        reduced["repair"]["prompt_suffix"],
        "The log was not understood. Its most telling lines:\nshelf 7 could not be reached (status 500)"
    );
    assert_eq!(
        (&reduced["failure"]["kind"], &reduced["should_retry"]),
        (&json!("unknown"), &json!(true))
    );
}

#[test]
fn any_mix_of_log_lines_is_reduced_to_a_short_prompt() {
    let logs: Vec<_> = FAILURES.iter().map(|(name, ..)| log(name)).collect();
    let lines: Vec<_> = logs.iter().flat_map(|log| log.lines()).map(str::to_owned).collect();
    proptest!(seeded(), |(picked in prop::collection::vec((prop::sample::select(lines), 0..120_usize), 0..40))| {
        let text: String = picked.iter().flat_map(|(line, cut)| line.chars().take(*cut).chain(['\n'])).collect();
        let prompt = reduced(&text)["repair"]["prompt_suffix"].take();
        prop_assert!((1..=600).contains(&prompt.as_str().unwrap().chars().count()));
    });
}

#[test]
fn a_report_that_a_ci_job_printed_is_still_a_report() {
    let log = log("node-junit");
    let dressed: String =
        log.lines().map(|line| format!("2031-05-06T07:08:09Z {line}\n")).collect();
    assert_eq!(reduced(&dressed), reduced(&log));
}

#[test]
fn a_report_with_crlf_inside_an_attribute_reads_the_same() {
    let log = "<testsuite><testcase name='adds\nup'><failure message='no\ntotal'/></testcase></testsuite>";
    assert_eq!(reduced(&log.replace('\n', "\r\n")), reduced(log));
}
