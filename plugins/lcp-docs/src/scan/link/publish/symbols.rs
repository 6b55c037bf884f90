//! Makes the symbols of an object, its members and its ancestors.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Publisher;
use crate::library::{Draft, Kind, Standing, SymbolId};
use crate::names::is_public_member;
use crate::scan::link::ObjectId;
use crate::scan::link::gaps::Gap;
use crate::scan::outline::Form;

impl Publisher<'_, '_> {
    /// The symbol for an object under `name`, made on first use.
    pub(super) fn top_level(&mut self, id: ObjectId, name: &str) -> SymbolId {
        let known = self.symbols.get(&id).cloned().unwrap_or_default();
        if let Some(&symbol) = known.iter().find(|&&symbol| self.builder.draft(symbol).name == name)
        {
            return symbol;
        }
        let own_name = self.name_of(id);
        let first = known.first().copied().unwrap_or_else(|| {
            let symbol = self
                .builder
                .add(Draft { name: own_name.clone().unwrap_or(name.into()), ..Draft::default() });
            self.symbols.insert(id, vec![symbol]);
            stacker::maybe_grow(128 << 10, 1 << 20, || self.describe(id, symbol, None));
            symbol
        });
        if self.builder.draft(first).name == name {
            return first;
        }
        let symbol = self.alias(first, name);
        self.symbols.entry(id).or_default().push(symbol);
        symbol
    }

    fn name_of(&self, id: ObjectId) -> Option<String> {
        self.linker.objects[id].name()
    }

    fn alias(&mut self, target: SymbolId, name: &str) -> SymbolId {
        let kind = self.builder.draft(target).kind;
        self.builder.add(Draft {
            name: name.into(),
            kind,
            target: Some(target),
            ..Draft::default()
        })
    }

    /// Fills in an object's symbol and, for a class, makes those of its members and ancestors.
    fn describe(&mut self, id: ObjectId, symbol: SymbolId, class: Option<(ObjectId, SymbolId)>) {
        let name = self.builder.draft(symbol).name.clone();
        let mut description =
            self.linker.describe(id, class.map(|(class, _)| (class, name.as_str())));
        let mut gap = self.linker.gap(id, &description);
        // A class's decorator may wrap its methods, or put another object in its place.
        let in_decorated = class.is_some_and(|(class, _)| {
            self.linker.objects[class].written().any(|it| it.definition.is_decorated)
        });
        description.detail.is_unsure =
            self.linker.is_unsure(id) || in_decorated && description.form == Form::Function;
        let object = &self.linker.objects[id];
        let is_guess = object.is_opaque() && name.chars().any(char::is_lowercase);
        let kind = match (description.form, class) {
            (Form::Class, _) => Kind::Class,
            (Form::Function, Some(_)) => Kind::Method,
            (_, Some(_)) => Kind::Attribute,
            (Form::Function, None) => Kind::Function,
            _ if is_guess && name.starts_with(char::is_uppercase) => Kind::Class,
            _ if is_guess => Kind::Function,
            _ => Kind::Constant,
        };
        let written = object.written().next().cloned();
        let home = object
            .source
            .as_ref()
            .map(|source| &source.file.module)
            .or(object.compiled.as_ref().map(|(module, _)| module))
            .or(written.as_ref().map(|written| &written.file.module))
            .cloned();
        let is_borrowed = home.as_ref().is_some_and(|home| {
            home.files.is_stdlib && !self.linker.sources.own[0].files.is_stdlib
        });
        description.detail.key = match class {
            Some((_, holder)) => format!(
                "{}{}{name}",
                self.builder.draft(holder).detail.key,
                if kind == Kind::Class { '.' } else { '#' }
            ),
            None => format!("{}:{name}", home.as_ref().map_or("", |home| &home.name)),
        };
        description.detail.requires.extend(home.and_then(|home| self.linker.lacks(&home)));
        description.detail.location = written.and_then(|written| {
            let files = &written.file.module.files;
            Some(self.location(
                if written.file.is_stub { &files.stub } else { &files.source }.as_ref()?,
                written.definition.lines,
            ))
        });
        *self.builder.draft(symbol) =
            Draft { name, kind, detail: description.detail, is_borrowed, ..Draft::default() };
        self.described.push((id, symbol));

        let mut lineage = Vec::new();
        if kind == Kind::Class {
            gap = gap.max(self.describe_members(id, symbol));
            lineage.extend(self.linker.ancestors(id).iter());
        } else if let Some(of) =
            description.instance_of.filter(|&of| class.is_none() && self.is_own(of))
        {
            lineage.push(of);
            lineage.extend(self.linker.ancestors(of).iter());
        }
        self.gap_of.insert(id, gap);
        self.builder.draft(symbol).detail.has_gap = gap >= Gap::Doc;
        let named: Vec<_> =
            lineage.into_iter().filter_map(|base| Some((base, self.name_of(base)?))).collect();
        self.builder.draft(symbol).ancestors =
            named.iter().map(|(base, name)| self.top_level(*base, name)).collect();
    }

    fn is_own(&self, id: ObjectId) -> bool {
        let sources = &self.linker.sources;
        let mut modules = self.linker.objects[id].written().map(|it| &it.file.module.name);
        modules.any(|module| sources.is_own(module) || sources.is_in_twin(module))
    }

    /// Makes symbols of a class's own members, and returns the worst gap among them.
    fn describe_members(&mut self, class: ObjectId, holder: SymbolId) -> Gap {
        let mut members: Vec<_> = self
            .linker
            .members(class)
            .iter()
            .filter(|(name, _)| is_public_member(name))
            .cloned()
            .collect();
        members.sort_by_cached_key(|(name, id)| self.name_of(*id).is_some_and(|own| own != *name));
        let ancestors = self.linker.ancestors(class);
        let mut first_names = FxHashMap::default();
        let mut worst = Gap::None;
        for (name, id) in members {
            let object = &self.linker.objects[id];
            let is_instance_only =
                object.source.as_ref().is_some_and(|source| source.definition.is_on_instances);
            // `self.x = ...` may go through a property of a base, which says more about it.
            if is_instance_only
                && ancestors.iter().any(|&base| self.linker.own_member(base, &name).is_some())
            {
                continue;
            }
            let is_class = self.linker.objects[id].form() == Form::Class;
            let symbol = match first_names.get(&id) {
                Some(&first) => self.alias(first, &name),
                // A class that the child saw here is defined elsewhere.
                None if is_class && self.linker.objects[id].written().next().is_none() => continue,
                // A subclass has led to this nested class already.
                None if is_class && self.symbols.contains_key(&id) => self.top_level(id, &name),
                None => {
                    let symbol = self.builder.add(Draft { name: name.clone(), ..Draft::default() });
                    if is_class {
                        self.symbols.insert(id, vec![symbol]);
                    }
                    stacker::maybe_grow(128 << 10, 1 << 20, || {
                        self.describe(id, symbol, Some((class, holder)))
                    });
                    *first_names.entry(id).or_insert(symbol)
                }
            };
            self.builder.hold(holder, symbol, Standing::Offered);
            // One bare member of a documented compiled class is not worth a process.
            let gap = self.gap_of.get(&id).copied().unwrap_or_default();
            worst =
                worst.max(if self.linker.objects[id].source.is_some() && !name.starts_with("__") {
                    gap.min(Gap::Doc)
                } else {
                    gap.min(Gap::Minor)
                });
        }
        worst
    }

    pub(super) fn link_types(&mut self) {
        for (id, symbol) in std::mem::take(&mut self.described) {
            let mut seen = FxHashSet::default();
            let classes = self
                .linker
                .named_classes(id)
                .into_iter()
                .filter_map(|class| self.symbols.get(&class)?.first().copied());
            let classes = classes.filter(|&class| class != symbol && seen.insert(class)).collect();
            self.builder.draft(symbol).yields = classes;
        }
    }
}
