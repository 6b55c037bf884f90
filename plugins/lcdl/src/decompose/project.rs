//! What is known of the project: its repository, a context pack, both or neither.

use std::cell::OnceCell;

use repo_files::paths;
use repo_files::roles::{Role, names_file};
use rustc_hash::FxHashSet;
use serde::Deserialize;

use super::clauses::Word;
use super::step::Step;
use crate::context::{Imports, Query, Repo, TestFiles, is_runnable_test, mentions, subject};

/// A ranked file under this share of the best one's score is not worth allowing.
const MIN_SCORE: f32 = 0.7;

/// The parts of a context pack that planning uses. Any of them may be missing.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct PackSummary {
    pub repo_path: Option<String>,
    included_files: Vec<String>,
    ranked_files: Vec<PackedFile>,
    project: PackedProject,
}

#[derive(Debug, Deserialize)]
struct PackedFile {
    path: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct PackedProject {
    test_commands: Vec<Vec<String>>,
}

pub struct Project<'a> {
    pub repo: Option<&'a Repo>,
    task: &'a str,
    /// The pack's files, the included ones first.
    packed: Vec<String>,
    pub tests: TestFiles<'a>,
    folders: OnceCell<FxHashSet<String>>,
}

impl<'a> Project<'a> {
    pub fn new(repo: Option<&'a Repo>, pack: &'a PackSummary, task: &'a str) -> Self {
        let others = pack.ranked_files.iter().map(|file| &file.path);
        let listed = pack.included_files.iter().chain(others).map(|path| paths::tidy(path));
        let mut seen = FxHashSet::default();
        let packed: Vec<_> = listed.filter(|path| seen.insert(path.clone())).collect();
        let tests = TestFiles::new(repo, &packed, &pack.project.test_commands);
        Self { repo, task, packed, tests, folders: OnceCell::new() }
    }

    pub fn paths(&self) -> Box<dyn Iterator<Item = &str> + '_> {
        match self.repo {
            Some(repo) => Box::new(repo.paths_under("")),
            None => Box::new(self.packed.iter().map(String::as_str)),
        }
    }

    /// Makes a path in the repository relative to it, and leaves any other as it is.
    pub fn relative(&self, written: &str) -> String {
        let inside =
            self.repo.filter(|repo| std::path::Path::new(written).starts_with(repo.root()));
        inside.map_or_else(|| written.to_owned(), |repo| repo.relative(written))
    }

    /// Returns the file or folder that a path names: in full, or as the end of only one path.
    pub fn find(&self, written: &str) -> Option<String> {
        let path = paths::tidy(&self.relative(written));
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

    /// Returns the path, glob or folder's name that a word is, if it is nothing else.
    pub fn path_in(&self, word: &Word) -> Option<String> {
        let text =
            word.0.trim_end_matches(['.', ',', ';', ':', '!']).trim_matches(['`', '"', '\'']);
        if let [only] = &mentions(text)[..] {
            let is_path = names_file(text) || text.ends_with('/') || text.contains('*');
            let is_whole = only.path == text.replace('\\', "/").trim_start_matches("./");
            return self.find(text).or(is_path.then(|| only.path.clone())).filter(|_| is_whole);
        }
        let folders = self.folders.get_or_init(|| {
            self.paths().flat_map(|path| path.rsplit('/').skip(1)).map(String::from).collect()
        });
        folders.get(text).cloned()
    }

    /// Returns the files that suit a step, the best first. `hint` is a further word to go by.
    pub fn candidates(
        &self,
        step: &Step,
        role: Role,
        hint: &str,
        is_permitted: &dyn Fn(&str) -> bool,
    ) -> Vec<String> {
        let ranked = |roles| {
            let query = Query::new(&format!("{} {hint}\n{}\n{}", step.order, step.goal, self.task));
            let mut files =
                self.repo.map(|repo| repo.best_files(&query, roles)).unwrap_or_default();
            files.retain(|(path, _)| is_permitted(path));
            let least = files.first().map_or(0.0, |(_, best)| MIN_SCORE * best);
            files.into_iter().filter(move |(_, score)| *score >= least).map(|(path, _)| path)
        };
        let mut files: Vec<_> = match role {
            Role::Test => ranked(&[Role::Test]).collect(),
            Role::Docs => ranked(&[Role::Docs]).collect(),
            _ => ranked(&[Role::Source]).collect(),
        };
        if files.is_empty() && role == Role::Source {
            files.extend(ranked(&[Role::Config]));
        }
        if files.is_empty() {
            files.extend(self.packed.iter().filter(|path| Role::of(path) == role).cloned());
        }
        files
    }

    /// Returns the tests that are named after some source files, and the one that suits the step
    /// best if the likeliest file has none.
    pub fn nearest_tests(&self, files: &[String], step: &Step) -> Vec<String> {
        let mut tests: Vec<_> = files
            .iter()
            .filter_map(|path| self.tests.named_after(path))
            .map(String::from)
            .collect();
        let untested = files.first().filter(|path| self.tests.named_after(path).is_none());
        if let Some(path) =
            untested.filter(|path| Role::of(path) == Role::Source && self.repo.is_some())
        {
            let fits = |test: &str| is_runnable_test(test) && self.tests.share_runner(path, test);
            tests.splice(
                ..0,
                self.candidates(step, Role::Test, &subject(path), &fits)
                    .into_iter()
                    .filter(|test| fits(test))
                    .take(1),
            );
        }
        tests
    }

    pub fn imports(&self, path: &str) -> Imports {
        Imports::of(path, &self.repo.and_then(|repo| repo.text(path)).unwrap_or_default())
    }
}
