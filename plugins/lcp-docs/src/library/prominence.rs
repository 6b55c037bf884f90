//! Estimates how central each symbol is to its library, from the library alone.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Draft, Kind, Library, Reach, SymbolId};

/// The share of its prominence that a function passes to the class that it returns.
const HANDED_ON: f32 = 0.85;

/// Rates modules and what they hold: public, shallow, well documented and often used is best.
pub fn rate_top_level(library: &mut Library, merits: &[f32]) {
    let mut uses = vec![0u32; merits.len()];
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
    for id in 0..merits.len() as SymbolId {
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
        library.symbols[id as usize].prominence = depth * reach * used * merits[id as usize];
    }
}

/// Rates members by their class, and lifts classes that users get from a call and never import.
pub fn rate_members(library: &mut Library, merits: &[f32]) {
    for round in 0..3 {
        for id in 0..merits.len() as SymbolId {
            let class = library.symbol(id).parent.map(|parent| library.symbol(parent));
            if let Some(class) = class.filter(|parent| parent.kind == Kind::Class) {
                let reach = class.reach;
                library.symbols[id as usize].prominence =
                    class.prominence.powf(0.75) * 0.9 * merits[id as usize];
                library.symbols[id as usize].reach = reach;
            }
            let giver = library.symbol(id);
            if round == 2 || giver.reach != Reach::Public {
                continue;
            }
            let handed = giver.prominence * HANDED_ON;
            for class in giver.yields.clone() {
                let class = &mut library.symbols[class as usize];
                if class.reach == Reach::Private {
                    class.reach = Reach::Internal;
                }
                if class.prominence < handed {
                    (class.prominence, class.via) = (handed, Some(id));
                }
            }
        }
    }
}

/// Rates each symbol by itself. Authors write most about what they expect to be used most, and
/// mention it most in their other docstrings.
pub fn merits(library: &Library, drafts: &[Draft]) -> Vec<f32> {
    let mentions = mentions(drafts);
    let often = (drafts.len() as f32 / 60.0).clamp(8.0, 60.0);
    let merit = |symbol: &super::Symbol| {
        let draft = &drafts[symbol.target as usize];
        let split = draft
            .detail
            .sections
            .as_ref()
            .map(|split| split.summary.len() + split.description.len());
        let parameters = draft.detail.signatures.first().map_or(0, |first| first.parameters.len());
        let written = split.unwrap_or(draft.detail.doc.len()) + 40 * parameters;
        let documented = 0.72 + 0.28 * saturating(written as f32 / 40.0, 100.0);
        let mentioned = 0.8
            + 0.2
                * saturating(
                    mentions.get(symbol.name.as_str()).map_or(0.0, |&count| count as f32),
                    often,
                );
        let kind = match symbol.kind {
            _ if symbol.name.starts_with("__") => 0.6,
            Kind::Function | Kind::Class | Kind::Method => 1.0,
            Kind::Attribute | Kind::Constant | Kind::Module => 0.85,
        };
        let standing = if symbol.is_deprecated || draft.is_borrowed { 0.7 } else { 1.0 };
        documented * mentioned * kind * standing
    };
    library.symbols.iter().map(merit).collect()
}

/// Counts the docstrings that write each name as code: after a dot or a backtick.
fn mentions(drafts: &[Draft]) -> FxHashMap<&str, u32> {
    let in_each = drafts.par_iter().map(|draft| {
        let doc =
            draft.detail.sections.as_ref().map_or(&draft.detail.doc, |split| &split.description);
        let after = memchr::memchr2_iter(b'.', b'`', doc.as_bytes()).map(|at| &doc[at + 1..]);
        let name = |rest: &str| {
            rest.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count()
        };
        let mut names: Vec<_> = after
            .map(|rest| &rest[..name(rest)])
            .filter(|name| name.len() > 1 && *name != draft.name)
            .collect();
        names.sort_unstable();
        names.dedup();
        names
    });
    let mut counts = FxHashMap::default();
    for name in in_each.collect::<Vec<_>>().into_iter().flatten() {
        *counts.entry(name).or_default() += 1;
    }
    counts
}

/// Rises from 0 to 1 as `count` nears `full`, most steeply at first.
fn saturating(count: f32, full: f32) -> f32 {
    (count.ln_1p() / full.ln_1p()).min(1.0)
}
