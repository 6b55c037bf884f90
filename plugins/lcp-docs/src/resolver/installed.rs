//! Libraries as an environment has them.

use std::collections::BTreeMap;
use std::sync::Arc;

use packhost_plugin_api::text::nearest;

use super::{Request, Resolved, Resolver, Source};
use crate::environment::{self, CHOOSE_ANOTHER, Environment, Finder, Project};
use crate::failure::Failure;
use crate::job::Job;
use crate::names::{is_identifier, slug};
use crate::scan::{self, Depth, Probe, Status};
use crate::stamps::Stamps;
use crate::store::cache::{self, Cached};
use crate::store::probes::Probes;

impl Resolver {
    /// The library as the environment has it.
    pub(super) fn installed(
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
            let refusal = finder.refusal();
            if known.iter().any(|known| slug(known) == slug(name)) {
                if let Some(refusal) = refusal {
                    return Err(Failure::unresolved(
                        format!("`{name}` is installed for {python}, but was not found. {refusal}"),
                        "If the environment is your own, make it anew in its place, and not as a \
                         relocatable one.",
                    ));
                }
                return Err(Failure::unresolved(
                    format!("`{name}` is installed for {python}, but has no module to import."),
                    "Resolve the library that it describes or depends on.",
                ));
            }
            let guess = nearest(name, known.iter().map(String::as_str))
                .filter(|_| self.settings.expose.is_none());
            let advice = guess.map(|guess| format!("Did you mean `{guess}`? ")).unwrap_or_default();
            let message = format!(
                "`{name}` is not installed for {python}, as a module or as a distribution. {}",
                refusal.as_deref().unwrap_or_default()
            );
            let hint = format!("{advice}Check the name, or install it there. {CHOOSE_ANOTHER}");
            let failure = Failure::unresolved(message.trim_end(), hint);
            let failure = guess.into_iter().fold(failure, |it, guess| it.with("suggestion", guess));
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
}

fn find(name: &str, finder: &Finder) -> Option<environment::Installed> {
    environment::identify(name, finder).or_else(|| {
        is_identifier(name).then(|| finder.place_editable(name))?;
        environment::identify(name, finder)
    })
}
