//! Walks a file, and finds the chains by which it uses modules.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, ExceptHandler, Expr, Pattern, PySourceType, Stmt};
use ruff_text_size::Ranged;
use rustc_hash::FxHashSet;

use super::chain::{Action, Arguments, Chain, Step};
use super::guards::Guards;
use super::scopes::{MODULE, Scopes, Written, variable};
use crate::names::{is_identifier, top_level};
use crate::scan::{head, string, with_syntax};

#[derive(Default)]
pub struct Uses {
    /// Each starts with an import.
    pub chains: Vec<Chain>,
    /// The attributes that the file sets or tests for, which may therefore exist.
    pub own_attributes: FxHashSet<String>,
    /// The top-level modules that it imports whenever it is loaded, and cannot do without.
    pub required: FxHashSet<String>,
    /// The top-level names that it binds only on some platforms, or if an import works.
    pub by_machine: FxHashSet<String>,
}

#[derive(Default)]
struct Collector<'a> {
    line_starts: Vec<usize>,
    scopes: Scopes,
    guards: Guards<'a>,
    is_guarded: bool,
    is_by_machine: bool,
    /// Under `if TYPE_CHECKING`, whose imports may fail but still say what annotations mean.
    is_typing_only: bool,
    /// Whether annotations are never evaluated.
    has_lazy_annotations: bool,
    written: Vec<Written>,
    uses: Uses,
}

/// Reads a file, or says why it does not parse.
pub fn collect(source: &str, python_version: &[u64]) -> Result<Uses, String> {
    let ends = memchr::memchr_iter(b'\n', source.as_bytes()).map(|at| at + 1);
    let line_starts = std::iter::once(0).chain(ends).collect();
    let guards = Guards::new(source, python_version);
    let mut collector = Collector { line_starts, guards, ..Collector::default() };
    with_syntax(source, PySourceType::Python, |parsed| {
        let body =
            parsed.map_err(|(at, _)| format!("line {} does not parse", collector.line(&at)))?;
        collector.visit_body(body);
        Ok::<_, String>(())
    })?;
    let chains = collector.scopes.expand(&collector.written);
    let mut uses = Uses { chains, ..collector.uses };
    if source.contains("sys.path") || source.contains("sys.modules") {
        uses.required.clear();
    }
    Ok(uses)
}

impl Collector<'_> {
    fn line(&self, node: &impl Ranged) -> u32 {
        self.line_starts.partition_point(|&start| start <= node.start().to_usize()) as u32
    }

    fn step(&self, action: Action, node: &impl Ranged) -> Step {
        Step { action, line: (!self.is_guarded).then(|| self.line(node)) }
    }

    /// `scope` is where the variable at the start of `steps` is looked up.
    fn bind(&mut self, name: &str, steps: Option<Vec<Step>>, scope: usize) {
        let silent =
            |steps: Vec<Step>| steps.into_iter().map(|step| Step { line: None, ..step }).collect();
        let value = steps
            .filter(|_| !self.is_guarded || self.is_typing_only)
            .map(|steps| Written { scope, steps: silent(steps) });
        if self.is_by_machine && self.scopes.current == MODULE {
            self.uses.by_machine.insert(name.into());
        }
        self.scopes.bind(name, value);
    }

    fn bind_unknown(&mut self, name: &str) {
        self.bind(name, None, MODULE);
    }

    /// The steps of `a.b(c).d`, if it starts with a variable.
    fn steps(&self, mut expression: &Expr) -> Option<Vec<Step>> {
        let mut steps = Vec::new();
        loop {
            if let Some(name) = variable(expression) {
                steps.push(self.step(Action::Name(name), expression));
                steps.reverse();
                return Some(steps);
            }
            match expression {
                Expr::Attribute(taken) => {
                    steps.push(self.step(Action::Name(taken.attr.to_string()), &taken.attr));
                    expression = &taken.value;
                }
                Expr::Call(call) => {
                    steps
                        .push(self.step(Action::Call(arguments(&call.arguments)), &call.arguments));
                    expression = &call.func;
                }
                Expr::Await(awaited) => {
                    steps.push(Step { action: Action::Await, line: None });
                    expression = &awaited.value;
                }
                _ => return None,
            }
        }
    }

    fn instance_of(&self, annotation: &Expr) -> Option<Vec<Step>> {
        let mut steps = match annotation {
            Expr::Subscript(it) if head(annotation) == "Optional" => self.steps(&it.slice)?,
            Expr::BinOp(it) if it.right.is_none_literal_expr() => self.steps(&it.left)?,
            Expr::StringLiteral(_) => {
                let names = string(annotation)?.trim_end_matches(" | None").split('.');
                let step = |name: &str| Step { action: Action::Name(name.into()), line: None };
                names.map(|name| is_identifier(name).then(|| step(name))).collect::<Option<_>>()?
            }
            _ => self.steps(annotation)?,
        };
        steps.push(Step { action: Action::Instance, line: None });
        Some(steps)
    }

    fn import(&mut self, module: &str, name: Option<&ast::Alias>, node: &impl Ranged) -> Vec<Step> {
        let mut steps = vec![self.step(Action::Import(module.into()), node)];
        steps.extend(name.map(|alias| self.step(Action::Name(alias.name.to_string()), alias)));
        // An import inside a function is the usual way to make a dependency optional.
        if !self.is_guarded && self.scopes.current == MODULE {
            self.uses.required.insert(top_level(module).into());
        }
        self.written.push(Written { scope: MODULE, steps: steps.clone() });
        steps
    }

    fn guarded(&mut self, is_guard: bool, visit: impl FnOnce(&mut Self)) {
        let before = self.is_guarded;
        self.is_guarded |= is_guard;
        visit(self);
        self.is_guarded = before;
    }

    fn in_scope(&mut self, is_class: bool, visit: impl FnOnce(&mut Self, usize)) {
        let outer = self.scopes.enter(is_class);
        visit(self, outer);
        self.scopes.current = outer;
    }

    fn function(&mut self, function: &ast::StmtFunctionDef) {
        self.bind_unknown(&function.name);
        let mut decorators = function.decorator_list.iter();
        let is_conditional = decorators.any(|it| head(&it.expression).starts_with("skip"));
        function.decorator_list.iter().for_each(|decorator| self.visit_decorator(decorator));
        function.parameters.iter().filter_map(|it| it.default()).for_each(|it| self.visit_expr(it));
        if !self.has_lazy_annotations {
            let annotations = function.parameters.iter().filter_map(|it| it.annotation());
            annotations.chain(function.returns.as_deref()).for_each(|it| self.visit_expr(it));
        }
        self.in_scope(false, |this, outer| {
            for parameter in function.parameters.iter() {
                let annotation = parameter.annotation().filter(|_| !parameter.is_variadic());
                this.bind(parameter.name(), annotation.and_then(|it| this.instance_of(it)), outer);
            }
            this.guarded(is_conditional, |this| this.visit_body(&function.body));
        });
    }

    fn assign(&mut self, target: &Expr, steps: Option<Vec<Step>>) {
        if let Expr::Attribute(taken) = target {
            self.uses.own_attributes.insert(taken.attr.to_string());
        }
        match (variable(target), target) {
            (Some(name), _) => self.bind(&name, steps, self.scopes.current),
            (None, Expr::Attribute(taken)) => {
                self.scopes.share_attribute(&taken.attr);
                self.visit_expr(&taken.value);
            }
            (None, _) => self.visit_expr(target),
        }
    }

    /// Tells whether `targets` is one variable that its own scope goes on to assign.
    fn is_placeholder(&mut self, targets: &[Expr]) -> bool {
        let [target] = targets else { return false };
        !self.is_by_machine && variable(target).is_some_and(|name| self.scopes.reserve(&name))
    }

    fn attempt(&mut self, attempt: &ast::StmtTry) {
        let (is_guard, before) = (self.guards.catches(attempt), self.is_by_machine);
        self.is_by_machine |= is_guard && Guards::imports(attempt);
        self.guarded(is_guard, |this| {
            this.visit_body(&attempt.body);
            attempt.handlers.iter().for_each(|handler| this.visit_except_handler(handler));
            this.visit_body(&attempt.orelse);
        });
        self.is_by_machine = before;
        self.visit_body(&attempt.finalbody);
    }

    fn branches(&mut self, statement: &ast::StmtIf) {
        let before = self.is_by_machine;
        self.is_by_machine |= self.guards.asks_platform(&statement.test);
        for branch in self.guards.branches(statement, &self.scopes) {
            self.guarded(branch.is_guarded, |this| {
                branch.test.iter().for_each(|test| this.visit_expr(test));
                this.visit_body(branch.body);
            });
        }
        self.is_by_machine = before;
    }

    fn statement(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Import(import) => {
                for alias in &import.names {
                    let steps = self.import(&alias.name, None, alias);
                    let top = top_level(&alias.name);
                    match &alias.asname {
                        Some(name) => self.bind(name, Some(steps), MODULE),
                        None => self.bind(
                            top,
                            Some(vec![self.step(Action::Import(top.into()), alias)]),
                            MODULE,
                        ),
                    }
                }
            }
            Stmt::ImportFrom(import) => {
                let module = import.module.as_ref().filter(|_| import.level == 0);
                self.has_lazy_annotations |= module.is_some_and(|it| it.as_str() == "__future__");
                for alias in &import.names {
                    let name = Some(alias).filter(|alias| alias.name.as_str() != "*");
                    let steps = module.map(|module| self.import(module, name, import));
                    self.bind(alias.asname.as_ref().unwrap_or(&alias.name), steps, MODULE);
                }
            }
            Stmt::FunctionDef(function) => self.function(function),
            Stmt::ClassDef(class) => {
                self.bind_unknown(&class.name);
                class.decorator_list.iter().for_each(|decorator| self.visit_decorator(decorator));
                class.bases().iter().for_each(|base| self.visit_expr(base));
                self.in_scope(true, |this, _| this.visit_body(&class.body));
            }
            // `None` holds the place of a value that comes later, and has no attributes to use.
            Stmt::Assign(ast::StmtAssign { targets, value, .. })
                if value.is_none_literal_expr() && self.is_placeholder(targets) => {}
            Stmt::Assign(assign) if assign.targets.len() == 1 => {
                self.visit_expr(&assign.value);
                self.assign(&assign.targets[0], self.steps(&assign.value));
            }
            Stmt::AnnAssign(assign) => {
                assign.value.iter().for_each(|value| self.visit_expr(value));
                self.assign(&assign.target, self.instance_of(&assign.annotation));
            }
            Stmt::With(with) => {
                for item in &with.items {
                    self.visit_expr(&item.context_expr);
                    let Some(target) = &item.optional_vars else { continue };
                    let name = if with.is_async { "__aenter__" } else { "__enter__" };
                    let enter = [Action::Name(name.into()), Action::Call(Arguments::default())];
                    let enter = enter.into_iter().chain(with.is_async.then_some(Action::Await));
                    let enter = enter.map(|action| Step { action, line: None });
                    let steps = self.steps(&item.context_expr);
                    self.assign(target, steps.map(|it| it.into_iter().chain(enter).collect()));
                }
                let is_guard = with.items.iter().any(|it| self.guards.expects_error(it));
                self.guarded(is_guard, |this| this.visit_body(&with.body));
            }
            Stmt::Try(attempt) => self.attempt(attempt),
            Stmt::If(it)
                if head(&it.test) == "TYPE_CHECKING" && it.elif_else_clauses.is_empty() =>
            {
                let before = std::mem::replace(&mut self.is_typing_only, !self.is_guarded);
                self.guarded(true, |this| this.visit_body(&it.body));
                self.is_typing_only = before;
            }
            Stmt::If(branches) => self.branches(branches),
            Stmt::Global(ast::StmtGlobal { names, .. })
            | Stmt::Nonlocal(ast::StmtNonlocal { names, .. }) => {
                names.iter().for_each(|name| self.scopes.share(name));
            }
            Stmt::Match(matched) => {
                self.scopes.narrow(&matched.subject);
                visitor::walk_stmt(self, statement);
            }
            _ => visitor::walk_stmt(self, statement),
        }
    }

    fn expression(&mut self, expression: &Expr) {
        match expression {
            Expr::Name(name) if !name.ctx.is_load() => self.bind_unknown(&name.id),
            Expr::Attribute(taken) if !taken.ctx.is_load() => self.assign(expression, None),
            Expr::Attribute(_) | Expr::Call(_) => {
                let (scope, steps) = (self.scopes.current, self.steps(expression));
                self.written.extend(steps.map(|steps| Written { scope, steps }));
                let mut inner = expression;
                loop {
                    inner = match inner {
                        Expr::Attribute(taken) => &taken.value,
                        Expr::Call(call) => {
                            self.note_reflection(call);
                            self.visit_arguments(&call.arguments);
                            &call.func
                        }
                        start => break self.visit_expr(start),
                    };
                }
            }
            Expr::If(choice) => self
                .guarded(self.guards.is_guard(&choice.test, &self.scopes), |this| {
                    visitor::walk_expr(this, expression)
                }),
            Expr::BoolOp(_) => self
                .guarded(self.guards.is_guard(expression, &self.scopes), |this| {
                    visitor::walk_expr(this, expression)
                }),
            _ => visitor::walk_expr(self, expression),
        }
    }

    fn note_reflection(&mut self, call: &ast::ExprCall) {
        match (head(&call.func), &call.arguments.args[..]) {
            ("isinstance" | "issubclass" | "type", [tested, ..]) => self.scopes.narrow(tested),
            (function @ ("hasattr" | "getattr" | "setattr"), [_, name, ..]) => {
                if let Some(name) = string(name).filter(|_| function == "setattr") {
                    self.scopes.share_attribute(name);
                }
                self.uses.own_attributes.extend(string(name).map(str::to_owned));
            }
            _ => {}
        }
    }
}

fn arguments(given: &ast::Arguments) -> Arguments {
    let named = given.keywords.iter().filter_map(|keyword| keyword.arg.as_ref());
    let keywords: Vec<_> = named.map(ToString::to_string).collect();
    let is_open =
        keywords.len() < given.keywords.len() || given.args.iter().any(Expr::is_starred_expr);
    Arguments { positional: given.args.len(), keywords, is_open }
}

impl<'a> Visitor<'a> for Collector<'_> {
    fn visit_body(&mut self, body: &'a [Stmt]) {
        self.guarded(false, |this| {
            for statement in body {
                this.visit_stmt(statement);
                this.is_guarded |= this.guards.covers_rest(statement, &this.scopes);
            }
        });
    }

    fn visit_stmt(&mut self, statement: &'a Stmt) {
        stacker::maybe_grow(128 << 10, 1 << 20, || self.statement(statement));
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        stacker::maybe_grow(128 << 10, 1 << 20, || self.expression(expression));
    }

    /// An annotation that is not evaluated may name what exists only for type checkers.
    fn visit_annotation(&mut self, _: &'a Expr) {}

    /// Only a lambda's get here.
    fn visit_parameter(&mut self, parameter: &'a ast::Parameter) {
        self.bind_unknown(&parameter.name);
    }

    fn visit_except_handler(&mut self, handler: &'a ExceptHandler) {
        let ExceptHandler::ExceptHandler(clause) = handler;
        clause.name.iter().for_each(|name| self.bind_unknown(name));
        visitor::walk_except_handler(self, handler);
    }

    fn visit_pattern(&mut self, pattern: &'a Pattern) {
        let captured = match pattern {
            Pattern::MatchAs(it) => &it.name,
            Pattern::MatchStar(it) => &it.name,
            Pattern::MatchMapping(it) => &it.rest,
            _ => &None,
        };
        captured.iter().for_each(|name| self.bind_unknown(name));
        stacker::maybe_grow(128 << 10, 1 << 20, || visitor::walk_pattern(self, pattern));
    }
}
