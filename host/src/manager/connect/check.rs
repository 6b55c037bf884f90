//! Checks the entries that clients really have, for `doctor`.
//!
//! A project's entry may be hostile, and testing it must run none of what it names. So `doctor`
//! starts only its own executable, only with the options that `connect` writes, and with none of
//! the entry's values for variables.

use std::path::{Path, PathBuf};

use packhost_plugin_api::Manifest;

use super::location::Location;
use super::packs;
use crate::Surroundings;
use crate::config::Config;
use crate::manager::clients::{Client, Server};
use crate::system::paths;
use crate::system::text_file::printable;

const HARMLESS_OPTIONS: [&str; 3] = ["--packs", "--results", "--name"];

/// Something about the entry in `file`.
pub struct Finding {
    pub file: PathBuf,
    pub verdict: Verdict,
}

pub enum Verdict {
    Fault(String),
    Note(String),
    /// It is safe to try: run this executable so, passing on these variables.
    Try {
        args: Vec<String>,
        folder: PathBuf,
        variables: Vec<String>,
    },
}

/// `manifests` are those of the packs that load.
pub fn check(
    config: &Config,
    around: &Surroundings,
    manifests: &[(&str, &Manifest)],
) -> Vec<Finding> {
    let mut findings = Vec::new();
    for client in Client::all() {
        let in_project = around
            .project
            .as_ref()
            .and_then(|folder| Location::nearest(client, folder, &around.env));
        for location in in_project.into_iter().chain(Location::of(client, None, &around.env)) {
            let verdicts = match location.read() {
                Ok(Some(entry)) => {
                    Checker { location: &location, entry, config, around }.all(manifests)
                }
                Ok(None) => continue,
                // It may be no file of ours at all.
                Err(error) => vec![Verdict::Note(printable(&format!("not checked: {error:#}")))],
            };
            findings.extend(
                verdicts
                    .into_iter()
                    .map(|verdict| Finding { file: location.file.clone(), verdict }),
            );
        }
    }
    findings
}

struct Checker<'a> {
    location: &'a Location,
    entry: Server,
    config: &'a Config,
    around: &'a Surroundings,
}

impl Checker<'_> {
    fn all(&self, manifests: &[(&str, &Manifest)]) -> Vec<Verdict> {
        let mut verdicts: Vec<_> =
            [self.command(), self.project(), self.config_file()].into_iter().flatten().collect();
        if verdicts.is_empty() {
            verdicts.extend(self.trial());
        }
        verdicts.extend(self.variables(manifests));
        verdicts
    }

    /// The problem, with the command that mends it.
    fn mend(&self, problem: &str) -> String {
        // For a client without project files, `--user` would drop the entry's project.
        let has_project_file = self.location.client.project_file("".as_ref()).is_some();
        let user = if self.location.root.is_none() && has_project_file { " --user" } else { "" };
        printable(&format!(
            "{problem}; run `packhost connect {}{user}` again",
            self.location.client
        ))
    }

    fn fault(&self, problem: String) -> Option<Verdict> {
        Some(Verdict::Fault(self.mend(&problem)))
    }

    /// A path in the entry, as the client would take it.
    fn path(&self, typed: &str) -> PathBuf {
        let root = self.location.root.as_deref().or(self.around.project.as_deref());
        root.unwrap_or(Path::new("")).join(typed.replace("${workspaceFolder}", "."))
    }

    fn command(&self) -> Option<Verdict> {
        let Some(command) = self.entry.words.first() else {
            return self.fault("it has no command".into());
        };
        let found = match command.contains(std::path::is_separator) {
            true => Some(self.path(command)).filter(|file| file.is_file()),
            false => paths::find_program(command, self.around.env.get("PATH").unwrap_or_default())
                .into_iter()
                .next(),
        };
        match found {
            None => self.fault(format!("its command {command} is not found")),
            Some(file) if paths::same_file(&file, paths::executable()) => None,
            Some(file) => Some(Verdict::Note(printable(&format!(
                "not started, since it runs {}, which is not this packhost",
                file.display()
            )))),
        }
    }

    fn project(&self) -> Option<Verdict> {
        let (root, typed) = (self.location.root.as_ref()?, self.entry.option("--project")?);
        if paths::same_file(&self.path(typed), root) {
            return None;
        }
        self.fault(format!("it serves {typed}, and not this project"))
    }

    fn config_file(&self) -> Option<Verdict> {
        let typed = self.entry.option("--config")?;
        let file = self.path(typed);
        if !file.is_file() {
            return self.fault(format!("there is no {typed}, which it names with --config"));
        }
        let is_in_force = self.config.file().is_some_and(|read| paths::same_file(read, &file));
        match &self.config.project {
            Some(project) if is_in_force => {
                self.fault(format!("its `--config {typed}` hides {}", project.file().display()))
            }
            _ if is_in_force => None,
            _ => Some(Verdict::Note(printable(&format!(
                "not started, since it reads {typed} alone; if you trust that file, pass it to doctor with --config"
            )))),
        }
    }

    /// Only for a project's entry: the user's may be meant for any project.
    fn trial(&self) -> Option<Verdict> {
        let root = self.location.root.as_ref()?;
        let mut args = vec!["serve".to_string()];
        let is_serve = self.entry.words.get(1).is_some_and(|word| word == "serve");
        for pair in self.entry.words.get(2..).unwrap_or_default().chunks(2) {
            // Each is given the value that was checked, even if the entry repeats the option.
            let value = match (&*pair[0], pair.get(1)) {
                ("--project", Some(_)) => Some(root.to_string_lossy().into()),
                ("--config", Some(_)) => {
                    self.config.file().map(|file| file.to_string_lossy().into())
                }
                ("--find-project", value) => value.cloned(),
                (option, value) => value.filter(|_| HARMLESS_OPTIONS.contains(&option)).cloned(),
            };
            match value.filter(|_| is_serve) {
                Some(value) => args.push(format!("{}={value}", pair[0])),
                None => {
                    return Some(Verdict::Note(
                        "not started, since it has arguments of its own".into(),
                    ));
                }
            }
        }
        let variables = self.forwarded().filter(|name| self.around.env.get(name).is_some());
        Some(Verdict::Try {
            args,
            folder: root.clone(),
            variables: variables.map(String::from).collect(),
        })
    }

    fn forwarded(&self) -> impl Iterator<Item = &str> {
        let inherited = paths::FOLDER_VARIABLES
            .into_iter()
            .filter(|_| self.location.client.passes_environment());
        self.entry
            .env
            .keys()
            .map(String::as_str)
            .chain(self.entry.passed_variables())
            .chain(inherited)
    }

    /// Those that packs want and that are set here, but that the entry does not pass on.
    fn variables(&self, manifests: &[(&str, &Manifest)]) -> Option<Verdict> {
        let client = Some(self.location.client).filter(|client| client.can_forward())?;
        let only = self.entry.option("--packs");
        let mut missing: Vec<_> = (self.config.packs.iter())
            .filter(|(name, pack)| {
                pack.enabled && only.is_none_or(|only| only.split(',').any(|n| n == name))
            })
            .flat_map(|(name, settings)| {
                let manifest = manifests.iter().find(|(loaded, _)| loaded == name);
                packs::variables(
                    client,
                    settings,
                    manifest.map_or(&Manifest::default(), |(_, m)| m),
                )
            })
            .chain(paths::FOLDER_VARIABLES.map(String::from))
            .filter(|name| {
                self.around.env.get(name).is_some() && !self.forwarded().any(|n| n == name)
            })
            .collect();
        missing.sort();
        missing.dedup();
        let problem = format!("it does not pass on {}", missing.join(", "));
        (!missing.is_empty()).then(|| Verdict::Note(self.mend(&problem)))
    }
}
