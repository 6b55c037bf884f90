//! The report as Markdown.

use packhost_plugin_api::text::{clip, listed};

use super::Report;
use crate::words::counted;

impl Report {
    pub(super) fn to_markdown(&self, task: Option<&str>) -> String {
        let mut lines = vec![format!("# Proof report: {}", self.status), String::new()];
        if let Some(task) = task {
            lines.extend([format!("Task: {}", text(&clip(task, 500))), String::new()]);
        }
        lines.push(format!(
            "{} of {} proven. The evidence was supplied by the caller; nothing was run to make \
             this report.",
            self.counts[&super::Proven],
            counted(self.units.len(), "unit")
        ));
        if !self.units.is_empty() {
            lines.extend(
                ["", "| Unit | Goal | Status | Why | Files |", "|---|---|---|---|---|"]
                    .map(String::from),
            );
        }
        for unit in &self.units {
            let status =
                serde_json::json!(unit.status).as_str().unwrap_or_default().replace('_', " ");
            let cells = [
                &unit.patch_id,
                &clip(&unit.goal, 200),
                &status,
                &unit.reasons.join("; "),
                &listed(&unit.changed_files, 10),
            ];
            lines.push(format!("| {} |", cells.map(|cell| text(cell)).join(" | ")));
        }
        let notes = self.units.iter().flat_map(|unit| {
            unit.notes
                .iter()
                .map(|note| format!("{}: {}", clip(&unit.patch_id, 100), clip(note, 1000)))
        });
        for (heading, items) in
            [("Next steps", &self.next_steps), ("The caller's notes", &notes.collect())]
        {
            if !items.is_empty() {
                lines.extend([String::new(), format!("## {heading}"), String::new()]);
                lines.extend(items.iter().map(|item| format!("- Unit {}", text(item))));
            }
        }
        lines.join("\n") + "\n"
    }
}

/// Escapes what could start markup or end a cell, on one line. It never stands first on a line.
fn text(raw: &str) -> String {
    let mut escaped = String::new();
    let mut previous = ' ';
    let mut chars = raw.chars().peekable();
    while let Some(c) = chars.next() {
        let is_in_word =
            previous.is_alphanumeric() && chars.peek().is_some_and(|next| next.is_alphanumeric());
        if "\\`*[]<>|~&$".contains(c) || (c == '_' && !is_in_word) {
            escaped.push('\\');
        }
        escaped.push(if c.is_control() { ' ' } else { c });
        previous = c;
    }
    escaped
}
