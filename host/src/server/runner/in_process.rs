//! Runs a pack's requests on worker threads, or on the spot when they are known to be quick.

use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use packhost_plugin_api::host::{Answer, Endpoint, HostLink, method};
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};
use tokio_util::task::TaskTracker;

use super::contract::{Request, RunError, Runner};
use crate::server::call::{self, LogLink};

/// Further calls to one pack wait their turn, so that it cannot take the other packs' threads.
const MAX_WORKERS: usize = 256;
/// A thread cannot be stopped, so a call that is given up yields its turn but keeps its thread.
const MAX_THREADS: usize = 1024;
/// What the pack's shutdown hook gets even if a stuck call has used up the grace period.
pub const HOOK_GRACE: Duration = Duration::from_millis(400);

pub struct InProcess {
    pack: Arc<dyn Endpoint>,
    turns: Semaphore,
    workers: TaskTracker,
}

impl InProcess {
    pub fn new(pack: Arc<dyn Endpoint>) -> Self {
        Self { pack, turns: Semaphore::new(MAX_WORKERS), workers: TaskTracker::new() }
    }

    /// Runs a request on a worker thread.
    pub async fn work(&self, name: String, json: Arc<str>, link: Arc<dyn HostLink>) -> Answer {
        let must_wait = self.turns.available_permits() == 0;
        let _turn = self.turns.acquire().await.map_err(|_| "it is shutting down")?;
        if must_wait && link.request(method::CANCELLED, "").as_deref() == Ok("true") {
            return Err("cancelled while it waited for a worker".into());
        }
        if self.workers.len() >= MAX_THREADS {
            return Err(format!(
                "{MAX_THREADS} of its calls have not ended. Restart packhost, and set `isolate = \
                 true` so that stuck calls can be stopped"
            ));
        }
        let pack = self.pack.clone();
        let working = self.workers.spawn_blocking(move || pack.request(&name, &json, link));
        working.await.map_err(|error| error.to_string())?
    }
}

/// An embedder's program may end without a shutdown, and the pack's hook must still run.
impl Drop for InProcess {
    fn drop(&mut self) {
        if !self.turns.is_closed() && self.workers.is_empty() {
            let _ = self.pack.request(method::SHUTDOWN, "", Arc::new(LogLink));
        }
    }
}

impl Runner for InProcess {
    fn request(&self, request: Request) -> BoxFuture<'_, Result<String, RunError>> {
        Box::pin(async move {
            let link = request.call.map_or_else(|| Arc::new(LogLink) as _, |call| call.into_link());
            if let Some(quick) = &request.quick_method {
                let attempt = || self.pack.request(quick, &request.body, link.clone());
                let answer = call::without_blocking(attempt);
                if answer.as_deref() != Ok(method::WOULD_BLOCK) {
                    return answer.map_err(RunError::Refused);
                }
            }
            self.work(request.method, request.body, link).await.map_err(RunError::Refused)
        })
    }

    fn stop(&self, grace: Duration) -> BoxFuture<'_, ()> {
        Box::pin(async move {
            let deadline = Instant::now() + grace;
            self.turns.close();
            self.workers.close();
            if timeout_at(deadline, self.workers.wait()).await.is_err() {
                tracing::warn!("{} call(s) did not end in time", self.workers.len());
            }
            let pack = self.pack.clone();
            let hook = move || pack.request(method::SHUTDOWN, "", Arc::new(LogLink));
            let deadline = deadline.max(Instant::now() + HOOK_GRACE);
            if let Ok(Ok(Err(reason))) =
                timeout_at(deadline, tokio::task::spawn_blocking(hook)).await
            {
                tracing::debug!("a pack did not shut down cleanly: {reason}");
            }
        })
    }
}
