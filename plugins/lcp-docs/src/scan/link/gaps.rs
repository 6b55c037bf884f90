//! Notes what reading could not see, and turns that into questions for a child interpreter.

use std::collections::{BTreeMap, BTreeSet};

use super::describe::Description;
use super::{Linker, ModuleRef, ObjectId, Written};
use crate::scan::Depth;
use crate::scan::outline::{Doc, Form};
use crate::scan::survey::Question;

/// A child starts at once when more than one public name in this many has a gap.
const NAMES_PER_DEFERRED_GAP: usize = 25;
/// Or when more functions than this have one, however large the library.
const MAX_DEFERRED_FUNCTIONS: usize = 20;

/// How much running the code would add.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    #[default]
    None,
    /// Perhaps something: worth asking if a child starts anyway.
    Minor,
    /// A docstring or inherited members, which can wait until somebody asks for that symbol.
    Doc,
    /// Names that are made on import, which can wait until the first search.
    Names,
    /// What the symbol is, or which symbols there are, without which a search would miss.
    Major,
}

#[derive(Default)]
pub struct Gaps {
    /// How many public names have a gap in their docs, and how many there are in all.
    undocumented: usize,
    undocumented_functions: usize,
    public: usize,
    by_module: BTreeMap<String, ModuleGaps>,
}

#[derive(Default)]
struct ModuleGaps {
    names: BTreeSet<String>,
    is_whole: bool,
    worst: Gap,
    lacks_docs: bool,
}

impl Gaps {
    /// Notes a gap in one name of a module, or in which names it has.
    pub fn note(&mut self, module: &str, name: Option<&str>, gap: Gap) {
        if gap > Gap::None {
            let gaps = self.by_module.entry(module.into()).or_default();
            gaps.names.extend(name.map(str::to_owned));
            gaps.is_whole |= name.is_none();
            gaps.worst = gaps.worst.max(gap);
            gaps.lacks_docs |= gap == Gap::Doc;
        }
    }

    /// Counts a public name, with its own gap.
    pub fn count(&mut self, gap: Gap, form: Form) {
        self.public += 1;
        let is_undocumented = matches!(gap, Gap::Doc | Gap::Major);
        self.undocumented += usize::from(is_undocumented);
        self.undocumented_functions += usize::from(is_undocumented && form == Form::Function);
    }

    pub fn need_child(&self, depth: Depth) -> bool {
        let enough = match depth {
            Depth::Urgent if !self.are_urgent() => return false,
            Depth::Names if !self.are_urgent() => Gap::Names,
            _ => Gap::Doc,
        };
        self.by_module.values().any(|gaps| gaps.worst >= enough)
    }

    fn are_urgent(&self) -> bool {
        self.undocumented * NAMES_PER_DEFERRED_GAP > self.public
            || self.undocumented_functions > MAX_DEFERRED_FUNCTIONS
            || self.by_module.values().any(|gaps| gaps.worst == Gap::Major)
    }

    pub fn lack_names(&self) -> bool {
        self.by_module.values().any(|gaps| gaps.worst >= Gap::Names)
    }

    /// Lists the modules whose gaps are worth a child, now or later.
    pub fn modules(&self) -> Vec<String> {
        self.by_module
            .iter()
            .filter(|(_, gaps)| gaps.worst >= Gap::Doc)
            .map(|(name, _)| name.clone())
            .collect()
    }

    /// Unless it must fill all gaps, the child imports only the modules that matter most.
    pub fn questions(mut self, linker: &mut Linker, depth: Depth) -> Vec<Question> {
        let has_major = self.by_module.values().any(|gaps| gaps.worst == Gap::Major);
        let are_urgent = self.are_urgent();
        for module in &linker.opaque {
            self.note(module, None, Gap::Minor);
        }
        // Every module is asked which names it has, to correct what reading had to guess.
        for module in &linker.sources.own {
            self.by_module.entry(module.name.clone()).or_default();
        }
        let questions = self.by_module.into_iter().filter_map(|(name, gaps)| {
            let module = linker.sources.loaded(&name)?;
            let is_root = linker.sources.roots.contains(&name);
            let parent = name.rsplit_once('.').map(|(parent, _)| parent.to_owned());
            let is_front_package = !module.files.folders.is_empty()
                && parent.is_some_and(|parent| linker.sources.roots.contains(&parent));
            let known = if gaps.is_whole && !module.files.is_compiled {
                known_names(linker, &module)
            } else {
                Vec::new()
            };
            let wants_docs = depth == Depth::All || are_urgent && (is_front_package || !has_major);
            let is_wanted = gaps.worst == Gap::Major
                || gaps.worst == Gap::Names && depth != Depth::Urgent
                || gaps.lacks_docs && wants_docs;
            let may_import = is_root || is_wanted && !module.may_be_script();
            Some(Question {
                name,
                may_import,
                names: Vec::from_iter(gaps.names),
                whole: gaps.is_whole,
                known,
            })
        });
        questions.collect()
    }
}

fn known_names(linker: &mut Linker, module: &ModuleRef) -> Vec<String> {
    let bound = module
        .source
        .iter()
        .flat_map(|source| source.scope.histories())
        .map(|history| history[0].name.clone());
    let standings = linker.standings(module);
    bound
        .chain(standings.keys().filter(|name| linker.attribute(module, name).is_some()).cloned())
        .collect()
}

impl Linker<'_, '_> {
    pub(super) fn gap(&self, id: ObjectId, description: &Description) -> Gap {
        let object = &self.objects[id];
        let source = object.source.as_ref().map(|source| &source.definition);
        let class = object.stub.as_ref().and_then(|stub| stub.definition.class.as_ref());
        let has_methods = class.is_some_and(|class| class.scope.bindings.len() > 2);
        let is_undocumented = description.detail.doc.is_empty();
        let home = object
            .compiled
            .as_ref()
            .map(|(module, _)| module)
            .or(object.written().next().map(|written| &written.file.module));
        // Python's own compiled objects are not worth a process to a library that passes them on.
        if object.seen.is_some()
            || home.is_some_and(|home| home.files.is_stdlib) && !self.sources.own[0].files.is_stdlib
        {
            Gap::None
        } else if object.is_opaque() || source.is_none() && is_undocumented && has_methods {
            Gap::Major
        } else if source.is_some_and(|source| {
            source.class.as_ref().is_some_and(|class| class.has_made_base || source.is_decorated)
        }) {
            Gap::Names
        } else if object.has_computed_doc
            || source.is_some_and(|source| matches!(source.doc, Doc::Computed(_)))
            || is_undocumented
                && (description.is_generated
                    || source.is_none() && description.form != Form::Variable)
        {
            Gap::Doc
        } else if source.is_none_or(|source| {
            source.call.is_some() && !source.is_on_instances
                || is_undocumented && source.form != Form::Variable
        }) {
            Gap::Minor
        } else {
            Gap::None
        }
    }

    /// Tells whether the way to call an object may differ from what its source says.
    pub(super) fn is_unsure(&mut self, id: ObjectId) -> bool {
        let object = &self.objects[id];
        let Some(Written { definition, .. }) = object.source.clone() else {
            return object.seen.is_none() || object.is_guessed;
        };
        if object.is_guessed || definition.is_decorated {
            return true;
        } else if definition.class.is_none() {
            // A name in lower case that holds the result of other code may well be a function.
            let is_made = definition.value.as_ref().is_some_and(|value| value.contains(['(', '.']));
            return is_made
                && definition.annotation.is_none()
                && definition.name.contains(char::is_lowercase);
        }
        let lineage: Vec<_> =
            std::iter::once(id).chain(self.ancestors(id).iter().copied()).collect();
        !lineage.iter().any(|&class| self.is_enum(class))
            && lineage.into_iter().any(|class| self.hides_constructor(class))
    }

    fn hides_constructor(&mut self, class: ObjectId) -> bool {
        let Some(Written { file, definition }) = self.objects[class].source.clone() else {
            return true;
        };
        let Some(body) = &definition.class else { return true };
        let constructors = ["__init__", "__new__"].map(|name| body.scope.history(name).last());
        let is_changed = constructors.into_iter().flatten().any(|binding| {
            binding.is_typing_only
                || binding
                    .bound
                    .definition()
                    .is_none_or(|it| it.is_decorated || it.form != Form::Function)
        });
        is_changed
            || definition.is_decorated
            || body.is_record
            || body.has_made_base
            || body.has_metaclass && !file.module.files.is_stdlib
    }
}
