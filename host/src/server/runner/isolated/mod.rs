//! Runs a pack in a child process, and starts another when it dies.
//!
//! The registry checked the first process's manifest against the settings. A later process takes
//! its place only if it is the same build; any other goes back to the registry as `LibraryChanged`.

pub mod child;
mod connection;
mod frame;

use std::sync::Arc;
use std::time::Duration;

use connection::Connection;
use futures::future::BoxFuture;
use packhost_plugin_api::host::{Start, decode, encode, method};
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::contract::{Request, RunError, Runner};
use super::in_process::HOOK_GRACE;
use super::spawn::Launch;
use crate::system::stamp::Stamp;

const FIRST_BACK_OFF: Duration = Duration::from_millis(100);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(10);

pub struct Isolated {
    name: String,
    library: Stamp,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    launch: Launch,
    connection: Option<Arc<Connection>>,
    /// The first process's manifest, which each later one must repeat.
    manifest: Option<String>,
    /// The start request, to repeat to each new process.
    start: Option<Arc<str>>,
    /// Restarts since a process last answered a call.
    restarts: u32,
    next_restart: Option<Instant>,
}

impl Isolated {
    /// `launch` names the packhost executable; its arguments are added here.
    pub fn new(name: &str, library: Stamp, mut launch: Launch) -> Self {
        launch.args = vec![child::SUBCOMMAND.into(), "--".into(), library.path.clone().into()];
        Self { name: name.into(), library, state: Mutex::new(State { launch, ..State::default() }) }
    }

    async fn manifest(&self) -> Result<String, RunError> {
        self.connect(None).await?;
        Ok(self.state.lock().await.manifest.clone().unwrap_or_default())
    }

    async fn start(&self, request: Request) -> Result<String, RunError> {
        let Start { setup, .. } = decode(&request.body).map_err(RunError::Refused)?;
        let mut state = self.state.lock().await;
        // Only its manifest could say which variables the pack reads. Setting them in a running
        // process would race with the library's own threads, so it gets a new one.
        if !state.launch.env.iter().eq(setup.env.iter()) {
            (state.launch.env, state.connection) = (setup.env, None);
        }
        drop(state);
        let (connection, body) = (self.connect(None).await?, request.body.clone());
        let answer = connection.request(request).await?;
        self.state.lock().await.start = Some(body);
        Ok(answer)
    }

    async fn call(&self, request: Request) -> Result<String, RunError> {
        let connection = self.connect(request.call.as_ref().map(|call| call.deadline())).await?;
        connection.request(request).await.map_err(|error| match error {
            RunError::Crashed(reason) => RunError::Crashed(format!(
                "{reason}. The next call restarts it; other packs are not affected."
            )),
            other => other,
        })
    }

    /// The process, without waiting for a restart or causing one.
    fn running(&self) -> Option<Arc<Connection>> {
        self.state.try_lock().ok()?.connection.clone()
    }

    /// The serving process, started anew if the last one died.
    async fn connect(&self, deadline: Option<Instant>) -> Result<Arc<Connection>, RunError> {
        let mut state = self.state.lock().await;
        if let Some(last) = state.connection.take() {
            if last.is_serving() {
                return Ok(state.connection.insert(last).clone());
            }
            if last.has_answered_a_call() {
                (state.restarts, state.next_restart) = (0, None);
            }
        }
        if !self.library.is_current() {
            return Err(RunError::LibraryChanged);
        }
        state.back_off(deadline).await?;
        let connection = self.spawn(&mut state).await.map_err(|error| match error {
            RunError::Refused(reason) | RunError::Crashed(reason) if state.start.is_some() => {
                RunError::Crashed(format!("restarting it failed: {reason}"))
            }
            other => other,
        })?;
        Ok(state.connection.insert(connection).clone())
    }

    async fn spawn(&self, state: &mut State) -> Result<Arc<Connection>, RunError> {
        let connection = Connection::spawn(&self.name, &state.launch)?;
        let manifest = connection.request(Request::new(method::MANIFEST, "")).await?;
        // Again, since the file may have been replaced while the process opened it.
        if !self.library.is_current() {
            return Err(RunError::LibraryChanged);
        }
        if *state.manifest.get_or_insert_with(|| manifest.clone()) != manifest {
            return Err(RunError::Refused(
                "its manifest differs from one process to the next; a pack must declare the same \
                 tools whatever its environment"
                    .into(),
            ));
        }
        if let Some(start) = &state.start {
            connection.request(Request::new(method::START, start)).await?;
        }
        Ok(connection)
    }
}

impl State {
    /// Spaces out the restarts of a pack that has started before.
    async fn back_off(&mut self, deadline: Option<Instant>) -> Result<(), RunError> {
        if let Some(time) = self.next_restart {
            // Waiting would end as a time-out, which names the wrong cause.
            if deadline.is_some_and(|deadline| deadline <= time) {
                let wait = time.duration_since(Instant::now()).as_secs_f64().ceil();
                let reason = format!("its process keeps dying; try again in {wait} s");
                return Err(RunError::Crashed(reason));
            }
            tokio::time::sleep_until(time).await;
        }
        if self.start.is_some() {
            let pause = FIRST_BACK_OFF.saturating_mul(2u32.saturating_pow(self.restarts));
            self.next_restart = Some(Instant::now() + pause.min(LONGEST_BACK_OFF));
            self.restarts += 1;
        }
        Ok(())
    }
}

impl Runner for Isolated {
    fn request(&self, request: Request) -> BoxFuture<'_, Result<String, RunError>> {
        Box::pin(async move {
            match &*request.method {
                method::MANIFEST => self.manifest().await,
                method::START => self.start(request).await,
                // A new process would have no session to forget.
                method::END_SESSION => match self.running() {
                    Some(connection) => connection.request(request).await,
                    None => Ok("null".into()),
                },
                _ => self.call(request).await,
            }
        })
    }

    fn stop(&self, grace: Duration) -> BoxFuture<'_, ()> {
        Box::pin(async move {
            // The lock is held only by a restart, whose process dies when that is dropped.
            if let Some(connection) = self.running() {
                let stopping = connection.request(Request::new(method::SHUTDOWN, &encode(&grace)));
                let _ = tokio::time::timeout(grace + HOOK_GRACE, stopping).await;
                connection.kill().await;
            }
        })
    }
}
