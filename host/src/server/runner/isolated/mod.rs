//! Runs a pack in a child process, and starts another when it dies. This contains faults; it is
//! no sandbox.

pub mod child;
mod connection;
mod frame;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use connection::Connection;
use packhost_plugin_api::Env;
use packhost_plugin_api::host::{Answer, method};
use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::server::callbacks::CallLink;
use crate::server::mount::within_deadline;
use crate::system::logging;

const FIRST_BACK_OFF: Duration = Duration::from_millis(100);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(10);

/// What any program needs: its user, folders, locale, proxies and certificates.
#[rustfmt::skip]
const MINIMAL_VARIABLES: &[&str] = &[
    "HOME", "LOGNAME", "USER", "PATH", "SHELL", "TERM", "TMPDIR", "TZ", "LANG", "LC_ALL", "LC_CTYPE",
    "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "LD_LIBRARY_PATH", "RUST_BACKTRACE",
    "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY",
    "http_proxy", "https_proxy", "all_proxy", "no_proxy",
    "SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE",
    "APPDATA", "LOCALAPPDATA", "PATHEXT", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "TMP", "USERPROFILE",
    logging::VARIABLE,
];

pub fn is_minimal(variable: &str) -> bool {
    MINIMAL_VARIABLES.contains(&variable)
}

/// The part of `env` that a child sees: the minimal set, and `named`.
pub fn visible_variables<'a>(env: &Env, named: impl Iterator<Item = &'a String>) -> Env {
    let names = MINIMAL_VARIABLES.iter().copied().chain(named.map(String::as_str));
    names.filter_map(|name| Some((name, env.get(name)?))).collect()
}

pub struct Isolated {
    library: PathBuf,
    /// The variables that a pack declares follow in its start request.
    spawn_env: Env,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    connection: Option<Arc<Connection>>,
    /// The start request, to repeat to each new process.
    start: Option<String>,
    /// Restarts since a process last answered a call.
    restarts: u32,
    next_restart: Option<Instant>,
}

impl Isolated {
    pub fn new(library: PathBuf, spawn_env: Env) -> Self {
        Self { library, spawn_env, state: Mutex::default() }
    }

    pub async fn request(&self, name: &str, json: String) -> Answer {
        let connection = match name {
            // Not worth a restart.
            method::SHUTDOWN => self.state.lock().await.connection.clone().ok_or("not running")?,
            _ => self.connect(None).await?,
        };
        if name == method::START {
            self.state.lock().await.start = Some(json.clone());
        }
        connection.request(name.into(), json, None).await
    }

    pub async fn call(
        &self,
        method: String,
        arguments: String,
        link: Arc<CallLink>,
        limit: Duration,
    ) -> Answer {
        let deadline = Instant::now() + limit;
        let connection = self.connect(Some(deadline)).await?;
        let answer = connection.request(method, arguments, Some((link, deadline))).await;
        answer.map_err(|reason| match connection.is_alive() {
            true => reason,
            false => format!("{reason}. The next call restarts it; other packs are not affected."),
        })
    }

    /// Kills the process and waits until it is gone.
    pub async fn stop(&self) {
        // The lock is held only by a restart, whose process dies when that is dropped.
        if let Some(connection) = self.state.try_lock().ok().and_then(|s| s.connection.clone()) {
            connection.stop().await;
        }
    }

    /// The live process, started anew if the last one died.
    async fn connect(&self, deadline: Option<Instant>) -> Result<Arc<Connection>, String> {
        let mut state = self.state.lock().await;
        if let Some(last) = state.connection.clone() {
            if last.is_alive() {
                return Ok(last);
            }
            if last.has_answered_a_call() {
                (state.restarts, state.next_restart) = (0, None);
            }
            state.connection = None;
        }
        if let Some(time) = state.next_restart {
            // Waiting would end as a time-out, which names the wrong cause.
            if deadline.is_some_and(|deadline| deadline <= time) {
                let wait = time.duration_since(Instant::now()).as_secs_f64().ceil();
                return Err(format!("its process keeps dying; try again in {wait} s"));
            }
            tokio::time::sleep_until(time).await;
        }
        let connection = Connection::spawn(&self.library, &self.spawn_env)?;
        if let Some(start) = state.start.clone() {
            let back_off = FIRST_BACK_OFF.saturating_mul(2u32.saturating_pow(state.restarts));
            state.next_restart = Some(Instant::now() + back_off.min(LONGEST_BACK_OFF));
            state.restarts += 1;
            let starting = connection.request(method::START.into(), start, None);
            let started = within_deadline("start", starting).await;
            started.map_err(|reason| format!("restarting it failed: {reason}"))?;
        }
        Ok(state.connection.insert(connection).clone())
    }
}
