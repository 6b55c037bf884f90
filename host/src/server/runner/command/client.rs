//! What a server may tell or ask the host: progress, questions for the user, and list changes.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use packhost_plugin_api::Progress;
use packhost_plugin_api::host::{Action, UserAnswer, decode, encode, method};
use parking_lot::Mutex;
use rmcp::model::{
    ClientCapabilities, ClientConfig, ElicitRequestParams, ElicitResult, Implementation,
    ProgressNotificationParam, ProgressToken, ProtocolVersion,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ClientHandler, ErrorData, RoleClient};
use serde_json::json;

use crate::server::call::CallContext;

/// The calls that a server is working on, oldest first.
pub type Calls = Mutex<Vec<(ProgressToken, Arc<CallContext>)>>;

#[derive(Clone)]
pub struct Client {
    pub calls: Arc<Calls>,
    pub is_stale: Arc<AtomicBool>,
}

impl ClientHandler for Client {
    /// It offers neither roots nor sampling. Roots would let a client widen what `command` grants.
    fn get_info(&self) -> ClientConfig {
        let mut capabilities = ClientCapabilities::default();
        capabilities.elicitation = Some(Default::default());
        let packhost = Implementation::new("packhost", env!("CARGO_PKG_VERSION"));
        ClientConfig::new(capabilities, packhost)
            .with_protocol_version(ProtocolVersion::V_2025_11_25)
    }

    /// Before 2026-07-28, a question does not say which call it belongs to. It goes with the newest
    /// one, but only if all are one client's: a question must never reach the wrong user.
    async fn create_elicitation(
        &self,
        request: ElicitRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        let call = {
            let calls = self.calls.lock();
            let session = |call: &CallContext| call.answer_now(method::SESSION, "");
            let newest = calls.last().map(|(_, call)| call.clone());
            newest.filter(|newest| calls.iter().all(|(_, call)| session(call) == session(newest)))
        };
        let answer = match call {
            Some(call) => ask(&call, request).await,
            None => Err("packhost cannot tell which user the question is for; try again".into()),
        };
        answer.map_err(|reason| ErrorData::invalid_request(reason, None))
    }

    async fn on_progress(
        &self,
        report: ProgressNotificationParam,
        _: NotificationContext<RoleClient>,
    ) {
        // Packs count in whole steps, so a fraction of one becomes a percentage.
        let scale = if report.total.is_some_and(|total| total <= 1.0) { 100.0 } else { 1.0 };
        let mut progress = Progress::default();
        progress.done = (report.progress * scale).round() as u64;
        progress.total = report.total.map(|total| (total * scale).round() as u64);
        progress.message = report.message.unwrap_or_default();
        let calls = self.calls.lock();
        if let Some((_, call)) = calls.iter().find(|(token, _)| *token == report.progress_token) {
            call.answer_now(method::PROGRESS, &encode(&progress));
        }
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.is_stale.store(true, Ordering::Relaxed);
    }

    async fn on_resource_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.is_stale.store(true, Ordering::Relaxed);
    }

    async fn on_prompt_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.is_stale.store(true, Ordering::Relaxed);
    }
}

/// Puts a server's question to the user who made `call`.
pub async fn ask(call: &CallContext, request: ElicitRequestParams) -> Result<ElicitResult, String> {
    let ElicitRequestParams::FormElicitationParams { message, requested_schema, .. } = request
    else {
        return Err("packhost passes on only questions that are forms".into());
    };
    let question = json!({"message": message, "schema": requested_schema});
    let answer = call.answer(method::ASK, &question.to_string()).await?;
    match decode::<UserAnswer>(&answer)?.action {
        Action::Unavailable => Err("this client cannot ask the user".into()),
        _ => decode(&answer),
    }
}
