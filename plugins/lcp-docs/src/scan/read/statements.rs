//! Follows a module's or a class's statements in the order in which they would run.

use std::sync::Arc;

use ruff_python_ast::{
    ExceptHandler, Expr, ExprCall, Operator, Stmt, StmtIf, StmtImportFrom, StmtTry,
};

use super::conditions::is_type_checking;
use super::expressions::{
    assigned_doc, docstring, dotted, elements, head, innermost_argument, string,
};
use super::{Place, Reader};
use crate::names::top_level;
use crate::scan::outline::{Binding, Bound, Doc, DocPatch, Listed, Scope, Star};

const MAX_BLOCK_DEPTH: usize = 100;

impl Reader<'_> {
    pub(super) fn block(&mut self, body: &[Stmt], scope: &mut Scope, place: Place) {
        let place = Place { depth: place.depth + 1, ..place };
        if place.depth > MAX_BLOCK_DEPTH {
            return;
        }
        for (at, statement) in body.iter().enumerate() {
            let doc_below = docstring(&body[at + 1..]);
            match statement {
                Stmt::FunctionDef(function) => self.function(function, scope, place),
                Stmt::ClassDef(class) => self.class(class, scope, place),
                Stmt::Import(import) => {
                    for alias in &import.names {
                        let (full, renamed) =
                            (alias.name.as_str(), alias.asname.as_ref().map(|name| name.as_str()));
                        self.need(full.into(), place);
                        let module = if renamed.is_some() { full } else { top_level(full) };
                        let bound = Bound::Import {
                            module: module.into(),
                            name: None,
                            is_marked: renamed == Some(full),
                        };
                        self.bind(renamed.unwrap_or(module), bound, scope, place);
                    }
                }
                Stmt::ImportFrom(import) => self.import_from(import, scope, place),
                Stmt::Assign(assign) => {
                    for target in &assign.targets {
                        self.assign(
                            statement,
                            target,
                            None,
                            Some(&assign.value),
                            doc_below,
                            scope,
                            place,
                        );
                    }
                }
                Stmt::AnnAssign(assign) => {
                    self.assign(
                        statement,
                        &assign.target,
                        Some(&assign.annotation),
                        assign.value.as_deref(),
                        doc_below,
                        scope,
                        place,
                    );
                }
                Stmt::TypeAlias(alias) => self.assign(
                    statement,
                    &alias.name,
                    None,
                    Some(&alias.value),
                    doc_below,
                    scope,
                    place,
                ),
                Stmt::AugAssign(assign) if head(&assign.target) == "__all__" => {
                    self.list(&assign.value, place)
                }
                Stmt::AugAssign(assign) => self.patch_doc(&assign.target, Doc::Computed(None)),
                Stmt::Delete(delete) => {
                    for name in delete.targets.iter().filter_map(Expr::as_name_expr) {
                        self.bind(&name.id, Bound::Deleted, scope, place);
                    }
                }
                Stmt::If(branches) => self.branches(branches, scope, place),
                Stmt::Try(attempt) => self.attempt(attempt, scope, place),
                Stmt::With(with) => {
                    let is_guarded =
                        with.items.iter().any(|item| head(&item.context_expr) == "suppress");
                    self.outline.acts |= !is_guarded;
                    self.block(
                        &with.body,
                        scope,
                        Place { is_uncertain: place.is_uncertain || is_guarded, ..place },
                    );
                }
                Stmt::For(_) | Stmt::While(_) if !place.in_class => {
                    self.outline.acts = true;
                    if self.slice(statement).contains("__all__") {
                        self.outline.listed.get_or_insert_default().push(Listed::Unknown);
                    }
                }
                Stmt::Expr(expression) => expression
                    .value
                    .as_call_expr()
                    .into_iter()
                    .for_each(|call| self.call(call, place)),
                Stmt::Raise(_) => {
                    self.outline.refuses |= !place.is_uncertain && !place.is_typing_only
                }
                _ => {}
            }
        }
    }

    pub(super) fn bind(&mut self, name: &str, bound: Bound, scope: &mut Scope, place: Place) {
        self.clock += 1;
        self.flags.remove(name);
        self.outline.is_lazy |= name == "__getattr__" && !place.in_class;
        scope.bindings.push(Binding {
            name: name.into(),
            at: self.clock,
            is_typing_only: place.is_typing_only,
            is_conditional: place.is_conditional,
            bound,
        });
    }

    fn need(&mut self, module: String, place: Place) {
        if !place.is_uncertain && !place.is_typing_only {
            self.outline.needs.push(module);
        }
    }

    fn import_from(&mut self, import: &StmtImportFrom, scope: &mut Scope, place: Place) {
        let mut parts: Vec<_> =
            self.setting.module.split('.').filter(|_| import.level > 0).collect();
        let up = (import.level as usize).saturating_sub(usize::from(self.setting.is_package));
        parts.truncate(parts.len().saturating_sub(up));
        parts.extend(import.module.as_ref().map(|module| module.as_str()));
        let module = parts.join(".");
        self.need(module.clone(), place);
        for alias in &import.names {
            let (name, renamed) =
                (alias.name.as_str(), alias.asname.as_ref().map(|name| name.as_str()));
            if name == "*" {
                self.clock += 1;
                scope.stars.push(Star {
                    module: module.clone(),
                    at: self.clock,
                    is_typing_only: place.is_typing_only,
                });
                continue;
            }
            if import.module.is_none() {
                self.need(format!("{module}.{name}"), place);
            }
            let bound = Bound::Import {
                module: module.clone(),
                name: Some(name.into()),
                is_marked: renamed == Some(name),
            };
            self.bind(renamed.unwrap_or(name), bound, scope, place);
            if renamed.unwrap_or(name) == "__all__" {
                self.outline.listed = Some(vec![Listed::AllOf("__all__".into())]);
            }
        }
    }

    fn branches(&mut self, statement: &StmtIf, scope: &mut Scope, place: Place) {
        let later = statement
            .elif_else_clauses
            .iter()
            .map(|clause| (clause.test.as_ref(), &clause.body[..]));
        let mut possible = Vec::new();
        let mut for_checkers = false;
        for (test, body) in
            std::iter::once((Some(&*statement.test), &statement.body[..])).chain(later)
        {
            let truth = test.map_or(Some(true), |test| self.truth(test));
            if truth == Some(false) && test.is_some_and(is_type_checking) {
                self.block(body, scope, Place { is_typing_only: true, ..place });
            } else if for_checkers {
                self.block(body, scope, Place { is_typing_only: true, ..place });
            } else if truth != Some(false) {
                possible.push((body, truth.is_none() || !possible.is_empty()));
                for_checkers = test
                    .and_then(Expr::as_unary_op_expr)
                    .is_some_and(|not| is_type_checking(&not.operand));
                if truth.is_some() && !for_checkers {
                    break;
                }
            }
        }
        // The last binding wins, and of branches that may each run, the first is the usual one.
        for (body, is_uncertain) in possible.into_iter().rev() {
            let is_conditional = place.is_conditional || is_uncertain;
            self.block(
                body,
                scope,
                Place { is_uncertain: place.is_uncertain || is_uncertain, is_conditional, ..place },
            );
        }
    }

    /// Takes the handler if the body imports what is not installed. Otherwise the handler's
    /// bindings come first, as fallbacks for the names that the body binds.
    fn attempt(&mut self, attempt: &StmtTry, scope: &mut Scope, place: Place) {
        let handler =
            attempt.handlers.first().map(|ExceptHandler::ExceptHandler(handler)| &handler.body[..]);
        let imports = |statement: &Stmt| match statement {
            Stmt::Import(import) => {
                import.names.iter().map(|alias| alias.name.to_string()).collect()
            }
            Stmt::ImportFrom(import) if import.level == 0 => {
                import.module.iter().map(ToString::to_string).collect()
            }
            _ => Vec::new(),
        };
        let is_missing = |module: &String| !(self.setting.is_installed)(top_level(module));
        let failing =
            attempt.body.iter().position(|statement| imports(statement).iter().any(is_missing));
        let guarded = Place { is_uncertain: true, ..place };
        match (handler, failing) {
            (None, _) => self.block(&attempt.body, scope, place),
            (Some(handler), Some(at)) => {
                self.block(&attempt.body[..at], scope, place);
                if handler.iter().any(Stmt::is_raise_stmt) {
                    imports(&attempt.body[at])
                        .into_iter()
                        .for_each(|module| self.need(module, place));
                }
                self.block(handler, scope, place);
            }
            (Some(handler), None) => {
                let first = scope.bindings.len();
                self.block(handler, scope, guarded);
                let mut fallbacks = scope.bindings.split_off(first);
                let stars = scope.stars.len();
                self.block(&attempt.body, scope, guarded);
                self.block(&attempt.orelse, scope, guarded);
                let is_import_test = attempt
                    .body
                    .iter()
                    .all(|statement| statement.is_import_stmt() || statement.is_import_from_stmt());
                if is_import_test && stars == scope.stars.len() {
                    fallbacks.retain(|fallback| {
                        scope.bindings[first..].iter().any(|binding| binding.name == fallback.name)
                    });
                }
                scope.bindings.extend(fallbacks);
            }
        }
        self.block(&attempt.finalbody, scope, place);
    }

    #[expect(clippy::too_many_arguments, reason = "they are the parts of one statement")]
    fn assign(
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
                let cast =
                    value.and_then(Expr::as_call_expr).filter(|call| head(&call.func) == "cast");
                let rewrapped = value
                    .filter(|value| value.is_call_expr())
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
                    .and_then(|value| self.truth(value))
                    .filter(|_| !place.is_uncertain && !place.in_class);
                // A bare annotation binds nothing when a module runs.
                let is_declaration = value.is_none() && !place.in_class && !self.setting.is_stub;
                self.bind(
                    &name.id,
                    bound,
                    scope,
                    Place { is_typing_only: place.is_typing_only || is_declaration, ..place },
                );
                self.flags.extend(truth.map(|truth| (name.id.to_string(), truth)));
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

    fn patch_doc(&mut self, target: &Expr, doc: Doc) {
        if let Some(target) =
            dotted(target).as_deref().and_then(|path| path.strip_suffix(".__doc__"))
        {
            self.outline.doc_patches.push(DocPatch { module: None, target: target.into(), doc });
        }
    }

    /// Adds an expression's names to `__all__`.
    fn list(&mut self, value: &Expr, place: Place) {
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

    fn call(&mut self, call: &ExprCall, place: Place) {
        match (dotted(&call.func).as_deref(), &call.arguments.args[..]) {
            (Some("__all__.extend" | "__all__.append"), [value]) => self.list(value, place),
            (Some("__all__.remove"), [value]) => {
                let listed = self.outline.listed.get_or_insert_default();
                listed.retain(|item| !matches!(item, Listed::Name(name) if Some(name.as_str()) == string(value)));
            }
            // How NumPy and SciPy document compiled objects.
            (Some("add_newdoc"), [module, name, doc]) => {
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
