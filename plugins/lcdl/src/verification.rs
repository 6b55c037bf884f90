//! The result of a verification: made here or written by the caller, and read by repair and report.

use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::time::SystemTime;

use packhost_plugin_api::text::clip;
use serde::{Deserialize, Deserializer, Serialize, de::Error as _};
use serde_json::{Map, Value};

use crate::logs::{Outcome, Reading};

pub const MAX_VIOLATIONS: usize = 100;
pub const MAX_WARNINGS: usize = 20;

/// The ids of the verifiers.
pub mod verifier {
    pub const JSON_OBJECT: &str = "json.object";
    pub const SCHEMA: &str = "contract.schema";
    pub const RULES: &str = "contract.rules";
    pub const CITATIONS: &str = "rag.citations";
    pub const PATCH_SCOPE: &str = "patch.scope";
    pub const PATCH_SYNTAX: &str = "patch.syntax";
    pub const PYTEST: &str = "pytest.subprocess";
    /// Those that lcdl runs itself.
    pub const ALL: [&str; 6] = [JSON_OBJECT, SCHEMA, RULES, CITATIONS, PATCH_SCOPE, PATCH_SYNTAX];
}

/// The names of the rules that repair tells apart. The others are JSON Schema's keywords.
pub mod rule {
    pub const JSON: &str = "json";
    pub const TRUNCATED: &str = "json_truncated";
    pub const MEMBER_OF: &str = "member_of";
    pub const QUOTED_FROM: &str = "quoted_from";
    pub const DECISION_PACK: &str = "decision_pack";
    pub const FORBIDDEN_KEY: &str = "forbidden_key";
    pub const PATH_ALLOWED: &str = "path_allowed";
    pub const MAX_FILES: &str = "max_files_changed";
    pub const MAX_LINES: &str = "max_lines_changed";
    pub const SEARCH_FOUND: &str = "search_found";
    pub const SEARCH_UNIQUE: &str = "search_unique";
    pub const PLACEHOLDER: &str = "no_placeholder";
    pub const SYNTAX: &str = "syntax";
    pub const UNCHANGED: &str = "unchanged";
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Pass,
    Warn,
    Fail,
    Skipped,
}

impl<'de> Deserialize<'de> for Status {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let word = String::deserialize(deserializer)?;
        match word.trim().to_lowercase().as_str() {
            "pass" | "passed" => Ok(Self::Pass),
            "warn" | "warning" => Ok(Self::Warn),
            "fail" | "failed" => Ok(Self::Fail),
            "skip" | "skipped" => Ok(Self::Skipped),
            _ => Err(D::Error::unknown_variant(&word, &["pass", "fail", "warn", "skipped"])),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Verification {
    pub status: Status,
    #[serde(default)]
    pub verifier_id: String,
    #[serde(default)]
    pub summary: String,
    #[serde(default, deserialize_with = "lines")]
    pub errors: Vec<String>,
    #[serde(default, deserialize_with = "lines")]
    pub warnings: Vec<String>,
    #[serde(default, deserialize_with = "evidence")]
    pub evidence: Evidence,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Evidence {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// The status of each verifier that went into a merged result.
    pub checks: BTreeMap<String, Status>,
    /// In the order of `errors`.
    pub violations: Vec<Violation>,
    /// How many more violations there are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub omitted: Option<usize>,
    /// There was no output to check, so the result proves nothing about one.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub input_only: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patch: Option<PatchSize>,
    #[serde(skip_serializing, deserialize_with = "lines")]
    pub stdout: Vec<String>,
    #[serde(skip_serializing, deserialize_with = "lines")]
    pub stderr: Vec<String>,
    #[serde(skip_serializing, alias = "returncode")]
    pub exit_code: Option<i64>,
    /// What the caller ran, as one line.
    #[serde(skip_serializing, deserialize_with = "command_line")]
    pub command: String,
    /// The tool reads this file into `stdout`, and sets `log_time` to when it was last written.
    #[serde(skip_serializing)]
    pub log_path: Option<String>,
    #[serde(skip)]
    pub log_time: Option<SystemTime>,
    #[serde(skip)]
    reading: OnceLock<Reading>,
}

/// What a patch was measured to change.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PatchSize {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub patch_id: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub unit_id: String,
    pub changed_files: Vec<String>,
    pub lines_changed: usize,
    /// Stands for the files' content after the change, so that a later change can be noticed.
    pub digest: String,
    /// What must pass: the unit's commands, and those for changed files that they do not test.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub commands: Vec<Vec<String>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_of_working_tree: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Violation {
    pub pointer: String,
    pub rule: String,
    /// For `conforms_to`, the keyword of the other schema that was broken.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keyword: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub actual: Option<Value>,
    /// The key that this one is a misspelling of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rename_to: Option<String>,
    /// It travels in `errors`.
    #[serde(skip_serializing)]
    pub message: String,
}

impl Violation {
    pub fn new(pointer: impl Into<String>, rule: &str, message: impl Into<String>) -> Self {
        Self {
            pointer: pointer.into(),
            rule: rule.to_owned(),
            message: message.into(),
            ..Self::default()
        }
    }

    pub fn expected(self, expected: impl Into<Value>) -> Self {
        Self { expected: Some(expected.into()), ..self }
    }

    pub fn actual(self, actual: &Value) -> Self {
        Self { actual: Some(crate::json::sample(actual)), ..self }
    }

    /// Says that `actual` is none of `options`. Of a long list it keeps the start, and those
    /// that differ only in case, from which a repair can be made.
    pub fn not_one_of<'a>(
        pointer: &str,
        rule: &str,
        actual: &Value,
        options: impl Iterator<Item = &'a Value> + Clone,
    ) -> Self {
        const KEPT: usize = 10;
        let alike =
            options.clone().skip(KEPT).take(1_000).filter(|option| differs_in_case(option, actual));
        let kept: Vec<_> = options.clone().take(KEPT).chain(alike.take(2)).collect();
        let mut names = clip(
            &kept.iter().map(|option| crate::json::quote(option)).collect::<Vec<_>>().join(", "),
            200,
        );
        if options.clone().nth(kept.len()).is_some() {
            names += ", …";
        }
        let message = format!("expected one of [{names}], got {}", crate::json::quote(actual));
        let is_small = |option: &&Value| crate::json::weigh(option).bytes <= 500;
        let kept: Vec<_> = kept.into_iter().filter(is_small).cloned().collect();
        Self::new(pointer, rule, message).expected(kept).actual(actual)
    }

    /// Returns the JSON Schema keyword or rule that was broken.
    pub fn keyword(&self) -> &str {
        self.keyword.as_deref().unwrap_or(&self.rule)
    }

    pub fn is_in_input(&self) -> bool {
        self.pointer == "/input" || self.pointer.starts_with("/input/")
    }
}

/// Tells whether two values are texts that differ at most in case and surrounding space.
pub fn differs_in_case(a: &Value, b: &Value) -> bool {
    fn folded(text: &str) -> impl Iterator<Item = char> {
        text.trim().chars().flat_map(char::to_lowercase)
    }
    a.as_str().zip(b.as_str()).is_some_and(|(a, b)| folded(a).eq(folded(b)))
}

impl Evidence {
    /// Tells whether it comes from a program that the caller ran.
    pub fn is_of_command(&self) -> bool {
        !self.stdout.is_empty() || !self.stderr.is_empty() || self.exit_code.is_some()
    }
}

impl Verification {
    /// Reads all the text that came with the result as one log, without its secrets.
    pub fn read_log(&self) -> &Reading {
        self.evidence.reading.get_or_init(|| {
            let parts = [&self.errors, &self.evidence.stdout, &self.evidence.stderr];
            let parts = parts.into_iter().flatten().chain([&self.summary]);
            let log = parts.map(String::as_str).collect::<Vec<_>>().join("\n");
            crate::logs::read(&log)
        })
    }

    /// Returns the command that it is the result of, else its verifier.
    pub fn name(&self) -> &str {
        if self.evidence.command.is_empty() { &self.verifier_id } else { &self.evidence.command }
    }

    /// Tells whether it may be about this unit: it is not the check of another unit's patch.
    pub fn is_about(&self, patch_id: &str) -> bool {
        let patch = self.evidence.patch.as_ref();
        patch.is_none_or(|patch| patch.patch_id.is_empty() || patch.patch_id == patch_id)
    }

    pub fn warn(&mut self, warnings: Vec<String>) {
        self.warnings.extend(warnings.into_iter().take(MAX_WARNINGS));
        if self.status == Status::Pass && !self.warnings.is_empty() {
            self.status = Status::Warn;
        }
    }

    /// Tells whether it failed, by its status or by evidence that belies the status.
    pub fn shows_failure(&self) -> bool {
        let belied = !self.errors.is_empty()
            || !self.evidence.violations.is_empty()
            || self.evidence.exit_code.is_some_and(|code| code != 0)
            || self.evidence.checks.values().any(|status| *status == Status::Fail);
        let log_has_failures =
            || self.evidence.is_of_command() && self.read_log().outcome == Outcome::Failed;
        self.status == Status::Fail
            || self.status != Status::Skipped && (belied || log_has_failures())
    }

    /// Makes the result of something that failed before there was an output to verify.
    pub fn failure(verifier_id: &str, error: String) -> Self {
        Self {
            status: Status::Fail,
            verifier_id: verifier_id.to_owned(),
            summary: error.clone(),
            errors: vec![error],
            warnings: Vec::new(),
            evidence: Evidence::default(),
        }
    }
}

/// Reads a list of texts, as loosely as callers write one: a lone text, or objects with a message.
pub fn lines<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let message = |object: &Map<String, Value>| Some(object.get("message")?.as_str()?.to_owned());
    let text = |value: Value| match value {
        Value::String(text) => text,
        other => other.as_object().and_then(message).unwrap_or_else(|| other.to_string()),
    };
    let values = match Value::deserialize(deserializer)? {
        Value::Array(values) => values,
        value => vec![value],
    };
    Ok(values
        .into_iter()
        .filter(|value| !value.is_null())
        .map(text)
        .filter(|text| !text.is_empty())
        .collect())
}

fn command_line<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let given = lines(deserializer)?;
    Ok(if let [line] = &given[..] { line.clone() } else { crate::command::line(&given) })
}

/// Evidence that is not an object is a log.
fn evidence<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Evidence, D::Error> {
    let evidence = match Value::deserialize(deserializer)? {
        object @ Value::Object(_) => Evidence::deserialize(object),
        log => lines(log).map(|stdout| Evidence { stdout, ..Evidence::default() }),
    };
    evidence.map_err(D::Error::custom)
}
