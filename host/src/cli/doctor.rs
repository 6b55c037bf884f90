//! `packhost doctor`: checks the setup, and gives a remedy for each fault.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use packhost_plugin_api::host::{decode, lint, method};
use packhost_plugin_api::{Check, Manifest};

use super::exit::exit_code;
use super::setup::{Options, SHUTDOWN_GRACE, Setup};
use super::{handshake, provenance};
use crate::config::NO_PACKS;
use crate::manager::connect::{self, Finding, Verdict};
use crate::server::pack::{LoadedPack, Unavailable};
use crate::system::text_file::printable;

#[derive(Default)]
struct Report {
    text: String,
    faults: usize,
}

impl Report {
    fn line(&mut self, mark: &str, text: &str) {
        self.text += &format!("{mark:6}{text}\n");
    }

    fn fault(&mut self, text: &str) {
        self.faults += 1;
        self.line("FAULT", text);
    }

    fn skip(&mut self, what: &str, skip: &Unavailable) {
        match skip {
            Unavailable::Off(reason) => self.line("off", &format!("{what}: {reason}")),
            _ => self.fault(&format!("{what}: {}", skip.reason())),
        }
    }
}

pub async fn run(options: &Options, out: &mut impl Write) -> Result<ExitCode> {
    let mut report = Report::default();
    match options.setup() {
        Ok(setup) => examine(&setup, &mut report).await?,
        Err(error) => report.fault(&format!("{error:#}")),
    }
    writeln!(out, "{}\n{} fault(s)", report.text, report.faults)?;
    Ok(exit_code(report.faults == 0))
}

async fn examine(setup: &Setup, report: &mut Report) -> Result<()> {
    provenance::files(&setup.config).iter().for_each(|line| report.line("ok", line));
    provenance::waiting(&setup.config).iter().for_each(|line| report.fault(line));
    if setup.config.packs.is_empty() {
        report.fault(NO_PACKS);
        return Ok(());
    }
    let mut mounts = setup.mounts(&[])?;
    // So that a library that crashes is a finding, and not the end of the examination.
    mounts.iter_mut().for_each(|mount| mount.settings.isolate = Some(true));
    let registry = setup.inspect(mounts)?;
    let snapshot = registry.settled().await;
    for pack in &snapshot.packs {
        let tools = snapshot.tools.of_pack(&pack.name).count();
        report.line("ok", &format!("{} {}: {tools} tools", pack.name, pack.manifest.version));
        for line in provenance::origins(&setup.config, &pack.settings) {
            report.line("", &format!("  {line}"));
        }
        for tool in snapshot.absent().filter(|tool| tool.pack == pack.name) {
            report.skip(&format!("  {}", tool.name), &tool.skip);
        }
        examine_pack(pack, report).await;
    }
    snapshot.typos().for_each(|typo| report.fault(&typo));
    snapshot.instructions.notice().iter().for_each(|notice| report.line("note", notice));
    snapshot.skipped.iter().for_each(|(name, skip)| report.skip(name, skip));
    registry.shutdown(SHUTDOWN_GRACE).await;

    let manifests: Vec<_> = snapshot.packs.iter().map(|p| (&*p.name, &*p.manifest)).collect();
    examine_entries(setup, &manifests, report).await;
    match handshake::bare(setup).await {
        Err(error) => report.fault(&format!(
            "handshake: {error:#}. Run `PACKHOST_LOG=debug packhost serve` to see more"
        )),
        Ok(served) => {
            report.line("ok", &format!("handshake: a client gets {} tools", served.len()));
            let here = snapshot.tools.listed.iter().map(|tool| &*tool.name);
            let lost: Vec<_> =
                here.filter(|name| !served.iter().any(|tool| tool == name)).collect();
            if !lost.is_empty() {
                report.line("note", &format!(
                    "only with this shell's variables: {}. Clients drop most variables; set them \
                     under `env` in plugins.toml, or forward them with `packhost connect`",
                    lost.join(", ")
                ));
            }
        }
    }
    Ok(())
}

async fn examine_pack(pack: &LoadedPack, report: &mut Report) {
    lint::pack(&pack.manifest).iter().for_each(|problem| report.fault(&format!("  {problem}")));
    let answer = pack.request(method::CHECKS, "").await.map_err(|error| error.to_string());
    let failed = |reason| {
        vec![Check::fault(format!("its own checks failed: {reason}"), "Tell the pack's author")]
    };
    for Check { finding, remedy, .. } in
        answer.and_then(|json| decode(&json)).unwrap_or_else(failed)
    {
        match remedy {
            Some(remedy) => report.fault(&format!("  {}. {remedy}", finding.trim_end_matches('.'))),
            None => report.line("ok", &format!("  {finding}")),
        }
    }
}

/// Checks the entries in the clients' own files, and tries those of the project.
async fn examine_entries(setup: &Setup, manifests: &[(&str, &Manifest)], report: &mut Report) {
    for Finding { file, verdict } in connect::check(&setup.config, &setup.surroundings, manifests) {
        let file = file.display();
        match verdict {
            Verdict::Fault(problem) => report.fault(&format!("{file}: {problem}")),
            Verdict::Note(note) => report.line("note", &format!("{file}: {note}")),
            Verdict::Try { args, folder, variables } => {
                match handshake::tools(args, &folder, &variables, &setup.surroundings.env).await {
                    Ok(tools) => report
                        .line("ok", &format!("{file}: its entry serves {} tools", tools.len())),
                    Err(error) => report.fault(&printable(&format!("{file}: {error:#}"))),
                }
            }
        }
    }
}
