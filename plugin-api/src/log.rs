//! Carries a library's `tracing` events to the host. Each library has its own dispatcher and
//! panic hook, so without this its events would vanish.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::fmt::{Debug, Write};

use tracing::field::Field;
use tracing::level_filters::LevelFilter;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

use crate::protocol::{self, HostLink, LogRecord, method};

/// Installs the forwarder, unless an earlier instance of this library did.
pub(crate) fn forward_to(host: impl HostLink + 'static) {
    let level =
        host.request(method::LOG_LEVEL, "").and_then(|json| protocol::decode::<String>(&json));
    let level = level.ok().and_then(|level| level.parse().ok()).unwrap_or(LevelFilter::INFO);
    if tracing::subscriber::set_global_default(Forwarder { host, level }).is_ok() {
        // The stock hook prints the message, which may quote arguments. The caller gets that.
        std::panic::set_hook(Box::new(|panic| {
            let place = panic.location().map(ToString::to_string).unwrap_or_default();
            tracing::error!("panic at {place}");
            let asked_for = Backtrace::capture();
            if asked_for.status() == BacktraceStatus::Captured {
                tracing::error!("{asked_for}");
            } else {
                tracing::debug!("{}", Backtrace::force_capture());
            }
        }));
    }
}

struct Forwarder<H> {
    host: H,
    level: LevelFilter,
}

impl<H: HostLink + 'static> Subscriber for Forwarder<H> {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.is_event() && *metadata.level() <= self.level
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(self.level)
    }

    fn event(&self, event: &Event<'_>) {
        let mut message = String::new();
        event.record(&mut |field: &Field, value: &dyn Debug| {
            let _ = match field.name() {
                "message" => write!(message, "{value:?}"),
                name => write!(message, " {name}={value:?}"),
            };
        });
        let metadata = event.metadata();
        let record = LogRecord {
            level: metadata.level().to_string(),
            target: metadata.target().into(),
            message,
        };
        let _ = self.host.request(method::LOG, &protocol::encode(&record));
    }

    // Spans are not forwarded.
    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }
    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}
