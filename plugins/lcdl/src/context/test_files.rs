//! Finds the tests of a source file, and the commands that run them.

use std::cell::OnceCell;

use repo_files::paths;
use repo_files::roles::Role;
use rustc_hash::FxHashMap;

use super::runners::Suite;
use super::{Repo, subject};
use crate::command::{Run, line};

/// A repository's tests or, without one, those among the files of a context pack.
pub struct TestFiles<'a> {
    repo: Option<&'a Repo>,
    packed: Vec<String>,
    /// The commands that the pack gave.
    given: &'a [Vec<String>],
    by_subject: OnceCell<FxHashMap<String, Vec<String>>>,
}

impl<'a> TestFiles<'a> {
    pub fn new(repo: Option<&'a Repo>, packed: &[String], given: &'a [Vec<String>]) -> Self {
        Self { repo, packed: packed.to_vec(), given, by_subject: OnceCell::new() }
    }

    /// Returns the test file that is named after a source file, the nearest if there are several.
    pub fn named_after(&self, path: &str) -> Option<&str> {
        let by_subject = self.by_subject.get_or_init(|| {
            let in_repo = self.repo.into_iter().flat_map(|repo| repo.paths_under(""));
            let packed = self.packed.iter().map(String::as_str).filter(|_| self.repo.is_none());
            let mut tests = FxHashMap::<String, Vec<String>>::default();
            for test in in_repo.chain(packed).filter(|path| is_runnable_test(path)) {
                tests.entry(subject(test)).or_default().push(test.to_owned());
            }
            tests
        });
        let shared = |test: &str| {
            test.split('/').filter(|part| path.split('/').any(|own| own == *part)).count()
        };
        let namesakes = by_subject.get(&subject(path))?.iter();
        (namesakes.filter(|test| self.share_runner(path, test)))
            .min_by_key(|test| (usize::MAX - shared(test), test.len()))
            .map(String::as_str)
    }

    /// Tells whether two files are in one language and one package.
    pub fn share_runner(&self, source: &str, test: &str) -> bool {
        match (self.suite(source), self.suite(test)) {
            (Some(own), Some(other)) => own.contains(&other) || other.contains(&own),
            _ => paths::extension(source) == paths::extension(test),
        }
    }

    fn suite(&self, path: &str) -> Option<Suite> {
        let mut given = self.given.iter().filter_map(|command| Suite::from_command(command));
        (self.repo.and_then(|repo| Suite::of_file(repo, path)))
            .or_else(|| given.find(|suite| suite.suits(path)))
    }

    /// Only the whole crate's run reaches the tests that Rust keeps beside the code.
    fn has_inline_tests(&self, path: &str) -> bool {
        let has_tests = |text: &str| text.contains("#[test]") || text.contains("cfg(test)");
        path.ends_with(".rs")
            && !is_runnable_test(path)
            && self.repo.and_then(|repo| repo.text(path)).is_some_and(|text| has_tests(&text))
    }

    /// Returns the commands that run some tests: one for each package.
    fn commands_for(&self, tests: &[&str]) -> Vec<Vec<String>> {
        let mut suites: Vec<(Suite, Vec<&str>)> = Vec::new();
        for (suite, test) in tests.iter().filter_map(|test| Some((self.suite(test)?, *test))) {
            match suites.iter_mut().find(|(known, _)| *known == suite) {
                Some((_, tests)) if tests.contains(&test) => {}
                Some((_, tests)) => tests.push(test),
                None => suites.push((suite, vec![test])),
            }
        }
        suites.iter().map(|(suite, tests)| suite.command_for(tests)).collect()
    }

    /// Adds to some commands those that changed files call for: a test itself, the tests named
    /// after a source file, and for a test's helper, which any test may use, the whole suite.
    pub fn widened(&self, mut commands: Vec<Vec<String>>, changed: &[&str]) -> Vec<Vec<String>> {
        let covers = |wide: &[String], narrow: &[String]| {
            Run::parse(&line(wide)).covers(&Run::parse(&line(narrow)))
        };
        let is_covered = |commands: &[Vec<String>], new: &Vec<String>| {
            commands.iter().any(|own| covers(own, new))
        };
        let helpers = changed.iter().filter(|path| {
            Role::of(path) == Role::Test && !is_runnable_test(path) || self.has_inline_tests(path)
        });
        for whole in helpers.filter_map(|path| self.suite(path)).map(|suite| suite.command()) {
            if !is_covered(&commands, &whole) {
                commands.retain(|own| !covers(&whole, own));
                commands.push(whole);
            }
        }
        let tests = changed.iter().filter_map(|path| match Role::of(path) {
            Role::Source => self.named_after(path),
            _ => is_runnable_test(path).then_some(*path),
        });
        let is_run =
            |test: &&str| self.commands_for(&[test]).iter().all(|new| is_covered(&commands, new));
        let further = self.commands_for(&Vec::from_iter(tests.filter(|test| !is_run(test))));
        [commands, further].concat()
    }

    /// Returns the narrowest known commands for a change to `files`, whose nearest tests are `tests`.
    pub fn commands(&self, files: &[String], tests: &[String]) -> Vec<Vec<String>> {
        // Go's tests are run by package, for which any of its files can stand.
        let own = files.iter().filter(|path| is_runnable_test(path) || path.ends_with(".go"));
        let mut tests: Vec<_> = own.chain(tests).map(String::as_str).collect();
        let mut whole: Vec<Suite> = Vec::new();
        for (path, suite) in files.iter().filter_map(|path| Some((path, self.suite(path)?))) {
            let is_tested = tests.iter().any(|test| self.share_runner(path, test));
            if (self.has_inline_tests(path) || !is_tested) && !whole.contains(&suite) {
                whole.push(suite);
            }
        }
        tests.retain(|test| self.suite(test).is_none_or(|suite| !whole.contains(&suite)));
        let mut commands: Vec<_> = whole.iter().map(Suite::command).collect();
        commands.extend(self.commands_for(&tests));
        if commands.is_empty() {
            let inferred = self
                .repo
                .and_then(|repo| Suite::of_project(repo, None).first().map(Suite::command));
            commands.extend(self.given.first().cloned().or(inferred));
        }
        commands
    }
}

/// Tells tests from their helpers and data, which a runner cannot be pointed at.
pub fn is_runnable_test(path: &str) -> bool {
    const HELPERS: [&str; 9] =
        ["conftest", "__init__", "mod", "common", "support", "helper", "helpers", "util", "utils"];
    let name = paths::split(path).1;
    let stem = name.split('.').next().unwrap_or_default();
    let is_marked = name.contains(".test.") || name.contains(".spec.");
    let is_data = ["fixtures/", "fixture/", "testdata/", "__snapshots__/", "helpers/"]
        .iter()
        .any(|folder| path.contains(folder));
    // pytest collects only these, and fails when it finds nothing.
    let is_collected = !name.ends_with(".py") || name.contains("test");
    Role::of(path) == Role::Test
        && (is_marked || !HELPERS.contains(&stem))
        && !is_data
        && is_collected
        && !name.ends_with("d.ts")
}
