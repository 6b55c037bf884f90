//! Finds a project's environment, in its own folders or where its tools keep it.

use std::path::{Component, Path};

use packhost_plugin_api::Env;

use super::{Environment, Origin, managers};
use crate::text::read_text;

const FOLDERS: [&str; 6] = [".venv", "venv", "env", ".env", ".conda", ".pixi/envs/default"];

/// Looks in `root`, then above it up to the top of its repository: the members of a workspace
/// share one environment there.
pub fn environment(root: &Path, env: &Env) -> Option<Environment> {
    // The folders above `here/../there` do not include `here`.
    let has_detour = root.components().any(|part| part == Component::ParentDir);
    let root = &if has_detour { dunce::canonicalize(root).ok()? } else { root.to_owned() };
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
            .find_map(|name| Environment::in_folder(&folder.join(name), Origin::Project))
            .or_else(|| named_by_file(folder))
            .or_else(|| managers::pdm(folder))
            .or_else(|| managers::poetry(folder, env))
            .or_else(|| managers::pipenv(folder, env))
            .or_else(|| managers::hatch(folder, env))
            .or_else(|| managers::conda(folder, env))
    })
}

/// `.venv` may be a file that holds the environment's path (PEP 832).
fn named_by_file(folder: &Path) -> Option<Environment> {
    let text = read_text(&folder.join(".venv")).ok()?;
    Environment::in_folder(&folder.join(text.lines().next()?.trim()), Origin::Project)
}
