//! Reduces a failed verification to its kind and the least that would fix it.

mod from_log;
mod orders;
mod patch;

use packhost_plugin_api::text::clip;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub use patch::Operation;

use crate::verification::{Verification, Violation, rule, verifier};
use crate::verify::WORKING_TREE;

const MAX_LOCATIONS: usize = 20;

/// In the order in which they are tried.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    InputInvalid,
    OutputTruncated,
    JsonInvalid,
    SchemaInvalid,
    ScopeViolation,
    Ungrounded,
    RuleViolated,
    CompileError,
    TestFailed,
    Crashed,
    MissingProgram,
    Timeout,
    TransportError,
    Unknown,
}

impl Kind {
    pub fn name(self) -> String {
        crate::json::into_text(serde_json::json!(self))
    }

    fn action(self) -> &'static str {
        match self {
            Self::InputInvalid => "fix_input",
            Self::OutputTruncated => "shorten_output",
            Self::JsonInvalid => "resend_json",
            Self::SchemaInvalid | Self::RuleViolated => "fix_fields",
            Self::ScopeViolation => "narrow_patch",
            Self::Ungrounded => "use_given_values",
            Self::CompileError | Self::Crashed => "fix_first_error",
            Self::MissingProgram => "fix_environment",
            Self::TestFailed => "fix_failing_test",
            Self::Timeout | Self::TransportError => "retry",
            Self::Unknown => "read_log",
        }
    }

    fn next_step(self) -> &'static str {
        match self {
            Self::InputInvalid => {
                "Correct the input and verify again; asking the model again cannot help."
            }
            Self::OutputTruncated => {
                "Ask again with prompt_suffix, or allow the model more output."
            }
            Self::JsonInvalid | Self::SchemaInvalid | Self::RuleViolated | Self::Ungrounded => {
                "Ask again with prompt_suffix, then verify the new output."
            }
            Self::ScopeViolation => {
                "Ask again with prompt_suffix. If the change needs more room, plan another unit."
            }
            Self::CompileError => "Fix the first error only, then build again.",
            Self::TestFailed => {
                "Fix the cause of the first failing test, then run that test again."
            }
            Self::Crashed => "Fix the cause of the error, then run the command again.",
            Self::MissingProgram => "Make the program available, then run the command again.",
            Self::Timeout | Self::TransportError => {
                "Wait a moment, then send the same request again."
            }
            Self::Unknown => {
                "The cause is unknown. Read the log yourself, fix what it reports, and run again."
            }
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Reduction {
    pub failure: Failure,
    pub repair: Repair,
    pub should_retry: bool,
}

#[derive(Debug, Serialize)]
pub struct Failure {
    pub kind: Kind,
    source: &'static str,
    pub signature: String,
    locations: Vec<Location>,
}

#[derive(Debug, PartialEq, Serialize)]
#[serde(untagged)]
enum Location {
    Pointer { pointer: String },
    Line { path: String, line: u64 },
}

#[derive(Debug, Serialize)]
pub struct Repair {
    action: &'static str,
    pub prompt_suffix: String,
    pub minimal_next_step: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub json_patch: Vec<Operation>,
}

/// What was read from the violations or from a log.
struct Diagnosis {
    kind: Kind,
    /// What makes it this failure and no other: no line numbers, no times.
    marks: Vec<String>,
    locations: Vec<Location>,
    prompt_suffix: String,
}

/// `earlier` holds the signature of each failed attempt before this one.
pub fn reduce(result: &Verification, earlier: &[String], max_attempts: usize) -> Reduction {
    let violations = violations_of(result);
    let Diagnosis { kind, mut marks, mut locations, prompt_suffix } = if violations.is_empty() {
        from_log::diagnose(result)
    } else {
        diagnose(result, &violations)
    };
    marks.sort_unstable();
    marks.dedup();
    let signature = hex::encode(&Sha256::digest(format!("{kind:?}\n{}", marks.join("\n")))[..8]);
    locations.dedup();
    locations.truncate(MAX_LOCATIONS);

    let is_hopeless = kind == Kind::InputInvalid;
    // A request that is lost twice has not failed in the same way: it has not been tried.
    let is_transient =
        matches!(kind, Kind::Timeout | Kind::TransportError) && !result.evidence.is_of_command();
    let json_patch = if is_hopeless { Vec::new() } else { patch::for_violations(&violations) };
    let given_up = if is_hopeless {
        None
    } else if earlier.contains(&signature) && !is_transient {
        Some("The same failure came back.")
    } else {
        (earlier.len() + 1 >= max_attempts).then_some("That was the last attempt.")
    };
    let mut minimal_next_step = match given_up {
        Some(why) => format!("{why} Stop, and hand over to a stronger model or a person."),
        None if kind == Kind::Timeout && !is_transient => {
            "Find what takes so long, then run the command again.".to_owned()
        }
        None => kind.next_step().to_owned(),
    };
    if !json_patch.is_empty() {
        minimal_next_step = format!(
            "Apply json_patch to the output and verify again. If that is not enough: \
             {minimal_next_step}"
        );
    }
    let source = if matches!(kind, Kind::Timeout | Kind::TransportError) {
        "task"
    } else if result.verifier_id.starts_with("graph")
        || violations.iter().any(|v| v.rule == rule::DECISION_PACK)
    {
        "graph"
    } else {
        "verify"
    };
    let action = if given_up.is_some() { "escalate" } else { kind.action() };
    Reduction {
        failure: Failure { kind, source, signature, locations },
        repair: Repair {
            action,
            prompt_suffix: clip(&prompt_suffix, orders::MAX_CHARS),
            minimal_next_step,
            json_patch,
        },
        should_retry: !is_hopeless && given_up.is_none(),
    }
}

/// Joins each violation with its line of `errors`. A result that the caller wrote for one of our
/// verifiers may have only those lines.
fn violations_of(result: &Verification) -> Vec<Violation> {
    let mut violations = result.evidence.violations.clone();
    for (violation, error) in violations.iter_mut().zip(&result.errors) {
        if let Some(message) = error.strip_prefix(&format!("{}: ", violation.pointer)) {
            violation.message = message.to_owned();
        }
    }
    let rule = match result.verifier_id.as_str() {
        _ if !violations.is_empty() => return violations,
        verifier::JSON_OBJECT => rule::JSON,
        verifier::PATCH_SCOPE => "scope",
        verifier::CITATIONS => "citation",
        verifier::SCHEMA | verifier::RULES => "stated",
        _ => return violations,
    };
    let errors = if result.errors.is_empty() {
        std::slice::from_ref(&result.summary)
    } else {
        &result.errors
    };
    let from_line = |error: &String| {
        let placed = error.split_once(": ").filter(|(pointer, _)| pointer.starts_with('/'));
        let (pointer, message) = placed.unwrap_or(("/output", error));
        Violation::new(pointer, rule, message)
    };
    errors.iter().map(from_line).collect()
}

fn diagnose(result: &Verification, violations: &[Violation]) -> Diagnosis {
    let kind_of = |violation: &Violation| match violation.rule.as_str() {
        _ if violation.is_in_input() => Kind::InputInvalid,
        rule::TRUNCATED => Kind::OutputTruncated,
        rule::JSON => Kind::JsonInvalid,
        _ if result.verifier_id == verifier::SCHEMA => Kind::SchemaInvalid,
        rule::PATH_ALLOWED | rule::MAX_FILES | rule::MAX_LINES | "scope" => Kind::ScopeViolation,
        rule::SYNTAX => Kind::CompileError,
        rule::MEMBER_OF | rule::QUOTED_FROM | rule::SEARCH_FOUND | "citation" => Kind::Ungrounded,
        _ => Kind::RuleViolated,
    };
    let kind = violations.iter().map(kind_of).min().unwrap_or(Kind::Unknown);
    let relevant: Vec<_> =
        violations.iter().filter(|v| kind != Kind::InputInvalid || v.is_in_input()).collect();
    // One pointer stands for a whole file or for the whole tree, so there the file tells failures apart.
    let mark = |violation: &&Violation| {
        let Violation { pointer, rule, message, .. } = violation;
        let is_coarse = pointer == WORKING_TREE || rule == rule::SYNTAX;
        let detail = if is_coarse { crate::logs::without_noise(message) } else { String::new() };
        format!("{pointer} {rule} {detail}").trim_end().to_owned()
    };
    let location = |violation: &&Violation| {
        let place = violation.actual.as_ref().filter(|_| violation.rule == rule::SYNTAX);
        match place.and_then(|place| place["path"].as_str().zip(place["line"].as_u64())) {
            Some((path, line)) => Location::Line { path: path.to_owned(), line },
            None => Location::Pointer { pointer: violation.pointer.clone() },
        }
    };
    Diagnosis {
        kind,
        marks: relevant.iter().map(mark).collect(),
        locations: relevant.iter().map(location).collect(),
        prompt_suffix: orders::for_violations(&relevant),
    }
}
