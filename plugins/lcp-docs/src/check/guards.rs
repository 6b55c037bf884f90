//! Tells which code is guarded: its author allows that it may not work with what is installed.

use ruff_python_ast::{self as ast, ExceptHandler, Expr, Stmt};
use ruff_text_size::Ranged;

use super::scopes::Scopes;
use crate::scan::{Conditions, head};

/// Words by which a test is taken to ask about the platform.
const PLATFORM_WORDS: &str = "platform os.name win32 winapi windows linux darwin macos";
/// And about versions or what is installed.
const GUARD_WORDS: &str =
    "version type_checking find_spec available installed support pypy py2 py3 has_ have_ _ge_ _lt_";
/// Context managers under which a test expects an error or replaces a name.
const TEST_WORDS: &str = "raises warns deprecated patch";
/// How much of a test is searched for those.
const MAX_TEST_BYTES: usize = 400;
/// A longer block under `except Exception` is there to survive failures, not to try a name.
const MAX_TRIED_STATEMENTS: usize = 2;

#[derive(Default)]
pub struct Guards<'a> {
    source: &'a str,
    conditions: Conditions<'a>,
}

pub struct Branch<'a> {
    pub test: Option<&'a Expr>,
    pub body: &'a [Stmt],
    pub is_guarded: bool,
}

impl<'a> Guards<'a> {
    pub fn new(source: &'a str, python_version: &'a [u64]) -> Self {
        Self { source, conditions: Conditions { python_version, ..Conditions::default() } }
    }

    fn text(&self, test: &Expr) -> String {
        packhost_plugin_api::text::head(&self.source[test.range()], MAX_TEST_BYTES).to_string()
    }

    fn mentions(&self, test: &Expr, words: &str) -> bool {
        let text = self.text(test).to_lowercase();
        words.split(' ').any(|word| text.contains(word))
    }

    pub fn asks_platform(&self, test: &Expr) -> bool {
        self.mentions(test, PLATFORM_WORDS)
    }

    pub fn is_guard(&self, test: &Expr, scopes: &Scopes) -> bool {
        let flag = head(test.as_unary_op_expr().map_or(test, |not| &not.operand));
        let text = self.text(test);
        let words: Vec<_> = text_rank::identifiers(&text).collect();
        // What an argument has says nothing about what a module has.
        let asks_module = |pair: &[&str]| {
            matches!(pair[0], "hasattr" | "getattr") && !scopes.is_plain_local(pair[1])
        };
        self.mentions(test, GUARD_WORDS)
            || self.asks_platform(test)
            || words.windows(2).any(asks_module)
            || test.is_boolean_literal_expr()
            || flag.len() > 1 && !flag.contains(char::is_lowercase)
    }

    /// A guard that is decided here, as one on Python's version is, covers only what it rules out.
    pub fn branches<'s>(&self, statement: &'s ast::StmtIf, scopes: &Scopes) -> Vec<Branch<'s>> {
        let later = statement.elif_else_clauses.iter().map(|it| (it.test.as_ref(), &it.body[..]));
        let mut covers_later = false;
        let branch = |(test, body): (Option<&'s Expr>, _)| {
            let guard = test.filter(|test| self.is_guard(test, scopes));
            let truth = guard.map(|test| self.conditions.truth(test));
            let is_guarded = covers_later || truth.is_some_and(|truth| truth != Some(true));
            covers_later |= truth.is_some_and(|truth| truth != Some(false));
            Branch { test, body, is_guarded }
        };
        [(Some(&*statement.test), &statement.body[..])]
            .into_iter()
            .chain(later)
            .map(branch)
            .collect()
    }

    /// Tells whether a statement is a guard that may leave early, and so covers what follows it.
    pub fn covers_rest(&self, statement: &Stmt, scopes: &Scopes) -> bool {
        let may_give = |test: &Expr, truth: bool| {
            self.is_guard(test, scopes) && self.conditions.truth(test) != Some(!truth)
        };
        match statement {
            Stmt::If(it) => {
                // Any later branch is reached when the first test fails.
                let leaves_later = |clause: &ast::ElifElseClause| {
                    let is_chosen = clause.test.as_ref().is_some_and(|test| may_give(test, true));
                    leaves(&clause.body) && (is_chosen || may_give(&it.test, false))
                };
                leaves(&it.body) && may_give(&it.test, true)
                    || it.elif_else_clauses.iter().any(leaves_later)
            }
            Stmt::Assert(assert) => may_give(&assert.test, false),
            _ => false,
        }
    }

    pub fn imports(attempt: &ast::StmtTry) -> bool {
        attempt.body.iter().any(|it| it.is_import_stmt() || it.is_import_from_stmt())
    }

    pub fn catches(&self, attempt: &ast::StmtTry) -> bool {
        attempt.handlers.iter().any(|ExceptHandler::ExceptHandler(handler)| {
            // One that reports the error or raises it again does not test for a name.
            let is_test = Self::imports(attempt)
                || attempt.body.len() <= MAX_TRIED_STATEMENTS
                    && handler.name.is_none()
                    && !handler.body.last().is_some_and(Stmt::is_raise_stmt);
            handler.type_.as_ref().map_or(is_test, |caught| self.names_error(caught, is_test))
        })
    }

    pub fn expects_error(&self, item: &ast::WithItem) -> bool {
        let name = head(&item.context_expr).to_lowercase();
        name.contains("suppress") && self.names_error(&item.context_expr, true)
            || TEST_WORDS.split(' ').any(|word| name.contains(word))
    }

    /// Tells whether `caught` names an error that a wrong use raises.
    fn names_error(&self, caught: &Expr, counts_catch_all: bool) -> bool {
        text_rank::identifiers(&self.source[caught.range()]).any(|name| match name {
            "ImportError" | "ModuleNotFoundError" | "AttributeError" | "TypeError" => true,
            "Exception" | "BaseException" => counts_catch_all,
            _ => false,
        })
    }
}

/// Tells whether what follows a block is skipped.
fn leaves(body: &[Stmt]) -> bool {
    match body.last() {
        Some(Stmt::Return(_) | Stmt::Raise(_) | Stmt::Continue(_) | Stmt::Break(_)) => true,
        Some(Stmt::Expr(call)) => {
            matches!(head(&call.value), "exit" | "_exit" | "quit" | "skip" | "skipTest" | "xfail")
        }
        _ => false,
    }
}
