//! The libraries that are in memory, for all clients. Each is checked against its files on every use.

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::environment::{Environment, Project};
use crate::failure::Failure;
use crate::job::Job;
use crate::names::{is_plain, is_within, slug, top_level};
use crate::resolver::{Request, Resolved, Resolver, Source};
use crate::scan::Depth;

const MAX_LIBRARIES: usize = 256;
/// Beyond this the least recently used are dropped from memory, and reloaded when next asked for.
const MAX_BYTES: usize = 256 << 20;

/// A library that is ready to answer from.
#[derive(Clone)]
pub struct Loaded {
    pub request: Request,
    pub environment: Option<Environment>,
    pub resolved: Resolved,
}

impl std::ops::Deref for Loaded {
    type Target = crate::library::Library;

    fn deref(&self) -> &Self::Target {
        self.resolved.library()
    }
}

/// What a caller needs of a library that is loaded already.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    /// That its files and its environment have not changed, and its gaps are filled this far.
    Filled(Depth),
    /// That it is ready to be searched, and its child interpreter did not fail.
    Settled,
}

/// Locked while it loads, so that calls share one scan.
type Slot<T> = Mutex<Option<T>>;

pub struct Shelf {
    pub resolver: Resolver,
    /// The project that the server was started in.
    pub project: Project,
    /// The manifests that the operator named.
    pinned: Vec<(PathBuf, Slot<Resolved>)>,
    /// The most recently used last.
    slots: Mutex<Vec<(Request, Arc<Slot<Loaded>>)>>,
}

fn cancelled() -> Failure {
    Failure::unresolved("The call was cancelled.", "Call it again.")
}

impl Shelf {
    pub fn new(resolver: Resolver, project: Project) -> Self {
        let files = resolver.settings.manifests.iter();
        let pinned = files.map(|file| (file.clone(), Slot::default())).collect();
        Self { resolver, project, pinned, slots: Mutex::default() }
    }

    pub fn preload(&self) {
        for name in &self.resolver.settings.preload {
            let request = Request::installed(name, self.project.clone());
            if let Err(failure) = self.open(request, Need::Filled(Depth::Names), &Job::unattended())
            {
                tracing::warn!("{name} was not preloaded: {}", failure.message);
            }
        }
    }

    pub fn open(&self, request: Request, need: Need, job: &Job) -> Result<Loaded, Failure> {
        let is_meant =
            |pinned: &Resolved| slug(&pinned.library().about.name) == slug(&request.name);
        if let Some(resolved) = self.manifests(job).flatten().find(is_meant) {
            return Ok(Loaded { request, environment: None, resolved });
        }
        let slot = self.slot(&request);
        let loaded = self.load(&slot, &request, need, job);
        self.trim();
        loaded.map_err(|failure| match self.broken_manifest(job) {
            Some(broken) => {
                Failure { message: format!("{} {}", failure.message, broken.message), ..failure }
            }
            None => failure,
        })
    }

    /// Loads the library that a dotted path starts with.
    pub fn library_of(&self, path: &str, project: &Project, job: &Job) -> Result<Loaded, Failure> {
        let shared = self.shared_names(job).into_iter().find(|name| is_within(path, name));
        let name = shared.or_else(|| self.resolver.package_of(path, project, job));
        let request =
            Request::installed(name.as_deref().unwrap_or(top_level(path)), project.clone());
        self.open(request, Need::Filled(Depth::Urgent), job)
    }

    /// Fills the gaps that a library's scan left for later.
    pub fn complete(&self, loaded: &Loaded, job: &Job) -> Result<Loaded, Failure> {
        self.open(loaded.request.clone(), Need::Filled(Depth::All), job)
    }

    /// The libraries that the operator loads for every client.
    pub fn shared_names(&self, job: &Job) -> Vec<String> {
        let pinned = self.manifests(job).flatten().map(|it| it.library().about.name.clone());
        pinned.chain(self.resolver.settings.preload.iter().cloned()).collect()
    }

    pub fn broken_manifest(&self, job: &Job) -> Option<Failure> {
        self.manifests(job).find_map(Result::err)
    }

    fn manifests(&self, job: &Job) -> impl Iterator<Item = Result<Resolved, Failure>> {
        self.pinned.iter().map(|(file, slot)| {
            let mut held = repo_files::lock(slot, &|| job.is_cancelled()).ok_or_else(cancelled)?;
            let current = held.take().filter(|held| held.cached.is_current());
            Ok(held.insert(current.map_or_else(|| Resolved::from_file(file), Ok)?).clone())
        })
    }

    /// Finds or makes a request's slot, and makes it the most recent.
    fn slot(&self, request: &Request) -> Arc<Slot<Loaded>> {
        let mut slots = self.slots.lock();
        let known = slots.iter().position(|(other, _)| other == request);
        let (request, slot) =
            known.map_or_else(|| (request.clone(), Arc::default()), |at| slots.remove(at));
        slots.push((request, slot.clone()));
        slot
    }

    /// Returns what a slot holds, first renewing it if it falls short.
    fn load(
        &self,
        slot: &Slot<Loaded>,
        request: &Request,
        need: Need,
        job: &Job,
    ) -> Result<Loaded, Failure> {
        let mut held = repo_files::lock(slot, &|| job.is_cancelled()).ok_or_else(cancelled)?;
        let environment = self.resolver.environment(&request.project);
        let depth = if let Need::Filled(depth) = need { depth } else { Depth::Names };
        let is_usable = |loaded: &Loaded| {
            depth.is_reached_by(&loaded.about)
                && loaded.environment.as_ref() == environment.as_ref().ok()
                && (loaded.resolved.is_settled || need != Need::Settled)
                && loaded.resolved.cached.is_current()
        };
        if let Some(mut loaded) = held.clone().filter(is_usable) {
            if need == Need::Settled && self.resolver.settings.cache_dir.is_some() {
                loaded.resolved.source = Source::Cache;
            }
            return Ok(loaded);
        }
        *held = None;
        check_spelling(request)?;
        self.resolver.check_exposed(request, job)?;
        let resolved = self.resolver.resolve(request, &environment, depth, job)?;
        if !resolved.is_settled && job.is_cancelled() {
            return Err(cancelled());
        }
        let loaded = Loaded { request: request.clone(), environment: environment.ok(), resolved };
        Ok(held.insert(loaded).clone())
    }

    /// Drops the slots that failed to load, and the least recently used beyond the limits.
    fn trim(&self) {
        let mut slots = self.slots.lock();
        let (mut count, mut bytes) = (0, 0);
        slots.reverse();
        slots.retain(|(_, slot)| {
            let Some(held) = slot.try_lock() else { return true };
            let Some(loaded) = &*held else { return Arc::strong_count(slot) > 1 };
            (count, bytes) = (count + 1, bytes + loaded.bytes());
            count == 1 || count <= MAX_LIBRARIES && bytes <= MAX_BYTES
        });
        slots.reverse();
    }
}

fn check_spelling(Request { name, version, .. }: &Request) -> Result<(), Failure> {
    let mut texts = std::iter::once(name).chain(version);
    texts.find(|text| !is_plain(text) || slug(text).is_empty()).map_or(Ok(()), |odd| {
        Err(Failure::unresolved(
            format!("`{odd:.80}` is not a library's name or version."),
            "Give a plain name such as `requests` or `google.cloud.storage`, and any version such as `2.31.0` in `version`.",
        ))
    })
}
