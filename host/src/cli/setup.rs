//! The options that all subcommands share, and the configuration that they lead to.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use clap::Args;

use super::exit::usage;
use super::flags;
use crate::config::Config;
use crate::{Host, Mount, Surroundings};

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
    /// Take the nearest folder upwards that holds FILE for the project; a relative --config starts there
    #[arg(long, global = true, value_name = "FILE")]
    find_project: Option<PathBuf>,
}

/// The config that was read, and the surroundings that follow from it and the options.
pub struct Setup {
    pub config: Config,
    pub surroundings: Surroundings,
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

    pub fn setup(&self) -> Result<Setup> {
        let mut surroundings = self.surroundings()?;
        let config = Config::load(self.config.as_deref(), &surroundings)?;
        config.notices().for_each(|notice| tracing::warn!("{notice}"));
        if let Some(folder) = config.file().and_then(|file| file.parent()) {
            surroundings.config_dir = folder.into();
        }
        Ok(Setup { config, surroundings })
    }

    /// Takes these options from among a tool's or a pack's flags, which clap leaves unparsed.
    pub fn take_from(&mut self, words: &mut Vec<String>) -> Result<()> {
        self.config =
            flags::take_option(words, "--config")?.map(PathBuf::from).or(self.config.take());
        self.project = flags::take_option(words, "--project")?.or(self.project.take());
        Ok(())
    }
}

impl Setup {
    /// Starts all configured packs, or those in `only`.
    pub async fn start(&self, only: &[String]) -> Result<Host> {
        Ok(Host::start(self.mounts(only)?, &self.surroundings).await)
    }

    /// The mounts of all configured packs, or of those in `only`.
    pub fn mounts(&self, only: &[String]) -> Result<Vec<Mount>> {
        let packs = self.config.select(only).map_err(usage)?.into_iter();
        Ok(packs.map(|(name, settings)| Mount::configured(&name, settings)).collect())
    }

    pub fn require_packs(&self) -> Result<()> {
        anyhow::ensure!(!self.config.packs.is_empty(), crate::config::NO_PACKS);
        Ok(())
    }
}
