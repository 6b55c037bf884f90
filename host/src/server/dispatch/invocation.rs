//! A call before it is made, and while it runs.

use std::sync::{Arc, Weak};

use futures::future::BoxFuture;
use packhost_plugin_api::host::{Question, UserAnswer};
use packhost_plugin_api::{Progress, PromptSpec, Reply, ResourceSpec, ToolSpec};
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use crate::server::call::{Caller, Event, Events};
use crate::server::registry::Offer;

/// What a client asks for.
#[derive(Clone, PartialEq)]
pub enum Target {
    Tool(String),
    Prompt(String),
    Resource(String),
}

impl Target {
    pub fn name(&self) -> &str {
        match self {
            Self::Tool(name) | Self::Prompt(name) | Self::Resource(name) => name,
        }
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Self::Tool(_) => ToolSpec::KIND,
            Self::Prompt(_) => PromptSpec::KIND,
            Self::Resource(_) => ResourceSpec::KIND,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum CallError {
    /// Nothing of that name is listed, and the text says why.
    #[error("{0}")]
    Unknown(String),
    #[error("cancelled; what the call had changed by then stays changed")]
    Cancelled,
}

pub struct Invocation {
    pub target: Target,
    pub arguments: Arc<str>,
    pub caller: Caller,
    /// That of the host, or of the call that makes this one.
    pub parent: CancellationToken,
    pub events: Weak<Events>,
}

/// A call in flight. Dropping it cancels the call.
pub struct RunningCall {
    reply: BoxFuture<'static, Result<Reply, CallError>>,
    ended: Option<Result<Reply, CallError>>,
    events: Arc<Events>,
}

pub enum Step {
    Progress(Progress),
    /// Dropping the sender tells the pack that the user cannot be asked.
    Question(Question, oneshot::Sender<UserAnswer>),
    Done(Result<Reply, CallError>),
}

impl RunningCall {
    pub(super) fn new(
        reply: BoxFuture<'static, Result<Reply, CallError>>,
        events: Arc<Events>,
    ) -> Self {
        Self { reply, ended: None, events }
    }

    /// What happens next. Progress never comes after `Done`, which is the last step.
    pub async fn next(&mut self) -> Step {
        let event = loop {
            if let Some(event) = self.events.take() {
                break event;
            }
            if let Some(outcome) = self.ended.take() {
                return Step::Done(outcome);
            }
            tokio::select! {
                biased;
                outcome = &mut self.reply => self.ended = Some(outcome),
                () = self.events.arrival() => {}
            }
        };
        match event {
            Event::Progress(progress) => Step::Progress(progress),
            Event::Question(question, answer) => Step::Question(question, answer),
        }
    }
}
