//! Bounds the number of sessions. Many clients leave without ending theirs, and rmcp only has a
//! time limit.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use hyper::header::HeaderValue;
use parking_lot::Mutex;
use rmcp::transport::streamable_http_server::session::SessionManager;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;

pub const HEADER: &str = "mcp-session-id";
/// As many as a pack remembers.
const MAX_SESSIONS: usize = 1024;
/// How long a session is kept for a client that has no stream open. An editor may rest overnight.
const IDLE: Duration = Duration::from_secs(24 * 3600);

pub struct Sessions {
    pub manager: Arc<LocalSessionManager>,
    /// The latest used first.
    ids: Mutex<VecDeque<HeaderValue>>,
}

impl Sessions {
    pub fn new() -> Self {
        let mut manager = LocalSessionManager::default();
        manager.session_config.keep_alive = Some(IDLE);
        Self { manager: Arc::new(manager), ids: Mutex::default() }
    }

    /// Notes that a session was used, and ends the longest unused if there are too many.
    pub async fn used(&self, id: HeaderValue) {
        self.ended(&id);
        let oldest = {
            let mut ids = self.ids.lock();
            ids.push_front(id);
            (ids.len() > MAX_SESSIONS).then(|| ids.pop_back()).flatten()
        };
        if let Some(id) = oldest.as_ref().and_then(|id| id.to_str().ok()) {
            let _ = self.manager.close_session(&id.into()).await;
        }
    }

    pub fn ended(&self, id: &HeaderValue) {
        let mut ids = self.ids.lock();
        if let Some(at) = ids.iter().position(|known| known == id) {
            ids.remove(at);
        }
    }
}
