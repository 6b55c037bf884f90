//! Answers MCP requests from a host's inventory. Nothing here depends on `initialize`, which the
//! stateless revision lacks.

use std::sync::Arc;

use packhost_plugin_api::Progress;
use packhost_plugin_api::host::encode;
use rmcp::handler::server::common::reject_cursor;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ProgressToken, ServerCapabilities,
    ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, Peer, RoleServer, ServerHandler};
use tokio::sync::mpsc;

use super::message::RawArguments;
use crate::Host;
use crate::server::inventory::ListedTool;

pub struct Handler {
    pub host: Host,
    pub name: String,
    /// The form that the transport takes; see [`super::result`].
    pub into_result: fn(&str) -> CallToolResult,
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let inventory = &self.host.packs.inventory;
        let mut info = ServerConfig::new(ServerCapabilities::builder().enable_tools().build());
        info.server_info = Implementation::new(&self.name, env!("CARGO_PKG_VERSION"));
        info.capabilities.extensions = Some(inventory.extensions.clone()).filter(|e| !e.is_empty());
        info.instructions = Some(inventory.instructions.clone()).filter(|text| !text.is_empty());
        info
    }

    async fn list_tools(
        &self,
        request: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        reject_cursor(request.as_ref())?;
        let tools = self.host.packs.inventory.listed.iter().map(|tool| describe(tool));
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        mut context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = self.host.packs.inventory.find(&request.name).map_err(|message| {
            tracing::warn!("a call named a tool that is not listed");
            ErrorData::invalid_params(message, None)
        })?;
        let arguments = match context.extensions.remove::<RawArguments>() {
            Some(RawArguments(text)) => text,
            None => encode(&request.arguments.unwrap_or_default()),
        };
        let mut call = self.host.new_call();
        let mut reports = context.meta.get_progress_token().map(|token| {
            let (sender, receiver) = mpsc::unbounded_channel();
            call.progress = Some(sender);
            Reports { token, receiver, last: None }
        });
        let mut calling = std::pin::pin!(self.host.packs.call(&tool, arguments, call));
        let reply = loop {
            tokio::select! {
                biased;
                // rmcp withholds the reply to a cancelled request.
                () = context.ct.cancelled() => return Err(ErrorData::internal_error("cancelled", None)),
                reply = &mut calling => break reply,
                Some((reports, progress)) = Reports::next(&mut reports) => {
                    reports.send(progress, &context.peer).await;
                }
            }
        };
        while let Some(reports) = &mut reports
            && let Ok(progress) = reports.receiver.try_recv()
        {
            reports.send(progress, &context.peer).await;
        }
        let result = (self.into_result)(&reply);
        if result.is_error == Some(true) {
            // Not the text: it may quote the arguments.
            tracing::warn!("{} returned an error", tool.name);
        }
        Ok(result.into())
    }
}

/// The progress of a call whose client asked for it.
struct Reports {
    token: ProgressToken,
    receiver: mpsc::UnboundedReceiver<Progress>,
    last: Option<u64>,
}

impl Reports {
    async fn next(reports: &mut Option<Self>) -> Option<(&mut Self, Progress)> {
        let reports = reports.as_mut()?;
        let progress = reports.receiver.recv().await?;
        Some((reports, progress))
    }

    async fn send(&mut self, progress: Progress, peer: &Peer<RoleServer>) {
        // The protocol demands rising values.
        if Some(progress.done) <= self.last {
            return;
        }
        self.last = Some(progress.done);
        let mut report = ProgressNotificationParam::new(self.token.clone(), progress.done as f64);
        report.total = progress.total.map(|total| total as f64);
        report.message = Some(progress.message).filter(|message| !message.is_empty());
        let _ = peer.notify_progress(report).await;
    }
}

fn describe(ListedTool { name, spec, .. }: &ListedTool) -> Tool {
    let effects = &spec.annotations;
    let mut annotations = ToolAnnotations::new()
        .read_only(effects.read_only)
        .destructive(effects.destructive || !effects.stated)
        .idempotent(effects.idempotent)
        .open_world(effects.open_world || !effects.stated);
    annotations.title = effects.title.clone();
    let mut tool = Tool::new(name.clone(), spec.description.clone(), spec.input_schema.clone());
    tool.output_schema = spec.output_schema.clone().map(Arc::new);
    tool.with_annotations(annotations)
}
