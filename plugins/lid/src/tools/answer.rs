//! A result in its two forms: JSON, as lid-mcp gives it, and plain text to read.

use std::path::Path;

use packhost_plugin_api::Reply;
use repo_files::Redacted;
use serde::Serialize;
use serde_json::Value;

use crate::finding::{Finding, Severity};
use crate::project::root::Root;

pub struct Answer {
    text: String,
    reading: Option<String>,
    /// Whether the reading form has paths, which start at the root.
    has_paths: bool,
    /// Remarks for both forms.
    notes: Vec<String>,
    /// A remark on the JSON alone, where the reading form is cut differently.
    json_note: Option<String>,
}

impl Answer {
    /// Text that is the same in both forms.
    pub fn text(text: String) -> Self {
        Self { text, reading: None, has_paths: false, notes: Vec::new(), json_note: None }
    }

    pub fn new(result: &Value, reading: String) -> Self {
        Self { reading: Some(reading), ..Self::text(format!("{result:#}")) }
    }

    pub fn with_paths(self) -> Self {
        Self { has_paths: true, ..self }
    }

    pub fn note(mut self, note: Option<String>) -> Self {
        self.notes.extend(note);
        self
    }

    pub fn json_note(self, json_note: Option<String>) -> Self {
        Self { json_note, ..self }
    }

    /// `root` is given if it is not where the client works, so that the reader must be told.
    pub fn into_reply(self, root: Option<&Path>) -> Reply {
        let Self { text, reading, has_paths, notes, json_note } = self;
        let mut reply = Reply::text(text);
        if let Some(reading) = reading {
            let start =
                root.filter(|_| has_paths).map(|root| format!("Paths start at {}", root.display()));
            let lines =
                [reading.trim_end()].into_iter().chain(start.iter().chain(&notes).map(|s| &**s));
            reply = reply.with_reading(lines.collect::<Vec<_>>().join("\n"));
        }
        json_note.into_iter().chain(notes).fold(reply, Reply::and_text)
    }
}

#[derive(Serialize)]
pub struct FindingRow<'a> {
    check: &'a str,
    severity: Severity,
    category: &'a str,
    message: Redacted,
    location: String,
    line: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    declared_in: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    spec: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    segment: Option<&'a str>,
    remediation: &'a str,
}

impl<'a> FindingRow<'a> {
    pub fn new(root: &Root, finding: &'a Finding) -> Self {
        Self {
            check: finding.check,
            severity: finding.severity,
            category: finding.category,
            message: Redacted::message(&finding.message),
            location: root.show(&finding.path),
            line: finding.line,
            declared_in: finding.declared_in.map(|path| root.show(path)),
            spec: finding.spec.as_deref(),
            segment: finding.segment.as_deref(),
            remediation: &finding.remedy,
        }
    }
}
