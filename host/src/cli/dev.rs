//! `packhost dev`: a pack author's edit loop.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use clap::Args;
use walkdir::{DirEntry, WalkDir};

use super::setup::{Options, SHUTDOWN_GRACE};
use crate::config::{check_pack_name, pack_key};
use crate::manager::dev::{self, Offer};
use crate::manager::inspect;
use crate::manager::install::cargo::{self, Built};
use crate::system::process;
use crate::system::stamp::Stamp;

const POLL: Duration = Duration::from_millis(200);

#[derive(Args)]
pub struct Arguments {
    /// The pack's crate, or a workspace whose plugins.toml names its packs
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
}

/// A pack under development.
struct Watched {
    offer: Offer,
    /// The library that was last offered, as cargo wrote it.
    library: Option<Stamp>,
    log: File,
}

pub async fn run(arguments: &Arguments, options: &Options, out: &mut impl Write) -> Result<()> {
    let folder = dunce::canonicalize(&arguments.folder).ok();
    let folder =
        folder.filter(|folder| folder.join("Cargo.toml").is_file()).with_context(|| {
            format!("{} has no Cargo.toml; name a pack's crate", arguments.folder.display())
        })?;
    // A broken configuration should show before a long build, not after.
    options.setup()?;
    tokio::select! {
        biased;
        () = process::stop_signal()? => Ok(writeln!(out, "stopped; plugins.toml applies again")?),
        outcome = watch(&folder, options, out) => outcome,
    }
}

async fn watch(folder: &Path, options: &Options, out: &mut impl Write) -> Result<()> {
    let (mut packs, mut built_from) = (BTreeMap::new(), Vec::new());
    loop {
        let sources = source_stamps(folder);
        if sources != built_from {
            // From before the build, so that a save during it starts another.
            built_from = sources;
            if let Err(error) = rebuild(folder, &mut packs, options, out).await {
                let kept = if packs.is_empty() { "" } else { " The last good build still serves." };
                writeln!(out, "{error:#}.{kept}")?;
            }
            writeln!(out, "watching {}; stop with Ctrl-C", folder.display())?;
        }
        for pack in packs.values_mut() {
            std::io::copy(&mut pack.log, out)?;
        }
        tokio::time::sleep(POLL).await;
    }
}

/// Every file that the crate may be built from. Cargo marks its output folders with CACHEDIR.TAG,
/// and writes Cargo.lock itself.
fn source_stamps(folder: &Path) -> Vec<Stamp> {
    let is_source = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_output = entry.file_type().is_dir() && entry.path().join("CACHEDIR.TAG").exists();
        !(name.starts_with('.') || name == "Cargo.lock" || name == "target" || is_output)
    };
    let entries = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
    let files = entries.filter_entry(is_source).flatten().filter(|one| !one.file_type().is_dir());
    files.map(|file| Stamp::of(file.path())).collect()
}

async fn rebuild(
    folder: &Path,
    packs: &mut BTreeMap<String, Watched>,
    options: &Options,
    out: &mut impl Write,
) -> Result<()> {
    let surroundings = options.surroundings()?;
    let (folder, env) = (folder.to_owned(), surroundings.env.clone());
    let built = tokio::task::spawn_blocking(move || cargo::build(&folder, "dev", &env)).await??;
    for Built { name, library, .. } in built {
        let stamp = Some(Stamp::of(&library));
        if packs.values().any(|pack| pack.library == stamp) {
            continue;
        }
        let manifest = inspect::library(&library, None, &surroundings).await?;
        let name = name.unwrap_or_else(|| pack_key(&manifest.name));
        check_pack_name(&name).map_err(|problem| anyhow!(problem))?;
        let pack = match packs.entry(name.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                let offers = dev::folder(options.config.as_deref(), &surroundings.env)?;
                let offer = Offer::begin(&offers, &name)?;
                place.insert(Watched { log: File::open(offer.log())?, offer, library: None })
            }
        };
        pack.offer.publish(&library)?;
        pack.library = stamp;
        try_out(&name, options, out).await?;
    }
    Ok(())
}

/// Starts the pack as a server would, and says what came of it.
async fn try_out(name: &str, options: &Options, out: &mut impl Write) -> Result<()> {
    let setup = options.load()?;
    let registry = setup.inspect(setup.mounts(&[name.into()])?)?;
    let snapshot = registry.settled().await;
    registry.shutdown(SHUTDOWN_GRACE).await;
    snapshot.warnings().iter().try_for_each(|warning| writeln!(out, "warning: {warning}"))?;
    if let Some(pack) = snapshot.pack(name) {
        let tools: Vec<_> = snapshot.tools.listed.iter().map(|tool| &*tool.name).collect();
        writeln!(out, "{name} {} is enabled, with {}", pack.manifest.version, tools.join(", "))?;
    }
    Ok(())
}
