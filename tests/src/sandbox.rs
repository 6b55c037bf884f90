//! A scratch home and project, and commands that see nothing else.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::Client;

/// Holds `home/`, `project/` (the working directory) and perhaps `plugins.toml`, under a path
/// with a space and an accent.
pub struct Sandbox {
    _dir: tempfile::TempDir,
    root: PathBuf,
    env: BTreeMap<String, OsString>,
}

/// What a command did.
#[derive(Debug)]
pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Default for Sandbox {
    /// One without a plugins.toml of its own.
    fn default() -> Self {
        let dir = tempfile::Builder::new().prefix("packhost café ").tempdir().unwrap();
        let root = dunce::canonicalize(dir.path()).unwrap();
        fs::create_dir(root.join("home")).unwrap();
        fs::create_dir(root.join("project")).unwrap();
        let home = root.join("home");
        let mut sandbox = Self { _dir: dir, root, env: BTreeMap::new() };
        if cfg!(windows) {
            sandbox = sandbox.env("USERPROFILE", &home).env("APPDATA", home.join(".config"));
            sandbox = sandbox.env("LOCALAPPDATA", home.join(".cache"));
            for name in ["SYSTEMROOT", "TEMP", "TMP"] {
                sandbox = sandbox.env(name, std::env::var_os(name).unwrap());
            }
        }
        sandbox.env("HOME", home).env("PATH", std::env::var_os("PATH").unwrap_or_default())
    }
}

impl Sandbox {
    /// One that serves these packs.
    pub fn with_packs(packs: &[&str]) -> Self {
        Self::with_config(&packs.iter().map(|pack| format!("[packs.{pack}]\n")).collect::<String>())
    }

    /// One with this plugins.toml.
    pub fn with_config(config: &str) -> Self {
        let isolate =
            std::env::var_os("PACKHOST_TEST_ISOLATE").is_some() && !config.contains("isolate");
        let line = |line: &str| match line.starts_with("[packs.") && line.matches('.').count() == 1
        {
            true if isolate => format!("{line}\nisolate = true\n"),
            _ => format!("{line}\n"),
        };
        let sandbox = Self::default();
        let file = sandbox.root.join("plugins.toml");
        fs::write(&file, config.lines().map(line).collect::<String>()).unwrap();
        sandbox.env("PACKHOST_CONFIG", file)
    }

    /// Sets a variable for later commands.
    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.env.insert(name.into(), value.as_ref().into());
        self
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The plugins.toml of [`Self::with_config`].
    pub fn config(&self) -> PathBuf {
        self.root.join("plugins.toml")
    }

    pub fn home(&self) -> PathBuf {
        self.root.join("home")
    }

    /// A path in packhost's data directory, which on Windows is its configuration directory too.
    pub fn data(&self, path: &str) -> PathBuf {
        let base = if cfg!(windows) { ".config" } else { ".local/share" };
        self.home().join(base).join("packhost").join(path).components().collect()
    }

    pub fn project(&self) -> PathBuf {
        self.root.join("project")
    }

    /// Writes a file, at a path that is absolute or relative to the project.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path: PathBuf = self.project().join(path).components().collect();
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.project().join(path)).unwrap()
    }

    /// `packhost ARGS`, not yet started.
    pub fn command(&self, args: &[&str]) -> Command {
        self.program(crate::binary(), args)
    }

    /// Any program, in the sandbox's environment.
    pub fn program(&self, program: impl AsRef<OsStr>, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).current_dir(self.project()).env_clear().envs(&self.env);
        command
    }

    /// Runs `packhost ARGS` to its end.
    pub fn run(&self, args: &[&str]) -> Output {
        Output::of(&mut self.command(args))
    }

    pub fn run_with_input(&self, args: &[&str], input: impl AsRef<[u8]>) -> Output {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(input.as_ref()).unwrap();
        file.rewind().unwrap();
        Output::of(self.command(args).stdin(file))
    }

    /// Starts `packhost serve`, and shakes hands.
    pub fn serve(&self) -> Client {
        Client::connect(self.command(&["serve"]))
    }
}

impl Output {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// The standard output of a command that must have succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    /// The standard error of a command that must have exited with `code`.
    #[track_caller]
    pub fn failed(self, code: i32) -> String {
        assert_eq!(self.code, code, "{}{}", self.stdout, self.stderr);
        self.stderr
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}
