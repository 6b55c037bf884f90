//! Keeps manifests in the cache folder as lcp does: `<name>/<version>.lcp.json.gz`.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use rustc_hash::FxHashSet;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::json;

use super::manifest::{self, Artifact, Document, OUR_TOOL, Symbol};
use super::wire;
use crate::library::{Detail, Kind, Library, Location, Reach, SymbolId};
use crate::names::{is_plain, same_version, slug, top_level, version_order};

/// The file for a manifest, if its name and version are safe as parts of a path.
pub fn path(cache_dir: &Path, name: &str, version: &str) -> Option<PathBuf> {
    let version = schema_version(version);
    is_plain(name).then(|| cache_dir.join(name).join(format!("{version}.lcp.json.gz")))
}

/// Fits a version to the schema's pattern, which has no room for an epoch or an underscore.
fn schema_version(version: &str) -> String {
    let version = version.rsplit('!').next().unwrap_or(version);
    let end = version
        .find(|letter: char| letter != '.' && !letter.is_ascii_digit())
        .unwrap_or(version.len());
    let numbers: Vec<_> = version[..end].split('.').filter(|number| !number.is_empty()).collect();
    let rest = &version[version[..end].trim_end_matches('.').len()..];
    let fit = |(at, letter): (usize, char)| {
        if letter.is_ascii_alphanumeric() || letter == '.' || at == 0 && letter == '+' {
            letter
        } else {
            '-'
        }
    };
    let rest: String = rest.char_indices().map(fit).collect();
    if numbers.is_empty() {
        "0.0.0".into()
    } else {
        numbers.join(".") + rest.trim_end_matches(['.', '-', '+'])
    }
}

/// Reads the stored manifest of a version or, without one, of the highest version.
pub fn find(cache_dir: &Path, name: &str, version: Option<&str>) -> Option<Document> {
    let mut stored = Vec::new();
    for folder in [name.to_owned(), slug(name)] {
        for file in std::fs::read_dir(cache_dir.join(folder)).into_iter().flatten().flatten() {
            let file_name = file.file_name().to_string_lossy().into_owned();
            let found = version_in(&file_name);
            if let Some(found) =
                found.filter(|found| version.is_none_or(|version| same_version(found, version)))
            {
                stored.push((version_order(found), file.path()));
            }
        }
    }
    stored.sort();
    let mut documents = stored.iter().rev().filter_map(|(_, path)| manifest::read_file(path).ok());
    // A scan of another environment, or of a package since removed, answers only for its version.
    documents.find(|document| version.is_some() || !document.is_our_export())
}

pub fn version_in(file_name: &str) -> Option<&str> {
    file_name.trim_end_matches(".gz").strip_suffix(".lcp.json")
}

/// Tells by its opening whether [`write`] made a file. One from lcp or a registry is left alone.
#[expect(clippy::disallowed_methods, reason = "only a mark in it is looked for")]
pub fn is_ours(path: &Path) -> bool {
    let mut opening = Vec::new();
    let read = std::fs::File::open(path)
        .and_then(|file| flate2::read::GzDecoder::new(file).take(1000).read_to_end(&mut opening));
    read.is_ok() && String::from_utf8_lossy(&opening).contains(&format!(r#""tool":"{OUR_TOOL}""#))
}

pub fn store(path: &Path, gzip_or_json: &[u8]) -> io::Result<()> {
    std::fs::create_dir_all(path.parent().unwrap_or(path))?;
    if manifest::is_gzip(gzip_or_json) {
        return atomic_write::replace(path, gzip_or_json);
    }
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    gzip.write_all(gzip_or_json)?;
    atomic_write::replace(path, gzip.finish()?)
}

/// Writes a scanned library, one symbol at a time: the whole document is many times its size.
pub fn write(path: &Path, library: &Library) -> io::Result<()> {
    let about = &library.about;
    let header = json!({
        "schema_version": "1.0",
        "library": {"name": about.name, "version": schema_version(&about.version), "language": about.language},
        "generation": {"tool": OUR_TOOL, "version": env!("CARGO_PKG_VERSION")},
    });
    let mut gzip =
        BufWriter::with_capacity(1 << 16, GzEncoder::new(Vec::new(), Compression::fast()));
    let mut json = serde_json::Serializer::new(&mut gzip);
    let mut document = json.serialize_map(None)?;
    let symbols = Symbols::new(library);
    document.serialize_entry("manifest", &header)?;
    document.serialize_entry("symbols", &symbols)?;
    document.serialize_entry("detailed_index", &symbols.places)?;
    document.end()?;
    store(path, &gzip.into_inner()?.finish()?)
}

struct Symbols<'a> {
    library: &'a Library,
    /// The public ids of each object.
    aliases: BTreeMap<SymbolId, Vec<String>>,
    /// Filled as the symbols are written.
    places: RefCell<BTreeMap<String, Place>>,
}

#[derive(Serialize)]
struct Place {
    implementation: Artifact,
}

impl<'a> Symbols<'a> {
    fn new(library: &'a Library) -> Self {
        let mut aliases = BTreeMap::<_, Vec<_>>::new();
        for (target, alias) in library.public_ids(|_| true) {
            aliases.entry(target).or_default().push(alias);
        }
        Self { library, aliases, places: RefCell::default() }
    }

    fn is_listed(&self, id: SymbolId) -> bool {
        self.library.symbol(id).reach != Reach::Hidden || self.aliases.contains_key(&id)
    }

    /// lcp knows no inheritance, so a member is written under each well-known class that has it.
    fn keys(&self, id: SymbolId, detail: &Detail) -> Vec<String> {
        let (library, symbol) = (self.library, self.library.symbol(id));
        let classes = symbol
            .parent
            .iter()
            .chain(&symbol.heirs)
            .filter(|&&class| library.symbol(class).kind == Kind::Class);
        let separator = if symbol.kind == Kind::Class { '.' } else { '#' };
        let mut keys: Vec<_> = classes
            .map(|&class| format!("{}{separator}{}", library.detail(class).key, symbol.name))
            .collect();
        keys.extend((keys.is_empty() && symbol.target == id).then(|| detail.key.clone()));
        keys
    }

    fn symbol(&self, id: SymbolId, detail: &Detail) -> Symbol {
        let symbol = self.library.symbol(id);
        let (semantics, signatures) =
            wire::write(&symbol.summary, &detail.signatures, detail.sections());
        let ancestors = symbol.ancestors.iter().filter(|&&base| self.is_listed(base));
        let aliases =
            self.aliases.get(&id).into_iter().flatten().filter(|alias| **alias != detail.key);
        Symbol {
            kind: symbol.kind,
            module: None,
            aliases: non_empty(aliases.cloned().collect()),
            signatures: non_empty(signatures),
            semantics,
            effects: None,
            stability: detail
                .deprecation
                .as_ref()
                .map(|notes| json!({"level": "deprecated", "notes": notes})),
            requires: non_empty(detail.requires.clone()),
            ancestors: non_empty(ancestors.map(|&base| self.library.detail(base).key).collect()),
        }
    }

    /// Gives a path from the top-level package on, since a manifest may travel.
    fn place(&self, detail: &Detail) -> Option<Place> {
        let Location { file, lines } = detail.location?;
        let file = self.library.about.files[file as usize].replace('\\', "/");
        let start = file.rfind(&format!("/{}/", top_level(detail.module()))).or(file.rfind('/'));
        let path = file[start.map_or(0, |slash| slash + 1)..].into();
        Some(Place { implementation: Artifact { path, lines: Some(vec![lines.0, lines.1]) } })
    }
}

impl Serialize for Symbols<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        let mut written = FxHashSet::default();
        for id in (0..self.library.symbols.len() as SymbolId).filter(|&id| self.is_listed(id)) {
            let detail = self.library.detail(id);
            let mut symbol = self.symbol(id, &detail);
            for key in self.keys(id, &detail).into_iter().filter(|key| written.insert(key.clone()))
            {
                symbol.module = key.split(':').next().map(str::to_owned);
                map.serialize_entry(&key, &symbol)?;
                self.places.borrow_mut().extend(self.place(&detail).map(|place| (key, place)));
            }
        }
        map.end()
    }
}

fn non_empty<T>(items: Vec<T>) -> Option<Vec<T>> {
    (!items.is_empty()).then_some(items)
}
