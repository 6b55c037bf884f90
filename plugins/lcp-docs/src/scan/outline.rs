//! What one file binds, before any name in it is followed.

use std::sync::Arc;

use crate::library::Signature;

/// A dotted name, such as `np.linalg.norm`.
pub type Dotted = String;

#[derive(Default)]
pub struct Outline {
    pub doc: Option<String>,
    pub scope: Scope,
    /// `__all__`, if it is set.
    pub listed: Option<Vec<Listed>>,
    /// Whether a module `__getattr__` or the like supplies names on demand.
    pub is_lazy: bool,
    /// Whether it may bind names through `globals()`.
    pub is_dynamic: bool,
    /// Whether importing it does more than define things, as a script does.
    pub acts: bool,
    /// Whether importing it reads files or variables that this machine may lack.
    pub reads_outside: bool,
    /// Whether importing it always raises here.
    pub refuses: bool,
    /// Whether it has a way to raise `ImportError` that reading cannot decide.
    pub may_refuse: bool,
    /// The modules that it cannot be imported without.
    pub needs: Vec<Dotted>,
    /// The names in `from . import name`, which it needs too if they are modules.
    pub may_need: Vec<Dotted>,
    /// Whether it may supply submodules that have no files.
    pub alters_imports: bool,
    pub doc_patches: Vec<DocPatch>,
    /// Modules that it enters in `sys.modules`, with the local name of each.
    pub registers: Vec<(Dotted, Dotted)>,
    pub lines: u32,
}

/// A part of `__all__`.
pub enum Listed {
    Name(String),
    /// The `__all__` of the module with this local name.
    AllOf(Dotted),
    /// Something computed.
    Unknown,
}

/// A docstring that is attached after the definition.
pub struct DocPatch {
    /// The module that `target` is looked up in, if not this one.
    pub module: Option<Dotted>,
    pub target: Dotted,
    pub doc: Doc,
}

#[derive(Clone, Default)]
pub enum Doc {
    #[default]
    Absent,
    Text(String),
    /// That of another object.
    Of(Dotted),
    /// Made when the module runs, perhaps from this template.
    Computed(Option<String>),
}

impl Doc {
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) | Self::Computed(Some(text)) => {
                Some(text).filter(|text| !text.trim().is_empty()).map(String::as_str)
            }
            _ => None,
        }
    }
}

/// The names bound in a module or a class.
#[derive(Default)]
pub struct Scope {
    /// By name and then by order, once the file is read.
    pub bindings: Vec<Binding>,
    pub stars: Vec<Star>,
}

pub struct Binding {
    pub name: String,
    /// Its place in the order of execution.
    pub at: u32,
    /// Whether only a type checker sees it.
    pub is_typing_only: bool,
    /// Whether it rests on a test that reading cannot decide.
    pub is_conditional: bool,
    pub bound: Bound,
}

pub struct Star {
    pub module: Dotted,
    pub at: u32,
    pub is_typing_only: bool,
}

pub enum Bound {
    Import {
        module: Dotted,
        name: Option<String>,
        /// Whether it is written `x as x`, which marks a re-export.
        is_marked: bool,
    },
    /// Another name for `path`, or the variable `otherwise` if that is no function or class.
    Alias {
        path: Dotted,
        otherwise: Arc<Definition>,
    },
    Defined(Arc<Definition>),
    Deleted,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Form {
    Function,
    Class,
    Property,
    #[default]
    Variable,
}

#[derive(Default)]
pub struct Definition {
    pub name: String,
    pub form: Form,
    pub at: u32,
    pub lines: (u32, u32),
    pub doc: Doc,
    pub signature: Option<Signature>,
    pub overloads: Vec<Signature>,
    pub annotation: Option<String>,
    pub value: Option<String>,
    pub deprecation: Option<String>,
    /// The call that gives a variable its value.
    pub call: Option<Call>,
    /// Whether it is a function that builds another function or a class.
    pub is_factory: bool,
    /// Whether it is a function outside any class, whose signature still has its first parameter.
    pub is_unbound: bool,
    /// Whether it is a pytest fixture that tests ask for by its own name.
    pub is_fixture: bool,
    /// Whether a decorator that reading does not know may have changed it.
    pub is_decorated: bool,
    /// Whether it is an attribute that a constructor sets, and the class itself lacks.
    pub is_on_instances: bool,
    /// If a method hands its `**kwargs` to the one that it overrides, what else it passes.
    pub forwards: Option<Forwarding>,
    /// Whether it is a variable that its constructor takes, if its class is a record.
    pub field: Option<Field>,
    pub class: Option<Box<Class>>,
}

pub struct Forwarding {
    pub positional: usize,
    pub keywords: Vec<String>,
}

pub struct Call {
    pub callee: Dotted,
    /// The positional arguments that are plain names.
    pub arguments: Vec<Dotted>,
}

pub struct Field {
    /// The name of its parameter, if that differs.
    pub alias: Option<String>,
    pub default: Option<crate::library::DefaultValue>,
    pub is_keyword_only: bool,
}

#[derive(Default)]
pub struct Class {
    pub bases: Vec<Dotted>,
    pub scope: Scope,
    /// Whether a decorator builds its constructor from its fields.
    pub is_record: bool,
    /// Whether a base is the result of a call.
    pub has_made_base: bool,
    /// Whether it names a metaclass that may change how it is called.
    pub has_metaclass: bool,
    pub is_keyword_only: bool,
}

impl Scope {
    pub fn sort(&mut self) {
        self.bindings.sort_by(|a, b| a.name.cmp(&b.name).then(a.at.cmp(&b.at)));
    }

    /// Each binding of a name, the earliest first.
    pub fn history(&self, name: &str) -> &[Binding] {
        let rest =
            &self.bindings[self.bindings.partition_point(|binding| binding.name.as_str() < name)..];
        &rest[..rest.partition_point(|binding| binding.name == name)]
    }

    /// Yields the history of each name.
    pub fn histories(&self) -> impl Iterator<Item = &[Binding]> {
        self.bindings.chunk_by(|a, b| a.name == b.name)
    }
}

impl Bound {
    pub fn definition(&self) -> Option<&Arc<Definition>> {
        match self {
            Self::Defined(definition) | Self::Alias { otherwise: definition, .. } => {
                Some(definition)
            }
            _ => None,
        }
    }
}
