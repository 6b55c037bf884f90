//! The pack's settings, which are also the flags of `packhost serve lcp-docs`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use packhost_plugin_api::{ConfigPath, Env, Error, Result, Setup};
use schemars::JsonSchema;
use serde::Deserialize;

/// Below this not even an id, an import line and a hint fit.
const MIN_RESPONSE_BYTES: usize = 500;

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Where scans and manifests are kept [default: ~/.lcp/cache/]
    cache_dir: Option<ConfigPath>,
    /// Neither read nor write the cache
    no_cache: bool,
    /// The base URL of a manifest registry, for what is not installed
    registry: Option<String>,
    /// Allow only these libraries
    expose: Vec<String>,
    /// Libraries to resolve in the background at start-up
    preload: Vec<String>,
    /// The most bytes that one answer may have
    max_response_bytes: usize,
    /// Whether a child interpreter may inspect compiled code (subprocess) or no package code runs (inprocess)
    scan_mode: ScanMode,
    /// Confine that child. Without a sandbox it runs only for an environment made on this machine
    scan_sandbox: bool,
    /// The interpreter whose packages are documented [default: the project's]
    scan_python: Option<ConfigPath>,
    /// Seconds that the child interpreters of one call may take
    scan_timeout: f64,
    /// Manifest files (.lcp.json or .lcp.json.gz) to serve as they are
    manifest: Vec<ConfigPath>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum ScanMode {
    #[default]
    Subprocess,
    Inprocess,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            cache_dir: None,
            no_cache: false,
            registry: None,
            expose: Vec::new(),
            preload: Vec::new(),
            max_response_bytes: packhost_plugin_api::text::MAX_RESULT_BYTES,
            scan_mode: ScanMode::default(),
            scan_sandbox: true,
            scan_python: None,
            scan_timeout: 40.0,
            manifest: Vec::new(),
        }
    }
}

/// A [`Config`] that has been checked, with its defaults filled in.
pub struct Settings {
    pub env: Env,
    /// Absent if the cache is off.
    pub cache_dir: Option<PathBuf>,
    pub registry: Option<String>,
    /// Absent if every library is allowed.
    pub expose: Option<Vec<String>>,
    pub preload: Vec<String>,
    pub max_response_bytes: usize,
    pub may_run_packages: bool,
    pub wants_sandbox: bool,
    pub scan_python: Option<PathBuf>,
    pub scan_timeout: Duration,
    pub manifests: Vec<PathBuf>,
}

impl Config {
    pub fn settle(self, setup: &Setup) -> Result<Settings> {
        if self.max_response_bytes < MIN_RESPONSE_BYTES {
            return Err(Error::new(format!(
                "max_response_bytes is too small for any answer. Use at least {MIN_RESPONSE_BYTES}."
            )));
        }
        let timeout = Duration::try_from_secs_f64(self.scan_timeout)
            .ok()
            .filter(|timeout| !timeout.is_zero());
        let trimmed = |names: Vec<String>| {
            names
                .iter()
                .map(|name| name.trim().to_owned())
                .filter(|name| !name.is_empty())
                .collect::<Vec<_>>()
        };
        let default_cache = || {
            setup.env.home().map_or(setup.cache_dir.clone(), |home| home.join(".lcp").join("cache"))
        };
        Ok(Settings {
            env: setup.env.clone(),
            cache_dir: (!self.no_cache)
                .then(|| self.cache_dir.map_or_else(default_cache, |folder| folder.0)),
            registry: self.registry.filter(|url| !url.trim().is_empty()),
            expose: (!self.expose.is_empty()).then(|| trimmed(self.expose)),
            preload: trimmed(self.preload),
            max_response_bytes: self.max_response_bytes,
            may_run_packages: self.scan_mode == ScanMode::Subprocess,
            wants_sandbox: self.scan_sandbox,
            scan_python: self
                .scan_python
                .map(|python| bare_command(&python, setup).unwrap_or(python.0)),
            scan_timeout: timeout
                .ok_or(Error::new("scan_timeout must be a number of seconds above 0."))?,
            manifests: self.manifest.into_iter().map(|file| file.0).collect(),
        })
    }
}

/// A path arrives absolute, so a bare `python3.12` looks like a missing file in the base folder.
fn bare_command(python: &Path, setup: &Setup) -> Option<PathBuf> {
    let mut bases = setup.project.iter().chain([&setup.config_dir]);
    let is_bare = !python.exists() && bases.any(|base| python.parent() == Some(base));
    python.file_name().filter(|_| is_bare).map(PathBuf::from)
}
