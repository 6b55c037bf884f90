//! Words each violation as one order that a small model can follow.

use packhost_plugin_api::text::clip;

use super::Operation;
use crate::json::quote;
use crate::verification::{Violation, rule};
use crate::verify::WORKING_TREE;

pub(super) const MAX_CHARS: usize = 600;
/// Room for the last sentence.
const ENDING_CHARS: usize = 50;

pub(super) fn for_violations(violations: &[&Violation]) -> String {
    if let Some(unparsed) = violations
        .iter()
        .find(|v| !v.is_in_input() && matches!(&*v.rule, rule::JSON | rule::TRUNCATED))
    {
        return match &*unparsed.rule {
            rule::TRUNCATED => {
                "Your reply was cut off. Send the whole JSON object again, with shorter values."
                    .to_owned()
            }
            _ => format!(
                "Send exactly one JSON object, with no other text. The last reply failed: {}.",
                unparsed.message
            ),
        };
    }
    let renamed: rustc_hash::FxHashSet<_> = violations
        .iter()
        .filter_map(|violation| match Operation::fixing(violation)? {
            Operation::Move { path, .. } => Some(format!("/output{path}")),
            _ => None,
        })
        .collect();
    // What is there is put right first, then what is absent is added.
    let mut faults: Vec<_> =
        violations.iter().filter(|violation| !renamed.contains(&violation.pointer)).collect();
    faults.sort_by_key(|violation| violation.keyword() == "required");

    let mut suffix = String::new();
    for (done, violation) in faults.iter().enumerate() {
        let order = clip(&order(violation), 400);
        if suffix.chars().count() + order.chars().count() + ENDING_CHARS > MAX_CHARS {
            return format!("{suffix}Then fix the {} other faults.", faults.len() - done);
        }
        suffix += &format!("{order}. ");
    }
    suffix + "Change nothing else."
}

fn order(violation: &Violation) -> String {
    let place = match violation.pointer.strip_prefix("/output") {
        Some("") => "the object",
        Some(path) => path,
        None => &violation.pointer,
    };
    let (message, expected) = (&violation.message, violation.expected.as_ref());
    let expected_text = expected.and_then(|expected| expected.as_str());
    match (Operation::fixing(violation), violation.keyword(), expected_text) {
        (Some(Operation::Replace { value, .. }), ..) if value.is_string() => {
            format!("Set {place} to {}", quote(&value))
        }
        (Some(Operation::Replace { value, .. }), ..) => {
            format!("Set {place} to {value}, without quotes")
        }
        (Some(Operation::Move { path, .. }), ..) => format!("Rename {place} to {path}"),
        (Some(Operation::Remove { .. }), ..) => format!("Remove {place}"),
        (_, "required", Some(wanted)) => format!("Add {place} ({wanted})"),
        (_, "required", None) => format!("Add {place}"),
        (_, "type", Some(wanted)) => format!("Give {place} the type {wanted}"),
        (_, rule::QUOTED_FROM, Some(source)) => format!("Copy {place} exactly from {source}"),
        (_, rule::SEARCH_FOUND, _) => format!("Copy {place} exactly from the file: {message}"),
        (_, rule::SEARCH_UNIQUE, _) => format!("Make {place} match one place only: {message}"),
        (_, rule::SYNTAX, _) => format!("Fix the {message}"),
        (_, rule::UNCHANGED, _) => "Make the change: no file of the unit has changed".to_owned(),
        (_, rule::PATH_ALLOWED, _) if place == WORKING_TREE => {
            format!("Undo one change: {message}")
        }
        (_, rule::PATH_ALLOWED, _) => {
            format!("Drop or move the edit at {}: {message}", place.trim_end_matches("/path"))
        }
        (_, rule::MAX_FILES | rule::MAX_LINES, _) => {
            format!("Make the patch smaller: it {message}")
        }
        (_, keyword, _) if message.is_empty() => format!(
            "Fix {place}, which breaks {keyword} {}",
            expected.map(quote).unwrap_or_default()
        )
        .trim_end()
        .to_owned(),
        _ => format!("Fix {place}: {}", message.trim_end_matches('.')),
    }
}
