//! Follows a module's or a class's statements in the order in which they would run.

use ruff_python_ast::{ExceptHandler, Expr, Stmt, StmtIf, StmtImportFrom, StmtTry};

use super::conditions::is_type_checking;
use super::expressions::{docstring, head, reads_outside};
use super::{Place, Reader};
use crate::names::top_level;
use crate::scan::outline::{Binding, Bound, Doc, Listed, Scope, Star};

const MAX_BLOCK_DEPTH: usize = 100;

impl Reader<'_> {
    pub(super) fn block(&mut self, body: &[Stmt], scope: &mut Scope, place: Place) {
        let place = Place { depth: place.depth + 1, ..place };
        if place.depth > MAX_BLOCK_DEPTH {
            return;
        }
        for (at, statement) in body.iter().enumerate() {
            let doc_below = docstring(&body[at + 1..]);
            self.outline.may_refuse |= place.depth == 1
                && (statement.is_if_stmt() || statement.is_for_stmt())
                && self.slice(statement).contains("raise ImportError");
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
                    self.outline.reads_outside |=
                        !place.is_uncertain && reads_outside(&assign.value);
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
        self.conditions.flags.remove(name);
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
        if !self.packages.iter().any(|package| package == top_level(&module)) {
            self.packages.push(top_level(&module).into());
        }
        if !place.is_uncertain && !place.is_typing_only {
            self.outline.needs.push(module);
        }
    }

    /// The absolute name of the module that a `from` statement imports from.
    fn origin(&self, import: &StmtImportFrom) -> String {
        let mut parts: Vec<_> =
            self.setting.module.split('.').filter(|_| import.level > 0).collect();
        let up = (import.level as usize).saturating_sub(usize::from(self.setting.is_package));
        parts.truncate(parts.len().saturating_sub(up));
        parts.extend(import.module.as_ref().map(|module| module.as_str()));
        parts.join(".")
    }

    /// Names a module that a statement imports and the environment lacks.
    fn missing_import(&self, statement: &Stmt, scope: &Scope) -> Option<String> {
        let modules = match statement {
            Stmt::Import(import) => {
                import.names.iter().map(|alias| top_level(&alias.name).to_owned()).collect()
            }
            Stmt::ImportFrom(import) if import.level == 0 => {
                vec![top_level(&self.origin(import)).to_owned()]
            }
            // A package can take from itself only what it has bound so far, or a submodule.
            Stmt::ImportFrom(import) if self.origin(import) == self.setting.module => {
                let may_be_bound = |name: &str| {
                    !scope.stars.is_empty() && !name.starts_with('_')
                        || scope.bindings.iter().any(|binding| binding.name == name)
                };
                let unbound = import.names.iter().filter(|alias| !may_be_bound(&alias.name));
                unbound.map(|alias| format!("{}.{}", self.setting.module, alias.name)).collect()
            }
            Stmt::ImportFrom(import) => vec![self.origin(import)],
            _ => Vec::new(),
        };
        modules.into_iter().find(|module| !(self.setting.is_installed)(module))
    }

    fn import_from(&mut self, import: &StmtImportFrom, scope: &mut Scope, place: Place) {
        let module = self.origin(import);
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
            if import.module.is_none() && !place.is_uncertain && !place.is_typing_only {
                self.outline.may_need.push(format!("{module}.{name}"));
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
            let truth = test.map_or(Some(true), |test| self.conditions.truth(test));
            if for_checkers || truth == Some(false) && test.is_some_and(is_type_checking) {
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
            // Where the module can be imported at all, a branch that would fail was not taken.
            let fails = |statement: &Stmt| {
                statement.is_raise_stmt() || self.missing_import(statement, scope).is_some()
            };
            if is_uncertain && body.iter().any(fails) {
                continue;
            }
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
        let failing = attempt
            .body
            .iter()
            .enumerate()
            .find_map(|(at, statement)| Some((at, self.missing_import(statement, scope)?)));
        let guarded = Place { is_uncertain: true, ..place };
        match (handler, failing) {
            (None, _) => self.block(&attempt.body, scope, place),
            (Some(handler), Some((at, missing))) => {
                self.block(&attempt.body[..at], scope, place);
                if handler.iter().any(Stmt::is_raise_stmt) {
                    self.need(missing, place);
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
}
