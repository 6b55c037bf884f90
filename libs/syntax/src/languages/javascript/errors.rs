//! Where the grammars and the languages disagree.

use std::collections::HashSet;

use tree_sitter::Node;

use crate::collect::{Overlooked, Setting};
use crate::tree::{children, field, kind_above, parts};

pub fn overlooked<'t>(node: Node<'t>, setting: &Setting<'_, 't>) -> Overlooked<'t> {
    match (node.kind(), kind_above(setting.ancestors, 1)) {
        ("program" | "statement_block", _) => redeclared(node, setting.text),
        ("arguments", _) => {
            let mut tokens = children(node);
            tokens.retain(|token| !token.is_extra());
            let is_gap =
                |pair: &&[Node]| matches!(pair[0].kind(), "(" | ",") && pair[1].kind() == ",";
            Some((tokens.windows(2).find(is_gap)?[1], "missing argument"))
        }
        ("function_expression", "expression_statement") if field(node, "name").is_none() => {
            Some((node, "a function here needs a name"))
        }
        ("assignment_expression", "binary_expression") => {
            Some((node, "an assignment here needs parentheses"))
        }
        _ => None,
    }
}

/// Finds a name that `const` or `let` declares twice in one block.
fn redeclared<'t>(block: Node<'t>, text: &str) -> Overlooked<'t> {
    let statements = parts(block).into_iter().map(|one| field(one, "declaration").unwrap_or(one));
    let declarators = statements.filter(|one| one.kind() == "lexical_declaration").flat_map(parts);
    let mut seen = HashSet::new();
    let name = (declarators.filter_map(|one| field(one, "name")))
        .find(|name| name.kind() == "identifier" && !seen.insert(&text[name.byte_range()]))?;
    Some((name, "this name is already declared"))
}

/// Some type operators, variance marks, newer imports and exports, and `accessor` and `using` declarations.
pub fn may_be_unknown(lines: &str) -> bool {
    const SIGNS: [&str; 13] = [
        "export default function(",
        "export default function (",
        "keyof readonly",
        "<in ",
        "<out ",
        ", out ",
        "export type *",
        "import defer ",
        "import source ",
        " with {",
        " assert {",
        "accessor ",
        "using ",
    ];
    SIGNS.iter().any(|sign| lines.contains(sign)) || lines.contains("import(")
}
