//! Matches an address against a URI template (RFC 6570), which the RFC only says how to expand.

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

/// Returns the values that make `template` expand to `uri`, if there are any.
///
/// A variable ends where the text that follows it in the template first appears, so matching
/// never backtracks. Expressions other than `{name}` and `{+name}`, such as `{?query}`, match any
/// text and give no value: only proxied servers have them, and those read the address themselves.
pub(crate) fn variables(template: &str, uri: &str) -> Option<Map<String, Value>> {
    let mut parts = template.split('{').peekable();
    let mut rest = uri.strip_prefix(parts.next()?)?;
    let mut found = Map::new();
    while let Some(part) = parts.next() {
        let (expression, literal) = part.split_once('}')?;
        let end = match parts.peek() {
            None => rest.strip_suffix(literal)?.len(),
            Some(_) if literal.is_empty() => rest.find(['/', '?', '#']).unwrap_or(rest.len()),
            Some(_) => rest.find(literal)?,
        };
        let value = &rest[..end];
        rest = &rest[end + literal.len()..];
        let name = expression.trim_start_matches('+');
        if !name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-') {
            continue;
        }
        if value.is_empty() || (name == expression && value.contains(['/', '?', '#'])) {
            return None;
        }
        found.insert(name.into(), percent_decode_str(value).decode_utf8().ok()?.into());
    }
    rest.is_empty().then_some(found)
}
