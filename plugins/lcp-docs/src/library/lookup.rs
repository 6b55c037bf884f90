//! Ids and import lines: from a path to its symbol, and back.

use rustc_hash::FxHashSet;

use super::{Kind, Library, SymbolId};
use crate::names::last_part;

/// The way to a symbol: a module, then the names taken from it.
#[derive(Clone, Debug, PartialEq)]
pub struct Route(Vec<SymbolId>);

impl Route {
    pub fn at(module: SymbolId) -> Self {
        Self(vec![module])
    }

    /// The route without its last name.
    pub fn parent(&self) -> Option<Self> {
        (self.0.len() > 1).then(|| Self(self.0[..self.0.len() - 1].to_vec()))
    }

    pub fn symbol(&self) -> SymbolId {
        self.0[self.0.len() - 1]
    }

    /// The module or class that the last name is taken from.
    pub fn holder(&self) -> Option<SymbolId> {
        self.0.iter().rev().nth(1).copied()
    }

    /// The module, then each symbol on the way.
    pub fn steps(&self) -> &[SymbolId] {
        &self.0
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
    pub fn has_deferred_gap(&self, id: &str) -> bool {
        let has_gap =
            |route: Route| self.lineage(route.symbol()).any(|each| self.detail(each).has_gap);
        self.about.has_deferred_gaps && self.find(id).is_ok_and(has_gap)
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
    /// A miss gives the last holder reached and the names from the first that it lacks.
    pub fn find<'a>(&self, id: &'a str) -> Result<Route, (Option<Route>, Vec<&'a str>)> {
        let id = id.trim().trim_end_matches("()");
        let names: Vec<_> =
            id.split([':', '#', '.']).map(str::trim).filter(|name| !name.is_empty()).collect();
        // With a colon, the module is what stands before it. Without, an attribute goes before a
        // submodule of the same name, as in Python.
        let stated = id.split_once(':').map_or(1, |(module, _)| module.split('.').count());
        let start = |count| Some((self.module(&names[..count].join("."))?, count));
        let root = self.module(&self.about.name);
        // A module that was not read may still lie within one that was.
        let outer =
            (1..stated.min(names.len() + 1)).rev().find_map(start).or(root.map(|root| (root, 0)));
        let mut miss = outer.map_or((None, names.clone()), |(module, count)| {
            (Some(Route::at(module)), names[count..].to_vec())
        });
        let mut is_placed = outer.is_some_and(|(_, count)| count > 0);
        // `datetime:now` names its module, and so is not short for `datetime:datetime#now`.
        let names_module = id.split_once(':').is_some_and(|(it, _)| self.module(it).is_some());
        let implied = root.filter(|_| !names_module).map(|root| (root, 0));
        for (module, count) in (stated..=names.len()).filter_map(start).chain(implied) {
            match self.follow(Route::at(module), &names[count..]) {
                Ok(route) if !names.is_empty() => return Ok(route),
                Err((route, rest)) if count > 0 || !is_placed => {
                    (miss, is_placed) = ((Some(route), rest), true)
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
            [only] if !id.contains(':') && self.module(names[0]).is_none() => self
                .follow(self.route(only), &names[1..])
                .map_err(|(route, rest)| (Some(route), rest)),
            _ => Err(miss),
        }
    }

    fn follow<'a>(
        &self,
        mut route: Route,
        names: &[&'a str],
    ) -> Result<Route, (Route, Vec<&'a str>)> {
        for (at, name) in names.iter().enumerate() {
            let holder = route.symbol();
            let submodule = || {
                let module = self.symbol(holder);
                let path = format!("{}.{name}", module.name);
                let alias = self.about.module_aliases.iter().find(|(alias, _)| *alias == path);
                self.module(alias.map_or(&path, |(_, real)| real))
                    .filter(|_| module.kind == Kind::Module)
            };
            // An attribute leads on to the members of its type, as in `Series.str.contains`.
            let of_type = || {
                let mut classes = self.target(holder).yields.iter();
                classes.find_map(|&class| Some(route.then(self.member(class, name)?)))
            };
            route = match self.member(holder, name) {
                Some(member) => route.then(member),
                None => submodule()
                    .map(|module| Route(vec![module]))
                    .or_else(of_type)
                    .ok_or_else(|| (route, names[at..].to_vec()))?,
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

    /// The same route, but from where a person would import its first name if its own module is
    /// private or only imports that name for itself.
    pub fn importable(&self, route: &Route) -> Route {
        let [module, first, rest @ ..] = route.steps() else { return route.clone() };
        let module = self.symbol(*module);
        let is_offered =
            module.entries.iter().any(|entry| entry.symbol == *first && entry.is_offered);
        if is_offered && module.reach == super::Reach::Public
            || self.symbol(*first).parent.is_none()
        {
            return route.clone();
        }
        Route([self.route(*first).steps(), rest].concat())
    }

    /// Shows how a member is reached after the import, as in `Client(…).chat.create(…)`.
    pub fn usage(&self, route: &Route) -> Option<String> {
        let symbol = self.symbol(route.symbol());
        if symbol.kind == Kind::Function && self.detail(route.symbol()).is_fixture {
            return Some(format!("def test_…({}), with no import: a pytest fixture", symbol.name));
        }
        let steps = route.steps().get(1..).filter(|steps| steps.len() > 1)?;
        let is_instance = |&id: &SymbolId| self.symbol(id).kind != Kind::Class;
        steps[..steps.len() - 1].iter().any(is_instance).then_some(())?;
        let parts = steps.iter().enumerate().map(|(at, &id)| {
            let symbol = self.symbol(id);
            let next = steps.get(at + 1);
            let is_called = match symbol.kind {
                Kind::Class => next.is_none_or(is_instance),
                // An object that can be called may also have members of its own.
                Kind::Function | Kind::Method => {
                    next.is_none() || self.target(id).ancestors.is_empty()
                }
                _ => next.is_none() && !self.detail(id).signatures.is_empty(),
            };
            format!("{}{}", symbol.name, if is_called { "(…)" } else { "" })
        });
        Some(parts.collect::<Vec<_>>().join("."))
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
