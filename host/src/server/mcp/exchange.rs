//! Carries one call's progress and questions to the client, until it has a reply.
//!
//! Up to 2025-11-25 a question is a request to the client. From 2026-07-28 a server sends none: it
//! answers `input_required`, and the client repeats its request with the user's answer. The pack
//! sees no difference, because its call stays *parked* here in between, blocked on the question.

use std::collections::HashMap;
use std::sync::Arc;

use packhost_plugin_api::host::{Question, UserAnswer};
use packhost_plugin_api::{Progress, Reply};
use parking_lot::Mutex;
use rmcp::model::{
    CancelledNotificationParam, ElicitRequest, InputRequest, InputRequiredResult, InputResponses,
    ProgressNotificationParam, ProtocolVersion, ServerRequest,
};
use rmcp::service::{PeerRequestOptions, RequestContext};
use rmcp::{ErrorData, RoleServer};
use serde_json::json;
use tokio::sync::oneshot;

use super::convert::unless_empty;
use crate::server::dispatch::{CallError, RunningCall, Step, Target};

/// The key of the question in `inputRequests`, and of its answer in `inputResponses`.
const QUESTION_KEY: &str = "question";
/// Each parked call holds a thread of its pack.
const MAX_PARKED: usize = 128;

type Context = RequestContext<RoleServer>;

pub enum Ending {
    Reply(Reply),
    InputRequired(InputRequiredResult),
}

/// The calls that wait for a client to come back with an answer, by their unguessable
/// `requestState`. All connections share them, since over HTTP the retry comes on another.
#[derive(Clone, Default)]
pub struct Exchanges {
    parked: Arc<Mutex<HashMap<String, Parked>>>,
}

struct Parked {
    target: Target,
    request: ElicitRequest,
    /// Takes the user's answer, and a sender by which to give the call back.
    resume: oneshot::Sender<(UserAnswer, oneshot::Sender<RunningCall>)>,
}

impl Exchanges {
    /// Follows a call until it ends or has to wait for a retry.
    pub async fn follow(
        &self,
        target: Target,
        mut call: RunningCall,
        context: &Context,
    ) -> Result<Ending, ErrorData> {
        let mut reported = None;
        loop {
            let step = tokio::select! {
                biased;
                // rmcp withholds the reply to a cancelled request.
                () = context.ct.cancelled() => Step::Done(Err(CallError::Cancelled)),
                step = call.next() => step,
            };
            // The rare futures are boxed, so that they do not add to the size of every call's.
            match step {
                Step::Done(Ok(reply)) => return Ok(Ending::Reply(reply)),
                Step::Done(Err(error)) => return Err(protocol_error(&target, &error)),
                // The protocol demands rising values.
                Step::Progress(progress) if Some(progress.done) > reported => {
                    reported = Some(progress.done);
                    Box::pin(report(progress, context)).await;
                }
                Step::Progress(_) => {}
                Step::Question(question, answer) => match elicit_request(question, context) {
                    Some(request) if !is_stateless(context) => {
                        Box::pin(ask(request, answer, context)).await
                    }
                    Some(request) if self.parked.lock().len() < MAX_PARKED => {
                        return Ok(self.park(target, call, request, answer));
                    }
                    _ => drop(answer),
                },
            }
        }
    }

    /// Goes on with the call that `state` names.
    pub async fn resume(
        &self,
        target: Target,
        state: String,
        responses: Option<InputResponses>,
        context: &Context,
    ) -> Result<Ending, ErrorData> {
        let refuse = |text: &str| ErrorData::invalid_params(text.to_string(), None);
        let stale =
            || refuse("no call waits under this `requestState`; it was answered, or has given up");
        let (parked, answer) = {
            let mut all = self.parked.lock();
            let parked =
                all.get(&state).filter(|parked| parked.target == target).ok_or_else(stale)?;
            let Some(answer) = responses.and_then(|mut all| all.remove(QUESTION_KEY)) else {
                return Ok(input_required(parked.request.clone(), state));
            };
            let answer = serde_json::from_value(answer)
                .map_err(|_| refuse("the response in `inputResponses` is no elicitation result"))?;
            (all.remove(&state).ok_or_else(stale)?, answer)
        };
        let (sender, call) = oneshot::channel();
        let _ = parked.resume.send((answer, sender));
        self.follow(target, call.await.map_err(|_| stale())?, context).await
    }

    fn park(
        &self,
        target: Target,
        mut call: RunningCall,
        request: ElicitRequest,
        answer: oneshot::Sender<UserAnswer>,
    ) -> Ending {
        let (state, all) = (uuid::Uuid::new_v4().simple().to_string(), self.parked.clone());
        let (resume, mut resumed) = oneshot::channel();
        all.lock().insert(state.clone(), Parked { target, request: request.clone(), resume });
        let ending = input_required(request, state.clone());
        // The call goes on meanwhile, so that it ends if its question expires or its pack dies.
        tokio::spawn(async move {
            let retry = loop {
                tokio::select! {
                    biased;
                    retry = &mut resumed => break retry.ok(),
                    step = call.next() => if let Step::Done(_) = step { break None },
                }
            };
            all.lock().remove(&state);
            if let Some((given, hand_back)) = retry {
                let _ = answer.send(given);
                let _ = hand_back.send(call);
            }
        });
        ending
    }
}

/// Whether the request is of a revision without a handshake.
pub fn is_stateless(context: &Context) -> bool {
    context.protocol_version().is_some_and(|revision| revision >= ProtocolVersion::V_2026_07_28)
}

pub fn protocol_error(target: &Target, error: &CallError) -> ErrorData {
    match (error, target) {
        (CallError::Cancelled, _) => ErrorData::internal_error(error.to_string(), None),
        (_, Target::Resource(uri)) => {
            ErrorData::resource_not_found(error.to_string(), Some(json!({"uri": uri})))
        }
        _ => ErrorData::invalid_params(error.to_string(), None),
    }
}

async fn report(progress: Progress, context: &Context) {
    let Some(token) = context.meta.get_progress_token() else { return };
    let mut report = ProgressNotificationParam::new(token, progress.done as f64);
    report.total = progress.total.map(|total| total as f64);
    report.message = unless_empty(&progress.message);
    let _ = context.peer.notify_progress(report).await;
}

/// The question in MCP's form, if the client can show it.
fn elicit_request(question: Question, context: &Context) -> Option<ElicitRequest> {
    context.client_capabilities()?.elicitation.filter(|modes| modes.supports_form())?;
    let form = json!({"message": question.message, "requestedSchema": question.schema});
    let form = serde_json::from_value(form);
    let form = form.inspect_err(|error| tracing::warn!("a question's form is not MCP's: {error}"));
    form.ok().map(ElicitRequest::new)
}

/// Asks with a request of our own, and takes that back if the call stops waiting.
async fn ask(request: ElicitRequest, mut answer: oneshot::Sender<UserAnswer>, context: &Context) {
    let (request, options) =
        (ServerRequest::ElicitRequest(request), PeerRequestOptions::no_options());
    let Ok(asked) = context.peer.send_cancellable_request(request, options).await else { return };
    let id = asked.id.clone();
    let result = tokio::select! {
        result = asked.await_response() => Some(result),
        () = answer.closed() => None,
        () = context.ct.cancelled() => None,
    };
    let Some(result) = result else {
        let _ =
            context.peer.notify_cancelled(CancelledNotificationParam::new(Some(id), None)).await;
        return;
    };
    if let Ok(result) = result
        && let Ok(given) = serde_json::to_value(result).and_then(serde_json::from_value)
    {
        let _ = answer.send(given);
    }
}

fn input_required(request: ElicitRequest, state: String) -> Ending {
    let requests = [(QUESTION_KEY.into(), InputRequest::Elicitation(request))];
    Ending::InputRequired(InputRequiredResult::new(Some(requests.into()), Some(state)))
}
