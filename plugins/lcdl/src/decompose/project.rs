//! What is known of the project: its repository, a context pack, both or neither.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use super::steps::Step;
use crate::context::{Imports, Query, Repo, Role, Suite, subject};
use crate::unit::{UnitKind, normalize};

/// A ranked file under this share of the best one's score is not worth allowing.
const MIN_SCORE: f32 = 0.7;
/// What it adds to a file's score that the caller has already seen it in the pack.
const PACKED: f32 = 0.2;

/// The parts of a context pack that planning uses. Any of them may be missing.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct PackSummary {
    pub task: String,
    pub repo_path: Option<String>,
    included_files: Vec<String>,
    ranked_files: Vec<PackedFile>,
    items: Vec<PackedFile>,
    project: PackedProject,
}

#[derive(Debug, Deserialize)]
struct PackedFile {
    path: String,
    #[serde(default)]
    content: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct PackedProject {
    test_commands: Vec<Vec<String>>,
}

pub struct Project<'a> {
    pub repo: Option<&'a Repo>,
    pack: &'a PackSummary,
    /// The pack's files, the included ones first.
    packed: Vec<String>,
    /// The test files by their subject.
    tests: OnceCell<FxHashMap<String, Vec<String>>>,
}

impl<'a> Project<'a> {
    pub fn new(repo: Option<&'a Repo>, pack: &'a PackSummary) -> Self {
        let listed = pack
            .included_files
            .iter()
            .chain(pack.items.iter().chain(&pack.ranked_files).map(|file| &file.path));
        let mut seen = FxHashSet::default();
        let packed =
            listed.map(|path| normalize(path)).filter(|path| seen.insert(path.clone())).collect();
        Self { repo, pack, packed, tests: OnceCell::new() }
    }

    pub fn paths(&self) -> Box<dyn Iterator<Item = &str> + '_> {
        match self.repo {
            Some(repo) => Box::new(repo.paths_under("")),
            None => Box::new(self.packed.iter().map(String::as_str)),
        }
    }

    /// Returns the file or folder that a path names: in full, or as the end of only one path.
    pub fn find(&self, written: &str) -> Option<String> {
        let path = self.repo.map_or_else(|| normalize(written), |repo| repo.relative(written));
        let is_known = match self.repo {
            Some(repo) => repo.paths_under(&path).next().is_some(),
            None => self.packed.contains(&path),
        };
        if is_known {
            return Some(path).filter(|path| !path.is_empty());
        }
        let ends_with =
            |other: &&str| other.strip_suffix(&path).is_some_and(|start| start.ends_with('/'));
        let mut fits = self.paths().filter(ends_with);
        fits.next().filter(|_| fits.next().is_none()).map(String::from)
    }

    /// Returns the files that suit a step, the best first. `hints` are further words to go by.
    pub fn candidates(
        &self,
        step: &Step,
        hints: &str,
        task: &str,
        is_permitted: &dyn Fn(&str) -> bool,
    ) -> Vec<String> {
        let roles: &[Role] = match step.kind {
            UnitKind::Tests => &[Role::Test],
            UnitKind::Docs => &[Role::Docs],
            UnitKind::Code | UnitKind::Contract => &[Role::Source, Role::Config],
        };
        let packed = self.packed.iter().filter(|path| roles.contains(&Role::of(path)));
        if let Some(repo) = self.repo {
            let query = Query::new(&format!(
                "{} {hints}\n{}\n{}\n{task}",
                step.order, step.goal, self.pack.task
            ));
            let mut files = repo.best_files(&query, roles);
            files.retain(|(path, _)| is_permitted(path));
            for (path, score) in &mut files {
                *score += if self.pack.included_files.contains(path) { PACKED } else { 0.0 };
            }
            files.sort_by(|a, b| b.1.total_cmp(&a.1));
            if let Some(&(_, best)) = files.first() {
                return files
                    .into_iter()
                    .filter(|(_, score)| *score >= MIN_SCORE * best)
                    .map(|(path, _)| path)
                    .collect();
            }
        }
        // With only a pack to go by, a file that the step names by its subject beats the pack's order.
        let words: Vec<String> = text_rank::identifiers(&step.order)
            .chain(text_rank::identifiers(hints))
            .map(text_rank::fold)
            .collect();
        let (named, others): (Vec<_>, Vec<_>) =
            packed.cloned().partition(|path| words.contains(&subject(path)));
        if named.is_empty() { others } else { named }
    }

    /// Returns the files that import a module, out of those that rank best for its name.
    pub fn importers(&self, module: &str) -> Vec<String> {
        let query = Query::new(repo_files::split(module).1);
        let ranked = self.repo.map(|repo| repo.best_files(&query, &[Role::Source, Role::Test]));
        let paths = ranked.into_iter().flatten().map(|(path, _)| path);
        paths.filter(|path| self.imports(path).names(module)).collect()
    }

    pub fn imports(&self, path: &str) -> Imports {
        let packed = || {
            self.pack.items.iter().find(|item| item.path == path).map(|item| item.content.clone())
        };
        Imports::of(
            path,
            &self
                .repo
                .and_then(|repo| repo.text(path))
                .map(repo_files::Redacted::into_string)
                .or_else(packed)
                .unwrap_or_default(),
        )
    }

    /// Returns the test file that is named after a source file, the nearest if there are several.
    pub fn test_for(&self, path: &str) -> Option<&str> {
        let tests = self.tests.get_or_init(|| {
            let mut tests = FxHashMap::<String, Vec<String>>::default();
            for test in self.paths().filter(|path| is_runnable_test(path)) {
                tests.entry(subject(test)).or_default().push(test.to_owned());
            }
            tests
        });
        let extension = path.rsplit('.').next()?;
        let namesakes = tests.get(&subject(path))?.iter().filter(|test| test.ends_with(extension));
        let shared = |test: &str| {
            test.split('/').filter(|part| path.split('/').any(|own| own == *part)).count()
        };
        namesakes.min_by_key(|test| (usize::MAX - shared(test), test.len())).map(String::as_str)
    }

    /// Returns the narrowest known commands that test some files.
    pub fn test_commands(&self, files: &[String]) -> Vec<Vec<String>> {
        let given = &self.pack.project.test_commands;
        let narrowed = |path: &String| {
            let from_pack = || {
                given
                    .iter()
                    .filter_map(|command| Suite::from_command(command))
                    .find(|suite| suite.suits(path))
            };
            let suite = self.repo.and_then(|repo| Suite::of_file(repo, path)).or_else(from_pack)?;
            let own = (is_runnable_test(path) || path.ends_with(".go")).then_some(path.as_str());
            Some((suite.command_for(own.or_else(|| self.test_for(path))), suite.command()))
        };
        let found: Vec<_> = files.iter().filter_map(narrowed).collect();
        let mut commands = Vec::new();
        for (command, whole) in &found {
            // Where one file needs the whole suite, the narrower runs add nothing.
            let command =
                if found.iter().any(|(other, _)| other == whole) { whole } else { command };
            commands.extend((!commands.contains(command)).then(|| command.clone()));
        }
        if commands.is_empty() {
            let inferred = self
                .repo
                .and_then(|repo| Suite::of_project(repo, None).first().map(Suite::command));
            commands.extend(given.first().cloned().or(inferred));
        }
        commands
    }
}

/// Tells tests from their helpers, which a runner cannot be pointed at.
fn is_runnable_test(path: &str) -> bool {
    const HELPERS: [&str; 9] =
        ["conftest", "__init__", "mod", "common", "support", "helper", "helpers", "util", "utils"];
    let stem = repo_files::split(path).1.split('.').next().unwrap_or_default();
    let is_data = path.contains("fixtures/") || path.contains("testdata/");
    Role::of(path) == Role::Test && !HELPERS.contains(&stem) && !is_data
}
