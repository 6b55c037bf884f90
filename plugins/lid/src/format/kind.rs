//! Tells tests from code, and both from prose.

use std::ops::Range;

use memchr::{memchr, memmem, memrchr};
use repo_files::roles::{self, FileType};
use serde::Serialize;

use super::paths::extension;
use super::text::words;

/// These show citations as examples, even in a folder of tests.
const PROSE: [&str; 8] = ["md", "markdown", "mdc", "mdx", "qmd", "tex", "yaml", "yml"];
/// Notes for people and agents, which often show a citation as an example.
const PROSE_NAMES: [&str; 7] =
    [".clinerules", ".cursorrules", ".windsurfrules", "CHANGELOG", "NOTES", "README", "TODO"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Code,
    Test,
    Spec,
    Other,
}

impl Kind {
    /// Judges a path from the root, so that where a project is checked out plays no part.
    pub fn of(path: &str) -> Self {
        let (folder, name) = repo_files::split(path);
        let has_folder = |wanted: &str| folder.split('/').any(|part| part == wanted);
        let is_among = |list: &[&str]| list.iter().any(|e| extension(name).eq_ignore_ascii_case(e));
        // `AGENTS.md.template` is prose too.
        if is_among(&PROSE) || PROSE_NAMES.contains(&name) || name.contains(".md.") {
            return if has_folder("docs") && has_folder("specs") {
                Self::Spec
            } else {
                Self::Other
            };
        }
        if roles::is_test(path) {
            return Self::Test;
        }
        match FileType::of(path) {
            FileType::Prose | FileType::Config | FileType::Data => Self::Other,
            _ => Self::Code,
        }
    }

    /// Whether the citation claims to implement or verify the spec.
    pub fn is_claim(self) -> bool {
        matches!(self, Self::Code | Self::Test)
    }
}

/// The `#[cfg(test)]` and `#[test]` items of Rust source, in order, with the comments above them.
///
/// Skipping literals and matching braces is enough for that. It also works on source that is in
/// the middle of an edit, where a full parser gives up.
pub fn rust_test_ranges(source: &[u8]) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    if memmem::find(source, b"test").is_none() {
        return ranges;
    }
    // The start of the test item that is being read, and the depth at which it ends.
    let mut open: Option<(usize, isize)> = None;
    let (mut at, mut depth) = (0, 0);
    while at < source.len() {
        if let Some(length) = opaque_length(&source[at..]) {
            at += length;
            continue;
        }
        let byte = source[at];
        match byte {
            b'{' | b'(' | b'[' => depth += 1,
            b'}' | b')' | b']' => depth -= 1,
            b'#' if open.is_none() && is_test_attribute(&source[at..]) => {
                let floor = ranges.last().map_or(0, |range| range.end);
                let start = floor + start_of_preamble(&source[floor..at]);
                // An inner attribute covers all that encloses it.
                open = Some((start, depth - isize::from(source[at + 1] == b'!')));
            }
            _ => {}
        }
        at += 1;
        if let Some((start, level)) = open
            && matches!(byte, b'}' | b';')
            && depth <= level
        {
            ranges.push(start..at);
            open = None;
        }
    }
    ranges.extend(open.map(|(start, _)| start..source.len()));
    ranges
}

fn is_test_attribute(source: &[u8]) -> bool {
    let Some(inner) = source.strip_prefix(b"#[").or(source.strip_prefix(b"#![")) else {
        return false;
    };
    let inner = &inner[..inner.len().min(200)];
    let inner = String::from_utf8_lossy(&inner[..memchr(b']', inner).unwrap_or(inner.len())]);
    match inner.split_once('(').map_or((&*inner, ""), |parts| parts) {
        ("cfg", condition) => {
            let mut outside_strings = condition.split('"').step_by(2).flat_map(words);
            outside_strings.any(|word| word == "test") && !condition.contains("not(test")
        }
        (name, _) => !name.contains('=') && (name.ends_with("test") || name == "test_case"),
    }
}

/// Where the comments and attributes that end `source` start.
fn start_of_preamble(source: &[u8]) -> usize {
    let line_start = |end: usize| memrchr(b'\n', &source[..end]).map_or(0, |at| at + 1);
    let mut start = line_start(source.len());
    while start > 0 {
        let above = line_start(start - 1);
        let line = source[above..start].trim_ascii();
        let belongs = [&b"//"[..], b"#[", b"/*", b"*"].iter().any(|lead| line.starts_with(lead));
        if !belongs || line.starts_with(b"//!") {
            break;
        }
        start = above;
    }
    start
}

/// The length of the comment, string or character that the source starts with.
fn opaque_length(source: &[u8]) -> Option<usize> {
    let through = |from: usize, end: &[u8]| {
        memmem::find(&source[from..], end).map_or(source.len(), |at| from + at + end.len())
    };
    match source {
        [b'/', b'/', ..] => Some(through(2, b"\n")),
        [b'/', b'*', ..] => Some(through(2, b"*/")),
        [b'\'', b'\\', _, ..] => Some(through(3, b"'")),
        [b'\'', _, b'\'', ..] => Some(3),
        [b'r', b'"' | b'#', ..] => {
            let hashes = source[1..].iter().take_while(|&&byte| byte == b'#').count();
            (source.get(1 + hashes) == Some(&b'"'))
                .then(|| through(2 + hashes, &[b"\"", &source[1..=hashes]].concat()))
        }
        [b'"', ..] => {
            let mut at = 1;
            while at < source.len() && source[at] != b'"' {
                at += if source[at] == b'\\' { 2 } else { 1 };
            }
            Some(at + 1)
        }
        _ => None,
    }
}
