//! plugins.toml: which file is read, and what it says.

pub mod edit;
mod parse;
mod settings;

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use packhost_plugin_api::{Env, nearest};
pub use parse::pack_key;
pub use settings::PackSettings;

use crate::system::paths;

pub const VARIABLE: &str = "PACKHOST_CONFIG";

pub const NO_PACKS: &str = "no pack is configured; run `packhost install SOURCE`, where SOURCE is \
    packhost's git URL for the standard packs, or a pack's folder, URL or library";

#[derive(Default)]
pub struct Config {
    /// The file that was read, if there is one, and why that one.
    pub source: Option<(PathBuf, Origin)>,
    /// In the file's order.
    pub packs: Vec<(String, PackSettings)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Flag,
    Variable,
    User,
    Shipped,
}

impl Origin {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Flag => "--config",
            Self::Variable => VARIABLE,
            Self::User => "the user's",
            Self::Shipped => "shipped with packhost",
        }
    }
}

/// The file that `--config` or the variable names.
pub fn named(flag: Option<&Path>, env: &Env) -> Result<Option<(PathBuf, Origin)>> {
    let variable = env.get(VARIABLE).map(|path| (Path::new(path), Origin::Variable));
    let Some((path, origin)) = flag.map(|path| (path, Origin::Flag)).or(variable) else {
        return Ok(None);
    };
    Ok(Some((std::path::absolute(env.expand_home(path))?, origin)))
}

impl Config {
    /// Reads the first of: the named file, the user's, the shipped one. The working directory is
    /// never searched, because the file names native code to load.
    pub fn find(flag: Option<&Path>, env: &Env) -> Result<Self> {
        let user = paths::user_config().ok().filter(|file| file.exists());
        let source = (named(flag, env)?)
            .or(user.map(|file| (file, Origin::User)))
            .or_else(|| paths::shipped_config().map(|file| (file, Origin::Shipped)));
        let Some((file, origin)) = source else { return Ok(Self::default()) };
        Ok(Self { packs: read(&file, env)?, source: Some((file, origin)) })
    }

    pub fn file(&self) -> Option<&Path> {
        self.source.as_ref().map(|(file, _)| &**file)
    }

    /// Says so if a plugins.toml lies in the working directory and was passed over.
    pub fn unread_notice(&self) -> Option<String> {
        let local = Path::new(paths::CONFIG_FILE);
        let read = self.file().is_some_and(|file| paths::same_file(file, local));
        (local.is_file() && !read).then(|| {
            format!(
                "./{0} is not read, since it names code to load; pass --config {0} to use it",
                paths::CONFIG_FILE
            )
        })
    }

    /// All packs, or those in `only`.
    pub fn select(&self, only: &[String]) -> Result<Vec<(String, PackSettings)>> {
        let only: Vec<_> = only.iter().map(|name| pack_key(name)).collect();
        if let Some(unknown) = only.iter().find(|name| self.settings(name).is_none()) {
            bail!("{}", self.unknown_pack(unknown));
        }
        let chosen = self.packs.iter().filter(|(name, _)| only.is_empty() || only.contains(name));
        Ok(chosen.cloned().collect())
    }

    pub fn settings(&self, pack: &str) -> Option<&PackSettings> {
        self.packs.iter().find(|(name, _)| name == pack).map(|(_, settings)| settings)
    }

    pub fn unknown_pack(&self, pack: &str) -> String {
        match nearest(pack, self.packs.iter().map(|(name, _)| &**name)) {
            Some(nearest) => format!("no pack `{pack}` is configured; did you mean `{nearest}`?"),
            None => format!("no pack `{pack}` is configured; `packhost list` shows those that are"),
        }
    }
}

/// The packs of one file.
pub fn read(file: &Path, env: &Env) -> Result<Vec<(String, PackSettings)>> {
    let text = std::fs::read_to_string(file).map_err(|error| {
        let remedy = match error.kind() {
            ErrorKind::InvalidData => "save it as UTF-8",
            _ => "name a plugins.toml that you can read",
        };
        anyhow!("cannot read {} ({error}); {remedy}", file.display())
    })?;
    parse::packs(&text, file, env)
}

/// A pack's name becomes part of file names.
pub fn check_pack_name(name: &str) -> Result<(), String> {
    let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    if name.starts_with(|c: char| c.is_ascii_lowercase()) && name.chars().all(allowed) {
        return Ok(());
    }
    Err(format!("`{name}` is no pack name; start with a letter, and use a-z, 0-9 and hyphens"))
}
