//! Turns symbols and the paths to them into a [`Library`], choosing the path to show for each.

use rayon::prelude::*;

use super::index::Index;
use super::prominence::NEARLY_AS_KNOWN;
use super::{
    About, Detail, Draft, Entry, Kind, Library, Reach, Symbol, SymbolId, instances, prominence,
};
use crate::docstring;
use crate::names::is_within;

/// How many classes a member can be shown under, besides the first.
const MAX_HEIRS: usize = 5;

/// How a module or class comes to hold a name, the most deliberate first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// Defined there or re-exported on purpose.
    Offered,
    /// Imported in a way that may be a re-export.
    Passed,
    /// Defined there, but left out of `__all__`.
    Unlisted,
    /// Imported for the module's own use.
    Incidental,
    /// Perhaps not there at all.
    Doubtful,
}

struct Path {
    holder: SymbolId,
    symbol: SymbolId,
    standing: Standing,
}

#[derive(Default)]
pub struct Builder {
    pub drafts: Vec<Draft>,
    paths: Vec<Path>,
}

impl Builder {
    pub fn add(&mut self, draft: Draft) -> SymbolId {
        self.drafts.push(draft);
        (self.drafts.len() - 1) as SymbolId
    }

    pub fn draft(&mut self, id: SymbolId) -> &mut Draft {
        &mut self.drafts[id as usize]
    }

    /// Records that the module or class `holder` has `symbol` under the symbol's name.
    pub fn hold(&mut self, holder: SymbolId, symbol: SymbolId, standing: Standing) {
        self.paths.push(Path { holder, symbol, standing });
    }

    pub fn finish(mut self, about: About) -> Library {
        self.drafts.par_iter_mut().for_each(|draft| draft.detail.redact(&draft.name));
        let mut library = Library {
            about,
            symbols: (0..).zip(&self.drafts).map(|(id, draft)| self.symbol(id, draft)).collect(),
            modules: (0..)
                .zip(&self.drafts)
                .filter(|(_, draft)| draft.kind == Kind::Module)
                .map(|(id, _)| id)
                .collect(),
            index: Index::default(),
            details: Vec::new(),
        };
        let name = |id: SymbolId| &self.drafts[id as usize].name;
        library.modules.sort_by_key(|&id| name(id));
        for path in &self.paths {
            let entry =
                Entry { symbol: path.symbol, is_offered: path.standing < Standing::Incidental };
            library.symbols[path.holder as usize].entries.push(entry);
        }
        for symbol in &mut library.symbols {
            symbol.entries.sort_by_key(|entry| name(entry.symbol));
            symbol.entries.dedup_by_key(|entry| name(entry.symbol));
        }
        self.place_in_modules(&mut library);
        let merits = prominence::merits(&library, &self.drafts);
        prominence::rate_top_level(&mut library, &merits);
        place_in_classes(&mut library);
        instances::link(&mut library, &self.drafts);
        prominence::rate_members(&mut library, &merits);
        prominence::prefer_doers(&mut library, &self.drafts);

        let pack = || self.drafts.par_iter().map(|draft| draft.detail.pack()).collect::<Vec<_>>();
        let (index, packed) = rayon::join(|| Index::build(&library, &self.drafts), pack);
        library.index = index;
        library.details.reserve_exact(packed.iter().map(|bytes| bytes.len()).sum());
        for (symbol, bytes) in library.symbols.iter_mut().zip(packed) {
            let start = library.details.len() as u32;
            library.details.extend_from_slice(&bytes);
            symbol.detail = (start, library.details.len() as u32);
        }
        library
    }

    fn symbol(&self, id: SymbolId, draft: &Draft) -> Symbol {
        let target = draft.target.unwrap_or(id);
        let detail = &self.drafts[target as usize].detail;
        let summary = match &detail.sections {
            Some(sections) => sections.summary.clone(),
            None => docstring::summary(&detail.doc),
        };
        Symbol {
            name: draft.name.clone(),
            kind: draft.kind,
            summary: if summary.is_empty() { undocumented(draft, detail) } else { summary },
            reach: if draft.kind == Kind::Module { draft.reach } else { Reach::Hidden },
            parent: None,
            heirs: Vec::new(),
            target,
            entries: Vec::new(),
            ancestors: draft.ancestors.clone(),
            yields: draft.yields.clone(),
            via: None,
            instance: None,
            prominence: 0.0,
            is_deprecated: detail.deprecation.is_some(),
            detail: (0, 0),
        }
    }

    /// Gives each symbol the module that a person would import it from: a public one that offers
    /// it on purpose, as near the root as can be, and on the way to its definition.
    fn place_in_modules(&self, library: &mut Library) {
        let mut best = vec![None; self.drafts.len()];
        for path in &self.paths {
            let module = &self.drafts[path.holder as usize];
            if module.kind != Kind::Module {
                continue;
            }
            let detail = &self.drafts[library.symbol(path.symbol).target as usize].detail;
            let home = detail.module();
            // Nobody imports a fixture, so it is public even in a private module.
            let is_open = detail.is_fixture && module.reach == Reach::Private;
            let reach = if is_open { Reach::Public } else { module.reach };
            let reach = reach.max(match path.standing {
                Standing::Doubtful => Reach::Hidden,
                Standing::Incidental => Reach::Private,
                Standing::Unlisted => Reach::Internal,
                _ if library.symbol(path.symbol).name.starts_with('_') => Reach::Internal,
                _ => Reach::Public,
            });
            let rank = (
                reach,
                path.standing,
                module.name.matches('.').count(),
                !is_within(&module.name, &library.about.name),
                !is_within(home, &module.name),
                module.name.len(),
                &module.name,
            );
            let slot = &mut best[path.symbol as usize];
            if slot.is_none_or(|other| rank < other) {
                *slot = Some(rank);
                let symbol = &mut library.symbols[path.symbol as usize];
                (symbol.parent, symbol.reach) = (Some(path.holder), reach);
            }
        }
    }
}

/// Gives each member the best-known class that has it. A method of a private base is thereby
/// shown on the public class that inherits it, although it is stored once.
fn place_in_classes(library: &mut Library) {
    let is_class = |id: &SymbolId| {
        library.symbol(*id).kind == Kind::Class && library.symbol(*id).parent.is_some()
    };
    let mut classes: Vec<_> = (0..library.symbols.len() as SymbolId).filter(is_class).collect();
    while !classes.is_empty() {
        classes.sort_by(|&a, &b| {
            let claim = |id| {
                let class = library.symbol(id);
                class.prominence * if class.target == id { 1.0 } else { NEARLY_AS_KNOWN }
            };
            library
                .symbol(a)
                .reach
                .cmp(&library.symbol(b).reach)
                .then(claim(b).total_cmp(&claim(a)))
        });
        let mut nested = Vec::new();
        for class in classes {
            let (reach, prominence) =
                (library.symbol(class).reach, library.symbol(class).prominence);
            for member in library.members(class) {
                let first = library.symbol(member).parent.map(|first| library.symbol(first));
                // The class that defines a member keeps it unless an heir is far better known.
                let displaces = first.is_some_and(|first| {
                    first.kind == Kind::Class
                        && library.symbol(member).kind != Kind::Class
                        && first.reach == reach
                        && prominence >= NEARLY_AS_KNOWN * first.prominence
                        && first.ancestors.contains(&class)
                });
                let symbol = &mut library.symbols[member as usize];
                match symbol.parent {
                    None => {
                        (symbol.parent, symbol.reach) = (Some(class), reach);
                        nested.extend((symbol.kind == Kind::Class).then_some(member));
                    }
                    Some(first) if displaces => {
                        symbol.parent = Some(class);
                        symbol.heirs.insert(0, first);
                        symbol.heirs.truncate(MAX_HEIRS);
                    }
                    Some(_)
                        if symbol.kind != Kind::Class
                            && reach == symbol.reach
                            && symbol.heirs.len() < MAX_HEIRS =>
                    {
                        symbol.heirs.push(class)
                    }
                    Some(_) => {}
                }
            }
        }
        classes = nested;
    }
}

fn undocumented(draft: &Draft, detail: &Detail) -> String {
    let name = &draft.name;
    match (&detail.annotation, &detail.value) {
        (Some(annotation), Some(value)) => format!("{name}: {annotation:.60} = {value:.60}"),
        (Some(annotation), None) => format!("{name}: {annotation:.100}"),
        (None, Some(value)) => format!("{name} = {value:.60}"),
        (None, None) => format!("{:?} {name}", draft.kind),
    }
}
