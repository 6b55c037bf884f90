//! One configured pack over time: the instance that serves, and the one that is to replace it.

use std::sync::Arc;

use tokio_util::task::AbortOnDropHandle;

use crate::config::PackSettings;
use crate::server::mount::Mount;
use crate::server::pack::{LoadedPack, Placement, Unavailable};
use crate::system::stamp::Stamp;
use crate::system::surroundings::Surroundings;

/// All that an instance is made from. While it stays the same, so does the instance, with its state.
#[derive(Clone, PartialEq)]
struct Build {
    settings: PackSettings,
    library: Option<Stamp>,
}

impl Build {
    fn new(mount: &Mount, library: Option<Stamp>) -> Self {
        Self { settings: mount.settings.with_filters_of(&PackSettings::default()), library }
    }

    fn differs_only_in_content(&self, other: &Self) -> bool {
        let path = |build: &Self| build.library.as_ref().map(|library| library.path.clone());
        self.settings == other.settings && path(self) == path(other)
    }
}

pub struct Slot {
    pub mount: Mount,
    serving: Option<(Build, Arc<LoadedPack>)>,
    /// Dropping the task gives up the load, and kills its process.
    loading: Option<(Build, AbortOnDropHandle<()>)>,
    /// Why the mount, as it now stands, is not what serves.
    problem: Option<Unavailable>,
}

impl Slot {
    pub fn new(mount: Mount) -> Self {
        Self { mount, serving: None, loading: None, problem: Some(Unavailable::Starting) }
    }

    /// Takes new settings and the state of the library. If they call for a new instance, `load`
    /// gives the task that makes one and then calls [`Self::finish`].
    pub fn update(
        &mut self,
        mount: Mount,
        library: Option<Stamp>,
        surroundings: &Surroundings,
        load: impl FnOnce(Mount) -> AbortOnDropHandle<()>,
    ) {
        let build = Build::new(&mount, library);
        self.mount = mount;
        if let Err(off) = self.mount.check_switches(surroundings) {
            (self.serving, self.loading, self.problem) = (None, None, Some(off));
            return;
        }
        // The old instance serves until the new one is ready, or for good if that fails. It does
        // so under the new restrictions, and not at all if it would escape a new sandbox.
        self.serving = (self.serving.take())
            .filter(|(old, _)| {
                build.settings.sandbox.is_none() || old.settings.sandbox == build.settings.sandbox
            })
            .map(|(old, pack)| (old, self.filtered(&pack)));
        match &self.serving {
            Some((old, _)) if *old == build => (self.loading, self.problem) = (None, None),
            // A library cannot be unloaded, and opening its path again gives the old code.
            Some((old, pack))
                if pack.placement == Placement::InProcess
                    && old.differs_only_in_content(&build) =>
            {
                let reason = "its library has changed, but runs in the host's process; restart \
                              packhost, or set `isolate = true`";
                (self.loading, self.problem) = (None, Some(Unavailable::Broken(reason.into())));
            }
            _ if self.loading.as_ref().is_some_and(|(wanted, _)| *wanted == build) => {}
            _ => {
                self.loading = Some((build, load(self.mount.clone())));
                self.problem.take_if(|problem| !matches!(problem, Unavailable::Broken(_)));
            }
        }
    }

    /// Whether `task` is the load that it waits for, and not one that has been superseded.
    pub fn awaits(&self, task: tokio::task::Id) -> bool {
        self.loading.as_ref().is_some_and(|(_, loading)| loading.abort_handle().id() == task)
    }

    /// Takes the outcome of the load.
    pub fn finish(&mut self, outcome: Result<LoadedPack, Unavailable>) {
        let Some((build, _)) = self.loading.take() else { return };
        match outcome {
            Ok(pack) => (self.serving, self.problem) = (Some((build, self.filtered(&pack))), None),
            Err(problem) => self.problem = Some(problem),
        }
    }

    pub fn serves(&self, pack: &LoadedPack) -> bool {
        self.serving.as_ref().is_some_and(|(_, own)| Arc::ptr_eq(&own.runner, &pack.runner))
    }

    /// Takes the serving instance again, with a new manifest, or gives it up if that was refused.
    pub fn refresh(&mut self, outcome: Result<LoadedPack, Unavailable>) {
        let Some((build, _)) = self.serving.take() else { return };
        match outcome {
            Ok(pack) => self.serving = Some((build, self.filtered(&pack))),
            Err(problem) => self.problem = Some(problem),
        }
    }

    /// Has the next update load the pack anew, even if its library looks the same.
    pub fn invalidate(&mut self) {
        if let Some((build, _)) = &mut self.serving {
            build.library = None;
        }
    }

    fn filtered(&self, pack: &LoadedPack) -> Arc<LoadedPack> {
        let settings = pack.settings.with_filters_of(&self.mount.settings);
        Arc::new(LoadedPack { settings, ..pack.clone() })
    }

    pub fn is_loading(&self) -> bool {
        self.loading.is_some()
    }

    /// The instance that serves, or why none does.
    pub fn serving(&self) -> Result<&Arc<LoadedPack>, Unavailable> {
        let problem = || self.problem.clone().unwrap_or(Unavailable::Starting);
        self.serving.as_ref().map(|(_, pack)| pack).ok_or_else(problem)
    }

    /// Says so if an older instance serves because a newer one failed.
    pub fn notice(&self) -> Option<String> {
        let problem = self.problem.as_ref().filter(|_| self.serving.is_some())?;
        Some(format!("pack {} was not reloaded: {}", self.mount.name, problem.reason()))
    }
}
