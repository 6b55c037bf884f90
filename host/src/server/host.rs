//! The running packs of one connection.

use std::sync::Arc;
use std::time::Duration;

use packhost_plugin_api::Reply;
use tokio::runtime::Handle;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::Surroundings;
use crate::server::callbacks::{CallContext, CallLink};
use crate::server::inventory::{Inventory, ListedTool};
use crate::server::mount::{LoadedPack, Mount, Unavailable};

/// One started instance of each pack, and their merged tools.
#[derive(Clone)]
pub struct Host {
    pub(crate) packs: Arc<Packs>,
}

pub(crate) struct Packs {
    pub started: Vec<LoadedPack>,
    pub skipped: Vec<(String, Unavailable)>,
    pub inventory: Inventory,
    /// The parent of every call's cancellation.
    closing: CancellationToken,
}

impl Host {
    /// Starts the packs side by side. One that fails is skipped, with its reason kept.
    pub async fn start(mounts: Vec<Mount>, surroundings: &Surroundings) -> Self {
        let surroundings = Arc::new(surroundings.clone());
        let start = |mount: Mount| {
            let (name, surroundings) = (mount.name.clone(), surroundings.clone());
            (name, tokio::spawn(async move { mount.start(&surroundings).await }))
        };
        let mut outcomes = Vec::new();
        for (name, starting) in mounts.into_iter().map(start).collect::<Vec<_>>() {
            outcomes.push((name, starting.await.unwrap_or_else(|e| Err(e.to_string().into()))));
        }
        Self::from_outcomes(outcomes)
    }

    pub(crate) fn from_outcomes(outcomes: Vec<(String, Result<LoadedPack, Unavailable>)>) -> Self {
        let (mut started, mut skipped) = (Vec::new(), Vec::new());
        for (name, outcome) in outcomes {
            match outcome {
                Ok(instance) => started.push(instance),
                Err(skip) => skipped.push((name, skip)),
            }
        }
        let inventory = Inventory::of(&started);
        let closing = CancellationToken::new();
        Self { packs: Arc::new(Packs { started, skipped, inventory, closing }) }
    }

    /// What is wrong, as opposed to switched off: broken packs, tools that cannot be listed, and
    /// mistyped names in `allow` or `deny`.
    pub fn faults(&self) -> Vec<String> {
        let broken =
            self.packs.skipped.iter().filter(|(_, skip)| matches!(skip, Unavailable::Broken(_)));
        let packs = broken.map(|(name, skip)| format!("pack {name} is skipped: {}", skip.reason()));
        let absent = self.packs.inventory.absent.iter();
        let tools = absent.filter(|tool| matches!(tool.skip, Unavailable::Broken(_)));
        packs
            .chain(tools.map(|tool| format!("{} is not listed: {}", tool.name, tool.skip.reason())))
            .chain(self.packs.inventory.typos.iter().cloned())
            .collect()
    }

    /// A context for a call from a client.
    pub(crate) fn new_call(&self) -> CallContext {
        CallContext { cancellation: self.packs.closing.child_token(), ..Default::default() }
    }

    /// Cancels the calls in flight, and gives the packs `grace` to finish.
    pub async fn shutdown(&self, grace: Duration) {
        self.packs.closing.cancel();
        let runners = self.packs.started.iter().map(|pack| pack.runner.clone());
        let stopping = runners.map(|runner| async move { runner.shutdown(grace).await });
        stopping.collect::<JoinSet<_>>().join_all().await;
    }
}

impl Packs {
    /// Calls a tool, and gives its encoded [`Reply`]. Dropping the future cancels the call.
    pub async fn call(
        self: &Arc<Self>,
        tool: &ListedTool,
        arguments: String,
        context: CallContext,
    ) -> String {
        let pack = &self.started[tool.pack];
        let limit = pack.settings.timeout_or(None);
        let cancel_if_abandoned = context.cancellation.clone().drop_guard();
        let link = CallLink {
            packs: Arc::downgrade(self),
            runtime: Handle::current(),
            pack: tool.pack,
            context,
        };
        let call = pack.runner.call(&tool.spec, arguments, Arc::new(link), limit);
        let failure = match tokio::time::timeout(limit, call).await {
            Ok(answer) => {
                cancel_if_abandoned.disarm();
                match answer {
                    Ok(reply) => return reply,
                    Err(reason) => format!("{} failed in pack {}: {reason}", tool.name, pack.name),
                }
            }
            Err(_) => format!(
                "{} timed out after {} s and was cancelled. Ask for less, or raise `timeout_s` \
                 under [packs.{}] in plugins.toml.",
                tool.name,
                limit.as_secs_f64(),
                pack.name
            ),
        };
        Reply::text(failure).into_error().encode()
    }
}
