//! Logs go to stderr; `PACKHOST_LOG` sets the level.

use packhost_plugin_api::host::LogRecord;
use tracing::Level;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

pub const VARIABLE: &str = "PACKHOST_LOG";

/// Installs the logger, unless the program already has one.
pub fn init() {
    let wanted = std::env::var(VARIABLE).ok().filter(|level| !level.trim().is_empty());
    let level = wanted.map(|level| level.trim().parse::<LevelFilter>());
    let chosen = level.clone().and_then(Result::ok).unwrap_or(LevelFilter::INFO);
    // Below `error`, rmcp logs whole messages, arguments included.
    let filter =
        Targets::new().with_default(chosen).with_target("rmcp", chosen.min(LevelFilter::ERROR));
    // A failed write must not be reported on the stream that just failed: that would panic.
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_target(false)
        .log_internal_errors(false);
    let _ = tracing_subscriber::registry().with(lines).with(filter).try_init();
    if let Some(Err(_)) = level {
        tracing::warn!("{VARIABLE} must be off, error, warn, info, debug or trace; using info");
    }
}

/// Prints an event of a pack.
pub fn relay(LogRecord { level, target, message }: LogRecord) {
    match level.parse().unwrap_or(Level::INFO) {
        Level::ERROR => tracing::error!("{target}: {message}"),
        Level::WARN => tracing::warn!("{target}: {message}"),
        Level::INFO => tracing::info!("{target}: {message}"),
        Level::DEBUG => tracing::debug!("{target}: {message}"),
        _ => tracing::trace!("{target}: {message}"),
    }
}
