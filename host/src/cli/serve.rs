//! `packhost serve`, for all packs or as a stand-in for the server that one of them replaces.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, anyhow};
use clap::{Args, Command};
use packhost_plugin_api::ConfigPath;
use serde_json::{Map, Value};

use super::exit::usage;
use super::flags::{self, Flags};
use super::setup::{Options, Setup};
use crate::config::{Config, check_pack_name, pack_key};
use crate::manager::dev;
use crate::server::mcp::{self, ResultForm, Server};
use crate::server::mount::Mount;
use crate::server::registry::{Plan, Registry, Source};
use crate::server::reload;
use crate::system::process::Stdio;
use crate::system::surroundings::Surroundings;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    serving: Serving,
    /// Serve only these packs of plugins.toml
    #[arg(long, value_delimiter = ',', value_name = "A,B", conflicts_with = "words")]
    packs: Vec<String>,
    /// One pack to serve, then its settings as flags; see `packhost serve PACK --help`
    #[arg(trailing_var_arg = true, value_name = "PACK")]
    words: Vec<String>,
}

/// The flags that may also stand among a pack's.
#[derive(Args)]
struct Serving {
    /// The server's name [default: packhost, or PACK]
    #[arg(long)]
    name: Option<String>,
    /// The form of tools' results [default: json]
    #[arg(long, value_name = "FORM", ignore_case = true)]
    results: Option<ResultForm>,
    /// Serve Streamable HTTP at /mcp, in place of stdio: PORT for loopback, or HOST:PORT
    #[arg(long, value_name = "ADDRESS", value_parser = mcp::http::parse_address)]
    http: Option<SocketAddr>,
    /// A name by which HTTP clients reach this machine, besides its address and localhost
    #[arg(long, value_delimiter = ',', value_name = "HOST")]
    allow_host: Vec<String>,
}

const OWN_FLAGS: [&str; 4] = ["name", "results", "http", "allow-host"];

/// Which packs to serve.
enum Selection {
    /// These of plugins.toml, or all of them.
    Configured(Vec<String>),
    /// This one, whatever the file says of `enabled`, with these settings over the file's.
    One(String, Map<String, Value>),
}

/// The configuration, read anew for each plan.
struct ConfigSource {
    options: Options,
    surroundings: Surroundings,
    selection: Selection,
    is_first: AtomicBool,
}

pub async fn run(arguments: Arguments, mut options: Options, stdio: &Stdio) -> Result<ExitCode> {
    let Arguments { mut serving, packs, mut words } = arguments;
    flags::take_own(&mut options, &mut words)?;
    flags::take_own(&mut serving, &mut words)?;
    let options = options.for_client()?;
    let (selection, default_name) = match words.split_first() {
        None => (Selection::Configured(packs), "packhost".into()),
        Some((pack, words)) => match pack_flags(&pack_key(pack), words, &options, stdio).await? {
            Some(values) => (Selection::One(pack_key(pack), values), pack_key(pack)),
            None => return Ok(ExitCode::SUCCESS),
        },
    };
    let surroundings = options.surroundings()?;
    let env = surroundings.env.clone();
    let source = ConfigSource { options, surroundings, selection, is_first: true.into() };
    let registry = Registry::new(source)?;
    reload::report(&registry).await?;
    reload::watch(registry.clone())?;
    let name = serving.name.unwrap_or(default_name);
    let server = Server::new(registry, &name, serving.results.unwrap_or_default());
    match serving.http {
        Some(address) => mcp::http::serve(server, address, &serving.allow_host, &env).await?,
        None => mcp::stdio::serve(server, stdio).await?,
    }
    Ok(ExitCode::SUCCESS)
}

impl Source for ConfigSource {
    fn plan(&self) -> Result<Plan> {
        let setup = self.options.load()?;
        let mut mounts: Vec<_> = match &self.selection {
            Selection::Configured(only) if self.is_first.swap(false, Ordering::Relaxed) => {
                setup.require_packs()?;
                setup.mounts(only)?
            }
            // A pack that has left the file since must stop serving, and is no mistake in the flag.
            Selection::Configured(only) => {
                let is_chosen =
                    |mount: &Mount| only.iter().any(|name| pack_key(name) == mount.name);
                setup
                    .mounts(&[])?
                    .into_iter()
                    .filter(|mount| only.is_empty() || is_chosen(mount))
                    .collect()
            }
            Selection::One(pack, values) => {
                let mut mount = named_mount(pack, &setup);
                mount.settings.override_config(values.clone());
                vec![mount]
            }
        };
        mounts.iter_mut().for_each(|mount| mount.runs_from_copy = true);
        Ok(Plan { notices: setup.config.notices().collect(), ..setup.plan(mounts) })
    }

    fn files(&self) -> Vec<PathBuf> {
        let flag = self.options.config.as_deref();
        let mut files = Config::watched_files(flag, &self.surroundings);
        files.extend(dev::folder(flag, &self.surroundings.env));
        files
    }
}

/// Naming a pack enables it; its table in plugins.toml, if any, still applies.
fn named_mount(pack: &str, setup: &Setup) -> Mount {
    let mut settings = setup.config.settings(pack).cloned().unwrap_or_default();
    settings.enabled = true;
    setup.mount(pack, settings)
}

/// The settings that `words` give the pack, or `None` if they ask for help.
async fn pack_flags(
    pack: &str,
    words: &[String],
    options: &Options,
    stdio: &Stdio,
) -> Result<Option<Map<String, Value>>> {
    check_pack_name(pack).map_err(|problem| usage(anyhow!(problem)))?;
    if words.is_empty() {
        return Ok(Some(Map::new()));
    }
    let setup = options.load()?;
    let opened =
        named_mount(pack, &setup).open(&setup.surroundings).await.context(pack.to_string())?;
    opened.stop().await;

    let schema = &opened.manifest.config_schema;
    let flags = Flags::of(schema, &OWN_FLAGS);
    let command = Command::new(format!("packhost serve {pack}"))
        .about(format!("Serve the {pack} pack"))
        .after_help(
            "Also: --name NAME for the server's name, and the others of `packhost serve --help`.",
        );
    let Some(matches) = flags.parse(command, words, stdio)? else { return Ok(None) };
    let mut values = flags.values(&matches, None)?;
    ConfigPath::anchor(&mut values, schema, &std::env::current_dir()?, &setup.surroundings.env);
    Ok(Some(values))
}
