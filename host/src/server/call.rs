//! Who is calling, and what a pack can ask of the host while it answers.

use std::cell::Cell;
use std::collections::{BTreeSet, VecDeque};
use std::sync::{Arc, Weak};
use std::time::Duration;

use futures::future::BoxFuture;
use packhost_plugin_api::Progress;
use packhost_plugin_api::host::{
    Answer, HostLink, Question, ToolCall, UserAnswer, decode, encode, method,
};
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::{Notify, oneshot};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tracing::level_filters::LevelFilter;

use crate::system::logging;

/// How long a question waits for the user.
const QUESTION_LIMIT: Duration = Duration::from_secs(600);
/// If the caller is this far behind, a later report of progress will do as well.
const MAX_EVENTS: usize = 32;
const CLOSING: &str = "the host is shutting down";

/// The packs that are serving, as seen from within a call.
pub trait Directory: Send + Sync {
    /// The tools that `pack` may call.
    fn other_tools(&self, pack: &str) -> Vec<String>;
    /// Whether a tool of `pack`, named without its prefix, is listed.
    fn is_listed(&self, pack: &str, tool: &str) -> bool;
    fn call_tool(self: Arc<Self>, from: &CallContext, call: ToolCall) -> BoxFuture<'_, Answer>;
    /// Tells `pack` to forget a session.
    fn end_session(&self, pack: &str, session: &str);
}

/// One client's connection. Packs keep what a client has opened under its id, and are told when it
/// ends, which is once the connection and all its calls are gone.
pub struct Session {
    id: String,
    /// `stdio`, `http`, `cli` or `embedded`.
    pub interface: &'static str,
    directory: Weak<dyn Directory>,
    runtime: Handle,
    /// The packs that have asked for the id. `None` if the session outlives this value.
    known_to: Option<Mutex<BTreeSet<String>>>,
}

impl Session {
    pub fn new(interface: &'static str, directory: Weak<dyn Directory>) -> Arc<Self> {
        let (id, runtime) = (uuid::Uuid::new_v4().simple().to_string(), Handle::current());
        Arc::new(Self { id, interface, directory, runtime, known_to: Some(Mutex::default()) })
    }

    /// The session that a client without a connection names in each request. It never ends.
    pub fn named(&self, name: &str) -> Arc<Self> {
        Arc::new(Self {
            id: format!("named {name}"),
            interface: self.interface,
            directory: self.directory.clone(),
            runtime: self.runtime.clone(),
            known_to: None,
        })
    }

    fn id_for(&self, pack: &str) -> &str {
        if let Some(packs) = &self.known_to {
            packs.lock().insert(pack.into());
        }
        &self.id
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if let (Some(packs), Some(directory)) = (&self.known_to, self.directory.upgrade()) {
            // The last owner may be a pack's own thread.
            let _runtime = self.runtime.enter();
            packs.lock().iter().for_each(|pack| directory.end_session(pack, &self.id));
        }
    }
}

/// What a pack tells or asks the caller before it replies.
pub enum Event {
    Progress(Progress),
    /// Dropping the sender tells the pack that the user cannot be asked.
    Question(Question, oneshot::Sender<UserAnswer>),
}

/// The events of one call. Most calls have none, and a channel would allocate for each all the same.
/// Only the caller holds it strongly, so its open questions close when the caller leaves.
#[derive(Default)]
pub struct Events {
    queue: Mutex<VecDeque<Event>>,
    arrival: Notify,
}

impl Events {
    fn push(&self, event: Event) {
        let mut queue = self.queue.lock();
        if queue.len() < MAX_EVENTS || matches!(event, Event::Question(..)) {
            queue.push_back(event);
            self.arrival.notify_one();
        }
    }

    pub fn take(&self) -> Option<Event> {
        self.queue.lock().pop_front()
    }

    /// Ends when there may be one to take.
    pub async fn arrival(&self) {
        self.arrival.notified().await;
    }
}

/// Who makes a call.
#[derive(Clone)]
pub struct Caller {
    pub session: Arc<Session>,
    /// What the client calls itself.
    pub client: Option<String>,
    /// The packs that stand between the client and this call, outermost first.
    pub via: Vec<String>,
}

/// One call of one pack.
pub struct CallContext {
    pub caller: Caller,
    pub pack: String,
    pub cancellation: CancellationToken,
    events: Weak<Events>,
    clock: Mutex<Clock>,
}

/// A call's time limit, which stands still while the user is being asked.
struct Clock {
    deadline: Instant,
    open_questions: u32,
    stopped_at: Instant,
}

impl CallContext {
    pub fn new(
        caller: Caller,
        pack: &str,
        limit: Duration,
        cancellation: CancellationToken,
        events: Weak<Events>,
    ) -> Arc<Self> {
        let now = Instant::now();
        let clock = Mutex::new(Clock { deadline: now + limit, open_questions: 0, stopped_at: now });
        Arc::new(Self { caller, pack: pack.into(), cancellation, events, clock })
    }

    /// When the call runs out of time, if no further question is asked.
    pub fn deadline(&self) -> Instant {
        let clock = self.clock.lock();
        match clock.open_questions {
            0 => clock.deadline,
            _ => clock.deadline + clock.stopped_at.elapsed(),
        }
    }

    /// Ends when the call has run out of time.
    pub async fn expired(&self) {
        while self.deadline() > Instant::now() {
            tokio::time::sleep_until(self.deadline()).await;
        }
    }

    /// Answers a request of the pack that involves no waiting, or gives `None`.
    pub fn answer_now(&self, name: &str, json: &str) -> Option<Answer> {
        Some(match name {
            method::ASK | method::CALL_TOOL => return None,
            method::CANCELLED => Ok(self.cancellation.is_cancelled().to_string()),
            method::SESSION => Ok(encode(&self.caller.session.id_for(&self.pack))),
            method::PROGRESS => decode(json).map(|progress| {
                self.tell(Event::Progress(progress));
                "null".into()
            }),
            method::OTHER_TOOLS => self.directory().map(|all| encode(&all.other_tools(&self.pack))),
            method::IS_LISTED => decode::<String>(json)
                .and_then(|tool| Ok(self.directory()?.is_listed(&self.pack, &tool).to_string())),
            _ => LogLink.request(name, json),
        })
    }

    /// Answers any request of the pack.
    pub async fn answer(&self, name: &str, json: &str) -> Answer {
        match self.answer_now(name, json) {
            Some(answer) => answer,
            None if name == method::ASK => Ok(encode(&self.ask(decode(json)?).await)),
            None => self.directory()?.call_tool(self, decode(json)?).await,
        }
    }

    /// The call as the binary interface wants it, for a pack on a thread of this process.
    pub fn into_link(self: Arc<Self>) -> Arc<dyn HostLink> {
        Arc::new(BlockingLink(self))
    }

    fn directory(&self) -> Result<Arc<dyn Directory>, String> {
        self.caller.session.directory.upgrade().ok_or_else(|| CLOSING.into())
    }

    fn tell(&self, event: Event) {
        if let Some(events) = self.events.upgrade() {
            events.push(event);
        }
    }

    async fn ask(&self, question: Question) -> UserAnswer {
        let _stopped = StoppedClock::new(&self.clock);
        let (sender, answer) = oneshot::channel();
        self.tell(Event::Question(question, sender));
        tokio::select! {
            answer = answer => answer.unwrap_or_else(|_| UserAnswer::unavailable()),
            () = tokio::time::sleep(QUESTION_LIMIT) => UserAnswer::cancel(),
            () = self.cancellation.cancelled() => UserAnswer::cancel(),
        }
    }
}

struct StoppedClock<'a>(&'a Mutex<Clock>);

impl<'a> StoppedClock<'a> {
    fn new(clock: &'a Mutex<Clock>) -> Self {
        let mut state = clock.lock();
        if state.open_questions == 0 {
            state.stopped_at = Instant::now();
        }
        state.open_questions += 1;
        Self(clock)
    }
}

impl Drop for StoppedClock<'_> {
    fn drop(&mut self) {
        let mut state = self.0.lock();
        state.open_questions -= 1;
        if state.open_questions == 0 {
            state.deadline = state.deadline + state.stopped_at.elapsed();
        }
    }
}

/// The host outside any call: it only takes logs.
pub struct LogLink;

impl HostLink for LogLink {
    fn request(&self, name: &str, json: &str) -> Answer {
        match name {
            method::LOG_LEVEL => Ok(encode(&LevelFilter::current().to_string())),
            method::LOG => {
                logging::relay(decode(json)?);
                Ok("null".into())
            }
            _ => Err(format!("the host does not answer `{name}` here")),
        }
    }
}

thread_local! {
    static MUST_NOT_BLOCK: Cell<bool> = const { Cell::new(false) };
}

/// Runs a pack's code on the transport thread. That thread would bring the answer to any request
/// that waits, so such requests are refused meanwhile.
pub fn without_blocking<T>(work: impl FnOnce() -> T) -> T {
    MUST_NOT_BLOCK.set(true);
    let outcome = work();
    MUST_NOT_BLOCK.set(false);
    outcome
}

struct BlockingLink(Arc<CallContext>);

impl HostLink for BlockingLink {
    fn request(&self, name: &str, json: &str) -> Answer {
        if let Some(answer) = self.0.answer_now(name, json) {
            return answer;
        }
        if MUST_NOT_BLOCK.get() {
            return Err("a quick call cannot reach other packs or ask the user; remove the \
                        tool's `quick_if`"
                .into());
        }
        // Not `block_on`, which panics if the pack is inside a runtime of its own.
        let (sender, answer) = std::sync::mpsc::channel();
        let (call, name, json) = (self.0.clone(), name.to_string(), json.to_string());
        let runtime = &self.0.caller.session.runtime;
        runtime.spawn(async move { sender.send(call.answer(&name, &json).await) });
        answer.recv().map_err(|_| CLOSING)?
    }
}
