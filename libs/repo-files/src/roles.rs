//! Tells from a file's path what the file is for. Paths are from the root, so that where a project
//! is checked out plays no part.

use serde::Serialize;

use crate::paths::{extension, split, stem_and_extension};

/// What a file's extension says that it holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileType {
    Code,
    /// Code in which a bare word is a value, as in a shell.
    Script,
    Prose,
    /// Says how a project is built.
    Build,
    Config,
    Data,
    Binary,
    Unknown,
}

impl FileType {
    pub fn of(path: &str) -> Self {
        match extension(path) {
            mixed if mixed.contains(|c: char| c.is_ascii_uppercase()) => {
                Self::of_extension(&mixed.to_ascii_lowercase())
            }
            lower => Self::of_extension(lower),
        }
    }

    /// Judges an extension in lower case, without its dot.
    #[rustfmt::skip]
    pub fn of_extension(extension: &str) -> Self {
        match extension {
            "c" | "cc" | "cjs" | "clj" | "cpp" | "cs" | "css" | "cts" | "cxx" | "dart" | "erl"
            | "ex" | "exs" | "fs" | "go" | "graphql" | "groovy" | "h" | "hcl" | "hpp" | "hs"
            | "html" | "java" | "jl" | "js" | "jsx" | "kt" | "kts" | "lua" | "m" | "mjs" | "ml"
            | "mts" | "php" | "pl" | "proto" | "py" | "pyi" | "pyx" | "rb" | "rs" | "scala"
            | "scss" | "sql" | "svelte" | "swift" | "tf" | "ts" | "tsx" | "vue" | "zig"
                => Self::Code,
            "bash" | "bat" | "bats" | "fish" | "ps1" | "sh" | "zsh" => Self::Script,
            "adoc" | "asciidoc" | "markdown" | "md" | "mdc" | "mdx" | "org" | "pod" | "qmd"
            | "rdoc" | "rst" | "tex" | "texi" | "txt" | "1" | "3" | "5" | "7" | "8" => Self::Prose,
            "ac" | "am" | "bazel" | "bzl" | "cmake" | "csproj" | "gemspec" | "gradle" | "in" | "m4"
            | "mk" | "mod" | "nix" | "sln" => Self::Build,
            "cfg" | "cnf" | "conf" | "config" | "env" | "ini" | "json" | "json5" | "jsonc" | "lock"
            | "plist" | "properties" | "service" | "sum" | "toml" | "xml" | "yaml" | "yml"
                => Self::Config,
            "bak" | "csv" | "dat" | "diff" | "golden" | "jsonl" | "log" | "ndjson" | "orig" | "out"
            | "patch" | "po" | "pot" | "rej" | "snap" | "svg" | "tsv" => Self::Data,
            "7z" | "a" | "avi" | "bin" | "bmp" | "class" | "db" | "dll" | "dylib" | "exe" | "gif"
            | "gz" | "ico" | "jar" | "jpeg" | "jpg" | "mov" | "mp3" | "mp4" | "o" | "onnx" | "otf"
            | "parquet" | "pdf" | "png" | "psd" | "pyc" | "so" | "sqlite" | "tar" | "ttf" | "wasm"
            | "wav" | "webp" | "woff2" | "zip" => Self::Binary,
            _ => Self::Unknown,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Source,
    Test,
    Docs,
    Config,
}

/// Who keeps a file up, which says how likely it is to be the one that a task changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Maintained,
    /// Examples, others' code, generated code, data and history.
    Peripheral,
    /// Minified and lock files.
    MachineMade,
}

#[rustfmt::skip]
const TEST_FOLDERS: &[&str] = &[
    "testdata", "testsuite", "test_data", "__tests__", "__mocks__", "__snapshots__", "cypress",
    "e2e", "test_cases", "test-cases", "testcases", "androidtest",
];
/// Below a folder of source, these are as often a part of the product.
const USUAL_TEST_FOLDERS: &[&str] = &["testing", "spec", "specs", "fixtures"];
const SOURCE_FOLDERS: &[&str] = &["src", "lib", "app", "pkg", "internal"];
const DOCS_NAMES: &[&str] = &["readme", "contributing", "install", "todo", "faq"];
#[rustfmt::skip]
const HISTORY_NAMES: &[&str] = &[
    "changelog", "changes", "history", "news", "release-notes", "release_notes", "releasenotes",
    "authors", "contributors", "thanks", "license", "licence", "copying", "notice", "pkg-info",
];
#[rustfmt::skip]
const CONFIG_NAMES: &[&str] = &[
    "makefile", "dockerfile", "containerfile", "justfile", "jenkinsfile", "gemfile", "rakefile",
    "procfile", "cmakelists.txt", "meson.build", "setup.py", "build.gradle.kts", "codeowners",
];
#[rustfmt::skip]
const PERIPHERAL_FOLDERS: &[&str] = &[
    "example", "examples", "sample", "samples", "demo", "demos", "bench", "benches", "benchmark",
    "benchmarks", "vendor", "_vendor", "vendored", "third_party", "third-party", "thirdparty",
    "node_modules", "generated", "releases", "changelog",
];

impl Role {
    pub fn of(path: &str) -> Self {
        let lower = path.to_lowercase();
        let (folder, name) = split(&lower);
        let (stem, extension) = stem_and_extension(&lower);
        let file_type = FileType::of_extension(extension);
        let is_listing =
            extension == "txt" && (stem.contains("requirements") || stem == "constraints");
        if is_test(path) {
            Self::Test
        } else if CONFIG_NAMES.contains(&name) || is_listing || stem == "dockerfile" {
            Self::Config
        } else if file_type == FileType::Prose
            || DOCS_NAMES.contains(&name)
            || HISTORY_NAMES.contains(&name)
        {
            Self::Docs
        } else if matches!(file_type, FileType::Build | FileType::Config | FileType::Data)
            || name.starts_with('.')
            || stem.ends_with(".config")
        {
            Self::Config
        } else if matches!(folder.split('/').next(), Some("doc" | "docs" | "documentation")) {
            Self::Docs
        } else {
            Self::Source
        }
    }
}

impl Origin {
    pub fn of(path: &str, text: &str, lines: usize) -> Self {
        let lower = path.to_lowercase();
        let (stem, extension) = stem_and_extension(&lower);
        let file_type = FileType::of_extension(extension);
        // Prose may well have a paragraph on each line.
        let is_minified =
            text.len() > 2000 && text.len() / lines.max(1) > 400 && file_type != FileType::Prose;
        let head = text[..text.floor_char_boundary(1000)].to_ascii_lowercase();
        // In a Java package such as `com/example/shop`, the names below the source root mean nothing.
        let folder = split(&lower).0.split("src/main/").next().unwrap_or_default();
        if is_minified
            || matches!(extension, "lock" | "map" | "sum" | "lockfile")
            || stem.ends_with(".min") && matches!(extension, "js" | "mjs" | "css")
            || ["-lock", "-shrinkwrap"].iter().any(|ending| stem.ends_with(ending))
                && matches!(extension, "json" | "yaml")
        {
            Self::MachineMade
        } else if folder.split('/').any(|part| PERIPHERAL_FOLDERS.contains(&part))
            || file_type == FileType::Data
            || HISTORY_NAMES.contains(&stem)
                && (extension.is_empty() || file_type == FileType::Prose)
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

/// Says whether a file is a test, or a helper or data of one.
pub fn is_test(path: &str) -> bool {
    let (stem, extension) = stem_and_extension(path);
    let is_named_so = match extension {
        "bats" | "feature" => true,
        // Elsewhere these are names such as `openapi_spec.py` and `TypeSpec.java`.
        "rb" | "lua" | "js" | "ts" if stem.ends_with("_spec") => true,
        "groovy" | "hs" | "scala" if stem.ends_with("Spec") => true,
        _ => tested_stem(stem).is_some() && !stem.ends_with("_spec") || ends_in_test(stem),
    };
    is_named_so
        && matches!(FileType::of(path), FileType::Code | FileType::Script | FileType::Unknown)
        || extension != "md" && is_test_folder(split(path).0)
}

fn is_test_folder(folder: &str) -> bool {
    let mut is_in_source = false;
    folder.split('/').any(|name| {
        let is_among = |names: &[&str]| names.iter().any(|other| name.eq_ignore_ascii_case(other));
        is_in_source |= is_among(SOURCE_FOLDERS);
        ends_in_test(name)
            || is_among(TEST_FOLDERS)
            || !is_in_source && is_among(USUAL_TEST_FOLDERS)
    })
}

/// `tests`, `AppTests` and `unit_test` do; `latest` does not.
fn ends_in_test(name: &str) -> bool {
    let name = name.strip_suffix(['s', 'S']).unwrap_or(name);
    name.ends_with("Test")
        || name == "TEST"
        || name.strip_suffix("test").is_some_and(|rest| !rest.ends_with(char::is_alphanumeric))
}

/// Returns what a test file's name says it tests: `cart` for `test_cart`, `cart.spec` or `cartTest`.
pub fn tested_stem(stem: &str) -> Option<&str> {
    #[rustfmt::skip]
    const ENDINGS: [&str; 13] = [
        "_test", "_tests", "_unittest", "_spec", ".test", ".spec", "-test", "Test", "Tests", ".cy",
        ".e2e", ".e2e-spec", ".tftest",
    ];
    let before_infix = |infix| Some(stem.split_once(infix)?.0);
    (stem.strip_prefix("test_").or_else(|| stem.strip_prefix("test-")))
        .or_else(|| ENDINGS.iter().find_map(|ending| stem.strip_suffix(ending)))
        .or_else(|| [".test.", ".spec.", "_test."].into_iter().find_map(before_infix))
        .or_else(|| matches!(stem, "test" | "tests" | "conftest").then_some(""))
}

/// Tells a file's path from other words with dots or slashes, such as `os.path` and `and/or`.
pub fn names_file(word: &str) -> bool {
    let name = split(word).1;
    let is_file = match name.rsplit_once('.') {
        Some((_, extension)) if word.contains(['/', '\\']) => {
            extension.contains(|c: char| c.is_ascii_alphabetic())
        }
        Some((_, extension)) => is_telling_extension(extension) || name.ends_with("ignore"),
        None => name.ends_with("file") && CONFIG_NAMES.contains(&&*name.to_lowercase()),
    };
    is_file && !is_product_name(word) && !is_web_address(word)
}

/// Says whether an extension makes a bare word a file's name. Some are as often a member's name, as
/// in `console.log` and `self.config`, or the end of a version.
pub fn is_telling_extension(extension: &str) -> bool {
    #[rustfmt::skip]
    const ALSO_MEMBERS: [&str; 13] =
        ["ac", "am", "config", "fs", "in", "m", "ml", "mod", "org", "pod", "properties", "service", "sum"];
    match FileType::of_extension(extension) {
        FileType::Unknown | FileType::Binary => false,
        FileType::Data => extension == "csv",
        _ => !ALSO_MEMBERS.contains(&extension) && !extension.starts_with(char::is_numeric),
    }
}

/// Recognises `example.com/module`.
pub fn is_web_address(word: &str) -> bool {
    word.split_once('/')
        .is_some_and(|(host, _)| ["com", "dev", "io", "net", "org"].contains(&extension(host)))
}

/// Recognises `Node.js` and its like, which `App.js` is not.
pub fn is_product_name(word: &str) -> bool {
    #[rustfmt::skip]
    const PRODUCTS: [&str; 16] = [
        "alpine", "angular", "backbone", "chart", "d3", "day", "ember", "express", "moment", "nest",
        "next", "node", "nuxt", "react", "three", "vue",
    ];
    word.strip_suffix(".js").is_some_and(|stem| {
        (stem == "node" || stem.starts_with(char::is_uppercase))
            && PRODUCTS.iter().any(|product| stem.eq_ignore_ascii_case(product))
    })
}
