//! A SARIF 2.1.0 log, which code hosts show on the lines of a pull request.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use repo_files::Redacted;
use serde_json::{Value, json};

use super::Outcome;
use crate::check::Check;
use crate::finding::{Finding, Severity};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const RESERVED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub fn log(outcome: &Outcome, checks: &[&Check]) -> Value {
    let rule =
        |check: &&Check| json!({"id": check.id, "shortDescription": {"text": check.summary}});
    let result = |finding: &Finding| {
        let path = format!("{}{}", outcome.prefix, finding.file());
        let uri = utf8_percent_encode(&path, RESERVED).to_string();
        let text = format!("{}. {}", Redacted::message(&finding.message), finding.remedy);
        let mut result = json!({
            "ruleId": finding.check,
            "ruleIndex": checks.iter().position(|check| check.id == finding.check),
            "level": if finding.severity == Severity::Info { "note" } else { finding.severity.name() },
            // Even in plain text, SARIF takes `[a](b)` for a link.
            "message": {"text": text.replace("](", "\\](")},
            "locations": [{"physicalLocation": {
                "artifactLocation": {"uri": uri, "uriBaseId": "%SRCROOT%"},
                "region": {"startLine": finding.line.max(1)},
            }}],
        });
        if outcome.review.is_some() {
            result["baselineState"] = "new".into();
        }
        result
    };
    let rules: Vec<_> = checks.iter().map(rule).collect();
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "packhost lid", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "results": outcome.findings.iter().map(result).collect::<Vec<_>>(),
        }],
    })
}
