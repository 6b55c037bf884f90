//! Changes a plugins.toml, keeping its comments and layout.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use toml_edit::{Array, DocumentMut, TableLike, Value};

use super::names::{pack_key, setting_key};
use super::project::{self, Trust};
use super::trust::Fingerprint;
use super::{Config, Error, PackSettings, SandboxSettings, parse};
use crate::system::surroundings::Surroundings;
use crate::system::text_file::TextFile;
use crate::system::{paths, toml_edits};

/// The file to edit.
#[derive(Clone, PartialEq)]
pub enum Target {
    /// The one that `--config` or the variable names.
    Named(PathBuf),
    User,
    /// That of the project with this root.
    Project(PathBuf),
}

impl Target {
    /// The project's file if `shared`; else the named one, or the user's.
    pub fn choose(flag: Option<&Path>, shared: bool, surroundings: &Surroundings) -> Result<Self> {
        match super::named(flag, &surroundings.env) {
            Some((file, origin)) => {
                let (name, own) = (origin.describe(), paths::project_config(Path::new("")));
                ensure!(!shared, "--shared edits {}; leave out {name}", own.display());
                Ok(Self::Named(file))
            }
            None if shared => {
                let advice = "this directory is not a project; go to one, or pass --project DIR";
                Ok(Self::Project(project::root_to_write(
                    surroundings.project.as_ref().context(advice)?,
                )))
            }
            None => Ok(Self::User),
        }
    }

    pub fn file(&self) -> Result<PathBuf> {
        match self {
            Self::Named(file) => Ok(file.clone()),
            Self::User => paths::user_config(),
            Self::Project(root) => Ok(paths::project_config(root)),
        }
    }

    /// Whether teammates read the file too, so that nothing of this machine may go into it.
    pub fn is_shared(&self) -> bool {
        self.file().is_ok_and(|file| paths::project_of(&file).is_some())
    }
}

/// No other packhost edits the file until this is saved or dropped.
pub struct ConfigEditor<'a> {
    file: TextFile,
    document: DocumentMut,
    /// This file alone, as it was before any edit.
    before: Config,
    /// The project to trust again, because all that is new in it is what the user just asked for.
    trusted_root: Option<PathBuf>,
    /// Whether it is a project's file that will not be trusted.
    needs_review: bool,
    surroundings: &'a Surroundings,
}

impl<'a> ConfigEditor<'a> {
    /// A first user file starts as a copy of the shipped one, which it will hide, so that the
    /// shipped packs stay on.
    pub fn open(target: &Target, surroundings: &'a Surroundings) -> Result<Self> {
        let (path, shipped) = (target.file()?, paths::shipped_config());
        ensure!(
            !shipped.as_ref().is_some_and(|shipped| paths::same_file(shipped, &path)),
            "{} ships with packhost and an upgrade replaces it; leave out --config and {} to use \
             your own file",
            path.display(),
            super::VARIABLE
        );
        if let Target::Project(root) = target {
            project::check_is_inside(root)?;
        }
        let file = TextFile::lock(&path)?;
        let mut trusted_root = None;
        if let Target::Project(root) = target {
            let project = Config::load(None, surroundings)?.project;
            let is_clear = project.is_none_or(|p| p.trust == Trust::Given || p.requests.is_empty());
            trusted_root = is_clear.then(|| root.clone());
        }
        let document = match shipped.filter(|_| !file.exists() && *target == Target::User) {
            Some(shipped) => TextFile::read(&shipped)?.toml()?,
            None => file.toml()?,
        };
        let parsed = parse::parse(&document.to_string(), &path)?;
        let before = Config::resolved(&parsed, &surroundings.env, surroundings.project.as_deref());
        let needs_review = matches!(target, Target::Project(_)) && trusted_root.is_none();
        Ok(Self { file, document, before, trusted_root, needs_review, surroundings })
    }

    /// The settings that the file had for this pack.
    pub fn settings(&self, pack: &str) -> Result<&PackSettings, Error> {
        self.before.settings(pack).ok_or_else(|| self.before.unknown_pack(pack))
    }

    /// Those settings, or the defaults, as far as they are safe to act on. A project's file that
    /// waits for trust gives only what limits the pack.
    pub fn trusted_settings(&self, pack: &str) -> PackSettings {
        let settings = self.before.settings(pack).cloned().unwrap_or_default();
        let PackSettings { version, sandbox, context, .. } = settings.clone();
        match self.needs_review {
            true => PackSettings { version, sandbox, context, ..Default::default() },
            false => settings,
        }
    }

    /// Sets a key of the pack's table, which is created if it is missing.
    pub fn set(&mut self, pack: &str, key: &str, value: impl Into<Value>) -> Result<()> {
        let table = self.table(pack)?;
        let key = spelling(table, key, setting_key).unwrap_or(key.into());
        toml_edits::set(table, &key, value.into());
        Ok(())
    }

    /// Sets a key of a table within the pack's, such as `env`.
    pub fn set_in(&mut self, pack: &str, table: &str, key: &str, value: Value) -> Result<()> {
        toml_edits::set(child(self.table(pack)?, table, setting_key)?, key, value);
        Ok(())
    }

    pub fn set_sandbox(&mut self, pack: &str, sandbox: &SandboxSettings) -> Result<()> {
        for (key, paths) in [("read", &sandbox.read), ("write", &sandbox.write)] {
            let paths =
                Array::from_iter(paths.iter().map(|path| path.to_string_lossy().into_owned()));
            self.set_in(pack, "sandbox", key, paths.into())?;
        }
        self.set_in(pack, "sandbox", "network", sandbox.network.into())
    }

    pub fn unset(&mut self, pack: &str, key: &str) -> Result<()> {
        let table = self.table(pack)?;
        spelling(table, key, setting_key).and_then(|key| table.remove(&key));
        Ok(())
    }

    pub fn set_enabled(&mut self, pack: &str, enabled: bool) -> Result<()> {
        let is_new = self.before.settings(pack).is_none();
        let table = self.table(pack)?;
        // An empty new table would not be written at all.
        if !enabled
            || is_new && table.is_empty()
            || spelling(table, "enabled", setting_key).is_some()
        {
            self.set(pack, "enabled", enabled)?;
        }
        Ok(())
    }

    pub fn remove(&mut self, pack: &str) -> Result<()> {
        let root = self.document.as_table_mut();
        let parent = spelling(root, "packs", setting_key).unwrap_or_default();
        let key = spelling(child(root, "packs", setting_key)?, pack, pack_key).unwrap_or_default();
        self.document = toml_edits::without(self.document.clone(), &parent, &key).parse()?;
        Ok(())
    }

    /// For edits that come from the project itself and not from the user, who must review them.
    pub fn withhold_trust(&mut self) {
        self.needs_review |= self.trusted_root.take().is_some();
    }

    /// What to add to the news that the file was written; mostly nothing.
    pub fn trust_notice(&self) -> &'static str {
        if self.needs_review { ", which waits for `packhost trust`" } else { "" }
    }

    /// Writes the file if it is still valid, and gives its path.
    pub fn save(self) -> Result<PathBuf> {
        let text = self.document.to_string();
        parse::parse(&text, &self.file.path)
            .context("nothing was changed, as this would follow")?;
        let text = self.file.write(&text)?;
        if let Some(root) = &self.trusted_root {
            let parsed = parse::parse(&text, &self.file.path)?;
            let fingerprint = Fingerprint::of(root, &text, &parsed, &self.surroundings.env);
            fingerprint.record(root).context("cannot record the trust; run `packhost trust`")?;
        }
        Ok(self.file.path)
    }

    fn table(&mut self, pack: &str) -> Result<&mut dyn TableLike> {
        child(child(self.document.as_table_mut(), "packs", setting_key)?, pack, pack_key)
    }
}

/// How the file spells `key`.
fn spelling(table: &dyn TableLike, key: &str, fold: fn(&str) -> String) -> Option<String> {
    table.iter().map(|(typed, _)| typed).find(|typed| fold(typed) == fold(key)).map(String::from)
}

fn child<'a>(
    table: &'a mut dyn TableLike,
    key: &str,
    fold: fn(&str) -> String,
) -> Result<&'a mut dyn TableLike> {
    let key = spelling(table, key, fold).unwrap_or(key.into());
    toml_edits::child(table, &key).with_context(|| format!("`{key}` must be a table"))
}
