//! A pack that has loaded, and the reasons why one is not serving.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use packhost_plugin_api::host::{Start, decode, encode, method};
use packhost_plugin_api::{Env, Gate, Manifest, Setup};
use semver::{Version, VersionReq};
use serde_json::{Map, Value};
use tokio_util::sync::DropGuard;

use super::runner::library::LibraryError;
use super::runner::{Request, RunError, Runner, spawn};
use crate::config::PackSettings;
use crate::system::surroundings::Surroundings;

/// How long a pack may take to load, and again to start, before it counts as stuck. Nobody waits
/// that long for it: a slow pack joins the others late.
const START_LIMIT: Duration = Duration::from_secs(60);

/// Why a pack, or one of its tools, is not serving.
#[derive(Clone, Debug)]
pub enum Unavailable {
    /// By the user's choice.
    Off(String),
    Starting,
    Broken(String),
}

impl Unavailable {
    pub fn reason(&self) -> &str {
        match self {
            Self::Off(reason) | Self::Broken(reason) => reason,
            Self::Starting => "it is still starting",
        }
    }

    /// Checks a gate. The reason says where a variable has to go, since one exported in a shell
    /// never reaches a client's server.
    pub fn check(gate: &Gate, env: &Env, config: &Map<String, Value>) -> Result<(), Self> {
        let Some(needs) = gate.unmet(env, config) else { return Ok(()) };
        Err(Self::Off(format!(
            "needs {needs} (in the pack's table in plugins.toml; variables go under `env`)"
        )))
    }
}

impl From<LoadError> for Unavailable {
    fn from(error: LoadError) -> Self {
        Self::Broken(error.to_string())
    }
}

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error(transparent)]
    Library(#[from] LibraryError),
    #[error(transparent)]
    Run(#[from] RunError),
    /// A setting is wrong, and the text says where.
    #[error("{0}")]
    Settings(String),
    #[error(
        "it is version {found}, but `version` asks for {wanted}; install that, or change `version`"
    )]
    Version { found: String, wanted: VersionReq },
    #[error(
        "it did not answer `{0}` within {limit} s; a pack must leave slow work to its first call",
        limit = START_LIMIT.as_secs()
    )]
    Stuck(&'static str),
    #[error("the project, config or cache directory's name is not UTF-8; rename it")]
    NotUtf8,
    #[error("only the packhost executable can isolate it; name one with `Mount::isolated_by`")]
    NoChildExecutable,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Placement {
    InProcess,
    Isolated,
    /// An MCP server.
    Command,
}

/// A loaded pack. Clones share its running instance.
#[derive(Clone)]
pub struct LoadedPack {
    pub name: String,
    pub settings: PackSettings,
    /// Its library, if it has one.
    pub path: Option<PathBuf>,
    pub placement: Placement,
    pub manifest: Arc<Manifest>,
    /// What its gates are judged on.
    pub env: Env,
    pub config: Map<String, Value>,
    pub runner: Arc<dyn Runner>,
    /// Tells the registry when no snapshot and no call holds the instance any more.
    pub(super) _in_use: Option<Arc<DropGuard>>,
}

impl LoadedPack {
    pub fn is_isolated(&self) -> bool {
        self.placement != Placement::InProcess
    }

    /// The variables that the pack declares or its settings pass on.
    pub fn wanted_variables(&self) -> impl Iterator<Item = &String> {
        let PackSettings { requires_env, pass_env, .. } = &self.settings;
        self.manifest.variables.iter().chain(requires_env).chain(pass_env)
    }

    /// A text of the pack, with its tools named as they are listed.
    pub fn with_listed_names(&self, text: &str) -> String {
        match &*self.settings.prefixed("") {
            "" => text.into(),
            prefix => self.manifest.with_prefix(prefix, text),
        }
    }

    /// Asks for the manifest, and checks it against the settings.
    pub(super) async fn read_manifest(&mut self) -> Result<(), LoadError> {
        let json = self.request(method::MANIFEST, "").await?;
        let manifest: Manifest = decode(&json).map_err(RunError::Refused)?;
        if let Some(wanted) = &self.settings.version
            && !Version::parse(&manifest.version).is_ok_and(|found| wanted.matches(&found))
        {
            return Err(LoadError::Version { found: manifest.version, wanted: wanted.clone() });
        }
        // Clients are told of a change when this pointer changes.
        if manifest != *self.manifest {
            self.manifest = Arc::new(manifest);
        }
        Ok(())
    }

    pub(super) async fn start(&mut self, surroundings: &Surroundings) -> Result<(), LoadError> {
        if self.is_isolated() {
            let named = self.wanted_variables().chain(self.settings.env.keys());
            self.env = spawn::visible_variables(&self.env, named);
        }
        let mut setup = Setup::default();
        setup.env = self.env.clone();
        setup.config_dir = surroundings.config_dir.clone();
        setup.cache_dir = surroundings.cache_dir.join(&self.name);
        setup.project = surroundings.project.clone();
        let folders = [Some(&setup.config_dir), Some(&setup.cache_dir), setup.project.as_ref()];
        if folders.iter().flatten().any(|folder| folder.to_str().is_none()) {
            return Err(LoadError::NotUtf8);
        }
        let config = self.settings.config_for(&self.manifest.config_schema, &surroundings.env);
        self.config = config.map_err(LoadError::Settings)?;
        let start = Start { config: self.config.clone(), setup };
        self.request(method::START, &encode(&start)).await.map(drop)
    }

    /// Ends a pack that was only opened for its manifest.
    pub async fn stop(&self) {
        self.runner.stop(Duration::ZERO).await;
    }

    /// A request of the life cycle.
    pub async fn request(&self, method: &'static str, body: &str) -> Result<String, LoadError> {
        let answer = self.runner.request(Request::new(method, body));
        Ok(tokio::time::timeout(START_LIMIT, answer).await.or(Err(LoadError::Stuck(method)))??)
    }
}
