//! What a change does to the specs, for whoever reviews it.

use std::collections::BTreeSet;

use repo_files::Redacted;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Base;
use crate::format::kind::Kind;
use crate::format::specs::Status;
use crate::project::Project;
use crate::project::specs::SpecNo;

#[derive(Default, Serialize)]
pub struct Change {
    pub added: Vec<Listed>,
    pub reworded: Vec<Reworded>,
    pub removed: Vec<Listed>,
    pub status_changed: Vec<Restated>,
    pub code_changed: Vec<Touched>,
    /// How many entries were left out to keep the result short.
    #[serde(skip_serializing_if = "is_zero")]
    pub omitted: usize,
}

#[derive(Serialize)]
pub struct Listed {
    pub id: String,
    pub status: Status,
    pub text: Redacted,
}

#[derive(Serialize)]
pub struct Reworded {
    pub id: String,
    pub before: Redacted,
    pub after: Redacted,
}

#[derive(Serialize)]
pub struct Restated {
    pub id: String,
    pub before: Status,
    pub after: Status,
}

/// A spec that a changed source file cites, or cited.
#[derive(Serialize)]
pub struct Touched {
    pub id: String,
    pub code: Vec<String>,
    pub tests: Vec<String>,
    pub tests_changed: bool,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl Change {
    pub fn between(base: &Base, then: &Project, now: &Project) -> Self {
        let mut change = Self::default();
        let mut verdicts = FxHashMap::default();
        let mut has_changed = |path: &str| {
            base.changed.contains(path)
                && *verdicts.entry(path.to_owned()).or_insert_with(|| base.has_changed(now, path))
        };
        for no in now.specs.definitions() {
            let spec = now.specs.get(no);
            let (id, earlier) = (|| spec.id.to_string(), then.specs.find(&spec.id));
            match earlier.map(|no| then.specs.get(no)) {
                None => change.added.push(listed(now, no)),
                Some(old) => {
                    if old.text != spec.text {
                        let [before, after] =
                            [old, spec].map(|spec| Redacted::message(&*spec.text));
                        change.reworded.push(Reworded { id: id(), before, after });
                    }
                    if old.status != spec.status {
                        let (before, after) = (old.status, spec.status);
                        change.status_changed.push(Restated { id: id(), before, after });
                    }
                }
            }
            let ever_citing = |kind| {
                let before = earlier.into_iter().flat_map(move |no| citing(then, no, kind));
                citing(now, no, kind).chain(before)
            };
            let code: BTreeSet<_> =
                ever_citing(Kind::Code).filter(|path| has_changed(path)).collect();
            if !code.is_empty() {
                let tests: BTreeSet<_> = citing(now, no, Kind::Test).collect();
                let [code, tests] =
                    [code, tests].map(|set| set.into_iter().map(Into::into).collect());
                let tests_changed = ever_citing(Kind::Test).any(&mut has_changed);
                change.code_changed.push(Touched { id: id(), code, tests, tests_changed });
            }
        }
        let is_gone = |&no: &SpecNo| now.specs.find(&then.specs.get(no).id).is_none();
        change.removed =
            then.specs.definitions().filter(is_gone).map(|no| listed(then, no)).collect();
        change
    }

    /// The length of each list, in the order of the fields.
    pub fn counts(&self) -> [usize; 5] {
        let Self { added, reworded, removed, status_changed, code_changed, .. } = self;
        [added.len(), reworded.len(), removed.len(), status_changed.len(), code_changed.len()]
    }

    /// Keeps at most this many entries of each list.
    pub fn truncate(&mut self, most: usize) {
        self.omitted += self.counts().iter().map(|count| count.saturating_sub(most)).sum::<usize>();
        self.added.truncate(most);
        self.reworded.truncate(most);
        self.removed.truncate(most);
        self.status_changed.truncate(most);
        self.code_changed.truncate(most);
    }
}

fn listed(project: &Project, no: SpecNo) -> Listed {
    let spec = project.specs.get(no);
    Listed { id: spec.id.to_string(), status: spec.status, text: Redacted::message(&*spec.text) }
}

fn citing(project: &Project, no: SpecNo, kind: Kind) -> impl Iterator<Item = &str> {
    project.sites(no).iter().filter(move |site| site.kind == kind).map(|site| project.path(site))
}
