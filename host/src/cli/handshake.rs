//! Starts this executable as a client would, for `doctor`.

use std::ffi::OsString;
use std::path::{MAIN_SEPARATOR_STR, Path};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use packhost_plugin_api::Env;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use super::setup::Setup;
use crate::system::paths;

const TIMEOUT: Duration = Duration::from_secs(20);

/// All that the TypeScript client passes on.
const CLIENT_VARIABLES: &[&str] = if cfg!(windows) {
    &[
        "APPDATA",
        "LOCALAPPDATA",
        "PATH",
        "SYSTEMDRIVE",
        "SYSTEMROOT",
        "TEMP",
        "USERNAME",
        "USERPROFILE",
    ]
} else {
    &["HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER"]
};

/// The tools that a client gets from this set-up when it forwards no pack's variables.
pub async fn bare(Setup { config, surroundings, .. }: &Setup) -> Result<Vec<String>> {
    let named = config.source.as_ref().filter(|(_, origin)| origin.is_named());
    let mut args = vec![OsString::from("serve")];
    for (flag, path) in
        [("--config", named.map(|(file, _)| file)), ("--project", surroundings.project.as_ref())]
    {
        args.extend(path.iter().flat_map(|path| [flag.into(), path.into()]));
    }
    tools(args, MAIN_SEPARATOR_STR.as_ref(), &paths::FOLDER_VARIABLES, &surroundings.env).await
}

/// The names of the tools that `packhost ARGS` lists in `folder`, given these variables of `env`.
pub async fn tools(
    args: Vec<impl Into<OsString>>,
    folder: &Path,
    variables: &[impl AsRef<str>],
    env: &Env,
) -> Result<Vec<String>> {
    let mut command = Command::new(paths::executable());
    command.args(args.into_iter().map(Into::into)).current_dir(folder).env_clear();
    let names = CLIENT_VARIABLES.iter().copied().chain(variables.iter().map(AsRef::as_ref));
    command.envs(names.filter_map(|name| Some((name, env.get(name)?))));
    let listed = tokio::time::timeout(TIMEOUT, list_tools(command)).await;
    listed.unwrap_or_else(|_| bail!("no answer in {} s", TIMEOUT.as_secs()))
}

async fn list_tools(mut command: Command) -> Result<Vec<String>> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    let mut server = command.spawn()?;

    let client = json!({"name": "packhost-doctor", "version": env!("CARGO_PKG_VERSION")});
    let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
    let messages = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/list"}),
    ];
    let lines: String = messages.iter().map(|message| format!("{message}\n")).collect();
    // If the server has already gone, its last words below say why.
    let _ = server.stdin.take().context("no stdin")?.write_all(lines.as_bytes()).await;
    let output = server.wait_with_output().await?;

    let replies = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    let listing = replies.map_while(Result::ok).find(|reply| reply["id"] == 2).unwrap_or_default();
    let tools = listing["result"]["tools"].as_array().with_context(|| {
        let log = String::from_utf8_lossy(&output.stderr);
        format!(
            "the server listed no tools ({}): {}",
            output.status,
            log.lines().last().unwrap_or_default()
        )
    })?;
    Ok(tools.iter().filter_map(|tool| tool["name"].as_str()).map(String::from).collect())
}
