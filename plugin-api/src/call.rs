//! What a running tool can ask of the host.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::protocol::{self, HostLink, ToolCall, method};
use crate::session::SessionStore;
use crate::sync::lock;
use crate::{Error, Reply, Result, Session, Setup};

/// Lets a tool report from its inner loop without flooding the client.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(50);

/// Answers a request, given as JSON, for the resource or prompt that `Spec` describes.
pub(crate) type Handler<S, Spec> = dyn Fn(&Spec, &S, &str, &Call) -> Result<Reply> + Send + Sync;

/// One call of a tool. A clone stays usable on other threads, and after the reply.
#[derive(Clone)]
pub struct Call {
    pub(crate) host: Arc<dyn HostLink>,
    setup: Arc<Setup>,
    sessions: Arc<SessionStore>,
    last_progress: Arc<Mutex<Option<Instant>>>,
}

/// How far a call has come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Progress {
    /// The steps done so far.
    pub done: u64,
    /// All the steps, if known.
    pub total: Option<u64>,
    /// What is going on.
    pub message: String,
}

impl Call {
    pub(crate) fn new(
        host: Arc<dyn HostLink>,
        setup: Arc<Setup>,
        sessions: Arc<SessionStore>,
    ) -> Self {
        Self { host, setup, sessions, last_progress: Arc::default() }
    }

    /// The project that the client works in, if there is one.
    pub fn project(&self) -> Option<&Path> {
        self.setup.project.as_deref()
    }

    /// The connection that the call came over.
    pub fn session(&self) -> Session {
        let id = self.host.request(method::SESSION, "").and_then(|id| protocol::decode(&id));
        Session { id: id.unwrap_or_default(), store: self.sessions.clone() }
    }

    /// Whether the operator's `allow`, `deny` and `read_only` leave one of this pack's own tools
    /// listed. Ask before one tool does the work of another.
    pub fn is_listed(&self, tool: &str) -> bool {
        let tool = protocol::encode(&protocol::published_name(tool));
        self.host.request(method::IS_LISTED, &tool).as_deref() != Ok("false")
    }

    /// Makes a path from the arguments absolute: `~` is expanded, and a relative path starts at
    /// the project. Links and `..` are left alone.
    pub fn resolve(&self, path: impl AsRef<Path>) -> Result<PathBuf> {
        let path = self.setup.env.expand_home(path.as_ref());
        let absolute = match self.project() {
            _ if path.is_absolute() => path,
            Some(project) => project.join(path),
            None => {
                return Err(Error::arguments(format!(
                    "`{:.200}` is relative, and the server has no project folder. Give an \
                     absolute path, or start packhost with --project DIR.",
                    path.to_string_lossy()
                )));
            }
        };
        Ok(absolute.components().collect())
    }

    /// Whether the client gave up or the time limit passed. A thread cannot be stopped from
    /// outside, so long work should ask now and then.
    pub fn is_cancelled(&self) -> bool {
        self.host.request(method::CANCELLED, "").is_ok_and(|answer| answer == "true")
    }

    /// Reports progress. It is cheap to call often: at most 20 reports a second go out.
    pub fn progress(&self, done: u64, total: Option<u64>, message: &str) {
        let mut last = lock(&self.last_progress);
        if Some(done) != total && last.is_some_and(|last| last.elapsed() < PROGRESS_INTERVAL) {
            return;
        }
        *last = Some(Instant::now());
        let progress = Progress { done, total, message: message.into() };
        // Nobody may be listening, which is no reason to fail the call.
        let _ = self.host.request(method::PROGRESS, &protocol::encode(&progress));
    }

    /// The listed read-only tools of other packs: those that [`call_tool`](Self::call_tool) takes.
    pub fn other_tools(&self) -> Vec<String> {
        let names = self.host.request(method::OTHER_TOOLS, "");
        names.and_then(|names| protocol::decode(&names)).unwrap_or_default()
    }

    /// Calls a listed read-only tool of another pack and waits for it. That tool's own error is
    /// an `Ok` reply with [`is_error`](Reply::is_error).
    pub fn call_tool(&self, name: &str, arguments: &impl Serialize) -> Result<Reply> {
        let arguments = serde_json::value::to_raw_value(arguments)?;
        let request = protocol::encode(&ToolCall { name: name.into(), arguments });
        let answer = self.host.request(method::CALL_TOOL, &request);
        answer.and_then(|reply| Reply::decode(&reply)).map_err(Error::new)
    }
}
