//! The answer about a name, and how it reads.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Page;
use super::callees::Callees;
use super::entry::Entry;
use crate::context::listing;

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Only {
    Definitions,
    References,
    Calls,
    Imports,
}

#[derive(Default, Serialize)]
pub struct Answer {
    pub name: String,
    pub definitions: Vec<Entry>,
    pub total_definitions: usize,
    pub references: Vec<Reference>,
    pub total_references: usize,
    /// Only if the name occurs nowhere.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nearest: Option<Vec<String>>,
    #[serde(skip)]
    pub only: Option<Only>,
}

/// One line that holds the name.
#[derive(Serialize)]
pub struct Reference {
    pub path: Arc<str>,
    pub line: usize,
    pub kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub enclosing: Option<String>,
    pub text: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub approximate: bool,
}

impl Answer {
    pub fn reading(&self, page: Page) -> Vec<String> {
        if let Some(nearest) = &self.nearest {
            let hint = if nearest.is_empty() {
                String::new()
            } else {
                format!(" Nearest: {}.", nearest.join(", "))
            };
            return vec![format!("`{}` occurs nowhere.{hint}", self.name)];
        }
        let mark = |is_approximate| if is_approximate { " (approximate)" } else { "" };
        let mut lines = Vec::new();
        if matches!(self.only, None | Some(Only::Definitions)) {
            lines.push(page.heading("definition", self.definitions.len(), self.total_definitions));
        }
        for one in &self.definitions {
            let path = one.path.as_deref().unwrap_or_default();
            let Entry { line, kind, name, start_line, end_line, signature, .. } = one;
            let mark = mark(one.approximate);
            lines.push(format!(
                "{path}:{line} {kind} {name}{mark}, lines {start_line}-{end_line}: {signature}"
            ));
            if let Some(source) = &one.source {
                let mut code = String::new();
                listing::write(&mut code, path, *start_line, "", source);
                lines.push(code);
            }
            lines.extend(one.callees.iter().flat_map(Callees::reading));
        }
        if self
            .definitions
            .iter()
            .any(|one| one.source.as_ref().is_some_and(|code| code.lines().count() > 6))
        {
            lines.push(listing::LEGEND.to_owned());
        }
        lines.push(match self.only {
            Some(Only::Definitions) => {
                format!("References, not listed: {}.", self.total_references)
            }
            Some(Only::Calls) => page.heading("call", self.references.len(), self.total_references),
            Some(Only::Imports) => {
                page.heading("import", self.references.len(), self.total_references)
            }
            _ => page.heading("reference", self.references.len(), self.total_references),
        });
        for in_file in self.references.chunk_by(|a, b| a.path == b.path) {
            lines.push(in_file[0].path.to_string());
            lines.extend(in_file.iter().map(|one| {
                let within =
                    one.enclosing.as_ref().map_or(String::new(), |name| format!(" in {name}"));
                format!(
                    "  {} {}{}{within}: {}",
                    one.line,
                    one.kind,
                    mark(one.approximate),
                    one.text
                )
            }));
        }
        lines
    }
}
