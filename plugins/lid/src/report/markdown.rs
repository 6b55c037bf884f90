//! A comment for a pull request.

use packhost_plugin_api::text::{MAX_RESULT_BYTES, clip, largest_fitting, listed};
use repo_files::Redacted;

use super::{Outcome, Review, groups, one_line, tally};
use crate::finding::Finding;

const MAX_TEXT_CHARS: usize = 500;
const MAX_FILES: usize = 5;
/// Longer lists are not read.
const MAX_ITEMS: usize = 200;

/// Its lists are cut alike until it fits. That also keeps it within GitHub's limit for a comment.
pub fn comment(outcome: &Outcome) -> String {
    let most =
        largest_fitting(1, MAX_ITEMS, |most| render(outcome, most).len() <= MAX_RESULT_BYTES);
    render(outcome, most)
}

fn render(outcome: &Outcome, most: usize) -> String {
    let Outcome { findings, review, prefix } = *outcome;
    let mut text = match review {
        Some(Review { commit, old_findings, .. }) => format!(
            "## LID review\n\nNew since `{commit:.12}`: **{}**. Older ones, not shown: {old_findings}.\n",
            tally(findings)
        ),
        None => format!("## LID check\n\nTotal: **{}**.\n", tally(findings)),
    };
    let mut section = |title: &str, count: usize, items: &mut dyn Iterator<Item = String>| {
        if count > 0 {
            text += &format!("\n### {title} ({count})\n\n");
            text.extend(items.take(most).map(|item| format!("- {item}\n")));
            text.extend((count > most).then(|| format!("- and {} more\n", count - most)));
        }
    };
    let item = |finding: &Finding| {
        let place = code(&format!("{prefix}{}:{}", finding.file(), finding.line));
        let message = plain(&Redacted::message(&finding.message));
        format!("{place}: {message}. {}", plain(&finding.remedy))
    };
    for group in groups(findings) {
        let title = format!("{}: `{}`", group[0].severity.name(), group[0].check);
        section(&title, group.len(), &mut group.iter().map(item));
    }
    if let Some(Review { change, .. }) = review {
        let [added, reworded, removed, restated, touched] = change.counts();
        let files = |paths: &[String]| {
            listed(paths.iter().map(|path| code(&format!("{prefix}{path}"))), MAX_FILES)
        };
        section(
            "Specs added",
            added,
            &mut change.added.iter().map(|spec| {
                format!("`{}` ({}): {}", spec.id, spec.status.name(), plain(&spec.text))
            }),
        );
        section(
            "Specs reworded",
            reworded,
            &mut change.reworded.iter().map(|spec| {
                format!("`{}`: {}\n  - Was: {}", spec.id, plain(&spec.after), plain(&spec.before))
            }),
        );
        section(
            "Specs removed",
            removed,
            &mut change.removed.iter().map(|spec| format!("`{}`: {}", spec.id, plain(&spec.text))),
        );
        section(
            "Statuses changed",
            restated,
            &mut change.status_changed.iter().map(|spec| {
                format!("`{}`: {} → {}", spec.id, spec.before.name(), spec.after.name())
            }),
        );
        section(
            "Specs whose code changed",
            touched,
            &mut change.code_changed.iter().map(|spec| {
                let tests = match (spec.tests.is_empty(), spec.tests_changed) {
                    (true, _) => "**No tests**".into(),
                    (false, true) => format!("Tests, also changed: {}", files(&spec.tests)),
                    (false, false) => format!("Tests, **unchanged**: {}", files(&spec.tests)),
                };
                format!("`{}` in {}. {tests}.", spec.id, files(&spec.code))
            }),
        );
    }
    text
}

/// A code span, with a fence longer than any run of backticks in it.
fn code(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, blank) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    format!("{fence}{blank}{}{blank}{fence}", one_line(text))
}

/// Text from the pull request, which must not become markup, a link or a mention of somebody.
fn plain(text: &str) -> String {
    let mut plain = String::new();
    for (at, part) in parts(&one_line(&clip(text, MAX_TEXT_CHARS))).enumerate() {
        if at % 2 == 1 {
            plain += &code(part);
            continue;
        }
        for c in part.chars() {
            match c {
                '\\' | '`' | '*' | '_' | '[' | ']' | '~' | '|' | '$' => plain.extend(['\\', c]),
                '<' => plain += "&lt;",
                '>' => plain += "&gt;",
                '&' => plain += "&amp;",
                // Code hosts find these after Markdown's escapes are gone, but not across a word joiner.
                '@' | '#' => plain.extend([c, '\u{2060}']),
                _ => plain.push(c),
            }
        }
    }
    plain.replace("://", ":\u{2060}//").replace("www.", "www\u{2060}.")
}

/// Prose and the content of simple code spans, in turn. Odd backticks leave it all prose.
fn parts(text: &str) -> impl Iterator<Item = &str> {
    let is_simple = text.matches('`').count().is_multiple_of(2) && !text.contains("``");
    text.splitn(if is_simple { usize::MAX } else { 1 }, '`')
}
