//! Finds the passwords in addresses such as `postgres://shop:PASSWORD@db/shop`.

use std::ops::Range;

use super::literal::{is_example, is_stand_in, looks_random};
use super::window;

const MAX_AUTHORITY_BYTES: usize = 512;

pub(super) fn find(text: &str, found: &mut Vec<Range<usize>>) {
    let places = |mark: &'static str| memchr::memmem::find_iter(text.as_bytes(), mark);
    // JSON may escape its slashes.
    let schemes = ["://", r":\/\/"].into_iter();
    let logins = schemes.flat_map(|mark| places(mark).map(move |at| at + mark.len()));
    // Go's addresses for MySQL have no scheme.
    let bare_logins = places("@tcp(").map(|at| {
        let before = text.as_bytes()[..at].iter().rev().take(MAX_AUTHORITY_BYTES);
        at - before.take_while(|byte| byte.is_ascii_graphic() && !b"\"'`=".contains(byte)).count()
    });
    // Oracle's have `USER/PASSWORD@`.
    for start in places(":thin:").map(|at| at + ":thin:".len()) {
        let login = window(text, start, MAX_AUTHORITY_BYTES).split_once('@').unwrap_or_default().0;
        let password = password_of(&login.replacen('/', ":", 1));
        let password = password.filter(|_| !login.contains(char::is_whitespace));
        found.extend(password.map(|bytes| start + bytes.start..start + bytes.end));
    }
    for start in logins.chain(bare_logins) {
        let password = password(window(text, start, MAX_AUTHORITY_BYTES));
        found.extend(password.map(|bytes| start + bytes.start..start + bytes.end));
    }
}

fn password(rest: &str) -> Option<Range<usize>> {
    let address = rest.split(|c: char| c.is_whitespace() || "\"'`<>".contains(c)).next()?;
    // People leave `@`, `/` and `#` in a password unescaped, and many clients accept that.
    let first_at = address.find('@')?;
    let host_end =
        address[first_at..].find(['/', '?', ',']).map_or(address.len(), |n| first_at + n);
    password_of(&address[..address[..host_end].rfind('@')?])
}

/// Returns the secret part of `USER:PASSWORD`.
pub(super) fn password_of(login: &str) -> Option<Range<usize>> {
    let user = login.split(':').next()?;
    // A token can stand in the user's place.
    if user.len() >= 20 && !user.contains('/') && looks_random(user) {
        return Some(0..login.len());
    }
    let password = login.split_once(':')?.1;
    // As in `localhost:4873/@scope/name`.
    let is_port = password.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok());
    let is_other =
        user.contains(['/', '[']) || is_port || is_example(password) || is_stand_in(password);
    (!is_other).then_some(user.len() + 1..login.len())
}
