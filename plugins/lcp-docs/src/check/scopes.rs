//! What a file's variables stand for.
//!
//! There is no analysis of flow. A variable stands for a chain only if its scope binds it once.

use ruff_python_ast::Expr;
use rustc_hash::{FxHashMap, FxHashSet};

use super::chain::{Action, Chain, Step};

/// The scope of the file's top level.
pub const MODULE: usize = 0;
const MAX_STEPS: usize = 16;
/// The attributes of `self` are variables of their class, under names that start with this.
const OF_SELF: &str = "self.";

/// A chain that may start with a variable of `scope`.
#[derive(Clone, PartialEq)]
pub struct Written {
    pub scope: usize,
    pub steps: Vec<Step>,
}

#[derive(PartialEq)]
enum Value {
    /// Only `None` so far.
    Reserved,
    Chain(Written),
    Unknown,
}

#[derive(Default)]
struct Scope {
    parent: Option<usize>,
    is_class: bool,
    bindings: FxHashMap<String, Value>,
}

pub struct Scopes {
    all: Vec<Scope>,
    pub current: usize,
    /// The variables whose type is tested, each with the scope of the test.
    narrowed: Vec<(String, usize)>,
    /// The names that are set from elsewhere, as by `global` and `nonlocal` statements.
    shared: FxHashSet<String>,
    /// For each attribute of `self`, the first class that sets it.
    first_classes: FxHashMap<String, usize>,
}

impl Default for Scopes {
    fn default() -> Self {
        let all = vec![Scope::default()];
        Self {
            all,
            current: MODULE,
            narrowed: Vec::new(),
            shared: FxHashSet::default(),
            first_classes: FxHashMap::default(),
        }
    }
}

/// The name of `x` or `self.x`.
pub fn variable(expression: &Expr) -> Option<String> {
    match expression {
        Expr::Name(name) => Some(name.id.to_string()),
        Expr::Attribute(taken) if taken.value.as_name_expr()?.id == "self" => {
            Some(format!("{OF_SELF}{}", taken.attr))
        }
        _ => None,
    }
}

impl Scopes {
    /// Makes a new scope the current one, and returns the one around it.
    pub fn enter(&mut self, is_class: bool) -> usize {
        let outer = std::mem::replace(&mut self.current, self.all.len());
        self.all.push(Scope { parent: Some(outer), is_class, ..Scope::default() });
        outer
    }

    pub fn bind(&mut self, name: &str, value: Option<Written>) {
        let Some(home) = self.home(name, self.current) else { return };
        if self.all[home].is_class && !name.starts_with(OF_SELF) {
            // It may be a property, or a default that the instance keeps.
            self.bind(&format!("{OF_SELF}{name}"), None);
        }
        // Another class of the file may be a subclass, or the base that reads it.
        if name.starts_with(OF_SELF)
            && *self.first_classes.entry(name.into()).or_insert(home) != home
        {
            self.share(name);
        }
        let value = value.map_or(Value::Unknown, Value::Chain);
        let known = self.all[home].bindings.entry(name.into()).or_insert(Value::Reserved);
        *known = if *known == Value::Reserved || *known == value { value } else { Value::Unknown };
    }

    /// Notes that a variable is set to `None`, unless it is a class's, which others fill in.
    pub fn reserve(&mut self, name: &str) -> bool {
        let home = self.home(name, self.current).filter(|_| !self.all[self.current].is_class);
        let Some(home) = home else { return false };
        self.all[home].bindings.entry(name.into()).or_insert(Value::Reserved);
        true
    }

    pub fn narrow(&mut self, tested: &Expr) {
        self.narrowed.extend(variable(tested).map(|name| (name, self.current)));
    }

    pub fn share(&mut self, name: &str) {
        self.shared.insert(name.into());
    }

    /// Notes that an attribute is set on some object, which may be any class's `self`.
    pub fn share_attribute(&mut self, name: &str) {
        self.share(&format!("{OF_SELF}{name}"));
    }

    /// Tells whether a name is a function's variable that is not known to come from a module.
    pub fn is_plain_local(&self, name: &str) -> bool {
        let binder = self.binder(name, self.current).filter(|&at| at != MODULE);
        binder.is_some_and(|at| self.all[at].bindings[name] == Value::Unknown)
    }

    /// Gives the chains that lead back to an import.
    pub fn expand(mut self, written: &[Written]) -> Vec<Chain> {
        for (name, scope) in std::mem::take(&mut self.narrowed) {
            if let Some(binder) = self.binder(&name, scope) {
                self.all[binder].bindings.insert(name, Value::Unknown);
            }
        }
        written.iter().filter_map(|written| self.chain(written)).collect()
    }

    /// Replaces the variable at the start of a chain until an import is there.
    fn chain(&self, written: &Written) -> Option<Chain> {
        let (mut scope, mut steps) = (written.scope, written.steps.clone());
        for _ in 0..MAX_STEPS {
            let Action::Name(name) = &steps.first()?.action else { return Some(Chain { steps }) };
            let binder = self.binder(name, scope).filter(|_| !self.shared.contains(name))?;
            let Value::Chain(value) = &self.all[binder].bindings[name] else { return None };
            scope = value.scope;
            steps.splice(..1, value.steps.iter().cloned());
            steps.truncate(MAX_STEPS);
        }
        None
    }

    fn outwards(&self, scope: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(scope), |&at| self.all[at].parent)
    }

    /// The scope that a variable belongs to, if it is assigned in `scope`.
    fn home(&self, name: &str, scope: usize) -> Option<usize> {
        self.outwards(scope).find(|&at| !name.starts_with(OF_SELF) || self.all[at].is_class)
    }

    /// The scope that a variable is taken from, if it is read in `scope`.
    fn binder(&self, name: &str, scope: usize) -> Option<usize> {
        let home = self.home(name, scope)?;
        let mut visible = self.outwards(home).filter(|&at| at == home || !self.all[at].is_class);
        visible.find(|&at| self.all[at].bindings.contains_key(name))
    }
}
