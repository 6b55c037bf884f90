//! The subcommands that create, install and switch packs.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use clap::{Args, Subcommand};

use super::exit::usage;
use super::setup::Options;
use crate::config::edit::{ConfigEditor, Target};
use crate::config::{Config, TABLE, pack_key};
use crate::manager::clients::Client;
use crate::manager::install::{self, Goal, Installer, Reference, Source, command};
use crate::manager::{import, scaffold};
use crate::{PackSettings, Surroundings};

#[derive(Subcommand)]
pub enum Command {
    /// Write a new pack's crate
    New {
        /// The directory to create; its last part is the pack's name
        name: PathBuf,
    },
    /// Get a pack, check that it loads, and enable it
    Install(InstallArguments),
    /// Copy a client's MCP servers into plugins.toml, without their secrets
    Import {
        #[arg(ignore_case = true)]
        client: Client,
        /// Only these entries
        names: Vec<String>,
        /// Read the client's file for all projects, even if this project has one
        #[arg(long)]
        user: bool,
    },
    /// Install exactly the builds that the configuration pins
    Sync {
        /// Load each library without a sandbox to check it
        #[arg(long)]
        unconfined: bool,
    },
    /// Move a pack's pin, and show what changes in its tools
    Update(UpdateArguments),
    /// Go back to the build that a pack had before its last install or update
    Rollback {
        pack: String,
        /// Load the library without a sandbox to check it, and write no `sandbox` table
        #[arg(long)]
        unconfined: bool,
    },
    /// Take a pack and its settings out of plugins.toml, and delete its installed libraries
    Remove(PackArguments),
    /// Switch a pack on
    Enable(PackArguments),
    /// Switch a pack off, keeping its settings
    Disable(PackArguments),
}

#[derive(Args)]
pub struct PackArguments {
    pack: String,
    /// Edit the project's .packhost/plugins.toml, which the team shares
    #[arg(long)]
    shared: bool,
}

/// Which build of a source to take, and how to load it.
#[derive(Args)]
struct BuildArguments {
    /// The git tag to install
    #[arg(long, conflicts_with = "rev")]
    tag: Option<String>,
    /// The git commit or branch to install
    #[arg(long)]
    rev: Option<String>,
    /// The checksum that a built library must have
    #[arg(long, value_name = "HEX")]
    sha256: Option<String>,
    /// Load the library without a sandbox to check it, and write no `sandbox` table
    #[arg(long)]
    unconfined: bool,
}

#[derive(Args)]
pub struct InstallArguments {
    /// A crate's or workspace's directory, a git URL, or a built library's file or HTTPS address
    #[arg(required_unless_present = "command")]
    source: Option<PathBuf>,
    #[command(flatten)]
    build: BuildArguments,
    /// The pack's name in plugins.toml; of a workspace, the only pack to take
    #[arg(long)]
    name: Option<String>,
    /// Pin it in the project's .packhost/plugins.toml, which the team shares
    #[arg(long)]
    shared: bool,
    /// With --command: a variable to pass on to it, or NAME=VALUE to write
    #[arg(long = "env", value_name = "NAME", requires = "command")]
    variables: Vec<String>,
    /// Add an MCP server: its program and arguments, which come last
    #[arg(long, num_args = 1.., allow_hyphen_values = true, value_name = "WORD",
        conflicts_with_all = ["tag", "rev", "sha256", "unconfined"])]
    command: Option<Vec<String>>,
}

#[derive(Args)]
pub struct UpdateArguments {
    /// [default: all that have a `source`]
    pack: Option<String>,
    /// Take it from here from now on, such as a newer library's address
    #[arg(long, value_name = "SOURCE")]
    from: Option<PathBuf>,
    #[command(flatten)]
    build: BuildArguments,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl BuildArguments {
    fn reference(&self) -> Reference {
        let (tag, rev) =
            (self.tag.clone().map(Reference::Tag), self.rev.clone().map(Reference::Rev));
        tag.or(rev).unwrap_or(Reference::Head)
    }

    fn source(&self, typed: &Path) -> Result<Source> {
        Source::parse(typed, self.reference(), self.sha256.as_deref())
    }
}

pub async fn run(command: Command, options: &Options, out: &mut impl Write) -> Result<()> {
    let surroundings = options.surroundings()?;
    let files = Files { flag: options.config.as_deref(), surroundings: &surroundings };
    let lines = match command {
        Command::New { name: folder } => {
            let (name, folder) = (scaffold::create(&folder)?, folder.display());
            vec![format!(
                "created the pack {name}. Its tools are in {folder}/src/lib.rs.\n\
                 `packhost dev {folder}` serves it while you edit, and `packhost install {folder}` keeps it."
            )]
        }
        Command::Install(arguments) => run_install(arguments, &files).await?,
        Command::Import { client, names, user } => {
            import::import(client, &names, user, &files.target(false)?, &surroundings)?
        }
        Command::Sync { unconfined } => {
            let installer = files.installer(files.target(false)?, unconfined);
            // A closed pipe is no reason to stop half way.
            let report = |line: &str| drop(writeln!(out, "{line}"));
            return install::sync(&files.config()?, &installer, report).await;
        }
        Command::Update(arguments) => run_update(&arguments, &files).await?,
        Command::Rollback { pack, unconfined } => {
            let (pack, settings) = files.config()?.select(&[pack])?.remove(0);
            install::rollback(&pack, &files.installer(files.pinning(&settings)?, unconfined))
                .await?
        }
        Command::Remove(arguments) => {
            let (pack, target) = files.holding(&arguments)?;
            install::remove(&pack, &target, &surroundings)?
        }
        Command::Enable(arguments) => switch(&arguments, true, &files)?,
        Command::Disable(arguments) => switch(&arguments, false, &files)?,
    };
    Ok(writeln!(out, "{}", lines.join("\n"))?)
}

async fn run_install(arguments: InstallArguments, files: &Files<'_>) -> Result<Vec<String>> {
    let InstallArguments { source, build, name, shared, variables, command } = arguments;
    let target = files.target(shared)?;
    if let Some(words) = command {
        // `install files --command …` can only mean the name.
        let name = name.or(source.map(|word| word.to_string_lossy().into()));
        let request = command::Request { name, words, variables };
        return command::install(request, &target, files.surroundings).await;
    }
    let source = build.source(&source.unwrap_or_default())?;
    files.installer(target, build.unconfined).install(&source, name.as_deref()).await
}

async fn run_update(arguments: &UpdateArguments, files: &Files<'_>) -> Result<Vec<String>> {
    let UpdateArguments { pack, from, build, dry_run } = arguments;
    let goal = match (from, build.reference()) {
        (Some(typed), _) => Goal::Source(build.source(typed)?),
        _ if build.sha256.is_some() => return Err(usage(anyhow!("--sha256 goes with --from URL"))),
        (None, Reference::Head) => Goal::Newest,
        (None, reference) => Goal::Reference(reference),
    };
    if pack.is_none() && !matches!(goal, Goal::Newest) {
        return Err(usage(anyhow!("name the pack to move")));
    }
    let config = files.config()?;
    let mut packs = config.select(pack.as_slice())?;
    packs.retain(|(_, settings)| pack.is_some() || settings.source.is_some());
    let mut by_file: Vec<(Target, Vec<_>)> = Vec::new();
    for pack in packs {
        let target = files.pinning(&pack.1)?;
        match by_file.iter_mut().find(|(earlier, _)| *earlier == target) {
            Some((_, packs)) => packs.push(pack),
            None => by_file.push((target, vec![pack])),
        }
    }
    let mut lines = Vec::from_iter(config.project.iter().flat_map(|project| project.notice()));
    if by_file.is_empty() {
        lines.push("no pack has a `source`, so there is nothing to update".into());
    }
    for (target, packs) in by_file {
        let installer =
            Installer { is_dry_run: *dry_run, ..files.installer(target, build.unconfined) };
        lines.extend(install::update(&packs, &goal, &installer).await?);
    }
    Ok(lines)
}

fn switch(arguments: &PackArguments, enabled: bool, files: &Files) -> Result<Vec<String>> {
    let (pack, target) = files.holding(arguments)?;
    let is_in_force = files.config().is_ok_and(|config| config.settings(&pack).is_some());
    let mut editor = ConfigEditor::open(&target, files.surroundings)?;
    // A project can switch a pack of the user's, and any file can enable a library that is at hand.
    if !(arguments.shared && is_in_force
        || enabled && crate::server::runner::library::locate(&pack).is_some())
    {
        editor.settings(&pack)?;
    }
    editor.set_enabled(&pack, enabled)?;
    let (state, lapse) = (if enabled { "enabled" } else { "disabled" }, editor.trust_notice());
    let mut lines = vec![format!("{pack} is {state} in {}{lapse}", editor.save()?.display())];
    let config = files.config().unwrap_or_default();
    let overruled = config.settings(&pack).filter(|settings| settings.enabled != enabled);
    if let Some(place) = overruled.and_then(|settings| settings.place("enabled")) {
        lines.push(format!("but in this project, `enabled = {}` at {place} holds", !enabled));
    } else if enabled {
        lines.push(
            "if it reads variables or has skills, run `packhost connect CLIENT` again".into(),
        );
    }
    Ok(lines)
}

/// Decides which file a command edits.
struct Files<'a> {
    flag: Option<&'a Path>,
    surroundings: &'a Surroundings,
}

impl<'a> Files<'a> {
    fn config(&self) -> Result<Config> {
        Ok(Config::load(self.flag, self.surroundings)?)
    }

    fn target(&self, shared: bool) -> Result<Target> {
        Target::choose(self.flag, shared, self.surroundings).map_err(usage)
    }

    /// The file that says which library the pack is.
    fn pinning(&self, settings: &PackSettings) -> Result<Target> {
        let place =
            ["rev", "sha256", "path", TABLE].into_iter().find_map(|key| settings.place(key));
        let file = &place.context("the pack is in no file")?.file;
        self.target(self.config()?.project.is_some_and(|project| project.file() == **file))
    }

    /// The pack's name and the file to edit. The team's file is only ever edited when asked for.
    fn holding(&self, PackArguments { pack, shared }: &PackArguments) -> Result<(String, Target)> {
        let (pack, config) = (pack_key(pack), self.config().unwrap_or_default());
        let table = config.settings(&pack).and_then(|settings| settings.place(TABLE));
        if let (Some(table), Some(project), false) = (table, &config.project, shared)
            && project.file() == *table.file
        {
            bail!("{pack} is the project's pack, at {table}; pass --shared to edit that file");
        }
        Ok((pack, self.target(*shared)?))
    }

    fn installer(&self, target: Target, is_unconfined: bool) -> Installer<'a> {
        Installer { target, surroundings: self.surroundings, is_unconfined, is_dry_run: false }
    }
}
