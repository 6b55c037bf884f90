//! Finds what a task points at outright: paths, stack frames, quoted messages and names.

use syntax::is_name_char;

use super::names::Name;

const MAX_NAMES: usize = 48;

/// Where in a task a name stands, the most prominent place first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Prominence {
    /// The task is just the name, or a question such as "where is it defined?".
    Lookup,
    Title,
    Prose,
    /// In a code sample or a stack trace.
    Sample,
}

pub struct Written {
    pub name: Name,
    pub prominence: Prominence,
    /// It is spelled or marked as code. Otherwise it may be an ordinary word.
    pub is_code: bool,
}

/// A path as a task writes it, with `/`.
#[derive(Debug, Clone, PartialEq)]
pub struct Mention {
    pub path: String,
    /// Counted from 1.
    pub line: Option<usize>,
}

/// Returns, in order, the words that could be paths: those with a `/` or an extension, and the
/// few file names that have neither.
pub fn mentions(text: &str) -> Vec<Mention> {
    let is_part = |c: char| c.is_alphanumeric() || "_-./\\@+~*[]".contains(c);
    let mut found = Vec::new();
    let mut rest = text;
    while let Some(start) = rest.find(is_part) {
        let (word, after) = rest[start..]
            .split_at(rest[start..].find(|c| !is_part(c)).unwrap_or(rest.len() - start));
        rest = after;
        let word = word.trim_end_matches(['.', '-', '[']).replace('\\', "/");
        // Brackets belong to `pages/[id].tsx`, and not to a Markdown link's `[a.rs]`.
        let word = if word.ends_with(']') { word.trim_matches(['[', ']']) } else { &word };
        let name = repo_files::split(word).1;
        let has_extension = name.rsplit_once('.').is_some_and(|(_, extension)| {
            extension.starts_with(|c: char| c.is_ascii_alphabetic())
                && extension.chars().all(|c| c.is_ascii_alphanumeric())
        });
        let is_bare_name = matches!(
            name,
            "Makefile" | "Dockerfile" | "Gemfile" | "Rakefile" | "Jenkinsfile" | "LICENSE"
        );
        if (has_extension || is_bare_name || word.contains('/'))
            && word.contains(char::is_alphanumeric)
        {
            found.push(Mention {
                path: word.trim_start_matches("./").to_owned(),
                line: line_number(&after[..after.floor_char_boundary(40)]),
            });
        }
    }
    found
}

/// Reads the line that follows a path in a stack frame, a diagnostic or a link.
fn line_number(after_path: &str) -> Option<usize> {
    // In words, as in `", line 9`, `:line 9`, "` at line 9" or " (Lines 9-12)".
    let in_words = || {
        let rest = after_path.trim_start_matches([' ', ',', ':', '(', '"', '\'', '`']);
        let (word, after) = rest.split_once(' ')?;
        let is_link = matches!(word, "at" | "on" | "in" | "near" | "around");
        let (word, after) =
            if is_link { after.trim_start().split_once(' ')? } else { (word, after) };
        ["line", "lines"]
            .iter()
            .any(|line| word.eq_ignore_ascii_case(line))
            .then(|| after.trim_start())
    };
    let marked = || ["#L", ":", "("].iter().find_map(|mark| after_path.strip_prefix(mark));
    let digits = in_words().or_else(marked)?;
    digits[..digits.find(|c: char| !c.is_ascii_digit()).unwrap_or(digits.len())]
        .parse::<u32>()
        .ok()
        .map(|line| line as usize)
}

/// Returns the pieces that the code may hold word for word: what is quoted, and what follows the
/// label of an error.
pub fn messages(text: &str) -> Vec<&str> {
    let mut found = Vec::new();
    for line in text.lines() {
        for (open, close) in [('"', '"'), ('`', '`'), ('\'', '\''), ('“', '”')] {
            let mut rest = line;
            while let Some((before, after)) = rest.split_once(open) {
                rest = after;
                // An apostrophe opens nothing.
                if !before.ends_with(char::is_alphanumeric) {
                    let Some((quoted, after)) = after.split_once(close) else { break };
                    found.push(quoted);
                    rest = after;
                }
            }
        }
        let is_label = |part: &&str| {
            let part = part.to_ascii_lowercase();
            ["error", "exception", "warning", "panic", "fatal", "failed"]
                .iter()
                .any(|label| part.contains(label))
        };
        // Wrapped errors chain the messages of several places with colons.
        found.extend(line.split(": ").skip_while(|part| !is_label(part)).skip(1));
    }
    found.retain(|message| message.trim().contains(' '));
    found
}

/// Returns the names from the code that a task may hold, the most prominent first.
pub fn names(task: &str) -> Vec<Written> {
    let mut found: Vec<Written> = Vec::new();
    let mut is_fenced = false;
    for (row, line) in task.lines().enumerate() {
        is_fenced ^= line.trim_start().starts_with("```");
        let prominence = match row {
            0 if line.len() == task.len() && asks_for_one_name(line) => Prominence::Lookup,
            0 => Prominence::Title,
            _ if is_fenced || line.starts_with(['\t', '>']) || line.starts_with("  ") => {
                Prominence::Sample
            }
            _ => Prominence::Prose,
        };
        let mut room = MAX_NAMES
            .saturating_sub(found.iter().filter(|other| other.prominence <= prominence).count());
        for (number, (before, chain, after)) in chains(line).enumerate() {
            let is_marked =
                after.starts_with('(') || before.ends_with('`') && after.starts_with('`');
            let parts: Vec<&str> =
                chain.split(['.', ':', '#']).filter(|part| !part.is_empty()).collect();
            for (at, last) in parts.iter().enumerate().rev().take(2) {
                let owner = at.checked_sub(1).map(|at| parts[at].to_owned());
                let name = Name { last: (*last).to_owned(), owner };
                let is_last = at + 1 == parts.len();
                let is_code =
                    last.len() > 1 && (name.is_compound() || is_last && (is_marked || at > 0));
                let is_capital = last.starts_with(char::is_uppercase) && (number > 0 || !is_last);
                let is_name = is_code
                    || match prominence {
                        Prominence::Lookup => is_last && !is_lookup_word(last),
                        Prominence::Title => is_capital,
                        _ => false,
                    };
                // The owner of a name that is looked up is not itself looked up.
                let prominence =
                    if is_last { prominence } else { prominence.max(Prominence::Title) };
                let is_known = || {
                    found.iter().any(|other| other.name == name && other.prominence <= prominence)
                };
                if room > 0
                    && is_name
                    && last.len() <= 80
                    && !last.starts_with(char::is_numeric)
                    && !is_known()
                {
                    found.retain(|other| other.name != name);
                    found.push(Written { name, prominence, is_code });
                    room -= 1;
                }
            }
        }
    }
    found.sort_by_key(|written| written.prominence);
    found.truncate(MAX_NAMES);
    found
}

/// Yields words and chains such as `a.b::c`, with what stands before and after each. Paths and web
/// addresses are left out.
fn chains(line: &str) -> impl Iterator<Item = (&str, &str, &str)> {
    let is_part = |c: char| is_name_char(c) && c < '\u{2e80}' || ".:#/\\".contains(c);
    line.split(move |c| !is_part(c)).filter_map(move |piece| {
        let chain = piece.trim_matches(['.', ':', '#']);
        let start = chain.as_ptr() as usize - line.as_ptr() as usize;
        let is_file =
            chain.contains(['/', '\\']) || repo_files::roles::names_file(chain.split(':').next()?);
        (!chain.is_empty() && !is_file)
            .then(|| (&line[..start], chain, &line[start + chain.len()..]))
    })
}

fn asks_for_one_name(line: &str) -> bool {
    mentions(line)
        .iter()
        .all(|mention| !mention.path.contains('/') && !repo_files::roles::names_file(&mention.path))
        && !line.contains(|c| c >= '\u{2e80}')
        && chains(line).filter(|(_, chain, _)| !is_lookup_word(chain)).count() == 1
}

#[rustfmt::skip]
fn is_lookup_word(word: &str) -> bool {
    let word = word.to_lowercase();
    text_rank::is_stop_word(&word) || matches!(word.as_str(),
        "where" | "find" | "show" | "defined" | "definition" | "declared" | "implemented"
        | "implementation" | "class" | "function" | "method" | "struct" | "type" | "who" | "calls"
        | "called" | "used" | "uses")
}
