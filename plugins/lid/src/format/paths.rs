//! Where the method keeps its files, and arithmetic on paths from the root, written with `/`.

pub use repo_files::paths::{extension, normalize};

pub const INDEX: &str = "docs/arrows/index.yaml";
pub const ARROWS: &str = "docs/arrows";
pub const INTENT: &str = "docs/intent";
pub const SPECS: &str = "docs/specs";
pub const LLDS: &str = "docs/llds";
pub const DECISIONS: &str = "docs/decisions";
/// Lists the files of an edit while it is under way.
pub const JOURNAL: &str = "docs/.lid-journal";
/// Where packhost 0.1 kept it.
pub const OLD_JOURNAL: &str = "docs/arrows/.lid-journal";
pub const DOC_FOLDERS: [&str; 5] = [ARROWS, DECISIONS, INTENT, LLDS, SPECS];

/// What follows `folder/` in `path`.
pub fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    path.strip_prefix(folder)?.strip_prefix('/')
}

pub fn is_in_doc_folder(path: &str) -> bool {
    DOC_FOLDERS.iter().any(|folder| below(path, folder).is_some())
}

pub fn folder(path: &str) -> &str {
    repo_files::split(path).0
}

pub fn name(path: &str) -> &str {
    repo_files::split(path).1
}

/// The name of a Markdown file, less `.md`.
pub fn markdown_stem(path: &str) -> Option<&str> {
    let (stem, extension) = name(path).rsplit_once('.')?;
    extension.eq_ignore_ascii_case("md").then_some(stem)
}

/// The segment that a document's name points to: `cart` for `cart-specs.md` and `cart/design.md`.
pub fn segment_name(path: &str) -> &str {
    const ENDINGS: [&str; 6] = ["-specs", "-spec", "_specs", "-design", "-lld", ".lld"];
    match markdown_stem(path).unwrap_or("") {
        "overview" | "specs" | "design" => name(folder(path)),
        stem => ENDINGS.iter().find_map(|end| stem.strip_suffix(end)).unwrap_or(stem),
    }
}

pub fn is_glob(path: &str) -> bool {
    path.contains(['*', '?'])
}

/// Matches paths against a pattern in which `*` stays within one folder.
pub fn glob(pattern: &str) -> Option<globset::GlobMatcher> {
    // `app/[id]/` is the name of a folder.
    Some(repo_files::paths::glob(&pattern.replace("/[", "/[[]")).ok()?.compile_matcher())
}

/// The method sets aside `README.md`, and names that start with `_`.
pub fn is_document(path: &str) -> bool {
    markdown_stem(path)
        .is_some_and(|stem| !stem.starts_with('_') && !stem.eq_ignore_ascii_case("readme"))
}
