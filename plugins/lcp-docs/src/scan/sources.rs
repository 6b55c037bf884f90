//! Loads modules: a library's own in parallel, and others' as the linker reaches them.

use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::outline::Outline;
use super::read::{self, Setting};
use crate::environment::{Finder, ModuleFiles};
use crate::names::{is_within, last_part};

pub const MAX_MODULES: usize = 50_000;
const MAX_PACKAGE_DEPTH: usize = 16;
/// Larger files are parsed one at a time, so that their syntax trees do not add up.
const LARGE_FILE_BYTES: usize = 1 << 20;
static LARGE_FILE: parking_lot::Mutex<()> = parking_lot::Mutex::new(());

/// The parts of a module's name that mark scripts or the machinery of tests.
pub const TOOLING: [&str; 8] =
    ["scripts", "script", "bin", "examples", "benchmarks", "test", "testing", "setup"];
/// The modules that do their work when they are imported.
pub const SCRIPTS: [&str; 3] = ["__main__", "conftest", "tests"];

pub struct Module {
    pub name: String,
    pub files: ModuleFiles,
    pub source: Option<Outline>,
    pub stub: Option<Outline>,
    /// Why a file of it could not be read.
    pub faults: Vec<String>,
}

pub struct Sources<'a> {
    pub finder: &'a Finder<'a>,
    pub roots: &'a [String],
    /// The library's modules, in order.
    pub own: Vec<Arc<Module>>,
    loaded: FxHashMap<String, Option<Arc<Module>>>,
}

impl<'a> Sources<'a> {
    pub fn read(
        finder: &'a Finder<'a>,
        roots: &'a [String],
        is_cancelled: &(dyn Fn() -> bool + Sync),
    ) -> Result<Self, String> {
        let mut found = Vec::new();
        for root in roots {
            if let Some(files) = finder.find(root) {
                walk(finder, root.clone(), files, &mut found);
            }
        }
        if found.len() > MAX_MODULES {
            return Err(format!("it has more than {MAX_MODULES} modules"));
        }
        let load = |(at, (name, files))| {
            (at % 64 != 0 || !is_cancelled()).then(|| Arc::new(load(finder, name, files)))
        };
        let own: Option<Vec<_>> = repo_files::parallel(|| {
            found.into_par_iter().enumerate().with_max_len(1).map(load).collect()
        });
        let own = own.ok_or("the call was cancelled")?;
        let loaded = own.iter().map(|module| (module.name.clone(), Some(module.clone()))).collect();
        Ok(Self { finder, roots, own, loaded })
    }

    pub fn is_own(&self, module: &str) -> bool {
        self.roots.iter().any(|root| is_within(module, root))
    }

    /// Tells whether a module is in the package that implements a root, as `_pytest` does `pytest`.
    pub fn is_in_twin(&self, module: &str) -> bool {
        module.strip_prefix('_').is_some_and(|twin| self.is_own(twin))
    }

    /// The modules of such a package that the library has led to, in order.
    pub fn twins(&self) -> Vec<Arc<Module>> {
        let loaded = self.loaded.values().flatten();
        let mut twins: Vec<_> = loaded.filter(|it| self.is_in_twin(&it.name)).cloned().collect();
        twins.sort_by(|a, b| a.name.cmp(&b.name));
        twins
    }

    /// Tells whether users are not meant to import from the module that they would call `name`.
    pub fn is_private(&self, name: &str, module: &Module) -> bool {
        let root = self.roots.iter().find(|root| is_within(name, root));
        let below = &name[root.map_or(0, String::len)..];
        let is_in_tooling = below.split('.').rev().skip(1).any(is_tooling);
        below.contains("._") || is_in_tooling && module.files.folders.is_empty()
    }

    pub fn loaded(&self, name: &str) -> Option<Arc<Module>> {
        self.loaded.get(name)?.clone()
    }

    pub fn get(&mut self, name: &str) -> Option<Arc<Module>> {
        if !self.loaded.contains_key(name) {
            let module =
                self.finder.find(name).map(|files| Arc::new(load(self.finder, name.into(), files)));
            self.loaded.insert(name.into(), module);
        }
        self.loaded(name)
    }

    /// Frees the outlines on another thread, since nobody needs to wait for that.
    pub fn discard(self) {
        let modules = (self.own, self.loaded);
        rayon::spawn(move || drop(modules));
    }

    pub fn faults(&self) -> Vec<String> {
        self.own.iter().flat_map(|module| &module.faults).cloned().collect()
    }
}

/// Tests and entry points are no API, and bundled copies of other libraries are not this one's.
fn is_skipped(name: &str) -> bool {
    matches!(name, "tests" | "conftest" | "_vendor" | "vendor" | "_vendored" | "vendored")
        || name.starts_with("test_")
        || name.starts_with("__")
}

fn walk(finder: &Finder, name: String, files: ModuleFiles, found: &mut Vec<(String, ModuleFiles)>) {
    let before = found.len();
    found.push((name.clone(), files.clone()));
    if name.matches('.').count() < MAX_PACKAGE_DEPTH {
        for child in finder.names_in(&files.folders).into_iter().filter(|child| !is_skipped(child))
        {
            if let Some(files) =
                finder.find_in(&files, &child).filter(|_| found.len() <= MAX_MODULES)
            {
                walk(finder, format!("{name}.{child}"), files, found);
            }
        }
    }
    // A folder of data is no package.
    if files.is_namespace() && found.len() == before + 1 {
        found.pop();
    }
}

fn load(finder: &Finder, name: String, mut files: ModuleFiles) -> Module {
    // Separate stubs are often of another version, so they never speak where there is source.
    if files.is_compiled && files.stub.is_none() {
        files.stub = finder.separate_stub(&name);
    }
    let python_version = finder.layout.version_numbers();
    let mut faults = Vec::new();
    let mut outline = |path: &Path, is_stub| {
        let setting = Setting {
            module: &name,
            is_package: !files.folders.is_empty(),
            is_stub,
            python_version: &python_version,
            is_installed: &|module| finder.is_installed(module),
        };
        let outline =
            finder.stamps.read(path).map_err(|error| error.to_string()).and_then(|text| {
                let _alone = (text.len() > LARGE_FILE_BYTES).then(|| LARGE_FILE.lock());
                read::outline(&text, setting)
            });
        outline.map_err(|fault| faults.push(format!("{} ({fault})", path.display()))).ok()
    };
    let source = files.source.as_deref().and_then(|path| outline(path, false));
    let stub = files.stub.as_deref().and_then(|path| outline(path, true));
    files.binary.iter().for_each(|binary| finder.stamps.watch(binary));
    Module { name, files, source, stub, faults }
}

fn is_tooling(part: &str) -> bool {
    TOOLING.contains(&part)
}

impl Module {
    /// Whether a test that reading cannot decide chooses among several bindings of `name`.
    pub fn has_rival_bindings(&self, name: &str) -> bool {
        let history = self.source.iter().flat_map(|source| source.scope.history(name));
        history.filter(|binding| binding.is_conditional).count() > 1
    }

    /// Whether importing it could do a script's work. A package's own start-up does not count.
    pub fn may_be_script(&self) -> bool {
        // A module that fills its own namespace, or tries backends, has to act in order to do so.
        let acts = self
            .source
            .as_ref()
            .is_some_and(|source| source.acts && !source.is_dynamic && !source.may_refuse);
        self.name.split('.').skip(1).any(is_tooling)
            || self.files.folders.is_empty()
                && (acts || matches!(last_part(&self.name), "main" | "cli"))
    }
}
