//! Everything that is being served at one moment.

use std::collections::BTreeMap;
use std::sync::Arc;

use packhost_plugin_api::host::{lint, published_name};
use packhost_plugin_api::{PromptSpec, ResourceSpec, ToolSpec};
use serde_json::{Map, Value};

use super::instructions::Instructions;
use super::inventory::{self, Inventory, Listed};
use crate::server::audit::AuditLog;
use crate::server::pack::{LoadedPack, Placement, Unavailable};

/// It never changes; a reload makes another. Holding one keeps its packs running.
#[derive(Default)]
pub struct Snapshot {
    pub packs: Vec<Arc<LoadedPack>>,
    pub skipped: Vec<(String, Unavailable)>,
    pub tools: Inventory<ToolSpec>,
    pub prompts: Inventory<PromptSpec>,
    pub resources: Inventory<ResourceSpec>,
    pub instructions: Instructions,
    pub revisions: Revisions,
    pub audit_log: Option<Arc<AuditLog>>,
    /// Whether a pack, or a new build of one, is still on its way.
    pub is_loading: bool,
    /// Changes that were not applied, and why.
    pub notices: Vec<String>,
}

/// How often each list has changed.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Revisions {
    pub tools: u64,
    pub prompts: u64,
    pub resources: u64,
}

impl Snapshot {
    /// The snapshot that follows this one, with nothing but its packs filled in.
    pub(super) fn successor(&self, packs: Vec<Arc<LoadedPack>>) -> Self {
        let (tools, prompts) = (Inventory::of(&packs), Inventory::of(&packs));
        let resources = Inventory::of(&packs);
        let revisions = Revisions {
            tools: self.revisions.tools + u64::from(differ(&self.tools, &tools)),
            prompts: self.revisions.prompts + u64::from(differ(&self.prompts, &prompts)),
            resources: self.revisions.resources + u64::from(differ(&self.resources, &resources)),
        };
        let mut next = Self { packs, tools, prompts, resources, revisions, ..Self::default() };
        next.instructions = Instructions::merge(next.contributing_packs());
        next
    }

    pub fn pack(&self, name: &str) -> Option<&Arc<LoadedPack>> {
        self.packs.iter().find(|pack| pack.name == name)
    }

    /// The packs of which anything is listed.
    fn contributing_packs(&self) -> impl Iterator<Item = &LoadedPack> {
        self.packs.iter().map(|pack| &**pack).filter(|pack| {
            self.tools.of_pack(&pack.name).next().is_some()
                || self.prompts.of_pack(&pack.name).next().is_some()
                || self.resources.of_pack(&pack.name).next().is_some()
        })
    }

    /// MCP capability extensions. Of two packs that declare one, the earlier wins.
    pub fn extensions(&self) -> BTreeMap<String, Map<String, Value>> {
        let mut merged = BTreeMap::new();
        for (name, settings) in self.contributing_packs().flat_map(|pack| &pack.manifest.extensions)
        {
            merged.entry(name.clone()).or_insert(settings.as_object().cloned().unwrap_or_default());
        }
        merged
    }

    /// Everything of a running pack that is not listed.
    pub fn absent(&self) -> impl Iterator<Item = &inventory::Absent> {
        self.tools.absent.iter().chain(&self.prompts.absent).chain(&self.resources.absent)
    }

    pub fn absent_named(&self, name: &str) -> Option<&inventory::Absent> {
        let published = published_name(name);
        self.absent().find(|absent| absent.name == name || absent.name == published)
    }

    /// Names in `allow` or `deny` that their pack does not have.
    pub fn typos(&self) -> impl Iterator<Item = String> {
        self.packs.iter().flat_map(|pack| inventory::typos(pack))
    }

    /// Fails if there is nothing to serve, and nothing on its way.
    pub fn require_packs(&self) -> anyhow::Result<()> {
        let reasons = self.skipped.iter().map(|(name, skip)| format!("{name}: {}", skip.reason()));
        let reasons = reasons.chain(self.notices.iter().cloned()).collect::<Vec<_>>().join(". ");
        anyhow::ensure!(
            !self.packs.is_empty() || self.is_loading,
            "no pack could be loaded. {reasons}"
        );
        Ok(())
    }

    /// What is wrong, as opposed to switched off.
    pub fn faults(&self) -> Vec<String> {
        let mut faults = Vec::new();
        for (name, skip) in &self.skipped {
            if let Unavailable::Broken(reason) = skip {
                faults.push(format!("pack {name} is skipped: {reason}"));
            }
        }
        for absent in self.absent() {
            if let Unavailable::Broken(reason) = &absent.skip {
                faults.push(format!("{} is not listed: {reason}", absent.name));
            }
        }
        faults.extend(self.typos());
        faults
    }

    /// All that a server's log should warn of.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = [self.notices.clone(), self.faults()].concat();
        warnings.extend(self.instructions.notice());
        let merged = self.extensions();
        for pack in self.contributing_packs() {
            // The lint's advice is for a pack's author. A server's user cannot act on it.
            let mut problems = match pack.placement {
                Placement::Command => Vec::new(),
                _ => lint::pack(&pack.manifest),
            };
            for (name, settings) in &pack.manifest.extensions {
                if settings.as_object().is_some_and(|own| merged[name] != *own) {
                    problems.push(format!("an earlier pack declares {name}, and wins"));
                }
            }
            warnings.extend(problems.iter().map(|problem| format!("{}: {problem}", pack.name)));
        }
        warnings
    }

    /// One line on what is being served.
    pub fn summary(&self) -> String {
        let names: Vec<_> = self.packs.iter().map(|pack| &*pack.name).collect();
        match &*names.join(", ") {
            "" => "serving no pack".into(),
            names => format!("serving {} tools from {names}", self.tools.listed.len()),
        }
    }
}

/// Whether a client that holds the `old` list should fetch it again.
fn differ<T>(old: &Inventory<T>, new: &Inventory<T>) -> bool {
    let is_same = |(old, new): (&Listed<T>, &Listed<T>)| {
        old.name == new.name && Arc::ptr_eq(&old.pack.manifest, &new.pack.manifest)
    };
    old.listed.len() != new.listed.len() || !old.listed.iter().zip(&new.listed).all(is_same)
}
