//! Text that may be shown.

use std::fmt;
use std::ops::{Deref, Range};

use serde::{Serialize, Serializer};

use crate::secrets;

/// Stands where a secret was.
pub const PLACEHOLDER: &str = "[withheld: may be a secret]";

/// Text with its secrets taken out: the only form in which a result holds a file's text. Every
/// line keeps its number.
///
/// Redact a text whole and cut it afterwards. Half a key may no longer look like one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Redacted {
    text: String,
    withheld: Vec<Range<usize>>,
}

impl Redacted {
    /// Withholds each line that holds a secret, so that all other lines are the file's exact text.
    /// The path says how the file is written: a bare word is a value in YAML, and a name in Python.
    pub fn file(path: &str, text: impl Into<String>) -> Self {
        let text = text.into();
        let withheld = lines_of(&text, &secrets::find(path, &text));
        let mut redacted = Self { text, withheld };
        if !redacted.withheld.is_empty() {
            let mut shown = String::with_capacity(redacted.text.len());
            for (number, line) in redacted.text.split_inclusive('\n').enumerate() {
                match redacted.is_withheld(number) {
                    true => shown.extend([PLACEHOLDER, line_ending(line)]),
                    false => shown.push_str(line),
                }
            }
            redacted.text = shown;
        }
        redacted
    }

    /// Replaces only the secrets themselves, in a log, a docstring or an error message.
    pub fn message(text: impl Into<String>) -> Self {
        let text = text.into();
        let found = secrets::find("", &text);
        if found.is_empty() {
            return Self { text, withheld: Vec::new() };
        }
        let (mut shown, mut copied) = (String::with_capacity(text.len()), 0);
        for secret in &found {
            shown.push_str(&text[copied..secret.start]);
            for line in text[secret.clone()].split_inclusive('\n') {
                shown.extend([PLACEHOLDER, line_ending(line)]);
            }
            copied = secret.end;
        }
        shown.push_str(&text[copied..]);
        Self { withheld: lines_of(&text, &found), text: shown }
    }

    /// Returns the lines that were changed, counted from 0, in order.
    pub fn withheld(&self) -> &[Range<usize>] {
        &self.withheld
    }

    pub fn is_withheld(&self, line: usize) -> bool {
        let next = self.withheld.partition_point(|lines| lines.end <= line);
        self.withheld.get(next).is_some_and(|lines| lines.contains(&line))
    }

    /// Returns some bytes of this text, with lines counted anew.
    pub fn excerpt(&self, bytes: Range<usize>) -> Self {
        let text = self.text[bytes.clone()].to_owned();
        if self.withheld.is_empty() {
            return Self { text, withheld: Vec::new() };
        }
        let first = count_lines(&self.text[..bytes.start]);
        let lines = 0..text.split_inclusive('\n').count();
        let withheld = lines.filter(|line| self.is_withheld(first + line)).map(|at| at..at + 1);
        Self { withheld: secrets::merge(withheld.collect()), text }
    }

    pub fn into_string(self) -> String {
        self.text
    }
}

impl Deref for Redacted {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl fmt::Display for Redacted {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.text.fmt(formatter)
    }
}

impl Serialize for Redacted {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text)
    }
}

/// Says whether an edit would write a placeholder where a secret was. Such an edit must be refused.
pub fn adds_placeholder(before: &str, after: &str) -> bool {
    let count = |text: &str| memchr::memmem::find_iter(text.as_bytes(), PLACEHOLDER).count();
    let added = count(after);
    added > 0 && added > count(before)
}

fn line_ending(line: &str) -> &str {
    &line[line.trim_end_matches(['\r', '\n']).len()..]
}

fn count_lines(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count()
}

/// Returns the lines that some ranges of bytes touch. The ranges are in order and apart.
fn lines_of(text: &str, ranges: &[Range<usize>]) -> Vec<Range<usize>> {
    let (mut line, mut counted) = (0, 0);
    let mut line_at = |offset: usize| {
        line += count_lines(&text[counted..offset]);
        counted = offset;
        line
    };
    let lines = ranges.iter().map(|bytes| {
        let (first, last) = (line_at(bytes.start), line_at(bytes.end));
        first..last + usize::from(!text[bytes.clone()].ends_with('\n'))
    });
    secrets::merge(lines.collect())
}
