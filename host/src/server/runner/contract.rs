//! What the host asks of a runner.

use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;

use crate::server::call::CallContext;

/// One instance of a pack, wherever it runs.
pub trait Runner: Send + Sync {
    /// Gives the pack's answer. The future is dropped when its call is cancelled or times out.
    fn request(&self, request: Request) -> BoxFuture<'_, Result<String, RunError>>;

    /// Gives the requests that are still running `grace` to end, then ends the pack.
    fn stop(&self, grace: Duration) -> BoxFuture<'_, ()>;

    /// Whether a `manifest` request would now get another answer than the last one did.
    fn manifest_changed(&self) -> bool {
        false
    }
}

/// A request of the pack protocol.
pub struct Request {
    pub method: String,
    pub body: Arc<str>,
    /// Absent for requests of the life cycle.
    pub call: Option<Arc<CallContext>>,
    /// The same call under a method that the pack answers only if it will be quick.
    pub quick_method: Option<String>,
}

impl Request {
    /// A request of the life cycle.
    pub fn new(method: &str, body: &str) -> Self {
        Self { method: method.into(), body: body.into(), call: None, quick_method: None }
    }
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum RunError {
    /// The pack, or its runner, turned the request down.
    #[error("{0}")]
    Refused(String),
    /// The pack's process died or could not be started.
    #[error("{0}")]
    Crashed(String),
    /// Nothing was run, since the request was checked against a manifest that no longer holds.
    #[error("its tools keep changing; try again")]
    ManifestChanged,
    /// Nothing was run, since the process is gone and its library is no longer the one that was
    /// checked.
    #[error("its process is gone, and its library has changed")]
    LibraryChanged,
}
