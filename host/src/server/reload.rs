//! Keeps a running server up to date with its files, and logs what came of that.
//!
//! It polls. A dozen `stat` calls five times a second cost next to nothing, and work
//! alike for files that do not exist yet, editors that save by renaming, links, and network mounts.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::registry::Registry;
use crate::system::process::ReloadSignal;
use crate::system::stamp::Stamp;

const POLL: Duration = Duration::from_millis(200);
/// A file must rest this long, or an editor's truncation would read as "no packs".
const REST: Duration = Duration::from_millis(50);

/// Waits for the packs and logs what is wrong, now and after each reload. Fails if nothing is left
/// to serve.
pub async fn report(registry: &Registry) -> Result<()> {
    registry.ready().await;
    let mut snapshots = registry.subscribe();
    let first = snapshots.borrow_and_update().clone();
    first.require_packs()?;
    let mut warned = warn_of_new(first.warnings(), &HashSet::new());
    // Not at `info`: some clients show any line on stderr as an error.
    tracing::debug!("{}", first.summary());
    let mut revisions = first.revisions;
    tokio::spawn(async move {
        while snapshots.changed().await.is_ok() {
            let snapshot = snapshots.borrow_and_update().clone();
            warned = warn_of_new(snapshot.warnings(), &warned);
            if std::mem::replace(&mut revisions, snapshot.revisions) != snapshot.revisions {
                tracing::info!("now {}", snapshot.summary());
            }
        }
    });
    Ok(())
}

fn warn_of_new(warnings: Vec<String>, warned: &HashSet<String>) -> HashSet<String> {
    for warning in warnings.iter().filter(|warning| !warned.contains(*warning)) {
        tracing::warn!("{warning}");
    }
    warnings.into_iter().collect()
}

/// Reloads whenever a file changes or SIGHUP arrives, until the registry shuts down.
pub fn watch(registry: Arc<Registry>) -> std::io::Result<()> {
    let mut signal = ReloadSignal::listen()?;
    tokio::spawn(registry.closing.clone().run_until_cancelled_owned(async move {
        loop {
            tokio::select! {
                () = signal.received() => {}
                () = next_change(&registry) => {}
            }
            registry.reload().await;
        }
    }));
    Ok(())
}

async fn next_change(registry: &Arc<Registry>) {
    loop {
        tokio::time::sleep(POLL).await;
        let packs = registry.snapshot().packs.clone();
        for pack in packs.into_iter().filter(|pack| pack.runner.manifest_changed()) {
            registry.refresh(&pack).await;
        }
        let mut stamps = observe(registry).await;
        while !registry.has_seen(&stamps) {
            tokio::time::sleep(REST).await;
            if std::mem::replace(&mut stamps, observe(registry).await) == stamps {
                return;
            }
        }
    }
}

/// On a worker, since a network mount can stall.
async fn observe(registry: &Arc<Registry>) -> Vec<Stamp> {
    let registry = registry.clone();
    tokio::task::spawn_blocking(move || registry.observe()).await.unwrap_or_default()
}
