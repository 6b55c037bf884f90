//! Follows one call to its outcome, for the logs.

use std::sync::Arc;
use std::time::Instant;

use packhost_plugin_api::host::oversized;
use packhost_plugin_api::{Reply, text};

use super::invocation::{CallError, Invocation, Target};
use super::route::Route;
use crate::server::audit::{AuditLog, Outcome, Record};
use crate::server::registry::Snapshot;

/// What is known of a call. It is logged when it is dropped, so an abandoned call is too.
pub struct Entry<'a> {
    pub invocation: &'a Invocation,
    audit_log: Option<Arc<AuditLog>>,
    start: Instant,
    /// The pack that has what was asked for, listed or not.
    pub pack: Option<String>,
    name: String,
    result_bytes: usize,
    pub outcome: Outcome,
}

impl<'a> Entry<'a> {
    pub fn new(invocation: &'a Invocation, snapshot: &Snapshot) -> Self {
        Self {
            invocation,
            audit_log: snapshot.audit_log.clone(),
            start: Instant::now(),
            pack: None,
            name: String::new(),
            result_bytes: 0,
            outcome: Outcome::Cancelled,
        }
    }

    pub fn route(&mut self, snapshot: &Snapshot) -> Result<Route, CallError> {
        let Invocation { target, caller, .. } = self.invocation;
        let route = Route::find(target, &caller.via, snapshot);
        (self.pack, self.name) = match &route {
            Ok(route) => (Some(route.pack.name.clone()), route.name.clone()),
            Err(_) => match snapshot.absent_named(target.name()) {
                Some(absent) => (Some(absent.pack.clone()), absent.name.clone()),
                // An address may hold anything.
                None if matches!(target, Target::Resource(_)) => (None, String::new()),
                None => (None, text::clip(target.name(), 80)),
            },
        };
        route.map_err(CallError::Unknown)
    }

    pub fn replied(&mut self, route: &Route, encoded: &str) -> Reply {
        self.result_bytes = encoded.len();
        let reply = oversized(&route.name, encoded.len()).unwrap_or_else(|| {
            Reply::decode(encoded).unwrap_or_else(|problem| Reply::text(problem).into_error())
        });
        self.outcome = match reply.is_error() {
            false => Outcome::Ok,
            true if reply.is_bad_arguments() => Outcome::BadArguments,
            true => Outcome::ToolError,
        };
        // Only errors: they name tools to call next, while results may be the user's own text.
        match reply.is_error() {
            true => reply.map_texts(|text| route.pack.with_listed_names(text)),
            false => reply,
        }
    }
}

impl Drop for Entry<'_> {
    fn drop(&mut self) {
        let Invocation { target, arguments, caller, .. } = self.invocation;
        let elapsed = self.start.elapsed();
        // Never the arguments or the result, which may be secret.
        tracing::debug!("{} {}: {:?} after {elapsed:.1?}", target.kind(), self.name, self.outcome);
        let Some(log) = &self.audit_log else { return };
        log.append(&Record {
            time: format!("{:.3}", jiff::Timestamp::now() - elapsed),
            interface: caller.session.interface.into(),
            client: caller.client.as_deref().map(|client| text::clip(client, 80)),
            via: caller.via.clone(),
            pack: self.pack.take(),
            kind: target.kind().into(),
            tool: std::mem::take(&mut self.name),
            duration_ms: elapsed.as_micros() as f64 / 1000.0,
            argument_bytes: arguments.len(),
            result_bytes: self.result_bytes,
            outcome: self.outcome,
        });
    }
}
