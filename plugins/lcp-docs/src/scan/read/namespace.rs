//! Tells whether a module may bind names that no statement of it spells out.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, Stmt};

use super::expressions::head;

/// Calls that only look at a namespace: built-in functions, and a dictionary's methods.
const READERS: &str = "__import__ copy dict dir eval get getattr hasattr items keys list set \
    sorted values";

/// Any use of the module's own namespace counts, unless it plainly only reads it. Importing a
/// library takes ten times as long as parsing it, and most that mention `globals()` add nothing.
pub fn may_be_filled(source: &str, body: &[Stmt]) -> bool {
    let mentions = |code: &str| memchr::memmem::find(source.as_bytes(), code.as_bytes()).is_some();
    let mut uses = Uses { may_write: false };
    if mentions("globals()") || mentions("modules[__name__]") {
        // These run when a name is asked for, not on import.
        let is_hook = |statement: &&Stmt| {
            let function = statement.as_function_def_stmt();
            function.is_some_and(|it| matches!(it.name.as_str(), "__getattr__" | "__dir__"))
        };
        body.iter().filter(|it| !is_hook(it)).for_each(|statement| uses.visit_stmt(statement));
    }
    uses.may_write
}

fn is_namespace(expression: &Expr) -> bool {
    match expression {
        Expr::Call(_) => head(expression) == "globals",
        Expr::Subscript(entry) => head(expression) == "modules" && head(&entry.slice) == "__name__",
        _ => false,
    }
}

struct Uses {
    may_write: bool,
}

impl Uses {
    fn read<'a>(&mut self, operands: impl IntoIterator<Item = &'a Expr>) {
        operands.into_iter().filter(|it| !is_namespace(it)).for_each(|it| self.visit_expr(it));
    }

    fn expression(&mut self, expression: &Expr) {
        match expression {
            _ if is_namespace(expression) => self.may_write = true,
            Expr::Subscript(entry) if entry.ctx.is_load() => {
                self.read([&*entry.value, &*entry.slice])
            }
            Expr::Compare(test) => self.read(test.comparators.iter().chain([&*test.left])),
            Expr::Call(call) if READERS.split(' ').any(|it| it == head(expression)) => {
                let receiver = call.func.as_attribute_expr().map(|method| &*method.value);
                let keywords = call.arguments.keywords.iter().map(|keyword| &keyword.value);
                self.read(call.arguments.args.iter().chain(keywords).chain(receiver));
            }
            _ => visitor::walk_expr(self, expression),
        }
    }
}

impl<'a> Visitor<'a> for Uses {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        stacker::maybe_grow(128 << 10, 1 << 20, || visitor::walk_stmt(self, statement));
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        stacker::maybe_grow(128 << 10, 1 << 20, || self.expression(expression));
    }

    fn visit_pattern(&mut self, _: &'a ruff_python_ast::Pattern) {}

    fn visit_comprehension(&mut self, clause: &'a ruff_python_ast::Comprehension) {
        self.read(clause.ifs.iter().chain([&clause.iter]));
    }
}
