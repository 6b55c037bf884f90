//! Finds values that take more than a line, or that lie within a list or a table.

use std::ops::Range;

use super::{line_end, window};

/// Only this much of a list or a table is looked at, which keeps the time linear.
const MAX_BLOCK_BYTES: usize = 16 << 10;
const MAX_INLINE_BYTES: usize = 1 << 10;

/// An item of a list, or an entry of a table.
pub(super) struct Child<'a> {
    pub(super) name: Option<&'a str>,
    pub(super) value: Range<usize>,
    pub(super) is_quoted: bool,
}

/// Returns the plain values directly within the list or table that follows a key.
pub(super) fn children(text: &str, key_end: usize) -> Vec<Child<'_>> {
    let line = window(text, key_end, MAX_INLINE_BYTES).lines().next().unwrap_or("");
    let value = line.trim_start_matches(['"', '\'', ' ', ':', '=']);
    let inside = value.strip_prefix(['[', '{']);
    if inside.is_none() && !line[..line.len() - value.len()].contains(':') {
        return Vec::new();
    }
    let rest = inside.unwrap_or(value).trim_start();
    let (mut at, pieces): (_, Vec<_>) = if rest.is_empty() || rest.starts_with('#') {
        let near = &text[..text.floor_char_boundary(key_end + MAX_BLOCK_BYTES)];
        let block = indented_below(near, key_end);
        (block.start, text[block].split_inclusive('\n').collect())
    } else if inside.is_some() {
        let flat = rest.split([']', '}', '[', '{']).next().unwrap_or("");
        (key_end + line.len() - rest.len(), flat.split_inclusive(',').collect())
    } else {
        return Vec::new();
    };
    let lines = pieces.iter().filter(|piece| piece.ends_with('\n') && !piece.trim().is_empty());
    let depth = lines.map(|line| indent(line)).min().unwrap_or(usize::MAX);
    let mut children = Vec::new();
    for piece in pieces {
        children.extend(child(piece, at).filter(|_| indent(piece) <= depth));
        at += piece.len();
    }
    children
}

/// Reads `- value`, `"value",` or `name: value`, which starts at `at`.
fn child(piece: &str, at: usize) -> Option<Child<'_>> {
    let piece = piece.split(" #").next()?.trim_end().trim_end_matches(',');
    let entry = &piece[indent(piece)..];
    let pair = [": ", "\":", " = "].iter().find_map(|sign| entry.split_once(sign));
    let written = pair.map_or(entry, |(_, value)| value).trim_start();
    let start = at + piece.len() - written.len();
    let is_quoted = written.len() > 1 && written.starts_with(['"', '\'']);
    let value = match is_quoted {
        true => start + 1..start + 1 + written[1..].trim_end_matches(['"', '\'']).len(),
        false if written.contains([':', ' ', '{', '[', '#']) => return None,
        false => start..start + written.len(),
    };
    let name = pair.map(|(name, _)| name.trim_matches(['"', '\'', ' ']));
    Some(Child { name, value, is_quoted })
}

/// Returns where a value ends, if it goes on over the indented lines below the one at `at`.
pub(super) fn continuation_end(text: &str, at: usize) -> Option<usize> {
    let block = indented_below(&text[..text.floor_char_boundary(at + MAX_INLINE_BYTES)], at);
    let is_setting = text[block.clone()].trim_end_matches('=').contains([':', '=', '#', '<']);
    (!block.is_empty() && !is_setting).then_some(block.end)
}

pub(super) fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t', '-']).len()
}

/// Returns the lines after the one at `at` that are indented further.
pub(super) fn indented_below(text: &str, at: usize) -> Range<usize> {
    let Some(start) = text[at..].find('\n').map(|length| at + length + 1) else {
        return text.len()..text.len();
    };
    let own = indent(&text[text[..at].rfind('\n').map_or(0, |end| end + 1)..]);
    let (mut next, mut end) = (start, start);
    for line in text[start..].split_inclusive('\n') {
        if !line.trim().is_empty() {
            if indent(line) <= own || line.starts_with("---") {
                break;
            }
            end = line_end(text, next);
        }
        next += line.len();
    }
    start..end
}

/// Every value under the `data` of a Kubernetes Secret is one, whatever its key.
pub(super) fn find_kubernetes_data(text: &str, found: &mut Vec<Range<usize>>) {
    let has = |word: &str| memchr::memmem::find(text.as_bytes(), word.as_bytes()).is_some();
    if !has("Secret") || !has("kind") {
        return;
    }
    // YAML and JSON differ only in their signs.
    let says = |line: &str, words: &str| {
        let line = line.split('#').next().unwrap_or("");
        line.chars().filter(|c| !c.is_whitespace() && !"\"',{-".contains(*c)).eq(words.chars())
    };
    let mut start = 0;
    for document in text.split_inclusive("\n---") {
        if document.lines().any(|line| says(line, "kind:Secret")) {
            let (mut at, mut done) = (start, start);
            for line in document.split_inclusive('\n') {
                if at >= done && (says(line, "data:") || says(line, "stringData:")) {
                    let block = indented_below(&text[..start + document.len()], at);
                    done = block.end;
                    found.push(block);
                }
                at += line.len();
            }
        }
        start += document.len();
    }
}
