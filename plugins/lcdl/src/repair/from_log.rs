//! Words what a log shows as one repair.

use packhost_plugin_api::text::{abridge, clip};

use super::{Diagnosis, Kind, Location};
use crate::logs::{Fault, Finding, without_noise};
use crate::verification::Verification;
use crate::words::counted;

/// How timeout(1) exits.
const TIMED_OUT: i64 = 124;

pub(super) fn diagnose(result: &Verification) -> Diagnosis {
    let finding = result.read_log().finding.clone();
    if let Finding::FailedTests(faults) | Finding::Diagnostics(faults) = &finding {
        let is_test = matches!(finding, Finding::FailedTests(_)) && !is_syntax_error(&faults[0]);
        return if is_test { failed_tests(faults) } else { diagnostics(faults) };
    }
    if result.evidence.exit_code == Some(TIMED_OUT) {
        let order = "The command ran out of time. Look for an endless loop or wait in the \
            change, or run fewer tests.";
        return plain(Kind::Timeout, "exit 124", order.to_owned());
    }
    if let Some(diagnosis) = lost_request(result) {
        return diagnosis;
    }
    match finding {
        Finding::Crash(fault) if is_syntax_error(&fault) => diagnostics(&[fault]),
        Finding::Crash(fault) => {
            let order = format!("The program stopped{} Fix the cause of that.", detail(&fault));
            from_faults(Kind::Crashed, &[fault], order)
        }
        Finding::MissingProgram(line) => {
            let order = format!(
                "The command did not start: {}. Install it, or use the project's environment. Do \
                 not change the code.",
                clip(&line, 300)
            );
            plain(Kind::MissingProgram, &without_noise(&line), order)
        }
        Finding::NotUnderstood { telling, stable } if !telling.is_empty() => {
            let quoted: Vec<_> = telling.iter().map(|line| clip(line, 130)).collect();
            let order = format!(
                "The log was not understood. Its most telling lines:\n{}",
                quoted.join("\n")
            );
            plain(Kind::Unknown, &stable, order)
        }
        _ => {
            let order = "The check failed, and no output was given. Run it again, save its \
                output, and pass that as evidence.log_path.";
            let mark = format!("{} {:?}", result.verifier_id, result.evidence.exit_code);
            plain(Kind::Unknown, &mark, order.to_owned())
        }
    }
}

/// Recognises a request to a model that brought no answer. A command's output is never read so,
/// since tests speak of timeouts and statuses all the time.
fn lost_request(result: &Verification) -> Option<Diagnosis> {
    if result.evidence.is_of_command() {
        return None;
    }
    let said = format!("{} {}", result.errors.join(" "), result.summary).to_ascii_lowercase();
    let says = |words: &[&str]| words.iter().any(|words| said.contains(words));
    #[rustfmt::skip]
    let is_lost = says(&[
        "too many requests", "rate limit", "rate_limit", "bad gateway", "service unavailable",
        "internal server error", "connection refused", "connection reset", "connection failed",
        "connection lost", "econnrefused", "econnreset",
    ]);
    let words: Vec<_> = said.split([' ', ':', '=', '.', ',']).filter(|w| !w.is_empty()).collect();
    let has_busy_status = words.windows(2).any(|pair| {
        matches!(pair[0], "http" | "status" | "code" | "error")
            && matches!(pair[1].parse(), Ok(408 | 429 | 500..600))
    });
    if is_lost || has_busy_status {
        Some(plain(Kind::TransportError, "", "The request was lost. Answer again.".to_owned()))
    } else if says(&["timed out", "timeout", "deadline exceeded"]) {
        Some(plain(Kind::Timeout, "", "No answer came in time. Answer again, briefly.".to_owned()))
    } else {
        None
    }
}

/// A test that raises one from `eval` or `JSON.parse` has a name, and fails like any other.
fn is_syntax_error(fault: &Fault) -> bool {
    let names = ["SyntaxError", "IndentationError", "TabError"];
    fault.test.is_none()
        && !fault.error.contains("JSON")
        && names.iter().any(|name| fault.error.starts_with(name))
}

fn failed_tests(faults: &[Fault]) -> Diagnosis {
    let rest = match faults.len() - 1 {
        0 => String::new(),
        others => format!(" {} failed too.", counted(others, "other test")),
    };
    let (first, detail) = (&faults[0], detail(&faults[0]));
    let order = match &first.test {
        Some(test) => {
            format!(
                "Make {} pass. It failed{detail}{rest} Do not weaken the test.",
                clip(test, 120)
            )
        }
        None => format!("A file of tests could not run. It failed{detail}{rest} Fix that first."),
    };
    from_faults(Kind::TestFailed, faults, order)
}

fn diagnostics(faults: &[Fault]) -> Diagnosis {
    let rest = if faults.len() > 1 { " Later errors may follow from it." } else { "" };
    let order = format!("Fix this error{}{rest} Change nothing else.", detail(&faults[0]));
    from_faults(Kind::CompileError, faults, order)
}

/// A test that now fails in another way is another failure, so the error is part of the marks.
fn from_faults(kind: Kind, faults: &[Fault], prompt_suffix: String) -> Diagnosis {
    let mark = |fault: &Fault| {
        let path = fault.place.as_ref().map_or("", |place| &place.path);
        // A doctest has its line in its name.
        let test = fault.test.as_deref().unwrap_or_default().split(" (line ").next();
        let rest = without_noise(&format!("{path}\n{}", fault.error));
        format!("{}\n{rest}", test.unwrap_or_default())
    };
    let places = faults.iter().filter_map(|fault| fault.place.clone());
    let locations = places.map(|place| Location::Line { path: place.path, line: place.line });
    Diagnosis {
        kind,
        marks: faults.iter().map(mark).collect(),
        locations: locations.collect(),
        prompt_suffix,
    }
}

fn plain(kind: Kind, mark: &str, prompt_suffix: String) -> Diagnosis {
    Diagnosis { kind, marks: vec![mark.to_owned()], locations: Vec::new(), prompt_suffix }
}

/// Writes ` at path:line: error.`, leaving out what is unknown.
fn detail(fault: &Fault) -> String {
    let mut detail = String::new();
    if let Some(place) = &fault.place {
        detail += &format!(" at {}:{}", abridge(&place.path, 140), place.line);
    }
    if !fault.error.is_empty() {
        detail += &format!(": {}", clip(fault.error.trim_end_matches('.'), 230));
    }
    detail + "."
}
