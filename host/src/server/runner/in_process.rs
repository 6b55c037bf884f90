//! Runs a pack's requests on worker threads, or on the spot when they are known to be quick.

use std::cell::Cell;
use std::path::PathBuf;
use std::sync::Arc;

use packhost_plugin_api::host::{Answer, Endpoint, HostLink, method};
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;

use crate::server::library;

/// Further calls to one pack wait their turn, so that it cannot take the other packs' threads.
const MAX_WORKERS: usize = 256;

thread_local! {
    static IN_QUICK_CALL: Cell<bool> = const { Cell::new(false) };
}

/// Refuses to wait on the transport thread, which is the one that would bring the answer.
pub fn ensure_may_block() -> Result<(), String> {
    match IN_QUICK_CALL.get() {
        true => Err("a quick call cannot reach other packs; remove the tool's `quick_if`".into()),
        false => Ok(()),
    }
}

pub struct InProcess {
    pack: Arc<dyn Endpoint>,
    workers: Arc<Semaphore>,
}

impl InProcess {
    pub fn new(pack: Box<dyn Endpoint>) -> Self {
        Self { pack: pack.into(), workers: Arc::new(Semaphore::new(MAX_WORKERS)) }
    }

    pub async fn load(path: PathBuf) -> Result<Self, String> {
        let loading = spawn_blocking(move || library::load(&path));
        loading.await.map_err(|error| error.to_string())?.map(Self::new)
    }

    pub async fn request(&self, mut name: String, json: String, link: Arc<dyn HostLink>) -> Answer {
        if let Some(tool) = name.strip_prefix(method::TRY_CALL) {
            IN_QUICK_CALL.set(true);
            let answer = self.pack.request(&name, &json, link.clone());
            IN_QUICK_CALL.set(false);
            if answer.as_deref() != Ok(method::WOULD_BLOCK) {
                return answer;
            }
            name = [method::CALL, tool].concat();
        }
        let must_wait = self.workers.available_permits() == 0;
        let permit = self.workers.clone().acquire_owned().await;
        if must_wait && link.request(method::CANCELLED, "").as_deref() == Ok("true") {
            return Err("cancelled while it waited for a worker".into());
        }
        let pack = self.pack.clone();
        let working = spawn_blocking(move || {
            let _held_until_done = permit;
            pack.request(&name, &json, link)
        });
        working.await.map_err(|error| error.to_string())?
    }
}
