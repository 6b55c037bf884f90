//! Finds the classes that users reach through a ready-made instance, and never construct.

use rustc_hash::FxHashMap;
use text_rank::fold;

use super::prominence::NEARLY_AS_KNOWN;
use super::{Draft, Kind, Library, Reach, Route, SymbolId};
use crate::names::last_part;

pub fn link(library: &mut Library, drafts: &[Draft]) {
    let mut constants = FxHashMap::<_, Vec<_>>::default();
    for id in 0..drafts.len() as SymbolId {
        let symbol = library.symbol(id);
        if symbol.reach != Reach::Public {
            continue;
        }
        match (symbol.kind, library.target(id).ancestors.first()) {
            (Kind::Constant, Some(&class)) => constants.entry(class).or_default().push(id),
            (Kind::Class, _) if !symbol.entries.is_empty() => link_parts(library, drafts, id),
            _ => {}
        }
    }
    // A class's only public instance is the way in, if it is named after it and as well known.
    for (class, instances) in constants {
        if let [only] = instances[..]
            && library.symbol(only).prominence >= NEARLY_AS_KNOWN * library.symbol(class).prominence
            && fold(&library.symbol(class).name).contains(&fold(&library.symbol(only).name))
        {
            library.symbols[class as usize].instance.get_or_insert(only);
        }
    }
}

/// Follows an owner's attributes to its parts: the classes that are constructed from it, as the
/// resources of an API's client are.
fn link_parts(library: &mut Library, drafts: &[Draft], owner: SymbolId) {
    let detail = |id: SymbolId| &drafts[id as usize].detail;
    let names = |annotation: &Option<String>, class: SymbolId| {
        annotation.as_deref().map(last_part) == Some(&drafts[class as usize].name)
    };
    let is_part = |class: SymbolId| {
        let first = detail(class).signatures.first().and_then(|first| first.parameters.first());
        class != owner && first.is_some_and(|it| it.is_required() && names(&it.annotation, owner))
    };
    let mut holders = std::collections::VecDeque::from([owner]);
    while let Some(holder) = holders.pop_front() {
        for at in 0..library.symbol(holder).entries.len() {
            let attribute = library.symbol(holder).entries[at].symbol;
            let symbol = library.symbol(attribute);
            if let (Kind::Attribute, &[class]) = (symbol.kind, &symbol.yields[..])
                && symbol.parent.is_some()
                && library.symbol(class).instance.is_none()
                && names(&detail(attribute).annotation, class)
                && is_part(class)
            {
                library.symbols[class as usize].instance = Some(attribute);
                holders.push_back(class);
            }
        }
    }
}

impl Library {
    /// The route to the same member through instances, if that is how users reach it.
    pub fn through_instance(&self, route: &Route) -> Option<Route> {
        let mut steps = vec![route.symbol()];
        let mut holder = route.holder();
        // Two classes may each be a part of the other.
        while let Some(instance) = holder.and_then(|class| self.target(class).instance)
            && !steps.contains(&instance)
        {
            steps.push(instance);
            holder = self.symbol(instance).parent;
        }
        let first = steps.pop().filter(|_| !steps.is_empty())?;
        Some(steps.iter().rfold(self.route(first), |route, &step| route.then(step)))
    }
}
