//! Follows names through imports and aliases to what they stand for.

use std::sync::Arc;

use super::{File, Linker, ModuleRef, Object, ObjectId, Target, Written};
use crate::names::{is_within, top_level};
use crate::scan::outline::{Binding, Bound, Form, Outline};

/// Longer chains of imports, aliases or bases are cut off, which bounds the stack.
const MAX_DEPTH: usize = 120;
/// Look-ups that only a type checker would make are not remembered, so they stay shallow.
const MAX_TYPING_DEPTH: usize = 8;
/// These define the language's own machinery, which no library's docs should repeat.
const UNFOLLOWED: [&str; 8] = [
    "typing",
    "typing_extensions",
    "abc",
    "enum",
    "builtins",
    "__future__",
    "types",
    "dataclasses",
];

pub enum Attribute {
    Pending,
    Known(Option<Target>),
}

/// Which bindings a look-up sees.
#[derive(Clone, Copy)]
pub struct View {
    /// Only those made before this point.
    pub before: u32,
    /// Also those that only a type checker sees.
    pub typing: bool,
}

impl View {
    pub const RUNNING: Self = Self { before: u32::MAX, typing: false };
    pub const TYPING: Self = Self { before: u32::MAX, typing: true };

    pub fn at(before: u32) -> Self {
        Self { before, typing: false }
    }
}

impl Linker<'_, '_> {
    pub(super) fn module(&mut self, name: &str) -> Option<ModuleRef> {
        let is_wanted = self.may_load && (self.sources.is_own(name) || !UNFOLLOWED.contains(&name));
        if is_wanted { self.sources.get(name) } else { self.sources.loaded(name) }
    }

    /// Runs one step of a recursive look-up, unless that has gone too deep.
    pub(super) fn deeper<T>(&mut self, step: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.depth >= MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let found = stacker::maybe_grow(128 << 10, 1 << 20, || step(self));
        self.depth -= 1;
        found
    }

    /// What `from module import name` gives.
    pub(super) fn attribute(&mut self, module: &ModuleRef, name: &str) -> Option<Target> {
        let key = Arc::as_ptr(module);
        match self.attributes.entry(key).or_default().get(name) {
            Some(Attribute::Known(known)) => return known.clone(),
            // As in `from . import sub` inside the package itself.
            Some(Attribute::Pending) => {
                self.cycles += 1;
                return self.submodule(module, name);
            }
            None => {}
        }
        self.attributes.entry(key).or_default().insert(name.into(), Attribute::Pending);
        let cycles = self.cycles;
        let found = self.deeper(|linker| linker.find_attribute(module, name));
        // A miss inside a cycle may succeed when asked from outside it.
        let is_final =
            found.is_some() || cycles == self.cycles || self.depth == 0 || self.cycles > 100_000;
        let known = self.attributes.entry(key).or_default();
        match known.get_mut(name) {
            Some(slot) if is_final => *slot = Attribute::Known(found.clone()),
            _ => drop(known.remove(name)),
        }
        found
    }

    fn submodule(&mut self, package: &ModuleRef, name: &str) -> Option<Target> {
        (!package.files.folders.is_empty()).then_some(())?;
        self.module(&format!("{}.{name}", package.name)).map(Target::Module)
    }

    fn find_attribute(&mut self, module: &ModuleRef, name: &str) -> Option<Target> {
        let (source, stub) = (File::source(module), File::stub(module));
        let seen = self.observed.modules.get(&module.name);
        let place = seen.and_then(|seen| seen.found.get(name)).copied();
        let is_lazy = source.outline().is_some_and(|outline| outline.is_lazy);
        let last = source.outline().and_then(|outline| outline.scope.history(name).last());
        let is_deleted =
            matches!(last, Some(Binding { bound: Bound::Deleted, .. })) && place.is_none();
        if is_deleted && module.stub.is_some()
            || seen.is_some_and(|seen| !is_lazy && place.is_none() && !seen.present.contains(name))
        {
            return self.submodule(module, name);
        }
        let is_dynamic =
            source.outline().is_some_and(|outline| outline.is_dynamic && outline.listed.is_some());
        let is_vouched_for = (is_lazy || is_dynamic) && self.may_supply(module, name);
        let running = self.lookup(&source, name, View::RUNNING);
        let has_rivals = module.has_rival_bindings(name);
        let running = running.filter(|found| !self.is_replaced(found, place, has_rivals));
        let is_supplied = running.is_none() && is_lazy;
        let found = running
            .or_else(|| self.lookup(&source, name, View::TYPING).filter(|_| is_vouched_for))
            .or_else(|| self.observation(place?, module))
            .or_else(|| {
                self.lookup(&stub, name, View::RUNNING).filter(|_| self.trusts_stub(module, name))
            })
            .or_else(|| self.submodule(module, name))
            .or_else(|| is_vouched_for.then(|| self.lazy_export(module, name))?)
            .or_else(|| self.placeholder(module, name))?;
        if let Target::Object(id) = found {
            self.objects[id].is_guessed |=
                is_supplied || last.is_some_and(|last| last.is_conditional);
            place.into_iter().for_each(|place| self.attach_observation(id, place));
            if let Some(written) = self.stub_definition(&stub, name, 0) {
                self.attach_stub(id, written);
            }
        }
        Some(found)
    }

    /// Tells whether a decorator has turned a class into something else, or another branch than
    /// the one that was read has bound its name.
    fn is_replaced(&self, read: &Target, place: Option<usize>, has_rivals: bool) -> bool {
        let Target::Object(id) = read else { return false };
        let source = self.objects[*id].source.as_ref().map(|source| &source.definition);
        let seen = place.and_then(|place| self.observed.objects.get(place));
        let Some((source, seen)) = source.zip(seen) else { return false };
        let Some(class) = &source.class else { return false };
        let is_lacking = |binding: &Binding| {
            binding.bound.definition().is_some_and(|it| it.form == Form::Function)
                && !binding.is_typing_only
                && !binding.name.starts_with('_')
                && !seen.members.contains_key(&binding.name)
        };
        source.is_decorated && seen.form != Form::Class
            || has_rivals && class.scope.bindings.iter().any(is_lacking)
    }

    /// Finds a stub's definition of a name, following the stub's own imports among stubs.
    fn stub_definition(&mut self, stub: &File, name: &str, hops: usize) -> Option<Written> {
        match &stub.outline()?.scope.history(name).last().filter(|_| hops < 8)?.bound {
            Bound::Defined(definition) => {
                Some(Written { file: stub.clone(), definition: definition.clone() })
            }
            Bound::Import { module, name: Some(name), .. } if self.sources.is_own(module) => {
                let next = File::stub(&self.module(module)?);
                self.stub_definition(&next, name, hops + 1)
            }
            _ => None,
        }
    }

    /// Tells whether a name that only the stub has exists when the module runs.
    fn trusts_stub(&mut self, module: &ModuleRef, name: &str) -> bool {
        module
            .source
            .as_ref()
            .is_none_or(|source| source.is_lazy || !source.scope.history(name).is_empty())
            || self.listing(module).is_some_and(|listing| listing.names.contains(name))
            || self.opaque_source(module).is_some()
    }

    /// Takes a name that `__all__` lists and `__getattr__` supplies to be the package's one
    /// definition of that name.
    fn lazy_export(&mut self, package: &ModuleRef, name: &str) -> Option<Target> {
        self.listing(package).filter(|listing| listing.names.contains(name))?;
        let defines = |module: &&ModuleRef| {
            let last = module.source.as_ref().and_then(|source| source.scope.history(name).last());
            is_within(&module.name, &package.name)
                && last.is_some_and(|last| last.bound.definition().is_some())
        };
        let definers: Vec<_> = self.sources.own.iter().filter(defines).cloned().collect();
        let [only] = &definers[..] else { return None };
        self.attribute(only, name)
    }

    fn placeholder(&mut self, module: &ModuleRef, name: &str) -> Option<Target> {
        let compiled = self.opaque_source(module)?;
        Some(self.opaque_object(compiled, name))
    }

    fn opaque_object(&mut self, module: ModuleRef, name: &str) -> Target {
        let compiled = Some((module, name.into()));
        Target::Object(self.add(Object { compiled, ..Object::default() }))
    }

    /// The object that the child saw, which may be one that reading knows under another name.
    pub(super) fn observation(&mut self, place: usize, module: &ModuleRef) -> Option<Target> {
        if let Some(&id) = self.by_observation.get(&place) {
            return Some(Target::Object(id));
        }
        let seen = self.observed.objects.get(place)?;
        if let Some(name) = &seen.imports {
            return self.sources.loaded(name).map(Target::Module);
        }
        let home = seen.module.as_deref().and_then(|home| self.sources.loaded(home));
        let read = home
            .as_ref()
            .and_then(|home| self.attribute(home, &seen.name))
            .and_then(Target::object);
        let read = read.filter(|&id| {
            self.objects[id].form() == seen.form
                && self.objects[id].seen.is_none_or(|other| std::ptr::eq(other, seen))
        });
        let id = self.by_observation.get(&place).copied().or(read).unwrap_or_else(|| {
            let compiled = Some((home.unwrap_or_else(|| module.clone()), seen.name.clone()));
            self.add(Object { compiled, ..Object::default() })
        });
        self.attach_observation(id, place);
        Some(Target::Object(id))
    }

    /// Looks a name up in one file. The latest binding that leads somewhere wins, so a pure
    /// fallback still documents the compiled function that replaces it.
    pub(super) fn lookup(&mut self, file: &File, name: &str, view: View) -> Option<Target> {
        let scope = &file.outline()?.scope;
        let sees =
            |at: u32, is_typing_only: bool| at < view.before && (view.typing || !is_typing_only);
        let mut bindings = scope
            .history(name)
            .iter()
            .rev()
            .filter(|binding| sees(binding.at, binding.is_typing_only))
            .peekable();
        let mut stars =
            scope.stars.iter().rev().filter(|star| sees(star.at, star.is_typing_only)).peekable();
        let mut passed_over = None;
        loop {
            let latest = bindings.peek().map_or(0, |binding| binding.at);
            let found = if let Some(star) = stars.next_if(|star| star.at > latest) {
                let from =
                    self.module(&star.module).filter(|from| self.star_names(from).contains(name));
                from.and_then(|from| self.attribute(&from, name))
            } else {
                match bindings.next() {
                    None | Some(Binding { bound: Bound::Deleted, .. }) => return passed_over,
                    Some(binding) => self.deeper(|linker| linker.bound(file, binding, view.typing)),
                }
            };
            let Some(Target::Object(id)) = found else {
                match found {
                    Some(module) => return Some(module),
                    None => continue,
                }
            };
            let written = self.objects[id].written().next().cloned();
            match written {
                Some(written)
                    if self.lacks(&written.file.module).is_none()
                        || self.lacks(&file.module).is_some() =>
                {
                    let is_twin = written.definition.form != Form::Variable
                        && written.definition.name == name;
                    let is_compiled = |first: &Target| matches!(first, Target::Object(id) if self.objects[*id].written().next().is_none());
                    return passed_over.filter(|first| !is_twin && is_compiled(first)).or(found);
                }
                _ => passed_over = passed_over.or(found),
            }
        }
    }

    /// Says what keeps a module from being imported here: a module that is not installed, or the
    /// platform. Of other libraries it knows only the modules read so far.
    pub(super) fn lacks(&mut self, module: &ModuleRef) -> Option<String> {
        if let Some(known) = self.lacking.get(&Arc::as_ptr(module)) {
            return known.clone();
        }
        self.lacking.insert(Arc::as_ptr(module), None);
        let needs = module
            .source
            .iter()
            .flat_map(|source| source.needs.iter().chain(&source.may_need))
            .map(String::as_str);
        let package = module.name.rsplit_once('.').map(|(package, _)| package);
        let mut needs = package.into_iter().chain(needs).filter(|need| !need.is_empty());
        let lacks = needs.find_map(|need| match self.sources.loaded(need) {
            Some(other) => self.deeper(|linker| linker.lacks(&other)),
            None => Some(top_level(need))
                .filter(|top| !self.sources.finder.is_installed(top))
                .map(str::to_owned),
        });
        let mut certain = module.source.iter().flat_map(|source| &source.needs);
        let lacks = lacks.or_else(|| certain.find(|need| self.is_missing(need)).cloned());
        let refuses = module.source.as_ref().is_some_and(|source| {
            source.refuses || source.may_refuse && self.observed.is_broken(&module.name)
        });
        let lacks = lacks.or(refuses.then(|| "another platform or setup".into()));
        // Seeing it run settles the matter.
        let lacks = lacks.filter(|_| !self.observed.modules.contains_key(&module.name));
        self.lacking.insert(Arc::as_ptr(module), lacks.clone());
        lacks
    }

    /// Tells whether a package that was read certainly lacks the submodule `name`.
    fn is_missing(&self, name: &str) -> bool {
        let Some((package, last)) = name.rsplit_once('.') else { return false };
        let is_plain = |package: ModuleRef| {
            let supplies =
                |source: &Outline| source.alters_imports || !source.scope.history(last).is_empty();
            !package.files.folders.is_empty()
                && package.source.as_ref().is_some_and(|source| !supplies(source))
        };
        self.sources.loaded(name).is_none()
            && self.sources.loaded(package).is_some_and(is_plain)
            && self.sources.finder.find(name).is_none()
    }

    /// Reads the modules of other libraries that public modules beside the root's own imports
    /// need. Such an optional part often rests on another's, which needs what is not installed.
    /// Call it once [`Self::lacks`] has been through the root.
    pub(super) fn read_optional_needs(&mut self) {
        for module in self.sources.own.clone() {
            if self.lacking.contains_key(&Arc::as_ptr(&module))
                || self.sources.is_private(&module.name, &module)
            {
                continue;
            }
            for need in module.source.iter().flat_map(|source| &source.needs) {
                let is_unread = need.contains('.')
                    && !self.sources.is_own(need)
                    && self.sources.loaded(need).is_none();
                if is_unread && self.sources.finder.find(need).is_some_and(|files| !files.is_stdlib)
                {
                    self.sources.get(need);
                }
            }
        }
    }

    fn bound(&mut self, file: &File, binding: &Binding, typing: bool) -> Option<Target> {
        match &binding.bound {
            Bound::Import { module, name: None, .. } => self.module(module).map(Target::Module),
            Bound::Import { module, name: Some(name), .. } => {
                let module = self.module(module)?;
                if Arc::ptr_eq(&module, &file.module) {
                    return self
                        .lookup(file, name, View { before: binding.at, typing })
                        .or_else(|| self.submodule(&module, name));
                }
                let files = [File::stub(&module), File::source(&module)];
                let found = self.attribute(&module, name).or_else(|| {
                    let file = files.iter().find(|file| {
                        typing
                            && file
                                .outline()
                                .is_some_and(|outline| !outline.scope.history(name).is_empty())
                    })?;
                    (self.depth < MAX_TYPING_DEPTH)
                        .then(|| self.lookup(file, name, View::TYPING))?
                });
                // Code that imports a name from a compiled module knows better than its stub.
                let is_unseen = module.files.is_compiled
                    && !self.observed.modules.contains_key(&module.name)
                    && !file.is_stub
                    && !binding.is_typing_only;
                found.or_else(|| is_unseen.then(|| self.opaque_object(module, name)))
            }
            Bound::Alias { path, otherwise } => {
                let found = self.path(file, path, View { before: binding.at, typing });
                let is_aliased = |found: &Target| match found {
                    Target::Object(id) => {
                        self.objects[*id].form() != Form::Variable
                            || self.objects[*id].compiled.is_some()
                                && binding.name.chars().any(char::is_lowercase)
                            || *path == binding.name
                    }
                    Target::Module(_) => true,
                };
                found
                    .filter(is_aliased)
                    .or_else(|| Some(Target::Object(self.defined(file, otherwise))))
            }
            Bound::Defined(definition) => Some(Target::Object(self.defined(file, definition))),
            Bound::Deleted => None,
        }
    }

    /// The class of a variable such as `_shared = Random()`, whose methods a module may offer as
    /// its functions.
    fn constructed(&mut self, id: ObjectId) -> Option<ObjectId> {
        let Written { file, definition } = self.objects[id].source.clone()?;
        let class = self
            .path(&file, &definition.call.as_ref()?.callee, View::at(definition.at))?
            .object()?;
        (self.objects[class].form() == Form::Class).then_some(class)
    }

    /// Follows a dotted name as it is written in `file`.
    pub(super) fn path(&mut self, file: &File, path: &str, view: View) -> Option<Target> {
        let mut names = path.split('.');
        let first = names.next()?;
        // A stub's names are the module's, in any order. Going through the module joins them to
        // their sources.
        let is_defined = || {
            file.outline().is_some_and(|stub| {
                stub.scope.history(first).iter().any(|binding| binding.bound.definition().is_some())
            })
        };
        let mut found = match file.is_stub {
            true => is_defined()
                .then(|| self.attribute(&file.module, first))
                .flatten()
                .or_else(|| self.lookup(file, first, View::TYPING)),
            false => self.lookup(file, first, view).or_else(|| self.submodule(&file.module, first)),
        }?;
        for name in names {
            found = match found {
                Target::Module(module) => self.attribute(&module, name)?,
                Target::Object(id) => {
                    let class = self.deeper(|linker| linker.constructed(id)).unwrap_or(id);
                    Target::Object(self.inherited(class, name)?)
                }
            };
        }
        Some(found)
    }
}
