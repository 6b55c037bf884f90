//! Members and inheritance.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::names::View;
use super::{Linker, Object, ObjectId, Target, Written};
use crate::scan::outline::{Binding, Bound, Form};

/// More ancestors than this are left out, which keeps a long chain from costing its square.
const MAX_ANCESTORS: usize = 64;

impl Linker<'_, '_> {
    /// What a class holds itself, by name, private names included.
    pub(super) fn members(&mut self, class: ObjectId) -> Rc<Vec<(String, ObjectId)>> {
        if let Some(known) = &self.objects[class].members {
            return known.clone();
        }
        self.objects[class].members = Some(Rc::default());
        let mut members = BTreeMap::new();
        let object = &self.objects[class];
        let (source, stub, seen) = (object.source.clone(), object.stub.clone(), object.seen);
        let is_read = source.as_ref().is_some_and(|source| source.definition.class.is_some());
        for written in source.iter().chain(&stub) {
            for history in written.definition.class.iter().flat_map(|class| class.scope.histories())
            {
                // A method that only a type checker sees would hide the one that runs, if any does.
                let is_data = |binding: &&Binding| {
                    binding
                        .bound
                        .definition()
                        .is_some_and(|definition| definition.form != Form::Function)
                };
                let latest = history
                    .iter()
                    .rfind(|binding| !binding.is_typing_only)
                    .or(history.last().filter(is_data));
                let Some(binding) = latest.filter(|binding| !is_init_only(binding)) else {
                    continue;
                };
                match (members.get(&binding.name), &binding.bound) {
                    (Some(&id), Bound::Defined(definition)) => self.attach_stub(
                        id,
                        Written { file: written.file.clone(), definition: definition.clone() },
                    ),
                    (Some(_), _) => {}
                    (None, _) => members.extend(
                        self.deeper(|linker| linker.member(written, binding))
                            .map(|id| (binding.name.clone(), id)),
                    ),
                }
            }
        }
        for (name, &place) in seen.iter().flat_map(|seen| &seen.members) {
            let is_slot = |linker: &Self| {
                name.starts_with("__")
                    && name != "__call__"
                    && linker.observed.objects.get(place).is_none_or(|seen| seen.module.is_none())
            };
            // Compiled classes fill many special methods, each with the same stock docstring.
            let is_other_class =
                self.observed.objects.get(place).is_some_and(|seen| seen.form == Form::Class)
                    && members.get(name).is_none_or(|&id| self.objects[id].form() != Form::Class);
            if is_slot(self) || is_other_class {
                continue;
            }
            let known = members.get(name).or(self.by_observation.get(&place)).copied();
            let id = known.unwrap_or_else(|| self.add(Object::default()));
            self.attach_observation(id, place);
            members.insert(name.clone(), id);
        }
        if seen.is_some() && !is_read {
            // What the stub declares and the running class lacks, it inherits or does not have.
            let ancestors = self.ancestors(class);
            let declared: Vec<_> = members
                .iter()
                .filter(|(name, id)| self.objects[**id].seen.is_none() && !name.starts_with("__"))
                .map(|(name, &id)| (name.clone(), id))
                .collect();
            for (name, id) in declared {
                let is_inherited = ancestors.iter().any(|&base| {
                    self.objects[base].seen.is_some_and(|seen| seen.members.contains_key(&name))
                });
                if !is_inherited && self.objects[id].form() == Form::Function {
                    members.remove(&name);
                }
            }
        }
        let members = Rc::new(Vec::from_iter(members));
        self.objects[class].members = Some(members.clone());
        members
    }

    fn member(&mut self, class: &Written, binding: &Binding) -> Option<ObjectId> {
        let aliased = match &binding.bound {
            Bound::Alias { path, .. } => self
                .in_class(class, path, binding.at)
                .filter(|&id| self.objects[id].form() != Form::Variable),
            _ => None,
        };
        // `encoder = Encoder` in a class body is a setting, not a nested class.
        let aliased = aliased.filter(|&id| self.objects[id].form() != Form::Class);
        aliased.or_else(|| Some(self.defined(&class.file, binding.bound.definition()?)))
    }

    /// Follows a name as it is written in a class body.
    pub(super) fn in_class(
        &mut self,
        class: &Written,
        path: &str,
        before: u32,
    ) -> Option<ObjectId> {
        let earlier = class
            .definition
            .class
            .as_ref()?
            .scope
            .history(path)
            .iter()
            .rfind(|binding| binding.at < before);
        match earlier {
            Some(binding) => self.deeper(|linker| linker.member(class, binding)),
            None => self.path(&class.file, path, View::at(class.definition.at))?.object(),
        }
    }

    pub(super) fn own_member(&mut self, class: ObjectId, name: &str) -> Option<ObjectId> {
        let members = self.members(class);
        members.binary_search_by(|(other, _)| other.as_str().cmp(name)).ok().map(|at| members[at].1)
    }

    /// Finds a member in a class or its ancestors.
    pub(super) fn inherited(&mut self, class: ObjectId, name: &str) -> Option<ObjectId> {
        self.own_member(class, name)
            .or_else(|| self.ancestors(class).iter().find_map(|&base| self.own_member(base, name)))
    }

    /// The method resolution order after the class itself.
    pub(super) fn ancestors(&mut self, class: ObjectId) -> Rc<Vec<ObjectId>> {
        if let Some(known) = &self.objects[class].ancestors {
            return known.clone();
        }
        self.objects[class].ancestors = Some(Rc::default());
        let bases = self.bases(class);
        let mut lines = Vec::new();
        for &base in &bases {
            let above = self.deeper(|linker| Some(linker.ancestors(base))).unwrap_or_default();
            lines.push([&[base], &above[..]].concat());
        }
        lines.push(bases);
        let mut order = merge(lines);
        order.retain(|&base| base != class);
        order.truncate(MAX_ANCESTORS);
        let order = Rc::new(order);
        self.objects[class].ancestors = Some(order.clone());
        order
    }

    fn bases(&mut self, class: ObjectId) -> Vec<ObjectId> {
        let object = &self.objects[class];
        let is_class = |written: &&Written| written.definition.class.is_some();
        let (source, stub) = (
            object.source.as_ref().filter(is_class).cloned(),
            object.stub.as_ref().filter(is_class).cloned(),
        );
        let home = object
            .compiled
            .as_ref()
            .map(|(module, _)| module.clone())
            .or(object.written().next().map(|written| written.file.module.clone()));
        // Where a call makes a base, only the interpreter knows the bases.
        let is_made = |source: &Written| {
            source.definition.class.as_ref().is_some_and(|class| class.has_made_base)
        };
        let source = source.filter(|source| object.seen.is_none() || !is_made(source));
        let found: Vec<_> = match (source, object.seen.zip(home), stub) {
            (None, Some((seen, home)), _) => seen
                .bases
                .iter()
                .filter_map(|&place| self.deeper(|linker| linker.observation(place, &home)))
                .collect(),
            (Some(written), ..) | (_, _, Some(written)) => {
                let names = written.definition.class.iter().flat_map(|class| &class.bases);
                names
                    .filter_map(|name| {
                        let is_sibling = |name: &str| name.contains('.');
                        let before =
                            self.path(&written.file, name, View::at(written.definition.at));
                        before.or_else(|| {
                            is_sibling(name)
                                .then(|| self.path(&written.file, name, View::RUNNING))?
                        })
                    })
                    .collect()
            }
            _ => Vec::new(),
        };
        let bases = found.into_iter().filter_map(Target::object);
        bases
            .filter(|&base| {
                self.objects[base].form() == Form::Class || self.objects[base].is_opaque()
            })
            .collect()
    }
}

/// A dataclass takes an `InitVar` as an argument and does not keep it.
fn is_init_only(binding: &Binding) -> bool {
    let annotation = binding.bound.definition().and_then(|field| field.annotation.as_deref());
    annotation.is_some_and(|kind| kind.split('[').next().is_some_and(|it| it.ends_with("InitVar")))
}

/// Python's C3 merge: again and again, take the first head that stands in no line's tail. Python
/// refuses a class for which there is none; here the first head will do.
fn merge(mut lines: Vec<Vec<ObjectId>>) -> Vec<ObjectId> {
    let mut order = Vec::new();
    while order.len() <= MAX_ANCESTORS {
        lines.retain(|line| !line.is_empty());
        let Some(first) = lines.first().map(|line| line[0]) else { break };
        let mut heads = lines.iter().map(|line| line[0]);
        let free = heads.find(|head| lines.iter().all(|line| !line[1..].contains(head)));
        let next = free.unwrap_or(first);
        lines.iter_mut().for_each(|line| line.retain(|&class| class != next));
        order.push(next);
    }
    order
}
