//! Finds a file and line in a stack frame or a message, and tells the project's from a library's.

use std::ops::Range;

use crate::pattern::pattern;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Place {
    pub path: String,
    pub line: u64,
}

/// A place, with where it stands in its line.
pub(super) struct Found {
    pub place: Place,
    pub span: Range<usize>,
    pub has_column: bool,
}

impl Place {
    pub(super) fn new(path: &str, line: u64) -> Self {
        let path = path.strip_prefix("file://").unwrap_or(path);
        Self { path: path.strip_prefix("./").unwrap_or(path).to_owned(), line }
    }

    fn is_own(&self) -> bool {
        !pattern!(concat!(
            r"^<|^node:|^internal/.*\.js$|^library/(?:std|core|alloc|test)/|^/rustc/|^/usr/(?:lib|include|share)/",
            r"|(?:^|[/\\])(?:site-packages|dist-packages|node_modules|\.cargo|\.rustup|gems|vendor)[/\\]",
            r"|/lib/(?:python|pypy|ruby)|\\Python\d+\\Lib\\|/pkg/mod/|/src/(?:runtime|testing|reflect)/\w+\.(?:go|s)$",
            r"|libsanitizer|/sysdeps/|^_testmain\.go",
        ))
        .is_match(&self.path)
    }
}

/// Returns the first place in a line.
pub(super) fn find(line: &str) -> Option<Found> {
    // Python quotes the path, so there it may hold anything.
    if let Some(frame) = pattern!(r#"File "([^"]+)", line (\d+)"#).captures(line) {
        let place = Place::new(&frame[1], frame[2].parse().ok()?);
        return Some(Found { place, span: frame.get(0)?.range(), has_column: false });
    }
    let placed = pattern!(concat!(
        r#"((?:file://|node:|\b[A-Za-z]:)?(?:[^\s:()\[\]{}<>"'`,=]|\[[\w.]+\]|/\(\w+\))+\.[A-Za-z]\w{0,9})"#,
        // `:3:5`, Maven's `:[3,5]`, Microsoft's `(3,5)` and `:line 3`, Perl's and PHP's `line 3`.
        r"(?::(\d+)(:\d+)?|:\[(\d+)(,\d+)\]|\((\d+)(,\d+)(?:,\d+)*\)|(?::| on | |: )line (\d+))",
    ));
    placed.captures_iter(line).find_map(|found| {
        let path = &found[1];
        let is_host = path.starts_with("//")
            || [".com", ".org", ".net", ".io", ".local"].iter().any(|end| path.ends_with(end));
        let number = [2, 4, 6, 8].into_iter().find_map(|group| found.get(group))?;
        Some(Found {
            place: Place::new(path, number.as_str().parse().ok().filter(|_| !is_host)?),
            span: found.get(0)?.range(),
            has_column: [3, 5, 7].into_iter().any(|group| found.get(group).is_some()),
        })
    })
}

/// Returns a line's place if it is in the project. A frame of the JVM has only a file's name, so
/// there the package tells.
pub(super) fn own(line: &str) -> Option<Place> {
    let in_library = pattern!(concat!(
        r"^\s*at (?:\S*/)?(?:javax?|jdk|sun|com\.sun|junit|kotlinx?|scala|groovy|com\.google|com\.fasterxml",
        r"|org\.(?:junit|opentest4j|assertj|hamcrest|mockito|testng|apache|gradle|springframework|scalatest))\.",
    ));
    find(line).map(|found| found.place).filter(|place| place.is_own() && !in_library.is_match(line))
}
