//! MCP on standard input and output.
//!
//! rmcp has a transport for this. Ours adds what clients need beyond it: an answer to malformed
//! JSON, batches, `null` or a string for the arguments, and back-pressure.

mod lines;
mod message;
mod replies;
mod transport;

/// What the targets in `fuzz/` call.
#[cfg(fuzzing)]
pub mod fuzzing {
    pub use super::{lines::*, message::*};
    pub use crate::server::mcp::request::*;
}

use std::time::Duration;

use anyhow::{Context, Result};
use transport::Lines;

use super::handler::Server;
use crate::system::process::{self, Outbox, Stdio};

/// Clients send SIGKILL two seconds after SIGTERM.
const SHUTDOWN_GRACE: Duration = Duration::from_millis(1300);
/// On Windows no SIGTERM comes between the end of input and the kill, so calls are cancelled this
/// soon after it. Elsewhere rmcp answers for five seconds more.
const WINDOWS_DRAIN: Duration = Duration::from_millis(200);

/// Serves until the client hangs up or the process is told to stop, then shuts the packs down.
pub async fn serve(server: Server, stdio: &Stdio) -> Result<()> {
    let stop = process::stop_signal()?;
    let (input, output) = stdio.to_async()?;
    let (outbox, writing) = Outbox::new(output);
    let handler = server.connect("stdio");
    let hung_up = handler.hung_up.clone();
    let (transport, failure) = Lines::new(input, outbox, hung_up.clone());
    let conversation = async {
        handler.serve(transport).await?;
        writing.await?;
        failure.await.map_or(Ok(()), Err).context("cannot read standard input")
    };
    let drained = async {
        hung_up.cancelled().await;
        tokio::time::sleep(WINDOWS_DRAIN).await;
    };
    let outcome = tokio::select! {
        outcome = conversation => outcome,
        () = stop => Ok(()),
        () = drained, if cfg!(windows) => Ok(()),
    };
    server.shutdown(SHUTDOWN_GRACE).await;
    outcome
}
