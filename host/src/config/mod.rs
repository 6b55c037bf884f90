//! plugins.toml: which files are read, and what they say.
//!
//! Each file is parsed on its own (`parse`, into a `file::ConfigFile`). A project's file is then
//! laid over the user's as far as it is trusted (`project`, `trust`, `layer`). Last, each table is
//! resolved into [`PackSettings`], with defaults and absolute paths (`resolve`).

mod command;
pub mod edit;
mod error;
mod file;
mod layer;
mod names;
mod parse;
pub mod pin;
pub mod project;
mod resolve;
mod sandbox;
mod settings;
pub mod trust;
mod trusted_code;

use std::path::{Path, PathBuf};

pub use error::Error;
pub use layer::Request;
pub use names::{check_pack_name, pack_key};
use packhost_plugin_api::{Env, nearest};
pub use sandbox::SandboxSettings;
pub use settings::{PackSettings, TABLE};
pub use trusted_code::TrustedCode;

use self::file::ConfigFile;
use self::project::{ProjectFile, Trust};
use self::trust::Fingerprint;
use crate::system::paths;
use crate::system::surroundings::Surroundings;

pub const VARIABLE: &str = "PACKHOST_CONFIG";

pub const NO_PACKS: &str = "no pack is configured; run `packhost install SOURCE`, where SOURCE is \
    packhost's git URL for the standard packs, or a pack's directory, URL or library";

#[derive(Default)]
pub struct Config {
    /// The file that was read first, if there is one, and why that one.
    pub source: Option<(PathBuf, Origin)>,
    /// The project's file, which lies over it.
    pub project: Option<ProjectFile>,
    /// In the files' order.
    pub packs: Vec<(String, PackSettings)>,
    /// Where to record calls, without links.
    pub audit_log: Option<PathBuf>,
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

    /// Whether the file was asked for by name, and so stands alone.
    pub fn is_named(self) -> bool {
        matches!(self, Self::Flag | Self::Variable)
    }
}

/// The file that `--config` or the variable names.
pub fn named(flag: Option<&Path>, env: &Env) -> Option<(PathBuf, Origin)> {
    let variable = env.get(VARIABLE).map(|path| (Path::new(path), Origin::Variable));
    let (path, origin) = flag.map(|path| (path, Origin::Flag)).or(variable)?;
    let path = env.expand_home(path);
    Some((std::path::absolute(&path).unwrap_or(path), origin))
}

impl Config {
    /// Reads the named file alone; or else the user's or the shipped one, and over it the project's.
    pub fn load(flag: Option<&Path>, surroundings: &Surroundings) -> Result<Self, Error> {
        let Surroundings { env, project: folder, .. } = surroundings;
        let user = paths::user_config().ok().filter(|file| file.exists());
        let source = named(flag, env)
            .or(user.map(|file| (file, Origin::User)))
            .or_else(|| paths::shipped_config().map(|file| (file, Origin::Shipped)));
        let mut parsed = match &source {
            Some((file, _)) => parse::read(file)?,
            None => ConfigFile::default(),
        };
        let is_alone = source.as_ref().is_some_and(|(_, origin)| origin.is_named());
        let root = folder.as_deref().filter(|_| !is_alone).and_then(project::find_root);
        let project = root.map(|root| ProjectFile::read(root, &parsed, env)).transpose()?;
        if let Some(project) = &project {
            layer::lay_over(&mut parsed, &project.parsed, project.trust == Trust::Given);
            parsed.packs.iter().try_for_each(parse::check_combination)?;
        }
        let mut config = Self::resolved(&parsed, env, folder.as_deref());
        for (name, settings) in config.packs.iter_mut().filter(|(_, s)| s.command.is_some()) {
            if let Some(project) = &project {
                settings.context.trusted_code = project.trusted_code(name);
            }
        }
        Ok(Self { source, project, ..config })
    }

    fn resolved(parsed: &ConfigFile, env: &Env, project: Option<&Path>) -> Self {
        let resolve =
            |table: &file::Table| (table.name.clone(), resolve::resolve(table, env, project));
        let audit_log = parsed.audit_log.as_ref().and_then(|log| {
            Some(paths::destination(&resolve::anchor(log, log.value.as_str()?, env)))
        });
        Self { packs: parsed.packs.iter().map(resolve).collect(), audit_log, ..Self::default() }
    }

    /// Every file whose change, creation or removal can change what [`Self::load`] gives. It works
    /// while one of them is broken.
    pub fn watched_files(flag: Option<&Path>, surroundings: &Surroundings) -> Vec<PathBuf> {
        if let Some((file, _)) = named(flag, &surroundings.env) {
            return vec![file];
        }
        let mut files = Vec::from_iter(paths::user_config());
        files.extend(paths::shipped_config());
        let Some(folder) = &surroundings.project else { return files };
        files.extend(project::candidates(folder).into_iter().map(paths::project_config));
        if let Some(root) = project::find_root(folder) {
            files.extend(trust::record_file(&root));
            files.extend(Fingerprint::recorded(&root).iter().flat_map(Fingerprint::paths).cloned());
        }
        files
    }

    pub fn file(&self) -> Option<&Path> {
        self.source.as_ref().map(|(file, _)| &**file)
    }

    /// What the user may expect to apply, and does not.
    pub fn notices(&self) -> impl Iterator<Item = String> {
        let local = Path::new(paths::CONFIG_FILE);
        let is_read = self.file().is_some_and(|file| paths::same_file(file, local))
            || self
                .project
                .as_ref()
                .is_some_and(|project| paths::same_file(&project.file(), local));
        let unread = (local.is_file() && !is_read).then(|| {
            format!(
                "./{0} is not read, since it names code to load; pass --config {0} to use it",
                paths::CONFIG_FILE
            )
        });
        unread.into_iter().chain(self.project.as_ref().and_then(ProjectFile::notice))
    }

    /// All packs, or those in `only`.
    pub fn select(&self, only: &[String]) -> Result<Vec<(String, PackSettings)>, Error> {
        let only: Vec<_> = only.iter().map(|name| pack_key(name)).collect();
        if let Some(unknown) = only.iter().find(|name| self.settings(name).is_none()) {
            return Err(self.unknown_pack(unknown));
        }
        let chosen = self.packs.iter().filter(|(name, _)| only.is_empty() || only.contains(name));
        Ok(chosen.cloned().collect())
    }

    pub fn settings(&self, pack: &str) -> Option<&PackSettings> {
        self.packs.iter().find(|(name, _)| name == pack).map(|(_, settings)| settings)
    }

    pub fn unknown_pack(&self, pack: &str) -> Error {
        let mut waiting = self.project.iter().flat_map(ProjectFile::waiting);
        let advice = match nearest(pack, self.packs.iter().map(|(name, _)| &**name)) {
            _ if waiting.any(|request| request.pack.as_deref() == Some(pack)) => {
                "the project's file has it, and waits for `packhost trust`".into()
            }
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None => "`packhost list` shows those that are".into(),
        };
        Error::UnknownPack { pack: pack.into(), advice }
    }
}

/// The packs of one file.
pub fn read(file: &Path, env: &Env) -> Result<Vec<(String, PackSettings)>, Error> {
    Ok(Config::resolved(&parse::read(file)?, env, None).packs)
}
