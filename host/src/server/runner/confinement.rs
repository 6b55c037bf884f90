//! Turns a pack's `sandbox` table into limits on its process.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use sandbox::Sandbox;

use crate::config::{PackSettings, SandboxSettings};
use crate::system::paths;
use crate::system::surroundings::Surroundings;

#[derive(Clone)]
pub struct Confinement {
    /// With `~` expanded.
    table: SandboxSettings,
    project: Option<PathBuf>,
    /// The pack's own cache folder, which holds its temporary files too.
    cache: PathBuf,
    /// What it must read in order to run at all.
    code: Vec<PathBuf>,
}

impl Confinement {
    /// `None` if the pack has no `sandbox`. `code` is its library or its program.
    pub fn of(
        name: &str,
        settings: &PackSettings,
        code: &Path,
        surroundings: &Surroundings,
    ) -> Option<Self> {
        let mut table = settings.sandbox.clone()?;
        for path in table.read.iter_mut().chain(&mut table.write) {
            *path = surroundings.env.expand_home(path);
        }
        let project = settings.context.project.as_ref().or(surroundings.project.as_ref());
        let project = project.map(|project| paths::destination(project));
        let code = match settings.command {
            Some(_) => installation(code, project.as_deref()),
            None => vec![code.into()],
        };
        Some(Self { table, project, cache: surroundings.cache_dir.join(name), code })
    }

    /// Confines what `command` starts, or fails, and then it must not be started. The paths are
    /// checked for each new process, as they may have been swapped for links since the last.
    pub fn apply(&self, command: &mut Command) -> io::Result<()> {
        let temporary = self.cache.join("tmp");
        std::fs::create_dir_all(&temporary)?;
        command.env("TMPDIR", temporary);
        let (read, write) = (self.resolve(&self.table.read)?, self.resolve(&self.table.write)?);
        // git keeps no empty folder, so a fresh clone lacks the one that a pack is to write in.
        for grant in &self.table.write {
            if let Some(project) = &self.project
                && grant.is_relative()
                && grant.to_string_lossy().ends_with('/')
            {
                std::fs::create_dir_all(project.join(grant))?;
            }
        }
        // A grant within a writable one adds nothing, unless the pack has made a link of it.
        let adds = |path: &&PathBuf| {
            !write
                .iter()
                .chain([&self.cache])
                .any(|outer| outer != *path && path.starts_with(outer))
        };
        let sandbox = Sandbox::new().network(self.table.network).scratch(&self.cache);
        let sandbox = read.iter().chain(&self.code).filter(adds).fold(sandbox, Sandbox::read);
        let sandbox = write.iter().filter(adds).fold(sandbox, Sandbox::write);
        sandbox.confine(command).map_err(|cause| {
            io::Error::other(format!(
                "{cause}, so it is not run; to run it unconfined, take `sandbox` out"
            ))
        })
    }

    /// Without a project, a relative path grants nothing. With one, it must be what it seems: a
    /// repository chooses where its links lead.
    fn resolve(&self, grants: &[PathBuf]) -> io::Result<Vec<PathBuf>> {
        let resolve = |grant: &PathBuf| {
            let path = match &self.project {
                _ if grant.is_absolute() => grant.clone(),
                project => paths::without_dots(&project.as_ref()?.join(grant)),
            };
            let is_in_project = self.project.as_ref().is_some_and(|root| path.starts_with(root));
            if is_in_project && paths::destination(&path) != path {
                let problem =
                    format!("{grant:?} in its `sandbox` is behind a link; grant the real path");
                return Some(Err(io::Error::other(problem)));
            }
            Some(Ok(path))
        };
        grants.iter().filter_map(resolve).collect()
    }
}

/// The libraries that were installed with a program, such as those of a Node or Python
/// that lives in the home folder. What lies beside a project's own program is the project's.
fn installation(program: &Path, project: Option<&Path>) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for program in [program.into(), paths::destination(program)] {
        let is_projects = project.is_some_and(|root| program.starts_with(root));
        let bin = program.parent().filter(|folder| folder.ends_with("bin") && !is_projects);
        if let Some(prefix) = bin.and_then(Path::parent) {
            files.extend(["lib", "lib64", "pyvenv.cfg"].map(|name| prefix.join(name)));
        }
    }
    files
}
