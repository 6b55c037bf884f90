//! Reads `.lcp.json` and `.lcp.json.gz` manifests. Unknown keys are let through, and null is absent.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use flate2::read::MultiGzDecoder;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::wire::{self, Semantics, Signature};
use crate::library::{
    About, Builder, Detail, Draft, Kind, Library, Location, Reach, Standing, SymbolId,
};
use crate::names::{is_importable, is_within, last_part};

/// lcp's manifest of SQLAlchemy, among the largest, is 51 MB.
pub const MAX_BYTES: u64 = 256 << 20;
pub const OUR_TOOL: &str = "packhost";

#[derive(Deserialize)]
pub struct Document {
    pub manifest: Header,
    pub symbols: BTreeMap<String, Symbol>,

    pub deprecations: Option<BTreeMap<String, Value>>,
    pub detailed_index: Option<BTreeMap<String, BTreeMap<String, Artifact>>>,
}

#[derive(Deserialize)]
pub struct Header {
    pub library: Identity,
    pub compatibility: Option<Value>,
    pub generation: Option<Value>,
}

#[derive(Deserialize)]
pub struct Identity {
    pub name: String,
    pub version: String,
    pub language: String,
}

#[derive(Serialize, Deserialize)]
pub struct Symbol {
    pub kind: Kind,
    pub module: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub aliases: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signatures: Option<Vec<Signature>>,
    pub semantics: Semantics,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effects: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stability: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requires: Option<Vec<String>>,
    /// The keys of the classes that it inherits members from.
    #[serde(rename = "x-ancestors", skip_serializing_if = "Option::is_none")]
    pub ancestors: Option<Vec<String>>,
}

#[derive(Serialize, Deserialize)]
pub struct Artifact {
    pub path: String,
    pub lines: Option<Vec<u32>>,
}

#[expect(clippy::disallowed_methods, reason = "the library made from it is redacted")]
pub fn read_file(path: &Path) -> Result<Document, String> {
    let file = File::open(path).map_err(|error| error.to_string())?;
    parse(&read_capped(file).map_err(|error| error.to_string())?)
}

fn read_capped(reader: impl Read) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    match bytes.len() as u64 > MAX_BYTES {
        true => {
            Err(std::io::Error::other(format!("it passes the limit of {} MiB", MAX_BYTES >> 20)))
        }
        false => Ok(bytes),
    }
}

pub fn is_gzip(bytes: &[u8]) -> bool {
    bytes.starts_with(&[0x1f, 0x8b])
}

pub fn parse(bytes: &[u8]) -> Result<Document, String> {
    let inflated = is_gzip(bytes).then(|| read_capped(MultiGzDecoder::new(bytes)));
    let inflated = inflated
        .transpose()
        .map_err(|error| format!("the gzip data is truncated, damaged or too large: {error}"))?;
    let json = inflated.as_deref().unwrap_or(bytes);
    serde_json::from_slice(json.strip_prefix(b"\xef\xbb\xbf").unwrap_or(json))
        .map_err(|error| format!("it is not an LCP manifest: {:.200}", error.to_string()))
}

impl Document {
    /// Whether this pack wrote it, from a scan.
    pub fn is_our_export(&self) -> bool {
        self.manifest.generation.as_ref().is_some_and(|generation| generation["tool"] == OUR_TOOL)
    }

    pub fn into_library(self) -> Library {
        let Identity { name, version, language } = self.manifest.library;
        let compatibility = self.manifest.compatibility.map(|value| value.to_string());
        let mut about = About { name, version, language, compatibility, ..About::default() };
        let mut reader = Reader {
            builder: Builder::default(),
            ids: FxHashMap::default(),
            root: about.name.clone(),
        };
        let (mut deprecations, mut places) =
            (self.deprecations.unwrap_or_default(), self.detailed_index.unwrap_or_default());
        let mut links = Vec::new();
        // Sorted keys put each class before its members.
        for (key, mut symbol) in self.symbols {
            let location = places.remove(&key).and_then(|mut artifacts| {
                let Artifact { path, lines } = artifacts
                    .remove("implementation")
                    .or_else(|| artifacts.into_values().next())?;
                about.files.push(path);
                let lines = lines
                    .and_then(|lines| Some((*lines.first()?, *lines.last()?)))
                    .unwrap_or((1, 1));
                Some(Location { file: about.files.len() as u32 - 1, lines })
            });
            let deprecation = deprecations.remove(&key);
            let key = if key.contains(':') {
                key
            } else {
                format!("{}:{key}", symbol.module.as_deref().unwrap_or(&about.name))
            };
            let (aliases, ancestors, kind) =
                (symbol.aliases.take(), symbol.ancestors.take(), symbol.kind);
            let id = reader.add(kind, Detail { location, ..detail(key, symbol, deprecation) });
            links.push((id, aliases.unwrap_or_default(), ancestors.unwrap_or_default()));
        }
        for (id, aliases, ancestors) in links {
            aliases.iter().for_each(|alias| reader.alias(id, alias));
            let ancestors = ancestors.iter().filter_map(|key| reader.ids.get(key).copied());
            reader.builder.draft(id).ancestors = ancestors.filter(|&base| base != id).collect();
        }
        reader.link_types();
        reader.builder.finish(about)
    }
}

fn detail(key: String, symbol: Symbol, deprecation: Option<Value>) -> Detail {
    let (sections, signatures) =
        wire::read(symbol.semantics, symbol.signatures.unwrap_or_default());
    let listed = deprecation.map(|entry| {
        let parts = [("Since ", "deprecated_in"), ("Use ", "replaced_by"), ("", "notes")];
        parts
            .iter()
            .filter_map(|(lead, key)| {
                Some(format!("{lead}{}.", entry[key].as_str()?.trim_end_matches('.')))
            })
            .collect::<Vec<_>>()
            .join(" ")
    });
    let marked = symbol.stability.as_ref().filter(|stability| stability["level"] == "deprecated");
    let deprecation =
        listed.or(marked.map(|stability| stability["notes"].as_str().unwrap_or("").into()));
    let extra = [("effects", symbol.effects), ("stability", symbol.stability)];
    let extra: Map<_, _> =
        extra.into_iter().filter_map(|(key, value)| Some((key.into(), value?))).collect();
    Detail {
        key,
        sections: Some(Box::new(sections)),
        signatures,
        deprecation,
        requires: symbol.requires.unwrap_or_default(),
        extra: (!extra.is_empty()).then(|| Value::Object(extra).to_string()),
        ..Detail::default()
    }
}

struct Reader {
    builder: Builder,
    ids: FxHashMap<String, SymbolId>,
    root: String,
}

impl Reader {
    fn module(&mut self, name: &str) -> SymbolId {
        *self.ids.entry(format!("{name}:")).or_insert_with_key(|key| {
            let reach = match () {
                _ if !name.split('.').all(is_importable) => Reach::Hidden,
                _ if name.contains("._") || !is_within(name, &self.root) => Reach::Internal,
                _ => Reach::Public,
            };
            let detail = Detail { key: key.clone(), ..Detail::default() };
            self.builder.add(Draft {
                name: name.into(),
                kind: Kind::Module,
                reach,
                detail,
                ..Draft::default()
            })
        })
    }

    fn add(&mut self, kind: Kind, detail: Detail) -> SymbolId {
        let key = detail.key.clone();
        let (module, path) = key.split_once(':').unwrap_or((&key, ""));
        let mut holder = self.module(module);
        if path.is_empty() {
            self.builder.draft(holder).detail = detail;
            return holder;
        }
        let (outer, name) = path.rsplit_once(['#', '.']).unwrap_or(("", path));
        if !outer.is_empty() {
            // A member needs its class, even where the manifest leaves that out.
            holder = *self.ids.entry(format!("{module}:{outer}")).or_insert_with_key(|key| {
                let detail = Detail { key: key.clone(), ..Detail::default() };
                let class = self.builder.add(Draft {
                    name: outer.into(),
                    kind: Kind::Class,
                    detail,
                    ..Draft::default()
                });
                self.builder.hold(holder, class, Standing::Offered);
                class
            });
        }
        let kind = if kind == Kind::Module { Kind::Constant } else { kind };
        let id = self.builder.add(Draft { name: name.into(), kind, detail, ..Draft::default() });
        self.builder.hold(holder, id, Standing::Offered);
        self.ids.insert(key, id);
        id
    }

    fn alias(&mut self, id: SymbolId, alias: &str) {
        let kind = self.builder.draft(id).kind;
        let is_free = |(_, name): &(&str, &str)| {
            is_importable(name) && kind != Kind::Module && !self.ids.contains_key(alias)
        };
        let Some((module, name)) = alias.split_once(':').filter(is_free) else { return };
        // lcp lists every import as an alias. Only a package above the definition surely means it.
        let home = self.builder.draft(id).detail.module();
        let standing = if is_within(home, module) || module == self.root {
            Standing::Offered
        } else {
            Standing::Passed
        };
        let holder = self.module(module);
        let symbol = match self.builder.draft(id).name == name {
            true => id,
            false => self.builder.add(Draft {
                name: name.into(),
                kind,
                target: Some(id),
                ..Draft::default()
            }),
        };
        self.builder.hold(holder, symbol, standing);
    }

    /// A manifest keeps no imports, so a returned class is the one of that name in the same module,
    /// or else any of that name.
    fn link_types(&mut self) {
        let drafts = &mut self.builder.drafts;
        let mut classes = FxHashMap::<String, Vec<SymbolId>>::default();
        for (id, draft) in (0..)
            .zip(&*drafts)
            .filter(|(_, draft)| draft.kind == Kind::Class && draft.target.is_none())
        {
            classes.entry(draft.name.clone()).or_default().push(id);
        }
        for at in 0..drafts.len() {
            let detail = &drafts[at].detail;
            let returns =
                detail.signatures.first().and_then(|first| first.returns.as_deref()).unwrap_or("");
            let named = returns
                .split(['[', ']', '(', ')', ',', '|', ' ', '\'', '"'])
                .filter_map(|path| classes.get(last_part(path)));
            let nearest = |candidates: &Vec<SymbolId>| match candidates
                .iter()
                .find(|&&id| drafts[id as usize].detail.module() == detail.module())
            {
                Some(&local) => vec![local],
                None => candidates.iter().copied().take(8).collect(),
            };
            drafts[at].yields = named.flat_map(nearest).collect();
        }
    }
}
