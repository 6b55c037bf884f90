//! `packhost serve`, for all packs or as a stand-in for the server that one of them replaces.

use std::process::ExitCode;

use anyhow::{Result, anyhow};
use clap::{Args, Command};
use packhost_plugin_api::ConfigPath;

use super::exit::usage;
use super::flags::{self, Flags};
use super::setup::{Options, Setup};
use crate::config::{check_pack_name, pack_key};
use crate::system::process::Stdio;
use crate::{Host, Mount};

#[derive(Args)]
pub struct Arguments {
    /// The server's name [default: packhost, or PACK]
    #[arg(long)]
    name: Option<String>,
    /// Serve only these packs of plugins.toml
    #[arg(long, value_delimiter = ',', value_name = "A,B", conflicts_with = "words")]
    packs: Vec<String>,
    /// One pack to serve, then its settings as flags; see `packhost serve PACK --help`
    #[arg(trailing_var_arg = true, value_name = "PACK")]
    words: Vec<String>,
}

pub async fn run(arguments: Arguments, mut options: Options, stdio: &Stdio) -> Result<ExitCode> {
    let Arguments { name, packs, mut words } = arguments;
    options.take_from(&mut words)?;
    let name = flags::take_option(&mut words, "--name")?.or(name);
    let setup = options.setup()?;
    let (host, default_name) = match words.split_first() {
        None => {
            setup.require_packs()?;
            (setup.start(&packs).await?, "packhost".into())
        }
        Some((pack, words)) => match start_one(&pack_key(pack), words, &setup, stdio).await? {
            Some(host) => (host, pack_key(pack)),
            None => return Ok(ExitCode::SUCCESS),
        },
    };
    host.serve_on(&name.unwrap_or(default_name), stdio).await?;
    Ok(ExitCode::SUCCESS)
}

/// Naming a pack enables it; its table in plugins.toml, if any, still applies, under the flags.
async fn start_one(
    pack: &str,
    words: &[String],
    setup: &Setup,
    stdio: &Stdio,
) -> Result<Option<Host>> {
    check_pack_name(pack).map_err(|problem| usage(anyhow!(problem)))?;
    let Setup { config, surroundings } = setup;
    let mount = Mount::configured(pack, config.settings(pack).cloned().unwrap_or_default());
    let mut instance =
        mount.open(surroundings).await.map_err(|reason| anyhow!("{pack}: {reason}"))?;

    let schema = &instance.manifest.config_schema;
    let flags = Flags::of(schema, "name");
    let command = Command::new(format!("packhost serve {pack}"))
        .about(format!("Serve the {pack} pack over stdio"))
        .after_help("Also: --name NAME for the server's name, --config FILE and --project DIR.");
    let Some(matches) = flags.parse(command, words, stdio)? else { return Ok(None) };
    let mut values = flags.values(&matches, None)?;
    ConfigPath::anchor(&mut values, schema, &std::env::current_dir()?, &surroundings.env);
    instance.settings.override_config(values);
    Ok(Some(Host::from_outcomes(vec![(pack.into(), instance.start(surroundings).await)])))
}
