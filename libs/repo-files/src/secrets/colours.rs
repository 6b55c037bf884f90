//! Looks through a terminal's colour codes, which can stand between a key and its value, or in the
//! middle of a secret.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::run_end;

/// How a code starts: as it is, and as JSON, source code and pytest's reports escape it.
const STARTS: [&str; 5] = ["\x1b[", r"\u001b[", r"\u001B[", r"\x1b[", "#x1B["];

/// A text without its codes.
pub(super) struct Plain {
    pub(super) text: String,
    /// For each code, where it stood in `text`, and how many bytes are gone up to its end.
    cuts: Vec<(usize, usize)>,
}

impl Plain {
    /// Returns `None` for a text that has no codes.
    pub(super) fn of(coloured: &str) -> Option<Self> {
        static MARKS: LazyLock<[Finder; 3]> =
            LazyLock::new(|| ["\x1b[", "1b[", "1B["].map(Finder::new));
        let ends = MARKS.iter().flat_map(|mark| {
            mark.find_iter(coloured.as_bytes()).map(|at| at + mark.needle().len())
        });
        let code = |inside: usize| {
            let start = STARTS.iter().find_map(|start| coloured[..inside].strip_suffix(start))?;
            let last = run_end(coloured, inside, |byte| matches!(byte, b'0'..=b';' | b'?'));
            coloured.as_bytes().get(last)?.is_ascii_alphabetic().then_some(start.len()..last + 1)
        };
        let codes = ends.filter_map(code);
        let codes = Some(super::merge(codes.collect())).filter(|codes| !codes.is_empty())?;
        let (mut text, mut cuts, mut copied) = (String::new(), Vec::new(), 0);
        for code in codes {
            text.push_str(&coloured[copied..code.start]);
            cuts.push((text.len(), code.end - text.len()));
            copied = code.end;
        }
        text.push_str(&coloured[copied..]);
        Some(Self { text, cuts })
    }

    /// Returns where some bytes of the plain text stand in the coloured one.
    pub(super) fn coloured(&self, bytes: Range<usize>) -> Range<usize> {
        let gone_before = |end: usize| {
            let cuts = &self.cuts[..self.cuts.partition_point(|(at, _)| *at < end)];
            cuts.last().map_or(0, |(_, gone)| *gone)
        };
        bytes.start + gone_before(bytes.start + 1)..bytes.end + gone_before(bytes.end)
    }
}
