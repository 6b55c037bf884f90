//! Where the grammar and Python 3 disagree. The grammar also takes Python 2, and leaves out the
//! rules that an editor can do without.

use std::collections::HashSet;

use tree_sitter::Node;

use crate::collect::{Overlooked, Setting};
use crate::tree::{children, descend, field, kind_above, parts};

pub fn overlooked<'t>(node: Node<'t>, setting: &Setting<'_, 't>) -> Overlooked<'t> {
    let Setting { text, ancestors, .. } = *setting;
    let (own, parent) = (&text[node.byte_range()], kind_above(ancestors, 1));
    let has = |kind| children(node).iter().any(|child| child.kind() == kind);
    let is_in = |kinds: &[&str]| {
        let scopes = ancestors.iter().rev().map(Node::kind);
        let mut scopes =
            scopes.filter(|kind| kind.ends_with("_definition") || kinds.contains(kind));
        scopes.next().is_some_and(|kind| kinds.contains(&kind))
    };
    const PYTHON_2: &str = "Python 2 syntax";
    let message = match node.kind() {
        _ if is_after_break(node, setting) => "the line above ends within a statement",
        "argument_list" => return arguments(node, text),
        "parameters" | "lambda_parameters" => return parameters(node, text),
        // `print >>log, x` is also a tuple.
        "print_statement" if !has("chevron") => PYTHON_2,
        "exec_statement" => PYTHON_2,
        "raise_statement" if has("expression_list") => PYTHON_2,
        "comparison_operator" if has("<>") => PYTHON_2,
        "string_start" if own.ends_with('`') || own.to_lowercase().starts_with("ur") => PYTHON_2,
        "string" if !has("interpolation") && is_unterminated(own) => "unterminated string",
        "integer" if is_old_integer(own) => PYTHON_2,
        "return_statement" if !is_in(&["function_definition"]) => "`return` outside a function",
        "break_statement" | "continue_statement"
            if !is_in(&["for_statement", "while_statement"]) =>
        {
            "`break` or `continue` outside a loop"
        }
        "for_in_clause" if has(",") => "a tuple or a generator here needs parentheses",
        "named_expression" if matches!(parent, "expression_statement" | "assignment") => {
            "`:=` here needs parentheses"
        }
        "as_pattern"
            if matches!(
                parent,
                "expression_statement" | "assignment" | "return_statement" | "argument_list"
            ) =>
        {
            "misplaced `as`"
        }
        "import_statement" | "import_from_statement" if own.ends_with(',') => "trailing comma",
        _ => return misplaced_statement(node, text),
    };
    Some((node, message))
}

/// To the grammar a line break is a space, so it joins `x =` to the next line.
fn is_after_break(node: Node, setting: &Setting) -> bool {
    let may_start_line = |parent: &Node| {
        parent.start_byte() == node.start_byte()
            || matches!(parent.kind(), "module" | "block" | "string" | "string_content")
            || node.kind() == "block"
            || is_clause(node)
    };
    !setting.is_in_brackets
        && !node.is_extra()
        && !setting.ancestors.last().is_none_or(may_start_line)
        && indentation(node, setting.text).is_some()
}

/// Tells the parts of a compound statement that are indented as it is.
fn is_clause(node: Node) -> bool {
    ["_clause", "_definition", "decorator"].iter().any(|end| node.kind().ends_with(end))
}

/// Returns what stands before a node that starts a line.
fn indentation<'a>(node: Node, text: &'a str) -> Option<&'a str> {
    let before = text[..node.start_byte()].trim_end_matches([' ', '\t']);
    let starts_line = matches!(before, "" | "\u{feff}")
        || before.ends_with(['\n', '\x0c'])
            && !before.ends_with("\\\n")
            && !before.ends_with("\\\r\n");
    starts_line.then(|| &text[before.len()..node.start_byte()])
}

/// Only triple quotes, or a backslash, carry a string over the end of a line.
fn is_unterminated(string: &str) -> bool {
    !string.ends_with("\"\"\"")
        && !string.ends_with("'''")
        && string.lines().rev().skip(1).any(|line| !line.ends_with('\\'))
}

/// Tells `10L` and `0755`.
fn is_old_integer(number: &str) -> bool {
    let is_decimal = number.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_');
    number.ends_with(['l', 'L'])
        || is_decimal && number.starts_with('0') && !number.trim_matches(['0', '_']).is_empty()
}

fn arguments<'t>(list: Node<'t>, text: &str) -> Overlooked<'t> {
    let (mut keywords, mut is_unpacked) = (HashSet::new(), false);
    for argument in parts(list) {
        // The grammar reads `*f(x)` as a call of `*f`.
        let is_starred = text[argument.byte_range()].starts_with('*');
        if argument.kind() == "keyword_argument" {
            if !keywords.insert(&text[field(argument, "name")?.byte_range()]) {
                return Some((argument, "repeated keyword argument"));
            }
        } else if argument.kind() == "dictionary_splat" {
            is_unpacked = true;
        } else if is_unpacked || !keywords.is_empty() && !is_starred {
            return Some((argument, "positional argument after a keyword argument"));
        }
    }
    None
}

fn parameters<'t>(list: Node<'t>, text: &str) -> Overlooked<'t> {
    let mut names = HashSet::new();
    let (mut has_default, mut is_keyword_only, mut is_over) = (false, false, false);
    for parameter in parts(list) {
        let own = &text[parameter.byte_range()];
        let name = descend(parameter, |node| node.named_child(0));
        let is_default = parameter.kind().ends_with("default_parameter");
        let is_plain = !is_default && !own.starts_with(['*', '/']);
        let is_star = own.starts_with('*') && !own.starts_with("**");
        if is_over || is_keyword_only && (is_star || own == "/") || own.starts_with('(') {
            return Some((parameter, "misplaced parameter"));
        } else if is_plain && has_default && !is_keyword_only {
            return Some((parameter, "parameter without a default after one with a default"));
        } else if !names.insert(&text[name.byte_range()]) {
            return Some((parameter, "repeated parameter"));
        }
        has_default |= is_default;
        is_keyword_only |= is_star;
        is_over = own.starts_with("**");
    }
    None
}

/// Finds wrong indentation among a node's children. The grammar accepts nearly any.
fn misplaced_statement<'t>(node: Node<'t>, text: &str) -> Overlooked<'t> {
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
    let indentation = |node| indentation(node, text);
    let mut parts = children(node);
    parts.retain(|part| match is_block {
        true => part.is_named() && !part.is_extra(),
        false => is_clause(*part),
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
pub fn may_be_unknown(lines: &str) -> bool {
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
        // The format in `f"{title:=^40}"`.
        || lines.contains('{') && lines.contains(":=")
        || lines.contains("[*")
        || lines.contains(": *")
}
