//! The findings of compilers, type checkers and linters, which come in a few layouts.

use rustc_hash::FxHashSet;

use super::{Fault, MAX_FAULTS, Place, indent, place};
use crate::pattern::pattern;

#[derive(Default)]
pub(super) struct Diagnostics {
    pub errors: Vec<Fault>,
    pub warnings: Vec<Fault>,
    /// The last line that calls itself an error.
    pub last_error: Option<usize>,
}

pub(super) fn find(lines: &[&str]) -> Diagnostics {
    let mut found = Diagnostics::default();
    // Maven and tsc repeat their errors in a summary.
    let mut seen = FxHashSet::default();
    let mut file = None;
    for (n, line) in lines.iter().enumerate() {
        if pattern!(r"^\S.*\.\w+:?$").is_match(line) {
            file = Some(line.trim_end_matches(':'));
        }
        let layouts = || place_first(&lines[n..]).or_else(|| place_below(&lines[n..]));
        let Some((place, message)) =
            annotation(line).or_else(|| under_file(file, line)).or_else(layouts)
        else {
            continue;
        };
        let level = pattern!(
            r"^(?i:(?<error>(?:fatal )?error|e|✖)|(?<warning>warn(?:ing)?|w|⚠)|(?<note>note|help|info|hint))(?:[: ]+|(?<code>\[))"
        );
        let level = level.captures(&message);
        let is = |name: &str| level.as_ref().is_some_and(|level| level.name(name).is_some());
        let said = match &level {
            Some(level) if is("code") => message[level[0].len()..].replacen("]:", "", 1),
            Some(level) => message[level[0].len()..].to_owned(),
            None => message.clone(),
        };
        if is("error") {
            found.last_error = Some(n);
        }
        let list = if is("warning") { &mut found.warnings } else { &mut found.errors };
        let key = place.as_ref().map(|place| (place.path.clone(), place.line));
        if !is("note") && list.len() < MAX_FAULTS && seen.insert((key, said.clone())) {
            list.push(Fault { test: None, place, error: said });
        }
    }
    found
}

type Diagnostic = (Option<Place>, String);

/// `src/a.c:3:5: error: message`, as most tools write it.
fn place_first(lines: &[&str]) -> Option<Diagnostic> {
    let line = lines[0];
    if let Some((_, symbol)) = line.split_once(": undefined reference to ") {
        let place = place::own(line);
        return Some((place, format!("error: undefined reference to {symbol}")));
    }
    let found = place::find(line).filter(|_| !line.contains("File \""))?;
    let before = line[..found.span.start].trim_start();
    // Perl puts the place in the middle.
    if before == "syntax error at " {
        return Some((Some(found.place), format!("syntax error{}", &line[found.span.end..])));
    }
    let message = line[found.span.end..].trim_start_matches([':', ' ', '-']);
    let has_level = pattern!(r"^(?i:fatal error|error|warning)\b[: \[]").is_match(message);
    // Go, flake8 and Maven name no level. What a test prints is indented, or has no column.
    let is_marked = pattern!(r"^(?:\[?[A-Z]+\d{3,}\b|syntax error)").is_match(message);
    let is_plain = (found.has_column || is_marked) && indent(line) == 0 && !message.is_empty();
    let level = match before {
        _ if !has_level && !is_plain => return None,
        "" | "vet: " | "ruby: " => "",
        "e: " | "w: " | "error: " | "ERROR: " => before,
        // A path with spaces in it.
        _ if has_level && pattern!(r"^(?:/|[A-Za-z]:\\)[^:]*$").is_match(before) => {
            let path = format!("{before}{}", found.place.path);
            return Some((Some(Place::new(&path, found.place.line)), message.to_owned()));
        }
        _ => return None,
    };
    // javac names what it cannot find a few lines further down.
    let mut below = lines.iter().skip(1).take(3).map(|line| line.trim());
    let symbol = below.find_map(|line| line.strip_prefix("symbol:"));
    let symbol = symbol.map(|symbol| format!(": {}", symbol.trim())).unwrap_or_default();
    Some((Some(found.place), format!("{level}{message}{symbol}")))
}

/// A message, then ` --> src/a.rs:3:5` and a snippet whose label says more: rustc, ruff and others.
fn place_below(lines: &[&str]) -> Option<Diagnostic> {
    let message = lines[0].trim();
    let arrow = lines.get(1).filter(|line| pattern!(r"^\s*(?:-->|┌─|╭─|,-\[)").is_match(line));
    let Some(found) = arrow.and_then(|line| place::find(line)) else {
        return message.starts_with("error[E").then(|| (None, message.to_owned()));
    };
    let mut snippet = lines.iter().skip(2).take(30).take_while(|line| !line.is_empty());
    let label = snippet.find_map(|line| line.trim_start().strip_prefix('|')?.rsplit_once("^ "));
    let label = label.map(|(_, label)| format!(" ({})", label.trim())).unwrap_or_default();
    Some((Some(found.place), format!("{message}{label}")))
}

/// `  3:5  error  message  rule` under a line with the file's path: eslint and stylelint.
fn under_file(file: Option<&str>, line: &str) -> Option<Diagnostic> {
    let found =
        pattern!(r"^\s+(\d+):\d+\s+((?:error|warning|✖|⚠|[A-Z]+\d{3,})\s.*)").captures(line)?;
    let message = found[2].split_whitespace().collect::<Vec<_>>().join(" ");
    Some((Some(Place::new(file?, found[1].parse().ok()?)), message))
}

/// `::error file=src/a.py,line=3::message`, which any tool may write for GitHub Actions.
fn annotation(line: &str) -> Option<Diagnostic> {
    let found =
        pattern!(r"^::(error|warning) .*?\bfile=([^,]+),.*?\bline=(\d+).*?::(.*?)(?:%0A|$)")
            .captures(line)?;
    Some((
        Some(Place::new(&found[2], found[3].parse().ok()?)),
        format!("{}: {}", &found[1], &found[4]),
    ))
}
