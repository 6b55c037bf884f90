//! Infers from manifests the commands that run a project's tests. Nothing here runs them.

use repo_files::paths::stem_and_extension;

use super::Repo;
use super::manifests::{MANIFESTS, Runner};
use crate::command;

impl Runner {
    fn suits(self, path: &str) -> bool {
        let extensions: &[&str] = match self {
            Self::Cargo => &["rs"],
            Self::Go => &["go"],
            Self::Pytest => &["py", "pyi"],
            Self::Node(_) => {
                &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte"]
            }
            Self::Maven | Self::Gradle(_) => &["java", "kt", "scala", "groovy"],
            Self::Rspec | Self::Rake => &["rb"],
            Self::Mix => &["ex", "exs"],
            Self::Phpunit => &["php"],
            Self::Swift => &["swift"],
            Self::Dotnet => &["cs", "fs"],
            Self::Meson | Self::Ctest | Self::Make(_) => &[],
        };
        extensions.contains(&stem_and_extension(path).1)
    }

    /// Looks closer at a manifest: it may define no tests, or ask for another program.
    fn refined(self, repo: &Repo, folder: &str, manifest: &str) -> Option<Self> {
        let has = |name: &str| repo.contains(name) || repo.contains(&within(folder, name));
        Some(match self {
            Self::Node(_) => {
                test_script(repo, manifest)?;
                let locks = [("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn")];
                locks
                    .into_iter()
                    .find(|(lock, _)| has(lock))
                    .map_or(self, |(_, manager)| Self::Node(manager))
            }
            Self::Gradle(_) if repo.contains("gradlew") => Self::Gradle("./gradlew"),
            Self::Rake if has(".rspec") || has("spec/spec_helper.rb") => Self::Rspec,
            Self::Make(_) => {
                let text = repo.text(manifest)?;
                let is_target = |name: &&str| {
                    text.lines().any(|line| {
                        line.split_once(':').is_some_and(|(target, _)| target.trim_end() == *name)
                    })
                };
                Self::Make(["test", "check"].into_iter().find(is_target)?)
            }
            _ => self,
        })
    }
}

fn test_script(repo: &Repo, manifest: &str) -> Option<String> {
    let package: serde_json::Value =
        serde_json::from_str(repo.text(manifest)?.trim_start_matches('\u{feff}')).ok()?;
    let script = package["scripts"]["test"].as_str()?;
    (!script.contains("no test specified")).then(|| script.to_owned())
}

/// A package manager appends arguments to the end of a script, as in `lint && mocha && tsc`, so
/// they pick tests only if a test runner stands there.
fn ends_in_runner(script: &str) -> bool {
    const RUNNERS: [&str; 8] =
        ["jest", "vitest", "mocha", "ava", "tap", "tape", "jasmine", "--test"];
    let last = script.rsplit(['&', '|', ';']).next().unwrap_or_default();
    last.split_whitespace().any(|word| RUNNERS.contains(&word))
}

fn within(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

/// The tests of one package. Its commands run from the repository's root.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Suite {
    runner: Runner,
    folder: String,
    /// Its command can be pointed at single files.
    takes_files: bool,
}

impl Suite {
    fn all_in(repo: &Repo, folder: &str) -> Vec<Self> {
        let mut suites: Vec<Self> = Vec::new();
        for (name, runner) in MANIFESTS {
            let manifest = within(folder, name);
            if repo.contains(&manifest)
                && (!runner.is_general() || suites.is_empty() && folder.is_empty())
            {
                let takes_files = !matches!(runner, Runner::Node(_))
                    || test_script(repo, &manifest).is_some_and(|script| ends_in_runner(&script));
                let suite = |runner| Self { runner, folder: folder.to_owned(), takes_files };
                suites.extend(runner.refined(repo, folder, &manifest).map(suite));
            }
        }
        suites.dedup();
        suites
    }

    /// Returns the suites at the root and, if none of them covers it, the one for a file.
    pub fn of_project(repo: &Repo, file: Option<&str>) -> Vec<Self> {
        let mut suites = Self::all_in(repo, "");
        let uncovered = file.filter(|file| !suites.iter().any(|suite| suite.suits(file)));
        suites.extend(uncovered.and_then(|file| Self::of_file(repo, file)));
        suites
    }

    /// Returns the suite of the nearest package above a file that is in the file's language.
    pub fn of_file(repo: &Repo, path: &str) -> Option<Self> {
        let folders = path.rmatch_indices('/').map(|(at, _)| &path[..at]).chain([""]);
        folders.flat_map(|folder| Self::all_in(repo, folder)).find(|suite| suite.suits(path))
    }

    /// Recognises a command that [`Self::command`] gives for a package at the root.
    pub fn from_command(command: &[String]) -> Option<Self> {
        let variants = [
            Runner::Node("pnpm"),
            Runner::Node("yarn"),
            Runner::Gradle("./gradlew"),
            Runner::Rspec,
        ];
        let runners = MANIFESTS.into_iter().map(|(_, runner)| runner).chain(variants);
        runners
            .map(|runner| Self { runner, folder: String::new(), takes_files: true })
            .find(|suite| suite.command() == command)
    }

    pub fn suits(&self, path: &str) -> bool {
        self.runner.suits(path)
    }

    /// Tells whether another suite has the same runner, in this folder or below it.
    pub fn contains(&self, other: &Self) -> bool {
        self.runner == other.runner
            && within(&other.folder, "").starts_with(&within(&self.folder, ""))
    }

    /// Returns the command that runs all of the suite.
    pub fn command(&self) -> Vec<String> {
        self.command_for(&[])
    }

    /// Returns the narrowest command that runs the tests in some files, or with none all tests. In
    /// Go any file of a package serves.
    pub fn command_for(&self, test_files: &[&str]) -> Vec<String> {
        // A leading `./` keeps a name that starts with a dash from being read as an option.
        let operand =
            |path: &str| if path.starts_with('-') { format!("./{path}") } else { path.to_owned() };
        let (folder, prefix) = (operand(&self.folder), within(&self.folder, ""));
        let files = test_files.iter().filter(|_| self.takes_files);
        let files: Vec<_> =
            files.map(|path| operand(path.strip_prefix(&prefix).unwrap_or(path))).collect();
        let stems = files.iter().map(|path| stem_and_extension(path).0);
        let words = |text: &str| text.split(' ').map(String::from).collect::<Vec<_>>();
        let option = |name: &str, value: &str| vec![name.to_owned(), value.to_owned()];
        let to_folder =
            |name: &str| if folder.is_empty() { Vec::new() } else { option(name, &folder) };
        // These programs find their settings and the package's code only from its own folder.
        let from_folder = |argv: Vec<String>| {
            if folder.is_empty() { argv } else { command::in_folder(&folder, &argv) }
        };
        match self.runner {
            Runner::Cargo => {
                let manifest = option("--manifest-path", &within(&folder, "Cargo.toml"));
                let target = |path: &String| {
                    let name =
                        path.strip_prefix("tests/")?.strip_suffix(".rs")?.trim_end_matches("/main");
                    (!name.contains('/')).then(|| option("--test", name))
                };
                let targets: Option<Vec<_>> = files.iter().map(target).collect();
                let manifest = if folder.is_empty() { Vec::new() } else { manifest };
                [words("cargo test"), manifest, targets.unwrap_or_default().concat()].concat()
            }
            Runner::Go => {
                let packages = files.iter().map(|path| format!("./{}", repo_files::split(path).0));
                let packages = Vec::from_iter(std::collections::BTreeSet::from_iter(packages));
                let packages = if packages.is_empty() { words("./...") } else { packages };
                [words("go"), to_folder("-C"), words("test"), packages].concat()
            }
            Runner::Node(manager) => {
                let to_folder = to_folder(if manager == "yarn" { "--cwd" } else { "-C" });
                let test = if manager == "npm" && !files.is_empty() { "test --" } else { "test" };
                [words(manager), to_folder, words(test), files].concat()
            }
            Runner::Maven => {
                let tests = (!files.is_empty())
                    .then(|| format!("-Dtest={}", Vec::from_iter(stems).join(",")));
                [words("mvn test"), to_folder("-f"), Vec::from_iter(tests)].concat()
            }
            Runner::Gradle(program) => {
                let tests = stems.flat_map(|stem| option("--tests", stem)).collect();
                [words(program), words("test"), to_folder("-p"), tests].concat()
            }
            Runner::Pytest => from_folder([words("python -m pytest"), files].concat()),
            Runner::Rspec => from_folder([words("bundle exec rspec"), files].concat()),
            Runner::Mix => from_folder([words("mix test"), files].concat()),
            Runner::Phpunit => from_folder([words("vendor/bin/phpunit"), files].concat()),
            Runner::Rake => from_folder(words("bundle exec rake test")),
            Runner::Dotnet => from_folder(words("dotnet test")),
            Runner::Swift => [words("swift test"), to_folder("--package-path")].concat(),
            Runner::Meson => words("meson test -C build"),
            Runner::Ctest => words("ctest --test-dir build"),
            Runner::Make(target) => option("make", target),
        }
    }
}
