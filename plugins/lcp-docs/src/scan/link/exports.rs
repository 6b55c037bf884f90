//! Works out which names a module has, and which of them it means to offer.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::names::View;
use super::{File, Linker, ModuleRef, Names, Target};
use crate::library::Standing;
use crate::names::{is_importable, is_within, top_level};
use crate::scan::outline::{Binding, Bound, Form, Listed, Outline};

/// A module's `__all__`.
#[derive(Clone)]
pub struct Listing {
    pub names: Names,
    /// Whether it has further, computed names.
    pub is_partial: bool,
}

impl Linker<'_, '_> {
    pub(super) fn listing(&mut self, module: &ModuleRef) -> Option<Listing> {
        if let Some(known) = self.listed.get(&Arc::as_ptr(module)) {
            return known.clone();
        }
        self.listed.insert(Arc::as_ptr(module), None);
        let listing = match self.observed.modules.get(&module.name) {
            Some(seen) => seen.listed.as_ref().map(|names| Listing {
                names: Rc::new(names.iter().cloned().collect()),
                is_partial: false,
            }),
            None => match self.deeper(|linker| linker.read_listing(&File::source(module))) {
                Some(listing) if !listing.is_partial => Some(listing),
                partial => {
                    self.deeper(|linker| linker.read_listing(&File::stub(module))).or(partial)
                }
            },
        };
        self.listed.insert(Arc::as_ptr(module), listing.clone());
        listing
    }

    fn read_listing(&mut self, file: &File) -> Option<Listing> {
        let outline = file.outline()?;
        let (mut names, mut is_partial) = (FxHashSet::default(), false);
        for item in outline.listed.as_ref()? {
            let other = match item {
                Listed::Name(name) => {
                    names.insert(name.clone());
                    continue;
                }
                Listed::AllOf(path) => {
                    match (path.strip_suffix(".__all__"), outline.scope.history(path).last()) {
                        (Some(local), _) => match self.path(file, local, View::RUNNING) {
                            Some(Target::Module(module)) => Some(module),
                            _ => self.module(&format!("{}.{local}", file.module.name)),
                        },
                        (
                            _,
                            Some(Binding {
                                bound: Bound::Import { module, name: Some(name), .. },
                                ..
                            }),
                        ) if name == "__all__" => self.module(module),
                        _ => None,
                    }
                }
                Listed::Unknown => None,
            };
            let other = other.and_then(|module| self.listing(&module));
            is_partial |= other.as_ref().is_none_or(|other| other.is_partial);
            names.extend(other.iter().flat_map(|other| other.names.iter().cloned()));
        }
        Some(Listing { names: Rc::new(names), is_partial })
    }

    /// Tells whether a lazy module's `__all__`, if it has a whole one, admits a name.
    pub(super) fn may_supply(&mut self, module: &ModuleRef, name: &str) -> bool {
        match self.listing(module) {
            Some(listing) => listing.is_partial || listing.names.contains(name),
            // Without one, `__getattr__` more often retires old names than supplies new ones.
            None => !module.files.folders.is_empty() && module.source.as_ref().is_some_and(|source| {
                let imported = source.scope.history(name).last().map(|binding| &binding.bound);
                matches!(imported, Some(Bound::Import { module: from, .. }) if is_within(from, &module.name))
            }),
        }
    }

    /// The names that `from module import *` binds.
    pub(super) fn star_names(&mut self, module: &ModuleRef) -> Names {
        if let Some(known) = self.star_names.get(&Arc::as_ptr(module)) {
            return known.clone();
        }
        self.star_names.insert(Arc::as_ptr(module), Names::default());
        if module.files.is_compiled {
            self.opaque.insert(module.name.clone());
        }
        let names = match self.listing(module) {
            Some(listing) if !listing.is_partial => listing.names,
            _ => Rc::new(self.standings(module).keys().cloned().collect()),
        };
        self.star_names.insert(Arc::as_ptr(module), names.clone());
        names
    }

    /// Finds the compiled module, with no stub and not yet seen, that `module` is or takes
    /// everything from.
    pub(super) fn opaque_source(&mut self, module: &ModuleRef) -> Option<ModuleRef> {
        let is_opaque = |module: &ModuleRef| {
            module.files.is_compiled
                && module.stub.is_none()
                && !self.observed.modules.contains_key(&module.name)
        };
        if is_opaque(module) {
            return Some(module.clone());
        }
        let stars = module
            .source
            .iter()
            .flat_map(|source| &source.scope.stars)
            .filter(|star| !star.is_typing_only);
        let sources: Vec<_> = stars.filter_map(|star| self.sources.loaded(&star.module)).collect();
        sources.into_iter().rfind(is_opaque)
    }

    /// Lists every name that a module may have, with how it comes to have it.
    fn names(&mut self, module: &ModuleRef) -> BTreeMap<String, Standing> {
        let mut names = BTreeMap::new();
        let mut note = |name: &str, standing: Standing| match names.get_mut(name) {
            Some(known) => *known = standing.min(*known),
            None => drop(names.insert(name.to_owned(), standing)),
        };
        let is_lazy = module.source.as_ref().is_some_and(|source| source.is_lazy);
        for file in [File::source(module), File::stub(module)] {
            let Some(outline) = file.outline() else { continue };
            let is_facade = !module.files.folders.is_empty() || defines_nothing(outline);
            for history in outline.scope.histories() {
                let visible = history
                    .iter()
                    .filter(|binding| !binding.is_typing_only || is_lazy && !file.is_stub);
                for binding in visible {
                    if let Some(standing) = self.standing(&file, binding, is_facade) {
                        note(&binding.name, standing);
                    }
                }
            }
            for star in outline.scope.stars.iter().filter(|star| !star.is_typing_only || is_lazy) {
                let is_kin = top_level(&star.module) == top_level(&module.name);
                let Some(from) = self.module(&star.module) else { continue };
                let standing =
                    match (is_facade || from.files.is_compiled || from.name.contains("._"), is_kin)
                    {
                        (true, _) if !from.files.is_stdlib || module.files.is_stdlib => {
                            Standing::Offered
                        }
                        (_, true) => Standing::Passed,
                        _ => Standing::Incidental,
                    };
                // Without `__all__`, a star also brings what that module merely imported.
                let inner = self
                    .listing(&from)
                    .filter(|listing| !listing.is_partial)
                    .is_none()
                    .then(|| self.standings(&from));
                for name in self.star_names(&from).iter() {
                    let inner = inner.as_ref().and_then(|inner| inner.get(name)).copied();
                    note(
                        name,
                        inner.map_or(standing, |inner| {
                            if inner == Standing::Passed { standing } else { inner.max(standing) }
                        }),
                    );
                }
            }
        }
        for (name, &place) in
            self.observed.modules.get(&module.name).iter().flat_map(|seen| &seen.found)
        {
            let seen = self.observed.objects.get(place);
            let home = seen.and_then(|seen| seen.imports.as_deref().or(seen.module.as_deref()));
            let is_foreign = home.is_some_and(|home| {
                home != "builtins"
                    && top_level(home).trim_start_matches('_')
                        != top_level(&module.name).trim_start_matches('_')
            });
            if !names.contains_key(name) {
                names.insert(
                    name.clone(),
                    if is_foreign && !module.files.is_stdlib {
                        Standing::Incidental
                    } else {
                        Standing::Offered
                    },
                );
            }
        }
        if let Some(listing) = self.listing(module) {
            for standing in names.values_mut().filter(|_| !listing.is_partial) {
                *standing = Standing::Unlisted.max(*standing);
            }
            names.extend(listing.names.iter().map(|name| (name.clone(), Standing::Offered)));
        }
        let listing = self.listing(module);
        names.retain(|name, _| {
            is_importable(name)
                && (!name.starts_with('_')
                    || listing.as_ref().is_some_and(|listing| listing.names.contains(name)))
        });
        names
    }

    /// [`Self::names`], remembered, and empty for a module that is asked about from within itself.
    pub(super) fn standings(&mut self, module: &ModuleRef) -> Rc<BTreeMap<String, Standing>> {
        if let Some(known) = self.standings.get(&Arc::as_ptr(module)) {
            return known.clone();
        }
        self.standings.insert(Arc::as_ptr(module), Rc::default());
        let names = Rc::new(self.deeper(|linker| Some(linker.names(module))).unwrap_or_default());
        self.standings.insert(Arc::as_ptr(module), names.clone());
        names
    }

    /// Tells whether a name may well not exist when the module runs, with nothing to vouch for it:
    /// only one branch of an undecided test binds it.
    pub(super) fn is_doubtful(&mut self, module: &ModuleRef, name: &str) -> bool {
        if let Some(seen) = self.observed.modules.get(&module.name) {
            return !seen.present.contains(name)
                && !seen.found.contains_key(name)
                && !module.source.as_ref().is_some_and(|source| source.is_lazy);
        }
        let history = module.source.as_ref().map(|source| source.scope.history(name));
        let is_unsure = matches!(history, Some([only]) if only.is_conditional);
        is_unsure && !self.listing(module).is_some_and(|listing| listing.names.contains(name))
    }

    fn standing(&mut self, file: &File, binding: &Binding, is_facade: bool) -> Option<Standing> {
        let here = &file.module;
        Some(match &binding.bound {
            Bound::Deleted => return None,
            Bound::Import { is_marked: true, .. } => Standing::Offered,
            Bound::Import { .. } if file.is_stub => return None,
            Bound::Import { module, name, .. } => {
                let is_kin = top_level(module) == top_level(&here.name);
                let is_inner =
                    is_within(module, &here.name) && (name.is_some() || *module != here.name);
                // The private twin of a public module, as `_csv` is of `csv`.
                let is_twin = module.replace("._", ".").trim_start_matches('_') == here.name;
                let is_third_party = || {
                    self.sources
                        .finder
                        .find(top_level(module))
                        .is_some_and(|files| !files.is_stdlib)
                };
                match name {
                    _ if is_inner || is_twin => Standing::Offered,
                    Some(_) if is_facade && is_kin => Standing::Passed,
                    Some(_)
                        if is_facade
                            && !here.name.contains("._")
                            && file.outline().is_some_and(defines_nothing)
                            && (here.files.is_stdlib || is_third_party()) =>
                    {
                        Standing::Passed
                    }
                    Some(_)
                        if is_kin
                            && self.sources.loaded(module).is_some_and(|from| {
                                from.files.is_compiled && from.name.contains("._")
                            }) =>
                    {
                        Standing::Passed
                    }
                    _ => Standing::Incidental,
                }
            }
            Bound::Defined(definition) | Bound::Alias { otherwise: definition, .. } => {
                let maker = definition
                    .call
                    .as_ref()
                    .map_or("", |call| crate::names::last_part(&call.callee));
                let is_plumbing =
                    matches!(maker, "TypeVar" | "ParamSpec" | "TypeVarTuple" | "getLogger")
                        || binding.name == "TYPE_CHECKING";
                // A stub's aliases mostly serve its own annotations.
                let is_type_alias = file.is_stub
                    && definition.form == Form::Variable
                    && definition.value.is_some()
                    && definition
                        .annotation
                        .as_deref()
                        .is_none_or(|annotation| annotation.ends_with("TypeAlias"));
                (!is_plumbing && !is_type_alias).then_some(Standing::Offered)?
            }
        })
    }
}

/// Tells whether a file only gathers names from elsewhere.
fn defines_nothing(outline: &Outline) -> bool {
    let mut definitions =
        outline.scope.bindings.iter().filter(|binding| !binding.name.starts_with('_'));
    !definitions.any(|binding| {
        binding.bound.definition().is_some_and(|definition| definition.form != Form::Variable)
    })
}
