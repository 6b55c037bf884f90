//! Finds a module's files as Python's import system would, without running it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::Layout;
use crate::names::{is_identifier, is_importable, top_level};
use crate::stamps::Stamps;

/// Modules that a build of CPython may hold in the interpreter itself, with no file.
const BUILT_IN: &str = "array atexit binascii builtins cmath errno faulthandler gc itertools \
    marshal math mmap pyexpat select sys time unicodedata zlib _abc _ast _asyncio _bisect _blake2 \
    _codecs _collections _contextvars _csv _datetime _elementtree _frozen_importlib \
    _frozen_importlib_external _functools _heapq _imp _io _json _locale _md5 _opcode _operator \
    _pickle _random _sha1 _sha3 _signal _socket _sre _stat _statistics _string _struct _symtable \
    _thread _tokenize _tracemalloc _typing _warnings _weakref";
const BUILT_IN_HERE: &str = if cfg!(windows) {
    "nt msvcrt winreg _winapi"
} else {
    "posix pwd grp fcntl syslog _posixsubprocess"
};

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
}

impl<'a> Finder<'a> {
    pub fn new(layout: &'a Layout, stamps: &'a Stamps) -> Self {
        let mut path = [&layout.preferred[..], &layout.stdlib[..]].concat();
        let mut placed = BTreeMap::new();
        for site in &layout.sites {
            path.push(site.clone());
            stamps.watch_modules_in(site);
            for name in super::entries(site) {
                let read = || stamps.read(&site.join(&name)).unwrap_or_default();
                if name.ends_with(".pth") {
                    let is_path = |line: &&str| {
                        !line.is_empty() && !line.starts_with('#') && !line.starts_with("import ")
                    };
                    path.extend(
                        read().lines().map(str::trim).filter(is_path).map(|line| site.join(line)),
                    );
                } else if name.ends_with(".py")
                    && (name.starts_with("__editable__") || name.starts_with("_editable_impl_"))
                {
                    placed.extend(editable_mapping(&read()));
                }
            }
        }
        Self { layout, stamps, path, placed: Mutex::new(placed), listings: Mutex::default() }
    }

    /// Records where the interpreter found a module that the search path does not lead to.
    pub fn place(&self, name: &str, location: PathBuf) {
        self.placed.lock().insert(name.into(), location);
    }

    pub fn placed(&self) -> Vec<(String, PathBuf)> {
        self.placed.lock().clone().into_iter().collect()
    }

    pub fn find(&self, name: &str) -> Option<ModuleFiles> {
        let found = match name.rsplit_once('.') {
            Some((package, last)) => {
                self.find(package).and_then(|package| self.find_in(&package, last))
            }
            None => self.search(&self.path, name).or_else(|| built_in(name)),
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
            || built_in(name).is_some()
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
            file.is_file()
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
            if kind.is_symlink() {
                let Ok(target) = entry.path().canonicalize() else { continue };
                // A link back up the tree would make a package contain itself without end.
                if target.is_dir()
                    && folder.ancestors().any(|above| {
                        above.canonicalize().is_ok_and(|real| real.starts_with(&target))
                    })
                {
                    continue;
                }
                kind = target.metadata().map_or(kind, |target| target.file_type());
            }
            let (stem, suffix) = file.split_once('.').unwrap_or((&file, ""));
            let is_binary = matches!(suffix.rsplit('.').next(), Some("so" | "pyd"));
            let is_module = kind.is_file() && (is_binary || matches!(suffix, "py" | "pyi"));
            if is_identifier(stem) && (is_module || kind.is_dir() && suffix.is_empty()) {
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

fn built_in(name: &str) -> Option<ModuleFiles> {
    let is_known = BUILT_IN.split(' ').chain(BUILT_IN_HERE.split(' ')).any(|known| known == name);
    is_known.then(|| ModuleFiles { is_compiled: true, is_stdlib: true, ..ModuleFiles::default() })
}

/// Reads the pairs of module and path out of the import hook that setuptools
/// (`MAPPING = {...}`) or editables (`map_module(...)`) wrote.
fn editable_mapping(hook: &str) -> Vec<(String, PathBuf)> {
    let lines =
        hook.lines().filter(|line| line.starts_with("MAPPING") || line.contains(".map_module("));
    let quoted: Vec<_> =
        lines.flat_map(|line| line.split(['\'', '"']).skip(1).step_by(2)).collect();
    quoted
        .chunks_exact(2)
        .map(|pair| (pair[0].into(), pair[1].replace(r"\\", r"\").into()))
        .collect()
}
