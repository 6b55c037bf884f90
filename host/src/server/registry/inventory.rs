//! Merges the packs' tools, prompts or resources into one ordered list, and remembers why any is
//! absent.

use std::collections::HashMap;
use std::sync::Arc;

use packhost_plugin_api::host::{lint, published_name};
use packhost_plugin_api::{Gate, Manifest, PromptSpec, ResourceSpec, ToolSpec, nearest};

use crate::server::pack::{LoadedPack, Unavailable};

/// A kind of thing that packs offer.
pub trait Offer: Sized {
    const KIND: &'static str;

    fn all(manifest: &Manifest) -> &[Self];
    /// Its name in the pack, by which `allow` and `deny` know it.
    fn name(&self) -> &str;
    fn description(&self) -> &str;
    fn gate(&self) -> Option<&Gate>;

    /// What clients ask for it by.
    fn listed_name(&self, pack: &LoadedPack) -> String {
        pack.settings.prefixed(self.name())
    }

    fn is_read_only(&self) -> bool {
        true
    }

    /// Why clients would refuse it under this name.
    fn fault(&self, _listed_name: &str) -> Option<String> {
        None
    }
}

/// Each kind has these fields under the same names.
macro_rules! common_fields {
    ($list:ident) => {
        fn all(manifest: &Manifest) -> &[Self] {
            &manifest.$list
        }

        fn name(&self) -> &str {
            &self.name
        }

        fn description(&self) -> &str {
            &self.description
        }

        fn gate(&self) -> Option<&Gate> {
            self.gate.as_ref()
        }
    };
}

impl Offer for ToolSpec {
    const KIND: &'static str = "tool";
    common_fields!(tools);

    fn is_read_only(&self) -> bool {
        self.annotations.read_only
    }

    fn fault(&self, listed_name: &str) -> Option<String> {
        lint::fatal(listed_name, self)
    }
}

impl Offer for PromptSpec {
    const KIND: &'static str = "prompt";
    common_fields!(prompts);
}

impl Offer for ResourceSpec {
    const KIND: &'static str = "resource";
    common_fields!(resources);

    fn listed_name(&self, _: &LoadedPack) -> String {
        self.uri.clone()
    }
}

pub struct Inventory<T> {
    /// In the order of the packs, then of their manifests.
    pub listed: Vec<Listed<T>>,
    pub absent: Vec<Absent>,
    by_name: HashMap<String, usize>,
}

pub struct Listed<T> {
    /// As published, with the pack's prefix.
    pub name: String,
    pub pack: Arc<LoadedPack>,
    list: fn(&Manifest) -> &[T],
    index: usize,
}

impl<T> Listed<T> {
    pub fn spec(&self) -> &T {
        &(self.list)(&self.pack.manifest)[self.index]
    }
}

pub struct Absent {
    pub name: String,
    pub description: String,
    pub pack: String,
    pub skip: Unavailable,
}

impl<T> Default for Inventory<T> {
    fn default() -> Self {
        Self { listed: Vec::new(), absent: Vec::new(), by_name: HashMap::new() }
    }
}

impl<T: Offer> Inventory<T> {
    pub fn of(packs: &[Arc<LoadedPack>]) -> Self {
        let mut inventory = Self::default();
        for pack in packs {
            for (index, spec) in T::all(&pack.manifest).iter().enumerate() {
                let name = spec.listed_name(pack);
                if let Err(skip) = inventory.admit(pack, spec, &name) {
                    let (description, pack) = (spec.description().into(), pack.name.clone());
                    inventory.absent.push(Absent { name, description, pack, skip });
                    continue;
                }
                inventory.by_name.insert(name.clone(), inventory.listed.len());
                inventory.listed.push(Listed { name, pack: pack.clone(), list: T::all, index });
            }
        }
        inventory
    }

    fn admit(&self, pack: &LoadedPack, spec: &T, name: &str) -> Result<(), Unavailable> {
        if let Some(setting) = pack.settings.withholds(spec.name(), spec.is_read_only()) {
            return Err(Unavailable::Off(format!("{setting} under [packs.{}]", pack.name)));
        }
        if let Some(gate) = spec.gate() {
            Unavailable::check(gate, &pack.env, &pack.config)?;
        }
        let collision = || Some(collision(&self.get(name)?.pack, pack, spec));
        spec.fault(name).or_else(collision).map_or(Ok(()), |fault| Err(Unavailable::Broken(fault)))
    }

    pub fn get(&self, name: &str) -> Option<&Listed<T>> {
        self.by_name.get(name).map(|index| &self.listed[*index])
    }

    /// What is listed as `name`, in its published or its dotted spelling.
    pub fn find(&self, name: &str) -> Option<&Listed<T>> {
        self.get(name).or_else(|| self.get(&published_name(name)))
    }

    pub fn of_pack<'a>(&'a self, pack: &'a str) -> impl Iterator<Item = &'a Listed<T>> {
        self.listed.iter().filter(move |listed| listed.pack.name == pack)
    }

    /// Says why nothing is listed as `name`, or what may have been meant.
    pub fn explain_unknown(&self, name: &str) -> String {
        let (kind, published) = (T::KIND, published_name(name));
        if let Some(absent) =
            self.absent.iter().find(|one| [name, &published].contains(&&*one.name))
        {
            return format!("unknown {kind} `{name}`: {}", absent.skip.reason());
        }
        // Of `staging_deploy` and `prod_deploy`, naming only the nearer one would be a dangerous guess.
        let prefixed = self.listed.iter().filter(|listed| listed.spec().name() == published);
        let mut meant: Vec<_> = prefixed.map(|listed| &*listed.name).collect();
        if meant.is_empty() {
            meant.extend(nearest(name, self.listed.iter().map(|listed| &*listed.name)));
        }
        match &*meant.join("` or `") {
            "" => format!("unknown {kind} `{name:.80}`; `packhost list` shows the {kind}s"),
            meant => format!("unknown {kind} `{name:.80}`; did you mean `{meant}`?"),
        }
    }
}

impl Listed<ToolSpec> {
    pub fn is_callable_from(&self, pack: &str) -> bool {
        self.pack.name != pack && self.spec().is_read_only()
    }
}

impl Inventory<ResourceSpec> {
    /// The resource that answers for `uri`. Its pack chooses among all that it has, so that a
    /// template does not serve what `deny` or a gate withholds as a fixed resource.
    pub fn at(&self, uri: &str) -> Option<&Listed<ResourceSpec>> {
        let is_chosen = |listed: &&Listed<ResourceSpec>| {
            let spec = listed.spec();
            spec.matches(uri) && listed.pack.manifest.resource_at(uri) == Some(spec)
        };
        self.listed.iter().filter(is_chosen).min_by_key(|listed| listed.spec().template)
    }
}

/// The names in `allow` or `deny` that the pack does not have. A mistyped `deny` would leave its
/// tool on. A wildcard may be meant for tools yet to come.
pub fn typos(pack: &LoadedPack) -> Vec<String> {
    let LoadedPack { settings, manifest, .. } = pack;
    let names: Vec<_> = (manifest.tools.iter().map(Offer::name))
        .chain(manifest.prompts.iter().map(Offer::name))
        .chain(manifest.resources.iter().map(Offer::name))
        .collect();
    let allowed = settings.allow.iter().flatten().map(|pattern| ("allow", pattern));
    let all = allowed.chain(settings.deny.iter().map(|pattern| ("deny", pattern)));
    let unknown = all.filter(|(_, pattern)| {
        !pattern.contains(['*', '?']) && !names.iter().any(|name| settings.names(pattern, name))
    });
    let describe = |(key, typed): (&str, &String)| {
        let remedy = nearest(typed, names.iter().copied())
            .map_or("take it out".into(), |nearest| format!("did you mean `{nearest}`?"));
        format!("`{typed}` in `{key}` under [packs.{}] is none of its tools; {remedy}", pack.name)
    };
    unknown.map(describe).collect()
}

/// Offers a prefix if it would settle the matter and keep all names valid; a `deny` always works.
fn collision<T: Offer>(holder: &LoadedPack, pack: &LoadedPack, spec: &T) -> String {
    let prefix = format!("{}_", published_name(&pack.name));
    let fits = |tool: &ToolSpec| tool.fault(&format!("{prefix}{}", tool.name)).is_none();
    let setting = if spec.listed_name(pack) == pack.settings.prefixed(spec.name())
        && prefix != pack.settings.prefixed("")
        && pack.manifest.tools.iter().all(fits)
    {
        format!("prefix = {prefix:?}")
    } else {
        let name = pack.settings.prefixed(spec.name());
        format!("deny = {:?}", pack.settings.deny.iter().chain([&name]).collect::<Vec<_>>())
    };
    format!(
        "packs {} and {1} both have a {2} of this name; set `{setting}` under [packs.{1}]",
        holder.name,
        pack.name,
        T::KIND
    )
}
