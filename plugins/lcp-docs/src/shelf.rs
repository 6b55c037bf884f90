//! The libraries that are loaded, per environment. Each is checked against its files on every use.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use crate::environment::{Environment, Project};
use crate::failure::Failure;
use crate::names::slug;
use crate::resolver::{Cancelled, Request, Resolved, Resolver, Source};
use crate::store::export::is_plain;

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
enum Need {
    /// That its files and its environment have not changed.
    Current,
    /// Also that its child interpreter did not fail.
    Settled,
    /// Also that no gaps were left for later.
    Thorough,
}

struct Slot {
    request: Request,
    /// The manifest file that it is pinned to.
    file: Option<PathBuf>,
    /// Locked while it loads, so that calls share one scan.
    held: Mutex<Option<Loaded>>,
    facts: Mutex<Facts>,
}

/// What is known of a slot without waiting for it.
#[derive(Default)]
struct Facts {
    import_name: String,
    distribution: String,
    bytes: usize,
}

impl Slot {
    fn new(request: Request, file: Option<PathBuf>) -> Arc<Self> {
        Arc::new(Self { request, file, held: Mutex::default(), facts: Mutex::default() })
    }

    fn name(&self) -> String {
        if self.file.is_some() {
            self.facts.lock().import_name.clone()
        } else {
            self.request.name.clone()
        }
    }

    fn answers_to(&self, name: &str) -> bool {
        let facts = self.facts.lock();
        [&self.request.name, &facts.import_name].into_iter().any(|own| own == name)
            || !name.starts_with('_')
                && [&self.request.name, &facts.import_name, &facts.distribution]
                    .into_iter()
                    .any(|own| !own.starts_with('_') && slug(own) == slug(name))
    }
}

pub struct Shelf {
    pub resolver: Resolver,
    pinned: Vec<Arc<Slot>>,
    /// The most recently used last.
    slots: Mutex<Vec<Arc<Slot>>>,
    /// The project of the latest `resolve_library`, where other libraries are looked for too.
    latest_project: Mutex<Project>,
}

impl Shelf {
    pub fn new(resolver: Resolver, project: Project) -> Self {
        let request = |name: &str| Request {
            name: name.into(),
            version: None,
            project: project.clone(),
            is_thorough: false,
        };
        let settings = &resolver.settings;
        Self {
            pinned: settings
                .manifests
                .iter()
                .map(|file| Slot::new(request(""), Some(file.clone())))
                .collect(),
            slots: Mutex::new(
                settings.preload.iter().map(|name| Slot::new(request(name), None)).collect(),
            ),
            latest_project: Mutex::new(project),
            resolver,
        }
    }

    pub fn preload(&self) {
        let slots = self.slots.lock().clone();
        for slot in &slots {
            if let Err(failure) = self.load(slot, Need::Current, &|| false) {
                tracing::warn!("{} was not preloaded: {}", slot.request.name, failure.message);
            }
        }
    }

    /// Loads a library, as `resolve_library` does.
    pub fn resolve(&self, request: Request, is_cancelled: Cancelled) -> Result<Loaded, Failure> {
        let project = request.project.clone();
        let loaded = self.open(request, Need::Settled, is_cancelled)?;
        *self.latest_project.lock() = project;
        Ok(loaded)
    }

    /// Fills the gaps that a library's scan left for later.
    pub fn complete(&self, loaded: &Loaded, is_cancelled: Cancelled) -> Result<Loaded, Failure> {
        self.open(loaded.request.clone(), Need::Thorough, is_cancelled)
    }

    fn open(
        &self,
        request: Request,
        need: Need,
        is_cancelled: Cancelled,
    ) -> Result<Loaded, Failure> {
        if let Some(pinned) = self.find_pinned(&request.name, is_cancelled) {
            return Ok(Loaded { request, ..pinned });
        }
        let mut slots = self.slots.lock();
        let slot = slots
            .iter()
            .find(|slot| {
                slot.request.name == request.name
                    && slot.request.version == request.version
                    && slot.request.project == request.project
            })
            .cloned()
            .unwrap_or_else(|| {
                // At the front, it outranks nothing until it has loaded.
                slots.insert(0, Slot::new(request, None));
                slots[0].clone()
            });
        drop(slots);
        self.load(&slot, need, is_cancelled).map_err(|failure| {
            self.broken_manifest(is_cancelled).map_or(failure.clone(), |broken| Failure {
                message: format!("{} {}", failure.message, broken.message),
                ..failure
            })
        })
    }

    /// Picks the library that a call means. A named one is resolved if need be.
    pub fn pick(
        &self,
        name: Option<&str>,
        project: Option<Project>,
        is_cancelled: Cancelled,
    ) -> Result<Loaded, Failure> {
        let name = match name.map(str::trim).filter(|name| !name.is_empty()) {
            Some(name) => name.to_owned(),
            None => self.only_name(is_cancelled)?,
        };
        let in_project = |slot: &&Arc<Slot>| {
            project.as_ref().is_none_or(|project| project.root == slot.request.project.root)
        };
        let latest = self
            .slots
            .lock()
            .iter()
            .filter(in_project)
            .rfind(|slot| slot.answers_to(&name))
            .map(|slot| slot.request.clone());
        let request = latest.unwrap_or_else(|| Request {
            name,
            version: None,
            is_thorough: false,
            project: project.unwrap_or_else(|| self.latest_project.lock().clone()),
        });
        self.open(request, Need::Current, is_cancelled)
            .map_err(|failure| failure.with("loaded_libraries", self.names()))
    }

    fn only_name(&self, is_cancelled: Cancelled) -> Result<String, Failure> {
        if let Some(broken) = self.broken_manifest(is_cancelled) {
            return Err(broken);
        }
        match &self.names()[..] {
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

    fn names(&self) -> Vec<String> {
        let mut names: Vec<_> = self
            .slots
            .lock()
            .iter()
            .chain(&self.pinned)
            .map(|slot| slot.name())
            .filter(|name| !name.is_empty())
            .collect();
        names.sort();
        names.dedup();
        names
    }

    /// Tells whether a library is loaded from more than one project.
    pub fn is_in_several_projects(&self, loaded: &Loaded) -> bool {
        self.slots.lock().iter().any(|slot| {
            slot.request.project.root != loaded.request.project.root
                && slot.answers_to(&loaded.request.name)
        })
    }

    fn find_pinned(&self, name: &str, is_cancelled: Cancelled) -> Option<Loaded> {
        self.pinned.iter().find_map(|slot| {
            self.load(slot, Need::Current, is_cancelled).ok().filter(|_| slot.answers_to(name))
        })
    }

    pub fn broken_manifest(&self, is_cancelled: Cancelled) -> Option<Failure> {
        self.pinned.iter().find_map(|slot| self.load(slot, Need::Current, is_cancelled).err())
    }

    /// Returns what a slot holds, first renewing it if it falls short.
    fn load(
        &self,
        slot: &Arc<Slot>,
        need: Need,
        is_cancelled: Cancelled,
    ) -> Result<Loaded, Failure> {
        let cancelled = || Failure::unresolved("The call was cancelled.", "Call it again.");
        let mut held = loop {
            match slot.held.try_lock_for(Duration::from_millis(50)) {
                Some(held) => break held,
                None if is_cancelled() => return Err(cancelled()),
                None => {}
            }
        };
        let environment = if slot.file.is_some() {
            Err(cancelled())
        } else {
            self.resolver.environment(&slot.request.project)
        };
        let request = Request { is_thorough: need == Need::Thorough, ..slot.request.clone() };
        let is_usable = |loaded: &&Loaded| {
            request.is_met_by(loaded)
                && loaded.environment.as_ref() == environment.as_ref().ok()
                && (loaded.resolved.is_settled || need != Need::Settled)
                && loaded.resolved.cached.is_current()
        };
        let loaded = match held.as_ref().filter(is_usable).cloned() {
            Some(mut loaded)
                if need == Need::Settled
                    && slot.file.is_none()
                    && self.resolver.settings.cache_dir.is_some() =>
            {
                loaded.resolved.source = Source::Cache;
                loaded
            }
            Some(loaded) => loaded,
            None => {
                *held = None;
                let resolved =
                    self.fetch(slot, &request, &environment, is_cancelled).and_then(|resolved| {
                        (resolved.is_settled || !is_cancelled())
                            .then_some(resolved)
                            .ok_or_else(cancelled)
                    });
                let resolved = resolved
                    .inspect_err(|_| self.slots.lock().retain(|other| !Arc::ptr_eq(other, slot)))?;
                let library = resolved.library();
                *slot.facts.lock() = Facts {
                    import_name: library.about.name.clone(),
                    distribution: library.about.distribution.clone().unwrap_or_default(),
                    bytes: library.bytes(),
                };
                held.insert(Loaded {
                    request: slot.request.clone(),
                    environment: environment.ok(),
                    resolved,
                })
                .clone()
            }
        };
        drop(held);
        if slot.file.is_none() {
            self.promote(slot);
        }
        Ok(loaded)
    }

    fn fetch(
        &self,
        slot: &Slot,
        request: &Request,
        environment: &Result<Environment, Failure>,
        is_cancelled: Cancelled,
    ) -> Result<Resolved, Failure> {
        if let Some(file) = &slot.file {
            return Resolved::from_file(file);
        }
        let Request { name, version, .. } = request;
        if let Some(odd) = std::iter::once(name)
            .chain(version)
            .find(|text| !is_plain(text) || slug(text).is_empty())
        {
            let hint = "Give a plain name such as `requests` or `google.cloud.storage`, and any version such as `2.31.0` in `version`.";
            return Err(Failure::unresolved(
                format!("`{odd:.80}` is not a library's name or version."),
                hint,
            ));
        }
        self.resolver.check_exposed(request, is_cancelled)?;
        self.resolver.resolve(request, environment, is_cancelled)
    }

    /// Makes a slot the most recent, in place of any other for its library in its project.
    fn promote(&self, slot: &Arc<Slot>) {
        let import_name = slot.facts.lock().import_name.clone();
        let mut slots = self.slots.lock();
        slots.retain(|other| {
            other.request.project.root != slot.request.project.root
                || other.facts.lock().import_name != import_name
        });
        slots.push(slot.clone());
        let excess = slots.len().saturating_sub(MAX_LIBRARIES);
        slots.drain(..excess);
        let mut total = 0;
        for older in slots.iter().rev().skip(1) {
            let bytes = older.facts.lock().bytes;
            total += bytes;
            if total > MAX_BYTES
                && let Some(mut held) = older.held.try_lock()
            {
                *held = None;
            }
        }
    }
}
