//! Finds a project's environment where venv, uv, Poetry, Pipenv, conda and pixi keep it.

use std::path::{Component, Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE;
use packhost_plugin_api::Env;
use sha2::{Digest, Sha256};

use super::{Environment, Origin, entries, setting};
use crate::names::version_order;
use crate::stamps::read_text;

const FOLDERS: [&str; 6] = [".venv", "venv", "env", ".env", ".conda", ".pixi/envs/default"];

/// Looks in `root`, then above it up to the top of its repository: the members of a workspace
/// share one environment there.
pub fn environment(root: &Path, env: &Env) -> Option<Environment> {
    // The folders above `here/../there` do not include `here`.
    let has_detour = root.components().any(|part| part == Component::ParentDir);
    let root = &if has_detour { root.canonicalize().ok()? } else { root.to_owned() };
    let root = root.as_path();
    let top = root.ancestors().position(|folder| folder.join(".git").exists());
    let is_project = |folder: &&Path| folder.join("pyproject.toml").is_file();
    let above = root.ancestors().skip(1);
    let mut folders = std::iter::once(root).chain(match top {
        Some(levels) => above.take(levels).collect::<Vec<_>>(),
        None => above.filter(is_project).collect(),
    });
    folders.find_map(|folder| {
        let mut names = env.get("UV_PROJECT_ENVIRONMENT").into_iter().chain(FOLDERS);
        names
            .find_map(|name| Environment::at(&folder.join(name), Origin::Project))
            .or_else(|| poetry(folder, env))
            .or_else(|| pipenv(folder, env))
            .or_else(|| conda(folder, env))
    })
}

/// Poetry names an environment `<project>-<hash of its path>-py<version>`.
fn poetry(root: &Path, env: &Env) -> Option<Environment> {
    root.join("pyproject.toml").is_file().then_some(())?;
    let store = poetry_store(root, env)?;
    let mut path = root.canonicalize().ok()?.to_string_lossy().into_owned();
    if cfg!(windows) {
        path = path.trim_start_matches(r"\\?\").to_lowercase();
    }
    let hash = BASE64_URL_SAFE.encode(Sha256::digest(path));
    let mark = format!("-{}", &hash[..8]);
    // `poetry env use` records its choice under the environment's name.
    let choices = read_text(&store.join("envs.toml")).unwrap_or_default();
    let chosen = choices.split_once(&mark).and_then(|(_, rest)| setting(rest, "minor"));
    let candidates = entries(&store).into_iter().filter_map(|name| {
        let version = name.split_once(&format!("{mark}-py"))?.1;
        Some(((chosen == Some(version), version_order(version)), name))
    });
    Environment::at(&store.join(candidates.max()?.1), Origin::Poetry)
}

/// Each of Poetry's settings comes from a variable, the project's poetry.toml or the user's config.
fn poetry_store(root: &Path, env: &Env) -> Option<PathBuf> {
    let variable = |name| env.get(name).map(PathBuf::from);
    let home = env.home();
    let in_home = |folder: &str| Some(home?.join(folder));
    let (config, cache) = match std::env::consts::OS {
        "macos" => {
            (in_home("Library/Application Support/pypoetry"), in_home("Library/Caches/pypoetry"))
        }
        "windows" => (
            variable("APPDATA").map(|data| data.join("pypoetry")),
            variable("LOCALAPPDATA").map(|data| data.join("pypoetry/Cache")),
        ),
        _ => {
            let xdg = |name, usual| Some(variable(name).or(in_home(usual))?.join("pypoetry"));
            (xdg("XDG_CONFIG_HOME", ".config"), xdg("XDG_CACHE_HOME", ".cache"))
        }
    };
    let config = variable("POETRY_CONFIG_DIR").or(config).map(|folder| folder.join("config.toml"));
    let files = [Some(root.join("poetry.toml")), config];
    let texts: Vec<_> = files.iter().flatten().filter_map(|file| read_text(file).ok()).collect();
    let configured = |name, key| {
        let value = env.get(name).or_else(|| texts.iter().find_map(|text| setting(text, key)))?;
        let value = value.replace(r"\\", r"\");
        value.strip_prefix("~/").map_or(Some(value.clone().into()), in_home)
    };
    let cache = configured("POETRY_CACHE_DIR", "cache-dir").or(cache);
    let store = configured("POETRY_VIRTUALENVS_PATH", "path");
    let store = store.unwrap_or_else(|| "{cache-dir}/virtualenvs".into());
    Some(root.join(match store.strip_prefix("{cache-dir}") {
        Ok(below) => cache?.join(below),
        Err(_) => store,
    }))
}

/// Pipenv writes the project's path into each environment.
fn pipenv(root: &Path, env: &Env) -> Option<Environment> {
    root.join("Pipfile").is_file().then_some(())?;
    let default = if cfg!(windows) { ".virtualenvs" } else { ".local/share/virtualenvs" };
    let store =
        env.get("WORKON_HOME").map(PathBuf::from).or_else(|| Some(env.home()?.join(default)))?;
    let root = root.canonicalize().ok()?;
    let prefix = entries(&store).into_iter().map(|name| store.join(name)).find(|prefix| {
        let owner = read_text(&prefix.join(".project"));
        owner
            .and_then(|owner| Path::new(owner.trim()).canonicalize())
            .is_ok_and(|owner| owner == root)
    })?;
    Environment::at(&prefix, Origin::Pipenv)
}

/// conda lists its environments in one file, and a project names its own in environment.yml.
fn conda(root: &Path, env: &Env) -> Option<Environment> {
    let files = ["environment.yml", "environment.yaml"];
    let wanted = files.iter().find_map(|file| read_text(&root.join(file)).ok())?;
    let name = setting(&wanted, "name")?;
    let known = read_text(&env.home()?.join(".conda/environments.txt")).ok()?;
    let mut prefixes =
        known.lines().map(|line| Path::new(line.trim())).filter(|prefix| prefix.ends_with(name));
    prefixes.find_map(|prefix| Environment::at(prefix, Origin::Conda))
}
