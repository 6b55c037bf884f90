//! Runs a script in a disposable interpreter.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use packhost_plugin_api::Env;

use crate::stamps::read_text;

/// What an interpreter needs to start and to load its libraries. No other variable reaches it.
const PASSED_ON: [&str; 7] =
    ["PATH", "HOME", "USERPROFILE", "SYSTEMROOT", "LD_LIBRARY_PATH", "PYENV_ROOT", "PYENV_VERSION"];
const MAX_ANSWER_BYTES: u64 = 256 << 20;
const POLL: Duration = Duration::from_millis(1);

#[derive(Clone, Copy)]
pub struct Interpreter<'a> {
    pub python: &'a Path,
    pub env: &'a Env,
    pub timeout: Duration,
    pub is_cancelled: &'a (dyn Fn() -> bool + Sync),
}

impl Interpreter<'_> {
    /// Runs `script`, whose arguments are a file that holds `request` and a file for its answer.
    /// Files leave it free to print or close what it likes. It starts in `folder`, or else in an
    /// empty one.
    pub fn run(
        &self,
        flags: &[&str],
        script: &str,
        request: &str,
        folder: Option<&Path>,
    ) -> Result<Vec<u8>, String> {
        let python = self.python.display();
        self.refuse_if_committed()?;
        let failed = |error: io::Error| format!("{python} could not be started: {error}");
        let scratch = tempfile::tempdir().map_err(failed)?;
        let [asked, answer, log] =
            ["request", "answer", "log"].map(|name| scratch.path().join(name));
        fs::write(&asked, request).map_err(failed)?;
        let mut command = self.command(self.python);
        command.args(["-I", "-B"]).args(flags).args(["-c", script]).args([&asked, &answer]);
        command.current_dir(folder.unwrap_or(scratch.path())).stdout(Stdio::null());
        command.stderr(File::create(&log).map_err(failed)?);
        // Numerical libraries otherwise start a thread for each core on import.
        command.envs(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"].map(|name| (name, "1")));
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);

        let status = self.wait(command.spawn().map_err(failed)?)?;
        match fs::metadata(&answer) {
            Ok(file) if file.len() > MAX_ANSWER_BYTES => {
                Err(format!("{python} answered with more than 256 MiB"))
            }
            Ok(_) if status.success() => fs::read(&answer).map_err(failed),
            _ => Err(format!("{python} crashed ({status}){}", last_words(&log))),
        }
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        let variables = PASSED_ON.iter().filter_map(|name| Some((name, self.env.get(name)?)));
        command.env_clear().envs(variables).stdin(Stdio::null());
        command
    }

    fn wait(&self, mut child: Child) -> Result<ExitStatus, String> {
        let started = Instant::now();
        let outcome = loop {
            match child.try_wait() {
                Ok(Some(status)) => break Ok(status),
                Err(error) => break Err(format!("the interpreter was lost: {error}")),
                Ok(None) if started.elapsed() >= self.timeout => {
                    let seconds = self.timeout.as_secs_f64();
                    break Err(format!(
                        "the interpreter timed out after {seconds} s (--scan-timeout)"
                    ));
                }
                Ok(None) if (self.is_cancelled)() => break Err("the call was cancelled".into()),
                Ok(None) => std::thread::sleep(POLL),
            }
        };
        // Whatever the package started goes with it. These fail only if all is gone already.
        #[cfg(unix)]
        let _ = rustix::process::kill_process_group(
            rustix::process::Pid::from_child(&child),
            rustix::process::Signal::KILL,
        );
        let _ = child.kill();
        let _ = child.wait();
        outcome
    }

    /// Cloning a repository must not be enough to have its code run. That covers the program, a
    /// link to it, and the file that makes a folder's packages load at start-up.
    fn refuse_if_committed(&self) -> Result<(), String> {
        let real = |path: &Path| Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
        let config = self.python.ancestors().nth(2).map(|prefix| prefix.join("pyvenv.cfg"));
        let config = config.filter(|config| config.exists()).and_then(|config| real(&config));
        let files = [real(self.python), self.python.canonicalize().ok(), config];
        let mut files: Vec<_> = files.iter().flatten().collect();
        while let Some(&file) = files.first() {
            let Some(repository) = file.ancestors().find(|folder| folder.join(".git").exists())
            else {
                files.remove(0);
                continue;
            };
            let inside: Vec<_> =
                files.extract_if(.., |file| file.starts_with(repository)).collect();
            let mut git = self.command(&super::on_path("git", self.env).unwrap_or("git".into()));
            git.args(["-c", "core.fsmonitor=false", "--literal-pathspecs", "ls-files", "--"]);
            git.args(inside.iter().filter_map(|file| file.strip_prefix(repository).ok()));
            let (python, place) = (self.python.display(), repository.display());
            match git.current_dir(repository).output() {
                Ok(listed) if listed.status.success() && listed.stdout.is_empty() => {}
                Ok(listed) if listed.status.success() => {
                    return Err(format!(
                        "{python} is committed to the repository {place}, so it is never run"
                    ));
                }
                _ => {
                    return Err(format!(
                        "{python} was not run, since git could not tell whether it is committed to {place}"
                    ));
                }
            }
        }
        Ok(())
    }
}

fn last_words(log: &Path) -> String {
    let is_small = fs::metadata(log).is_ok_and(|file| file.len() < 1 << 20);
    let text = is_small.then(|| read_text(log).ok()).flatten().unwrap_or_default();
    let line = text.lines().rfind(|line| !line.trim().is_empty());
    line.map(|line| format!(": {line:.200}")).unwrap_or_default()
}
