//! Learns the few things from git's configuration that bear on a repository's files.

use std::env;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::command;
use super::error::Error;
use super::layout::{self, Layout};
use crate::concurrency::Cancel;

const MAX_FILE_BYTES: u64 = 8 << 20;

/// Small files that an answer rests on, as they were when it was made.
#[derive(Default)]
pub(crate) struct Inputs(Vec<(PathBuf, Result<Vec<u8>, ErrorKind>)>);

impl Inputs {
    pub(crate) fn read(&mut self, file: PathBuf) -> Result<&[u8], ErrorKind> {
        let known = self.0.iter().position(|(other, _)| *other == file);
        let at = known.unwrap_or_else(|| {
            let content = read(&file);
            self.0.push((file, content));
            self.0.len() - 1
        });
        self.0[at].1.as_deref().map_err(|kind| *kind)
    }

    pub(crate) fn bytes(&self) -> usize {
        self.0.iter().flat_map(|(_, content)| content).map(Vec::len).sum()
    }

    pub(crate) fn are_current(&self) -> bool {
        self.0.iter().all(|(file, content)| read(file) == *content)
    }
}

fn read(file: &Path) -> Result<Vec<u8>, ErrorKind> {
    layout::read(file, MAX_FILE_BYTES).map_err(|error| error.kind())
}

pub(crate) struct Config {
    /// The user's global ignore file.
    pub(crate) excludes_file: Option<PathBuf>,
    pub(crate) ignores_case: bool,
    pub(crate) hash_bytes: usize,
    /// Keys such as `filter.lfs.clean`.
    pub(super) filter_keys: Vec<String>,
}

impl Default for Config {
    fn default() -> Self {
        let excludes_file = user_folder().map(|folder| folder.join("ignore"));
        Self { excludes_file, ignores_case: false, hash_bytes: 20, filter_keys: Vec::new() }
    }
}

impl Config {
    pub(crate) fn for_ignoring(
        layout: &Layout,
        inputs: &mut Inputs,
        cancel: Cancel,
    ) -> Result<Self, Error> {
        Self::read(layout, &["excludesfile", "ignorecase", "objectformat"], inputs, cancel)
    }

    pub(super) fn with_filters(layout: &Layout, cancel: Cancel) -> Result<Self, Error> {
        Self::read(layout, &["excludesfile", "filter"], &mut Inputs::default(), cancel)
    }

    /// Leaves the parsing to git, but spares the process if no file holds one of the `words`. The
    /// syntax has no way to disguise the name of a section or a key.
    fn read(
        layout: &Layout,
        words: &[&str],
        inputs: &mut Inputs,
        cancel: Cancel,
    ) -> Result<Self, Error> {
        let mut config = Self::default();
        let may_matter = |file: &PathBuf| match inputs.read(file.clone()) {
            Ok(bytes) => {
                let text = String::from_utf8_lossy(bytes).to_ascii_lowercase();
                words.iter().chain(&["include"]).any(|word| text.contains(word))
            }
            Err(kind) => kind != ErrorKind::NotFound,
        };
        if files(layout).filter(may_matter).count() == 0 {
            return Ok(config);
        }
        let mut git = command::new(layout)?;
        let places = ["GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"];
        git.envs(places.iter().filter_map(|name| Some((name, env::var_os(name)?))));
        let listing =
            command::output(git.args(["config", "-z", "--show-origin", "-l"]), &[], cancel)?;
        let listing = String::from_utf8_lossy(&listing);
        let mut fields = listing.split('\0');
        while let Some((origin, entry)) = fields.next().zip(fields.next()) {
            if let Some(file) = origin.strip_prefix("file:") {
                let _ = inputs.read(layout.top.join(file));
            }
            let (key, value) = entry.split_once('\n').unwrap_or((entry, "true"));
            match key {
                "core.excludesfile" => {
                    let in_home = || Some(env::home_dir()?.join(value.strip_prefix("~/")?));
                    let file = in_home().unwrap_or_else(|| layout.top.join(value));
                    config.excludes_file = Some(file).filter(|file| !file.is_dir());
                }
                "core.ignorecase" => {
                    config.ignores_case =
                        matches!(&*value.to_lowercase(), "true" | "yes" | "on" | "1");
                }
                "extensions.objectformat" if value == "sha256" => config.hash_bytes = 32,
                _ if key.starts_with("filter.") => config.filter_keys.push(key.into()),
                _ => {}
            }
        }
        Ok(config)
    }
}

fn files(layout: &Layout) -> impl Iterator<Item = PathBuf> {
    let system = env::var_os("GIT_CONFIG_SYSTEM").map_or("/etc/gitconfig".into(), PathBuf::from);
    let others = [
        env::var_os("GIT_CONFIG_GLOBAL").map(PathBuf::from),
        env::home_dir().map(|home| home.join(".gitconfig")),
        user_folder().map(|folder| folder.join("config")),
    ];
    let own = [layout.common_dir.join("config"), layout.git_dir.join("config.worktree"), system];
    own.into_iter().chain(others.into_iter().flatten())
}

fn user_folder() -> Option<PathBuf> {
    let named = env::var_os("XDG_CONFIG_HOME").filter(|folder| !folder.is_empty());
    Some(named.map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".config")))?.join("git"))
}
