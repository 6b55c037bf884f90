//! Maps between distribution names and import names, through installers' records.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Finder, editables, entries, setting};
use crate::names::{is_importable, is_within, slug};

/// Top-level folders that get installed by mistake.
const STRAYS: [&str; 9] =
    ["tests", "test", "docs", "doc", "examples", "benchmarks", "scripts", "build", "setup"];

/// A library as it is installed.
pub struct Installed {
    /// The modules to document, the main one first.
    pub roots: Vec<String>,
    pub distribution: Option<String>,
    pub version: Option<String>,
}

struct Distribution {
    name: String,
    version: String,
    records: PathBuf,
}

/// Finds the library that `name` means, be it an import name or a distribution's.
pub fn identify(name: &str, finder: &Finder) -> Option<Installed> {
    let all = distributions(finder);
    let namesake = all.iter().find(|distribution| slug(&distribution.name) == slug(name));
    let provided = namesake.map(|distribution| distribution.modules(finder)).unwrap_or_default();
    let import = |name: &str| {
        let files = name.split('.').all(is_importable).then(|| finder.find(name))??;
        // A stray folder must not hide the distribution of the same name.
        let is_stray = files.is_namespace()
            && !provided.is_empty()
            && !provided.iter().any(|module| is_within(module, name));
        (!is_stray).then(|| (name.to_owned(), files))
    };
    let other_spelling = || {
        let mut known = finder.names_in(&finder.path).into_iter();
        let is_same = |known: &String| !known.starts_with('_') && slug(known) == slug(name);
        provided.is_empty().then(|| import(&known.find(is_same)?))?
    };
    let Some((root, files)) = import(name).or_else(other_spelling) else {
        return namesake
            .filter(|_| !provided.is_empty())
            .map(|found| found.installed(provided, finder));
    };
    if files.is_stdlib {
        return Some(Installed {
            roots: vec![root],
            distribution: None,
            version: Some(finder.layout.version.clone()),
        });
    }
    let provides = |modules: &[String]| modules.iter().any(|module| is_within(&root, module));
    let owner = namesake.filter(|_| provides(&provided)).or_else(|| {
        let mut likely: Vec<_> = all.iter().collect();
        likely.sort_by_key(|other| !slug(&other.name).contains(&slug(&root)));
        likely
            .into_iter()
            .find(|other| other.may_provide(&root, finder) && provides(&other.modules(finder)))
    });
    // Metadata on the path does not describe a module that shadows it from PYTHONPATH.
    let location = files.source.as_ref().or(files.folders.first());
    let is_shadow = |owner: &&Distribution| {
        let is_apart = |folder: &PathBuf| {
            location.is_some_and(|file| file.starts_with(folder))
                && !owner.records.starts_with(folder)
        };
        finder.layout.preferred.iter().any(is_apart)
    };
    Some(match owner.or(namesake).filter(|owner| !is_shadow(owner)) {
        Some(owner) => owner.installed(vec![root], finder),
        None => Installed { roots: vec![root], distribution: None, version: None },
    })
}

/// Lists the names that [`identify`] would know.
pub fn installed_names(finder: &Finder) -> Vec<String> {
    let mut names = finder.names_in(&finder.path);
    names.extend(distributions(finder).into_iter().map(|distribution| distribution.name));
    names
}

fn distributions(finder: &Finder) -> Vec<Distribution> {
    let folders = finder.path.iter().filter(|folder| !finder.layout.stdlib.contains(folder));
    let in_folder = |folder: &PathBuf| {
        let found = entries(folder).into_iter().filter_map(|entry| {
            let stem =
                entry.strip_suffix(".dist-info").or_else(|| entry.strip_suffix(".egg-info"))?;
            let mut parts = stem.split('-').map(str::to_owned);
            Some(Distribution {
                name: parts.next()?,
                version: parts.next().unwrap_or_default(),
                records: folder.join(&entry),
            })
        });
        found.collect::<Vec<_>>()
    };
    folders.flat_map(in_folder).collect()
}

impl Distribution {
    fn installed(&self, roots: Vec<String>, finder: &Finder) -> Installed {
        let metadata = ["METADATA", "PKG-INFO"]
            .iter()
            .map(|file| self.record(file, finder))
            .find(|text| !text.is_empty());
        let stated =
            |key| metadata.as_deref().and_then(|text| setting(text, key)).map(str::to_owned);
        Installed {
            roots,
            distribution: stated("Name").or_else(|| Some(self.name.clone())),
            version: stated("Version")
                .or_else(|| Some(self.version.clone()))
                .filter(|version| !version.is_empty()),
        }
    }

    fn record(&self, file: &str, finder: &Finder) -> String {
        finder.record(&self.records.join(file))
    }

    /// A quick test that spares listing the modules of most distributions.
    fn may_provide(&self, module: &str, finder: &Finder) -> bool {
        let top = crate::names::top_level(module);
        let record = self.record("RECORD", finder);
        record.is_empty() || record.contains(top) || record.contains(".pth,")
    }

    /// Lists the importable packages and modules that it installed, the main one first.
    fn modules(&self, finder: &Finder) -> Vec<String> {
        finder.stamps.watch(&self.records);
        let record = self.record("RECORD", finder);
        let site = self.records.parent().unwrap_or(Path::new(""));
        let mut paths = BTreeSet::new();
        for file in record.lines().filter_map(|line| line.split(',').next()) {
            match file.rsplit_once('.') {
                Some((_, "py" | "so" | "pyd")) => {
                    paths.extend(
                        file.split('.')
                            .next()
                            .map(|path| path.trim_end_matches("/__init__").replace('/', ".")),
                    );
                }
                // An editable install records only the file that points at its sources.
                Some((_, "pth")) => {
                    let pointer = finder.record(&site.join(file));
                    let folders: Vec<_> = editables::added_folders(&pointer, site)
                        .filter(|folder| folder != site && finder.path.contains(folder))
                        .collect();
                    let is_package = |name: &String| {
                        finder
                            .find(name)
                            .is_some_and(|files| files.is_runnable() && name != "conftest")
                    };
                    paths.extend(finder.names_in(&folders).into_iter().filter(is_package));
                }
                _ => {}
            }
        }
        if paths
            .iter()
            .all(|path| path.starts_with("__editable__") || path.starts_with("_editable_impl_"))
        {
            paths = self
                .record("top_level.txt", finder)
                .split_whitespace()
                .map(str::to_owned)
                .collect();
            paths.extend(
                finder
                    .placed()
                    .into_iter()
                    .map(|(name, _)| name)
                    .filter(|name| slug(name) == slug(&self.name)),
            );
        }
        // In sorted order a package comes just before all that it holds.
        let mut modules: Vec<String> = Vec::new();
        for path in paths.into_iter().filter(|path| path.split('.').all(is_importable)) {
            if !modules.last().is_some_and(|last| is_within(&path, last))
                && finder.find(&path).is_some()
            {
                modules.push(path);
            }
        }
        let is_wanted = |module: &String| {
            !module.starts_with('_') && !STRAYS.contains(&crate::names::top_level(module))
        };
        if modules.iter().any(is_wanted) {
            modules.retain(is_wanted);
        }
        modules.sort_by_key(|module| slug(module) != slug(&self.name));
        modules
    }
}
