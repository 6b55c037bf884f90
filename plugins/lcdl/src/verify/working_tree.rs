//! Judges what has changed on disk since a unit was planned, for callers who edit with their own tools.

use std::path::Path;
use std::time::SystemTime;

use packhost_plugin_api::text::listed;
use repo_files::roles::{FileType, Origin, Role, is_test};
use repo_files::{Root, paths};

use super::changes::{self, Change, Content};
use super::{Findings, Merged, Verified};
use crate::logs::{self, Outcome};
use crate::snapshot::{MAX_FILE_BYTES, Snapshot};
use crate::unit::{FileRule, PatchUnit, Refusal, UnitKind};
use crate::verification::{Violation, rule, verifier};

pub const POINTER: &str = "/working_tree";

pub struct WorkingTree<'a> {
    pub root: &'a Root,
    pub planned: &'a Snapshot,
    pub now: &'a Snapshot,
    /// All units of the plan, whose changes stand in the same tree.
    pub units: &'a [PatchUnit],
}

impl WorkingTree<'_> {
    pub fn verify(&self, unit: &PatchUnit) -> Verified<'static> {
        let mut found = Findings::default();
        let file_rule = FileRule::of(unit);
        let others = self.units.iter().filter(|other| other.patch_id != unit.patch_id);
        // Code that no unit expected is a code unit's doing, if the plan has one.
        let leaves_code =
            unit.kind > UnitKind::Code && others.clone().any(|other| other.kind <= UnitKind::Code);
        let others: Vec<_> = others.map(FileRule::of).collect();
        let (mut changes, mut by_products) = (Vec::new(), Vec::new());
        for path in self.now.changed_since(self.planned) {
            let is_new = self.planned.get(path).is_none();
            match file_rule.check(path) {
                Err(_) if others.iter().any(|other| other.check(path).is_ok()) => {}
                Err(Refusal::NotAllowed | Refusal::Unplanned) if is_run_output(path) => {}
                Err(Refusal::NotAllowed | Refusal::Unplanned)
                    if is_new && (may_be_output(path) || self.is_saved_run(path)) =>
                {
                    by_products.push(path);
                }
                Err(Refusal::Unplanned)
                    if leaves_code && !(unit.kind == UnitKind::Tests && is_test(path)) => {}
                _ => {
                    changes::check_path(unit, &file_rule, (path, is_new), POINTER, &mut found);
                    changes.push(self.change(path));
                }
            }
        }
        if changes.is_empty() {
            let message = "none of the unit's files has changed since the plan was made; make the \
                change first, or give it as output.edits";
            found.violations.push(Violation::new(POINTER, rule::UNCHANGED, message));
        }
        if !by_products.is_empty() {
            let files = listed(by_products, 5);
            found
                .warnings
                .push(format!("not judged, as they look like the output of tools: {files}"));
        }
        // Units that share a file cannot be told apart in it, so they share their limits.
        let shares =
            |other: &&FileRule| changes.iter().any(|change| other.check(&change.path).is_ok());
        let sharers = 1 + others.iter().filter(shares).count();
        let max_lines_changed = unit.max_lines_changed.map(|limit| limit.saturating_mul(sharers));
        let unit = PatchUnit { max_lines_changed, ..unit.clone() };
        let mut size = changes::check_size(&unit, &changes, POINTER, &mut found);
        (size.digest, size.is_of_working_tree) = (self.digest(&size.changed_files), true);

        let mut merged = Merged::default();
        merged.add(verifier::PATCH_SCOPE, found, true);
        merged.add_patch(size, &changes);
        let result = merged.finish("code_patch", crate::contract::DEFAULT_VERSION);
        Verified { result, output: None, changes }
    }

    /// Sums up some files as they are now, as [`crate::verification::PatchSize::digest`] does.
    pub fn digest(&self, files: &[String]) -> String {
        changes::digest(files.iter().map(|path| Some(self.now.get(path)?.hash)))
    }

    /// Returns when the last of some files changed. Undoing is a change too, and may break what was
    /// tested: so are a file that has its old content again, and one of `once_changed` that was new
    /// and is gone. For a removed file, only its folder can tell the time.
    pub fn last_change(&self, files: &[String], once_changed: &[String]) -> Option<SystemTime> {
        let of_folder = |path: &str| {
            let folders = Path::new(path).ancestors().skip(1);
            let mut times =
                folders.map(|folder| self.root.path().join(folder).metadata()?.modified());
            times.find_map(Result::ok)
        };
        let changed_at =
            |path: &str| self.now.get(path).map(|file| file.changed_at).or_else(|| of_folder(path));
        let is_gone = |path: &&String| {
            self.root.relative(path).is_ok()
                && [self.planned, self.now].iter().all(|files| files.get(path).is_none())
        };
        let restored = self
            .now
            .restored_since(self.planned)
            .filter(|path| is_code(path) || Role::of(path) == Role::Config);
        let named = files.iter().chain(once_changed.iter().filter(is_gone)).map(String::as_str);
        named.chain(restored).filter_map(changed_at).max()
    }

    /// Recognises a saved test run under any name, by what it says.
    #[expect(clippy::disallowed_methods, reason = "`logs::read` redacts it")]
    fn is_saved_run(&self, path: &str) -> bool {
        let text = || self.root.raw(path, MAX_FILE_BYTES).ok().map(|raw| raw.into_exposed());
        matches!(paths::extension(path), "" | "txt" | "xml" | "out" | "err")
            && text().is_some_and(|text| {
                logs::read(&String::from_utf8_lossy(&text)).outcome != Outcome::Unknown
            })
    }

    #[expect(clippy::disallowed_methods, reason = "the text is only compared and parsed")]
    fn change(&self, path: &str) -> Change {
        let text = |text: Option<String>| text.map_or(Content::Unknown, Content::Text);
        let on_disk =
            || String::from_utf8(self.root.raw(path, MAX_FILE_BYTES).ok()?.into_exposed()).ok();
        Change {
            path: path.to_owned(),
            before: self
                .planned
                .get(path)
                .map_or(Content::Absent, |file| text(file.text().map(String::from))),
            after: self.now.get(path).map_or(Content::Absent, |_| text(on_disk())),
            pointer: POINTER.to_owned(),
        }
    }
}

/// Recognises what running the tests leaves behind where nothing ignores it.
fn is_run_output(path: &str) -> bool {
    let folders = ["coverage/", "htmlcov/", ".nyc_output/", ".hypothesis/", ".tap/"];
    matches!(paths::extension(path), "log" | "tap" | "sarif" | "pyc" | "tsbuildinfo")
        || paths::split(path).1 == ".coverage"
        || folders.iter().any(|folder| path.starts_with(folder)) && !is_code(path)
}

/// Reports and lock files are made by test runs too, but a person might have written them.
fn may_be_output(path: &str) -> bool {
    let name = paths::split(path).1;
    let words = ["test", "junit", "report", "result", "out", "output", "log", "coverage", "pytest"];
    let is_report = matches!(paths::extension(path), "txt" | "xml" | "out" | "json")
        && name.split(['.', '-', '_']).any(|part| words.contains(&part.trim_end_matches('s')));
    let is_lock = Origin::of(path, "", 0) == Origin::MachineMade && !is_code(path);
    (is_report || is_lock) && !is_test(path)
}

fn is_code(path: &str) -> bool {
    FileType::of(path) == FileType::Code && !path.contains("lcov-report/")
}
