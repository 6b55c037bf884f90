//! Finds what a task points at outright: paths, stack frames and quoted messages.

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
                line: line_number(after),
            });
        }
    }
    found
}

/// Reads the line that follows a path in a stack frame, a diagnostic or a link.
fn line_number(after_path: &str) -> Option<usize> {
    let introductions = ["\", line ", ":line ", " on line ", " line ", "#L", ":", "("];
    let digits = introductions.iter().find_map(|start| after_path.strip_prefix(start))?;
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
