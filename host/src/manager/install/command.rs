//! Adds an ordinary MCP server as a pack.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use toml_edit::Array;

use crate::config::edit::{ConfigEditor, Target};
use crate::config::{check_pack_name, pack_key};
use crate::manager::inspect;
use crate::system::paths;
use crate::{PackSettings, Surroundings};

/// Words that say nothing about which server it is.
const GENERIC: [&str; 9] =
    ["mcp", "server", "servers", "index", "main", "dist", "build", "src", "bin"];

pub struct Request {
    pub name: Option<String>,
    pub words: Vec<String>,
    /// Each is `NAME`, to pass that variable on, or `NAME=VALUE`.
    pub variables: Vec<String>,
}

/// Runs the server once to see that it is one, then adds its table or replaces its `command`.
pub async fn install(
    request: Request,
    target: &Target,
    surroundings: &Surroundings,
) -> Result<Vec<String>> {
    let words = split(request.words)?;
    let name = request.name.or_else(|| name_for(&words));
    let name =
        pack_key(&name.context("cannot tell what to call it; pass --name before --command")?);
    check_pack_name(&name).map_err(|problem| anyhow!("{problem}, with --name before --command"))?;
    let editor = ConfigEditor::open(target, surroundings)?;
    ensure!(
        editor.settings(&name).ok().is_none_or(|table| table.command.is_some()),
        "`{name}` is a library; remove it, or pass --name before --command"
    );

    let mut settings = editor.trusted_settings(&name);
    // Others need not wait while a launcher downloads the server.
    drop(editor);
    let mut env = BTreeMap::new();
    for variable in request.variables {
        match variable.split_once('=') {
            Some((name, value)) => drop(env.insert(name.to_string(), value.to_string())),
            None if settings.pass_env.contains(&variable) => {}
            None => settings.pass_env.push(variable),
        }
    }
    let file = target.file()?;
    let root = paths::project_of(&file);
    settings.env.extend(env.clone());
    if settings.place("cwd").is_none() {
        settings.cwd = None;
    }
    // As it will be resolved from the file, so that the tool list is remembered for the first start.
    let written = anchored(&words, root)?;
    let mut resolved = written.clone();
    if let Some(root) = root.filter(|_| written[0].contains(std::path::is_separator)) {
        resolved[0] = root.join(&written[0]).to_string_lossy().into();
    }
    settings.command = Some(resolved);
    settings.place_command(&file, surroundings.project.as_deref());
    if let Some(folder) = file.parent().filter(|folder| settings.cwd.as_deref() == Some(folder)) {
        std::fs::create_dir_all(folder)?;
    }
    let tools = count_tools(&name, settings.clone(), surroundings).await?;

    let mut editor = ConfigEditor::open(target, surroundings)?;
    editor.set(&name, "command", Array::from_iter(&written))?;
    if !settings.pass_env.is_empty() {
        editor.set(&name, "pass_env", Array::from_iter(&settings.pass_env))?;
    }
    for (variable, value) in env {
        editor.set_in(&name, "env", &variable, value.into())?;
    }
    editor.set_enabled(&name, true)?;
    let mut lines = vec![format!("added {name}, with {tools} tools")];
    if let Some(path) = written.iter().find(|word| root.is_some() && Path::new(word).is_absolute())
    {
        lines.push(format!("  its command names {path}, which a teammate may not have"));
    }
    if settings.sandbox.is_none() {
        lines.push("  unconfined: it runs with all your rights".into());
    }
    if !settings.pass_env.is_empty() {
        let names = settings.pass_env.join(", ");
        lines.push(format!(
            "  run `packhost connect CLIENT` again, so that the client passes on {names}"
        ));
    }
    let lapse = editor.trust_notice();
    lines.push(format!("enabled in {}{lapse}", editor.save()?.display()));
    Ok(lines)
}

async fn count_tools(name: &str, settings: PackSettings, around: &Surroundings) -> Result<usize> {
    let manifest = inspect::pack(name, settings, around).await;
    Ok(manifest.with_context(|| format!("{name} was not installed"))?.tools.len())
}

/// The command may also come as one quoted word, or after `--`.
fn split(mut words: Vec<String>) -> Result<Vec<String>> {
    if words.first().is_some_and(|word| word == "--") {
        words.remove(0);
    }
    if let [only] = &words[..]
        && only.contains(' ')
        && !Path::new(only).exists()
    {
        words = shlex::split(only).context("a quote in the command is not closed")?;
    }
    ensure!(!words.is_empty(), "--command needs a program");
    Ok(words)
}

/// Makes the paths of the program and its scripts absolute, or relative to `root` if they are in
/// it, since the command will not run in the folder where it was typed.
fn anchored(words: &[String], root: Option<&Path>) -> Result<Vec<String>> {
    let anchor = |(index, word): (usize, &String)| {
        let path = Path::new(word);
        let is_code = match index {
            0 => word.contains(std::path::is_separator),
            _ => paths::is_script(path),
        };
        if !is_code || !path.is_file() {
            return Ok(word.clone());
        }
        let whole = paths::without_dots(&std::path::absolute(path)?);
        Ok(match root.and_then(|root| whole.strip_prefix(root).ok()) {
            Some(within) => format!("./{}", within.to_string_lossy().replace('\\', "/")),
            None => whole.to_string_lossy().into(),
        })
    };
    words.iter().enumerate().map(anchor).collect()
}

/// Such as `filesystem` for `npx -y @modelcontextprotocol/server-filesystem`.
fn name_for(words: &[String]) -> Option<String> {
    let names_it = |word: &&String| {
        !word.starts_with('-')
            && (word.contains("mcp") || word.contains("server") || paths::is_script(word.as_ref()))
    };
    let word = words.iter().find(names_it).or(words.first().filter(|_| words.len() == 1))?;
    word.rsplit(['/', '\\']).find_map(|part| {
        let bare = pack_key(part.trim_start_matches('@').split(['@', '=', ':', '.']).next()?);
        let telling: Vec<_> = bare.split('-').filter(|word| !GENERIC.contains(word)).collect();
        Some(telling.join("-")).filter(|name| check_pack_name(name).is_ok())
    })
}
