//! Ranked search over a library: BM25F on words, plus direct matching of names.

mod names;
mod thesaurus;
mod words;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::library::{Kind, Library, Reach, Route, SymbolId};
use crate::names::last_part;

/// How many of the best matches get the second, costlier look.
const SHORTLIST: usize = 150;
/// How strongly well-known API is preferred to a closer match of one word. More words say more
/// about what is wanted, so the preference falls with their count to this power.
const PROMINENCE_POWER: f32 = 1.6;
const FADING: f32 = 0.3;
/// Each further hit with the same name is worth this share of the last, up to so many times.
const REPEATED_NAME: f32 = 0.93;
const MAX_REPEATS: i32 = 4;

pub struct Query<'a> {
    pub text: &'a str,
    pub module: Option<SymbolId>,
    pub kind: Option<Kind>,
}

#[derive(Clone, Copy)]
pub struct Hit {
    pub symbol: SymbolId,
    /// The class that the query asked for it under.
    holder: Option<SymbolId>,
    score: f32,
}

impl Hit {
    pub fn route(&self, library: &Library) -> Route {
        library.route_through(self.holder, self.symbol)
    }
}

/// Returns every match, the best first. An empty query browses.
pub fn search(library: &Library, query: &Query) -> Vec<Hit> {
    let scope = query.module.map(|module| scope(library, module));
    let is_wanted = |id: SymbolId| {
        let symbol = library.symbol(id);
        let is_reached = symbol.reach < Reach::Private
            || symbol.reach == Reach::Private
                && library.bare_name(id) == last_part(query.text.trim());
        let is_in_scope = scope.as_ref().map_or(is_reached, |scope| scope[id as usize].is_some());
        is_in_scope && query.kind.is_none_or(|kind| kind == symbol.kind)
    };
    let hit = |symbol: SymbolId, score| Hit {
        symbol,
        holder: scope.as_ref().and_then(|scope| scope[symbol as usize]),
        score,
    };
    let all = 0..library.symbols.len() as SymbolId;
    if query.text.trim().is_empty() {
        let mut hits: Vec<_> = all.filter(|&id| is_wanted(id)).map(|id| hit(id, 0.0)).collect();
        hits.sort_by_cached_key(|hit| {
            let symbol = library.symbol(hit.symbol);
            (symbol.kind, symbol.name.to_lowercase())
        });
        return hits;
    }

    let words = words::Words::new(library, query.text);
    let mut scores = words.score();
    let exact = library.find(query.text).ok().filter(|_| query.text.contains(['.', ':', '#']));
    names::add_scores(library, query.text, &mut scores);
    let power = PROMINENCE_POWER / (words.count().max(1) as f32).powf(FADING);
    let matching = all.filter(|&id| scores[id as usize] > 0.0 && is_wanted(id));
    let mut hits: Vec<_> = matching
        .map(|id| hit(id, scores[id as usize] * library.symbol(id).prominence.powf(power)))
        .collect();
    let by_score = |a: &Hit, b: &Hit| b.score.total_cmp(&a.score).then(a.symbol.cmp(&b.symbol));
    hits.sort_unstable_by(by_score);

    let shortlist = hits.len().min(SHORTLIST);
    for hit in &mut hits[..shortlist] {
        hit.score *= words.name_bonus(hit.symbol);
        hit.holder = hit.holder.or_else(|| words.named_holder(hit.symbol));
    }
    hits[..shortlist].sort_unstable_by(by_score);
    vary(library, &mut hits[..shortlist]);
    hits[..shortlist].sort_unstable_by(by_score);

    if let Some(route) = exact.filter(|route| is_wanted(route.symbol())) {
        hits.insert(0, Hit { symbol: route.symbol(), holder: route.holder(), score: f32::MAX });
    }
    // An object with two names is listed under the one that matched better.
    let mut listed = FxHashSet::default();
    hits.retain(|hit| listed.insert(library.symbol(hit.symbol).target));
    hits
}

/// Keeps one method of twenty sibling classes from filling a page.
fn vary(library: &Library, hits: &mut [Hit]) {
    let mut repeats = FxHashMap::default();
    for hit in hits {
        let earlier = repeats.entry(library.bare_name(hit.symbol)).or_insert(0);
        hit.score *= REPEATED_NAME.powi(MAX_REPEATS.min(*earlier));
        *earlier += 1;
    }
}

/// Gives each symbol that a module offers, and each member of those, its holder there.
fn scope(library: &Library, module: SymbolId) -> Vec<Option<SymbolId>> {
    let mut holders = vec![None; library.symbols.len()];
    holders[module as usize] = Some(module);
    let mut offered = library.members(module);
    offered.sort_by(|&a, &b| library.symbol(b).prominence.total_cmp(&library.symbol(a).prominence));
    for symbol in offered {
        holders[symbol as usize] = Some(module);
        if library.symbol(symbol).kind == Kind::Class {
            for member in library.members(symbol) {
                holders[member as usize].get_or_insert(symbol);
            }
        }
    }
    holders
}
