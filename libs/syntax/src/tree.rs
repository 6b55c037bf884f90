//! Runs tree-sitter within limits, and walks its trees.
//!
//! Nothing here recurses, so a deep tree costs memory in step with its text and no stack.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use tree_sitter::{Language, Node, ParseOptions, ParseState, Parser, Range, Tree};

pub const MAX_BYTES: usize = 2 << 20;

/// Code takes about 0.2 µs a byte. Recovering from errors in other text can take far longer.
const TIME_TO_START: Duration = Duration::from_secs(3);
const TIME_PER_BYTE: Duration = Duration::from_micros(5);

/// Why a file was not parsed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("it is larger than {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    #[error("it is nested too deeply")]
    TooDeep,
    #[error("it takes too long to parse")]
    TooSlow,
}

pub fn deadline(text: &str) -> Instant {
    Instant::now() + TIME_TO_START + TIME_PER_BYTE * text.len().min(MAX_BYTES) as u32
}

/// Parses a text, or one part of it.
pub fn parse(
    language: &Language,
    text: &str,
    part: Option<Range>,
    deadline: Instant,
) -> Result<Tree, Error> {
    if text.len() > MAX_BYTES {
        return Err(Error::TooLarge);
    }
    let mut parser = Parser::new();
    parser.set_language(language).expect("the grammars are built for this tree-sitter");
    parser.set_included_ranges(part.as_slice()).expect("one range is in order");
    let mut progress = |_: &ParseState| match Instant::now() < deadline {
        true => ControlFlow::Continue(()),
        false => ControlFlow::Break(()),
    };
    let options = ParseOptions::new().progress_callback(&mut progress);
    let mut read = |offset: usize, _| text.as_bytes().get(offset..).unwrap_or_default();
    parser.parse_with_options(&mut read, None, Some(options)).ok_or(Error::TooSlow)
}

/// Visits nodes in order, each with its ancestors from the root down. `visit` says whether to go
/// into the node.
pub fn walk<'t>(tree: &'t Tree, mut visit: impl FnMut(Node<'t>, &[Node<'t>]) -> bool) {
    let (mut cursor, mut ancestors) = (tree.walk(), Vec::new());
    loop {
        let node = cursor.node();
        if visit(node, &ancestors) && cursor.goto_first_child() {
            ancestors.push(node);
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return;
            }
            ancestors.pop();
        }
    }
}

pub fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.children(&mut node.walk()).collect()
}

/// Returns the children that are neither punctuation nor comments.
pub fn parts(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).filter(|part| !part.is_extra()).collect()
}

pub fn field<'t>(node: Node<'t>, name: &str) -> Option<Node<'t>> {
    node.child_by_field_name(name)
}

pub fn fields<'t>(node: Node<'t>, name: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(name, &mut node.walk()).filter(Node::is_named).collect()
}

/// Follows `step` down from a node for as long as it leads anywhere.
pub fn descend<'t>(node: Node<'t>, step: impl Fn(Node<'t>) -> Option<Node<'t>>) -> Node<'t> {
    std::iter::successors(Some(node), |node| step(*node)).last().unwrap_or(node)
}

/// Returns the kind of a node's parent (1), grandparent (2) and so on.
pub fn kind_above(ancestors: &[Node], steps: usize) -> &'static str {
    ancestors.len().checked_sub(steps).map_or("", |at| ancestors[at].kind())
}
