//! Ids and import lines: from a path to its symbol, and back.

use rustc_hash::FxHashSet;

use super::{Kind, Library, SymbolId};
use crate::names::last_part;

/// The way to a symbol: a module, then the names taken from it.
#[derive(Clone, Debug, PartialEq)]
pub struct Route(Vec<SymbolId>);

impl Route {
    pub fn symbol(&self) -> SymbolId {
        self.0[self.0.len() - 1]
    }

    /// The module or class that the last name is taken from.
    pub fn holder(&self) -> Option<SymbolId> {
        self.0.iter().rev().nth(1).copied()
    }

    pub fn then(&self, member: SymbolId) -> Self {
        Self([&self.0[..], &[member]].concat())
    }
}

impl Library {
    pub fn module(&self, name: &str) -> Option<SymbolId> {
        let at = self.modules.binary_search_by(|&id| self.symbol(id).name.as_str().cmp(name));
        at.ok().map(|at| self.modules[at])
    }

    /// The holder itself, then the classes that it inherits from.
    fn lineage(&self, holder: SymbolId) -> impl Iterator<Item = SymbolId> {
        std::iter::once(self.symbol(holder).target)
            .chain(self.target(holder).ancestors.iter().copied())
    }

    /// Tells whether asking a child interpreter would add to a symbol or to what it inherits.
    pub fn has_deferred_gap(&self, id: SymbolId) -> bool {
        self.about.has_deferred_gaps && self.lineage(id).any(|each| self.detail(each).has_gap)
    }

    /// Finds what a module or class holds or inherits under `name`.
    pub fn member(&self, holder: SymbolId, name: &str) -> Option<SymbolId> {
        self.lineage(holder).find_map(|class| {
            let entries = &self.symbol(class).entries;
            let at =
                entries.binary_search_by(|entry| self.symbol(entry.symbol).name.as_str().cmp(name));
            at.ok().map(|at| entries[at].symbol)
        })
    }

    /// Lists what a module or class offers or inherits, the nearest definitions first.
    pub fn members(&self, holder: SymbolId) -> Vec<SymbolId> {
        let mut seen = FxHashSet::default();
        let entries = self.lineage(holder).flat_map(|class| &self.symbol(class).entries);
        let offered = entries.filter(|entry| entry.is_offered).map(|entry| entry.symbol);
        offered.filter(|&id| seen.insert(self.symbol(id).name.as_str())).collect()
    }

    /// Returns a symbol if some module leads to it, or else another name of it that one does.
    pub fn reachable(&self, id: SymbolId) -> Option<SymbolId> {
        let others =
            (0..self.symbols.len() as SymbolId).filter(|&other| self.symbol(other).target == id);
        std::iter::once(id).chain(others).find(|&id| self.symbol(id).parent.is_some())
    }

    /// The route that a person would take to a symbol.
    pub fn route(&self, id: SymbolId) -> Route {
        let mut steps: Vec<_> =
            std::iter::successors(Some(id), |&id| self.symbol(id).parent).collect();
        steps.reverse();
        Route(steps)
    }

    /// The route that a person would take to a symbol as a member of `holder`.
    pub fn route_through(&self, holder: Option<SymbolId>, id: SymbolId) -> Route {
        match holder {
            Some(class)
                if self.symbol(class).kind != Kind::Module
                    && self.symbol(class).parent.is_some() =>
            {
                self.route(class).then(id)
            }
            _ => self.route(id),
        }
    }

    /// Follows an id such as `a.b:C#d` or `a.b.C.d`. The library's own name may be left out.
    /// A miss gives the last holder reached and the name that it lacks.
    pub fn find<'a>(&self, id: &'a str) -> Result<Route, (Option<Route>, &'a str)> {
        let id = id.trim().trim_end_matches("()");
        let names: Vec<_> =
            id.split([':', '#', '.']).map(str::trim).filter(|name| !name.is_empty()).collect();
        // With a colon, the module is what stands before it. Without, an attribute goes before a
        // submodule of the same name, as in Python.
        let stated = id.split_once(':').map_or(1, |(module, _)| module.split('.').count());
        let mut miss = (None, names.last().copied().unwrap_or(id));
        let starts = (stated..=names.len())
            .filter_map(|count| Some((self.module(&names[..count].join("."))?, count)));
        for (module, count) in starts.chain(self.module(&self.about.name).map(|root| (root, 0))) {
            match self.follow(Route(vec![module]), &names[count..]) {
                Ok(route) if !names.is_empty() => return Ok(route),
                Err((route, name)) if count > 0 || miss.0.is_none() && route.0.len() > 1 => {
                    miss = (Some(route), name)
                }
                _ => {}
            }
        }
        // A name without its module will do while only one public symbol bears it.
        let is_bearer = |&id: &SymbolId| {
            let symbol = self.symbol(id);
            let is_top_level =
                symbol.parent.is_some_and(|parent| self.symbol(parent).kind == Kind::Module);
            Some(&symbol.name.as_str()) == names.first()
                && is_top_level
                && symbol.reach == super::Reach::Public
        };
        match self.listed().filter(is_bearer).collect::<Vec<_>>()[..] {
            [only] if !id.contains(':') => self
                .follow(self.route(only), &names[1..])
                .map_err(|(route, name)| (Some(route), name)),
            _ => Err(miss),
        }
    }

    fn follow<'a>(&self, mut route: Route, names: &[&'a str]) -> Result<Route, (Route, &'a str)> {
        for name in names {
            let holder = route.symbol();
            let submodule = || {
                let module = self.symbol(holder);
                self.module(&format!("{}.{name}", module.name))
                    .filter(|_| module.kind == Kind::Module)
            };
            // An attribute leads on to the members of its type, as in `Series.str.contains`.
            let of_type = || {
                let mut classes = self.target(holder).yields.iter();
                classes.find_map(|&class| {
                    Some(self.route_through(Some(class), self.member(class, name)?))
                })
            };
            route = match self.member(holder, name) {
                Some(member) => route.then(member),
                None => submodule()
                    .map(|module| Route(vec![module]))
                    .or_else(of_type)
                    .ok_or((route, *name))?,
            };
        }
        Ok(route)
    }

    /// Writes a route as `a.b:`, `a.b:name`, `a.b:Outer.Inner` or `a.b:Class#member`.
    pub fn id(&self, route: &Route) -> String {
        let mut id = format!("{}:", self.symbol(route.0[0]).name);
        for (step, &symbol) in route.0.iter().enumerate().skip(1) {
            let symbol = self.symbol(symbol);
            if step > 1 {
                id.push(if symbol.kind == Kind::Class || id.contains('#') { '.' } else { '#' });
            }
            id.push_str(&symbol.name);
        }
        id
    }

    pub fn import_line(&self, route: &Route) -> String {
        let module = &self.symbol(route.0[0]).name;
        match route.0.get(1) {
            Some(&name) => format!("from {module} import {}", self.symbol(name).name),
            None => format!("import {module}"),
        }
    }

    /// The name that a search matches: a module's without its package.
    pub fn bare_name(&self, id: SymbolId) -> &str {
        last_part(&self.symbol(id).name)
    }

    /// Lists the ids under which public modules offer the wanted objects, each with its object.
    pub fn public_ids(&self, is_wanted: impl Fn(SymbolId) -> bool) -> Vec<(SymbolId, String)> {
        let mut ids = Vec::new();
        for module in self
            .modules
            .iter()
            .map(|&id| self.symbol(id))
            .filter(|module| module.reach == super::Reach::Public)
        {
            let offered = module
                .entries
                .iter()
                .filter(|entry| entry.is_offered)
                .map(|entry| self.symbol(entry.symbol));
            ids.extend(
                offered
                    .filter(|symbol| is_wanted(symbol.target))
                    .map(|symbol| (symbol.target, format!("{}:{}", module.name, symbol.name))),
            );
        }
        ids
    }
}
