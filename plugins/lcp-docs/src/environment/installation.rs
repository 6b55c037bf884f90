//! Asks a Python of the user's own, or a version manager's launcher, where its modules are.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use packhost_plugin_api::Env;
use parking_lot::Mutex;
use repo_files::program::{self, Limits};
use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::job::Job;
use crate::names::is_plain;
use crate::text::read_text;

const MAX_REMEMBERED: usize = 64;
const TIMEOUT: Duration = Duration::from_secs(15);

/// What an interpreter needs to start and to load its libraries. No other variable reaches it.
const PASSED_ON: [&str; 8] = [
    "PATH",
    "HOME",
    "USERPROFILE",
    "APPDATA",
    "SYSTEMROOT",
    "LD_LIBRARY_PATH",
    "PYENV_ROOT",
    "PYENV_VERSION",
];

const DESCRIBE: &str = "import json, site, sys
sites = [site.getusersitepackages(), *site.getsitepackages()]
print(json.dumps(dict(python=sys.executable, version='%d.%d.%d' % sys.version_info[:3], stdlib=sys.path, sites=sites)))";

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Installation {
    /// The interpreter itself, where the one that was asked may be a launcher.
    pub python: PathBuf,
    pub version: String,
    pub stdlib: Vec<PathBuf>,
    pub sites: Vec<PathBuf>,
}

/// Starts an interpreter that loads no `.pth` file, no `sitecustomize` and nothing from its folder.
pub fn isolated(python: &Path, env: &Env) -> Command {
    let mut command = Command::new(python);
    let variables = PASSED_ON.iter().filter_map(|name| Some((name, env.get(name)?)));
    command.env_clear().envs(variables).args(["-I", "-S", "-B"]);
    command
}

/// Remembers what interpreters said about themselves.
#[derive(Default)]
pub struct Installations(Mutex<FxHashMap<(PathBuf, Option<String>), Installation>>);

impl Installations {
    /// A launcher never sees the project's folder, where a setting could name any program. It is
    /// told just the version that the project wants.
    pub fn ask(
        &self,
        python: &Path,
        project: Option<&Path>,
        env: &Env,
        job: &Job,
    ) -> Result<Installation, String> {
        let key = (python.to_owned(), project.and_then(wanted_version));
        if let Some(known) = self.0.lock().get(&key).filter(|known| known.python.exists()) {
            return Ok(known.clone());
        }
        let failed = |cause: &dyn std::fmt::Display| format!("{} {cause}", python.display());
        let empty = tempfile::tempdir().map_err(|error| failed(&error))?;
        let mut command = isolated(python, env);
        command.args(["-c", DESCRIBE]).current_dir(empty.path());
        if let Some(version) = &key.1 {
            command
                .envs(["ASDF_PYTHON_VERSION", "MISE_PYTHON_VERSION"].map(|name| (name, version)));
            command.env("PYENV_VERSION", env.get("PYENV_VERSION").unwrap_or(version));
        }
        let cancel = &|| job.is_cancelled();
        let limits = Limits { timeout: TIMEOUT, max_output_bytes: 1 << 20, cancel };
        let output = program::run(&mut command, limits, b"")
            .map_err(|error| failed(&format!("gave no answer ({error})")))?;
        let told: Installation = serde_json::from_slice(&output.stdout).map_err(|_| {
            failed(&format!("did not answer as a Python interpreter{}", last_words(&output.stderr)))
        })?;
        let mut known = self.0.lock();
        if known.len() >= MAX_REMEMBERED {
            known.clear();
        }
        known.insert(key, told.clone());
        Ok(told)
    }
}

/// The last line of a program's error output, after a colon.
pub fn last_words(output: &[u8]) -> String {
    let text = repo_files::Redacted::message(String::from_utf8_lossy(output));
    let line = text.lines().rfind(|line| !line.trim().is_empty());
    line.map(|line| format!(": {line:.200}")).unwrap_or_default()
}

fn wanted_version(project: &Path) -> Option<String> {
    let in_folder = |folder: &Path| {
        let first_word = |text: &str| {
            let mut lines = text.lines().filter(|line| !line.starts_with('#'));
            lines.find_map(|line| line.split_whitespace().next()).map(str::to_owned)
        };
        // A launcher repeats a version that it does not know, so a link could expose another file.
        let read =
            |name| read_text(&Some(folder.join(name)).filter(|file| !file.is_symlink())?).ok();
        read(".python-version").as_deref().and_then(first_word).or_else(|| {
            let tools = read(".tool-versions")?;
            tools.lines().find_map(|line| first_word(line.strip_prefix("python ")?))
        })
    };
    project.ancestors().find_map(in_folder).filter(|version| is_plain(version))
}
