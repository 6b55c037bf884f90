//! Gets a library from the first source that has it: the cache, a scan, the registry.

mod installed;
mod published;

use std::path::Path;
use std::sync::Arc;
use std::thread::JoinHandle;

use parking_lot::Mutex;

use crate::child::Interpreter;
use crate::config::Settings;
use crate::environment::{
    self, CHOOSE_ANOTHER, Environment, Finder, Installations, Layout, Project,
};
use crate::failure::Failure;
use crate::job::Job;
use crate::library::Library;
use crate::names::{is_within, same_version, slug};
use crate::scan::Depth;
use crate::stamps::Stamps;
use crate::store::cache::Cached;
use crate::store::manifest::{self, Document};
use crate::store::probes::Probes;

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
                "Fix the file, or the server's --manifest setting.",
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
}
