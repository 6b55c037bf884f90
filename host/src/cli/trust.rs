//! `packhost trust`: shows what a project's file asks for, and remembers the user's consent.

use std::io::{BufRead, BufReader, IsTerminal, Write};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;

use super::setup::Options;
use crate::config::project::{self, ProjectFile, Trust};
use crate::config::trust::{self, Fingerprint};
use crate::config::{self, Config, Request};
use crate::system::process::Stdio;

#[derive(Args)]
pub struct Arguments {
    /// Trust it without being asked, for scripts
    #[arg(long, short)]
    yes: bool,
    /// Take the trust back
    #[arg(long, conflicts_with = "yes")]
    revoke: bool,
}

pub fn run(arguments: &Arguments, options: &Options, stdio: &Stdio) -> Result<()> {
    const NO_FILE: &str =
        "this project has no .packhost/plugins.toml, so there is nothing to trust";
    let (surroundings, mut out) = (options.surroundings()?, &stdio.output);
    if let Some((file, origin)) = config::named(options.config.as_deref(), &surroundings.env) {
        bail!(
            "{} stands alone and needs no trust; leave out {}",
            file.display(),
            origin.describe()
        );
    }
    if arguments.revoke {
        // Without reading the file, which may be broken.
        let root = surroundings.project.as_deref().and_then(project::find_root).context(NO_FILE)?;
        let state = if trust::revoke(&root)? { "is no longer" } else { "was not" };
        return Ok(writeln!(out, "{} {state} trusted", root.display())?);
    }
    let project = Config::load(None, &surroundings)?.project.context(NO_FILE)?;
    if project.requests.is_empty() {
        let file = project.file();
        return Ok(writeln!(out, "{} only restricts, so it needs no trust", file.display())?);
    }
    let fingerprint = project.fingerprint(&surroundings.env);
    review(&project, &fingerprint, &mut out)?;
    if project.trust == Trust::Given {
        return Ok(());
    }
    if !arguments.yes {
        ensure!(
            stdio.input.is_terminal(),
            "not trusted: there is no terminal to ask on; pass --yes"
        );
        write!(out, "Trust it? [y/N] ")?;
        let mut answer = String::new();
        BufReader::new(&stdio.input).read_line(&mut answer)?;
        ensure!(matches!(&*answer.trim().to_lowercase(), "y" | "yes"), "not trusted");
    }
    fingerprint.record(&project.root).context("cannot record the trust")?;
    let is_pinned = project.requests.iter().any(|request| request.key.as_deref() == Some("source"));
    let next = if is_pinned { "; run `packhost sync` to install its packs" } else { "" };
    Ok(writeln!(out, "trusted until it changes{next}")?)
}

fn review(project: &ProjectFile, fingerprint: &Fingerprint, out: &mut impl Write) -> Result<()> {
    writeln!(out, "{} ({}) asks for this:", project.file().display(), project.state())?;
    for requests in project.requests.chunk_by(|one, next| one.pack == next.pack) {
        writeln!(out, "\n{}", requests[0].pack.as_deref().unwrap_or("For every pack"))?;
        for Request { key, detail, .. } in requests {
            match key.as_deref() {
                None => writeln!(out, "  add      this pack, which you do not have")?,
                Some(key) => writeln!(out, "  {:9}{key} = {detail}", verb(key))?,
            }
        }
    }
    writeln!(out, "\nA pack without a `sandbox` runs with all your rights.")?;
    for file in fingerprint.files.keys().filter(|file| **file != project.file()) {
        writeln!(out, "The trust covers {}, but not what that loads in turn.", project.show(file))?;
    }
    for (link, target) in &fingerprint.links {
        let (link, target) = (project.show(link), project.show(target));
        writeln!(out, "{link} leads out of the project, to {target}.")?;
    }
    Ok(())
}

fn verb(key: &str) -> &'static str {
    match key {
        "command" => "run",
        "path" => "load",
        "source" | "libraries" => "install",
        "pass_env" | "requires_env" => "pass on",
        "audit_log" => "write",
        _ => "set",
    }
}
