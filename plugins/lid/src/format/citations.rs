//! Finds `@spec` citations in the bytes of any file. Comment syntax plays no part.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use memchr::{memchr, memchr_iter, memrchr};

use super::id::{self, Group, Target, skip};
use super::kind::{Kind, rust_test_ranges};

const KEYWORD: &[u8] = b"@spec";
const COMMENT_LEADERS: &[u8] = b" \t/*#-;!<%'";
static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(KEYWORD));

pub struct Citation {
    pub target: Target,
    pub line: u32,
    pub kind: Kind,
    /// False for an ID in a remark, which counts only if it is defined: `UTF-8` is no fault.
    pub listed: bool,
    /// Whether it stands in a string after other words, as an example in a help text does.
    pub is_quoted: bool,
}

/// A line with citations.
pub struct CitingLine {
    pub span: Range<usize>,
    /// Each group, with its place in the line, and whether it is in a list.
    groups: Vec<(Group, bool)>,
}

pub fn parse(path: &str, bytes: &[u8]) -> Vec<Citation> {
    let lines = citing_lines(bytes);
    if lines.is_empty() {
        return Vec::new();
    }
    let kind = Kind::of(path);
    let is_rust = kind == Kind::Code && path.ends_with(".rs");
    let tests = if is_rust { rust_test_ranges(bytes) } else { Vec::new() };
    let (mut citations, mut line, mut counted) = (Vec::new(), 1, 0);
    for CitingLine { span, groups } in lines {
        line += memchr_iter(b'\n', &bytes[counted..span.start]).count() as u32;
        counted = span.start;
        let test = tests.get(tests.partition_point(|test| test.end <= span.start));
        let kind = if test.is_some_and(|test| test.start < span.end) { Kind::Test } else { kind };
        let is_quoted = is_in_sentence(&bytes[span]);
        for (group, listed) in groups {
            let named = group.targets.into_iter().filter(|t| !matches!(t, Target::Prefix(_)));
            citations.extend(named.map(|target| Citation {
                target,
                line,
                kind,
                listed,
                is_quoted,
            }));
        }
    }
    citations.shrink_to_fit();
    citations
}

/// Whether the line's keyword stands inside quotes that open with a word.
fn is_in_sentence(line: &[u8]) -> bool {
    let before = &line[..FINDER.find(line).unwrap_or(0)];
    [b'"', b'\''].into_iter().any(|quote| {
        let is_open = memchr_iter(quote, before).count() % 2 == 1;
        let opening = memrchr(quote, before).filter(|_| is_open);
        let is_closed = memchr(quote, &line[before.len()..]).is_some();
        is_closed && opening.is_some_and(|at| before[at..].iter().any(u8::is_ascii_alphabetic))
    })
}

/// The lines that hold the keyword, and those on which a list goes on.
pub fn citing_lines(bytes: &[u8]) -> Vec<CitingLine> {
    let mut lines = Vec::new();
    let (mut at, mut goes_on) = (0, false);
    while at < bytes.len() {
        let start = match goes_on {
            true => at,
            false => match FINDER.find(&bytes[at..]) {
                Some(found) => memrchr(b'\n', &bytes[at..at + found]).map_or(at, |i| at + i + 1),
                None => break,
            },
        };
        let end = memchr(b'\n', &bytes[start..]).map_or(bytes.len(), |length| start + length);
        let groups;
        (groups, goes_on) = read_line(&bytes[start..end], goes_on);
        if !groups.is_empty() {
            lines.push(CitingLine { span: start..end, groups });
        }
        at = end + 1;
    }
    lines
}

/// Gives the line's groups, and whether its last list goes on in the next line.
fn read_line(line: &[u8], continues: bool) -> (Vec<(Group, bool)>, bool) {
    let mut listed = Vec::new();
    let mut goes_on = continues && read_list(line, skip(line, COMMENT_LEADERS), &mut listed);
    let mut cites = !listed.is_empty();
    for keyword in FINDER.find_iter(line) {
        let rest = &line[keyword + KEYWORD.len()..];
        if rest.first().is_some_and(|&byte| byte.is_ascii_alphanumeric() || byte == b'_') {
            continue;
        }
        cites = true;
        let rest = skip(rest, b" \t:([\"'`*");
        // A keyword that stands alone heads a list in the next line.
        let is_alone = ends_line(rest) && skip(&line[..keyword], COMMENT_LEADERS).is_empty();
        goes_on = is_alone || read_list(line, rest, &mut listed);
        listed.extend(miscased(line, rest));
    }
    let is_listed = |at: usize| {
        let next = listed.partition_point(|group: &Group| group.span.end <= at);
        listed.get(next).is_some_and(|group| group.span.start <= at)
    };
    let remarks: Vec<_> = id::groups(if cites { line } else { &[] })
        .filter(|group| !is_listed(group.span.start))
        .map(|group| (group, false))
        .collect();
    (listed.into_iter().map(|group| (group, true)).chain(remarks).collect(), goes_on)
}

/// Reads groups from `rest`, an end of `line`, up to prose. Says whether a comma ends the line.
fn read_list<'a>(line: &'a [u8], mut rest: &'a [u8], listed: &mut Vec<Group>) -> bool {
    let mut previous: Option<&str> = None;
    let mut separated = true;
    while let Some(group) = id::group_at(line, line.len() - rest.len()) {
        let (own, after) = (id::spec_id_at(rest), &line[group.span.end..]);
        // In `CART-001 TAX-004`, `CART-001, UTF-8` and `CART-001, BUG-1234 too`, prose has begun.
        if let Some((previous, own)) = previous.zip(own)
            && id::namespace(own) != id::namespace(previous)
            && (!separated
                || id::is_standard(own)
                || (id::starts_prose(after) && id::digits(own).len() != id::digits(previous).len()))
        {
            return false;
        }
        previous = own;
        listed.push(group);
        let mut after = skip(after, b" \t`*\"'");
        if after.starts_with(b"(")
            && let Some(close) = memchr(b')', &after[..after.len().min(200)])
            && after[close + 1..].starts_with(b",")
        {
            after = &after[close + 1..];
        }
        if after.strip_prefix(b",").is_some_and(ends_line) {
            return true;
        }
        rest = skip(after, b" \t,;&+/");
        rest = rest.strip_prefix(b"and ").unwrap_or(rest);
        separated = rest.len() < after.len();
        rest = skip(rest, b" \t`*\"'");
    }
    false
}

/// Whether no more than the end of a comment is left.
fn ends_line(rest: &[u8]) -> bool {
    matches!(rest.trim_ascii(), b"" | b"*/" | b"-->")
}

/// `@spec cart-001` is kept as written, so that it is reported rather than lost.
fn miscased(line: &[u8], rest: &[u8]) -> Option<Group> {
    let word = rest.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'-');
    let word = str::from_utf8(&rest[..word.count()]).ok()?;
    let start = line.len() - rest.len();
    (id::spec_id_at(rest).is_none()
        && id::digits(word).len() >= 3
        && id::is_spec_id(&word.to_ascii_uppercase()))
    .then(|| Group { span: start..start + word.len(), targets: vec![Target::Id(word.into())] })
}
