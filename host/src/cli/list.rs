//! `packhost list`: what would be served, and why anything would not.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde::Serialize;
use serde_json::{Value, json};

use super::provenance;
use super::setup::{Options, SHUTDOWN_GRACE};
use crate::Host;
use crate::config::NO_PACKS;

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
    /// Why the whole pack is absent.
    absent: Option<String>,
    /// The file and line of each setting.
    settings: Value,
    #[serde(skip)]
    origins: Vec<String>,
    tools: Vec<ToolReport>,
}

#[derive(Serialize)]
struct ToolReport {
    name: String,
    description: String,
    absent: Option<String>,
}

pub async fn run(arguments: &Arguments, options: &Options, out: &mut impl Write) -> Result<()> {
    let setup = options.setup()?;
    let host = setup.start(&[]).await?;
    let config = &setup.config;
    let with_origins = |(name, settings): &(String, _)| PackReport {
        settings: provenance::origins_json(settings),
        origins: provenance::origins(config, settings),
        ..report(&host, name)
    };
    let packs: Vec<_> = config.packs.iter().map(with_origins).collect();
    host.packs.inventory.typos.iter().for_each(|typo| tracing::warn!("{typo}"));
    host.shutdown(SHUTDOWN_GRACE).await;
    if arguments.json {
        let file = config.file().map(|file| file.to_string_lossy());
        let project = provenance::project_json(config);
        let listing = json!({"config": file, "project": project, "packs": packs});
        return Ok(writeln!(out, "{listing:#}")?);
    }
    for line in provenance::files(config).into_iter().chain(provenance::waiting(config)) {
        writeln!(out, "{line}")?;
    }
    if packs.is_empty() {
        writeln!(out, "{NO_PACKS}")?;
    }
    packs.iter().try_for_each(|pack| print(pack, out))
}

fn report(host: &Host, name: &str) -> PackReport {
    let packs = &host.packs;
    let Some(index) = packs.started.iter().position(|pack| pack.name == name) else {
        let skip = packs.skipped.iter().find(|(skipped, _)| skipped == name);
        let absent = skip.map(|(_, skip)| skip.reason().into());
        return PackReport { name: name.into(), absent, ..Default::default() };
    };
    let listed =
        packs.inventory.listed.iter().filter(|tool| tool.pack == index).map(|tool| ToolReport {
            name: tool.name.clone(),
            description: tool.spec.description.clone(),
            absent: None,
        });
    let absent = packs.inventory.absent.iter().filter(|tool| tool.pack == index).map(|tool| {
        let absent = Some(tool.skip.reason().into());
        ToolReport { name: tool.name.clone(), description: tool.description.clone(), absent }
    });
    let pack = &packs.started[index];
    PackReport {
        name: name.into(),
        version: Some(pack.manifest.version.clone()),
        library: pack.path.as_ref().map(|path: &PathBuf| path.display().to_string()),
        isolated: pack.is_isolated(),
        absent: None,
        tools: listed.chain(absent).collect(),
        ..Default::default()
    }
}

fn print(pack: &PackReport, out: &mut impl Write) -> Result<()> {
    let PackReport { name, version, library, isolated, absent, origins, tools, .. } = pack;
    let (version, library) = (version.as_deref().unwrap_or("?"), library.as_deref().unwrap_or("?"));
    let place = if *isolated { "isolated" } else { "in process" };
    match absent {
        Some(reason) => writeln!(out, "\n{name}: absent: {reason}")?,
        None => writeln!(out, "\n{name} {version} ({place}, {library})")?,
    }
    origins.iter().try_for_each(|line| writeln!(out, "  {line}"))?;
    let width = tools.iter().map(|tool| tool.name.len()).max().unwrap_or_default();
    for ToolReport { name, description, absent } in tools {
        let line = description.lines().next().unwrap_or_default();
        let first_sentence = line.split_inclusive(". ").next().unwrap_or_default().trim_end();
        match absent {
            Some(reason) => writeln!(out, "  {name:width$}  absent: {reason}")?,
            None => writeln!(out, "  {name:width$}  {first_sentence}")?,
        }
    }
    Ok(())
}
