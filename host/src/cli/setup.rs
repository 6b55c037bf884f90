//! The options that all subcommands share, and the configuration that they lead to.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use clap::Args;

use super::exit::usage;
use crate::config::{Config, PackSettings};
use crate::manager::dev;
use crate::server::mount::Mount;
use crate::server::registry::{Plan, Registry};
use crate::system::surroundings::Surroundings;

/// No client is waiting to kill us, so packs get time to finish their writes.
pub const SHUTDOWN_GRACE: Duration = Duration::from_secs(10);

#[derive(Args)]
pub struct Options {
    /// The plugins.toml to use alone [default: $PACKHOST_CONFIG; else the project's over the user's]
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Where relative paths in calls start [default: the working directory]
    #[arg(long, global = true, value_name = "DIR")]
    pub project: Option<String>,
    /// Take the nearest directory upwards that holds FILE for the project; a relative --config starts there
    #[arg(long, global = true, value_name = "FILE")]
    find_project: Option<PathBuf>,
}

/// The config that was read, and the surroundings that follow from it and the options.
pub struct Setup {
    pub config: Config,
    pub surroundings: Surroundings,
    /// The packs that `packhost dev` serves, and the file for the log of each.
    dev_logs: Vec<(String, PathBuf)>,
}

impl Options {
    /// Settles which project a client means, for `serve`. Claude Code names it in a variable, as it
    /// may start a server elsewhere.
    pub fn for_client(mut self) -> Result<Self> {
        self.project = self
            .project
            .or(std::env::var("CLAUDE_PROJECT_DIR").ok().filter(|dir| Path::new(dir).is_dir()));
        if self.find_project.is_some()
            && let Surroundings { project: Some(root), env, .. } = self.surroundings()?
        {
            self.config = self.config.map(|file| root.join(env.expand_home(&file)));
        }
        Ok(self)
    }

    pub fn surroundings(&self) -> Result<Surroundings> {
        let mut surroundings = Surroundings::of_process();
        if let Some(project) = &self.project {
            surroundings.set_project(project.as_ref()).map_err(usage)?;
        }
        if let Some(file) = &self.find_project {
            surroundings.find_project(file);
        }
        Ok(surroundings)
    }

    /// Reads the configuration, and warns of what does not apply.
    pub fn setup(&self) -> Result<Setup> {
        let setup = self.load()?;
        setup.config.notices().for_each(|notice| tracing::warn!("{notice}"));
        Ok(setup)
    }

    pub fn load(&self) -> Result<Setup> {
        let mut surroundings = self.surroundings()?;
        let mut config = Config::load(self.config.as_deref(), &surroundings)?;
        let offers = dev::folder(self.config.as_deref(), &surroundings.env);
        let dev_logs = offers.map(|folder| dev::apply(&folder, &mut config)).unwrap_or_default();
        if let Some(folder) = config.file().and_then(|file| file.parent()) {
            surroundings.config_dir = folder.into();
        }
        Ok(Setup { config, surroundings, dev_logs })
    }
}

impl Setup {
    pub fn plan(&self, mounts: Vec<Mount>) -> Plan {
        Plan { audit_log: self.config.audit_log.clone(), ..Plan::new(mounts, &self.surroundings) }
    }

    /// Begins to load packs that will only be looked at, and so need no audit log.
    pub fn inspect(&self, mounts: Vec<Mount>) -> Result<Arc<Registry>> {
        Registry::new(Plan::new(mounts, &self.surroundings))
    }

    /// The mounts of all configured packs, or of those in `only`.
    pub fn mounts(&self, only: &[String]) -> Result<Vec<Mount>> {
        let packs = self.config.select(only).map_err(usage)?.into_iter();
        Ok(packs.map(|(name, settings)| self.mount(&name, settings)).collect())
    }

    pub fn mount(&self, name: &str, settings: PackSettings) -> Mount {
        let mut mount = Mount::configured(name, settings);
        mount.log = self.dev_logs.iter().find(|(pack, _)| pack == name).map(|(_, log)| log.clone());
        mount
    }

    pub fn require_packs(&self) -> Result<()> {
        anyhow::ensure!(!self.config.packs.is_empty(), crate::config::NO_PACKS);
        Ok(())
    }
}
