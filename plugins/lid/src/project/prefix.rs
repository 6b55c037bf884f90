//! The prefix that a segment's spec IDs have, or should get.

use rustc_hash::FxHashMap;

use super::Project;
use super::docs::Doc;
use crate::format::id;

impl Project {
    /// The prefix that the segment at this position declares, or else that its IDs share.
    pub fn prefix(&self, segment: usize) -> Option<String> {
        let holdings = &self.holdings[segment];
        let docs = holdings.spec_files.iter().chain(&holdings.design_docs);
        let declared = docs.filter_map(|Doc { content, .. }| content.prefix.as_ref());
        if let Some(prefix) = declared.chain(&self.index.segments[segment].prefix).next() {
            return Some(prefix.value.clone());
        }
        let stems = holdings.specs.iter().map(|&no| id::stem(&self.specs.get(no).id));
        let shared = stems.reduce(|shared, stem| {
            let same = shared.split('-').zip(stem.split('-')).take_while(|(a, b)| a == b);
            &shared[..same.map(|(part, _)| part.len() + 1).sum::<usize>().saturating_sub(1)]
        });
        shared.filter(|shared| !shared.is_empty()).map(Into::into)
    }

    /// The prefix for a segment that has none: it goes on from the nearest ancestor that has one,
    /// or else from the namespace that more than half of the project's prefixes share.
    pub fn infer_prefix(&self, segment_id: &str, parent: Option<&str>) -> String {
        let mut prefix = segment_id.to_ascii_uppercase();
        for ancestor in parent.map(|parent| self.index.lineage(parent)).unwrap_or_default() {
            if let Some(known) = self.index.position(&ancestor.id).and_then(|at| self.prefix(at)) {
                return format!("{known}-{prefix}");
            }
            prefix = format!("{}-{prefix}", ancestor.id.to_ascii_uppercase());
        }
        let prefixes: Vec<_> = (0..self.holdings.len()).filter_map(|at| self.prefix(at)).collect();
        let mut votes: FxHashMap<&str, usize> = FxHashMap::default();
        for (namespace, _) in prefixes.iter().filter_map(|prefix| prefix.split_once('-')) {
            *votes.entry(namespace).or_default() += 1;
        }
        match votes.into_iter().find(|(_, count)| count * 2 > prefixes.len()) {
            Some((namespace, _)) => format!("{namespace}-{prefix}"),
            None => prefix,
        }
    }
}
