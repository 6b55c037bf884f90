//! Infers from manifests the commands that run a project's tests. Nothing here runs them.

use repo_files::paths::stem_and_extension;

use super::Repo;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Runner {
    Cargo,
    Go,
    Pytest,
    /// With the package manager's name.
    Node(&'static str),
    Maven,
    /// With the program's name.
    Gradle(&'static str),
    Rspec,
    Rake,
    Mix,
    Phpunit,
    Swift,
    Dotnet,
    Meson,
    Ctest,
    /// With the target's name.
    Make(&'static str),
}

/// The general build tools come last, as they only serve where there is nothing better.
const MANIFESTS: [(&str, Runner); 20] = [
    ("Cargo.toml", Runner::Cargo),
    ("go.mod", Runner::Go),
    ("pyproject.toml", Runner::Pytest),
    ("setup.py", Runner::Pytest),
    ("setup.cfg", Runner::Pytest),
    ("pytest.ini", Runner::Pytest),
    ("tox.ini", Runner::Pytest),
    ("package.json", Runner::Node("npm")),
    ("pom.xml", Runner::Maven),
    ("build.gradle", Runner::Gradle("gradle")),
    ("build.gradle.kts", Runner::Gradle("gradle")),
    ("Gemfile", Runner::Rake),
    ("mix.exs", Runner::Mix),
    ("composer.json", Runner::Phpunit),
    ("Package.swift", Runner::Swift),
    ("global.json", Runner::Dotnet),
    ("Directory.Build.props", Runner::Dotnet),
    ("Makefile", Runner::Make("test")),
    ("meson.build", Runner::Meson),
    ("CMakeLists.txt", Runner::Ctest),
];

/// Says whether a file of this name marks the top of a package. Build scripts do not, as every
/// folder of a C project has one.
pub fn is_manifest(name: &str) -> bool {
    MANIFESTS.iter().any(|(manifest, runner)| *manifest == name && !runner.is_general())
}

impl Runner {
    fn is_general(self) -> bool {
        matches!(self, Self::Make(_) | Self::Meson | Self::Ctest)
    }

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
                let package: serde_json::Value =
                    serde_json::from_str(repo.text(manifest)?.trim_start_matches('\u{feff}'))
                        .ok()?;
                package["scripts"]["test"]
                    .as_str()
                    .filter(|script| !script.contains("no test specified"))?;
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

fn within(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

/// The tests of one package. Its commands run from the repository's root.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Suite {
    runner: Runner,
    folder: String,
}

impl Suite {
    fn all_in(repo: &Repo, folder: &str) -> Vec<Self> {
        let mut suites: Vec<Self> = Vec::new();
        for (name, runner) in MANIFESTS {
            let manifest = within(folder, name);
            if repo.contains(&manifest)
                && (!runner.is_general() || suites.is_empty() && folder.is_empty())
            {
                suites.extend(
                    runner
                        .refined(repo, folder, &manifest)
                        .map(|runner| Self { runner, folder: folder.to_owned() }),
                );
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
            .map(|runner| Self { runner, folder: String::new() })
            .find(|suite| suite.command() == command)
    }

    pub fn suits(&self, path: &str) -> bool {
        self.runner.suits(path)
    }

    /// Returns the command that runs all of the suite.
    pub fn command(&self) -> Vec<String> {
        self.command_for(None)
    }

    /// Returns the narrowest command that runs the tests in a file. In Go any file of the package serves.
    pub fn command_for(&self, test_file: Option<&str>) -> Vec<String> {
        let is_nested = !self.folder.is_empty();
        // A leading `./` keeps a name that starts with a dash from being read as an option.
        let operand =
            |path: &str| if path.starts_with('-') { format!("./{path}") } else { path.to_owned() };
        let folder = operand(&self.folder);
        let local =
            test_file.map(|path| path.strip_prefix(&within(&self.folder, "")).unwrap_or(path));
        let stem = test_file.map(|path| stem_and_extension(path).0);
        let mut argv: Vec<String> = Vec::new();
        let mut add = |condition: bool, words: &[&str]| {
            argv.extend(words.iter().filter(|_| condition).map(|word| word.to_string()))
        };
        let file = operand(test_file.unwrap_or_default());
        match self.runner {
            Runner::Cargo => {
                add(true, &["cargo", "test"]);
                add(is_nested, &["--manifest-path", &within(&folder, "Cargo.toml")]);
                let target =
                    local.and_then(|path| path.strip_prefix("tests/")?.strip_suffix(".rs"));
                let target = target
                    .map(|name| name.trim_end_matches("/main"))
                    .filter(|name| !name.contains('/'));
                add(target.is_some(), &["--test", target.unwrap_or_default()]);
            }
            Runner::Go => {
                add(true, &["go"]);
                add(is_nested, &["-C", &folder]);
                add(
                    true,
                    &[
                        "test",
                        &format!("./{}", local.map_or("...", |path| repo_files::split(path).0)),
                    ],
                );
            }
            Runner::Pytest => {
                add(true, &["python", "-m", "pytest"]);
                add(
                    test_file.is_some() || is_nested,
                    &[if test_file.is_some() { &file } else { &folder }],
                );
            }
            Runner::Node(manager) => {
                add(true, &[manager]);
                add(is_nested, &[if manager == "yarn" { "--cwd" } else { "-C" }, &folder]);
                add(true, &["test"]);
                add(local.is_some() && manager == "npm", &["--"]);
                add(local.is_some(), &[&operand(local.unwrap_or_default())]);
            }
            Runner::Maven => {
                add(true, &["mvn", "test"]);
                add(is_nested, &["-f", &folder]);
                add(stem.is_some(), &[&format!("-Dtest={}", stem.unwrap_or_default())]);
            }
            Runner::Gradle(program) => {
                add(true, &[program, "test"]);
                add(is_nested, &["-p", &folder]);
                add(stem.is_some(), &["--tests", stem.unwrap_or_default()]);
            }
            Runner::Rspec | Runner::Mix | Runner::Phpunit => {
                add(self.runner == Runner::Rspec, &["bundle", "exec", "rspec"]);
                add(self.runner == Runner::Mix, &["mix", "test"]);
                add(self.runner == Runner::Phpunit, &["vendor/bin/phpunit"]);
                add(test_file.is_some(), &[&file]);
            }
            Runner::Rake => add(true, &["bundle", "exec", "rake", "test"]),
            Runner::Swift => {
                add(true, &["swift", "test"]);
                add(is_nested, &["--package-path", &folder]);
            }
            Runner::Dotnet => {
                add(true, &["dotnet", "test"]);
                add(is_nested, &[&folder]);
            }
            Runner::Meson => add(true, &["meson", "test", "-C", "build"]),
            Runner::Ctest => add(true, &["ctest", "--test-dir", "build"]),
            Runner::Make(target) => add(true, &["make", target]),
        }
        argv
    }
}
