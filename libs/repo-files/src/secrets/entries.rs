//! Pairs the two fields of an entry such as `{name: DB_PASSWORD, value: …}`, whatever their order
//! and whatever other fields it has.

use std::ops::Range;

use super::blocks::indent;
use super::window;

/// An entry reaches no further from its name than this, which keeps the time linear.
const REACH: usize = 512;

/// If `name` is what the `name` or `key` field of an entry holds, returns where the key of that
/// entry's `value` field stands.
pub(super) fn value_field(text: &str, name: &Range<usize>) -> Option<Range<usize>> {
    let from = text.floor_char_boundary(name.start.saturating_sub(REACH));
    // The name may be the end of a path, as in `/prod/db/password`.
    let path =
        text[from..name.start].trim_end_matches(|c: char| c.is_alphanumeric() || "/_-".contains(c));
    let field = path.trim_end_matches([' ', '"', '\'']).strip_suffix([':', '='])?;
    let field = field.trim_end_matches([' ', '"', '\'']);
    let lead = field.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    if !is_called(&field[lead.len()..], "name") && !is_called(&field[lead.len()..], "key") {
        return None;
    }
    let near = &text[from..name.end + window(text, name.end, REACH).len()];
    let line = lead.rfind('\n').map_or(0, |end| end + 1);
    let column = indent(&near[line..]);
    let field = match lead[line + column..].trim_start_matches(['"', '\'']) {
        "" => in_column(near, line, column),
        _ => in_brackets(near, lead.len()),
    }?;
    Some(from + field.start..from + field.end)
}

/// CloudFormation has `ParameterKey` and `ParameterValue`.
fn is_called(field: &str, word: &str) -> bool {
    field.strip_prefix("Parameter").unwrap_or(field).eq_ignore_ascii_case(word)
}

/// Returns the key of the field that starts at `at`, if it is `value`.
fn value_key(text: &str, at: usize) -> Option<Range<usize>> {
    let rest = text[at..].trim_start_matches(['"', '\'']);
    let after = rest.trim_start_matches(|c: char| c.is_ascii_alphabetic());
    let key = text.len() - rest.len()..text.len() - after.len();
    let is_field = after.trim_start_matches([' ', '"', '\'']).starts_with([':', '=']);
    (is_field && is_called(&text[key.clone()], "value")).then_some(key)
}

/// With a field on each line, an entry is the lines of one indent, up to the dash of a list's item.
fn in_column(text: &str, own_line: usize, column: usize) -> Option<Range<usize>> {
    let (mut start, mut value) = (0, None);
    for line in text.split_inclusive('\n') {
        let depth = indent(line);
        let is_blank = line.trim().is_empty() || line.trim_start().starts_with('#');
        if !is_blank && (depth < column || depth == column && line[..depth].contains('-')) {
            if start > own_line {
                break;
            }
            value = None;
        }
        value = value.or_else(|| value_key(text, start + depth).filter(|_| depth == column));
        start += line.len();
    }
    value
}

/// On one line, an entry is what stands in the nearest brackets.
fn in_brackets(text: &str, own_field: usize) -> Option<Range<usize>> {
    const BOUNDS: [char; 5] = ['{', '}', '<', '>', '\n'];
    let start = text[..own_field].rfind(BOUNDS)?;
    let end = text[own_field..].find(BOUNDS).map_or(text.len(), |length| own_field + length);
    let mut gaps = text[start..end].match_indices([' ', ',', '{']);
    gaps.find_map(|(at, _)| value_key(text, start + at + 1))
}
