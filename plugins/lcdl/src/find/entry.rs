//! A definition as an answer shows it.

use std::sync::Arc;

use packhost_plugin_api::text::clip;
use repo_files::Redacted;
use serde::Serialize;
use syntax::Definition;

use super::callees::Callees;
use crate::context::{Parsed, Precision, Source};

const MAX_SIGNATURE_CHARS: usize = 200;

#[derive(Clone, Serialize)]
pub struct Entry {
    /// An outline names its file once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<Arc<str>>,
    pub line: usize,
    pub name: String,
    pub kind: &'static str,
    pub signature: String,
    pub start_line: usize,
    pub end_line: usize,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub approximate: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Redacted>,
    #[serde(flatten)]
    pub callees: Option<Callees>,
}

impl Entry {
    pub fn new(source: &Source, parsed: &Parsed, definition: &Definition) -> Self {
        let is_guessed = parsed.precision == Precision::Approximate
            || parsed.symbols.is_unparsed(definition.offset);
        Self {
            path: Some(source.path.clone()),
            line: definition.line,
            name: name_of(definition),
            kind: definition.kind.name(),
            signature: clip(&definition.signature(&source.text), MAX_SIGNATURE_CHARS),
            start_line: definition.start_line,
            end_line: definition.end_line,
            approximate: is_guessed,
            source: None,
            callees: None,
        }
    }
}

/// A heading is a name of its own, whatever stands above it.
pub fn name_of(definition: &Definition) -> String {
    match definition.kind {
        syntax::Kind::Section => clip(&definition.name, 80),
        _ => definition.full_name(),
    }
}
