use tree_sitter::Node;

use crate::collect::{Collector, Grammar};
use crate::symbols::Kind;
use crate::tree::{descend, field, fields, kind_above};

pub static GRAMMAR: Grammar = Grammar {
    introducers: &["func", "type", "const", "var"],
    // Since Go 1.26, `new` also takes a value.
    ..Grammar::new(|| tree_sitter_go::LANGUAGE.into(), visit, |lines| lines.contains("new("))
};

fn visit<'t>(found: &mut Collector, node: Node<'t>, ancestors: &[Node<'t>]) -> Option<()> {
    // `type Cart struct` reads better with its keyword, which a group shares.
    let whole =
        || ancestors.last().filter(|parent| parent.child_count() == 2).copied().unwrap_or(node);
    match node.kind() {
        "function_declaration" | "method_elem" => found.define(Kind::Function, node),
        "method_declaration" => {
            found.define(Kind::Method, node)?;
            let receiver = field(field(node, "receiver")?.named_child(0)?, "type")?;
            found.belongs_to(found.text(descend(receiver, last_part)), true)
        }
        "type_spec" | "type_alias" => {
            let kind = match field(node, "type")?.kind() {
                "struct_type" => Kind::Struct,
                "interface_type" => Kind::Interface,
                _ => Kind::Type,
            };
            found.define_as(kind, field(node, "name")?, (whole(), node), None)
        }
        "const_spec" | "var_spec" => {
            (2..=3).find(|steps| kind_above(ancestors, *steps) == "source_file")?;
            let define = |name| found.define_as(Kind::Variable, name, (whole(), node), None);
            fields(node, "name").into_iter().try_for_each(define)
        }
        "field_declaration" => {
            let define = |name| found.define_as(Kind::Field, name, (node, node), None);
            fields(node, "name").into_iter().try_for_each(define)
        }
        "call_expression" => found.call(descend(field(node, "function")?, last_part)),
        // The grammar cannot tell `Map[int](x)` from a conversion.
        "type_conversion_expression" => found.call(descend(field(node, "type")?, last_part)),
        "import_declaration" => found.import(node),
        _ => None,
    }
}

fn last_part(node: Node) -> Option<Node> {
    match node.kind() {
        "selector_expression" => field(node, "field"),
        "qualified_type" => field(node, "name"),
        "generic_type"
        | "pointer_type"
        | "index_expression"
        | "parenthesized_expression"
        | "type_instantiation_expression" => node.named_child(0),
        _ => None,
    }
}
