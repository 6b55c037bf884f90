//! Takes names, literals and source text out of expressions.

use ruff_python_ast::{Expr, ExprCall, Stmt};

use super::Reader;
use crate::library::DefaultValue;
use crate::scan::outline::{Doc, Dotted};

const MAX_TEXT_CHARS: usize = 400;

pub fn dotted(mut expression: &Expr) -> Option<Dotted> {
    let mut parts = Vec::new();
    while let Expr::Attribute(attribute) = expression {
        parts.push(attribute.attr.as_str());
        expression = &attribute.value;
    }
    parts.push(expression.as_name_expr()?.id.as_str());
    parts.reverse();
    Some(parts.join("."))
}

/// The last name of `a.b`, `a.b(...)` or `a.b[...]`.
pub fn head(expression: &Expr) -> &str {
    let named = match expression {
        Expr::Call(call) => &call.func,
        Expr::Subscript(subscript) => &subscript.value,
        other => other,
    };
    match named {
        Expr::Name(name) => name.id.as_str(),
        Expr::Attribute(attribute) => attribute.attr.as_str(),
        _ => "",
    }
}

/// Tells whether a chain such as `open(path).read()` needs a file, a variable or a C library.
pub fn reads_outside(expression: &Expr) -> bool {
    const READERS: &str =
        "open listdir scandir stat read_text read_bytes environ CDLL WinDLL LoadLibrary";
    let chain = std::iter::successors(Some(expression), |outer| match outer {
        Expr::Call(call) if call.func.is_name_expr() => call.arguments.args.first(),
        Expr::Call(call) => Some(&*call.func),
        Expr::Attribute(taken) => Some(&*taken.value),
        Expr::Subscript(item) => Some(&*item.value),
        _ => None,
    });
    let mut uses = chain.filter(|it| it.is_call_expr() || it.is_subscript_expr());
    uses.any(|it| READERS.split(' ').any(|reader| reader == head(it)))
}

/// The `x` of `f(g(x, ...), ...)`.
pub fn innermost_argument(mut expression: &Expr) -> Option<Dotted> {
    while let Expr::Call(call) = expression {
        expression = call.arguments.args.first()?;
    }
    dotted(expression)
}

pub fn string(expression: &Expr) -> Option<&str> {
    Some(expression.as_string_literal_expr()?.value.to_str())
}

pub fn elements(expression: &Expr) -> Option<&[Expr]> {
    match expression {
        Expr::List(list) => Some(&list.elts),
        Expr::Tuple(tuple) => Some(&tuple.elts),
        Expr::Set(set) => Some(&set.elts),
        _ => None,
    }
}

pub fn keyword<'a>(call: &'a ExprCall, name: &str) -> Option<&'a Expr> {
    call.arguments.find_keyword(name).map(|keyword| &keyword.value)
}

pub fn switch(call: &ExprCall, name: &str) -> Option<bool> {
    Some(keyword(call, name)?.as_boolean_literal_expr()?.value)
}

pub fn docstring(body: &[Stmt]) -> Option<&str> {
    string(&body.first()?.as_expr_stmt()?.value)
}

/// Reads what is assigned to a `__doc__`.
pub fn assigned_doc(value: &Expr) -> Doc {
    let copied = || Some(Doc::Of(dotted(value)?.strip_suffix(".__doc__")?.into()));
    string(value).map(|text| Doc::Text(text.into())).or_else(copied).unwrap_or(Doc::Computed(None))
}

/// The first message among a call's arguments, or nothing.
pub fn message(expression: &Expr) -> String {
    let Expr::Call(call) = expression else { return String::new() };
    let values = call
        .arguments
        .args
        .iter()
        .chain(call.arguments.keywords.iter().map(|keyword| &keyword.value));
    let longest = values.filter_map(string).max_by_key(|text| text.len());
    longest.map(crate::docstring::one_line).unwrap_or_default()
}

impl Reader<'_> {
    /// An expression's source on one line, without comments.
    pub(super) fn text(&self, expression: &Expr) -> String {
        let source = self.slice(expression);
        if source.len() <= MAX_TEXT_CHARS && !source.contains('\n') {
            return source.into();
        }
        // Cut short, a secret might no longer be recognised.
        let source = repo_files::Redacted::message(source);
        let mut text = String::new();
        for line in
            source.lines().map(|line| without_comment(line).trim()).filter(|line| !line.is_empty())
        {
            if line.starts_with([')', ']', '}']) {
                text.truncate(text.trim_end_matches(',').len());
            } else if !text.is_empty() && !text.ends_with(['(', '[', '{']) {
                text.push(' ');
            }
            text.push_str(line);
            if let Some((end, _)) = text.char_indices().nth(MAX_TEXT_CHARS) {
                return format!("{}…", &text[..end]);
            }
        }
        text
    }

    /// An annotation's type, and the text that `Annotated[T, Doc(...)]` gives it.
    pub(super) fn annotation(&self, annotation: &Expr) -> (String, Option<String>) {
        let annotated = annotation.as_subscript_expr().filter(|_| head(annotation) == "Annotated");
        if let Some([kind, notes @ ..]) = annotated.and_then(|annotated| elements(&annotated.slice))
        {
            let texts = notes.iter().filter_map(|note| match head(note) {
                "Doc" => Some(message(note)),
                "deprecated" => Some(format!("Deprecated. {}", message(note))),
                _ => None,
            });
            let texts: Vec<_> = texts.collect();
            if !texts.is_empty() {
                return (self.type_text(kind), Some(texts.join(" ")));
            }
        }
        (self.type_text(annotation), None)
    }

    fn type_text(&self, annotation: &Expr) -> String {
        string(annotation).map_or_else(|| self.text(annotation), crate::docstring::one_line)
    }

    pub(super) fn default(&self, value: &Expr) -> DefaultValue {
        string(value).map_or_else(
            || DefaultValue::Code(self.text(value)),
            |text| DefaultValue::Text(text.into()),
        )
    }
}

fn without_comment(line: &str) -> &str {
    let mut quote = None;
    let comment = line.find(|letter| {
        match (quote, letter) {
            (None, '\'' | '"') => quote = Some(letter),
            (Some(open), _) if open == letter => quote = None,
            _ => {}
        }
        quote.is_none() && letter == '#'
    });
    &line[..comment.unwrap_or(line.len())]
}
