//! Whether an unknown name was meant as a known one.

/// Says whether `word` is `name` in another case or punctuation, with one slip, or with a part
/// added or dropped at one end. Unknown names are allowed wherever this is asked, so it is stricter
/// than a hint for a sure mistake: `comment` is not `document`, nor `remarks` `returns`.
pub fn resembles(word: &str, name: &str) -> bool {
    let fold = |text: &str| -> String {
        text.chars().take(60).filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
    };
    let (word, name) = (fold(word), fold(name));
    let extends = |long: &str, short: &str| long.starts_with(short) || long.ends_with(short);
    word.len() >= 3
        && (extends(&word, &name)
            || extends(&name, &word)
            || strsim::osa_distance(&word, &name) <= 1)
}
