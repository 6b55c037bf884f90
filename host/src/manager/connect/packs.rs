//! What the packs that an entry serves want from the client.

use std::collections::BTreeSet;

use anyhow::Result;
use packhost_plugin_api::Manifest;

use super::request::Request;
use crate::PackSettings;
use crate::manager::clients::Client;
use crate::manager::inspect;
use crate::server::runner::spawn::is_minimal;

#[derive(Default)]
pub struct Packs {
    pub manifests: Vec<(String, Manifest)>,
    /// The enabled packs that did not load, or that wait for trust. Their skills stay.
    pub unknown: Vec<String>,
    pub variables: BTreeSet<String>,
}

impl Packs {
    pub async fn open(
        Request { config, surroundings, only, location, .. }: &Request<'_>,
    ) -> Result<Self> {
        let waiting = config.project.iter().flat_map(|project| project.waiting());
        let mut packs =
            Self { unknown: waiting.filter_map(|w| w.pack.clone()).collect(), ..Self::default() };
        for (name, settings) in config.select(only)?.into_iter().filter(|(_, s)| s.enabled) {
            // An MCP server declares neither variables nor skills, so it need not be started.
            let opened = match settings.command {
                Some(_) => Ok(Manifest::default()),
                None => inspect::pack(&name, settings.clone(), surroundings).await,
            };
            let manifest = opened.unwrap_or_else(|reason| {
                tracing::warn!("pack {name} does not load: {reason}");
                packs.unknown.push(name.clone());
                Manifest::default()
            });
            packs.variables.extend(variables(location.client, &settings, &manifest));
            packs.manifests.push((name, manifest));
        }
        Ok(packs)
    }
}

/// The variables that the client has to pass on for this pack.
pub fn variables(client: Client, settings: &PackSettings, manifest: &Manifest) -> Vec<String> {
    let is_plain = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let wanted = manifest.variables.iter().chain(&settings.requires_env).chain(&settings.pass_env);
    let needed = |name: &&String| {
        is_plain(name)
            && !is_minimal(name)
            && !settings.env.contains_key(*name)
            && !client.refuses(name)
    };
    wanted.filter(needed).cloned().collect()
}
