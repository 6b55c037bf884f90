//! Approximates a file's symbols without a parser, from the shapes and indentation of its lines.
//!
//! It serves the languages that have no parser, and context packs, which cannot wait for one.

use syntax::{Definition, Kind, Symbols, is_name_char};

use super::outline::Line;

const MAX_NAME_BYTES: usize = 200;
/// Definitions that are nested more deeply are left out.
const MAX_DEPTH: usize = 64;

/// Takes a text with its [`lines`](super::outline::lines). A definition runs until a line that is indented no
/// further, or through a closing one. `calls` stays empty unless asked for.
pub fn symbols<'a>(
    text: &'a str,
    lines: impl Iterator<Item = (&'a str, Line<'a>)>,
    with_calls: bool,
) -> Symbols {
    let mut symbols = Symbols::default();
    // The open definitions, each with its depth: its indentation, or the level of its heading.
    let mut open: Vec<(usize, usize)> = Vec::new();
    // The last line with code so far, as its number and its end.
    let (mut offset, mut last) = (0, (0, 0));
    let mut decorated = None;
    for (row, (line, kind)) in lines.enumerate() {
        let bytes = offset..offset + line.len();
        offset = bytes.end;
        let content = line.trim_start_matches('\u{feff}').trim_ascii();
        let indentation = line.len() - line.trim_ascii_start().len();
        let depth = match kind {
            Line::Definition(Kind::Section, _) => {
                indentation + content.len() - content.trim_start_matches('#').len()
            }
            _ => indentation,
        };
        let continues = content.starts_with([')', ']', '}', '{', '>', '#'])
            && matches!(kind, Line::Other | Line::Branch)
            || matches!(content, "end" | "where");
        let is_over = |outer_kind: Kind, outer: usize| match (outer_kind, kind) {
            (Kind::Section, Line::Definition(..)) => depth <= outer,
            (Kind::Section, _) | (_, Line::Blank | Line::Comment) => false,
            _ => depth + usize::from(continues) <= outer,
        };
        let definitions = &mut symbols.definitions;
        while let Some((at, _)) = open.pop_if(|(at, outer)| is_over(definitions[*at].kind, *outer))
        {
            close(&mut definitions[at], last);
        }
        if kind != Line::Blank
            && (kind != Line::Comment || open.last().is_some_and(|(_, outer)| depth > *outer))
        {
            last = (row + 1, bytes.end);
        }
        let start = decorated.take().unwrap_or((row + 1, bytes.start));
        match kind {
            Line::Annotation => decorated = Some(start),
            Line::Import => symbols.imports.push(bytes.clone()),
            Line::Definition(kind, name) if !name.is_empty() && open.len() < MAX_DEPTH => {
                open.push((symbols.definitions.len(), depth));
                symbols.definitions.push(Definition {
                    name: name[..name.floor_char_boundary(MAX_NAME_BYTES)].into(),
                    kind,
                    owner: None,
                    parent: None,
                    line: row + 1,
                    offset: name.as_ptr() as usize - text.as_ptr() as usize,
                    start_line: start.0,
                    end_line: row + 1,
                    bytes: start.1..bytes.end,
                    head: bytes.clone(),
                });
            }
            _ => {}
        }
        if with_calls && matches!(kind, Line::Other | Line::Branch | Line::Definition(..)) {
            let defined = symbols.definitions.last().map(|last| last.offset);
            let called = line.match_indices('(').map(|(bracket, _)| {
                bytes.start + line[..bracket].trim_end_matches(is_name_char).len()
                    ..bytes.start + bracket
            });
            symbols
                .calls
                .extend(called.filter(|name| !name.is_empty() && Some(name.start) != defined));
        }
    }
    open.into_iter().for_each(|(at, _)| close(&mut symbols.definitions[at], last));
    symbols.nest();
    symbols
}

fn close(definition: &mut Definition, (line, end): (usize, usize)) {
    (definition.end_line, definition.bytes.end) = (line, end);
}
