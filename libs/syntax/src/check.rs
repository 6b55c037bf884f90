//! Says whether an edit broke a file's syntax.
//!
//! A grammar lags behind its language, and knows nothing of macros or dialects. So an error counts
//! only if the edit brought it, and it is certain only if the grammar is not the likelier culprit.

use tree_sitter::Node;

use crate::collect::Setting;
use crate::language::Language;
use crate::tree;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SyntaxError {
    /// Counted from 1.
    pub line: usize,
    /// Such as "missing `)`". It quotes nothing of the file.
    pub message: String,
    /// False if the code may be valid in a way that the grammar does not know.
    pub is_certain: bool,
}

/// Returns the first error that a file has after an edit and did not have before it. `before` is
/// `None` for a new file. Nothing is found in a file that has no parser or is past its limits.
pub fn new_error(path: &str, before: Option<&str>, after: &str) -> Option<SyntaxError> {
    let language = Language::of(path)?;
    let now = Faults::of(language, after).filter(|faults| !faults.errors.is_empty())?;
    // Flow's types, which stand in `.js` files, are nearly TypeScript's.
    let is_typed = language == Language::JavaScript
        && after.contains("@flow")
        && Faults::of(Language::Tsx, after)?.errors.is_empty();
    let before = before.unwrap_or_default();
    let earlier = Faults::of(language, before)?;
    let (old_lines, lines): (Vec<_>, Vec<_>) = (lines(before).collect(), lines(after).collect());
    let known: std::collections::HashSet<_> =
        earlier.errors.iter().map(|error| old_lines.get(error.row)).collect();
    let error = now.errors.iter().find(|error| !known.contains(&lines.get(error.row)));
    // The branches of an `#if` may each open the same block.
    let lost_bracket = earlier.is_balanced && !now.is_balanced && !after.contains("#el");
    let error = error.or(now.errors.first().filter(|_| lost_bracket)).filter(|_| !is_typed)?;
    let around = after.split_inclusive('\n').take(error.last_row.max(error.row) + 2);
    let around: String = around.skip(error.row.saturating_sub(1)).collect();
    let is_doubtful = !earlier.errors.is_empty()
        || !now.is_overlooked && (language.grammar().may_be_unknown)(&around);
    Some(SyntaxError {
        line: error.row + 1,
        message: error.message.clone(),
        is_certain: lost_bracket || !is_doubtful,
    })
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim)
}

struct Fault {
    row: usize,
    last_row: usize,
    message: String,
}

struct Faults {
    /// The innermost ones, in order. Around them the parser may have given up on much more.
    errors: Vec<Fault>,
    /// The grammar accepted the text, and the language's own rules found these errors.
    is_overlooked: bool,
    /// As many brackets are closed as are opened.
    is_balanced: bool,
}

impl Faults {
    fn of(language: Language, text: &str) -> Option<Self> {
        let grammar = language.grammar();
        let tree = grammar.parse(text, tree::deadline(text)).ok()?;
        let is_overlooked = !tree.root_node().has_error();
        let (mut errors, mut open) = (Vec::new(), 0_isize);
        let fault = |node: Node, message: String| Fault {
            row: node.start_position().row,
            last_row: node.end_position().row,
            message,
        };
        tree::walk(&tree, |node, ancestors| {
            let setting = Setting { text, ancestors, is_in_brackets: open > 0 };
            // The shape of a tree with errors says little.
            let found = is_overlooked.then(|| (grammar.overlooked)(node, &setting)).flatten();
            if let Some((node, message)) = found {
                errors.push(fault(node, message.to_owned()));
            }
            if node.is_missing() {
                errors.push(fault(node, format!("missing `{}`", node.kind())));
            } else if node.has_error() && !tree::children(node).iter().any(Node::has_error) {
                errors.push(fault(culprit(node), "invalid syntax".to_owned()));
            } else if !node.is_named() {
                open += node.kind().matches(['(', '[', '{']).count() as isize;
                open -= node.kind().matches([')', ']', '}']).count() as isize;
            }
            true
        });
        Some(Self { errors, is_overlooked, is_balanced: open == 0 })
    }
}

/// An error may start with whole statements that parsed well. The trouble is at what follows them.
fn culprit(error: Node) -> Node {
    let is_sound = |child: &Node| {
        const WHOLE: [&str; 5] = ["statement", "definition", "declaration", "item", "comment"];
        WHOLE.iter().any(|ending| child.kind().ends_with(ending))
    };
    let children = tree::children(error);
    let starts_sound = children.first().is_some_and(is_sound);
    children.into_iter().find(|child| starts_sound && !is_sound(child)).unwrap_or(error)
}
