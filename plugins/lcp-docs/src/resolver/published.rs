//! Manifests: those in lcp's cache folder, and those of a registry.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Resolver, Source};
use crate::job::Job;
use crate::names::slug;
use crate::store::cache::Cached;
use crate::store::export;
use crate::store::manifest::Document;
use crate::store::registry::Registry;

impl Resolver {
    /// A manifest from the cache or the registry. The error is the registry's, if one is set.
    pub(super) fn published(
        &self,
        names: &[&str],
        version: Option<&str>,
        job: &Job,
    ) -> Result<(Document, Source), Option<String>> {
        let cache_dir = self.settings.cache_dir.as_deref();
        let stored = |version| {
            let document = names.iter().find_map(|name| export::find(cache_dir?, name, version));
            document.map(|document| (document, Source::Cache))
        };
        let Some(base) = &self.settings.registry else { return stored(version).ok_or(None) };
        // A registry files libraries under their distribution's name.
        let name = names[names.len() - 1];
        let client = http_client::Client::from_env(self.settings.env.iter());
        let registry = Registry { client, base, name, job };
        // Only the registry knows which version is the latest. While it is down, ours will do.
        let file =
            match version.map_or_else(|| registry.latest(), |it| Ok(format!("{it}.lcp.json.gz"))) {
                Ok(file) => file,
                Err(fault) => return stored(None).ok_or(Some(fault)),
            };
        if let Some(found) = export::version_in(&file).and_then(|version| stored(Some(version))) {
            return Ok(found);
        }
        let (document, bytes) = registry.fetch(&file)?;
        let library = &document.manifest.library;
        let mut folders = vec![slug(name), library.name.clone()];
        folders.dedup();
        for file in
            folders.iter().filter_map(|folder| export::path(cache_dir?, folder, &library.version))
        {
            warn_unless_written(&file, export::store(&file, &bytes));
        }
        Ok((document, Source::Registry))
    }

    /// Writes the manifest for lcp on a thread of its own.
    pub(super) fn export(&self, cached: &Arc<Cached>, is_new: bool) {
        let about = &cached.library.about;
        let file = self
            .settings
            .cache_dir
            .as_ref()
            .and_then(|folder| export::path(folder, &about.name, &about.version));
        let Some(file): Option<PathBuf> =
            file.filter(|file| !file.exists() || is_new && export::is_ours(file))
        else {
            return;
        };
        let mut exports = self.exports.lock();
        // Each waits for the one before, so that the newest scan is written last and one core is
        // left for requests.
        let (cached, previous) = (cached.clone(), exports.take());
        let write = move || {
            previous.into_iter().for_each(|previous| drop(previous.join()));
            warn_unless_written(&file, export::write(&file, &cached.library));
        };
        *exports = std::thread::Builder::new().name("lcp-export".into()).spawn(write).ok();
    }

    pub fn finish_exports(&self) {
        let last = self.exports.lock().take();
        last.into_iter().for_each(|export| drop(export.join()));
    }
}

fn warn_unless_written(file: &Path, outcome: std::io::Result<()>) {
    if let Err(error) = outcome {
        tracing::warn!("{} was not written: {error}", file.display());
    }
}
