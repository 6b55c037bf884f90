//! Judges a value by its looks.

/// Says whether a value stands for a secret that is kept elsewhere, or shows where one would go.
pub(super) fn is_stand_in(value: &str) -> bool {
    #[rustfmt::skip]
    const NOTHING: [&str; 23] = [
        "", "~", "null", "nil", "none", "undefined", "true", "false", "yes", "no", "on", "off",
        // A workflow's permissions, and a schema's types.
        "read", "write", "string", "required", "optional",
        // What a log says of a test or a login.
        "passed", "failed", "skipped", "missing", "invalid", "expired",
    ];
    let lower = value.to_ascii_lowercase();
    let is_name =
        |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let is_wrapped = |(open, close)| value.starts_with(open) && value.ends_with(close);
    NOTHING.contains(&&*lower)
        || ["${", "$(", "{{", "#{", "<%", "%("].iter().any(|opener| value.starts_with(opener))
        || ["[withheld", "...", "***", "xxxx"].iter().any(|mark| lower.starts_with(mark))
        || [('<', '>'), ('{', '}'), ('[', ']'), ('%', '%'), ('@', '@')].into_iter().any(is_wrapped)
        || !value.contains(char::is_alphanumeric)
        || !looks_random(value)
            && (value.strip_prefix(['$', '%']).is_some_and(is_name)
                || lower
                    .strip_prefix("your")
                    .is_some_and(|rest| is_label(rest) || rest.starts_with(['-', '_', ' ']))
                || value.starts_with(['/', '<'])
                || ["./", "~/", "$env:"].iter().any(|start| lower.starts_with(start))
                || ["${", "{{", "://"].iter().any(|part| value.contains(part)))
}

/// Says whether a value is what manuals and tests write in a password's place.
pub(super) fn is_example(value: &str) -> bool {
    #[rustfmt::skip]
    const EXAMPLES: [&str; 10] =
        ["password", "pass", "passwd", "pwd", "pw", "p", "secret", "token", "bar", "mypassword"];
    EXAMPLES.iter().any(|example| value.eq_ignore_ascii_case(example))
}

/// Says whether a value speaks of a secret, as a prompt or a variable's name does.
pub(super) fn is_label(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    ["pass", "pwd", "secret", "token", "key"].iter().any(|word| lower.contains(word))
}

/// Says whether a value looks made by a machine.
///
/// Random text changes between lower case, upper case, digits and signs at over 40% of its
/// characters. Names change only between their words. Hexadecimal text, such as a UUID, has too few
/// kinds of character for that to be sure.
pub(super) fn looks_random(value: &str) -> bool {
    let is_hex = value.len() >= 32 && value.bytes().all(|b| b.is_ascii_hexdigit() || b == b'-');
    value.len() >= 8
        && is_one_word(value)
        && changes(value) * if is_hex { 16 } else { 4 } >= value.len()
}

/// Says whether a value could be a password that a person chose, or a short random one.
pub(super) fn looks_chosen(value: &str) -> bool {
    let has = |class: fn(&u8) -> bool| value.as_bytes().iter().any(class);
    value.len() >= 7
        && is_one_word(value)
        && (has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic)
            || changes(value) * 5 >= value.len())
}

fn is_one_word(value: &str) -> bool {
    value.bytes().all(|byte| byte.is_ascii_graphic())
}

fn changes(value: &str) -> usize {
    #[derive(PartialEq)]
    enum Class {
        Lower,
        Upper,
        Digit,
        Sign,
        Joiner,
    }
    let class = |byte: u8| match byte {
        b'a'..=b'z' => Class::Lower,
        b'A'..=b'Z' => Class::Upper,
        b'0'..=b'9' => Class::Digit,
        b'!' | b'#' | b'$' | b'&' | b'*' | b'+' | b'@' | b'^' => Class::Sign,
        _ => Class::Joiner,
    };
    let is_change = |pair: &&[u8]| match (class(pair[0]), class(pair[1])) {
        (Class::Upper, Class::Lower) | (Class::Joiner, _) | (_, Class::Joiner) => false,
        (before, after) => before != after,
    };
    value.as_bytes().windows(2).filter(is_change).count()
}
