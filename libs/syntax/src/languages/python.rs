use std::collections::BTreeSet;

use tree_sitter::Node;

use crate::collect::{Collector, Grammar};
use crate::symbols::Kind;
use crate::tree::{children, descend, field, kind_above};

pub static GRAMMAR: Grammar = Grammar {
    introducers: &["def", "class", "type"],
    is_too_deep,
    overlooked: misplaced_statement,
    ..Grammar::new(|| tree_sitter_python::LANGUAGE.into(), visit, may_be_unknown)
};

fn visit<'t>(found: &mut Collector, node: Node<'t>, ancestors: &[Node<'t>]) -> Option<()> {
    match node.kind() {
        kind @ ("function_definition" | "class_definition") => {
            let kind = if kind == "class_definition" { Kind::Class } else { Kind::Function };
            let is_decorated = kind_above(ancestors, 1) == "decorated_definition";
            let first = if is_decorated { *ancestors.last()? } else { node };
            // A comment after the colon stands before the body.
            let colon = children(node).into_iter().find(|child| child.kind() == ":");
            found.define_as(kind, field(node, "name")?, (first, node), colon)?;
        }
        "assignment" => {
            // Python allows 100 blocks, and each takes up to three nodes.
            let mut around = ancestors.iter().rev().take(300).map(Node::kind);
            let scope =
                around.find(|kind| matches!(*kind, "function_definition" | "class_definition"));
            if scope == Some("function_definition") {
                return None;
            }
            let mut targets = vec![field(node, "left")?];
            while let Some(target) = targets.pop() {
                if target.kind().ends_with("_pattern") || target.kind() == "pattern_list" {
                    targets.extend(children(target).into_iter().rev());
                } else {
                    found.define_as(Kind::Variable, target, (node, node), None);
                }
            }
        }
        "type_alias_statement" => {
            let left = field(node, "left")?;
            // The grammar takes `type(x).y = 1` for an alias.
            if found.text(left).starts_with('(') {
                return found.call_at(node.child(0)?.byte_range());
            }
            found.define_as(
                Kind::Type,
                descend(left, |node| node.named_child(0)),
                (node, node),
                None,
            )?;
        }
        "call" => found.call(descend(field(node, "function")?, last_part))?,
        "decorator" => found.call(descend(node.named_child(0)?, last_part))?,
        "import_statement" | "import_from_statement" | "future_import_statement" => {
            found.import(node)?
        }
        _ => {}
    }
    Some(())
}

fn last_part(node: Node) -> Option<Node> {
    match node.kind() {
        "attribute" => field(node, "attribute"),
        // The grammar reads `[*f(x)]` as a call of `*f`.
        "parenthesized_expression" | "list_splat" => node.named_child(0),
        _ => None,
    }
}

/// The grammar's scanner saves two bytes for each open block into a buffer of 1,024, and overruns
/// it at some depths past 380, which ends the process. Each open block has a width of its own, so
/// counting widths bounds the depth. Python itself allows 100 blocks.
fn is_too_deep(text: &str) -> bool {
    const MAX_WIDTHS: usize = 300;
    let (mut widths, mut width) = (BTreeSet::new(), Some(0_usize));
    let mut bytes = text.bytes().peekable();
    while let Some(byte) = bytes.next() {
        width = match (byte, width) {
            (b'\n' | b'\r' | b'\x0c', _) => Some(0),
            (b' ', Some(width)) => Some(width + 1),
            (b'\t', Some(width)) => Some(width + 8),
            (b'\\', Some(_)) => {
                bytes.next_if_eq(&b'\r');
                bytes.next_if_eq(&b'\n').and(width)
            }
            _ => {
                widths.extend(width);
                None
            }
        };
    }
    widths.len() > MAX_WIDTHS
}

/// Finds wrong indentation among a node's children. The grammar accepts nearly any.
fn misplaced_statement<'t>(node: Node<'t>, text: &str) -> Option<(Node<'t>, &'static str)> {
    let is_block = matches!(node.kind(), "module" | "block");
    let has_clauses = matches!(
        node.kind(),
        "if_statement"
            | "for_statement"
            | "while_statement"
            | "try_statement"
            | "decorated_definition"
    );
    if !is_block && !has_clauses {
        return None;
    }
    let indentation = |node: Node| {
        let before = text[..node.start_byte()].trim_end_matches([' ', '\t']);
        let starts_line = matches!(before, "" | "\u{feff}")
            || before.ends_with(['\n', '\x0c'])
                && !before.ends_with("\\\n")
                && !before.ends_with("\\\r\n");
        starts_line.then(|| &text[before.len()..node.start_byte()])
    };
    let mut parts = children(node);
    parts.retain(|part| match is_block {
        true => part.is_named() && !part.is_extra(),
        false => {
            ["_clause", "_definition", "decorator"].iter().any(|end| part.kind().ends_with(end))
        }
    });
    let wanted = match (node.kind(), parts.first()) {
        ("module", _) => "",
        ("block", None) => return Some((node, "expected an indented block")),
        ("try_statement", None) => return Some((node, "expected `except` or `finally`")),
        ("block", Some(first)) => indentation(*first)?,
        _ => indentation(node)?,
    };
    let stray = parts.into_iter().find(|part| indentation(*part).is_some_and(|own| own != wanted));
    Some((stray?, "unexpected indentation"))
}

/// Defaults of type parameters, unpacking in a subscript or an annotation, and a line within
/// brackets that is indented less than the one which it continues.
fn may_be_unknown(lines: &str) -> bool {
    let has_default = |line: &str| {
        let head = line.trim_start().split('(').next().unwrap_or(line);
        ["def ", "async def ", "class ", "type "].iter().any(|start| head.starts_with(start))
            && head.split_once('[').is_some_and(|(_, parameters)| parameters.contains('='))
    };
    let width = |line: &str| line.len() - line.trim_start().len();
    let steps_back = |(line, next): (&str, &str)| {
        let is_open = line.trim_end().ends_with(['.', '+', '-', '*', '/', '%', '|', '&', '='])
            || [" and", " or", " not", " in", " if", " else"].iter().any(|end| line.ends_with(end));
        is_open && !next.trim().is_empty() && width(next) < width(line)
    };
    lines.lines().any(has_default)
        || lines.lines().zip(lines.lines().skip(1)).any(steps_back)
        || lines.contains("[*")
        || lines.contains(": *")
}
