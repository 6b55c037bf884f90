//! Reads assignments and bare calls, which bind names, build `__all__` and attach docstrings.

use std::sync::Arc;

use ruff_python_ast::{Expr, ExprCall, Operator, Stmt};

use super::expressions::{assigned_doc, dotted, elements, head, innermost_argument, string};
use super::{Place, Reader};
use crate::scan::idioms::Idiom;
use crate::scan::outline::{Bound, Class, Doc, DocPatch, Form, Listed, Scope};

impl Reader<'_> {
    #[expect(clippy::too_many_arguments, reason = "they are the parts of one statement")]
    pub(super) fn assign(
        &mut self,
        statement: &Stmt,
        target: &Expr,
        annotation: Option<&Expr>,
        value: Option<&Expr>,
        doc_below: Option<&str>,
        scope: &mut Scope,
        place: Place,
    ) {
        match (target, value) {
            (Expr::Name(name), Some(value)) if name.id == "__all__" && !place.in_class => {
                if !self.slice(value).rsplit("__all__").skip(1).any(|before| !before.ends_with('.'))
                    && !place.is_uncertain
                {
                    self.outline.listed = None;
                }
                self.list(value, place);
            }
            (Expr::Name(name), _) => {
                let mut variable = self.variable(statement, &name.id, annotation, value, doc_below);
                if value.is_some_and(|value| name.id == "__doc__" && !value.is_none_literal_expr())
                {
                    variable.doc = value.map(assigned_doc).unwrap_or_default();
                }
                let mut fields = Scope::default();
                if value.and_then(|value| self.tuple_fields(value, &mut fields)).is_some() {
                    fields.sort();
                    let class = Class { scope: fields, is_record: true, ..Class::default() };
                    (variable.form, variable.class) = (Form::Class, Some(Box::new(class)));
                }
                let cast =
                    value.and_then(Expr::as_call_expr).filter(|call| head(&call.func) == "cast");
                let rewrapped = value
                    .filter(|value| value.is_call_expr() && head(value) != "staticmethod")
                    .and_then(innermost_argument)
                    .filter(|inner| name.id == *inner);
                let path = cast
                    .map_or(value, |cast| cast.arguments.args.get(1))
                    .and_then(dotted)
                    .or(rewrapped);
                let bound = match path {
                    Some(path) => Bound::Alias { path, otherwise: Arc::new(variable) },
                    None => Bound::Defined(Arc::new(variable)),
                };
                let truth = value
                    .and_then(|value| self.conditions.truth(value))
                    .filter(|_| !place.is_uncertain && !place.in_class);
                // A bare annotation binds nothing when a module runs.
                let is_declaration = value.is_none() && !place.in_class && !self.setting.is_stub;
                self.bind(
                    &name.id,
                    bound,
                    scope,
                    Place { is_typing_only: place.is_typing_only || is_declaration, ..place },
                );
                self.conditions.flags.extend(truth.map(|truth| (name.id.to_string(), truth)));
            }
            (Expr::Attribute(_), Some(value)) => {
                self.outline.is_lazy |= head(target) == "__class__";
                self.patch_doc(target, assigned_doc(value));
            }
            (Expr::Subscript(entry), Some(value)) if head(target) == "modules" => {
                self.outline.is_lazy |= head(&entry.slice) == "__name__";
                self.outline
                    .registers
                    .extend(string(&entry.slice).map(str::to_owned).zip(dotted(value)));
            }
            (_, Some(value)) => {
                let targets = elements(target).unwrap_or_default();
                let values = elements(value).filter(|values| values.len() == targets.len());
                for (at, target) in
                    targets.iter().enumerate().filter(|(_, target)| target.is_name_expr())
                {
                    match values {
                        Some(values) => self.assign(
                            statement,
                            target,
                            None,
                            Some(&values[at]),
                            None,
                            scope,
                            place,
                        ),
                        None if head(target) == "__all__" => {
                            self.outline.listed = Some(vec![Listed::Unknown])
                        }
                        None => {
                            let variable = self.variable(statement, head(target), None, None, None);
                            self.bind(
                                head(target),
                                Bound::Defined(Arc::new(variable)),
                                scope,
                                place,
                            );
                        }
                    }
                }
            }
            _ => {}
        }
    }

    pub(super) fn patch_doc(&mut self, target: &Expr, doc: Doc) {
        if let Some(target) =
            dotted(target).as_deref().and_then(|path| path.strip_suffix(".__doc__"))
        {
            self.outline.doc_patches.push(DocPatch { module: None, target: target.into(), doc });
        }
    }

    /// Adds an expression's names to `__all__`.
    pub(super) fn list(&mut self, value: &Expr, place: Place) {
        let listed = self.outline.listed.get_or_insert_default();
        let mut pending = vec![value];
        while let Some(value) = pending.pop().filter(|_| !place.in_class) {
            match value {
                Expr::StringLiteral(_) => {
                    listed.extend(string(value).map(|name| Listed::Name(name.into())))
                }
                Expr::BinOp(sum) if matches!(sum.op, Operator::Add | Operator::BitOr) => {
                    pending.extend([&*sum.left, &*sum.right])
                }
                Expr::Starred(starred) => pending.push(&starred.value),
                Expr::Call(call) if matches!(head(value), "list" | "tuple" | "set" | "sorted") => {
                    pending.extend(call.arguments.args.first())
                }
                _ => match (elements(value), dotted(value)) {
                    (Some(elements), _) => pending.extend(elements),
                    (_, Some(path)) if path == "__all__" => {}
                    (_, Some(path)) => listed.push(Listed::AllOf(path)),
                    _ => listed.push(Listed::Unknown),
                },
            }
        }
    }

    pub(super) fn call(&mut self, call: &ExprCall, place: Place) {
        match (dotted(&call.func).as_deref(), &call.arguments.args[..]) {
            (Some("__all__.extend" | "__all__.append"), [value]) => self.list(value, place),
            (Some("__all__.remove"), [value]) => {
                let listed = self.outline.listed.get_or_insert_default();
                listed.retain(|item| !matches!(item, Listed::Name(name) if Some(name.as_str()) == string(value)));
            }
            (Some(callee), [module, name, doc])
                if self.idiom(callee) == Some(Idiom::AttachesDoc) =>
            {
                let (member, doc) = match elements(doc) {
                    Some([member, doc]) => (string(member), doc),
                    _ => (None, doc),
                };
                if let (Some(module), Some(name), Some(doc)) =
                    (string(module), string(name), string(doc))
                {
                    let target = member.map_or(name.into(), |member| format!("{name}.{member}"));
                    self.outline.doc_patches.push(DocPatch {
                        module: Some(module.into()),
                        target,
                        doc: Doc::Text(doc.into()),
                    });
                }
            }
            _ => self.outline.acts = true,
        }
    }
}
