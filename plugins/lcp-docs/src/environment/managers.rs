//! The tools that keep a project's environment in a store of their own.

use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE;
use packhost_plugin_api::Env;
use sha2::{Digest, Sha256};

use super::layout::version_of;
use super::trust::real;
use super::{Environment, Origin, entries, on_path, setting};
use crate::names::version_order;
use crate::text::read_text;

/// Poetry names an environment `<project>-<hash of its path>-py<version>`.
pub fn poetry(root: &Path, env: &Env) -> Option<Environment> {
    root.join("pyproject.toml").is_file().then_some(())?;
    let store = poetry_store(root, env)?;
    let mark = format!("-{}", path_hash(root, cfg!(windows))?);
    // `poetry env use` records its choice under the environment's name. Without one, Poetry takes
    // the Python that is on the path.
    let choices = table(&store.join("envs.toml"));
    let recorded = choices.iter().find(|(name, _)| name.ends_with(&mark));
    let chosen = recorded.and_then(|(_, choice)| Some(choice.get("minor")?.as_str()?.to_owned()));
    let chosen = chosen.or_else(|| version_of(&real(&on_path("python", env)?)?));
    let candidates = entries(&store).into_iter().filter_map(|name| {
        let version = name.split_once(&format!("{mark}-py"))?.1;
        Some(((chosen.as_deref() == Some(version), version_order(version)), name))
    });
    Environment::in_folder(&store.join(candidates.max()?.1), Origin::Poetry)
}

/// Each of Poetry's settings comes from a variable, the project's poetry.toml or the user's config.
fn poetry_store(root: &Path, env: &Env) -> Option<PathBuf> {
    let config = env.get("POETRY_CONFIG_DIR").map(PathBuf::from);
    let config = config.or_else(|| user_folder(Purpose::Config, "pypoetry", env));
    let files = [Some(root.join("poetry.toml")), config.map(|folder| folder.join("config.toml"))];
    let tables: Vec<_> = files.iter().flatten().map(|file| table(file)).collect();
    let configured = |key: &str| {
        let variable = format!("POETRY_{}", key.to_uppercase().replace(['-', '.'], "_"));
        env.get(&variable).or_else(|| tables.iter().find_map(|table| text_at(table, key)))
    };
    let mut store = configured("virtualenvs.path").unwrap_or("{cache-dir}/virtualenvs").to_owned();
    for (key, purpose) in [("cache-dir", Purpose::Cache), ("data-dir", Purpose::Data)] {
        let home = env.get("POETRY_HOME").filter(|_| key == "data-dir");
        let folder = configured(key).or(home).map(PathBuf::from);
        if let Some(folder) = folder.or_else(|| user_folder(purpose, "pypoetry", env)) {
            store = store.replace(&format!("{{{key}}}"), &folder.to_string_lossy());
        }
    }
    Some(root.join(env.expand_home(store.as_ref())))
}

/// Pipenv writes the project's path into each environment.
pub fn pipenv(root: &Path, env: &Env) -> Option<Environment> {
    root.join("Pipfile").is_file().then_some(())?;
    let store = match (env.get("WORKON_HOME"), env.get("XDG_DATA_HOME")) {
        (Some(store), _) => expand(store, env),
        _ if cfg!(windows) => env.home()?.join(".virtualenvs"),
        (_, data) => expand(data.unwrap_or("~/.local/share"), env).join("virtualenvs"),
    };
    let (store, root) = (root.join(store), real(root)?);
    let prefix = entries(&store).into_iter().map(|name| store.join(name)).find(|prefix| {
        let owner = read_text(&prefix.join(".project"));
        owner.is_ok_and(|owner| real(owner.trim().as_ref()).as_ref() == Some(&root))
    })?;
    Environment::in_folder(&prefix, Origin::Pipenv)
}

/// Hatch keeps the default environment in `<project>/<hash of its path>/<project>`, unless the
/// project or the user's config names another place.
pub fn hatch(root: &Path, env: &Env) -> Option<Environment> {
    root.join("pyproject.toml").is_file().then_some(())?;
    let (project, own) = (table(&root.join("pyproject.toml")), table(&root.join("hatch.toml")));
    let named = text_at(&own, "envs.default.path");
    if let Some(path) = named.or_else(|| text_at(&project, "tool.hatch.envs.default.path")) {
        return Environment::in_folder(&root.join(path), Origin::Hatch);
    }
    let config = env.get("HATCH_CONFIG").map(PathBuf::from);
    let config =
        config.or_else(|| Some(user_folder(Purpose::Config, "hatch", env)?.join("config.toml")));
    let config = config.map(|file| table(&file)).unwrap_or_default();
    let data = env.get("HATCH_DATA_DIR").or(text_at(&config, "dirs.data"));
    let store = match (text_at(&config, "dirs.env.virtual"), data) {
        (Some(store), _) => root.join(expand(store, env)),
        (_, Some(data)) => expand(data, env).join("env/virtual"),
        _ => user_folder(Purpose::Data, "hatch", env)?.join("env/virtual"),
    };
    let hash = path_hash(root, cfg!(any(windows, target_os = "macos")))?;
    let hashed = entries(&store).into_iter().map(|name| store.join(&name).join(&hash).join(name));
    // A store inside the project, or the one shared with other tools, has no levels.
    let is_flat = store.starts_with(root) || store.ends_with(".virtualenvs");
    let flat = text_at(&project, "project.name").filter(|_| is_flat);
    let mut prefixes = hashed.chain(flat.map(|name| store.join(crate::names::slug(name))));
    prefixes.find_map(|prefix| Environment::in_folder(&prefix, Origin::Hatch))
}

/// PDM records the interpreter that it uses.
pub fn pdm(root: &Path) -> Option<Environment> {
    let python = root.join(read_text(&root.join(".pdm-python")).ok()?.trim());
    python
        .ancestors()
        .skip(1)
        .take(2)
        .find_map(|prefix| Environment::in_folder(prefix, Origin::Pdm))
}

/// conda lists its environments in one file, and a project names its own in environment.yml.
pub fn conda(root: &Path, env: &Env) -> Option<Environment> {
    let files = ["environment.yml", "environment.yaml"];
    let wanted = files.iter().find_map(|file| read_text(&root.join(file)).ok())?;
    let name = setting(&wanted, "name")?;
    let known = read_text(&env.home()?.join(".conda/environments.txt")).ok()?;
    let mut prefixes =
        known.lines().map(|line| Path::new(line.trim())).filter(|prefix| prefix.ends_with(name));
    prefixes.find_map(|prefix| Environment::in_folder(prefix, Origin::Conda))
}

fn path_hash(root: &Path, ignores_case: bool) -> Option<String> {
    let path = real(root)?.to_string_lossy().into_owned();
    let path = if ignores_case { path.to_lowercase() } else { path };
    Some(BASE64_URL_SAFE.encode(Sha256::digest(path))[..8].into())
}

/// A file that is absent or broken sets nothing.
fn table(file: &Path) -> toml::Table {
    read_text(file).ok().and_then(|text| text.parse().ok()).unwrap_or_default()
}

fn text_at<'a>(table: &'a toml::Table, dotted: &str) -> Option<&'a str> {
    let mut keys = dotted.split('.');
    let first = table.get(keys.next()?)?;
    keys.try_fold(first, |value, key| value.get(key))?.as_str()
}

/// Expands `~`, and parts of a path that are `$NAME` or `${NAME}`.
fn expand(path: &str, env: &Env) -> PathBuf {
    let parts = path.split('/').map(|part| {
        let name = part.strip_prefix('$').map(|name| name.trim_matches(['{', '}']));
        name.and_then(|name| env.get(name)).unwrap_or(part)
    });
    env.expand_home(parts.collect::<Vec<_>>().join("/").as_ref())
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Config,
    Cache,
    Data,
}

/// Where Python's `platformdirs` puts a tool's folder.
fn user_folder(purpose: Purpose, tool: &str, env: &Env) -> Option<PathBuf> {
    if cfg!(windows) {
        let roams = tool == "pypoetry" && purpose != Purpose::Cache;
        let folder = Path::new(env.get(if roams { "APPDATA" } else { "LOCALAPPDATA" })?).join(tool);
        return Some(if purpose == Purpose::Cache { folder.join("Cache") } else { folder });
    }
    let (variable, linux, macos) = match purpose {
        Purpose::Config => ("XDG_CONFIG_HOME", ".config", "Library/Application Support"),
        Purpose::Cache => ("XDG_CACHE_HOME", ".cache", "Library/Caches"),
        Purpose::Data => ("XDG_DATA_HOME", ".local/share", "Library/Application Support"),
    };
    let usual = || Some(env.home()?.join(if cfg!(target_os = "macos") { macos } else { linux }));
    Some(env.get(variable).map(PathBuf::from).or_else(usual)?.join(tool))
}
