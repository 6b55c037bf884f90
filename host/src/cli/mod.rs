//! The command line: one file for each subcommand.

mod call;
mod connect;
mod doctor;
mod flags;
mod list;
mod manage;
mod serve;

use std::fmt;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::{Args, CommandFactory, Parser, Subcommand};

use crate::config::Config;
use crate::process::{self, Stdio};
use crate::runner::isolated::child;
use crate::{Host, Surroundings, logging};

/// No client is waiting to kill us, so packs get time to finish their writes.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(10);

/// Loads tool packs and serves their merged tools to MCP clients.
#[derive(Parser)]
#[command(name = "packhost", version)]
struct Cli {
    #[command(flatten)]
    options: Options,
    #[command(subcommand)]
    command: Command,
}

#[derive(Args)]
struct Options {
    /// The plugins.toml to use [default: $PACKHOST_CONFIG, the user's, the shipped one]
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Where relative paths in calls start [default: the working directory]
    #[arg(long, global = true, value_name = "DIR")]
    project: Option<String>,
}

#[derive(Subcommand)]
enum Command {
    /// Serve the packs' tools over stdio
    Serve(serve::Arguments),
    /// Show the config, the packs and their tools, and why any is absent
    List(list::Arguments),
    /// Call one tool. Exits with 1 for an error or a failing verdict, 2 for bad usage
    Call(call::Arguments),
    /// Add packhost to an MCP client's configuration
    Connect(connect::Arguments),
    /// Check the setup as a client would meet it, with a remedy for each fault
    Doctor,
    #[command(flatten)]
    Manage(manage::Command),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    #[command(name = child::SUBCOMMAND, hide = true)]
    RunPack { library: PathBuf },
}

/// A mistake in what was typed, which exits with 2.
#[derive(Debug)]
struct Usage(String);

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

fn usage(error: impl Into<anyhow::Error>) -> anyhow::Error {
    Usage(format!("{:#}", error.into())).into()
}

/// Runs the command in the process's arguments.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    logging::init();
    run(cli).unwrap_or_else(|error| {
        if error.downcast_ref::<std::io::Error>().is_some_and(|e| e.kind() == ErrorKind::BrokenPipe)
        {
            return ExitCode::SUCCESS;
        }
        let _ = writeln!(std::io::stderr(), "packhost: {error:#}");
        ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
    })
}

fn run(Cli { options, command }: Cli) -> Result<ExitCode> {
    if let Command::RunPack { library } = &command {
        return child::run(library).map(|()| ExitCode::SUCCESS);
    }
    // Before any pack is loaded, so that none can print into our output.
    let stdio = Stdio::claim()?;
    let mut out = &stdio.output;
    process::block_on(async {
        match command {
            Command::Serve(arguments) => return serve::run(arguments, options, &stdio).await,
            Command::Call(arguments) => return call::run(arguments, options, &stdio).await,
            Command::Doctor => return doctor::run(&options, &mut out).await,
            Command::List(arguments) => list::run(&arguments, &options, &mut out).await?,
            Command::Connect(arguments) => connect::run(&arguments, &options, &mut out).await?,
            Command::Manage(command) => manage::run(command, &options, &mut out).await?,
            Command::Completions { shell } => {
                // Into memory first: the generator panics on a closed pipe.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "packhost", &mut script);
                out.write_all(&script)?;
            }
            Command::RunPack { .. } => unreachable!("handled above"),
        }
        Ok(ExitCode::SUCCESS)
    })
}

/// The config that was read, and the surroundings that follow from it and the options.
struct Session {
    config: Config,
    surroundings: Surroundings,
}

impl Options {
    fn surroundings(&self) -> Result<Surroundings> {
        let mut surroundings = Surroundings::of_process();
        if let Some(project) = &self.project {
            surroundings.set_project(project.as_ref()).map_err(usage)?;
        }
        Ok(surroundings)
    }

    fn session(&self) -> Result<Session> {
        let mut surroundings = self.surroundings()?;
        let config = Config::find(self.config.as_deref(), &surroundings.env)?;
        config.unread_notice().inspect(|notice| tracing::warn!("{notice}"));
        if let Some(folder) = config.file().and_then(|file| file.parent()) {
            surroundings.config_dir = folder.into();
        }
        Ok(Session { config, surroundings })
    }

    /// Takes these options from among a tool's or a pack's flags, which clap leaves unparsed.
    fn take_from(&mut self, words: &mut Vec<String>) -> Result<()> {
        self.config =
            flags::take_option(words, "--config")?.map(PathBuf::from).or(self.config.take());
        self.project = flags::take_option(words, "--project")?.or(self.project.take());
        Ok(())
    }
}

impl Session {
    /// Starts all configured packs, or those in `only`.
    async fn start(&self, only: &[String]) -> Result<Host> {
        Ok(Host::start(self.config.mounts(only).map_err(usage)?, &self.surroundings).await)
    }

    fn require_packs(&self) -> Result<()> {
        anyhow::ensure!(!self.config.packs.is_empty(), crate::config::NO_PACKS);
        Ok(())
    }

    fn describe_config(&self) -> String {
        match &self.config.source {
            Some((file, origin)) => format!("{} ({})", file.display(), origin.describe()),
            None => "none found".into(),
        }
    }
}

fn exit_code(success: bool) -> ExitCode {
    if success { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
