//! Estimates how central each symbol is to its library, from the library alone.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Draft, Kind, Library, Reach, Symbol, SymbolId};

// Prominence is a product of factors. Each of these is what a symbol keeps for being…
/// …one package below a root that offers API itself, or below one that only holds modules.
const BELOW_ROOT: f32 = 0.85;
const BELOW_BARE_ROOT: f32 = 0.95;
/// …each further package down.
const DEEPER: f32 = 0.82;
const NOT_PUBLIC: f32 = 0.55;
/// …deprecated, or inherited from the standard library.
const DISCOURAGED: f32 = 0.7;
const DUNDER: f32 = 0.6;
/// …a method, a class, or anything else that is no function.
const METHOD: f32 = 0.9;
const CLASS: f32 = 0.82;
const VALUE: f32 = 0.66;
/// …a class with fields and no methods, as an API's request and response types are.
const RECORD: f32 = 0.86;
/// …a class that users never call, since an object has it as a part.
const READY_MADE: f32 = 0.55;
/// …described by a base class's docstring.
const BORROWED_DOC: f32 = 0.9;
/// …undocumented. That is more than a bare line keeps, since only its name can match.
const UNDOCUMENTED: f32 = 0.88;
/// …the class that a better-known function returns, as a share of that function's prominence.
const HANDED_ON: f32 = 0.85;
/// …a member, which also has its class's prominence to a power.
const MEMBER: f32 = 0.9;
const FROM_CLASS: f32 = 0.75;

/// With this share of another symbol's prominence, a symbol counts as its equal.
pub const NEARLY_AS_KNOWN: f32 = 0.85;

/// Lines of docstring, where a parameter counts as one.
const WRITTEN: Ramp = Ramp { from: 0.72, to: 1.0, full: 100.0 };
const LINE_BYTES: usize = 40;
/// Other docstrings that name it, of which a small library needs fewer.
const MENTIONED: Ramp = Ramp { from: 0.8, to: 1.0, full: 60.0 };
/// Modules that import it and functions that return it.
const USED: Ramp = Ramp { from: 0.88, to: 1.0, full: 60.0 };
/// Lines of source: what does a job is longer than what wraps or declares it.
const SOURCE: Ramp = Ramp { from: 0.85, to: 1.0, full: 300.0 };
/// A class's members: a large class has the words of any query somewhere.
const MEMBERS: Ramp = Ramp { from: 1.0, to: 0.89, full: 100.0 };

/// A factor that moves as a count nears `full`, most steeply at first.
struct Ramp {
    from: f32,
    to: f32,
    full: f32,
}

impl Ramp {
    fn at(&self, count: usize) -> f32 {
        self.from + (self.to - self.from) * ((count as f32).ln_1p() / self.full.ln_1p()).min(1.0)
    }
}

/// Rates modules and what they hold: public, shallow, well documented and often used is best.
pub fn rate_top_level(library: &mut Library, merits: &[f32]) {
    let mut uses = vec![0; merits.len()];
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
    let first_step = if root_offers < 10 { BELOW_BARE_ROOT } else { BELOW_ROOT };
    for id in 0..merits.len() as SymbolId {
        let symbol = library.symbol(id);
        let module = match symbol.parent {
            Some(parent) => library.symbol(parent),
            None if symbol.kind == Kind::Module => symbol,
            None => continue,
        };
        let depth = match depth_of(&module.name).saturating_sub(root_depth) {
            0 => 1.0,
            depth => first_step * DEEPER.powi(depth.min(4) as i32 - 1),
        };
        let reach = if symbol.reach == Reach::Public { 1.0 } else { NOT_PUBLIC };
        let used = USED.at(uses[id as usize]);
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
                    class.prominence.powf(FROM_CLASS) * MEMBER * merits[id as usize];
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

/// Puts what does a job before the types and values that share its words. It comes last, so that
/// a class's members are not held back with the class.
pub fn prefer_doers(library: &mut Library, drafts: &[Draft]) {
    let is_attribute = |id: SymbolId| drafts[id as usize].kind == Kind::Attribute;
    for (id, draft) in (0..).zip(drafts) {
        let detail = &drafts[library.symbol(id).target as usize].detail;
        let kind = match draft.kind {
            Kind::Function => 1.0,
            Kind::Method => METHOD,
            Kind::Class if library.target(id).instance.is_some_and(is_attribute) => READY_MADE,
            Kind::Class => {
                let own = library.target(id).entries.iter().map(|it| library.symbol(it.symbol));
                let mut own = own.filter(|member| !member.name.starts_with('_'));
                let count = own.clone().count();
                let is_record = count > 0 && own.all(|member| member.kind != Kind::Method);
                CLASS * MEMBERS.at(count) * if is_record { RECORD } else { 1.0 }
            }
            Kind::Attribute | Kind::Constant | Kind::Module => VALUE,
        };
        let source = match detail.location.filter(|_| draft.kind != Kind::Module) {
            Some(location) => SOURCE.at(location.lines.1.saturating_sub(location.lines.0) as usize),
            None => SOURCE.from.midpoint(SOURCE.to),
        };
        let doc = if detail.doc_from.is_some() { BORROWED_DOC } else { 1.0 };
        library.symbols[id as usize].prominence *= kind * source * doc;
    }
}

/// Rates each symbol by itself. Authors write most about what they expect to be used most, and
/// mention it most in their other docstrings.
pub fn merits(library: &Library, drafts: &[Draft]) -> Vec<f32> {
    let mentions = mentions(drafts);
    let full = (drafts.len() as f32 / MENTIONED.full).clamp(8.0, MENTIONED.full);
    let merit = |symbol: &Symbol| {
        let draft = &drafts[symbol.target as usize];
        let split = draft
            .detail
            .sections
            .as_ref()
            .map(|split| split.summary.len() + split.description.len());
        let parameters = draft.detail.signatures.first().map_or(0, |first| first.parameters.len());
        let documented = match split.unwrap_or(draft.detail.doc.len()) {
            0 => UNDOCUMENTED,
            bytes => WRITTEN.at(bytes.div_ceil(LINE_BYTES) + parameters),
        };
        let mentioned =
            Ramp { full, ..MENTIONED }.at(mentions.get(symbol.name.as_str()).map_or(0, |&it| it));
        let name = if symbol.name.starts_with("__") { DUNDER } else { 1.0 };
        let standing = if symbol.is_deprecated || draft.is_borrowed { DISCOURAGED } else { 1.0 };
        documented * mentioned * name * standing
    };
    library.symbols.iter().map(merit).collect()
}

/// Counts the docstrings that write each name as code: after a dot or a backtick.
fn mentions(drafts: &[Draft]) -> FxHashMap<&str, usize> {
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
