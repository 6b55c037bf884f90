//! Links outlines into objects, and objects into the library's symbols.
//!
//! An object may be known in three ways: from source, from a stub, and as a child interpreter saw
//! it. They are kept side by side and merged field by field, so that none erases another.

mod classes;
mod describe;
mod exports;
mod gaps;
mod names;
mod publish;
mod signatures;

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

pub use signatures::from_call_form;

use super::Depth;
use super::outline::{Definition, Form, Outline};
use super::sources::{Module, Sources};
use super::survey::{Observations, Question, Seen};
use crate::library::{Builder, Standing};

pub struct Linked {
    pub builder: Builder,
    pub files: Vec<String>,
    /// The root's `__version__`.
    pub version: Option<String>,
    /// A module that the root needs and the environment lacks.
    pub lacks: Option<String>,
    /// The modules whose public API reading cannot complete.
    pub gaps: Vec<String>,
    /// Whether some of those have names that reading does not see.
    pub lacks_names: bool,
    /// The paths under which modules offer other modules, each with the real name.
    pub module_aliases: Vec<(String, String)>,
    /// Present if a child should run now. The symbols are then left unfinished, as linking repeats.
    pub questions: Option<Vec<Question>>,
}

/// Without a `depth`, no child will run.
pub fn link(sources: &mut Sources, observed: &Observations, depth: Option<Depth>) -> Linked {
    let linker = Linker {
        sources,
        observed,
        objects: Vec::new(),
        by_definition: FxHashMap::default(),
        by_observation: FxHashMap::default(),
        attributes: FxHashMap::default(),
        listed: FxHashMap::default(),
        star_names: FxHashMap::default(),
        standings: FxHashMap::default(),
        lacking: FxHashMap::default(),
        opaque: FxHashSet::default(),
        depth: 0,
        cycles: 0,
        may_load: true,
    };
    publish::publish(linker, depth)
}

type ObjectId = usize;
type ModuleRef = Arc<Module>;
type Names = Rc<FxHashSet<String>>;

#[derive(Clone)]
enum Target {
    Module(ModuleRef),
    Object(ObjectId),
}

impl Target {
    fn object(self) -> Option<ObjectId> {
        match self {
            Self::Object(id) => Some(id),
            Self::Module(_) => None,
        }
    }
}

/// One of a module's two files.
#[derive(Clone)]
struct File {
    module: ModuleRef,
    is_stub: bool,
}

impl File {
    fn source(module: &ModuleRef) -> Self {
        Self { module: module.clone(), is_stub: false }
    }

    fn stub(module: &ModuleRef) -> Self {
        Self { module: module.clone(), is_stub: true }
    }

    fn outline(&self) -> Option<&Outline> {
        if self.is_stub { self.module.stub.as_ref() } else { self.module.source.as_ref() }
    }
}

/// A definition, with the file in which its names are looked up.
#[derive(Clone)]
struct Written {
    file: File,
    definition: Arc<Definition>,
}

#[derive(Default)]
struct Object<'a> {
    source: Option<Written>,
    stub: Option<Written>,
    seen: Option<&'a Seen>,
    /// The compiled module that it comes from, and its name there.
    compiled: Option<(ModuleRef, String)>,
    /// A docstring attached after its definition.
    patch: Option<String>,
    has_computed_doc: bool,
    /// Whether reading chose it among branches, or takes a module's `__getattr__` to supply it.
    is_guessed: bool,
    members: Option<Rc<Vec<(String, ObjectId)>>>,
    ancestors: Option<Rc<Vec<ObjectId>>>,
}

impl Object<'_> {
    /// Its definitions, that of the source first.
    fn written(&self) -> impl Iterator<Item = &Written> {
        self.source.iter().chain(&self.stub)
    }

    fn name(&self) -> Option<String> {
        let written = self.written().next().map(|written| &written.definition.name);
        written.or(self.compiled.as_ref().map(|(_, name)| name)).cloned()
    }

    /// Whether all that is known is that compiled code may define it.
    fn is_opaque(&self) -> bool {
        self.source.is_none() && self.stub.is_none() && self.seen.is_none()
    }

    /// What it is. "A variable" is the least that can be said, so anything else outranks it.
    fn form(&self) -> Form {
        let source = self.source.as_ref().map(|source| source.definition.form);
        let stub = self.stub.as_ref().map(|stub| stub.definition.form);
        let forms = [source, self.seen.map(|seen| seen.form), stub];
        forms.into_iter().flatten().find(|&form| form != Form::Variable).unwrap_or_default()
    }
}

struct Linker<'a, 's> {
    sources: &'a mut Sources<'s>,
    observed: &'a Observations,
    objects: Vec<Object<'a>>,
    by_definition: FxHashMap<*const Definition, ObjectId>,
    by_observation: FxHashMap<usize, ObjectId>,
    attributes: FxHashMap<*const Module, FxHashMap<String, names::Attribute>>,
    listed: FxHashMap<*const Module, Option<exports::Listing>>,
    star_names: FxHashMap<*const Module, Names>,
    standings: FxHashMap<*const Module, Rc<BTreeMap<String, Standing>>>,
    lacking: FxHashMap<*const Module, Option<String>>,
    /// The compiled modules whose whole contents were wanted.
    opaque: FxHashSet<String>,
    /// How deep the current look-up is, and how many have met themselves so far.
    depth: usize,
    cycles: usize,
    /// Whether a look-up may read files outside the library.
    may_load: bool,
}

impl<'a> Linker<'a, '_> {
    fn add(&mut self, object: Object<'a>) -> ObjectId {
        self.objects.push(object);
        self.objects.len() - 1
    }

    /// The one object that a definition stands for.
    fn defined(&mut self, file: &File, definition: &Arc<Definition>) -> ObjectId {
        if let Some(&id) = self.by_definition.get(&Arc::as_ptr(definition)) {
            return id;
        }
        let written = Some(Written { file: file.clone(), definition: definition.clone() });
        let (source, stub) = if file.is_stub { (None, written) } else { (written, None) };
        let compiled =
            file.module.files.is_compiled.then(|| (file.module.clone(), definition.name.clone()));
        let id = self.add(Object { source, stub, compiled, ..Object::default() });
        self.by_definition.insert(Arc::as_ptr(definition), id);
        id
    }

    /// Adds a stub's definition to an object that has none yet.
    fn attach_stub(&mut self, id: ObjectId, stub: Written) {
        if self.objects[id].stub.is_none() {
            self.by_definition.entry(Arc::as_ptr(&stub.definition)).or_insert(id);
            self.objects[id].stub = Some(stub);
            self.objects[id].members = None;
        }
    }

    fn attach_observation(&mut self, id: ObjectId, place: usize) {
        if self.objects[id].seen.is_none() {
            self.by_observation.entry(place).or_insert(id);
            self.objects[id].seen = self.observed.objects.get(place);
            self.objects[id].members = None;
        }
    }
}
