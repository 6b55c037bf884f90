//! The environment and folders that packs are started in.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use packhost_plugin_api::Env;

use crate::system::paths;

/// What a [`Host`](crate::Host) passes on to its packs.
#[derive(Clone, Debug)]
pub struct Surroundings {
    /// The variables that packs and gates see.
    pub env: Env,
    /// Where relative paths in calls start.
    pub project: Option<PathBuf>,
    /// Where relative paths in settings start.
    pub config_dir: PathBuf,
    /// Each pack gets a folder below this one.
    pub cache_dir: PathBuf,
}

impl Surroundings {
    /// This process's environment, with its working directory as the project, unless that is the
    /// root or the home folder: clients start servers there when they have no project.
    pub fn of_process() -> Self {
        let variables = std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            // A client that was told to forward an unset variable may pass the reference itself,
            // which must not open a gate.
            .filter(|(name, value)| !is_reference(name, value));
        let mut env: Env = variables.collect();
        let home = paths::home().ok();
        if let (None, Some(home), true) = (env.home(), &home, cfg!(unix)) {
            env.set("HOME", home.to_string_lossy());
        }
        let here = std::env::current_dir().ok();
        Self {
            env,
            project: here.clone().filter(|here| paths::can_be_project(here)),
            config_dir: here.unwrap_or_default(),
            // Never a shared folder such as /tmp, where another user could plant a cache.
            cache_dir: paths::cache_dir()
                .unwrap_or_else(|_| paths::executable().with_file_name("packhost-cache")),
        }
    }

    /// Applies `--find-project`: moves the project up to the nearest folder that holds `file`.
    pub(crate) fn find_project(&mut self, file: &Path) {
        let folders = self.project.iter().flat_map(|project| project.ancestors());
        let mut folders = folders.take_while(|folder| paths::can_be_project(folder));
        if let Some(root) = folders.find(|folder| folder.join(file).exists()) {
            self.project = Some(root.into());
        }
    }

    /// Applies `--project`. A placeholder that the client did not expand means no project.
    pub(crate) fn set_project(&mut self, typed: &Path) -> Result<()> {
        let text = typed.to_string_lossy();
        if text.trim().is_empty() || text.contains("${") && !typed.is_dir() {
            self.project = None;
            return Ok(());
        }
        let advice = || format!("--project {text} is not a directory; name the project's root");
        let folder = dunce::canonicalize(self.env.expand_home(typed)).with_context(advice)?;
        ensure!(folder.is_dir(), advice());
        self.project = Some(folder);
        Ok(())
    }
}

/// Whether `value` is some client's way to say "the value of the variable `name`".
pub(crate) fn is_reference(name: &str, value: &str) -> bool {
    let inner = value.trim_start_matches(['$', '{']).trim_end_matches('}');
    value.starts_with(['$', '{']) && inner.trim_start_matches("env:").trim_end_matches(":-") == name
}
