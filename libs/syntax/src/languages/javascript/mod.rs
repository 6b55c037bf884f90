//! JavaScript and TypeScript, whose grammars share their names for nodes.

mod errors;

use tree_sitter::Node;

use crate::collect::{Collector, Grammar};
use crate::symbols::Kind;
use crate::tree::{children, descend, field, kind_above};

pub static JAVASCRIPT: Grammar = grammar(|| tree_sitter_javascript::LANGUAGE.into());
pub static TYPESCRIPT: Grammar = grammar(|| tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into());
pub static TSX: Grammar = grammar(|| tree_sitter_typescript::LANGUAGE_TSX.into());

#[rustfmt::skip]
const INTRODUCERS: &[&str] = &[
    "function", "class", "const", "let", "var", "interface", "type", "enum", "namespace", "module",
    "async", "static", "get", "set", "public", "private", "protected", "readonly", "abstract",
    "override", "declare", "accessor",
];

const fn grammar(language: fn() -> tree_sitter::Language) -> Grammar {
    Grammar {
        introducers: INTRODUCERS,
        overlooked: errors::overlooked,
        ..Grammar::new(language, visit, errors::may_be_unknown)
    }
}

fn visit<'t>(found: &mut Collector, node: Node<'t>, ancestors: &[Node<'t>]) -> Option<()> {
    let is_member = || {
        matches!(kind_above(ancestors, 1), "class_body" | "interface_body")
            || kind_above(ancestors, 2) == "type_alias_declaration"
    };
    let kind = match node.kind() {
        "function_declaration"
        | "generator_function_declaration"
        | "function_signature"
        | "function_expression"
        | "generator_function" => Kind::Function,
        "method_definition" | "method_signature" | "abstract_method_signature" => Kind::Method,
        "class_declaration" | "abstract_class_declaration" | "class" => Kind::Class,
        "interface_declaration" => Kind::Interface,
        "type_alias_declaration" => Kind::Type,
        "enum_declaration" => {
            found.define(Kind::Enum, node)?;
            let body = field(node, "body")?;
            for member in children(body) {
                let name = field(member, "name").unwrap_or(member);
                found.define_as(Kind::Variant, name, (member, member), None);
            }
            return Some(());
        }
        "internal_module" | "module" => Kind::Module,
        "field_definition" | "public_field_definition" | "property_signature" if is_member() => {
            let name = field(node, "name").or_else(|| field(node, "property"))?;
            return bind(found, name, node, field(node, "value"), Some(Kind::Field));
        }
        "required_parameter" | "optional_parameter" => return parameter(found, node, ancestors),
        "pair" => return bind(found, field(node, "key")?, node, field(node, "value"), None),
        "variable_declarator" => return variable(found, node, ancestors),
        "assignment_expression" => return assignment(found, node, ancestors),
        "call_expression" if is_require(found, node) => return found.import(node),
        "call_expression" => return found.call(descend(field(node, "function")?, last_part)),
        "new_expression" => return found.call(descend(field(node, "constructor")?, last_part)),
        "decorator" => return found.call(descend(node.named_child(0)?, last_part)),
        "jsx_opening_element" | "jsx_self_closing_element" => {
            let name = descend(field(node, "name")?, last_part);
            // A tag in lower case is HTML, and any other is a component.
            return found.text(name).starts_with(char::is_uppercase).then(|| found.call(name))?;
        }
        "import_statement" => return found.import(node),
        "export_statement" => return field(node, "source").and_then(|_| found.import(node)),
        _ => return None,
    };
    let first =
        if kind_above(ancestors, 1) == "export_statement" { *ancestors.last()? } else { node };
    let name = unquoted(field(node, "name")?);
    // `const parse = function parse() {}` is one definition.
    let is_named_twice = ancestors.last().is_some_and(|parent| {
        let target = ["name", "left", "key"].iter().find_map(|name| field(*parent, name));
        target.is_some_and(|target| found.text(descend(target, last_part)) == found.text(name))
    });
    (!is_named_twice).then(|| found.define_as(kind, name, (first, node), field(node, "body")))?
}

fn last_part(node: Node) -> Option<Node> {
    match node.kind() {
        "member_expression" => field(node, "property"),
        // With type arguments, the grammar reads `await f<T>()` as a call of `await f`.
        "parenthesized_expression"
        | "non_null_expression"
        | "await_expression"
        | "instantiation_expression"
        | "unary_expression" => node.named_child(0),
        _ => None,
    }
}

/// Tells `require("./cart")` and `import("./cart")`. With a computed path they are plain calls.
fn is_require(found: &Collector, node: Node) -> bool {
    let path = field(node, "arguments").and_then(|arguments| arguments.named_child(0));
    path.is_some_and(|path| path.kind() == "string")
        && field(node, "function")
            .is_some_and(|name| matches!(found.text(name), "require" | "import"))
}

/// Notes a name that is given a function or a class. With any other value it is a definition only
/// if `otherwise` gives it a kind.
fn bind(
    found: &mut Collector,
    name: Node,
    whole: Node,
    value: Option<Node>,
    otherwise: Option<Kind>,
) -> Option<()> {
    let unwrap =
        |node: Node<'_>| matches!(node.kind(), "parenthesized_expression" | "as_expression");
    let value =
        value.map(|value| descend(value, |node| node.named_child(0).filter(|_| unwrap(node))));
    let (kind, body) = match value.map(|value| (value.kind(), field(value, "body"))) {
        Some(("arrow_function" | "function_expression" | "generator_function", body)) => {
            (Kind::Function, body)
        }
        Some(("class", body)) => (Kind::Class, body),
        _ => (otherwise?, None),
    };
    found.define_as(kind, unquoted(name), (whole, whole), body)
}

/// Takes the name out of a quoted key, unless it has escapes.
fn unquoted(key: Node) -> Node {
    let is_plain = key.kind() == "string" && key.named_child_count() == 1;
    key.named_child(0).filter(|_| is_plain).unwrap_or(key)
}

/// Reads `constructor(private size: number)`, which declares a field.
fn parameter<'t>(found: &mut Collector, node: Node<'t>, ancestors: &[Node<'t>]) -> Option<()> {
    let is_modifier = |part: &Node| {
        matches!(part.kind(), "accessibility_modifier" | "override_modifier" | "readonly")
    };
    children(node).into_iter().find(is_modifier)?;
    let (class, _) = class_of_this(found, ancestors)?;
    found.assign(field(node, "pattern")?, node, class, true)
}

/// Returns the class or constructor function that `this` is an instance of, and says whether the
/// code is in its constructor.
fn class_of_this<'t>(found: &Collector, ancestors: &[Node<'t>]) -> Option<(Node<'t>, bool)> {
    const MAX_STEPS: usize = 100;
    let binds_this = |node: &Node| {
        matches!(node.kind(), "method_definition" | "function_declaration" | "function_expression")
    };
    let mut outwards = ancestors.iter().rev().take(MAX_STEPS).copied();
    let function = outwards.find(binds_this)?;
    let name = found.text(field(function, "name")?);
    if function.kind() == "method_definition" {
        outwards.next().filter(|body| body.kind() == "class_body")?;
        Some((outwards.next()?, name == "constructor"))
    } else {
        name.starts_with(char::is_uppercase).then_some((function, true))
    }
}

fn variable<'t>(found: &mut Collector, node: Node<'t>, ancestors: &[Node<'t>]) -> Option<()> {
    let (name, value) = (field(node, "name")?, field(node, "value"));
    let source = value.map(|value| {
        descend(value, |node| match node.kind() {
            "member_expression" | "await_expression" => node.named_child(0),
            _ => None,
        })
    });
    if source.is_some_and(|source| is_require(found, source)) {
        return found.import(node);
    }
    let is_global =
        matches!(kind_above(ancestors, 2), "program" | "export_statement" | "ambient_declaration")
            || matches!(
                kind_above(ancestors, 3),
                "internal_module" | "module" | "ambient_declaration"
            );
    let statement = ancestors.last().filter(|statement| statement.named_child_count() == 1);
    let (whole, kind) = (*statement.unwrap_or(&node), is_global.then_some(Kind::Variable));
    let mut targets = vec![name];
    while let Some(target) = targets.pop() {
        if target.kind().ends_with("_pattern") && target.child_count() > 0 {
            // `{ key: name }` and `{ name = default }` bind one of their parts.
            match field(target, "value").or_else(|| field(target, "left")) {
                Some(part) => targets.push(part),
                None => targets.extend(children(target).into_iter().rev()),
            }
        } else {
            bind(found, target, whole, value, kind);
        }
    }
    Some(())
}

/// Reads `Cart.prototype.total = function () {}`, `exports.limit = 3` and `this.size = 0`.
fn assignment<'t>(found: &mut Collector, node: Node<'t>, ancestors: &[Node<'t>]) -> Option<()> {
    let left = field(node, "left")?;
    let name = descend(left, last_part);
    let object = field(left, "object").map_or("", |object| found.text(object));
    let is_export = matches!(object, "exports" | "module.exports");
    let value = field(node, "right")?;
    // `exports.parse = parse` passes on what is defined elsewhere.
    let is_new = is_export && kind_above(ancestors, 2) == "program" && value.child_count() > 0;
    let class = (object == "this").then(|| class_of_this(found, ancestors)).flatten();
    // In a constructor function, as opposed to a class, this is how a method is written.
    let is_in_class = class.is_some_and(|(class, _)| !class.kind().starts_with("function"));
    if is_in_class
        || bind(found, name, node, Some(value), is_new.then_some(Kind::Variable)).is_none()
    {
        let (class, is_in_constructor) = class?;
        return found.assign(name, node, class, is_in_constructor);
    }
    let class = object.strip_suffix(".prototype");
    let owner = class.unwrap_or(object).rsplit('.').next()?;
    if !is_export && !matches!(owner, "" | "this" | "module") {
        found.belongs_to(owner, class.is_some());
    }
    Some(())
}
