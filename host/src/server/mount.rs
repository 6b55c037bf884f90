//! One pack, from its source to a started instance.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use packhost_plugin_api::host::{Endpoint, Start, decode, encode, endpoint, method};
use packhost_plugin_api::{Env, Gate, Manifest, Pack, Setup};
use semver::Version;

use crate::server::library;
use crate::server::runner::{InProcess, Isolated, Runner, isolated};
use crate::{PackSettings, Surroundings};

/// How long a pack may take to load, and again to start, before the others go on without it.
pub(crate) const START_DEADLINE: Duration = Duration::from_secs(3);

/// A pack to serve, with its settings.
pub struct Mount {
    /// Its name in messages and in the cache folder.
    pub name: String,
    /// What a table of plugins.toml can say.
    pub settings: PackSettings,
    linked: Option<Box<dyn Endpoint>>,
}

/// Why a pack is not serving.
#[derive(Clone, Debug)]
pub(crate) enum Unavailable {
    /// By the user's choice.
    Off(String),
    Broken(String),
}

impl From<String> for Unavailable {
    fn from(reason: String) -> Self {
        Self::Broken(reason)
    }
}

impl Unavailable {
    pub fn reason(&self) -> &str {
        match self {
            Self::Off(reason) | Self::Broken(reason) => reason,
        }
    }
}

impl Mount {
    /// A pack that is linked into this program.
    pub fn linked<S: Send + Sync + 'static>(pack: Pack<S>) -> Self {
        let name = pack.manifest().name;
        Self { name, settings: PackSettings::default(), linked: Some(endpoint(pack)) }
    }

    /// A pack's library, loaded into this process.
    pub fn library(name: &str, path: impl Into<PathBuf>) -> Self {
        let settings =
            PackSettings { path: Some(path.into()), isolate: Some(false), ..Default::default() };
        Self::configured(name, settings)
    }

    pub(crate) fn configured(name: &str, settings: PackSettings) -> Self {
        Self { name: name.into(), settings, linked: None }
    }

    /// Loads the pack, unless it is switched off, and starts it.
    pub(crate) async fn start(
        self,
        surroundings: &Surroundings,
    ) -> Result<LoadedPack, Unavailable> {
        if !self.settings.enabled {
            return Err(Unavailable::Off(format!("disabled; run `packhost enable {}`", self.name)));
        }
        // Before loading, so that a gated pack runs no code at all.
        self.settings.check_gate(&self.settings.environment(surroundings))?;
        self.open(surroundings).await?.start(surroundings).await
    }

    /// Loads the pack and reads its manifest, without starting it.
    pub(crate) async fn open(self, surroundings: &Surroundings) -> Result<LoadedPack, String> {
        let Self { name, settings, linked } = self;
        let path = match (&linked, &settings.path) {
            (Some(_), _) => None,
            (None, Some(path)) if path.is_file() => Some(path.clone()),
            (None, Some(_)) => {
                return Err(settings.missing_library());
            }
            (None, None) => Some(library::find(&name)?),
        };
        let env = settings.environment(surroundings);
        let opening = async {
            let runner = match (linked, path.clone()) {
                (Some(pack), _) => Runner::InProcess(InProcess::new(pack)),
                (_, Some(path))
                    if settings.isolate.unwrap_or_else(|| !library::is_shipped(&path)) =>
                {
                    // The loader reads variables such as LD_LIBRARY_PATH only at a process's start.
                    let named = settings.pass_env.iter().chain(settings.env.keys());
                    Runner::Isolated(Isolated::new(path, isolated::visible_variables(&env, named)))
                }
                (_, path) => Runner::InProcess(InProcess::load(path.unwrap_or_default()).await?),
            };
            let manifest = decode(&runner.request(method::MANIFEST, String::new()).await?)?;
            Ok((runner, manifest))
        };
        let (runner, manifest): (_, Manifest) = within_deadline("load", opening).await?;
        if let Some(wanted) = &settings.version
            && !Version::parse(&manifest.version).is_ok_and(|found| wanted.matches(&found))
        {
            return Err(format!(
                "it is version {}, but `version` asks for {wanted}; install that, or change `version`",
                manifest.version
            ));
        }
        Ok(LoadedPack { name, settings, path, manifest, env, runner: Arc::new(runner) })
    }
}

/// A loaded pack.
#[derive(Clone)]
pub(crate) struct LoadedPack {
    pub name: String,
    pub settings: PackSettings,
    pub path: Option<PathBuf>,
    pub manifest: Manifest,
    /// What its gates are judged on.
    pub env: Env,
    pub runner: Arc<Runner>,
}

impl LoadedPack {
    pub fn is_isolated(&self) -> bool {
        matches!(*self.runner, Runner::Isolated(_))
    }

    /// The variables that the pack declares or its settings pass on.
    pub fn wanted_variables(&self) -> impl Iterator<Item = &String> {
        let PackSettings { requires_env, pass_env, .. } = &self.settings;
        self.manifest.variables.iter().chain(requires_env).chain(pass_env)
    }

    pub async fn start(mut self, surroundings: &Surroundings) -> Result<Self, Unavailable> {
        self.settings.check_gate(&self.env)?;
        if self.is_isolated() {
            let named = self.wanted_variables().chain(self.settings.env.keys());
            self.env = isolated::visible_variables(&self.env, named);
        }
        let mut setup = Setup::default();
        setup.env = self.env.clone();
        setup.config_dir = surroundings.config_dir.clone();
        setup.cache_dir = surroundings.cache_dir.join(&self.name);
        setup.project = surroundings.project.clone();
        if [&setup.config_dir, &setup.cache_dir]
            .into_iter()
            .chain(&setup.project)
            .any(|folder| folder.to_str().is_none())
        {
            return Err(Unavailable::Broken(
                "the project, config or cache folder's name is not UTF-8; rename it".into(),
            ));
        }
        let config = self.settings.config_for(&self.manifest.config_schema, &surroundings.env)?;
        let starting = self.runner.request(method::START, encode(&Start { config, setup }));
        within_deadline("start", starting).await?;
        Ok(self)
    }
}

impl PackSettings {
    fn environment(&self, surroundings: &Surroundings) -> Env {
        let own = self.env.iter().map(|(name, value)| (&**name, &**value));
        surroundings.env.iter().chain(own).collect()
    }

    fn check_gate(&self, env: &Env) -> Result<(), Unavailable> {
        match Gate::all(self.requires_env.iter().map(|name| Gate::set(name)))
            .unmet(env, &Default::default())
        {
            Some(needs) => Err(Unavailable::Off(gate_reason(&needs))),
            None => Ok(()),
        }
    }
}

/// Says where a variable has to go, since one exported in a shell never reaches a client's server.
pub(crate) fn gate_reason(needs: &str) -> String {
    format!("needs {needs}, in the pack's `env` in plugins.toml or in the client's entry")
}

pub(crate) async fn within_deadline<T>(
    step: &str,
    work: impl Future<Output = Result<T, String>>,
) -> Result<T, String> {
    tokio::time::timeout(START_DEADLINE, work).await.unwrap_or_else(|_| {
        Err(format!(
            "it did not {step} within {} s; a pack must leave slow work to its first call",
            START_DEADLINE.as_secs()
        ))
    })
}
