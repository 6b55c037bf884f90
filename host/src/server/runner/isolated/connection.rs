//! The host's end of one child process.

use std::collections::HashMap;
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Duration;

use packhost_plugin_api::Env;
use packhost_plugin_api::host::{Answer, HostLink};
use parking_lot::Mutex;
use tokio::io::BufReader;
use tokio::process::{Child, ChildStdout, Command};
use tokio::sync::oneshot;
use tokio::time::Instant;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::child;
use super::frame::{Frame, Kind};
use crate::server::callbacks::{CallContext, CallLink};
use crate::system::paths;
use crate::system::process::{self, Outbox};

/// How long past its time limit a call may run before its process counts as stuck.
const OVERRUN: Duration = Duration::from_secs(1);

/// Dropping it kills the process.
pub struct Connection {
    shared: Arc<Shared>,
    _kill_on_drop: DropGuard,
}

struct Shared {
    outbox: Outbox,
    state: Mutex<State>,
    kill: CancellationToken,
    gone: CancellationToken,
}

#[derive(Default)]
struct State {
    last_id: u64,
    pending: HashMap<u64, Pending>,
    /// Tells which host and pack a request belongs to when its own call has already ended.
    last_link: Option<Arc<CallLink>>,
    answered_a_call: bool,
    /// What happened to the process.
    fate: Option<String>,
}

struct Pending {
    answer: oneshot::Sender<Answer>,
    link: Option<Arc<CallLink>>,
}

impl Connection {
    pub fn spawn(library: &Path, env: &Env) -> Result<Arc<Self>, String> {
        let mut command = Command::new(paths::executable());
        command.arg(child::SUBCOMMAND).arg("--").arg(library).env_clear().envs(env.iter());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
        // In a group of its own, so that the programs that it starts can be killed with it.
        #[cfg(unix)]
        command.process_group(0);
        let mut process = command.spawn().map_err(|error| {
            format!("cannot run {}: {error}; restart packhost", paths::executable().display())
        })?;
        let (outbox, _) = Outbox::new(process.stdin.take().expect("piped above"));
        let output = process.stdout.take().expect("piped above");
        let (kill, gone) = Default::default();
        let shared = Arc::new(Shared { outbox, state: Mutex::default(), kill, gone });
        tokio::spawn(shared.clone().supervise(process, output));
        Ok(Arc::new(Self { _kill_on_drop: shared.kill.clone().drop_guard(), shared }))
    }

    pub fn is_alive(&self) -> bool {
        self.shared.state.lock().fate.is_none()
    }

    pub fn has_answered_a_call(&self) -> bool {
        self.shared.state.lock().answered_a_call
    }

    pub async fn stop(&self) {
        self.shared.kill.cancel();
        self.shared.gone.cancelled().await;
    }

    /// Sends a request; a tool call comes with its link and deadline.
    pub async fn request(
        &self,
        method: String,
        body: String,
        call: Option<(Arc<CallLink>, Instant)>,
    ) -> Answer {
        let (link, deadline) = call.unzip();
        let depth = link.as_ref().map_or(0, |link| link.context.depth);
        let (answer, answered) = oneshot::channel();
        let id = {
            let mut state = self.shared.state.lock();
            if let Some(fate) = &state.fate {
                return Err(fate.clone());
            }
            state.last_id += 1;
            let id = state.last_id;
            state.last_link = link.clone().or(state.last_link.take());
            state.pending.insert(id, Pending { answer, link: link.clone() });
            id
        };
        self.shared
            .outbox
            .send(Frame { depth, method, body, ..Frame::new(Kind::Request, id) }.encode());

        let _watch = deadline.map(|deadline| Abandonment { shared: &self.shared, id, deadline });
        let pass_on_cancellation = async {
            if let Some(link) = link {
                link.context.cancellation.cancelled().await;
                self.shared.cancel(id);
            }
            std::future::pending().await
        };
        tokio::select! {
            biased;
            answer = answered => answer.unwrap_or_else(|_| Err("the host is shutting down".into())),
            never = pass_on_cancellation => never,
        }
    }
}

/// If a call is dropped unanswered, cancels it and sees to it that it ends.
struct Abandonment<'a> {
    shared: &'a Arc<Shared>,
    id: u64,
    deadline: Instant,
}

impl Drop for Abandonment<'_> {
    fn drop(&mut self) {
        let (id, deadline) = (self.id, self.deadline);
        let (answer, ended) = oneshot::channel();
        match self.shared.state.lock().pending.get_mut(&id) {
            Some(pending) => pending.answer = answer,
            None => return,
        }
        self.shared.cancel(id);
        let shared = self.shared.clone();
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(async move {
                if tokio::time::timeout_at(deadline + OVERRUN, ended).await.is_err() {
                    let fate = "its process was killed, because a call ran on past its time limit";
                    shared.state.lock().fate.get_or_insert(fate.into());
                    shared.kill.cancel();
                }
            });
        }
    }
}

impl Shared {
    fn cancel(&self, id: u64) {
        self.outbox.send(Frame::new(Kind::Cancel, id).encode());
    }

    /// Reads until the process ends or is to be killed, then fails what is pending.
    async fn supervise(self: Arc<Self>, mut process: Child, output: ChildStdout) {
        let group = process.id();
        let mut output = BufReader::with_capacity(1 << 16, output);
        let reading = async {
            while let Ok(frame) = Frame::read(&mut output).await {
                self.receive(frame);
            }
        };
        let expected = tokio::select! {
            biased;
            () = reading => false,
            // A program that it forked may hold the pipe open.
            _ = process.wait() => false,
            () = self.kill.cancelled() => true,
        };
        group.inspect(|group| process::kill_group(*group));
        let _ = process.start_kill();
        let ending = process.wait().await.map_or_else(|error| error.to_string(), describe);

        let mut state = self.state.lock();
        let noteworthy = !expected || state.fate.is_some();
        let fate = state.fate.get_or_insert(format!("its process {ending}")).clone();
        if noteworthy && state.last_link.is_some() {
            tracing::warn!("an isolated pack is down: {fate}");
        }
        for (_, pending) in state.pending.drain() {
            let _ = pending.answer.send(Err(fate.clone()));
        }
        self.gone.cancel();
    }

    fn receive(self: &Arc<Self>, frame: Frame) {
        let mut state = self.state.lock();
        if matches!(frame.kind, Kind::Ok | Kind::Err) {
            if let Some(pending) = state.pending.remove(&frame.id) {
                state.answered_a_call |= pending.link.is_some();
                let _ = pending.answer.send(frame.into_answer());
            }
            return;
        }
        let live = state.pending.get(&frame.call).and_then(|pending| pending.link.clone());
        let link = live.or_else(|| {
            let CallLink { packs, runtime, pack, .. } = &**state.last_link.as_ref()?;
            let context = CallContext { depth: frame.depth, ..Default::default() };
            Some(Arc::new(CallLink {
                packs: packs.clone(),
                runtime: runtime.clone(),
                pack: *pack,
                context,
            }))
        });
        drop(state);
        let (kind, id) = (frame.kind, frame.id);
        let answer = move || link.ok_or("no call is running")?.request(&frame.method, &frame.body);
        if kind == Kind::Request {
            let outbox = self.outbox.clone();
            tokio::task::spawn_blocking(move || {
                outbox.send(Frame::answering(id, answer()).encode())
            });
        } else {
            // On the spot, so that progress stays ahead of the reply.
            let _ = answer();
        }
    }
}

fn describe(status: ExitStatus) -> String {
    #[cfg(unix)]
    match std::os::unix::process::ExitStatusExt::signal(&status) {
        Some(libc::SIGSEGV) => {
            return "crashed (SIGSEGV: a bad pointer or a stack overflow)".into();
        }
        Some(libc::SIGABRT) => {
            return "aborted (SIGABRT: a call of abort, or a stack overflow)".into();
        }
        Some(libc::SIGBUS) => {
            return "crashed (SIGBUS: the library may be truncated; install it again)".into();
        }
        _ => {}
    }
    format!("ended ({status})")
}
