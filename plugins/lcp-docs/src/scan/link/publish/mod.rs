//! Walks the library's modules and makes a symbol of each object that they lead to.

mod symbols;

use std::path::Path;

use rustc_hash::FxHashMap;

use super::gaps::{Gap, Gaps};
use super::names::View;
use super::{Depth, File, Linked, Linker, ModuleRef, ObjectId, Target};
use crate::library::{Builder, Detail, Draft, Kind, Location, Reach, Standing, SymbolId};
use crate::names::{is_within, last_part, top_level};
use crate::scan::outline::{Class, Form};

struct Publisher<'a, 's> {
    linker: Linker<'a, 's>,
    builder: Builder,
    /// Each object's symbols at the top level of modules, its first name first.
    symbols: FxHashMap<ObjectId, Vec<SymbolId>>,
    /// Every described object, with its symbol.
    described: Vec<(ObjectId, SymbolId)>,
    gap_of: FxHashMap<ObjectId, Gap>,
    gaps: Gaps,
    files: FxHashMap<String, u32>,
    module_aliases: Vec<(String, String)>,
}

pub(super) fn publish(linker: Linker, depth: Option<Depth>) -> Linked {
    let own = linker.sources.own.clone();
    let mut publisher = Publisher {
        linker,
        builder: Builder::default(),
        symbols: FxHashMap::default(),
        described: Vec::new(),
        gap_of: FxHashMap::default(),
        gaps: Gaps::default(),
        files: FxHashMap::default(),
        module_aliases: Vec::new(),
    };
    let mut modules: Vec<_> =
        own.iter().map(|module| (module.name.clone(), module.clone())).collect();
    for module in &own {
        for (name, local) in module.source.iter().flat_map(|source| &source.registers) {
            let real = publisher.linker.path(&File::source(module), local, View::RUNNING);
            if let Some(Target::Module(real)) =
                real.filter(|_| is_within(name, &module.name) && *name != module.name)
            {
                modules.push((name.clone(), real));
            }
        }
    }
    // An object is whole only once every path to it has added what its stub and the child know.
    let held: Vec<_> =
        modules.iter().map(|(name, module)| publisher.offered(name, module)).collect();
    own.iter().for_each(|module| publisher.linker.apply_doc_patches(module));
    // More of other libraries has been read by now, and with it more of what they need.
    publisher.linker.lacking.clear();
    let lacks = publisher.linker.lacks(&own[0]);
    publisher.linker.read_optional_needs();
    let symbols: Vec<_> = modules
        .iter()
        .map(|(name, module)| publisher.module(module, name, lacks.is_none()))
        .collect();
    for (((_, module), &symbol), held) in modules.iter().zip(&symbols).zip(held) {
        publisher.fill(symbol, module, held);
    }
    publisher.add_fixtures();
    let (gaps, lacks_names) = (publisher.gaps.modules(), publisher.gaps.lack_names());
    let questions = depth
        .filter(|&depth| publisher.gaps.need_child(depth))
        .map(|depth| std::mem::take(&mut publisher.gaps).questions(&mut publisher.linker, depth));
    if questions.is_none() {
        publisher.linker.may_load = false;
        modules
            .iter()
            .zip(symbols)
            .for_each(|((_, module), symbol)| publisher.add_incidental(symbol, module));
        publisher.link_types();
    }

    let Publisher { mut linker, builder, files, module_aliases, .. } = publisher;
    let version =
        linker.attribute(&own[0], "__version__").and_then(Target::object).and_then(|id| {
            let value = linker.objects[id].source.as_ref()?.definition.value.as_deref()?;
            value.starts_with(['"', '\'']).then(|| value.trim_matches(['"', '\'']).to_owned())
        });
    let mut files = Vec::from_iter(files);
    files.sort_by_key(|(_, number)| *number);
    let files = files.into_iter().map(|(path, _)| path).collect();
    Linked { builder, files, version, lacks, gaps, lacks_names, module_aliases, questions }
}

impl Publisher<'_, '_> {
    fn module(&mut self, module: &ModuleRef, name: &str, hide_unimportable: bool) -> SymbolId {
        let outline = module.source.as_ref().or(module.stub.as_ref());
        let seen = self.linker.observed.modules.get(&module.name);
        let docs = [module.source.as_ref(), module.stub.as_ref()]
            .into_iter()
            .flatten()
            .filter_map(|outline| outline.doc.clone());
        let lacks = self.linker.lacks(module);
        let observed = self.linker.observed;
        let is_broken = lacks.is_some() && hide_unimportable
            || observed.is_broken(name) && observed.modules.contains_key(top_level(name))
            || !module.files.is_runnable() && module.files.folders.is_empty();
        let reach = match self.linker.sources.roots.iter().any(|root| root == name) {
            true => Reach::Public,
            false if is_broken => Reach::Hidden,
            false if self.linker.sources.is_private(name, module) => Reach::Private,
            false => Reach::Public,
        };
        let file = module.files.source.as_ref().or(module.files.stub.as_ref());
        let detail = Detail {
            key: format!("{name}:"),
            doc: docs.chain(seen.and_then(|seen| seen.doc.clone())).next().unwrap_or_default(),
            has_gap: self.is_filled_on_import(module),
            is_unsure: is_broken
                || outline.is_some_and(|it| it.reads_outside) && !module.may_be_script(),
            requires: Vec::from_iter(lacks),
            location: file
                .zip(outline)
                .map(|(file, outline)| self.location(file, (1, outline.lines))),
            ..Detail::default()
        };
        self.builder.add(Draft {
            name: name.into(),
            kind: Kind::Module,
            detail,
            reach,
            ..Draft::default()
        })
    }

    /// Tells whether a module has yet to be seen for its names to be known.
    fn is_filled_on_import(&self, module: &ModuleRef) -> bool {
        let is_unread = module.source.is_none() && module.files.source.is_some();
        (is_unread
            || module.source.as_ref().is_some_and(|source| source.is_dynamic || source.may_refuse))
            && !self.linker.observed.modules.contains_key(&module.name)
    }

    fn location(&mut self, file: &Path, lines: (u32, u32)) -> Location {
        let (path, next) = (file.to_string_lossy(), self.files.len() as u32);
        let file = self
            .files
            .get(&*path)
            .copied()
            .unwrap_or_else(|| *self.files.entry(path.into()).or_insert(next));
        Location { file, lines }
    }

    /// Follows the names that a module offers.
    fn offered(&mut self, as_name: &str, module: &ModuleRef) -> Vec<(String, Standing, Target)> {
        let is_public = !self.linker.sources.is_private(as_name, module);
        let listing = self.linker.listing(module);
        let mut held = Vec::new();
        for (name, &standing) in self.linker.standings(module).iter() {
            let is_defined = || {
                [&module.source, &module.stub].into_iter().flatten().any(|outline| {
                    outline
                        .scope
                        .history(name)
                        .iter()
                        .any(|binding| binding.bound.definition().is_some())
                })
            };
            // What a private module takes from elsewhere is published there or not at all.
            if standing == Standing::Incidental
                || (standing == Standing::Unlisted || !is_public) && !is_defined()
            {
                continue;
            }
            match self.linker.attribute(module, name) {
                Some(target) => held.push((name.clone(), standing, target)),
                None if is_public
                    && listing.as_ref().is_some_and(|listing| listing.names.contains(name)) =>
                {
                    let is_imported = module
                        .source
                        .as_ref()
                        .is_some_and(|source| !source.scope.history(name).is_empty());
                    // Deep in a package, such a name is more often a leftover than generated API.
                    let is_shallow = module.name.matches('.').count()
                        <= self.linker.sources.roots[0].matches('.').count() + 1;
                    self.gaps.note(
                        &module.name,
                        Some(name),
                        if is_shallow && !is_imported { Gap::Major } else { Gap::Minor },
                    );
                }
                None => {}
            }
        }
        if is_public && self.linker.lacks(module).is_none() {
            let is_listed = listing.as_ref().is_some_and(|listing| !listing.is_partial);
            if let Some(compiled) = self
                .linker
                .opaque_source(module)
                .filter(|compiled| !compiled.files.is_stdlib || module.files.is_stdlib)
            {
                self.gaps.note(&compiled.name, None, Gap::Major);
                self.gaps.note(&module.name, None, if is_listed { Gap::Minor } else { Gap::Major });
            } else if self.is_filled_on_import(module) {
                self.gaps.note(&module.name, None, Gap::Names);
            } else if listing.is_some_and(|listing| listing.is_partial) || module.files.is_compiled
            {
                self.gaps.note(&module.name, None, Gap::Minor);
            }
        }
        held
    }

    fn fill(
        &mut self,
        holder: SymbolId,
        module: &ModuleRef,
        held: Vec<(String, Standing, Target)>,
    ) {
        let is_public = self.builder.draft(holder).reach == Reach::Public;
        for (name, standing, target) in held {
            let id = match target {
                Target::Object(id) => id,
                Target::Module(real) => {
                    let path = format!("{}.{name}", self.builder.draft(holder).name);
                    if path != real.name {
                        self.module_aliases.push((path, real.name.clone()));
                    }
                    continue;
                }
            };
            let symbol = self.top_level(id, &name);
            let standing = self.vouch(module, &name, id, standing, is_public);
            self.builder.hold(holder, symbol, standing);
            if is_public && (standing < Standing::Unlisted || standing == Standing::Doubtful) {
                self.note_gaps(&module.name, &name, id);
                if module.has_rival_bindings(&name)
                    && self.has_methods(id)
                    && !self.linker.observed.modules.contains_key(&module.name)
                {
                    self.gaps.note(&module.name, Some(&name), Gap::Names);
                }
            }
        }
    }

    fn has_methods(&mut self, id: ObjectId) -> bool {
        let members = self.linker.members(id);
        members.iter().any(|&(_, member)| self.linker.objects[member].form() == Form::Function)
    }

    /// Adds the fixtures of the package that implements the library, since no name leads to them.
    fn add_fixtures(&mut self) {
        for module in self.linker.sources.twins() {
            let bindings = module.source.iter().flat_map(|source| &source.scope.bindings);
            let fixtures: Vec<_> = bindings
                .filter(|binding| binding.bound.definition().is_some_and(|it| it.is_fixture))
                .filter_map(|binding| {
                    let target = self.linker.attribute(&module, &binding.name)?;
                    Some((binding.name.clone(), Standing::Offered, target))
                })
                .collect();
            if !fixtures.is_empty() && !self.linker.sources.is_own(&module.name) {
                let holder = self.module(&module, &module.name, false);
                self.builder.draft(holder).reach = Reach::Private;
                self.fill(holder, &module, fixtures);
            }
        }
    }

    /// Notes the gaps in a public object and its bases, each where the child can look it up.
    fn note_gaps(&mut self, module: &str, name: &str, id: ObjectId) {
        self.gaps.count(
            self.gap_of.get(&id).copied().unwrap_or_default(),
            self.linker.objects[id].form(),
        );
        for each in std::iter::once(id).chain(self.linker.ancestors(id).iter().copied()) {
            let gap = self.gap_of.get(&each).copied().unwrap_or_default();
            let gap = if each == id { gap } else { gap.min(Gap::Names) };
            let object = &self.linker.objects[each];
            let compiled = object.compiled.as_ref().filter(|(home, _)| home.files.is_compiled);
            match (compiled, &object.source) {
                (Some((home, name)), _) => self.gaps.note(&home.name, Some(name), gap),
                (_, Some(source)) => self.gaps.note(
                    &source.file.module.name,
                    Some(&source.definition.name),
                    gap.min(Gap::Minor),
                ),
                _ => {}
            }
            if compiled.is_none() && (each == id || gap >= Gap::Doc) {
                self.gaps.note(module, Some(name), gap);
            } else if each == id {
                self.gaps.note(module, Some(name), gap.min(Gap::Minor));
            }
        }
    }

    /// Makes the names that a module imported for its own use valid in ids.
    fn add_incidental(&mut self, holder: SymbolId, module: &ModuleRef) {
        let is_public = self.builder.draft(holder).reach == Reach::Public;
        for (name, &standing) in self
            .linker
            .standings(module)
            .iter()
            .filter(|(_, standing)| **standing >= Standing::Unlisted || !is_public)
        {
            let Some(id) = self.linker.attribute(module, name).and_then(Target::object) else {
                continue;
            };
            let mut known = self.symbols.get(&id).into_iter().flatten().copied();
            if let Some(symbol) =
                known.find(|&symbol| self.builder.drafts[symbol as usize].name == *name)
            {
                let standing = self.vouch(module, name, id, standing, is_public);
                self.builder.hold(holder, symbol, standing);
            }
        }
    }

    /// Lowers the standing of a name that may not exist when the module runs. A private module's
    /// stub-only classes and protocols are there for type checkers, and may never be imported.
    fn vouch(
        &mut self,
        module: &ModuleRef,
        name: &str,
        id: ObjectId,
        standing: Standing,
        is_public: bool,
    ) -> Standing {
        let object = &self.linker.objects[id];
        let is_protocol =
            |class: &Class| class.bases.iter().any(|base| last_part(base) == "Protocol");
        let is_notional = object.source.as_ref().map_or(object.seen.is_none(), |source| {
            source.definition.class.as_deref().is_some_and(is_protocol)
        });
        // A lazy export may come from a module that needs what is not installed.
        let home = object.source.as_ref().map(|source| source.file.module.clone());
        let is_out_of_reach = home.is_some_and(|home| self.linker.lacks(&home).is_some())
            && self.linker.lacks(module).is_none();
        // Cython keeps some of a module's own names to itself.
        let may_be_compiled_away = module.files.binary.is_some()
            && module.source.is_some()
            && standing >= Standing::Unlisted;
        if is_notional && (!is_public || standing == Standing::Incidental)
            || is_out_of_reach
            || may_be_compiled_away
            || self.linker.is_doubtful(module, name)
        {
            Standing::Doubtful
        } else {
            standing
        }
    }
}
