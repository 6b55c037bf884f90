mod errors;

use std::collections::BTreeSet;

use tree_sitter::Node;

use crate::collect::{Collector, Grammar};
use crate::symbols::Kind;
use crate::tree::{children, descend, field, kind_above};

pub static GRAMMAR: Grammar = Grammar {
    introducers: &["def", "class", "type"],
    is_too_deep,
    overlooked: errors::overlooked,
    ..Grammar::new(|| tree_sitter_python::LANGUAGE.into(), visit, errors::may_be_unknown)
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
        "assignment" => assignment(found, node, ancestors)?,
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

/// Reads `LIMIT = 3` outside any function, and `self.size = 0` in a method.
fn assignment<'t>(found: &mut Collector, node: Node<'t>, ancestors: &[Node<'t>]) -> Option<()> {
    // Python allows 100 blocks, and each takes up to three nodes.
    let around = ancestors.iter().rev().take(300).copied();
    let nearest = |kind| around.clone().find(|scope| scope.kind() == kind);
    let class = nearest("class_definition");
    let function = nearest("function_definition")
        .filter(|function| class.is_none_or(|class| class.start_byte() < function.start_byte()));
    let mut targets = vec![field(node, "left")?];
    while let Some(target) = targets.pop() {
        if target.kind().ends_with("_pattern") || target.kind() == "pattern_list" {
            targets.extend(children(target).into_iter().rev());
        } else if function.is_none() {
            found.define_as(Kind::Variable, target, (node, node), None);
        } else if field(target, "object").is_some_and(|object| found.text(object) == "self") {
            let (function, class) = (function?, class?);
            // A function inside a method may have a `self` of its own.
            let is_method =
                |one: &Node| one.kind() == function.kind() && one.start_byte() > class.start_byte();
            let first = field(function, "parameters")?.named_child(0);
            if around.clone().filter(is_method).count() > 1
                && first.is_some_and(|it| found.text(it) == "self")
            {
                continue;
            }
            let is_in_constructor = found.text(field(function, "name")?) == "__init__";
            found.assign(field(target, "attribute")?, node, class, is_in_constructor);
        }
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
