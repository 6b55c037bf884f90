//! Finds a module's files as Python's import system would, without running it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use packhost_plugin_api::text::listed;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::built_in::is_built_in;
use super::{Layout, editables, entries, real};
use crate::names::{is_identifier, is_importable, top_level};
use crate::stamps::Stamps;
use crate::text::read_text;

#[derive(Clone, Debug, Default)]
pub struct ModuleFiles {
    pub source: Option<PathBuf>,
    pub stub: Option<PathBuf>,
    /// Whether it exists only as compiled code, in `binary` or in the interpreter.
    pub is_compiled: bool,
    /// With a `source`, it was compiled from that and is what runs.
    pub binary: Option<PathBuf>,
    /// Where its submodules are. A namespace package may have several.
    pub folders: Vec<PathBuf>,
    pub is_stdlib: bool,
}

impl ModuleFiles {
    pub fn is_runnable(&self) -> bool {
        self.source.is_some() || self.is_compiled
    }

    pub fn is_namespace(&self) -> bool {
        !self.is_runnable() && self.stub.is_none()
    }
}

/// What one folder holds under one module name.
#[derive(Default)]
struct Candidate {
    source: bool,
    stub: bool,
    binary: Option<String>,
    folder: bool,
}

type Listing = BTreeMap<String, Candidate>;

pub struct Finder<'a> {
    pub layout: &'a Layout,
    pub stamps: &'a Stamps,
    /// The search path, `.pth` entries included.
    pub path: Vec<PathBuf>,
    /// Modules that an import hook places, as editable installs do.
    placed: Mutex<BTreeMap<String, PathBuf>>,
    listings: Mutex<FxHashMap<PathBuf, Arc<Listing>>>,
    /// The places outside the environment that its links were followed to.
    link_targets: Mutex<BTreeSet<PathBuf>>,
    /// The links and `.pth` entries that were not followed.
    refused: Mutex<BTreeSet<PathBuf>>,
}

impl<'a> Finder<'a> {
    pub fn new(layout: &'a Layout, stamps: &'a Stamps) -> Self {
        let mut finder = Self {
            layout,
            stamps,
            path: Vec::new(),
            placed: Mutex::default(),
            listings: Mutex::default(),
            link_targets: Mutex::default(),
            refused: Mutex::default(),
        };
        let mut path = [&layout.preferred[..], &layout.stdlib[..]].concat();
        for site in layout.sites.iter().filter(|site| finder.admits(site)) {
            path.push(site.clone());
            stamps.watch_modules_in(site);
            for name in entries(site) {
                let read = || {
                    stamps.watch(&site.join(&name));
                    finder.record(&site.join(&name))
                };
                if name.ends_with(".pth") {
                    path.extend(editables::added_folders(&read(), site));
                } else if name.ends_with(".py")
                    && (name.starts_with("__editable__") || name.starts_with("_editable_impl_"))
                {
                    for (name, location) in editables::mapping(&read()) {
                        finder.place(name, location);
                    }
                }
            }
        }
        path.retain(|folder| finder.admits(folder));
        finder.path = path;
        finder
    }

    fn admits(&self, folder: &Path) -> bool {
        let is_admitted = self.layout.trust.admits_folder(folder);
        if !is_admitted {
            self.refused.lock().insert(folder.into());
        }
        is_admitted
    }

    /// Where a path that may be or pass a link really leads, unless that is out of bounds.
    fn follow(&self, path: &Path) -> Option<PathBuf> {
        let (trust, target) = (&self.layout.trust, real(path)?);
        if !trust.admits_link(path, &target) {
            self.refused.lock().insert(path.into());
            return None;
        } else if !trust.is_in_environment(&target) {
            // uv links each file of each package into one store.
            let is_store = |folder: &&Path| {
                folder
                    .file_name()
                    .is_some_and(|name| name.to_string_lossy().starts_with("archive-v"))
            };
            let project = trust.project().filter(|_| trust.is_in_project(&target));
            let whole = target.ancestors().find(is_store).or(project);
            self.link_targets.lock().insert(whole.unwrap_or(&target).into());
        }
        Some(target)
    }

    /// Reads one of the files that installers leave. One that cannot be read says nothing.
    pub fn record(&self, path: &Path) -> String {
        self.follow(path).and_then(|file| read_text(&file).ok()).unwrap_or_default()
    }

    pub fn link_targets(&self) -> BTreeSet<PathBuf> {
        self.link_targets.lock().clone()
    }

    /// Names the links and `.pth` entries that were passed over so far.
    pub fn refusal(&self) -> Option<String> {
        let refused = self.refused.lock();
        let paths = listed(refused.iter().map(|path| path.to_string_lossy()), 3);
        (!refused.is_empty())
            .then(|| format!("These lead out of the environment, and were not followed: {paths}."))
    }

    fn place(&self, name: String, location: PathBuf) {
        if location.parent().is_some_and(|folder| self.admits(folder)) {
            self.placed.lock().insert(name, location);
        }
    }

    /// Looks for a top-level module in the projects that were installed as editable. Some build
    /// tools leave no other trace of it than a hook that would have to be run.
    pub fn place_editable(&self, name: &str) {
        let records = self.layout.sites.iter().flat_map(|site| {
            let names = entries(site).into_iter().filter(|name| name.ends_with(".dist-info"));
            names.map(|name| site.join(name).join("direct_url.json"))
        });
        let projects = records.filter_map(|record| editables::project(&self.record(&record)));
        let folders = projects.flat_map(|project| ["src", "python", ""].map(|at| project.join(at)));
        let mut locations = folders.map(|folder| folder.join(name));
        if let Some(location) = locations.find(|location| location.join("__init__.py").is_file()) {
            self.place(name.into(), location);
        }
    }

    fn built_in(&self, name: &str) -> Option<ModuleFiles> {
        // Every other build for Unix has this module as a file.
        let has_file = |folder: &PathBuf| self.listing(folder).contains_key("termios");
        is_built_in(name, || cfg!(unix) && !self.layout.stdlib.iter().any(has_file))
            .then(|| ModuleFiles { is_compiled: true, is_stdlib: true, ..ModuleFiles::default() })
    }

    pub fn placed(&self) -> Vec<(String, PathBuf)> {
        self.placed.lock().clone().into_iter().collect()
    }

    pub fn find(&self, name: &str) -> Option<ModuleFiles> {
        let found = match name.rsplit_once('.') {
            Some((package, last)) => {
                self.find(package).and_then(|package| self.find_in(&package, last))
            }
            None => self.search(&self.path, name).or_else(|| self.built_in(name)),
        };
        match found {
            Some(found) if !found.is_namespace() => Some(found),
            namespace => self.find_placed(name).or(namespace),
        }
    }

    /// Tells whether a module can be imported. Without sight of the standard library,
    /// anything may be.
    pub fn is_installed(&self, name: &str) -> bool {
        if name.contains('.') {
            return self
                .find(name)
                .is_some_and(|files| files.is_runnable() || !files.folders.is_empty());
        }
        self.layout.stdlib.is_empty()
            || self.path.iter().any(|folder| self.listing(folder).contains_key(name))
            || self.placed.lock().keys().any(|placed| top_level(placed) == name)
            || self.built_in(name).is_some()
            || name == "__main__"
    }

    pub fn find_in(&self, package: &ModuleFiles, name: &str) -> Option<ModuleFiles> {
        let found = self.search(&package.folders, name)?;
        Some(ModuleFiles { is_stdlib: package.is_stdlib, ..found })
    }

    /// Finds a module's file in a separate `-stubs` package (PEP 561).
    pub fn separate_stub(&self, name: &str) -> Option<PathBuf> {
        let mut parts = name.split('.');
        let package = format!("{}-stubs", parts.next()?);
        let below: PathBuf = parts.collect();
        let packages = self.layout.sites.iter().map(|site| site.join(&package));
        let mut files = packages.filter(|package| package.is_dir()).flat_map(|package| {
            let module = package.join(&below);
            [module.join("__init__.pyi"), module.with_extension("pyi")]
        });
        files.find(|file| {
            self.stamps.watch(file);
            file.is_file() && self.follow(file).is_some()
        })
    }

    fn find_placed(&self, name: &str) -> Option<ModuleFiles> {
        let location = self.placed.lock().get(name).cloned()?;
        let location = if location.ends_with("__init__.py") {
            location.parent()?.to_owned()
        } else {
            location
        };
        let stem = location.file_name()?.to_str()?.split('.').next()?;
        self.search(&[location.parent()?.to_owned()], stem)
    }

    /// Names the modules that lie in `folders`, in order.
    pub fn names_in(&self, folders: &[PathBuf]) -> Vec<String> {
        let mut names = Vec::new();
        for folder in folders {
            names.extend(self.listing(folder).keys().filter(|name| is_importable(name)).cloned());
        }
        names.sort_unstable();
        names.dedup();
        names
    }

    fn search(&self, folders: &[PathBuf], name: &str) -> Option<ModuleFiles> {
        // A stub or a bare folder counts only if nothing later on the path can run.
        let mut weak = ModuleFiles::default();
        for folder in folders {
            let listing = self.listing(folder);
            let Some(candidate) = listing.get(name) else { continue };
            let mut found = files(folder, name, candidate);
            if candidate.folder {
                let inside = folder.join(name);
                let init = self
                    .listing(&inside)
                    .get("__init__")
                    .map(|init| files(&inside, "__init__", init));
                match init {
                    Some(init) if init.is_runnable() || !found.is_runnable() => {
                        found = ModuleFiles { folders: vec![inside], ..init }
                    }
                    // A folder of stubs beside a compiled module describes that module and those within it.
                    Some(init) => {
                        (found.stub, found.folders) = (found.stub.or(init.stub), vec![inside])
                    }
                    None if !found.is_runnable() => found.folders = vec![inside],
                    None => {}
                }
            }
            if found.is_runnable() {
                return Some(ModuleFiles {
                    is_stdlib: self.layout.stdlib.contains(folder),
                    ..found
                });
            }
            weak.stub = weak.stub.or(found.stub);
            weak.folders.extend(found.folders);
        }
        (weak.stub.is_some() || !weak.folders.is_empty()).then_some(weak)
    }

    fn listing(&self, folder: &Path) -> Arc<Listing> {
        if let Some(listing) = self.listings.lock().get(folder) {
            return listing.clone();
        }
        self.stamps.watch_modules_in(folder);
        let mut listing = Listing::new();
        for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
            let (Ok(file), Ok(mut kind)) = (entry.file_name().into_string(), entry.file_type())
            else {
                continue;
            };
            let (stem, suffix) = file.split_once('.').unwrap_or((&file, ""));
            let is_binary = matches!(suffix.rsplit('.').next(), Some("so" | "pyd"));
            if !is_identifier(stem) || !is_binary && !matches!(suffix, "" | "py" | "pyi") {
                continue;
            }
            if kind.is_symlink() {
                let Some(target) = self.follow(&entry.path()) else { continue };
                // A link back up the tree would make a package contain itself without end.
                if target.is_dir()
                    && folder
                        .ancestors()
                        .any(|above| real(above).is_some_and(|real| real.starts_with(&target)))
                {
                    continue;
                }
                kind = target.metadata().map_or(kind, |target| target.file_type());
            }
            if kind.is_dir() && suffix.is_empty() || kind.is_file() && !suffix.is_empty() {
                let candidate = listing.entry(stem.into()).or_default();
                match suffix {
                    "" => candidate.folder = true,
                    "py" => candidate.source = true,
                    "pyi" => candidate.stub = true,
                    _ => candidate.binary = Some(file),
                }
            }
        }
        let listing = Arc::new(listing);
        self.listings.lock().insert(folder.into(), listing.clone());
        listing
    }
}

/// A binary beside its source was compiled from it, so the source speaks for both.
fn files(folder: &Path, name: &str, candidate: &Candidate) -> ModuleFiles {
    let binary = candidate.binary.as_ref().map(|file| folder.join(file));
    ModuleFiles {
        source: candidate.source.then(|| folder.join(format!("{name}.py"))),
        stub: candidate.stub.then(|| folder.join(format!("{name}.pyi"))),
        is_compiled: binary.is_some() && !candidate.source,
        binary,
        ..ModuleFiles::default()
    }
}
