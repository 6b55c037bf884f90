//! Splits text into identifiers, and identifiers into words.

/// Yields each run of letters, digits and underscores.
///
/// Chinese and Japanese put no spaces between words, and Korean joins particles to them. As in
/// most search engines, a run in those scripts yields each pair of neighbouring characters.
pub fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = skip(text, at, false);
        at = skip(text, start, true);
        if start < at {
            return Some(&text[start..at]);
        }
        let mut run = text[start..].chars().take_while(|letter| is_unspaced(*letter));
        let first = run.next()?.len_utf8();
        let end = start + first + run.next().map_or(0, char::len_utf8);
        at = if run.next().is_some() { start + first } else { end };
        Some(&text[start..end])
    })
}

fn is_unspaced(letter: char) -> bool {
    // The large blocks hold only letters, and looking a character up is slow.
    matches!(letter, '\u{4e00}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}')
        || letter >= '\u{2e80}' && letter.is_alphanumeric()
}

const IDENTIFIER_BYTE: [bool; 128] = {
    let mut table = [false; 128];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

/// Advances over characters that are (or are not) part of an identifier. Only bytes outside
/// ASCII are decoded, since this loop sees every byte of a repository.
#[inline]
fn skip(text: &str, mut at: usize, inside: bool) -> usize {
    while let Some(&byte) = text.as_bytes().get(at) {
        let (is_inside, width) = match IDENTIFIER_BYTE.get(usize::from(byte)) {
            Some(&is_inside) => (is_inside, 1),
            None => {
                let letter = text[at..].chars().next().unwrap_or_default();
                if is_unspaced(letter) {
                    break;
                }
                (letter.is_alphanumeric(), letter.len_utf8())
            }
        };
        if is_inside != inside {
            break;
        }
        at += width;
    }
    at
}

/// Yields the words of one identifier, in their own case: `parseHTTP_urls2` gives `parse`,
/// `HTTP`, `urls` and `2`.
pub fn words(identifier: &str) -> impl Iterator<Item = &str> {
    let mut rest = identifier;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches('_');
        let (word, tail) = rest.split_at(first_word_length(rest));
        rest = tail;
        (!word.is_empty()).then_some(word)
    })
}

fn first_word_length(text: &str) -> usize {
    let mut letters = text.char_indices();
    let Some((_, mut previous)) = letters.next() else {
        return 0;
    };
    for (at, letter) in letters {
        let starts_word = letter == '_'
            || letter.is_ascii_digit() != previous.is_ascii_digit()
            || letter.is_uppercase()
                && (!previous.is_uppercase() || ends_acronym(&text[at + letter.len_utf8()..]));
        if starts_word {
            return at;
        }
        previous = letter;
    }
    text.len()
}

/// Tells whether a capital followed by `rest` starts a word, as in `HTTPServer`. One small
/// letter is taken as the acronym's own, as in `URLs` and `IPv6`.
fn ends_acronym(rest: &str) -> bool {
    rest.chars().take(2).filter(|c| c.is_lowercase()).count() == 2
}
