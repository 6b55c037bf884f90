//! Picks the paths out of a bullet, a table cell or an index value, and drops the remarks.

use packhost_plugin_api::text::head;
use repo_files::roles::{is_product_name, is_telling_extension, is_web_address};

use super::paths::{below, extension, glob, is_glob, normalize};
use super::text::words;

const MAX_EXPANSIONS: usize = 64;
const MAX_SHARED_FOLDERS: usize = 4;
const MAX_ENTRY_BYTES: usize = 4096;
const REMARK_OPENERS: [&str; 10] = [" (", "§", "—", "–", " - ", " -- ", ";", "→", " -> ", ": "];

/// Which of an arrow doc's lists a reference is in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Section {
    Hld,
    Lld,
    Ears,
    Tests,
    Code,
    /// A row or a label of the project's own.
    Other,
}

impl Section {
    /// Reads a heading or a label by its first word.
    pub fn named(label: &str) -> Option<Self> {
        Some(match words(label).next()?.to_ascii_lowercase().as_str() {
            "hld" | "hlds" => Self::Hld,
            "lld" | "llds" => Self::Lld,
            "ears" | "specs" | "spec" => Self::Ears,
            "tests" | "test" => Self::Tests,
            "code" | "source" | "sources" => Self::Code,
            _ => return None,
        })
    }
}

/// A file, folder or glob that a document points at.
#[derive(Clone, Debug)]
pub struct Reference {
    pub written: String,
    pub line: u32,
    /// What it may mean, from the root, likeliest first. Empty if it leaves the root.
    pub candidates: Vec<String>,
    /// False for what may as well be prose, such as `read/write`: no fault if nothing is there.
    pub certain: bool,
}

impl Reference {
    /// The path from the root, if it has one. A folder keeps no closing slash.
    pub fn shown(&self) -> &str {
        self.candidates.first().unwrap_or(&self.written)
    }

    /// A test of whether a file is, lies under or matches what this points at.
    pub fn matcher(&self) -> impl Fn(&str) -> bool {
        let globs: Vec<_> = self
            .candidates
            .iter()
            .filter(|path| is_glob(path))
            .filter_map(|path| glob(path))
            .collect();
        move |file| {
            self.candidates.iter().any(|path| path == file || below(file, path).is_some())
                || globs.iter().any(|glob| glob.is_match(file))
        }
    }
}

/// The paths that `text` starts with, in a document in the folder `home`.
pub fn leading_paths(text: &str, line: u32, home: &str) -> Vec<Reference> {
    let mut references: Vec<Reference> = Vec::new();
    let mut rest = after_label(head(text, MAX_ENTRY_BYTES).trim());
    while let Some((token, after)) = next_token(rest) {
        let Some((path, certain)) = token.path() else { break };
        let beside = references.last().and_then(|last| last.candidates.first());
        let beside = beside.cloned().unwrap_or_default();
        for written in expand_braces(&path) {
            // After the first path of a list, the folders that they share are often left out.
            let shared = beside.rmatch_indices('/').map(|(at, _)| &beside[..at]);
            let bases = match token {
                Token::Link(_) if !written.starts_with('/') => vec![home, ""],
                _ => {
                    [""].into_iter().chain(shared.take(MAX_SHARED_FOLDERS)).chain([home]).collect()
                }
            };
            let relative = written.trim_start_matches('/');
            let candidates = bases.iter().filter_map(|base| normalize(base, relative)).collect();
            references.push(Reference { written, line, candidates, certain });
        }
        let Some(after) = after_separator(after) else { break };
        rest = after;
    }
    references
}

#[derive(Clone, Copy)]
enum Token<'a> {
    Link(&'a str),
    Span(&'a str),
    Bare(&'a str),
}

/// Skips the label of ``Coordinate systems: `a.pdf` ``.
fn after_label(text: &str) -> &str {
    let Some((label, rest)) = text.split_once(':') else { return text };
    let rest = rest.trim_start_matches('*').trim_start();
    let is_path =
        |word: &str| word.contains('/') && !word.starts_with('/') && is_file_or_folder(word);
    let is_label = !label.contains(['`', '/', '.', '[', '('])
        && (rest.starts_with(['`', '[']) || rest.split([' ', ',']).next().is_some_and(is_path));
    if is_label { rest } else { text }
}

fn next_token(text: &str) -> Option<(Token<'_>, &str)> {
    let text = match text.strip_prefix("**") {
        Some(bold) if !bold.starts_with('/') => bold.trim_start(),
        _ => text,
    };
    if let Some(span) = text.strip_prefix('`') {
        let (inside, after) = span.trim_start_matches('`').split_once('`')?;
        return Some((Token::Span(inside.trim()), after.trim_start_matches('`')));
    }
    if let Some((_, link)) = text.strip_prefix('[').and_then(|text| text.split_once("](")) {
        let end = find_outside(link, ['(', ')'], ')')?;
        return Some((Token::Link(&link[..end]), &link[end + 1..]));
    }
    let item = &text[..find_outside(text, ['{', '}'], ',').unwrap_or(text.len())];
    let item = without_remark(item);
    let first = item.split_whitespace().next()?;
    // `src/a.c lines 10–80` ends at the blank, and `My App/a.swift` does not.
    let end = if is_file_or_folder(first) { first.len() } else { item.len() };
    Some((Token::Bare(&text[..end]), &text[end..]))
}

/// Skips to the next item of a list of paths, if the list goes on.
fn after_separator(text: &str) -> Option<&str> {
    let mut text = text.trim_start_matches('*').trim_start();
    if let Some(remark) = text.strip_prefix('(') {
        text = remark[find_outside(remark, ['(', ')'], ')')? + 1..].trim_start();
    }
    if let Some(numbers) = text.strip_prefix("lines ").or(text.strip_prefix("line ")) {
        text = numbers.trim_start_matches(|c: char| c.is_ascii_digit() || " -–".contains(c));
    }
    let separators = [", and ", ",", "and ", "+", "&", "/ ", "<br>", "<br/>", "<br />"];
    separators.iter().find_map(|separator| text.strip_prefix(separator)).map(str::trim_start)
}

/// The place of the first `wanted` that no pair of brackets encloses.
fn find_outside(text: &str, [open, close]: [char; 2], wanted: char) -> Option<usize> {
    let mut depth = 0_usize;
    text.find(|c| {
        let found = c == wanted && depth == 0;
        depth = (depth + usize::from(c == open)).saturating_sub(usize::from(c == close));
        found
    })
}

fn without_remark(text: &str) -> &str {
    let openers = REMARK_OPENERS.iter().filter_map(|opener| text.find(opener));
    text[..openers.min().unwrap_or(text.len())].trim_end()
}

/// Drops `#anchor`, `:12-20`, `::function` and closing punctuation.
fn without_place(path: &str) -> &str {
    let path = path.split(['#', ':']).next().unwrap_or(path);
    let path = path.strip_suffix("**").filter(|rest| !rest.ends_with('/')).unwrap_or(path);
    path.strip_suffix('.').filter(|rest| !rest.ends_with('.')).unwrap_or(path)
}

pub(super) fn is_file_or_folder(word: &str) -> bool {
    let word = without_place(word);
    let extension = extension(word).trim_matches(['{', '}']);
    match word.contains(['/', '\\']) {
        true => word.ends_with('/') || extension.contains(|c: char| c.is_ascii_alphabetic()),
        false => is_telling_extension(extension),
    }
}

impl Token<'_> {
    /// The path in the token, and whether it can be nothing else.
    fn path(self) -> Option<(String, bool)> {
        let (Self::Link(text) | Self::Span(text) | Self::Bare(text)) = self;
        if text.contains("://") || text.starts_with("mailto:") {
            return None;
        }
        if let Self::Link(target) = self {
            let target = target.split(" \"").next()?.trim_matches(['<', '>', ' ']);
            let path = without_place(target).replace("%20", " ");
            return (!path.is_empty()).then_some((path, true));
        }
        let text = without_remark(text);
        let plain = if let Self::Bare(_) = self { without_markup(text) } else { text.into() };
        let text = &*plain;
        let first = text.split_whitespace().next()?;
        let path = without_place(if is_file_or_folder(first) { first } else { text });
        let is_placeholder = path.contains(['<', '…', '$'])
            || path.starts_with(['~', '('])
            || path.split('/').any(|part| part == "...")
            || path.split('{').skip(1).any(|rest| !rest.split('}').any(|set| set.contains(',')));
        let has_blank = path.contains(' ');
        if path.is_empty() || is_placeholder || (has_blank && !is_file_or_folder(path)) {
            return None;
        }
        let certain = match self {
            _ if path.starts_with(['/', '@']) || is_web_address(path) || is_name(path) => false,
            _ if has_blank => first.contains('/') && matches!(self, Self::Span(_)),
            Self::Span(_) => path.contains('/') || is_file_or_folder(path),
            _ => is_file_or_folder(path) || (path.contains('/') && !is_slashed_prose(path)),
        };
        Some((twin_files(path).unwrap_or_else(|| path.into()), certain))
    }
}

/// Reads `_docs/a.md_` and `src/\_\_init\_\_.py` as Markdown shows them.
fn without_markup(text: &str) -> String {
    let is_file = |inner: &&str| is_telling_extension(extension(inner));
    let italic = |mark| text.strip_prefix(mark)?.strip_suffix(mark).filter(is_file);
    let text = italic('_').or(italic('*')).unwrap_or(text);
    if text.contains('/') { text.replace("\\_", "_") } else { text.into() }
}

/// `cart.h/.cpp` as `cart.{h,cpp}`.
fn twin_files(path: &str) -> Option<String> {
    let (file, second) = path.rsplit_once('/')?;
    let ((stem, first), second) = (file.rsplit_once('.')?, second.trim_start_matches('.'));
    (is_telling_extension(first) && is_telling_extension(second))
        .then(|| format!("{stem}.{{{first},{second}}}"))
}

/// `Node.js`, `I/O-bound`, `CART-001/002`.
fn is_name(word: &str) -> bool {
    word.starts_with(char::is_uppercase)
        && match word.split_once('/') {
            Some((first, _)) => !first.contains(char::is_lowercase) && !is_file_or_folder(word),
            None => is_product_name(word),
        }
}

/// `N/A`, `CI/CD`, `and/or`.
fn is_slashed_prose(word: &str) -> bool {
    const FOLDERS: [&str; 10] =
        ["app", "apps", "cmd", "crates", "docs", "lib", "packages", "src", "test", "tests"];
    word.split_once('/').is_some_and(|(first, second)| {
        !FOLDERS.contains(&first) && first.chars().chain(second.chars()).all(char::is_alphabetic)
    })
}

fn expand_braces(path: &str) -> Vec<String> {
    let (mut waiting, mut done) = (vec![path.to_owned()], Vec::new());
    while let Some(path) = waiting.pop().filter(|_| done.len() < MAX_EXPANSIONS) {
        let set =
            path.split_once('}').and_then(|(head, tail)| Some((head.rsplit_once('{')?, tail)));
        match set {
            Some(((head, choices), tail)) => waiting
                .extend(choices.rsplit(',').map(|choice| format!("{head}{}{tail}", choice.trim()))),
            None => done.push(path),
        }
    }
    done
}
