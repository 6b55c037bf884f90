//! Ties a module to its tests, docs and type declarations by their names.

use repo_files::paths::{split, stem_and_extension};
use repo_files::roles::tested_stem;

/// Returns the name that a module shares with its tests and its page in the docs.
pub fn subject(path: &str) -> String {
    let stem = stem_and_extension(path).0;
    let stem = match tested_stem(stem).unwrap_or(stem) {
        "" | "mod" | "index" | "__init__" | "lib" | "main" | "README" => split(split(path).0).1,
        stem => stem,
    };
    text_rank::fold(stem).replace('-', "")
}

/// Tells TypeScript's declaration files, which repeat the names and comments of the code beside them.
pub fn is_declarations(path: &str) -> bool {
    [".d.ts", ".d.cts", ".d.mts"].iter().any(|ending| path.ends_with(ending))
}
