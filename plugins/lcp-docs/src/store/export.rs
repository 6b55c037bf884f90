//! Keeps manifests in the cache folder as lcp does: `<name>/<version>.lcp.json.gz`.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::json;

use super::manifest::{self, Artifact, Document, Header, Identity, OUR_TOOL, Symbol};
use super::wire;
use crate::library::{Kind, Library, Reach, SymbolId};
use crate::names::{same_version, slug, top_level, version_order};

/// The file for a manifest, if its name and version are safe as parts of a path.
pub fn path(cache_dir: &Path, name: &str, version: &str) -> Option<PathBuf> {
    let version = schema_version(version);
    is_plain(name).then(|| cache_dir.join(name).join(format!("{version}.lcp.json.gz")))
}

/// Tells whether a name or a version can be used as it is in a path or a URL.
pub fn is_plain(text: &str) -> bool {
    let is_allowed =
        |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '-' | '.' | '+' | '!');
    (1..=200).contains(&text.len())
        && text.chars().all(is_allowed)
        && !text.starts_with('.')
        && !text.contains("..")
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
            let found = file_name.trim_end_matches(".gz").strip_suffix(".lcp.json");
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

pub fn store(path: &Path, gzip_or_json: &[u8]) -> io::Result<()> {
    std::fs::create_dir_all(path.parent().unwrap_or(path))?;
    if manifest::is_gzip(gzip_or_json) {
        return atomic_write::replace(path, gzip_or_json);
    }
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    gzip.write_all(gzip_or_json)?;
    atomic_write::replace(path, gzip.finish()?)
}

pub fn write(path: &Path, library: &Library) -> io::Result<()> {
    let mut gzip =
        BufWriter::with_capacity(1 << 16, GzEncoder::new(Vec::new(), Compression::fast()));
    serde_json::to_writer(&mut gzip, &document(library))?;
    store(path, &gzip.into_inner()?.finish()?)
}

fn document(library: &Library) -> Document {
    let mut aliases = BTreeMap::<SymbolId, Vec<String>>::new();
    for (module, symbol) in library.offering_modules(|_| true) {
        let alias = format!("{}:{}", library.symbol(module).name, library.symbol(symbol).name);
        aliases.entry(library.symbol(symbol).target).or_default().push(alias);
    }
    let is_listed =
        |id: SymbolId| library.symbol(id).reach != Reach::Hidden || aliases.contains_key(&id);
    let (mut symbols, mut places) = (BTreeMap::new(), BTreeMap::new());
    for id in (0..library.symbols.len() as SymbolId).filter(|&id| is_listed(id)) {
        let (symbol, detail) = (library.symbol(id), library.detail(id));
        // lcp knows no inheritance, so a member is written under each well-known class that has it.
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
        let (semantics, signatures) =
            wire::write(&symbol.summary, &detail.signatures, detail.sections());
        for key in keys {
            let others = aliases
                .get(&id)
                .map(|all| all.iter().filter(|alias| **alias != key).cloned().collect::<Vec<_>>());
            let ancestors: Vec<_> = symbol
                .ancestors
                .iter()
                .filter(|&&base| is_listed(base))
                .map(|&base| library.detail(base).key)
                .collect();
            if let Some(location) = detail.location {
                let file = &library.about.files[location.file as usize];
                let package =
                    format!("{0}{1}{0}", std::path::MAIN_SEPARATOR, top_level(detail.module()));
                let path = file[file
                    .rfind(&package)
                    .or(file.rfind(std::path::MAIN_SEPARATOR))
                    .map_or(0, |at| at + 1)..]
                    .replace('\\', "/");
                let artifact =
                    Artifact { path, lines: Some(vec![location.lines.0, location.lines.1]) };
                places.insert(key.clone(), BTreeMap::from([("implementation".into(), artifact)]));
            }
            let written = Symbol {
                kind: symbol.kind,
                module: key.split(':').next().map(str::to_owned),
                aliases: others.filter(|others| !others.is_empty()),
                signatures: (!signatures.is_empty()).then(|| signatures.clone()),
                semantics: semantics.clone(),
                effects: None,
                stability: detail
                    .deprecation
                    .as_ref()
                    .map(|notes| json!({"level": "deprecated", "notes": notes})),
                requires: (!detail.requires.is_empty()).then(|| detail.requires.clone()),
                ancestors: (!ancestors.is_empty()).then_some(ancestors),
            };
            symbols.entry(key).or_insert(written);
        }
    }
    let about = &library.about;
    let manifest = Header {
        schema_version: "1.0".into(),
        library: Identity {
            name: about.name.clone(),
            version: schema_version(&about.version),
            language: about.language.clone(),
        },
        compatibility: None,
        generation: Some(json!({"tool": OUR_TOOL, "version": env!("CARGO_PKG_VERSION")})),
    };
    Document { manifest, symbols, deprecations: None, detailed_index: Some(places) }
}
