//! Matches paths against the patterns of one ignore file, as `gitignore(5)` defines them.
//!
//! The `ignore` crate reads another language: braces are alternatives there, and `[[:digit:]]` is
//! no class. It also compiles patterns to automata, which a hostile file makes overflow the stack
//! or take a gigabyte. This matcher compiles nothing and does not recurse.

use rustc_hash::FxHashMap;

/// No path is this long.
const MAX_PATTERN_BYTES: usize = 4096;

enum Token {
    Byte(u8),
    /// `?`.
    Any,
    Star,
    /// The bytes that `[…]` takes.
    Class(Box<[u64; 4]>),
}

/// The part of a pattern between two slashes.
enum Segment {
    Name(Vec<Token>),
    /// `**`: any number of names.
    Folders,
}

struct Pattern {
    segments: Vec<Segment>,
    /// Without a slash, a pattern is matched against a path's last name alone.
    is_anchored: bool,
    is_negated: bool,
    only_folders: bool,
}

/// What a name must start or end with for a pattern to match it.
#[derive(PartialEq, Eq, Hash)]
enum Needs {
    First(u8),
    Last(u8),
    Nothing,
}

pub(super) struct Patterns {
    patterns: Vec<Pattern>,
    /// The positions of the patterns. Most are never tried on a given name.
    by_need: FxHashMap<Needs, Vec<usize>>,
    ignores_case: bool,
}

impl Patterns {
    /// As in git, a malformed pattern matches nothing and the others still hold.
    pub(super) fn parse(file: &[u8], ignores_case: bool) -> Self {
        let text = String::from_utf8_lossy(file);
        let text = if ignores_case { text.to_ascii_lowercase().into() } else { text };
        let lines = text.trim_start_matches('\u{feff}').lines();
        let patterns: Vec<_> = lines.filter_map(Pattern::parse).collect();
        let mut by_need = FxHashMap::<_, Vec<_>>::default();
        for (position, pattern) in patterns.iter().enumerate() {
            by_need.entry(pattern.needs()).or_default().push(position);
        }
        Self { patterns, by_need, ignores_case }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    /// Says whether the last pattern that matches ignores a path or takes it back in. The path is
    /// from the ignore file's folder.
    pub(super) fn ignores(&self, path: &str, is_folder: bool) -> Option<bool> {
        let lower = self.ignores_case.then(|| path.to_ascii_lowercase());
        let path = lower.as_deref().unwrap_or(path).as_bytes();
        let name = path.rsplit(|byte| *byte == b'/').next()?;
        let last_match = |needs: &Needs| {
            let mut positions = self.by_need.get(needs)?.iter().rev();
            positions.find(|at| self.patterns[**at].matches(path, name, is_folder))
        };
        let met = [Needs::First(*name.first()?), Needs::Last(*name.last()?), Needs::Nothing];
        met.iter().filter_map(last_match).max().map(|at| !self.patterns[*at].is_negated)
    }
}

impl Pattern {
    fn parse(line: &str) -> Option<Self> {
        if line.starts_with('#') || line.len() > MAX_PATTERN_BYTES {
            return None;
        }
        let trimmed = line.trim_end_matches(' ');
        let keeps_a_space = (trimmed.len() - trimmed.trim_end_matches('\\').len()) % 2 == 1;
        let line = if keeps_a_space { line.get(..=trimmed.len())? } else { trimmed };
        let (is_negated, line) = line.strip_prefix('!').map_or((false, line), |rest| (true, rest));
        let (only_folders, line) =
            line.strip_suffix('/').map_or((false, line), |rest| (true, rest));
        let is_anchored = line.contains('/');
        let mut rest = line.strip_prefix('/').unwrap_or(line).as_bytes();
        let (mut segments, mut tokens) = (Vec::new(), Vec::new());
        while let Some(&byte) = rest.split_off_first() {
            let token = match byte {
                b'\\' => Token::Byte(*rest.split_off_first()?),
                b'?' => Token::Any,
                b'*' => Token::Star,
                b'[' => Token::Class(Box::new(class(&mut rest)?)),
                _ => Token::Byte(byte),
            };
            match token {
                Token::Byte(b'/') => segments.push(Segment::of(std::mem::take(&mut tokens))),
                _ => tokens.push(token),
            }
        }
        if tokens.is_empty() {
            return None;
        }
        match Segment::of(tokens) {
            // A closing `**` takes what is inside a folder, and not the folder itself.
            Segment::Folders => {
                segments.extend([Segment::Folders, Segment::Name(vec![Token::Star])])
            }
            name => segments.push(name),
        }
        Some(Self { segments, is_anchored, is_negated, only_folders })
    }

    fn needs(&self) -> Needs {
        match self.segments.last() {
            Some(Segment::Name(tokens)) => match tokens[..] {
                [Token::Byte(byte), ..] => Needs::First(byte),
                [.., Token::Byte(byte)] => Needs::Last(byte),
                _ => Needs::Nothing,
            },
            _ => Needs::Nothing,
        }
    }

    fn matches(&self, path: &[u8], name: &[u8], is_folder: bool) -> bool {
        let names = if self.is_anchored { path } else { name }.split(|byte| *byte == b'/');
        let is_star = |segment: &Segment| matches!(segment, Segment::Folders);
        (is_folder || !self.only_folders)
            && wildcard_match(&self.segments, names, is_star, Segment::takes)
    }
}

impl Segment {
    fn of(tokens: Vec<Token>) -> Self {
        match tokens.len() > 1 && tokens.iter().all(|token| matches!(token, Token::Star)) {
            true => Self::Folders,
            false => Self::Name(tokens),
        }
    }

    fn takes(&self, name: &[u8]) -> bool {
        let Self::Name(tokens) = self else { return false };
        let takes = |token: &Token, byte: &u8| match token {
            Token::Byte(wanted) => wanted == byte,
            Token::Class(set) => set[usize::from(byte / 64)] >> (byte % 64) & 1 == 1,
            Token::Any | Token::Star => true,
        };
        // Most patterns are `*.ext`, which this settles without a search.
        let fixed_end = tokens.iter().rev().take_while(|token| !matches!(token, Token::Star));
        fixed_end.zip(name.iter().rev()).all(|(token, byte)| takes(token, byte))
            && wildcard_match(tokens, name.iter(), |token| matches!(token, Token::Star), takes)
    }
}

/// Matches a pattern in which a star takes any number of items and all else takes one. On a
/// mismatch only the latest star takes one item more, since an earlier one could gain nothing.
fn wildcard_match<P, I: Iterator + Clone>(
    pattern: &[P],
    mut items: I,
    is_star: impl Fn(&P) -> bool,
    takes: impl Fn(&P, I::Item) -> bool,
) -> bool {
    let (mut at, mut latest_star) = (0, None);
    loop {
        if pattern.get(at).is_some_and(&is_star) {
            at += 1;
            latest_star = Some((at, items.clone()));
            continue;
        }
        let Some(item) = items.next() else { return at == pattern.len() };
        if pattern.get(at).is_some_and(|part| takes(part, item)) {
            at += 1;
        } else if let Some((after, rest)) = &mut latest_star {
            rest.next();
            (at, items) = (*after, rest.clone());
        } else {
            return false;
        }
    }
}

/// Reads what follows a `[`, up to and with its `]`.
fn class(rest: &mut &[u8]) -> Option<[u64; 4]> {
    let is_negated = matches!(rest.first(), Some(b'!' | b'^'));
    *rest = &rest[usize::from(is_negated)..];
    let (mut set, mut previous, mut is_first) = ([0_u64; 4], None, true);
    let mut add = |byte: u8| set[usize::from(byte / 64)] |= 1 << (byte % 64);
    let unescaped = |byte: u8, rest: &mut &[u8]| match byte {
        b'\\' => rest.split_off_first().copied(),
        _ => Some(byte),
    };
    loop {
        let byte = *rest.split_off_first()?;
        let bracketed = rest.split(|byte| *byte == b']').next()?;
        match (byte, previous.take(), bracketed) {
            (b']', ..) if !is_first => break,
            (b'-', Some(low), [_, ..]) => {
                (low..=unescaped(*rest.split_off_first()?, rest)?).for_each(&mut add);
            }
            (b'[', _, [b':', name @ .., b':']) => {
                (0..128).filter(named_class(name)?).for_each(&mut add);
                rest.split_off(..=bracketed.len())?;
            }
            _ => add(*previous.insert(unescaped(byte, rest)?)),
        }
        is_first = false;
    }
    Some(set.map(|bits| if is_negated { !bits } else { bits }))
}

fn named_class(name: &[u8]) -> Option<fn(&u8) -> bool> {
    Some(match name {
        b"alnum" => u8::is_ascii_alphanumeric,
        b"alpha" => u8::is_ascii_alphabetic,
        b"blank" => |byte| matches!(byte, b' ' | b'\t'),
        b"cntrl" => u8::is_ascii_control,
        b"digit" => u8::is_ascii_digit,
        b"graph" => u8::is_ascii_graphic,
        b"lower" => u8::is_ascii_lowercase,
        b"print" => |byte| matches!(byte, b' '..=b'~'),
        b"punct" => u8::is_ascii_punctuation,
        b"space" => u8::is_ascii_whitespace,
        b"upper" => u8::is_ascii_uppercase,
        b"xdigit" => u8::is_ascii_hexdigit,
        _ => return None,
    })
}
