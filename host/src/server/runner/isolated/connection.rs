//! The host's end of one child process.
//!
//! A process is in one of three states, and only moves forward:
//!
//! 1. *Serving*: it takes requests, and each waits in `pending` for its answer. A request that the
//!    host gives up is cancelled, but stays there, since its thread is still running.
//! 2. *Retired*: such a request has run on past its time limit, and only killing the process can
//!    stop it. New calls go to a new process; this one is killed once nobody awaits an answer.
//! 3. *Gone*: it has exited or been killed, with its whole group. `exit_reason` says which, and is
//!    the answer to all that was pending.

use std::collections::HashMap;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use process_tree::ProcessTree;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::{Child, ChildStdout};
use tokio::sync::oneshot;
use tokio::time::Instant;
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;

use super::frame::{Frame, GREETING, Kind};
use crate::server::call::CallContext;
use crate::server::runner::contract::{Request, RunError};
use crate::server::runner::spawn::Launch;
use crate::system::process::Outbox;

/// How long past its time limit a call may run before its process counts as stuck.
const OVERRUN: Duration = Duration::from_secs(1);

/// Dropping it kills the process.
pub struct Connection {
    shared: Arc<Shared>,
    _kill_on_drop: DropGuard,
}

struct Shared {
    pack: String,
    outbox: Outbox,
    state: Mutex<State>,
    /// The requests whose answers somebody awaits. It is closed when the process is retired.
    awaited: TaskTracker,
    kill: CancellationToken,
    gone: CancellationToken,
}

#[derive(Default)]
struct State {
    last_id: u64,
    pending: HashMap<u64, Pending>,
    /// The calls that the pack holds beyond their answers, for work in the background.
    kept: HashMap<u64, Arc<CallContext>>,
    was_called: bool,
    answered_a_call: bool,
    exit_reason: Option<String>,
}

struct Pending {
    answer: oneshot::Sender<Result<String, RunError>>,
    call: Option<Arc<CallContext>>,
}

impl Connection {
    pub fn spawn(pack: &str, launch: &Launch) -> Result<Arc<Self>, RunError> {
        let (mut process, tree) = launch.spawn().map_err(|error| {
            RunError::Crashed(format!("cannot run {}: {error}", launch.program.display()))
        })?;
        let (outbox, _) = Outbox::new(process.stdin.take().expect("a launch pipes it"));
        let output = process.stdout.take().expect("a launch pipes it");
        let shared = Arc::new(Shared {
            pack: pack.into(),
            outbox,
            state: Mutex::default(),
            awaited: TaskTracker::new(),
            kill: CancellationToken::new(),
            gone: CancellationToken::new(),
        });
        tokio::spawn(shared.clone().supervise(process, tree, output));
        Ok(Arc::new(Self { _kill_on_drop: shared.kill.clone().drop_guard(), shared }))
    }

    pub fn is_serving(&self) -> bool {
        !self.shared.awaited.is_closed() && self.shared.state.lock().exit_reason.is_none()
    }

    pub fn has_answered_a_call(&self) -> bool {
        self.shared.state.lock().answered_a_call
    }

    /// Kills the process and waits until it is gone.
    pub async fn kill(&self) {
        self.shared.kill.cancel();
        self.shared.gone.cancelled().await;
    }

    pub async fn request(&self, request: Request) -> Result<String, RunError> {
        let Request { method, body, call, .. } = request;
        let (answer, answered) = oneshot::channel();
        let id = {
            let mut state = self.shared.state.lock();
            if let Some(reason) = &state.exit_reason {
                return Err(RunError::Crashed(reason.clone()));
            }
            state.last_id += 1;
            state.was_called |= call.is_some();
            let id = state.last_id;
            state.pending.insert(id, Pending { answer, call });
            id
        };
        let frame = Frame { method, body: body.to_string(), ..Frame::new(Kind::Request, id) };
        self.shared.outbox.send(frame.encode());

        let _awaited = self.shared.awaited.token();
        let _cancel = CancelOnDrop { shared: &self.shared, id };
        answered.await.unwrap_or_else(|_| Err(RunError::Refused("it is shutting down".into())))
    }
}

/// If a call is dropped unanswered, cancels it and sees to it that it ends.
struct CancelOnDrop<'a> {
    shared: &'a Arc<Shared>,
    id: u64,
}

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        let mut state = self.shared.state.lock();
        let Some(Pending { answer, call: Some(call) }) = state.pending.get_mut(&self.id) else {
            return;
        };
        let (sender, ended) = oneshot::channel();
        *answer = sender;
        self.shared.outbox.send(Frame::new(Kind::Cancel, self.id).encode());
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(self.shared.clone().retire_unless(ended, call.deadline() + OVERRUN));
        }
    }
}

impl Shared {
    async fn retire_unless(self: Arc<Self>, ended: impl Future, deadline: Instant) {
        if tokio::time::timeout_at(deadline, ended).await.is_err() {
            self.awaited.close();
            self.awaited.wait().await;
            self.kill_because("its process was killed, because a call ran on past its time limit");
        }
    }

    fn kill_because(&self, reason: &str) {
        self.state.lock().exit_reason.get_or_insert(reason.into());
        self.kill.cancel();
    }

    /// Reads until the process ends or is to be killed, then fails what is pending.
    async fn supervise(
        self: Arc<Self>,
        mut process: Child,
        tree: ProcessTree,
        output: ChildStdout,
    ) {
        let was_asked_to = tokio::select! {
            biased;
            () = self.read(output) => false,
            // A program that it forked may hold the pipe open.
            _ = process.wait() => false,
            () = self.kill.cancelled() => true,
        };
        drop(tree);
        let _ = process.start_kill();
        let ending = process.wait().await.map_or_else(|error| error.to_string(), describe);

        let mut state = self.state.lock();
        let is_fault = !was_asked_to || state.exit_reason.is_some();
        let reason = state.exit_reason.get_or_insert(format!("its process {ending}")).clone();
        // A death while loading is reported as the reason why the pack is skipped.
        if is_fault && state.was_called {
            tracing::warn!("pack {} is down: {reason}", self.pack);
        }
        state.kept.clear();
        for (_, pending) in state.pending.drain() {
            let _ = pending.answer.send(Err(RunError::Crashed(reason.clone())));
        }
        self.gone.cancel();
    }

    async fn read(&self, output: ChildStdout) {
        let mut output = BufReader::with_capacity(1 << 16, output);
        let mut greeting = Vec::new();
        let _ = (&mut output).take(GREETING.len() as u64).read_until(b'\n', &mut greeting).await;
        if !greeting.is_empty() && greeting != GREETING.as_bytes() {
            return self.kill_because("the packhost executable has changed; restart packhost");
        }
        while let Ok(frame) = Frame::read(&mut output).await {
            self.receive(frame);
        }
    }

    fn receive(&self, frame: Frame) {
        let mut state = self.state.lock();
        match frame.kind {
            Kind::Ok | Kind::Err => {
                if let Some(pending) = state.pending.remove(&frame.id) {
                    state.answered_a_call |= pending.call.is_some();
                    let _ = pending.answer.send(frame.into_answer().map_err(RunError::Refused));
                }
            }
            Kind::Keep => {
                let call = state.call(frame.id);
                state.kept.extend(call.map(|call| (frame.id, call)));
            }
            Kind::Release => drop(state.kept.remove(&frame.id)),
            // On the spot, so that progress stays ahead of the reply.
            Kind::Notice => {
                if let Some(call) = state.call(frame.call) {
                    drop(state);
                    call.answer_now(&frame.method, &frame.body);
                }
            }
            Kind::Request => {
                let (call, outbox) = (state.call(frame.call), self.outbox.clone());
                tokio::spawn(async move {
                    let answer = match call {
                        Some(call) => call.answer(&frame.method, &frame.body).await,
                        None => Err("no call is running".into()),
                    };
                    outbox.send(Frame::answering(frame.id, answer).encode());
                });
            }
            Kind::Cancel => {}
        }
    }
}

impl State {
    fn call(&self, id: u64) -> Option<Arc<CallContext>> {
        let running = self.pending.get(&id).and_then(|pending| pending.call.as_ref());
        running.or_else(|| self.kept.get(&id)).cloned()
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
