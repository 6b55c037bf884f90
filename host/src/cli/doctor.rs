//! `packhost doctor`: checks the setup, and gives a remedy for each fault.

use std::io::Write;
use std::process::{ExitCode, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use packhost_plugin_api::Check;
use packhost_plugin_api::host::{decode, lint, method};
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use super::exit::exit_code;
use super::provenance;
use super::setup::{Options, SHUTDOWN_GRACE, Setup};
use crate::Host;
use crate::config::NO_PACKS;
use crate::server::mount::{LoadedPack, Unavailable};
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

#[derive(Default)]
struct Report {
    text: String,
    faults: usize,
}

impl Report {
    fn line(&mut self, mark: &str, text: &str) {
        self.text += &format!("{mark:6}{text}\n");
    }

    fn fault(&mut self, text: &str) {
        self.faults += 1;
        self.line("FAULT", text);
    }

    fn skip(&mut self, what: &str, skip: &Unavailable) {
        match skip {
            Unavailable::Off(reason) => self.line("off", &format!("{what}: {reason}")),
            Unavailable::Broken(reason) => self.fault(&format!("{what}: {reason}")),
        }
    }
}

pub async fn run(options: &Options, out: &mut impl Write) -> Result<ExitCode> {
    let mut report = Report::default();
    match options.setup() {
        Ok(setup) => examine(&setup, &mut report).await?,
        Err(error) => report.fault(&format!("{error:#}")),
    }
    writeln!(out, "{}\n{} fault(s)", report.text, report.faults)?;
    Ok(exit_code(report.faults == 0))
}

async fn examine(setup: &Setup, report: &mut Report) -> Result<()> {
    provenance::files(&setup.config).iter().for_each(|line| report.line("ok", line));
    provenance::waiting(&setup.config).iter().for_each(|line| report.fault(line));
    if setup.config.packs.is_empty() {
        report.fault(NO_PACKS);
        return Ok(());
    }
    let mut mounts = setup.mounts(&[])?;
    // So that a library that crashes is a finding, and not the end of the examination.
    mounts.iter_mut().for_each(|mount| mount.settings.isolate = Some(true));
    let host = Host::start(mounts, &setup.surroundings).await;
    let inventory = &host.packs.inventory;
    for (index, pack) in host.packs.started.iter().enumerate() {
        let tools = inventory.listed.iter().filter(|tool| tool.pack == index).count();
        report.line("ok", &format!("{} {}: {tools} tools", pack.name, pack.manifest.version));
        for line in provenance::origins(&setup.config, &pack.settings) {
            report.line("", &format!("  {line}"));
        }
        for tool in inventory.absent.iter().filter(|tool| tool.pack == index) {
            report.skip(&format!("  {}", tool.name), &tool.skip);
        }
        examine_pack(pack, report).await;
    }
    inventory.typos.iter().for_each(|typo| report.fault(typo));
    host.packs.skipped.iter().for_each(|(name, skip)| report.skip(name, skip));
    host.shutdown(SHUTDOWN_GRACE).await;

    let served = tokio::time::timeout(TIMEOUT, handshake(setup)).await;
    match served.unwrap_or_else(|_| bail!("no answer in {} s", TIMEOUT.as_secs())) {
        Err(error) => report.fault(&format!(
            "handshake: {error:#}. Run `PACKHOST_LOG=debug packhost serve` to see more"
        )),
        Ok(served) => {
            report.line("ok", &format!("handshake: a client gets {} tools", served.len()));
            let here = inventory.listed.iter().map(|tool| &*tool.name);
            let lost: Vec<_> =
                here.filter(|name| !served.iter().any(|tool| tool == name)).collect();
            if !lost.is_empty() {
                report.line("note", &format!(
                    "only with this shell's variables: {}. Clients drop most variables; set them \
                     under `env` in plugins.toml, or forward them with `packhost connect`",
                    lost.join(", ")
                ));
            }
        }
    }
    Ok(())
}

async fn examine_pack(pack: &LoadedPack, report: &mut Report) {
    lint::pack(&pack.manifest).iter().for_each(|problem| report.fault(&format!("  {problem}")));
    let asking = tokio::time::timeout(TIMEOUT, pack.runner.request(method::CHECKS, String::new()));
    let answer = asking.await.unwrap_or_else(|_| Err("they did not end".into()));
    let failed = |reason| {
        vec![Check::fault(format!("its own checks failed: {reason}"), "Tell the pack's author")]
    };
    for Check { finding, remedy, .. } in
        answer.and_then(|json| decode(&json)).unwrap_or_else(failed)
    {
        match remedy {
            Some(remedy) => report.fault(&format!("  {}. {remedy}", finding.trim_end_matches('.'))),
            None => report.line("ok", &format!("  {finding}")),
        }
    }
}

/// Starts the server as a client would, and gives the names of its tools.
async fn handshake(setup: &Setup) -> Result<Vec<String>> {
    let Setup { config, surroundings } = setup;
    let mut command = Command::new(paths::executable());
    command.arg("serve").current_dir(std::path::MAIN_SEPARATOR_STR).env_clear();
    command
        .envs(CLIENT_VARIABLES.iter().filter_map(|name| Some((name, surroundings.env.get(name)?))));
    // They locate the user's files, and `connect` passes them on.
    let folders = ["XDG_CONFIG_HOME", "XDG_DATA_HOME"];
    command.envs(folders.iter().filter_map(|name| Some((name, surroundings.env.get(name)?))));
    let named = config.source.as_ref().filter(|(_, origin)| origin.is_named());
    for (flag, path) in
        [("--config", named.map(|(file, _)| file)), ("--project", surroundings.project.as_ref())]
    {
        command.args(path.iter().flat_map(|path| [flag.as_ref(), path.as_os_str()]));
    }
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
