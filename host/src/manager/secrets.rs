//! Tells what in a client's entry or an address may be a secret. A false alarm only costs the
//! user a line to write, so these rules go beyond those by which a file's lines are withheld.

use repo_files::Redacted;
use url::Url;

const SECRET_WORDS: [&str; 10] =
    ["token", "secret", "pass", "pwd", "key", "auth", "credential", "cookie", "bearer", "pin"];

/// Whether a variable's value is plainly a setting: a switch, a small number or a path.
pub fn is_plain_setting(name: &str, value: &str) -> bool {
    let is_path = ["/", "./", "~/"].iter().any(|start| value.starts_with(start))
        || value.get(1..3) == Some(":\\");
    let is_plain = value.is_empty()
        || value.to_lowercase().parse::<bool>().is_ok()
        || value.parse::<u16>().is_ok();
    !is_secret_name(name) && (is_plain || is_path && !holds_secret(value))
}

/// The position of the first word of a command that may hold a secret.
pub fn find_in(words: &[String]) -> Option<usize> {
    // As a shell's command with a word on each line, so that a withheld line's number is its word's.
    let lines: Vec<_> = words.iter().map(|word| word.replace('\n', " ")).collect();
    let shown = Redacted::message(lines.join(" \\\n"));
    (0..words.len()).find(|&index| {
        let follows_flag = index.checked_sub(1).map(|before| &words[before]).is_some_and(|flag| {
            flag.starts_with('-') && !flag.contains('=') && is_secret_name(flag)
        });
        shown.is_withheld(index)
            || follows_flag && !words[index].starts_with('-')
            || holds_secret(&words[index])
    })
}

/// Whether one word, such as an argument or a query, may hold a secret.
pub fn holds_secret(word: &str) -> bool {
    // Such as `--api-key=…`, `?token=…`, `Authorization: …` and `{"password": …}`.
    let mut names = word.split_inclusive(['=', ':']).filter(|part| part.ends_with(['=', ':']));
    let is_named =
        names.any(|part| is_secret_name(part.rsplit(['/', '?', '&', ' ']).next().unwrap_or(part)));
    let has_login = word.split(['=', ' ']).filter_map(|part| Url::parse(part).ok()).any(|url| {
        url.password().is_some() || url.scheme().starts_with("http") && !url.username().is_empty()
    });
    // A whole command may be one word, as after `sh -c`.
    let inner: Vec<_> = word.split_whitespace().map(String::from).collect();
    is_named || has_login || has_random_run(word) || inner.len() > 1 && find_in(&inner).is_some()
}

fn is_secret_name(name: &str) -> bool {
    let name = name.to_lowercase();
    SECRET_WORDS.iter().any(|word| name.contains(word))
}

/// Whether it has a stretch that looks generated, as a token or a UUID does.
fn has_random_run(word: &str) -> bool {
    let is_mixed =
        |run: &str| run.contains(|c: char| c.is_ascii_digit()) && run.contains(char::is_alphabetic);
    word.split(|c: char| !c.is_ascii_alphanumeric()).any(|run| run.len() >= 20 && is_mixed(run))
        || word.split(|c: char| !c.is_ascii_hexdigit() && c != '-').any(|run| run.len() >= 32)
}
