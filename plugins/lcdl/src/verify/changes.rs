//! Judges changed files, whether they come from a patch's edits or from the working tree: their
//! scope, their size and their syntax.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;
use std::time::Duration;

use packhost_plugin_api::text::listed;
use repo_files::paths;
use serde::de::IgnoredAny;
use serde_json::json;
use similar::{DiffTag, TextDiff};
use syntax::SyntaxError;

use super::Findings;
use crate::json::quote_text;
use crate::snapshot::hash;
use crate::unit::{FileRule, PatchUnit, Refusal};
use crate::verification::{PatchSize, Violation, rule};

/// A file on one side of a change. Its text is exact, secrets and all, so it is never shown.
#[derive(Clone)]
pub enum Content {
    Absent,
    Text(String),
    /// It exists, but is binary, secret or too large, or its old text was not kept.
    Unknown,
}

impl Content {
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }
}

pub struct Change {
    pub path: String,
    pub before: Content,
    pub after: Content,
    /// Where a violation in this file is reported.
    pub pointer: String,
}

/// Reports a path that the unit may not touch, and tells whether it may.
pub(super) fn check_path(
    unit: &PatchUnit,
    file_rule: &FileRule,
    (path, is_new): (&str, bool),
    pointer: &str,
    found: &mut Findings,
) -> bool {
    let quoted = quote_text(path);
    match file_rule.check(path) {
        Ok(()) => {}
        // A change may always bring its own test.
        Err(Refusal::Unplanned) if is_new && repo_files::roles::is_test(path) => {}
        Err(refusal @ Refusal::Unplanned) => {
            let warning = format!("{quoted} {refusal}; keep the change only if the task needs it");
            if !found.warnings.contains(&warning) {
                found.warnings.push(warning);
            }
        }
        Err(refusal) => {
            let allowed = match &unit.allowed_files[..] {
                [] => "no file".to_owned(),
                files => listed(files, 5),
            };
            let message = format!("{quoted} {refusal}; it may change {allowed}");
            found
                .violations
                .push(Violation::new(pointer, rule::PATH_ALLOWED, message).actual(&path.into()));
            return false;
        }
    }
    true
}

/// Measures the changes against the unit's limits.
pub(super) fn check_size(
    unit: &PatchUnit,
    changes: &[Change],
    pointer: &str,
    found: &mut Findings,
) -> PatchSize {
    let mut lines_changed = 0;
    for change in changes {
        match (&change.before, &change.after) {
            (Content::Unknown, Content::Text(_)) => found.warnings.push(format!(
                "the changed lines of {} were not counted, as its old text is unknown",
                quote_text(&change.path)
            )),
            (before, after) => {
                lines_changed +=
                    changed_lines(before.text().unwrap_or(""), after.text().unwrap_or(""));
            }
        }
    }
    for (rule, noun, count, limit) in unit.exceeded_limits(changes.len(), lines_changed) {
        let message = format!("changes {count} {noun}, and the limit is {limit}");
        found
            .violations
            .push(Violation::new(pointer, rule, message).expected(limit).actual(&count.into()));
    }
    let hashes = changes.iter().map(|change| change.after.text().map(|text| hash(text.as_bytes())));
    PatchSize {
        patch_id: unit.patch_id.clone(),
        unit_id: unit.id.clone(),
        changed_files: changes.iter().map(|change| change.path.clone()).collect(),
        lines_changed,
        digest: digest(hashes),
        commands: unit.verification_commands.clone(),
        ..PatchSize::default()
    }
}

/// Sums up the content of some files, given the hash of each that exists.
///
/// A result shows it, and it covers withheld lines. Without a key, anyone who has the other lines
/// could try passwords against it. It is compared only under a plan, which ends with the process.
pub fn digest(hashes: impl Iterator<Item = Option<u64>>) -> String {
    static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    format!("{:016x}", KEY.hash_one(Vec::from_iter(hashes)))
}

/// Counts the lines removed and added.
fn changed_lines(before: &str, after: &str) -> usize {
    let [before, after] = [before, after].map(|text| text.lines().collect::<Vec<_>>());
    // Past the time limit the diff is still right, only longer than it need be.
    let diff = TextDiff::configure().timeout(Duration::from_secs(2)).diff_slices(&before, &after);
    let changed = diff.ops().iter().filter(|op| op.tag() != DiffTag::Equal);
    changed.map(|op| op.old_range().len() + op.new_range().len()).sum()
}

/// Reports each file that parsed before and does not now. Tells whether any file has a parser.
pub(super) fn check_syntax(changes: &[Change], found: &mut Findings) -> bool {
    let mut has_parsed = false;
    for Change { path, before, after, pointer } in changes {
        let Some(after) = after.text().filter(|_| has_parser(path)) else {
            continue;
        };
        has_parsed = true;
        let error = syntax::new_error(path, before.text(), after);
        let Some(error) = error.or_else(|| new_data_error(path, before.text(), after)) else {
            continue;
        };
        let said = format!("{path}:{}: {}", error.line, error.message);
        // Without the old text, an error may be an old construct that the parser does not know.
        if error.is_certain && !matches!(before, Content::Unknown) {
            let place = json!({"path": path, "line": error.line});
            let violation =
                Violation::new(pointer, rule::SYNTAX, format!("syntax error at {said}"));
            found.violations.push(Violation { actual: Some(place), ..violation });
        } else {
            found.warnings.push(format!("there may be a syntax error at {said}"));
        }
    }
    has_parsed
}

fn has_parser(path: &str) -> bool {
    syntax::Language::of(path).is_some() || matches!(paths::extension(path), "json" | "toml")
}

/// The same for JSON and TOML, where the file parsed before.
fn new_data_error(path: &str, before: Option<&str>, after: &str) -> Option<SyntaxError> {
    let error_line = |text: &str| {
        let text = text.trim_start_matches('\u{feff}');
        match paths::extension(path) {
            "json" => Some(serde_json::from_str::<IgnoredAny>(text).err()?.line().max(1)),
            "toml" => {
                let at = text.parse::<toml::Table>().err()?.span().unwrap_or_default().start;
                Some(text.bytes().take(at).filter(|&byte| byte == b'\n').count() + 1)
            }
            _ => None,
        }
    };
    let line = error_line(after).filter(|_| before.and_then(error_line).is_none())?;
    // Tools' own settings may have comments and trailing commas, and a test's data may be broken on purpose.
    let may_be_loose = paths::extension(path) == "json"
        && (path.contains("config") || path.split('/').any(|name| name.starts_with('.')));
    let is_certain = !may_be_loose && !repo_files::roles::is_test(path);
    Some(SyntaxError { line, message: "invalid syntax".to_owned(), is_certain })
}
