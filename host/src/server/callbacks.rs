//! Answers what packs ask of the host.

use std::sync::{Weak, mpsc};

use packhost_plugin_api::Progress;
use packhost_plugin_api::host::{Answer, HostLink, ToolCall, decode, encode, method};
use tokio::runtime::Handle;
use tokio::sync::mpsc::UnboundedSender;
use tokio_util::sync::CancellationToken;
use tracing::level_filters::LevelFilter;

use crate::server::host::Packs;
use crate::server::runner;
use crate::system::logging;

/// How many calls between packs may be nested, which ends a cycle.
const MAX_DEPTH: u8 = 4;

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

/// The host during one tool call.
pub struct CallLink {
    pub packs: Weak<Packs>,
    pub runtime: Handle,
    /// The index of the pack that is being called.
    pub pack: usize,
    pub context: CallContext,
}

/// What the caller of a tool brings.
#[derive(Clone, Default)]
pub struct CallContext {
    pub cancellation: CancellationToken,
    pub progress: Option<UnboundedSender<Progress>>,
    /// How many packs stand between the client and this call.
    pub depth: u8,
}

impl HostLink for CallLink {
    fn request(&self, name: &str, json: &str) -> Answer {
        match name {
            method::CANCELLED => Ok(self.context.cancellation.is_cancelled().to_string()),
            method::PROGRESS => {
                if let Some(listener) = &self.context.progress {
                    let _ = listener.send(decode(json)?);
                }
                Ok("null".into())
            }
            method::OTHER_TOOLS => {
                let packs = self.packs.upgrade().ok_or(CLOSING)?;
                let tools = packs.inventory.callable_from(self.pack);
                Ok(encode(&tools.map(|tool| &tool.name).collect::<Vec<_>>()))
            }
            method::CALL_TOOL => self.call_tool(decode(json)?),
            _ => LogLink.request(name, json),
        }
    }
}

const CLOSING: &str = "the host is shutting down";

impl CallLink {
    fn call_tool(&self, ToolCall { name, arguments }: ToolCall) -> Answer {
        runner::ensure_may_block()?;
        if self.context.depth >= MAX_DEPTH {
            return Err(format!(
                "calls between packs are nested more than {MAX_DEPTH} deep at `{name:.80}`; break \
                 the cycle"
            ));
        }
        let packs = self.packs.upgrade().ok_or(CLOSING)?;
        let tool = packs.inventory.find(&name)?;
        if !packs.inventory.callable_from(self.pack).any(|other| other.name == tool.name) {
            return Err(format!(
                "`{name}` is not a read-only tool of another pack; choose one that is"
            ));
        }
        let context = CallContext {
            cancellation: self.context.cancellation.child_token(),
            progress: None,
            depth: self.context.depth + 1,
        };
        let (sender, receiver) = mpsc::channel();
        self.runtime.spawn(async move {
            sender.send(packs.call(&tool, arguments.get().into(), context).await)
        });
        receiver.recv().map_err(|_| CLOSING.into())
    }
}
