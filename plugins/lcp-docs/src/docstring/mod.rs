//! Reads docstrings in the Google, NumPy, reST and Epydoc styles.

mod sections;

pub use sections::{Example, Item, Sections};

const MAX_SUMMARY_CHARS: usize = 300;

/// Returns the first paragraph of prose, on one line.
pub fn summary(doc: &str) -> String {
    let lines: Vec<_> = without_call_forms(doc).lines().take(24).collect();
    let (start, end) = summary_lines(&lines);
    let summary = one_line(&lines[start..end].join(" "));
    match summary.char_indices().nth(MAX_SUMMARY_CHARS) {
        Some((end, _)) => format!("{}…", &summary[..end]),
        None => summary,
    }
}

/// Finds the summary's lines, past a title's rules and any directive that opens the docstring.
fn summary_lines(lines: &[&str]) -> (usize, usize) {
    let mut start = 0;
    while let Some(line) = lines.get(start).map(|line| line.trim()) {
        if line.starts_with(".. ") || line.starts_with("!!! ") {
            start += lines[start..].iter().take_while(|line| !line.trim().is_empty()).count();
        } else if line.is_empty() || is_rule(line) {
            start += 1;
        } else {
            break;
        }
    }
    let continues = |&at: &usize| {
        !lines[at].trim().is_empty() && !is_rule(lines[at]) && !sections::starts_section(lines, at)
    };
    (start, start + (start..lines.len()).take_while(continues).count())
}

fn is_rule(line: &str) -> bool {
    let line = line.trim();
    line.len() >= 3 && ['-', '=', '~'].iter().any(|&mark| line.chars().all(|letter| letter == mark))
}

pub fn one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for word in text.split_ascii_whitespace() {
        if !line.is_empty() {
            line.push(' ');
        }
        line.push_str(word);
    }
    line
}

/// Splits off the `name(arguments) -> result` with which compiled functions open their docs,
/// giving the text between the parentheses and what follows the line.
pub fn call_form(doc: &str) -> Option<(&str, &str)> {
    let doc = doc.trim_start();
    let open =
        doc.find(|letter: char| !letter.is_alphanumeric() && !matches!(letter, '_' | '.'))?;
    (open > 0 && doc[open..].starts_with('(')).then_some(())?;
    let mut depth = 0;
    let length = doc[open..].find(|letter| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        depth == 0
    })?;
    let after = &doc[open + length + 1..];
    let (tail, rest) = after.split_once('\n').unwrap_or((after, ""));
    (tail.trim().is_empty() || tail.trim().starts_with("->"))
        .then(|| (&doc[open + 1..open + length], rest))
}

pub fn without_call_forms(mut doc: &str) -> &str {
    while let Some((_, rest)) = call_form(doc) {
        let rest_trimmed = rest.trim_start();
        doc = rest_trimmed.strip_prefix("--\n").unwrap_or(rest);
    }
    doc
}

/// Removes the indentation that a docstring owes to its place in the source.
pub fn dedent(doc: &str) -> String {
    let margin =
        doc.lines().skip(1).filter(|line| !line.trim().is_empty()).map(indent).min().unwrap_or(0);
    let mut text = String::with_capacity(doc.len());
    for line in doc.lines() {
        text.push_str(line[margin.min(indent(line))..].trim_end());
        text.push('\n');
    }
    text.trim().into()
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

/// Finds a notice that the documented object itself is deprecated. A deeper one is about a
/// parameter.
pub fn deprecation(doc: &str) -> Option<String> {
    if !["eprecated", "DEPRECATED", "versionremoved"].iter().any(|word| doc.contains(word)) {
        return None;
    }
    let doc = dedent(doc);
    let lines: Vec<_> = doc.lines().collect();
    let opens = |line: &str| {
        ["Deprecated", "DEPRECATED"]
            .iter()
            .any(|word| line.trim_start_matches(['*', '(', '[']).starts_with(word))
    };
    let mut prose = (0..lines.len())
        .take_while(|&at| lines[at] == "Deprecated:" || !sections::starts_section(&lines, at));
    let at = prose.find(|&at| {
        lines[at].starts_with(".. deprecated::")
            || lines[at].starts_with(".. versionremoved::")
            || lines[at] == "Deprecated:"
            || at == 0 && opens(lines[at])
    })?;
    let body = lines[at + 1..].iter().take_while(|line| line.is_empty() || indent(line) > 0);
    let notice: Vec<_> = std::iter::once(&lines[at]).chain(body).copied().collect();
    let notice = one_line(&notice.join(" "));
    // The directive also serves for one argument or one behaviour of a function that stays.
    let opening = notice.split(". ").take(2).collect::<String>().to_lowercase();
    let is_partial =
        ["parameter", "argument", "keyword", "passing"].iter().any(|word| opening.contains(word));
    (!is_partial).then(|| {
        notice.replacen(".. deprecated::", "Since", 1).replacen(
            ".. versionremoved::",
            "Removed in",
            1,
        )
    })
}
