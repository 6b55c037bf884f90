//! Writes a test command for a shell, and tells whether one that was run covers one that was planned.

use crate::pattern::pattern;

/// Words before the real program, which only choose its environment.
const LAUNCHERS: [&str; 14] = [
    "env", "time", "timeout", "nice", "uv", "poetry", "pdm", "hatch", "pipenv", "run", "npx",
    "bundle", "exec", "python",
];

/// Options that change how a run looks, or widen it. Any other might leave tests out, as `-k` does.
#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    "-B", "--quiet", "--verbose", "--silent", "--exitfirst", "--showlocals", "--bail", "--show-output",
    "--no-header", "--no-color", "--disable-warnings", "--cov", "--coverage", "--offline", "--locked",
    "--frozen", "--release", "--workspace", "--all", "--all-features", "--no-fail-fast", "--nocapture",
    "--ci", "--runInBand", "--run", "-race", "-cover", "--batch-mode", "--",
];

/// The same, for options with a value.
#[rustfmt::skip]
const HARMLESS_WITH_VALUE: &[&str] = &[
    "--tb", "--color", "--junitxml", "--junit-xml", "--maxfail", "--timeout", "--durations", "-j",
    "--jobs", "--reporter", "--test-reporter", "--test-threads", "--cov", "--cov-report", "--target-dir",
    "-count", "-W",
];

/// Options whose value picks some of the tests by name.
const FILTERS: [&str; 6] =
    ["-k", "-t", "-run", "--grep", "--testNamePattern", "--test-name-pattern"];

/// Options whose value is the folder to run in.
const FOLDER_OPTIONS: [&str; 6] =
    ["-C", "--cwd", "--prefix", "--dir", "--package-path", "--manifest-path"];

/// Writes an argument list as a line to type.
pub fn line(argv: &[String]) -> String {
    match argv {
        [shell, option, script] if is_shell(shell, option) => script.clone(),
        _ => Vec::from_iter(argv.iter().map(|word| quoted(word))).join(" "),
    }
}

fn quoted(word: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-_./:=,@+".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_owned();
    }
    shlex::try_quote(word).map_or_else(|_| "''".to_owned(), Into::into)
}

/// Wraps a command so that it runs in a folder, for programs that have no option for that.
pub fn in_folder(folder: &str, argv: &[String]) -> Vec<String> {
    vec!["sh".to_owned(), "-c".to_owned(), format!("cd {} && {}", quoted(folder), line(argv))]
}

fn is_shell(program: &str, option: &str) -> bool {
    matches!((program, option), ("sh" | "bash" | "zsh", "-c" | "-lc"))
}

/// What a command line runs, without what makes no difference to that.
#[derive(Debug, Default, PartialEq)]
pub struct Run {
    /// The program with its subcommand and other options.
    program: Vec<String>,
    folder: String,
    /// The tests that it is narrowed to. None means all.
    targets: Vec<String>,
    /// The names that narrow it further.
    filters: Vec<String>,
    /// A pipe or `||` follows, so the exit code is another program's.
    pub hides_exit_code: bool,
}

impl Run {
    pub fn parse(line: &str) -> Self {
        let words = shlex::split(&line.replace('\\', "/")).unwrap_or_default();
        let words = match &words[..] {
            [shell, option, script @ ..] if is_shell(shell, option) => {
                shlex::split(&script.join(" ")).unwrap_or_default()
            }
            _ => words,
        };
        let (mut run, mut words) = (Self::default(), &words[..]);
        // A shell may be made ready first, as in `cd api && . .venv/bin/activate && pytest`.
        while let [first, argument, ..] = words
            && matches!(first.as_str(), "cd" | "source" | "." | "export")
            && let Some(end) = words.iter().position(|word| word == "&&")
        {
            if first == "cd" {
                run.folder.clone_from(argument);
            }
            words = &words[end + 1..];
        }
        run.hides_exit_code = words.iter().any(|word| word.starts_with('|'));
        let is_redirection =
            |word: &str| word.trim_start_matches(['1', '2', '&']).starts_with(['>', '|']);
        let mut words = words.iter().map(String::as_str).take_while(|word| !is_redirection(word));
        let is_of_looks = |word| pattern!(r"^-(?:[qvxs]+|r[aAfEsxXpPN]+)$").is_match(word);
        while let Some(word) = words.next() {
            let (option, value) = word.split_once('=').map_or((word, None), |(a, b)| (a, Some(b)));
            let mut value = || value.or_else(|| words.next()).unwrap_or_default().to_owned();
            match option {
                _ if run.program.is_empty() => run.start(word),
                _ if HARMLESS.contains(&word) || is_of_looks(word) => {}
                _ if HARMLESS_WITH_VALUE.contains(&option) => drop(value()),
                _ if FOLDER_OPTIONS.contains(&option) => run.folder = value(),
                _ if FILTERS.contains(&option) => run.filters.push(value()),
                // For make and go, `-n` is a dry run.
                "-p" | "-n" if run.program == ["pytest"] => drop(value()),
                "--test" | "--tests" | "-Dtest" => {
                    run.targets.extend(value().split(',').map(String::from))
                }
                // `npm run test` is `npm test`, and nextest runs what `cargo test` does.
                "run" => {}
                "nextest" => run.program.push("test".to_owned()),
                _ if run.program == ["cargo", "test"] && !word.starts_with('-') => {
                    run.filters.push(word.to_owned())
                }
                _ if word.starts_with('-') || !run.takes(word) => run.program.push(word.to_owned()),
                _ => run.targets.push(word.to_owned()),
            }
        }
        run.folder = repo_files::paths::tidy(run.folder.trim_end_matches("Cargo.toml"));
        // pytest finds a package's settings from its paths, so where it starts makes no difference.
        if run.program == ["pytest"] && !run.folder.is_empty() {
            let folder = std::mem::take(&mut run.folder);
            run.targets.extend(run.targets.is_empty().then(String::new));
            run.targets.iter_mut().for_each(|target| *target = format!("{folder}/{target}"));
        }
        run
    }

    fn start(&mut self, word: &str) {
        let name = repo_files::paths::split(word).1.trim_end_matches(".exe");
        let name = match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
            "py" | "python" => "python",
            "npm" | "pnpm" | "yarn" | "bun" => "npm",
            "gradlew" => "gradle",
            "mvnw" => "mvn",
            _ => name,
        };
        let is_setting =
            word.contains('=') || word.starts_with(|c: char| c.is_ascii_digit() || c == '-');
        if !is_setting && !LAUNCHERS.contains(&name) {
            self.program.push(name.to_owned());
        }
    }

    /// A word that is no path is a subcommand.
    fn takes(&self, word: &str) -> bool {
        word.contains(['/', '.']) || self.program == ["pytest"]
    }

    /// Tells whether this runs every test that `other` does.
    pub fn covers(&self, other: &Self) -> bool {
        let within = |target: &String, wider: &String| {
            let (target, wider) = (repo_files::paths::tidy(target), repo_files::paths::tidy(wider));
            // In Go a folder is one package, and `...` is all below it.
            let is_one_package = self.program[0] == "go" && !wider.ends_with("...");
            let wider = wider.trim_end_matches("...").trim_end_matches('/');
            let rest = target.strip_prefix(wider);
            rest.is_some_and(|rest| {
                rest.is_empty()
                    || !is_one_package && (wider.is_empty() || rest.starts_with(['/', ':']))
            })
        };
        let all = [String::new()];
        let [own, others] =
            [self, other].map(|run| if run.targets.is_empty() { &all[..] } else { &run.targets });
        !self.program.is_empty()
            && (&self.program, &self.folder) == (&other.program, &other.folder)
            && (self.filters.is_empty() || self.filters == other.filters)
            && others.iter().all(|target| own.iter().any(|wider| within(target, wider)))
    }
}
