//! `packhost list`: what would be served, and why anything would not.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde::Serialize;
use serde_json::{Value, json};

use super::provenance;
use super::setup::{Options, SHUTDOWN_GRACE};
use crate::config::{NO_PACKS, PackSettings, SandboxSettings};
use crate::server::registry::{Inventory, Offer, Snapshot};

#[derive(Args)]
pub struct Arguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct PackReport {
    name: String,
    version: Option<String>,
    library: Option<String>,
    isolated: bool,
    /// What it is confined to; `null` if it is unconfined.
    sandbox: Option<SandboxSettings>,
    /// Its program, if it is an MCP server. The arguments may hold a secret.
    program: Option<String>,
    /// Why the whole pack is absent.
    absent: Option<String>,
    /// The file and line of each setting.
    settings: Value,
    #[serde(skip)]
    origins: Vec<String>,
    tools: Vec<ToolReport>,
    prompts: Vec<ToolReport>,
    resources: Vec<ToolReport>,
}

#[derive(Serialize)]
struct ToolReport {
    name: String,
    description: String,
    absent: Option<String>,
}

pub async fn run(arguments: &Arguments, options: &Options, out: &mut impl Write) -> Result<()> {
    let setup = options.setup()?;
    let registry = setup.inspect(setup.mounts(&[])?)?;
    let snapshot = registry.settled().await;
    let config = &setup.config;
    let with_origins = |(name, settings): &(String, PackSettings)| PackReport {
        sandbox: settings.sandbox.clone(),
        settings: provenance::origins_json(settings),
        origins: provenance::origins(config, settings),
        ..report(&snapshot, name)
    };
    let packs: Vec<_> = config.packs.iter().map(with_origins).collect();
    snapshot.typos().for_each(|typo| tracing::warn!("{typo}"));
    registry.shutdown(SHUTDOWN_GRACE).await;
    let notices = Vec::from_iter(snapshot.instructions.notice());
    if arguments.json {
        let file = config.file().map(|file| file.to_string_lossy());
        let project = provenance::project_json(config);
        let listing =
            json!({"config": file, "project": project, "packs": packs, "notices": notices});
        return Ok(writeln!(out, "{listing:#}")?);
    }
    for line in provenance::files(config).into_iter().chain(provenance::waiting(config)) {
        writeln!(out, "{line}")?;
    }
    if packs.is_empty() {
        writeln!(out, "{NO_PACKS}")?;
    }
    packs.iter().try_for_each(|pack| print(pack, out))?;
    Ok(notices.iter().try_for_each(|notice| writeln!(out, "\nnote: {notice}"))?)
}

fn report(snapshot: &Snapshot, name: &str) -> PackReport {
    let Some(pack) = snapshot.pack(name) else {
        let skip = snapshot.skipped.iter().find(|(skipped, _)| skipped == name);
        let absent = skip.map(|(_, skip)| skip.reason().into());
        return PackReport { name: name.into(), absent, ..Default::default() };
    };
    PackReport {
        name: name.into(),
        version: Some(pack.manifest.version.clone()),
        library: pack.path.as_ref().map(|path: &PathBuf| path.display().to_string()),
        program: pack.settings.command.iter().flatten().next().cloned(),
        isolated: pack.is_isolated(),
        absent: None,
        tools: offers(&snapshot.tools, name),
        prompts: offers(&snapshot.prompts, name),
        resources: offers(&snapshot.resources, name),
        ..Default::default()
    }
}

fn offers<T: Offer>(inventory: &Inventory<T>, pack: &str) -> Vec<ToolReport> {
    let listed = inventory.of_pack(pack).map(|listed| ToolReport {
        name: listed.name.clone(),
        description: listed.spec().description().into(),
        absent: None,
    });
    let absent = inventory.absent.iter().filter(|absent| absent.pack == pack).map(|one| {
        let absent = Some(one.skip.reason().into());
        ToolReport { name: one.name.clone(), description: one.description.clone(), absent }
    });
    listed.chain(absent).collect()
}

fn print(pack: &PackReport, out: &mut impl Write) -> Result<()> {
    let PackReport { name, version, library, isolated, absent, origins, tools, .. } = pack;
    let (version, library) = (version.as_deref().unwrap_or("?"), library.as_deref().unwrap_or("?"));
    let place = if *isolated { "isolated" } else { "in process" };
    let limits = if pack.sandbox.is_some() { "sandboxed" } else { "unconfined" };
    match absent {
        Some(reason) => writeln!(out, "\n{name}: absent: {reason}")?,
        None if let Some(program) = &pack.program => {
            writeln!(out, "\n{name} {version} (MCP server, {limits}, {program})")?;
        }
        None => writeln!(out, "\n{name} {version} ({place}, {limits}, {library})")?,
    }
    pack.sandbox.iter().try_for_each(|sandbox| writeln!(out, "  sandbox: {sandbox}"))?;
    origins.iter().try_for_each(|line| writeln!(out, "  {line}"))?;
    print_offers("", tools, out)?;
    print_offers("prompt ", &pack.prompts, out)?;
    print_offers("resource ", &pack.resources, out)
}

fn print_offers(kind: &str, tools: &[ToolReport], out: &mut impl Write) -> Result<()> {
    let width = tools.iter().map(|tool| tool.name.len()).max().unwrap_or_default();
    for ToolReport { name, description, absent } in tools {
        let line = description.lines().next().unwrap_or_default();
        let first_sentence = line.split_inclusive(". ").next().unwrap_or_default().trim_end();
        match absent {
            Some(reason) => writeln!(out, "  {kind}{name:width$}  absent: {reason}")?,
            None => writeln!(out, "  {kind}{name:width$}  {first_sentence}")?,
        }
    }
    Ok(())
}
