//! The rules of the discovery file. Verifying, generating and linting all judge by them.

use schemars::JsonSchema;
use serde::Serialize;

use super::near_miss;
use crate::json::Json;
use crate::reference::AtrHash;

pub(super) type Members = [(&'static str, Rule)];

#[derive(Clone, Copy)]
pub(super) enum Rule {
    TermsUrl,
    Format,
    Hash,
    ClauseId,
    Boolean,
    /// Any string is valid, but only a URL is useful.
    Link,
    NonBlank,
    Object(&'static Members),
}

pub(super) const FILE_MEMBERS: &Members = &[
    ("terms", Rule::TermsUrl),
    ("termsFormat", Rule::Format),
    ("atrHash", Rule::Hash),
    ("acceptanceRequired", Rule::Boolean),
    ("disputeResolution", Rule::Object(DISPUTE_RULES)),
    ("returns", Rule::Link),
    ("contact", Rule::Object(&[("legal", Rule::NonBlank), ("technical", Rule::NonBlank)])),
    ("api", Rule::Link),
];

const DISPUTE_RULES: &Members = &[
    ("method", Rule::NonBlank),
    ("jurisdiction", Rule::NonBlank),
    ("contact", Rule::NonBlank),
    ("clauseId", Rule::ClauseId),
    ("source", Rule::NonBlank),
    ("catalog", Rule::NonBlank),
];

/// Returns the place of a member of `disputeResolution` in the usual order. Unknown ones go last.
pub fn dispute_member_rank(key: &str) -> usize {
    DISPUTE_RULES.iter().take_while(|(name, _)| *name != key).count()
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Finding {
    /// A JSON Pointer into the file.
    pub pointer: String,
    pub code: &'static str,
    pub message: String,
}

impl Finding {
    pub fn join(findings: &[Self]) -> String {
        findings.iter().map(|finding| &*finding.message).collect::<Vec<_>>().join(" ")
    }
}

#[derive(Debug, Default)]
pub struct Lint {
    /// Each makes the file invalid.
    pub faults: Vec<Finding>,
    /// Valid, but probably not what the seller meant.
    pub near_misses: Vec<Finding>,
    /// The levels whose signs are present, rising. Each can stand alone. None if it is invalid.
    pub levels: Vec<u8>,
}

pub fn lint_text(text: &str) -> Lint {
    match super::parse(text) {
        Ok(file) => lint(&file),
        Err(fault) => Lint { faults: vec![fault], ..Lint::default() },
    }
}

pub fn lint(file: &Json) -> Lint {
    let mut lint = Lint::default();
    lint.check(file, Rule::Object(FILE_MEMBERS), "");
    if matches!(file, Json::Object(_)) && file.get("terms").is_none() {
        lint.fault("/terms", "missing", "is required: add the https:// URL of the terms file");
    }
    if lint.faults.is_empty() {
        let has = |key| file.get(key).is_some();
        if !has("atrHash") {
            let message =
                "/atrHash is absent, so buyers halt unless each offer carries a hash.".into();
            lint.near_misses.push(Finding {
                pointer: "/atrHash".into(),
                code: "no-atr-hash",
                message,
            });
        }
        let signs = [
            true,
            has("atrHash"),
            file.get("acceptanceRequired").and_then(Json::as_bool) == Some(true),
            ["disputeResolution", "returns", "api"].into_iter().any(has),
        ];
        lint.levels = (1..).zip(signs).filter_map(|(level, sign)| sign.then_some(level)).collect();
    }
    lint
}

impl Lint {
    fn check(&mut self, value: &Json, rule: Rule, pointer: &str) {
        if !rule.admits(value) {
            let (wanted, found) = (rule.wants(), value.describe());
            return self.fault(pointer, "invalid", &format!("must be {wanted}, but is {found}"));
        }
        self.near_misses.extend(near_miss::in_value(value, rule, pointer));
        let Rule::Object(members) = rule else { return };
        for &(key, rule) in members {
            let pointer = format!("{pointer}/{key}");
            if value.repeats(key) {
                let why = "stands more than once, and parsers disagree on which counts: keep one";
                self.fault(&pointer, "duplicate", why);
            } else if let Some(member) = value.get(key) {
                self.check(member, rule, &pointer);
            }
        }
        self.near_misses.extend(near_miss::in_keys(value, members, pointer));
    }

    fn fault(&mut self, pointer: &str, code: &'static str, predicate: &str) {
        let subject = if pointer.is_empty() { "The file" } else { pointer };
        let message = format!("{subject} {predicate}.");
        self.faults.push(Finding { pointer: pointer.into(), code, message });
    }
}

impl Rule {
    fn admits(self, value: &Json) -> bool {
        let after = |prefix| value.as_str().and_then(|text| text.strip_prefix(prefix));
        match self {
            Self::TermsUrl => {
                after("https://").is_some_and(|rest| !rest.is_empty() && !rest.contains(is_space))
            }
            Self::Hash => value.as_str().and_then(AtrHash::parse).is_some(),
            Self::ClauseId => after("sha256:").and_then(AtrHash::parse).is_some(),
            Self::Boolean => value.as_bool().is_some(),
            Self::Format | Self::Link => value.as_str().is_some(),
            Self::NonBlank => value.as_str().is_some_and(|text| !text.chars().all(is_space)),
            Self::Object(_) => matches!(value, Json::Object(_)),
        }
    }

    fn wants(self) -> &'static str {
        match self {
            Self::TermsUrl => "a URL that starts with https://, in lower case, without white space",
            Self::Hash => "0x and 64 hex digits, with nothing around them",
            Self::ClauseId => "sha256:0x and 64 hex digits",
            Self::Boolean => "true or false, without quotes",
            Self::Format | Self::Link => "a string",
            Self::NonBlank => "a string that is not blank",
            Self::Object(_) => "an object",
        }
    }
}

/// JavaScript's white space, since other readers of the file judge by that.
fn is_space(c: char) -> bool {
    c == '\u{feff}' || (c.is_whitespace() && c != '\u{85}')
}
