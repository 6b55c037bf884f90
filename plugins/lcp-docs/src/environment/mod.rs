//! Python environments: which one a project uses, and what is installed in it.

mod built_in;
mod distributions;
mod editables;
mod finder;
mod installation;
mod layout;
mod managers;
mod project;
mod trust;

use std::path::{Path, PathBuf};

pub use distributions::{Installed, identify, installed_names};
pub use finder::{Finder, ModuleFiles};
pub use installation::{Installations, isolated, last_words};
pub use layout::Layout;
use packhost_plugin_api::Env;
pub use trust::real;

use crate::failure::Failure;

/// The variables that steer the choice of an environment and its search path.
pub const VARIABLES: [&str; 20] = [
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
    "UV_PROJECT_ENVIRONMENT",
    "POETRY_VIRTUALENVS_PATH",
    "POETRY_CACHE_DIR",
    "POETRY_CONFIG_DIR",
    "POETRY_DATA_DIR",
    "POETRY_HOME",
    "HATCH_CONFIG",
    "HATCH_DATA_DIR",
    "WORKON_HOME",
    "XDG_DATA_HOME",
    "XDG_CONFIG_HOME",
    "APPDATA",
    "XDG_CACHE_HOME",
    "LOCALAPPDATA",
    "PYENV_ROOT",
    "PYENV_VERSION",
    "PYTHONPATH",
    "LD_LIBRARY_PATH",
];

pub const CHOOSE_ANOTHER: &str =
    "For another environment, pass project_root or start the server with --scan-python.";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Environment {
    pub python: PathBuf,
    pub origin: Origin,
}

/// Why an environment was chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    ScanPython,
    VirtualEnv,
    Project,
    Poetry,
    Pipenv,
    Hatch,
    Pdm,
    Conda,
    /// The conda environment that the server was started in.
    CondaPrefix,
    System,
}

impl Origin {
    /// Tells whether only the user's own settings lead there. A project's files can point the
    /// others anywhere.
    fn is_users_choice(self) -> bool {
        !matches!(self, Self::Project | Self::Poetry | Self::Hatch | Self::Pdm)
    }
}

/// The folder whose environment is wanted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Project {
    pub root: Option<PathBuf>,
    /// Whether the caller named it, in which case it outranks what the server was started in.
    pub is_named: bool,
}

impl Environment {
    /// Picks the environment without running anything.
    pub fn choose(option: Option<&Path>, project: &Project, env: &Env) -> Result<Self, Failure> {
        if let Some(option) = option {
            return Self::named(option, env);
        }
        let active = |variable, origin| Self::at(Path::new(env.get(variable)?), origin);
        let own = || project::environment(project.root.as_deref()?, env);
        let venv = || active("VIRTUAL_ENV", Origin::VirtualEnv);
        let chosen = if project.is_named { own().or_else(venv) } else { venv().or_else(own) };
        let system = || {
            // On Windows, `python3` is often only a stub that opens the Store.
            let names = if cfg!(windows) { ["python", "python3"] } else { ["python3", "python"] };
            let python = names.iter().find_map(|name| on_path(name, env))?;
            Some(Self { python, origin: Origin::System })
        };
        chosen.or_else(|| active("CONDA_PREFIX", Origin::CondaPrefix)).or_else(system).ok_or_else(
            || {
                Failure::unresolved(
                    "The project has no environment, and no Python is on PATH.",
                    CHOOSE_ANOTHER,
                )
            },
        )
    }

    fn named(option: &Path, env: &Env) -> Result<Self, Failure> {
        let origin = Origin::ScanPython;
        let file = option.is_file().then(|| option.to_owned());
        let command = || on_path(option.to_str().filter(|_| option.is_relative())?, env);
        let python = file.or_else(command).map(|python| Self { python, origin });
        python.or_else(|| Self::at(option, origin)).ok_or_else(|| {
            Failure::unresolved(
                format!("The interpreter {} does not exist.", option.display()),
                "Point --scan-python at a Python interpreter or a virtual environment.",
            )
        })
    }

    /// The environment in the folder `prefix`. It counts even if its interpreter is gone, since
    /// its packages can still be read.
    fn at(prefix: &Path, origin: Origin) -> Option<Self> {
        let is_venv = prefix.join("pyvenv.cfg").is_file();
        let program = match (cfg!(windows), is_venv) {
            (false, _) => "bin/python",
            (true, true) => r"Scripts\python.exe",
            (true, false) => "python.exe",
        };
        let python = prefix.join(program);
        (is_venv || python.is_file()).then_some(Self { python, origin })
    }

    /// Like [`Self::at`], for a folder that nobody named: a `python` alone makes no environment.
    fn in_folder(prefix: &Path, origin: Origin) -> Option<Self> {
        let is_marked = ["pyvenv.cfg", "conda-meta"].iter().any(|mark| prefix.join(mark).exists());
        is_marked.then(|| Self::at(prefix, origin))?
    }

    /// Says so when this environment is only a stand-in for the project's.
    pub fn caveat(&self, project: &Project) -> Option<String> {
        let is_servers = match self.origin {
            Origin::System => true,
            Origin::VirtualEnv => project.is_named,
            // Shells activate conda's base environment by themselves, whatever the project.
            Origin::CondaPrefix => {
                let mut prefixes = self.python.ancestors().skip(1).take(2);
                project.is_named || prefixes.any(|prefix| prefix.join("condabin").is_dir())
            }
            _ => false,
        };
        is_servers.then(|| {
            format!(
                "No project environment was found, so this comes from the server's own Python, {}. \
                 Pass project_root to use a project's.",
                self.python.display()
            )
        })
    }
}

fn on_path(name: &str, env: &Env) -> Option<PathBuf> {
    let suffix = std::env::consts::EXE_SUFFIX;
    let file = format!("{}{suffix}", name.strip_suffix(suffix).unwrap_or(name));
    let folders = std::env::split_paths(env.get("PATH")?).filter(|folder| folder.is_absolute());
    folders.map(|folder| folder.join(&file)).find(|path| path.is_file())
}

/// Lists a folder's entries in order. A folder that cannot be read has none.
fn entries(folder: &Path) -> Vec<String> {
    let listing = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<_> =
        listing.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort_unstable();
    names
}

/// Finds the first `key = value` or `key: value` line, as in pyvenv.cfg and package metadata.
fn setting<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.lines().find_map(|line| {
        let (name, value) = line.split_once(['=', ':'])?;
        let value = value.split(" #").next()?.trim().trim_matches(['"', '\'']);
        name.trim().eq_ignore_ascii_case(key).then_some(value)
    })
}
