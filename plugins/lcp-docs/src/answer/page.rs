//! One part of a symbol, whole, a page at a time.

use std::fmt::Write;

use packhost_plugin_api::text::{json_size, largest_fitting};
use repo_files::Redacted;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{entry, take_rows};
use crate::docstring;
use crate::library::Detail;
use crate::lookup::Found;
use crate::text::read_text;

/// Room for `next_offset` and the keys around the content.
const FRAME_BYTES: usize = 60;

#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    Source,
    Doc,
    Signatures,
    Members,
}

/// Renders a part from `offset`, which counts members, or else bytes of text.
pub fn page(requested: &str, found: &Found, part: Part, offset: usize, budget: usize) -> Value {
    let (library, route, detail) = (found.library(), &found.route, &found.detail);
    let mut page = json!({"id": requested, "part": part, "import": found.import});
    let text = match part {
        Part::Members => {
            let members = entry::members(library, route);
            let total = members.len();
            let taken = take_rows(
                members.into_iter().skip(offset),
                budget.saturating_sub(json_size(&page) + FRAME_BYTES),
            );
            let end = offset.saturating_add(taken.len());
            page["members"] = taken.into();
            return finish(page, end, total);
        }
        Part::Doc => doc(detail),
        Part::Signatures => {
            let name = library.bare_name(route.symbol());
            let line = |signature: &crate::library::Signature| {
                format!("{}{name}{signature}\n", if signature.is_async { "async " } else { "" })
            };
            detail.signatures.iter().map(line).collect()
        }
        Part::Source => source(found, &mut page).unwrap_or_else(|| {
            page["note"] =
                "It has no source here: it is compiled, generated, or known from a manifest."
                    .into();
            String::new()
        }),
    };
    let start = text.floor_char_boundary(offset);
    let room = budget.saturating_sub(json_size(&page) + FRAME_BYTES);
    let end_at = |length: usize| text.ceil_char_boundary(start + length);
    let end = end_at(largest_fitting(1, (text.len() - start).min(room.max(1)), |length| {
        json_size(&&text[start..end_at(length)]) <= room
    }));
    page["text"] = text[start..end].into();
    finish(page, end, text.len())
}

fn finish(mut page: Value, end: usize, total: usize) -> Value {
    page["total"] = total.into();
    if end < total {
        page["next_offset"] = end.into();
    }
    page
}

/// The whole docstring, then any text that the parameters carry themselves.
fn doc(detail: &Detail) -> String {
    let mut text = docstring::dedent(&detail.doc);
    if let Some(sections) = &detail.sections {
        let notes = sections
            .returns
            .iter()
            .chain(&sections.raises)
            .map(|item| format!("{} {}", item.name, item.text));
        let examples = sections
            .examples
            .iter()
            .flat_map(|example| example.description.iter().chain([&example.code]))
            .cloned();
        text = [sections.summary.clone(), sections.description.clone()]
            .into_iter()
            .chain(notes)
            .chain(examples)
            .collect::<Vec<_>>()
            .join("\n\n");
    }
    for parameter in detail.signatures.iter().flat_map(|signature| &signature.parameters) {
        if let Some(description) = &parameter.description {
            let _ = write!(text, "\n\n{}: {description}", parameter.name);
        }
    }
    text
}

/// A manifest's paths are its author's, so only a scanned library's files are ever opened.
fn source(found: &Found, page: &mut Value) -> Option<String> {
    let (library, detail) = (&found.loaded, &found.detail);
    let location = detail.location.filter(|_| library.resolved.is_installed)?;
    let file = &library.about.files[location.file as usize];
    let (first, last) = location.lines;
    let text = Redacted::file(file, read_text(file.as_ref()).ok()?);
    page["file"] = file.as_str().into();
    page["line"] = first.into();
    Some(text.lines().take(last as usize).skip(first as usize - 1).collect::<Vec<_>>().join("\n"))
}
