//! Tells from a file's path what the file is for.

use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Source,
    Test,
    Docs,
    Config,
}

/// How likely a file is to be the one that a task changes, whatever its role.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Maintained,
    /// Examples, others' code, generated code, data and history.
    Peripheral,
    /// Minified and lock files.
    MachineMade,
}

#[rustfmt::skip]
const TEST_FOLDERS: &[&str] = &[
    "test", "tests", "testing", "testdata", "testsuite", "test_data", "__tests__", "__mocks__",
    "__snapshots__", "spec", "specs", "e2e", "fixtures", "androidtest", "integration-tests",
];
#[rustfmt::skip]
const DOCS_EXTENSIONS: &[&str] = &[
    "md", "mdx", "markdown", "rst", "adoc", "asciidoc", "txt", "org", "pod", "tex", "texi", "rdoc",
    "1", "3", "5", "7", "8",
];
#[rustfmt::skip]
const DOCS_NAMES: &[&str] = &[
    "readme", "contributing", "install", "todo", "faq",
];
#[rustfmt::skip]
const HISTORY_NAMES: &[&str] = &[
    "changelog", "changes", "history", "news", "release-notes", "release_notes", "releasenotes",
    "authors", "contributors", "thanks", "license", "licence", "copying", "notice", "pkg-info",
];
#[rustfmt::skip]
const CONFIG_EXTENSIONS: &[&str] = &[
    "toml", "yaml", "yml", "json", "jsonc", "json5", "ini", "cfg", "conf", "properties", "xml",
    "gradle", "cmake", "mk", "am", "ac", "in", "m4", "mod", "csproj", "sln", "plist", "nix",
    "bazel", "bzl", "service", "gemspec", "lock", "sum",
];
#[rustfmt::skip]
const CONFIG_NAMES: &[&str] = &[
    "makefile", "dockerfile", "containerfile", "justfile", "jenkinsfile", "gemfile", "rakefile",
    "procfile", "cmakelists.txt", "meson.build", "setup.py", "build.gradle.kts", "codeowners",
];
#[rustfmt::skip]
const DATA_EXTENSIONS: &[&str] = &[
    "po", "pot", "csv", "tsv", "svg", "jsonl", "ndjson", "dat", "log", "snap", "golden", "patch",
    "diff", "out", "orig", "rej", "bak",
];
#[rustfmt::skip]
const PERIPHERAL_FOLDERS: &[&str] = &[
    "example", "examples", "sample", "samples", "demo", "demos", "bench", "benches", "benchmark",
    "benchmarks", "vendor", "_vendor", "vendored", "third_party", "third-party", "thirdparty",
    "generated", "releases", "changelog",
];

/// Splits a path's last part at its last dot. A leading dot starts no extension.
pub fn stem_and_extension(path: &str) -> (&str, &str) {
    let name = repo_files::split(path).1;
    name.rsplit_once('.').filter(|(stem, _)| !stem.is_empty()).unwrap_or((name, ""))
}

impl Role {
    pub fn of(path: &str) -> Self {
        let lower = path.to_lowercase();
        let (folder, name) = repo_files::split(&lower);
        let (stem, extension) = stem_and_extension(&lower);
        let is_listing =
            extension == "txt" && (stem.contains("requirements") || stem == "constraints");
        let is_config =
            CONFIG_EXTENSIONS.contains(&extension) || DATA_EXTENSIONS.contains(&extension);
        if folder.split('/').any(|part| TEST_FOLDERS.contains(&part)) && extension != "md"
            || tested_stem(stem_and_extension(path).0).is_some()
                && !is_config
                && !DOCS_EXTENSIONS.contains(&extension)
        {
            Self::Test
        } else if CONFIG_NAMES.contains(&name) || is_listing || stem == "dockerfile" {
            Self::Config
        } else if DOCS_EXTENSIONS.contains(&extension)
            || DOCS_NAMES.contains(&name)
            || HISTORY_NAMES.contains(&name)
        {
            Self::Docs
        } else if is_config || name.starts_with('.') || stem.ends_with(".config") {
            Self::Config
        } else if matches!(folder.split('/').next(), Some("doc" | "docs" | "documentation")) {
            Self::Docs
        } else {
            Self::Source
        }
    }
}

impl Standing {
    pub fn of(path: &str, text: &str, lines: usize) -> Self {
        let lower = path.to_lowercase();
        let (stem, extension) = stem_and_extension(&lower);
        // Prose may well have a paragraph on each line.
        let is_minified = text.len() > 2000
            && text.len() / lines.max(1) > 400
            && !DOCS_EXTENSIONS.contains(&extension);
        let head = text[..text.floor_char_boundary(1000)].to_ascii_lowercase();
        // In a Java package such as `com/example/shop`, the names below the source root mean nothing.
        let folder = repo_files::split(&lower).0.split("src/main/").next().unwrap_or_default();
        if is_minified
            || matches!(extension, "lock" | "map" | "sum" | "lockfile")
            || [".min", "-lock", "-shrinkwrap"].iter().any(|ending| stem.ends_with(ending))
                && matches!(extension, "js" | "css" | "json" | "yaml")
        {
            Self::MachineMade
        } else if folder.split('/').any(|part| PERIPHERAL_FOLDERS.contains(&part))
            || DATA_EXTENSIONS.contains(&extension)
            || HISTORY_NAMES.contains(&stem)
                && (extension.is_empty() || DOCS_EXTENSIONS.contains(&extension))
            || head.contains("generated")
                && (head.contains("do not edit")
                    || head.contains("@generated")
                    || head.contains("generated by"))
        {
            Self::Peripheral
        } else {
            Self::Maintained
        }
    }
}

/// Returns what a test file's name says it tests: `cart` for `test_cart`, `cart.spec` or `cartTest`.
fn tested_stem(stem: &str) -> Option<&str> {
    const ENDINGS: [&str; 9] =
        ["_test", "_tests", "_unittest", "_spec", ".test", ".spec", "-test", "Test", "Tests"];
    stem.strip_prefix("test_")
        .or_else(|| ENDINGS.iter().find_map(|ending| stem.strip_suffix(ending)))
        .or_else(|| matches!(stem, "test" | "tests" | "conftest").then_some(""))
}

/// Returns the name that a module shares with its tests and its page in the docs.
pub fn subject(path: &str) -> String {
    let stem = stem_and_extension(path).0;
    let stem = match tested_stem(stem).unwrap_or(stem) {
        "" | "mod" | "index" | "__init__" | "lib" | "main" | "README" => {
            repo_files::split(repo_files::split(path).0).1
        }
        stem => stem,
    };
    text_rank::fold(stem).replace('-', "")
}
