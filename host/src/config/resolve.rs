//! Turns a table, perhaps layered from two files, into the settings that the server uses.

use std::path::{Path, PathBuf};

use packhost_plugin_api::Env;

use super::file::{Setting, Table};
use super::settings::{PackSettings, TABLE};
use crate::system::paths;
use crate::system::toml_edits::to_json;

pub(super) fn resolve(table: &Table, env: &Env, project: Option<&Path>) -> PackSettings {
    let mut settings = PackSettings::default();
    settings.context.origins.0.push((TABLE.into(), table.place.clone()));
    for setting in &table.settings {
        apply(&mut settings, setting, env);
        settings.context.origins.0.push((setting.name(), setting.place.clone()));
    }
    settings.context.has_timeout = table.get("timeout_s").is_some();

    // A project's file means its own project, also when the client starts in a folder below it.
    let project_for = |setting: &Setting| {
        paths::project_of(&setting.place.file).or(project).map(Path::to_path_buf)
    };
    if let Some(cwd) = table.get("cwd") {
        let start = project_for(cwd).unwrap_or_else(|| cwd.folder().into());
        settings.cwd = settings.cwd.map(|cwd| start.join(env.expand_home(&cwd)));
    }
    if let Some(command) = table.get("command") {
        settings.place_command(&command.place.file, project);
    }
    if let Some(sandbox) = table.get("sandbox") {
        settings.context.project = project_for(sandbox);
    }
    if let Some(pin) = settings.pin() {
        // Without a home folder there is no store, and the pack must not be looked up by name.
        settings.path = Some(paths::stored_library(&table.name, &pin.id()).unwrap_or_default());
    }
    settings
}

/// The absolute form of a path in this setting.
pub(super) fn anchor(setting: &Setting, path: impl AsRef<Path>, env: &Env) -> PathBuf {
    setting.folder().join(env.expand_home(path.as_ref()))
}

fn apply(settings: &mut PackSettings, setting: &Setting, env: &Env) {
    let (value, text) = (setting.value.clone(), setting.value.as_str().unwrap_or_default());
    match (setting.key, setting.member.clone()) {
        ("env", Some(name)) => drop(settings.env.insert(name, text.into())),
        ("config", Some(name)) => {
            settings.context.config_dirs.insert(name.clone(), setting.folder().into());
            settings.config.insert(name, to_json(value));
        }
        ("path", _) => settings.path = Some(anchor(setting, text, env)),
        (key, _) => {
            // These two can stand in both files at once.
            if key == "allow" {
                settings.context.also_allow = settings.allow.take();
            }
            let denied = if key == "deny" { settings.deny.clone() } else { Vec::new() };
            settings.set(key, value);
            settings.deny.extend(denied);
        }
    }
    // A bare name is looked up on PATH. Any other would start at the working directory, where the
    // user's own file must not pick up a program that a repository brought along.
    if let ("command", Some([program, ..])) = (setting.key, settings.command.as_deref_mut())
        && program.contains(std::path::is_separator)
    {
        *program = anchor(setting, &*program, env).to_string_lossy().into();
    }
}
