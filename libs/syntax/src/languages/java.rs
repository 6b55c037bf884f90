use tree_sitter::Node;

use crate::collect::{Collector, Grammar};
use crate::symbols::Kind;
use crate::tree::{children, descend, field, fields, kind_above};

pub static GRAMMAR: Grammar =
    Grammar::new(|| tree_sitter_java::LANGUAGE.into(), visit, may_be_unknown);

fn visit<'t>(found: &mut Collector, node: Node<'t>, ancestors: &[Node<'t>]) -> Option<()> {
    let kind = match node.kind() {
        "class_declaration" | "record_declaration" => Kind::Class,
        "interface_declaration" | "annotation_type_declaration" => Kind::Interface,
        "enum_declaration" => Kind::Enum,
        "enum_constant" => Kind::Variant,
        "method_declaration"
        | "constructor_declaration"
        | "compact_constructor_declaration"
        | "annotation_type_element_declaration" => Kind::Method,
        "field_declaration" | "constant_declaration" => {
            let define =
                |one| found.define_as(Kind::Field, field(one, "name")?, (node, node), None);
            return fields(node, "declarator").into_iter().try_for_each(define);
        }
        "formal_parameter" if kind_above(ancestors, 2) == "record_declaration" => Kind::Field,
        "method_invocation" => return found.call(field(node, "name")?),
        "object_creation_expression" => {
            return found.call(descend(field(node, "type")?, last_part));
        }
        "import_declaration" => return found.import(node),
        _ => return None,
    };
    found.define(kind, node)
}

fn last_part(node: Node) -> Option<Node> {
    match node.kind() {
        "generic_type" => node.named_child(0),
        "scoped_type_identifier" => children(node).pop(),
        _ => None,
    }
}

/// Module imports, statements before `super(…)`, newer patterns, and annotated varargs.
fn may_be_unknown(lines: &str) -> bool {
    ["import module ", "super(", "this(", "case ", "instanceof ", "..."]
        .iter()
        .any(|sign| lines.contains(sign))
}
