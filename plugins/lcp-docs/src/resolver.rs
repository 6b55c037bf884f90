//! Gets a library from the first source that has it: the cache, a scan, the registry.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::JoinHandle;

use packhost_plugin_api::nearest;
use parking_lot::Mutex;

use crate::config::Settings;
use crate::environment::{
    self, CHOOSE_ANOTHER, Environment, Finder, Interpreter, Layout, Layouts, Project,
};
use crate::failure::Failure;
use crate::library::Library;
use crate::names::{is_identifier, is_within, same_version, slug};
use crate::scan::{self, Inspect};
use crate::stamps::Stamps;
use crate::store::cache::{self, Cached};
use crate::store::manifest::{self, Document};
use crate::store::{export, registry};

pub type Cancelled<'a> = &'a (dyn Fn() -> bool + Sync);

#[derive(Clone, Debug)]
pub struct Request {
    pub name: String,
    pub version: Option<String>,
    pub project: Project,
    /// Whether gaps that could wait must be filled now.
    pub is_thorough: bool,
}

impl Request {
    pub fn is_met_by(&self, library: &Library) -> bool {
        !self.is_thorough || !library.about.has_deferred_gaps
    }
}

#[derive(Clone, Copy, PartialEq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Cache,
    Scan,
    Registry,
    Manifest,
}

#[derive(Clone)]
pub struct Resolved {
    pub cached: Arc<Cached>,
    pub source: Source,
    /// Whether it describes the files that are installed, and not a manifest.
    pub is_installed: bool,
    pub installed_version: Option<String>,
    /// Whether resolving it again would give the same.
    pub is_settled: bool,
    pub python_version: Option<String>,
}

impl Resolved {
    pub fn library(&self) -> &Library {
        &self.cached.library
    }

    fn from_manifest(document: Document, source: Source, stamps: &Stamps) -> Self {
        let cached = Arc::new(Cached { library: document.into_library(), stamps: stamps.take() });
        Self {
            cached,
            source,
            is_installed: false,
            installed_version: None,
            is_settled: true,
            python_version: None,
        }
    }

    pub fn from_file(path: &Path) -> Result<Self, Failure> {
        let stamps = Stamps::default();
        stamps.watch(path);
        let document = manifest::read_file(path).map_err(|fault| {
            Failure::unresolved(
                format!("The manifest {} cannot be read: {fault}.", path.display()),
                "Mend the file, or the server's --manifest setting.",
            )
        })?;
        Ok(Self::from_manifest(document, Source::Manifest, &stamps))
    }
}

pub struct Resolver {
    pub settings: Settings,
    layouts: Layouts,
    exports: Mutex<Option<JoinHandle<()>>>,
}

impl Resolver {
    pub fn new(settings: Settings) -> Self {
        Self { settings, layouts: Layouts::default(), exports: Mutex::default() }
    }

    pub fn environment(&self, project: &Project) -> Result<Environment, Failure> {
        Environment::choose(self.settings.scan_python.as_deref(), project, &self.settings.env)
    }

    fn interpreter<'a>(
        &'a self,
        environment: &'a Environment,
        is_cancelled: Cancelled<'a>,
    ) -> Interpreter<'a> {
        Interpreter {
            python: &environment.python,
            env: &self.settings.env,
            timeout: self.settings.scan_timeout,
            is_cancelled,
        }
    }

    pub fn layout(
        &self,
        environment: &Environment,
        project: &Project,
        is_cancelled: Cancelled,
    ) -> Result<Layout, Failure> {
        let layout =
            self.layouts.of(self.interpreter(environment, is_cancelled), project.root.as_deref());
        layout.map_err(|fault| {
            Failure::unresolved(
                format!("The environment cannot be inspected: {fault}."),
                CHOOSE_ANOTHER,
            )
        })
    }

    /// Refuses a library that `--expose` does not allow under either of its names.
    pub fn check_exposed(&self, request: &Request, is_cancelled: Cancelled) -> Result<(), Failure> {
        let Some(exposed) = &self.settings.expose else { return Ok(()) };
        let under_other_name = || {
            let layout = self
                .layout(&self.environment(&request.project).ok()?, &request.project, is_cancelled)
                .ok()?;
            let stamps = Stamps::default();
            let finder = Finder::new(&layout, &stamps);
            let wanted = environment::identify(&request.name, &finder)?.roots;
            let allowed: Vec<_> = exposed
                .iter()
                .filter_map(|name| environment::identify(name, &finder))
                .flat_map(|library| library.roots)
                .collect();
            wanted
                .iter()
                .all(|root| allowed.iter().any(|allowed| is_within(root, allowed)))
                .then_some(())
        };
        if exposed.iter().any(|name| slug(name) == slug(&request.name))
            || under_other_name().is_some()
        {
            return Ok(());
        }
        let mut exposed = exposed.clone();
        exposed.sort();
        let message = format!("This server does not expose `{}`.", request.name);
        Err(Failure::new(
            "library_not_exposed",
            message,
            "Choose a library from `exposed`, or add this one to --expose.",
        )
        .with("exposed", exposed))
    }

    pub fn resolve(
        &self,
        request: &Request,
        environment: &Result<Environment, Failure>,
        is_cancelled: Cancelled,
    ) -> Result<Resolved, Failure> {
        let stamps = Stamps::default();
        let installed = environment
            .clone()
            .and_then(|environment| self.installed(request, &environment, &stamps, is_cancelled));
        let wanted = request.version.as_deref();
        let installed_version =
            installed.as_ref().ok().and_then(|resolved| resolved.installed_version.clone());
        if installed_version
            .as_deref()
            .is_some_and(|found| wanted.is_none_or(|wanted| same_version(wanted, found)))
        {
            return installed;
        }
        // The stamps of the failed search stay with a manifest, so that installing the library
        // ends its use.
        environment.iter().for_each(|environment| stamps.watch(&environment.python));
        let mut names = vec![request.name.as_str()];
        names.extend(
            installed.iter().flat_map(|resolved| resolved.library().about.distribution.as_deref()),
        );
        match (self.published(&names, wanted, is_cancelled), installed) {
            (Ok((document, source)), installed) => {
                let mut resolved = Resolved {
                    installed_version,
                    ..Resolved::from_manifest(document, source, &stamps)
                };
                if let (Ok(installed), Some(cached)) =
                    (installed, Arc::get_mut(&mut resolved.cached))
                {
                    cached.stamps.extend(installed.cached.stamps.iter().cloned());
                }
                Ok(resolved)
            }
            (Err(_), Ok(installed)) => Ok(installed),
            (Err(None), Err(failure)) => Err(failure),
            (Err(Some(fault)), Err(failure)) => Err(Failure {
                message: format!("{} The registry failed too: {fault}.", failure.message),
                ..failure
            }),
        }
    }

    /// The library as the environment has it.
    fn installed(
        &self,
        request: &Request,
        environment: &Environment,
        stamps: &Stamps,
        is_cancelled: Cancelled,
    ) -> Result<Resolved, Failure> {
        let (name, may_run) = (&request.name, self.settings.may_run_packages);
        let layout = self.layout(environment, &request.project, is_cancelled)?;
        let file = self
            .settings
            .cache_dir
            .as_ref()
            .map(|folder| cache::path(folder, &slug(name), (name, &layout, may_run)));
        let (cached, source, is_settled) = match file
            .as_deref()
            .and_then(cache::read)
            .filter(|cached| request.is_met_by(&cached.library))
        {
            Some(cached) => (cached, Source::Cache, true),
            None => {
                let scan =
                    self.scan(request, environment, &Finder::new(&layout, stamps), is_cancelled)?;
                let cached = Cached { stamps: stamps.take(), library: scan.library };
                if let Some(Err(error)) =
                    file.filter(|_| scan.is_settled).map(|file| cache::write(&file, &cached))
                {
                    tracing::warn!("{name} was not cached: {error}");
                }
                (cached, Source::Scan, scan.is_settled)
            }
        };
        let cached = Arc::new(cached);
        if is_settled {
            self.export(&cached, source == Source::Scan);
        }
        let installed_version = Some(cached.library.about.version.clone());
        Ok(Resolved {
            cached,
            source,
            is_installed: true,
            installed_version,
            is_settled,
            python_version: Some(layout.version),
        })
    }

    fn scan(
        &self,
        request: &Request,
        environment: &Environment,
        finder: &Finder,
        is_cancelled: Cancelled,
    ) -> Result<scan::Scan, Failure> {
        let (name, python) = (&request.name, environment.python.display());
        let interpreter = self.interpreter(environment, is_cancelled);
        let may_run = self.settings.may_run_packages;
        finder.stamps.watch(&environment.python);
        let installed = environment::identify(name, finder).or_else(|| {
            finder.place(
                name,
                (may_run && is_identifier(name))
                    .then(|| scan::locate(interpreter, finder.layout, name))??,
            );
            environment::identify(name, finder)
        });
        let Some(installed) = installed else {
            let known = environment::installed_names(finder);
            if known.iter().any(|known| slug(known) == slug(name)) {
                return Err(Failure::unresolved(
                    format!("`{name}` is installed for {python}, but has no module to import."),
                    "Resolve the library that it describes or depends on.",
                ));
            }
            let guess = nearest(name, known.iter().map(String::as_str))
                .filter(|_| self.settings.expose.is_none());
            let guess = guess.map(|guess| format!("Did you mean `{guess}`? ")).unwrap_or_default();
            let message = format!(
                "`{name}` is not installed for {python}, as a module or as a distribution."
            );
            return Err(Failure::unresolved(
                message,
                format!("{guess}Check the name, or install it there. {CHOOSE_ANOTHER}"),
            ));
        };
        let inspect = match (may_run, request.is_thorough) {
            (false, _) => Inspect::Never,
            (true, false) => Inspect::IfUrgent,
            (true, true) => Inspect::Always,
        };
        scan::scan(installed, finder, interpreter, inspect).map_err(|fault| {
            Failure::unresolved(
                format!("`{name}` could not be scanned for {python}: {fault}."),
                "Resolve one of its subpackages, or reinstall it.",
            )
        })
    }

    /// A manifest from the cache or the registry. The error is the registry's, if one is set.
    fn published(
        &self,
        names: &[&str],
        version: Option<&str>,
        is_cancelled: Cancelled,
    ) -> Result<(Document, Source), Option<String>> {
        let cache_dir = self.settings.cache_dir.as_deref();
        if let Some(document) =
            names.iter().find_map(|name| export::find(cache_dir?, name, version))
        {
            return Ok((document, Source::Cache));
        }
        // A registry files libraries under their distribution's name.
        let name = names[names.len() - 1];
        let (document, bytes) = registry::fetch(
            &http_client::Client::from_env(self.settings.env.iter()),
            self.settings.registry.as_deref().ok_or(None)?,
            name,
            version,
            is_cancelled,
        )?;
        let library = &document.manifest.library;
        let mut folders = vec![slug(name), library.name.clone()];
        folders.dedup();
        for file in
            folders.iter().filter_map(|folder| export::path(cache_dir?, folder, &library.version))
        {
            warn_unless_written(&file, export::store(&file, &bytes));
        }
        Ok((document, Source::Registry))
    }

    /// Writes the manifest for lcp on a thread of its own.
    fn export(&self, cached: &Arc<Cached>, is_new: bool) {
        let about = &cached.library.about;
        let file = self
            .settings
            .cache_dir
            .as_ref()
            .and_then(|folder| export::path(folder, &about.name, &about.version));
        let Some(file): Option<PathBuf> = file.filter(|file| is_new || !file.exists()) else {
            return;
        };
        let mut exports = self.exports.lock();
        // Each waits for the one before, so that the newest scan is written last and one core is
        // left for requests.
        let (cached, previous) = (cached.clone(), exports.take());
        let write = move || {
            previous.into_iter().for_each(|previous| drop(previous.join()));
            warn_unless_written(&file, export::write(&file, &cached.library));
        };
        *exports = std::thread::Builder::new().name("lcp-export".into()).spawn(write).ok();
    }

    pub fn finish_exports(&self) {
        let last = self.exports.lock().take();
        last.into_iter().for_each(|export| drop(export.join()));
    }
}

fn warn_unless_written(file: &Path, outcome: std::io::Result<()>) {
    if let Err(error) = outcome {
        tracing::warn!("{} was not written: {error}", file.display());
    }
}
