//! Estimates how central each symbol is to its library, from the library alone.

use super::{Draft, Kind, Library, Reach, SymbolId};

/// The share of its prominence that a function passes to the class that it returns.
const HANDED_ON: f32 = 0.9;

/// Rates modules and what they hold: public, shallow, well documented and often used is best.
pub fn rate_top_level(library: &mut Library, drafts: &[Draft]) {
    let mut uses = vec![0u32; drafts.len()];
    for symbol in &library.symbols {
        let imported = symbol
            .entries
            .iter()
            .filter(|_| symbol.kind == Kind::Module)
            .map(|entry| &entry.symbol);
        imported.chain(&symbol.yields).for_each(|&id| uses[id as usize] += 1);
    }
    let depth_of = |name: &str| name.matches('.').count();
    let root_depth = depth_of(&library.about.name);
    // Where the root offers little, as in a package of modules, the first level is the front door.
    let root_offers =
        library.module(&library.about.name).map_or(0, |root| library.members(root).len());
    let first_step = if root_offers < 10 { 0.95 } else { 0.85 };
    for id in 0..drafts.len() as SymbolId {
        let symbol = library.symbol(id);
        let module = match symbol.parent {
            Some(parent) => library.symbol(parent),
            None if symbol.kind == Kind::Module => symbol,
            None => continue,
        };
        let depth = match depth_of(&module.name).saturating_sub(root_depth) {
            0 => 1.0,
            depth => first_step * 0.82f32.powi(depth.min(4) as i32 - 1),
        };
        let reach = if symbol.reach == Reach::Public { 1.0 } else { 0.55 };
        let used = 0.88 + 0.12 * saturating(uses[id as usize] as f32, 60.0);
        library.symbols[id as usize].prominence = depth * reach * used * merit(library, drafts, id);
    }
}

/// Rates members by their class, and lifts classes that users get from a call and never import.
pub fn rate_members(library: &mut Library, drafts: &[Draft]) {
    for round in 0..3 {
        for id in 0..drafts.len() as SymbolId {
            let class = library.symbol(id).parent.map(|parent| library.symbol(parent));
            if let Some(class) = class.filter(|parent| parent.kind == Kind::Class) {
                library.symbols[id as usize].prominence =
                    class.prominence.powf(0.9) * 0.97 * merit(library, drafts, id);
            }
            let giver = library.symbol(id);
            if round == 2 || giver.reach != Reach::Public {
                continue;
            }
            let handed = giver.prominence * HANDED_ON;
            for class in giver.yields.clone() {
                let class = &mut library.symbols[class as usize];
                if class.prominence < handed {
                    (class.prominence, class.via) = (handed, Some(id));
                }
            }
        }
    }
}

/// Rates a symbol by itself. Authors write most about what they expect to be used most.
fn merit(library: &Library, drafts: &[Draft], id: SymbolId) -> f32 {
    let symbol = library.symbol(id);
    let draft = &drafts[symbol.target as usize];
    let split = draft
        .detail
        .sections
        .as_ref()
        .map(|sections| sections.summary.len() + sections.description.len());
    let written = split.unwrap_or(draft.detail.doc.len())
        + 40 * draft.detail.signatures.first().map_or(0, |first| first.parameters.len());
    let documented = 0.78 + 0.22 * saturating(written as f32 / 40.0, 100.0);
    let kind = match symbol.kind {
        _ if symbol.name.starts_with("__") => 0.6,
        Kind::Function | Kind::Class | Kind::Method => 1.0,
        Kind::Attribute => 0.92,
        Kind::Constant | Kind::Module => 0.8,
    };
    let standing = if symbol.is_deprecated || draft.is_borrowed { 0.7 } else { 1.0 };
    documented * kind * standing
}

/// Rises from 0 to 1 as `count` nears `full`, most steeply at first.
fn saturating(count: f32, full: f32) -> f32 {
    (count.ln_1p() / full.ln_1p()).min(1.0)
}
