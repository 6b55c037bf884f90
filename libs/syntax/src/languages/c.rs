use tree_sitter::Node;

use crate::collect::{Collector, Grammar};
use crate::names::is_name_char;
use crate::symbols::Kind;
use crate::tree::{children, descend, field, fields};

/// With macros any line may be valid, and a header may be C++.
pub static GRAMMAR: Grammar = Grammar::new(|| tree_sitter_c::LANGUAGE.into(), visit, |_| true);

fn visit<'t>(found: &mut Collector, node: Node<'t>, ancestors: &[Node<'t>]) -> Option<()> {
    let kind = match node.kind() {
        "function_definition" => {
            let name = descend(field(node, "declarator")?, inner);
            return found.define_as(Kind::Function, name, (node, node), field(node, "body"));
        }
        "struct_specifier" | "union_specifier" => {
            return field(node, "body").and_then(|_| found.define(Kind::Struct, node));
        }
        "enum_specifier" => {
            return field(node, "body").and_then(|_| found.define(Kind::Enum, node));
        }
        "enumerator" => return found.define(Kind::Variant, node),
        "preproc_def" | "preproc_function_def" => {
            found.define(Kind::Macro, node);
            return calls_in_macro(found, field(node, "value")?);
        }
        "call_expression" => return found.call(descend(field(node, "function")?, last_part)),
        "preproc_include" => return found.import(node),
        "type_definition" => Kind::Type,
        "field_declaration" => Kind::Field,
        // `EXPORT int CALL total()` is taken for a variable `int` that lacks its semicolon.
        "declaration" if children(node).last().is_some_and(Node::is_missing) => return None,
        "declaration" => {
            let mut around = ancestors.iter().rev().take(100).map(Node::kind);
            let holder = around.find(|kind| !kind.starts_with("preproc"))?;
            matches!(holder, "translation_unit" | "declaration_list" | "ERROR")
                .then_some(Kind::Variable)?
        }
        _ => return None,
    };
    for declarator in fields(node, "declarator") {
        let name = descend(declarator, inner);
        let innermost = descend(declarator, |node| inner(node).filter(|next| *next != name));
        let is_elsewhere =
            innermost.kind() == "function_declarator" || found.text(node).starts_with("extern");
        let kind = if kind == Kind::Variable && is_elsewhere { Kind::Declaration } else { kind };
        found.define_as(kind, name, (node, node), None);
    }
    Some(())
}

/// Takes one step from `*name[3]` or `(*name)(int)` towards the name.
fn inner(declarator: Node) -> Option<Node> {
    match declarator.kind() {
        "parenthesized_declarator" | "attributed_declarator" => declarator.named_child(0),
        _ => field(declarator, "declarator"),
    }
}

fn last_part(node: Node) -> Option<Node> {
    match node.kind() {
        "field_expression" => field(node, "field"),
        "parenthesized_expression" | "pointer_expression" => node.named_child(0),
        _ => None,
    }
}

/// The grammar leaves the body of a macro as text.
fn calls_in_macro(found: &mut Collector, body: Node) -> Option<()> {
    let text = found.text(body);
    for (bracket, _) in text.match_indices('(') {
        let start = text[..bracket].trim_end_matches(is_name_char).len();
        if start < bracket {
            found.call_at(body.start_byte() + start..body.start_byte() + bracket);
        }
    }
    Some(())
}
