//! What one client has used, which decides what its calls mean when they leave something out.

use parking_lot::Mutex;

use crate::environment::Project;
use crate::failure::Failure;
use crate::job::Job;
use crate::names::{is_within, slug};
use crate::resolver::Request;
use crate::scan::Depth;
use crate::shelf::{Loaded, Need, Shelf};

const MAX_LIBRARIES: usize = 256;

#[derive(Default)]
pub struct Session {
    /// The most recent last.
    used: Mutex<Vec<Used>>,
    /// The project of the latest `resolve_library`, where other libraries are looked for too.
    project: Mutex<Option<Project>>,
}

struct Used {
    request: Request,
    import_name: String,
    distribution: Option<String>,
}

impl Session {
    /// Loads a library, as `resolve_library` does.
    pub fn resolve(&self, shelf: &Shelf, request: Request, job: &Job) -> Result<Loaded, Failure> {
        let loaded = shelf.open(request, Need::Settled, job)?;
        loaded.resolved.probes.forget_failures();
        *self.project.lock() = Some(loaded.request.project.clone());
        self.note(&loaded);
        Ok(loaded)
    }

    /// Picks the library that a call means. A named one is resolved if need be.
    pub fn pick(
        &self,
        shelf: &Shelf,
        name: Option<&str>,
        project: Option<&Project>,
        depth: Depth,
        job: &Job,
    ) -> Result<Loaded, Failure> {
        let name = match name.map(str::trim).filter(|name| !name.is_empty()) {
            Some(name) => name.to_owned(),
            None => self.only_name(shelf, job)?,
        };
        let is_namesake = |used: &Used| used.request.name == name || used.import_name == name;
        // A subpackage has its distribution's name too, but is not what that name means.
        let is_kin = |used: &Used| {
            let names = [&used.request.name, &used.import_name].into_iter();
            names.chain(&used.distribution).any(|known| slug(known) == slug(&name))
        };
        let request = self
            .latest(project, is_namesake)
            .or_else(|| Some(Request { name: name.clone(), ..self.latest(project, is_kin)? }))
            .unwrap_or_else(|| Request::installed(&name, self.project(shelf, project)));
        let loaded = shelf.open(request, Need::Filled(depth), job);
        loaded
            .inspect(|loaded| self.note(loaded))
            .map_err(|failure| failure.with("loaded_libraries", self.names(shelf, job)))
    }

    /// Picks the library that a dotted path starts with.
    pub fn pick_for_path(
        &self,
        shelf: &Shelf,
        path: &str,
        project: Option<&Project>,
        job: &Job,
    ) -> Result<Loaded, Failure> {
        let loaded = match self.latest(project, |used| is_within(path, &used.import_name)) {
            Some(request) => shelf.open(request, Need::Filled(Depth::Urgent), job),
            None => shelf.library_of(path, &self.project(shelf, project), job),
        };
        loaded.inspect(|loaded| self.note(loaded))
    }

    /// The project that a call means.
    pub fn project(&self, shelf: &Shelf, named: Option<&Project>) -> Project {
        let latest = || self.project.lock().clone();
        named.cloned().or_else(latest).unwrap_or_else(|| shelf.project.clone())
    }

    /// Tells whether a library was used in more than one project.
    pub fn is_in_several_projects(&self, loaded: &Loaded) -> bool {
        self.used.lock().iter().any(|used| {
            used.request.project.root != loaded.request.project.root
                && used.import_name == loaded.about.name
        })
    }

    fn latest(&self, project: Option<&Project>, test: impl Fn(&Used) -> bool) -> Option<Request> {
        let is_in_project =
            |used: &Used| project.is_none_or(|project| project.root == used.request.project.root);
        let used = self.used.lock();
        used.iter().rfind(|used| is_in_project(used) && test(used)).map(|used| used.request.clone())
    }

    /// Makes a library the most recent, in place of any other form of it in its project.
    fn note(&self, loaded: &Loaded) {
        let mut used = self.used.lock();
        used.retain(|other| {
            other.request.project.root != loaded.request.project.root
                || other.import_name != loaded.about.name
        });
        let excess = (used.len() + 1).saturating_sub(MAX_LIBRARIES);
        used.drain(..excess);
        used.push(Used {
            request: loaded.request.clone(),
            import_name: loaded.about.name.clone(),
            distribution: loaded.about.distribution.clone(),
        });
    }

    fn only_name(&self, shelf: &Shelf, job: &Job) -> Result<String, Failure> {
        if let Some(broken) = shelf.broken_manifest(job) {
            return Err(broken);
        }
        match &self.names(shelf, job)[..] {
            [only] => Ok(only.clone()),
            [] => Err(Failure::new(
                "library_not_loaded",
                "No library is loaded.",
                "Pass `library`, or call resolve_library first.",
            )),
            names => Err(Failure::new(
                "ambiguous_library",
                "Several libraries are loaded.",
                "Pass `library`: one of `loaded_libraries`.",
            )
            .with("loaded_libraries", names)),
        }
    }

    /// Those that this client has used, and those that the operator loads for all.
    fn names(&self, shelf: &Shelf, job: &Job) -> Vec<String> {
        let shared = shelf.shared_names(job);
        let used = self.used.lock();
        let is_used = |name: &String| {
            let mut known =
                used.iter().flat_map(|it| it.distribution.iter().chain([&it.import_name]));
            known.any(|known| slug(known) == slug(name))
        };
        let own = used.iter().map(|used| used.request.name.clone());
        let mut names: Vec<_> =
            shared.into_iter().filter(|name| !is_used(name)).chain(own).collect();
        names.sort();
        names.dedup();
        names
    }
}
