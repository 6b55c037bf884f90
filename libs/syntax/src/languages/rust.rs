use tree_sitter::Node;

use crate::collect::{Collector, Grammar};
use crate::symbols::Kind;
use crate::tree::{children, descend, field, kind_above};

#[rustfmt::skip]
pub static GRAMMAR: Grammar = Grammar {
    introducers: &[
        "fn", "struct", "enum", "union", "trait", "type", "mod", "const", "static", "mut", "ref", "pub",
    ],
    ..Grammar::new(|| tree_sitter_rust::LANGUAGE.into(), visit, may_be_unknown)
};

fn visit<'t>(found: &mut Collector, node: Node<'t>, ancestors: &[Node<'t>]) -> Option<()> {
    let kind = match node.kind() {
        "function_item" | "function_signature_item" => Kind::Function,
        "struct_item" | "union_item" => Kind::Struct,
        "enum_item" => Kind::Enum,
        "enum_variant" => {
            return found.define_as(Kind::Variant, field(node, "name")?, (node, node), None);
        }
        "field_declaration" => Kind::Field,
        "trait_item" => Kind::Interface,
        "type_item" | "associated_type" => Kind::Type,
        "mod_item" => Kind::Module,
        "const_item" | "static_item" => Kind::Variable,
        "macro_definition" => Kind::Macro,
        "impl_item" => {
            let name = descend(field(node, "type")?, last_part);
            return found.define_as(Kind::Impl, name, (node, node), field(node, "body"));
        }
        "call_expression" => return found.call(descend(field(node, "function")?, last_part)),
        "macro_invocation" => return found.call(descend(field(node, "macro")?, last_part)),
        "use_declaration" | "extern_crate_declaration" => return found.import(node),
        "token_tree" | "token_repetition" => {
            // Macros such as `cfg_if!` and `pin_project!` wrap ordinary items.
            let is_block =
                kind_above(ancestors, 1) == "macro_invocation" && found.text(node).starts_with('{');
            return is_block.then(|| found.reparse(node)).flatten().or_else(|| tokens(found, node));
        }
        "attribute_item" | "inner_attribute_item" => return found.skip(node),
        _ => return None,
    };
    found.define(kind, node)
}

fn last_part(node: Node) -> Option<Node> {
    match node.kind() {
        "field_expression" => field(node, "field"),
        "scoped_identifier" | "scoped_type_identifier" => field(node, "name"),
        "generic_function" => field(node, "function"),
        "generic_type" | "reference_type" | "pointer_type" => field(node, "type"),
        "dynamic_type" => field(node, "trait"),
        "parenthesized_expression" => node.named_child(0),
        _ => None,
    }
}

/// Reads the arguments or the rules of a macro, which the grammar leaves as bare tokens.
fn tokens(found: &mut Collector, node: Node) -> Option<()> {
    let tokens = children(node);
    let texts: Vec<&str> = tokens.iter().map(|token| found.text(*token)).collect();
    let text = |at: usize| texts.get(at).copied().unwrap_or_default();
    // Where the item that the walk is in ends. It only moves on, so a long list is read once.
    let mut end = 0;
    for (at, token) in tokens.iter().enumerate().skip(1) {
        let kind = match text(at - 1) {
            "fn" => Some(Kind::Function),
            "struct" => Some(Kind::Struct),
            "enum" => Some(Kind::Enum),
            "trait" => Some(Kind::Interface),
            "type" if text(at + 1) == "=" => Some(Kind::Type),
            "const" | "static" | "ref" if text(at + 1) == ":" => Some(Kind::Variable),
            _ => None,
        };
        if let Some(kind) = kind {
            end = end.max(at);
            while end + 1 < tokens.len() && text(end) != ";" && !text(end).starts_with('{') {
                end += 1;
            }
            found.define_as(kind, *token, (tokens[at - 1], tokens[end]), Some(tokens[end]));
        } else if text(at + 1).starts_with('(')
            || text(at + 1) == "::" && text(at + 2).starts_with('<')
            || text(at + 1) == "!" && text(at + 2).starts_with(['(', '[', '{'])
        {
            match text(at) {
                "default" | "union" => found.call_at(token.byte_range()),
                _ => found.call(*token),
            };
        }
    }
    Some(())
}

/// Macro rules, attributes in patterns, and syntax that is newer than the grammar or unstable.
fn may_be_unknown(lines: &str) -> bool {
    const SIGNS: [&str; 13] = [
        "safe ",
        "unsafe extern",
        "~",
        "macro ",
        "box ",
        "&raw",
        "use<",
        "try!",
        "#[",
        "$",
        "auto ",
        "const trait",
        "where",
    ];
    SIGNS.iter().any(|sign| lines.contains(sign))
}
