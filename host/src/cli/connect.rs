//! `packhost connect`: puts packhost into a client's configuration.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;

use super::exit::usage;
use super::setup::{Options, SHUTDOWN_GRACE, Setup};
use crate::config::{Origin, pack_key};
use crate::manager::clients::{Client, Entry, SERVER_KEY};
use crate::server::mount::LoadedPack;
use crate::server::runner::isolated::is_minimal;
use crate::system::paths;
use crate::system::text_file::TextFile;

#[derive(Args)]
pub struct Arguments {
    #[arg(ignore_case = true)]
    client: Client,
    /// Write the user's file, for all projects, and not this project's
    #[arg(long)]
    user: bool,
    /// Serve only these packs
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    packs: Vec<String>,
    /// Print the entry, and write nothing
    #[arg(long, conflicts_with = "remove")]
    print: bool,
    /// Take packhost's entry out
    #[arg(long)]
    remove: bool,
}

pub async fn run(arguments: &Arguments, options: &Options, out: &mut impl Write) -> Result<()> {
    let client = arguments.client;
    let (path, project) = locate(arguments, options)?;
    let shown = path.display();
    if arguments.remove {
        let file = TextFile::read(&path)?;
        let text = client.edit(&file, None)?.text;
        if text == file.text() {
            return Ok(writeln!(out, "{shown} has no entry `{SERVER_KEY}`")?);
        }
        file.write(&text)?;
        return Ok(writeln!(out, "removed `{SERVER_KEY}` from {shown}")?);
    }

    let setup = options.setup()?;
    setup.require_packs()?;
    let packs = open_packs(&setup, &arguments.packs).await?;
    let entry = entry(arguments, &setup, &packs, project)?;
    if arguments.print {
        // Alone, since the user's file may hold other servers' secrets.
        let text = client.edit(&TextFile::empty(&path), Some(&entry))?.text;
        return Ok(writeln!(out, "{}", text.trim_end())?);
    }
    let file = TextFile::read(&path)?;
    let edited = client.edit(&file, Some(&entry))?;
    file.write(&edited.text)?;
    writeln!(out, "wrote `{SERVER_KEY}` to {shown}; restart the client")?;
    if !client.can_forward() && !entry.forwarded.is_empty() {
        let names = entry.forwarded.join(", ");
        writeln!(
            out,
            "This client passes on no variables. Set those that you use under `env` in plugins.toml: {names}"
        )?;
    }
    for other in &edited.other_servers {
        let replaces =
            |pack: &&LoadedPack| pack.manifest.replaces.iter().any(|command| other.runs(command));
        if let Some(pack) = packs.iter().find(replaces) {
            writeln!(
                out,
                "The pack {} replaces the entry `{}`; you can take that out.",
                pack.name, other.key
            )?;
        }
    }
    Ok(())
}

/// The client's file, and what the entry gives as `--project`.
fn locate(arguments: &Arguments, options: &Options) -> Result<(PathBuf, Option<String>)> {
    let (client, surroundings) = (arguments.client, options.surroundings()?);
    let project = surroundings.project.as_deref();
    if let Some(file) = client.project_file().filter(|_| !arguments.user) {
        let advice = "this folder is no project; go to one, or pass --project DIR or --user";
        let project = project.context(advice).map_err(usage)?;
        return Ok((project.join(file), Some(text(project)?)));
    }
    // A client without projects of its own gets the one that this command was run in.
    let fixed = project.filter(|_| options.project.is_some() || !arguments.user);
    let project = fixed.map(text).transpose()?.or(client.project_placeholder().map(String::from));
    Ok((client.user_file(&surroundings.env)?, project))
}

/// Opens the enabled packs without their gates, which this shell may not meet though the client does.
async fn open_packs(setup: &Setup, only: &[String]) -> Result<Vec<LoadedPack>> {
    let mut packs = Vec::new();
    for mount in setup.mounts(only)?.into_iter().filter(|m| m.settings.enabled) {
        let name = mount.name.clone();
        match mount.open(&setup.surroundings).await {
            Ok(pack) => {
                pack.runner.shutdown(SHUTDOWN_GRACE).await;
                packs.push(pack);
            }
            Err(reason) => tracing::warn!("pack {name} does not load: {reason}"),
        }
    }
    Ok(packs)
}

fn entry(
    arguments: &Arguments,
    setup: &Setup,
    packs: &[LoadedPack],
    project: Option<String>,
) -> Result<Entry> {
    let mut args = vec!["serve".to_string()];
    let mut literal = Vec::new();
    match &setup.config.source {
        Some((file, origin)) if *origin != Origin::Shipped => {
            args.extend(["--config".into(), text(file)?])
        }
        // The file is not pinned, so that a first `packhost install` takes effect. Clients do not
        // pass on the variable that says where that will write.
        _ => {
            let name = "XDG_CONFIG_HOME";
            literal.extend(setup.surroundings.env.get(name).map(|path| (name.into(), path.into())));
        }
    }
    args.extend(project.into_iter().flat_map(|project| ["--project".into(), project]));
    if !arguments.packs.is_empty() {
        let names: Vec<_> = arguments.packs.iter().map(|name| pack_key(name)).collect();
        args.extend(["--packs".into(), names.join(",")]);
    }
    let is_plain = |name: &&String| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let wanted = packs.iter().flat_map(|pack| {
        pack.wanted_variables().filter(|name| !pack.settings.env.contains_key(*name))
    });
    let forwarded: BTreeSet<_> =
        wanted.filter(is_plain).filter(|name| !is_minimal(name)).cloned().collect();
    let command = text(paths::executable())?;
    Ok(Entry { command, args, literal, forwarded: forwarded.into_iter().collect() })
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
