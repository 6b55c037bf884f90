//! The reading forms of results. Each is made from the result's JSON, so it shows the same page
//! and no secret that was withheld there. Paths start at the root, and are not repeated.

use std::borrow::Cow;
use std::path::{MAIN_SEPARATOR, Path};

use serde_json::Value;

use crate::format::specs::Status;
use crate::project::root::Root;

const INFERRED: &str = "The project has no index, so its segments are inferred from its files.";

fn text(value: &Value) -> Cow<'_, str> {
    value.as_str().map_or_else(|| value.to_string().into(), Into::into)
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn path(root: &Root, value: &Value) -> String {
    let full = text(value);
    let inside = Path::new(&*full).strip_prefix(root.path()).ok().and_then(Path::to_str);
    inside.unwrap_or(&full).replace(MAIN_SEPARATOR, "/")
}

/// One line for each row, or `none`.
fn lines(rows: &Value, none: &str, line: impl FnMut(&Value) -> String) -> String {
    match items(rows) {
        [] => none.into(),
        rows => rows.iter().map(line).collect::<Vec<_>>().join("\n"),
    }
}

fn if_inferred(result: &Value) -> String {
    if result["inferred"] == true { format!("\n{INFERRED}") } else { String::new() }
}

fn counted(number: &Value, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn discovery(result: &Value) -> String {
    let (root, count) = (text(&result["root"]), &result["segment_count"]);
    format!("Opened {root}: {}.{}", counted(count, "segment"), if_inferred(result))
}

pub fn status(result: &Value) -> String {
    let counts = Status::ALL
        .map(|status| format!("{} {}", result[format!("{}_specs", status.name())], status.name()));
    let mut by_status: Vec<(&Value, Vec<Cow<str>>)> = Vec::new();
    for segment in items(&result["segments"]) {
        let id = text(&segment["id"]);
        match by_status.iter_mut().find(|(status, _)| **status == segment["status"]) {
            Some((_, ids)) => ids.push(id),
            None => by_status.push((&segment["status"], vec![id])),
        }
    }
    let (root, segments, specs) =
        (text(&result["root"]), &result["total_segments"], &result["total_specs"]);
    let mut reading = format!(
        "{root}: {}, {} ({})",
        counted(segments, "segment"),
        counted(specs, "spec"),
        counts.join(", ")
    );
    reading.extend(
        by_status.iter().map(|(status, ids)| format!("\n{}: {}", text(status), ids.join(", "))),
    );
    reading += &if_inferred(result);
    reading.extend(result["mermaid"].as_str().map(|graph| format!("\n\n{graph}")));
    reading
}

fn segment_lines(root: &Root, segment: &Value) -> String {
    let mut reading = format!("{} {}", text(&segment["id"]), text(&segment["status"]));
    for key in ["prefix", "parent", "children", "blocks", "blocked_by", "next", "drift", "detail"] {
        let value = match &segment[key] {
            Value::Array(ids) => ids.iter().map(text).collect::<Vec<_>>().join(", "),
            value => value.as_str().unwrap_or("").into(),
        };
        if !value.is_empty() {
            reading += &format!("\n  {key}: {}", value.trim_end().replace('\n', "\n    "));
        }
    }
    for (key, label) in [("spec_files", "specs"), ("design_docs", "design")] {
        reading.extend(
            items(&segment[key]).iter().map(|file| format!("\n  {label}: {}", path(root, file))),
        );
    }
    let decisions = items(&segment["decision_docs"]).iter();
    reading.extend(decisions.map(|doc| format!("\n  decision: {}", decision(root, doc))));
    reading
}

pub fn segments(root: &Root, rows: &Value) -> String {
    lines(rows, "No segments.", |row| segment_lines(root, row)) + &if_inferred(&rows[0])
}

pub fn segment(root: &Root, result: &Value) -> String {
    let specs = lines(&result["specs"], "No specs.", spec);
    format!("{}\n{specs}{}", segment_lines(root, result), if_inferred(result))
}

fn spec(row: &Value) -> String {
    format!("{} [{}] {}", text(&row["id"]), text(&row["status"]), text(&row["text"]))
}

/// Rows under their files, each behind its line, as ripgrep prints them.
fn by_file(root: &Root, rows: &Value, none: &str, line: fn(&Value) -> String) -> String {
    let mut last = Value::Null;
    lines(rows, none, |row| {
        let Some(file) = row.get("file") else {
            return format!("segment {} {}", text(&row["id"]), text(&row["status"]));
        };
        let is_same = std::mem::replace(&mut last, file.clone()) == *file;
        let heading = if is_same { String::new() } else { path(root, file) + "\n" };
        format!("{heading}{}: {}", row["line"], line(row))
    })
}

/// Also the matches of a search, among which there can be segments.
pub fn specs(root: &Root, rows: &Value, none: &str) -> String {
    by_file(root, rows, none, spec)
}

fn place(root: &Root, row: &Value) -> String {
    format!("{}:{}", path(root, &row["file"]), row["line"])
}

pub fn references(root: &Root, rows: &Value) -> String {
    lines(rows, "No citations.", |row| format!("{}: {}", place(root, row), text(&row["kind"])))
}

fn decision(root: &Root, row: &Value) -> String {
    let node = row["scope"]["segment"].as_str().map(|id| format!(" (segment {id})"));
    format!("{}: {}{}", path(root, &row["path"]), text(&row["title"]), node.unwrap_or_default())
}

pub fn decisions(root: &Root, rows: &Value) -> String {
    lines(rows, "No decision docs.", |row| decision(root, row))
}

pub fn context(root: &Root, result: &Value) -> String {
    let with_segment = |row: &Value| match row["segment"].as_str() {
        Some(segment) => format!("{} (segment {segment})", spec(row)),
        None => spec(row),
    };
    let mut reading = by_file(root, &result["specs"], "No specs.", with_segment);
    for passage in items(&result["design"]) {
        reading += &format!("\n\n--- design {}\n{}", place(root, passage), text(&passage["text"]));
    }
    for row in items(&result["citations"]) {
        let ids = items(&row["specs"]).iter().map(text).collect::<Vec<_>>().join(", ");
        reading += &format!("\n\n--- {} {} ({ids})", text(&row["kind"]), place(root, row));
        reading.extend(row["excerpt"].as_str().map(|excerpt| format!("\n{excerpt}")));
    }
    if let Some(omitted) = result["omitted"].as_object() {
        let counts =
            omitted.iter().filter(|(_, n)| **n != 0).map(|(what, n)| format!("{n} {what}"));
        reading += &format!("\n\nomitted: {}", counts.collect::<Vec<_>>().join(", "));
    }
    reading
}

/// What a write did, or would do. The caller adds the findings and the diff.
pub fn edit(root: &Root, result: &Value) -> String {
    let mut reading = String::new();
    if result["dry_run"] == true {
        reading += "Dry run, nothing was written: ";
    }
    match result["action"].as_str() {
        Some(action) => reading += &action.replace(&root.show(""), ""),
        None => {
            let verb = if result["adopted"] == true { "adopted" } else { "started" };
            let files =
                items(&result["files_created"]).iter().map(text).collect::<Vec<_>>().join(", ");
            reading +=
                &format!("{verb} the project at {}\ncreated: {files}", text(&result["root"]));
        }
    }
    if let Some(kept) = result.get("uncited_mentions_kept") {
        let first = items(&kept["first"]).iter().map(text).collect::<Vec<_>>().join(", ");
        reading += &format!(
            "\nThe old ID stays in {} lines that cite nothing, first: {first}",
            kept["count"]
        );
    }
    reading
}
