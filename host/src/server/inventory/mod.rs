//! Merges the packs' tools into one ordered list, and remembers why any is absent.

mod instructions;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use packhost_plugin_api::host::{lint, published_name};
use packhost_plugin_api::{ToolSpec, nearest};
use serde_json::{Map, Value};

use crate::server::mount::{LoadedPack, Unavailable, gate_reason};

/// Decided once, at start: clients do not notice a list that changes.
#[derive(Default)]
pub struct Inventory {
    /// In the order of the packs, then of their tools.
    pub listed: Vec<Arc<ListedTool>>,
    pub absent: Vec<AbsentTool>,
    /// Names in `allow` or `deny` that no tool has.
    pub typos: Vec<String>,
    pub instructions: String,
    pub extensions: BTreeMap<String, Map<String, Value>>,
    by_name: HashMap<String, Arc<ListedTool>>,
}

pub struct ListedTool {
    /// As published, with the pack's prefix.
    pub name: String,
    pub pack: usize,
    pub spec: ToolSpec,
}

pub struct AbsentTool {
    pub name: String,
    pub description: String,
    pub pack: usize,
    pub skip: Unavailable,
}

impl Inventory {
    pub fn of(packs: &[LoadedPack]) -> Self {
        let mut inventory = Self::default();
        let mut texts = Vec::new();
        for (index, pack) in packs.iter().enumerate() {
            let before = inventory.listed.len();
            pack.manifest.tools.iter().for_each(|spec| inventory.add(packs, index, spec));
            inventory.typos.extend(typos(pack));
            if inventory.listed.len() > before {
                texts.push(pack.manifest.instructions.trim());
                inventory.add_extensions(pack);
            }
        }
        inventory.instructions = instructions::merge(&texts, lint::MAX_TEXT_CHARS);
        inventory
    }

    fn add(&mut self, packs: &[LoadedPack], index: usize, spec: &ToolSpec) {
        let pack = &packs[index];
        let name = pack.settings.prefixed(&spec.name);
        let holder = self.by_name.get(&name).map(|holder| &packs[holder.pack]);
        let skip = (withheld(pack, spec).map(Unavailable::Off))
            .or_else(|| lint::fatal(&name, spec).map(Unavailable::Broken))
            .or_else(|| holder.map(|holder| Unavailable::Broken(collision(holder, pack, &name))));
        match skip {
            Some(skip) => self.absent.push(AbsentTool {
                name,
                description: spec.description.clone(),
                pack: index,
                skip,
            }),
            None => {
                let tool = Arc::new(ListedTool { name, pack: index, spec: spec.clone() });
                self.by_name.insert(tool.name.clone(), tool.clone());
                self.listed.push(tool);
            }
        }
    }

    fn add_extensions(&mut self, pack: &LoadedPack) {
        for (identifier, settings) in &pack.manifest.extensions {
            let settings = settings.as_object().cloned().unwrap_or_default();
            if *self.extensions.entry(identifier.clone()).or_insert(settings.clone()) != settings {
                tracing::warn!("{}: an earlier pack declares {identifier}, and wins", pack.name);
            }
        }
    }

    /// The listed tool called `name`, in its published or its dotted spelling.
    pub fn find(&self, name: &str) -> Result<Arc<ListedTool>, String> {
        let found = self.by_name.get(name).or_else(|| self.by_name.get(&published_name(name)));
        found.cloned().ok_or_else(|| {
            if let Some(tool) = self.absent.iter().find(|tool| tool.name == published_name(name)) {
                return format!("unknown tool `{name}`: {}", tool.skip.reason());
            }
            match nearest(name, self.listed.iter().map(|tool| &*tool.name)) {
                Some(nearest) => format!("unknown tool `{name:.80}`; did you mean `{nearest}`?"),
                None => format!("unknown tool `{name:.80}`; list the tools to see their names"),
            }
        })
    }

    /// The tools that the pack with this index may call.
    pub fn callable_from(&self, pack: usize) -> impl Iterator<Item = &Arc<ListedTool>> {
        self.listed.iter().filter(move |tool| tool.pack != pack && tool.spec.annotations.read_only)
    }
}

/// A mistyped `deny` would leave its tool on. A wildcard may be meant for tools yet to come.
fn typos(pack: &LoadedPack) -> impl Iterator<Item = String> {
    let (settings, tools) = (&pack.settings, &pack.manifest.tools);
    let allowed = settings.allow.iter().flatten().map(|name| ("allow", name));
    let all = allowed.chain(settings.deny.iter().map(|name| ("deny", name)));
    all.filter(|(_, name)| !name.contains(['*', '?']))
        .filter(|(_, name)| !tools.iter().any(|spec| settings.names(name, &spec.name)))
        .map(|(key, name)| {
            let remedy = nearest(name, tools.iter().map(|spec| &*spec.name))
                .map_or("take it out".into(), |nearest| format!("did you mean `{nearest}`?"));
            format!(
                "`{name}` in `{key}` under [packs.{}] is none of its tools; {remedy}",
                pack.name
            )
        })
}

/// Why the user's settings or environment leave the tool out, if they do.
fn withheld(pack: &LoadedPack, spec: &ToolSpec) -> Option<String> {
    let Some(setting) = pack.settings.withholds(&spec.name, spec.annotations.read_only) else {
        return spec
            .gate
            .as_ref()?
            .unmet(&pack.env, &pack.settings.config)
            .map(|needs| gate_reason(&needs));
    };
    Some(format!("{setting} under [packs.{}]", pack.name))
}

/// Offers a prefix if all the pack's names stay valid with it; a `deny` always works.
fn collision(holder: &LoadedPack, pack: &LoadedPack, name: &str) -> String {
    let prefix = format!("{}_", published_name(&pack.name));
    let fits = |spec: &ToolSpec| lint::fatal(&format!("{prefix}{}", spec.name), spec).is_none();
    let setting = if pack.manifest.tools.iter().all(fits) && prefix != pack.settings.prefixed("") {
        format!("prefix = {prefix:?}")
    } else {
        let denied: Vec<_> = pack.settings.deny.iter().map(String::as_str).chain([name]).collect();
        format!("deny = {denied:?}")
    };
    format!(
        "packs {} and {1} both have a tool of this name; set `{setting}` under [packs.{1}]",
        holder.name, pack.name
    )
}
