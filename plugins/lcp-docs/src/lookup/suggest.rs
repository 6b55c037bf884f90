//! What a wrong id may have been meant to be.

use packhost_plugin_api::text::nearest;

use super::Miss;
use crate::library::{Kind, Library, Route};
use crate::search::{Query, search};

const MAX_SUGGESTIONS: usize = 3;

/// Suggests the similar members of the module or class that was reached, then the best elsewhere.
pub fn suggest(library: &Library, Miss { holder, name, .. }: &Miss) -> Vec<String> {
    if name.is_empty() {
        return Vec::new();
    }
    let hits = search(library, &Query { text: name, module: None, kind: None });
    let routes = holder
        .iter()
        .flat_map(|holder| {
            // An attribute has the members of its type.
            let symbol = library.target(holder.symbol());
            let types = symbol.yields.iter().filter(|_| symbol.kind != Kind::Class);
            let owners = std::iter::once(holder.symbol()).chain(types.copied());
            let members: Vec<_> = owners.flat_map(|owner| library.members(owner)).collect();
            let name_of = |id: &u32| library.symbol(*id).name.as_str();
            let spelt = nearest(name, members.iter().map(name_of));
            let spelt = members.iter().find(|id| Some(name_of(id)) == spelt).copied();
            let worded = hits.iter().map(|hit| hit.symbol).filter(|id| members.contains(id));
            let worded = worded.take(MAX_SUGGESTIONS).filter(|_| symbol.kind != Kind::Module);
            spelt.into_iter().chain(worded).map(|id| holder.then(id)).collect::<Vec<_>>()
        })
        .chain(hits.iter().map(|hit| hit.route(library)));
    // Reading may have found what the interpreter then denied.
    let denied = holder.as_ref().and_then(|holder| library.member(holder.symbol(), name));
    let mut routes = routes.filter(|route| Some(route.symbol()) != denied);
    let mut chosen: Vec<Route> = Vec::new();
    while chosen.len() < MAX_SUGGESTIONS
        && let Some(route) =
            routes.find(|it| chosen.iter().all(|other| other.symbol() != it.symbol()))
    {
        chosen.push(route);
    }
    chosen.iter().map(|route| library.id(route)).collect()
}
