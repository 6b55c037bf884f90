//! Gets a library from the first source that has it: the cache, a scan, the registry.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::JoinHandle;

use packhost_plugin_api::text::nearest;
use parking_lot::Mutex;

use crate::child::Interpreter;
use crate::config::Settings;
use crate::environment::{
    self, CHOOSE_ANOTHER, Environment, Finder, Installations, Layout, Project,
};
use crate::failure::Failure;
use crate::job::Job;
use crate::library::Library;
use crate::names::{is_identifier, is_within, same_version, slug};
use crate::scan::{self, Depth, Probe, Status};
use crate::stamps::Stamps;
use crate::store::cache::{self, Cached};
use crate::store::export;
use crate::store::manifest::{self, Document};
use crate::store::probes::Probes;
use crate::store::registry::Registry;

#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub name: String,
    pub version: Option<String>,
    pub project: Project,
}

impl Request {
    pub fn installed(name: &str, project: Project) -> Self {
        Self { name: name.into(), version: None, project }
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
    pub probes: Arc<Probes>,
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
            probes: Arc::default(),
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
    installations: Installations,
    exports: Mutex<Option<JoinHandle<()>>>,
}

impl Resolver {
    pub fn new(settings: Settings) -> Self {
        Self { settings, installations: Installations::default(), exports: Mutex::default() }
    }

    pub fn environment(&self, project: &Project) -> Result<Environment, Failure> {
        Environment::choose(self.settings.scan_python.as_deref(), project, &self.settings.env)
    }

    /// The interpreter that may import packages, or why none may.
    pub fn interpreter<'a>(&'a self, layout: &'a Layout) -> Result<Interpreter<'a>, String> {
        let Settings { env, scan_timeout, wants_sandbox, may_run_packages, .. } = &self.settings;
        may_run_packages.then_some(()).ok_or("--scan-mode inprocess runs no package code")?;
        Interpreter::of(layout, env, *scan_timeout, *wants_sandbox)
    }

    /// The package that a dotted path starts with. That is its first name, or more where several
    /// distributions share that as a namespace, as they do `google`.
    pub fn package_of(&self, path: &str, project: &Project, job: &Job) -> Option<String> {
        let layout = self.layout(&self.environment(project).ok()?, project, job).ok()?;
        let stamps = Stamps::default();
        let finder = Finder::new(&layout, &stamps);
        let ends = path.match_indices('.').map(|(at, _)| at).chain([path.len()]);
        let mut found = ends.map_while(|end| Some((&path[..end], finder.find(&path[..end])?)));
        found.find(|(_, files)| !files.is_namespace()).map(|(name, _)| name.into())
    }

    /// Asks the interpreter about paths in a library. The error says why it was not asked.
    pub fn probe(
        &self,
        request: &Request,
        environment: Option<&Environment>,
        resolved: &Resolved,
        paths: &[String],
        job: &Job,
    ) -> Result<BTreeMap<String, Probe>, String> {
        let environment = environment.filter(|_| resolved.is_installed);
        let environment =
            environment.ok_or("these docs come from a manifest, which may not list it")?;
        let layout = self.layout(environment, &request.project, job).map_err(|it| it.message)?;
        let stamps = Stamps::default();
        let finder = Finder::new(&layout, &stamps);
        // Finding the library again shows the sandbox where its links lead.
        find(&resolved.library().about.name, &finder);
        scan::probe(paths, self.interpreter(&layout)?, &finder, job).or_else(|reason| {
            let failed =
                || Probe { status: Status::Failed, reason: reason.clone(), ..Probe::default() };
            let failures = paths.iter().map(|path| (path.clone(), failed()));
            if job.is_cancelled() { Err(reason) } else { Ok(failures.collect()) }
        })
    }

    pub fn layout(
        &self,
        environment: &Environment,
        project: &Project,
        job: &Job,
    ) -> Result<Layout, Failure> {
        let (root, env) = (project.root.as_deref(), &self.settings.env);
        let layout = Layout::of(environment, root, env, &self.installations, job);
        layout.map_err(|fault| {
            Failure::unresolved(
                format!("The environment cannot be inspected: {fault}."),
                CHOOSE_ANOTHER,
            )
        })
    }

    /// Refuses a library that `--expose` does not allow under either of its names.
    pub fn check_exposed(&self, request: &Request, job: &Job) -> Result<(), Failure> {
        let Some(exposed) = &self.settings.expose else { return Ok(()) };
        let under_other_name = || {
            let layout = self
                .layout(&self.environment(&request.project).ok()?, &request.project, job)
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
        depth: Depth,
        job: &Job,
    ) -> Result<Resolved, Failure> {
        let stamps = Stamps::default();
        let installed = environment
            .clone()
            .and_then(|environment| self.installed(request, &environment, &stamps, depth, job));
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
        match (self.published(&names, wanted, job), installed) {
            (Ok((document, source)), installed) => {
                let mut resolved = Resolved {
                    installed_version,
                    // The registry may have a later version by the next `resolve_library`.
                    is_settled: wanted.is_some() || self.settings.registry.is_none(),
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
        depth: Depth,
        job: &Job,
    ) -> Result<Resolved, Failure> {
        let layout = self.layout(environment, &request.project, job)?;
        let (name, may_run) = (&request.name, self.interpreter(&layout).is_ok());
        let file = self.settings.cache_dir.as_ref().map(|folder| {
            cache::path(
                folder,
                &slug(name),
                (name, layout.key(), may_run, self.settings.wants_sandbox),
            )
        });
        let (cached, source, is_settled) = match file
            .as_deref()
            .and_then(cache::read)
            .filter(|cached| depth.is_reached_by(&cached.library.about))
        {
            Some(cached) => (cached, Source::Cache, true),
            None => {
                let scan =
                    self.scan(request, environment, &Finder::new(&layout, stamps), depth, job)?;
                let cached = Cached { stamps: stamps.take(), library: scan.library };
                if let Some(Err(error)) = file
                    .as_ref()
                    .filter(|_| scan.is_settled)
                    .map(|file| cache::write(file, &cached))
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
        let probes = file.filter(|_| is_settled).map(|file| cached.probes_beside(&file));
        Ok(Resolved {
            probes: Arc::new(Probes::new(probes)),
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
        depth: Depth,
        job: &Job,
    ) -> Result<scan::Scan, Failure> {
        let (name, python) = (&request.name, environment.python.display());
        finder.stamps.watch(&environment.python);
        let Some(installed) = find(name, finder) else {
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
            let refusal = finder.refusal();
            let message = format!(
                "`{name}` is not installed for {python}, as a module or as a distribution. {}",
                refusal.as_deref().unwrap_or_default()
            );
            let hint = format!("{guess}Check the name, or install it there. {CHOOSE_ANOTHER}");
            let failure = Failure::unresolved(message.trim_end(), hint);
            let is_certain = refusal.is_none() && !finder.layout.stdlib.is_empty();
            return Err(if is_certain { failure.with("installed", false) } else { failure });
        };
        let interpreter = self.interpreter(finder.layout);
        scan::scan(installed, finder, interpreter, depth, job).map_err(|fault| {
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
        job: &Job,
    ) -> Result<(Document, Source), Option<String>> {
        let cache_dir = self.settings.cache_dir.as_deref();
        let stored = |version| {
            let document = names.iter().find_map(|name| export::find(cache_dir?, name, version));
            document.map(|document| (document, Source::Cache))
        };
        let Some(base) = &self.settings.registry else { return stored(version).ok_or(None) };
        // A registry files libraries under their distribution's name.
        let name = names[names.len() - 1];
        let client = http_client::Client::from_env(self.settings.env.iter());
        let registry = Registry { client, base, name, job };
        // Only the registry knows which version is the latest. While it is down, ours will do.
        let file =
            match version.map_or_else(|| registry.latest(), |it| Ok(format!("{it}.lcp.json.gz"))) {
                Ok(file) => file,
                Err(fault) => return stored(None).ok_or(Some(fault)),
            };
        if let Some(found) = export::version_in(&file).and_then(|version| stored(Some(version))) {
            return Ok(found);
        }
        let (document, bytes) = registry.fetch(&file)?;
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
        let Some(file): Option<PathBuf> =
            file.filter(|file| !file.exists() || is_new && export::is_ours(file))
        else {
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

fn find(name: &str, finder: &Finder) -> Option<environment::Installed> {
    environment::identify(name, finder).or_else(|| {
        is_identifier(name).then(|| finder.place_editable(name))?;
        environment::identify(name, finder)
    })
}

fn warn_unless_written(file: &Path, outcome: std::io::Result<()>) {
    if let Err(error) = outcome {
        tracing::warn!("{} was not written: {error}", file.display());
    }
}
