//! The one path of every call: of a tool, a prompt or a resource, from any client or another pack.
//!
//! It finds the pack, applies the time limit and the cap on results, and writes the audit log.

mod entry;
mod invocation;
mod route;

use std::sync::{Arc, Weak};

use entry::Entry;
use futures::future::BoxFuture;
use invocation::Invocation;
pub use invocation::{CallError, RunningCall, Step, Target};
use packhost_plugin_api::Reply;
use packhost_plugin_api::host::{Answer, ReadResource, ToolCall, encode, method};
use route::Route;

use super::audit::Outcome;
use super::call::{CallContext, Caller, Directory, Events, Session};
use super::pack::LoadedPack;
use super::registry::{Registry, Snapshot};
use super::runner::{Request, RunError};

/// Larger arguments take long enough to parse that other requests should not wait for it.
const MAX_QUICK_ARGUMENTS: usize = 16 << 10;
/// How often a call is looked up again because its pack turned out to have changed.
const MAX_RETRIES: u32 = 3;

pub struct Dispatcher {
    pub registry: Arc<Registry>,
}

impl Dispatcher {
    pub fn new(registry: Arc<Registry>) -> Arc<Self> {
        Arc::new(Self { registry })
    }

    pub fn new_session(self: &Arc<Self>, interface: &'static str) -> Arc<Session> {
        Session::new(interface, Arc::<Self>::downgrade(self))
    }

    /// `arguments` is a JSON object, which reaches the pack as it is. A resource takes none.
    pub fn start(
        self: &Arc<Self>,
        target: Target,
        arguments: Arc<str>,
        caller: Caller,
    ) -> RunningCall {
        let arguments = match &target {
            Target::Resource(uri) => encode(&ReadResource { uri: uri.clone() }).into(),
            _ => arguments,
        };
        let events = Arc::<Events>::default();
        let parent = self.registry.closing.clone();
        let invocation =
            Invocation { target, arguments, caller, parent, events: Arc::downgrade(&events) };
        let dispatcher = self.clone();
        let reply = Box::pin(async move { dispatcher.call(&invocation).await });
        RunningCall::new(reply, events)
    }

    /// Records a call that ended before it could be made, such as one with a mistyped flag.
    pub fn record_unmade(&self, target: Target, caller: Caller, outcome: Outcome) {
        let parent = self.registry.closing.clone();
        let invocation =
            Invocation { target, arguments: "".into(), caller, parent, events: Weak::new() };
        let mut entry = Entry::new(&invocation, &self.registry.snapshot());
        let _ = entry.route(&self.registry.snapshot());
        entry.outcome = outcome;
    }

    async fn call(&self, invocation: &Invocation) -> Result<Reply, CallError> {
        let mut entry = Entry::new(invocation, &self.registry.snapshot());
        let mut retries = 0;
        loop {
            let route = self.find(&mut entry).await?;
            let outcome = self.run(&route, invocation).await?;
            // The rare futures are boxed, so that they do not add to the size of every call's.
            let failure = match outcome {
                Some(Ok(encoded)) => return Ok(entry.replied(&route, &encoded)),
                Some(Err(RunError::ManifestChanged)) if retries < MAX_RETRIES => {
                    Box::pin(self.registry.refresh(&route.pack)).await;
                    None
                }
                Some(Err(RunError::LibraryChanged)) if retries < MAX_RETRIES => {
                    Box::pin(self.replace(&route.pack)).await
                }
                Some(Err(RunError::Refused(reason))) => Some((Outcome::ToolError, reason)),
                Some(Err(error)) => Some((Outcome::Crash, error.to_string())),
                None => {
                    entry.outcome = Outcome::Timeout;
                    return Ok(Reply::text(route.timed_out()).into_error());
                }
            };
            if let Some((outcome, reason)) = failure {
                entry.outcome = outcome;
                let text = format!("{} failed in pack {}: {reason}", route.name, route.pack.name);
                return Ok(Reply::text(text).into_error());
            }
            retries += 1;
        }
    }

    /// What is asked for may belong to a pack that is still starting.
    async fn find(&self, entry: &mut Entry<'_>) -> Result<Route, CallError> {
        loop {
            let snapshot = self.registry.snapshot();
            match entry.route(&snapshot) {
                Ok(route) => return Ok(route),
                Err(_) if snapshot.is_loading && entry.pack.is_none() => {}
                Err(error) => {
                    entry.outcome = Outcome::Refused;
                    return Err(error);
                }
            }
            let (known, mut snapshots) = (Arc::downgrade(&snapshot), self.registry.subscribe());
            drop(snapshot);
            let next = snapshots.wait_for(|now| Arc::as_ptr(now) != known.as_ptr());
            let changed = entry.invocation.parent.run_until_cancelled(next).await;
            changed.and_then(Result::ok).ok_or(CallError::Cancelled)?;
        }
    }

    /// Gives the pack's answer, or `None` if the time limit comes first.
    async fn run(
        &self,
        route: &Route,
        invocation: &Invocation,
    ) -> Result<Option<Result<String, RunError>>, CallError> {
        let Invocation { arguments, caller, parent, events, .. } = invocation;
        let cancellation = parent.child_token();
        let cancel_if_abandoned = cancellation.clone().drop_guard();
        let pack = &route.pack;
        let context =
            CallContext::new(caller.clone(), &pack.name, route.limit, cancellation, events.clone());
        let request = Request {
            method: route.method.clone(),
            body: arguments.clone(),
            call: Some(context.clone()),
            quick_method: route
                .quick_method
                .clone()
                .filter(|_| arguments.len() <= MAX_QUICK_ARGUMENTS),
        };
        if parent.is_cancelled() {
            return Err(CallError::Cancelled);
        }
        tokio::select! {
            biased;
            answer = pack.runner.request(request) => {
                // Work that the pack carries on with after its reply is not cancelled.
                cancel_if_abandoned.disarm();
                Ok(Some(answer))
            }
            () = context.cancellation.cancelled() => Err(CallError::Cancelled),
            () = context.expired() => Ok(None),
        }
    }

    /// Has a dead pack's new library go through every check. Says why, if that is no success.
    async fn replace(&self, dead: &LoadedPack) -> Option<(Outcome, String)> {
        self.registry.restart(dead).await;
        let is_replaced = |snapshot: &Snapshot| {
            snapshot.pack(&dead.name).is_none_or(|pack| !Arc::ptr_eq(&pack.runner, &dead.runner))
        };
        let mut snapshots = self.registry.subscribe();
        let snapshot = snapshots.wait_for(|now| is_replaced(now) || !now.is_loading).await.ok()?;
        let why = || format!("{}; {}", RunError::LibraryChanged, snapshot.notices.join("; "));
        (!is_replaced(&snapshot)).then(|| (Outcome::Crash, why()))
    }
}

impl Directory for Dispatcher {
    fn other_tools(&self, pack: &str) -> Vec<String> {
        let snapshot = self.registry.snapshot();
        let callable = snapshot.tools.listed.iter().filter(|tool| tool.is_callable_from(pack));
        callable.map(|tool| tool.name.clone()).collect()
    }

    fn is_listed(&self, pack: &str, tool: &str) -> bool {
        self.registry.snapshot().tools.of_pack(pack).any(|listed| listed.spec().name == tool)
    }

    fn call_tool(self: Arc<Self>, from: &CallContext, call: ToolCall) -> BoxFuture<'_, Answer> {
        let mut caller = from.caller.clone();
        caller.via.push(from.pack.clone());
        let invocation = Invocation {
            target: Target::Tool(call.name),
            arguments: call.arguments.get().into(),
            caller,
            parent: from.cancellation.clone(),
            events: Weak::new(),
        };
        Box::pin(async move {
            let reply = self.call(&invocation).await;
            reply.map(|reply| reply.encode()).map_err(|error| error.to_string())
        })
    }

    fn end_session(&self, pack: &str, session: &str) {
        if let Some(pack) = self.registry.snapshot().pack(pack).cloned() {
            let session = encode(&session);
            tokio::spawn(async move { pack.request(method::END_SESSION, &session).await });
        }
    }
}
