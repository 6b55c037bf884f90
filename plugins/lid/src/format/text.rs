//! Lines and bullets, with their places in the file.

use std::ops::Range;

use super::Problem;

pub const BOM: char = '\u{feff}';

/// One line, without its line end.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub text: &'a str,
    pub number: u32,
    pub start: usize,
    /// Where the next line starts.
    pub next: usize,
    /// In columns. `None` for a blank line.
    pub indent: Option<usize>,
}

impl<'a> Line<'a> {
    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    /// Where `part`, which must be a slice of this line's text, is in the file.
    pub fn span_of(&self, part: &str) -> Range<usize> {
        let start = self.start + (part.as_ptr().addr() - self.text.as_ptr().addr());
        start..start + part.len()
    }

    /// The level and the title, if the line is a heading.
    pub fn heading(&self) -> Option<(usize, &'a str)> {
        let marked = self.text.trim_start_matches(' ');
        let title = marked.trim_start_matches('#');
        let level = marked.len() - title.len();
        let is_heading = (1..=6).contains(&level) && title.starts_with([' ', '\t']);
        (is_heading && self.indent < Some(4)).then(|| (level, title.trim()))
    }

    /// Whether the line is `---`, `***` or the like.
    pub fn is_rule(&self) -> bool {
        let text = self.text.trim();
        text.len() >= 3 && ['-', '*', '_', '='].iter().any(|&c| text.trim_matches(c).is_empty())
    }
}

/// Splits at LF, CRLF and CR, as Markdown and YAML do. A BOM belongs to no line.
pub fn lines(text: &str) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    let mut start = if text.starts_with(BOM) { BOM.len_utf8() } else { 0 };
    while start < text.len() {
        let rest = &text[start..];
        let length = memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len());
        let end = if rest[length..].starts_with("\r\n") { 2 } else { 1 };
        let next = text.len().min(start + length + end);
        let text = &rest[..length];
        let blanks = text.bytes().take_while(|byte| matches!(byte, b' ' | b'\t'));
        let indent = (!text.trim().is_empty())
            .then(|| blanks.map(|byte| if byte == b'\t' { 4 } else { 1 }).sum());
        lines.push(Line { text, number: lines.len() as u32 + 1, start, next, indent });
        start = next;
    }
    lines
}

/// The number of the line that holds `offset`.
pub fn line_at(lines: &[Line], offset: usize) -> u32 {
    lines.partition_point(|line| line.start <= offset).max(1) as u32
}

/// The line end that the text uses first.
pub fn line_end(text: &str) -> &'static str {
    match text.find(['\n', '\r']).map(|at| &text[at..]) {
        Some(rest) if rest.starts_with("\r\n") => "\r\n",
        Some(rest) if rest.starts_with('\r') => "\r",
        _ => "\n",
    }
}

/// What follows the bullet or number of a list item.
pub fn after_bullet(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let digits = line.bytes().take_while(u8::is_ascii_digit).count();
    let rest = match digits {
        0 => line.strip_prefix(['-', '*', '+', '•'])?,
        _ => line[digits..].strip_prefix(['.', ')'])?,
    };
    (rest.is_empty() || rest.starts_with(char::is_whitespace)).then(|| rest.trim_start())
}

/// Splits `Label: rest`, `**Label:** rest` or `*Label*: rest`. A label has up to three words.
pub fn split_label(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_start();
    let plain = text.trim_start_matches(['*', '_']);
    let end = plain.find(|c: char| !c.is_alphabetic() && !" -/()".contains(c))?;
    let (label, rest) = plain.split_at(end);
    let wrapper = &text[..text.len() - plain.len()];
    let rest = match rest.strip_prefix(wrapper).and_then(|rest| rest.strip_prefix(':')) {
        Some(rest) => rest,
        None => rest.strip_prefix(':').map(|rest| rest.strip_prefix(wrapper).unwrap_or(rest))?,
    };
    let is_label = (1..=3).contains(&label.split_whitespace().count())
        && label.starts_with(char::is_alphabetic)
        && (rest.is_empty() || rest.starts_with(char::is_whitespace));
    is_label.then(|| (label.trim_end(), rest.trim_start()))
}

/// The runs of letters in a text.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty())
}

/// Whether one of the text's words is among `wanted`, in any case.
pub fn has_word(text: &str, wanted: &[&str]) -> bool {
    words(text).any(|word| wanted.iter().any(|wanted| word.eq_ignore_ascii_case(wanted)))
}

/// The first line that is not UTF-8, if there is one.
pub fn not_utf8(bytes: &[u8]) -> Option<Problem> {
    let valid = &bytes[..str::from_utf8(bytes).err()?.valid_up_to()];
    let line = memchr::memchr_iter(b'\n', valid).count() as u32 + 1;
    Some(Problem::new("characters in a file that is not saved as UTF-8", line))
}

/// How many line ends must follow `source` for a blank line to come before more text.
pub fn missing_line_ends(source: &str) -> usize {
    let ends = source[source.trim_end().len()..].replace("\r\n", "\n");
    match source.trim_start_matches(BOM).is_empty() {
        true => 0,
        false => 2_usize
            .saturating_sub(ends.matches(['\n', '\r']).count())
            .max(usize::from(!source.ends_with(['\n', '\r']))),
    }
}

/// What stands between the `**` of a text that is bold as a whole.
pub fn inside_bold(text: &str) -> Option<&str> {
    let inner = text.strip_prefix("**")?.strip_suffix("**")?;
    (!inner.is_empty() && !inner.contains("**") && inner.trim() == inner).then_some(inner)
}
