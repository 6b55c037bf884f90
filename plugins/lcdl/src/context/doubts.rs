//! Says when a repository seems not to have what a task is about.

use packhost_plugin_api::text::listed;

use super::clues::{Prominence, Written};
use super::files::Sighting;
use super::rank::Ranking;
use super::{Query, Repo};

/// Evidence is weak if no file has this share of the first line's words, weighed by rarity.
/// That holds for about 3% of real issues, and for half of those put to the wrong repository.
const MIN_COVERAGE: f32 = 0.4;
/// The index ignores case and endings. A name on the first line is also checked letter by letter,
/// if no more files than this may hold it.
const MAX_CHECKED: usize = 20;
const MAX_LISTED: usize = 8;

#[derive(Default)]
pub struct Doubts {
    /// The task's identifiers that occur nowhere, the most prominent first.
    pub unknown: Vec<String>,
    /// Names like the first of those, if it is on the first line.
    nearest: Vec<String>,
    pub is_weak: bool,
    coverage: f32,
    /// The task is one name, which occurs nowhere.
    pub is_hopeless: bool,
    /// The task is one name, which is defined.
    is_lookup: bool,
}

impl Repo {
    pub fn doubts(&self, query: &Query, ranking: &Ranking) -> Doubts {
        let unknown: Vec<&Written> =
            query.names.iter().filter(|written| self.lacks(written)).collect();
        let first = unknown.first().filter(|first| first.prominence <= Prominence::Title);
        let is_lookup = |written: &Written| written.prominence == Prominence::Lookup;
        // In another spelling, such as `retryDelay` for `retry_delay`, it still finds its files.
        let is_hopeless =
            first.is_some_and(|first| is_lookup(first) && !self.index.knows(&first.name.last));
        let is_pointed_at =
            ranking.files.iter().any(|file| file.pins.iter().any(|pin| pin.strength >= 0.5))
                || ranking.named.iter().any(|named| {
                    named.written.prominence <= Prominence::Title && named.written.is_code
                });
        let mut names: Vec<String> =
            unknown.iter().map(|written| written.name.last.clone()).collect();
        let mut seen = rustc_hash::FxHashSet::default();
        names.retain(|name| seen.insert(name.clone()));
        Doubts {
            unknown: names,
            nearest: first.map(|first| self.nearest_names(&first.name.last)).unwrap_or_default(),
            is_weak: is_hopeless || !is_pointed_at && ranking.coverage < MIN_COVERAGE,
            coverage: ranking.coverage,
            is_hopeless,
            is_lookup: ranking.named.iter().any(|named| is_lookup(named.written)),
        }
    }

    fn lacks(&self, written: &Written) -> bool {
        let name = &written.name.last;
        if !self.index.knows(name) {
            return written.is_code || written.prominence == Prominence::Lookup;
        }
        let holders = match written.prominence {
            Prominence::Lookup | Prominence::Title if written.is_code => self.index.holders(name),
            _ => return false,
        };
        let holds = |path| !matches!(self.sight(path, name), Sighting::Absent);
        (1..=MAX_CHECKED).contains(&holders.len())
            && !holders.iter().any(|(_, document)| holds(&document.path))
    }
}

impl Doubts {
    /// Cuts a budget by half or more if the evidence is weak.
    pub fn spendable(&self, budget: usize) -> usize {
        const LEAST: usize = 2_000;
        let share =
            if self.is_weak { (self.coverage / MIN_COVERAGE).min(1.0).powi(2) / 2.0 } else { 1.0 };
        ((budget as f32 * share) as usize).max(LEAST).min(budget)
    }

    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if !self.unknown.is_empty() {
            let mut warning = format!(
                "Found nowhere in the indexed files: {}.",
                listed(&self.unknown, MAX_LISTED)
            );
            if !self.nearest.is_empty() {
                warning +=
                    &format!(" Nearest to {}: {}.", self.unknown[0], self.nearest.join(", "));
            }
            warnings.push(warning);
        }
        if self.is_weak && !self.is_hopeless {
            warnings.push("Weak evidence: no file has the main words. Check repo_path, or use the code's own words.".to_owned());
        }
        if self.is_lookup {
            warnings.push("This may not show every use. lcdl_find with `name` does.".to_owned());
        }
        warnings
    }
}
