//! Where the names that a definition calls are defined.

use packhost_plugin_api::text::listed;
use serde::Serialize;
use syntax::{Definition, Kind, Symbols};

use crate::context::{Repo, Source};

const MAX_NAMES: usize = 40;
/// A name with more definitions than this is one like `get`, and any of them would be a guess.
const MAX_PLACES: usize = 3;

#[derive(Clone, Default, Serialize)]
pub struct Callees {
    calls: Vec<Callee>,
    /// Called too, with many definitions, none that a quick look finds, or past the first names.
    other_calls: Vec<String>,
}

#[derive(Clone, Serialize)]
struct Callee {
    name: String,
    path: String,
    line: usize,
}

impl Callees {
    pub fn of(repo: &Repo, source: &Source, symbols: &Symbols, definition: &Definition) -> Self {
        let mut seen = rustc_hash::FxHashSet::default();
        let names = symbols.calls_in(definition).iter().map(|call| &source.text[call.clone()]);
        let names =
            names.map(|name| name.trim_start_matches('#')).filter(|name| seen.insert(*name));
        let mut callees = Self::default();
        for (number, name) in names.enumerate() {
            let place = |path: &str, one: &Definition| Callee {
                name: one.full_name(),
                path: path.to_owned(),
                line: one.line,
            };
            let mut places = Vec::new();
            if number < MAX_NAMES {
                places.extend(symbols.named(name).map(|one| place(&source.path, one)));
                // A file's own function hides those of other files.
                let is_own = symbols.named(name).any(|one| one.kind == Kind::Function);
                let others = if is_own { Vec::new() } else { repo.likely_definers(name) };
                let others: Vec<_> =
                    others.iter().filter(|other| other.path != source.path).collect();
                // Of many, those in the caller's own file are the likely ones.
                for other in others.iter().filter(|_| others.len() <= MAX_PLACES) {
                    let Some(other) = repo.source(&other.path) else { continue };
                    places.extend(
                        repo.parse(&other).symbols.named(name).map(|one| place(&other.path, one)),
                    );
                }
            }
            if (1..=2 * MAX_PLACES).contains(&places.len()) {
                callees.calls.extend(places);
            } else {
                callees.other_calls.push(name.to_owned());
            }
        }
        if callees.other_calls.len() > MAX_NAMES {
            let more = callees.other_calls.split_off(MAX_NAMES).len();
            callees.other_calls.push(format!("({more} more)"));
        }
        callees
    }

    pub fn reading(&self) -> Vec<String> {
        let mut lines = Vec::new();
        lines.extend(
            (!self.calls.is_empty()).then(|| "Definitions of the names that it calls:".to_owned()),
        );
        lines
            .extend(self.calls.iter().map(|one| format!("{}:{} {}", one.path, one.line, one.name)));
        if !self.other_calls.is_empty() {
            lines
                .push(format!("Calls not followed: {}.", listed(&self.other_calls, MAX_NAMES + 1)));
        }
        lines
    }
}
