//! Finds a name in a text.

/// Tells the characters that names are made of. `$` is not one, so that `$total` and `${total}`
/// both hold `total`.
pub fn is_name_char(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// Yields the byte offsets at which a name stands as a whole word, in code, comments or strings.
pub fn occurrences<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = usize> + 'a {
    // Chinese and Japanese put no space between a name and the prose around it.
    let continues = move |letter| is_name_char(letter) && (letter < '\u{2e80}' || !name.is_ascii());
    memchr::memmem::find_iter(text.as_bytes(), name).filter(move |&at| {
        !name.is_empty()
            && !text[..at].ends_with(continues)
            && !text[at + name.len()..].starts_with(continues)
    })
}
