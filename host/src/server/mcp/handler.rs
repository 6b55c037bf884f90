//! Answers MCP requests from the registry's current snapshot. Nothing but the old way of sending
//! `list_changed` depends on `initialize`, which the stateless revision lacks.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use packhost_plugin_api::host::encode;
use rmcp::handler::server::common::reject_cursor;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, GetPromptRequestParams, GetPromptResponse,
    GetPromptResult, Implementation, InitializeRequestParams, InitializeResult, InputResponses,
    ListPromptsResult, ListResourceTemplatesResult, ListResourcesResult, ListToolsResult,
    MetaObject, PaginatedRequestParams, ReadResourceRequestParams, ReadResourceResponse,
    ReadResourceResult, ServerCapabilities, ServerConfig, ServerNotification, SubscriptionFilter,
};
use rmcp::service::{RequestContext, SubscriptionContext, serve_directly};
use rmcp::transport::IntoTransport;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::json;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::convert::{self, ResultForm};
use super::exchange::{Ending, Exchanges, is_stateless, protocol_error};
use super::request::{RawArguments, SessionName, attached};
use crate::server::audit::Outcome;
use crate::server::call::{Caller, Session};
use crate::server::dispatch::{CallError, Dispatcher, Target};
use crate::server::registry::{Registry, Snapshot};

type Context = RequestContext<RoleServer>;

/// What all connections of one server share.
#[derive(Clone)]
pub struct Server {
    dispatcher: Arc<Dispatcher>,
    name: Arc<str>,
    results: ResultForm,
    exchanges: Exchanges,
}

impl Server {
    pub fn new(registry: Arc<Registry>, name: &str, results: ResultForm) -> Self {
        let dispatcher = Dispatcher::new(registry);
        Self { dispatcher, name: name.into(), results, exchanges: Exchanges::default() }
    }

    /// Serves one connection of an embedder, until the client hangs up.
    pub async fn serve<T, E, A>(&self, transport: T) -> anyhow::Result<()>
    where
        T: IntoTransport<RoleServer, E, A>,
        E: std::error::Error + Send + Sync + 'static,
    {
        self.connect("embedded").serve(transport).await
    }

    /// The handler of a new connection.
    pub(super) fn connect(&self, interface: &'static str) -> Handler {
        Handler {
            server: self.clone(),
            session: self.dispatcher.new_session(interface),
            hung_up: self.dispatcher.registry.closing.child_token(),
            notifier: OnceLock::new(),
        }
    }

    pub(super) async fn shutdown(&self, grace: Duration) {
        self.dispatcher.registry.shutdown(grace).await;
    }
}

/// One connection.
pub struct Handler {
    server: Server,
    session: Arc<Session>,
    /// Ends the subscriptions, which would otherwise count as requests still to be answered.
    pub hung_up: CancellationToken,
    notifier: OnceLock<AbortOnDropHandle<()>>,
}

impl Handler {
    pub async fn serve<T, E, A>(self, transport: T) -> anyhow::Result<()>
    where
        T: IntoTransport<RoleServer, E, A>,
        E: std::error::Error + Send + Sync + 'static,
    {
        // rmcp's `serve` would tie the connection to the era of its first request.
        serve_directly(self, transport, None).waiting().await?;
        Ok(())
    }

    fn snapshot(&self) -> Arc<Snapshot> {
        self.server.dispatcher.registry.snapshot()
    }

    fn implementation(&self) -> Implementation {
        Implementation::new(&*self.server.name, env!("CARGO_PKG_VERSION"))
    }

    /// The `_meta` of a result: without a handshake, each says which server gave it. Refuses a
    /// request that belongs to neither era.
    fn meta(&self, context: &Context) -> Result<Option<MetaObject>, ErrorData> {
        if context.protocol_version().is_none() {
            let text = "send `initialize` first, or name the protocol version in `_meta`";
            return Err(ErrorData::invalid_params(text, None));
        }
        let info = || ("io.modelcontextprotocol/serverInfo".into(), json!(self.implementation()));
        Ok(is_stateless(context).then(|| MetaObject([info()].into_iter().collect())))
    }

    /// Makes a call, or goes on with one that has waited for the user's answer.
    async fn exchange(
        &self,
        target: Target,
        arguments: Arc<str>,
        retry: (Option<String>, Option<InputResponses>),
        context: &Context,
    ) -> Result<Ending, ErrorData> {
        let Server { dispatcher, exchanges, .. } = &self.server;
        if let (Some(state), responses) = retry {
            return Box::pin(exchanges.resume(target, state, responses, context)).await;
        }
        if context.ct.is_cancelled() {
            let error = protocol_error(&target, &CallError::Cancelled);
            dispatcher.record_unmade(target, self.caller(context), Outcome::Cancelled);
            return Err(error);
        }
        let call = dispatcher.start(target.clone(), arguments, self.caller(context));
        exchanges.follow(target, call, context).await
    }

    fn caller(&self, context: &Context) -> Caller {
        let session = match attached(context) {
            // A client with a real session keeps it, whoever else was given the same address.
            Some(SessionName(name)) if is_stateless(context) => self.session.named(name),
            _ => self.session.clone(),
        };
        let client = context.client_info().map(|client| client.name);
        Caller { session, client, via: Vec::new() }
    }

    /// Hands `send` a notification for each list that changes from now on.
    fn announce_changes<F: Future<Output = ()>, S: Fn(ServerNotification) -> F>(
        &self,
        send: S,
    ) -> impl Future<Output = ()> + use<F, S> {
        let mut snapshots = self.server.dispatcher.registry.subscribe();
        let mut known = snapshots.borrow_and_update().revisions;
        async move {
            while snapshots.changed().await.is_ok() {
                let now = snapshots.borrow_and_update().revisions;
                let before = std::mem::replace(&mut known, now);
                if now.tools != before.tools {
                    send(ServerNotification::ToolListChangedNotification(Default::default())).await;
                }
                if now.prompts != before.prompts {
                    send(ServerNotification::PromptListChangedNotification(Default::default()))
                        .await;
                }
                if now.resources != before.resources {
                    send(ServerNotification::ResourceListChangedNotification(Default::default()))
                        .await;
                }
            }
        }
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        // All three, whatever is served now: a reload may bring any, and capabilities cannot change.
        let capabilities = ServerCapabilities::builder()
            .enable_tools()
            .enable_tool_list_changed()
            .enable_prompts()
            .enable_prompts_list_changed()
            .enable_resources()
            .enable_resources_list_changed();
        let (mut info, snapshot) = (ServerConfig::new(capabilities.build()), self.snapshot());
        info.server_info = self.implementation();
        info.capabilities.extensions = Some(snapshot.extensions()).filter(|all| !all.is_empty());
        info.instructions = convert::unless_empty(&snapshot.instructions.text);
        info
    }

    async fn initialize(
        &self,
        mut request: InitializeRequestParams,
        context: Context,
    ) -> Result<InitializeResult, ErrorData> {
        let result = self.negotiate_initialize(&request)?;
        request.protocol_version = result.protocol_version.clone();
        context.peer.set_peer_info(request);
        let peer = context.peer;
        self.notifier.get_or_init(|| {
            AbortOnDropHandle::new(tokio::spawn(self.announce_changes(move |notification| {
                let peer = peer.clone();
                async move { drop(peer.send_notification(notification).await) }
            })))
        });
        Ok(result)
    }

    fn accepted_subscription_filter(&self, _: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        let lists = SubscriptionFilter::builder().tools_list_changed().prompts_list_changed();
        Some(lists.resources_list_changed().build())
    }

    async fn listen(&self, subscription: SubscriptionContext) -> Result<(), ErrorData> {
        // The sink refuses what the client did not ask for.
        let send = |notification| async { drop(subscription.sink().send(notification).await) };
        tokio::select! {
            () = self.announce_changes(send) => {}
            () = subscription.cancelled() => {}
            () = self.hung_up.cancelled() => {}
        }
        Ok(())
    }

    async fn list_tools(
        &self,
        page: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        reject_cursor(page.as_ref())?;
        let snapshot = self.snapshot();
        let all = snapshot.tools.listed.iter().map(|tool| convert::tool(tool, self.server.results));
        Ok(ListToolsResult {
            meta: self.meta(&context)?,
            ..ListToolsResult::with_all_items(all.collect())
        })
    }

    async fn list_prompts(
        &self,
        page: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListPromptsResult, ErrorData> {
        reject_cursor(page.as_ref())?;
        let all = self.snapshot().prompts.listed.iter().map(convert::prompt).collect();
        Ok(ListPromptsResult {
            meta: self.meta(&context)?,
            ..ListPromptsResult::with_all_items(all)
        })
    }

    async fn list_resources(
        &self,
        page: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListResourcesResult, ErrorData> {
        reject_cursor(page.as_ref())?;
        let all = self.snapshot().resources.listed.iter().filter_map(convert::resource).collect();
        Ok(ListResourcesResult {
            meta: self.meta(&context)?,
            ..ListResourcesResult::with_all_items(all)
        })
    }

    async fn list_resource_templates(
        &self,
        page: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        reject_cursor(page.as_ref())?;
        let snapshot = self.snapshot();
        let all = snapshot.resources.listed.iter().filter_map(convert::resource_template);
        let result = ListResourceTemplatesResult::with_all_items(all.collect());
        Ok(ListResourceTemplatesResult { meta: self.meta(&context)?, ..result })
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let arguments = match attached(&context) {
            Some(RawArguments::Object(text)) => text.clone(),
            Some(RawArguments::Malformed) => {
                let (target, caller) = (Target::Tool(request.name.into()), self.caller(&context));
                self.server.dispatcher.record_unmade(target, caller, Outcome::BadArguments);
                let text = "invalid parameters for tools/call: `arguments` must be a JSON object";
                return Err(ErrorData::invalid_params(text, None));
            }
            None => encode(&request.arguments.unwrap_or_default()).into(),
        };
        let meta = self.meta(&context)?;
        let (target, retry) =
            (Target::Tool(request.name.into()), (request.request_state, request.input_responses));
        let mut result = match self.exchange(target, arguments, retry, &context).await? {
            Ending::Reply(reply) => convert::tool_result(reply, self.server.results),
            Ending::InputRequired(question) => return Ok(question.into()),
        };
        if let Some(revision) = context.protocol_version() {
            result.content.iter_mut().for_each(|block| convert::adapt_block(block, &revision));
        }
        Ok(result.with_meta(meta).into())
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        context: Context,
    ) -> Result<GetPromptResponse, ErrorData> {
        let arguments = encode(&request.arguments.unwrap_or_default()).into();
        let meta = self.meta(&context)?;
        let (target, retry) =
            (Target::Prompt(request.name), (request.request_state, request.input_responses));
        let mut result: GetPromptResult =
            match self.exchange(target, arguments, retry, &context).await? {
                Ending::Reply(reply) => convert::structured_result(&reply)?,
                Ending::InputRequired(question) => return Ok(question.into()),
            };
        if let Some(revision) = context.protocol_version() {
            for message in &mut result.messages {
                convert::adapt_block(&mut message.content, &revision);
            }
        }
        result.meta = meta;
        Ok(result.into())
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let meta = self.meta(&context)?;
        let (target, retry) =
            (Target::Resource(request.uri), (request.request_state, request.input_responses));
        let mut result: ReadResourceResult =
            match self.exchange(target, "".into(), retry, &context).await? {
                Ending::Reply(reply) => convert::structured_result(&reply)?,
                Ending::InputRequired(question) => return Ok(question.into()),
            };
        result.meta = meta;
        Ok(result.into())
    }
}
