//! Reads functions and classes.

use std::sync::Arc;

use ruff_python_ast::{self as ast, Decorator, Expr, Stmt, StmtClassDef, StmtFunctionDef};
use ruff_text_size::Ranged;

use super::expressions::{docstring, dotted, head, message, switch};
use super::{Place, Reader};
use crate::docstring::dedent;
use crate::library::{Parameter, ParameterKind, Signature};
use crate::scan::idioms::Idiom;
use crate::scan::outline::{Binding, Bound, Class, Definition, Doc, Form, Forwarding, Scope};

fn decorator(decorators: &[Decorator], test: impl Fn(&str) -> bool) -> Option<&Expr> {
    decorators
        .iter()
        .map(|decorator| &decorator.expression)
        .find(|expression| test(head(expression)))
}

impl Reader<'_> {
    pub(super) fn function(&mut self, function: &StmtFunctionDef, scope: &mut Scope, place: Place) {
        let has = |test: fn(&str) -> bool| decorator(&function.decorator_list, test).is_some();
        if has(|name| matches!(name, "setter" | "deleter")) {
            return;
        }
        let name = function.name.as_str();
        let signature = self.signature(
            function,
            place.in_class && !has(|name| name == "staticmethod") || name == "__new__",
        );
        let mut definition =
            self.definition(name, function, &function.decorator_list, &function.body);
        definition.form = Form::Function;
        definition.is_unbound = !place.in_class;
        let is_renamed = |fixture: &Expr| {
            fixture.as_call_expr().is_some_and(|call| call.arguments.find_keyword("name").is_some())
        };
        definition.is_fixture = !place.in_class
            && decorator(&function.decorator_list, |name| self.idiom(name) == Some(Idiom::Fixture))
                .is_some_and(|fixture| !is_renamed(fixture));
        // A library's own decorator on a bare function is often there to document it.
        if !place.in_class
            && !self.setting.is_stub
            && matches!(definition.doc, Doc::Absent)
            && decorator(&function.decorator_list, |name| {
                !matches!(self.idiom(name), Some(Idiom::Transparent | Idiom::Fixture))
            })
            .is_some()
        {
            definition.doc = Doc::Computed(None);
        }
        definition.is_factory = function
            .body
            .iter()
            .any(|inner| inner.is_function_def_stmt() || inner.is_class_def_stmt());
        definition.forwards = place.in_class.then(|| Self::forwarding(function)).flatten();
        let is_overload = has(|name| name == "overload");
        if place.in_class
            && decorator(&function.decorator_list, |name| self.is_property(name)).is_some()
        {
            (definition.form, definition.annotation) = (Form::Property, signature.returns);
        } else if is_overload {
            // One overload may be deprecated while the function is not.
            let when = definition
                .deprecation
                .take()
                .map(|reason| format!("deprecated overload: {reason}"));
            definition
                .overloads
                .push(Signature { when: when.or(Some("overload".into())), ..signature });
        } else {
            definition.signature = Some(signature);
        }

        let is_open = |earlier: &Definition| {
            earlier.name == name && earlier.signature.is_none() && !earlier.overloads.is_empty()
        };
        if let Some(Bound::Defined(earlier)) = scope.bindings.last_mut().map(|last| &mut last.bound)
            && let Some(earlier) = Arc::get_mut(earlier).filter(|earlier| is_open(earlier))
        {
            definition.overloads.splice(..0, std::mem::take(&mut earlier.overloads));
            definition.doc = match (std::mem::take(&mut earlier.doc), definition.doc) {
                (earlier, Doc::Absent) => earlier,
                (Doc::Text(earlier), Doc::Text(own)) if is_overload => join_docs(&earlier, &own),
                (Doc::Text(earlier), Doc::Text(own)) => join_docs(&own, &earlier),
                (_, own) => own,
            };
            if is_overload {
                definition.lines.0 = earlier.lines.0;
            }
            scope.bindings.pop();
        }
        let is_typing_only = place.is_typing_only || has(|name| name == "type_check_only");
        self.bind(
            name,
            Bound::Defined(Arc::new(definition)),
            scope,
            Place { is_typing_only, ..place },
        );
    }

    pub(super) fn class(&mut self, class: &StmtClassDef, scope: &mut Scope, place: Place) {
        let mut definition =
            self.definition(&class.name, class, &class.decorator_list, &class.body);
        let mut members = Scope::default();
        let is_tuple =
            class.bases().iter().any(|base| self.tuple_fields(base, &mut members).is_some());
        self.block(
            &class.body,
            &mut members,
            Place { in_class: true, is_typing_only: false, is_uncertain: true, ..place },
        );
        let constructors = class.body.iter().filter_map(Stmt::as_function_def_stmt);
        for constructor in constructors
            .filter(|function| matches!(function.name.as_str(), "__init__" | "__post_init__"))
        {
            self.instance_attributes(&constructor.body, constructor, &mut members, 0);
        }
        members.sort();
        qualify_nested_bases(&class.name, &mut members);
        if let Some(assigned) =
            members.history("__doc__").last().and_then(|binding| binding.bound.definition())
        {
            definition.doc = match &assigned.doc {
                Doc::Computed(_) => Doc::Computed(definition.doc.text().map(str::to_owned)),
                other => other.clone(),
            };
        }
        let bases = class.arguments.iter().flat_map(|arguments| &arguments.args);
        let bases = bases
            .filter_map(|base| {
                dotted(base.as_subscript_expr().map_or(base, |generic| &generic.value))
            })
            .collect();
        let record =
            decorator(&class.decorator_list, |name| self.idiom(name) == Some(Idiom::Record));
        let option = |name| switch(record?.as_call_expr()?, name);
        definition.form = Form::Class;
        definition.class = Some(Box::new(Class {
            bases,
            scope: members,
            is_record: is_tuple || record.is_some() && option("init") != Some(false),
            has_made_base: !is_tuple
                && class.bases().iter().any(|base| base.is_call_expr() || base.is_starred_expr()),
            has_metaclass: class.keywords().iter().any(|keyword| {
                keyword.arg.as_ref().is_some_and(|name| name == "metaclass")
                    && head(&keyword.value) != "ABCMeta"
            }),
            is_keyword_only: option("kw_only") == Some(true),
        }));
        let is_typing_only = place.is_typing_only
            || decorator(&class.decorator_list, |name| name == "type_check_only").is_some();
        self.bind(
            &class.name,
            Bound::Defined(Arc::new(definition)),
            scope,
            Place { is_typing_only, ..place },
        );
    }

    fn definition(
        &self,
        name: &str,
        node: &impl Ranged,
        decorators: &[Decorator],
        body: &[Stmt],
    ) -> Definition {
        let written = docstring(body).map(str::to_owned);
        let copied = decorator(decorators, |name| name == "wraps")
            .and_then(|wraps| dotted(wraps.as_call_expr()?.arguments.args.first()?));
        let is_template = written
            .as_ref()
            .is_none_or(|doc| doc.trim().is_empty() || doc.contains("%(") || doc.contains('{'));
        let doc = match copied {
            Some(original) if written.is_none() => Doc::Of(original),
            _ if is_template && decorator(decorators, |name| self.writes_docs(name)).is_some() => {
                Doc::Computed(written)
            }
            _ => written.map_or(Doc::Absent, Doc::Text),
        };
        let is_unknown = |name: &str| self.idiom(name).is_none() && !self.is_property(name);
        let deprecation = decorator(decorators, deprecates).map(message);
        Definition {
            name: name.into(),
            at: self.clock + 1,
            lines: self.lines(node.range()),
            doc,
            deprecation,
            is_decorated: decorator(decorators, is_unknown).is_some(),
            ..Definition::default()
        }
    }

    fn is_property(&self, decorator: &str) -> bool {
        let name = decorator.to_ascii_lowercase();
        name.ends_with("property")
            || name.ends_with("attribute")
            || self.idiom(decorator) == Some(Idiom::Property)
    }

    fn writes_docs(&self, decorator: &str) -> bool {
        let mut words = text_rank::words(decorator).map(str::to_ascii_lowercase);
        words.any(|word| matches!(word.as_str(), "doc" | "docs" | "docstring" | "docstrings"))
            || self.idiom(decorator) == Some(Idiom::WritesDoc)
    }

    /// Finds `super().method(..., **kwargs)` among a method's own statements.
    fn forwarding(method: &StmtFunctionDef) -> Option<Forwarding> {
        let rest = method.parameters.kwarg.as_ref()?.name.as_str();
        method.body.iter().find_map(|statement| {
            let value = match statement {
                Stmt::Expr(statement) => &statement.value,
                Stmt::Assign(statement) => &statement.value,
                Stmt::Return(statement) => statement.value.as_ref()?,
                _ => return None,
            };
            let call = value.as_await_expr().map_or(&**value, |wait| &wait.value).as_call_expr()?;
            let callee =
                call.func.as_attribute_expr().filter(|callee| callee.attr.id == method.name.id)?;
            let mut positional = call.arguments.args.iter().filter(|each| !each.is_starred_expr());
            // The other spelling is `Base.method(self, ...)`.
            if head(&callee.value) != "super" && positional.next().map(head) != Some("self") {
                return None;
            }
            let keywords = &call.arguments.keywords;
            keywords.iter().find(|each| each.arg.is_none() && head(&each.value) == rest)?;
            let named = keywords.iter().filter_map(|each| Some(each.arg.as_ref()?.to_string()));
            Some(Forwarding { positional: positional.count(), keywords: named.collect() })
        })
    }

    fn signature(&self, function: &StmtFunctionDef, is_bound: bool) -> Signature {
        let all = &function.parameters;
        let read = |parameter: &ast::Parameter, default: Option<&Expr>, kind| {
            let (annotation, description) =
                parameter.annotation().map(|annotation| self.annotation(annotation)).unzip();
            let default = default.map(|value| self.default(value));
            Parameter {
                name: parameter.name.to_string(),
                kind,
                annotation,
                default,
                description: description.flatten(),
            }
        };
        let mut parameters = Vec::with_capacity(all.len());
        for (group, kind) in [
            (&all.posonlyargs, ParameterKind::PositionalOnly),
            (&all.args, ParameterKind::Positional),
        ] {
            parameters.extend(group.iter().map(|each| read(&each.parameter, each.default(), kind)));
        }
        if is_bound && !parameters.is_empty() {
            parameters.remove(0);
        }
        parameters.extend(all.vararg.iter().map(|rest| read(rest, None, ParameterKind::Args)));
        parameters.extend(
            all.kwonlyargs
                .iter()
                .map(|each| read(&each.parameter, each.default(), ParameterKind::KeywordOnly)),
        );
        parameters.extend(all.kwarg.iter().map(|rest| read(rest, None, ParameterKind::Kwargs)));
        let returns = function.returns.as_ref().map(|returns| self.annotation(returns).0);
        Signature { parameters, returns, is_async: function.is_async, when: None }
    }
}

/// A nested class may derive from its sibling, which the module knows as `Outer.Sibling`.
fn qualify_nested_bases(outer: &str, members: &mut Scope) {
    let is_class =
        |binding: &&Binding| binding.bound.definition().is_some_and(|inner| inner.class.is_some());
    let siblings: Vec<_> = members
        .bindings
        .iter()
        .filter(is_class)
        .map(|binding| (binding.name.clone(), binding.at))
        .collect();
    for binding in &mut members.bindings {
        let Bound::Defined(definition) = &mut binding.bound else { continue };
        let class = Arc::get_mut(definition).and_then(|definition| definition.class.as_mut());
        for base in class.into_iter().flat_map(|class| &mut class.bases) {
            if siblings.iter().any(|(name, at)| name == base && *at < binding.at) {
                *base = format!("{outer}.{base}");
            }
        }
    }
}

/// Overloads may each have a docstring, or all repeat one.
fn join_docs(first: &str, second: &str) -> Doc {
    let (first, second) = (dedent(first), dedent(second));
    Doc::Text(if first.contains(&second) { first } else { format!("{first}\n\n{second}") })
}

/// Tells `@deprecated` from the decorators that retire only an argument.
fn deprecates(decorator: &str) -> bool {
    let mut words = text_rank::words(decorator);
    words.next().is_some_and(|first| first.to_ascii_lowercase().starts_with("deprecat"))
        && words.all(|word| {
            matches!(word, "function" | "func" | "method" | "class" | "cls" | "property" | "api")
                || word.parse::<u32>().is_ok()
        })
}
