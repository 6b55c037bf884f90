//! The packs of this process, shared by all its sessions.
//!
//! Readers take the current [`Snapshot`] and never wait for a reload. A reload asks the [`Source`]
//! for a new [`Plan`], loads what has changed in the background, and publishes a snapshot each time
//! a pack is ready. An instance that was replaced is stopped once the last call has let go of it.

mod instructions;
mod inventory;
mod slot;
mod snapshot;

use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::Duration;

use anyhow::Result;
pub use inventory::{Inventory, Listed, Offer};
use parking_lot::Mutex;
use slot::Slot;
pub use snapshot::Snapshot;
use tokio::sync::watch::{Receiver, Sender};
use tokio_util::sync::CancellationToken;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};

use super::audit::AuditLog;
use super::mount::Mount;
use super::pack::{LoadedPack, Unavailable};
use crate::system::stamp::Stamp;
use crate::system::surroundings::Surroundings;

/// How long a client waits for slow packs, which then join late. Codex gives a server 10 s.
const START_WAIT: Duration = Duration::from_secs(5);
/// What a replaced instance gets for cancelled calls that are still running.
const RETIREMENT_GRACE: Duration = Duration::from_secs(10);
/// What shutdown hooks and the ends of processes may add to a grace period.
const SHUTDOWN_MARGIN: Duration = Duration::from_millis(600);

/// What to serve.
#[derive(Clone)]
pub struct Plan {
    pub mounts: Vec<Mount>,
    pub surroundings: Surroundings,
    pub audit_log: Option<PathBuf>,
    /// What the user may expect to apply, and does not.
    pub notices: Vec<String>,
}

impl Plan {
    pub fn new(mounts: Vec<Mount>, surroundings: &Surroundings) -> Self {
        Self { mounts, surroundings: surroundings.clone(), audit_log: None, notices: Vec::new() }
    }
}

/// Where plans come from.
pub trait Source: Send + Sync + 'static {
    fn plan(&self) -> Result<Plan>;

    /// The files whose change, creation or removal can change the plan.
    fn files(&self) -> Vec<PathBuf> {
        Vec::new()
    }
}

impl Source for Plan {
    fn plan(&self) -> Result<Plan> {
        Ok(self.clone())
    }
}

pub struct Registry {
    source: Box<dyn Source>,
    current: Sender<Arc<Snapshot>>,
    state: Mutex<State>,
    /// Keeps an older plan from being applied after a newer one.
    reloading: Mutex<()>,
    /// The parent of every call's cancellation.
    pub closing: CancellationToken,
    /// A task for each instance, which stops it.
    instances: TaskTracker,
}

#[derive(Default)]
struct State {
    slots: Vec<Slot>,
    audit_log: Option<Arc<AuditLog>>,
    notices: Vec<String>,
    /// The source's files and the libraries, as the last reload found them.
    seen: Vec<Stamp>,
    /// The grace period of the shutdown.
    grace: Duration,
}

impl Registry {
    /// Begins to load the packs side by side. One that fails is skipped, with its reason kept.
    pub fn new(source: impl Source) -> Result<Arc<Self>> {
        let registry = Arc::new(Self {
            source: Box::new(source),
            current: Sender::default(),
            state: Mutex::default(),
            reloading: Mutex::default(),
            closing: CancellationToken::new(),
            instances: TaskTracker::new(),
        });
        registry.apply_plan()?;
        Ok(registry)
    }

    pub fn snapshot(&self) -> Arc<Snapshot> {
        self.current.borrow().clone()
    }

    pub fn subscribe(&self) -> Receiver<Arc<Snapshot>> {
        self.current.subscribe()
    }

    /// Waits until no pack is loading.
    pub async fn settled(&self) -> Arc<Snapshot> {
        let _ = self.subscribe().wait_for(|snapshot| !snapshot.is_loading).await;
        self.snapshot()
    }

    /// As [`Self::settled`], but does not wait long for a slow pack.
    pub async fn ready(&self) -> Arc<Snapshot> {
        let settled = tokio::time::timeout(START_WAIT, self.settled()).await;
        settled.unwrap_or_else(|_| self.snapshot())
    }

    /// Applies the source's present plan. If it has none, the last good one stays.
    pub async fn reload(self: &Arc<Self>) {
        let registry = self.clone();
        let _ = tokio::task::spawn_blocking(move || {
            let seen = registry.observe();
            if let Err(error) = registry.apply_plan() {
                let mut state = registry.state.lock();
                state.notices = vec![format!("the configuration was not reloaded: {error:#}")];
                state.seen = seen;
                registry.publish(&state);
            }
        })
        .await;
    }

    /// Loads anew a pack whose process is gone, along with the file that it ran from.
    pub async fn restart(self: &Arc<Self>, dead: &LoadedPack) {
        self.change_slot(|slot| slot.serves(dead), Slot::invalidate);
        self.reload().await;
    }

    /// Reads a running pack's manifest again, and filters it anew.
    pub async fn refresh(&self, pack: &LoadedPack) {
        let mut refreshed = pack.clone();
        let outcome = refreshed.read_manifest().await.map(|()| refreshed).map_err(Into::into);
        self.change_slot(|slot| slot.serves(pack), |slot| slot.refresh(outcome));
    }

    /// Cancels the calls in flight, gives them `grace` to end, and stops the packs.
    pub async fn shutdown(&self, grace: Duration) {
        self.state.lock().grace = grace;
        self.closing.cancel();
        self.instances.close();
        let _ = tokio::time::timeout(grace + SHUTDOWN_MARGIN, self.instances.wait()).await;
    }

    /// Whether [`Self::observe`] gave the same at the last reload.
    pub fn has_seen(&self, stamps: &[Stamp]) -> bool {
        self.state.lock().seen == stamps
    }

    /// The present state of the source's files and the libraries.
    pub fn observe(&self) -> Vec<Stamp> {
        let mounts: Vec<_> =
            self.state.lock().slots.iter().map(|slot| slot.mount.clone()).collect();
        let files = self.source.files().into_iter().map(Stamp::of);
        files.chain(mounts.iter().filter_map(Mount::library_stamp)).collect()
    }

    fn apply_plan(self: &Arc<Self>) -> Result<()> {
        let _one_at_a_time = self.reloading.lock();
        // Before the files are read, so that a change while they are is not missed.
        let mut seen: Vec<_> = self.source.files().into_iter().map(Stamp::of).collect();
        let Plan { mounts, surroundings, audit_log, notices } = self.source.plan()?;
        let audit_log = audit_log.map(AuditLog::open).transpose()?.map(Arc::new);
        let libraries: Vec<_> = mounts.iter().map(Mount::library_stamp).collect();
        seen.extend(libraries.iter().flatten().cloned());

        let surroundings = Arc::new(surroundings);
        let mut state = self.state.lock();
        let mut old = std::mem::take(&mut state.slots);
        for (mount, library) in mounts.into_iter().zip(libraries) {
            let known = old.iter().position(|slot| slot.mount.name == mount.name);
            let mut slot = known.map_or_else(|| Slot::new(mount.clone()), |at| old.remove(at));
            slot.update(mount, library, &surroundings, |mount| {
                let loading = Self::load(Arc::downgrade(self), mount, surroundings.clone());
                AbortOnDropHandle::new(tokio::spawn(loading))
            });
            state.slots.push(slot);
        }
        (state.audit_log, state.notices, state.seen) = (audit_log, notices, seen);
        self.publish(&state);
        Ok(())
    }

    async fn load(registry: Weak<Self>, mount: Mount, surroundings: Arc<Surroundings>) {
        let outcome = mount.start(&surroundings).await;
        if let Some(registry) = registry.upgrade() {
            let outcome = outcome.map(|pack| registry.adopt(pack)).map_err(Unavailable::from);
            let task = tokio::task::id();
            registry.change_slot(|slot| slot.awaits(task), |slot| slot.finish(outcome));
        }
    }

    /// Sees to it that an instance is stopped when nothing holds it any more, or at shutdown.
    fn adopt(self: &Arc<Self>, pack: LoadedPack) -> LoadedPack {
        let (unused, runner) = (CancellationToken::new(), pack.runner.clone());
        let guard = Arc::new(unused.clone().drop_guard());
        let (registry, closing) = (Arc::downgrade(self), self.closing.clone());
        self.instances.spawn(async move {
            let grace = tokio::select! {
                biased;
                () = closing.cancelled() => registry.upgrade().map(|all| all.state.lock().grace),
                () = unused.cancelled() => None,
            };
            runner.stop(grace.unwrap_or(RETIREMENT_GRACE)).await;
        });
        LoadedPack { _in_use: Some(guard), ..pack }
    }

    fn change_slot(&self, is_it: impl Fn(&Slot) -> bool, change: impl FnOnce(&mut Slot)) {
        let mut state = self.state.lock();
        if let Some(slot) = state.slots.iter_mut().find(|slot| is_it(slot)) {
            change(slot);
            self.publish(&state);
        }
    }

    fn publish(&self, state: &State) {
        let (mut packs, mut skipped) = (Vec::new(), Vec::new());
        for slot in &state.slots {
            match slot.serving() {
                Ok(pack) => packs.push(pack.clone()),
                Err(reason) => skipped.push((slot.mount.name.clone(), reason)),
            }
        }
        let stale = state.slots.iter().filter_map(Slot::notice);
        self.current.send_replace(Arc::new(Snapshot {
            skipped,
            audit_log: state.audit_log.clone(),
            is_loading: state.slots.iter().any(Slot::is_loading),
            notices: state.notices.iter().cloned().chain(stale).collect(),
            ..self.snapshot().successor(packs)
        }));
    }
}
