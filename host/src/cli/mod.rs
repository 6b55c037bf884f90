//! The command line: one file for each subcommand.

mod call;
mod connect;
mod dev;
mod doctor;
mod exit;
mod flags;
mod handshake;
mod list;
mod log;
mod manage;
mod provenance;
mod serve;
mod setup;
mod terminal;
mod trust;

use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use self::exit::Usage;
use self::setup::Options;
use crate::server::runner::isolated::child;
use crate::system::logging;
use crate::system::process::{self, Stdio};

/// Loads tool packs and serves their merged tools to MCP clients.
#[derive(Parser)]
#[command(name = "packhost", version)]
struct Cli {
    #[command(flatten)]
    options: Options,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Serve the packs' tools over stdio or HTTP
    Serve(serve::Arguments),
    /// Show the config, the packs and their tools, and why any is absent
    List(list::Arguments),
    /// Call one tool. Exits with 1 for an error or a failing verdict, 2 for bad usage
    Call(call::Arguments),
    /// Add packhost to an MCP client's configuration
    Connect(connect::Arguments),
    /// Check the setup as a client would meet it, with a remedy for each fault
    Doctor,
    /// Serve a pack from its debug build, rebuild it on each save, and show its log
    Dev(dev::Arguments),
    /// Summarise the audit log
    Log(log::Arguments),
    /// Review the project's .packhost/plugins.toml, and let all of it apply
    Trust(trust::Arguments),
    #[command(flatten)]
    Manage(manage::Command),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    #[command(name = child::SUBCOMMAND, hide = true)]
    RunPack { library: PathBuf },
}

/// Runs the command in the process's arguments.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    logging::init();
    let outcome = run(cli);
    logging::flush();
    outcome.unwrap_or_else(|error| {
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
            Command::Serve(arguments) => {
                return serve::run(arguments, options, &stdio).await;
            }
            Command::Call(arguments) => return call::run(arguments, options, &stdio).await,
            Command::Doctor => return doctor::run(&options, &mut out).await,
            Command::List(arguments) => list::run(&arguments, &options, &mut out).await?,
            Command::Connect(arguments) => connect::run(&arguments, &options, &mut out).await?,
            Command::Dev(arguments) => dev::run(&arguments, &options, &mut out).await?,
            Command::Log(arguments) => log::run(&arguments, &options, &mut out)?,
            Command::Trust(arguments) => trust::run(&arguments, &options, &stdio)?,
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
