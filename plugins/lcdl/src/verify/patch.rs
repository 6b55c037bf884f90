//! Applies a patch's edits in memory, to the texts that were given or to the files on disk.

use std::collections::BTreeMap;
use std::ops::Range;

use memchr::memmem;
use packhost_plugin_api::text::clip;
use repo_files::{Redacted, Root, paths};
use serde::Deserialize;
use serde_json::Value;

use super::Findings;
use super::changes::{self, Change, Content};
use crate::json::{items, quote};
use crate::snapshot::MAX_FILE_BYTES;
use crate::unit::{FileRule, PatchUnit};
use crate::verification::{PatchSize, Violation, rule};
use crate::words::with_lf;

/// Each edit reads its whole file, so their number is bounded, as in the bundled schema.
const MAX_EDITS: usize = 1000;

pub(super) fn check(
    input: &Value,
    output: &Value,
    root: Option<&Root>,
    found: &mut Findings,
) -> Option<(PatchSize, Vec<Change>)> {
    let unit = PatchUnit::deserialize(&input["unit"])
        .map_err(|cause| {
            let message = format!("is not a patch unit: {cause}");
            found.violations.push(Violation::new("/input/unit", "type", message));
        })
        .ok()?;
    let edits = items(&output["edits"]);
    if edits.len() > MAX_EDITS {
        let message = format!("has more than {MAX_EDITS} edits");
        found.violations.push(Violation::new("/output/edits", "maxItems", message));
        return None;
    }
    let given = input["files"].as_object().into_iter().flatten();
    let given =
        given.filter_map(|(path, text)| Some((paths::tidy(path), text.as_str()?))).collect();
    let mut files = Files { root, given, changes: BTreeMap::new() };
    let file_rule = FileRule::of(&unit);
    let mut withheld = BTreeMap::new();

    for (n, edit) in edits.iter().enumerate() {
        let Some(written) = edit["path"].as_str() else { continue };
        let (at, is_new) = (format!("/output/edits/{n}"), edit["search"] == "");
        let may_touch =
            changes::check_path(&unit, &file_rule, (written, is_new), &format!("{at}/path"), found);
        let change = files.open(&paths::tidy(written), may_touch, &at, found);
        let texts = edit["search"].as_str().zip(edit["replace"].as_str());
        let Some((search, replace)) = texts.filter(|_| may_touch) else { continue };
        let path = change.path.clone();
        if search == replace && !is_new {
            found.warnings.push(format!("{at}: changes nothing"));
        }
        if is_new && change.after.text().is_none() {
            let is_planned = unit.new_files.iter().any(|new| paths::tidy(new) == path);
            if matches!(change.after, Content::Unknown) {
                if !is_planned && input["unit"].get("new_files").is_some() {
                    found.warnings.push(format!(
                        "{at}: writes all of {path}, which is not among new_files and may exist"
                    ));
                }
                change.before = Content::Absent;
            }
            change.after = Content::Text(String::new());
        }
        let outcome = match &mut change.after {
            Content::Text(text) => {
                let withheld =
                    withheld.entry(path.clone()).or_insert_with(|| Withheld::of(&path, text));
                apply(&path, withheld, text, search, replace)
            }
            Content::Absent => {
                Err((rule::SEARCH_FOUND, format!("cannot occur, as there is no {path}")))
            }
            Content::Unknown => Err((
                rule::SEARCH_FOUND,
                format!("cannot be checked, as files has no text for {path}"),
            )),
        };
        match outcome {
            Ok(LineEnds::Same) => {}
            Ok(LineEnds::Differ) => found.warnings.push(format!(
                "{at}/search: has other line ends than {path}; convert the edit when applying it"
            )),
            Err((rule, fault)) => {
                let message = format!("{} {fault}", quote(&edit["search"]));
                let violation = Violation::new(format!("{at}/search"), rule, message);
                found.violations.push(violation.actual(&edit["search"]));
            }
        }
        change.pointer = format!("{at}/replace");
    }
    let changes: Vec<_> = files.changes.into_values().collect();
    Some((changes::check_size(&unit, &changes, "/output/edits", found), changes))
}

/// The files that the edits so far have touched.
struct Files<'a> {
    root: Option<&'a Root>,
    given: BTreeMap<String, &'a str>,
    changes: BTreeMap<String, Change>,
}

impl Files<'_> {
    #[expect(clippy::disallowed_methods, reason = "`Withheld` keeps secrets out of every answer")]
    fn open(&mut self, path: &str, may_read: bool, at: &str, found: &mut Findings) -> &mut Change {
        let (root, given) = (self.root.filter(|_| may_read), self.given.get(path));
        self.changes.entry(path.to_owned()).or_insert_with(|| {
            let on_disk = match root.map(|root| root.raw(path, MAX_FILE_BYTES)) {
                Some(Ok(raw)) => {
                    String::from_utf8(raw.into_exposed()).map_or(Content::Unknown, Content::Text)
                }
                Some(Err(error)) if error.is_not_found() => Content::Absent,
                Some(Err(error)) if given.is_none() => {
                    let message = format!("{path} {error}");
                    found.violations.push(Violation::new(
                        format!("{at}/path"),
                        rule::PATH_ALLOWED,
                        message,
                    ));
                    Content::Unknown
                }
                _ => Content::Unknown,
            };
            let before = match (given, on_disk.text()) {
                (None, _) => on_disk,
                // An excerpt would hide the other places where a search text occurs.
                (Some(given), Some(whole))
                    if with_lf(&Redacted::file(path, whole)).contains(&*with_lf(given)) =>
                {
                    on_disk
                }
                (Some(given), on_disk) => {
                    if on_disk.is_some() {
                        found.warnings.push(format!(
                            "{at}: was checked against files, which differs from {path} on disk"
                        ));
                    }
                    Content::Text((*given).to_owned())
                }
            };
            Change { path: path.to_owned(), after: before.clone(), before, pointer: at.to_owned() }
        })
    }
}

enum LineEnds {
    Same,
    /// Models write `\n` whatever the file has, and asking again does not change that.
    Differ,
}

/// Makes one edit, or names the rule that it breaks and how.
fn apply(
    path: &str,
    withheld: &mut Withheld,
    text: &mut String,
    search: &str,
    replace: &str,
) -> Result<LineEnds, (&'static str, String)> {
    if search.is_empty() && !text.is_empty() {
        return Err((
            rule::SEARCH_UNIQUE,
            format!("is for a new file; quote the text to replace in {path}"),
        ));
    }
    if repo_files::adds_placeholder(search, replace) {
        let fault = format!(
            "would be replaced by the mark of a withheld secret; leave that line of {path} out of the edit"
        );
        return Err((rule::PLACEHOLDER, fault));
    }
    let find = |search: &str| withheld.find(text, search, 0);
    let (line_ends, search, replace, start) = match find(search) {
        Some(start) => (LineEnds::Same, search.to_owned(), replace.to_owned(), start),
        None => {
            let end = if text.contains("\r\n") { "\r\n" } else { "\n" };
            let [search, replace] = [search, replace].map(|text| with_lf(text).replace('\n', end));
            let miss = || {
                let shown = withheld.shown(text);
                let is_made = !replace.trim().is_empty() && shown.contains(&replace);
                let hint = if is_made {
                    ", but its replacement does. If you have made the edit, verify with no output"
                } else if withheld.0.is_empty() {
                    ""
                } else {
                    ", outside the lines that may hold a secret. To change one of those, make the \
                     edit and verify with no output"
                };
                let nearest = nearest_lines(&shown, &search);
                (rule::SEARCH_FOUND, format!("does not occur in {path}{hint}{nearest}"))
            };
            let start = find(&search).ok_or_else(miss)?;
            (LineEnds::Differ, search, replace, start)
        }
    };
    // From the next byte on, since two matches may overlap.
    if let Some(again) = withheld.find(text, &search, start + 1) {
        let [first, second] =
            [start, again].map(|at| memchr::memchr_iter(b'\n', &text.as_bytes()[..at]).count() + 1);
        let fault = format!("occurs more than once in {path}, first at lines {first} and {second}");
        return Err((rule::SEARCH_UNIQUE, fault));
    }
    text.replace_range(start..start + search.len(), &replace);
    withheld.shift(start, search.len(), replace.len());
    Ok(line_ends)
}

/// The bytes of a file's withheld lines, in order. No answer may depend on them, or a caller could
/// guess a secret a letter at a time. They are found once, before any edit, since an edit can take
/// away what marks a line as a secret, such as the key above it.
struct Withheld(Vec<Range<usize>>);

impl Withheld {
    fn of(path: &str, text: &str) -> Self {
        let (redacted, mut start, mut lines) = (Redacted::file(path, text), 0, Vec::new());
        for (number, line) in text.split_inclusive('\n').enumerate() {
            if redacted.is_withheld(number) {
                lines.push(start..start + line.trim_end_matches(['\r', '\n']).len());
            }
            start += line.len();
        }
        Self(lines)
    }

    /// Returns the stretches between the withheld lines.
    fn open_parts(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let starts = std::iter::once(0).chain(self.0.iter().map(|line| line.end));
        let ends = self.0.iter().map(|line| line.start).chain([text.len()]);
        starts.zip(ends).map(|(start, end)| start..end)
    }

    fn find(&self, text: &str, search: &str, from: usize) -> Option<usize> {
        let finder = memmem::Finder::new(search);
        self.open_parts(text).find_map(|part| {
            let start = part.start.max(from);
            Some(start + finder.find(text.as_bytes().get(start..part.end)?)?)
        })
    }

    fn shown(&self, text: &str) -> String {
        Vec::from_iter(self.open_parts(text).map(|part| &text[part])).join(repo_files::PLACEHOLDER)
    }

    /// Follows an edit at `at`, which touched none of the lines.
    fn shift(&mut self, at: usize, removed: usize, added: usize) {
        for line in self.0.iter_mut().filter(|line| line.start > at) {
            *line = line.start + added - removed..line.end + added - removed;
        }
    }
}

/// Quotes the run of lines that shares most words with a search text, if any shares one.
fn nearest_lines(file: &str, search: &str) -> String {
    const MOST_LINES: usize = 8;
    let words = |line| text_rank::identifiers(line).collect::<rustc_hash::FxHashSet<&str>>();
    let wanted: Vec<_> =
        search.trim_matches(['\r', '\n']).lines().take(MOST_LINES).map(words).collect();
    let lines: Vec<_> = file.lines().collect();
    let own: Vec<_> = lines.iter().map(|line| words(line)).collect();
    let likeness = |start: usize| -> usize {
        let pairs = wanted.iter().zip(&own[start..]);
        pairs.map(|(a, b)| 1000 * a.intersection(b).count() / (a.len() + b.len()).max(1)).sum()
    };
    let best = (0..lines.len())
        .rev()
        .map(|start| (likeness(start), start))
        .max_by_key(|(likeness, _)| *likeness);
    let Some((1.., start)) = best else { return String::new() };
    let end = lines.len().min(start + wanted.len());
    let quoted: Vec<_> = lines[start..end].iter().map(|line| clip(line, 200)).collect();
    format!(". The nearest lines are {}-{end}:\n{}", start + 1, quoted.join("\n"))
}
