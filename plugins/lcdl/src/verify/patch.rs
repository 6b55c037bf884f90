//! `patch.scope`: a patch keeps to its unit's files and limits, and each of its edits applies.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use memchr::memmem;
use serde::Deserialize;
use serde_json::Value;

use super::result::PatchSize;
use super::{Findings, Violation, rule};
use crate::json::{items, quote, quote_text};
use crate::unit::{FileRule, PatchUnit, normalize};
use crate::words::listed;

/// Each edit reads its whole file, so their number is bounded, as in the bundled schema.
const MAX_EDITS: usize = 1000;

pub(super) fn check(input: &Value, output: &Value, found: &mut Findings) -> Option<PatchSize> {
    let unit = PatchUnit::deserialize(&input["unit"])
        .map_err(|cause| {
            found.violations.push(Violation::new(
                "/input/unit",
                "type",
                format!("is not a patch unit: {cause}"),
            ))
        })
        .ok()?;
    let edits = items(&output["edits"]);
    if edits.len() > MAX_EDITS {
        found.violations.push(Violation::new(
            "/output/edits",
            "maxItems",
            format!("has more than {MAX_EDITS} edits"),
        ));
        return None;
    }
    let given = input["files"].as_object().into_iter().flatten();
    let mut files: BTreeMap<_, _> = given
        .filter_map(|(path, text)| Some((normalize(path), Cow::from(text.as_str()?))))
        .collect();
    let (file_rule, mut changed, mut lines_changed) = (FileRule::of(&unit), BTreeSet::new(), 0);

    for (n, edit) in edits.iter().enumerate() {
        let Some(written) = edit["path"].as_str() else { continue };
        let (at, path) = (format!("/output/edits/{n}"), normalize(written));
        changed.insert(path.clone());
        if let Err(refusal) = file_rule.check(written) {
            let message =
                format!("{} {refusal}; it may change {}", quote_text(written), allowed(&unit));
            found.violations.push(
                Violation::new(format!("{at}/path"), rule::PATH_ALLOWED, message)
                    .actual(&edit["path"]),
            );
            continue;
        }
        let Some((search, replace)) = edit["search"].as_str().zip(edit["replace"].as_str()) else {
            continue;
        };
        lines_changed += changed_lines(search, replace);
        if search == replace && !search.is_empty() {
            found.warnings.push(format!("{at}: changes nothing"));
        }
        if search.is_empty() && !files.contains_key(&path) {
            if !unit.new_files.iter().any(|new| normalize(new) == path)
                && input["unit"].get("new_files").is_some()
            {
                found.warnings.push(format!(
                    "{at}: writes all of {path}, which is not among new_files and may exist"
                ));
            }
            files.insert(path.clone(), Cow::from(""));
        }
        let outcome = match files.get_mut(&path) {
            Some(text) => apply(text, search, replace),
            None => Err((rule::SEARCH_FOUND, "cannot be checked, as files has no text for")),
        };
        match outcome {
            Ok(LineEnds::Same) => {}
            Ok(LineEnds::Differ) => found.warnings.push(format!(
                "{at}/search: has other line ends than {path}; convert the edit when applying it"
            )),
            Err((rule, fault)) => {
                let message = format!("{} {fault} {path}", quote(&edit["search"]));
                found.violations.push(
                    Violation::new(format!("{at}/search"), rule, message).actual(&edit["search"]),
                );
            }
        }
    }

    let limits = [
        (rule::MAX_FILES, "files", changed.len(), unit.max_files_changed),
        (rule::MAX_LINES, "lines", lines_changed, unit.max_lines_changed),
    ];
    for (rule, noun, count, limit) in limits {
        if let Some(limit) = limit.filter(|&limit| count > limit) {
            let message = format!("changes {count} {noun}, and the limit is {limit}");
            found.violations.push(
                Violation::new("/output/edits", rule, message)
                    .expected(limit)
                    .actual(&count.into()),
            );
        }
    }
    Some(PatchSize {
        patch_id: unit.patch_id,
        changed_files: changed.into_iter().collect(),
        lines_changed,
    })
}

fn allowed(unit: &PatchUnit) -> String {
    if unit.allowed_files.is_empty() {
        "no file".to_owned()
    } else {
        listed(&unit.allowed_files, 5)
    }
}

enum LineEnds {
    Same,
    /// Models write `\n` whatever the file has, and asking again does not change that.
    Differ,
}

/// Makes one edit, or names the rule that it breaks and how.
fn apply(
    text: &mut Cow<str>,
    search: &str,
    replace: &str,
) -> Result<LineEnds, (&'static str, &'static str)> {
    if search.is_empty() && !text.is_empty() {
        return Err((rule::SEARCH_UNIQUE, "is for a new file; quote the text to replace in"));
    }
    let find = |search: &str| memmem::find(text.as_bytes(), search.as_bytes());
    let (line_ends, search, replace, start) = match find(search) {
        Some(start) => (LineEnds::Same, search.to_owned(), replace.to_owned(), start),
        None => {
            let end = if text.contains("\r\n") { "\r\n" } else { "\n" };
            let [search, replace] = [search, replace].map(|text| with_lf(text).replace('\n', end));
            let start = find(&search).ok_or((rule::SEARCH_FOUND, "does not occur in"))?;
            (LineEnds::Differ, search, replace, start)
        }
    };
    // From the next byte on, since two matches may overlap.
    let rest = text.as_bytes().get(start + 1..);
    if rest.is_some_and(|rest| memmem::find(rest, search.as_bytes()).is_some()) {
        return Err((rule::SEARCH_UNIQUE, "occurs more than once in"));
    }
    text.to_mut().replace_range(start..start + search.len(), &replace);
    Ok(line_ends)
}

/// Counts the lines removed and added, without those that both texts start or end with.
fn changed_lines(search: &str, replace: &str) -> usize {
    let (old, new): (Vec<_>, Vec<_>) = (search.lines().collect(), replace.lines().collect());
    let start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let end = old[start..]
        .iter()
        .rev()
        .zip(new[start..].iter().rev())
        .take_while(|(a, b)| a == b)
        .count();
    old.len() + new.len() - 2 * (start + end)
}

pub(super) fn with_lf(text: &str) -> Cow<'_, str> {
    if text.contains('\r') { text.replace("\r\n", "\n").into() } else { text.into() }
}
