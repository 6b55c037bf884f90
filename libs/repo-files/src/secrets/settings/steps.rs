//! Steps over what stands between a key and its value, and to the end of the value.

use super::naming::is_key_byte;

/// Steps over the rest of `name: DB_PASSWORD` and the start of `value: …`, in YAML, JSON or XML.
pub(super) fn after_value_key(rest: &str) -> Option<&str> {
    if let Some(rest) = rest.strip_prefix("</key>").or_else(|| rest.strip_prefix("</name>")) {
        return ["<string>", "<value>"].iter().find_map(|tag| rest.trim_start().strip_prefix(tag));
    }
    let rest = rest.trim_start_matches(|c: char| c.is_whitespace() || ",\"".contains(c));
    let rest = rest.strip_prefix("value")?.trim_start_matches(['"', ' ']);
    Some(rest.strip_prefix([':', '='])?.trim_start_matches(' '))
}

/// Steps over what stands before the `=` in C's `password[] = "…"` and Go's `password string = "…"`.
pub(super) fn without_declarator(rest: &str) -> &str {
    let sized = || {
        rest.strip_prefix('[')?.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(']')
    };
    rest.strip_prefix(" string")
        .or_else(sized)
        .filter(|rest| rest.starts_with(" = "))
        .unwrap_or(rest)
}

/// Steps over the type in `token: &str = "…"`.
pub(super) fn without_type(value: &str) -> &str {
    let rest =
        value.trim_start_matches(|c: char| c.is_ascii_alphabetic() || "&[]<>?| ".contains(c));
    let has_type = value[..value.len() - rest.len()].ends_with(' ');
    rest.strip_prefix("= ")
        .filter(|rest| has_type && rest.starts_with(['"', '\'']))
        .unwrap_or(value)
}

/// Steps over the `b` of `b"…"`, the `Some(` around a string, a YAML anchor or `!!str`, the
/// `${NAME:-` before a default, and the scheme of an `Authorization` header.
pub(super) fn without_lead(value: &str) -> &str {
    let unquoted = value.trim_start_matches(['"', '\'']);
    let schemes = ["Bearer ", "Basic ", "Token ", "token "];
    let prefixed = value.strip_prefix(['b', 'r', 'u']).filter(|rest| rest.starts_with(['"', '\'']));
    let anchored = || {
        let (anchor, rest) =
            value.strip_prefix('&').or_else(|| value.strip_prefix("!!"))?.split_once(' ')?;
        anchor.bytes().all(is_key_byte).then_some(rest)
    };
    let default = || {
        let (name, rest) = unquoted.strip_prefix("${")?.split_once(':')?;
        let is_variable = name.bytes().all(is_key_byte) && !name.contains(char::is_lowercase);
        (is_variable && !rest.starts_with('?')).then(|| rest.trim_start_matches(['-', '=']))
    };
    let credentials = schemes.iter().find_map(|scheme| unquoted.strip_prefix(scheme));
    #[rustfmt::skip]
    const WRAPPERS: [&str; 7] = [
        "Some(", "String::from(", "new String(", "[]byte(", "SecretStr(", "Secret::new(",
        "SecretString::from(",
    ];
    let wrapped = WRAPPERS.iter().find_map(|wrapper| value.strip_prefix(wrapper));
    credentials
        .or(prefixed)
        .or(wrapped.filter(|rest| rest.starts_with(['"', '\''])))
        .or_else(anchored)
        .or_else(default)
        .unwrap_or(value)
}

/// A bare value that is surely a setting may hold signs. Any other ends at the first.
pub(super) fn value_length(rest: &str, quote: Option<&str>, is_setting: bool) -> usize {
    let bytes = rest.as_bytes();
    let ends_at = |at: &usize| match (bytes[*at], quote) {
        (b'\n' | b'\r', _) => true,
        (_, Some(quote)) => {
            bytes[*at..].starts_with(quote.as_bytes()) && !bytes[..*at].ends_with(b"\\")
        }
        (b' ' | b'\t' | b'"' | b'\'' | b'`', None) => true,
        (b'<', None) => *at > 0 && (!is_setting || bytes[*at..].starts_with(b"</")),
        (b'&' | b',' | b';' | b'\\' | b')' | b'}', None) => !is_setting,
        _ => false,
    };
    let value = &rest[..(0..bytes.len()).find(ends_at).unwrap_or(bytes.len())];
    if quote.is_some() { value.len() } else { value.trim_end_matches([',', ';']).len() }
}
