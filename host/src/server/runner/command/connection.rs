//! One run of a server, from its handshake to its exit.
//!
//! A supervisor task owns the process. It starts to close when the server exits or hangs up, has
//! had no lease for the idle time, or is told to. From then on no lease is given out, so a call
//! either gets a server that stays up for it or starts a new one.

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use rmcp::model::ProtocolVersion;
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, RunningService, serve_client_with_lifecycle,
};
use rmcp::{Peer, RoleClient};
use tokio::sync::watch;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::client::{Calls, Client};
use super::process::Process;
use crate::server::runner::spawn::Launch;

/// How long a server that let a call time out has to show that it still answers.
const PROBE_TIMEOUT: Duration = Duration::from_secs(3);
/// How long the last output of a server that has exited may take to be read.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(1);

type Service = RunningService<RoleClient, Client>;

/// Dropping the last one kills the server.
pub struct Connection {
    pub peer: Peer<RoleClient>,
    pub calls: Arc<Calls>,
    life: watch::Sender<Life>,
    kill: CancellationToken,
}

#[derive(Default)]
struct Life {
    leases: usize,
    closing: bool,
    /// How the process ended, once it has.
    exit: Option<String>,
}

impl Connection {
    /// Starts the server. `is_stale` is set whenever it says that one of its lists has changed.
    pub async fn open(
        launch: &Launch,
        idle: Option<Duration>,
        is_stale: &Arc<AtomicBool>,
    ) -> Result<Lease, String> {
        let client = Client { calls: Arc::default(), is_stale: is_stale.clone() };
        let (process, service) = handshake(launch, &client).await?;
        let connection = Arc::new(Self {
            peer: service.peer().clone(),
            calls: client.calls,
            life: watch::Sender::new(Life { leases: 1, ..Life::default() }),
            kill: CancellationToken::new(),
        });
        let (life, kill) = (connection.life.clone(), connection.kill.clone());
        tokio::spawn(async move {
            let exit = kill.run_until_cancelled(supervise(process, service, &life, idle)).await;
            life.send_modify(|life| {
                life.closing = true;
                life.exit = exit.or_else(|| Some("killed".into()));
            });
        });
        Ok(Lease(connection))
    }

    /// Keeps the server from being stopped as idle, unless it is already closing.
    pub fn lease(self: &Arc<Self>) -> Option<Lease> {
        let granted = self.life.send_if_modified(|life| {
            life.leases += usize::from(!life.closing);
            !life.closing
        });
        granted.then(|| Lease(self.clone()))
    }

    /// Waits for the process to be gone, and says how it ended.
    pub async fn ended(&self) -> String {
        let mut life = self.life.subscribe();
        let life = life.wait_for(|life| life.exit.is_some()).await;
        life.ok().and_then(|life| life.exit.clone()).unwrap_or_default()
    }

    /// Lets running calls finish and the server exit, but kills it after `grace`.
    pub async fn close(&self, grace: Duration) {
        let orderly = async {
            let _ = self.life.subscribe().wait_for(|life| life.leases == 0).await;
            self.life.send_modify(|life| life.closing = true);
            self.ended().await
        };
        if timeout(grace, orderly).await.is_err() {
            self.kill.cancel();
            self.ended().await;
        }
    }

    /// Ends the server if it has stopped answering, so that the next call gets a new one.
    pub async fn close_if_stuck(&self) {
        // Any answer will do, even the error of a revision that has no `ping`.
        let ping = rmcp::model::PingRequest::default().into();
        if timeout(PROBE_TIMEOUT, self.peer.send_request(ping)).await.is_err() {
            self.life.send_modify(|life| life.closing = true);
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.kill.cancel();
    }
}

/// The right to use a [`Connection`].
pub struct Lease(Arc<Connection>);

impl Lease {
    pub fn connection(&self) -> Arc<Connection> {
        self.0.clone()
    }
}

impl Deref for Lease {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.0
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.0.life.send_modify(|life| life.leases -= 1);
    }
}

/// Tries `initialize` first, because some older servers exit on a method that they do not know.
/// One that refuses it is started again and asked in the way of 2026-07-28.
async fn handshake(launch: &Launch, client: &Client) -> Result<(Process, Service), String> {
    let preferred_versions = vec![ProtocolVersion::V_2026_07_28];
    let mut refusal = None;
    for mode in
        [ClientLifecycleMode::Initialize, ClientLifecycleMode::Discover { preferred_versions }]
    {
        let (process, pipes) = Process::start(launch)?;
        let error = match serve_client_with_lifecycle(client.clone(), pipes, mode).await {
            Ok(service) => return Ok((process, service)),
            Err(error) => error,
        };
        let exit = process.end().await;
        match error {
            ClientInitializeError::JsonRpcError(error) => {
                refusal.get_or_insert(error.message.into_owned());
            }
            _ if refusal.is_some() => {}
            ClientInitializeError::ConnectionClosed(_)
            | ClientInitializeError::TransportError { .. } => {
                return Err(format!(
                    "its server ended ({exit}) before it answered; see what it wrote in the log, \
                     or run `command` by hand"
                ));
            }
            error => {
                return Err(format!("its server does not speak MCP: {:.300}", error.to_string()));
            }
        }
    }
    Err(format!("its server refused to start: {:.300}", refusal.unwrap_or_default()))
}

async fn supervise(
    mut process: Process,
    service: Service,
    life: &watch::Sender<Life>,
    idle: Option<Duration>,
) -> String {
    let hang_up = service.cancellation_token();
    let mut serving = std::pin::pin!(service.waiting());
    let exit = tokio::select! {
        exit = process.exited() => Some(exit),
        _ = &mut serving => None,
        () = until_closing(life, idle) => None,
    };
    life.send_modify(|life| life.closing = true);
    if let Some(exit) = exit {
        // Killing the rest of its group closes the pipe, after what is still in it.
        drop(process);
        let _ = timeout(DRAIN_TIMEOUT, serving).await;
        return exit;
    }
    hang_up.cancel();
    process.end().await
}

/// Ends when the connection is closing, and makes it so once it has been unused for `idle`.
async fn until_closing(life: &watch::Sender<Life>, idle: Option<Duration>) {
    let mut changes = life.subscribe();
    loop {
        let is_unused = match &*changes.borrow_and_update() {
            Life { closing: true, .. } => return,
            life => life.leases == 0,
        };
        let limit = idle.filter(|_| is_unused).unwrap_or(Duration::MAX);
        if timeout(limit, changes.changed()).await.is_err() {
            life.send_modify(|life| life.closing |= life.leases == 0);
        }
    }
}
