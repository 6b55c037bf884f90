//! The subcommands that create, install and switch packs.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::Subcommand;

use super::setup::Options;
use crate::config::edit::{ConfigEditor, Target};
use crate::config::pack_key;
use crate::manager::{install, scaffold};

#[derive(Subcommand)]
pub enum Command {
    /// Write a new pack's crate
    New {
        /// The folder to create; its last part is the pack's name
        name: PathBuf,
    },
    /// Build a pack if needed, check that it loads, and enable it
    Install {
        /// A crate's or workspace's folder, a git URL, or a built library
        source: PathBuf,
        /// The checksum that a built library must have
        #[arg(long, value_name = "HEX")]
        sha256: Option<String>,
    },
    /// Take a pack and its settings out of plugins.toml, and delete its installed library
    Remove { pack: String },
    /// Switch a pack on
    Enable { pack: String },
    /// Switch a pack off, keeping its settings
    Disable { pack: String },
}

pub async fn run(command: Command, options: &Options, out: &mut impl Write) -> Result<()> {
    let surroundings = options.surroundings()?;
    let config = options.config.as_deref();
    let switch = |pack: &str, enabled: bool| -> Result<Vec<String>> {
        let mut editor =
            ConfigEditor::open(&Target::choose(config, false, &surroundings)?, &surroundings)?;
        // A pack that was never in the file can be enabled if its library is at hand.
        if !enabled || crate::server::library::find(pack).is_err() {
            editor.settings(pack)?;
        }
        editor.set_enabled(pack, enabled)?;
        let state = if enabled { "enabled" } else { "disabled" };
        Ok(vec![format!(
            "{pack} is {state} in {}; restart your MCP client",
            editor.save()?.display()
        )])
    };
    let lines = match command {
        Command::New { name: folder } => {
            let (name, folder) = (scaffold::create(&folder)?, folder.display());
            vec![format!(
                "created the pack {name}. Run `cargo test` in {folder}, then `packhost install {folder}`"
            )]
        }
        Command::Install { source, sha256 } => {
            let request = install::Request { source: &source, sha256: sha256.as_deref(), config };
            install::install(request, &surroundings).await?
        }
        Command::Remove { pack } => install::remove(&pack_key(&pack), config, &surroundings)?,
        Command::Enable { pack } => switch(&pack_key(&pack), true)?,
        Command::Disable { pack } => switch(&pack_key(&pack), false)?,
    };
    Ok(writeln!(out, "{}", lines.join("\n"))?)
}
