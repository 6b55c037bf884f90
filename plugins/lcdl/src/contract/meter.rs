//! Bounds the work of one schema check.
//!
//! To list its errors the library tries every branch, so alternatives that refer to each other
//! cost twice as much with each level. It has no limit of its own and no way to stop. So each
//! subschema that a `$ref` usually names gets a keyword that counts visits, and unwinds past a
//! budget.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use jsonschema::{Keyword, ValidationError, Validator};
use serde_json::Value;

const KEYWORD: &str = "x-lcdl-meter";

thread_local!(static VISITS_LEFT: Cell<usize> = const { Cell::new(0) });

struct Meter;
struct Spent;

impl<'i> Keyword<'i> for Meter {
    fn validate(&self, instance: &'i Value) -> Result<(), ValidationError<'i>> {
        self.is_valid(instance);
        Ok(())
    }

    fn is_valid(&self, _: &'i Value) -> bool {
        // Unlike `panic!`, this calls no hook and logs nothing.
        let left =
            VISITS_LEFT.get().checked_sub(1).unwrap_or_else(|| resume_unwind(Box::new(Spent)));
        VISITS_LEFT.set(left);
        true
    }
}

/// Compiles a schema for use inside [`within_budget`].
pub fn compile(schema: &Value) -> Result<Validator, ValidationError<'static>> {
    let mark = |schema: &mut Value| {
        schema.as_object_mut().map(|schema| schema.insert(KEYWORD.into(), true.into()))
    };
    let mut marked = schema.clone();
    mark(&mut marked);
    for key in ["$defs", "definitions"] {
        let definitions = marked.get_mut(key).and_then(Value::as_object_mut);
        definitions.into_iter().flatten().for_each(|(_, definition)| drop(mark(definition)));
    }
    // `offline` holds even if another crate of a build turns the resolving features on.
    jsonschema::options()
        .offline()
        .with_keyword(KEYWORD, |_, _, _| Ok(Box::new(Meter)))
        .build(&marked)
}

/// Runs a check of `value`, or returns `None` once it has cost far more than its size explains.
pub fn within_budget<T>(value: &Value, check: impl FnOnce() -> T) -> Option<T> {
    VISITS_LEFT.set(50_000 + 20 * crate::json::weigh(value).values);
    match catch_unwind(AssertUnwindSafe(check)) {
        Err(panic) if !panic.is::<Spent>() => resume_unwind(panic),
        result => result.ok(),
    }
}
