//! The members of the discovery file, and the values that each may have.

use schemars::JsonSchema;
use serde::Serialize;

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

impl Rule {
    pub(super) fn admits(self, value: &Json) -> bool {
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

    pub(super) fn wants(self) -> &'static str {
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
