//! Tells by its name whether a key holds a secret.

use super::{Proof, Syntax};

/// In lower case, every key of interest holds one of these.
#[rustfmt::skip]
pub(super) const HINTS: [&str; 16] = [
    "pass", "pwd", "secret", "token", "key", "auth", "bearer", "credential", "_pat", "_pw", "tpw",
    "dpw", "psk", "salt", "cookie", "sig=",
];

/// How keys that name a secret end, in lower case and with nothing between their words.
#[rustfmt::skip]
const ENDINGS: [&str; 35] = [
    "password", "passwort", "passwd", "passphrase", "passcode", "requirepass", "dbpass", "dbpwd",
    "bindpw", "rootpw", "secret", "token", "apikey", "accesskey", "accountkey", "appkey", "authkey",
    "encryptionkey", "licensekey", "masterkey", "privatekey", "secretkey", "secretkeybase",
    "sharedkey", "signingkey", "subscriptionkey", "authorization", "bearer", "credential",
    "credentials", "secretid", "storepass", "keypass", "smtppass", "psk",
];
/// These as often name a mode or a secret that is kept elsewhere, as in `credentials: include`.
const UNSURE_ENDINGS: [&str; 6] =
    ["auth", "authorization", "bearer", "credential", "credentials", "secretid"];
/// These count only as the last of several words: `DB_PASS`, but neither `bypass` nor `PWD`.
const LAST_WORDS: [&str; 5] = ["pass", "pwd", "pw", "auth", "pat"];
/// Keys under which each item or entry is a secret, whatever it is called.
pub(super) const COLLECTIONS: [&str; 5] =
    ["apikeys", "credentials", "passwords", "secrets", "tokens"];

pub(super) fn is_key_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

pub(super) fn letters(key: &str) -> String {
    key.chars().filter(char::is_ascii_alphabetic).map(|c| c.to_ascii_lowercase()).collect()
}

/// Returns the proof that a key asks of its value, or `None` if it names no secret.
pub(super) fn proof_for(key: &str, syntax: Syntax) -> Option<Proof> {
    let key = key.trim_end_matches(|c: char| !c.is_ascii_alphabetic());
    let letters = letters(key);
    let is_last_word = |word: &&str| {
        let start = key.len().saturating_sub(word.len());
        key[start..].eq_ignore_ascii_case(word)
            && (key[..start].ends_with(['_', '-', '.'])
                || key[..start].ends_with(char::is_lowercase)
                    && key[start..].starts_with(char::is_uppercase))
    };
    if UNSURE_ENDINGS.iter().any(|end| letters.ends_with(end)) {
        Some(Proof::Random)
    } else if ENDINGS.iter().any(|ending| letters.ends_with(ending))
        || LAST_WORDS.iter().any(is_last_word)
    {
        Some(Proof::Literal)
    } else if key == "pass" || key == "Pwd" || key == "pwd" {
        Some(if syntax == Syntax::Config { Proof::Word } else { Proof::Chosen })
    } else if syntax == Syntax::Config && has_qualifier(&letters) {
        Some(Proof::Chosen)
    } else {
        // As in `TOKEN_FOR_CI` and `STRIPE_KEY`.
        let is_near = ENDINGS.iter().any(|word| letters.contains(word))
            || ["salt", "cookie"].iter().any(|end| letters.ends_with(end))
            || key == "sig"
            || key.ends_with("_KEY")
            || syntax == Syntax::Config && key.ends_with("_key");
        (is_near && !letters.contains("public")).then_some(Proof::LongRandom)
    }
}

/// `passwordprod` and `tokens` name secrets; `passwordfile` and `tokenizer` only speak of them.
fn has_qualifier(letters: &str) -> bool {
    let words = ["password", "secret", "token", "apikey"].into_iter();
    words.filter_map(|word| Some(letters.rsplit_once(word)?.1)).any(|rest| !is_about(rest))
}

/// Says whether some letters of a key make it one that only describes a secret.
pub(super) fn is_about(letters: &str) -> bool {
    #[rustfmt::skip]
    const ABOUT: [&str; 14] = [
        "algorithm", "arn", "class", "endpoint", "file", "hasher", "id", "is", "iz", "name", "path",
        "ref", "type", "ur",
    ];
    ABOUT.iter().any(|word| letters.starts_with(word) || letters.ends_with(word))
}
