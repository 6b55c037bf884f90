//! Segment IDs, spec IDs, and the shorthands that name several specs at once.

use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::FxBuildHasher;

const MAX_LENGTH: usize = 100;
const RANGE_WORDS: [&str; 8] = ["through", "thru", "to", "...", "..=", "..", "…", "–"];
const STANDARDS: [&str; 14] = [
    "AES", "CRC", "CVE", "CWE", "ECMA", "FIPS", "HTTP", "IEC", "IEEE", "ISO", "RFC", "RSA", "SHA",
    "UTF",
];

pub fn is_segment_id(id: &str) -> bool {
    id.len() <= MAX_LENGTH
        && id.starts_with(|c: char| c.is_ascii_lowercase())
        && !id.ends_with('-')
        && id.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b == b'-')
}

pub fn is_prefix(prefix: &str) -> bool {
    prefix.len() <= MAX_LENGTH
        && prefix.starts_with(|c: char| c.is_ascii_uppercase())
        && prefix.split('-').all(|part| !part.is_empty() && part.bytes().all(is_id_byte))
}

pub fn is_spec_id(id: &str) -> bool {
    spec_id_at(id.as_bytes()) == Some(id)
}

/// `SHA-256` and `RFC-7231` have the shape of a spec ID. `HTTP-001` is one.
pub fn is_standard(id: &str) -> bool {
    let Some((name, rest)) = id.split_once('-') else { return false };
    STANDARDS.contains(&name) && rest.starts_with(|c| matches!(c, '1'..='9'))
}

pub fn is_commit_hash(text: &str) -> bool {
    (7..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_id_byte(byte: u8) -> bool {
    byte.is_ascii_uppercase() || byte.is_ascii_digit()
}

/// The spec ID that the text starts with.
pub fn spec_id_at(text: &[u8]) -> Option<&str> {
    text.first().filter(|first| first.is_ascii_uppercase())?;
    let is_boundary = |at: usize| text.get(at).is_none_or(|byte| !byte.is_ascii_alphanumeric());
    let (mut at, mut parts, mut has_digit, mut end) = (0, 0, false, None);
    while at < MAX_LENGTH && text.get(at).copied().is_some_and(is_id_byte) {
        while text.get(at).copied().is_some_and(is_id_byte) {
            has_digit |= text[at].is_ascii_digit();
            at += 1;
        }
        parts += 1;
        let has_suffix =
            text[at - 1].is_ascii_digit() && text.get(at).is_some_and(u8::is_ascii_lowercase);
        let stop = at + usize::from(has_suffix);
        if parts > 1 && has_digit && stop <= MAX_LENGTH && is_boundary(stop) {
            end = Some(stop);
        }
        if text.get(at) != Some(&b'-') {
            break;
        }
        at += 1;
    }
    str::from_utf8(&text[..end?]).ok()
}

/// An ID less its last component.
pub fn stem(id: &str) -> &str {
    id.rsplit_once('-').map_or(id, |(stem, _)| stem)
}

/// The first component of an ID or a prefix.
pub fn namespace(id: &str) -> &str {
    id.split_once('-').map_or(id, |(first, _)| first)
}

/// The digits that an ID's last component starts with.
pub fn digits(id: &str) -> &str {
    let last = id.rsplit_once('-').map_or("", |(_, last)| last);
    &last[..last.bytes().take_while(u8::is_ascii_digit).count()]
}

pub fn number(id: &str) -> Option<u64> {
    digits(id).parse().ok()
}

/// Whether `id` is `prefix`, a hyphen and more.
pub fn has_prefix(id: &str, prefix: &str) -> bool {
    id.strip_prefix(prefix).is_some_and(|rest| rest.starts_with('-'))
}

/// What a text names.
#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Id(Box<str>),
    /// The defined specs from one ID to another with the same stem.
    Range(Box<str>, Box<str>),
    /// `CART-*`.
    Prefix(Box<str>),
}

impl Target {
    /// The IDs that must be defined for it to make sense.
    pub fn ends(&self) -> impl Iterator<Item = &str> {
        let (first, last) = match self {
            Self::Id(id) => (Some(&**id), None),
            Self::Range(first, last) => (Some(&**first), Some(&**last)),
            Self::Prefix(_) => (None, None),
        };
        first.into_iter().chain(last)
    }
}

/// An ID with the shorthand that hangs on it: `A-001`, `A-001/002`, `A-001 through A-007`, `A-*`.
pub struct Group {
    pub span: Range<usize>,
    pub targets: Vec<Target>,
}

/// The group that starts at `start`.
pub fn group_at(text: &[u8], start: usize) -> Option<Group> {
    if let Some(prefix) = wildcard_at(&text[start..]) {
        let span = start..start + prefix.len() + "-*".len();
        return Some(Group { span, targets: vec![Target::Prefix(prefix.into())] });
    }
    let first = spec_id_at(&text[start..])?;
    let mut end = start + first.len();
    let mut targets = vec![Target::Id(first.into())];
    loop {
        if let Some(Target::Id(from)) = targets.last()
            && let Some((to, length)) = range_end(from, &text[end..])
        {
            let range = Target::Range(from.clone(), to);
            targets.pop();
            targets.push(range);
            end += length;
        } else if let Some((id, length)) = further_number(first, &text[end..]) {
            targets.push(Target::Id(id));
            end += length;
        } else {
            return Some(Group { span: start..end, targets });
        }
    }
}

/// Every group in a text.
pub fn groups(text: &[u8]) -> impl Iterator<Item = Group> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let start = at + text[at..].iter().position(u8::is_ascii_uppercase)?;
            at = start + 1;
            // `X-CART-001` holds no `CART-001`.
            let before = text[..start].strip_suffix(b"-").unwrap_or(&text[..start]);
            let is_inside = before.last().is_some_and(|&byte| match before.len() == start {
                true => byte.is_ascii_alphanumeric(),
                false => byte.is_ascii_uppercase(),
            });
            if !is_inside && let Some(group) = group_at(text, start) {
                at = group.span.end;
                return Some(group);
            }
        }
    })
}

/// A Bloom filter of the stems and namespaces that a text's [`groups`] have. It may claim one that
/// is not there, and never denies one that is.
#[derive(Clone, Copy, Default)]
pub struct Sketch(u64);

impl Sketch {
    pub fn of(text: &[u8]) -> Self {
        let mut bits = 0;
        // Hyphens are rarer than capitals, and quicker to find.
        for hyphen in memchr::memchr_iter(b'-', text) {
            let part = text[..hyphen].iter().rev().take_while(|&&byte| is_id_byte(byte));
            let rest = &text[hyphen - part.count()..];
            if rest[0].is_ascii_uppercase() {
                for name in wildcard_at(rest).into_iter().chain(spec_id_at(rest).map(stem)) {
                    bits |= Self::bits(name) | Self::bits(namespace(name));
                }
            }
        }
        Self(bits)
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn may_hold(self, name: &str) -> bool {
        self.0 & Self::bits(name) == Self::bits(name)
    }

    fn bits(name: &str) -> u64 {
        let hash = FxBuildHasher.hash_one(name);
        1 << (hash % 64) | 1 << (hash / 64 % 64)
    }
}

fn wildcard_at(text: &[u8]) -> Option<&str> {
    let run = text.iter().take(MAX_LENGTH).take_while(|&&byte| is_id_byte(byte) || byte == b'-');
    let (word, rest) = text.split_at(run.count());
    let word = word.strip_suffix(b"-").filter(|_| rest.starts_with(b"*"))?;
    str::from_utf8(word).ok().filter(|prefix| is_prefix(prefix))
}

/// What follows the bytes at the start of `text` that are among `skipped`.
pub fn skip<'a>(text: &'a [u8], skipped: &[u8]) -> &'a [u8] {
    &text[text.iter().take_while(|byte| skipped.contains(byte)).count()..]
}

/// Reads ` through A-007` or `..007`, giving the ID and the length read.
fn range_end(from: &str, text: &[u8]) -> Option<(Box<str>, usize)> {
    let rest = skip(text, b" \t`*");
    let rest = RANGE_WORDS.iter().find_map(|word| rest.strip_prefix(word.as_bytes()))?;
    let rest = skip(rest, b" \t`*");
    let (to, length) = match spec_id_at(rest) {
        Some(to) => (to.into(), to.len()),
        None => sibling_at(from, rest)?,
    };
    (stem(&to) == stem(from) && number(from)? <= number(&to)?)
        .then(|| (to, text.len() - rest.len() + length))
}

/// Reads `/002` or `, 002`, giving the ID and the length read.
fn further_number(first: &str, text: &[u8]) -> Option<(Box<str>, usize)> {
    let rest = skip(text.strip_prefix(b"/").or(text.strip_prefix(b","))?, b" ");
    let (id, length) = sibling_at(first, rest)?;
    // In `CART-001, 100 items` the number is prose.
    let is_count = text[0] == b',' && rest[0] != b'0' && starts_prose(&rest[length..]);
    (!is_count).then(|| (id, text.len() - rest.len() + length))
}

/// Whether a blank and a word come next.
pub fn starts_prose(text: &[u8]) -> bool {
    matches!(text, [b' ', next, ..] if next.is_ascii_lowercase()) && !text.starts_with(b" and ")
}

/// Reads a bare number as wide as that of `id`, as the ID with the same stem.
fn sibling_at(id: &str, text: &[u8]) -> Option<(Box<str>, usize)> {
    let width = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let length = text.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
    if width == 0 || width != digits(id).len() || length > width + 1 {
        return None;
    }
    let sibling = format!("{}-{}", stem(id), str::from_utf8(&text[..length]).ok()?);
    is_spec_id(&sibling).then(|| (sibling.into(), length))
}
