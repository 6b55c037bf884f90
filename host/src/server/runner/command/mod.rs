//! Serves an ordinary MCP server as a pack, by translating the pack protocol into MCP.
//!
//! The host filters a pack's tools by its manifest, and needs that at start-up, when no server
//! should have to run. So the last manifest is kept in a cache file, and the server is started by
//! the first call. Whenever it starts, or says that its lists have changed, they are fetched
//! again. A call that was let through under another manifest is then sent back to the host to be
//! filtered anew, so a tool that has stopped being read-only never runs under `read_only`.

mod cache;
mod catalog;
mod client;
mod connection;
mod exchange;
mod process;
mod schema;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures::future::BoxFuture;
use packhost_plugin_api::Check;
use packhost_plugin_api::host::{encode, method};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use self::cache::Cache;
use self::catalog::Catalog;
use self::connection::{Connection, Lease};
use super::contract::{Request, RunError, Runner};
use super::spawn::Launch;
use crate::config::PackSettings;

/// Long enough for `npx` or `uvx` to download a server, and just short of the host's own limit,
/// whose message is meant for the author of a library.
const START_TIMEOUT: Duration = Duration::from_secs(55);

/// An MCP server that runs only while it is in use.
pub struct Command(Arc<Server>);

struct Server {
    pack: String,
    launch: Launch,
    /// How long it may go unused before it is stopped; `None` is for good.
    idle: Option<Duration>,
    cache: Cache,
    /// Locked while the server starts or is listed, so that other calls wait for the outcome.
    running: Arc<tokio::sync::Mutex<Option<Running>>>,
    manifests: Mutex<Manifests>,
    /// Set when the server announces a change to its lists.
    is_stale: Arc<AtomicBool>,
    stopping: CancellationToken,
}

struct Running {
    connection: Arc<Connection>,
    catalog: Arc<Catalog>,
}

/// Encoded manifests.
#[derive(Default)]
struct Manifests {
    /// The newest that is known, from the server or else the cache.
    latest: Option<Arc<str>>,
    /// The one that the host filters calls by.
    given: Option<Arc<str>>,
}

impl Command {
    pub fn new(pack: &str, settings: &PackSettings, launch: Launch, cache_dir: &Path) -> Self {
        let cache = Cache::new(cache_dir, pack, settings, &launch.env);
        let latest = cache.read();
        Self(Arc::new(Server {
            pack: pack.into(),
            launch,
            idle: settings.idle(),
            cache,
            running: Arc::default(),
            manifests: Mutex::new(Manifests { latest, given: None }),
            is_stale: Arc::default(),
            stopping: CancellationToken::new(),
        }))
    }
}

impl Drop for Command {
    fn drop(&mut self) {
        self.0.stopping.cancel();
    }
}

impl Runner for Command {
    fn request(&self, request: Request) -> BoxFuture<'_, Result<String, RunError>> {
        let checked_against = self.0.manifests.lock().given.clone();
        Box::pin(async move {
            let Some(call) = &request.call else { return self.0.manage(&request.method).await };
            let (lease, catalog) = self.0.ready().await?;
            if checked_against.as_ref() != Some(&catalog.manifest) {
                return Err(RunError::ManifestChanged);
            }
            let reply = exchange::run(&lease, &catalog, &request.method, &request.body, call);
            Ok(reply.await?.encode())
        })
    }

    fn stop(&self, grace: Duration) -> BoxFuture<'_, ()> {
        Box::pin(async move {
            self.0.stopping.cancel();
            let running = self.0.running.lock().await.take();
            if let Some(running) = running {
                running.connection.close(grace).await;
            }
        })
    }

    fn manifest_changed(&self) -> bool {
        let manifests = self.0.manifests.lock();
        self.0.is_stale.load(Ordering::Relaxed) || manifests.latest != manifests.given
    }
}

impl Server {
    /// Answers a request of the life cycle.
    async fn manage(self: &Arc<Self>, request: &str) -> Result<String, RunError> {
        match request {
            method::MANIFEST => {
                let is_known = self.manifests.lock().latest.is_some();
                if !is_known {
                    self.ready().await?;
                } else if self.is_stale.load(Ordering::Relaxed) {
                    // An error would cost the pack its place. The next call tries again instead.
                    let _ = self.ready().await;
                }
                let mut manifests = self.manifests.lock();
                manifests.given = manifests.latest.clone();
                Ok(manifests.given.as_deref().unwrap_or_default().into())
            }
            method::CHECKS => Ok(encode(&[match self.ready().await {
                Ok(_) => Check::pass("The server starts and lists its tools"),
                Err(error) => Check::fault(error.to_string(), "Correct `command`"),
            }])),
            _ => Ok("null".into()),
        }
    }

    /// Returns the running server and what it offers now, starting it if need be.
    async fn ready(self: &Arc<Self>) -> Result<(Lease, Arc<Catalog>), RunError> {
        let mut running = self.running.clone().lock_owned().await;
        if let Some(Running { connection, catalog }) = &*running
            && !self.is_stale.load(Ordering::Relaxed)
            && let Some(lease) = connection.lease()
        {
            return Ok((lease, catalog.clone()));
        }
        // In a task of its own, a slow start goes on when the call that began it gives up.
        let server = self.clone();
        let preparing = tokio::spawn(async move {
            tokio::select! {
                biased;
                () = server.stopping.cancelled() => Err("the pack is being stopped".into()),
                outcome = server.prepare(&mut running) => outcome,
                () = tokio::time::sleep(START_TIMEOUT) => Err(format!(
                    "its server did not answer within {} s; check that `command` starts an MCP \
                     server on stdio",
                    START_TIMEOUT.as_secs()
                )),
            }
        });
        preparing.await.unwrap_or_else(|error| Err(error.to_string())).map_err(RunError::Refused)
    }

    /// Fetches the lists, from a new process if the last one is gone. On failure `slot` is left
    /// empty, which ends the process: nothing may be called on a list that is in doubt.
    async fn prepare(&self, slot: &mut Option<Running>) -> Result<(Lease, Arc<Catalog>), String> {
        self.is_stale.store(false, Ordering::Relaxed);
        let last = slot.take().map(|running| running.connection);
        let lease = match last.as_ref().and_then(Connection::lease) {
            Some(lease) => lease,
            None => {
                if let Some(last) = last {
                    // Two processes at once could fight over the server's files.
                    last.ended().await;
                }
                Connection::open(&self.launch, self.idle, &self.is_stale).await?
            }
        };
        let catalog = Catalog::fetch(&self.pack, &lease.peer).await;
        let catalog = Arc::new(catalog.map_err(|error| format!("cannot list its tools: {error}"))?);
        let earlier = self.manifests.lock().latest.replace(catalog.manifest.clone());
        if earlier.as_ref() != Some(&catalog.manifest) {
            self.cache.write(&catalog.manifest);
        }
        *slot = Some(Running { connection: lease.connection(), catalog: catalog.clone() });
        Ok((lease, catalog))
    }
}
