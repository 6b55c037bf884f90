//! Where a pack's code runs: in this process, or in a child that does the same with it there.

mod in_process;
pub mod isolated;

use std::sync::Arc;
use std::time::Duration;

pub use in_process::{InProcess, ensure_may_block};
pub use isolated::Isolated;
use packhost_plugin_api::ToolSpec;
use packhost_plugin_api::host::{Answer, method};

use crate::server::callbacks::{CallLink, LogLink};

/// Larger arguments take long enough to parse that other requests should not wait for it.
const MAX_QUICK_ARGUMENTS: usize = 16 << 10;

pub enum Runner {
    InProcess(InProcess),
    Isolated(Isolated),
}

impl Runner {
    /// A request of the life cycle.
    pub async fn request(&self, method: &str, json: String) -> Answer {
        match self {
            Self::InProcess(pack) => pack.request(method.into(), json, Arc::new(LogLink)).await,
            Self::Isolated(pack) => pack.request(method, json).await,
        }
    }

    /// A tool call, which the caller will abandon after `limit`.
    pub async fn call(
        &self,
        tool: &ToolSpec,
        arguments: String,
        link: Arc<CallLink>,
        limit: Duration,
    ) -> Answer {
        let quick = tool.may_be_quick && arguments.len() <= MAX_QUICK_ARGUMENTS;
        let method = [if quick { method::TRY_CALL } else { method::CALL }, &tool.name].concat();
        match self {
            Self::InProcess(pack) => pack.request(method, arguments, link).await,
            Self::Isolated(pack) => pack.call(method, arguments, link, limit).await,
        }
    }

    pub async fn shutdown(&self, grace: Duration) {
        let finishing = self.request(method::SHUTDOWN, String::new());
        if let Ok(Err(reason)) = tokio::time::timeout(grace, finishing).await {
            tracing::debug!("a pack did not shut down cleanly: {reason}");
        }
        if let Self::Isolated(pack) = self {
            pack.stop().await;
        }
    }
}
