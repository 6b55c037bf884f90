//! Serves a [`Host`] over MCP.

mod handler;
mod lines;
pub(crate) mod message;
pub(crate) mod result;
mod transport;
mod vigil;

use std::time::Duration;

use anyhow::{Result, bail};
use handler::Handler;
use packhost_plugin_api::host::lint;
use rmcp::service::ServerInitializeError;
use rmcp::transport::IntoTransport;
use rmcp::{RoleServer, ServiceExt};

use crate::system::logging;
use crate::system::process::{self, Outbox, Stdio};
use crate::{Host, Mount, Surroundings};

/// Clients send SIGKILL two seconds after SIGTERM.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(1);

/// Serves `mounts` on standard input and output, as the server `name`, until the client hangs up
/// or the process is told to stop. It takes over both streams, and logs to stderr.
pub fn serve_stdio(name: &str, mounts: Vec<Mount>, surroundings: &Surroundings) -> Result<()> {
    logging::init();
    let stdio = Stdio::claim()?;
    process::block_on(async {
        Host::start(mounts, surroundings).await.serve_on(name, &stdio).await
    })
}

impl Host {
    /// Serves one connection as the server `name`, then shuts the packs down.
    pub async fn serve<T, E, A>(&self, name: &str, transport: T) -> Result<()>
    where
        T: IntoTransport<RoleServer, E, A>,
        E: std::error::Error + Send + Sync + 'static,
    {
        let handler =
            Handler { host: self.clone(), name: name.into(), into_result: result::parsed };
        let outcome = self.converse(handler, transport).await;
        self.shutdown(SHUTDOWN_GRACE).await;
        outcome
    }

    pub(crate) async fn serve_on(&self, name: &str, stdio: &Stdio) -> Result<()> {
        let stop = process::stop_signal()?;
        let (input, output) = stdio.to_async()?;
        let (outbox, writing) = Outbox::new(output);
        let handler =
            Handler { host: self.clone(), name: name.into(), into_result: result::wrapped };
        let conversation = async {
            let outcome = self.converse(handler, transport::Lines::new(input, outbox)).await;
            let _ = writing.await;
            outcome
        };
        let outcome = tokio::select! {
            outcome = conversation => outcome,
            () = stop => Ok(()),
        };
        self.shutdown(SHUTDOWN_GRACE).await;
        outcome
    }

    async fn converse<T, E, A>(&self, handler: Handler, transport: T) -> Result<()>
    where
        T: IntoTransport<RoleServer, E, A>,
        E: std::error::Error + Send + Sync + 'static,
    {
        self.report()?;
        #[cfg(target_os = "linux")]
        self.packs
            .started
            .iter()
            .flat_map(|pack| &pack.path)
            .for_each(|library| process::code_pages::release(library));
        match handler.serve(transport).await {
            Ok(running) => drop(running.waiting().await?),
            // The client only looked, perhaps with `server/discover`.
            Err(ServerInitializeError::ConnectionClosed(_)) => {}
            // Its text would quote the message.
            Err(ServerInitializeError::ExpectedInitializeRequest(_)) => {
                bail!("the client began with a response; it must begin with a request")
            }
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }

    /// Logs what is wrong, and fails if nothing is left to serve.
    fn report(&self) -> Result<()> {
        if self.packs.started.is_empty() {
            let reasons = self.packs.skipped.iter();
            let reasons = reasons.map(|(name, skip)| format!("{name}: {}", skip.reason()));
            bail!("no pack could be loaded. {}", reasons.collect::<Vec<_>>().join(". "));
        }
        self.faults().iter().for_each(|fault| tracing::warn!("{fault}"));
        for pack in &self.packs.started {
            lint::pack(&pack.manifest).iter().for_each(|p| tracing::warn!("{}: {p}", pack.name));
        }
        let names: Vec<_> = self.packs.started.iter().map(|pack| &*pack.name).collect();
        let tools = self.packs.inventory.listed.len();
        tracing::info!("serving {tools} tools from {}", names.join(", "));
        Ok(())
    }
}
