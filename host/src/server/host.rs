//! The host as embedders use it.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use rmcp::RoleServer;
use rmcp::transport::IntoTransport;

use super::mcp::{self, ResultForm, Server};
use super::mount::Mount;
use super::registry::{Plan, Registry};
use super::reload;
use crate::system::logging;
use crate::system::process::{self, Stdio};
use crate::system::surroundings::Surroundings;

/// One started instance of each pack. Clones share them, and each may serve connections; the packs
/// are stopped by [`shutdown`](Self::shutdown), or when the last clone is dropped.
#[derive(Clone)]
pub struct Host {
    registry: Arc<Registry>,
}

impl Host {
    /// Starts the packs side by side. One that fails is skipped, with its reason kept, and one that
    /// takes more than a few seconds joins the others late.
    pub async fn start(mounts: Vec<Mount>, surroundings: &Surroundings) -> Self {
        let registry = Registry::new(Plan::new(mounts, surroundings));
        let registry = registry.expect("a fixed plan without an audit log always applies");
        registry.ready().await.warnings().iter().for_each(|warning| tracing::warn!("{warning}"));
        Self { registry }
    }

    /// What is wrong, as opposed to switched off: broken packs, tools that cannot be listed, and
    /// mistyped names in `allow` or `deny`.
    pub fn faults(&self) -> Vec<String> {
        self.registry.snapshot().faults()
    }

    /// Serves one connection as the server `name`, until the client hangs up. It is a session of
    /// its own: what this client opens in a pack, no other sees.
    /// The packs keep running for later connections.
    pub async fn serve<T, E, A>(&self, name: &str, transport: T) -> Result<()>
    where
        T: IntoTransport<RoleServer, E, A>,
        E: std::error::Error + Send + Sync + 'static,
    {
        self.registry.snapshot().require_packs()?;
        Server::new(self.registry.clone(), name, ResultForm::Json).serve(transport).await
    }

    /// Cancels the calls in flight, gives them `grace` to end, and stops the packs.
    pub async fn shutdown(&self, grace: Duration) {
        self.registry.shutdown(grace).await;
    }
}

/// Serves `mounts` on standard input and output, as the server `name`, until the client hangs up
/// or the process is told to stop. It takes over both streams, and logs to stderr.
pub fn serve_stdio(name: &str, mounts: Vec<Mount>, surroundings: &Surroundings) -> Result<()> {
    logging::init();
    let stdio = Stdio::claim()?;
    let outcome = process::block_on(async {
        let registry = Registry::new(Plan::new(mounts, surroundings))?;
        reload::report(&registry).await?;
        mcp::stdio::serve(Server::new(registry, name, ResultForm::Json), &stdio).await
    });
    logging::flush();
    outcome
}
