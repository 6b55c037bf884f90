//! Reads variables: those of modules, the fields of classes, and what constructors set on `self`.

use std::sync::Arc;

use ruff_python_ast::{Expr, Stmt, StmtFunctionDef};
use ruff_text_size::Ranged;

use super::expressions::{docstring, dotted, elements, head, keyword, string, switch};
use super::{Place, Reader};
use crate::library::DefaultValue;
use crate::names::is_importable;
use crate::scan::idioms::Idiom;
use crate::scan::outline::{Bound, Call, Definition, Doc, Field, Form, Scope};

impl Reader<'_> {
    pub(super) fn variable(
        &self,
        statement: &Stmt,
        name: &str,
        annotation: Option<&Expr>,
        value: Option<&Expr>,
        doc_below: Option<&str>,
    ) -> Definition {
        let lines = self.lines(statement.range());
        let call = value.and_then(Expr::as_call_expr);
        let (kind, annotated_doc) =
            annotation.map(|annotation| self.annotation(annotation)).unzip();
        let stated = call
            .and_then(|call| keyword(call, "doc").or_else(|| keyword(call, "description")))
            .and_then(string);
        let doc = doc_below
            .or(stated)
            .map(str::to_owned)
            .or(annotated_doc.flatten())
            .or_else(|| self.comment_doc(lines));
        Definition {
            name: name.into(),
            at: self.clock + 1,
            lines,
            doc: doc.map_or(Doc::Absent, Doc::Text),
            field: self.field(kind.as_deref(), value),
            annotation: kind,
            value: value
                .filter(|value| !value.is_ellipsis_literal_expr())
                .map(|value| self.text(value)),
            call: call.and_then(|call| {
                Some(Call {
                    callee: dotted(&call.func)?,
                    arguments: call.arguments.args.iter().filter_map(dotted).collect(),
                })
            }),
            ..Definition::default()
        }
    }

    fn field(&self, annotation: Option<&str>, value: Option<&Expr>) -> Option<Field> {
        let maker = value
            .and_then(Expr::as_call_expr)
            .filter(|call| self.idiom(head(&call.func)) == Some(Idiom::Field));
        if annotation.is_some_and(|annotation| annotation.contains("ClassVar"))
            || annotation.is_none() && maker.is_none()
        {
            return None;
        }
        let Some(maker) = maker else {
            return Some(Field {
                default: value.map(|value| self.default(value)),
                is_keyword_only: false,
                alias: None,
            });
        };
        let given = keyword(maker, "default")
            .or(maker.arguments.args.first())
            .filter(|value| !value.is_ellipsis_literal_expr());
        let made = || keyword(maker, "default_factory").or_else(|| keyword(maker, "factory"));
        let default = given
            .map(|value| self.default(value))
            .or_else(|| Some(DefaultValue::Code(format!("{}()", self.text(made()?)))));
        (switch(maker, "init") != Some(false)).then(|| Field {
            default,
            alias: keyword(maker, "validation_alias")
                .or_else(|| keyword(maker, "alias"))
                .and_then(string)
                .filter(|alias| is_importable(alias))
                .map(str::to_owned),
            is_keyword_only: switch(maker, "kw_only") == Some(true),
        })
    }

    /// Binds the fields of a `namedtuple(...)` call, if they are written out.
    pub(super) fn tuple_fields(&mut self, made: &Expr, members: &mut Scope) -> Option<()> {
        let call = made.as_call_expr().filter(|_| head(made) == "namedtuple")?;
        let given = call.arguments.args.get(1).or_else(|| keyword(call, "field_names"))?;
        let names: Vec<_> = match elements(given) {
            Some(names) => names.iter().map(string).collect::<Option<_>>()?,
            None => text_rank::identifiers(string(given)?).collect(),
        };
        let defaults = keyword(call, "defaults").map_or(Some(&[][..]), elements)?;
        let required = names.len().checked_sub(defaults.len())?;
        for (at, name) in names.into_iter().enumerate() {
            let default = at.checked_sub(required).map(|at| self.default(&defaults[at]));
            let field = Definition {
                name: name.into(),
                at: self.clock + 1,
                lines: self.lines(call.range()),
                field: Some(Field { default, alias: None, is_keyword_only: false }),
                ..Definition::default()
            };
            let place = Place { in_class: true, ..Place::default() };
            self.bind(name, Bound::Defined(Arc::new(field)), members, place);
        }
        Some(())
    }

    /// Reads Sphinx's `#:` comments, above an assignment or beside it.
    fn comment_doc(&self, (first, last): (u32, u32)) -> Option<String> {
        let line = |number: u32| {
            self.source[self.line_starts[number as usize - 1] as usize..]
                .lines()
                .next()
                .unwrap_or("")
        };
        let mut above: Vec<_> = (1..first)
            .rev()
            .map_while(|number| line(number).trim().strip_prefix("#:"))
            .map(str::trim)
            .collect();
        above.reverse();
        let beside = || Some(line(last).rsplit_once(" #: ")?.1.to_owned());
        if above.is_empty() { beside() } else { Some(above.join("\n")) }
    }

    /// Adds what a constructor sets on `self`, where the class body says less about it.
    pub(super) fn instance_attributes(
        &mut self,
        body: &[Stmt],
        constructor: &StmtFunctionDef,
        members: &mut Scope,
        depth: usize,
    ) {
        for (at, statement) in body.iter().enumerate() {
            let (targets, annotation, value) = match statement {
                Stmt::Assign(assign) => (&assign.targets[..], None, Some(&*assign.value)),
                Stmt::AnnAssign(assign) => (
                    std::slice::from_ref(&*assign.target),
                    Some(&*assign.annotation),
                    assign.value.as_deref(),
                ),
                Stmt::If(branches) if depth < 3 => {
                    self.instance_attributes(&branches.body, constructor, members, depth + 1);
                    continue;
                }
                _ => continue,
            };
            let on_self = targets
                .iter()
                .filter_map(Expr::as_attribute_expr)
                .filter(|target| target.value.as_name_expr().is_some_and(|name| name.id == "self"));
            for name in
                on_self.map(|target| target.attr.as_str()).filter(|name| !name.starts_with('_'))
            {
                let passed = || {
                    constructor.parameters.find(value?.as_name_expr()?.id.as_str())?.annotation()
                };
                let variable = self.variable(
                    statement,
                    name,
                    annotation.or_else(passed),
                    None,
                    docstring(&body[at + 1..]),
                );
                let call = value.and_then(Expr::as_call_expr).and_then(|call| {
                    Some(Call { callee: dotted(&call.func)?, arguments: Vec::new() })
                });
                let variable = Definition { field: None, call, ..variable };
                match members
                    .bindings
                    .iter_mut()
                    .rfind(|binding| binding.name == name)
                    .map(|binding| &mut binding.bound)
                {
                    Some(Bound::Defined(known)) => {
                        if let Some(known) = Arc::get_mut(known).filter(|known| {
                            known.form == Form::Variable && known.doc.text().is_none()
                        }) {
                            known.doc = variable.doc;
                        }
                    }
                    Some(_) => {}
                    None => {
                        let bound = Bound::Defined(Arc::new(Definition {
                            is_on_instances: true,
                            ..variable
                        }));
                        self.bind(
                            name,
                            bound,
                            members,
                            Place { in_class: true, ..Place::default() },
                        );
                    }
                }
            }
        }
    }
}
