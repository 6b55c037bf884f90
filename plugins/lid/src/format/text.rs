//! Lines and bullets, with their places in the file.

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

impl Line<'_> {
    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    /// Where `tail`, which is an end of this line, starts in the file.
    pub fn offset_of(&self, tail: &str) -> usize {
        self.start + self.text.len() - tail.len()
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

/// The runs of letters in a text.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty())
}

/// Whether one of the text's words is among `wanted`, in any case.
pub fn has_word(text: &str, wanted: &[&str]) -> bool {
    words(text).any(|word| wanted.iter().any(|wanted| word.eq_ignore_ascii_case(wanted)))
}

/// At most `bytes` from the start of the text.
pub fn clip(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}
