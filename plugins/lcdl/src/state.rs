//! What the tools share, and the variables that it is made from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use packhost_plugin_api::{Call, Check, Env, Setup};

use crate::context::Repos;
use crate::contract::Catalog;
use crate::error::{Error, Result};
use crate::find::Recent;
use crate::flow::Runs;
use crate::remote::{Chat, Fleet, Secrets};
use crate::roots::Roots;
use crate::snapshot::Snapshots;
use crate::words::counted;

pub const FLOW_ALLOWLIST: &str = "FORGE_LCDL_MCP_FLOW_ALLOWLIST";
pub const ALLOW_DISPATCH: &str = "FORGE_LCDL_MCP_ALLOW_DISPATCH";
pub const RUN_DIR: &str = "FORGE_LCDL_MCP_RUN_DIR";
pub const TASK_PACKS: &str = "FORGE_LCDL_TASK_PACKS";
pub const CONTRACT_DIRS: &str = "FORGE_LCDL_CONTRACT_DIRS";
pub const REPO_ROOTS: &str = "FORGE_LCDL_REPO_ROOTS";

pub const VARIABLES: [&str; 4] = [RUN_DIR, TASK_PACKS, CONTRACT_DIRS, REPO_ROOTS];

pub struct State {
    pub catalog: Catalog,
    /// Only the bundled contracts, all of them.
    pub bundled: Catalog,
    pub repos: Repos,
    pub searches: Recent,
    pub snapshots: Snapshots,
    repo_roots: Option<Roots>,
    pub flow_roots: Roots,
    pub runs: Arc<Runs>,
    pub chat: Option<Chat>,
    pub secrets: Secrets,
    /// For Fleet, whose nodes name their own variables.
    pub env: Env,
}

impl State {
    pub fn new(setup: &Setup) -> Self {
        let secrets = Secrets::new(&setup.env);
        let folders = |variable| setup.env.get(variable).map(|list| folders(list, setup));
        Self {
            catalog: Catalog::new(
                folders(CONTRACT_DIRS).unwrap_or_default(),
                setup.env.get(TASK_PACKS).unwrap_or_default(),
            ),
            bundled: Catalog::default(),
            flow_roots: Roots::new(FLOW_ALLOWLIST, folders(FLOW_ALLOWLIST).unwrap_or_default()),
            runs: Runs::new(setup.env.get(RUN_DIR).map(|entry| folder(entry, setup))),
            chat: Chat::new(&setup.env, secrets.clone()),
            secrets,
            env: setup.env.clone(),
            repos: Repos::default(),
            searches: Recent::default(),
            snapshots: Snapshots::default(),
            repo_roots: folders(REPO_ROOTS).map(|folders| Roots::new(REPO_ROOTS, folders)),
        }
    }

    /// Resolves a `repo_path` argument to a real folder that may be read.
    pub fn repo_path(&self, call: &Call, given: impl AsRef<Path>) -> Result<PathBuf> {
        let path =
            call.resolve(given).map_err(|error| Error::invalid_arguments(error.to_string()))?;
        let real = match &self.repo_roots {
            Some(roots) => roots.admit(&path)?,
            None => dunce::canonicalize(&path).map_err(|cause| Error::io("open", &path, &cause))?,
        };
        if !real.is_dir() {
            let message = format!(
                "{} is not a directory. Give the repository's root as repo_path.",
                real.display()
            );
            return Err(Error::invalid_arguments(message));
        }
        Ok(real)
    }

    /// Looks over the settings for `packhost doctor`.
    pub fn checks(&self) -> Vec<Check> {
        let listings = self.catalog.list();
        let mut checks = vec![Check::pass(counted(listings.len(), "contract"))];
        let broken = listings
            .iter()
            .filter_map(|found| self.catalog.get(&found.task_id, Some(&found.version)).err());
        checks
            .extend(broken.map(|error| Check::fault(error.message, "Fix or remove the contract.")));
        checks.extend(self.catalog.unknown_task_packs().map(|name| {
            Check::fault(
                format!("{TASK_PACKS} names {name}"),
                "Use generic, rag, playwright, games or *.",
            )
        }));
        let faults =
            self.chat.as_ref().and_then(Chat::fault).into_iter().chain(Fleet::fault(&self.env));
        checks.extend(faults.map(|fault| Check::fault(fault, "Correct the variable.")));
        let lists = [
            (FLOW_ALLOWLIST, self.flow_roots.folders()),
            (CONTRACT_DIRS, self.catalog.folders()),
            (REPO_ROOTS, self.repo_roots.as_ref().map_or(&[], Roots::folders)),
        ];
        for (variable, folders) in lists {
            checks.extend(folders.iter().filter(|folder| !folder.is_dir()).map(|folder| {
                Check::fault(
                    format!("{} is not a directory", folder.display()),
                    format!("Create it, or correct {variable}."),
                )
            }));
        }
        checks
    }
}

/// Splits a list like `PATH`, dropping blank entries.
fn folders(list: &str, setup: &Setup) -> Vec<PathBuf> {
    let entries =
        std::env::split_paths(list).filter_map(|entry| Some(entry.to_str()?.trim().to_owned()));
    entries.filter(|entry| !entry.is_empty()).map(|entry| folder(&entry, setup)).collect()
}

/// A relative folder starts at the project, else at plugins.toml.
fn folder(entry: &str, setup: &Setup) -> PathBuf {
    let base = setup.project.as_ref().unwrap_or(&setup.config_dir);
    base.join(setup.env.expand_home(entry.trim().as_ref()))
}
