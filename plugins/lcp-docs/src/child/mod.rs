//! Runs the Python in this folder in a disposable interpreter, to see what reading cannot.
//!
//! The interpreter is the one that the environment was made from, never the environment's own
//! `python`. It starts isolated and is told the search path, so no `.pth` file runs. It is confined
//! where the system can do that. Elsewhere it runs only for an environment that was made on this
//! machine, and does not get to see the project's own code.

use std::path::{Path, PathBuf};
use std::process::Output;
use std::time::Duration;

use packhost_plugin_api::Env;
use repo_files::program::{self, Limits};
use sandbox::Sandbox;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::environment::{Finder, Layout, isolated, last_words, real};
use crate::job::Job;
use crate::names::special_methods;

const PACKAGE: &str = "_lcp_docs_child";
const FILES: [(&str, &str); 6] = [
    ("__init__.py", include_str!("__init__.py")),
    ("main.py", include_str!("main.py")),
    ("facts.py", include_str!("facts.py")),
    ("later.py", include_str!("later.py")),
    ("survey.py", include_str!("survey.py")),
    ("probe.py", include_str!("probe.py")),
];
const MAX_ANSWER_BYTES: usize = 256 << 20;
/// What the system's loader exits with when it cannot open a program's libraries.
const NOT_LOADED: i32 = 127;

#[derive(Clone, Copy)]
pub struct Interpreter<'a> {
    python: &'a Path,
    is_confined: bool,
    env: &'a Env,
    timeout: Duration,
}

impl<'a> Interpreter<'a> {
    /// The interpreter that may import an environment's packages, or why there is none.
    pub fn of(
        layout: &'a Layout,
        env: &'a Env,
        timeout: Duration,
        wants_sandbox: bool,
    ) -> Result<Self, String> {
        let python = layout.base_python.as_deref();
        let python = python.ok_or("the Python that the environment was made from is missing")?;
        let is_confined = wants_sandbox && sandbox::available().is_ok();
        if layout.trust.is_in_project(python) {
            return Err(format!("{} lies in the project, so it is not run", python.display()));
        } else if !is_confined && !layout.trust.is_local() {
            return Err("there is no sandbox here, and nothing shows that the environment was \
                made on this machine, so its code is not run (make it anew to change that)"
                .into());
        }
        Ok(Self { python, is_confined, env, timeout })
    }

    /// Gives `request` to the `run` function of the module `task`.
    pub fn ask<T: DeserializeOwned>(
        &self,
        task: &str,
        mut request: Value,
        finder: &Finder,
        job: &Job,
    ) -> Result<T, String> {
        request["task"] = task.into();
        request["special"] = special_methods().map(|name| format!("__{name}__")).collect();
        let mut output = self.run(&mut request, finder, job)?;
        // This Python keeps its own libraries in some place that the sandbox does not know.
        let is_shut_out = output.status.code() == Some(NOT_LOADED) && !output.stderr.is_empty();
        if self.is_confined && is_shut_out && finder.layout.trust.is_local() {
            output = Self { is_confined: false, ..*self }.run(&mut request, finder, job)?;
        }
        if !output.status.success() {
            let (status, words) = (output.status, last_words(&output.stderr));
            return Err(format!("the interpreter crashed ({status}){words}"));
        }
        serde_json::from_slice(&output.stdout)
            .map_err(|_| "the interpreter's answer was garbled".into())
    }

    fn run(&self, request: &mut Value, finder: &Finder, job: &Job) -> Result<Output, String> {
        let failed = |error: std::io::Error| format!("the interpreter was not started ({error})");
        let scratch = tempfile::tempdir().map_err(failed)?;
        let package = scratch.path().join(PACKAGE);
        std::fs::create_dir(&package).map_err(failed)?;
        for (name, source) in FILES {
            std::fs::write(package.join(name), source).map_err(failed)?;
        }
        let mut command = isolated(self.python, self.env);
        let start = format!("import sys; sys.path.append(sys.argv.pop()); import {PACKAGE}.main");
        command.args(["-c", &start]).arg(scratch.path()).current_dir(scratch.path());
        // Numerical libraries otherwise start a thread for each core on import.
        command.envs(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"].map(|name| (name, "1")));
        if self.is_confined {
            command.envs(["HOME", "TMPDIR"].map(|name| (name, scratch.path())));
            let sandbox = self.readable(finder).into_iter().fold(Sandbox::new(), Sandbox::read);
            let confined = sandbox.scratch(scratch.path()).confine(&mut command);
            confined.map_err(|error| error.to_string())?;
        }

        let layout = finder.layout;
        let may_run = |path: &Path| real(path).is_none_or(|path| self.may_see(&path, layout));
        let path = finder.path.iter().filter(|folder| may_run(folder));
        let placed = finder.placed().into_iter().filter(|(_, place)| may_run(place));
        request["path"] = path.map(|folder| folder.to_string_lossy()).collect();
        request["placed"] = placed.map(|(name, at)| json!([name, at.to_string_lossy()])).collect();
        request["prefix"] = json!(layout.prefix.as_ref().map(|prefix| prefix.to_string_lossy()));
        let outcome = job.with_child(self.timeout, |timeout| {
            request["seconds"] = (timeout.as_secs().min(1 << 20) + 2).into();
            let cancel = &|| job.is_cancelled();
            let limits = Limits { timeout, max_output_bytes: MAX_ANSWER_BYTES, cancel };
            program::run(&mut command, limits, request.to_string().as_bytes())
        });
        outcome.map_err(|error| match error {
            program::Error::TimedOut(_) => {
                let seconds = self.timeout.as_secs_f64();
                format!("the interpreter timed out after {seconds} s (--scan-timeout)")
            }
            other => format!("the interpreter gave no answer ({other})"),
        })
    }

    /// The project's folder may hold the user's secrets. Only an editable install that was made
    /// here opens it, and only to a confined child.
    fn may_see(&self, real: &Path, Layout { trust, .. }: &Layout) -> bool {
        !trust.is_in_project(real)
            || trust.is_in_environment(real)
            || self.is_confined && trust.is_local()
    }

    /// The environment, its sources, and the shared libraries beside its Python.
    fn readable(&self, finder: &Finder) -> Vec<PathBuf> {
        let homes = finder.layout.trust.homes();
        let beside = homes.iter().filter(|home| home.join("os.py").is_file());
        let beside = beside.filter_map(|stdlib| stdlib.parent());
        let beside = beside.filter(|folder| folder.ends_with("lib") || folder.ends_with("lib64"));
        let libraries = self.env.get("LD_LIBRARY_PATH").into_iter().flat_map(std::env::split_paths);
        let placed = finder.placed().into_iter().flat_map(|(_, at)| [at.with_extension("py"), at]);
        let placed = placed.filter(|at| finder.layout.trust.admits_folder(at));
        let user_home = self.env.home().and_then(real);
        (homes.iter().chain(&finder.path).cloned())
            .chain(beside.map(Path::to_owned))
            .chain(libraries.filter(|folder| folder.is_absolute()))
            .chain(placed)
            .chain(finder.link_targets())
            .filter_map(|path| real(&path))
            .filter(|path| self.may_see(path, finder.layout))
            .filter(|path| !user_home.as_ref().is_some_and(|home| home.starts_with(path)))
            .collect()
    }
}
