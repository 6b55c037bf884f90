//! Finds what a file takes from modules, as chains such as `requests` `.Session` `()` `.get` `(url)`.
//!
//! There is no analysis of flow. A variable stands for a chain only if its scope binds it once.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, ExceptHandler, Expr, Pattern, PySourceType, Stmt};
use ruff_text_size::Ranged;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::names::{is_identifier, top_level};
use crate::scan::{head, string, with_syntax};

const MAX_STEPS: usize = 16;
/// Words by which a test is taken to ask about the platform.
const PLATFORM_WORDS: &str = "platform os.name win32 winapi windows linux darwin macos";
/// And about versions or what is installed.
const GUARD_WORDS: &str = "version hasattr getattr type_checking find_spec available installed \
    support pypy py2 py3 has_ have_ _ge_ _lt_";
/// The attributes of `self` are variables of their class, under names that start with this.
const OF_SELF: &str = "self.";

#[derive(Clone, PartialEq)]
pub struct Chain {
    pub steps: Vec<Step>,
}

#[derive(Clone, PartialEq)]
pub struct Step {
    pub action: Action,
    /// Where a fault in it is reported. There is none if it is guarded, or written elsewhere.
    pub line: Option<u32>,
}

#[derive(Clone, PartialEq)]
pub enum Action {
    Import(String),
    Name(String),
    Call(Arguments),
    /// From a class to an instance, as an annotation says.
    Instance,
    Await,
}

#[derive(Clone, Default, PartialEq)]
pub struct Arguments {
    pub positional: usize,
    pub keywords: Vec<String>,
    /// Whether `*` or `**` may pass more.
    pub is_open: bool,
}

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

/// A chain that may start with a variable of `scope`.
#[derive(Clone, PartialEq)]
struct Written {
    scope: usize,
    steps: Vec<Step>,
}

#[derive(Default)]
struct Scope {
    parent: Option<usize>,
    is_class: bool,
    /// Nothing for a name whose value is not followed.
    bindings: FxHashMap<String, Option<Written>>,
}

#[derive(Default)]
struct Collector<'a> {
    source: &'a str,
    line_starts: Vec<usize>,
    scopes: Vec<Scope>,
    scope: usize,
    is_guarded: bool,
    is_by_machine: bool,
    /// Under `if TYPE_CHECKING`, whose imports may fail but still say what annotations mean.
    is_typing_only: bool,
    /// Whether annotations are never evaluated.
    has_lazy_annotations: bool,
    written: Vec<Written>,
    /// Variables that are narrowed by a test, or bound from another scope.
    unsure: FxHashSet<String>,
    uses: Uses,
}

/// Reads a file, or says why it does not parse.
pub fn collect(source: &str) -> Result<Uses, String> {
    let ends = memchr::memchr_iter(b'\n', source.as_bytes()).map(|at| at + 1);
    let line_starts = std::iter::once(0).chain(ends).collect();
    let mut collector =
        Collector { source, line_starts, scopes: vec![Scope::default()], ..Collector::default() };
    with_syntax(source, PySourceType::Python, |parsed| {
        let body =
            parsed.map_err(|(at, _)| format!("line {} does not parse", collector.line(&at)))?;
        collector.visit_body(body);
        Ok::<_, String>(())
    })?;
    let chains = collector.written.iter().filter_map(|it| collector.expand(it)).collect();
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

    fn outwards(&self, scope: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(scope), |&at| self.scopes[at].parent)
    }

    /// The scope that a variable belongs to, if it is written in `scope`.
    fn home(&self, name: &str, scope: usize) -> Option<usize> {
        self.outwards(scope).find(|&at| !name.starts_with(OF_SELF) || self.scopes[at].is_class)
    }

    /// Replaces the variable at the start of a chain until an import is there.
    fn expand(&self, written: &Written) -> Option<Chain> {
        let (mut scope, mut steps) = (written.scope, written.steps.clone());
        for _ in 0..MAX_STEPS {
            let Action::Name(name) = &steps.first()?.action else { return Some(Chain { steps }) };
            scope = self.home(name, scope)?;
            let scopes = self.outwards(scope);
            let mut visible = scopes.filter(|&at| at == scope || !self.scopes[at].is_class);
            let value = visible.find_map(|at| self.scopes[at].bindings.get(name))?.as_ref();
            let value = value.filter(|_| !self.unsure.contains(name))?;
            scope = value.scope;
            steps.splice(..1, value.steps.iter().cloned());
            steps.truncate(MAX_STEPS);
        }
        None
    }

    fn bind(&mut self, name: &str, steps: Option<Vec<Step>>, scope: usize) {
        let silent =
            |steps: Vec<Step>| steps.into_iter().map(|step| Step { line: None, ..step }).collect();
        let value = steps
            .filter(|_| !self.is_guarded || self.is_typing_only)
            .map(|steps| Written { scope, steps: silent(steps) });
        let Some(home) = self.home(name, self.scope) else { return };
        if self.scopes[home].is_class && !name.starts_with(OF_SELF) {
            // It may be a property, or a default that the instance keeps.
            self.bind(&format!("{OF_SELF}{name}"), None, 0);
        } else if home == 0 && self.is_by_machine {
            self.uses.by_machine.insert(name.into());
        }
        let known = self.scopes[home].bindings.entry(name.into()).or_insert(value.clone());
        if *known != value {
            *known = None;
        }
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
        if !self.is_guarded && self.scope == 0 {
            self.uses.required.insert(top_level(module).into());
        }
        self.written.push(Written { scope: 0, steps: steps.clone() });
        steps
    }

    fn guarded(&mut self, is_guard: bool, visit: impl FnOnce(&mut Self)) {
        let before = self.is_guarded;
        self.is_guarded |= is_guard;
        visit(self);
        self.is_guarded = before;
    }

    fn in_scope(&mut self, is_class: bool, visit: impl FnOnce(&mut Self, usize)) {
        let outer = std::mem::replace(&mut self.scope, self.scopes.len());
        self.scopes.push(Scope { parent: Some(outer), is_class, ..Scope::default() });
        visit(self, outer);
        self.scope = outer;
    }

    fn mentions(&self, test: &Expr, words: &str) -> bool {
        let text = packhost_plugin_api::text::head(&self.source[test.range()], 400).to_lowercase();
        words.split(' ').any(|word| text.contains(word))
    }

    fn is_guard(&self, test: &Expr) -> bool {
        let flag = head(test.as_unary_op_expr().map_or(test, |not| &not.operand));
        self.mentions(test, GUARD_WORDS)
            || self.mentions(test, PLATFORM_WORDS)
            || test.is_boolean_literal_expr()
            || flag.len() > 1 && !flag.contains(char::is_lowercase)
    }

    fn has_guard(&self, branches: &ast::StmtIf) -> bool {
        let later = branches.elif_else_clauses.iter().filter_map(|clause| clause.test.as_ref());
        later.chain([&*branches.test]).any(|test| self.is_guard(test))
    }

    fn function(&mut self, function: &ast::StmtFunctionDef) {
        self.bind(&function.name, None, 0);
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
            (Some(name), _) => self.bind(&name, steps, self.scope),
            (None, Expr::Attribute(taken)) => self.visit_expr(&taken.value),
            (None, _) => self.visit_expr(target),
        }
    }

    fn statement(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Import(import) => {
                for alias in &import.names {
                    let steps = self.import(&alias.name, None, alias);
                    let top = top_level(&alias.name);
                    match &alias.asname {
                        Some(name) => self.bind(name, Some(steps), 0),
                        None => self.bind(
                            top,
                            Some(vec![self.step(Action::Import(top.into()), alias)]),
                            0,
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
                    self.bind(alias.asname.as_ref().unwrap_or(&alias.name), steps, 0);
                }
            }
            Stmt::FunctionDef(function) => self.function(function),
            Stmt::ClassDef(class) => {
                self.bind(&class.name, None, 0);
                class.decorator_list.iter().for_each(|decorator| self.visit_decorator(decorator));
                class.bases().iter().for_each(|base| self.visit_expr(base));
                self.in_scope(true, |this, _| this.visit_body(&class.body));
            }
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
                let expects_error = |item: &ast::WithItem| {
                    let name = head(&item.context_expr).to_lowercase();
                    ["suppress", "raises", "warns", "deprecated", "patch"]
                        .iter()
                        .any(|it| name.contains(it))
                };
                self.guarded(with.items.iter().any(expects_error), |this| {
                    this.visit_body(&with.body)
                });
            }
            Stmt::Try(attempt) => {
                let imports =
                    attempt.body.iter().any(|it| it.is_import_stmt() || it.is_import_from_stmt());
                let catches = |ExceptHandler::ExceptHandler(handler): &ExceptHandler| {
                    let Some(caught) = &handler.type_ else { return true };
                    text_rank::identifiers(&self.source[caught.range()]).any(|it| match it {
                        "ImportError" | "ModuleNotFoundError" | "AttributeError" | "TypeError" => {
                            true
                        }
                        // `except Exception as error` reports failures; it does not test for a name.
                        "Exception" | "BaseException" => imports || handler.name.is_none(),
                        _ => false,
                    })
                };
                let is_guard = attempt.handlers.iter().any(catches);
                let before = self.is_by_machine;
                self.is_by_machine |= is_guard && imports;
                self.guarded(is_guard, |this| visitor::walk_stmt(this, statement));
                self.is_by_machine = before;
            }
            Stmt::If(it)
                if head(&it.test) == "TYPE_CHECKING" && it.elif_else_clauses.is_empty() =>
            {
                let before = std::mem::replace(&mut self.is_typing_only, !self.is_guarded);
                self.guarded(true, |this| this.visit_body(&it.body));
                self.is_typing_only = before;
            }
            Stmt::If(branches) => {
                let before = self.is_by_machine;
                self.is_by_machine |= self.mentions(&branches.test, PLATFORM_WORDS);
                self.guarded(self.has_guard(branches), |this| visitor::walk_stmt(this, statement));
                self.is_by_machine = before;
            }
            Stmt::Global(ast::StmtGlobal { names, .. })
            | Stmt::Nonlocal(ast::StmtNonlocal { names, .. }) => {
                self.unsure.extend(names.iter().map(ToString::to_string));
            }
            Stmt::Match(matched) => {
                self.unsure.extend(variable(&matched.subject));
                visitor::walk_stmt(self, statement);
            }
            _ => visitor::walk_stmt(self, statement),
        }
    }

    fn expression(&mut self, expression: &Expr) {
        match expression {
            Expr::Name(name) if !name.ctx.is_load() => self.bind(&name.id, None, 0),
            Expr::Attribute(taken) if !taken.ctx.is_load() => self.assign(expression, None),
            Expr::Attribute(_) | Expr::Call(_) => {
                let steps = self.steps(expression);
                self.written.extend(steps.map(|steps| Written { scope: self.scope, steps }));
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
                .guarded(self.is_guard(&choice.test), |this| visitor::walk_expr(this, expression)),
            Expr::BoolOp(_) => {
                self.guarded(self.is_guard(expression), |this| visitor::walk_expr(this, expression))
            }
            _ => visitor::walk_expr(self, expression),
        }
    }

    fn note_reflection(&mut self, call: &ast::ExprCall) {
        match (head(&call.func), &call.arguments.args[..]) {
            ("isinstance" | "issubclass" | "type", [tested, ..]) => {
                self.unsure.extend(variable(tested));
            }
            ("hasattr" | "getattr" | "setattr", [_, name, ..]) => {
                self.uses.own_attributes.extend(string(name).map(str::to_owned));
            }
            _ => {}
        }
    }
}

/// The name of `x` or `self.x`.
fn variable(expression: &Expr) -> Option<String> {
    match expression {
        Expr::Name(name) => Some(name.id.to_string()),
        Expr::Attribute(taken) if taken.value.as_name_expr()?.id == "self" => {
            Some(format!("{OF_SELF}{}", taken.attr))
        }
        _ => None,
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
                // A guard that leaves early covers the rest of its block.
                let leaves = |last: &Stmt| last.is_return_stmt() || last.is_raise_stmt();
                this.is_guarded |= match statement {
                    Stmt::If(it) => it.body.last().is_some_and(leaves) && this.has_guard(it),
                    Stmt::Assert(assert) => this.is_guard(&assert.test),
                    _ => false,
                };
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
        self.bind(&parameter.name, None, 0);
    }

    fn visit_except_handler(&mut self, handler: &'a ExceptHandler) {
        let ExceptHandler::ExceptHandler(clause) = handler;
        clause.name.iter().for_each(|name| self.bind(name, None, 0));
        visitor::walk_except_handler(self, handler);
    }

    fn visit_pattern(&mut self, pattern: &'a Pattern) {
        let captured = match pattern {
            Pattern::MatchAs(it) => &it.name,
            Pattern::MatchStar(it) => &it.name,
            Pattern::MatchMapping(it) => &it.rest,
            _ => &None,
        };
        captured.iter().for_each(|name| self.bind(name, None, 0));
        stacker::maybe_grow(128 << 10, 1 << 20, || visitor::walk_pattern(self, pattern));
    }
}
