//! Takes one call of a tool, resource or prompt to a server, and brings back its result.

use std::sync::Arc;
use std::time::Duration;

use packhost_plugin_api::host::{coerce_arguments, decode, encode, method};
use packhost_plugin_api::{Content, Reply};
use rmcp::ServiceError;
use rmcp::model::{
    CallToolRequest, CancelledNotificationParam, ClientRequest, ErrorCode, GetPromptRequest,
    InputRequest, InputRequiredResult, InputResponses, ProgressToken, ReadResourceRequest,
    RequestId, ServerResult,
};
use rmcp::service::PeerRequestOptions;
use serde_json::{Map, Value, from_value, json};
use tokio::time::Instant;

use super::catalog::Catalog;
use super::client;
use super::connection::{Connection, Lease};
use crate::server::call::CallContext;
use crate::server::runner::contract::RunError;

/// A server may also ask for a retry with no question, and then gets this long to make progress.
const RETRY_PAUSE: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Tool,
    Resource,
    Prompt,
}

pub async fn run(
    server: &Lease,
    catalog: &Catalog,
    request: &str,
    body: &str,
    call: &Arc<CallContext>,
) -> Result<Reply, RunError> {
    let (kind, mut params) = match translate(catalog, request, body) {
        Ok(translated) => translated,
        Err(problem) => return Ok(bad_arguments(&problem)),
    };
    // In 2026-07-28 a server asks its questions in a result, and the request is sent again with
    // the answers. The call's timeout bounds the rounds.
    loop {
        let request = match typed(kind, params.clone()) {
            Ok(request) => request,
            Err(problem) => return Ok(bad_arguments(&problem.to_string())),
        };
        match send(server, request, call).await {
            Ok(ServerResult::InputRequiredResult(needed)) => {
                let state = needed.request_state.clone();
                params["inputResponses"] = json!(answers(needed, call).await?);
                params["requestState"] = json!(state);
            }
            Ok(result) => return into_reply(kind, result),
            Err(ServiceError::McpError(error)) => {
                let is_callers_fault = [ErrorCode::INVALID_PARAMS, ErrorCode::RESOURCE_NOT_FOUND];
                let reply = Reply::text(error.message).into_error();
                return Ok(reply.bad_arguments_if(is_callers_fault.contains(&error.code)));
            }
            Err(ServiceError::TransportClosed | ServiceError::TransportSend(_)) => {
                return Err(RunError::Crashed(format!(
                    "its server ended ({})",
                    server.ended().await
                )));
            }
            Err(error) => {
                return Err(RunError::Refused(format!("its server's reply is unusable: {error}")));
            }
        }
    }
}

fn bad_arguments(problem: &str) -> Reply {
    Reply::text(format!("Invalid arguments: {problem}.")).into_error().bad_arguments_if(true)
}

/// Returns MCP's parameters for a request of the pack protocol.
fn translate(catalog: &Catalog, request: &str, body: &str) -> Result<(Kind, Value), String> {
    let object = |json: &str| {
        decode::<Map<String, Value>>(json).map_err(|_| "expected a JSON object".to_string())
    };
    if let Some(tool) = request.strip_prefix(method::CALL).and_then(|name| catalog.tools.get(name))
    {
        let mut params = json!({"name": tool.name});
        params["arguments"] = object(&coerce_arguments(body, &tool.schema))?.into();
        Ok((Kind::Tool, params))
    } else if let Some(name) =
        request.strip_prefix(method::PROMPT).and_then(|name| catalog.prompts.get(name))
    {
        Ok((Kind::Prompt, json!({"name": name, "arguments": object(body)?})))
    } else if request.starts_with(method::RESOURCE) {
        Ok((Kind::Resource, object(body)?.into()))
    } else {
        Err(format!("the server has no `{request}`"))
    }
}

fn typed(kind: Kind, params: Value) -> serde_json::Result<ClientRequest> {
    Ok(match kind {
        Kind::Tool => CallToolRequest::new(from_value(params)?).into(),
        Kind::Resource => ReadResourceRequest::new(from_value(params)?).into(),
        Kind::Prompt => GetPromptRequest::new(from_value(params)?).into(),
    })
}

async fn answers(
    needed: InputRequiredResult,
    call: &CallContext,
) -> Result<InputResponses, RunError> {
    let mut answers = InputResponses::new();
    for (key, request) in needed.input_requests.unwrap_or_default() {
        let answer = match request {
            InputRequest::Elicitation(question) => client::ask(call, question.params).await,
            _ => Err("packhost offers neither sampling nor roots".into()),
        };
        let answer = answer
            .map_err(|why| RunError::Refused(format!("its server needs input, but {why}")))?;
        answers.insert(key, json!(answer));
    }
    if answers.is_empty() {
        tokio::time::sleep(RETRY_PAUSE).await;
    }
    Ok(answers)
}

fn into_reply(kind: Kind, result: ServerResult) -> Result<Reply, RunError> {
    match (kind, result) {
        (Kind::Tool, ServerResult::CallToolResult(result)) => {
            let blocks = from_value::<Vec<Content>>(json!(result.content));
            let mut reply =
                Reply::content(blocks.map_err(|error| RunError::Refused(error.to_string()))?);
            if let Some(structured) = &result.structured_content {
                reply = reply.with_structured(structured);
            }
            Ok(if result.is_error == Some(true) { reply.into_error() } else { reply })
        }
        (Kind::Resource, ServerResult::ReadResourceResult(result)) => {
            Ok(Reply::bare(&json!({"contents": result.contents})))
        }
        (Kind::Prompt, ServerResult::GetPromptResult(result)) => {
            let description = result.description.unwrap_or_default();
            Ok(Reply::bare(&json!({"description": description, "messages": result.messages})))
        }
        (_, other) => Err(RunError::Refused(format!(
            "its server gave a result of the wrong kind: {:.200}",
            encode(&other)
        ))),
    }
}

async fn send(
    server: &Lease,
    request: ClientRequest,
    call: &Arc<CallContext>,
) -> Result<ServerResult, ServiceError> {
    let sent =
        server.peer.send_cancellable_request(request, PeerRequestOptions::no_options()).await?;
    server.calls.lock().push((sent.progress_token.clone(), call.clone()));
    let mut pending = Pending {
        connection: server.connection(),
        token: sent.progress_token.clone(),
        unanswered: Some(sent.id.clone()),
        call,
    };
    let result = sent.await_response().await;
    pending.unanswered = None;
    result
}

/// A request that the server has been sent. If it is dropped unanswered, because its call was
/// cancelled or timed out, the server is told.
struct Pending<'a> {
    connection: Arc<Connection>,
    token: ProgressToken,
    unanswered: Option<RequestId>,
    call: &'a CallContext,
}

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        self.connection.calls.lock().retain(|(token, _)| *token != self.token);
        let Some(id) = self.unanswered.take() else { return };
        // The lease makes a shutdown wait until the notice has gone out.
        let (Some(server), Ok(runtime)) =
            (self.connection.lease(), tokio::runtime::Handle::try_current())
        else {
            return;
        };
        let timed_out = self.call.deadline() <= Instant::now();
        runtime.spawn(async move {
            let notice =
                server.peer.notify_cancelled(CancelledNotificationParam::new(Some(id), None));
            // Side by side, since a server that has stopped reading blocks the notice.
            let _ = tokio::join!(notice, async {
                if timed_out {
                    server.close_if_stuck().await;
                }
            });
        });
    }
}
