//! One pack, from its settings to a started instance.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use packhost_plugin_api::host::{Endpoint, endpoint};
use packhost_plugin_api::{Env, Gate, Pack};

use super::pack::{LoadError, LoadedPack, Placement, Unavailable};
use super::runner::command::Command;
use super::runner::confinement::Confinement;
use super::runner::spawn::{self, Launch};
use super::runner::{InProcess, Isolated, RunError, Runner, library, library_copy};
use crate::config::PackSettings;
use crate::system::paths;
use crate::system::stamp::Stamp;
use crate::system::surroundings::Surroundings;

/// A pack to serve, with its settings.
#[derive(Clone)]
pub struct Mount {
    /// Its name in messages and in the cache folder.
    pub name: String,
    /// What a table of plugins.toml can say.
    pub settings: PackSettings,
    linked: Option<Arc<dyn Endpoint>>,
    child_executable: Option<PathBuf>,
    /// Where its process logs, if not to the host's stderr.
    pub(crate) log: Option<PathBuf>,
    /// Whether an isolated library runs from a copy, since it may be rebuilt while it serves.
    pub(crate) runs_from_copy: bool,
}

impl Mount {
    /// A pack that is linked into this program.
    pub fn linked<S: Send + Sync + 'static>(pack: Pack<S>) -> Self {
        let mount = Self::new(&pack.manifest().name, PackSettings::default());
        Self { linked: Some(endpoint(pack).into()), ..mount }
    }

    /// A pack's library, loaded into this process.
    pub fn library(name: &str, path: impl Into<PathBuf>) -> Self {
        let settings =
            PackSettings { path: Some(path.into()), isolate: Some(false), ..Default::default() };
        Self::new(name, settings)
    }

    /// Runs the library in a child process, which is this `packhost` executable.
    pub fn isolated_by(mut self, packhost: impl Into<PathBuf>) -> Self {
        self.settings.isolate = Some(true);
        Self { child_executable: Some(packhost.into()), ..self }
    }

    /// A table of plugins.toml, in the `packhost` executable.
    pub(crate) fn configured(name: &str, settings: PackSettings) -> Self {
        Self { child_executable: Some(paths::executable().into()), ..Self::new(name, settings) }
    }

    fn new(name: &str, settings: PackSettings) -> Self {
        Self {
            name: name.into(),
            settings,
            linked: None,
            child_executable: None,
            log: None,
            runs_from_copy: false,
        }
    }

    /// The state of the library that it would load now.
    pub(crate) fn library_stamp(&self) -> Option<Stamp> {
        if self.linked.is_some() || self.settings.command.is_some() || !self.settings.enabled {
            return None;
        }
        self.settings.path.clone().or_else(|| library::locate(&self.name)).map(Stamp::of)
    }

    /// Whether the user lets it run. This comes before loading, so a gated pack runs no code at all.
    pub(crate) fn check_switches(&self, surroundings: &Surroundings) -> Result<(), Unavailable> {
        if !self.settings.enabled {
            return Err(Unavailable::Off(format!("disabled; run `packhost enable {}`", self.name)));
        }
        if self.settings.context.lacks_project {
            let reason = "its `command` names the project, and none is open; pass --project DIR";
            return Err(Unavailable::Off(reason.into()));
        }
        let required = Gate::all(self.settings.requires_env.iter().map(|name| Gate::set(name)));
        Unavailable::check(&required, &self.environment(surroundings), &self.settings.config)
    }

    /// Loads the pack and starts it.
    pub(crate) async fn start(self, surroundings: &Surroundings) -> Result<LoadedPack, LoadError> {
        let mut pack = match self.clone().open(surroundings).await {
            // A library may need the files beside it, and a cache may forbid running code. The
            // original is also the file that an error should name.
            Err(LoadError::Run(_)) if self.runs_from_copy && self.settings.command.is_none() => {
                Self { runs_from_copy: false, ..self }.open(surroundings).await?
            }
            opened => opened?,
        };
        pack.start(surroundings).await?;
        Ok(pack)
    }

    /// Loads the pack and reads its manifest, without starting it.
    pub(crate) async fn open(self, surroundings: &Surroundings) -> Result<LoadedPack, LoadError> {
        let env = self.environment(surroundings);
        let (runner, placement, path) = self.runner(&env, surroundings).await?;
        let mut pack = LoadedPack {
            name: self.name,
            settings: self.settings,
            path,
            placement,
            manifest: Arc::default(),
            env,
            config: Default::default(),
            runner,
            _in_use: None,
        };
        pack.read_manifest().await?;
        Ok(pack)
    }

    /// Chooses where the pack runs. Also gives its library, if it has one.
    async fn runner(
        &self,
        env: &Env,
        surroundings: &Surroundings,
    ) -> Result<(Arc<dyn Runner>, Placement, Option<PathBuf>), LoadError> {
        let confinement =
            |code: &Path| Confinement::of(&self.name, &self.settings, code, surroundings);
        let has_sandbox = self.settings.sandbox.is_some();
        if let Some(pack) = &self.linked {
            if has_sandbox {
                return Err(LoadError::Settings("a linked pack cannot have a `sandbox`".into()));
            }
            return Ok((Arc::new(InProcess::new(pack.clone())), Placement::InProcess, None));
        }
        if let Some([program, args @ ..]) = self.settings.command.as_deref() {
            // Only this lookup finds `npx.cmd` on Windows.
            let found = paths::find_program(program, env.get("PATH").unwrap_or_default());
            let program = found.into_iter().next().unwrap_or_else(|| program.into());
            let launch = Launch {
                args: args.iter().map(Into::into).collect(),
                folder: self.settings.cwd.clone(),
                confinement: confinement(&program),
                trusted_code: self.settings.context.trusted_code.clone(),
                ..self.launch(program, env)
            };
            let runner = Command::new(&self.name, &self.settings, launch, &surroundings.cache_dir);
            return Ok((Arc::new(runner), Placement::Command, None));
        }
        let path = match &self.settings.path {
            Some(path) if path.is_file() => path.clone(),
            Some(_) => return Err(LoadError::Settings(self.settings.missing_library())),
            None => library::find(&self.name)?,
        };
        if has_sandbox || self.settings.isolate.unwrap_or_else(|| !library::is_shipped(&path)) {
            let program = self.child_executable.clone().ok_or(LoadError::NoChildExecutable)?;
            let file = self.copy(&path, surroundings).await.unwrap_or_else(|| path.clone());
            let launch = Launch { confinement: confinement(&file), ..self.launch(program, env) };
            let runner = Isolated::new(&self.name, Stamp::of(&file), launch);
            return Ok((Arc::new(runner), Placement::Isolated, Some(path)));
        }
        let file = path.clone();
        let loading = tokio::task::spawn_blocking(move || library::load(&file));
        let pack = loading.await.map_err(|error| RunError::Crashed(error.to_string()))??;
        Ok((Arc::new(InProcess::new(pack.into())), Placement::InProcess, Some(path)))
    }

    async fn copy(&self, library: &Path, surroundings: &Surroundings) -> Option<PathBuf> {
        if !self.runs_from_copy {
            return None;
        }
        let (library, name) = (library.to_owned(), self.name.clone());
        let cache_dir = surroundings.cache_dir.clone();
        let copying = move || library_copy::of(&library, &name, &cache_dir);
        let copy = tokio::task::spawn_blocking(copying).await.ok()?;
        copy.inspect_err(|error| tracing::debug!("{} was not copied: {error}", self.name)).ok()
    }

    /// How to run `program` as this pack's process.
    fn launch(&self, program: PathBuf, env: &Env) -> Launch {
        let PackSettings { requires_env, pass_env, env: own, .. } = &self.settings;
        let env =
            spawn::visible_variables(env, requires_env.iter().chain(pass_env).chain(own.keys()));
        Launch { program, env, log: self.log.clone(), ..Launch::default() }
    }

    fn environment(&self, surroundings: &Surroundings) -> Env {
        let own = self.settings.env.iter().map(|(name, value)| (&**name, &**value));
        surroundings.env.iter().chain(own).collect()
    }
}
