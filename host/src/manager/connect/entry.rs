//! Decides what packhost's entry says.
//!
//! A project's entry is committed, so it names nothing of this machine if that can be helped. No
//! entry names the user's own plugins.toml: `--config` would hide the project's.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use packhost_plugin_api::Env;

use super::packs::Packs;
use super::request::Request;
use crate::config::pack_key;
use crate::manager::clients::{Entry, Server};
use crate::system::paths;

const PROGRAM: &str = "packhost";

/// The entry, and what the user should know about it. `old` is the entry that it replaces.
pub fn build(
    request: &Request,
    packs: &Packs,
    old: Option<&Server>,
) -> Result<(Entry, Vec<String>)> {
    let (client, root) = (request.location.client, request.location.root.as_deref());
    let (mut entry, mut notes) = (Entry::default(), Vec::new());
    entry.command = command(root.is_some(), &request.surroundings.env, &mut notes)?;
    entry.args.push("serve".into());
    let mut add = |option: &str, value: String| entry.args.extend([option.into(), value]);

    let placeholder = client.project_placeholder(root.is_some());
    match (request.fixed_project, placeholder, root.and_then(|root| client.project_file(root))) {
        (Some(project), ..) => add("--project", text(project)?),
        (_, Some(placeholder), _) => add("--project", placeholder.into()),
        // These clients also read the file when they are started in a folder below it.
        (_, _, Some(own_file)) => add("--find-project", own_file.into()),
        _ => {}
    }
    if let Some(file) = named_config(request).or(kept_config(request, old)) {
        match root.and_then(|root| file.strip_prefix(root).ok()) {
            Some(within) => {
                let within = text(within)?.replace('\\', "/");
                add(
                    "--config",
                    placeholder.map_or(within.clone(), |root| format!("{root}/{within}")),
                );
            }
            None => {
                add("--config", text(&file)?);
                notes.extend(root.map(|_| {
                    format!(
                        "Do not commit it: it names {}, which is outside the project.",
                        file.display()
                    )
                }));
            }
        }
    }
    if !request.only.is_empty() {
        add(
            "--packs",
            request.only.iter().map(|name| pack_key(name)).collect::<Vec<_>>().join(","),
        );
    }
    // Plain text costs a model fewer tokens, and most clients would show it the JSON.
    add("--results", old.and_then(|old| old.option("--results")).unwrap_or("text").into());
    notes.extend(old.and_then(|old| dropped(old, &entry)));
    add_variables(&mut entry, request, packs, &mut notes);
    Ok((entry, notes))
}

/// The path by which users reach this executable, which unlike the file behind it outlives an
/// upgrade. The user's entry gets it whole, since desktop clients lack a shell's `PATH`.
fn command(is_shared: bool, env: &Env, notes: &mut Vec<String>) -> Result<String> {
    // Such a runner also puts it on PATH, but only for this one run.
    if paths::runs_from_cache() {
        notes.push(format!(
            "It names {}, which is in a cache and may be deleted. For an entry that lasts and can be \
             committed, install packhost (`uv tool install`, `pipx install` or `npm install -g`) and \
             connect again.",
            paths::executable().display()
        ));
        return text(paths::executable());
    }
    let is_this = |path: &PathBuf| paths::same_file(path, paths::executable());
    let on_path = paths::find_program(PROGRAM, env.get("PATH").unwrap_or_default());
    if is_shared && on_path.first().is_some_and(is_this) {
        return Ok(PROGRAM.into());
    }
    let invoked = std::env::args_os().next().and_then(|path| std::path::absolute(path).ok());
    let path =
        on_path.into_iter().chain(invoked).find(is_this).unwrap_or(paths::executable().into());
    if is_shared {
        notes.push(format!(
            "Do not commit it yet: it names {}, because `{PROGRAM}` on PATH is not this executable. \
             Put it on PATH and connect again for an entry that works in any clone.",
            path.display()
        ));
    }
    text(&path)
}

/// The file that the user names now, as a path within the project if it lies there.
fn named_config(request: &Request) -> Option<PathBuf> {
    let (file, _) = request.config.source.as_ref().filter(|(_, origin)| origin.is_named())?;
    let real = paths::destination(file);
    let is_within = request.location.root.as_ref().is_some_and(|root| real.starts_with(root));
    Some(if is_within { real } else { file.clone() })
}

/// The file that the old entry names, if the user names none now. It may hold a team's
/// restrictions, so it stays. Anyone may have written it, so it is not read.
pub fn kept_config(request: &Request, old: Option<&Server>) -> Option<PathBuf> {
    let old = old.filter(|_| named_config(request).is_none())?;
    let (root, typed) = (request.location.root.as_deref(), Path::new(old.option("--config")?));
    // The entry may have been written in another clone.
    let within = old.option("--project").and_then(|then| typed.strip_prefix(then).ok());
    let within =
        request.surroundings.env.expand_home(within.filter(|_| root.is_some()).unwrap_or(typed));
    let file = root.unwrap_or(Path::new("")).join(within);
    // Version 0.1 named the user's own file, which on a teammate's machine does not exist.
    let is_a_users = paths::user_config().is_ok_and(|own| paths::same_file(&own, &file))
        || file.ends_with(Path::new(PROGRAM).join(paths::CONFIG_FILE)) && !file.exists();
    (!is_a_users).then_some(file)
}

/// Says which of the old entry's options are gone. Their values may be secrets, but for these two.
fn dropped(old: &Server, new: &Entry) -> Option<String> {
    let options = old.words.iter().filter(|word| word.starts_with("--"));
    let gone = options.filter_map(|word| word.split('=').next()).filter(|option| {
        // `--project` and `--find-project` stand in for each other.
        let names_project = |option: &str| option.starts_with("--") && option.ends_with("project");
        !new.args.iter().any(|kept| kept == option || names_project(kept) && names_project(option))
    });
    let show = |option: &str| match old.option(option) {
        Some(value) if matches!(option, "--config" | "--packs") => format!("`{option} {value}`"),
        _ => format!("`{option}`"),
    };
    let gone = gone.map(show).collect::<Vec<_>>().join(", ");
    (!gone.is_empty()).then(|| format!("It no longer has {gone}."))
}

fn add_variables(entry: &mut Entry, request: &Request, packs: &Packs, notes: &mut Vec<String>) {
    let (client, env) = (request.location.client, &request.surroundings.env);
    let is_shared = request.location.root.is_some();
    let mut forwarded = packs.variables.clone();
    for name in paths::FOLDER_VARIABLES {
        let set = env.get(name).map(|value| (name.to_string(), value.to_string()));
        if !is_shared {
            entry.literal.extend(set);
            continue;
        }
        // Whether or not it is set here: a teammate's may be.
        if !client.passes_environment() && (client.can_forward() || set.is_some()) {
            forwarded.insert(name.into());
        }
        entry.obsolete.extend(set);
    }
    if !client.passes_environment() {
        let spellings =
            http_client::VARIABLES.iter().flat_map(|name| [name.to_string(), name.to_lowercase()]);
        forwarded.extend(spellings.filter(|name| env.iter().any(|(set, _)| set == name)));
    }
    let declared = packs.manifests.iter().flat_map(|(_, manifest)| &manifest.variables);
    let refused = declared.filter(|name| client.refuses(name));
    entry.obsolete.extend(refused.filter_map(|name| Some((name.clone(), client.reference(name)?))));
    entry.forwarded = forwarded.into_iter().collect();
    if !client.can_forward() && !client.passes_environment() && !entry.forwarded.is_empty() {
        notes.push(format!(
            "This client may pass on no variables. Set those that you use under `env` in your own plugins.toml: {}",
            entry.forwarded.join(", ")
        ));
    }
}

fn text(path: &Path) -> Result<String> {
    let text = path.to_str().filter(|text| !text.contains("${"));
    text.map(String::from).with_context(|| {
        format!(
            "a client would misread {}, which is not UTF-8 or holds `${{`; rename it",
            path.display()
        )
    })
}
