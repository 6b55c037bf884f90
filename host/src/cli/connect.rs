//! `packhost connect`: puts packhost into a client's configuration.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use clap::Args;

use super::exit::usage;
use super::setup::Options;
use crate::Surroundings;
use crate::config::Config;
use crate::manager::clients::Client;
use crate::manager::connect::{self, Location, Request};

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
    /// Do not install the packs' skills
    #[arg(long)]
    no_skills: bool,
    /// Print the entry, and write nothing
    #[arg(long, conflicts_with = "remove")]
    print: bool,
    /// Take packhost's entry and skills out
    #[arg(long)]
    remove: bool,
}

pub async fn run(arguments: &Arguments, options: &Options, out: &mut impl Write) -> Result<()> {
    let (client, surroundings) = (arguments.client, options.surroundings()?);
    let project = surroundings.project.as_deref();
    let is_users = arguments.user || client.project_file(Path::new("")).is_none();
    let advice = "this directory is not a project; go to one, or pass --project DIR or --user";
    let root = if is_users { None } else { Some(project.context(advice).map_err(usage)?) };
    let location = Location::of(client, root, &surroundings.env)?;
    if arguments.remove {
        return Ok(writeln!(out, "{}", connect::disconnect(&location, &surroundings)?.join("\n"))?);
    }

    // A client without projects of its own gets the one that this command was run in.
    let fixed_project =
        project.filter(|_| is_users && (options.project.is_some() || !arguments.user));
    let mut setup = options.setup()?;
    // An entry for all projects takes no packs, variables or skills from the one at hand.
    if is_users && fixed_project.is_none() && setup.config.project.is_some() {
        let anywhere = Surroundings { project: None, ..surroundings.clone() };
        setup.config = Config::load(options.config.as_deref(), &anywhere)?;
    }
    // A project's packs may all be waiting for trust.
    if setup.config.project.is_none() {
        setup.require_packs()?;
    }
    setup.config.select(&arguments.packs).map_err(usage)?;
    let request = Request {
        location: &location,
        config: &setup.config,
        surroundings: &setup.surroundings,
        only: &arguments.packs,
        fixed_project,
        has_skills: !arguments.no_skills,
    };
    let text = match arguments.print {
        true => connect::print(&request).await?,
        false => connect::connect(&request).await?.join("\n"),
    };
    Ok(writeln!(out, "{text}")?)
}
