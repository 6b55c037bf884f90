//! Tells comments, imports and definitions apart, one line at a time and in any language.
//!
//! This goes by the shapes that languages share, not by grammars. A miss costs some ranking
//! quality and nothing else, and no language is unsupported.

use syntax::Kind;

use repo_files::paths::stem_and_extension;
use repo_files::roles::Role;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Line<'a> {
    Blank,
    Comment,
    /// A decorator or an attribute, which belongs to the definition below it.
    Annotation,
    Import,
    /// The start of a function, a type, a section of prose or a table of settings, with its name.
    Definition(Kind, &'a str),
    /// A condition, a loop or an exception handler.
    Branch,
    Other,
}

#[derive(Clone, Copy, PartialEq)]
enum Syntax {
    Code,
    /// Code in which every function starts with a keyword.
    KeywordCode,
    Prose,
    Settings,
}

fn syntax_of(path: &str) -> Syntax {
    match (Role::of(path), stem_and_extension(path).1) {
        (_, "py" | "pyi" | "rs" | "go" | "rb") => Syntax::KeywordCode,
        (_, "js" | "ts" | "mjs" | "cjs") | (Role::Source | Role::Test, _) => Syntax::Code,
        (Role::Docs, _) => Syntax::Prose,
        (Role::Config, _) => Syntax::Settings,
    }
}

/// False for prose and settings, which define and call nothing.
pub fn is_code(path: &str) -> bool {
    matches!(syntax_of(path), Syntax::Code | Syntax::KeywordCode)
}

/// Splits a text into lines, each with its line end, and says what each is.
pub fn lines<'a>(path: &str, text: &'a str) -> impl Iterator<Item = (&'a str, Line<'a>)> + use<'a> {
    let syntax = syntax_of(path);
    let has_docstrings = matches!(stem_and_extension(path).1, "py" | "pyi" | "ex" | "exs" | "jl");
    let ends = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1).chain([text.len()]);
    let lines = ends.scan(0, |start, end| Some(&text[std::mem::replace(start, end)..end]));
    let mut lines = lines.filter(|line| !line.is_empty()).peekable();
    // Inside a docstring or, in prose, a fenced example.
    let mut enclosed = false;
    std::iter::from_fn(move || {
        let line = lines.next()?;
        let unmarked = line.strip_prefix('\u{feff}').unwrap_or(line).trim_ascii_end();
        let content = unmarked.trim_ascii_start();
        let is_top_level = content.len() == unmarked.len();
        let kind = match syntax {
            _ if content.is_empty() => Line::Blank,
            Syntax::KeywordCode | Syntax::Code if has_docstrings && content.contains('"') => {
                let is_docstring =
                    enclosed || content.trim_start_matches('r').starts_with("\"\"\"");
                enclosed ^= content.matches("\"\"\"").count() % 2 == 1;
                if is_docstring { Line::Comment } else { code(content, is_top_level, syntax) }
            }
            Syntax::KeywordCode | Syntax::Code if enclosed => Line::Comment,
            Syntax::KeywordCode | Syntax::Code => code(content, is_top_level, syntax),
            Syntax::Prose => {
                enclosed ^= content.starts_with("```");
                let is_heading = content.starts_with(['#', '=']) && content.contains(' ')
                    || lines.peek().is_some_and(|next| is_underline(next));
                if is_heading && is_top_level && !enclosed {
                    Line::Definition(Kind::Section, content)
                } else {
                    Line::Other
                }
            }
            Syntax::Settings => setting(content, is_top_level),
        };
        Some((line, kind))
    })
}

fn is_underline(line: &str) -> bool {
    let line = line.trim_ascii_end().as_bytes();
    line.len() >= 3 && b"=-~^".contains(&line[0]) && line.iter().all(|byte| *byte == line[0])
}

fn setting(line: &str, is_top_level: bool) -> Line<'_> {
    if line.starts_with('#') {
        Line::Comment
    } else if is_top_level && line.starts_with('[')
        || line.trim_end_matches([' ', '{']).strip_suffix(':').is_some_and(|key| !key.contains(' '))
    {
        Line::Definition(Kind::Section, line)
    } else {
        Line::Other
    }
}

/// Splits off the identifier that a text starts with, which may be empty.
fn word(text: &str) -> (&str, &str) {
    let is_part = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..);
    text.split_at(text.bytes().position(|byte| !is_part(byte)).unwrap_or(text.len()))
}

/// Skips a leading group in brackets, such as generics or a Go method's receiver.
fn after_group(text: &str, open: char, close: char) -> &str {
    text.strip_prefix(open)
        .and_then(|rest| rest.split_once(close))
        .map_or(text, |(_, rest)| rest)
        .trim_ascii_start()
}

fn code(line: &str, is_top_level: bool, syntax: Syntax) -> Line<'_> {
    match line.as_bytes() {
        [b'/', b'/' | b'*', ..]
        | [b'*']
        | [b'*', b' ' | b'/' | b'*', ..]
        | [b'-', b'-', b' ', ..] => Line::Comment,
        [b'#', b'[' | b'!', ..] | [b'@', ..] => Line::Annotation,
        [b'#', ..] => match word(&line[1..]) {
            ("include" | "import", _) => Line::Import,
            ("define", rest) => Line::Definition(Kind::Macro, word(rest.trim_ascii_start()).0),
            ("", _) => Line::Comment,
            _ => Line::Other,
        },
        _ => statement(line, is_top_level, syntax),
    }
}

#[rustfmt::skip]
fn statement(line: &str, is_top_level: bool, syntax: Syntax) -> Line<'_> {
    let mut rest = line.strip_prefix("} ").filter(|rest| rest.starts_with("else")).unwrap_or(line);
    loop {
        let (first, after) = word(rest);
        let next = after.trim_ascii_start();
        let is_spaced = next.len() < after.len();
        let (name, after_name) = word(next);
        match first {
            "if" | "else" | "elif" | "elsif" | "for" | "foreach" | "while" | "switch" | "case" | "when"
            | "catch" | "except" | "try" | "unless" if !next.starts_with('=') => return Line::Branch,
            "match" if is_spaced && !next.starts_with('=') => return Line::Branch,
            "" | "do" | "with" | "return" | "throw" | "raise" | "yield" | "await" | "new" | "assert" | "go"
            | "defer" | "and" | "or" | "not" | "synchronized"
                if is_spaced || first.is_empty() || next.starts_with('(') => return Line::Other,
            "import" | "use" | "using" | "require" | "require_relative" if is_spaced => return Line::Import,
            "from" if next.contains(" import") => return Line::Import,
            "pub" => rest = after_group(after, '(', ')'),
            "export" | "default" | "declare" | "async" | "unsafe" | "public" | "private" | "protected"
            | "internal" | "abstract" | "final" | "sealed" | "static" | "override" | "open" | "data"
            | "inline" | "suspend" | "typedef" | "local" | "partial" if !name.is_empty() => rest = next,
            "const" if matches!(name, "fn" | "unsafe" | "enum") => rest = next,
            "func" if is_spaced => return Line::Definition(Kind::Function, word(after_group(next, '(', ')')).0),
            "macro_rules" => return Line::Definition(Kind::Macro, word(next.trim_start_matches(['!', ' '])).0),
            "impl" => {
                let head = after_group(next, '<', '>');
                return Line::Definition(Kind::Impl, word(head.split_once(" for ").map_or(head, |(_, target)| target)).0);
            }
            "def" if name == "self" => return Line::Definition(Kind::Function, word(after_name.trim_start_matches('.')).0),
            "fn" | "def" | "defp" | "function" | "fun" | "sub" | "proc"
                if !name.is_empty() => return Line::Definition(Kind::Function, name),
            "class" | "record" | "object" | "message" | "trait" | "interface" | "protocol"
                if !name.is_empty() => return Line::Definition(Kind::Class, name),
            "defmodule" | "module" if !name.is_empty() => return Line::Definition(Kind::Module, name),
            "type" if !name.is_empty() => return Line::Definition(Kind::Type, name),
            // In C these also start variables and return types.
            "struct" | "enum" | "union" | "mod" | "namespace" if !name.is_empty() && !line.contains('=') => {
                return match after_name.trim_ascii_start().as_bytes() {
                    [] | [b'{' | b'<' | b'(' | b':', ..] if matches!(first, "mod" | "namespace") => {
                        Line::Definition(Kind::Module, name)
                    }
                    [] | [b'{' | b'<' | b'(' | b':', ..] => Line::Definition(Kind::Struct, name),
                    _ => signature(rest, is_top_level, true),
                };
            }
            "const" | "let" | "var" | "val" if after_name.trim_ascii_start().starts_with(['=', ':']) => {
                return binding(name, after_name, is_top_level);
            }
            _ if next.starts_with(['=', ':']) && !next.starts_with("::") => return binding(first, next, is_top_level),
            _ if syntax == Syntax::KeywordCode => return Line::Other,
            // `Cart.prototype.total = function () {`
            _ if after.starts_with('.') => {
                let target = rest.split_once(" = function").map_or(" ", |(target, _)| target);
                let name = target.rsplit('.').next().filter(|_| !target.contains([' ', '(', '[']));
                return name.map_or(Line::Other, |name| Line::Definition(Kind::Function, name));
            }
            _ => return signature(rest, is_top_level, rest.len() < line.len()),
        }
    }
}

/// Judges `name = value` and `name: value`.
fn binding<'a>(name: &'a str, value: &str, is_top_level: bool) -> Line<'a> {
    let is_function =
        value.ends_with('{') && (value.ends_with("=> {") || value.contains("function"));
    if is_top_level && value.contains("require(") {
        Line::Import
    } else if is_function || is_top_level && value.contains('=') {
        Line::Definition(if is_function { Kind::Function } else { Kind::Variable }, name)
    } else {
        Line::Other
    }
}

/// Judges `Type name(arguments`, the way C, Java and their kin start a function with no keyword.
fn signature(line: &str, is_top_level: bool, has_modifier: bool) -> Line<'_> {
    if line.ends_with(';') {
        return Line::Other;
    }
    let Some((head, arguments)) = line.split_once('(') else { return Line::Other };
    let head = head.trim_ascii_end();
    let is_type = |c: char| c.is_alphanumeric() || "_$ \t*&<>[],:?~".contains(c);
    let name = head.rsplit([' ', '\t', '*', '&', ':']).next().unwrap_or(head);
    let has_type = head.contains([' ', '\t']);
    // A call that takes a function also ends in a brace, but leaves its own bracket open.
    let opens_body =
        line.ends_with('{') && arguments.matches(')').count() > arguments.matches('(').count();
    if (opens_body || has_modifier || has_type || is_top_level)
        && !name.is_empty()
        && head.chars().all(is_type)
    {
        Line::Definition(Kind::Function, name)
    } else {
        Line::Other
    }
}
